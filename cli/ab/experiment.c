#include "cli/ab/experiment.h"

#include <inttypes.h>
#include <sys/stat.h>

#include "cli/ab/capture.h"
#include "cli/ab/watch.h"
#include "cli/progress.h"
#include "db/base/hash.h"
#include "db/base/units.h"

/* Run times are near-identical if their middle half lies within this share of the median. */
#define TIME_BOX_SPREAD 0.02
enum { TIME_BOX_LEAST_RUNS = 6, NOTES_KEPT = 5 };

struct session {
    struct pdb_arena *arena;   /* what is handed back */
    struct pdb_arena *scratch; /* what ends with the last run */
    struct cli_experiment *experiment;
    struct cli_recorder recorder;
    PDB_VEC(struct cli_watch) watches;
    struct pdb_str hash;
    PDB_VEC(int64_t) run_times;
    struct cli_progress bar;
    size_t done, total; /* runs of either side, warm-up included */
};

static enum pdb_status watch(struct session *session, const char *path, uint64_t *content,
                             struct pdb_error *err)
{
    struct cli_watch started;
    PDB_TRY(cli_watch_start(session->scratch, path, &started, err));
    PDB_PUSH(session->scratch, session->watches, started);
    *content = started.content;
    return PDB_OK;
}

/* The hash covers what decides the work, and so not the subjects or the number of runs. */
static enum pdb_status hash_workload(struct session *session, struct pdb_error *err)
{
    const struct cli_workload *workload = session->experiment->workload;
    const char *settings[] = {workload->command, workload->perf_options, workload->work_pattern};
    uint64_t hash = 0, content = 0;
    for (size_t i = 0; i < PDB_COUNT(settings); i++)
        hash = pdb_hash(pdb_str_of(settings[i]), hash);
    for (size_t i = 0; i < workload->inputs.count; i++) {
        const char *path = cli_workload_path(session->scratch, workload, workload->inputs.at[i]);
        if (watch(session, path, &content, err) != PDB_OK)
            return pdb_error_prefix(err, "inputs");
        hash = pdb_mix(hash ^ content);
    }
    session->hash = pdb_format(session->arena, "%016" PRIx64, hash);
    return PDB_OK;
}

/* A subject can be any text. If it is a file, a rebuild on the way would spoil its side. */
static enum pdb_status watch_subjects(struct session *session, struct pdb_error *err)
{
    const struct cli_workload *workload = session->experiment->workload;
    for (size_t side = 0; side < PDB_SIDES; side++) {
        const char *path =
            cli_workload_path(session->scratch, workload, pdb_str_of(workload->subjects[side]));
        struct stat info;
        uint64_t content;
        if (stat(path, &info) == 0 && S_ISREG(info.st_mode))
            PDB_TRY(watch(session, path, &content, err));
    }
    return PDB_OK;
}

static void draw_bar(void *context)
{
    struct session *session = context;
    cli_progress_show(&session->bar, session->done, session->total,
                      (double)session->done / (double)session->total);
}

static enum pdb_status keep(struct session *session, const struct cli_capture *capture,
                            enum pdb_side_index side, size_t run, struct pdb_error *err)
{
    struct pdb_arena *arena = session->arena;
    struct cli_experiment *experiment = session->experiment;
    struct pdb_origin *origin = PDB_NEW(arena, struct pdb_origin);
    struct pdb_prepared *prepared = PDB_NEW(arena, struct pdb_prepared);
    const struct pdb_label labels[] = {
        {PDB_STR("service"), pdb_str_of(experiment->workload->name)},
        {PDB_STR("workload.hash"), session->hash},
        {PDB_STR("experiment"), experiment->id},
        {PDB_STR("side"), pdb_str_of(cli_side_names[side])},
        {PDB_STR("run"), pdb_format(arena, "%zu", run)},
        {PDB_STR("work"), capture->work},
    };
    for (size_t i = 0; i < PDB_COUNT(labels); i++)
        pdb_labels_set(arena, &origin->labels, labels[i].name, labels[i].value);
    origin->time = capture->started;
    PDB_TRY(pdb_prepare(arena, &capture->profile, origin, prepared, err));
    PDB_PUSH(arena, experiment->profiles, prepared);
    PDB_PUSH(session->scratch, session->run_times, capture->elapsed);

