#include "query/stats/steps.h"

#include <math.h>

#include "query/stats/distributions.h"

enum { MAX_STEPS = 8, HOURS = 24, MAX_SMOOTH = HOURS + 6 };

static double dot(const double *a, const double *b, size_t count)
{
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += a[i] * b[i];
    return sum;
}

/* Takes out of `vector` all that the first `rows` rows of `basis` explain. */
static void project_out(const double *basis, size_t rows, double *vector, size_t count)
{
    for (const double *row = basis; row < basis + rows * count; row += count) {
        double along = dot(row, vector, count);
        for (size_t i = 0; i < count; i++)
            vector[i] -= along * row[i];
    }
}

/* Makes the row after the first `rows` orthonormal to them. Gives its length before that last
 * scaling; 0 if it adds nothing. */
static double add_row(double *basis, size_t rows, size_t count)
{
    double *row = basis + rows * count, before = dot(row, row, count);
    project_out(basis, rows, row, count);
    double length = sqrt(dot(row, row, count));
    if (length * length <= 1e-9 * before)
        return 0;
    for (size_t i = 0; i < count; i++)
        row[i] /= length;
    return length;
}

/* The constant, a trend, two harmonics of the day, and then each hour of the day. */
static double smooth_term(size_t term, int64_t time, double since_start)
{
    int64_t of_day = time - pdb_time_floor(time, PDB_DAY);
    double angle = 2 * M_PI * (double)of_day / PDB_DAY;
    if (term < 2)
        return term ? since_start / PDB_DAY : 1;
    if (term < 6)
        return (term % 2 ? sin : cos)(term < 4 ? angle : 2 * angle);
    return (size_t)(of_day / PDB_HOUR) == term - 6;
}

struct pdb_timeline pdb_timeline(struct pdb_arena *arena, const int64_t *times,
                                 const double *weights, size_t count)
{
    double span = (double)times[count - 1] - (double)times[0], days = span / PDB_DAY;
    size_t terms = days >= 1.9 ? MAX_SMOOTH : days >= 0.5 ? 6 : days >= 0.125 ? 4 : 2, rows = 0;
    if ((double)count < 12 * days)
        terms = 2; /* too sparse to show a daily cycle */
    double *smooth = PDB_RAW_ARRAY(arena, double, terms *count);
    for (size_t term = 0; term < terms && (rows < 2 || rows < count / 3); term++) {
        for (size_t i = 0; i < count; i++)
            smooth[rows * count + i] =
                sqrt(weights[i]) * smooth_term(term, times[i], (double)times[i] - (double)times[0]);
        rows += add_row(smooth, rows, count) > 0;
    }
    return (struct pdb_timeline){count, times, weights, smooth, rows};
}

/* A least-squares fit of some smooth terms and some steps. All vectors are weighted. */
struct fit {
    const struct pdb_timeline *timeline;
    const double *values;
    double least_noise;
    size_t smooth, steps, at[MAX_STEPS];
    double *basis, *residual;
    double error;         /* the sum of squared residuals */
    double along, length; /* of the last step: its size is their ratio */
};

/* Fits the steps in `at` afresh, but for the one at index `last` last of all. */
static void refit(struct fit *fit, size_t last)
{
    size_t count = fit->timeline->count;
    memcpy(fit->residual, fit->values, count * sizeof *fit->residual);
    for (size_t k = 0; k < fit->steps; k++) {
        size_t at = fit->at[(last + 1 + k) % fit->steps];
        double *row = fit->basis + (fit->smooth + k) * count;
        for (size_t i = 0; i < count; i++)
            row[i] = i >= at ? sqrt(fit->timeline->weights[i]) : 0;
        fit->length = add_row(fit->basis, fit->smooth + k, count);
        fit->along = fit->length > 0 ? dot(row, fit->values, count) : 0;
    }
    project_out(fit->basis, fit->smooth + fit->steps, fit->residual, count);
    fit->error = dot(fit->residual, fit->residual, count);
}

static double freedom(const struct fit *fit)
{
    return (double)fit->timeline->count - (double)fit->smooth - (double)fit->steps;
}

