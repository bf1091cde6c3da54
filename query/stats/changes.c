#include "query/stats/changes.h"

#include <math.h>

#include "query/stats/math/constants.h"
#include "query/stats/math/distributions.h"
#include "query/stats/math/steps.h"
#include "query/stats/replicates/tally.h"

/* The narrowest buckets that are not too many. Within a few minutes, each time is its own. */
void pdb_changes_plan(struct pdb_side *side)
{
    if (pdb_replicate_by_time(side, PDB_MINUTE) < PDB_FEW_BUCKETS) {
        if (pdb_replicate_by_time(side, 1) > PDB_MAX_BUCKETS)
            pdb_replicate_by_time(side, PDB_SECOND);
        return;
    }
    for (size_t i = 1; i < PDB_BUCKET_WIDTHS && side->replicates > PDB_MAX_BUCKETS; i++)
        pdb_replicate_by_time(side, pdb_bucket_widths[i].width);
}

/* The functions' costs in the buckets that have any. */
struct history {
    struct pdb_timeline timeline;
    int64_t *starts; /* by point, and one more: the end of the last */
    double *totals;  /* by point */
    double *rest;    /* by point: the total, less the functions that were found to step */
    double grain;    /* see struct pdb_side_sums */
    PDB_VEC(uint32_t) functions;
    double *costs; /* by point, then index in `functions` */
    double floor;
};

/* Those that could have stepped by the floor, even if only for the last twentieth of the time. */
static uint32_t *choose_functions(struct pdb_arena *arena, const struct pdb_side *side,
                                  const struct pdb_dataset *staged, struct history *history)
{
    const struct pdb_tree *tree = &staged->tree;
    const int64_t *self =
        pdb_sum_by_key(arena, tree, pdb_by_function(tree), staged->self[PDB_BASELINE]);
    uint32_t *column_of = PDB_RAW_ARRAY(arena, uint32_t, tree->functions);
    double least = fmax(history->floor, 1e-4) / 20 * fabs((double)side->total);
    for (uint32_t function = 0; function < tree->functions; function++) {
        column_of[function] = PDB_NONE;
        if (self[function] == 0 || fabs((double)self[function]) < least)
            continue;
        column_of[function] = (uint32_t)history->functions.count;
        PDB_PUSH(arena, history->functions, function);
    }
    return column_of;
}

static enum pdb_status read_costs(struct pdb_arena *arena, const struct pdb_side *side,
                                  const struct pdb_dataset *staged, const struct pdb_stop *stop,
                                  struct history *history, struct pdb_error *err)
{
    uint32_t *bin_of_slice = PDB_RAW_ARRAY(arena, uint32_t, staged->slices.count);
    for (size_t i = 0; i < staged->slices.count; i++)
        bin_of_slice[i] = staged->slices.at[i].replicate;
    struct pdb_bins bins = {.count = side->replicates, .of_slice = bin_of_slice};
    struct pdb_columns columns = {pdb_by_function(&staged->tree),
                                  choose_functions(arena, side, staged, history)};
    columns.count = history->functions.count;
    struct pdb_matrix matrix;
    PDB_TRY(pdb_tally_bins(arena, staged, &bins, &columns, stop, &matrix, err));
    history->costs = matrix.costs;
    return PDB_OK;
}

/* The roundest time that is after `before`, and not after `time`. */
static int64_t round_time_after(int64_t before, int64_t time)
{
    int64_t minute = pdb_time_floor(time, PDB_MINUTE), second = pdb_time_floor(time, PDB_SECOND);
    return before < minute ? minute : before < second ? second : time;
}

/* Drops the buckets that cost nothing, since they have no shares. Gives how many are left. */
static size_t read_buckets(struct pdb_arena *arena, const struct pdb_side *side,
                           struct history *history)
{
    size_t points = 0, columns = history->functions.count;
    double events = 0;
    bool counted = true;
    history->starts = PDB_ARRAY(arena, int64_t, side->replicates + 1);
    history->totals = PDB_ARRAY(arena, double, side->replicates);
    for (size_t i = 0; i < side->count;) {
        const struct pdb_member *first = &side->members[i];
        int64_t total = 0;
        history->starts[points] = round_time_after(i ? first[-1].time : INT64_MIN, first->time);
        for (; i < side->count && side->members[i].replicate == first->replicate; i++) {
            total += side->members[i].total;
            events += side->members[i].events;
            counted &= !side->members[i].uncounted;
        }
        if (total <= 0)
            continue;
        memmove(&history->costs[points * columns], &history->costs[first->replicate * columns],
                columns * sizeof *history->costs);
        history->totals[points++] = (double)total;
    }
    int64_t last = side->last;
    history->starts[points] =
        last > INT64_MAX - PDB_MINUTE ? INT64_MAX : pdb_time_floor(last, PDB_MINUTE) + PDB_MINUTE;
    history->grain = counted && events > 0 ? fabs((double)side->total) / events : 0;
    history->rest = pdb_copy(arena, history->totals, points, sizeof *history->totals);
    return points;
}

