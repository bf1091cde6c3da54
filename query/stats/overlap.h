/* query/stats/overlap.h: whether the two sides of a diff are the same program at all. */
#ifndef PDB_STATS_OVERLAP_H
#define PDB_STATS_OVERLAP_H

#include "query/stats/judgement.h"

/* True for two programs, or for a build with symbols against one without. What came and what went
 * then cancel under any scale that evens out the totals, and that is no sign of a rename. The
 * judgement must have an outcome. */
bool pdb_sides_are_unrelated(const struct pdb_judgement *judgement);

#endif
