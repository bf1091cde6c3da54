/* db/lmdb/tables/label_sets.h: sorting the groups of many heads by the values of a few labels. */
#ifndef PDB_LMDB_TABLES_LABEL_SETS_H
#define PDB_LMDB_TABLES_LABEL_SETS_H

#include "db/base/hash.h"
#include "db/lmdb/read.h"

/* A sample label with more values stays out of roll-ups, and out of the workload checks. */
enum { PDB_FEW_VALUES = 64 };

/* Sorts the sample labels of `lists` of pieces into those with few values over all of them, and
 * the rest, which instance labels always join. */
void pdb_sort_sample_labels(struct pdb_arena *arena, const struct pdb_pieces *lists, size_t count,
                            struct pdb_strs *few, struct pdb_strs *many);

/* Numbers the combinations of values that it meets. Start as `{.names = ...}`. */
struct pdb_set_table {
    struct pdb_strs names;
    PDB_VEC(struct pdb_labels) sets; /* by id */
    struct pdb_intern encoded;
    struct pdb_buf key;
};

uint32_t pdb_label_set_of(struct pdb_arena *arena, struct pdb_set_table *table,
                          const struct pdb_labels *labels);

/* By group: the id of its values, taken from `labels` where those have one, else from the group's
 * own. Groups that `wanted` (if given) leaves out get PDB_NONE. */
uint32_t *pdb_label_sets_of(struct pdb_arena *arena, struct pdb_set_table *table,
                            const struct pdb_labels *labels, const struct pdb_head *head,
                            const bool *wanted);

#endif
