#include "cli/ab/experiment.h"

#include <time.h>
#include <unistd.h>

#include "cli/client/connect.h"
#include "cli/client/recorded.h"
#include "cli/common/read_options.h"
#include "cli/common/report.h"
#include "cli/runner/check.h"
#include "db/base/hash.h"
#include "db/text/units.h"
#include "grammar/print.h"

/* Sorts by time, and differs between experiments that start together. */
static struct pdb_str experiment_id(struct pdb_arena *arena)
{
    int64_t now = pdb_now();
    time_t seconds = (time_t)(now / PDB_SECOND);
    struct tm parts;
    char date[32];
    strftime(date, sizeof date, "%Y%m%d-%H%M%S", gmtime_r(&seconds, &parts));
    uint64_t salt = pdb_mix((uint64_t)now ^ (uint64_t)getpid() << 40);
    return pdb_format(arena, "%s-%06x", date, (unsigned)(salt & 0xffffff));
}

enum pdb_status cli_experiment_start(struct cli_call *call, struct cli_experiment *out,
                                     struct pdb_error *err)
{
    *out = (struct cli_experiment){.statement.diff = true, .id = experiment_id(call->arena)};
    PDB_TRY(cli_runner_start(call, &out->runner, err));
    return cli_read_options(call, &out->read, err);
}

void cli_experiment_use(struct cli_experiment *experiment, const struct cli_repository *repository)
{
    struct cli_runner *runner = &experiment->runner;
    if (!cli_has_sources(&runner->sources))
        runner->sources.otherwise = pdb_format(runner->call->arena, "%s", repository->top).ptr;
}

static void select_sides(struct pdb_arena *arena, struct cli_experiment *experiment)
{
    for (size_t side = 0; side < PDB_SIDES; side++) {
        struct pdb_selector *selector = &experiment->statement.sides[side];
        pdb_require_label(arena, selector, PDB_STR("service"), pdb_str_of(experiment->service));
        pdb_require_label(arena, selector, PDB_STR("experiment"), experiment->id);
        pdb_require_label(arena, selector, PDB_STR("side"), pdb_str_of(cli_side_names[side]));
    }
}

static enum pdb_status capture(struct pdb_arena *scratch, struct cli_experiment *experiment,
                               cli_set_up *set_up, void *context, struct pdb_error *err)
{
    struct cli_runner *runner = &experiment->runner;
    cli_catch_interrupts(scratch);
    PDB_TRY(set_up(scratch, experiment, context, err));
    select_sides(runner->call->arena, experiment);
    /* One false alarm fails the gate, so the contests share its rate. */
    runner->engine.caution = (double)experiment->contests.count;
    PDB_TRY(cli_run_rounds(scratch, experiment, err));
    if (!experiment->runs)
        runner->engine.caution *= CLI_FINAL_CAUTION;
    return PDB_OK;
}

static enum pdb_status capture_and_store(struct cli_experiment *experiment, cli_set_up *set_up,
                                         void *context, struct pdb_error *err)
{
    struct cli_runner *runner = &experiment->runner;
    struct pdb_arena *scratch = pdb_arena_child(runner->call->arena);
    enum pdb_status status = capture(scratch, experiment, set_up, context, err);
    pdb_arena_free(scratch);
    PDB_TRY(cli_check_interrupt(err));
    PDB_TRY(status);
    return cli_store_recorded(runner->client, runner->call->arena, &experiment->read,
                              experiment->profiles.at, experiment->profiles.count, err);
}

static void say_what_was_stored(const struct cli_experiment *experiment)
{
    const struct cli_call *call = experiment->runner.call;
    if (experiment->ending)
        cli_say("%s", experiment->ending);
    cli_say("stored %s in %s", pdb_plural(call->arena, experiment->profiles.count, "profile").ptr,
            experiment->runner.client->name);
    for (size_t side = 0; side < PDB_SIDES; side++) {
        struct pdb_str selector =
            pdb_selector_text(call->arena, &experiment->statement.sides[side]);
        cli_say("  %-8s  %.*s", cli_side_names[side], PDB_FMT(selector));
    }
}

enum pdb_status cli_experiment_run(struct cli_experiment *experiment, cli_set_up *set_up,
                                   void *context, struct pdb_error *err)
{
    struct cli_runner *runner = &experiment->runner;
    /* Runs take minutes, so every mistake that can be found before them is. */
    PDB_TRY(cli_require_verdict(&experiment->statement, err));
    PDB_TRY(cli_check_destinations(runner, &experiment->statement, 1, err));
    PDB_TRY(cli_try_writing(runner->client, err));

    if (capture_and_store(experiment, set_up, context, err) != PDB_OK)
        return runner->client->in_doubt
                   ? err->status
                   : pdb_fail(err, err->status, "%s; nothing was stored", err->message);
    say_what_was_stored(experiment);
    PDB_TRY(cli_run_check(runner, &experiment->statement, err));
    if (experiment->waits_longer && runner->call->exit == CLI_EXIT_OK)
        runner->call->exit = CLI_EXIT_INCONCLUSIVE;
    return PDB_OK;
}
