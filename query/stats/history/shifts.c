/* Steps in shares give the moments. The verdict across each says what moved against unchanged code,
 * and that is a step if its whole series, against the same code, has one there. */
#include <math.h>

#include "query/stats/history/causes.h"
#include "query/stats/history/shares.h"
#include "query/stats/math/distributions.h"

static struct pdb_level_steps steps_in(struct pdb_arena *arena, const struct pdb_search *search,
                                       const double *roots, const double *against)
{
    const struct pdb_timeline *timeline = &search->history->timeline;
    double weight = 0, exposure = 0, share = 0;
    for (size_t i = 0; i < timeline->count; i++) {
        weight += timeline->weights[i];
        exposure += against[i];
        share += roots[i] * roots[i] * against[i];
    }
    double counting =
        search->history->grain * fmax(1 - share / exposure, 0) * weight / exposure / 4;
    return pdb_find_steps(arena, timeline, roots, counting);
}

static double median_over(struct pdb_arena *arena, const double *values, size_t from, size_t to)
{
    return pdb_median(pdb_copy(arena, values + from, to - from, sizeof *values), to - from);
}

/* Of a root of a share, and its step. A share shows a little less than the rise that moved it. */
static bool may_count(const struct pdb_history *history, double level, double size)
{
    return pdb_step_counts(history, level * level, pow(level + 1.25 * size, 2));
}

static double mean_below(const double *values, size_t count, double limit)
{
    double sum = 0, kept = 0;
    for (size_t i = 0; i < count; i++) {
        sum += values[i] <= limit ? values[i] : 0;
        kept += values[i] <= limit;
    }
    return sum / kept;
}

/* Whether the means before and after some point differ enough. Mostly none do, which saves a fit.
 */
static bool may_step(struct pdb_arena *arena, const struct pdb_history *history,
                     const double *roots)
{
    size_t count = history->points.count;
    const double *weights = history->timeline.weights;
    double least = roots[0], most = roots[0];
    for (size_t i = 1; i < count; i++) {
        least = PDB_MIN(least, roots[i]);
        most = PDB_MAX(most, roots[i]);
    }
    if (!may_count(history, least, most - least))
        return false;
    double *sums = PDB_ARRAY(arena, double, 3 * (count + 1)), *mass = sums + count + 1;
    double *jumps = mass + count + 1;
    for (size_t i = 0; i < count; i++) {
        sums[i + 1] = sums[i] + weights[i] * roots[i];
        mass[i + 1] = mass[i] + weights[i];
        jumps[i] =
            i ? fabs(roots[i] - roots[i - 1]) / sqrt(1 / weights[i] + 1 / weights[i - 1]) : 0;
    }
    double noise =
        mean_below(jumps + 1, count - 1, 3 * mean_below(jumps + 1, count - 1, INFINITY)) / 0.75;
    for (size_t reach = PDB_STEP_MARGIN; reach < 4 * count; reach *= 4)
        for (size_t at = PDB_STEP_MARGIN; at + PDB_STEP_MARGIN <= count; at++) {
            size_t from = at - PDB_MIN(at, reach), to = PDB_MIN(at + reach, count);
            double first = mass[at] - mass[from], second = mass[to] - mass[at];
            double a = (sums[at] - sums[from]) / first, b = (sums[to] - sums[at]) / second;
            if (may_count(history, a, b - a) &&
                fabs(b - a) > 3 * noise * sqrt(1 / first + 1 / second))
                return true;
        }
    return false;
}

/* The log of a cost for each unit of work if that is known, else for each second or profile. */
static double *levels_of(const struct pdb_search *search, const double *costs)
{
    const struct pdb_history *history = search->history;
    size_t count = history->points.count;
    struct pdb_point all = pdb_points_sum(history, 0, count);
    double *levels = PDB_RAW_ARRAY(search->arena, double, count);
    for (size_t i = 0; i < count; i++) {
        const struct pdb_point *point = &history->points.at[i];
        levels[i] = log(costs[i] / (history->type->gauge ? point->profiles
                                    : all.work > 0       ? fmax(point->work, 1e-9)
                                    : all.seconds > 0    ? point->seconds
                                                         : point->profiles));
    }
    return levels;
}

static struct pdb_level level_of(const struct pdb_search *search, const double *costs)
{
    const double *values = levels_of(search, costs);
    return (struct pdb_level){values,
                              pdb_find_steps(search->arena, &search->history->timeline, values, 0)};
}

