/* Modelled weeks of one service, for `regressions`. Each has a daily load, costs that wander, pods
 * that differ and are replaced, and roll-outs. A run is one pod's hour. */
#include "bench/calibrate/cases.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { HANDLERS = 4, MODULES = 5, LEAVES = 5, PODS = 3, DEPLOYS = 4, HOURS = 168 };
enum { SUBTREES = HANDLERS * MODULES, FUNCTIONS = SUBTREES * LEAVES };

enum story {
    NOTHING,
    FUNCTION, /* of 1 to 5% adds 1% to the service */
    SUBTREE,  /* likewise */
    TINY,     /* a function of 0.01% doubles */
    SPIKE,
    GONE,
    BETTER,
    MIX,
    RENAME,
    MOVE,
    EVERYTHING,
    LEAK,
    WARM_UP,
};

struct plot {
    enum story story;
    bool unannounced; /* it starts between deploys */
    double wander;    /* of each function's cost, over some six hours */
    double samples;   /* of a run at the usual load; 0 for 20,000 */
    double pod_noise; /* in each function; 0 for 2% */
    bool gauge, labelled;
};

struct week {
    struct trial *trial;
    const struct plot *plot;
    double costs[FUNCTIONS], drift[FUNCTIONS], load_drift, phases[HANDLERS];
    uint32_t paths[FUNCTIONS], changed_path;
    size_t deploys[DEPLOYS], start, target; /* hours; and a function */
    double factor;
    struct pod {
        size_t version, born;
        double effects[FUNCTIONS];
        struct run run; /* for its labels */
    } pods[PODS];
};

static uint32_t path_of(struct week *week, size_t function, size_t handler, const char *stem)
{
    struct pdb_arena *arena = week->trial->arena;
    return world_path(week->trial->world,
                      pdb_format(arena, "main;handler%zu;module%zu;%s%zu", handler,
                                 function / LEAVES, stem, function),
                      week->plot->labelled ? pdb_format(arena, "e%zu", handler) : PDB_STR(""));
}

static bool is_touched(const struct week *week, size_t function)
{
    size_t width = week->plot->story == SUBTREE      ? LEAVES
                   : week->plot->story == MIX        ? LEAVES * MODULES
                   : week->plot->story == EVERYTHING ? FUNCTIONS
                                                     : 1;
    return function / width == week->target / width;
}

/* Gives what the story touches that part of the service. */
static void set_share(struct week *week, double share)
{
    double sums[2] = {0};
    for (size_t f = 0; f < FUNCTIONS; f++)
        sums[is_touched(week, f)] += week->costs[f];
    for (size_t f = 0; f < FUNCTIONS; f++)
        week->costs[f] *= is_touched(week, f) ? share / sums[1] : (1 - share) / sums[0];
}

static void plan(struct week *week)
{
    struct dice *dice = week->trial->dice;
    enum story story = week->plot->story;
    week->target = below(dice, FUNCTIONS);
    for (size_t f = 0; f < FUNCTIONS; f++) {
        week->costs[f] = jitter(dice, story == SUBTREE && is_touched(week, f) ? 0.4 : 1.3);
        week->drift[f] = normal(dice);
        week->paths[f] = path_of(week, f, f / LEAVES / MODULES, "f");
    }
    for (size_t h = 0; h < HANDLERS; h++)
        week->phases[h] = 2 * M_PI * uniform(dice);
    for (size_t d = 0; d < DEPLOYS; d++)
        week->deploys[d] = 20 + 36 * d + below(dice, 20);
    week->start = week->deploys[below(dice, DEPLOYS - (story == GONE))];
    week->start -= week->plot->unannounced ? 8 : 0;
    double share = story == EVERYTHING ? 1
                   : story == MIX      ? 0.2
                   : story == TINY     ? 1e-4
                                       : 0.01 + 0.04 * uniform(dice);
    set_share(week, share);
    static const double factors[] = {[TINY] = 2,  [SPIKE] = 5,        [GONE] = 3,   [BETTER] = 0.3,
                                     [MIX] = 2.5, [EVERYTHING] = 1.5, [WARM_UP] = 0};
    week->factor = story == FUNCTION || story == SUBTREE ? 1 + 0.01 / share
                   : factors[story]                      ? factors[story]
                                                         : 1;
    size_t handler = week->target / LEAVES / MODULES;
    week->changed_path = story == RENAME ? path_of(week, week->target, handler, "quite_another_")
                         : story == MOVE
                             ? path_of(week, week->target, (handler + 1) % HANDLERS, "f")
                             : week->paths[week->target];
}

