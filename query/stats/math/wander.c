#include "query/stats/math/wander.h"

#include <math.h>

#include "query/stats/math/distributions.h"

/* In points: how long the wander remembers. And what it adds at each, over the white noise. */
static const double memories[] = {2, 8, 64}, strengths[] = {0.02, 0.15, 1, 8, 60};
enum { MODELS = 1 + PDB_COUNT(memories) * PDB_COUNT(strengths) };

/* The series as one model of the noise sees it, with the smooth terms taken out. */
struct model {
    double products[PDB_MAX_RAMPS + 1][PDB_MAX_RAMPS + 1]; /* of the values, then of each ramp */
    double demerit;                                        /* the logs of its determinants */
};

/* Kalman's filter: each row becomes its surprises, which are independent and of one size. */
static double whiten(const struct pdb_timeline *timeline, double memory, double strength,
                     const double *rows, size_t row_count, double *out)
{
    size_t count = timeline->count;
    double span = fmax((double)timeline->times[count - 1] - (double)timeline->times[0], 1);
    double spread = strength / (1 - exp(-2 / memory)), doubt = spread, determinant = 0;
    double expected[PDB_MAX_SMOOTH + PDB_MAX_RAMPS + 1] = {0};
    double kept = 1, last_gap = 0;
    for (size_t i = 0; i < count; i++) {
        double gap = i ? (double)timeline->times[i] - (double)timeline->times[i - 1] : 0;
        kept = gap == last_gap ? kept : exp(-gap * (double)count / span / memory);
        last_gap = gap;
        doubt = kept * kept * doubt + spread * (1 - kept * kept);
        double variance = doubt + 1 / timeline->weights[i], scale = 1 / sqrt(variance);
        double gain = doubt / variance;
        for (size_t row = 0; row < row_count; row++) {
            double surprise = rows[row * count + i] - kept * expected[row];
            expected[row] = kept * expected[row] + gain * surprise;
            out[row * count + i] = surprise * scale;
        }
        doubt *= 1 - gain;
        determinant += log(variance);
    }
    return determinant;
}

/* Unweighted: the smooth terms, the values, and the ramps. */
static double *rows_of(struct pdb_arena *arena, const struct pdb_fit *fit,
                       const struct pdb_ramp *ramps, size_t ramp_count)
{
    size_t count = fit->timeline->count;
    double *rows = PDB_RAW_ARRAY(arena, double, (fit->smooth + 1 + ramp_count) * count);
    for (size_t i = 0; i < count; i++) {
        double root = fit->timeline->roots[i], *at = rows + i;
        for (size_t row = 0; row < fit->smooth; row++, at += count)
            *at = fit->timeline->smooth[row * count + i] / root;
        *at = fit->values[i] / root;
        for (const struct pdb_ramp *ramp = ramps; ramp < ramps + ramp_count; ramp++)
            *(at += count) = i < ramp->first   ? 0
                             : i >= ramp->last ? 1
                                               : (double)(i + 1 - ramp->first) /
                                                     (double)(ramp->last + 1 - ramp->first);
    }
    return rows;
}

static struct model *models_of(struct pdb_arena *arena, const struct pdb_fit *fit,
                               const struct pdb_ramp *ramps, size_t ramp_count)
{
    size_t count = fit->timeline->count, row_count = fit->smooth + 1 + ramp_count;
    const double *rows = rows_of(arena, fit, ramps, ramp_count);
    double *white = PDB_RAW_ARRAY(arena, double, row_count *count);
    double *own = white + fit->smooth * count;
    struct model *models = PDB_RAW_ARRAY(arena, struct model, MODELS);
    for (size_t m = 0; m < MODELS; m++) {
        double strength = m ? strengths[(m - 1) / PDB_COUNT(memories)] : 0;
        models[m].demerit =
            (m ? PDB_WANDER_PRICE : 0) + whiten(fit->timeline, memories[m % PDB_COUNT(memories)],
                                                strength, rows, row_count, white);
        for (size_t row = 0; row < fit->smooth; row++)
            models[m].demerit += 2 * log(fmax(pdb_add_row(white, row, count), 1e-150));
        for (size_t a = 0; a <= ramp_count; a++) {
            pdb_project_out(white, fit->smooth, own + a * count, count);
            for (size_t b = 0; b <= a; b++)
                models[m].products[a][b] = models[m].products[b][a] =
                    pdb_dot(own + a * count, own + b * count, count);
        }
    }
    return models;
}

