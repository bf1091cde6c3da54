#include <errno.h>
#include <limits.h>
#include <unistd.h>

#include "cli/client/connect.h"
#include "cli/client/recorded.h"
#include "cli/common/args.h"
#include "cli/common/read_options.h"
#include "cli/common/report.h"
#include "cli/record/capture.h"
#include "cli/record/choice.h"
#include "cli/record/scratch.h"
#include "cli/runner/terminal.h"
#include "db/text/number.h"
#include "db/text/units.h"

enum { MOST_RUNS = 1000, MOST_SECONDS = 24 * 3600, NOT_FOUND = 127 };

static const struct cli_option options[] = {
    {"label", "NAME=VALUE", "label every profile; may repeat", 'l'},
    {"runs", "N", "record this many times, a profile each (default: 1)"},
    {"profiler", "NAME", "the profiler to use, in place of the one that suits", 0,
     cli_profiler_name},
    {"perf-options", "TEXT", "the options of perf record, in place of profdb's"},
    {"pid", "PID", "record a process that is running already"},
    {"seconds", "N", "how long to record that process"},
    {0},
};

struct recording {
    struct cli_call *call;
    struct cli_runner runner;
    struct pdb_read_options read;
    struct cli_recorder recorder;
    struct pdb_labels labels;
    int64_t runs;
    PDB_VEC(struct pdb_prepared *) profiles;
};

static enum pdb_status read_count(const struct cli_call *call, const char *name, int64_t most,
                                  int64_t *out, struct pdb_error *err)
{
    const char *text = cli_value(call, name);
    if (text && (!pdb_parse_digits(pdb_str_of(text), out) || *out < 1 || *out > most))
        return pdb_fail(err, PDB_BAD_QUERY, "--%s takes a whole number from 1 to %lld, not '%s'",
                        name, (long long)most, text);
    return PDB_OK;
}

static void name_service(struct recording *r, struct pdb_str path)
{
    if (!pdb_labels_get(&r->labels, PDB_STR("service")).len &&
        !pdb_labels_get(&r->labels, PDB_STR("service_name")).len)
        pdb_labels_set(r->call->arena, &r->labels, PDB_STR("service"), pdb_str_basename(path));
}

static enum pdb_status aim_at_command(struct recording *r, struct pdb_error *err)
{
    struct cli_call *call = r->call;
    struct cli_recorder *recorder = &r->recorder;
    const char *const *words = call->operands.at;
    const char *path = cli_find_program(call->arena, words[0]);
    if (!path) {
        call->exit = (enum cli_exit)NOT_FOUND;
        return pdb_fail(err, PDB_IO, "cannot run %s: there is no such program", words[0]);
    }
    for (size_t i = 0; i < call->operands.count; i++)
        PDB_PUSH(call->arena, recorder->command.argv, words[i]);
    const struct cli_profiler *suited = cli_profiler_for_program(call->arena, path);
    recorder->profiler = recorder->profiler ? recorder->profiler : suited;
    recorder->subject.perf_options = cli_perf_options_for(call->arena, path);
    /* An interpreter's script says more than its own name, unless it is a script itself. */
    struct pdb_str program = pdb_str_basename(pdb_str_of(path));
    bool interpreter = pdb_str_starts(program, "python") || pdb_is_among(program, "node java");
    bool script = interpreter && call->operands.count > 1 && words[1][0] != '-';
    name_service(r, pdb_str_of(words[script]));
    return PDB_OK;
}