/* A roll-out replaces one pod an hour. Others are replaced every two days or so. */
static void tend(struct week *week, size_t index, size_t hour)
{
    struct pod *pod = &week->pods[index];
    struct pdb_arena *arena = week->trial->arena;
    size_t version = 0;
    while (version < DEPLOYS && hour >= week->deploys[version] + index)
        version++;
    if (hour > 0 && version == pod->version && below(week->trial->dice, 48) > 0)
        return;
    *pod = (struct pod){version, hour};
    for (size_t f = 0; f < FUNCTIONS; f++)
        pod->effects[f] =
            jitter(week->trial->dice, week->plot->pod_noise ? week->plot->pod_noise : 0.02);
    pdb_labels_set(arena, &pod->run.labels, PDB_STR("version"), pdb_format(arena, "v%zu", version));
    pdb_labels_set(arena, &pod->run.labels, PDB_STR("pod"),
                   pdb_format(arena, "%zu-%zu", index, hour));
}

static bool has_begun(const struct week *week, const struct pod *pod, size_t hour)
{
    size_t since = week->plot->unannounced ? hour
                   : pod->version          ? week->deploys[pod->version - 1]
                                           : 0;
    return since >= week->start && !(week->plot->story == GONE && pod->version == DEPLOYS) &&
           !(week->plot->story == SPIKE && hour > week->start + 4);
}

static double factor_of(const struct week *week, const struct pod *pod, size_t hour)
{
    double age = (double)(hour - pod->born);
    return week->plot->story == LEAK      ? 1 + age / 24
           : week->plot->story == WARM_UP ? 3 - 2.8 * exp(-age / 3)
           : has_begun(week, pod, hour)   ? week->factor
                                          : 1;
}

static void add_run(struct week *week, const struct pod *pod, size_t index, size_t hour)
{
    struct trial *trial = week->trial;
    double angle = 2 * M_PI * (double)hour / 24, mix[HANDLERS];
    double load = (1 + (week->plot->gauge ? 0.1 : 0.5) * sin(angle)) *
                  exp(0.05 * week->load_drift) * jitter(trial->dice, 0.03) *
                  (week->plot->samples ? week->plot->samples : 2e4);
    for (size_t h = 0; h < HANDLERS; h++)
        mix[h] = 1 + 0.1 * sin(angle + week->phases[h]);
    struct run run = {.time = (int64_t)hour * PDB_HOUR + (int64_t)index * PDB_SECOND,
                      .labels = pod->run.labels};
    for (size_t f = 0; f < FUNCTIONS; f++) {
        bool touched = is_touched(week, f);
        double mean = load * mix[f / LEAVES / MODULES] * week->costs[f] * pod->effects[f] *
                      exp(week->plot->wander * week->drift[f]) *
                      (touched ? factor_of(week, pod, hour) : 1);
        run_count(trial->arena, &run,
                  f == week->target && has_begun(week, pod, hour) ? week->changed_path
                                                                  : week->paths[f],
                  poisson(trial->dice, mean));
    }
    PDB_PUSH(trial->arena, trial->sides[PDB_BASELINE], run);
}

static void drift(struct dice *dice, double *value)
{
    double kept = exp(-1.0 / 6);
    *value = kept * *value + sqrt(1 - kept * kept) * normal(dice);
}

