#include "db/lmdb/kv/cursor.h"

#include "db/lmdb/kv/checksum.h"

/* A damaged key may run past the end of the file. Touching its end faults here, and not later. */
static int move_and_touch(MDB_cursor *cursor, MDB_val *key, MDB_val *value, MDB_cursor_op move)
{
    int code = mdb_cursor_get(cursor, key, value, move);
    if (!code && key->mv_size)
        (void)((const volatile char *)key->mv_data)[key->mv_size - 1];
    return code;
}

int pdb_cursor_get(const struct pdb_txn *txn, enum pdb_table table, MDB_cursor **cursor,
                   MDB_val key, MDB_cursor_op move, struct pdb_record *out)
{
    const struct pdb_lmdb *store = txn->store;
    MDB_val value;
    int code =
        *cursor ? 0 : PDB_IN_PAGES(store, mdb_cursor_open(txn->lmdb, store->tables[table], cursor));
    if (!code)
        code = PDB_IN_PAGES(store, move_and_touch(*cursor, &key, &value, move));
    *out = code ? (struct pdb_record){0}
                : (struct pdb_record){{key.mv_data, key.mv_size}, {value.mv_data, value.mv_size}};
    return code;
}

static enum pdb_status get(struct pdb_txn *txn, enum pdb_table table, MDB_val key,
                           MDB_cursor_op move, struct pdb_record *out, struct pdb_error *err)
{
    int code = pdb_cursor_get(txn, table, &txn->cursors[table], key, move, out);
    return code && code != MDB_NOTFOUND ? pdb_txn_outcome(txn, code, err) : PDB_OK;
}

enum pdb_status pdb_cursor_move(struct pdb_txn *txn, enum pdb_table table, MDB_cursor_op move,
                                struct pdb_record *out, struct pdb_error *err)
{
    return get(txn, table, (MDB_val){0}, move, out, err);
}

enum pdb_status pdb_cursor_seek(struct pdb_txn *txn, enum pdb_table table, struct pdb_key first,
                                struct pdb_record *out, struct pdb_error *err)
{
    MDB_val key = {first.len, first.bytes};
    PDB_TRY(get(txn, table, key, first.len ? MDB_SET_RANGE : MDB_FIRST, out, err));
    if (out->key.ptr && pdb_str_compare(out->key, pdb_key_bytes(&first)) < 0)
        return pdb_damaged(txn, table, "is out of order", err);
    return PDB_OK;
}

static enum pdb_status require_empty(struct pdb_txn *txn, enum pdb_table table,
                                     struct pdb_error *err)
{
    struct pdb_usage usage;
    PDB_TRY(pdb_table_usage(txn, table, &usage, err));
    return usage.records ? pdb_damaged(txn, table, "is missing", err) : PDB_OK;
}

enum pdb_status pdb_cursor_before(struct pdb_txn *txn, enum pdb_table table, struct pdb_key key,
                                  struct pdb_record *out, struct pdb_error *err)
{
    PDB_TRY(pdb_cursor_seek(txn, table, key, out, err));
    PDB_TRY(pdb_cursor_move(txn, table, out->key.ptr ? MDB_PREV : MDB_LAST, out, err));
    if (out->key.ptr && pdb_str_compare(out->key, pdb_key_bytes(&key)) >= 0)
        return pdb_damaged(txn, table, "is out of order", err);
    if (!out->key.ptr)
        PDB_TRY(pdb_cursor_move(txn, table, MDB_LAST, out, err));
    return out->key.ptr ? pdb_check_trailer(txn, table, out, err) : require_empty(txn, table, err);
}
