/* `bench`: an experiment on the Go benchmarks of two revisions. */
#include <inttypes.h>

#include "cli/ab/experiment.h"
#include "cli/ab/go/benchmark.h"
#include "cli/common/args.h"
#include "cli/record/scratch.h"
#include "db/base/hash.h"
#include "db/text/units.h"

#define LEAST_BUDGET (2 * PDB_MINUTE)
#define BUDGET_FOR_EACH (20 * PDB_SECOND)
/* An edit anywhere moves a package's other loops in memory, which truly changes their speed by a
 * percent or two. So the floor is this part of `detectable`. */
#define FLOOR_PART 0.25

struct side {
    const char *revision, *commit;
    struct cli_checkout checkout;
    struct cli_go_benchmarks benchmarks;
};

struct bench {
    struct side sides[PDB_SIDES];
    bool from_merge_base;
    struct cli_words packages;
    const char *pattern;
    bool in_turn;
};

static const struct cli_option options[] = {
    {"run", "RE", "only the benchmarks that match, as with go test -bench"},
    {"budget", "DURATION", "the time for all rounds; default 20s a benchmark, and at least 2m"},
    {"runs", "N", "a fixed number of rounds"},
    {"in-turn", NULL, "run one side at a time, on all cores"},
    {0},
};

/* As git reads it: a side that is left out is HEAD. */
static enum pdb_status read_range(struct pdb_arena *arena, const char *text, struct bench *bench,
                                  struct pdb_error *err)
{
    const char *dots = strstr(text, "..");
    if (!dots || *text == '/' || pdb_str_starts(pdb_str_of(text), "./") ||
        pdb_str_starts(pdb_str_of(text), "../"))
        return pdb_fail(err, PDB_BAD_QUERY,
                        "'%s' is not BASE..NEW; give two revisions first, as in main..HEAD", text);
    bench->from_merge_base = dots[2] == '.';
    const char *after = dots + 2 + bench->from_merge_base;
    bench->sides[PDB_BASELINE].revision =
        dots > text ? pdb_format(arena, "%.*s", (int)(dots - text), text).ptr : "HEAD";
    bench->sides[PDB_NEW].revision = *after ? after : "HEAD";
    return PDB_OK;
}

static enum pdb_status resolve(struct pdb_arena *arena, const struct cli_repository *repository,
                               struct bench *bench, struct pdb_error *err)
{
    struct side *base = &bench->sides[PDB_BASELINE], *new = &bench->sides[PDB_NEW];
    PDB_TRY(cli_resolve(arena, repository, base->revision, &base->commit, err));
    PDB_TRY(cli_resolve(arena, repository, new->revision, &new->commit, err));
    if (!bench->from_merge_base)
        return PDB_OK;
    return cli_merge_base(arena, repository, base->commit, new->commit, &base->commit, err);
}

/* A package may be newer than the baseline. */
static enum pdb_status prepare_side(struct pdb_arena *arena,
                                    const struct cli_repository *repository, struct bench *bench,
                                    size_t index, struct pdb_error *err)
{
    struct side *side = &bench->sides[index];
    struct cli_go_packages packages = {0};
    const char *scratch;
    PDB_TRY(cli_scratch_folder(arena, &scratch, err));
    PDB_TRY(cli_check_out(arena, repository, side->commit, &side->checkout, err));
    if (cli_go_build(arena, &side->checkout, &bench->packages, index == PDB_NEW, scratch, &packages,
                     err) != PDB_OK)
        return pdb_error_prefix(err, "the build of %s (%s)", cli_side_names[index], side->revision);
    for (size_t i = 0; i < packages.count; i++)
        if (cli_go_find(arena, &packages.at[i], bench->pattern, scratch, &side->benchmarks, err) !=
            PDB_OK)
            return pdb_error_prefix(err, "%s (%s)", cli_side_names[index], side->revision);
    return PDB_OK;
}

/* With the same name, and in the same package or in another. */
static const struct cli_go_benchmark *namesake(const struct cli_go_benchmarks *list,
                                               const struct cli_go_benchmark *benchmark,
                                               bool same_package)
{
    for (const struct cli_go_benchmark *other = list->at; other < list->at + list->count; other++)
        if (strcmp(other->name, benchmark->name) == 0 &&
            (strcmp(other->package->path, benchmark->package->path) == 0) == same_package)
            return other;
    return NULL;
}

