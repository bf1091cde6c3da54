#include "query/stats/noise.h"

#include <math.h>

#include "query/stats/costs.h"
#include "query/stats/distributions.h"
#include "query/stats/spread.h"

/* What the other columns' noise is worth, in degrees of freedom. */
enum { BORROWED_DF = 4 };

/* A column's noise is told as its dispersion: its variance over that of counting. */
struct column {
    struct pdb_spread spreads[PDB_SIDES];
    double overlap; /* scales every variance; see overlap() */
    double dispersion, df;
    double
        events; /* in a replicate: noise in proportion to cost has a dispersion in step with it */
};

struct model {
    const struct pdb_layout *layout;
    struct pdb_side_layout sides[PDB_SIDES];
    bool counted;
    double grain[PDB_SIDES];
    double constant, slope, df; /* columns have a dispersion of about constant + slope * events */
};

/* A cost that is part of its own exposure varies less against it, and one beside it more. As much
 * of the cost as possible is taken to lie beside it, which errs towards more noise. */
static double overlap(const struct model *model, const struct column *column)
{
    if (!model->layout->by_cost)
        return 1;
    double most = 1e-6;
    for (size_t s = 0; s < PDB_SIDES; s++) {
        double size = column->spreads[s].size, exposure = model->sides[s].exposure;
        if (size == 0 || !(exposure > 0))
            continue;
        double beside = fmax(0, model->layout->whole[s] - exposure);
        double inside = fmin(exposure, fmax(0, size - beside));
        most = fmax(most, 1 + (size - 2 * inside) / exposure);
    }
    return most;
}

static double grain_of(const struct model *model, const struct column *column, size_t s)
{
    return model->grain[s] * column->spreads[s].weight;
}

static double counting_variance(const struct model *model, const struct column *column, size_t s,
                                double size)
{
    return grain_of(model, column, s) * size * column->overlap;
}

/* The variance if each replicate's cost were off by its own size. */
static double proportional_variance(const struct model *model, const struct column *column,
                                    size_t s, double size)
{
    const struct pdb_side_layout *side = &model->sides[s];
    return size * size * side->concentration * side->copies * column->overlap *
           fmin(1, column->overlap);
}

static double freedom(const struct pdb_side_layout *side)
{
    return side->df / side->copies;
}

static struct column measure(const struct model *model, const double *costs, size_t stride)
{
    struct column column = {0};
    for (size_t s = 0; s < PDB_SIDES; s++)
        column.spreads[s] = pdb_spread(&model->sides[s], costs, stride);
    column.overlap = overlap(model, &column);
    double weights = 0;
    for (size_t s = 0; s < PDB_SIDES; s++) {
        const struct pdb_spread *spread = &column.spreads[s];
        double counting = counting_variance(model, &column, s, spread->size);
        if (!(counting > 0))
            continue;
        /* A side with no spread to measure speaks only if the other is empty. */
        double df = freedom(&model->sides[s]), weight = fmax(df, 1e-9);
        column.df += df;
        column.dispersion += df * spread->variance / counting;
        column.events += weight * proportional_variance(model, &column, s, spread->size) / counting;
        weights += weight;
    }
    column.dispersion = column.df > 0 ? column.dispersion / column.df : 0;
    column.events = weights > 0 ? column.events / weights : 0;
    return column;
}

struct point {
    double events, dispersion;
};

static int by_events(const void *a, const void *b, void *context)
{
    (void)context;
    const struct point *x = a, *y = b;
    return x->events != y->events ? PDB_ORDER(x->events, y->events)
                                  : PDB_ORDER(x->dispersion, y->dispersion);
}

/* Medians, so that a few wild columns sway nothing: the small half of the columns gives the
 * constant, and the large third the slope. */
