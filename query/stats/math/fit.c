#include "query/stats/math/fit.h"

#include <math.h>

#include "query/stats/math/distributions.h"

enum { HOURS = 24, MAX_SMOOTH = HOURS + 6 };

/* Takes out of `vector` all that the first `rows` rows of `basis` explain. */
static void project_out(const double *basis, size_t rows, double *vector, size_t count)
{
    for (const double *row = basis; row < basis + rows * count; row += count) {
        double along = pdb_dot(row, vector, count);
        for (size_t i = 0; i < count; i++)
            vector[i] -= along * row[i];
    }
}

/* Makes the row after the first `rows` orthonormal to them. Gives its length before that last
 * scaling; 0 if it adds nothing. */
static double add_row(double *basis, size_t rows, size_t count)
{
    double *row = basis + rows * count, before = pdb_dot(row, row, count);
    project_out(basis, rows, row, count);
    double length = sqrt(pdb_dot(row, row, count));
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

void pdb_refit(struct pdb_fit *fit, size_t last)
{
    size_t count = fit->timeline->count;
    memcpy(fit->residual, fit->values, count * sizeof *fit->residual);
    for (size_t k = 0; k < fit->steps; k++) {
        size_t at = fit->at[(last + 1 + k) % fit->steps];
        double *row = fit->basis + (fit->smooth + k) * count;
        for (size_t i = 0; i < count; i++)
            row[i] = i >= at ? sqrt(fit->timeline->weights[i]) : 0;
        fit->length = add_row(fit->basis, fit->smooth + k, count);
        fit->along = fit->length > 0 ? pdb_dot(row, fit->values, count) : 0;
    }
    project_out(fit->basis, fit->smooth + fit->steps, fit->residual, count);
    fit->error = pdb_dot(fit->residual, fit->residual, count);
}

double pdb_fit_freedom(const struct pdb_fit *fit)
{
    return (double)fit->timeline->count - (double)fit->smooth - (double)fit->steps;
}

/* The variance of a point, once one more step has explained `gain`. */
static double noise_after(const struct pdb_fit *fit, double gain)
{
    return fmax((fit->error - gain) / (pdb_fit_freedom(fit) - 1), fit->least_noise);
}

/* Where one more step would explain most; 0 if there is no room. */
static size_t best_step(const struct pdb_fit *fit, double *gain)
{
    size_t count = fit->timeline->count, rows = fit->smooth + fit->steps, best = 0;
    double along[MAX_SMOOTH + PDB_MAX_STEPS] = {0}, sum = 0, weight = 0;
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
    pdb_refit(fit, 0);
    while (fit->steps < PDB_MAX_STEPS && pdb_fit_freedom(fit) > 3) {
        size_t at = best_step(fit, &gain);
        /* One edge of a plateau explains little until the other is in. */
        if (at == 0 || gain <= noise_after(fit, gain) * step_price(fit) / 3)
            break;
        fit->at[fit->steps++] = at;
        pdb_refit(fit, fit->steps - 1);
    }
    for (size_t round = 0; round < 2; round++)
        for (size_t k = fit->steps; k-- > 0;) {
            remove_step(fit, k);
            pdb_refit(fit, 0);
            size_t at = best_step(fit, &gain);
            if (at > 0 && gain > noise_after(fit, gain) * step_price(fit))
                fit->at[fit->steps++] = at;
        }
    pdb_refit(fit, 0);
}

static struct pdb_fit fit_with(struct pdb_arena *arena, const struct pdb_timeline *timeline,
                               const double *values, double least_noise, size_t smooth)
{
    size_t count = timeline->count;
    struct pdb_fit fit = {timeline, values, least_noise, smooth};
    fit.basis = PDB_RAW_ARRAY(arena, double, (smooth + PDB_MAX_STEPS) * count);
    fit.residual = PDB_RAW_ARRAY(arena, double, count);
    memcpy(fit.basis, timeline->smooth, smooth * count * sizeof *fit.basis);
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

struct pdb_fit pdb_best_fit(struct pdb_arena *arena, const struct pdb_timeline *timeline,
                            const double *values, double least_noise)
{
    struct pdb_fit best = fit_with(arena, timeline, values, least_noise, 1);
    if (best.steps == 0 && timeline->smooth_count <= 2)
        return best;
    /* With a trend, with one harmonic, with two, and with all there is. */
    for (size_t smooth = 2; smooth <= timeline->smooth_count + 1; smooth += 2) {
        if (smooth > 6 && smooth < timeline->smooth_count)
            continue;
        struct pdb_fit fit =
            fit_with(arena, timeline, values, least_noise, PDB_MIN(smooth, timeline->smooth_count));
        if (demerit(&fit) < demerit(&best))
            best = fit;
    }
    return best;
}
