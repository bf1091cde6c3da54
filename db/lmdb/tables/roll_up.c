#include "db/lmdb/tables/roll_up.h"

#include "db/lmdb/kv/env.h"

/* A minute's sum is little smaller than its profiles unless they are many. */
static const struct {
    int64_t width;
    size_t least_profiles;
} levels[PDB_ROLL_UP_LEVELS] = {
    {PDB_MINUTE, 32},   {15 * PDB_MINUTE, 4}, {PDB_HOUR, 4},
    {6 * PDB_HOUR, 64}, {PDB_DAY, 64},        {6 * PDB_HOUR, 256},
};

int64_t pdb_window_width(unsigned level)
{
    return levels[PDB_MIN(level, PDB_ROLL_UP_LEVELS - 1)].width;
}

size_t pdb_window_least_profiles(unsigned level)
{
    return levels[level].least_profiles;
}

struct pdb_window pdb_window_of(const struct pdb_series *series, int64_t time, unsigned level)
{
    return (struct pdb_window){level == PDB_BY_SERIES ? series->id : series->pool, level,
                               time - time % pdb_window_width(level)};
}

struct pdb_key pdb_window_key(struct pdb_window window)
{
    struct pdb_key key = pdb_key_with(pdb_key_of(window.level, 1), (uint64_t)window.start, 8);
    return pdb_key_with(key, window.owner, 8);
}

struct pdb_window pdb_window_from_key(struct pdb_str key)
{
    struct pdb_reader in = pdb_reader_of(key);
    struct pdb_window window = {.level = (unsigned)pdb_read_big(&in, 1)};
    window.start = (int64_t)pdb_read_big(&in, 8);
    window.owner = pdb_read_big(&in, 8);
    return window;
}

enum pdb_status pdb_roll_up_find(struct pdb_txn *txn, struct pdb_window window,
                                 struct pdb_roll_up *out, struct pdb_error *err)
{
    struct pdb_str record;
    PDB_TRY(pdb_lookup(txn, PDB_TABLE_ROLL_UPS, pdb_window_key(window), &record, err));
    struct pdb_reader in = pdb_reader_of(record);
    out->profiles = pdb_read_varint(&in);
    out->blob = pdb_read_blob(&in);
    if (record.ptr && in.failed)
        return pdb_damaged(txn, PDB_TABLE_ROLL_UPS, "is malformed", err);
    return PDB_OK;
}

static enum pdb_status drop(struct pdb_txn *txn, struct pdb_window window, struct pdb_error *err)
{
    struct pdb_roll_up old;
    PDB_TRY(pdb_roll_up_find(txn, window, &old, err));
    if (!old.profiles)
        return PDB_OK;
    PDB_TRY(pdb_blob_delete(txn, &old.blob, err));
    return pdb_delete(txn, PDB_TABLE_ROLL_UPS, pdb_window_key(window), err);
}

enum pdb_status pdb_roll_up_put(struct pdb_arena *arena, struct pdb_txn *txn,
                                struct pdb_window window, const struct pdb_roll_up *roll_up,
                                struct pdb_error *err)
{
    struct pdb_buf buf = {.arena = arena};
    PDB_TRY(drop(txn, window, err));
    pdb_put_varint(&buf, roll_up->profiles);
    pdb_put_blob(&buf, &roll_up->blob);
    return pdb_put(txn, PDB_TABLE_ROLL_UPS, pdb_window_key(window), pdb_buf_view(&buf), err);
}

enum pdb_status pdb_roll_ups_mark(struct pdb_arena *arena, struct pdb_txn *txn,
                                  const struct pdb_entry *entry, struct pdb_error *err)
{
    struct pdb_buf mark = {.arena = arena};
    PDB_TRY(pdb_env_raise_format(txn, err)); /* every change to a profile comes by here */
    pdb_put_varint(&mark, pdb_txn_counters(txn)->generation);
    for (unsigned level = 0; level < PDB_ROLL_UP_LEVELS; level++)
        PDB_TRY(pdb_put(txn, PDB_TABLE_PENDING,
                        pdb_window_key(pdb_window_of(entry->series, entry->time, level)),
                        pdb_buf_view(&mark), err));
    return PDB_OK;
}

enum pdb_status pdb_roll_ups_drop(struct pdb_arena *arena, struct pdb_txn *txn,
                                  const struct pdb_entry *entry, struct pdb_error *err)
{
    for (unsigned level = 0; level < PDB_ROLL_UP_LEVELS; level++)
        PDB_TRY(drop(txn, pdb_window_of(entry->series, entry->time, level), err));
    return pdb_roll_ups_mark(arena, txn, entry, err);
}
