#include "db/upkeep/expire.h"

#include "db/base/bytes.h"
#include "db/entry.h"
#include "db/roll_up.h"
#include "db/upkeep/remove.h"

/* A transaction copies the pages that it changes, and the copies count against a limit on size. So
 * the data get only part of that, and under a small limit few profiles go in each commit. */
enum {
    SPARE_PART = 8,
    LEAST_SPARE = 512 << 10,
    LEAST_BATCH = 8,
    MOST_BATCH = 1024,
    SIZE_PER_BATCHED = 1 << 20,
};

struct candidate {
    int64_t time;
    struct pdb_key key;
};

struct expiry {
    int64_t cutoff;
    size_t most_bytes, batch;
    PDB_VEC(struct candidate) oldest;
};

static int compare_candidates(const void *a, const void *b, void *unused)
{
    (void)unused;
    return PDB_ORDER(((const struct candidate *)a)->time, ((const struct candidate *)b)->time);
}

static void keep_oldest(struct expiry *expiry)
{
    pdb_sort(expiry->oldest.at, expiry->oldest.count, sizeof *expiry->oldest.at, compare_candidates,
             NULL);
    expiry->oldest.count = PDB_MIN(expiry->oldest.count, expiry->batch);
}

/* The index is by series, then time, so each series is left at its first profile that is too young
 * to be among the oldest. */
static enum pdb_status find_oldest(struct pdb_arena *arena, struct pdb_txn *txn,
                                   struct expiry *expiry, struct pdb_error *err)
{
    size_t used;
    PDB_TRY(pdb_used_bytes(txn, &used, err));
    int64_t bound = used > expiry->most_bytes ? INT64_MAX : expiry->cutoff;
    for (struct pdb_key next = {0}; bound > 0;) {
        struct pdb_record record;
        PDB_TRY(pdb_first(txn, PDB_TABLE_PROFILES, next, &record, err));
        if (!record.key.ptr)
            break;
        struct pdb_reader in = pdb_reader_of(record.key);
        uint64_t series = pdb_read_big(&in, 4);
        struct candidate found = {(int64_t)pdb_read_big(&in, 8), pdb_key_from(record.key)};
        next = found.time < bound ? pdb_key_with(found.key, 0, 1) : pdb_key_of(series + 1, 4);
        if (found.time < bound)
            PDB_PUSH(arena, expiry->oldest, found);
        if (expiry->oldest.count == 2 * expiry->batch) {
            keep_oldest(expiry);
            bound = expiry->oldest.at[expiry->oldest.count - 1].time;
        }
    }
    keep_oldest(expiry);
    return PDB_OK;
}

static enum pdb_status expire_one(struct pdb_arena *arena, struct pdb_txn *txn, struct pdb_key key,
                                  struct pdb_error *err)
{
    struct pdb_entry entry;
    PDB_TRY(pdb_entry_get(arena, txn, key, &entry, err));
    PDB_TRY(pdb_remove_entry(arena, txn, &entry, err));
    /* The rest of its buckets will soon follow, so they are not worth summing again. */
    for (unsigned level = 0; level < PDB_ROLL_UP_LEVELS; level++)
        PDB_TRY(
            pdb_delete(txn, PDB_TABLE_PENDING, pdb_bucket_key(pdb_bucket_of(&entry, level)), err));
    return PDB_OK;
}

static enum pdb_status expire_part(struct pdb_arena *arena, struct pdb_txn *txn, void *context,
                                   struct pdb_error *err)
{
    struct pdb_removal *part = context;
    const struct expiry *expiry = part->list;
    struct pdb_arena *scratch = pdb_arena_child(arena);
    part->removed = 0;
    for (size_t i = part->first; i < part->end; i++) {
        const struct candidate *candidate = &expiry->oldest.at[i];
        struct pdb_str present;
        size_t used;
        PDB_TRY(pdb_used_bytes(txn, &used, err));
        if (candidate->time >= expiry->cutoff && used <= expiry->most_bytes)
            break;
        PDB_TRY(pdb_lookup(txn, PDB_TABLE_PROFILES, candidate->key, &present, err));
        if (present.ptr)
            PDB_TRY(expire_one(scratch, txn, candidate->key, err));
        part->removed += present.ptr != NULL;
        pdb_arena_reset(scratch);
    }
    return PDB_OK;
}

enum pdb_status pdb_store_expire(struct pdb_arena *arena, struct pdb_store *store,
                                 struct pdb_retention retention, int64_t now,
                                 const struct pdb_stop *stop, size_t *removed,
                                 struct pdb_error *err)
{
    size_t size = retention.size ? retention.size : SIZE_MAX;
    struct expiry expiry = {
        .cutoff = retention.age ? now - retention.age : 0,
        .most_bytes = size - PDB_MAX(size / SPARE_PART, PDB_MIN(size, (size_t)LEAST_SPARE)),
        .batch = PDB_MIN(PDB_MAX(size / SIZE_PER_BATCHED, (size_t)LEAST_BATCH), (size_t)MOST_BATCH),
    };
    size_t before;
    do {
        struct pdb_txn *snapshot;
        PDB_TRY(pdb_stop_check(stop, err));
        struct pdb_arena *reading = pdb_arena_child(arena);
        expiry.oldest.count = 0;
        PDB_TRY(pdb_snapshot(reading, store, &snapshot, err));
        enum pdb_status status = find_oldest(arena, snapshot, &expiry, err);
        pdb_arena_free(reading);
        if (status != PDB_OK || !expiry.oldest.count)
            return status;
        before = *removed;
        PDB_TRY(
            pdb_remove_in_parts(store, expire_part, &expiry, expiry.oldest.count, removed, err));
    } while (*removed - before == expiry.batch);
    return PDB_OK;
}
