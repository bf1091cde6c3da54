#include "query/stats/history/moment.h"

#include <math.h>

#include "grammar/print.h"
#include "query/stats/math/distributions.h"
#include "query/stats/verdict/judgement.h"

/* Each point is a member. They have no labels, so costs are told against unchanged code. */
static struct pdb_side side_of(struct pdb_arena *arena, const struct pdb_history *history,
                               size_t from, size_t to)
{
    static const struct pdb_labels no_labels;
    struct pdb_side side = {.members = PDB_ARRAY(arena, struct pdb_member, to - from),
                            .count = to - from,
                            .last = history->points.at[to - 1].last,
                            .divisor = 1};
    for (size_t i = from; i < to; i++) {
        const struct pdb_point *point = &history->points.at[i];
        side.members[i - from] = (struct pdb_member){
            &no_labels,
            (size_t)point->profiles,
            point->time,
            point->last,
            .total = llrint(fmin(point->total, 0x1p62)),
            .spread = point->total,
            .events = point->events,
            .variance = point->total * history->grain,
            .uncounted = history->grain == 0,
            .digests = {2 * i, 2 * i + (point->profiles > 1)},
        };
        side.profiles += (size_t)point->profiles;
        side.total += side.members[i - from].total;
    }
    return side;
}

static int by_keys(const void *a, const void *b, void *unused)
{
    const struct pdb_slice *x = a, *y = b;
    (void)unused;
    return x->side != y->side             ? PDB_ORDER(x->side, y->side)
           : x->replicate != y->replicate ? PDB_ORDER(x->replicate, y->replicate)
                                          : PDB_ORDER(x->label_set, y->label_set);
}

/* The longest part is what the others leave of the whole, which saves reading it. */
static void sum_sides(struct pdb_arena *arena, const struct pdb_history *history,
                      const struct pdb_moment *moment, int64_t **self)
{
    enum { REST = PDB_SIDES, PARTS };
    const struct pdb_dataset *all = history->dataset;
    size_t nodes = all->tree.count, entries[PARTS] = {0}, longest = 0;
    uint8_t *part_of = PDB_RAW_ARRAY(arena, uint8_t, all->slices.count);
    for (size_t i = 0; i < all->slices.count; i++) {
        size_t point = pdb_point_of(history, &all->slices.at[i]);
        part_of[i] = point >= moment->from && point < moment->at      ? PDB_BASELINE
                     : point >= moment->settled && point < moment->to ? PDB_NEW
                                                                      : REST;
        entries[part_of[i]] += all->slices.at[i].entries.count;
        longest = entries[part_of[i]] > entries[longest] ? part_of[i] : longest;
    }
    /* What is dropped goes to a spare node. */
    const uint32_t *of_slot = pdb_by_slot(arena, all, NULL, (uint32_t)nodes);
    for (size_t s = 0; s < PDB_SIDES; s++)
        self[s] = PDB_ARRAY(arena, int64_t, nodes + 1);
    for (size_t i = 0; i < all->slices.count; i++)
        if (part_of[i] != longest)
            pdb_add_slice(&all->slices.at[i], of_slot,
                          self[part_of[i] == REST ? longest : part_of[i]]);
    for (size_t node = 0; longest != REST && node < nodes; node++)
        self[longest][node] = all->self[0][node] - self[longest][node] - self[1 - longest][node];
}

/* The same tree, with the moment's slices dealt out to the sides' replicates. */
static struct pdb_dataset *dataset_of(struct pdb_arena *arena, const struct pdb_history *history,
                                      const struct pdb_moment *moment, const struct pdb_side *sides)
{
    const struct pdb_dataset *all = history->dataset;
    struct pdb_dataset *out = pdb_copy(arena, all, 1, sizeof *all);
    size_t starts[PDB_SIDES] = {moment->from, moment->settled};
    sum_sides(arena, history, moment, out->self);
    memset(&out->slices, 0, sizeof out->slices);
    for (uint32_t s = 0; s < PDB_SIDES; s++) {
        for (size_t i = 0; i < all->slices.count; i++) {
            struct pdb_slice slice = all->slices.at[i];
            size_t point = pdb_point_of(history, &slice);
            if (point < starts[s] || point >= starts[s] + sides[s].count)
                continue;
            slice.side = s;
            slice.replicate = sides[s].members[point - starts[s]].replicate;
            PDB_PUSH(arena, out->slices, slice);
        }
    }
    pdb_sort(out->slices.at, out->slices.count, sizeof *out->slices.at, by_keys, NULL);
    return out;
}

