/* `ab`: the experiment that a workload file defines. */
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/ab/experiment.h"
#include "cli/ab/workload.h"
#include "cli/common/read_options.h"
#include "cli/record/scratch.h"
#include "cli/runner/check.h"
#include "db/base/hash.h"

struct side {
    const char *commit;            /* NULL if it is none */
    struct cli_checkout *checkout; /* NULL if it has no revision */
    const char *subject, *scratch;
};

/* Both revisions are looked up before anything is built. */
static enum pdb_status check_out(struct pdb_arena *arena, struct cli_experiment *experiment,
                                 const struct cli_workload *workload, struct side *sides,
                                 struct pdb_error *err)
{
    struct cli_repository *repository = PDB_NEW(arena, struct cli_repository);
    if (!workload->revisions[PDB_BASELINE] && !workload->revisions[PDB_NEW])
        return PDB_OK;
    PDB_TRY(cli_repository_find(arena, workload->folder, repository, err));
    cli_experiment_use(experiment, repository);
    for (size_t i = 0; i < PDB_SIDES; i++)
        if (workload->revisions[i] &&
            cli_resolve(arena, repository, workload->revisions[i], &sides[i].commit, err) != PDB_OK)
            return pdb_error_prefix(err, "[%s]", cli_side_names[i]);
    for (size_t i = 0; i < PDB_SIDES; i++) {
        if (!sides[i].commit) {
            sides[i].commit = cli_clean_head(arena, repository);
            continue;
        }
        sides[i].checkout = PDB_NEW(arena, struct cli_checkout);
        PDB_TRY(cli_check_out(arena, repository, sides[i].commit, sides[i].checkout, err));
        sides[i].subject =
            pdb_format(arena, "%s%s", sides[i].checkout->folder, sides[i].subject).ptr;
    }
    return PDB_OK;
}

static struct cli_process shell(struct pdb_arena *arena, const struct side *side,
                                const char *folder, const char *script, const char *subject)
{
    struct cli_process process = cli_process_in(arena, side->scratch);
    process.folder = folder;
    cli_add_words(arena, &process.argv, "/bin/sh", "-c", script, NULL);
    PDB_PUSH(arena, process.environment, pdb_format(arena, "SUBJECT=%s", subject).ptr);
    return process;
}

static enum pdb_status build(struct pdb_arena *arena, const struct cli_workload *workload,
                             const struct side *side, size_t index, struct pdb_error *err)
{
    const char *name = cli_side_names[index], *subject = workload->subjects[index];
    const char *where = side->checkout ? workload->revisions[index] : subject;
    if (workload->build) {
        const char *folder = side->checkout ? side->checkout->folder : workload->folder;
        struct cli_process process = shell(arena, side, folder, workload->build, subject);
        if (cli_run_step(arena, &process, err) != PDB_OK)
            return pdb_error_prefix(err, "the build of %s (%s)", name, where);
    }
    if (side->checkout && access(side->subject, F_OK) != 0)
        return pdb_fail(err, PDB_IO, "the subject of %s, %s%s, is not in the checkout of %s%s",
                        name, side->checkout->repository->prefix, subject, where,
                        workload->build ? " after the build" : "; 'build' can make it");
    return PDB_OK;
}

static enum pdb_status watch(struct pdb_arena *arena, struct cli_experiment *experiment,
                             const char *path, uint64_t *content, struct pdb_error *err)
{
    struct cli_watch started;
    PDB_TRY(cli_watch_start(arena, path, &started, err));
    PDB_PUSH(arena, experiment->watches, started);
    *content = started.content;
    return PDB_OK;
}

/* The hash covers what decides the work, and so not the subjects or the number of runs. */
static enum pdb_status hash_workload(struct pdb_arena *arena, struct cli_experiment *experiment,
                                     const struct cli_workload *workload, uint64_t *hash,
                                     struct pdb_error *err)
{
    const char *profiler = workload->profiler->wrap ? workload->profiler->name : NULL;
    const char *settings[] = {workload->command,
                              workload->perf_options ? workload->perf_options : profiler,
                              workload->work_pattern};
    for (size_t i = 0; i < PDB_COUNT(settings); i++)
        *hash = pdb_hash(pdb_str_of(settings[i]), *hash);
    for (size_t i = 0; i < workload->inputs.count; i++) {
        const char *path = cli_workload_path(arena, workload, workload->inputs.at[i]);
        uint64_t content = 0;
        if (watch(arena, experiment, path, &content, err) != PDB_OK)
            return pdb_error_prefix(err, "inputs");
        *hash = pdb_mix(*hash ^ content);
    }
    return PDB_OK;
}

