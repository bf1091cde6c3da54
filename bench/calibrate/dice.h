/* bench/calibrate/dice.h: seeded random numbers. */
#ifndef CALIBRATE_DICE_H
#define CALIBRATE_DICE_H

#include <stddef.h>
#include <stdint.h>

struct dice {
    uint64_t state;
};

/* Between 0 and 1, and never either. */
double uniform(struct dice *dice);
size_t below(struct dice *dice, size_t bound);
double normal(struct dice *dice);
/* A log-normal multiplier with mean 1, whose log has this standard deviation. */
double jitter(struct dice *dice, double deviation);
int64_t poisson(struct dice *dice, double mean);
int64_t binomial(struct dice *dice, int64_t tries, double chance);

#endif
