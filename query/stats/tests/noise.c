#include "query/stats/tests/noise.h"

#include <math.h>

#include "query/stats/math/constants.h"
#include "query/stats/math/distributions.h"

/* Stands in where the samples were not counted: far under the smallest value there can be. */
#define NO_GRAIN 1e-6

/* Variances here are of twice the square root of a cost, so that counting gives one grain. */
struct column {
    struct pdb_spread sides[PDB_SIDES];
    double counting[PDB_SIDES];     /* if counting were all the noise */
    double proportional[PDB_SIDES]; /* if each replicate were off by its own size */
    double overlap;                 /* scales both; see overlap() */
};

/* A column's usual variance is `counting` times the one and `proportional` times the other. */
struct trend {
    double counting, proportional, df;
    double wander;
};

/* A cost that is part of its own exposure varies less against it, and one beside it more. As much
 * of the cost as possible is taken to lie beside it, which errs towards more noise. */
static double overlap(const struct pdb_design *design, const struct pdb_spread *sides)
{
    double most = 1e-6;
    for (size_t s = 0; s < PDB_SIDES && design->ruler->by_cost; s++) {
        double size = sides[s].size, exposure = design->sides[s].exposure;
        double inside = fmin(exposure, fmax(0, size - design->ruler->beside[s]));
        most = size > 0 && exposure > 0 ? fmax(most, 1 + (size - 2 * inside) / exposure) : most;
    }
    return design->ruler->by_cost ? most : 1;
}

static double grain_of(const struct pdb_design *design, size_t side)
{
    return fmax(design->ruler->bins->replicates->sides[side].grain, NO_GRAIN);
}

static struct column measure(const struct pdb_design *design, const double *costs)
{
    const struct pdb_replicates *replicates = design->ruler->bins->replicates;
    struct column column;
    pdb_spreads(design, costs, 1, false, column.sides);
    column.overlap = overlap(design, column.sides);
    for (size_t s = 0; s < PDB_SIDES; s++) {
        const struct pdb_design_side *side = &design->sides[s];
        column.counting[s] = grain_of(design, s) * column.sides[s].weight;
        /* Counting decides how a total is split, and not how large it is. */
        double part =
            column.sides[s].size / column.sides[s].weight / fabs(replicates->sides[s].total);
        if (!design->ruler->by_cost && replicates->measured && part <= 1)
            column.counting[s] *= fmax(1 - part, 1e-4);
        column.proportional[s] = column.sides[s].size * side->concentration * side->copies;
    }
    return column;
}

/* A tall matrix is slow to walk down, so the columns that share a cache line are copied out. */
static struct column *measure_all(struct pdb_arena *arena, const struct pdb_design *design,
                                  struct pdb_matrix matrix)
{
    enum { AT_ONCE = 8 };
    size_t rows = design->ruler->bins->count;
    struct column *columns = PDB_RAW_ARRAY(arena, struct column, matrix.columns);
    double *copies = PDB_RAW_ARRAY(arena, double, AT_ONCE *rows);
    for (size_t first = 0; first < matrix.columns; first += AT_ONCE) {
        size_t count = PDB_MIN(matrix.columns - first, AT_ONCE);
        for (size_t row = 0; row < rows; row++)
            for (size_t i = 0; i < count; i++)
                copies[i * rows + row] = matrix.costs[row * matrix.columns + first + i];
        for (size_t i = 0; i < count; i++)
            columns[first + i] = measure(design, copies + i * rows);
    }
    return columns;
}

/* A column's variance and its proportional one, in units of counting noise. */
struct point {
    double proportional, variance, df;
};

/* With one replicate a side, how far the column strays from the usual `ratio` of the sides is the
 * only measure of noise. */
