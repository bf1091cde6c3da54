#include "query/stats/math/steps.h"

#include <math.h>

#include "query/stats/math/constants.h"
#include "query/stats/math/distributions.h"
#include "query/stats/math/wander.h"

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
        double median = median_of(values, from, from + 2 * reach + 1), root = timeline->roots[i];
        out[i] =
            root * (fabs(values[i] - median) * root > PDB_SPIKE_Z * deviation ? median : values[i]);
    }
    return out;
}

static int by_place(const void *a, const void *b, void *context)
{
    (void)context;
    return PDB_ORDER(*(const size_t *)a, *(const size_t *)b);
}

static bool is_deploy(const struct pdb_timeline *timeline, size_t at)
{
    return timeline->deploys && timeline->deploys[at] && at >= PDB_STEP_MARGIN &&
           at + PDB_STEP_MARGIN <= timeline->count;
}

static bool is_near_step(const struct pdb_fit *fit, size_t at)
{
    for (size_t k = 0; k < fit->steps; k++)
        if (at <= fit->at[k] + 1 && fit->at[k] <= at + 1)
            return true;
    return false;
}

/* The fit's steps, as they are and as roll-outs; and the deploys, or of many those near a step. */
static size_t list_ramps(struct pdb_fit *fit, struct pdb_ramp *ramps)
{
    const struct pdb_timeline *timeline = fit->timeline;
    size_t count = 0, deploys = 0, points = timeline->count;
    for (size_t at = 0; at < points; at++)
        deploys += is_deploy(timeline, at);
    pdb_sort(fit->at, fit->steps, sizeof *fit->at, by_place, NULL);
    for (size_t k = 0, first = 0; k < fit->steps; k++) {
        size_t at = fit->at[k];
        if (!is_deploy(timeline, at))
            ramps[count++] = (struct pdb_ramp){at, at, (double)points};
        while ((double)(at - fit->at[first]) > PDB_ROLL_OUT * (double)points)
            first++;
        double tries = PDB_ROLL_OUT * (double)(points * points);
        if (first < k)
            ramps[count++] = (struct pdb_ramp){fit->at[first], at, tries};
    }
    for (size_t at = points; at-- > 0 && count + 1 < PDB_MAX_RAMPS;)
        if (is_deploy(timeline, at) && (deploys <= PDB_MAX_STEPS || is_near_step(fit, at)))
            ramps[count++] = (struct pdb_ramp){at, at, (double)deploys};
    if (count > 0) /* a trend is the rival of them all */
        ramps[count++] = (struct pdb_ramp){0, points - 1, 1};
    return count;
}

/* Steps the same way, close together, are one roll-out, unless each has its deploy. */
static bool continues(const struct pdb_timeline *timeline, const struct pdb_level_step *last,
                      const struct pdb_ramp *ramp)
{
    bool announced = is_deploy(timeline, last->at) || is_deploy(timeline, ramp->first);
    double reach = announced ? PDB_STEP_MARGIN - 1 : PDB_ROLL_OUT * (double)timeline->count;
    return ramp->first <= last->settled ||
           (ramp->size * last->size > 0 && (double)(ramp->first - last->settled) <= reach);
}

static struct pdb_level_steps test_steps(struct pdb_arena *arena, struct pdb_fit *fit)
{
    struct pdb_level_steps steps = {0};
    struct pdb_ramp ramps[PDB_MAX_RAMPS];
    size_t count = pdb_test_ramps(arena, fit, ramps, list_ramps(fit, ramps));
    pdb_sort(ramps, count, sizeof *ramps, by_place, NULL);
    for (const struct pdb_ramp *ramp = ramps; ramp < ramps + count; ramp++) {
        if (ramp->first == 0) {
            steps.trend = (struct pdb_level_step){.size = ramp->size, ramp->p};
            continue;
        }
        struct pdb_level_step *last = steps.count ? &steps.at[steps.count - 1] : NULL;
        if (!last || !continues(fit->timeline, last, ramp)) {
            PDB_PUSH(arena, steps,
                     (struct pdb_level_step){
                         .at = ramp->first, .settled = ramp->last, ramp->size, ramp->p});
            continue;
        }
        last->settled = PDB_MAX(last->settled, ramp->last);
        last->size += ramp->size;
        last->p = fmin(last->p, ramp->p);
    }
    return steps;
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
        fit->residual[i] = fit->values[i] / fit->timeline->roots[i];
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
        size_t at = step.at, end = step.settled;
        size_t reach = PDB_MIN(PDB_STEP_MARGIN, PDB_MIN(at, count - end) / 2);
        step.from = k > 0 ? steps->at[k - 1].settled : 0;
        step.to = k + 1 < steps->count ? steps->at[k + 1].at : count;
        double rise = level_of(fit, end, step.to) - level_of(fit, step.from, at);
        if (fit->smooth > 2 && !(rise / step.size > 0.5))
            rise = 1.5 * (level_of(fit, end, end + reach) - level_of(fit, at - reach, at)) -
                   0.5 * (level_of(fit, end + reach, end + 2 * reach) -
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
    drop_passing(&steps, timeline->count);
    keep_plain(&best, &steps);
    return steps;
}