static void fit_dispersion(struct pdb_arena *arena, struct model *model,
                           const struct column *columns, size_t count)
{
    struct point *points = PDB_RAW_ARRAY(arena, struct point, count);
    double *values = PDB_RAW_ARRAY(arena, double, count);
    size_t n = 0;
    for (size_t i = 0; i < count; i++) {
        if (columns[i].df < 1 || columns[i].overlap < 0.01)
            continue;
        /* The median of a measured variance is this far below the truth (Wilson and Hilferty). */
        double median = pow(1 - 2 / (9 * columns[i].df), 3);
        points[n++] = (struct point){columns[i].events, columns[i].dispersion / median};
    }
    if (n < 2)
        return;
    pdb_sort(points, n, sizeof *points, by_events, NULL);
    size_t small = (n + 1) / 2, large = PDB_MAX(n / 3, PDB_MIN(n, 3));
    for (int round = 0; round < 2; round++) {
        for (size_t i = 0; i < small; i++)
            values[i] = points[i].dispersion - model->slope * points[i].events;
        model->constant = fmax(model->counted, pdb_median(values, small));
        for (size_t i = 0; i < large; i++)
            values[i] = (points[n - 1 - i].dispersion - model->constant) / points[n - 1 - i].events;
        model->slope = fmax(0, pdb_median(values, large));
    }
    model->df = (double)PDB_MIN(n - 1, BORROWED_DF);
}

/* What both sides would cost if nothing had changed. */
static double pooled_size(const struct model *model, const struct column *column)
{
    double baseline = grain_of(model, column, PDB_BASELINE), new = grain_of(model, column, PDB_NEW);
    double sum = column->spreads[PDB_BASELINE].size * new + column->spreads[PDB_NEW].size *baseline;
    return baseline + new > 0 ? sum / (baseline + new) : 0;
}

static double counting_noise(const struct model *model, const struct column *column)
{
    double pooled = pooled_size(model, column), as_seen = 0, if_unchanged = 0;
    for (size_t s = 0; s < PDB_SIDES; s++) {
        as_seen += counting_variance(model, column, s, column->spreads[s].size);
        if_unchanged += counting_variance(model, column, s, pooled);
    }
    return fmax(as_seen, if_unchanged);
}

/* Pools the sides, and the other columns. Where replicates differ in size it matters whether noise
 * grows as counts do or in proportion, so the worse is assumed. */
static void pooled_noise(const struct model *model, const struct column *column,
                         struct pdb_estimate *out)
{
    double typical = model->constant + model->slope * column->events;
    double pooled = pooled_size(model, column), proportional = 0;
    for (size_t s = 0; s < PDB_SIDES && column->events > 0; s++)
        proportional += proportional_variance(model, column, s, pooled) / column->events;
    out->df = column->df + model->df;
    double dispersion = (column->df * column->dispersion + model->df * typical) / out->df;
    out->variance = dispersion * fmax(counting_noise(model, column), proportional);
}

/* By how many standard deviations the column's own `variance` exceeds that of others of its size
 * (Wilson and Hilferty). */
static double excess_noise(const struct model *model, const struct column *column, double variance)
{
    double usual = 0, uncertainty = 0;
    for (size_t s = 0; s < PDB_SIDES; s++) {
        double size = column->spreads[s].size, df = freedom(&model->sides[s]);
        double side = model->constant * counting_variance(model, column, s, size) +
                      model->slope * proportional_variance(model, column, s, size);
        if (df >= 0.9) {
            usual += side;
            uncertainty += side * side / df;
        }
    }
    if (!(usual > 0))
        return INFINITY;
    double spread = 2 * uncertainty / (9 * usual * usual);
    return (cbrt(variance / usual) - 1 + spread) / sqrt(spread);
}

/* Pooling must not talk down noise that a column plainly has: a spike on the smaller side, or one
 * erratic function among steady ones. The more it would, the nearer this comes to Welch's test. */
static void allow_for_own_noise(const struct model *model, const struct column *column,
                                struct pdb_estimate *out)
{
    double variance = 0, uncertainty = 0;
    for (size_t s = 0; s < PDB_SIDES; s++) {
        double own = column->spreads[s].variance, df = freedom(&model->sides[s]);
        if (own > 0 && df >= 0.9) {
            variance += own;
            uncertainty += own * own / df;
        }
    }
    /* Chance alone often puts the one half as high again as the other. */
    double trust = fmin(1, (variance / out->variance - 1.5) / 0.5);
    /* It does far more to a cost that has grown, or on a side of two or three replicates. */
    if (trust > 0)
        trust = fmin(trust, (excess_noise(model, column, variance) - 1.5) / 0.5);
    if (!(trust > 0))
        return;
    /* A side of two replicates would leave one degree of freedom, on which nothing is ever found.
     */
    double df = fmax(variance * variance / uncertainty, fmin(column->df / 2, BORROWED_DF));
    out->df -= trust * fmax(0, out->df - df);
    out->variance += trust * (variance - out->variance);
}