static enum pdb_status aim_at_process(struct recording *r, struct pdb_error *err)
{
    struct pdb_arena *arena = r->call->arena;
    struct cli_recorder *recorder = &r->recorder;
    int64_t id = 0, seconds = 0;
    PDB_TRY(read_count(r->call, "pid", INT_MAX, &id, err));
    PDB_TRY(read_count(r->call, "seconds", MOST_SECONDS, &seconds, err));
    const char *pid = recorder->subject.pid = pdb_format(arena, "%d", (int)id).ptr;
    recorder->subject.seconds = pdb_format(arena, "%d", (int)seconds).ptr;
    const char *program = pdb_format(arena, "/proc/%s/exe", pid).ptr;
    char *name = pdb_alloc(arena, PATH_MAX, 1);
    if (readlink(program, name, PATH_MAX - 1) < 0)
        return pdb_fail(err, PDB_IO,
                        errno == ENOENT ? "there is no process %s"
                                        : "process %s is another user's; run as that user, or root",
                        pid);
    const struct cli_profiler *suited = cli_profiler_for_process(arena, pid);
    if (!recorder->profiler && !suited->attach)
        cli_warn("perf records it, and names JavaScript only if Node runs with --perf-basic-prof");
    if (!recorder->profiler)
        recorder->profiler = suited->attach ? suited : &cli_profiler_perf;
    if (!recorder->profiler->attach)
        return pdb_fail(err, PDB_BAD_QUERY, "the profiler %s needs a command, and not --pid",
                        recorder->profiler->name);
    /* jcmd's greeting is a signal that ends any other program. */
    if (recorder->profiler == &cli_profiler_java && suited != &cli_profiler_java)
        return pdb_fail(err, PDB_BAD_QUERY, "process %s is no JVM", pid);
    recorder->subject.perf_options = cli_perf_options_for(arena, program);
    name_service(r, pdb_str_of(name));
    return PDB_OK;
}

static enum pdb_status aim(struct recording *r, struct pdb_error *err)
{
    struct cli_call *call = r->call;
    struct cli_recorder *recorder = &r->recorder;
    bool attaching = cli_flag(call, "pid");
    if (attaching == (call->operands.count > 0) || attaching != cli_flag(call, "seconds"))
        return pdb_fail(err, PDB_BAD_QUERY,
                        "record takes either -- COMMAND..., or --pid PID --seconds N");
    recorder->profiler = cli_profiler_named(pdb_str_of(cli_value(call, "profiler")));
    PDB_TRY(attaching ? aim_at_process(r, err) : aim_at_command(r, err));
    if (cli_flag(call, "perf-options")) {
        if (recorder->profiler != &cli_profiler_perf)
            return pdb_fail(err, PDB_BAD_QUERY, "--perf-options needs --profiler perf");
        recorder->subject.perf_options = cli_value(call, "perf-options");
    }
    return cli_require_profiler(call->arena, recorder->profiler, attaching, err);
}

static bool has_samples(const struct pdb_profile *profile)
{
    for (size_t i = 0; i < profile->columns.count; i++)
        if (cli_column_total(profile, &profile->columns.at[i]) != 0)
            return true;
    return false;
}

static enum pdb_status keep(struct recording *r, struct pdb_error *err)
{
    struct pdb_arena *arena = r->call->arena;
    struct cli_capture *capture = PDB_NEW(arena, struct cli_capture);
    PDB_TRY(cli_capture(arena, &r->recorder, capture, err));
    if (!has_samples(&capture->profile)) {
        cli_warn(
            "%s took no samples, so there is nothing to store; did the program run long enough?",
            r->recorder.profiler->name);
        return PDB_OK;
    }
    for (size_t i = 0; i < capture->profile.notes.count && !r->profiles.count; i++)
        cli_warn("%.*s", PDB_FMT(capture->profile.notes.at[i]));
    struct pdb_origin *origin = PDB_NEW(arena, struct pdb_origin);
    struct pdb_prepared *prepared = PDB_NEW(arena, struct pdb_prepared);
    origin->labels = pdb_labels_copy(arena, &r->labels);
    origin->time = r->recorder.process.started;
    /* A run that failed did other work than the rest, so a selector must be able to leave it out.
     */
    if (r->call->exit)
        pdb_labels_set(arena, &origin->labels, PDB_STR("exit_status"),
                       pdb_format(arena, "%d", (int)r->call->exit));
    PDB_TRY(pdb_prepare(arena, &capture->profile, origin, prepared, err));
    PDB_PUSH(arena, r->profiles, prepared);
    return PDB_OK;
}

