/* db/store/parts/vector.h: samples as a sparse vector over node ids, grouped by their labels.
 *
 * The head has the labels, sizes and totals of the groups, so listings and charts stop there. The
 * body has the entries: one run of node ids, each the step from the one before in its group, and
 * one run of values for each type. Values are divided by their greatest common divisor, and types
 * whose runs are then equal (Go's samples and cpu) share one. */
#ifndef PDB_STORE_PARTS_VECTOR_H
#define PDB_STORE_PARTS_VECTOR_H

#include "db/base/bytes.h"
#include "db/model/labels.h"
#include "db/sparse/sparse.h"

/* Samples are kept in groups, one for each set of sample labels. A head describes those. */
struct pdb_head_label {
    struct pdb_str name;
    struct pdb_str *values; /* from 1; 0 is the empty string, for samples that lack the label */
    size_t count;           /* with the empty string; so 1 if a roll-up or summary left it out */
};

struct pdb_head {
    struct pdb_head_label *labels; /* sorted by name */
    size_t label_count, type_count, group_count;
    uint32_t *values; /* [group * label_count + label]: an index into the label's values */
    size_t *starts;   /* [group], and one more: where its entries are in the vector */
    int64_t *units;   /* [type]: what its values are multiples of; 0 if all are 0 */
    int64_t *totals;  /* [group * type_count + type] */
};

/* The label's index, or PDB_NONE. */
uint32_t pdb_head_find(const struct pdb_head *head, struct pdb_str name);
/* The group's value of the label with that index; empty for PDB_NONE. */
struct pdb_str pdb_head_value(const struct pdb_head *head, size_t group, uint32_t label);
/* All of a group's. The strings are borrowed. */
struct pdb_labels pdb_head_labels(struct pdb_arena *arena, const struct pdb_head *head,
                                  size_t group);
/* Whether it has left out none of `labels` (NULL: none at all). */
bool pdb_head_keeps(const struct pdb_head *head, const struct pdb_strs *labels);

/* Samples in any order. Those with the same labels, node and variant are added up. */
struct pdb_samples {
    size_t count, type_count;
    const uint32_t *nodes;
    const uint32_t *label_sets;    /* indexes into `sets` */
    const int64_t *const *values;  /* [type][sample] */
    const struct pdb_labels *sets; /* all different */
    struct pdb_strs left_out;      /* labels that a roll-up or summary does not keep */
    const uint32_t *variants;      /* of the nodes, in LMDB's line trees; or NULL */
};

/* Entries whose values are all zero are left out. */
void pdb_vector_encode(struct pdb_arena *arena, const struct pdb_samples *samples,
                       struct pdb_str *head, struct pdb_str *body);

/* The head borrows from `bytes`. False if they are malformed. */
bool pdb_head_decode(struct pdb_arena *arena, struct pdb_str bytes, struct pdb_head *out);

/* One type of a body, which must be followed by padding (packed.h). pdb_sparse_split() takes off
 * each group's entries in turn. False if it does not fit the head. */
bool pdb_vector_open(const struct pdb_head *head, struct pdb_str body, size_t type,
                     struct pdb_sparse *out);

/* Fills `out`, which has room for whole packed blocks, for a body that has variants. */
bool pdb_vector_variants(const struct pdb_head *head, struct pdb_str body, uint64_t *out);

/* The node of each entry of such a body. NULL if it is malformed, or has one that is not below
 * `bound`. */
uint32_t *pdb_vector_nodes(struct pdb_arena *arena, const struct pdb_head *head,
                           struct pdb_str body, size_t bound);
/* A sound body again, with other nodes that are in the same order. */
struct pdb_str pdb_vector_with_nodes(struct pdb_arena *arena, const struct pdb_head *head,
                                     struct pdb_str body, const uint32_t *nodes);

#endif