static struct point point_of(const struct column *column, double ratio)
{
    const struct pdb_spread *a = &column->sides[PDB_BASELINE], *b = &column->sides[PDB_NEW];
    if (!isnan(ratio)) {
        double gap = 2 * (sqrt(b->size * ratio) - sqrt(a->size));
        double counting = column->counting[PDB_BASELINE] + column->counting[PDB_NEW] * ratio;
        return (struct point){(a->size + b->size * ratio) / counting, gap * gap / counting,
                              a->size > 0 && b->size > 0};
    }
    struct point point = {0};
    for (size_t s = 0; s < PDB_SIDES; s++) {
        const struct pdb_spread *side = &column->sides[s];
        double df = side->size > 0 ? side->df : 0;
        point.df += df;
        point.proportional += df * column->proportional[s] / column->counting[s];
        point.variance += df ? df * side->variance / side->size / column->counting[s] : 0;
    }
    point.proportional *= fmin(1, column->overlap) / point.df;
    point.variance /= point.df * column->overlap;
    return point;
}

static int by_proportional(const void *a, const void *b, void *context)
{
    (void)context;
    const struct point *x = a, *y = b;
    return x->proportional != y->proportional ? PDB_ORDER(x->proportional, y->proportional)
                                              : PDB_ORDER(x->variance, y->variance);
}

/* NaN if there are replicates to go by. */
static double usual_ratio(const struct pdb_design *design, const struct column *columns,
                          size_t count, double *scratch)
{
    if (design->sides[0].df + design->sides[1].df > 0)
        return NAN;
    size_t n = 0;
    for (const struct column *at = columns; at < columns + count; at++)
        if (at->sides[PDB_BASELINE].size > 0 && at->sides[PDB_NEW].size > 0)
            scratch[n++] = at->sides[PDB_BASELINE].size / at->sides[PDB_NEW].size;
    return pdb_median(scratch, n);
}

/* Of the larger columns, in which counting does not drown it; 0 unless they plainly wander. On a
 * short side, the sides differ by more than anything inside one shows, as in a random walk. */
static double usual_wander(const struct pdb_design *design, const struct column *columns,
                           size_t count, double *scratch)
{
    for (size_t i = 0; i < count; i++)
        scratch[i] = columns[i].sides[PDB_BASELINE].size;
    double least = pdb_median(scratch, count), follows = 0, points = 0;
    size_t n = 0;
    for (const struct column *at = columns; at < columns + count; at++)
        for (size_t s = 0; s < PDB_SIDES; s++)
            if (at->sides[s].follows != 0 && at->sides[PDB_BASELINE].size >= least) {
                follows += at->sides[s].follows * (double)design->sides[s].points;
                points += (double)design->sides[s].points;
                scratch[n++] = at->sides[s].wander;
            }
    if (!(follows > fmax(PDB_WANDER_Z * sqrt(points), PDB_WANDER_OF_ALL * points)))
        return 0;
    double stretched = pdb_median(scratch, n) / pdb_chi_median(PDB_STRETCHES - 1);
    return fmax(stretched, 1 + fmin(points / (double)n, 3 * PDB_STRETCHES) * follows / points /
                                   PDB_WANDER_UNSEEN);
}

/* Medians, so that a few wild columns sway nothing: the small half of the columns tells of
 * counting, and the large third of the rest. */
static struct trend fit_trend(struct pdb_arena *arena, const struct pdb_design *design,
                              const struct column *columns, size_t count)
{
    struct point *points = PDB_RAW_ARRAY(arena, struct point, count);
    double *values = PDB_RAW_ARRAY(arena, double, PDB_SIDES *count);
    double ratio = usual_ratio(design, columns, count, values);
    struct trend trend = {.counting = 1, .wander = usual_wander(design, columns, count, values)};
    size_t n = 0;
    for (size_t i = 0; i < count; i++) {
        points[n] = point_of(&columns[i], ratio);
        if (points[n].df >= 1 && columns[i].overlap > PDB_LEAST_YARDSTICK) {
            points[n].variance /= pdb_chi_median(points[n].df);
            n++;
        }
    }
    if (n < (isnan(ratio) ? 2 : 3))
        return trend;
    pdb_sort(points, n, sizeof *points, by_proportional, NULL);
    size_t small = (n + 1) / 2, large = PDB_MAX(n / 3, PDB_MIN(n, isnan(ratio) ? 3 : 9));
    for (int round = 0; round < 2; round++) {
        for (size_t i = 0; i < small; i++)
            values[i] = points[i].variance - trend.proportional * points[i].proportional;
        trend.counting = fmax(1, pdb_median(values, small));
        for (size_t i = n - large; i < n; i++)
            values[n - 1 - i] = (points[i].variance - trend.counting) / points[i].proportional;
        trend.proportional = fmax(0, pdb_median(values, large));
    }
    trend.df = fmin((double)n - 1, (isnan(ratio) ? 1 : 2) * PDB_BORROWED_DF);
    return trend;
}

