/* query/stats/noise.h: how far a difference between the sides exceeds their noise.
 * docs/statistics.md explains the model. */
#ifndef PDB_STATS_NOISE_H
#define PDB_STATS_NOISE_H

#include "query/stats/layout.h"

/* A single planned test is "beyond noise" below this p value. */
#define PDB_BEYOND_NOISE 0.01

struct pdb_estimate {
    double cost[PDB_SIDES]; /* weighted */
    double delta;
    /* The last four are NaN where nothing is known of the noise. */
    double variance, df, p, q;
    /* On each side, how many times more the cost varies between long stretches of time than its
     * variation between replicates explains; 0 if there are too few of those to tell. */
    double wander[PDB_SIDES];
};

/* Tests each column of `costs`, which has a row for each bin. Columns borrow from each other's
 * noise, so they should be of one kind. q allows for `tests` tests, at least `columns`. */
struct pdb_estimate *pdb_compare(struct pdb_arena *arena, const struct pdb_layout *layout,
                                 const double *costs, size_t columns, size_t tests);

/* Tests the share that each column has of `exposure`. Both are unweighted, with a row for each
 * replicate. `whole`, by side, is the exposure and any cost beside it; NULL if there is none. */
struct pdb_estimate *pdb_compare_shares(struct pdb_arena *arena,
                                        const struct pdb_replication *replication,
                                        const double *costs, size_t columns, const double *exposure,
                                        const double *whole);

/* A change in cost for each unit of exposure. What cannot be known is NaN. */
struct pdb_rate_change {
    double rate[PDB_SIDES];
    double relative, low, high; /* 0.1 is +10%; a 95% interval */
    double error, df, p;        /* the standard error is of the log of the ratio */
};

/* Both arrays are by replicate. Counting noise alone gives no interval: whole runs vary far more.
 */
struct pdb_rate_change pdb_compare_rates(struct pdb_arena *arena,
                                         const struct pdb_replication *replication,
                                         const double *costs, const double *exposure);

#endif
