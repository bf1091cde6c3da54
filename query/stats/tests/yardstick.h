/* query/stats/tests/yardstick.h: finds the code that did not change, and makes the rulers. */
#ifndef PDB_QUERY_STATS_TESTS_YARDSTICK_H
#define PDB_QUERY_STATS_TESTS_YARDSTICK_H

#include "query/stats/replicates/scale.h"
#include "query/stats/tests/noise.h"

struct pdb_rulers {
    struct pdb_ruler yardstick, share, basis;
    bool has_shares;    /* the totals are positive; else only `basis` can be used */
    bool has_yardstick; /* enough code agrees */
    bool lone;          /* it has none, or one function is nearly all of it */
    /* By bin: the yardstick's cost, scaled up to what all of its stratum cost on the baseline. */
    double *work;
    struct pdb_total load;     /* that, for each unit of the basis */
    double covered[PDB_SIDES]; /* of each side's cost is in strata that both have */
};

/* The matrix has self costs, the largest first. Its last column has all that no other has. */
struct pdb_rulers pdb_rulers_of(struct pdb_arena *arena, const struct pdb_bins *bins,
                                struct pdb_matrix matrix, const struct pdb_scaling *scaling,
                                bool work_known);

/* Measures by `costs`, which is by bin, as `totals` is. Each stratum gets its own factor. */
struct pdb_ruler pdb_ruler_by_cost(struct pdb_arena *arena, const struct pdb_bins *bins,
                                   const double *costs, const double *totals);
/* Measures by the bins' basis. Strata that are whole profiles get the baseline's amounts of it. */
struct pdb_ruler pdb_ruler_by_basis(struct pdb_arena *arena, const struct pdb_bins *bins,
                                    const struct pdb_scaling *scaling, double factor);

/* By bin, the sum of the columns that are `wanted`; NULL wants all. */
double *pdb_row_sums(struct pdb_arena *arena, const struct pdb_bins *bins, struct pdb_matrix matrix,
                     const bool *wanted);

#endif
