/* query/views/cells.h: what views share in filling a result. */
#ifndef PDB_VIEWS_CELLS_H
#define PDB_VIEWS_CELLS_H

#include "query/plan/query.h"

/* Sets the number of rows, before any field is added. Fails past the engine's limit. */
enum pdb_status pdb_set_rows(struct pdb_query *query, size_t rows, struct pdb_error *err);
/* Rates, percentages and ratios are real; amounts are if they are means or fractions. */
union pdb_cell *pdb_add_field(struct pdb_query *query, const char *name, enum pdb_field_kind kind);
union pdb_cell *pdb_add_label_field(struct pdb_query *query, struct pdb_str label);
/* NULL unless it is a diff. */
union pdb_cell *pdb_add_side_field(struct pdb_query *query);
/* Does nothing if `cells` is NULL. */
void pdb_put_side(union pdb_cell *cells, size_t row, size_t side);

/* A copy that lives as long as the result. */
const struct pdb_str *pdb_keep(struct pdb_query *query, struct pdb_str text);
/* Likewise, with commas between several values. */
const struct pdb_str *pdb_keep_label_value(struct pdb_query *query, struct pdb_str value);

/* For a field of amounts. */
union pdb_cell pdb_amount_cell(const struct pdb_query *query, int64_t sum, double divisor);
/* NaN if `whole` is 0. */
double pdb_share(int64_t part, int64_t whole);

#endif
