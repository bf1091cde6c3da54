/* LMDB's own compacting copy keeps half-empty pages, and passes damaged values on unseen. */
#include "db/lmdb/upkeep/copy.h"

#include "db/lmdb/kv/env.h"
#include "db/lmdb/upkeep/scan.h"
#include "db/lmdb/upkeep/verify.h"

enum { BATCH_BYTES = 16 << 20, RECORD_OVERHEAD = 64 };

struct batch {
    enum pdb_table table;
    struct pdb_records records;
    struct pdb_counters counters;
};

static enum pdb_status write_batch(struct pdb_arena *arena, struct pdb_txn *txn, void *context,
                                   struct pdb_error *err)
{
    const struct batch *batch = context;
    (void)arena;
    *pdb_txn_counters(txn) = batch->counters;
    for (size_t i = 0; i < batch->records.count; i++) {
        struct pdb_record record = batch->records.at[i];
        PDB_TRY((batch->table == PDB_TABLE_META ? pdb_put : pdb_append)(
            txn, batch->table, pdb_key_from(record.key), record.value, err));
    }
    return PDB_OK;
}

static enum pdb_status copy_table(struct pdb_arena *arena, struct pdb_txn *from,
                                  struct pdb_lmdb *to, struct batch *batch, struct pdb_error *err)
{
    struct pdb_scan *scan;
    struct pdb_record record;
    PDB_TRY(pdb_scan_start(pdb_arena_child(arena), from, batch->table, &scan, err));
    PDB_TRY(pdb_scan_next(scan, &record, err));
    while (record.key.ptr) {
        batch->records.count = 0;
        for (size_t bytes = 0; record.key.ptr && bytes < BATCH_BYTES;) {
            if (!record.value.ptr)
                return pdb_damaged(from, batch->table, "fails its checksum", err);
            PDB_PUSH(arena, batch->records, record);
            bytes += record.value.len + RECORD_OVERHEAD;
            PDB_TRY(pdb_scan_next(scan, &record, err));
        }
        PDB_TRY(pdb_txn_write(to, write_batch, batch, err));
    }
    return PDB_OK;
}

static enum pdb_status write_format(struct pdb_arena *arena, struct pdb_txn *txn, void *from,
                                    struct pdb_error *err)
{
    (void)arena;
    return pdb_env_copy_format(from, txn, err);
}

static enum pdb_status copy_tables(struct pdb_arena *arena, struct pdb_lmdb *from,
                                   struct pdb_lmdb *to, struct pdb_error *err)
{
    struct pdb_txn *snapshot;
    struct batch batch = {0};
    PDB_TRY(pdb_txn_read(arena, from, &snapshot, err));
    PDB_TRY(pdb_read_counters(snapshot, &batch.counters, err));
    for (batch.table = 0; batch.table < PDB_TABLES; batch.table++)
        PDB_TRY(copy_table(arena, snapshot, to, &batch, err));
    return pdb_txn_write(to, write_format, snapshot, err);
}

/* Leaves an unfinished file in the folder of `owner`. */
static enum pdb_status make_copy(struct pdb_arena *arena, struct pdb_lmdb *from,
                                 const struct pdb_lmdb *owner, struct pdb_lmdb **copy,
                                 struct pdb_copied *out, struct pdb_error *err)
{
    struct pdb_verified verified;
    PDB_TRY(pdb_unfinished_open(arena, owner, copy, err));
    struct pdb_arena *reading = pdb_arena_child(arena);
    enum pdb_status status = copy_tables(reading, from, *copy, err);
    pdb_arena_free(reading);
    PDB_TRY(status);
    PDB_TRY(pdb_verify(arena, *copy, &verified, err));
    if (verified.damage.count)
        return pdb_fail(err, PDB_CORRUPT, "the database %s is damaged: %s; run `profdb verify`",
                        from->name, verified.damage.at[0].ptr);
    *out =
        (struct pdb_copied){verified.profiles, pdb_env_file_size(from), pdb_env_file_size(*copy)};
    return PDB_OK;
}

enum pdb_status pdb_lmdb_backup(struct pdb_arena *arena, struct pdb_lmdb *store, const char *folder,
                                struct pdb_copied *out, struct pdb_error *err)
{
    struct pdb_lmdb *owner, *copy;
    PDB_TRY(pdb_lmdb_open_empty(arena, folder, &owner, err));
    enum pdb_status status = make_copy(owner->arena, store, owner, &copy, out, err);
    if (status == PDB_OK)
        status = pdb_unfinished_finish(copy, err);
    pdb_arena_free(owner->arena);
    return status;
}

enum pdb_status pdb_lmdb_compact(struct pdb_arena *arena, struct pdb_lmdb *store,
                                 struct pdb_copied *out, struct pdb_error *err)
{
    struct pdb_arena *scratch = pdb_arena_child(arena);
    struct pdb_lmdb *copy;
    enum pdb_status status = make_copy(scratch, store, store, &copy, out, err);
    if (status == PDB_OK && out->bytes_after >= out->bytes_before) {
        out->bytes_after = out->bytes_before;
    } else if (status == PDB_OK) {
        pdb_env_close(store);
        status = pdb_unfinished_finish(copy, err);
        /* Opening it while still alone brings the lock file up to date for those who wait. */
        if (status == PDB_OK)
            status = pdb_env_grow(store, 0, err);
    }
    pdb_arena_free(scratch);
    return status;
}
