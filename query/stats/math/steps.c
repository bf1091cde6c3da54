#include "query/stats/math/steps.h"

#include <math.h>

#include "query/stats/math/constants.h"
#include "query/stats/math/distributions.h"

static double median_of(const double *values, size_t from, size_t to)
{
    double window[2 * PDB_STEP_MARGIN + 1];
    memcpy(window, values + from, (to - from) * sizeof *window);
    return pdb_median(window, to - from);
}

/* The values, weighted. One far from the median of its neighbours is a spike, and becomes that
 * median; an edge is left alone. */
static double *without_spikes(struct pdb_arena *arena, const struct pdb_timeline *timeline,
                              const double *values, double least_noise)
{
    size_t count = timeline->count, reach = PDB_STEP_MARGIN - 1;
    double *out = PDB_RAW_ARRAY(arena, double, count);
    for (size_t i = 1; i < count; i++)
        out[i - 1] = fabs(values[i] - values[i - 1]);
    /* The median jump between normal neighbours is 0.95 standard deviations. */
    double deviation = fmax(pdb_median(out, count - 1) / 0.95, sqrt(least_noise));
    for (size_t i = 0; i < count; i++) {
        size_t from = PDB_MIN(i - PDB_MIN(i, reach), count - 2 * reach - 1);
        double median = median_of(values, from, from + 2 * reach + 1),
               root = sqrt(timeline->weights[i]);
        out[i] =
            root * (fabs(values[i] - median) * root > PDB_SPIKE_Z * deviation ? median : values[i]);
    }
    return out;
}

/* How many times more a mean of residuals varies than if they were independent. */
static double persistence(const struct pdb_fit *fit)
{
    size_t count = fit->timeline->count;
    if (fit->error <= 0)
        return 1;
    double lagged = pdb_dot(fit->residual, fit->residual + 1, count - 1) / fit->error;
    /* The fit has soaked up some of it. */
    double rho = fmin(lagged + (double)(1 + 2 * fit->steps) / (double)count, 0.95);
    return lagged > 0 ? (1 + rho) / (1 - rho) : 1;
}

/* How far the mean of `reach` points from `at` is above that of those before. */
static double jump_at(const double *values, size_t at, size_t reach)
{
    double rise = 0;
    for (size_t i = 0; i < reach; i++)
        rise += values[at + i] - values[at - 1 - i];
    return rise / (double)reach;
}

static double usual_jump(const double *values, size_t count, size_t reach, double *scratch)
{
    size_t n = 0;
    for (size_t at = reach; at + reach <= count; at++)
        scratch[n++] = fabs(jump_at(values, at, reach));
    return pdb_median(scratch, n) * sqrt((double)reach);
}

bool pdb_wanders(struct pdb_arena *arena, const double *values, size_t count)
{
    double *scratch = PDB_RAW_ARRAY(arena, double, count);
    return usual_jump(values, count, PDB_MAX(2, count / 16), scratch) >
           sqrt(PDB_WANDER_OF_STEPS) * usual_jump(values, count, 1, scratch);
}

/* Steps can be fitted to a series that only wanders, and then soak up the evidence that it does. So
 * a step is also set against the jumps elsewhere in `rest`, from which it has been taken out. */
static double p_among_jumps(const struct pdb_fit *fit, const struct pdb_level_step *step,
                            const double *rest, double *scratch)
{
    size_t count = fit->timeline->count, reach = PDB_MAX(2, count / 16), n = 0;
    reach = PDB_MIN(reach, PDB_MIN(step->at, count - step->at));
    for (size_t at = reach; at + reach <= count; at++)
        scratch[n++] = fabs(jump_at(rest, at, reach));
    /* Their root mean square, less those so large that they must be other steps. */
    double limit = PDB_OTHER_STEP * pdb_median(scratch, n), squares = 0;
    while (scratch[n - 1] > limit)
        n--;
    for (size_t i = 0; i < n; i++)
        squares += scratch[i] * scratch[i];
    double usual = sqrt(squares / (double)n), windows = (double)count / (double)reach;
    double independent =
        2 * fmax(fit->error / pdb_fit_freedom(fit), fit->least_noise) / (double)reach;
    if (usual * usual < 1.5 * independent && !fit->timeline->wanders)
        return 0;
    return windows * pdb_t_tail((step->size + jump_at(rest, step->at, reach)) / usual, windows);
}

static void shift(double *values, size_t from, size_t count, double by)
{
    for (size_t i = from; i < count; i++)
        values[i] += by;
}

/* Largest first. One that stands is no longer part of what the next is set against. */
static void allow_for_wander(struct pdb_arena *arena, const struct pdb_fit *fit,
                             struct pdb_level_steps steps)
{
    size_t count = fit->timeline->count;
    double *rest = PDB_RAW_ARRAY(arena, double, count),
           *scratch = PDB_RAW_ARRAY(arena, double, count);
    for (size_t i = 0; i < count; i++)
        rest[i] = fit->residual[i] / sqrt(fit->timeline->weights[i]);
    for (size_t k = 0; k < steps.count; k++)
        shift(rest, steps.at[k].at, count, steps.at[k].size);
    /* A cycle is never fitted exactly, and what is left of it can look like small steps. */
    double low = INFINITY, high = -INFINITY;
    for (size_t i = 0; i < count; i++) {
        double smooth = fit->values[i] / sqrt(fit->timeline->weights[i]) - rest[i];
        low = fmin(low, smooth);
        high = fmax(high, smooth);
    }
    for (size_t k = 0; k < steps.count; k++)
        if (fit->smooth > 2 && fabs(steps.at[k].size) < PDB_STEP_OF_SWING * (high - low))
            steps.at[k].p = 1;
    bool done[PDB_MAX_STEPS] = {0};
    for (size_t round = 0; round < steps.count; round++) {
        struct pdb_level_step *step = NULL;
        for (size_t k = 0; k < steps.count; k++)
            if (!done[k] && (!step || fabs(steps.at[k].size) > fabs(step->size)))
                step = &steps.at[k];
        done[step - steps.at] = true;
        shift(rest, step->at, count, -step->size);
        step->p = fmin(1, fmax(step->p, p_among_jumps(fit, step, rest, scratch)));
        if (step->p > 1e-3)
            shift(rest, step->at, count, step->size);
    }
}

