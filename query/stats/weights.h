/* query/stats/weights.h: puts the new side on the baseline's scale, stratum by stratum. Without
 * `within` there is one stratum. */
#ifndef PDB_STATS_WEIGHTS_H
#define PDB_STATS_WEIGHTS_H

#include "query/stats/reference.h"
#include "query/stats/scale.h"

struct pdb_stratum {
    double total[PDB_SIDES], unchanged[PDB_SIDES], profiles[PDB_SIDES], basis[PDB_SIDES];
    bool shared;              /* otherwise it has nothing to be compared with, and no weight */
    double weight[PDB_SIDES]; /* the baseline's is 1 or 0 */
};

struct pdb_weights {
    struct pdb_strata strata;
    struct pdb_reference reference;
    struct pdb_stratum *by_stratum;
    size_t shared;             /* strata */
    double covered[PDB_SIDES]; /* the share of each side's cost that they hold */
    double factor;             /* for the new side's sums as a whole */
    struct pdb_layout layout;
};

struct pdb_weights pdb_weights(struct pdb_arena *arena, const struct pdb_replication *replication,
                               const struct pdb_scaling *scaling, const struct pdb_dataset *dataset,
                               struct pdb_strata strata, struct pdb_reference reference);

/* `dataset` has the slices that the weights were made for. */
struct pdb_weighed pdb_weigh(struct pdb_arena *arena, const struct pdb_weights *weights,
                             const struct pdb_dataset *dataset);

#endif
