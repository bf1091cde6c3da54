/* Values and totals by sample label, which ClickHouse counts without reading a stack. */
#include "db/clickhouse/read/read.h"
#include "db/clickhouse/read/singles.h"

struct asking {
    struct ch_call call;
    struct ch_claims claims;
    struct ch_singles singles;
};

static enum pdb_status start(struct pdb_arena *arena, const struct ch_view *view,
                             const struct pdb_picks *picks, struct pdb_strs names,
                             struct asking *out, struct pdb_error *err)
{
    out->call = ch_call_in(pdb_arena_child(arena), &view->call);
    PDB_TRY(ch_claim(&out->call, picks, &(struct pdb_set_table){names}, &out->claims, err));
    return ch_start_singles(&out->claims, &out->singles, err);
}

/* A table of the names that each series is to be asked about. */
static const char *names_of(struct pdb_arena *arena, struct asking *asking,
                            struct pdb_values *values)
{
    struct pdb_buf rows = {.arena = asking->call.arena};
    struct pdb_map met = {0};
    for (size_t i = 0; i < asking->claims.count; i++) {
        const struct ch_claim *claim = &asking->claims.at[i];
        const struct pdb_strs *names = &ch_series_of(claim)->sample_labels;
        if (!pdb_map_add(rows.arena, &met, claim->series))
            continue;
        for (size_t k = 0; k < names->count; k++) {
            if (values->name.len && !pdb_str_equal(values->name, names->at[k]))
                continue;
            pdb_values_of(arena, values, names->at[k]);
            ch_put(&rows, claim->series);
            pdb_put_str(&rows, names->at[k]);
        }
    }
    return ch_table(&asking->call, "owner UInt64, name String", &rows);
}

static enum pdb_status count_values(struct pdb_arena *arena, struct asking *asking,
                                    struct pdb_values *out, struct pdb_error *err)
{
    struct ch_call *call = &asking->call;
    struct ch_rows rows;
    /* One more than the most, and one for the samples that lack the label. */
    const char *limit = out->most ? CH_SQL(call, " LIMIT %zu BY name", out->most + 2) : "";
    PDB_TRY(ch_select(
        call, "String, String, UInt64",
        CH_SQL(call,
               "SELECT name, arrayJoin(splitByChar(char(%d), labels[name])) AS value, "
               "uniqExact(vector) FROM vectors AS v FINAL JOIN %s AS n ON series = owner "
               "WHERE %s GROUP BY name, value%s",
               PDB_VALUE_SEPARATOR, names_of(arena, asking, out), asking->singles.matching, limit),
        &rows, err));
    while (ch_next(&rows)) {
        struct pdb_value_counts *label = pdb_values_of(arena, out, pdb_read_str(&rows.in));
        struct pdb_str value = pdb_read_str(&rows.in);
        out->turn++;
        pdb_values_add(arena, out, label, value, ch_get(&rows.in));
    }
    return ch_end(call, &rows, err);
}

enum pdb_status ch_values(struct pdb_arena *arena, const struct ch_view *view,
                          const struct pdb_picks *picks, struct pdb_values *out,
                          struct pdb_error *err)
{
    struct asking asking;
    PDB_TRY(start(arena, view, picks, (struct pdb_strs){0}, &asking, err));
    if (asking.singles.keys && !out->full)
        PDB_TRY(count_values(arena, &asking, out, err));
    pdb_arena_free(asking.call.arena);
    return PDB_OK;
}

/* Gives what it adds. */
static int64_t add_total(struct pdb_arena *arena, const struct ch_singles *singles,
                         struct pdb_reader *in, struct pdb_totals *out)
{
    const struct pdb_destination *to;
    uint32_t set = ch_read_place(arena, singles, in, &out->sets, &to);
    int64_t total = ch_get_signed(in);
    size_t profiles = ch_get(in);
    int64_t largest = ~ch_get_signed(in);
    uint64_t claim = ch_get(in);
    in->failed |= claim >= singles->claims->count;
    if (set == PDB_NONE || in->failed)
        return 0;
    const struct ch_claim *one = &singles->claims->at[claim];
    pdb_totals_add(arena, out,
                   (struct pdb_total){to->bin,
                                      set,
                                      total * to->multiplier,
                                      profiles,
                                      pdb_strs_meet(&to->series->sample_labels, &out->sets.names),
                                      {one->id, one->first, largest * to->multiplier}});
    return total * to->multiplier;
}

static enum pdb_status add_totals(struct pdb_arena *arena, struct ch_singles *singles,
                                  const struct pdb_picks *picks, struct pdb_totals *out,
                                  struct pdb_error *err)
{
    struct ch_call *call = singles->call;
    struct ch_rows rows;
    ch_place_singles(singles, &out->sets.names);
    const char *limit =
        out->most_sets ? CH_SQL(call, " LIMIT %zu BY place", out->most_sets + 1) : "";
    PDB_TRY(ch_select(
        call, CH_PLACE_TYPES ", Int64, UInt64, Tuple(Int64, UInt64)",
        CH_SQL(call,
               "SELECT place, named, sum(own), count(), min((bitNot(own), claim)) FROM "
               "(SELECT place, claim, %s AS named, sum(totals[type]) AS own FROM %s WHERE %s "
               "GROUP BY place, claim, named) GROUP BY place, named%s",
               singles->values, singles->from, singles->matching, limit),
        &rows, err));
    uint64_t total = 0;
    while (ch_next(&rows))
        total += (uint64_t)add_total(arena, singles, &rows.in, out);
    PDB_TRY(ch_end(call, &rows, err));
    return pdb_totals_are_full(out) ? PDB_OK : ch_check_total(call, picks, total, err);
}

enum pdb_status ch_totals(struct pdb_arena *arena, const struct ch_view *view,
                          const struct pdb_picks *picks, struct pdb_totals *out,
                          struct pdb_error *err)
{
    struct asking asking;
    PDB_TRY(start(arena, view, picks, out->sets.names, &asking, err));
    if (asking.singles.keys && !pdb_totals_are_full(out))
        PDB_TRY(add_totals(arena, &asking.singles, picks, out, err));
    pdb_arena_free(asking.call.arena);
    return PDB_OK;
}
