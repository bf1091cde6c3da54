#include "cli/ab/waiting.h"

#include <math.h>

#include "query/stats/math/constants.h"
#include "query/stats/math/distributions.h"

static double log_ratio(int64_t baseline, int64_t new)
{
    return log((double)PDB_MAX(new, 1) / (double)PDB_MAX(baseline, 1));
}

void cli_waits_add(struct pdb_arena *arena, struct cli_waits *waits,
                   const struct cli_process *baseline, const struct cli_process *new)
{
    double explained = fmax(0, log_ratio(baseline->cpu, new->cpu));
    PDB_PUSH(arena, *waits, log_ratio(baseline->elapsed, new->elapsed) - explained);
}

double cli_waits_rise(const struct cli_waits *waits, double caution)
{
    if (waits->count < PDB_MIN_PROFILES)
        return 0;
    double count = (double)waits->count, mean = 0, variance = 0;
    for (size_t i = 0; i < waits->count; i++)
        mean += waits->at[i] / count;
    for (size_t i = 0; i < waits->count; i++)
        variance += pow(waits->at[i] - mean, 2) / (count - 1);
    double reach = pdb_t_critical(PDB_BEYOND_NOISE / caution, count - 1) * sqrt(variance / count);
    return mean > reach ? expm1(mean) : 0;
}
