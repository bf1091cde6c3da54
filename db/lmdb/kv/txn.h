/* db/lmdb/kv/txn.h: transactions, and the counters that each write saves. */
#ifndef PDB_LMDB_KV_TXN_H
#define PDB_LMDB_KV_TXN_H

#include "db/lmdb/kv/table.h"

/* Ids are never used twice. */
struct pdb_counters {
    uint64_t generation; /* of the latest write */
    uint64_t series, partitions, blobs;
};

/* A snapshot, which ends with `arena`. A thread holds one at a time. */
enum pdb_status pdb_txn_read(struct pdb_arena *arena, struct pdb_lmdb *store, struct pdb_txn **out,
                             struct pdb_error *err);
/* The same snapshot for another thread, which then need not wait for this one; it ends with
 * `arena`. It is `snapshot` itself if something has been written since. */
struct pdb_txn *pdb_snapshot_twin(struct pdb_arena *arena, struct pdb_txn *snapshot);

/* Runs `body` and commits, or changes nothing. If the map has to grow, or room is short, `body`
 * runs again from the start. `arena` ends with the transaction. */
typedef enum pdb_status pdb_write_body(struct pdb_arena *arena, struct pdb_txn *txn, void *context,
                                       struct pdb_error *err);
enum pdb_status pdb_txn_write(struct pdb_lmdb *store, pdb_write_body *body, void *context,
                              struct pdb_error *err);
/* The same for a write that only removes, which may spend the reserve (disk_reserve.h). */
enum pdb_status pdb_txn_remove(struct pdb_lmdb *store, pdb_write_body *body, void *context,
                               bool *lacked_room, struct pdb_error *err);
/* In a write: the counters, which are saved with it. */
struct pdb_counters *pdb_txn_counters(struct pdb_txn *txn);
/* The counters as they were last saved. */
enum pdb_status pdb_read_counters(struct pdb_txn *txn, struct pdb_counters *out,
                                  struct pdb_error *err);

#endif
