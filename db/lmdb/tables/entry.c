#include "db/lmdb/tables/entry.h"

#include "db/base/bytes.h"
#include "db/lmdb/tables/blob.h"
#include "db/lmdb/tables/summary.h"

static struct pdb_key time_key(uint32_t series, int64_t time)
{
    return pdb_key_with(pdb_key_of(series, 4), (uint64_t)time, 8);
}

struct pdb_key pdb_entry_key(const struct pdb_entry *entry)
{
    return pdb_key_with(time_key(entry->series->id, entry->time), entry->blob.id, 8);
}

struct pdb_key pdb_id_key(struct pdb_id id)
{
    return pdb_key_from(pdb_id_bytes(&id));
}

static enum pdb_status store_vector(struct pdb_arena *arena, struct pdb_txn *txn,
                                    uint32_t partition, const struct pdb_samples *samples,
                                    struct pdb_blob *out, struct pdb_error *err)
{
    struct pdb_str head, body;
    pdb_vector_encode(arena, samples, &head, &body);
    return pdb_blob_write(txn, partition, head, body, out, err);
}

enum pdb_status pdb_entry_write_samples(struct pdb_arena *arena, struct pdb_txn *txn,
                                        uint32_t partition, uint32_t lines,
                                        const struct pdb_samples *samples, size_t set_count,
                                        struct pdb_entry *entry, struct pdb_error *err)
{
    struct pdb_samples summary;
    entry->summary = (struct pdb_blob){0};
    /* Most snapshots count whole only until the end of their transaction. */
    bool whole_snapshot = entry->counted && entry->counted->as == PDB_AS_WHOLE;
    if (!whole_snapshot && pdb_summarize(arena, samples, set_count, &summary))
        PDB_TRY(store_vector(arena, txn, partition, &summary, &entry->summary, err));
    PDB_TRY(store_vector(arena, txn, partition, samples, &entry->blob, err));
    pdb_entry_set_lines(entry, lines);
    return PDB_OK;
}

enum pdb_status pdb_entry_put(struct pdb_arena *arena, struct pdb_txn *txn,
                              const struct pdb_entry *entry, struct pdb_error *err)
{
    struct pdb_buf buf = {.arena = arena};
    struct pdb_key key = pdb_entry_key(entry);
    pdb_buf_add(&buf, entry->id.bytes, sizeof entry->id.bytes);
    pdb_put_big(&buf, entry->digest, 8);
    pdb_put_varint(&buf, (uint64_t)entry->duration);
    pdb_put_blob(&buf, &entry->blob);
    for (size_t i = 0; i < entry->series->types.count; i++) {
        const struct pdb_measure *measure = &entry->measures[i];
        pdb_put_signed(&buf, measure->total);
        pdb_put_varint(&buf, (uint64_t)measure->magnitude - (uint64_t)measure->total);
        pdb_put_signed(&buf, measure->events);
        pdb_put_signed(&buf, measure->period);
    }
    if (entry->summary.head_size || entry->counted || entry->blob.lines)
        pdb_put_blob(&buf, &entry->summary);
    if (entry->counted) {
        pdb_put_counted(&buf, entry->counted);
        pdb_put_blob(&buf, &entry->raw);
    }
    if (entry->blob.lines)
        pdb_put_varint(&buf, entry->blob.lines);
    PDB_TRY(pdb_put(txn, PDB_TABLE_PROFILES, key, pdb_buf_view(&buf), err));
    return pdb_put(txn, PDB_TABLE_IDS, pdb_id_key(entry->id), (struct pdb_str){key.bytes, key.len},
                   err);
}

/* `entry` has its series, and may have room for `counted`. */
static bool decode(struct pdb_arena *arena, struct pdb_record record, struct pdb_measure *measures,
                   struct pdb_entry *entry)
{
    struct pdb_reader key = pdb_reader_of(record.key), in = pdb_reader_of(record.value);
    pdb_read_bytes(&key, 4);
    entry->time = (int64_t)pdb_read_big(&key, 8);
    struct pdb_str id = pdb_read_bytes(&in, sizeof entry->id.bytes);
    memcpy(entry->id.bytes, id.ptr, id.len);
    entry->digest = pdb_read_big(&in, 8);
    entry->duration = (int64_t)pdb_read_varint(&in);
    entry->blob = pdb_read_blob(&in);
    for (size_t i = 0; i < entry->series->types.count; i++) {
        measures[i].total = pdb_read_signed(&in);
        measures[i].magnitude = (int64_t)(pdb_read_varint(&in) + (uint64_t)measures[i].total);
        measures[i].events = pdb_read_signed(&in);
        measures[i].period = pdb_read_signed(&in);
    }
    entry->measures = measures;
    entry->summary = pdb_reader_left(&in) ? pdb_read_blob(&in) : (struct pdb_blob){0};
    if (entry->series->of_snapshots && !entry->counted)
        entry->counted = PDB_NEW(arena, struct pdb_counted);
    if (entry->counted)
        pdb_read_counted(&in, entry->counted);
    entry->raw = entry->counted ? pdb_read_blob(&in) : (struct pdb_blob){0};
    pdb_entry_set_lines(entry, pdb_reader_left(&in) ? (uint32_t)pdb_read_varint(&in) : 0);
    return !key.failed && !in.failed;
}

