#include "query/stats/math/fit.h"

#include <math.h>

#include "query/stats/math/distributions.h"

void pdb_project_out(const double *basis, size_t rows, double *vector, size_t count)
{
    for (const double *row = basis; row < basis + rows * count; row += count) {
        double along = pdb_dot(row, vector, count);
        size_t i = 0;
        for (; i + 2 <= count; i += 2) { /* in pairs, which compile to one operation */
            double first = vector[i] - along * row[i], second = vector[i + 1] - along * row[i + 1];
            vector[i] = first;
            vector[i + 1] = second;
        }
        if (i < count)
            vector[i] -= along * row[i];
    }
}

double pdb_add_row(double *basis, size_t rows, size_t count)
{
    double *row = basis + rows * count, before = pdb_dot(row, row, count);
    pdb_project_out(basis, rows, row, count);
    double length = sqrt(pdb_dot(row, row, count));
    double scale = length * length > 1e-9 * before ? 1 / length : 0;
    for (size_t i = 0; i < count; i++)
        row[i] *= scale;
    return scale > 0 ? length : 0;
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
    size_t terms = days >= 1.9 ? PDB_MAX_SMOOTH : days >= 0.5 ? 6 : days >= 0.125 ? 4 : 2, rows = 0;
    if ((double)count < 12 * days)
        terms = 2; /* too sparse to show a daily cycle */
    double *smooth = PDB_RAW_ARRAY(arena, double, terms *count);
    double *roots = PDB_RAW_ARRAY(arena, double, count);
    for (size_t i = 0; i < count; i++)
        roots[i] = sqrt(weights[i]);
    for (size_t term = 0; term < terms && (rows < 2 || rows < count / 3); term++) {
        /* Beside the hours of the day, it would be the same as a step each midnight. */
        if (term == 1 && terms == PDB_MAX_SMOOTH)
            continue;
        for (size_t i = 0; i < count; i++)
            smooth[rows * count + i] =
                roots[i] * smooth_term(term, times[i], (double)times[i] - (double)times[0]);
        rows += pdb_add_row(smooth, rows, count) > 0;
    }
    return (struct pdb_timeline){
        count, times, weights, roots, smooth, rows, terms < PDB_MAX_SMOOTH};
}

/* Fits one more step, at `at`, beside the first `k`. */
static void add_step(struct pdb_fit *fit, size_t k, size_t at)
{
    size_t count = fit->timeline->count;
    double *row = fit->basis + (fit->smooth + k) * count;
    for (size_t i = 0; i < count; i++)
        row[i] = i >= at ? fit->timeline->roots[i] : 0;
    pdb_add_row(fit->basis, fit->smooth + k, count);
    pdb_project_out(row, 1, fit->residual, count);
    fit->error = pdb_dot(fit->residual, fit->residual, count);
}

static void refit(struct pdb_fit *fit)
{
    size_t count = fit->timeline->count;
    memcpy(fit->residual, fit->rough, count * sizeof *fit->residual);
    fit->error = pdb_dot(fit->residual, fit->residual, count);
    for (size_t k = 0; k < fit->steps; k++)
        add_step(fit, k, fit->at[k]);
}

static double freedom_of(const struct pdb_fit *fit)
{
    return (double)fit->timeline->count - (double)fit->smooth - (double)fit->steps;
}

/* The variance of a point, once one more step has explained `gain`. */
static double noise_after(const struct pdb_fit *fit, double gain)
{
    return fmax((fit->error - gain) / (freedom_of(fit) - 1), fit->least_noise);
}

