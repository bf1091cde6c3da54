#include <time.h>
#include <unistd.h>

#include "cli/ab/experiment.h"
#include "cli/damage.h"
#include "cli/diff.h"
#include "cli/read_options.h"
#include "cli/report.h"
#include "db/base/hash.h"
#include "db/base/units.h"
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

static void require_label(struct pdb_arena *arena, struct pdb_selector *selector, const char *name,
                          const char *value)
{
    struct pdb_matcher matcher = {.label = pdb_str_of(name)};
    PDB_PUSH(arena, matcher.patterns, (struct pdb_pattern){.text = pdb_str_of(value)});
    PDB_PUSH(arena, selector->matchers, matcher);
}

static struct pdb_statement diff_of(struct pdb_arena *arena,
                                    const struct cli_experiment *experiment)
{
    struct pdb_statement statement = {.diff = true};
    for (size_t side = 0; side < PDB_SIDES; side++) {
        require_label(arena, &statement.sides[side], "service", experiment->workload->name);
        require_label(arena, &statement.sides[side], "experiment", experiment->id.ptr);
        require_label(arena, &statement.sides[side], "side", cli_side_names[side]);
    }
    if (experiment->workload->work) {
        statement.settings.scale = PDB_SCALE_PER_LABEL;
        statement.settings.scale_label = PDB_STR("work");
    }
    return statement;
}

/* So that a database that cannot be written fails before the runs. It is closed again, as the
 * commands must not inherit its files. */
static enum pdb_status try_store(const struct cli_call *call, struct pdb_error *err)
{
    struct pdb_arena *holder = pdb_arena_child(call->arena);
    struct pdb_store *store;
    cli_watch_for_damage(call);
    PDB_TRY(pdb_store_open(holder, cli_db_folder(call), PDB_OPEN_CREATE, &store, err));
    pdb_arena_free(holder);
    return PDB_OK;
}

static enum pdb_status capture_and_store(struct cli_runner *runner,
                                         struct cli_experiment *experiment, struct pdb_error *err)
{
    struct cli_call *call = runner->call;
    PDB_TRY(cli_run_experiment(call->arena, experiment, err));
    PDB_TRY(cli_open_store(call, PDB_OPEN_CREATE, &runner->engine.store, err));
    return pdb_store_write(runner->engine.store, experiment->profiles.at,
                           experiment->profiles.count, err);
}

static void say_what_was_stored(const struct cli_call *call, const struct pdb_statement *statement,
                                size_t count)
{
    cli_say("stored %s in %s", pdb_plural(call->arena, count, "profile").ptr, cli_db_folder(call));
    for (size_t side = 0; side < PDB_SIDES; side++) {
        struct pdb_str selector = pdb_selector_text(call->arena, &statement->sides[side]);
        cli_say("  %-8s  %.*s", cli_side_names[side], PDB_FMT(selector));
    }
}

static enum pdb_status run(struct cli_call *call, struct pdb_error *err)
{
    struct cli_runner runner;
    struct cli_workload workload;
    struct cli_experiment experiment = {.workload = &workload, .id = experiment_id(call->arena)};
    PDB_TRY(cli_runner_start(call, &runner, err));
    PDB_TRY(cli_read_options(call, &experiment.read, err));
    PDB_TRY(cli_workload_read(call->arena, call->operands.at[0], &workload, err));

    /* Runs take minutes, so every mistake that can be found before them is. */
    struct pdb_statement statement = diff_of(call->arena, &experiment);
    PDB_TRY(cli_parse_stages(&runner, 1, &statement, err));
    PDB_TRY(cli_require_verdict(&statement, err));
    PDB_TRY(cli_check_destinations(&runner, &statement, 1, err));
    PDB_TRY(try_store(call, err));

    if (capture_and_store(&runner, &experiment, err) != PDB_OK)
        return pdb_fail(err, err->status, "%s; nothing was stored", err->message);
    say_what_was_stored(call, &statement, experiment.profiles.count);
    runner.warnings = experiment.warnings;
    return cli_run_check(&runner, &statement, err);
}

const struct cli_command cli_ab_command = {
    .name = "ab",
    .operands = "WORKLOAD.ini [STAGES]",
    .min_operands = 1,
    .max_operands = CLI_ANY_NUMBER,
    .summary = "profile two subjects under one workload, then check",
    .description =
        "Runs one command for two subjects in turn, stores the profiles, prints their selectors, "
        "and ends as check does. If any run fails, nothing is stored.\n"
        "The file has three sections. [baseline] and [new] each take only subject. [workload] "
        "takes name, and a command that sh runs in the file's folder: it uses $SUBJECT, and writes "
        "$PROFILE in any supported format.\n"
        "[workload] may also have: profiler (self, or perf to record from outside), perf_options, "
        "inputs (files and folders that must not change), work (a regex that reads a count from "
        "the output, for commands that run a fixed time), runs (10), warmup (1) and timeout (10m).",
    .examples = "profdb ab examples/ab/workload.ini\n"
                "profdb ab examples/ab/perf.ini 'floor 2%' -o report.md",
    .options = {cli_result_options, cli_verdict_options, cli_input_options, cli_limit_options},
    .run = run,
};