/* Until a run fails, or is interrupted. */
static enum pdb_status record_runs(struct pdb_arena *scratch, struct recording *r,
                                   struct pdb_error *err)
{
    struct cli_recorder *recorder = &r->recorder;
    struct pdb_error interruption;
    const char *folder;
    cli_catch_interrupts(scratch);
    PDB_TRY(cli_scratch_folder(scratch, &folder, err));
    cli_recorder_start(scratch, folder, recorder);
    PDB_TRY(cli_recorder_wrap(scratch, recorder, err));
    for (int64_t run = 0; run < r->runs && !r->call->exit; run++) {
        int status;
        if (cli_check_interrupt(&interruption) != PDB_OK)
            break;
        PDB_TRY(cli_recorder_clear(recorder, err));
        PDB_TRY(cli_run_in_front(scratch, &recorder->process, &status, err));
        /* Otherwise the status is the profiler's own. */
        if (!recorder->subject.pid && !cli_recorder_refused(recorder))
            r->call->exit = (enum cli_exit)status;
        PDB_TRY(keep(r, err));
    }
    return PDB_OK;
}

static enum pdb_status store_and_show(struct recording *r, struct pdb_statement *top,
                                      struct pdb_error *err)
{
    struct pdb_arena *arena = r->call->arena;
    struct cli_client *client = r->runner.client;
    struct pdb_matcher ids = {.label = PDB_STR("id")};
    PDB_TRY(cli_store_recorded(client, arena, &r->read, r->profiles.at, r->profiles.count, err));
    for (size_t i = 0; i < r->profiles.count; i++)
        PDB_PUSH(arena, ids.patterns,
                 (struct pdb_pattern){.text = pdb_id_text(arena, r->profiles.at[i]->id)});
    PDB_PUSH(arena, top->sides[0].matchers, ids);
    cli_say("stored %s from %s in %s, with service=%.*s",
            pdb_plural(arena, r->profiles.count, "profile").ptr, r->recorder.profiler->name,
            client->name, PDB_FMT(pdb_labels_get(&r->profiles.at[0]->labels, PDB_STR("service"))));
    return cli_run_script(&r->runner, top, 1, err);
}

static enum pdb_status record(struct recording *r, struct pdb_error *err)
{
    struct cli_call *call = r->call;
    struct pdb_statement top = {0};
    PDB_TRY(cli_runner_start(call, &r->runner, err));
    PDB_TRY(cli_read_options(call, &r->read, err));
    r->read.may_be_empty = true;
    PDB_TRY(cli_labels(call, "label", &r->labels, err));
    PDB_TRY(read_count(call, "runs", MOST_RUNS, &r->runs, err));
    PDB_TRY(aim(r, err));
    PDB_TRY(cli_check_destinations(&r->runner, &top, 1, err));
    PDB_TRY(cli_try_writing(r->runner.client, err));

    struct pdb_arena *scratch = pdb_arena_child(call->arena);
    struct pdb_error cause;
    enum pdb_status status = record_runs(scratch, r, &cause);
    pdb_arena_free(scratch);
    if (r->profiles.count)
        PDB_TRY(store_and_show(r, &top, err));
    if (status != PDB_OK)
        *err = cause;
    return status;
}

/* The command's failure counts for more than ours, which it may well have caused. */
static enum pdb_status run(struct cli_call *call, struct pdb_error *err)
{
    struct recording r = {call, .recorder.read = &r.read, .runs = 1};
    enum pdb_status status = record(&r, err);
    if (status == PDB_OK || !call->exit)
        return status;
    cli_print_error(err, call->sources.at, call->sources.count, call->json_errors);
    return PDB_OK;
}

const struct cli_command cli_record_command = {
    .name = "record",
    .operands = "-- COMMAND... | --pid PID --seconds N",
    .max_operands = CLI_ANY_NUMBER,
    .summary = "profile a command or a process, store that, and show the top",
    .description =
        "Runs the command under the profiler that suits it: Node's or Java's own, py-spy for "
        "Python, and perf for the rest. With the profiler self, the command writes $PROFILE. It "
        "then stores the profile, and prints the top functions. The label service defaults to "
        "the name of the program.\n"
        "The exit status is the command's. A run that fails is the last, and is stored with the "
        "label exit_status. Ctrl-C ends the recording and keeps it.",
    .examples = "profdb record -l version=1.4 --runs 5 -- ./indexer books\n"
                "profdb record --profiler node -- ./start.sh\n"
                "profdb record --pid 4711 --seconds 30 -o flame.html",
    .options = {options, cli_result_options, cli_input_options, cli_limit_options},
    .run = run,
};
