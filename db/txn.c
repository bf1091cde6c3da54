#include "db/txn.h"

#include "db/base/bytes.h"
#include "db/base/hash.h"
#include "db/env.h"

const char *pdb_table_name(enum pdb_table table)
{
    static const char *const names[PDB_TABLES] = {
        "meta",  "series",  "postings", "profiles", "ids",      "partitions", "days",
        "nodes", "symbols", "heads",    "bodies",   "roll_ups", "pending"};
    return names[table];
}

struct pdb_key pdb_key_with(struct pdb_key key, uint64_t number, size_t width)
{
    while (width--)
        key.bytes[key.len++] = (char)(number >> 8 * width);
    return key;
}

struct pdb_key pdb_key_of(uint64_t number, size_t width)
{
    return pdb_key_with((struct pdb_key){0}, number, width);
}

struct pdb_key pdb_key_from(struct pdb_str bytes)
{
    struct pdb_key key = {.len = PDB_MIN(bytes.len, sizeof key.bytes)};
    memcpy(key.bytes, bytes.ptr, key.len);
    return key;
}

enum pdb_status pdb_damaged(const struct pdb_txn *txn, enum pdb_table table, const char *problem,
                            struct pdb_error *err)
{
    return pdb_fail(err, PDB_CORRUPT,
                    "the database %s is damaged: a record of the table '%s' %s; run `profdb "
                    "verify`",
                    txn->store->name, pdb_table_name(table), problem);
}

static enum pdb_status outcome(struct pdb_txn *txn, int code, struct pdb_error *err)
{
    if (code == MDB_MAP_FULL)
        txn->map_full = true;
    return code ? pdb_env_fail(txn->store, code, err) : PDB_OK;
}

static struct pdb_str str_of(MDB_val value)
{
    return (struct pdb_str){value.mv_data, value.mv_size};
}

static uint32_t checksum(enum pdb_table table, struct pdb_str key, struct pdb_str value)
{
    return (uint32_t)pdb_hash(value, pdb_hash(key, table));
}

enum pdb_status pdb_unseal(const struct pdb_txn *txn, enum pdb_table table, struct pdb_str key,
                           struct pdb_str *value, struct pdb_error *err)
{
    if (value->len < PDB_CHECKSUM_SIZE || value->len > txn->map_size)
        return pdb_damaged(txn, table, "has an impossible size", err);
    value->len -= PDB_CHECKSUM_SIZE;
    if (pdb_load32(value->ptr + value->len) != checksum(table, key, *value))
        return pdb_damaged(txn, table, "fails its checksum", err);
    return PDB_OK;
}

static enum pdb_status begin(struct pdb_txn *txn, unsigned flags, struct pdb_error *err)
{
    struct pdb_store *store = txn->store;
    for (;;) {
        pthread_rwlock_rdlock(&store->map_lock);
        int code = MDB_MAP_RESIZED;
        txn->map_size = store->map_size;
        if (store->env && !(flags & MDB_RDONLY))
            mdb_reader_check(store->env, NULL);
        if (store->env)
            code = mdb_txn_begin(store->env, NULL, flags, &txn->lmdb);
        if (code == MDB_READERS_FULL && mdb_reader_check(store->env, NULL) == 0)
            code = mdb_txn_begin(store->env, NULL, flags, &txn->lmdb);
        if (!code)
            return PDB_OK;
        pthread_rwlock_unlock(&store->map_lock);
        if (code != MDB_MAP_RESIZED)
            return pdb_env_fail(store, code, err);
        PDB_TRY(pdb_env_grow(store, txn->map_size, err));
    }
}

static void close_cursors(struct pdb_txn *txn)
{
    for (size_t table = 0; table < PDB_TABLES; table++)
        if (txn->cursors[table])
            mdb_cursor_close(txn->cursors[table]);
}

static int finish(struct pdb_txn *txn, bool commit)
{
    int code = 0;
    close_cursors(txn);
    if (commit)
        code = mdb_txn_commit(txn->lmdb);
    else
        mdb_txn_abort(txn->lmdb);
    pthread_rwlock_unlock(&txn->store->map_lock);
    pthread_mutex_destroy(&txn->lock);
    return code;
}

