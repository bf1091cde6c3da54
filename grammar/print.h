/* grammar/print.h: the syntax tree back to text that parses to the same tree. */
#ifndef PDB_GRAMMAR_PRINT_H
#define PDB_GRAMMAR_PRINT_H

#include "grammar/ast.h"

/* Without the redirect. */
struct pdb_str pdb_statement_text(struct pdb_arena *arena, const struct pdb_statement *statement);
struct pdb_str pdb_selector_text(struct pdb_arena *arena, const struct pdb_selector *selector);
struct pdb_str pdb_matcher_text(struct pdb_arena *arena, const struct pdb_matcher *matcher);
/* A label's name as a stage takes it: bare if it can be, else quoted. */
struct pdb_str pdb_label_text(struct pdb_arena *arena, struct pdb_str name);
/* "top", "sum", "series", ... */
const char *pdb_view_name(enum pdb_view_kind kind);

#endif