/* Quiet buckets count for less; busy ones count no more than the usual. */
static void set_timeline(struct pdb_arena *arena, struct history *history, size_t points)
{
    double *weights = pdb_copy(arena, history->totals, points, sizeof *weights);
    double usual = pdb_median(weights, points);
    for (size_t i = 0; i < points; i++)
        weights[i] = fmin(1, history->totals[i] / usual);
    history->timeline = pdb_timeline(arena, history->starts, weights, points);
}

static double cost_at(const struct history *history, size_t point, size_t column)
{
    return history->costs[point * history->functions.count + column];
}

/* Whether most of the cost is in functions whose shares wander. */
static bool most_wander(struct pdb_arena *arena, const struct history *history)
{
    size_t points = history->timeline.count;
    double *shares = PDB_RAW_ARRAY(arena, double, points), wandering = 0, all = 0;
    for (size_t column = 0; column < history->functions.count; column++) {
        double cost = 0;
        for (size_t i = 0; i < points; i++) {
            cost += fabs(cost_at(history, i, column));
            shares[i] = cost_at(history, i, column) / history->totals[i];
        }
        if (cost < history->floor * history->totals[0] * (double)points)
            continue;
        all += cost;
        wandering += pdb_wanders(arena, shares, points) ? cost : 0;
    }
    return wandering > all / 2;
}

static double share_over(const struct history *history, size_t column, size_t from, size_t to)
{
    double cost = 0, total = 0;
    for (size_t i = from; i < to; i++) {
        cost += cost_at(history, i, column);
        total += history->totals[i];
    }
    return cost / total;
}

/* The steps that reach the floor, in a function's share of the rest. */
static struct pdb_level_steps steps_of(struct pdb_arena *arena, const struct history *history,
                                       size_t column)
{
    size_t points = history->timeline.count, kept = 0;
    double *shares = PDB_RAW_ARRAY(arena, double, points);
    double cost = 0, rest = 0, total = 0, weight = 0, least = INFINITY, most = -INFINITY;
    for (size_t i = 0; i < points; i++) {
        shares[i] = history->rest[i] > 0 ? cost_at(history, i, column) / history->rest[i] : 0;
        least = fmin(least, shares[i]);
        most = fmax(most, shares[i]);
        cost += cost_at(history, i, column);
        rest += history->rest[i];
        total += history->totals[i];
        weight += history->timeline.weights[i];
    }
    if (!(rest > 0.01 * total) || (most - least) * rest / total < history->floor)
        return (struct pdb_level_steps){0};
    double share = fabs(cost / rest);
    struct pdb_level_steps steps = pdb_find_steps(
        arena, &history->timeline, shares, history->grain * share * (1 - share) * weight / rest);
    for (size_t k = 0; k < steps.count; k++)
        if (fabs(steps.at[k].size) * rest / total >= history->floor)
            steps.at[kept++] = steps.at[k];
    steps.count = kept;
    return steps;
}

/* A function with steps that are beyond noise. */
struct suspect {
    size_t column;
    struct pdb_level_steps steps; /* with q in place of p */
    double size;                  /* of the largest */
};

/* How far a function's own cost moved at its first step. It tells which of two functions changed,
 * when each has all the share that the other has not. */
static double cost_moved(const struct history *history, const struct suspect *suspect)
{
    const struct pdb_level_step *step = &suspect->steps.at[0];
    double before = 0, after = 0;
    for (size_t i = step->from; i < step->at; i++)
        before += cost_at(history, i, suspect->column) / (double)(step->at - step->from);
    for (size_t i = step->at; i < step->to; i++)
        after += cost_at(history, i, suspect->column) / (double)(step->to - step->at);
    return fabs(after - before) / (fabs(after) + fabs(before));
}

static bool is_likelier(const struct history *history, const struct pdb_tree *tree,
                        const struct suspect *a, const struct suspect *b)
{
    if (b->size == 0 || fabs(log(a->size / b->size)) > 0.2)
        return a->size > b->size;
    double x = cost_moved(history, a), y = cost_moved(history, b);
    return x != y ? x > y
                  : pdb_function_compare(tree, history->functions.at[a->column],
                                         history->functions.at[b->column]) < 0;
}

static struct suspect examine(struct pdb_arena *arena, const struct history *history, size_t column)
{
    struct pdb_arena *scratch = pdb_arena_child(arena);
    struct pdb_level_steps steps = steps_of(scratch, history, column);
    struct suspect suspect = {column};
    for (size_t k = 0; k < steps.count; k++) {
        struct pdb_level_step step = steps.at[k];
        step.p *= (double)history->functions.count;
        if (step.p >= PDB_STEP_Q)
            continue;
        PDB_PUSH(arena, suspect.steps, step);
        suspect.size = fmax(suspect.size, fabs(step.size));
    }
    pdb_arena_free(scratch);
    return suspect;
}

