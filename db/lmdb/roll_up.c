#include "db/lmdb/roll_up.h"

#include "db/lmdb/tables/blob.h"

/* A minute's sum is little smaller than its profiles unless they are many. */
static const struct {
    int64_t width;
    size_t least_profiles;
} levels[PDB_ROLL_UP_LEVELS] = {{PDB_MINUTE, 32}, {15 * PDB_MINUTE, 4}, {PDB_HOUR, 4}};

int64_t pdb_bucket_width(unsigned level)
{
    return levels[PDB_MIN(level, PDB_ROLL_UP_LEVELS - 1)].width;
}

size_t pdb_bucket_least_profiles(unsigned level)
{
    return levels[level].least_profiles;
}

struct pdb_bucket pdb_bucket_of(const struct pdb_entry *entry, unsigned level)
{
    return (struct pdb_bucket){entry->series->pool, level,
                               pdb_time_floor(entry->time, pdb_bucket_width(level))};
}

struct pdb_key pdb_bucket_key(struct pdb_bucket bucket)
{
    struct pdb_key key = pdb_key_with(pdb_key_of(bucket.level, 1), (uint64_t)bucket.start, 8);
    return pdb_key_with(key, bucket.pool, 8);
}

struct pdb_bucket pdb_bucket_from_key(struct pdb_str key)
{
    struct pdb_reader in = pdb_reader_of(key);
    struct pdb_bucket bucket = {.level = (unsigned)pdb_read_big(&in, 1)};
    bucket.start = (int64_t)pdb_read_big(&in, 8);
    bucket.pool = pdb_read_big(&in, 8);
    return bucket;
}

enum pdb_status pdb_roll_up_find(struct pdb_txn *txn, struct pdb_bucket bucket,
                                 struct pdb_roll_up *out, struct pdb_error *err)
{
    struct pdb_str record;
    PDB_TRY(pdb_lookup(txn, PDB_TABLE_ROLL_UPS, pdb_bucket_key(bucket), &record, err));
    struct pdb_reader in = pdb_reader_of(record);
    out->profiles = pdb_read_varint(&in);
    out->blob = pdb_read_blob(&in);
    if (record.ptr && in.failed)
        return pdb_damaged(txn, PDB_TABLE_ROLL_UPS, "is malformed", err);
    return PDB_OK;
}

static enum pdb_status drop(struct pdb_txn *txn, struct pdb_bucket bucket, struct pdb_error *err)
{
    struct pdb_roll_up old;
    PDB_TRY(pdb_roll_up_find(txn, bucket, &old, err));
    if (!old.profiles)
        return PDB_OK;
    PDB_TRY(pdb_blob_delete(txn, &old.blob, err));
    return pdb_delete(txn, PDB_TABLE_ROLL_UPS, pdb_bucket_key(bucket), err);
}

enum pdb_status pdb_roll_up_put(struct pdb_arena *arena, struct pdb_txn *txn,
                                struct pdb_bucket bucket, const struct pdb_roll_up *roll_up,
                                struct pdb_error *err)
{
    struct pdb_buf buf = {.arena = arena};
    PDB_TRY(drop(txn, bucket, err));
    pdb_put_varint(&buf, roll_up->profiles);
    pdb_put_blob(&buf, &roll_up->blob);
    return pdb_put(txn, PDB_TABLE_ROLL_UPS, pdb_bucket_key(bucket), pdb_buf_view(&buf), err);
}

enum pdb_status pdb_roll_ups_mark(struct pdb_arena *arena, struct pdb_txn *txn,
                                  const struct pdb_entry *entry, struct pdb_error *err)
{
    struct pdb_buf mark = {.arena = arena};
    pdb_put_varint(&mark, pdb_txn_counters(txn)->generation);
    for (unsigned level = 0; level < PDB_ROLL_UP_LEVELS; level++)
        PDB_TRY(pdb_put(txn, PDB_TABLE_PENDING, pdb_bucket_key(pdb_bucket_of(entry, level)),
                        pdb_buf_view(&mark), err));
    return PDB_OK;
}

enum pdb_status pdb_roll_ups_drop(struct pdb_arena *arena, struct pdb_txn *txn,
                                  const struct pdb_entry *entry, struct pdb_error *err)
{
    for (unsigned level = 0; level < PDB_ROLL_UP_LEVELS; level++)
        PDB_TRY(drop(txn, pdb_bucket_of(entry, level), err));
    return pdb_roll_ups_mark(arena, txn, entry, err);
}