static bool is_overall(const struct pdb_search *search, const struct pdb_level_step *step)
{
    return step->size >= log1p(PDB_LEAST_OVERALL) && step->size >= log1p(search->history->floor) &&
           (search->all || search->history->timeline.deploys[step->at]);
}

/* One short series cannot tell a step from wander. The verdict can, since it sees all of them. */
static bool needs_verdict(const struct pdb_history *history, size_t at)
{
    return history->points.count < PDB_SHORT_HISTORY && history->timeline.deploys[at];
}

static void add_moment(struct pdb_search *search, const struct pdb_level_step *step)
{
    /* A deploy is the likelier time, if steps disagree. */
    double p = step->p * (search->history->timeline.deploys[step->at] ? 1e-100 : 1);
    PDB_PUSH(search->arena, search->moments,
             (struct pdb_moment){0, step->at, step->settled, .p = p,
                                 .decides = needs_verdict(search->history, step->at)});
}

static enum pdb_status list_moments(struct pdb_search *search, struct pdb_error *err)
{
    const struct pdb_history *history = search->history;
    for (struct pdb_shares *own = search->columns; own < search->columns + 2; own++)
        for (size_t column = 0; column < own->functions.count; column++) {
            PDB_TRY(pdb_stop_check(history->stop, err));
            struct pdb_arena *scratch = pdb_arena_child(search->arena);
            const double *roots =
                pdb_roots_of(scratch, search, own->matrix, column, search->totals);
            struct pdb_level_steps steps = {0};
            if (may_step(scratch, history, roots))
                steps = steps_in(scratch, search, roots, search->totals);
            for (size_t k = 0; k < steps.count; k++)
                if ((steps.at[k].p * search->tests < PDB_BORDERLINE_Q ||
                     needs_verdict(history, steps.at[k].at)) &&
                    may_count(history,
                              median_over(scratch, roots, steps.at[k].from, steps.at[k].at),
                              steps.at[k].size))
                    add_moment(search, &steps.at[k]);
            if (steps.trend.size > 0 && steps.trend.p * search->tests < PDB_REGRESSION_Q) {
                double level = median_over(scratch, roots, 0, PDB_STEP_MARGIN);
                PDB_PUSH(search->arena, own->creeps,
                         (struct pdb_creep){column,
                                            pow(level + steps.trend.size, 2) - level * level,
                                            steps.trend.p * search->tests});
            }
            pdb_arena_free(scratch);
        }
    search->whole = level_of(search, search->totals);
    for (size_t k = 0; k < search->whole.steps.count; k++)
        if (is_overall(search, &search->whole.steps.at[k]))
            add_moment(search, &search->whole.steps.at[k]);
    return PDB_OK;
}

static int by_evidence(const void *a, const void *b, void *unused)
{
    const struct pdb_moment *x = a, *y = b;
    (void)unused;
    return x->p != y->p     ? PDB_ORDER(x->p, y->p)
           : x->at != y->at ? PDB_ORDER(x->at, y->at)
                            : PDB_ORDER(x->settled, y->settled);
}

static int by_time(const void *a, const void *b, void *unused)
{
    (void)unused;
    return PDB_ORDER(((const struct pdb_moment *)a)->at, ((const struct pdb_moment *)b)->at);
}

static bool is_at(const struct pdb_moment *moment, size_t at, size_t settled)
{
    return at < moment->settled + PDB_STEP_MARGIN && moment->at < settled + PDB_STEP_MARGIN;
}

/* Of those that are close together, the surest stands. Each then reaches to its neighbours. */
static void settle_moments(struct pdb_search *search)
{
    struct pdb_moment *moments = search->moments.at;
    size_t kept = 0;
    pdb_sort(moments, search->moments.count, sizeof *moments, by_evidence, NULL);
    for (size_t i = 0; i < search->moments.count && kept < PDB_MAX_MOMENTS; i++) {
        size_t k = 0;
        while (k < kept && !is_at(&moments[k], moments[i].at, moments[i].settled))
            k++;
        if (k == kept)
            moments[kept++] = moments[i];
    }
    search->moments.count = kept;
    pdb_sort(moments, kept, sizeof *moments, by_time, NULL);
    for (size_t k = 0; k < kept; k++) {
        moments[k].from = k ? moments[k - 1].settled : 0;
        moments[k].to = k + 1 < kept ? moments[k + 1].at : search->history->points.count;
    }
}

