#include "db/lmdb/tables/series.h"

#include "db/base/bytes.h"
#include "db/base/hash.h"
#include "db/lmdb/kv/long_value.h"

enum { EVERY_SERIES = 0 }; /* a term, and no hash */
enum { RECORD_SEED = 1 };

struct pdb_key pdb_posting_key(uint64_t term, uint32_t series)
{
    return pdb_key_with(pdb_key_of(term, 8), series, 4);
}

enum pdb_status pdb_read_series(struct pdb_arena *arena, struct pdb_txn *txn, uint32_t id,
                                struct pdb_series **out, struct pdb_error *err)
{
    struct pdb_str record;
    PDB_TRY(pdb_long_value_get(arena, txn, PDB_TABLE_SERIES, pdb_key_of(id, 4), &record, err));
    *out = pdb_series_decode(arena, record);
    if (!*out)
        return pdb_damaged(txn, PDB_TABLE_SERIES, "is malformed", err);
    (*out)->id = id;
    return PDB_OK;
}

/* Appends the series that are listed under the terms from `first` to `last`. */
static enum pdb_status list_terms(struct pdb_arena *arena, struct pdb_txn *txn, uint64_t first,
                                  uint64_t last, struct pdb_series_ids *out, struct pdb_error *err)
{
    struct pdb_records records = {0};
    PDB_TRY(pdb_range(arena, txn, PDB_TABLE_POSTINGS, pdb_key_of(first, 8), pdb_key_of(last, 8),
                      &records, err));
    PDB_RESERVE(arena, *out, records.count);
    for (size_t i = 0; i < records.count; i++) {
        struct pdb_reader key = pdb_reader_of(records.at[i].key);
        pdb_read_bytes(&key, 8);
        out->at[out->count++] = (uint32_t)pdb_read_big(&key, 4);
    }
    pdb_resize(arena, records.at, records.capacity, 0, sizeof *records.at);
    return PDB_OK;
}

enum pdb_status pdb_series_of_term(struct pdb_arena *arena, struct pdb_txn *txn, uint64_t term,
                                   struct pdb_series_ids *out, struct pdb_error *err)
{
    return list_terms(arena, txn, term, term, out, err);
}

uint64_t pdb_day_term(uint64_t pool, int64_t time)
{
    return (uint64_t)(time / PDB_DAY + 1) << 32 | (uint32_t)pool;
}

enum pdb_status pdb_series_of_day(struct pdb_arena *arena, struct pdb_txn *txn, uint64_t pool,
                                  int64_t time, struct pdb_series_ids *out, struct pdb_error *err)
{
    return pdb_series_of_term(arena, txn, pdb_day_term(pool, time), out, err);
}

enum pdb_status pdb_series_note_day(struct pdb_txn *txn, const struct pdb_series *series,
                                    int64_t time, struct pdb_error *err)
{
    struct pdb_key key = pdb_posting_key(pdb_day_term(series->pool, time), series->id);
    struct pdb_str known;
    PDB_TRY(pdb_lookup(txn, PDB_TABLE_POSTINGS, key, &known, err));
    return known.ptr ? PDB_OK : pdb_put(txn, PDB_TABLE_POSTINGS, key, PDB_STR(""), err);
}

static int compare_ids(const void *a, const void *b, void *unused)
{
    (void)unused;
    return PDB_ORDER(*(const uint32_t *)a, *(const uint32_t *)b);
}

static enum pdb_status list_hint(struct pdb_arena *arena, struct pdb_txn *txn,
                                 const struct pdb_hint *hint, struct pdb_series_ids *out,
                                 struct pdb_error *err)
{
    struct pdb_index_terms terms = pdb_hint_terms(arena, hint);
    for (size_t i = 0; i < terms.count; i++)
        PDB_TRY(pdb_series_of_term(arena, txn, terms.at[i], out, err));
    pdb_sort(out->at, out->count, sizeof *out->at, compare_ids, NULL);
    return PDB_OK;
}