static void add_to_rest(struct history *history, size_t column, double sign)
{
    for (size_t i = 0; i < history->timeline.count; i++)
        history->rest[i] += sign * cost_at(history, i, column);
}

/* One of its steps may have been the echo of a function that has since left the total. */
static struct suspect look_again(struct pdb_arena *arena, struct history *history,
                                 struct suspect suspect)
{
    add_to_rest(history, suspect.column, 1);
    struct suspect again = examine(arena, history, suspect.column);
    add_to_rest(history, suspect.column, -1);
    return again.size > 0 ? again : suspect;
}

static void report(struct pdb_arena *arena, const struct history *history,
                   const struct suspect *suspect, struct pdb_share_steps *out)
{
    for (size_t k = 0; k < suspect->steps.count; k++) {
        struct pdb_level_step step = suspect->steps.at[k];
        PDB_PUSH(arena, *out,
                 (struct pdb_share_step){
                     history->functions.at[suspect->column], history->starts[step.from],
                     history->starts[step.at], history->starts[step.to],
                     100 * share_over(history, suspect->column, step.from, step.at),
                     100 * share_over(history, suspect->column, step.at, step.to), step.p});
    }
}

static int by_size(const void *a, const void *b, void *context)
{
    const struct pdb_share_step *x = a, *y = b;
    int order = PDB_ORDER(fabs(y->after_percent - y->before_percent),
                          fabs(x->after_percent - x->before_percent));
    order = order ? order : PDB_ORDER(x->time, y->time);
    return order ? order : pdb_function_compare(context, x->function, y->function);
}

/* One function's step moves every other's share. So the largest is taken out of the total, and
 * those that seemed to step are looked at again. */
static enum pdb_status search(struct pdb_arena *arena, struct pdb_arena *scratch,
                              struct history *history, const struct pdb_tree *tree,
                              const struct pdb_stop *stop, struct pdb_share_steps *out,
                              struct pdb_error *err)
{
    size_t count = history->functions.count, *columns = PDB_RAW_ARRAY(scratch, size_t, count);
    for (size_t i = 0; i < count; i++)
        columns[i] = i;
    PDB_VEC(struct suspect) found = {0};
    for (size_t round = 0; count > 0; round++) {
        struct suspect best = {0};
        size_t kept = 0, best_at = 0;
        for (size_t i = 0; i < count; i++) {
            PDB_TRY(pdb_stop_check(stop, err));
            struct suspect suspect = examine(scratch, history, columns[i]);
            if (suspect.size > 0 && is_likelier(history, tree, &suspect, &best)) {
                best = suspect;
                best_at = kept;
            }
            /* The first, large step may have hidden another. */
            if (suspect.size > 0 || round == 0)
                columns[kept++] = columns[i];
        }
        if (best.size == 0)
            break;
        PDB_PUSH(scratch, found, best);
        add_to_rest(history, best.column, -1);
        count = kept - 1;
        memmove(&columns[best_at], &columns[best_at + 1], (count - best_at) * sizeof *columns);
    }
    for (size_t i = 0; i < found.count; i++) {
        if (found.at[i].steps.count > 1)
            found.at[i] = look_again(scratch, history, found.at[i]);
        report(arena, history, &found.at[i], out);
    }
    return PDB_OK;
}

enum pdb_status pdb_changes_find(struct pdb_arena *arena, const struct pdb_side *side,
                                 const struct pdb_dataset *staged, double floor_percent,
                                 const struct pdb_stop *stop, struct pdb_share_steps *out,
                                 struct pdb_strs *warnings, struct pdb_error *err)
{
    *out = (struct pdb_share_steps){0};
    struct pdb_arena *scratch = pdb_arena_child(arena);
    struct history history = {.floor = floor_percent / 100};
    PDB_TRY(read_costs(scratch, side, staged, stop, &history, err));
    size_t points = side->count ? read_buckets(scratch, side, &history) : 0;
    if (points < 2 * PDB_STEP_MARGIN) {
        PDB_PUSH(arena, *warnings,
                 pdb_format(arena,
                            "changes needs samples at %d different times or more, and has %zu",
                            2 * PDB_STEP_MARGIN, points));
    } else {
        set_timeline(scratch, &history, points);
        history.timeline.wanders = most_wander(scratch, &history);
        PDB_TRY(search(arena, scratch, &history, &staged->tree, stop, out, err));
        pdb_sort(out->at, out->count, sizeof *out->at, by_size, (void *)&staged->tree);
    }
    pdb_arena_free(scratch);
    return PDB_OK;
}
