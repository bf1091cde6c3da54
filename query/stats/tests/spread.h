/* query/stats/tests/spread.h: how one cost varies between replicates. */
#ifndef PDB_QUERY_STATS_TESTS_SPREAD_H
#define PDB_QUERY_STATS_TESTS_SPREAD_H

#include "query/stats/replicates/bins.h"

/* What costs are measured against: unchanged code, the total, or the scale's basis. */
struct pdb_ruler {
    const struct pdb_bins *bins;
    double (*weights)[PDB_SIDES]; /* by stratum: they take costs to the baseline's scale */
    const double *exposure;       /* by bin, as sampled: its costs are expected to be in step */
    double factor;                /* for the new side's sums as a whole */
    /* The exposure is itself a cost, and this much other cost lies beside it, weighted. */
    bool by_cost;
    double beside[PDB_SIDES];
    double drift; /* see pdb_drift_of() */
};

/* What all costs that are measured against one ruler have in common. */
struct pdb_design {
    const struct pdb_ruler *ruler;
    struct pdb_design_side {
        size_t first, end, points; /* its bins, and the replicates that have any */
        bool grouped;              /* each stratum has a rate of its own */
        double exposure, *stratum_exposure, *stratum_cost, *residuals, *expected;
        double concentration; /* the sum of squared shares of exposure: 1/n for n equal ones */
        double stretch_concentration; /* the same for stretches of time; 0 if they are not used */
        double df;                    /* 0 if no spread can be measured */
        double copies;                /* replicates for each distinct profile, at least 1 */
        double weight;                /* of a typical bin */
    } sides[PDB_SIDES];
    bool paired;
};

struct pdb_design pdb_design_of(struct pdb_arena *arena, const struct pdb_ruler *ruler);

/* One cost on one side, weighted. */
struct pdb_spread {
    double cost, size; /* the size is without signs */
    double weight;     /* of its bins, on average */
    double variance, df;
    bool everywhere; /* each of several replicates has some */
    /* How many times more it varies between stretches of time than its variation between replicates
     * explains; 0 if there are too few of those to tell. */
    double wander;
    double follows; /* the correlation of neighbours in time, by von Neumann; likewise */
};

/* Gives both sides' spreads. The cost of bin b is `costs[b * stride]`. They are for a test on a
 * scale of logs, or else of square roots. What a pair has in common is no variance. */
void pdb_spreads(const struct pdb_design *design, const double *costs, size_t stride, bool logs,
                 struct pdb_spread *out);

#endif
