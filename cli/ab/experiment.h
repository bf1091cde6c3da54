/* cli/ab/experiment.h: what `ab` and `bench` share: two sides are profiled in rounds, stored and
 * judged. Profiles are held in memory until the last run has succeeded, so that no half experiment
 * ever reaches the database. */
#ifndef CLI_AB_EXPERIMENT_H
#define CLI_AB_EXPERIMENT_H

#include "cli/ab/checkout.h"
#include "cli/ab/stopping.h"
#include "cli/ab/waiting.h"
#include "cli/ab/watch.h"
#include "cli/record/capture.h"
#include "cli/runner/terminal.h"

enum { CLI_MOST_RUNS = 10000 };

static const char *const cli_side_names[PDB_SIDES] = {"baseline", "new"};

struct cli_contender {
    const char *name; /* for messages */
    struct cli_recorder recorder;
    const struct cli_checkout *checkout; /* or NULL */
    const char *revision;                /* the commit that it is, as far as is known; or NULL */
};

/* One piece of work that both sides do, and that gets a verdict of its own. */
struct cli_contest {
    struct cli_contender sides[PDB_SIDES];
    struct pdb_labels labels; /* they are kept, and so must be in the call's arena */
    bool together;            /* both sides at once, on one core */
    bool work_in_doubt;       /* the command may run for a fixed time */
    bool wall_time_counts;    /* it must not pass if it takes longer by waiting */

    /* Filled by the rounds. */
    struct cli_profiles profiles;
    PDB_VEC(int64_t) cpu_times;
    struct cli_waits waits;
    struct cli_looks looks;
    bool fixed_time, settled;
};

struct cli_experiment {
    struct cli_runner runner;
    struct pdb_read_options read;
    struct pdb_statement
        statement; /* the diff; it gets its selectors from the set-up's `service` */
    size_t runs;   /* 0: until each verdict is settled */
    size_t warmup;
    int64_t budget; /* for all the rounds; 0 for no limit */

    /* The set-up fills these. */
    const char *service; /* in the call's arena */
    PDB_VEC(struct cli_contest) contests;
    PDB_VEC(struct cli_watch) watches;

    /* Filled by the rounds. */
    struct pdb_str id;
    struct cli_profiles profiles;
    const char *ending; /* why they ended, or NULL if `runs` says */
    bool waits_longer;  /* in some contest, by `detectable` */
};

/* Checks out, builds, and fills in the contests. `scratch` ends with the last run. */
typedef enum pdb_status cli_set_up(struct pdb_arena *scratch, struct cli_experiment *experiment,
                                   void *context, struct pdb_error *err);

/* experiment.c */

/* Reads the call's options. The caller then sets the statement's stages, and the plan. */
enum pdb_status cli_experiment_start(struct cli_call *call, struct cli_experiment *out,
                                     struct pdb_error *err);
/* The report names commits from this repository, unless --source gives another. */
void cli_experiment_use(struct cli_experiment *experiment, const struct cli_repository *repository);
/* Sets up, runs, stores, and ends as `check` does. */
enum pdb_status cli_experiment_run(struct cli_experiment *experiment, cli_set_up *set_up,
                                   void *context, struct pdb_error *err);

/* rounds.c */

enum pdb_status cli_run_rounds(struct pdb_arena *scratch, struct cli_experiment *experiment,
                               struct pdb_error *err);

#endif
