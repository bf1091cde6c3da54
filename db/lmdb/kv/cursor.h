/* db/lmdb/kv/cursor.h: each table's cursor in a transaction, for table_read.c and table_write.c.
 * The caller holds the transaction's lock, or is its only user. */
#ifndef PDB_LMDB_KV_CURSOR_H
#define PDB_LMDB_KV_CURSOR_H

#include "db/lmdb/kv/env.h"

/* These give a record with its trailer on and unchecked. `out->key.ptr` is NULL if there is none.
 */
enum pdb_status pdb_cursor_move(struct pdb_txn *txn, enum pdb_table table, MDB_cursor_op move,
                                struct pdb_record *out, struct pdb_error *err);
/* To the first record whose key is not below `first`. */
enum pdb_status pdb_cursor_seek(struct pdb_txn *txn, enum pdb_table table, struct pdb_key first,
                                struct pdb_record *out, struct pdb_error *err);

/* Moves a cursor of the caller's own, opening it if it is NULL. Gives LMDB's code. */
int pdb_cursor_get(const struct pdb_txn *txn, enum pdb_table table, MDB_cursor **cursor,
                   MDB_val key, MDB_cursor_op move, struct pdb_record *out);

/* In a linked table (checksum.h): the record whose link passes over or leads to `key`, checked.
 * That is the one before it, or else the last. `out->key.ptr` is NULL if the table is empty. */
enum pdb_status pdb_cursor_before(struct pdb_txn *txn, enum pdb_table table, struct pdb_key key,
                                  struct pdb_record *out, struct pdb_error *err);

/* Whether `key` comes after all the keys that start with `prefix`. */
static inline bool pdb_is_past(struct pdb_str key, const struct pdb_key *prefix)
{
    return memcmp(key.ptr, prefix->bytes, PDB_MIN(key.len, prefix->len)) > 0;
}

#endif