/* Neighbours in time are not independent where a cost wanders. Gives how many times the variance
 * that makes. Wander on one side alone is a leak or a roll-out, and part of the change, so the
 * quieter side sets a limit. `seen` is each side's variance over the one that is to be multiplied.
 */
static double wander_of(const struct pdb_spread *sides, const double *seen, double pooled,
                        double usual)
{
    size_t other = sides[PDB_NEW].wander > 0 ? PDB_NEW : PDB_BASELINE;
    double a = sides[PDB_BASELINE].wander, b = sides[other].wander, mean = (a + b) / 2;
    double quieter = PDB_WANDER_OF_QUIETER * fmin(a * seen[PDB_BASELINE], b * seen[other]) / pooled;
    bool own = mean >= PDB_WANDER_OF_ONE && fmin(a, b) >= PDB_WANDER_OF_EACH;
    if (!own && usual == 0)
        return 1;
    double wander = fmax(fmax(1, usual), fmin(mean, quieter));
    return wander * (usual > 0 ? PDB_WANDER_UNSEEN
                               : fmin(PDB_WANDER_UNSEEN, fmax(1, wander / PDB_WANDER_OF_ONE)));
}

/* Turns each side's `usual` variance into the likeliest one, given how many times that it was seen
 * to be, and gives the degrees of freedom. Both sides are pooled with `borrowed` ones of the usual.
 * A spike on the smaller side must not be talked down by a steady larger one. */
static double moderate(const struct pdb_spread *sides, const double *seen, double borrowed,
                       double usual_wander, double *usual)
{
    double dfs[PDB_SIDES], df = 0, sum = 0;
    for (size_t s = 0; s < PDB_SIDES; s++) {
        df += dfs[s] = isnan(seen[s]) ? 0 : sides[s].df;
        sum += dfs[s] ? dfs[s] * seen[s] : 0;
    }
    borrowed *= sum > PDB_ERRATIC * df ? PDB_ERRATIC * df / sum : 1;
    double pooled = (sum + borrowed) / (df + borrowed);
    double wander = wander_of(sides, seen, pooled, usual_wander);
    df = fmin(df + borrowed, wander > 1 ? 2 * (PDB_STRETCHES - 1) : INFINITY);
    for (size_t s = 0; s < PDB_SIDES; s++) {
        double own = (dfs[s] * seen[s] + PDB_BORROWED_DF * pooled) / (dfs[s] + PDB_BORROWED_DF);
        usual[s] *= wander * (2 * dfs[s] < dfs[!s] ? fmax(own, pooled) : pooled);
    }
    return df > 0 ? fmax(df, 1) : NAN;
}

/* The chance of such a difference from counting alone, were nothing changed. Small counts have
 * heavier tails than the curve, so one event is not taken as evidence. */
static double counting_p(const struct column *column, double delta)
{
    const double *grains = column->counting;
    double pooled = column->sides[0].size * grains[1] + column->sides[1].size * grains[0];
    double evidence = fabs(delta) - fmax(grains[0], grains[1]) * fmin(1, column->overlap);
    return evidence > 0 ? pdb_t_tail(evidence / sqrt(pooled * column->overlap), INFINITY) : 1;
}

/* The difference of the square roots of the sides' costs. One that is in every replicate of one
 * side and in none of the other is as far from nothing as its log says, which may be further. */
