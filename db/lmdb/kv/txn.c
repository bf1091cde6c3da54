#include "db/lmdb/kv/txn.h"

#include "db/base/bytes.h"
#include "db/lmdb/kv/disk_reserve.h"
#include "db/lmdb/kv/env.h"

static enum pdb_status ask_to_reopen(struct pdb_txn *txn, struct pdb_error *err)
{
    txn->map_size = 0; /* it need not grow */
    return pdb_txn_outcome(txn, MDB_MAP_RESIZED, err);
}

/* A lock file that was made during another's commit is one behind, which reopening mends. */
static enum pdb_status check_start(struct pdb_txn *txn, struct pdb_error *err)
{
    struct pdb_lmdb *store = txn->store;
    size_t last = pdb_env_last_commit(store);
    if (txn->writes && mdb_txn_id(txn->lmdb) == last && store->own_commit <= last) {
        store->lagging = true;
        return ask_to_reopen(txn, err);
    }
    if (!pdb_env_is_in_step(store, txn->lmdb, txn->writes))
        store->overwritten = true;
    return pdb_env_check_data_file(store, err);
}

/* With the map held. */
static enum pdb_status begin_in_lmdb(struct pdb_txn *txn, struct pdb_error *err)
{
    struct pdb_lmdb *store = txn->store;
    unsigned flags = txn->writes ? 0 : MDB_RDONLY;
    if (txn->writes)
        PDB_IN_PAGES(store, mdb_reader_check(store->env, NULL));
    int code = PDB_IN_PAGES(store, mdb_txn_begin(store->env, NULL, flags, &txn->lmdb));
    if (code == MDB_READERS_FULL && mdb_reader_check(store->env, NULL) == 0)
        code = PDB_IN_PAGES(store, mdb_txn_begin(store->env, NULL, flags, &txn->lmdb));
    PDB_TRY(pdb_txn_outcome(txn, code, err));
    enum pdb_status status = check_start(txn, err);
    if (status != PDB_OK)
        mdb_txn_abort(txn->lmdb);
    return status;
}

/* With the map held. `txn->failure` is MDB_MAP_RESIZED if the store must be reopened first. */
static enum pdb_status try_to_begin(struct pdb_txn *txn, struct pdb_error *err)
{
    struct pdb_lmdb *store = txn->store;
    txn->failure = 0;
    txn->map_size = store->map_size;
    if (!store->env)
        return ask_to_reopen(txn, err);
    if (txn->writes)
        PDB_TRY(pdb_write_lock_take(store, err));
    enum pdb_status status =
        pdb_env_lost_lock_file(store) ? ask_to_reopen(txn, err) : begin_in_lmdb(txn, err);
    if (status != PDB_OK && txn->writes)
        pdb_write_lock_release(store);
    return status;
}

/* It can be another's for as long as a compaction takes, which must not keep a query from ending.
 */
static enum pdb_status hold_map(struct pdb_lmdb *store, struct pdb_error *err)
{
    for (;;) {
        struct timespec limit = pdb_timespec(pdb_now() + 100 * PDB_MILLISECOND);
        if (pthread_rwlock_timedrdlock(&store->map_lock, &limit) == 0)
            return PDB_OK;
        PDB_TRY(pdb_write_lock_check(store, store->writers.patience, err));
        PDB_TRY(pdb_stop_check(pdb_heeded_stop(), err));
    }
}

static enum pdb_status begin(struct pdb_txn *txn, struct pdb_error *err)
{
    for (;;) {
        PDB_TRY(hold_map(txn->store, err));
        enum pdb_status status = try_to_begin(txn, err);
        if (status == PDB_OK)
            return PDB_OK;
        pthread_rwlock_unlock(&txn->store->map_lock);
        if (txn->failure != MDB_MAP_RESIZED)
            return status;
        PDB_TRY(pdb_env_grow(txn->store, txn->map_size, err));
    }
}

static void close_cursors(struct pdb_txn *txn)
{
    for (size_t table = 0; table < PDB_TABLES; table++)
        if (txn->cursors[table])
            mdb_cursor_close(txn->cursors[table]);
}

static void let_go(struct pdb_txn *txn)
{
    if (txn->writes)
        pdb_write_lock_release(txn->store);
    pthread_rwlock_unlock(&txn->store->map_lock);
    pthread_mutex_destroy(&txn->lock);
}

