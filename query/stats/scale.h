/* query/stats/scale.h: the `scale` setting, as far as it follows from the profiles' own figures. */
#ifndef PDB_STATS_SCALE_H
#define PDB_STATS_SCALE_H

#include "query/stats/judge.h"

struct pdb_scaling {
    enum pdb_scale mode; /* a gauge's `auto` has become `absolute` */
    struct pdb_str name; /* as typed after `scale` */
    struct pdb_str basis_name;
    double *basis[PDB_SIDES]; /* by member: its seconds, its label's number, or 1 */
    /* Multiplies the new side's sums, before any divisor. For `auto` it is that of `share`. */
    double factor;
    double number; /* what `absolute` or NUMBER gave, exactly; else 0 */
    /* The factor is a ratio of costs, so a change spread evenly over everything is scaled away. */
    bool by_cost;
};

/* PDB_BAD_QUERY if a profile lacks the duration or the label that the mode needs. */
enum pdb_status pdb_scaling_read(struct pdb_arena *arena, const struct pdb_comparison *comparison,
                                 struct pdb_scaling *out, struct pdb_error *err);

/* The multiplier of the new side's values as results show them, given that of its sums. */
double pdb_shown_factor(const struct pdb_scaling *scaling, const struct pdb_side *sides,
                        double factor);

#endif