static double gap_of(const struct pdb_design *design, const struct column *column, double delta)
{
    const struct pdb_spread *sides = column->sides;
    size_t s = sides[PDB_NEW].size > 0;
    double gap = delta ? delta / (sqrt(sides[0].size) + sqrt(sides[1].size)) : 0;
    if (sides[!s].size > 0 || !sides[s].everywhere || grain_of(design, s) == NO_GRAIN)
        return gap;
    double events =
        sides[s].size / (grain_of(design, s) * sides[s].weight) * design->sides[s].concentration;
    return gap * fmax(1, log(events) / sqrt(8));
}

static struct pdb_estimate estimate(const struct pdb_design *design, const struct trend *trend,
                                    const struct column *column)
{
    struct pdb_estimate out = {.delta =
                                   pdb_difference(column->sides[0].cost, column->sides[1].cost)};
    double variances[PDB_SIDES], seen[PDB_SIDES];
    for (size_t s = 0; s < PDB_SIDES; s++) {
        const struct pdb_spread *side = &column->sides[s];
        double counting = trend->counting * column->counting[s];
        double proportional = trend->proportional * column->proportional[s];
        variances[s] = column->overlap * (counting + proportional * fmin(1, column->overlap));
        seen[s] = side->size > 0 ? side->variance / side->size / variances[s] : NAN;
        out.cost[s] = side->cost;
        out.size[s] = side->size;
        out.wander[s] = side->wander;
        out.usual[s] = sqrt(counting + proportional + design->ruler->drift * side->size) / 2;
        out.counting[s] = sqrt(column->counting[s] * column->overlap) / 2;
        if (design->ruler->by_cost)
            out.part = fmax(out.part, side->size / design->sides[s].exposure);
    }
    out.df = moderate(column->sides, seen, trend->df, trend->wander, variances);
    const struct pdb_replicates *replicates = design->ruler->bins->replicates;
    for (size_t s = 0; s < PDB_SIDES; s++) {
        double drift =
            design->ruler->drift * out.size[s] * column->overlap * fmin(1, column->overlap);
        out.error[s] = replicates->measured ? sqrt(variances[s] + drift) / 2 : out.counting[s];
    }
    out.df =
        design->ruler->drift > 0 && out.df > 2 * PDB_BORROWED_DF ? 2 * PDB_BORROWED_DF : out.df;
    if (!replicates->measured)
        out.df = replicates->sides[PDB_BASELINE].grain > 0 ? INFINITY : NAN;
    double gap = gap_of(design, column, out.delta);
    double p =
        gap && !isnan(out.df) ? pdb_t_tail(gap / hypot(out.error[0], out.error[1]), out.df) : 1;
    out.q = out.p = isnan(out.df) ? NAN : fmax(p, counting_p(column, out.delta));
    return out;
}

/* Each column's part of the error rate goes by the root of its size, so that many small ones do not
 * hide a large one. Growth and shrinkage are ranked apart, so that a real fall does not ease the
 * way for a false rise. */
static void add_q_values(struct pdb_arena *arena, struct pdb_estimate *estimates, size_t count)
{
    double *p = PDB_RAW_ARRAY(arena, double, count);
    for (size_t i = 0; i < count; i++)
        p[i] = sqrt(estimates[i].size[0] + estimates[i].size[1]);
    pdb_median(p, count); /* sorts them, so that the order of ingest cannot sway their sum */
    double mean = 0;
    for (size_t i = 0; i < count; i++)
        mean += p[i] / (double)count;
    for (int grew = 0; grew < 2; grew++) {
        size_t n = 0;
        for (size_t i = 0; i < count; i++)
            if (!isnan(estimates[i].p) && (estimates[i].delta > 0) == grew)
                p[n++] = fmin(1, PDB_Q_MARGIN * estimates[i].p * mean /
                                     sqrt(estimates[i].size[0] + estimates[i].size[1]));
        pdb_false_discovery(arena, p, n, count);
        for (size_t i = count; i-- > 0;)
            if (!isnan(estimates[i].p) && (estimates[i].delta > 0) == grew)
                estimates[i].q = fmax(estimates[i].p, p[--n]);
    }
}

