#include "db/lmdb/write/write.h"

#include "db/lmdb/kv/env.h"
#include "db/lmdb/tables/entry.h"
#include "db/lmdb/tables/roll_up.h"
#include "db/lmdb/tables/series.h"
#include "db/lmdb/write/increases.h"
#include "db/lmdb/write/remove.h"
#include "db/lmdb/write/stack_index.h"
#include "db/store/parts/chain.h"

struct batch {
    struct pdb_lmdb *store;
    struct pdb_prepared *const *profiles;
    size_t count;
    size_t attempts;
    struct pdb_prepared **snapshots; /* those of them that change their chains */
    size_t snapshot_count;
};

/* Stores a snapshot as its export says that it counted. `samples` has been stored as it came. */
static enum pdb_status count_as_exported(struct pdb_arena *arena, struct pdb_txn *txn,
                                         const struct pdb_prepared_samples *prepared,
                                         struct pdb_samples samples, struct pdb_entry *entry,
                                         struct pdb_error *err)
{
    struct pdb_measure *measures =
        pdb_copy(arena, entry->measures, samples.type_count, sizeof *measures);
    samples.values = pdb_exported_values(arena, prepared, measures);
    entry->measures = measures;
    entry->raw = entry->blob;
    return pdb_entry_write_samples(arena, txn, entry->blob.partition, entry->blob.lines, &samples,
                                   prepared->sets.count, entry, err);
}

static enum pdb_status store_samples(struct pdb_arena *arena, struct pdb_txn *txn,
                                     struct pdb_stack_indexes *indexes,
                                     const struct pdb_prepared *prepared, struct pdb_entry *entry,
                                     struct pdb_error *err)
{
    const struct pdb_profile *profile = prepared->samples->profile;
    struct pdb_str service = pdb_labels_get(&prepared->labels, PDB_STR("service"));
    struct pdb_partition partition;
    struct pdb_placed placed;
    PDB_TRY(pdb_partition_choose(arena, txn, service, prepared->time, &partition, err));
    PDB_TRY(pdb_place_stacks(arena, txn, indexes, &partition, prepared, &placed, err));
    partition.profiles++;
    PDB_TRY(pdb_partition_put(arena, txn, &partition, err));

    const int64_t **values = PDB_RAW_ARRAY(arena, const int64_t *, profile->columns.count);
    for (size_t i = 0; i < profile->columns.count; i++)
        values[i] = profile->columns.at[i].values;
    struct pdb_samples samples = {
        .count = profile->samples.count,
        .type_count = profile->columns.count,
        .nodes = placed.nodes,
        .variants = placed.variants,
        .label_sets = prepared->samples->label_sets,
        .values = values,
        .sets = prepared->samples->sets.at,
    };
    PDB_TRY(pdb_entry_write_samples(arena, txn, partition.id, placed.lines, &samples,
                                    prepared->samples->sets.count, entry, err));
    if (!entry->counted || entry->counted->as != PDB_AS_INCREASE)
        return PDB_OK;
    return count_as_exported(arena, txn, prepared->samples, samples, entry, err);
}

static enum pdb_status store_profile(struct pdb_arena *arena, struct pdb_txn *txn,
                                     struct pdb_lmdb *store, struct pdb_prepared *prepared,
                                     struct pdb_error *err)
{
    struct pdb_prepared_samples *samples = prepared->samples;
    struct pdb_entry entry = {
        .series = &samples->series,
        .id = prepared->id,
        .time = prepared->time,
        .duration = PDB_MIN(PDB_MAX(samples->profile->duration, 0), INT64_MAX - PDB_LAST_TIME),
        .digest = samples->digest,
        .measures = samples->measures,
    };
    if (samples->series.of_snapshots) {
        int64_t removed;
        PDB_TRY(pdb_recall_process(txn, samples->chain, &removed, err));
        entry.counted = PDB_NEW(arena, struct pdb_counted);
        *entry.counted = pdb_start_counting(prepared, removed, &entry.duration);
    }
    PDB_TRY(pdb_series_intern(arena, txn, &samples->series, err));
    PDB_TRY(pdb_series_note_day(txn, entry.series, entry.time, err));
    PDB_TRY(store_samples(arena, txn, store->indexes, prepared, &entry, err));
    PDB_TRY(pdb_entry_put(arena, txn, &entry, err));
    store->written++;
    store->last_time = entry.time;
    return store->scratch ? PDB_OK : pdb_roll_ups_mark(arena, txn, &entry, err);
}

