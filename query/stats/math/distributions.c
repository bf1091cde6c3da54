#include "query/stats/math/distributions.h"

#include <math.h>

#include "db/base/stop.h"

/* Beyond this many degrees of freedom, t is normal to six digits. */
#define NORMAL_DF 1e7

static double log_beta(double a, double b)
{
    int sign;
    return lgamma_r(a, &sign) + lgamma_r(b, &sign) - lgamma_r(a + b, &sign);
}

/* The regularised incomplete beta function, by its continued fraction (DLMF 8.17.22), which
 * converges quickly where x < (a + 1) / (a + b + 2). `y` is 1 - x. */
static double incomplete_beta(double x, double y, double a, double b)
{
    pdb_tick(200);
    double fraction = 1, above = 1, below = 0;
    for (int i = 1; i < 2000; i++) {
        double m = floor(i / 2.0);
        double term = x * (i % 2 ? -(a + m) * (a + b + m) : m * (b - m)) / ((a + i - 1) * (a + i));
        below = 1 / (1 + term * below);
        above = 1 + term / above;
        fraction *= above * below;
        if (fabs(above * below - 1) < 1e-14)
            break;
    }
    return exp(a * log(x) + b * log(y) - log_beta(a, b)) / (a * fraction);
}

double pdb_t_tail(double t, double df)
{
    if (df > NORMAL_DF || t == 0 || isinf(t * t))
        return erfc(fabs(t) / M_SQRT2);
    double x = df / (df + t * t), y = t * t / (df + t * t), a = df / 2;
    if (x < (a + 1) / (a + 2.5))
        return incomplete_beta(x, y, a, 0.5);
    return 1 - incomplete_beta(y, x, 0.5, a);
}

static double t_density(double t, double df)
{
    if (df > NORMAL_DF)
        return exp(-t * t / 2) / sqrt(2 * M_PI);
    return exp(-(df + 1) / 2 * log1p(t * t / df) - log_beta(df / 2, 0.5)) / sqrt(df);
}

/* Newton's method on log tail against log t, a concave curve. */
double pdb_t_critical(double p, double df)
{
    double t = sqrt(-2 * log(p));
    for (int i = 0; i < 50; i++) {
        double tail = pdb_t_tail(t, df);
        double step = log(tail / p) * tail / (2 * t * t_density(t, df));
        t *= exp(step);
        if (fabs(step) < 1e-8)
            break;
    }
    return t;
}

/* Wilson and Hilferty's approximation. */
double pdb_chi_median(double df)
{
    return pow(1 - 2 / (9 * df), 3);
}

static int by_target(const void *a, const void *b, void *context)
{
    (void)context;
    return PDB_ORDER(**(double *const *)a, **(double *const *)b);
}

void pdb_false_discovery(struct pdb_arena *arena, double *p, size_t count, size_t tests)
{
    double **ranked = PDB_RAW_ARRAY(arena, double *, count), least = 1;
    for (size_t i = 0; i < count; i++)
        ranked[i] = &p[i];
    pdb_sort(ranked, count, sizeof *ranked, by_target, NULL);
    for (size_t rank = count; rank > 0; rank--) {
        least = fmin(least, *ranked[rank - 1] * (double)tests / (double)rank);
        *ranked[rank - 1] = least;
    }
}

static int by_value(const void *a, const void *b, void *context)
{
    (void)context;
    return PDB_ORDER(*(const double *)a, *(const double *)b);
}

double pdb_median(double *values, size_t count)
{
    pdb_sort(values, count, sizeof *values, by_value, NULL);
    return count ? (values[(count - 1) / 2] + values[count / 2]) / 2 : 0;
}

double pdb_dot(const double *a, const double *b, size_t count)
{
    double sums[4] = {0}; /* one would have to wait for itself */
    size_t i = 0;
    for (; i + 4 <= count; i += 4)
        for (size_t k = 0; k < 4; k++)
            sums[k] += a[i + k] * b[i + k];
    for (; i < count; i++)
        sums[0] += a[i] * b[i];
    return sums[0] + sums[1] + sums[2] + sums[3];
}
