#include "cli/ab/time_box.h"

#include <math.h>

#include "db/base/clock.h"

/* Pauses last for this many usual run times. Fixed work is then still running; a command that ends
 * sooner, on much less CPU time, has left work out. Each sign alone can be the machine's doing. */
#define SLOWED_RUNS 2.5
#define LESS_CPU 0.7
/* A command that only waits, while something else is profiled, shows itself by ending on time. */
#define IDLE_SHARE 0.1
#define ON_TIME 0.05
#define LATENESS (50.0 * PDB_MILLISECOND)
/* The middle half of the CPU times of fixed work is seldom narrower than this. */
#define SAME_CPU 0.002
/* A shorter run cannot be slowed evenly, and nobody sets such a limit. */
#define SHORTEST (100 * PDB_MILLISECOND)
/* The first run may have been slow for a reason of its own, so a sign must show twice. */
enum { TRIES = 2, LEAST_TIMES = 6 };

/* Whether the profile is of CPU time that the command itself spent, and not of a server, say. */
static bool is_own_profile(const struct pdb_profile *profile, int64_t cpu)
{
    if (!profile->columns.count)
        return false;
    const struct pdb_column *column = &profile->columns.at[profile->default_column];
    return pdb_str_is(column->type.unit, "nanoseconds") &&
           cli_column_total(profile, column) <= 2 * (double)cpu;
}

static bool kept_its_time(const struct cli_process *usual, const struct cli_process *slowed,
                          bool own_profile)
{
    double time = (double)usual->elapsed, cpu = (double)usual->cpu;
    if (usual->elapsed < SHORTEST)
        return false;
    if (cpu < IDLE_SHARE * time && !own_profile)
        return fabs((double)slowed->elapsed - time) <
               ON_TIME * time + CLI_SLOWDOWN * cpu + LATENESS;
    return (double)slowed->elapsed < SLOWED_RUNS * time && (double)slowed->cpu < LESS_CPU * cpu;
}

static enum pdb_status run(struct pdb_arena *arena, struct cli_recorder *recorder,
                           struct cli_process *process, const struct cli_pace *pace,
                           struct pdb_error *err)
{
    PDB_TRY(cli_recorder_clear(recorder, err));
    if (cli_run_processes(arena, &process, 1, pace, err) == PDB_OK)
        return PDB_OK;
    return pdb_error_prefix(err, "in the test for a fixed time, which 'work' makes needless");
}

enum pdb_status cli_test_time_box(struct pdb_arena *arena, struct cli_recorder *recorder,
                                  const struct pdb_profile *profile, struct cli_pace pace,
                                  bool *boxed, struct pdb_error *err)
{
    struct cli_process *command = &recorder->command; /* perf would take a pause for the end */
    bool own_profile = is_own_profile(profile, recorder->process.cpu);
    *boxed = recorder->process.elapsed >= SHORTEST;
    for (int i = 0; i < TRIES && *boxed; i++) {
        struct cli_process slowed = *command;
        pace.slowed_for = 0;
        PDB_TRY(run(arena, recorder, command, &pace, err));
        pace.slowed_for = (int64_t)(SLOWED_RUNS * (double)command->elapsed);
        slowed.timeout += slowed.timeout ? pace.slowed_for : 0;
        PDB_TRY(run(arena, recorder, &slowed, &pace, err));
        *boxed = kept_its_time(command, &slowed, own_profile);
    }
    return PDB_OK;
}

static int compare_times(const void *a, const void *b, void *context)
{
    (void)context;
    return PDB_ORDER(*(const int64_t *)a, *(const int64_t *)b);
}

bool cli_suspect_cpu_box(int64_t *times, size_t count)
{
    if (count < LEAST_TIMES)
        return false;
    pdb_sort(times, count, sizeof *times, compare_times, NULL);
    int64_t median = times[count / 2], spread = times[count - 1 - count / 4] - times[count / 4];
    return median >= SHORTEST && (double)spread <= SAME_CPU * (double)median;
}