    const struct pdb_strs *notes = &capture->profile.notes;
    for (size_t i = 0; i < notes->count && experiment->warnings.count < NOTES_KEPT; i++)
        if (!pdb_strs_has(&experiment->warnings, notes->at[i]))
            PDB_PUSH(arena, experiment->warnings, notes->at[i]);
    return PDB_OK;
}

/* `run` counts from 1, and is 0 for a warm-up. That must succeed too, but is not kept. */
static enum pdb_status run_once(struct session *session, enum pdb_side_index side, size_t run,
                                struct pdb_error *err)
{
    struct pdb_arena *scratch = pdb_arena_child(session->scratch);
    struct pdb_arena *home = run ? session->arena : scratch;
    struct cli_capture *capture = PDB_NEW(home, struct cli_capture);
    if (cli_record(home, &session->recorder, side, capture, err) != PDB_OK) {
        cli_progress_clear(&session->bar);
        PDB_TRY(cli_check_interrupt(err));
        cli_show_last_output(scratch, &session->recorder);
        return err->status;
    }
    for (size_t i = 0; i < session->watches.count; i++)
        PDB_TRY(cli_watch_check(scratch, &session->watches.at[i], err));
    pdb_arena_free(scratch);
    return run ? keep(session, capture, side, run, err) : PDB_OK;
}

static int compare_times(const void *a, const void *b, void *context)
{
    (void)context;
    return PDB_ORDER(*(const int64_t *)a, *(const int64_t *)b);
}

/* A command that runs for a fixed time does less work when it is slower, and costs the same. */
static void warn_of_time_box(struct session *session)
{
    int64_t *times = session->run_times.at;
    size_t count = session->run_times.count;
    if (session->experiment->workload->work || count < TIME_BOX_LEAST_RUNS)
        return;
    pdb_sort(times, count, sizeof *times, compare_times, NULL);
    int64_t median = times[count / 2], spread = times[count - 1 - count / 4] - times[count / 4];
    if ((double)spread > TIME_BOX_SPREAD * (double)median)
        return;
    struct pdb_str time = pdb_amount_text(session->arena, (double)median, PDB_STR("nanoseconds"));
    PDB_PUSH(session->arena, session->experiment->warnings,
             pdb_format(session->arena,
                        "the runs of both sides took nearly the same time, %s, so the command may "
                        "be time-boxed. If it is, a slower side does less work and looks "
                        "unchanged: set 'work' to read a count from its output",
                        time.ptr));
}

static enum pdb_status run_all(struct session *session, struct pdb_error *err)
{
    const struct cli_workload *workload = session->experiment->workload;
    PDB_TRY(hash_workload(session, err));
    PDB_TRY(watch_subjects(session, err));
    cli_catch_interrupts(session->scratch);
    PDB_TRY(cli_recorder_start(session->scratch, workload, &session->experiment->read,
                               &session->recorder, err));
    session->recorder.process.tick = draw_bar;
    session->recorder.process.context = session;
    session->bar = cli_progress_start("runs");
    session->total = PDB_SIDES * (workload->warmup + workload->runs);

    for (; session->done < session->total; session->done++) {
        enum pdb_side_index side = session->done % PDB_SIDES;
        size_t round = session->done / PDB_SIDES;
        size_t run = round < workload->warmup ? 0 : round - workload->warmup + 1;
        draw_bar(session);
        if (run_once(session, side, run, err) == PDB_OK)
            continue;
        const char *which = run ? pdb_format(session->arena, "run %zu", run).ptr : "warm-up";
        return pdb_error_prefix(err, "%s of %s (%s)", which, cli_side_names[side],
                                workload->subjects[side]);
    }
    warn_of_time_box(session);
    return cli_check_interrupt(err);
}

enum pdb_status cli_run_experiment(struct pdb_arena *arena, struct cli_experiment *experiment,
                                   struct pdb_error *err)
{
    struct session session = {
        .arena = arena, .scratch = pdb_arena_child(arena), .experiment = experiment};
    enum pdb_status status = run_all(&session, err);
    cli_progress_clear(&session.bar);
    pdb_arena_free(session.scratch);
    return status;
}
