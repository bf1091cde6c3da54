/* A round runs each side of each unsettled contest once. The two profiles are a pair. */
#include "cli/ab/experiment.h"
#include "cli/ab/time_box.h"
#include "cli/common/progress.h"
#include "cli/common/report.h"
#include "cli/record/scratch.h"
#include "db/base/hash.h"
#include "db/text/units.h"

/* Fewer rounds give no verdict, so a budget never cuts below this. Memory sets the most. */
enum { LEAST_ROUNDS = 3, MOST_OPEN_ROUNDS = 1000, NOTES_KEPT = 5 };
/* The next round may take longer than the last did, and the verdict takes a moment too. */
#define ROOM_FOR_A_ROUND 1.5

struct rounds {
    struct pdb_arena *arena; /* the call's */
    struct cli_experiment *experiment;
    struct cli_progress bar;
    int64_t start;
    uint64_t coin;
    size_t runs_done; /* of either side, warm-up included */
    size_t notes;
};

static void draw_bar(void *context)
{
    struct rounds *rounds = context;
    const struct cli_experiment *experiment = rounds->experiment;
    double done = (double)rounds->runs_done, fraction = 0;
    if (experiment->runs)
        fraction = done / (double)(PDB_SIDES * experiment->contests.count *
                                   (experiment->warmup + experiment->runs));
    if (experiment->budget)
        fraction = PDB_MAX(fraction,
                           (double)(pdb_monotonic() - rounds->start) / (double)experiment->budget);
    if (fraction > 0)
        cli_progress_show(&rounds->bar, rounds->runs_done,
                          (size_t)(done / PDB_MIN(fraction, 1) + 0.5), fraction);
}

/* `run` counts from 1, and is 0 for a warm-up. */
static enum pdb_status blame(struct rounds *rounds, const struct cli_contest *contest, size_t side,
                             size_t run, struct pdb_error *err)
{
    const struct cli_contender *contender = &contest->sides[side];
    cli_progress_clear(&rounds->bar);
    PDB_TRY(cli_check_interrupt(err));
    cli_show_last_output(rounds->arena, &contender->recorder.process);
    if (contender->recorder.process.failed && cli_recorder_refused(&contender->recorder))
        cli_say("There is no profile; %s.", contender->recorder.profiler->no_profile);
    return pdb_error_prefix(err, "%s of %s (%s)%s",
                            run ? pdb_format(rounds->arena, "run %zu", run).ptr : "warm-up",
                            cli_side_names[side], contender->name,
                            contest->together ? ", with both sides running at once" : "");
}

/* A coin picks who goes first, so that neither a drift nor a warm cache favours one side. */
static enum pdb_status run_pair(struct pdb_arena *scratch, struct rounds *rounds,
                                struct cli_contest *contest, size_t run, struct pdb_error *err)
{
    struct cli_pace pace = {.one_core = contest->together, .tick = draw_bar, .context = rounds};
    size_t first = pdb_mix(rounds->coin++) & 1, at_once = contest->together ? PDB_SIDES : 1;
    struct cli_process *order[] = {&contest->sides[first].recorder.process,
                                   &contest->sides[!first].recorder.process};
    for (size_t side = 0; side < PDB_SIDES; side++)
        PDB_TRY(cli_recorder_clear(&contest->sides[side].recorder, err));
    for (size_t i = 0; i < PDB_SIDES; i += at_once, rounds->runs_done += at_once) {
        draw_bar(rounds);
        if (cli_run_processes(scratch, order + i, at_once, &pace, err) != PDB_OK)
            return blame(rounds, contest, order[0]->failed ? first : !first, run, err);
    }
    for (size_t i = 0; i < rounds->experiment->watches.count; i++)
        PDB_TRY(cli_watch_check(scratch, &rounds->experiment->watches.at[i], err));
    return PDB_OK;
}

static void pass_on_notes(struct rounds *rounds, const struct pdb_strs *notes)
{
    struct pdb_strs *warnings = &rounds->experiment->runner.warnings;
    for (size_t i = 0; i < notes->count && rounds->notes < NOTES_KEPT; i++)
        if (!pdb_strs_has(warnings, notes->at[i])) {
            PDB_PUSH(rounds->arena, *warnings, notes->at[i]);
            rounds->notes++;
        }
}

/* On a shared core, Go's signal to preempt often arrives together with that of the profiler, which
 * then sees this frame on top of the function that had spent the time. */
static void drop_preemptions(struct pdb_profile *profile)
{
    for (size_t i = 0; i < profile->samples.count; i++) {
        struct pdb_sample *sample = &profile->samples.at[i];
        if (sample->depth < 2)
            continue;
        uint32_t leaf = profile->stacks.at[sample->start + sample->depth - 1];
        sample->depth -= pdb_str_is(profile->frames.at[leaf].name, "runtime.asyncPreempt");
    }
}

