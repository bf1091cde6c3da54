#include "db/clickhouse/tables/entry.h"

#include <stddef.h>

/* The arrays of a row, in order. */
static const size_t figures[] = {
    offsetof(struct pdb_measure, total), offsetof(struct pdb_measure, magnitude),
    offsetof(struct pdb_measure, events), offsetof(struct pdb_measure, period)};

static int64_t *figure_of(const struct ch_entry *entry, size_t type, size_t figure)
{
    return (int64_t *)((char *)&entry->measures[type] + figures[figure]);
}

void ch_put_entry(struct pdb_buf *rows, const struct ch_entry *entry)
{
    const struct pdb_counted *counted = &entry->counted;
    struct pdb_buf encoded = {.arena = rows->arena};
    ch_put_key(rows, entry->key);
    pdb_buf_add(rows, entry->id.bytes, sizeof entry->id.bytes);
    CH_PUT(rows, entry->version, entry->duration, entry->digest, entry->vector, entry->entries);
    for (size_t figure = 0; figure < PDB_COUNT(figures); figure++) {
        pdb_put_varint(rows, entry->types);
        for (size_t type = 0; type < entry->types; type++)
            ch_put(rows, (uint64_t)*figure_of(entry, type, figure));
    }
    CH_PUT(rows, entry->chain, entry->raw, counted->as == PDB_AS_BASE, counted->ambiguous,
           counted->continued);
    if (entry->chain)
        pdb_put_counted(&encoded, counted);
    pdb_put_str(rows, pdb_buf_view(&encoded));
}

static void read_measures(struct pdb_arena *arena, struct pdb_reader *in, struct ch_entry *entry)
{
    for (size_t figure = 0; figure < PDB_COUNT(figures); figure++) {
        struct ch_array array = ch_get_array(in);
        if (figure == 0) {
            entry->types = array.count;
            entry->measures = PDB_ARRAY(arena, struct pdb_measure, array.count);
        }
        in->failed |= array.count != entry->types;
        for (size_t type = 0; type < array.count && !in->failed; type++)
            *figure_of(entry, type, figure) = (int64_t)ch_at(array, type);
    }
}

static struct ch_entry read_entry(struct pdb_arena *arena, struct pdb_reader *in)
{
    struct ch_entry entry = {.key.pool = ch_get(in)};
    entry.key.series = ch_get(in);
    entry.key.time = ch_get_signed(in);
    entry.id = ch_get_id(in);
    entry.version = ch_get(in);
    entry.duration = ch_get_signed(in);
    entry.digest = ch_get(in);
    entry.vector = ch_get(in);
    entry.entries = ch_get(in);
    read_measures(arena, in, &entry);
    entry.chain = ch_get(in);
    entry.raw = ch_get(in);
    struct pdb_reader counted = pdb_reader_of(pdb_read_str(in));
    if (entry.chain)
        pdb_read_counted(&counted, &entry.counted);
    in->failed |= counted.failed;
    return entry;
}

static int compare_entries(const void *a, const void *b, void *unused)
{
    const struct ch_entry *x = a, *y = b;
    (void)unused;
    if (x->key.time / PDB_HOUR != y->key.time / PDB_HOUR)
        return PDB_ORDER(x->key.time, y->key.time);
    if (x->key.pool != y->key.pool)
        return PDB_ORDER(x->key.pool, y->key.pool);
    if (x->key.series != y->key.series)
        return PDB_ORDER(x->key.series, y->key.series);
    return x->key.time != y->key.time ? PDB_ORDER(x->key.time, y->key.time)
                                      : pdb_id_compare(x->id, y->id);
}

struct pdb_str ch_entry_place(struct pdb_buf *scratch, const struct ch_entry *entry)
{
    struct ch_key key = entry->key;
    const uint64_t numbers[] = {key.time / PDB_HOUR, key.pool, key.series, key.time};
    scratch->len = 0;
    for (size_t i = 0; i < PDB_COUNT(numbers); i++)
        pdb_put_big(scratch, numbers[i], 8);
    pdb_buf_add(scratch, entry->id.bytes, sizeof entry->id.bytes);
    return pdb_buf_view(scratch);
}

enum pdb_status ch_read_entries(struct ch_call *call, const char *from, struct ch_entries *out,
                                struct pdb_error *err)
{
    struct ch_call reading = ch_call_in(pdb_arena_child(call->arena), call);
    struct ch_rows rows;
    PDB_TRY(ch_select(
        &reading,
        "UInt64, UInt64, Int64, FixedString(16), UInt64, Int64, UInt64, UInt64, UInt64, "
        "Array(Int64), Array(Int64), Array(Int64), Array(Int64), UInt64, UInt64, String",
        CH_SQL(&reading,
               "SELECT pool, series, time, id, version, duration, digest, vector, "
               "entries, totals, magnitudes, events, periods, chain, raw, counted FROM %s",
               from),
        &rows, err));
    *out = (struct ch_entries){0};
    while (ch_next(&rows))
        PDB_PUSH(call->arena, *out, read_entry(call->arena, &rows.in));
    PDB_TRY(ch_end(call, &rows, err));
    pdb_arena_free(reading.arena);
    pdb_sort(out->at, out->count, sizeof *out->at, compare_entries, NULL);
    return PDB_OK;
}