/* The variance of a point, once one more step has explained `gain`. */
static double noise_after(const struct fit *fit, double gain)
{
    return fmax((fit->error - gain) / (freedom(fit) - 1), fit->least_noise);
}

/* Where one more step would explain most; 0 if there is no room. */
static size_t best_step(const struct fit *fit, double *gain)
{
    size_t count = fit->timeline->count, rows = fit->smooth + fit->steps, best = 0;
    double along[MAX_SMOOTH + MAX_STEPS] = {0}, sum = 0, weight = 0;
    *gain = 0;
    for (size_t i = count; i-- > PDB_STEP_MARGIN;) {
        double root = sqrt(fit->timeline->weights[i]), explained = 0;
        sum += root * fit->residual[i];
        weight += root * root;
        for (size_t row = 0; row < rows; row++) {
            along[row] += root * fit->basis[row * count + i];
            explained += along[row] * along[row];
        }
        bool fits = i + PDB_STEP_MARGIN <= count && weight - explained > 1e-6;
        for (size_t k = 0; k < fit->steps; k++)
            fits &= i + PDB_STEP_MARGIN <= fit->at[k] || fit->at[k] + PDB_STEP_MARGIN <= i;
        if (fits && sum * sum / (weight - explained) > *gain) {
            *gain = sum * sum / (weight - explained);
            best = i;
        }
    }
    return best;
}

/* What a step must explain, in units of noise, to pay for having been looked for. */
static double step_price(const struct fit *fit)
{
    return 4 + 2 * log((double)fit->timeline->count);
}

static void remove_step(struct fit *fit, size_t k)
{
    fit->steps--;
    memmove(&fit->at[k], &fit->at[k + 1], (fit->steps - k) * sizeof *fit->at);
}

/* Adds steps one by one, then puts each where it best fits beside the others, or drops it. */
static void fit_steps(struct fit *fit)
{
    double gain;
    refit(fit, 0);
    while (fit->steps < MAX_STEPS && freedom(fit) > 3) {
        size_t at = best_step(fit, &gain);
        /* One edge of a plateau explains little until the other is in. */
        if (at == 0 || gain <= noise_after(fit, gain) * step_price(fit) / 3)
            break;
        fit->at[fit->steps++] = at;
        refit(fit, fit->steps - 1);
    }
    for (size_t round = 0; round < 2; round++)
        for (size_t k = fit->steps; k-- > 0;) {
            remove_step(fit, k);
            refit(fit, 0);
            size_t at = best_step(fit, &gain);
            if (at > 0 && gain > noise_after(fit, gain) * step_price(fit))
                fit->at[fit->steps++] = at;
        }
    refit(fit, 0);
}

static struct fit fit_with(struct pdb_arena *arena, const struct pdb_timeline *timeline,
                           const double *values, double least_noise, size_t smooth)
{
    size_t count = timeline->count;
    struct fit fit = {timeline, values, least_noise, smooth};
    fit.basis = PDB_RAW_ARRAY(arena, double, (smooth + MAX_STEPS) * count);
    fit.residual = PDB_RAW_ARRAY(arena, double, count);
    memcpy(fit.basis, timeline->smooth, smooth * count * sizeof *fit.basis);
    fit_steps(&fit);
    return fit;
}

/* Lower is better: Schwarz's criterion, in which a step also pays for its place. */
static double demerit(const struct fit *fit)
{
    double count = (double)fit->timeline->count;
    double variance = fmax(fit->error / count, fit->least_noise);
    return count * log(variance) + fit->error / variance + (double)fit->smooth * log(count) +
           (double)fit->steps * step_price(fit);
}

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
        out[i] = root * (fabs(values[i] - median) * root > 5 * deviation ? median : values[i]);
    }
    return out;
}

