/* db/lmdb/tables/paths.h: pdb_read_paths() (read.h) for nodes that are already unpacked. */
#ifndef PDB_LMDB_TABLES_PATHS_H
#define PDB_LMDB_TABLES_PATHS_H

#include "db/lmdb/kv/txn.h"

/* There is a sum or more, all of one partition. The symbols' strings go in `names`. */
enum pdb_status pdb_read_paths(struct pdb_arena *arena, struct pdb_arena *names,
                               struct pdb_txn *txn, const struct pdb_sums *sums,
                               struct pdb_paths *out, struct pdb_error *err);

/* The nodes must lie inside the partition. */
enum pdb_status pdb_paths_to(struct pdb_arena *arena, struct pdb_txn *txn, uint32_t partition,
                             const uint32_t *nodes, size_t count, struct pdb_paths *out,
                             struct pdb_error *err);

#endif
