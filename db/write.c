#include "db/write.h"

#include "db/blob.h"
#include "db/entry.h"
#include "db/env.h"
#include "db/grower.h"
#include "db/roll_up.h"
#include "db/series.h"
#include "db/summary.h"

struct batch {
    struct pdb_store *store;
    struct pdb_prepared *const *profiles;
    size_t count;
    size_t attempts;
};

static enum pdb_status store_vector(struct pdb_arena *arena, struct pdb_txn *txn,
                                    uint32_t partition, const struct pdb_samples *samples,
                                    struct pdb_blob *out, struct pdb_error *err)
{
    struct pdb_str head, body;
    pdb_vector_encode(arena, samples, &head, &body);
    return pdb_blob_write(txn, partition, head, body, out, err);
}

static enum pdb_status store_samples(struct pdb_arena *arena, struct pdb_txn *txn,
                                     struct pdb_growers *growers,
                                     const struct pdb_prepared *prepared, struct pdb_entry *entry,
                                     struct pdb_error *err)
{
    const struct pdb_profile *profile = prepared->samples->profile;
    struct pdb_str service = pdb_labels_get(&prepared->labels, PDB_STR("service"));
    struct pdb_partition partition;
    uint32_t *nodes;
    PDB_TRY(pdb_partition_choose(arena, txn, service, prepared->time, &partition, err));
    PDB_TRY(pdb_grow(arena, txn, growers, &partition, prepared->samples, &nodes, err));
    partition.profiles++;
    PDB_TRY(pdb_partition_put(arena, txn, &partition, err));

    const int64_t **values = PDB_RAW_ARRAY(arena, const int64_t *, profile->columns.count);
    for (size_t i = 0; i < profile->columns.count; i++)
        values[i] = profile->columns.at[i].values;
    struct pdb_samples samples = {
        .count = profile->samples.count,
        .type_count = profile->columns.count,
        .nodes = nodes,
        .label_sets = prepared->samples->label_sets,
        .values = values,
        .sets = prepared->samples->sets.at,
    };
    struct pdb_samples summary;
    if (pdb_summarize(arena, &samples, prepared->samples->sets.count, &summary))
        PDB_TRY(store_vector(arena, txn, partition.id, &summary, &entry->summary, err));
    return store_vector(arena, txn, partition.id, &samples, &entry->blob, err);
}

static enum pdb_status store_profile(struct pdb_arena *arena, struct pdb_txn *txn,
                                     struct pdb_store *store, struct pdb_prepared *prepared,
                                     struct pdb_error *err)
{
    struct pdb_str known;
    PDB_TRY(pdb_lookup(txn, PDB_TABLE_IDS, pdb_id_key(prepared->id), &known, err));
    prepared->duplicate = known.ptr && !store->scratch;
    if (prepared->duplicate)
        return PDB_OK;

    struct pdb_prepared_samples *samples = prepared->samples;
    struct pdb_entry entry = {
        .series = &samples->series,
        .id = prepared->id,
        .time = prepared->time,
        .duration = PDB_MIN(PDB_MAX(samples->profile->duration, 0), INT64_MAX - PDB_LAST_TIME),
        .digest = samples->digest,
        .measures = samples->measures,
    };
    PDB_TRY(pdb_series_intern(arena, txn, &samples->series, err));
    PDB_TRY(pdb_series_note_day(txn, entry.series, entry.time, err));
    PDB_TRY(store_samples(arena, txn, store->growers, prepared, &entry, err));
    PDB_TRY(pdb_entry_put(arena, txn, &entry, err));
    store->written++;
    store->last_time = entry.time;
    return store->scratch ? PDB_OK : pdb_roll_ups_mark(arena, txn, &entry, err);
}

static enum pdb_status store_batch(struct pdb_arena *arena, struct pdb_txn *txn, void *context,
                                   struct pdb_error *err)
{
    struct batch *batch = context;
    struct pdb_store *store = batch->store;
    if (!store->growers)
        store->growers = pdb_growers_new(store->arena);
    if (batch->attempts++)
        pdb_growers_forget(store->growers);
    struct pdb_arena *scratch = pdb_arena_child(arena);
    for (size_t i = 0; i < batch->count; i++) {
        PDB_TRY(store_profile(scratch, txn, store, batch->profiles[i], err));
        pdb_arena_reset(scratch);
    }
    return PDB_OK;
}

enum pdb_status pdb_store_write(struct pdb_store *store, struct pdb_prepared *const *profiles,
                                size_t count, struct pdb_error *err)
{
    struct batch batch = {store, profiles, count};
    pthread_mutex_lock(&store->write_lock);
    enum pdb_status status = pdb_txn_write(store, store_batch, &batch, err);
    if (status != PDB_OK && store->growers)
        pdb_growers_forget(store->growers);
    pthread_mutex_unlock(&store->write_lock);
    return status;
}
