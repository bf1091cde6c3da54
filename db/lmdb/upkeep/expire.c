#include "db/lmdb/upkeep/expire.h"

#include "db/base/bytes.h"
#include "db/lmdb/kv/env.h"
#include "db/lmdb/tables/entry.h"
#include "db/lmdb/tables/roll_up.h"
#include "db/lmdb/upkeep/prune.h"
#include "db/lmdb/write/remove.h"

/* A transaction copies the pages that it changes, and the copies count against a limit on size. So
 * the data get only part of that, and under a small limit few profiles go in each commit. */
enum {
    SPARE_PART = 8,
    LEAST_SPARE = 512 << 10,
    LEAST_BATCH = 8,
    MOST_BATCH = 1024,
    SIZE_PER_BATCHED = 1 << 20,
    STEP_PART = 16, /* of the profiles go before the trees are weighed again */
    WASTE_PART = 5, /* of what pruning would write anew, it must free */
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
    /* The rest of its windows will soon follow, so they are not worth summing again. */
    for (unsigned level = 0; level < PDB_ROLL_UP_LEVELS; level++)
        PDB_TRY(pdb_delete(txn, PDB_TABLE_PENDING,
                           pdb_window_key(pdb_window_of(entry.series, entry.time, level)), err));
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

struct run {
    struct pdb_arena *arena; /* emptied at each step */
    struct pdb_lmdb *store;
    const struct pdb_stop *stop;
    size_t size, mark; /* the limit, and what the data may take of it */
    size_t batch;
};

/* Removes up to `most` profiles: those before `cutoff`, and more while over `most_bytes`. */
static enum pdb_status remove_oldest(const struct run *run, int64_t cutoff, size_t most_bytes,
                                     size_t most, size_t *removed, struct pdb_error *err)
{
    struct expiry expiry = {.cutoff = cutoff, .most_bytes = most_bytes};
    size_t before;
    do {
        struct pdb_txn *snapshot;
        PDB_TRY(pdb_stop_check(run->stop, err));
        struct pdb_arena *reading = pdb_arena_child(run->arena);
        expiry.oldest.count = 0;
        expiry.batch = PDB_MIN(run->batch, most);
        PDB_TRY(pdb_txn_read(reading, run->store, &snapshot, err));
        PDB_TRY(find_oldest(run->arena, snapshot, &expiry, err));
        pdb_arena_free(reading);
        before = *removed;
        PDB_TRY(pdb_remove_in_parts(run->store, expire_part, &expiry, expiry.oldest.count, removed,
                                    err));
        most -= *removed - before;
    } while (most && *removed - before == expiry.batch);
    return PDB_OK;
}

/* A profile frees its samples at once, but its part of the tree only when that is pruned. Pruning
 * writes a copy of what stays, so where it is foreseen, room is kept for it. */
struct outlook {
    size_t used, profiles;
    size_t copy;  /* the room to keep */
    size_t waste; /* what pruning `wasteful` would free */
    PDB_VEC(uint32_t) wasteful;
};

static void consider(const struct run *run, const struct pdb_tree_weight *weight,
                     struct outlook *outlook)
{
    size_t worthwhile = (weight->tree + weight->samples) / WASTE_PART;
    if (weight->tree - weight->live > worthwhile) {
        PDB_PUSH(run->arena, outlook->wasteful, weight->partition);
        outlook->waste += weight->tree - weight->live;
    }
    /* If giving up three quarters of its profiles would not make the room, the file must grow. */
    bool in_reach = outlook->used + weight->recent <= run->mark + weight->samples / 2;
    if (weight->tree - weight->recent > worthwhile && in_reach)
        outlook->copy = PDB_MAX(outlook->copy, weight->live + weight->samples);
}

static enum pdb_status look(const struct run *run, struct outlook *out, struct pdb_error *err)
{
    struct pdb_arena *reading = pdb_arena_child(run->arena);
    struct expiry first = {.cutoff = INT64_MAX, .batch = 1};
    struct pdb_tree_weights weights = {0};
    struct pdb_txn *snapshot;
    struct pdb_usage profiles;
    PDB_TRY(pdb_txn_read(reading, run->store, &snapshot, err));
    PDB_TRY(pdb_table_usage(snapshot, PDB_TABLE_PROFILES, &profiles, err));
    *out = (struct outlook){.profiles = profiles.records};
    PDB_TRY(pdb_used_bytes(snapshot, &out->used, err));
    if (out->used > run->mark / 2)
        PDB_TRY(find_oldest(reading, snapshot, &first, err));
    /* Only the oldest trees lose profiles. If they are small, they can wait to go whole. */
    if (first.oldest.count)
        PDB_TRY(pdb_weigh_trees(reading, snapshot, first.oldest.at[0].time, run->size / SPARE_PART,
                                run->stop, &weights, err));
    for (size_t i = 0; i < weights.count; i++)
        consider(run, &weights.at[i], out);
    pdb_arena_free(reading);
    return PDB_OK;
}

static bool is_time_to_prune(const struct run *run, const struct outlook *outlook)
{
    bool enough = outlook->used <= run->mark + outlook->waste;
    bool fits = !outlook->copy || outlook->used + outlook->copy <= run->size;
    return outlook->waste && ((enough && fits) || outlook->profiles <= 1);
}

/* A full disk is no failure: with fewer profiles the copy may fit. */
static enum pdb_status prune(const struct run *run, const struct outlook *outlook, bool *pruned,
                             struct pdb_error *err)
{
    for (size_t i = 0; i < outlook->wasteful.count; i++) {
        bool lacked_room = false;
        PDB_TRY(pdb_stop_check(run->stop, err));
        enum pdb_status status =
            pdb_lmdb_prune(run->store, outlook->wasteful.at[i], &lacked_room, err);
        if (status != PDB_OK && !lacked_room)
            return status;
        *pruned |= status == PDB_OK;
    }
    return PDB_OK;
}

static enum pdb_status fit(const struct run *run, struct pdb_expired *out, struct pdb_error *err)
{
    for (;; pdb_arena_reset(run->arena)) {
        struct outlook outlook;
        bool pruned = false;
        PDB_TRY(look(run, &outlook, err));
        out->profiles = outlook.profiles;
        out->bytes = outlook.used;
        out->too_small = outlook.profiles == 1 && (out->by_size || outlook.used > run->mark);
        if (outlook.used + outlook.copy <= run->mark)
            return PDB_OK;
        if (is_time_to_prune(run, &outlook))
            PDB_TRY(prune(run, &outlook, &pruned, err));
        if (pruned)
            continue;
        if (outlook.profiles <= 1)
            return PDB_OK;
        size_t goal = outlook.used - PDB_MIN(outlook.used, run->size / PDB_EXPIRY_STEPS);
        PDB_TRY(remove_oldest(run, 0, goal, outlook.profiles / STEP_PART + 1, &out->by_size, err));
    }
}

enum pdb_status pdb_lmdb_expire(struct pdb_arena *arena, struct pdb_lmdb *store,
                                struct pdb_retention retention, int64_t now,
                                const struct pdb_stop *stop, struct pdb_expired *out,
                                struct pdb_error *err)
{
    size_t size = retention.size ? retention.size : SIZE_MAX;
    struct run run = {
        .arena = pdb_arena_child(arena),
        .store = store,
        .stop = stop,
        .size = size,
        .mark = size - PDB_MAX(size / SPARE_PART, PDB_MIN(size, (size_t)LEAST_SPARE)),
        .batch = PDB_MIN(PDB_MAX(size / SIZE_PER_BATCHED, (size_t)LEAST_BATCH), (size_t)MOST_BATCH),
    };
    enum pdb_status status = PDB_OK;
    *out = (struct pdb_expired){0};
    if (retention.age)
        status = remove_oldest(&run, now - retention.age, SIZE_MAX, SIZE_MAX, &out->by_age, err);
    if (status == PDB_OK && retention.size)
        status = fit(&run, out, err);
    pdb_arena_free(run.arena);
    return status;
}

enum pdb_status pdb_lmdb_size(struct pdb_arena *arena, struct pdb_lmdb *store, size_t *used,
                              size_t *file, struct pdb_error *err)
{
    struct pdb_arena *reading = pdb_arena_child(arena);
    struct pdb_txn *snapshot;
    enum pdb_status status = pdb_txn_read(reading, store, &snapshot, err);
    if (status == PDB_OK)
        status = pdb_used_bytes(snapshot, used, err);
    *file = pdb_env_file_size(store);
    pdb_arena_free(reading);
    return status;
}
