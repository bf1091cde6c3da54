/* db/lmdb/read/head_labels.h: sorting the groups of many heads by the values of a few labels. */
#ifndef PDB_LMDB_READ_HEAD_LABELS_H
#define PDB_LMDB_READ_HEAD_LABELS_H

#include "db/lmdb/read/plan.h"
#include "db/model/label_sets.h"

/* Sorts the sample labels of the pieces into those with few values over all of them, and
 * the rest, which instance labels always join. */
void pdb_sort_sample_labels(struct pdb_arena *arena, const struct pdb_pieces *pieces,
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
/* Reads a head of the profile that keeps `needed` (NULL: all labels), and matches its groups. */
enum pdb_status pdb_read_groups(struct pdb_arena *arena, struct pdb_txn *txn,
                                const struct pdb_subset *subset, const struct pdb_entry *entry,
                                const struct pdb_strs *needed, struct pdb_head *head,
                                const bool **groups, struct pdb_error *err);

#endif
