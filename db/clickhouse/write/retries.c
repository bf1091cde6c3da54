#include "db/clickhouse/write/retries.h"

#include "db/clickhouse/tables/series.h"
#include "db/clickhouse/write/write.h"

/* The stored profiles that have the series and samples of one of these, at about its time. */
static enum pdb_status list_alike(struct ch_call *call, struct pdb_prepared *const *profiles,
                                  size_t count, struct ch_entries *out, struct pdb_error *err)
{
    struct pdb_buf rows = {.arena = call->arena};
    int64_t first = INT64_MAX, last = 0;
    *out = (struct ch_entries){0};
    for (size_t i = 0; i < count; i++) {
        const struct pdb_prepared_samples *samples = profiles[i]->samples;
        int64_t arrived = profiles[i]->arrived;
        if (!arrived)
            continue;
        CH_PUT(&rows, samples->series.pool, ch_series_key(call->arena, &samples->series),
               samples->digest);
        first = PDB_MIN(first, arrived);
        last = PDB_MAX(last, arrived);
    }
    if (!rows.len)
        return PDB_OK;
    const char *where = CH_SQL(call, "%s AND (pool, series, digest) IN %s",
                               ch_between(call, first - PDB_RETRY_WITHIN, last + PDB_RETRY_WITHIN),
                               ch_table(call, "pool UInt64, series UInt64, digest UInt64", &rows));
    return ch_read_entries(call, ch_live(call, where), out, err);
}

/* Whether the entry is that profile, as it would have been had it come at the entry's time. */
static bool is_same_upload(struct pdb_arena *arena, const struct pdb_prepared *prepared,
                           uint64_t series, const struct ch_entry *entry)
{
    struct pdb_origin origin = *prepared->origin;
    struct pdb_prepared then;
    struct pdb_error unused;
    origin.time = entry->key.time;
    if (entry->key.series != series || origin.time <= prepared->arrived - PDB_RETRY_WITHIN ||
        origin.time >= prepared->arrived + PDB_RETRY_WITHIN)
        return false;
    struct pdb_arena *scratch = pdb_arena_child(arena);
    bool same = pdb_prepare(scratch, prepared->profile, &origin, &then, &unused) == PDB_OK &&
                !pdb_id_compare(then.id, entry->id);
    pdb_arena_free(scratch);
    return same;
}

/* The earliest first. */
static struct ch_entries copies_of(struct pdb_arena *arena, const struct pdb_prepared *prepared,
                                   const struct ch_entries *alike)
{
    struct ch_entries copies = {0};
    if (!prepared->arrived)
        return copies;
    uint64_t series = ch_series_key(arena, &prepared->samples->series);
    for (size_t i = 0; i < alike->count; i++)
        if (is_same_upload(arena, prepared, series, &alike->at[i]))
            PDB_PUSH(arena, copies, alike->at[i]);
    return copies;
}

enum pdb_status ch_recognize_retries(struct ch_call *call, struct pdb_prepared *const *profiles,
                                     size_t count, struct pdb_error *err)
{
    struct ch_entries alike;
    PDB_TRY(list_alike(call, profiles, count, &alike, err));
    for (size_t i = 0; i < count; i++) {
        struct ch_entries copies = copies_of(call->arena, profiles[i], &alike);
        if (!copies.count)
            continue;
        profiles[i]->id = copies.at->id;
        profiles[i]->time = copies.at->key.time;
    }
    return PDB_OK;
}

/* A duplicate's copies were there before it, and may be uploads that stated their times. */
enum pdb_status ch_remove_retries(struct ch_call *call, struct pdb_prepared *const *profiles,
                                  size_t count, struct pdb_error *err)
{
    struct pdb_buf later = {.arena = call->arena};
    struct ch_entries alike;
    size_t removed = 0;
    PDB_TRY(list_alike(call, profiles, count, &alike, err));
    for (size_t i = 0; i < count; i++) {
        if (profiles[i]->duplicate)
            continue;
        struct ch_entries copies = copies_of(call->arena, profiles[i], &alike);
        for (size_t k = 1; k < copies.count; k++) {
            ch_put_key(&later, copies.at[k].key);
            pdb_buf_str(&later, pdb_id_bytes(&copies.at[k].id));
        }
    }
    if (!later.len)
        return PDB_OK;
    const char *where = CH_SQL(call, "(" CH_KEY_NAMES ", id) IN %s",
                               ch_table(call, CH_KEY_COLUMNS ", id FixedString(16)", &later));
    return ch_remove_rows(call, ch_live(call, where), true, &removed, err);
}
