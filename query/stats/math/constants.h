/* query/stats/math/constants.h: every threshold of the statistics. docs/statistics.md has the
 * formulas that use them, and `make calibrate` shows what a change to one does. Ratios are of 1. */
#ifndef PDB_QUERY_STATS_MATH_CONSTANTS_H
#define PDB_QUERY_STATS_MATH_CONSTANTS_H

/* Error rates. A caller's `caution` divides the first four. */

#define PDB_BEYOND_NOISE 0.005  /* p, for one planned test: a total, a mix */
#define PDB_REAL_Q 0.05         /* for a row */
#define PDB_SUBTREE_Q 0.005     /* subtrees are many and overlap */
#define PDB_INTERVAL_TAIL 0.025 /* at each end of an interval; a rise beyond one is ruled out */
#define PDB_Q_MARGIN 2.5 /* multiplies q, so that 0.05 means false alarms in 2% of comparisons */
#define PDB_PARTS_A_VERDICT 3 /* parts of `each` raise no more false alarms than that */
#define PDB_SURE_Q 0.01       /* above this, the sentence calls a finding narrow */
#define PDB_SUSPECT_P 0.05    /* worth a second look, though it may be noise */
#define PDB_BORDERLINE_Q 0.1  /* worth a word in the sentence */
#define PDB_POWER_Z 0.84      /* `detectable_percent` is found four times in five */
#define PDB_DEFAULT_DETECTABLE_PERCENT 10

/* Values of the rarer sign matter once they are this much of all, by size. Below it, no share is
 * overstated by more than a ninth. */
#define PDB_SIGNS_MATTER 0.05

/* Replicates */

enum {
    PDB_MIN_PROFILES = 3,  /* with fewer on a side, only counting noise is known */
    PDB_MAX_PROFILES = 32, /* more are summed by time, which roll-ups can serve */
    PDB_MIN_BUCKETS = 10,
    PDB_FEW_INSTANCES = 6, /* under this many on both sides together, only large changes show */
};
enum { PDB_COPY_EVENTS = 100 }; /* two profiles with fewer samples may be equal by chance */
#define PDB_MOST_SHARED 0.1     /* of a side's profiles may be on the other side too */

/* Noise */

enum {
    PDB_BORROWED_DF = 4,    /* what the other rows' noise is worth; it gives power at three runs */
    PDB_ERRATIC = 2,        /* a row over this many times as noisy as its like borrows less */
    PDB_LEAST_IN_ORDER = 5, /* replicates, to tell whether neighbours follow each other */
    PDB_STRETCHES = 4,      /* of time on a side, between which slow wander is measured */
};
/* All rows wander if neighbours in time correlate by this much, and by so many standard errors. */
#define PDB_WANDER_OF_ALL 0.1
#define PDB_WANDER_Z 3
/* These are of the variance between stretches, over what that between replicates explains. */
#define PDB_WANDER_OF_ONE 2.2   /* of one row, on average, */
#define PDB_WANDER_OF_EACH 1.3  /* if each side has this: on one alone it is part of the change */
#define PDB_WANDER_OF_QUIETER 3 /* times the quieter side's, since the lesser of two errs low */
#define PDB_WANDER_UNSEEN 2     /* what is slower than a stretch does not show between stretches */

enum { PDB_DRIFT_LEAST = 8, PDB_DRIFT_MOST = 24 }; /* functions, to tell drift from change */
#define PDB_DRIFT_REACH 0.25 /* functions that moved further apart are no sign of it */
#define PDB_DRIFT_CHANCE 28  /* over their number: the excess variance that chance gives */

/* The yardstick: code that did not change */

#define PDB_AGREE_Z 3 /* usual standard errors, within which a function moved as the rest did */
enum {
    PDB_READINGS = 48,   /* the largest functions, each tried as the one that stood still */
    PDB_STEADY_BONUS = 6 /* the extra weight of a reading in which the load did not move */
};
/* Inside one value of a label, the other values bear out what load to expect. */
#define PDB_STRATUM_AGREE_Z 2.5
#define PDB_STRATUM_BONUS 24
#define PDB_LOAD_SLACK 0.05      /* so much more or less load is no surprise */
#define PDB_WORK_SLACK 0.01      /* likewise, where the work is known */
#define PDB_LEAST_YARDSTICK 0.02 /* of the cost, and of itself beside its largest function */
#define PDB_DOMINANT 0.75 /* of the yardstick: too little is left to measure this function by */
#define PDB_BORNE_OUT 0.5 /* of a change in share must show in the function's own cost */

/* Units: what is tested as one */

