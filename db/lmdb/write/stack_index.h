/* db/lmdb/write/stack_index.h: puts a profile's stacks into a partition and one of its line trees.
 *
 * Whole indexes of the busiest trees are kept from one write to the next, within a budget. For any
 * other tree each write indexes only what its profile has, so services that upload in turn never
 * drive one another out. */
#ifndef PDB_LMDB_WRITE_STACK_INDEX_H
#define PDB_LMDB_WRITE_STACK_INDEX_H

#include "db/lmdb/tables/partition.h"

struct pdb_stack_indexes;

struct pdb_stack_indexes *pdb_stack_indexes_new(struct pdb_arena *arena);
/* Call it when a write has failed: the indexes may hold nodes that were never stored. */
void pdb_stack_indexes_forget(struct pdb_stack_indexes *indexes);

struct pdb_placed {
    uint32_t *nodes;    /* by sample */
    uint32_t *variants; /* likewise; NULL if no frame has a line */
    uint32_t lines;     /* the line tree, which now counts the profile; or 0 */
};

/* Stores the nodes, lines and symbols that are new. It raises the counts in `partition`, which the
 * caller saves. */
enum pdb_status pdb_place_stacks(struct pdb_arena *arena, struct pdb_txn *txn,
                                 struct pdb_stack_indexes *indexes, struct pdb_partition *partition,
                                 const struct pdb_prepared *prepared, struct pdb_placed *out,
                                 struct pdb_error *err);

#endif