static void end_snapshot(void *txn)
{
    finish(txn, false);
}

enum pdb_status pdb_snapshot(struct pdb_arena *arena, struct pdb_store *store, struct pdb_txn **out,
                             struct pdb_error *err)
{
    struct pdb_txn *txn = PDB_NEW(arena, struct pdb_txn);
    *txn = (struct pdb_txn){.store = store, .lock = PTHREAD_MUTEX_INITIALIZER};
    PDB_TRY(begin(txn, MDB_RDONLY, err));
    pdb_arena_defer(arena, end_snapshot, txn);
    *out = txn;
    return PDB_OK;
}

/* The map cannot change while `snapshot` holds it, so the twin takes no lock of its own. */
static void end_twin(void *thing)
{
    struct pdb_txn *twin = thing;
    close_cursors(twin);
    mdb_txn_abort(twin->lmdb);
}

struct pdb_txn *pdb_snapshot_twin(struct pdb_arena *arena, struct pdb_txn *snapshot)
{
    struct pdb_txn *twin = PDB_NEW(arena, struct pdb_txn);
    *twin = (struct pdb_txn){.store = snapshot->store,
                             .map_size = snapshot->map_size,
                             .lock = PTHREAD_MUTEX_INITIALIZER};
    if (mdb_txn_begin(snapshot->store->env, NULL, MDB_RDONLY, &twin->lmdb) != 0)
        return snapshot;
    if (mdb_txn_id(twin->lmdb) != mdb_txn_id(snapshot->lmdb)) {
        end_twin(twin);
        return snapshot;
    }
    pdb_arena_defer(arena, end_twin, twin);
    return twin;
}

struct pdb_counters *pdb_txn_counters(struct pdb_txn *txn)
{
    return &txn->counters;
}

enum pdb_status pdb_read_counters(struct pdb_txn *txn, struct pdb_counters *out,
                                  struct pdb_error *err)
{
    struct pdb_str value;
    PDB_TRY(pdb_lookup(txn, PDB_TABLE_META, pdb_key_from(PDB_STR("counters")), &value, err));
    /* Absent until the first write. After that, ids would be given out twice. */
    MDB_stat series;
    PDB_TRY(outcome(txn, mdb_stat(txn->lmdb, txn->store->tables[PDB_TABLE_SERIES], &series), err));
    if (!value.ptr && series.ms_entries)
        return pdb_damaged(txn, PDB_TABLE_META, "is missing", err);
    struct pdb_reader in = pdb_reader_of(value);
    out->generation = pdb_read_varint(&in);
    out->series = pdb_read_varint(&in);
    out->partitions = pdb_read_varint(&in);
    out->blobs = pdb_read_varint(&in);
    return PDB_OK;
}

static enum pdb_status save_counters(struct pdb_arena *arena, struct pdb_txn *txn,
                                     struct pdb_error *err)
{
    struct pdb_buf buf = {.arena = arena};
    pdb_put_varint(&buf, txn->counters.generation);
    pdb_put_varint(&buf, txn->counters.series);
    pdb_put_varint(&buf, txn->counters.partitions);
    pdb_put_varint(&buf, txn->counters.blobs);
    return pdb_put(txn, PDB_TABLE_META, pdb_key_from(PDB_STR("counters")), pdb_buf_view(&buf), err);
}

struct attempt {
    struct pdb_txn txn;
    struct pdb_arena *arena;
    pdb_write_body *body;
    void *context;
};

static enum pdb_status run_body(void *context, struct pdb_error *err)
{
    struct attempt *attempt = context;
    attempt->arena = pdb_arena_child(attempt->txn.store->arena);
    PDB_TRY(pdb_read_counters(&attempt->txn, &attempt->txn.counters, err));
    attempt->txn.counters.generation++;
    PDB_TRY(attempt->body(attempt->arena, &attempt->txn, attempt->context, err));
    return save_counters(attempt->arena, &attempt->txn, err);
}

