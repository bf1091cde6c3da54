#include "bench/calibrate/dice.h"

#include <math.h>

#include "db/base/hash.h"

double uniform(struct dice *dice)
{
    return ldexp((double)(pdb_mix(dice->state += 0x9e3779b97f4a7c15U) >> 12) + 0.5, -52);
}

size_t below(struct dice *dice, size_t bound)
{
    return (size_t)(uniform(dice) * (double)bound);
}

double normal(struct dice *dice)
{
    double radius = sqrt(-2 * log(uniform(dice)));
    return radius * cos(2 * M_PI * uniform(dice));
}

double jitter(struct dice *dice, double deviation)
{
    return deviation > 0 ? exp(deviation * normal(dice) - deviation * deviation / 2) : 1;
}

int64_t poisson(struct dice *dice, double mean)
{
    if (mean > 50)
        return llround(fmax(0, mean + sqrt(mean) * normal(dice)));
    int64_t count = 0;
    double left = uniform(dice) * exp(mean);
    for (; left > 1; count++)
        left *= uniform(dice);
    return count;
}

int64_t binomial(struct dice *dice, int64_t tries, double chance)
{
    int64_t count = 0;
    while (tries-- > 0)
        count += uniform(dice) < chance;
    return count;
}
