/* query/stats/spread.h: how one cost varies between the replicates of one side. */
#ifndef PDB_STATS_SPREAD_H
#define PDB_STATS_SPREAD_H

#include "query/stats/layout.h"

/* For slow variation, a side's replicates are cut into this many stretches of time. */
enum { PDB_STRETCHES = 4 };

/* What one side's costs have in common. */
struct pdb_side_layout {
    const struct pdb_layout *layout;
    size_t side, first, end; /* its bins */
    bool grouped;            /* there are enough replicates to give each group a rate */
    double exposure, *group_exposure, *group_cost;
    double concentration; /* the sum of squared shares of exposure: 1/n for n equal replicates */
    double stretch_concentration; /* the same for stretches; 0 if they are not used */
    double df;                    /* 0 if no spread can be measured */
    double copies;                /* replicates for each distinct profile, at least 1 */
    double weight;                /* of a typical bin */
};

struct pdb_spread {
    double cost;
    double size;     /* the cost, without signs */
    double weight;   /* of its bins, on average */
    double variance; /* of `cost`; 0 if the side has no degrees of freedom */
    double wander;   /* see struct pdb_estimate */
};

struct pdb_side_layout pdb_side_layout(struct pdb_arena *arena, const struct pdb_layout *layout,
                                       size_t side);
/* The cost of bin b is `costs[b * stride]`. */
struct pdb_spread pdb_spread(const struct pdb_side_layout *side, const double *costs,
                             size_t stride);

#endif
