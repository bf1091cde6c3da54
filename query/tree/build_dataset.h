/* query/tree/build_dataset.h: what a query has read from its stores, and how that becomes datasets.
 */
#ifndef PDB_QUERY_TREE_BUILD_DATASET_H
#define PDB_QUERY_TREE_BUILD_DATASET_H

#include "query/tree/stored_trees.h"

struct pdb_load {
    struct pdb_strs labels; /* split the slices by these */
    bool but_last_stage;
    bool for_checks; /* and by the sample labels with few values; `staged` is not inverted */
    /* Each dataset is made if its pointer is set on entry; it may then be replaced. */
    struct pdb_dataset *whole, *staged, *fine;
    enum pdb_grain fine_grain;
};

/* Start as `{arena, stored}`. */
struct pdb_dataset_builder {
    struct pdb_arena *arena;
    struct pdb_stored_trees stored;
    struct pdb_dataset common; /* the slices and their labels, which all datasets share */
    /* The slots in use: one for each node of the stored trees, and the roots of all trees but the
     * first, which the stored trees' root stands for too. */
    PDB_VEC(uint32_t) slots;
    PDB_VEC(uint32_t) roots;
    size_t slot_bound;
};

/* Adds a stored tree's paths, and the sums that lie on it. A bin is replicate * PDB_SIDES + side,
 * and a label set is one of `common`. */
void pdb_dataset_builder_add(struct pdb_dataset_builder *builder, const struct pdb_paths *paths,
                             const struct pdb_sums *sums);

/* Folds the stored trees into each dataset that `load` asks for. `lone` says that each side is one
 * profile. */
enum pdb_status pdb_dataset_builder_finish(struct pdb_dataset_builder *builder,
                                           const struct pdb_staging *staging, bool lone,
                                           struct pdb_load *load, struct pdb_error *err);

#endif
