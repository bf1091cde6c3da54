/* A leak climbs all through the life of each process. So lives are cut into blocks, and the rises
 * from block to block must agree. A step, a warm-up, a cycle or wander has no such rises. */
#include <math.h>

#include "query/stats/history/causes.h"
#include "query/stats/math/distributions.h"

static const size_t block_counts[] = {6, 12, 24};
enum { LEAST_LIFE = 4, LEAST_RISES = 5, ONSETS = 12 };

/* One function's mean in one cell. */
struct reading {
    double time, held, rest;
    uint32_t point;
    bool starts; /* a life */
};

struct readings {
    struct reading *at; /* by series, then time */
    size_t count;
};

struct climb {
    size_t onset, lives;
    double p, rate;
    struct reading first, last; /* of a usual life */
};

/* A process that keeps its labels across a restart shows it by a fall that lasts. */
static bool restarts_at(const struct reading *at, const struct reading *end)
{
    return !at->starts && !at[-1].starts && at + 1 < end && !at[1].starts &&
           at->held < at[-1].held &&
           fmin(at->held, at[1].held) < PDB_RESTART * fmin(at[-1].held, at[-2].held) &&
           at[1].held < at[-1].held;
}

static struct reading mean_of(const struct reading *from, const struct reading *to)
{
    struct reading mean = {0};
    for (const struct reading *at = from; at < to; at++) {
        mean.time += at->time / (double)(to - from);
        mean.held += at->held / (double)(to - from);
        mean.rest += at->rest / (double)(to - from);
    }
    return mean;
}

/* Rises over times. */
struct slope {
    double rise, time, count;
    double rest; /* the rise of all else that is held */
};

struct tally {
    struct slope all, late, recent; /* late in a life, and in the history */
    double squares, products, time_squares, lives;
    double longest;             /* life */
    struct reading first, last; /* added up */
};

static void add_rise(struct slope *slope, const struct reading *from, const struct reading *to)
{
    slope->rise += to->held - from->held;
    slope->rest += to->rest - from->rest;
    slope->time += to->time - from->time;
    slope->count++;
}

static void add_life(struct tally *tally, const struct reading *life, size_t length, size_t blocks,
                     double recent)
{
    blocks = PDB_MIN(blocks, length);
    struct reading before = mean_of(life, life + length / blocks), first = before;
    for (size_t k = 1; k < blocks; k++) {
        struct reading next = mean_of(life + k * length / blocks, life + (k + 1) * length / blocks);
        double rise = next.held - before.held, time = next.time - before.time;
        add_rise(&tally->all, &before, &next);
        if (before.time - life->time >= 0.4 * tally->longest)
            add_rise(&tally->late, &before, &next);
        if (next.time >= recent)
            add_rise(&tally->recent, &before, &next);
        tally->squares += rise * rise;
        tally->products += rise * time;
        tally->time_squares += time * time;
        before = next;
    }
    /* The blocks' middles are short of the ends. */
    double rate =
        before.time > first.time ? (before.held - first.held) / (before.time - first.time) : 0;
    tally->first.held += fmax(first.held - rate * (first.time - life->time), 0);
    tally->last.held += before.held + rate * (life[length - 1].time - before.time);
    tally->first.rest += first.rest;
    tally->last.rest += before.rest;
    tally->lives++;
}

static bool keeps_up(struct slope slope, double rate)
{
    return slope.time > 0 && slope.rise > PDB_STILL_CLIMBING * rate * slope.time;
}

/* Lives may happen to end as the load rises, which lifts a full cache with all else. The rest's own
 * trend is no load, as it may leak too; and a small rest is too noisy to be scaled up. */
static struct slope late_without_load(const struct tally *tally)
{
    struct slope late = tally->late;
    double load = late.rest - fmax(tally->all.rest, 0) * late.time / tally->all.time;
    if (load > 0)
        late.rise -= load * tally->last.held / fmax(tally->last.rest, tally->last.held);
    return late;
}

static double seconds_at(const struct pdb_history *history, size_t point)
{
    return (double)(history->timeline.times[point] - history->timeline.times[0]) / PDB_SECOND;
}

static double longest_life(struct readings readings, size_t onset)
{
    double longest = 0, born = 0;
    for (const struct reading *at = readings.at; at < readings.at + readings.count; at++) {
        born = at->starts || at[-1].point < onset ? at->time : born;
        longest = fmax(longest, at->time - born);
    }
    return longest;
}