static bool ever_moved(const struct pdb_search *search, uint32_t function)
{
    for (size_t k = 0; k < search->moments.count; k++)
        if (search->moments.at[k].unsteady[function])
            return true;
    return false;
}

/* Where too little code is left, all of it has to serve. */
static enum pdb_status find_steady(struct pdb_search *search, struct pdb_error *err)
{
    const struct pdb_history *history = search->history;
    const struct pdb_tree *tree = &history->dataset->tree;
    uint32_t *column_of = PDB_RAW_ARRAY(search->arena, uint32_t, tree->functions);
    for (uint32_t function = 0; function < tree->functions; function++)
        column_of[function] = ever_moved(search, function) ? PDB_NONE : 0;
    struct pdb_matrix matrix;
    PDB_TRY(pdb_tally_points(history, &(struct pdb_columns){pdb_by_function(tree), column_of, 1},
                             &matrix, err));
    double sum = 0;
    for (size_t i = 0; i < history->points.count; i++) {
        sum += matrix.costs[i];
        matrix.costs[i] = fmax(matrix.costs[i], 1e-3 * search->totals[i]);
    }
    bool enough = sum >= PDB_LEAST_STEADY * pdb_points_sum(history, 0, history->points.count).total;
    search->steady = enough ? matrix.costs : search->totals;
    search->load = level_of(search, search->steady);
    return PDB_OK;
}

/* The one at the moment that goes the way of `sign`, or NULL. */
static const struct pdb_level_step *step_at(struct pdb_level_steps steps,
                                            const struct pdb_moment *moment, int sign)
{
    for (const struct pdb_level_step *step = steps.at; step < steps.at + steps.count; step++)
        if (step->size * sign > 0 && is_at(moment, step->at, step->settled))
            return step;
    return NULL;
}

/* This shows at once, before there is enough of the old version's cost to test. */
static bool was_rolled_back(const struct pdb_history *history, size_t at)
{
    const struct pdb_point *points = history->points.at;
    struct pdb_str present = points[history->points.count - 1].version;
    for (size_t i = 0; i < at && !pdb_str_equal(present, points[at].version); i++)
        if (pdb_str_equal(points[i].version, present))
            return true;
    return false;
}

/* As at the end of a weekend, or at the start of the next. */
static bool undoes_fall(const struct pdb_timeline *timeline, struct pdb_level_steps steps,
                        const struct pdb_level_step *step)
{
    return step > steps.at && !timeline->deploys[step[-1].at] &&
           step->size + step[-1].size < PDB_STAYED * step->size;
}

/* Later steps must not have undone it. Without a deploy to blame, it must also have lasted longer
 * than the series was ever up there before, or else it is one more burst; and it must have
 * left a level that held, or else it is a warm-up. */
static bool has_stayed(const struct pdb_search *search, struct pdb_level_steps steps,
                       const struct pdb_level_step *step, const double *values)
{
    const struct pdb_timeline *timeline = &search->history->timeline;
    double left = 0;
    for (const struct pdb_level_step *at = step; at < steps.at + steps.count; at++)
        if ((left += at->size) < PDB_STAYED * step->size)
            return false;
    double level = median_over(search->arena, values, step->settled, step->to);
    size_t longest = 0;
    for (size_t i = step->from, run = 0; i < step->at; i++) {
        run = values[i] > level - step->size / 4 ? run + 1 : 0;
        longest = PDB_MAX(longest, run);
    }
    if (timeline->deploys[step->at])
        return !was_rolled_back(search->history, step->at);
    return !undoes_fall(timeline, steps, step) && timeline->count - step->at > 2 * longest &&
           step->at - step->from > step->settled - step->at;
}

/* The verdict must show as much, and be sure of it where it alone knows of a change of mix, or of
 * how far other pods differ. Within a day or so the cycle blinds it, so `changes` does without. */
static bool is_borne_out(const struct pdb_search *search, const struct pdb_moment *moment,
                         const struct pdb_event *event, int sign)
{
    const struct pdb_change *row = &moment->rows[0][event->function];
    if (!event->subtree && row->kind == PDB_CHANGE_MOVED)
        return false;
    if (search->all && search->history->timeline.trends && !moment->within.len)
        return true;
    bool sure = event->subtree || (sign > 0 ? row->low : -row->high) > 0;
    return (event->after - event->before) * sign > 0 &&
           pdb_step_counts(search->history, event->before, event->after) &&
           (sure || (!moment->within.len && !isnan(moment->scatter)));
}