/* Where one more step would explain most; 0 if there is no room. */
static size_t best_step(const struct pdb_fit *fit, double *gain)
{
    size_t count = fit->timeline->count, rows = fit->smooth + fit->steps, best = 0;
    double along[PDB_MAX_SMOOTH + PDB_MAX_STEPS] = {0}, sum = 0, weight = 0;
    *gain = 0;
    for (size_t i = count; i-- > PDB_STEP_MARGIN;) {
        double root = fit->timeline->roots[i], explained = 0;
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
static double step_price(const struct pdb_fit *fit)
{
    return 4 + 2 * log((double)fit->timeline->count);
}

static void remove_step(struct pdb_fit *fit, size_t k)
{
    fit->steps--;
    memmove(&fit->at[k], &fit->at[k + 1], (fit->steps - k) * sizeof *fit->at);
}

/* Adds steps one by one, then puts each where it best fits beside the others, or drops it. */
static void fit_steps(struct pdb_fit *fit)
{
    double gain;
    refit(fit);
    while (fit->steps < PDB_MAX_STEPS && freedom_of(fit) > 3) {
        size_t at = best_step(fit, &gain);
        /* One edge of a plateau explains little until the other is in. */
        if (at == 0 || gain <= noise_after(fit, gain) * step_price(fit) / 3)
            break;
        fit->at[fit->steps++] = at;
        add_step(fit, fit->steps - 1, at);
    }
    for (size_t k = fit->steps; k-- > 0;) {
        remove_step(fit, k);
        refit(fit);
        size_t at = best_step(fit, &gain);
        if (at > 0 && gain > noise_after(fit, gain) * step_price(fit))
            fit->at[fit->steps++] = at;
    }
    refit(fit);
}

static struct pdb_fit fit_with(struct pdb_arena *arena, const struct pdb_timeline *timeline,
                               const double *values, double least_noise, size_t smooth)
{
    size_t count = timeline->count;
    struct pdb_fit fit = {timeline, values, least_noise, smooth};
    fit.basis = PDB_RAW_ARRAY(arena, double, (smooth + PDB_MAX_STEPS) * count);
    fit.residual = PDB_RAW_ARRAY(arena, double, count);
    memcpy(fit.basis, timeline->smooth, smooth * count * sizeof *fit.basis);
    fit.rough = pdb_copy(arena, values, count, sizeof *values);
    pdb_project_out(fit.basis, smooth, fit.rough, count);
    fit_steps(&fit);
    return fit;
}

/* Lower is better: Schwarz's criterion, in which a step also pays for its place. */
static double demerit(const struct pdb_fit *fit)
{
    double count = (double)fit->timeline->count;
    double variance = fmax(fit->error / count, fit->least_noise);
    return count * log(variance) + fit->error / variance + (double)fit->smooth * log(count) +
           (double)fit->steps * step_price(fit);
}

/* Whether the hours of the day explain more of what the smooth terms leave than chance would. */
static bool follows_the_hour(struct pdb_arena *arena, const struct pdb_fit *fit)
{
    size_t count = fit->timeline->count, rows = fit->timeline->smooth_count - fit->smooth;
    double *rest = pdb_copy(arena, fit->residual, count, sizeof *rest);
    pdb_project_out(fit->timeline->smooth + fit->smooth * count, rows, rest, count);
    return pdb_dot(rest, rest, count) < fit->error * exp(-1.5 * (double)rows / (double)count) ||
           fit->steps == PDB_MAX_STEPS;
}

struct pdb_fit pdb_best_fit(struct pdb_arena *arena, const struct pdb_timeline *timeline,
                            const double *values, double least_noise)
{
    struct pdb_fit best = fit_with(arena, timeline, values, least_noise, 1);
    if (best.steps == 0 && timeline->smooth_count <= 2)
        return best;
    /* With the trend if there is one, with one harmonic, with two, and with all there is. */
    size_t first = timeline->trends ? 2 : 3;
    for (size_t smooth = first; smooth <= timeline->smooth_count + 1; smooth += 2) {
        if (smooth > 6 && (smooth < timeline->smooth_count || !follows_the_hour(arena, &best)))
            continue;
        struct pdb_fit fit =
            fit_with(arena, timeline, values, least_noise, PDB_MIN(smooth, timeline->smooth_count));
        if (demerit(&fit) < demerit(&best))
            best = fit;
    }
    return best;
}
