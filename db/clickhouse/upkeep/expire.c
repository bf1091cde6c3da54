/* Giving space back: for what was deleted, and for what retention takes. */
#include <inttypes.h>

#include "db/clickhouse/tables/entry.h"
#include "db/clickhouse/tables/records.h"
#include "db/clickhouse/tables/schema.h"
#include "db/clickhouse/upkeep/upkeep.h"
#include "db/clickhouse/write/write.h"

/* An empty row takes the place of each, and is only just newer, so that it loses to one that the
 * same profile brings when it is stored again. */
enum pdb_status ch_erase(struct pdb_arena *arena, const struct ch_view *view, struct pdb_error *err)
{
    struct ch_call call = ch_call_in(arena, &view->call);
    int64_t done, until = view->horizon - CH_GRACE;
    uint64_t count;
    PDB_TRY(ch_read_state(&call, "erased", &done, 1, err));
    const char *deleted = CH_SQL(&call,
                                 "profiles WHERE written >= %" PRId64 " AND written < %" PRId64
                                 " AND vector != 0 AND " CH_IS_REMOVED,
                                 done, until);
    PDB_TRY(ch_select_number(&call, CH_SQL(&call, "SELECT count() FROM %s", deleted), &count, err));
    if (!count)
        return PDB_OK;
    const char *keys =
        CH_SQL(&call, "(" CH_KEY_NAMES ") GLOBAL IN (SELECT " CH_KEY_NAMES " FROM %s)", deleted);
    const char *needed =
        CH_SQL(&call,
               "SELECT arrayJoin([vector, raw]) FROM (SELECT *, written FROM profiles WHERE %s "
               "ORDER BY version DESC, written DESC LIMIT 1 BY " CH_KEY_NAMES ", id) "
               "WHERE NOT (" CH_IS_REMOVED ") OR written >= %" PRId64,
               keys, until);
    PDB_TRY(
        ch_change(&call,
                  CH_SQL(&call,
                         "INSERT INTO vectors (" CH_KEY_NAMES ", vector, part, written) "
                         "SELECT " CH_KEY_NAMES ", vector, part, written + 1 FROM vectors FINAL "
                         "WHERE %s AND notEmpty(totals) AND written < %" PRId64
                         " AND vector GLOBAL NOT IN (%s)",
                         keys, until, needed),
                  err));
    return ch_set_state(&call, "erased", &until, 1, err);
}

static enum pdb_status drop_samples(struct ch_call *call, uint64_t day, struct pdb_error *err)
{
    /* `series` is last, as it lists the days that are left to do. */
    static const char *const tables[] = {"roll_ups", "trees",  "vectors",
                                         "nodes",    "frames", "series"};
    enum pdb_status status = ch_new_epoch(call, err);
    for (size_t i = 0; i < PDB_COUNT(tables) && status == PDB_OK; i++)
        status = ch_drop_day(call, tables[i], day, err);
    return status == PDB_OK ? ch_new_epoch(call, err) : status;
}

/* The log stays longer, as it remembers which snapshots a process has had. */
static enum pdb_status drop_days(struct ch_call *call, int64_t cutoff, struct pdb_error *err)
{
    int64_t day = PDB_MAX(cutoff - CH_GRACE, 0) / PDB_DAY,
            logged = day - PDB_PROCESS_MEMORY / PDB_DAY;
    struct ch_rows rows;
    PDB_TRY(ch_select(
        call, "UInt64, UInt64",
        CH_SQL(call,
               "SELECT DISTINCT day, 0 AS is_log FROM series WHERE day < %" PRId64 " UNION ALL "
               "SELECT DISTINCT intDiv(hour, 24), 1 FROM profiles WHERE hour < %" PRId64,
               day, PDB_MAX(logged, 0) * 24),
        &rows, err));
    while (ch_next(&rows)) {
        uint64_t old = ch_get(&rows.in), is_log = ch_get(&rows.in);
        if (!rows.in.failed)
            PDB_TRY(is_log ? ch_drop_day(call, "profiles", old, err)
                           : drop_samples(call, old, err));
    }
    return ch_end(call, &rows, err);
}

enum pdb_status ch_expire(struct pdb_arena *arena, const struct ch_server *server, int64_t cutoff,
                          struct ch_progress *done, size_t *removed, struct pdb_error *err)
{
    struct ch_view *view;
    PDB_TRY(ch_view_new(arena, server, &view, err));
    struct ch_call *call = &view->call;
    const char *where = CH_SQL(call, "%s AND (hour >= %" PRId64 " OR written >= %" PRId64 ")",
                               ch_between(call, 0, cutoff), done->closed / PDB_HOUR, done->written);
    PDB_TRY(ch_remove_rows(call, ch_live(call, where), false, removed, err));
    /* Only hourly. A cluster with no Keeper refuses each time, which holds up the rest of upkeep
     * and makes every writer send its nodes again. */
    bool due = (cutoff - CH_GRACE) / PDB_HOUR > (done->closed - CH_GRACE) / PDB_HOUR;
    *done = (struct ch_progress){view->horizon, PDB_MAX(cutoff, 0)};
    return due ? drop_days(call, cutoff, err) : PDB_OK;
}
