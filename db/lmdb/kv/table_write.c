/* The writing half of table.h. */
#include "db/lmdb/kv/checksum.h"
#include "db/lmdb/kv/cursor.h"

static enum pdb_status put_with_trailer(struct pdb_txn *txn, enum pdb_table table,
                                        struct pdb_key key, struct pdb_str value, uint32_t link,
                                        unsigned flags, struct pdb_error *err)
{
    MDB_val name = {key.len, key.bytes}, room = {value.len + pdb_trailer_size(table), NULL};
    MDB_dbi handle = txn->store->tables[table];
    int code =
        PDB_IN_PAGES(txn->store, mdb_put(txn->lmdb, handle, &name, &room, flags | MDB_RESERVE));
    PDB_TRY(pdb_txn_outcome(txn, code, err));
    struct pdb_record record = {pdb_key_bytes(&key), value};
    PDB_IN_PAGES(txn->store, (pdb_add_trailer(table, record, link, room.mv_data), 0));
    return PDB_OK;
}

static enum pdb_status relink(struct pdb_txn *txn, enum pdb_table table, struct pdb_record record,
                              uint32_t link, struct pdb_error *err)
{
    txn->buffer.len = 0;
    pdb_buf_str(&txn->buffer, record.value);
    return put_with_trailer(txn, table, pdb_key_from(record.key), pdb_buf_view(&txn->buffer), link,
                            0, err);
}

/* Makes a place for `key` among the links, and gives the link for its own record. */
static enum pdb_status link_in(struct pdb_txn *txn, enum pdb_table table, struct pdb_key key,
                               uint32_t *link, struct pdb_error *err)
{
    struct pdb_record other;
    uint32_t to_key = pdb_link_to(table, pdb_key_bytes(&key));
    PDB_TRY(pdb_cursor_seek(txn, table, key, &other, err));
    bool present = pdb_str_equal(other.key, pdb_key_bytes(&key));
    PDB_TRY(present ? pdb_check_trailer(txn, table, &other, err)
                    : pdb_cursor_before(txn, table, key, &other, err));
    *link = other.key.ptr ? pdb_link_of(other) : to_key;
    return other.key.ptr && !present ? relink(txn, table, other, to_key, err) : PDB_OK;
}

static enum pdb_status put(struct pdb_txn *txn, enum pdb_table table, struct pdb_key key,
                           struct pdb_str value, unsigned flags, struct pdb_error *err)
{
    uint32_t link = 0;
    if (pdb_is_linked(table))
        PDB_TRY(link_in(txn, table, key, &link, err));
    return put_with_trailer(txn, table, key, value, link, flags, err);
}

enum pdb_status pdb_put(struct pdb_txn *txn, enum pdb_table table, struct pdb_key key,
                        struct pdb_str value, struct pdb_error *err)
{
    return put(txn, table, key, value, 0, err);
}

enum pdb_status pdb_append(struct pdb_txn *txn, enum pdb_table table, struct pdb_key key,
                           struct pdb_str value, struct pdb_error *err)
{
    return put(txn, table, key, value, MDB_APPEND, err);
}

static enum pdb_status delete_at_cursor(struct pdb_txn *txn, enum pdb_table table,
                                        struct pdb_error *err)
{
    int code = PDB_IN_PAGES(txn->store, mdb_cursor_del(txn->cursors[table], 0));
    return pdb_txn_outcome(txn, code, err);
}

/* Removes the record that the cursor is at. */
static enum pdb_status delete_linked(struct pdb_txn *txn, enum pdb_table table,
                                     struct pdb_record record, struct pdb_error *err)
{
    struct pdb_record before;
    PDB_TRY(pdb_check_trailer(txn, table, &record, err));
    struct pdb_key key = pdb_key_from(record.key);
    uint32_t link = pdb_link_of(record);
    PDB_TRY(delete_at_cursor(txn, table, err));
    PDB_TRY(pdb_cursor_before(txn, table, key, &before, err));
    if (!before.key.ptr)
        return PDB_OK;
    if (pdb_link_of(before) != pdb_link_to(table, pdb_key_bytes(&key)))
        return pdb_damaged(txn, table, "is missing", err);
    return relink(txn, table, before, link, err);
}

enum pdb_status pdb_delete(struct pdb_txn *txn, enum pdb_table table, struct pdb_key prefix,
                           struct pdb_error *err)
{
    for (struct pdb_record record;;) {
        PDB_TRY(pdb_cursor_seek(txn, table, prefix, &record, err));
        if (!record.key.ptr || pdb_is_past(record.key, &prefix))
            return PDB_OK;
        PDB_TRY(pdb_is_linked(table) ? delete_linked(txn, table, record, err)
                                     : delete_at_cursor(txn, table, err));
    }
}
