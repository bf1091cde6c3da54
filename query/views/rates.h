/* query/views/rates.h: a rate is cost over the time that was profiled, for each instance, summed.
 *
 * Instances that follow one another, as pods do at a deploy, share a *lane*, so that they are not
 * summed as if they had run at once. */
#ifndef PDB_VIEWS_RATES_H
#define PDB_VIEWS_RATES_H

#include "query/select/select.h"
#include "query/tree/dataset.h"

/* The profiles of a lane that start in one step. */
struct pdb_stretch {
    uint32_t step;
    double per_second; /* turns their cost into a rate; NaN if their time is unknown */
    /* Its rate also stands for the other steps that start in this time, in which the lane was
     * still being profiled, or between two profiles of its schedule. Both are 0 if there are none.
     */
    int64_t from, until;
};

/* The members' replicates are their steps on entry, and their stretches afterwards. `merge` joins
 * those of a step that took the same time to within 2%, so that roll-ups can serve them. */
struct pdb_stretch *pdb_assign_stretches(const struct pdb_selection *selection,
                                         struct pdb_side *side, struct pdb_str by, int64_t width,
                                         bool merge);

#endif