struct outcome {
    double demerit; /* twice the log of the likelihood, negated */
    double size;    /* of the last ramp */
};

/* Least squares for the ramps in `chosen`, by elimination. */
static struct outcome fit_by(const struct pdb_fit *fit, const struct model *model,
                             const size_t *chosen, size_t count)
{
    double a[PDB_MAX_STEPS + 1][PDB_MAX_STEPS + 1], size = 0;
    for (size_t i = 0; i <= count; i++)
        for (size_t j = 0; j <= i; j++)
            a[i][j] = model->products[i < count ? chosen[i] + 1 : 0][j < count ? chosen[j] + 1 : 0];
    for (size_t k = 0; k < count; k++) {
        bool adds = a[k][k] > 1e-9 * model->products[chosen[k] + 1][chosen[k] + 1];
        size = adds ? a[count][k] / a[k][k] : 0;
        for (size_t i = k + 1; i <= count && adds; i++)
            for (size_t j = k + 1; j <= i; j++)
                a[i][j] -= a[i][k] * a[j][k] / a[k][k];
    }
    double error = fmax(a[count][count], 1e-12 * model->products[0][0]);
    double points = (double)(fit->timeline->count - fit->smooth);
    double variance = fmax(error / points, fit->least_noise);
    return (struct outcome){model->demerit + points * log(variance) + error / variance, size};
}

static struct outcome best_by(const struct pdb_fit *fit, const struct model *models,
                              const size_t *chosen, size_t count)
{
    struct outcome best = {INFINITY};
    for (size_t m = 0; m < MODELS; m++) {
        struct outcome outcome = fit_by(fit, &models[m], chosen, count);
        best = outcome.demerit < best.demerit ? outcome : best;
    }
    return best;
}

/* Adds ramps while one explains more than picking it from its tries would. */
static size_t choose(const struct pdb_fit *fit, const struct model *models,
                     const struct pdb_ramp *ramps, size_t ramp_count, size_t *chosen)
{
    size_t count = 0;
    for (; count < PDB_MAX_STEPS && fit->smooth + count + 3 < fit->timeline->count; count++) {
        double least = best_by(fit, models, chosen, count).demerit - PDB_WANDER_PRICE;
        size_t best = ramp_count;
        for (chosen[count] = 0; chosen[count] < ramp_count; chosen[count]++) {
            double demerit = best_by(fit, models, chosen, count + 1).demerit +
                             2 * log(ramps[chosen[count]].tries);
            best = demerit < least ? chosen[count] : best;
            least = fmin(least, demerit);
        }
        if (best == ramp_count)
            break;
        chosen[count] = best;
    }
    return count;
}

size_t pdb_test_ramps(struct pdb_arena *arena, const struct pdb_fit *fit, struct pdb_ramp *ramps,
                      size_t count)
{
    if (count == 0)
        return 0;
    const struct model *models = models_of(arena, fit, ramps, count);
    size_t chosen[PDB_MAX_STEPS], order[PDB_MAX_STEPS];
    struct pdb_ramp kept[PDB_MAX_STEPS];
    count = choose(fit, models, ramps, count, chosen);
    double points = (double)(fit->timeline->count - fit->smooth), df = points - (double)count;
    for (size_t k = 0; k < count; k++) {
        for (size_t i = 0; i < count; i++)
            order[i] = chosen[(k + 1 + i) % count];
        struct outcome with = best_by(fit, models, order, count);
        double gain = fmax(best_by(fit, models, order, count - 1).demerit - with.demerit, 0);
        kept[k] = ramps[chosen[k]];
        kept[k].size = with.size;
        kept[k].p =
            fmin(1, kept[k].tries * pdb_t_tail(sqrt(df * expm1(fmin(gain / points, 200))), df));
    }
    memcpy(ramps, kept, count * sizeof *ramps);
    return count;
}
