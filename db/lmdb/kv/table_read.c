/* The reading half of table.h. */
#include "db/lmdb/kv/checksum.h"
#include "db/lmdb/kv/cursor.h"

enum pdb_status pdb_lookup(struct pdb_txn *txn, enum pdb_table table, struct pdb_key key,
                           struct pdb_str *value, struct pdb_error *err)
{
    MDB_val name = {key.len, key.bytes}, found;
    pthread_mutex_lock(&txn->lock);
    int code =
        PDB_IN_PAGES(txn->store, mdb_get(txn->lmdb, txn->store->tables[table], &name, &found));
    enum pdb_status status = code == MDB_NOTFOUND ? PDB_OK : pdb_txn_outcome(txn, code, err);
    pthread_mutex_unlock(&txn->lock);
    *value = (struct pdb_str){0};
    if (code)
        return status;
    struct pdb_record record = {pdb_key_bytes(&key), {found.mv_data, found.mv_size}};
    PDB_TRY(pdb_check_trailer(txn, table, &record, err));
    *value = record.value;
    return PDB_OK;
}

enum pdb_status pdb_get(struct pdb_txn *txn, enum pdb_table table, struct pdb_key key,
                        struct pdb_str *value, struct pdb_error *err)
{
    PDB_TRY(pdb_lookup(txn, table, key, value, err));
    return value->ptr ? PDB_OK : pdb_damaged(txn, table, "is missing", err);
}

enum pdb_status pdb_first(struct pdb_txn *txn, enum pdb_table table, struct pdb_key first,
                          struct pdb_record *out, struct pdb_error *err)
{
    pthread_mutex_lock(&txn->lock);
    enum pdb_status status = pdb_cursor_seek(txn, table, first, out, err);
    pthread_mutex_unlock(&txn->lock);
    return status == PDB_OK && out->key.ptr ? pdb_check_trailer(txn, table, out, err) : status;
}

enum { PAGE = 4096, CACHE_LINE = 64 };

struct range {
    struct pdb_arena *arena; /* NULL if `out` may not grow */
    struct pdb_txn *txn;
    enum pdb_table table;
    struct pdb_key first, last;
    struct pdb_records *out;
    struct pdb_record before, after; /* its neighbours, if the table is linked and not empty */
};

static enum pdb_status collect(void *context, struct pdb_error *err)
{
    struct range *range = context;
    struct pdb_records *out = range->out;
    struct pdb_record record;
    if (pdb_is_linked(range->table))
        PDB_TRY(pdb_cursor_before(range->txn, range->table, range->first, &range->before, err));
    PDB_TRY(pdb_cursor_seek(range->txn, range->table, range->first, &record, err));
    while (record.key.ptr && !pdb_is_past(record.key, &range->last) &&
           (range->arena || out->count < out->capacity)) {
        /* Damaged pages could otherwise lead round in a circle. */
        if (out->count && pdb_str_compare(out->at[out->count - 1].key, record.key) >= 0)
            return pdb_damaged(range->txn, range->table, "is out of order", err);
        PDB_PUSH(range->arena, *out, record);
        for (size_t at = 0; at < PDB_MIN(record.value.len, PAGE); at += CACHE_LINE)
            __builtin_prefetch(record.value.ptr + at); /* for its checksum */
        PDB_TRY(pdb_cursor_move(range->txn, range->table, MDB_NEXT, &record, err));
    }
    range->after = record;
    if (range->before.key.ptr && !record.key.ptr)
        return pdb_cursor_move(range->txn, range->table, MDB_FIRST, &range->after, err);
    return PDB_OK;
}

static bool is_unbroken(const struct range *range)
{
    struct pdb_record previous = range->before;
    for (size_t i = 0; i < range->out->count; previous = range->out->at[i++])
        if (pdb_link_of(previous) != pdb_link_to(range->table, range->out->at[i].key))
            return false;
    return pdb_link_of(previous) == pdb_link_to(range->table, range->after.key);
}

enum pdb_status pdb_range(struct pdb_arena *arena, struct pdb_txn *txn, enum pdb_table table,
                          struct pdb_key first, struct pdb_key last, struct pdb_records *out,
                          struct pdb_error *err)
{
    struct range range = {arena, txn, table, first, last, out};
    out->count = 0;
    pthread_mutex_lock(&txn->lock);
    enum pdb_status status = pdb_guard(collect, &range, err);
    pthread_mutex_unlock(&txn->lock);
    PDB_TRY(status);
    for (size_t i = 0; i < out->count; i++)
        PDB_TRY(pdb_check_trailer(txn, table, &out->at[i], err));
    if (range.before.key.ptr && !is_unbroken(&range))
        return pdb_damaged(txn, table, "is missing", err);
    return PDB_OK;
}

enum pdb_status pdb_range_start(struct pdb_txn *txn, enum pdb_table table, struct pdb_key first,
                                struct pdb_key last, struct pdb_records *out, struct pdb_error *err)
{
    PDB_TRY(pdb_range(NULL, txn, table, first, last, out, err));
    /* The caller goes on from the last of them, so it must be further on. */
    if (out->count && pdb_str_compare(out->at[0].key, pdb_key_bytes(&first)) < 0)
        return pdb_damaged(txn, table, "is out of order", err);
    return PDB_OK;
}
