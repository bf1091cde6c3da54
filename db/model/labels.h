/* db/model/labels.h: sets of name and value pairs. */
#ifndef PDB_MODEL_LABELS_H
#define PDB_MODEL_LABELS_H

#include "db/base/str.h"

struct pdb_label {
    struct pdb_str name, value;
};

/* Sorted by name, each name once. No value is empty: that is the same as a missing label. */
struct pdb_labels {
    struct pdb_label *at;
    size_t count, capacity;
};

/* Joins the values of a key that repeats in one sample. A matcher tries each of them. */
#define PDB_VALUE_SEPARATOR '\x1f'

/* The value, or the empty string. */
struct pdb_str pdb_labels_get(const struct pdb_labels *labels, struct pdb_str name);
/* Adds or replaces; an empty value removes. The strings are borrowed. */
void pdb_labels_set(struct pdb_arena *arena, struct pdb_labels *labels, struct pdb_str name,
                    struct pdb_str value);
/* Makes a set of pairs that were pushed in any order. A name with several values is dropped. */
void pdb_labels_keep_agreed(struct pdb_labels *pairs);
/* Copies the strings too. */
struct pdb_labels pdb_labels_copy(struct pdb_arena *arena, const struct pdb_labels *labels);
/* Natural order, pair by pair. */
int pdb_labels_compare(const struct pdb_labels *a, const struct pdb_labels *b);
/* Of the labels for which `counts` is true; of all, if it is NULL. */
uint64_t pdb_hash_labels(const struct pdb_labels *labels, bool (*counts)(struct pdb_str name));

/* Whether the label says where a profile ran: pod, host, pid and the like. */
bool pdb_is_instance_label(struct pdb_str name);

#endif