static struct climb climb_from(const struct pdb_history *history, struct readings readings,
                               size_t onset, size_t blocks, double recent)
{
    struct tally tally = {.longest = longest_life(readings, onset)};
    for (size_t first = 0, end = 0; first < readings.count; first = end) {
        for (end++; end < readings.count && !readings.at[end].starts;)
            end++;
        while (first < end && readings.at[first].point < onset)
            first++;
        if (end - first >= LEAST_LIFE)
            add_life(&tally, &readings.at[first], end - first, blocks, recent);
    }
    if (tally.all.count < LEAST_RISES || !(tally.all.time > 0))
        return (struct climb){.p = 1};
    double rate = tally.all.rise / tally.all.time, df = tally.all.count - 1;
    double error = tally.squares - 2 * rate * tally.products + rate * rate * tally.time_squares;
    double t = tally.all.rise / sqrt(fmax(error / df * tally.all.count, 1e-12 * tally.squares));
    struct climb climb = {onset,
                          (size_t)tally.lives,
                          1,
                          rate,
                          {.held = tally.first.held / tally.lives, tally.first.rest / tally.lives},
                          {.held = tally.last.held / tally.lives, tally.last.rest / tally.lives}};
    double rise = climb.last.held - climb.first.held;
    /* With more load, all that is held grows. */
    bool stands_out =
        rise * climb.first.rest >= 2 * climb.first.held * (climb.last.rest - climb.first.rest) ||
        rise > climb.first.held;
    struct slope late = late_without_load(&tally);
    if (rate > 0 && stands_out && keeps_up(late, rate) &&
        late.rise > PDB_LATE_CLIMB_Z * sqrt(fmax(error, 0) / df * late.count) &&
        keeps_up(tally.recent, rate) && rise >= PDB_LEAST_LEAK * climb.first.held &&
        rise >= history->floor * (climb.first.held + climb.first.rest))
        climb.p = pdb_t_tail(t, df) / 2;
    return climb;
}

/* The last quarter of the time; or the last version, if it is younger and yet shows a trend. */
static double recent_since(const struct pdb_history *history, size_t onset)
{
    size_t count = history->points.count, from = count - PDB_MAX((count - onset) / 4, 2);
    for (size_t i = from; i + LEAST_LIFE <= count; i++)
        from = history->timeline.deploys[i] ? i : from;
    return seconds_at(history, from);
}

/* The rate at which the function climbed over the points [from, to), in the series that have both.
 */
static bool climbs_between(struct readings readings, size_t from, size_t to, double rate)
{
    struct slope slope = {0};
    for (const struct reading *at = readings.at + 1; at < readings.at + readings.count; at++)
        if (!at->starts && at[-1].point >= from && at->point <= to)
            add_rise(&slope, at - 1, at);
    return slope.time == 0 || keeps_up(slope, rate);
}

/* It may have started at any deploy, or at one of a few other times. The surest of those is taken
 * back for as long as the climb shows. */
static struct climb best_climb(const struct pdb_history *history, struct readings readings)
{
    size_t count = history->points.count, stride = PDB_MAX(count / ONSETS, 1);
    struct climb best = {.p = 1};
    PDB_VEC(size_t) onsets = {0};
    for (size_t onset = 0; onset + LEAST_LIFE <= count; onset++)
        if (onset % stride == 0 || history->timeline.deploys[onset])
            PDB_PUSH(history->arena, onsets, onset);
    size_t at = 0;
    for (size_t i = 0; i < onsets.count; i++)
        for (size_t k = 0; k < PDB_COUNT(block_counts); k++) {
            struct climb climb = climb_from(history, readings, onsets.at[i], block_counts[k],
                                            recent_since(history, onsets.at[i]));
            size_t tries = PDB_COUNT(block_counts);
            climb.p *= 2 * (double)(tries * (i ? onsets.count : 1));
            at = climb.p < best.p ? i : at;
            best = climb.p < best.p ? climb : best;
        }
    double p = best.p;
    for (; p < 1 && at > 0 && climbs_between(readings, onsets.at[at - 1], onsets.at[at], best.rate);
         at--) {
        struct climb longer = climb_from(history, readings, onsets.at[at - 1], block_counts[1],
                                         recent_since(history, onsets.at[at - 1]));
        best = longer.p < 1 ? longer : best;
    }
    best.p = p;
    return best;
}

static struct readings readings_of(struct pdb_arena *arena, const struct pdb_history *history,
                                   const uint32_t *order, struct pdb_matrix matrix, size_t column)
{
    struct readings readings = {PDB_RAW_ARRAY(arena, struct reading, history->cells.count),
                                history->cells.count};
    for (; readings.count && history->cells.at[*order].series == 0; order++)
        readings.count--;
    for (size_t i = 0; i < readings.count; i++) {
        const struct pdb_cell_of_time *cell = &history->cells.at[order[i]];
        double cost = matrix.costs[order[i] * matrix.columns + column];
        readings.at[i] =
            (struct reading){seconds_at(history, cell->point), cost / cell->profiles,
                             (cell->total - cost) / cell->profiles, cell->point,
                             i == 0 || history->cells.at[order[i - 1]].series != cell->series};
    }
    for (size_t i = 2; i < readings.count; i++)
        readings.at[i].starts |= restarts_at(&readings.at[i], readings.at + readings.count);
    return readings;
}