/* How many times more a mean of residuals varies than if they were independent. */
static double persistence(const struct fit *fit)
{
    size_t count = fit->timeline->count;
    if (fit->error <= 0)
        return 1;
    double lagged = dot(fit->residual, fit->residual + 1, count - 1) / fit->error;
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

/* Steps can be fitted to a series that only wanders, and then soak up the evidence that it does. So
 * a step is also set against the jumps elsewhere in `rest`, from which it has been taken out. */
static double p_among_jumps(const struct fit *fit, const struct pdb_level_step *step,
                            const double *rest, double *scratch)
{
    size_t count = fit->timeline->count, reach = PDB_MAX(2, count / 16), n = 0;
    reach = PDB_MIN(reach, PDB_MIN(step->at, count - step->at));
    for (size_t at = reach; at + reach <= count; at++)
        scratch[n++] = fabs(jump_at(rest, at, reach));
    /* Their root mean square, less those so large that they must be other steps. */
    double limit = 6 * pdb_median(scratch, n), squares = 0;
    while (scratch[n - 1] > limit)
        n--;
    for (size_t i = 0; i < n; i++)
        squares += scratch[i] * scratch[i];
    double usual = sqrt(squares / (double)n), windows = (double)count / (double)reach;
    double independent = 2 * fmax(fit->error / freedom(fit), fit->least_noise) / (double)reach;
    if (usual * usual < 1.5 * independent)
        return 0;
    return windows * pdb_t_tail((step->size + jump_at(rest, step->at, reach)) / usual, windows);
}

static void shift(double *values, size_t from, size_t count, double by)
{
    for (size_t i = from; i < count; i++)
        values[i] += by;
}

/* Largest first. One that stands is no longer part of what the next is set against. */
static void allow_for_wander(struct pdb_arena *arena, const struct fit *fit,
                             struct pdb_level_steps steps)
{
    size_t count = fit->timeline->count;
    double *rest = PDB_RAW_ARRAY(arena, double, count),
           *scratch = PDB_RAW_ARRAY(arena, double, count);
    for (size_t i = 0; i < count; i++)
        rest[i] = fit->residual[i] / sqrt(fit->timeline->weights[i]);
    for (size_t k = 0; k < steps.count; k++)
        shift(rest, steps.at[k].at, count, steps.at[k].size);
    bool done[MAX_STEPS] = {0};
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

static struct pdb_level_steps test_steps(struct pdb_arena *arena, struct fit *fit)
{
    struct pdb_level_steps steps = {0};
    size_t count = fit->timeline->count;
    pdb_sort(fit->at, fit->steps, sizeof *fit->at, by_place, NULL);
    double inflation = persistence(fit);
    double variance = fmax(fit->error / freedom(fit) * inflation, fit->least_noise);
    double df = fmax(2, freedom(fit) / inflation);
    for (size_t k = 0; k < fit->steps; k++) {
        refit(fit, k);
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
        if (kept == 0 || step.size * last->size < 0 || step.at - step.from > count / 10) {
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
             !back && j < steps->count && steps->at[j].at - steps->at[k].at <= count / 4; j++) {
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

static double level_of(const struct fit *fit, size_t from, size_t to)
{
    for (size_t i = from; i < to; i++)
        fit->residual[i] = fit->values[i] / sqrt(fit->timeline->weights[i]);
    return pdb_median(fit->residual + from, to - from);
}

/* Keeps the likely steps that the series itself shows, and not just the fit: as a change in its
 * median, or, where a daily cycle sways that, as a jump beyond the slope on both sides. */
static void keep_plain(const struct fit *fit, struct pdb_level_steps *steps)
{
    size_t kept = 0, count = fit->timeline->count;
    for (size_t k = 0; k < steps->count; k++)
        if (steps->at[k].p < 0.01)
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
    struct fit best = fit_with(arena, timeline, values, least_noise, 1);
    if (best.steps == 0 && timeline->smooth_count <= 2)
        return (struct pdb_level_steps){0};
    /* With a trend, with one harmonic, with two, and with all there is. */
    for (size_t smooth = 2; smooth <= timeline->smooth_count + 1; smooth += 2) {
        if (smooth > 6 && smooth < timeline->smooth_count)
            continue;
        struct fit fit =
            fit_with(arena, timeline, values, least_noise, PDB_MIN(smooth, timeline->smooth_count));
        if (demerit(&fit) < demerit(&best))
            best = fit;
    }
    struct pdb_level_steps steps = test_steps(arena, &best);
    join_roll_outs(&steps, timeline->count);
    allow_for_wander(arena, &best, steps);
    drop_passing(&steps, timeline->count);
    keep_plain(&best, &steps);
    return steps;
}
