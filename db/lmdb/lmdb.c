/* The two tables of operations. Each row only turns the handle into LMDB's own. */
#include "db/lmdb/lmdb.h"

#include "db/lmdb/kv/env.h"
#include "db/lmdb/read/read.h"
#include "db/lmdb/tables/builds.h"
#include "db/lmdb/tables/notes.h"
#include "db/lmdb/tables/paths.h"
#include "db/lmdb/tables/series.h"
#include "db/lmdb/upkeep/copy.h"
#include "db/lmdb/upkeep/expire.h"
#include "db/lmdb/upkeep/survey.h"
#include "db/lmdb/upkeep/verify.h"
#include "db/lmdb/upkeep/whole.h"
#include "db/lmdb/write/write.h"

#define LMDB ((struct pdb_lmdb *)store)
#define TXN ((struct pdb_txn *)snapshot)

static enum pdb_status take_snapshot(struct pdb_arena *arena, struct pdb_store *store,
                                     struct pdb_snapshot **out, struct pdb_error *err)
{
    struct pdb_txn *txn;
    PDB_TRY(pdb_txn_read(arena, LMDB, &txn, err));
    txn->base.ops = store->ops;
    *out = &txn->base;
    return PDB_OK;
}

static enum pdb_status series(struct pdb_arena *arena, struct pdb_snapshot *snapshot,
                              const struct pdb_hints *hints, struct pdb_series_list *out,
                              struct pdb_error *err)
{
    struct pdb_series_ids ids;
    *out = (struct pdb_series_list){0};
    PDB_TRY(pdb_find_series(arena, TXN, hints, &ids, err));
    for (size_t i = 0; i < ids.count && (!hints->most || i < hints->most); i++) {
        struct pdb_series *one;
        PDB_TRY(pdb_read_series(arena, TXN, ids.at[i], &one, err));
        PDB_PUSH(arena, *out, one);
    }
    return PDB_OK;
}

static enum pdb_status buckets(struct pdb_arena *arena, struct pdb_snapshot *snapshot,
                               const struct pdb_subset *subset, struct pdb_split split,
                               struct pdb_buckets *out, struct pdb_error *err)
{
    return pdb_lmdb_buckets(arena, TXN, subset, split, out, err);
}

static enum pdb_status values(struct pdb_arena *arena, struct pdb_snapshot *snapshot,
                              const struct pdb_picks *picks, struct pdb_values *out,
                              struct pdb_error *err)
{
    return pdb_lmdb_values(arena, TXN, picks, out, err);
}

static enum pdb_status totals(struct pdb_arena *arena, struct pdb_snapshot *snapshot,
                              const struct pdb_picks *picks, struct pdb_totals *out,
                              struct pdb_error *err)
{
    return pdb_lmdb_totals(arena, TXN, picks, out, err);
}

static enum pdb_status sum(struct pdb_arena *arena, struct pdb_snapshot *snapshot,
                           const struct pdb_sum_request *request, struct pdb_summed *out,
                           struct pdb_error *err)
{
    return pdb_lmdb_sum(arena, TXN, request, out, err);
}

static enum pdb_status paths(struct pdb_arena *arena, struct pdb_arena *names,
                             struct pdb_snapshot *snapshot, const struct pdb_sums *sums,
                             struct pdb_paths *out, struct pdb_error *err)
{
    return pdb_read_paths(arena, names, TXN, sums, out, err);
}

static enum pdb_status read_profiles(struct pdb_arena *arena, struct pdb_snapshot *snapshot,
                                     struct pdb_reading *reading, struct pdb_error *err)
{
    return pdb_lmdb_read(arena, TXN, reading, err);
}

static enum pdb_status holds(struct pdb_arena *arena, struct pdb_snapshot *snapshot,
                             struct pdb_listing listing, struct pdb_error *err)
{
    return pdb_lmdb_holds(arena, TXN, listing, err);
}

static enum pdb_status symbols(struct pdb_arena *arena, struct pdb_snapshot *snapshot,
                               struct pdb_str build_id, struct pdb_symbol_table *out,
                               struct pdb_error *err)
{
    return pdb_lmdb_symbols(arena, TXN, build_id, out, err);
}

static enum pdb_status builds(struct pdb_arena *arena, struct pdb_snapshot *snapshot,
                              struct pdb_strs *out, struct pdb_error *err)
{
    return pdb_lmdb_builds(arena, TXN, out, err);
}

