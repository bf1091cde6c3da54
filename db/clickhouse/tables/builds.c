#include "db/clickhouse/tables/builds.h"

/* A row with no id has been taken away. */
static const char *rows_of(struct ch_call *call, struct pdb_str build_id)
{
    return CH_SQL(call, "symbols FINAL WHERE build = %s AND id != ''",
                  ch_text(call, pdb_build_key(call->arena, build_id)));
}

enum pdb_status ch_read_symbols(struct ch_call *call, struct pdb_str build_id,
                                struct pdb_symbol_table *out, struct pdb_error *err)
{
    struct ch_rows rows;
    PDB_TRY(ch_select_bulky(call, "Array(String)",
                            CH_SQL(call,
                                   "SELECT arraySort((_, at) -> at, groupArray(body), "
                                   "groupArray(written)) FROM %s",
                                   rows_of(call, build_id)),
                            &rows, err));
    struct pdb_strs bodies = {0};
    for (size_t left = pdb_read_count(&rows.in); left > 0; left--)
        PDB_PUSH(call->arena, bodies, pdb_read_str(&rows.in));
    PDB_TRY(ch_end(call, &rows, err));
    *out = (struct pdb_symbol_table){0};
    for (size_t i = 0; i < bodies.count; i++) {
        struct pdb_symbol_table later;
        if (pdb_symbols_decode(call->arena, bodies.at[i], i ? &later : out, err) != PDB_OK)
            return ch_damaged(call, "a table of symbols is malformed", err);
        if (i)
            pdb_symbols_merge(out, &later);
    }
    return PDB_OK;
}

enum pdb_status ch_read_builds(struct ch_call *call, struct pdb_strs *out, struct pdb_error *err)
{
    struct ch_rows rows;
    PDB_TRY(ch_select(call, "String",
                      "SELECT argMin(id, written) FROM symbols FINAL WHERE id != '' GROUP BY build",
                      &rows, err));
    *out = (struct pdb_strs){0};
    while (ch_next(&rows))
        PDB_PUSH(call->arena, *out, pdb_str_copy(call->arena, pdb_read_str(&rows.in)));
    return ch_end(call, &rows, err);
}

static enum pdb_status take_away(struct ch_call *call, struct pdb_str build_id, bool *changed,
                                 struct pdb_error *err)
{
    const char *rows = rows_of(call, build_id);
    uint64_t count;
    PDB_TRY(ch_select_number(call, CH_SQL(call, "SELECT count() FROM %s", rows), &count, err));
    *changed = count > 0;
    return ch_change(call,
                     CH_SQL(call,
                            "INSERT INTO symbols (build, hash, written) "
                            "SELECT build, hash, written + 1 FROM %s",
                            rows),
                     err);
}

enum pdb_status ch_set_symbols(struct ch_call *call, struct pdb_str build_id,
                               const struct pdb_symbol_table *table, bool *changed,
                               struct pdb_error *err)
{
    struct pdb_symbol_table known;
    struct pdb_buf row = {.arena = call->arena};
    if (!table)
        return take_away(call, build_id, changed, err);
    PDB_TRY(ch_read_symbols(call, build_id, &known, err));
    *changed = !known.build_id.len || pdb_symbols_merge(&known, table);
    if (!*changed)
        return PDB_OK;
    struct pdb_str body = pdb_symbols_encode(call->arena, table);
    pdb_put_str(&row, pdb_build_key(call->arena, build_id));
    ch_put(&row, pdb_hash(body, 0));
    pdb_put_str(&row, table->build_id);
    pdb_put_str(&row, body);
    return ch_insert(call, "symbols (build, hash, id, body)", &row, err);
}
