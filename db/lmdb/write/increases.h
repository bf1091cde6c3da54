/* db/lmdb/write/increases.h: chains of snapshots (db/store/parts/chain.h), as LMDB keeps them. */
#ifndef PDB_LMDB_WRITE_INCREASES_H
#define PDB_LMDB_WRITE_INCREASES_H

#include "db/lmdb/tables/entry.h"

/* Brings the chains of these snapshots up to date. They have just been stored whole, or have been
 * told anew how they count. It reorders them, and sets their `ambiguous`. */
enum pdb_status pdb_count_increases(struct pdb_arena *arena, struct pdb_txn *txn,
                                    struct pdb_prepared **snapshots, size_t count,
                                    struct pdb_error *err);

/* For a snapshot that has just been removed. If it was its process's latest, that is remembered. */
enum pdb_status pdb_remember_process(struct pdb_arena *arena, struct pdb_txn *txn,
                                     const struct pdb_entry *entry, struct pdb_error *err);
/* The time of a chain's such snapshot, or PDB_NO_TIME. */
enum pdb_status pdb_recall_process(struct pdb_txn *txn, uint64_t chain, int64_t *out,
                                   struct pdb_error *err);

#endif
