/* db/formats/folded_layout.h: whether a text is folded stacks, and where they start. */
#ifndef PDB_FORMATS_FOLDED_LAYOUT_H
#define PDB_FORMATS_FOLDED_LAYOUT_H

#include "db/formats/reader.h"

/* What the head of the file shows. */
struct pdb_folded_layout {
    size_t title_size, title_lines;
    struct pdb_str doubtful; /* the first stack, if it could as well be a title */
    /* Of the lines after the title. Deep stacks are like "a;b", and spaced ones like "a; b". */
    size_t stacks, deep_stacks, spaced_stacks, empty_stacks, prose, unreadable;
    bool two_counts;
};

struct pdb_folded_layout pdb_folded_find_layout(const struct pdb_read *read, struct pdb_str head);
/* Whether a line, without its count, reads more like a remark than like a frame. */
bool pdb_folded_is_worded(struct pdb_str text);
bool pdb_folded_sniff(struct pdb_read *read, struct pdb_str head);

#endif
