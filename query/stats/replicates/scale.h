/* query/stats/replicates/scale.h: the `scale` setting, as far as it follows from the profiles' own
 * figures. */
#ifndef PDB_QUERY_STATS_REPLICATES_SCALE_H
#define PDB_QUERY_STATS_REPLICATES_SCALE_H

#include "query/stats/replicates/replicates.h"

struct pdb_scaling {
    enum pdb_scale mode; /* `auto` has become `absolute` for a gauge, or `per work` */
    struct pdb_str name; /* as typed after `scale` */
    struct pdb_str basis_name;
    bool counts_work; /* the basis is a label's number */
    double even;      /* times the new side's sums, gives both sides the same basis */
    double factor;    /* `even`, unless `absolute` or NUMBER says otherwise */
    double number;    /* what those gave, exactly; else 0 */
};

/* Sets each portion's basis. PDB_BAD_QUERY if one lacks the duration or label that is needed. */
enum pdb_status pdb_scaling_read(struct pdb_arena *arena, const struct pdb_settings *settings,
                                 bool gauge, struct pdb_replicates *replicates,
                                 struct pdb_scaling *out, struct pdb_error *err);

/* Whether the factor is a ratio of costs, so that a change in everything is scaled away. */
static inline bool pdb_scales_by_cost(const struct pdb_scaling *scaling)
{
    return scaling->mode == PDB_SCALE_AUTO || scaling->mode == PDB_SCALE_SHARE;
}

#endif
