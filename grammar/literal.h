/* grammar/literal.h: strings, lists and numbers, read from text and written back. */
#ifndef PDB_GRAMMAR_LITERAL_H
#define PDB_GRAMMAR_LITERAL_H

#include "grammar/ast.h"

enum pdb_quoting {
    PDB_QUOTING_TEXT,  /* \\ \" \' \n, and \xHH for a byte that is not printable ASCII */
    PDB_QUOTING_EXACT, /* after == and !==: only \\ \" \' */
    PDB_QUOTING_ITEM,  /* in a list, after = and !=: as TEXT, and \| \* \? \- */
};

/* What stood between the quotes, decoded. Unknown escapes keep their backslash. */
struct pdb_str pdb_unescape(struct pdb_arena *arena, struct pdb_str body, enum pdb_quoting quoting);
/* The reverse, for either kind of quote. EXACT cannot write a line end. */
void pdb_put_escaped(struct pdb_buf *buf, struct pdb_str text, enum pdb_quoting quoting,
                     char quote);
/* In double quotes. */
void pdb_put_quoted(struct pdb_buf *buf, struct pdb_str text, enum pdb_quoting quoting);

/* The length of the first item of a list that is still escaped: up to a bar, or the end. */
size_t pdb_list_item_length(struct pdb_str body);
struct pdb_pattern pdb_pattern_read(struct pdb_arena *arena, struct pdb_str item);
void pdb_put_pattern(struct pdb_buf *buf, const struct pdb_pattern *pattern);

/* "10", "-1.5e2", "1.5M" (powers of 1000), "4KiB" (powers of 1024). False unless it is finite. */
bool pdb_number_read(struct pdb_str text, double *out);
/* The fewest digits that read back the same. */
void pdb_put_number(struct pdb_buf *buf, double number);

#endif
