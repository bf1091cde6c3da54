/* db/lmdb/tables/paths.h: pdb_read_paths() (read.h) for nodes that are already unpacked. */
#ifndef PDB_LMDB_TABLES_PATHS_H
#define PDB_LMDB_TABLES_PATHS_H

#include "db/lmdb/read.h"

/* The nodes must lie inside the partition. */
enum pdb_status pdb_paths_to(struct pdb_arena *arena, struct pdb_txn *txn, uint32_t partition,
                             const uint32_t *nodes, size_t count, struct pdb_paths *out,
                             struct pdb_error *err);

#endif
