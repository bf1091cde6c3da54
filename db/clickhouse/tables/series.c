#include "db/clickhouse/tables/series.h"

#include <inttypes.h>

#include "db/store/parts/terms.h"

uint64_t ch_series_key(struct pdb_arena *arena, const struct pdb_series *series)
{
    return pdb_hash(pdb_series_encode(arena, series), 0);
}

uint64_t ch_service_key(const struct pdb_series *series)
{
    return pdb_hash(pdb_labels_get(&series->labels, PDB_STR("service")), 0);
}

uint64_t ch_build_key(const struct pdb_series *series)
{
    uint64_t key =
        pdb_hash(pdb_labels_get(&series->labels, PDB_STR("version")), ch_service_key(series));
    for (size_t i = 0; i < series->build_ids.count; i++)
        key = pdb_hash(series->build_ids.at[i], key);
    return key;
}

void ch_put_series(struct pdb_buf *rows, const struct pdb_series *series, int64_t day)
{
    struct pdb_index_terms terms = pdb_label_terms(rows->arena, series);
    struct pdb_str body = pdb_series_encode(rows->arena, series);
    CH_PUT(rows, day, series->pool, pdb_hash(body, 0));
    ch_put_array(rows, terms.at, terms.count);
    pdb_put_str(rows, body);
}

enum pdb_status ch_read_series(struct ch_call *call, const char *where, struct pdb_series_list *out,
                               struct pdb_error *err)
{
    struct ch_rows rows;
    struct pdb_strs bodies = {0};
    PDB_TRY(ch_select(call, "String",
                      CH_SQL(call, "SELECT DISTINCT body FROM series WHERE %s", where), &rows,
                      err));
    while (ch_next(&rows))
        PDB_PUSH(call->arena, bodies, pdb_read_str(&rows.in));
    PDB_TRY(ch_end(call, &rows, err));
    pdb_strs_sort_bytes(&bodies);
    *out = (struct pdb_series_list){0};
    for (uint32_t i = 0; i < bodies.count; i++) {
        struct pdb_series *series = pdb_series_decode(call->arena, bodies.at[i]);
        if (!series)
            return ch_damaged(call, "a series is malformed", err);
        series->id = i;
        PDB_PUSH(call->arena, *out, series);
    }
    return PDB_OK;
}

static const char *meeting(struct ch_call *call, const struct pdb_hints *hints, const char *where)
{
    for (size_t i = 0; i < hints->count; i++) {
        struct pdb_index_terms terms = pdb_hint_terms(call->arena, &hints->at[i]);
        struct pdb_buf rows = {.arena = call->arena};
        ch_put_all(&rows, terms.at, terms.count);
        where = CH_SQL(call, "%s AND arrayExists(term -> term IN %s, terms)", where,
                       ch_table(call, "term UInt64", &rows));
    }
    return where;
}

/* Counting births and removals spares sorting the log. A birth that was written twice only leaves a
 * series that has no profiles. */
enum pdb_status ch_find_series(struct ch_call *call, const struct pdb_hints *hints,
                               struct pdb_series_list *out, struct pdb_error *err)
{
    const char *days = CH_SQL(call, "day BETWEEN %" PRId64 " AND %" PRId64,
                              PDB_MAX(hints->from, 0) / PDB_DAY, PDB_MAX(hints->to, 0) / PDB_DAY);
    const char *listed = meeting(call, hints, days);
    const char *pools =
        hints->count ? CH_SQL(call, "pool GLOBAL IN (SELECT pool FROM series WHERE %s)", listed)
                     : "1";
    const char *where =
        CH_SQL(call,
               "%s AND series GLOBAL IN (SELECT series FROM profiles WHERE %s AND %s AND %s "
               "GROUP BY series HAVING countIf(bitAnd(version, 0xffffffff) = 0) > "
               "uniqExactIf((time, id, version), " CH_IS_REMOVED "))%s",
               listed, ch_between(call, hints->from, hints->to), pools, call->visible,
               hints->most ? CH_SQL(call, " LIMIT %zu", hints->most) : "");
    return ch_read_series(call, where, out, err);
}