static struct pdb_events live(struct trial *trial, const struct plot *plot, struct week *week)
{
    *week = (struct week){trial, plot};
    trial->world = world_new(trial->arena);
    trial->gauge = plot->gauge;
    trial->settings = (struct pdb_settings){.has_floor = plot->story == TINY || plot->samples > 1e6,
                                            .floor_percent = 0.005};
    plan(week);
    for (size_t hour = 0; hour < HOURS; hour++) {
        drift(trial->dice, &week->load_drift);
        for (size_t f = 0; f < FUNCTIONS; f++)
            drift(trial->dice, &week->drift[f]);
        for (size_t i = 0; i < PODS; i++) {
            tend(week, i, hour);
            add_run(week, &week->pods[i], i, hour);
        }
    }
    trial->trust.summary = pdb_format(trial->arena, "f%zu of %.3g%% at %zu:", week->target,
                                      100 * week->costs[week->target], week->start);
    return trial_steps(trial, PDB_REGRESSIONS);
}

static double false_rows(struct trial *trial, const struct test_case *test)
{
    return (double)live(trial, test->details, &(struct week){0}).count;
}

static double found_alone(struct trial *trial, const struct test_case *test)
{
    const struct plot *plot = test->details;
    struct week week;
    struct pdb_events rows = live(trial, plot, &week);
    if (rows.count != 1)
        return 0;
    bool timely = llabs(trial->history.points.at[rows.at->at].time -
                        (int64_t)week.start * PDB_HOUR) < 3 * PDB_HOUR;
    if (plot->story == EVERYTHING || rows.at->kind == PDB_EVENT_OVERALL)
        return plot->story == EVERYTHING && rows.at->kind == PDB_EVENT_OVERALL && timely;
    struct pdb_str name = plot->story == SUBTREE
                              ? pdb_format(trial->arena, "module%zu", week.target / LEAVES)
                              : pdb_format(trial->arena, "f%zu", week.target);
    return pdb_str_equal(trial->world->tree.frames[rows.at->function].name, name) &&
           (plot->story == LEAK ? rows.at->kind == PDB_EVENT_LEAK : timely);
}

#define PLOT(...) (&(const struct plot){__VA_ARGS__})
#define QUIET(name, ...)                                                                \
    {                                                                                   \
        "weeks, " name ": false rows", false_rows, HOURS, AT_MOST, 1, PLOT(__VA_ARGS__) \
    }
#define FOUND(name, ...)                                                                       \
    {                                                                                          \
        "weeks: " name " is found, alone", found_alone, HOURS, AT_LEAST, 95, PLOT(__VA_ARGS__) \
    }

const struct test_case week_cases[] = {
    QUIET("nothing happens", NOTHING, .wander = 0.03),
    QUIET("costs wander by 10%", NOTHING, .wander = 0.1),
    QUIET("pods differ by 10%", NOTHING, .wander = 0.01, .pod_noise = 0.1),
    QUIET("floor 0.005%", NOTHING, .wander = 0.03, .samples = 1e7),
    QUIET("a spike", SPIKE, true, 0.03),
    QUIET("a rise that has gone", GONE, .wander = 0.03),
    QUIET("an improvement", BETTER, .wander = 0.03),
    QUIET("a change of mix", MIX, true, 0.03, .labelled = true),
    QUIET("a rename", RENAME, .wander = 0.03),
    QUIET("a move", MOVE, .wander = 0.03),
    QUIET("a cache that warms up", WARM_UP, .wander = 0.03, .gauge = true),
    FOUND("1% more in a function", FUNCTION, .wander = 0.03),
    FOUND("1% more in a function, between deploys,", FUNCTION, true, 0.03),
    FOUND("1% more in a subtree", SUBTREE, .wander = 0.03),
    FOUND("1% more in a subtree, between deploys,", SUBTREE, true, 0.03, .labelled = true),
    FOUND("a doubling of 0.01%", TINY, .wander = 0.03, .samples = 1e7),
    FOUND("50% more of everything", EVERYTHING, .wander = 0.03),
    FOUND("a leak across restarts", LEAK, .wander = 0.03, .gauge = true),
    {0},
};