/* Neighbours in time are not independent where a cost wanders. That must show on both sides: on
 * one alone it is a leak or a roll-out, which is part of the change. */
static void allow_for_wander(struct pdb_estimate *out)
{
    double baseline = out->wander[PDB_BASELINE];
    double new = out->wander[PDB_NEW] > 0 ? out->wander[PDB_NEW] : baseline;
    double mean = (baseline + new) / 2, least = fmin(baseline, new);
    if (mean < 2.2 || least < 1.3)
        return;
    out->variance *= fmin(mean, 3 * least);
    out->df = fmin(out->df, 2 * (PDB_STRETCHES - 1));
}

static struct pdb_estimate estimate(const struct model *model, const struct column *column)
{
    const struct pdb_spread *spreads = column->spreads;
    struct pdb_estimate out = {
        .cost = {spreads[PDB_BASELINE].cost, spreads[PDB_NEW].cost},
        .delta = pdb_difference(spreads[PDB_BASELINE].cost, spreads[PDB_NEW].cost),
        .wander = {spreads[PDB_BASELINE].wander, spreads[PDB_NEW].wander},
    };
    double counting = model->counted ? counting_noise(model, column) : 0;
    if (column->df + model->df > 0) {
        pooled_noise(model, column, &out);
        allow_for_own_noise(model, column, &out);
        allow_for_wander(&out);
        out.df = fmax(out.df, 1);
    } else if (model->counted && !model->layout->replication->measured) {
        out.df = INFINITY;
    } else {
        out.variance = out.df = out.p = out.q = NAN;
        return out;
    }
    if (counting > out.variance) {
        /* Counting noise is known exactly, so the more it dominates, the surer the variance. */
        out.df = out.variance > 0 ? out.df * pow(counting / out.variance, 2) : INFINITY;
        out.variance = counting;
    }
    /* Small counts have heavier tails than the curve, so one event is not counted as evidence. */
    double event = fmax(grain_of(model, column, PDB_BASELINE), grain_of(model, column, PDB_NEW));
    double evidence = fabs(out.delta) - (model->counted ? event * fmin(1, column->overlap) : 0);
    out.p = evidence > 0 ? pdb_t_tail(evidence / sqrt(out.variance), out.df) : 1;
    return out;
}

/* Growth and shrinkage are ranked apart, so that a real fall does not ease the way for a false
 * rise. */
static void add_q_values(struct pdb_arena *arena, struct pdb_estimate *estimates, size_t count,
                         size_t tests)
{
    double *p = PDB_RAW_ARRAY(arena, double, count);
    for (int grew = 0; grew < 2; grew++) {
        size_t n = 0;
        for (size_t i = 0; i < count; i++)
            if (!isnan(estimates[i].p) && (estimates[i].delta > 0) == grew)
                p[n++] = estimates[i].p;
        pdb_false_discovery(arena, p, n, tests);
        for (size_t i = count; i-- > 0;)
            if (!isnan(estimates[i].p) && (estimates[i].delta > 0) == grew)
                estimates[i].q = p[--n];
    }
}

