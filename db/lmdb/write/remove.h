/* db/lmdb/write/remove.h: taking profiles out. A profile's roll-ups go in the same transaction; so
 * do its series and its partition, if it was their last. The calling thread must hold no snapshot.
 */
#ifndef PDB_LMDB_WRITE_REMOVE_H
#define PDB_LMDB_WRITE_REMOVE_H

#include "db/lmdb/tables/entry.h"

struct pdb_doomed {
    struct pdb_id id;
    int64_t time;
};

/* All of them or none; or with `in_parts`, where room is short, in order and in several
 * transactions. The count leaves out those that had gone already. */
enum pdb_status pdb_remove_profiles(struct pdb_lmdb *store, const struct pdb_doomed *profiles,
                                    size_t count, bool in_parts, struct pdb_removed *out,
                                    struct pdb_error *err);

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
enum pdb_status pdb_remove_in_parts(struct pdb_lmdb *store, pdb_write_body *body, const void *list,
                                    size_t count, size_t *removed, struct pdb_error *err);

#endif
