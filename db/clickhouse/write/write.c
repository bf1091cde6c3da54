/* A profile's rows go in from those that nothing points to yet, to its row of `profiles`, which is
 * the commit. Every row is named by its content, so any of this may be done twice, or by two
 * servers. */
#include "db/clickhouse/write/write.h"

#include "db/clickhouse/tables/records.h"
#include "db/clickhouse/tables/series.h"
#include "db/clickhouse/write/chains.h"
#include "db/clickhouse/write/retries.h"

/* Each further round needs another server to have written to the same chain meanwhile. */
enum { MOST_ROUNDS = 8 };

struct batch {
    struct ch_writer *writer;
    struct pdb_prepared *const *profiles;
    size_t count;
    struct ch_call call;

    struct ch_entries known; /* those that are there or have been, and then the new ones */
    struct pdb_intern ids;
    PDB_VEC(uint32_t) by_id; /* into `known`: one that is not removed, if there is such */

    struct ch_news news;
    struct ch_rows_due due;
    PDB_VEC(struct ch_arrival) snapshots;
};

/* A condition on `profiles`, for those of the batch whose time is, or is not, part of their id. */
static const char *ids_of(struct batch *batch, bool timeless)
{
    struct ch_call *call = &batch->call;
    struct pdb_buf rows = {.arena = call->arena};
    for (size_t i = 0; i < batch->count; i++) {
        const struct pdb_prepared *prepared = batch->profiles[i];
        if (prepared->timeless != timeless)
            continue;
        if (!timeless)
            ch_put(&rows, (uint64_t)(prepared->time / PDB_HOUR));
        ch_put(&rows, prepared->samples->series.pool);
        pdb_buf_str(&rows, pdb_id_bytes(&prepared->id));
    }
    if (!rows.len)
        return NULL;
    return timeless ? CH_SQL(call, "(pool, id) IN %s",
                             ch_table(call, "pool UInt64, id FixedString(16)", &rows))
                    : CH_SQL(call, "(hour, pool, id) IN %s",
                             ch_table(call, "hour UInt64, pool UInt64, id FixedString(16)", &rows));
}

static void add_known(struct batch *batch, const struct ch_entry *entry)
{
    struct pdb_arena *arena = batch->call.arena;
    uint32_t id = pdb_intern(arena, &batch->ids, pdb_id_bytes(&entry->id)),
             index = (uint32_t)batch->known.count;
    PDB_PUSH(arena, batch->known, *entry);
    if (id == batch->by_id.count)
        PDB_PUSH(arena, batch->by_id, index);
    const struct ch_entry *other = &batch->known.at[batch->by_id.at[id]];
    if (ch_is_removed(other) && (!ch_is_removed(entry) || entry->version > other->version))
        batch->by_id.at[id] = index;
}

static enum pdb_status find_known(struct batch *batch, struct pdb_error *err)
{
    for (int timeless = 0; timeless < 2; timeless++) {
        const char *where = ids_of(batch, timeless);
        struct ch_entries found = {0};
        if (where)
            PDB_TRY(ch_read_entries(&batch->call, ch_latest(&batch->call, where), &found, err));
        for (size_t i = 0; i < found.count; i++)
            add_known(batch, &found.at[i]);
    }
    return PDB_OK;
}

static struct ch_arrival encode(struct pdb_arena *arena, struct pdb_prepared *prepared,
                                uint64_t version, struct pdb_arena *lasting)
{
    const struct pdb_prepared_samples *samples = prepared->samples;
    size_t types = samples->series.types.count;
    const int64_t **values = PDB_RAW_ARRAY(arena, const int64_t *, types);
    for (size_t type = 0; type < types; type++)
        values[type] = samples->profile->columns.at[type].values;
    struct ch_vector *vector = ch_vector_of(arena, prepared, values);
    bool snapshot = samples->series.of_snapshots;
    struct ch_entry entry = {
        .key = {samples->series.pool, ch_series_key(arena, &samples->series), prepared->time},
        .id = prepared->id,
        .version = version,
        .duration = PDB_MIN(PDB_MAX(samples->profile->duration, 0), INT64_MAX - PDB_LAST_TIME),
        .digest = samples->digest,
        .vector = vector->id,
        .entries = vector->count,
        .types = types,
        .measures = pdb_copy(lasting, samples->measures, types, sizeof *samples->measures),
        .chain = snapshot ? samples->chain | 1 : 0,
        .raw = snapshot ? vector->id : 0,
    };
    return (struct ch_arrival){prepared, entry, vector};
}

