/* query/stats/replicates/tally.h: the passes over a dataset's entries. They add integers, on all
 * cores. */
#ifndef PDB_QUERY_STATS_REPLICATES_TALLY_H
#define PDB_QUERY_STATS_REPLICATES_TALLY_H

#include "db/base/stop.h"
#include "query/stats/replicates/bins.h"

/* Which costs are wanted: those of some keys of a grouping, each in a column. */
struct pdb_columns {
    struct pdb_grouping grouping;
    const uint32_t *of_key; /* PDB_NONE for a key that is not wanted */
    size_t count;
    bool by_total;
    const bool *skip; /* by node: samples to leave out; or NULL */
};

/* A row for each bin, as sampled. */
struct pdb_matrix {
    double *costs;
    size_t columns;
};

/* Only the bins' count and slices are read. */
enum pdb_status pdb_tally_bins(struct pdb_arena *arena, const struct pdb_dataset *dataset,
                               const struct pdb_bins *bins, const struct pdb_columns *columns,
                               const struct pdb_stop *stop, struct pdb_matrix *out,
                               struct pdb_error *err);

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

static inline struct pdb_grouping pdb_by_function(const struct pdb_tree *tree)
{
    return (struct pdb_grouping){tree->function, tree->functions};
}

/* An order that does not depend on the order of ingest. The root, `tree->functions`, is last. */
int pdb_function_compare(const struct pdb_tree *tree, uint32_t a, uint32_t b);

#endif
