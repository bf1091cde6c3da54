/* db/store/values.h: the values of labels, and how many profiles have each. */
#ifndef PDB_STORE_VALUES_H
#define PDB_STORE_VALUES_H

#include "db/base/hash.h"
#include "db/model/labels.h"
#include "db/store/distinct.h"

struct pdb_value_count {
    struct pdb_str value;
    size_t profiles;
    uint64_t turn; /* in which it was last counted */
};

struct pdb_value_counts {
    struct pdb_str name;
    PDB_VEC(struct pdb_value_count) values; /* in no order; none is empty */
    bool sometimes_missing;
    struct pdb_intern ids;
    struct pdb_distinct hashes; /* of all values, where some are not kept */
    struct pdb_str last_kept;   /* once some have been dropped */
};

/* Start with the first four. Calls add to what is there. */
struct pdb_values {
    struct pdb_str name; /* empty for every label */
    size_t most;         /* if not 0, a store may stop once a label has more values */
    bool distinct_only;  /* `values` stay empty, which spares the memory for millions of ids */
    size_t first; /* if not 0, `values` may lack all but the first so many in natural order */
    PDB_VEC(struct pdb_value_counts) labels;
    struct pdb_intern ids;
    uint64_t turn; /* raise it before each profile: a value counts once in a turn */
    bool full;     /* `most` has been passed */
};

/* Adds the label if it is new. The pointer holds until the next call. */
struct pdb_value_counts *pdb_values_of(struct pdb_arena *arena, struct pdb_values *values,
                                       struct pdb_str name);
/* Counts so many profiles for `list`, which is a value, several (PDB_VALUE_SEPARATOR) or none. */
void pdb_values_add(struct pdb_arena *arena, struct pdb_values *values,
                    struct pdb_value_counts *label, struct pdb_str list, size_t profiles);

/* How many values it has met, kept or not. */
size_t pdb_values_distinct(struct pdb_value_counts *label);
/* Into natural order. No more may be added after that. */
void pdb_values_sort(struct pdb_value_counts *label);

#endif