#define PDB_RUNTIME_SPLIT 0.25 /* a runtime's function with this share is split by its callers */
#define PDB_INLINE_SLACK (1.0 / 3) /* how far a caller's gain may miss its lost callee's cost */
enum { PDB_NAME_LETTERS = 4 };     /* of a name must be left in the one that it became, */
#define PDB_SAME_CALLEE 0.25       /* or this much of each one's cost be in one callee */
#define PDB_SUBTREE_OF_OWN 0.10    /* a spread change is this much of its subtree, */
#define PDB_SUBTREE_OF_WHOLE 0.05  /* or this much of the baseline, */
#define PDB_SUBTREE_ONE (2.0 / 3)  /* and no one function has more of it than this */
#define PDB_SUBTREE_INNER 0.8      /* a smaller subtree with this much of it is named instead */
enum { PDB_MAX_SUBTREES = 4 };     /* each takes two more passes over the samples */
#define PDB_RELINKED 0.25 /* a call gained or lost this much of its cost on both sides together */

/* A rise at the end of the new side keeps it from passing, if it is so many of the baseline's
 * standard deviations, so many times the mean rise, and so much of `detectable`. */
#define PDB_LATE_Z 4
#define PDB_LATE_OF_MEAN 1.25
#define PDB_LATE_LEAST 0.25

/* Checks */

#define PDB_MIX_LIMIT 0.05     /* of the work changed value */
#define PDB_LOAD_LIMIT 0.2     /* unchanged code moved by this, with its interval beyond half */
#define PDB_LEAST_COVERED 0.5  /* of each side is left by `within` */
#define PDB_LEAST_COMMON 0.1   /* of a side is in functions that the other has too */
#define PDB_UNNAMED_TOLD 0.2   /* of a side has no names, and a warning says so */
#define PDB_MOST_UNNAMED 0.5   /* with more, no function is judged */
#define PDB_LOST_NAMES 0.05    /* nor if this much seems to have names on one side only */
#define PDB_FAR_APART_HOURS 25 /* so that the same time yesterday passes */
#define PDB_TREND_LIMIT 0.15
#define PDB_WANDER_LIMIT 7 /* chance alone gives a function this much once in 10,000 times */
#define PDB_PERIOD_LIMIT 0.05
enum { PDB_FEW_EVENTS = 1000 };

/* `changes` and `regressions` */

enum {
    PDB_MAX_BUCKETS = 750,
    PDB_ENOUGH_BUCKETS = 200, /* of under an hour */
    PDB_SCATTER_REACH = 24,   /* buckets on each side; a day of them cancels its cycle */
    PDB_SHORT_HISTORY = 48,   /* fewer buckets of one function cannot tell a step from wander */
    PDB_MAX_MOMENTS = 24,     /* times at which something stepped */
    PDB_FEW_BUCKETS = 12,     /* with fewer minutes than this, each profile's time is a bucket */
    PDB_MAX_STEPS = 8,        /* of one function */
    PDB_STEP_MARGIN = 3,      /* a level must hold for this many buckets */
};
#define PDB_STEP_Q 0.01        /* after allowing for every time and every function */
#define PDB_SPIKE_Z 5          /* from the median of its neighbours, a bucket is a spike */
#define PDB_ROLL_OUT 0.1       /* of the range: steps this close, the same way, are one */
#define PDB_PLATEAU 0.25       /* of the range: a level that is left again so soon is no step */
#define PDB_WANDER_PRICE 2     /* what one more term must explain, in units of noise */
#define PDB_REGRESSION_Q 0.002 /* for each type of each service, so that a fleet stays quiet */
#define PDB_STEP_OF_OWN 0.1    /* a step is this much of what stepped, */
#define PDB_STEP_OF_WHOLE 0.03 /* or of the service: new pods alone move costs by less */
#define PDB_USUAL_SCATTER 0.04 /* where all functions jump apart by about this or more, */
#define PDB_SCATTER_Z 6        /* a step must be so many deviations of the excess */
#define PDB_STAYED 0.5         /* of a rise is left at the end */
#define PDB_UNSTEADY 0.15      /* code that moved by this is no measure for other code */
#define PDB_LEAST_STEADY 0.1   /* of the cost must be left to measure by */
#define PDB_HELD_Z 4.0         /* deviations of a heap's sampling, for a step in what is held */
#define PDB_ALLOCATED_Z 6.0    /* and in what is allocated, which can step at any time */
#define PDB_LEAST_OVERALL 0.1  /* a rise of everything */
#define PDB_LEAST_HANDLER 0.06 /* a larger subtree may be one kind of request */
#define PDB_RUNTIME_STRAIN 0.1 /* of a rise, in the runtime: it explains the collector's */
#define PDB_LEAST_CREEP 0.25   /* of what it cost on the first day */
#define PDB_RESTART 0.5        /* a gauge that falls to this much of itself has started again */
#define PDB_LEAST_LEAK 0.1     /* of what the function held at first */
#define PDB_LATE_CLIMB_Z 3     /* standard errors, by which it climbs late in a process */
#define PDB_STILL_CLIMBING 0.4 /* of a leak's mean rate shows late in a process, and lately */

#endif