static struct pdb_str full_name(struct pdb_arena *arena, const struct cli_go_benchmark *benchmark)
{
    return pdb_format(arena, "%s.%s", benchmark->package->path, benchmark->name);
}

static void warn_of_strays(struct cli_runner *runner, const struct bench *bench, size_t index)
{
    const struct cli_go_benchmarks *own = &bench->sides[index].benchmarks;
    struct pdb_arena *arena = runner->call->arena;
    for (size_t i = 0; i < own->count; i++)
        if (!namesake(&bench->sides[!index].benchmarks, &own->at[i], true))
            PDB_PUSH(arena, runner->warnings,
                     pdb_format(arena, "%s is only in %s, so it is not compared",
                                full_name(arena, &own->at[i]).ptr, bench->sides[index].revision));
}

static void warn_of_one_commit(struct cli_runner *runner, const struct bench *bench)
{
    const char *commit = bench->sides[PDB_NEW].commit;
    if (strcmp(bench->sides[PDB_BASELINE].commit, commit) == 0)
        PDB_PUSH(runner->call->arena, runner->warnings,
                 pdb_format(
                     runner->call->arena,
                     "both sides are the commit %.12s; changes that are not committed take no part",
                     commit));
}

static enum pdb_status enter(struct pdb_arena *arena, struct cli_experiment *experiment,
                             const struct bench *bench, const struct cli_go_benchmark *const *pair,
                             struct pdb_error *err)
{
    struct pdb_arena *lasting = experiment->runner.call->arena;
    struct cli_go_plan plan;
    PDB_TRY(cli_go_plan(arena, pair, &plan, err));
    /* On one core a parallel benchmark would meet no contention, which is what it measures. */
    struct cli_contest contest = {.together = !bench->in_turn && !plan.parallel,
                                  .wall_time_counts = true};
    for (size_t side = 0; side < PDB_SIDES; side++)
        contest.sides[side] = (struct cli_contender){
            pair[side]->name,
            cli_go_recorder(arena, pair[side], plan.iterations, &experiment->read),
            &bench->sides[side].checkout, bench->sides[side].commit};

    struct pdb_str name = full_name(lasting, pair[0]);
    const struct pdb_label labels[] = {
        {PDB_STR("benchmark"), pdb_format(lasting, "%s", pair[0]->name)},
        {PDB_STR("package"), pdb_format(lasting, "%s", pair[0]->package->path)},
        {PDB_STR("full_name"), name},
        {PDB_STR("workload.hash"),
         pdb_format(lasting, "%016" PRIx64, pdb_hash(name, (uint64_t)plan.iterations))},
    };
    for (size_t i = 0; i < PDB_COUNT(labels); i++)
        pdb_labels_set(lasting, &contest.labels, labels[i].name, labels[i].value);
    PDB_PUSH(arena, experiment->contests, contest);
    return PDB_OK;
}

static enum pdb_status enter_all(struct pdb_arena *arena, struct cli_experiment *experiment,
                                 const struct bench *bench, struct pdb_error *err)
{
    const struct side *base = &bench->sides[PDB_BASELINE], *new = &bench->sides[PDB_NEW];
    for (size_t i = 0; i < base->benchmarks.count; i++) {
        const struct cli_go_benchmark *pair[] = {
            &base->benchmarks.at[i], namesake(&new->benchmarks, &base->benchmarks.at[i], true)};
        if (!pair[PDB_NEW])
            continue;
        PDB_TRY(enter(arena, experiment, bench, pair, err));
        if (namesake(&base->benchmarks, pair[PDB_BASELINE], false))
            experiment->statement.settings.each = PDB_STR("full_name");
    }
    if (experiment->contests.count)
        return PDB_OK;
    return pdb_fail(err, PDB_NO_MATCH,
                    "there is no benchmark to compare: %s has %s matching '%s', and %s has %zu%s",
                    base->revision, pdb_plural(arena, base->benchmarks.count, "benchmark").ptr,
                    bench->pattern, new->revision, new->benchmarks.count,
                    base->benchmarks.count && new->benchmarks.count ? ", with other names" : "");
}

