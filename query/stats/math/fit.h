/* query/stats/math/fit.h: fits a series with steps, a trend and a daily cycle. */
#ifndef PDB_QUERY_STATS_MATH_FIT_H
#define PDB_QUERY_STATS_MATH_FIT_H

#include "db/base/clock.h"
#include "query/stats/math/constants.h"

/* What all series over the same times have in common. */
struct pdb_timeline {
    size_t count;
    const int64_t *times;
    const double *weights; /* at most 1; a point's noise is in inverse proportion */
    /* Orthonormal rows of `count`: the constant first, then the trend and the daily cycle. */
    const double *smooth;
    size_t smooth_count;
    bool wanders; /* most series do, so one that seems not to has only hidden it in steps */
};

struct pdb_timeline pdb_timeline(struct pdb_arena *arena, const int64_t *times,
                                 const double *weights, size_t count);

/* A least-squares fit of some smooth terms and some steps. All vectors are weighted. */
struct pdb_fit {
    const struct pdb_timeline *timeline;
    const double *values;
    double least_noise;
    size_t smooth, steps, at[PDB_MAX_STEPS];
    double *basis, *residual;
    double error;         /* the sum of squared residuals */
    double along, length; /* of the last step: its size is their ratio */
};

/* Takes as many smooth terms and steps as pay their way. `values` are weighted. */
struct pdb_fit pdb_best_fit(struct pdb_arena *arena, const struct pdb_timeline *timeline,
                            const double *values, double least_noise);
/* Fits the steps in `at` afresh, the one at index `last` last of all. */
void pdb_refit(struct pdb_fit *fit, size_t last);
double pdb_fit_freedom(const struct pdb_fit *fit);

#endif