static void offer(struct pdb_arena *scratch, struct batch *batch, struct pdb_prepared *prepared)
{
    struct pdb_arena *arena = batch->call.arena;
    uint32_t id = pdb_intern_find(&batch->ids, pdb_id_bytes(&prepared->id));
    const struct ch_entry *known = id == PDB_NONE ? NULL : &batch->known.at[batch->by_id.at[id]];
    bool snapshot = prepared->samples->series.of_snapshots;
    prepared->duplicate = known && !ch_is_removed(known);
    if (prepared->duplicate) {
        if (snapshot && known->chain) {
            prepared->time = known->key.time;
            PDB_PUSH(arena, batch->snapshots, (struct ch_arrival){prepared, *known});
        }
        return;
    }
    struct ch_arrival arrival =
        encode(snapshot ? arena : scratch, prepared, known ? known->version + 1 : 0, arena);
    ch_add_news(scratch, &batch->writer->sent, prepared, arrival.entry.key.series, &batch->news);
    ch_put_vector(&batch->due.vectors, arrival.entry.key, arrival.vector);
    if (snapshot)
        PDB_PUSH(arena, batch->snapshots, arrival);
    else
        ch_put_entry(&batch->due.profiles, &arrival.entry);
    add_known(batch, &arrival.entry);
}

static enum pdb_status commit(struct batch *batch, struct pdb_error *err)
{
    PDB_TRY(ch_insert(&batch->call, CH_VECTORS, &batch->due.vectors, err));
    PDB_TRY(ch_insert(&batch->call, "profiles", &batch->due.profiles, err));
    batch->due.vectors.len = batch->due.profiles.len = 0;
    return PDB_OK;
}

/* Two servers give a profile with no time of its own different times. The earlier one stays. */
static enum pdb_status remove_twins(struct batch *batch, const char *timeless,
                                    struct pdb_error *err)
{
    struct ch_call *call = &batch->call;
    size_t removed = 0;
    const char *rows =
        CH_SQL(call, "(SELECT * FROM %s ORDER BY time, series LIMIT 1, 1000000 BY id)",
               ch_live(call, timeless));
    return ch_remove_rows(call, rows, true, &removed, err);
}

static enum pdb_status settle_chains(struct batch *batch, struct pdb_error *err)
{
    for (int round = 0; round < MOST_ROUNDS; round++) {
        PDB_TRY(ch_count_chains(&batch->call, batch->snapshots.at, batch->snapshots.count, true,
                                &batch->due, err));
        if (!batch->due.profiles.len)
            return PDB_OK;
        PDB_TRY(commit(batch, err));
    }
    return pdb_fail(err, PDB_UNAVAILABLE,
                    "other servers keep changing the same snapshots; try again");
}

static enum pdb_status store_batch(void *context, struct pdb_error *err)
{
    struct batch *batch = context;
    struct ch_call *call = &batch->call;
    struct pdb_arena *scratch = pdb_arena_child(call->arena);
    const char *timeless = ids_of(batch, true);
    int64_t epoch;
    PDB_TRY(pdb_http_session_new(call->arena, &call->session, err));
    PDB_TRY(ch_read_epoch(call, &epoch, err));
    ch_enter_epoch(&batch->writer->sent, epoch);
    PDB_TRY(ch_recognize_retries(call, batch->profiles, batch->count, err));
    PDB_TRY(find_known(batch, err));
    for (size_t i = 0; i < batch->count; i++, pdb_arena_reset(scratch))
        offer(scratch, batch, batch->profiles[i]);
    PDB_TRY(ch_count_chains(call, batch->snapshots.at, batch->snapshots.count, false, &batch->due,
                            err));
    PDB_TRY(ch_insert(call, "series", &batch->news.series, err));
    PDB_TRY(ch_insert(call, "frames", &batch->news.frames, err));
    PDB_TRY(ch_insert(call, "nodes", &batch->news.nodes, err));
    PDB_TRY(commit(batch, err));
    if (timeless)
        PDB_TRY(remove_twins(batch, timeless, err));
    PDB_TRY(ch_remove_retries(call, batch->profiles, batch->count, err));
    return settle_chains(batch, err);
}

enum pdb_status ch_write(struct ch_writer *writer, struct pdb_prepared *const *profiles,
                         size_t count, struct pdb_error *err)
{
    struct pdb_arena *arena = pdb_arena_root();
    if (!arena)
        pdb_out_of_memory();
    struct pdb_buf empty = {.arena = arena};
    struct batch batch = {writer,
                          profiles,
                          count,
                          {arena, writer->server, .timeout = writer->server->patience},
                          .news = {empty, empty, empty},
                          .due = {empty, empty}};
    pthread_mutex_lock(&writer->lock);
    enum pdb_status status = count ? pdb_guard(store_batch, &batch, err) : PDB_OK;
    if (status != PDB_OK)
        ch_forget(&writer->sent);
    pthread_mutex_unlock(&writer->lock);
    pdb_arena_free(arena);
    return status;
}