static enum pdb_status keep(struct rounds *rounds, struct cli_contest *contest, size_t side,
                            size_t run, struct cli_capture *capture, struct pdb_error *err)
{
    struct pdb_arena *arena = rounds->arena;
    struct cli_experiment *experiment = rounds->experiment;
    const struct cli_contender *contender = &contest->sides[side];
    struct pdb_origin *origin = PDB_NEW(arena, struct pdb_origin);
    struct pdb_prepared *prepared = PDB_NEW(arena, struct pdb_prepared);
    const struct pdb_label labels[] = {
        {PDB_STR("service"), pdb_str_of(experiment->service)},
        {PDB_STR("experiment"), experiment->id},
        {PDB_STR("side"), pdb_str_of(cli_side_names[side])},
        {PDB_STR("revision"), pdb_str_copy(arena, pdb_str_of(contender->revision))},
        {PDB_STR("run"), pdb_format(arena, "%zu", run)},
        {PDB_STR("work"), capture->work},
        {PDB_STR("fixed_time"), pdb_str_of(contest->fixed_time ? "yes" : "")},
    };
    origin->labels = pdb_labels_copy(arena, &contest->labels);
    for (size_t i = 0; i < PDB_COUNT(labels); i++)
        pdb_labels_set(arena, &origin->labels, labels[i].name, labels[i].value);
    origin->time = contender->recorder.process.started;
    if (contender->checkout)
        cli_checkout_rename(arena, contender->checkout, &capture->profile);
    if (contest->together)
        drop_preemptions(&capture->profile);
    PDB_TRY(pdb_prepare(arena, &capture->profile, origin, prepared, err));
    PDB_PUSH(arena, contest->profiles, prepared);
    PDB_PUSH(arena, experiment->profiles, prepared);
    PDB_PUSH(arena, contest->cpu_times, contender->recorder.process.cpu);
    pass_on_notes(rounds, &capture->profile.notes);
    return PDB_OK;
}

static bool is_cpu_type(const struct pdb_type *type)
{
    if (pdb_str_starts(type->name, "off"))
        return false;
    return pdb_str_is(type->family, "process_cpu") || pdb_str_is(type->family, "perf") ||
           pdb_str_starts(type->name, "cpu");
}

/* Only the engine knows which type the statement means. */
static enum pdb_status require_cpu_type(struct pdb_arena *scratch,
                                        const struct cli_experiment *experiment,
                                        const struct cli_contest *contest, struct pdb_error *err)
{
    struct pdb_statement plain = {.sides = {experiment->statement.sides[PDB_BASELINE]}};
    struct pdb_result result;
    PDB_TRY(cli_judge(scratch, experiment->runner.engine, plain, &contest->profiles, &result, err));
    if (is_cpu_type(&result.type))
        return PDB_OK;
    return pdb_fail(
        err, PDB_BAD_QUERY,
        "only CPU time can be compared with both sides running together, not %.*s:%.*s: "
        "sharing a core halves a difference in wall time, and hides contention. Run "
        "them in turn, or name a CPU type with --type",
        PDB_FMT(result.type.family), PDB_FMT(result.type.name));
}

static enum pdb_status look(struct pdb_arena *scratch, const struct cli_experiment *experiment,
                            struct cli_contest *contest, size_t run, struct pdb_error *err)
{
    if (run == 1 && contest->together)
        PDB_TRY(require_cpu_type(scratch, experiment, contest, err));
    if (experiment->runs || !cli_look_is_due(&contest->looks, run))
        return PDB_OK;
    if (contest->fixed_time) { /* no number of rounds would let it pass */
        contest->settled = true;
        return PDB_OK;
    }
    return cli_look(scratch, experiment->runner.engine, experiment->statement, &contest->profiles,
                    &contest->looks, &contest->settled, err);
}

/* `round` counts from 0. A warm-up must succeed too, but is not kept. */
static enum pdb_status play(struct pdb_arena *scratch, struct rounds *rounds,
                            struct cli_contest *contest, size_t round, struct pdb_error *err)
{
    size_t warmup = rounds->experiment->warmup, run = round < warmup ? 0 : round - warmup + 1;
    struct pdb_arena *home = run ? rounds->arena : scratch;
    struct cli_capture *captures = PDB_ARRAY(home, struct cli_capture, PDB_SIDES);
    struct cli_pace pace = {.tick = draw_bar, .context = rounds};
    PDB_TRY(run_pair(scratch, rounds, contest, run, err));
    for (size_t side = 0; side < PDB_SIDES; side++)
        if (cli_capture(home, &contest->sides[side].recorder, &captures[side], err) != PDB_OK)
            return blame(rounds, contest, side, run, err);
    if (round == 0 && contest->work_in_doubt &&
        cli_test_time_box(scratch, &contest->sides[PDB_BASELINE].recorder,
                          &captures[PDB_BASELINE].profile, pace, &contest->fixed_time,
                          err) != PDB_OK)
        return blame(rounds, contest, PDB_BASELINE, 0, err);
    if (!run)
        return PDB_OK;
    for (size_t side = 0; side < PDB_SIDES; side++)
        PDB_TRY(keep(rounds, contest, side, run, &captures[side], err));
    cli_waits_add(rounds->arena, &contest->waits, &contest->sides[PDB_BASELINE].recorder.process,
                  &contest->sides[PDB_NEW].recorder.process);
    return look(scratch, rounds->experiment, contest, run, err);
}

