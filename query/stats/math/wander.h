/* query/stats/math/wander.h: tests steps against noise that may wander.
 *
 * The noise is white, plus a part that drifts and forgets. How large and how slow that part is, is
 * fitted with each step and without it, so a step counts only if no wander explains it as well. */
#ifndef PDB_QUERY_STATS_MATH_WANDER_H
#define PDB_QUERY_STATS_MATH_WANDER_H

#include "query/stats/math/fit.h"

enum { PDB_MAX_RAMPS = 32 };

/* The level starts to move at point `first`, and has arrived at `last`. */
struct pdb_ramp {
    size_t first, last;
    double tries;   /* how many places it was picked from */
    double size, p; /* p allows for the tries */
};

/* Moves to the front those that pay their way beside the fit's smooth terms, fills in their `size`
 * and `p`, and gives their number. */
size_t pdb_test_ramps(struct pdb_arena *arena, const struct pdb_fit *fit, struct pdb_ramp *ramps,
                      size_t count);

#endif
