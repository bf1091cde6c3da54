/* db/store/totals.h: totals by bin and by the values of some labels. */
#ifndef PDB_STORE_TOTALS_H
#define PDB_STORE_TOTALS_H

#include "db/model/label_sets.h"
#include "db/store/bucket.h"

struct pdb_total {
    uint32_t bin, label_set;
    int64_t total;              /* times the picks' multipliers, as is that of `largest` */
    size_t profiles;            /* that have such samples, even if those are 0 in this type */
    bool by_sample;             /* some such profile has one of the names as a sample label */
    struct pdb_largest largest; /* by each profile's part of `total` */
};

/* Start as `{.sets.names = ...}`. Calls add to what is there. */
struct pdb_totals {
    struct pdb_set_table sets;
    size_t most_sets;               /* if not 0, a store may stop once there are more */
    PDB_VEC(struct pdb_total) rows; /* in no order; one for each bin and label set */
    struct pdb_map ids;
};

/* Adds `more` to the row with its bin and label set. */
void pdb_totals_add(struct pdb_arena *arena, struct pdb_totals *totals, struct pdb_total more);

static inline bool pdb_totals_are_full(const struct pdb_totals *totals)
{
    return totals->most_sets && totals->sets.sets.count > totals->most_sets;
}

#endif