static enum pdb_status enter(struct pdb_arena *arena, struct cli_experiment *experiment,
                             const struct cli_workload *workload, const struct side *side,
                             struct cli_contender *out, struct pdb_error *err)
{
    out->checkout = side->checkout;
    out->revision = side->commit;
    out->recorder = (struct cli_recorder){
        .command = shell(arena, side, workload->folder, workload->command, side->subject),
        .profiler = workload->profiler,
        .subject.perf_options = workload->perf_options,
        .work = workload->work,
        .work_pattern = workload->work_pattern,
        .read = &experiment->read,
    };
    out->recorder.command.timeout = workload->timeout;
    cli_recorder_start(arena, side->scratch, &out->recorder);
    PDB_TRY(cli_recorder_wrap(arena, &out->recorder, err));

    /* A subject can be any text. If it is a file, a rebuild on the way would spoil its side. */
    const char *path = cli_workload_path(arena, workload, pdb_str_of(side->subject));
    struct stat info;
    uint64_t content;
    if (stat(path, &info) == 0 && S_ISREG(info.st_mode))
        return watch(arena, experiment, path, &content, err);
    return PDB_OK;
}

static enum pdb_status set_up(struct pdb_arena *arena, struct cli_experiment *experiment,
                              void *context, struct pdb_error *err)
{
    const struct cli_workload *workload = context;
    struct pdb_arena *lasting = experiment->runner.call->arena;
    struct cli_contest contest = {.together = workload->together,
                                  .work_in_doubt = !workload->work && !workload->work_is_fixed};
    struct side sides[PDB_SIDES] = {0};
    uint64_t hash = 0;
    for (size_t i = 0; i < PDB_SIDES; i++) {
        sides[i].subject = workload->subjects[i];
        contest.sides[i].name = workload->revisions[i] ? workload->revisions[i] : sides[i].subject;
        PDB_TRY(cli_scratch_folder(arena, &sides[i].scratch, err));
    }
    PDB_TRY(check_out(arena, experiment, workload, sides, err));
    /* A side in the user's own folder comes last, so that a failure aside leaves that untouched. */
    size_t first = !sides[PDB_BASELINE].checkout && sides[PDB_NEW].checkout;
    PDB_TRY(build(arena, workload, &sides[first], first, err));
    PDB_TRY(build(arena, workload, &sides[!first], !first, err));

    PDB_TRY(hash_workload(arena, experiment, workload, &hash, err));
    pdb_labels_set(lasting, &contest.labels, PDB_STR("workload.hash"),
                   pdb_format(lasting, "%016" PRIx64, hash));
    for (size_t i = 0; i < PDB_SIDES; i++)
        PDB_TRY(enter(arena, experiment, workload, &sides[i], &contest.sides[i], err));
    PDB_PUSH(arena, experiment->contests, contest);
    experiment->service = workload->name;
    return PDB_OK;
}

static enum pdb_status run(struct cli_call *call, struct pdb_error *err)
{
    struct cli_experiment experiment;
    struct cli_workload workload;
    PDB_TRY(cli_experiment_start(call, &experiment, err));
    PDB_TRY(cli_workload_read(call->arena, call->operands.at[0], &workload, err));
    PDB_TRY(cli_require_profiler(call->arena, workload.profiler, false, err));
    experiment.runs = workload.runs;
    experiment.warmup = workload.warmup;
    experiment.budget = workload.budget;
    if (workload.work) {
        experiment.statement.settings.scale = PDB_SCALE_PER_LABEL;
        experiment.statement.settings.scale_label = PDB_STR("work");
    }
    PDB_TRY(cli_parse_stages(&experiment.runner, 1, &experiment.statement, err));
    return cli_experiment_run(&experiment, set_up, &workload, err);
}

const struct cli_command cli_ab_command = {
    .name = "ab",
    .operands = "WORKLOAD.ini [STAGES]",
    .min_operands = 1,
    .max_operands = CLI_ANY_NUMBER,
    .summary = "profile two subjects under one workload, then check",
    .description =
        "Runs one command for two subjects, in rounds, until the verdict is settled or the budget "
        "is spent. It then stores the profiles, prints their selectors, and ends as check does. If "
        "a build or a run fails, nothing is stored.\n"
        "The file has three sections. [baseline] and [new] each take subject, and may take a git "
        "revision, which is checked out aside. [workload] takes name, and a command that sh runs "
        "in the file's folder: it uses $SUBJECT, and writes $PROFILE in any supported format.\n"
        "[workload] may also have: build (a command, run once for each side in its own checkout), "
        "together (yes runs both sides at once on one core, which is far more exact for CPU time), "
        "profiler (self, or perf, py-spy, node or java to record from outside), perf_options, "
        "inputs (files and folders "
        "that must not change), work (a regex that reads a count from the output, for commands "
        "that run a fixed time; or fixed, if every run does the same), budget (10m), runs (a fixed "
        "number of rounds), warmup (1) and timeout (10m).",
    .examples = "profdb ab examples/ab/workload.ini\n"
                "profdb ab examples/ab/perf.ini 'floor 2%' -o report.md",
    .options = {cli_result_options, cli_verdict_options, cli_input_options, cli_limit_options},
    .run = run,
};