static enum pdb_status judge(struct pdb_arena *arena, const struct pdb_history *history,
                             const struct pdb_moment *moment, struct pdb_judgement **out,
                             struct pdb_error *err)
{
    struct pdb_side *sides = PDB_ARRAY(arena, struct pdb_side, PDB_SIDES);
    struct pdb_settings *settings = PDB_NEW(arena, struct pdb_settings);
    struct pdb_type *type = pdb_copy(arena, history->type, 1, sizeof *type);
    sides[PDB_BASELINE] = side_of(arena, history, moment->from, moment->at);
    sides[PDB_NEW] = side_of(arena, history, moment->settled, moment->to);
    *settings = (struct pdb_settings){
        .within = moment->within, .has_floor = true, .floor_percent = 100 * history->floor};
    type->gauge = false; /* what is held follows the load too */
    struct pdb_comparison comparison = {sides, type, settings, .stop = history->stop};
    bool refused;
    PDB_TRY(
        pdb_judge_begin(arena, &comparison, PDB_NEW(arena, struct pdb_trust), &refused, out, err));
    const struct pdb_dataset *dataset = dataset_of(arena, history, moment, sides);
    return pdb_judge(*out, dataset, dataset, err);
}

/* The label that the check `mix` says to compare within. */
static struct pdb_str label_of_mix(const struct pdb_judgement *judgement,
                                   const struct pdb_strs *labels)
{
    struct pdb_arena *arena = judgement->arena;
    for (size_t i = 0; i < labels->count; i++)
        if (pdb_str_equal(judgement->trust->checks.at[PDB_MIX].stage,
                          pdb_format(arena, "within %s", pdb_label_text(arena, labels->at[i]).ptr)))
            return labels->at[i];
    return PDB_STR("");
}

static bool *find_unsteady(struct pdb_arena *arena, const struct pdb_history *history,
                           const struct pdb_judgement *judgement)
{
    size_t functions = history->dataset->tree.functions;
    const double *unit = judgement->weighed.unit;
    bool *unsteady = PDB_RAW_ARRAY(arena, bool, functions);
    for (size_t f = 0; f < functions; f++) {
        double a = (double)judgement->costs[f].self[PDB_BASELINE] * unit[PDB_BASELINE];
        double b = (double)judgement->costs[f].self[PDB_NEW] * unit[PDB_NEW];
        double counting = sqrt(history->grain * fmax(a + b * judgement->trust->factor, 0));
        unsteady[f] = fabs(b - a) > fmin(PDB_UNSTEADY * fmin(a, b),
                                         PDB_STEP_OF_WHOLE / 2 * judgement->terms.whole) +
                                        counting;
    }
    return unsteady;
}

enum pdb_status pdb_judge_moment(struct pdb_arena *arena, const struct pdb_history *history,
                                 struct pdb_moment *moment, struct pdb_error *err)
{
    struct pdb_judgement *judgement;
    PDB_TRY(judge(arena, history, moment, &judgement, err));
    moment->other_mix = judgement->evidence.other_mix;
    moment->unsteady = find_unsteady(arena, history, judgement);
    moment->within = label_of_mix(judgement, &history->dataset->labels);
    if (moment->within.len)
        PDB_TRY(judge(arena, history, moment, &judgement, err));
    moment->within = judgement->within;
    moment->whole = judgement->terms.whole;
    moment->weighed = judgement->weighed;
    moment->costs = judgement->costs;
    moment->joined = judgement->findings.units.joined;
    const struct pdb_dataset *dataset = judgement->findings.units.dataset;
    struct pdb_rows rows = {PDB_ROWS_FUNCTIONS, dataset, pdb_by_function(&dataset->tree)};
    PDB_TRY(pdb_judge_rows(judgement, &rows, &moment->rows[0], err));
    rows.by_total = true;
    return moment->decides || moment->within.len
               ? pdb_judge_rows(judgement, &rows, &moment->rows[1], err)
               : PDB_OK;
}

