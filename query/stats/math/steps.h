/* query/stats/math/steps.h: finds where a series steps, beside trends, daily cycles and spikes. */
#ifndef PDB_QUERY_STATS_MATH_STEPS_H
#define PDB_QUERY_STATS_MATH_STEPS_H

#include "query/stats/math/fit.h"

struct pdb_level_step {
    size_t from, at, to; /* the level held over points [from, at), and the next over [at, to) */
    size_t settled;      /* `at`, or the end of a roll-out that starts there */
    double size;
    double p; /* allows for having tried every time */
};

struct pdb_level_steps {
    struct pdb_level_step *at; /* in order of time */
    size_t count, capacity;
    struct pdb_level_step trend; /* a steady change over the whole time; its size is 0 if none */
};

/* `least_noise` is a floor for the variance of a point of weight 1. */
struct pdb_level_steps pdb_find_steps(struct pdb_arena *arena, const struct pdb_timeline *timeline,
                                      const double *values, double least_noise);

#endif