/* The mean of all series, as one. It shows what outlives processes, or is noisy in each. */
static struct readings pooled(struct pdb_arena *arena, const struct pdb_history *history,
                              struct pdb_matrix matrix, size_t column)
{
    struct readings readings = {PDB_ARRAY(arena, struct reading, history->points.count),
                                history->points.count};
    for (size_t i = 0; i < history->cells.count; i++) {
        const struct pdb_cell_of_time *cell = &history->cells.at[i];
        double cost = matrix.costs[i * matrix.columns + column];
        double profiles = history->points.at[cell->point].profiles;
        struct reading *at = &readings.at[cell->point];
        *at = (struct reading){seconds_at(history, cell->point), at->held + cost / profiles,
                               at->rest + (cell->total - cost) / profiles, cell->point,
                               cell->point == 0};
    }
    return readings;
}

static struct pdb_event event_of(const struct pdb_history *history, struct readings means,
                                 const struct climb *climb)
{
    double *values = PDB_RAW_ARRAY(history->arena, double, means.count);
    double whole = fmax(climb->first.held + climb->first.rest, climb->last.held / 1000);
    for (size_t i = 0; i < means.count; i++)
        values[i] = means.at[i].held;
    return (struct pdb_event){
        PDB_EVENT_LEAK,
        .from = climb->onset,
        .at = climb->onset,
        .settled = climb->onset,
        .to = means.count,
        .before = climb->first.held / whole,
        .after = climb->last.held / whole,
        .whole = whole,
        .shares = {climb->first.held / whole,
                   climb->last.held / (climb->last.held + climb->last.rest)},
        .stayed = true,
        .rate = climb->rate,
        .lives = climb->lives,
        .values = values,
    };
}

/* Of a climb in each process and one of all together, the second is told only if it goes much
 * further. */
static struct climb climb_of(const struct pdb_history *history, struct readings each,
                             struct readings means, double limit)
{
    struct climb own = best_climb(history, each), joint = best_climb(history, means);
    bool further = joint.last.held - joint.first.held > 1.5 * (own.last.held - own.first.held);
    return joint.p < limit && (further || own.p >= limit) ? joint : own;
}

struct search {
    const struct pdb_history *history;
    struct pdb_arena *arena;
    struct pdb_tree tree;  /* what the runtime holds belongs to the code that asked for it */
    const uint32_t *order; /* of the cells, by series */
    struct pdb_bins cells;
    struct pdb_events leaks;
    double *leaked; /* by cell: what they hold */
};

/* Those that hold enough of late. */
static struct pdb_columns columns_of(const struct search *search, const struct pdb_cost *costs,
                                     double least, bool subtree)
{
    uint32_t *column_of = PDB_RAW_ARRAY(search->arena, uint32_t, search->tree.functions), count = 0;
    for (size_t f = 0; f < search->tree.functions; f++) {
        int64_t own = costs[f].self[0], held = subtree ? costs[f].total[0] : own;
        column_of[f] = (double)held >= least && !(subtree && held == own) ? count++ : PDB_NONE;
    }
    return (struct pdb_columns){pdb_by_function(&search->tree), column_of, count, subtree};
}

static enum pdb_status try_columns(struct search *search, const struct pdb_columns *columns,
                                   struct pdb_error *err)
{
    const struct pdb_history *history = search->history;
    double tests = (double)columns->count;
    struct pdb_matrix matrix;
    PDB_TRY(pdb_tally_bins(search->arena, history->dataset, &search->cells, columns, history->stop,
                           &matrix, err));
    for (uint32_t f = 0; f < search->tree.functions; f++) {
        size_t column = columns->of_key[f];
        if (column == PDB_NONE)
            continue;
        PDB_TRY(pdb_stop_check(history->stop, err));
        struct pdb_arena *scratch = pdb_arena_child(search->arena);
        struct readings readings = readings_of(scratch, history, search->order, matrix, column);
        struct readings means = pooled(scratch, history, matrix, column);
        struct climb climb = climb_of(history, readings, means, PDB_REGRESSION_Q / tests);
        if (climb.p * tests < PDB_REGRESSION_Q) {
            struct pdb_event event = event_of(history, means, &climb);
            event.function = f;
            event.subtree = columns->by_total;
            event.q = climb.p * tests;
            PDB_PUSH(search->arena, search->leaks, event);
            for (size_t i = 0; i < history->cells.count; i++)
                search->leaked[i] += matrix.costs[i * matrix.columns + column];
        }
        pdb_arena_free(scratch);
    }
    return PDB_OK;
}