enum pdb_status pdb_txn_write(struct pdb_store *store, pdb_write_body *body, void *context,
                              struct pdb_error *err)
{
    for (;;) {
        struct attempt attempt = {
            .txn = {.store = store, .lock = PTHREAD_MUTEX_INITIALIZER},
            .body = body,
            .context = context,
        };
        PDB_TRY(begin(&attempt.txn, 0, err));
        enum pdb_status status = pdb_guard(run_body, &attempt, err);
        pdb_arena_free(attempt.arena);
        int code = finish(&attempt.txn, status == PDB_OK);
        if (status == PDB_OK)
            status = outcome(&attempt.txn, code, err);
        if (!attempt.txn.map_full)
            return status;
        PDB_TRY(pdb_env_grow(store, attempt.txn.map_size, err));
    }
}

enum pdb_status pdb_lookup(struct pdb_txn *txn, enum pdb_table table, struct pdb_key key,
                           struct pdb_str *value, struct pdb_error *err)
{
    MDB_val name = {key.len, key.bytes}, found;
    pthread_mutex_lock(&txn->lock);
    int code = mdb_get(txn->lmdb, txn->store->tables[table], &name, &found);
    pthread_mutex_unlock(&txn->lock);
    *value = (struct pdb_str){0};
    if (code)
        return code == MDB_NOTFOUND ? PDB_OK : outcome(txn, code, err);
    *value = str_of(found);
    return pdb_unseal(txn, table, str_of(name), value, err);
}

enum pdb_status pdb_get(struct pdb_txn *txn, enum pdb_table table, struct pdb_key key,
                        struct pdb_str *value, struct pdb_error *err)
{
    PDB_TRY(pdb_lookup(txn, table, key, value, err));
    return value->ptr ? PDB_OK : pdb_damaged(txn, table, "is missing", err);
}

static int seek(struct pdb_txn *txn, enum pdb_table table, struct pdb_key *first, MDB_val *key,
                MDB_val *value)
{
    MDB_cursor **cursor = &txn->cursors[table];
    int code = *cursor ? 0 : mdb_cursor_open(txn->lmdb, txn->store->tables[table], cursor);
    *key = (MDB_val){first->len, first->bytes};
    return code ? code
                : mdb_cursor_get(*cursor, key, value, first->len ? MDB_SET_RANGE : MDB_FIRST);
}

static bool is_past(MDB_val key, const struct pdb_key *last)
{
    return memcmp(key.mv_data, last->bytes, PDB_MIN(key.mv_size, last->len)) > 0;
}

enum pdb_status pdb_first(struct pdb_txn *txn, enum pdb_table table, struct pdb_key first,
                          struct pdb_record *out, struct pdb_error *err)
{
    MDB_val key, value;
    pthread_mutex_lock(&txn->lock);
    int code = seek(txn, table, &first, &key, &value);
    pthread_mutex_unlock(&txn->lock);
    *out = (struct pdb_record){0};
    if (code)
        return code == MDB_NOTFOUND ? PDB_OK : outcome(txn, code, err);
    *out = (struct pdb_record){str_of(key), str_of(value)};
    if (pdb_str_compare(out->key, pdb_key_bytes(&first)) < 0)
        return pdb_damaged(txn, table, "is out of order", err);
    return pdb_unseal(txn, table, out->key, &out->value, err);
}

struct scan {
    struct pdb_arena *arena;
    struct pdb_txn *txn;
    enum pdb_table table;
    struct pdb_key first, last;
    struct pdb_records *out;
    struct pdb_record beyond; /* the record that ended the scan, if one did */
};

/* A damaged key can send a search past records that it should have found. It has not if the record
 * before the one that it reached is whole, and comes before the range. */
static enum pdb_status check_start(struct scan *scan, struct pdb_error *err)
{
    MDB_val key, value;
    int code = seek(scan->txn, scan->table, &scan->first, &key, &value);
    struct pdb_str first = pdb_key_bytes(&scan->first);
    if (code && code != MDB_NOTFOUND)
        return outcome(scan->txn, code, err);
    bool sound = code || pdb_str_compare(str_of(key), first) >= 0;
    code =
        mdb_cursor_get(scan->txn->cursors[scan->table], &key, &value, code ? MDB_LAST : MDB_PREV);
    if (code && code != MDB_NOTFOUND)
        return outcome(scan->txn, code, err);
    if (!sound || (!code && pdb_str_compare(str_of(key), first) >= 0))
        return pdb_damaged(scan->txn, scan->table, "is out of order", err);
    struct pdb_str before = code ? (struct pdb_str){0} : str_of(value);
    return code ? PDB_OK : pdb_unseal(scan->txn, scan->table, str_of(key), &before, err);
}

