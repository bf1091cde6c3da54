/* db/store/parts/head_labels.h: sorting the groups of many heads by the values of a few labels. */
#ifndef PDB_STORE_PARTS_HEAD_LABELS_H
#define PDB_STORE_PARTS_HEAD_LABELS_H

#include "db/model/label_sets.h"
#include "db/store/parts/vector.h"
#include "db/store/subset.h"

/* The sample labels of some heads. Zeroed is empty. */
struct pdb_label_census {
    struct pdb_intern names;
    PDB_VEC(struct pdb_label_tally) tallies;
};

void pdb_census_add(struct pdb_arena *arena, struct pdb_label_census *census,
                    const struct pdb_head *head);
/* Sorts them into those with few values over all the heads, and the rest, which instance labels
 * always join. */
void pdb_census_sort(struct pdb_arena *arena, const struct pdb_label_census *census,
                     struct pdb_strs *few, struct pdb_strs *many);

/* By group: the id of its values, taken from `labels` where those have one, else from the group's
 * own. Groups that `wanted` (if given) leaves out get PDB_NONE. The list is in `scratch`. */
uint32_t *pdb_label_sets_of(struct pdb_arena *arena, struct pdb_arena *scratch,
                            struct pdb_set_table *table, const struct pdb_labels *labels,
                            const struct pdb_head *head, const bool *wanted);

/* By group of `head`, which is a profile's of `series` or a roll-up's: whether it matches. */
enum pdb_status pdb_matching_groups(struct pdb_arena *arena, const struct pdb_subset *subset,
                                    const struct pdb_series *series, const struct pdb_head *head,
                                    const bool **out, struct pdb_error *err);
/* `labels`, and those that the subset tests. */
struct pdb_strs pdb_needed_labels(struct pdb_arena *arena, const struct pdb_subset *subset,
                                  const struct pdb_strs *labels);

#endif
