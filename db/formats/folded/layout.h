/* db/formats/folded/layout.h: whether a text is folded stacks, and where they start. */
#ifndef PDB_FORMATS_FOLDED_LAYOUT_H
#define PDB_FORMATS_FOLDED_LAYOUT_H

#include "db/formats/common/reader.h"

/* What the head of the file shows. */
struct pdb_folded_layout {
    /* The title is the lines at the top that cannot be stacks, even damaged ones. */
    size_t title_size, title_lines;
    /* Of the lines after it. Deep stacks are like "a;b", and include damaged ones. */
    size_t stacks, deep_stacks, empty_stacks, stacks_in_cells;
    size_t damaged, others; /* lines that cannot be read */
};

struct pdb_folded_layout pdb_folded_find_layout(const struct pdb_read *read, struct pdb_str head);
bool pdb_folded_sniff(struct pdb_read *read, struct pdb_str head);

#endif