static enum pdb_status set_up(struct pdb_arena *arena, struct cli_experiment *experiment,
                              void *context, struct pdb_error *err)
{
    struct bench *bench = context;
    struct cli_repository *repository = PDB_NEW(arena, struct cli_repository);
    PDB_TRY(cli_repository_find(arena, "", repository, err));
    PDB_TRY(resolve(arena, repository, bench, err));
    cli_experiment_use(experiment, repository);
    warn_of_one_commit(&experiment->runner, bench);
    for (size_t side = 0; side < PDB_SIDES; side++)
        PDB_TRY(prepare_side(arena, repository, bench, side, err));
    for (size_t side = 0; side < PDB_SIDES; side++)
        warn_of_strays(&experiment->runner, bench, side);
    PDB_TRY(enter_all(arena, experiment, bench, err));

    struct pdb_str name = pdb_str_basename(pdb_str_of(repository->top));
    experiment->service = pdb_str_copy(experiment->runner.call->arena, name).ptr;
    if (!experiment->budget && !experiment->runs)
        experiment->budget =
            PDB_MAX(LEAST_BUDGET, BUDGET_FOR_EACH * (int64_t)experiment->contests.count);
    return PDB_OK;
}

static enum pdb_status read_plan(const struct cli_call *call, struct cli_experiment *experiment,
                                 struct pdb_error *err)
{
    PDB_TRY(cli_size(call, "runs", &experiment->runs, err));
    PDB_TRY(cli_duration(call, "budget", &experiment->budget, err));
    if (experiment->runs > CLI_MOST_RUNS)
        return pdb_fail(err, PDB_BAD_QUERY, "--runs can be %d at most", CLI_MOST_RUNS);
    if (cli_flag(call, "budget") && experiment->budget <= 0)
        return pdb_fail(err, PDB_BAD_QUERY, "--budget must be above 0");
    experiment->statement.settings = (struct pdb_settings){
        .each = PDB_STR("benchmark"),
        .has_floor = true,
        .floor_percent =
            FLOOR_PART * cli_detectable(&experiment->runner.engine, &experiment->statement)};
    return PDB_OK;
}

static enum pdb_status run(struct cli_call *call, struct pdb_error *err)
{
    struct cli_experiment experiment;
    struct bench bench = {.pattern = cli_flag(call, "run") ? cli_value(call, "run") : ".",
                          .in_turn = cli_flag(call, "in-turn")};
    PDB_TRY(cli_experiment_start(call, &experiment, err));
    PDB_TRY(read_range(call->arena, call->operands.at[0], &bench, err));
    PDB_TRY(read_plan(call, &experiment, err));
    for (size_t i = 1; i < call->operands.count; i++)
        PDB_PUSH(call->arena, bench.packages, call->operands.at[i]);
    if (!bench.packages.count)
        PDB_PUSH(call->arena, bench.packages, "./...");
    return cli_experiment_run(&experiment, set_up, &bench, err);
}

const struct cli_command cli_bench_command = {
    .name = "bench",
    .operands = "BASE..NEW [PACKAGE]...",
    .min_operands = 1,
    .max_operands = CLI_ANY_NUMBER,
    .summary = "profile the Go benchmarks of two git revisions, then check",
    .description =
        "Checks out both revisions aside, builds the packages (./... by default), and runs each "
        "benchmark for the same number of iterations on both sides, in rounds, until its verdict "
        "is settled or the budget is spent. It stores the CPU profiles, gives one verdict for each "
        "benchmark, names the likeliest commit of a regression, and exits as check does. If a "
        "build or a run fails, nothing is stored. Changes "
        "that are not committed take no part, and BASE...NEW starts from the merge base.\n"
        "Both sides run at once on one core, which cancels most of the machine's noise. "
        "Benchmarks that call b.RunParallel run in turn. Give --in-turn for those that share a "
        "port or a file, or that start goroutines of their own.",
    .examples = "profdb bench main..HEAD\n"
                "profdb bench HEAD^1..HEAD ./parser --run 'Parse/small' -o - -o report.md",
    .options = {options, cli_result_options, cli_verdict_options},
    .run = run,
};
