/* query/stats/relatives.h: changes that are none: renaming, inlining, and other callers. */
#ifndef PDB_STATS_RELATIVES_H
#define PDB_STATS_RELATIVES_H

#include "query/stats/findings.h"

/* Goes through the real changes in self cost. Each is either marked `cancelled`, with the relatives
 * that make up for it, or added to `real`. */
void pdb_cancel_relatives(struct pdb_arena *arena, const struct pdb_trial *trial,
                          struct pdb_findings *findings);

/* By function: whether the cost from one direct caller changed and the others made up for it. */
bool *pdb_find_relinked(struct pdb_arena *arena, const struct pdb_trial *trial,
                        const struct pdb_findings *findings);

#endif