/* `p` is the series' own. Where the mix moved, that steps whether or not the code did. */
static double chance_of(const struct pdb_search *search, const struct pdb_moment *moment,
                        const struct pdb_event *event, double p)
{
    if (!moment->rows[1])
        return p * search->tests;
    double verdict = moment->rows[event->subtree][event->function].q;
    verdict = isnan(verdict) ? 1 : verdict;
    double q = moment->decides ? fmin(p * search->tests, fmax(p, verdict)) : p * search->tests;
    return moment->within.len ? fmax(q, verdict) : q;
}

/* Tests the series, whose step also gives the size. */
static bool has_step(struct pdb_arena *arena, const struct pdb_search *search,
                     const struct pdb_moment *moment, const double *roots, int sign,
                     struct pdb_event *event)
{
    double level = median_over(arena, roots, moment->from, moment->at), part = 0;
    for (size_t i = moment->from; i < moment->at; i++)
        part += search->steady[i] / moment->whole;
    if (!may_step(arena, search->history, roots))
        return false;
    struct pdb_level_steps steps = steps_in(arena, search, roots, search->steady);
    const struct pdb_level_step *step = step_at(steps, moment, sign);
    if (!step || !((event->q = chance_of(search, moment, event, step->p)) < PDB_STEP_Q))
        return false;
    double rise = (pow(fmax(level + step->size, 0), 2) - level * level) * part;
    if (!moment->within.len && !(fabs(event->after - event->before - rise) < fabs(rise) / 4))
        event->after = fmax(event->before + rise, 0);
    event->jump = moment->within.len ? fabs(event->after - event->before) : fabs(rise);
    event->stayed = sign > 0 && has_stayed(search, steps, step, roots);
    return pdb_step_counts(search->history, event->before, event->after) &&
           !(fabs(2 * log1p(fmax(step->size / level, -1))) < PDB_SCATTER_Z * moment->scatter);
}

static void try_column(const struct pdb_search *search, const struct pdb_moment *moment,
                       bool subtree, size_t column, int sign, struct pdb_events *out)
{
    const struct pdb_history *history = search->history;
    const struct pdb_shares *own = &search->columns[subtree];
    struct pdb_event event = pdb_event_of(search, moment, subtree, column);
    if (!is_borne_out(search, moment, &event, sign))
        return;
    struct pdb_arena *scratch = pdb_arena_child(search->arena);
    double *roots = pdb_roots_of(scratch, search, own->matrix, column, search->steady);
    if (has_step(scratch, search, moment, roots, sign, &event)) {
        pdb_set_shares(search, own->matrix, column, &event);
        for (size_t i = 0; i < history->points.count; i++)
            roots[i] *= roots[i];
        event.values = pdb_copy(history->arena, roots, history->points.count, sizeof *roots);
        PDB_PUSH(search->arena, *out, event);
    }
    pdb_arena_free(scratch);
}

/* Where the rest fell, what stood still has a larger share: a collector on a quiet weekend, or what
 * an improvement left out. And a subtree may have taken over the requests that the rest lost. */
static bool has_rest_fallen(const struct pdb_search *search, const struct pdb_moment *moment,
                            const struct pdb_event *event)
{
    const struct pdb_history *history = search->history;
    const struct pdb_level_step *rest = step_at(search->load.steps, moment, -1);
    if (!rest)
        return false;
    double spread = pdb_points_sum(history, moment->settled, moment->to).instances /
                    pdb_points_sum(history, moment->from, moment->at).instances;
    double left = fmin(exp(rest->size) * fmax(spread, 1), 1);
    double gained = event->after * left - event->before, lost = (1 - event->before) * (1 - left);
    return (step_at(search->whole.steps, moment, -1) &&
            gained < (event->after - event->before) * left / 4) ||
           (pdb_may_be_mix(history, event) && !history->timeline.deploys[event->at] &&
            lost > gained / 2);
}