struct pdb_estimate *pdb_compare(struct pdb_arena *arena, const struct pdb_layout *layout,
                                 const double *costs, size_t columns, size_t tests)
{
    struct pdb_estimate *out = PDB_RAW_ARRAY(arena, struct pdb_estimate, columns);
    struct pdb_arena *scratch = pdb_arena_child(arena);
    struct model model = {.layout = layout, .counted = layout->replication->grain[0] > 0};
    for (size_t s = 0; s < PDB_SIDES; s++) {
        model.sides[s] = pdb_side_layout(scratch, layout, s);
        model.grain[s] = model.counted ? layout->replication->grain[s] : 1;
    }
    struct column *measured = PDB_RAW_ARRAY(scratch, struct column, columns);
    for (size_t i = 0; i < columns; i++)
        measured[i] = measure(&model, costs + i, columns);
    fit_dispersion(scratch, &model, measured, columns);
    for (size_t i = 0; i < columns; i++)
        out[i] = estimate(&model, &measured[i]);
    add_q_values(scratch, out, columns, tests);
    pdb_arena_free(scratch);
    return out;
}

static void sum_by_side(const struct pdb_replication *replication, const double *values,
                        double *sums)
{
    sums[PDB_BASELINE] = sums[PDB_NEW] = 0;
    for (size_t i = 0; i < replication->count; i++)
        sums[i >= replication->sides[PDB_BASELINE].replicates] += values[i];
}

static struct pdb_estimate *compare_unweighted(struct pdb_arena *arena,
                                               const struct pdb_layout *layout, const double *costs,
                                               size_t columns)
{
    size_t count = layout->bins.count * columns;
    double *weighted = PDB_RAW_ARRAY(arena, double, count);
    for (size_t i = 0; i < count; i++)
        weighted[i] = costs[i] * layout->bins.at[i / columns].weight;
    return pdb_compare(arena, layout, weighted, columns, columns);
}

struct pdb_estimate *pdb_compare_shares(struct pdb_arena *arena,
                                        const struct pdb_replication *replication,
                                        const double *costs, size_t columns, const double *exposure,
                                        const double *whole)
{
    double sums[PDB_SIDES];
    sum_by_side(replication, exposure, sums);
    double weight = sums[PDB_BASELINE] / sums[PDB_NEW];
    struct pdb_layout layout = pdb_layout_plain(arena, replication, exposure, weight);
    for (size_t i = 0; i < layout.bins.count; i++)
        layout.bins.at[i].exposure *= layout.bins.at[i].weight;
    layout.by_cost = true;
    layout.whole[PDB_BASELINE] = (whole ? whole : sums)[PDB_BASELINE];
    layout.whole[PDB_NEW] = (whole ? whole : sums)[PDB_NEW] * weight;
    return compare_unweighted(arena, &layout, costs, columns);
}

struct pdb_rate_change pdb_compare_rates(struct pdb_arena *arena,
                                         const struct pdb_replication *replication,
                                         const double *costs, const double *exposure)
{
    struct pdb_rate_change out = {{0}, NAN, NAN, NAN, NAN, NAN, NAN};
    double cost[PDB_SIDES], basis[PDB_SIDES];
    sum_by_side(replication, costs, cost);
    sum_by_side(replication, exposure, basis);
    for (size_t s = 0; s < PDB_SIDES; s++)
        out.rate[s] = cost[s] / basis[s];
    double baseline = out.rate[PDB_BASELINE], new = out.rate[PDB_NEW];
    if (baseline == 0 || !isfinite(baseline) || !isfinite(new))
        return out;
    out.relative = pdb_difference(baseline, new) / baseline;
    if (!replication->measured)
        return out;

    /* With both sides brought to one size, the error is that of the log of their ratio. */
    bool logs = new / baseline > 0;
    const double *size = logs ? cost : basis;
    struct pdb_layout layout =
        pdb_layout_plain(arena, replication, exposure, size[PDB_BASELINE] / size[PDB_NEW]);
    struct pdb_estimate test = *compare_unweighted(arena, &layout, costs, 1);
    if (isnan(test.p))
        return out;
    out.error = sqrt(test.variance) / fabs(cost[PDB_BASELINE]);
    out.df = test.df;
    double centre = logs ? log1p(out.relative) : out.relative;
    double reach = pdb_t_critical(0.05, out.df) * out.error;
    out.low = logs ? expm1(centre - reach) : centre - reach;
    out.high = logs ? expm1(fmin(centre + reach, 700)) : centre + reach;
    out.p = centre == 0 ? 1 : pdb_t_tail(centre / out.error, out.df);
    return out;
}