/* Gives how long the contests that are still open took, or 0 if there are none. */
static enum pdb_status play_all(struct pdb_arena *scratch, struct rounds *rounds, size_t round,
                                int64_t *open_time, struct pdb_error *err)
{
    *open_time = 0;
    for (size_t i = 0; i < rounds->experiment->contests.count; i++) {
        struct cli_contest *contest = &rounds->experiment->contests.at[i];
        if (contest->settled)
            continue;
        int64_t start = pdb_monotonic();
        struct pdb_arena *brief = pdb_arena_child(scratch);
        PDB_TRY(play(brief, rounds, contest, round, err));
        pdb_arena_free(brief);
        *open_time += contest->settled ? 0 : pdb_monotonic() - start;
    }
    return PDB_OK;
}

/* NULL to go on. */
static const char *reason_to_end(const struct rounds *rounds, size_t runs, int64_t open_time)
{
    const struct cli_experiment *experiment = rounds->experiment;
    double needed =
        (double)(pdb_monotonic() - rounds->start) + ROOM_FOR_A_ROUND * (double)open_time;
    if (!open_time)
        return experiment->contests.at[0].fixed_time ? "the command runs for a fixed time"
                                                     : "the verdict was settled";
    if (experiment->budget && runs >= LEAST_ROUNDS && needed > (double)experiment->budget)
        return "the budget was spent";
    return !experiment->runs && runs == MOST_OPEN_ROUNDS ? "that is the limit" : NULL;
}

static enum pdb_status play_until_done(struct pdb_arena *scratch, struct rounds *rounds,
                                       struct pdb_error *err)
{
    struct cli_experiment *experiment = rounds->experiment;
    for (size_t round = 0; !experiment->ending; round++) {
        int64_t open_time;
        size_t runs = round < experiment->warmup ? 0 : round - experiment->warmup + 1;
        PDB_TRY(play_all(scratch, rounds, round, &open_time, err));
        if (runs && runs == experiment->runs)
            break;
        const char *reason = reason_to_end(rounds, runs, open_time);
        if (reason)
            experiment->ending = pdb_format(rounds->arena, "stopped after %s: %s",
                                            pdb_plural(scratch, runs, "round").ptr, reason)
                                     .ptr;
    }
    return PDB_OK;
}

static void warn_of_cpu_box(struct rounds *rounds, struct cli_contest *contest)
{
    if (contest->work_in_doubt && !contest->fixed_time &&
        cli_suspect_cpu_box(contest->cpu_times.at, contest->cpu_times.count))
        PDB_PUSH(rounds->arena, rounds->experiment->runner.warnings,
                 PDB_STR("every run took nearly the same CPU time. If the command stops by its CPU "
                         "clock, a slower side does less work and looks unchanged: set 'work' to "
                         "read a count from its output. If not, set 'work = fixed'"));
}

static void mind_waiting(struct rounds *rounds, const struct cli_contest *contest)
{
    struct cli_experiment *experiment = rounds->experiment;
    const struct pdb_engine *engine = &experiment->runner.engine;
    double percent = 100 * cli_waits_rise(&contest->waits, engine->caution);
    if (!contest->wall_time_counts || percent < cli_detectable(engine, &experiment->statement))
        return;
    experiment->waits_longer = true;
    PDB_PUSH(rounds->arena, experiment->runner.warnings,
             pdb_format(rounds->arena,
                        "%s does not pass: it took %.0f%% longer than its CPU time explains, so it "
                        "waits more or uses fewer cores. A block or mutex profile can show where",
                        contest->sides[PDB_NEW].name, percent));
}

enum pdb_status cli_run_rounds(struct pdb_arena *scratch, struct cli_experiment *experiment,
                               struct pdb_error *err)
{
    struct rounds rounds = {.arena = experiment->runner.call->arena,
                            .experiment = experiment,
                            .bar = cli_progress_start("runs"),
                            .start = pdb_monotonic(),
                            .coin = pdb_hash(experiment->id, 0)};
    enum pdb_status status = play_until_done(scratch, &rounds, err);
    cli_progress_clear(&rounds.bar);
    for (size_t i = 0; i < experiment->contests.count; i++) {
        warn_of_cpu_box(&rounds, &experiment->contests.at[i]);
        mind_waiting(&rounds, &experiment->contests.at[i]);
    }
    return status;
}
