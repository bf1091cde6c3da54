/* query/stats/math/distributions.h: the textbook functions. Probabilities are two-sided. */
#ifndef PDB_QUERY_STATS_MATH_DISTRIBUTIONS_H
#define PDB_QUERY_STATS_MATH_DISTRIBUTIONS_H

#include "db/base/vec.h"

/* The chance that Student's t is further from 0 than `t`. `df` may be fractional, or INFINITY for
 * the normal distribution. */
double pdb_t_tail(double t, double df);
/* The inverse: the positive t whose tail is `p`. */
double pdb_t_critical(double p, double df);

/* The median of a variance that was measured with `df` degrees of freedom, over the truth. */
double pdb_chi_median(double df);

/* Replaces p values by Benjamini and Hochberg's q values. `tests` is at least `count`: those not
 * given are taken to have p = 1. */
void pdb_false_discovery(struct pdb_arena *arena, double *p, size_t count, size_t tests);

/* Sorts `values`. 0 if there are none. */
double pdb_median(double *values, size_t count);

double pdb_dot(const double *a, const double *b, size_t count);

#endif
