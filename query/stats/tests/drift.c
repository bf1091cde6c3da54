/* Noise that replicates cannot show, since it is the same in all of a side's. */
#include "query/stats/tests/noise.h"

#include <math.h>

#include "query/stats/math/constants.h"

/* A half and a quarter of normal values are within this many standard deviations of their mean. */
#define HALF_Z 0.6745
#define QUARTER_Z 0.3186

struct ratios {
    double logs[PDB_DRIFT_MOST], variances[PDB_DRIFT_MOST];
    size_t count;
};

/* Of the pairs within `reach` of each other, the part that are within `z` standard errors, once
 * each cost's variance has `drift` added. Pairs need no centre. */
static double agreeing(const struct ratios *ratios, double reach, double z, double drift)
{
    double near = 0, pairs = 0;
    for (size_t i = 0; i < ratios->count; i++)
        for (size_t j = 0; j < i; j++) {
            double gap = fabs(ratios->logs[i] - ratios->logs[j]);
            double variance = ratios->variances[i] + ratios->variances[j] + 4 * drift;
            pairs += gap < reach;
            near += gap < fmin(reach, z * sqrt(variance));
        }
    return near / pairs;
}

double pdb_drift_of(const struct pdb_estimate *columns, size_t count)
{
    struct ratios ratios = {0};
    for (const struct pdb_estimate *at = columns;
         at < columns + count && ratios.count < PDB_DRIFT_MOST; at++) {
        if (!(at->cost[0] > 0 && at->cost[1] > 0) || !isfinite(at->df))
            continue;
        ratios.logs[ratios.count] = log(at->cost[PDB_NEW] / at->cost[PDB_BASELINE]);
        ratios.variances[ratios.count] =
            4 * (pow(at->error[0], 2) / at->cost[0] + pow(at->error[1], 2) / at->cost[1]);
        ratios.count += PDB_AGREE_Z * sqrt(2 * ratios.variances[ratios.count]) < PDB_DRIFT_REACH;
    }
    double chance = sqrt(1 + PDB_DRIFT_CHANCE / (double)ratios.count);
    if (ratios.count < PDB_DRIFT_LEAST ||
        agreeing(&ratios, PDB_DRIFT_REACH, HALF_Z * chance, 0) >= 0.5 ||
        agreeing(&ratios, PDB_DRIFT_REACH, QUARTER_Z * chance, 0) >= 0.25)
        return 0;
    /* A quarter holds up even if many functions really changed alike. */
    double drift = 1e-8;
    while (agreeing(&ratios, INFINITY, QUARTER_Z, drift) < 0.25)
        drift *= 1.1;
    return drift;
}