/* Keeps each id of `ids` that `other` has too, once. They may be the same list. */
static void intersect(struct pdb_series_ids *ids, const struct pdb_series_ids *other)
{
    size_t kept = 0;
    for (size_t i = 0, j = 0; i < ids->count; i++) {
        uint32_t id = ids->at[i];
        while (j < other->count && other->at[j] < id)
            j++;
        if (j < other->count && other->at[j] == id && (!kept || ids->at[kept - 1] != id))
            ids->at[kept++] = id;
    }
    ids->count = kept;
}

enum pdb_status pdb_find_series(struct pdb_arena *arena, struct pdb_txn *txn,
                                const struct pdb_hints *hints, struct pdb_series_ids *out,
                                struct pdb_error *err)
{
    /* Where pods come and go, most series are long dead. But the lists by day take in every
     * service, so they are not worth reading for a long range, or to sift a few candidates. */
    enum { MOST_DAYS = 32, FEW_SERIES = 256 };
    size_t count = hints ? hints->count : 0;
    *out = (struct pdb_series_ids){0};
    for (size_t i = 0; i < count; i++) {
        struct pdb_series_ids ids = {0};
        PDB_TRY(list_hint(arena, txn, &hints->at[i], &ids, err));
        if (i == 0)
            *out = ids;
        intersect(out, &ids);
    }
    int64_t from = hints ? PDB_MAX(hints->from, 0) : 0, to = hints ? hints->to : INT64_MAX;
    if (to <= from || to - from > MOST_DAYS * PDB_DAY || (count && out->count <= FEW_SERIES))
        return count ? PDB_OK : pdb_series_of_term(arena, txn, EVERY_SERIES, out, err);
    struct pdb_series_ids alive = {0};
    PDB_TRY(list_terms(arena, txn, pdb_day_term(0, from), pdb_day_term(UINT32_MAX, to - 1), &alive,
                       err));
    pdb_sort(alive.at, alive.count, sizeof *alive.at, compare_ids, NULL);
    if (!count)
        *out = alive;
    intersect(out, &alive);
    return PDB_OK;
}

struct pdb_index_terms pdb_series_terms(struct pdb_arena *arena, const struct pdb_series *series)
{
    struct pdb_index_terms terms = pdb_label_terms(arena, series);
    PDB_PUSH(arena, terms, pdb_hash(pdb_series_encode(arena, series), RECORD_SEED));
    PDB_PUSH(arena, terms, EVERY_SERIES);
    if (series->of_snapshots)
        PDB_PUSH(arena, terms, pdb_series_chain(arena, series));
    return terms;
}

static enum pdb_status add_series(struct pdb_arena *arena, struct pdb_txn *txn,
                                  struct pdb_series *series, struct pdb_str record,
                                  struct pdb_error *err)
{
    struct pdb_counters *counters = pdb_txn_counters(txn);
    if (counters->series >= PDB_NONE)
        return pdb_fail(err, PDB_LIMIT, "the database has used all of its 4 billion series ids");
    series->id = (uint32_t)counters->series++;
    PDB_TRY(pdb_long_value_append(txn, PDB_TABLE_SERIES, pdb_key_of(series->id, 4), record, err));
    struct pdb_index_terms terms = pdb_series_terms(arena, series);
    for (size_t i = 0; i < terms.count; i++)
        PDB_TRY(pdb_put(txn, PDB_TABLE_POSTINGS, pdb_posting_key(terms.at[i], series->id),
                        PDB_STR(""), err));
    return PDB_OK;
}

enum pdb_status pdb_series_intern(struct pdb_arena *arena, struct pdb_txn *txn,
                                  struct pdb_series *series, struct pdb_error *err)
{
    struct pdb_str record = pdb_series_encode(arena, series), stored;
    struct pdb_series_ids ids = {0};
    PDB_TRY(pdb_series_of_term(arena, txn, pdb_hash(record, RECORD_SEED), &ids, err));
    for (size_t i = 0; i < ids.count; i++) {
        series->id = ids.at[i];
        PDB_TRY(pdb_long_value_get(arena, txn, PDB_TABLE_SERIES, pdb_key_of(series->id, 4), &stored,
                                   err));
        if (pdb_str_equal(stored, record))
            return PDB_OK;
    }
    return add_series(arena, txn, series, record, err);
}
