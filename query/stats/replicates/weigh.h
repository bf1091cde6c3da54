/* query/stats/replicates/weigh.h: a dataset's costs, with each side and stratum at its weight. */
#ifndef PDB_QUERY_STATS_REPLICATES_WEIGH_H
#define PDB_QUERY_STATS_REPLICATES_WEIGH_H

#include "query/stats/replicates/bins.h"

/* Self values by node. Times `unit`, both sides are on the baseline's scale. */
struct pdb_weighed {
    const struct pdb_tree *tree;
    int64_t *self[PDB_SIDES];
    double unit[PDB_SIDES];
};

/* `weights` is by stratum, then side. */
struct pdb_weighed pdb_weigh(struct pdb_arena *arena, const struct pdb_dataset *dataset,
                             const struct pdb_bins *bins, const double (*weights)[PDB_SIDES]);

/* New less baseline. What is only rounding is 0. */
double pdb_difference(double baseline, double new);
/* That over the baseline's size, so that growth from a negative cost is no fall; NaN from 0. */
double pdb_relative(double baseline, double new);
double pdb_delta(const struct pdb_weighed *weighed, const int64_t *sums);
/* Both sides together, without their signs. */
double pdb_size(const struct pdb_weighed *weighed, const int64_t *sums);

#endif