static enum pdb_status notes(struct pdb_arena *arena, struct pdb_snapshot *snapshot,
                             struct pdb_notes *out, struct pdb_error *err)
{
    return pdb_lmdb_notes(arena, TXN, out, err);
}

static enum pdb_status write_profiles(struct pdb_store *store, struct pdb_prepared *const *profiles,
                                      size_t count, struct pdb_error *err)
{
    return pdb_lmdb_write(LMDB, profiles, count, err);
}

static enum pdb_status remove_profiles(struct pdb_arena *arena, struct pdb_store *store,
                                       const struct pdb_subset *subset, bool in_parts,
                                       struct pdb_removed *out, struct pdb_error *err)
{
    return pdb_lmdb_remove(arena, LMDB, subset, in_parts, out, err);
}

static enum pdb_status set_symbols(struct pdb_store *store, struct pdb_str build_id,
                                   const struct pdb_symbol_table *table, bool *changed,
                                   struct pdb_error *err)
{
    return pdb_lmdb_set_symbols(LMDB, build_id, table, changed, err);
}

static enum pdb_status set_note(struct pdb_store *store, struct pdb_note note,
                                struct pdb_error *err)
{
    return pdb_lmdb_set_note(LMDB, note, err);
}

static const struct pdb_store_ops ops = {
    take_snapshot,  series,          buckets,     values,   totals, sum,
    paths,          read_profiles,   holds,       symbols,  builds, notes,
    write_profiles, remove_profiles, set_symbols, set_note,
};

static enum pdb_status roll_up(struct pdb_store *store, int64_t now, const struct pdb_stop *stop,
                               struct pdb_error *err)
{
    return pdb_lmdb_roll_up(LMDB, now, stop, err);
}

static enum pdb_status expire(struct pdb_arena *arena, struct pdb_store *store,
                              struct pdb_retention retention, int64_t now,
                              const struct pdb_stop *stop, struct pdb_expired *out,
                              struct pdb_error *err)
{
    return pdb_lmdb_expire(arena, LMDB, retention, now, stop, out, err);
}

static enum pdb_status size(struct pdb_arena *arena, struct pdb_store *store, size_t *used,
                            size_t *file, struct pdb_error *err)
{
    return pdb_lmdb_size(arena, LMDB, used, file, err);
}

static enum pdb_status survey(struct pdb_arena *arena, struct pdb_store *store,
                              struct pdb_survey *out, struct pdb_error *err)
{
    return pdb_survey(arena, LMDB, out, err);
}

static enum pdb_status verify(struct pdb_arena *arena, struct pdb_store *store,
                              struct pdb_verified *out, struct pdb_error *err)
{
    return pdb_verify(arena, LMDB, out, err);
}

static enum pdb_status backup(struct pdb_arena *arena, struct pdb_store *store, const char *folder,
                              struct pdb_copied *out, struct pdb_error *err)
{
    return pdb_lmdb_backup(arena, LMDB, folder, out, err);
}

static enum pdb_status compact(struct pdb_arena *arena, struct pdb_store *store,
                               struct pdb_copied *out, struct pdb_error *err)
{
    return pdb_lmdb_compact(arena, LMDB, out, err);
}

static enum pdb_status make_way(struct pdb_store *store, struct pdb_error *err)
{
    return pdb_lmdb_make_way(LMDB, err);
}

static void set_patience(struct pdb_store *store, int64_t patience)
{
    LMDB->writers.patience = patience;
}

static enum pdb_status check(struct pdb_store *store, int64_t patience, struct pdb_error *err)
{
    return pdb_lmdb_check(LMDB, patience, err);
}

static const struct pdb_upkeep_ops upkeep = {
    roll_up, expire, size, survey, verify, backup, compact, make_way, set_patience, check,
};

enum pdb_status pdb_open_lmdb(struct pdb_arena *arena, const char *folder, enum pdb_open_mode mode,
                              struct pdb_store **out, struct pdb_error *err)
{
    struct pdb_lmdb *store;
    PDB_TRY(folder ? pdb_lmdb_open(arena, folder, mode, &store, err)
                   : pdb_lmdb_open_scratch(arena, &store, err));
    store->base = (struct pdb_store){&ops, &upkeep};
    *out = &store->base;
    return PDB_OK;
}