static enum pdb_status get_in_series(struct pdb_arena *arena, struct pdb_txn *txn,
                                     struct pdb_key key, struct pdb_entry *out,
                                     struct pdb_error *err)
{
    struct pdb_record record = {pdb_key_bytes(&key)};
    size_t types = out->series->types.count;
    PDB_TRY(pdb_get(txn, PDB_TABLE_PROFILES, key, &record.value, err));
    if (!decode(arena, record, PDB_RAW_ARRAY(arena, struct pdb_measure, types), out))
        return pdb_damaged(txn, PDB_TABLE_PROFILES, "is malformed", err);
    return PDB_OK;
}

enum pdb_status pdb_entry_get(struct pdb_arena *arena, struct pdb_txn *txn, struct pdb_key key,
                              struct pdb_entry *out, struct pdb_error *err)
{
    struct pdb_reader in = pdb_reader_of(pdb_key_bytes(&key));
    struct pdb_series *series;
    PDB_TRY(pdb_read_series(arena, txn, (uint32_t)pdb_read_big(&in, 4), &series, err));
    *out = (struct pdb_entry){series};
    return get_in_series(arena, txn, key, out, err);
}

enum pdb_status pdb_list_profiles(struct pdb_arena *arena, struct pdb_txn *txn,
                                  const struct pdb_series *series, int64_t from, int64_t to,
                                  struct pdb_entries *out, struct pdb_error *err)
{
    struct pdb_records records = {0};
    size_t types = series->types.count;
    from = PDB_MAX(from, 0);
    if (to <= from)
        return PDB_OK;
    PDB_TRY(pdb_range(arena, txn, PDB_TABLE_PROFILES, time_key(series->id, from),
                      time_key(series->id, to - 1), &records, err));
    struct pdb_measure *measures = PDB_RAW_ARRAY(arena, struct pdb_measure, records.count * types);
    PDB_RESERVE(arena, *out, records.count);
    for (size_t i = 0; i < records.count; i++) {
        struct pdb_entry *entry = &out->at[out->count++];
        *entry = (struct pdb_entry){series};
        if (!decode(arena, records.at[i], measures + i * types, entry))
            return pdb_damaged(txn, PDB_TABLE_PROFILES, "is malformed", err);
    }
    pdb_resize(arena, records.at, records.capacity, 0, sizeof *records.at);
    return PDB_OK;
}

enum pdb_status pdb_visit_profiles(struct pdb_arena *arena, struct pdb_txn *txn,
                                   const struct pdb_series *series, int64_t from, int64_t to,
                                   pdb_entry_visitor *visit, void *context, struct pdb_error *err)
{
    enum { AT_ONCE = 256 };
    struct pdb_record held[AT_ONCE];
    struct pdb_records records = {held, AT_ONCE, AT_ONCE};
    struct pdb_measure *measures = PDB_RAW_ARRAY(arena, struct pdb_measure, series->types.count);
    struct pdb_counted counted;
    struct pdb_key next = time_key(series->id, PDB_MAX(from, 0));
    while (records.count == AT_ONCE && to > PDB_MAX(from, 0)) {
        PDB_TRY(pdb_range_start(txn, PDB_TABLE_PROFILES, next, time_key(series->id, to - 1),
                                &records, err));
        pdb_tick(100 * records.count);
        for (size_t i = 0; i < records.count; i++) {
            struct pdb_entry entry = {series, .counted = series->of_snapshots ? &counted : NULL};
            if (!decode(arena, held[i], measures, &entry))
                return pdb_damaged(txn, PDB_TABLE_PROFILES, "is malformed", err);
            PDB_TRY(visit(context, &entry, err));
        }
        if (records.count)
            next = pdb_key_with(pdb_key_from(held[records.count - 1].key), 0, 1);
    }
    return PDB_OK;
}

enum pdb_status pdb_visit_profile(struct pdb_arena *arena, struct pdb_txn *txn,
                                  const struct pdb_series *series, int64_t time, uint64_t blob,
                                  pdb_entry_visitor *visit, void *context, struct pdb_error *err)
{
    struct pdb_entry entry = {series, .time = time, .blob.id = blob};
    PDB_TRY(get_in_series(arena, txn, pdb_entry_key(&entry), &entry, err));
    return visit(context, &entry, err);
}

enum pdb_status pdb_count_profiles(struct pdb_arena *arena, struct pdb_txn *txn, uint32_t series,
                                   int64_t from, int64_t to, size_t *count, struct pdb_error *err)
{
    struct pdb_records records = {0};
    PDB_TRY(pdb_range(arena, txn, PDB_TABLE_PROFILES, time_key(series, from),
                      time_key(series, to - 1), &records, err));
    *count = records.count;
    pdb_resize(arena, records.at, records.capacity, 0, sizeof *records.at);
    return PDB_OK;
}

enum pdb_status pdb_next_profile(struct pdb_txn *txn, uint32_t series, int64_t from, int64_t *time,
                                 struct pdb_error *err)
{
    struct pdb_record next;
    PDB_TRY(pdb_first(txn, PDB_TABLE_PROFILES, time_key(series, from), &next, err));
    struct pdb_reader key = pdb_reader_of(next.key);
    bool ours = next.key.ptr && pdb_read_big(&key, 4) == series;
    *time = ours ? (int64_t)pdb_read_big(&key, 8) : INT64_MAX;
    return PDB_OK;
}
