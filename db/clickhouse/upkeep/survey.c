/* What the store holds, and where its space goes. */
#include "db/clickhouse/tables/entry.h"
#include "db/clickhouse/tables/schema.h"
#include "db/clickhouse/tables/series.h"
#include "db/clickhouse/upkeep/upkeep.h"
#include "db/store/parts/surveyor.h"

struct survey {
    struct pdb_surveyor shares;
    struct ch_call *call;
    struct pdb_map services; /* by build: an index into the survey's */
};

/* The tables, as a user would sort them. */
static const struct part {
    const char *name, *tables[2];
} parts[] = {
    {"samples and roll-ups", {"vectors", "roll_ups"}},
    {"call trees", {"nodes", "trees"}},
    {"symbols", {"frames"}},
    {"index of profiles", {"profiles"}},
    {"series and labels", {"series"}},
    {"added symbols, and notes", {"symbols", "records"}},
};

static void add_part(const struct survey *survey, const struct part *part, struct ch_rows rows)
{
    struct pdb_survey *out = survey->shares.out;
    struct pdb_space all = {pdb_str_of(part->name)};
    for (size_t i = 0; i < PDB_COUNT(part->tables) && part->tables[i]; i++) {
        struct pdb_space table = {pdb_str_of(part->tables[i])};
        for (struct ch_rows each = rows; ch_next(&each);) {
            bool is_it = pdb_str_equal(pdb_read_str(&each.in), table.name);
            table.records += is_it * ch_get(&each.in);
            table.bytes += is_it * ch_get(&each.in);
        }
        PDB_PUSH(survey->shares.arena, out->tables, table);
        all.records += table.records;
        all.bytes += table.bytes;
    }
    PDB_PUSH(survey->shares.arena, out->parts, all);
    out->file_bytes = out->used_bytes += all.bytes;
}

static enum pdb_status count_tables(const struct survey *survey, struct pdb_error *err)
{
    struct ch_call *call = survey->call;
    struct ch_rows rows;
    uint64_t roll_ups;
    PDB_TRY(ch_select_number(call, "SELECT count() FROM roll_ups FINAL WHERE profiles > 0",
                             &roll_ups, err));
    survey->shares.out->roll_ups = roll_ups;
    PDB_TRY(ch_select(
        call, "String, UInt64, UInt64",
        CH_SQL(call, "SELECT name, sum(rows), sum(bytes) FROM %s GROUP BY name", ch_parts(call)),
        &rows, err));
    for (size_t i = 0; i < PDB_COUNT(parts); i++)
        add_part(survey, &parts[i], rows);
    while (ch_next(&rows)) {
        pdb_read_str(&rows.in);
        pdb_read_bytes(&rows.in, 16);
    }
    return ch_end(call, &rows, err);
}

static void add_series(struct survey *survey, struct pdb_reader *in)
{
    struct pdb_survey *out = survey->shares.out;
    const struct pdb_series *series = pdb_series_decode(survey->call->arena, pdb_read_str(in));
    uint64_t profiles = ch_get(in), entries = ch_get(in);
    int64_t oldest = ch_get_signed(in), newest = ch_get_signed(in);
    in->failed |= !series;
    if (!series)
        return;
    struct pdb_service_share *service = pdb_survey_series(&survey->shares, series);
    service->profiles += profiles;
    service->sample_bytes += entries * CH_ENTRY_BYTES;
    *pdb_map_slot(survey->call->arena, &survey->services, ch_build_key(series)) =
        (uint32_t)(service - out->services.at);
    out->oldest = out->series++ ? PDB_MIN(out->oldest, oldest) : oldest;
    out->newest = PDB_MAX(out->newest, newest);
    out->profiles += profiles;
}

static enum pdb_status count_series(struct survey *survey, struct pdb_error *err)
{
    struct ch_call *call = survey->call;
    struct ch_rows rows;
    PDB_TRY(ch_select(
        call, "String, Tuple(UInt64, UInt64, Int64, Int64)",
        CH_SQL(call,
               "SELECT body, figures FROM (SELECT series, (count(), sum(entries), min(time), "
               "max(time)) AS figures FROM %s GROUP BY series) AS p "
               "JOIN (SELECT DISTINCT series, body FROM series) AS s USING (series)",
               ch_live(call, "1")),
        &rows, err));
    while (ch_next(&rows))
        add_series(survey, &rows.in);
    return ch_end(call, &rows, err);
}

static enum pdb_status count_nodes(const struct survey *survey, struct pdb_error *err)
{
    struct pdb_survey *out = survey->shares.out;
    struct ch_rows rows;
    PDB_TRY(ch_select(survey->call, "UInt64, UInt64, UInt64",
                      "SELECT build, uniqExact(day), count() FROM nodes FINAL GROUP BY build",
                      &rows, err));
    while (ch_next(&rows)) {
        uint32_t service = pdb_map_get(&survey->services, ch_get(&rows.in));
        uint64_t trees = ch_get(&rows.in), nodes = ch_get(&rows.in);
        if (service == PDB_NONE)
            continue;
        out->trees += trees;
        out->services.at[service].nodes += nodes;
    }
    return ch_end(survey->call, &rows, err);
}

static enum pdb_status count_sample_labels(struct survey *survey, struct pdb_error *err)
{
    struct ch_call *call = survey->call;
    struct ch_rows rows;
    PDB_TRY(ch_select(
        call, "String, UInt64",
        CH_SQL(call,
               "SELECT name, uniqExact(value) FROM vectors ARRAY JOIN mapKeys(labels) AS name, "
               "mapValues(labels) AS value WHERE vector GLOBAL IN (SELECT vector FROM %s) GROUP BY "
               "name",
               ch_live(call, "1")),
        &rows, err));
    while (ch_next(&rows)) {
        struct pdb_label_share *label =
            pdb_survey_values(&survey->shares, pdb_read_str(&rows.in), true, NULL, 0);
        label->values = ch_get(&rows.in);
    }
    return ch_end(call, &rows, err);
}

enum pdb_status ch_survey(struct pdb_arena *arena, const struct ch_server *server,
                          struct pdb_survey *out, struct pdb_error *err)
{
    struct pdb_arena *work = pdb_arena_child(arena);
    struct ch_view *view;
    *out = (struct pdb_survey){.oldest = PDB_NO_TIME, .newest = PDB_NO_TIME};
    PDB_TRY(ch_view_new(work, server, &view, err));
    struct survey survey = {{arena, work, out}, &view->call};
    PDB_TRY(count_tables(&survey, err));
    PDB_TRY(count_series(&survey, err));
    PDB_TRY(count_nodes(&survey, err));
    PDB_TRY(count_sample_labels(&survey, err));
    pdb_survey_sort(out);
    pdb_arena_free(work);
    return PDB_OK;
}