static int by_place(const void *a, const void *b, void *context)
{
    (void)context;
    return PDB_ORDER(*(const size_t *)a, *(const size_t *)b);
}

static struct pdb_level_steps test_steps(struct pdb_arena *arena, struct pdb_fit *fit)
{
    struct pdb_level_steps steps = {0};
    size_t count = fit->timeline->count;
    pdb_sort(fit->at, fit->steps, sizeof *fit->at, by_place, NULL);
    double inflation = persistence(fit);
    double variance = fmax(fit->error / pdb_fit_freedom(fit) * inflation, fit->least_noise);
    double df = fmax(2, pdb_fit_freedom(fit) / inflation);
    for (size_t k = 0; k < fit->steps; k++) {
        pdb_refit(fit, k);
        struct pdb_level_step step = {k ? fit->at[k - 1] : 0, fit->at[k],
                                      k + 1 < fit->steps ? fit->at[k + 1] : count,
                                      fit->length > 0 ? fit->along / fit->length : 0};
        step.p = fmin(1, pdb_t_tail(fit->along / sqrt(variance), df) * (double)count);

        PDB_PUSH(arena, steps, step);
    }

    return steps;
}

/* Neighbouring steps the same way, close together, are one roll-out. Its time is its largest
 * step's. */
static void join_roll_outs(struct pdb_level_steps *steps, size_t count)
{
    size_t kept = 0;
    for (size_t k = 0; k < steps->count; k++) {
        struct pdb_level_step step = steps->at[k], *last = &steps->at[kept - (kept > 0)];
        if (kept == 0 || step.size * last->size < 0 ||
            (double)(step.at - step.from) > PDB_ROLL_OUT * (double)count) {
            steps->at[kept++] = step;
            continue;
        }
        last->at = fabs(step.size) > fabs(last->size) ? step.at : last->at;
        last->to = step.to;
        last->size += step.size;
        last->p = fmin(last->p, step.p);
    }
    steps->count = kept;
}

/* Drops every run of steps that is soon back near the level from which it left. */
static void drop_passing(struct pdb_level_steps *steps, size_t count)
{
    size_t kept = 0;
    for (size_t k = 0; k < steps->count; k++) {
        double level = steps->at[k].size, peak = fabs(level);
        size_t back = 0;
        for (size_t j = k + 1;
             !back && j < steps->count &&
             (double)(steps->at[j].at - steps->at[k].at) <= PDB_PLATEAU * (double)count;
             j++) {
            level += steps->at[j].size;
            peak = fmax(peak, fabs(level));
            back = fabs(level) < peak / 2 ? j : 0;
        }
        if (back)
            k = back;
        else
            steps->at[kept++] = steps->at[k];
    }
    steps->count = kept;
}

static double level_of(const struct pdb_fit *fit, size_t from, size_t to)
{
    for (size_t i = from; i < to; i++)
        fit->residual[i] = fit->values[i] / sqrt(fit->timeline->weights[i]);
    return pdb_median(fit->residual + from, to - from);
}

/* Keeps the likely steps that the series itself shows, and not just the fit: as a change in its
 * median, or, where a daily cycle sways that, as a jump beyond the slope on both sides. */
static void keep_plain(const struct pdb_fit *fit, struct pdb_level_steps *steps)
{
    size_t kept = 0, count = fit->timeline->count;
    for (size_t k = 0; k < steps->count; k++)
        if (steps->at[k].p < PDB_STEP_Q)
            steps->at[kept++] = steps->at[k];
    steps->count = kept;
    kept = 0;
    for (size_t k = 0; k < steps->count; k++) {
        struct pdb_level_step step = steps->at[k];
        size_t at = step.at, reach = PDB_MIN(PDB_STEP_MARGIN, PDB_MIN(at, count - at) / 2);
        step.from = k > 0 ? steps->at[k - 1].at : 0;
        step.to = k + 1 < steps->count ? steps->at[k + 1].at : count;
        double rise = level_of(fit, at, step.to) - level_of(fit, step.from, at);
        if (fit->smooth > 2)
            rise = 1.5 * (level_of(fit, at, at + reach) - level_of(fit, at - reach, at)) -
                   0.5 * (level_of(fit, at + reach, at + 2 * reach) -
                          level_of(fit, at - 2 * reach, at - reach));

        if (rise / step.size > 0.5)
            steps->at[kept++] = step;
    }
    steps->count = kept;
}

struct pdb_level_steps pdb_find_steps(struct pdb_arena *arena, const struct pdb_timeline *timeline,
                                      const double *values, double least_noise)
{
    least_noise = fmax(least_noise, 1e-18);
    values = without_spikes(arena, timeline, values, least_noise);
    struct pdb_fit best = pdb_best_fit(arena, timeline, values, least_noise);
    struct pdb_level_steps steps = test_steps(arena, &best);
    join_roll_outs(&steps, timeline->count);
    allow_for_wander(arena, &best, steps);
    drop_passing(&steps, timeline->count);
    keep_plain(&best, &steps);
    return steps;
}