/* A snapshot that is stored already may now be told how it counts. Format 1 took it for an ordinary
 * profile, and that is replaced. */
static enum pdb_status revisit(struct pdb_arena *arena, struct pdb_txn *txn, struct batch *batch,
                               struct pdb_prepared *prepared, struct pdb_key key,
                               struct pdb_error *err)
{
    enum pdb_counting told = prepared->samples->profile->counting;
    struct pdb_entry entry;
    PDB_TRY(pdb_entry_get(arena, txn, key, &entry, err));
    prepared->time = entry.time;
    if (entry.counted && !pdb_retell(entry.counted, told)) {
        prepared->ambiguous = entry.counted->ambiguous;
        return PDB_OK;
    }
    batch->snapshots[batch->snapshot_count++] = prepared;
    if (!entry.counted) {
        PDB_TRY(pdb_remove_entry(arena, txn, &entry, err));
        return store_profile(arena, txn, batch->store, prepared, err);
    }
    return pdb_entry_put(arena, txn, &entry, err);
}

static enum pdb_status offer(struct pdb_arena *arena, struct pdb_txn *txn, struct batch *batch,
                             struct pdb_prepared *prepared, struct pdb_error *err)
{
    bool snapshot = prepared->samples->series.of_snapshots;
    struct pdb_str known;
    PDB_TRY(pdb_lookup(txn, PDB_TABLE_IDS, pdb_id_key(prepared->id), &known, err));
    prepared->duplicate = known.ptr && !batch->store->scratch;
    if (prepared->duplicate)
        return snapshot ? revisit(arena, txn, batch, prepared, pdb_key_from(known), err) : PDB_OK;
    if (snapshot)
        batch->snapshots[batch->snapshot_count++] = prepared;
    return store_profile(arena, txn, batch->store, prepared, err);
}

static enum pdb_status store_batch(struct pdb_arena *arena, struct pdb_txn *txn, void *context,
                                   struct pdb_error *err)
{
    struct batch *batch = context;
    struct pdb_lmdb *store = batch->store;
    if (!store->indexes)
        store->indexes = pdb_stack_indexes_new(store->arena);
    if (batch->attempts++)
        pdb_stack_indexes_forget(store->indexes);
    struct pdb_arena *scratch = pdb_arena_child(arena);
    batch->snapshots = PDB_RAW_ARRAY(arena, struct pdb_prepared *, batch->count);
    batch->snapshot_count = 0;
    for (size_t i = 0; i < batch->count; i++) {
        PDB_TRY(offer(scratch, txn, batch, batch->profiles[i], err));
        pdb_arena_reset(scratch);
    }
    if (!batch->snapshot_count)
        return PDB_OK;
    return pdb_count_increases(scratch, txn, batch->snapshots, batch->snapshot_count, err);
}

enum pdb_status pdb_lmdb_write(struct pdb_lmdb *store, struct pdb_prepared *const *profiles,
                               size_t count, struct pdb_error *err)
{
    struct batch batch = {store, profiles, count};
    pthread_mutex_lock(&store->write_lock);
    enum pdb_status status = pdb_txn_write(store, store_batch, &batch, err);
    if (status != PDB_OK && store->indexes)
        pdb_stack_indexes_forget(store->indexes);
    pthread_mutex_unlock(&store->write_lock);
    return status;
}
