/* query/stats/history/causes.h: of all that stepped at one moment, one name for each cause. */
#ifndef PDB_QUERY_STATS_HISTORY_CAUSES_H
#define PDB_QUERY_STATS_HISTORY_CAUSES_H

#include <math.h>

#include "query/stats/history/event.h"
#include "query/stats/history/moment.h"

/* `steps` all go the way of `sign`. It drops the renames and moves among them, and the callers and
 * callees that only repeat another. */
void pdb_keep_causes(struct pdb_arena *arena, const struct pdb_history *history,
                     const struct pdb_moment *moment, int sign, struct pdb_events *steps);

/* Whether a change between these parts of the whole is large enough to tell of. */
static inline bool pdb_step_counts(const struct pdb_history *history, double before, double after)
{
    double size = fabs(after - before);
    return size > 0 && size >= history->floor &&
           size >= fmin(PDB_STEP_OF_OWN * fmin(before, after), PDB_STEP_OF_WHOLE);
}
/* The tree, with each frame of the runtime named after the code that called it. */
struct pdb_tree pdb_tree_of_owners(struct pdb_arena *arena, struct pdb_tree tree);

/* Whether more requests of one kind could give this step, with no sample label to tell. */
bool pdb_may_be_mix(const struct pdb_history *history, const struct pdb_event *event);

#endif
