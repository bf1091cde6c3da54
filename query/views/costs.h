/* query/views/costs.h: self and total values by key, and the columns that show them. */
#ifndef PDB_VIEWS_COSTS_H
#define PDB_VIEWS_COSTS_H

#include "query/plan/query.h"

struct pdb_costs {
    size_t count;
    int64_t *self[PDB_SIDES], *total[PDB_SIDES];
    struct pdb_change *changes; /* of a diff */
    bool by_total;
};

/* Adds the changes to costs whose sums are filled in. */
enum pdb_status pdb_costs_compare(struct pdb_query *query, const struct pdb_rows *rows,
                                  struct pdb_costs *costs, struct pdb_error *err);
/* Sums and changes. */
enum pdb_status pdb_costs_of(struct pdb_query *query, const struct pdb_rows *rows,
                             struct pdb_costs *out, struct pdb_error *err);
/* Whether the key passes the `only` setting. */
bool pdb_costs_wanted(const struct pdb_query *query, const struct pdb_costs *costs, uint32_t key);
/* Adds the columns after `name`. `keys` has one for each row. */
void pdb_costs_show(struct pdb_query *query, const struct pdb_costs *costs, const uint32_t *keys);

#endif
