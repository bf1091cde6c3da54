/* query/stats/tests/noise.h: the two tests: of the columns of a matrix, and of a total. */
#ifndef PDB_QUERY_STATS_TESTS_NOISE_H
#define PDB_QUERY_STATS_TESTS_NOISE_H

#include "query/stats/replicates/tally.h"
#include "query/stats/replicates/weigh.h"
#include "query/stats/tests/spread.h"

struct pdb_estimate {
    double cost[PDB_SIDES], size[PDB_SIDES]; /* weighted */
    double delta;
    double df, p, q; /* NaN where nothing is known of the noise */
    /* Standard errors of the square root of each side's cost: as measured, from counting alone, and
     * as is usual for a column of this size. */
    double error[PDB_SIDES], counting[PDB_SIDES], usual[PDB_SIDES];
    double wander[PDB_SIDES];
    double part; /* its size over the ruler's exposure, if that is a cost; else 0 */
};

/* Columns borrow from each other's noise, so they should be of one kind. */
struct pdb_estimate *pdb_test_columns(struct pdb_arena *arena, const struct pdb_ruler *ruler,
                                      struct pdb_matrix matrix);
/* The delta that the truth exceeds with a chance of `tail`; with `sign` -1, falls short of. */
double pdb_estimate_bound(const struct pdb_estimate *estimate, double tail, int sign);

/* drift.c. Where most functions differ between the sides by more than the noise inside each
 * explains, something else differs too: the machine, the data, the hour. Gives the variance that
 * this adds to the log of a cost on each side, or 0. The columns are self costs, the largest first.
 */
double pdb_drift_of(const struct pdb_estimate *columns, size_t count);

/* What cannot be known is NaN. */
struct pdb_total {
    double cost[PDB_SIDES], delta, relative;
    double error; /* of the log of the ratio if both costs are positive, else of the delta */
    double df, p;
};

/* `costs` is by bin. Counting noise plays no part: a timer's total is time over its period. */
struct pdb_total pdb_test_total(struct pdb_arena *arena, const struct pdb_ruler *ruler,
                                const double *costs);
double pdb_total_bound(const struct pdb_total *total, double tail, int sign);

#endif
