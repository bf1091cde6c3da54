/* db/lmdb/upkeep/remove.h: taking profiles out. A profile's roll-ups go in the same transaction; so
 * do its series and its partition, if it was their last. The calling thread must hold no snapshot.
 */
#ifndef PDB_LMDB_UPKEEP_REMOVE_H
#define PDB_LMDB_UPKEEP_REMOVE_H

#include "db/lmdb/kv/txn.h"

/* Removes all of them or none. `*removed` leaves out those that had gone already. */
enum pdb_status pdb_store_delete_at_once(struct pdb_store *store, const struct pdb_id *ids,
                                         size_t count, size_t *removed, bool *lacked_room,
                                         struct pdb_error *err);
/* The same if the disk has room for that. Otherwise they go in order, in several transactions, and
 * `*removed` is set even if one fails. */
enum pdb_status pdb_store_delete(struct pdb_store *store, const struct pdb_id *ids, size_t count,
                                 size_t *removed, struct pdb_error *err);

enum pdb_status pdb_remove_entry(struct pdb_arena *arena, struct pdb_txn *txn,
                                 const struct pdb_entry *entry, struct pdb_error *err);

/* The part of a list that one transaction removes. */
struct pdb_removal {
    const void *list;
    size_t first, end;
    size_t removed; /* set by the body */
};

/* Runs `body` with a `struct pdb_removal`: of the whole list, or where room is short, of one part
 * after another. It adds to `*removed`, even if it fails. */
enum pdb_status pdb_remove_in_parts(struct pdb_store *store, pdb_write_body *body, const void *list,
                                    size_t count, size_t *removed, struct pdb_error *err);

#endif