static void abandon(void *thing)
{
    struct pdb_txn *txn = thing;
    close_cursors(txn);
    PDB_IN_PAGES(txn->store, (mdb_txn_abort(txn->lmdb), 0));
    let_go(txn);
}

/* A write counts only if its file is still the database once it is synced. */
static enum pdb_status keep(struct pdb_txn *txn, struct pdb_error *err)
{
    close_cursors(txn);
    enum pdb_status status =
        pdb_txn_outcome(txn, PDB_IN_PAGES(txn->store, mdb_txn_commit(txn->lmdb)), err);
    if (status == PDB_OK) {
        txn->store->own_commit = pdb_env_last_commit(txn->store);
        status = pdb_env_check_data_file(txn->store, err);
    }
    let_go(txn);
    return status;
}

enum pdb_status pdb_txn_read(struct pdb_arena *arena, struct pdb_lmdb *store, struct pdb_txn **out,
                             struct pdb_error *err)
{
    struct pdb_txn *txn = PDB_NEW(arena, struct pdb_txn);
    *txn = (struct pdb_txn){.store = store, .lock = PTHREAD_MUTEX_INITIALIZER};
    PDB_TRY(begin(txn, err));
    pdb_arena_defer(arena, abandon, txn);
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
    if (PDB_IN_PAGES(twin->store, mdb_txn_begin(twin->store->env, NULL, MDB_RDONLY, &twin->lmdb)))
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
    struct pdb_usage series;
    PDB_TRY(pdb_table_usage(txn, PDB_TABLE_SERIES, &series, err));
    if (!value.ptr && series.records)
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

struct write {
    pdb_write_body *body;
    void *context;
    bool spends_reserve;
    struct pdb_txn txn; /* the latest attempt */
};

static enum pdb_status run_body(void *context, struct pdb_error *err)
{
    struct write *write = context;
    struct pdb_txn *txn = &write->txn;
    struct pdb_arena *arena = txn->buffer.arena = pdb_arena_child(txn->store->arena);
    PDB_TRY(pdb_read_counters(txn, &txn->counters, err));
    txn->counters.generation++;
    if (write->body)
        PDB_TRY(write->body(arena, txn, write->context, err));
    PDB_TRY(save_counters(arena, txn, err));
    return write->spends_reserve ? PDB_OK : pdb_disk_reserve_keep(txn, err);
}

static enum pdb_status commit(struct pdb_lmdb *store, struct write *write, struct pdb_error *err)
{
    struct pdb_txn *txn = &write->txn;
    for (;;) {
        *txn = (struct pdb_txn){.store = store, .writes = true, .lock = PTHREAD_MUTEX_INITIALIZER};
        PDB_TRY(begin(txn, err));
        enum pdb_status status = pdb_guard(run_body, write, err);
        pdb_arena_free(txn->buffer.arena);
        if (status == PDB_OK)
            status = keep(txn, err);
        else
            abandon(txn);
        if (txn->failure != MDB_MAP_FULL)
            return status;
        PDB_TRY(pdb_env_grow(store, txn->map_size, err));
    }
}

/* LMDB reuses the pages that a commit frees only after the next one, so an empty one makes room. */
static enum pdb_status commit_in_little_room(struct pdb_lmdb *store, struct write *write,
                                             struct pdb_error *err)
{
    enum pdb_status status = commit(store, write, err);
    if (status == PDB_OK || !pdb_disk_shortage(store, write->txn.failure))
        return status;
    PDB_TRY(commit(store, &(struct write){.spends_reserve = true}, err));
    return commit(store, write, err);
}

enum pdb_status pdb_txn_write(struct pdb_lmdb *store, pdb_write_body *body, void *context,
                              struct pdb_error *err)
{
    return commit_in_little_room(store, &(struct write){body, context}, err);
}

enum pdb_status pdb_txn_remove(struct pdb_lmdb *store, pdb_write_body *body, void *context,
                               bool *lacked_room, struct pdb_error *err)
{
    struct write write = {body, context, .spends_reserve = true};
    enum pdb_status status = commit_in_little_room(store, &write, err);
    *lacked_room = status != PDB_OK && pdb_disk_shortage(store, write.txn.failure);
    return status;
}
