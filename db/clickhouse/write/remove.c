/* A removal is one more row of the log, so it needs no mutation, and is the same over shards. */
#include "db/clickhouse/read/subset.h"
#include "db/clickhouse/write/write.h"

enum pdb_status ch_remove_rows(struct ch_call *call, const char *rows, bool erased, size_t *removed,
                               struct pdb_error *err)
{
    uint64_t count;
    PDB_TRY(ch_select_number(call, CH_SQL(call, "SELECT count() FROM %s", rows), &count, err));
    if (!count)
        return PDB_OK;
    PDB_TRY(ch_change(
        call,
        CH_SQL(call,
               "INSERT INTO profiles SELECT " CH_KEY_NAMES ", id, bitOr(version, 0xffffffff), "
               "duration, digest, %s, entries, totals, magnitudes, events, periods, chain, raw, "
               "base, ambiguous, continued, counted FROM %s",
               erased ? "vector" : "0", rows),
        err));
    *removed += count;
    return PDB_OK;
}

enum pdb_status ch_remove(struct pdb_arena *arena, const struct ch_server *server,
                          const struct pdb_subset *subset, size_t *removed, struct pdb_error *err)
{
    struct pdb_arena *work = pdb_arena_child(arena);
    struct ch_view *view;
    struct ch_subset selected;
    const char *matched;
    PDB_TRY(ch_view_new(work, server, &view, err));
    struct ch_call *call = &view->call;
    PDB_TRY(ch_start_subset(call, subset, &selected, err));
    PDB_TRY(ch_match_profiles(call, &selected, &matched, err));
    PDB_TRY(ch_remove_rows(call, CH_SQL(call, "%s WHERE NOT idle AND NOT partial", matched), true,
                           removed, err));
    pdb_arena_free(work);
    return PDB_OK;
}
