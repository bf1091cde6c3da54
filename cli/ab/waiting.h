/* cli/ab/waiting.h: time that a CPU profile does not show. A benchmark that sleeps, waits for a
 * lock or a disk, or uses fewer cores is slower at the same CPU time. */
#ifndef CLI_AB_WAITING_H
#define CLI_AB_WAITING_H

#include "cli/record/process.h"

/* By round: the log of the new side's wall time over the baseline's, less any rise in CPU time. */
struct cli_waits {
    double *at;
    size_t count, capacity;
};

void cli_waits_add(struct pdb_arena *arena, struct cli_waits *waits,
                   const struct cli_process *baseline, const struct cli_process *new);

/* How much longer the new side took, as a ratio of 1, or 0 if that may be noise. `caution` divides
 * the rate of false alarms. */
double cli_waits_rise(const struct cli_waits *waits, double caution);

#endif