/* The third of the cells in which the leaks hold least, against the third in which they hold most.
 */
static struct pdb_moment young_against_old(const struct search *search)
{
    const struct pdb_history *history = search->history;
    const struct pdb_dataset *dataset = history->dataset;
    size_t cells = history->cells.count;
    for (size_t i = 0; i < cells; i++)
        search->leaked[i] /= history->cells.at[i].profiles;
    double *sorted = pdb_copy(search->arena, search->leaked, cells, sizeof *sorted);
    pdb_median(sorted, cells);
    double bounds[PDB_SIDES][2] = {{-INFINITY, sorted[cells / 3]},
                                   {sorted[cells - 1 - cells / 3], INFINITY}};
    const uint32_t *nodes =
        pdb_by_slot(search->arena, dataset, NULL, (uint32_t)dataset->tree.count);
    struct pdb_moment moment = {.weighed.tree = &search->tree};
    for (size_t s = 0; s < PDB_SIDES; s++) {
        bool *taken = PDB_ARRAY(search->arena, bool, cells + 1);
        double profiles = 0, total = 0;
        for (size_t i = 0; i < cells; i++) {
            taken[i] = search->leaked[i] >= bounds[s][0] && search->leaked[i] <= bounds[s][1];
            profiles += taken[i] ? history->cells.at[i].profiles : 0;
            total += taken[i] ? history->cells.at[i].total : 0;
        }
        moment.weighed.self[s] = PDB_ARRAY(search->arena, int64_t, dataset->tree.count + 1);
        moment.weighed.unit[s] = 1 / profiles;
        moment.whole = moment.whole > 0 ? moment.whole : total / profiles;
        for (size_t i = 0; i < dataset->slices.count; i++)
            if (taken[dataset->slices.at[i].replicate])
                pdb_add_slice(&dataset->slices.at[i], nodes, moment.weighed.self[s]);
    }
    moment.costs = pdb_costs_by_key(search->arena, &search->tree, moment.weighed.self,
                                    pdb_by_function(&search->tree));
    return moment;
}

/* By the rules for steps, with a young process for the baseline. */
static void keep_causes(struct search *search)
{
    struct pdb_moment moment = young_against_old(search);
    for (struct pdb_event *at = search->leaks.at; at < search->leaks.at + search->leaks.count; at++)
        at->jump = (pdb_moment_cost(&moment, at->function, at->subtree, PDB_NEW) -
                    pdb_moment_cost(&moment, at->function, at->subtree, PDB_BASELINE)) /
                   moment.whole;
    pdb_keep_causes(search->arena, search->history, &moment, 1, &search->leaks);
}

enum pdb_status pdb_find_leaks(const struct pdb_history *history, struct pdb_events *out,
                               struct pdb_error *err)
{
    struct pdb_arena *arena = pdb_arena_child(history->arena);
    const struct pdb_dataset *dataset = history->dataset;
    size_t count = history->points.count, cells = history->cells.count, late = count - count / 4;
    uint32_t *of_slice = PDB_RAW_ARRAY(arena, uint32_t, dataset->slices.count);
    uint32_t *series = PDB_RAW_ARRAY(arena, uint32_t, cells);
    for (size_t i = 0; i < dataset->slices.count; i++)
        of_slice[i] =
            dataset->slices.at[i].replicate < cells ? dataset->slices.at[i].replicate : PDB_NONE;
    for (size_t i = 0; i < cells; i++)
        series[i] = history->cells.at[i].series;
    struct search search = {history,
                            arena,
                            pdb_tree_of_owners(arena, dataset->tree),
                            pdb_gather(arena, series, cells, cells + 1).at,
                            {.count = cells, .of_slice = of_slice},
                            .leaked = PDB_ARRAY(arena, double, cells)};
    int64_t *held[PDB_SIDES] = {pdb_points_self(arena, history, late, count)};
    const struct pdb_cost *costs =
        pdb_costs_by_key(arena, &search.tree, held, pdb_by_function(&search.tree));
    double least = fmax(history->floor, 1e-6) / 4 * pdb_points_sum(history, late, count).total;
    for (size_t subtree = 0; subtree < 2; subtree++) {
        struct pdb_columns columns = columns_of(&search, costs, least, subtree);
        PDB_TRY(try_columns(&search, &columns, err));
    }
    if (search.leaks.count)
        keep_causes(&search);
    for (size_t i = 0; i < search.leaks.count; i++)
        PDB_PUSH(history->arena, *out, search.leaks.at[i]);
    pdb_arena_free(arena);
    return PDB_OK;
}