struct pdb_estimate *pdb_test_columns(struct pdb_arena *arena, const struct pdb_ruler *ruler,
                                      struct pdb_matrix matrix)
{
    struct pdb_estimate *out = PDB_RAW_ARRAY(arena, struct pdb_estimate, matrix.columns);
    struct pdb_arena *scratch = pdb_arena_child(arena);
    struct pdb_design design = pdb_design_of(scratch, ruler);
    struct column *columns = measure_all(scratch, &design, matrix);
    struct trend trend = fit_trend(scratch, &design, columns, matrix.columns);
    for (size_t i = 0; i < matrix.columns; i++)
        out[i] = estimate(&design, &trend, &columns[i]);
    add_q_values(scratch, out, matrix.columns);
    pdb_arena_free(scratch);
    return out;
}

/* Each side's limit is found on the scale of square roots, and the two reaches add as errors do. */
double pdb_estimate_bound(const struct pdb_estimate *estimate, double tail, int sign)
{
    if (isnan(estimate->df))
        return NAN;
    double t = pdb_t_critical(2 * tail, estimate->df), z = pdb_t_critical(2 * tail, INFINITY);
    double reaches[PDB_SIDES];
    for (size_t s = 0; s < PDB_SIDES; s++) {
        double root = sqrt(estimate->size[s]);
        double step = fmax(t * estimate->error[s], z * estimate->counting[s]);
        bool outwards = ((s == PDB_NEW) == (sign > 0)) == (estimate->cost[s] >= 0);
        double limit = outwards ? root + step : fmax(0, root - step);
        reaches[s] = limit * limit - estimate->size[s];
    }
    return estimate->delta + sign * hypot(reaches[0], reaches[1]);
}

static bool on_log_scale(const struct pdb_total *total)
{
    return total->cost[PDB_BASELINE] > 0 && total->cost[PDB_NEW] > 0;
}

struct pdb_total pdb_test_total(struct pdb_arena *arena, const struct pdb_ruler *ruler,
                                const double *costs)
{
    struct pdb_design design = pdb_design_of(arena, ruler);
    struct pdb_spread sides[PDB_SIDES];
    pdb_spreads(&design, costs, 1, true, sides);
    double baseline = sides[PDB_BASELINE].cost, new = sides[PDB_NEW].cost;
    struct pdb_total out = {
        {baseline, new}, pdb_difference(baseline, new), pdb_relative(baseline, new)};
    double variances[PDB_SIDES], seen[PDB_SIDES];
    for (size_t s = 0; s < PDB_SIDES; s++) {
        /* Each replicate's total is rounded to whole samples. */
        double unit = on_log_scale(&out) ? sides[s].cost : 1;
        double rounding = pow(grain_of(&design, s) * sides[s].weight, 2) / 12;
        variances[s] = design.sides[s].concentration;
        seen[s] = fmax(sides[s].variance, rounding * (double)design.sides[s].points) /
                  (unit * unit) / variances[s];
    }
    out.df = moderate(sides, seen, 0, 0, variances);
    out.error = sqrt(variances[0] + variances[1]);
    /* With nothing to borrow from, a variance that is mostly one side's has that side's freedom. */
    double a = sides[0].df * seen[0], b = sides[1].df * seen[1];
    if (a > 0 && b > 0)
        out.df = fmax(1, fmin(out.df, (a + b) * (a + b) / (a * seen[0] + b * seen[1])));
    double centre = on_log_scale(&out) ? log1p(out.relative) : out.delta;
    out.p = isnan(out.df) ? NAN : pdb_t_tail(centre / out.error, out.df);
    return out;
}

double pdb_total_bound(const struct pdb_total *total, double tail, int sign)
{
    if (isnan(total->df))
        return NAN;
    double reach = sign * pdb_t_critical(2 * tail, total->df) * total->error;
    return on_log_scale(total)
               ? total->cost[PDB_NEW] * exp(fmin(reach, 500)) - total->cost[0]
               : fmax(total->delta + reach, total->cost[PDB_NEW] == 0 ? total->delta : -INFINITY);
}
