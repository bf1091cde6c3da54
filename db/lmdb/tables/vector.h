/* db/lmdb/tables/vector.h: samples as a sparse vector over node ids, grouped by their labels.
 *
 * The head has the labels, sizes and totals of the groups, so listings and charts stop there. The
 * body has the entries: one run of node ids, each the step from the one before in its group, and
 * one run of values for each type. Values are divided by their greatest common divisor, and types
 * whose runs are then equal (Go's samples and cpu) share one. */
#ifndef PDB_LMDB_TABLES_VECTOR_H
#define PDB_LMDB_TABLES_VECTOR_H

#include "db/lmdb/read.h"

/* Samples in any order. Those with the same labels and node are added up. */
struct pdb_samples {
    size_t count, type_count;
    const uint32_t *nodes;
    const uint32_t *label_sets;    /* indexes into `sets` */
    const int64_t *const *values;  /* [type][sample] */
    const struct pdb_labels *sets; /* all different */
    struct pdb_strs left_out;      /* labels that a roll-up or summary does not keep */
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

/* The node of each entry of such a body. NULL if it is malformed, or has one that is not below
 * `bound`. */
uint32_t *pdb_vector_nodes(struct pdb_arena *arena, const struct pdb_head *head,
                           struct pdb_str body, size_t bound);
/* A sound body again, with other nodes that are in the same order. */
struct pdb_str pdb_vector_with_nodes(struct pdb_arena *arena, const struct pdb_head *head,
                                     struct pdb_str body, const uint32_t *nodes);

#endif
