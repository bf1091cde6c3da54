/* db/lmdb/write/stack_index.h: the writer's index of partitions' trees, from the hash of a stack
 * to its node. It is rebuilt from the tree when needed, and kept from one write to the next. */
#ifndef PDB_LMDB_WRITE_STACK_INDEX_H
#define PDB_LMDB_WRITE_STACK_INDEX_H

#include "db/lmdb/tables/partition.h"
#include "db/model/prepare.h"

struct pdb_stack_indexes;

struct pdb_stack_indexes *pdb_stack_indexes_new(struct pdb_arena *arena);
/* Call it when a write has failed: the index may hold nodes that were never stored. */
void pdb_stack_indexes_forget(struct pdb_stack_indexes *indexes);

/* Gives the node of each sample, storing the nodes and symbols that are new. It raises the counts
 * in `partition`, which the caller saves. */
enum pdb_status pdb_index_stacks(struct pdb_arena *arena, struct pdb_txn *txn,
                                 struct pdb_stack_indexes *indexes, struct pdb_partition *partition,
                                 const struct pdb_prepared_samples *samples, uint32_t **nodes,
                                 struct pdb_error *err);

#endif