/* The log of a column's share over `reach` points. Adds its variance, going by the neighbours. */
static double level_over(struct pdb_matrix costs, size_t column, const double *steady, size_t from,
                         size_t reach, double *variance)
{
    double mean = 0, squares = 0, last = 0;
    for (size_t i = from; i < from + reach; i++) {
        double share = costs.costs[i * costs.columns + column] / steady[i];
        squares += i > from ? (share - last) * (share - last) / (double)(2 * reach - 2) : 0;
        mean += share / (double)reach;
        last = share;
    }
    *variance += squares / (mean * mean) / (double)reach;
    return log(mean);
}

static double jump_between(struct pdb_matrix costs, size_t column, const double *steady,
                           size_t first, size_t second, size_t reach, double *variance)
{
    return level_over(costs, column, steady, second, reach, variance) -
           level_over(costs, column, steady, first, reach, variance);
}

/* Close to the moment, and beyond the slope on both sides if there is room to see one. */
static double sharp_jump(struct pdb_matrix costs, size_t column, const double *steady,
                         const struct pdb_moment *moment, size_t room, double *variance)
{
    size_t reach = PDB_STEP_MARGIN, before = moment->at - reach;
    double near = jump_between(costs, column, steady, before, moment->settled, reach, variance),
           ignored = 0;
    if (room < 2 * reach)
        return near;
    *variance *= 1.5 * 1.5 + 0.5 * 0.5;
    return 1.5 * near - 0.5 * jump_between(costs, column, steady, before - reach,
                                           moment->settled + reach, reach, &ignored);
}

/* Where the new side has the same hours of the day as the `reach` points before. Failing that, its
 * start; or 0 in a history so short that its cycle would pass for scatter. */
static size_t same_hours(const struct pdb_history *history, const struct pdb_moment *moment,
                         size_t reach)
{
    const struct pdb_point *points = history->points.at;
    int64_t since = points[moment->at - reach].time;
    for (size_t i = moment->settled; i + reach <= moment->to; i++)
        if ((points[i].time - since) / PDB_DAY > (points[i - 1].time - since) / PDB_DAY)
            return i;
    return history->timeline.trends ? 0 : moment->settled;
}

void pdb_measure_scatter(struct pdb_arena *arena, const struct pdb_history *history,
                         struct pdb_moment *moment, struct pdb_matrix costs, const double *steady)
{
    size_t reach = PDB_MIN(moment->at - moment->from, moment->to - moment->settled), count = 0;
    double *jumps = PDB_RAW_ARRAY(arena, double, costs.columns), noise = 0;
    reach = PDB_MIN(reach, PDB_SCATTER_REACH);
    size_t later = same_hours(history, moment, reach);
    for (size_t column = 0; column < costs.columns; column++) {
        double variance = 0;
        jumps[count] =
            later ? jump_between(costs, column, steady, moment->at - reach, later, reach, &variance)
                  : sharp_jump(costs, column, steady, moment, reach, &variance);
        if (isfinite(jumps[count]) && variance < PDB_USUAL_SCATTER * PDB_USUAL_SCATTER) {
            noise += variance;
            count++;
        }
    }
    moment->scatter = moment->middle = NAN;
    if (count < PDB_DRIFT_LEAST)
        return;
    double middle = moment->middle = pdb_median(jumps, count);
    double down = middle - jumps[count / 4], up = jumps[count - 1 - count / 4] - middle;
    double deviation = fmin((down + up) / 2, 2 * fmin(down, up)) / 0.67;
    moment->scatter = sqrt(fmax(deviation * deviation - noise / (double)count -
                                    PDB_USUAL_SCATTER * PDB_USUAL_SCATTER / 2,
                                0));
}
