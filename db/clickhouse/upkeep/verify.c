/* ClickHouse checks its own bytes. This checks that the rows are all there, and are what was
 * written: vectors, nodes and trees are named by their hashes, so reading them is enough. */
#include <inttypes.h>

#include "db/clickhouse/read/read.h"
#include "db/clickhouse/tables/builds.h"
#include "db/clickhouse/tables/series.h"
#include "db/clickhouse/upkeep/upkeep.h"

struct check {
    struct pdb_arena *arena;
    struct ch_view *view;
    struct pdb_verified *out;
};

static enum pdb_status discard(void *unused, struct pdb_stored stored, struct pdb_error *err)
{
    (void)unused, (void)err;
    pdb_arena_free(stored.arena);
    return PDB_OK;
}

static enum pdb_status check_roll_ups(struct pdb_arena *arena, const struct check *check,
                                      int64_t day, uint64_t pool, struct pdb_error *err)
{
    struct ch_call call = ch_call_in(arena, &check->view->call);
    struct ch_forest forest = {arena, check->view};
    const char *where = CH_SQL(&call, "day = %" PRId64 " AND pool = %" PRIu64, day, pool);
    struct pdb_series_list series;
    struct ch_roll_ups found;
    PDB_TRY(ch_read_series(&call, CH_SQL(&call, "%s LIMIT 1", where), &series, err));
    PDB_TRY(ch_read_roll_ups(&call, where, &found, err));
    for (const struct ch_roll_up *at = found.at; series.count && at != found.at + found.count;
         at++) {
        struct ch_tree *tree = NULL;
        if (at->profiles && !at->damaged)
            PDB_TRY(ch_tree_with(&forest, day, ch_service_key(series.at[0]), at->tree, &tree, err));
        if (at->profiles && !tree)
            PDB_PUSH(check->arena, check->out->damage,
                     pdb_format(check->arena, "the roll-up of %s from %s: %s",
                                pdb_duration_text(arena, at->window.width).ptr,
                                pdb_time_text(arena, at->window.start).ptr,
                                at->damaged ? "its hash is wrong" : "its tree is missing"));
    }
    return PDB_OK;
}

static enum pdb_status check_days(struct pdb_arena *scratch, const struct check *check,
                                  struct pdb_error *err)
{
    const struct ch_call *call = &check->view->call;
    struct ch_rows rows;
    PDB_TRY(
        ch_select(call, "Int64, UInt64", "SELECT DISTINCT day, pool FROM roll_ups", &rows, err));
    for (; ch_next(&rows); pdb_arena_reset(scratch)) {
        int64_t day = ch_get_signed(&rows.in);
        PDB_TRY(check_roll_ups(scratch, check, day, ch_get(&rows.in), err));
    }
    return ch_end(call, &rows, err);
}

static enum pdb_status check_symbols(struct pdb_arena *scratch, const struct check *check,
                                     struct pdb_error *err)
{
    struct pdb_strs builds;
    PDB_TRY(ch_read_builds(&check->view->call, &builds, err));
    for (size_t i = 0; i < builds.count; i++, pdb_arena_reset(scratch)) {
        struct ch_call call = ch_call_in(scratch, &check->view->call);
        struct pdb_symbol_table table;
        enum pdb_status status = ch_read_symbols(&call, builds.at[i], &table, err);
        if (status != PDB_CORRUPT)
            PDB_TRY(status);
        else
            PDB_PUSH(check->arena, check->out->damage,
                     pdb_format(check->arena, "the symbols of %s: they are malformed",
                                builds.at[i].ptr));
    }
    return PDB_OK;
}

enum pdb_status ch_verify(struct pdb_arena *arena, const struct ch_server *server,
                          struct pdb_verified *out, struct pdb_error *err)
{
    struct pdb_arena *work = pdb_arena_child(arena), *scratch = pdb_arena_child(work);
    struct pdb_reading reading = {.take = discard};
    struct check check = {arena, .out = out};
    struct pdb_survey survey;
    PDB_TRY(ch_survey(work, server, &survey, err));
    PDB_TRY(ch_view_new(work, server, &check.view, err));
    PDB_TRY(ch_read(arena, check.view, &reading, err));
    *out = (struct pdb_verified){
        0, reading.total, survey.series, survey.trees, survey.roll_ups, reading.damage};
    for (size_t i = 0; i < survey.tables.count; i++)
        out->records += survey.tables.at[i].records;
    PDB_TRY(check_days(scratch, &check, err));
    PDB_TRY(check_symbols(scratch, &check, err));
    pdb_arena_free(work);
    return PDB_OK;
}
