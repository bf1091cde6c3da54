/* query/stats/history/moment.h: a time at which something stepped, and the verdict across it. */
#ifndef PDB_QUERY_STATS_HISTORY_MOMENT_H
#define PDB_QUERY_STATS_HISTORY_MOMENT_H

#include "query/stats/history/history.h"
#include "query/stats/replicates/weigh.h"
#include "query/stats/verdict/judge.h"

struct pdb_moment {
    size_t from, at, settled, to; /* the sides are the points [from, at) and [settled, to) */
    double p;
    bool decides; /* the series cannot, so the verdict must be sure */
    /* The rest is set by judging. Costs are on the baseline's scale. */
    struct pdb_str within;        /* the label whose mix moved, or empty */
    bool other_mix;               /* it moved so far that the check failed */
    double whole;                 /* the baseline's cost */
    struct pdb_weighed weighed;   /* by node */
    const struct pdb_cost *costs; /* by function, to be weighed */
    struct pdb_change *rows[2];   /* by function, of self costs and of totals; those only if it
                                     decides, or is `within` */
    double scatter, middle;       /* the deviation and median of jumps, in logs; or NaN */
    const bool *unsteady;         /* by function: it moved against the rest, if only by the mix */
    const uint32_t *joined;       /* see struct pdb_units */
};

/* Runs the verdict on the samples that the history has loaded. */
enum pdb_status pdb_judge_moment(struct pdb_arena *arena, const struct pdb_history *history,
                                 struct pdb_moment *moment, struct pdb_error *err);

/* New pods or machines move every function a little, up or down, and for good. Sets `scatter` and
 * `middle` by that. `costs` are self costs by point, and `steady` is to measure them by. */
void pdb_measure_scatter(struct pdb_arena *arena, const struct pdb_history *history,
                         struct pdb_moment *moment, struct pdb_matrix costs, const double *steady);

static inline double pdb_moment_cost(const struct pdb_moment *moment, uint32_t function,
                                     bool subtree, size_t side)
{
    const struct pdb_cost *cost = &moment->costs[function];
    return (double)(subtree ? cost->total : cost->self)[side] * moment->weighed.unit[side];
}

#endif
