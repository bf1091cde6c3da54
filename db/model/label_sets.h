/* db/model/label_sets.h: numbering samples by their values of a few labels. */
#ifndef PDB_MODEL_LABEL_SETS_H
#define PDB_MODEL_LABEL_SETS_H

#include "db/base/hash.h"
#include "db/model/labels.h"

/* A sample label with more values stays out of roll-ups, and out of the workload checks. */
enum { PDB_FEW_VALUES = 64 };

/* Numbers the combinations of values that it meets. Start as `{.names = ...}`. */
struct pdb_set_table {
    struct pdb_strs names;
    PDB_VEC(struct pdb_labels) sets; /* by id */
    struct pdb_intern encoded;
    struct pdb_buf key;
};

uint32_t pdb_label_set_of(struct pdb_arena *arena, struct pdb_set_table *table,
                          const struct pdb_labels *labels);

/* The same, for values that the caller has put in `key` with pdb_put_str(), one for each name. */
uint32_t pdb_label_set_of_key(struct pdb_arena *arena, struct pdb_set_table *table);

#endif