/* Blobs notice by their sizes that a scan fell short. */
static bool needs_bounds_checked(enum pdb_table table)
{
    return table != PDB_TABLE_HEADS && table != PDB_TABLE_BODIES;
}

static enum pdb_status collect(void *context, struct pdb_error *err)
{
    struct scan *scan = context;
    struct pdb_records *out = scan->out;
    MDB_val key, value;
    if (scan->first.len && needs_bounds_checked(scan->table))
        PDB_TRY(check_start(scan, err));
    int code = seek(scan->txn, scan->table, &scan->first, &key, &value);
    for (; !code; code = mdb_cursor_get(scan->txn->cursors[scan->table], &key, &value, MDB_NEXT)) {
        struct pdb_record record = {str_of(key), str_of(value)};
        if (is_past(key, &scan->last)) {
            scan->beyond = record;
            return PDB_OK;
        }
        /* Damaged pages could otherwise lead round in a circle. */
        if (out->count && pdb_str_compare(out->at[out->count - 1].key, record.key) >= 0)
            return pdb_damaged(scan->txn, scan->table, "is out of order", err);
        PDB_PUSH(scan->arena, *out, record);
    }
    return code == MDB_NOTFOUND ? PDB_OK : outcome(scan->txn, code, err);
}

enum pdb_status pdb_range(struct pdb_arena *arena, struct pdb_txn *txn, enum pdb_table table,
                          struct pdb_key first, struct pdb_key last, struct pdb_records *out,
                          struct pdb_error *err)
{
    struct scan scan = {arena, txn, table, first, last, out};
    out->count = 0;
    pthread_mutex_lock(&txn->lock);
    enum pdb_status status = pdb_guard(collect, &scan, err);
    pthread_mutex_unlock(&txn->lock);
    PDB_TRY(status);
    for (size_t i = 0; i < out->count; i++)
        PDB_TRY(pdb_unseal(txn, table, out->at[i].key, &out->at[i].value, err));
    /* A damaged key could have ended the scan early. */
    if (scan.beyond.key.ptr && needs_bounds_checked(table))
        PDB_TRY(pdb_unseal(txn, table, scan.beyond.key, &scan.beyond.value, err));
    return PDB_OK;
}

static enum pdb_status put_sealed(struct pdb_txn *txn, enum pdb_table table, struct pdb_key key,
                                  struct pdb_str value, unsigned flags, struct pdb_error *err)
{
    MDB_val name = {key.len, key.bytes}, room = {value.len + PDB_CHECKSUM_SIZE, NULL};
    uint32_t sum = htole32(checksum(table, str_of(name), value));
    int code = mdb_put(txn->lmdb, txn->store->tables[table], &name, &room, flags | MDB_RESERVE);
    if (code)
        return outcome(txn, code, err);
    if (value.len)
        memcpy(room.mv_data, value.ptr, value.len);
    memcpy((char *)room.mv_data + value.len, &sum, sizeof sum);
    return PDB_OK;
}

enum pdb_status pdb_put(struct pdb_txn *txn, enum pdb_table table, struct pdb_key key,
                        struct pdb_str value, struct pdb_error *err)
{
    return put_sealed(txn, table, key, value, 0, err);
}

enum pdb_status pdb_append(struct pdb_txn *txn, enum pdb_table table, struct pdb_key key,
                           struct pdb_str value, struct pdb_error *err)
{
    return put_sealed(txn, table, key, value, MDB_APPEND, err);
}

enum pdb_status pdb_delete(struct pdb_txn *txn, enum pdb_table table, struct pdb_key prefix,
                           struct pdb_error *err)
{
    MDB_val key, value;
    int code;
    while (!(code = seek(txn, table, &prefix, &key, &value)) && !is_past(key, &prefix))
        PDB_TRY(outcome(txn, mdb_cursor_del(txn->cursors[table], 0), err));
    return code == MDB_NOTFOUND ? PDB_OK : outcome(txn, code, err);
}