static void add_causes(const struct pdb_search *search, const struct pdb_moment *moment, int sign,
                       struct pdb_events *out)
{
    struct pdb_events steps = {0};
    for (size_t subtree = 0; subtree < 2; subtree++)
        for (size_t column = 0; column < search->columns[subtree].functions.count; column++)
            try_column(search, moment, subtree, column, sign, &steps);
    pdb_keep_causes(search->arena, search->history, moment, sign, &steps);
    for (size_t i = 0; i < steps.count; i++) {
        steps.at[i].stayed &= !has_rest_fallen(search, moment, &steps.at[i]);
        PDB_PUSH(search->history->arena, *out, steps.at[i]);
    }
}

/* Fewer instances that do the same work between them cost no more. Nor do profiles that only come
 * more often, where their gaps stand for their durations. */
static bool is_only_packed(const struct pdb_search *search, const struct pdb_moment *moment,
                           double rise)
{
    struct pdb_point before = pdb_points_sum(search->history, moment->from, moment->at);
    struct pdb_point after = pdb_points_sum(search->history, moment->settled, moment->to);
    return log(before.instances / after.instances) > rise / 2 ||
           log(before.seconds / before.profiles / (after.seconds / after.profiles)) > rise / 2;
}

static uint32_t nearly_all(const struct pdb_history *history, const struct pdb_moment *moment)
{
    double all = 0;
    uint32_t largest = 0;
    for (uint32_t f = 0; f < history->dataset->tree.functions; f++) {
        all += (double)moment->costs[f].self[PDB_NEW];
        largest =
            moment->costs[f].self[PDB_NEW] > moment->costs[largest].self[PDB_NEW] ? f : largest;
    }
    return all > 0 && (double)moment->costs[largest].self[PDB_NEW] > (1 - PDB_LEAST_STEADY) * all
               ? largest
               : PDB_NONE;
}

/* Unchanged code must have risen, its usual function too, and the total with them. */
static void add_overall(const struct pdb_search *search, struct pdb_events *out)
{
    const struct pdb_history *history = search->history;
    size_t count = history->points.count;
    struct pdb_level_steps steps = search->load.steps;
    double *values = PDB_RAW_ARRAY(history->arena, double, count);
    for (size_t i = 0; i < count; i++)
        values[i] = exp(search->whole.values[i]);
    for (size_t k = 0; k < search->moments.count; k++) {
        const struct pdb_moment *moment = &search->moments.at[k];
        const struct pdb_level_step *step = step_at(steps, moment, 1);
        struct pdb_event event = pdb_event_at(search, moment);
        event.work_known = !history->type->gauge && pdb_points_sum(history, 0, count).work > 0;
        if (!step || !is_overall(search, step) || !step_at(search->whole.steps, moment, 1) ||
            step->size + moment->middle < log1p(PDB_LEAST_OVERALL) ||
            (!event.work_known &&
             (moment->other_mix || is_only_packed(search, moment, step->size))))
            continue;
        event.kind = PDB_EVENT_OVERALL;
        event.function = nearly_all(history, moment);
        event.before = 1;
        event.after = exp(step->size);
        event.q = step->p;
        event.stayed = has_stayed(search, steps, step, search->load.values);
        event.values = values;
        PDB_PUSH(history->arena, *out, event);
    }
}

enum pdb_status pdb_find_shifts(const struct pdb_history *history, bool all, struct pdb_events *out,
                                struct pdb_error *err)
{
    struct pdb_search search = {history, pdb_arena_child(history->arena), all};
    search.totals = PDB_RAW_ARRAY(search.arena, double, history->points.count);
    for (size_t i = 0; i < history->points.count; i++)
        search.totals[i] = history->points.at[i].total;
    PDB_TRY(pdb_read_shares(&search, err));
    PDB_TRY(list_moments(&search, err));
    settle_moments(&search);
    for (size_t k = 0; k < search.moments.count; k++)
        PDB_TRY(pdb_judge_moment(search.arena, history, &search.moments.at[k], err));
    if (search.moments.count)
        PDB_TRY(find_steady(&search, err));
    for (size_t k = 0; k < search.moments.count; k++) {
        pdb_measure_scatter(search.arena, history, &search.moments.at[k], search.columns[0].matrix,
                            search.steady);
        for (int sign = 1; sign >= (all ? -1 : 1); sign -= 2)
            add_causes(&search, &search.moments.at[k], sign, out);
    }
    add_overall(&search, out);
    PDB_TRY(pdb_add_creeps(&search, out, err));
    pdb_arena_free(search.arena);
    return PDB_OK;
}
