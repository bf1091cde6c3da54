/* query/stats/math/fit.h: fits a series with steps, a trend and a daily cycle. */
#ifndef PDB_QUERY_STATS_MATH_FIT_H
#define PDB_QUERY_STATS_MATH_FIT_H

#include "db/base/clock.h"
#include "query/stats/math/constants.h"

enum { PDB_MAX_SMOOTH = 24 + 6 }; /* each hour of the day, beside the other terms */

/* What all series over the same times have in common. */
struct pdb_timeline {
    size_t count;
    const int64_t *times;
    const double *weights; /* at most 1; a point's noise is in inverse proportion */
    const double *roots;   /* of those */
    /* Orthonormal rows of `count`: the constant first, then the trend and the daily cycle. */
    const double *smooth;
    size_t smooth_count;
    bool trends;         /* there is a trend among them */
    const bool *deploys; /* by point: a step there was not searched for; or NULL */
};

struct pdb_timeline pdb_timeline(struct pdb_arena *arena, const int64_t *times,
                                 const double *weights, size_t count);

/* A least-squares fit of some smooth terms and some steps. All vectors are weighted. */
struct pdb_fit {
    const struct pdb_timeline *timeline;
    const double *values;
    double least_noise;
    size_t smooth, steps, at[PDB_MAX_STEPS];
    double *basis, *rough, *residual; /* `rough` is the values less their smooth terms */
    double error;                     /* the sum of squared residuals */
};

/* Takes as many smooth terms and steps as pay their way. `values` are weighted. */
struct pdb_fit pdb_best_fit(struct pdb_arena *arena, const struct pdb_timeline *timeline,
                            const double *values, double least_noise);

/* Takes out of `vector` all that the first `rows` rows of `basis` explain. */
void pdb_project_out(const double *basis, size_t rows, double *vector, size_t count);
/* Makes the row after the first `rows` orthonormal to them. Gives its length before that last
 * scaling; 0 if it adds nothing. */
double pdb_add_row(double *basis, size_t rows, size_t count);

#endif
