#include "db/lmdb/upkeep/whole.h"

#include "db/base/order.h"
#include "db/lmdb/read/visit.h"
#include "db/lmdb/tables/unpack.h"
#include "db/lmdb/upkeep/salvage.h"
#include "db/lmdb/write/remove.h"

struct listing {
    struct pdb_arena *arena;
    struct pdb_keys keys;
    PDB_VEC(struct pdb_doomed) doomed;
};

static enum pdb_status list_key(void *context, const struct pdb_match *match, struct pdb_error *err)
{
    struct listing *listing = context;
    (void)err;
    if (!match->idle)
        PDB_PUSH(listing->arena, listing->keys, pdb_entry_key(match->entry));
    return PDB_OK;
}

struct job {
    struct pdb_txn *txn;
    struct pdb_key key, before; /* the one listed before it; or itself */
    struct pdb_str subject;
    struct pdb_stored stored;
};

/* Whether it counts from a snapshot that may not be read with it. */
static bool is_cut_off(const struct pdb_entry *entry, struct pdb_key before)
{
    struct pdb_reader in = pdb_reader_of(pdb_key_bytes(&before));
    if (!pdb_follows_another(entry->counted))
        return false;
    return pdb_read_big(&in, 4) != entry->series->id ||
           (int64_t)pdb_read_big(&in, 8) != entry->counted->since;
}

static enum pdb_status read_job(struct pdb_arena *scratch, void *context, struct pdb_error *err)
{
    struct job *job = context;
    struct pdb_entry entry;
    PDB_TRY(pdb_entry_get(scratch, job->txn, job->key, &entry, err));
    job->stored.id = entry.id;
    job->subject = pdb_entry_subject(scratch, &entry);
    PDB_TRY(pdb_unpack_profile(job->stored.arena, job->txn, &entry, &job->stored.profile, err));
    if (!is_cut_off(&entry, job->before))
        return PDB_OK;
    return pdb_unpack_cut_off(job->stored.arena, job->txn, &entry, &job->stored.profile, err);
}

static enum pdb_status read_profile(struct pdb_salvage *salvage, struct pdb_key key,
                                    struct pdb_key before, struct pdb_reading *reading,
                                    struct pdb_error *err)
{
    struct job job = {salvage->txn, key, before, .stored.arena = pdb_arena_child(salvage->arena)};
    size_t known = salvage->damage.count;
    job.subject = pdb_key_subject(job.stored.arena, key);
    PDB_TRY(pdb_salvage(salvage, &job.subject, read_job, &job, err));
    if (salvage->damage.count == known)
        return reading->take(reading->context, job.stored, err);
    pdb_arena_free(job.stored.arena);
    return PDB_OK;
}

struct lookup {
    struct pdb_txn *txn;
    struct pdb_key key;
    struct pdb_listed listed;
};

static enum pdb_status look_up(struct pdb_arena *scratch, void *context, struct pdb_error *err)
{
    struct lookup *lookup = context;
    struct pdb_entry entry;
    PDB_TRY(pdb_entry_get(scratch, lookup->txn, lookup->key, &entry, err));
    lookup->listed =
        (struct pdb_listed){entry.id, entry.time, entry.counted ? entry.counted->told : PDB_UNTOLD};
    return PDB_OK;
}

/* Sets `held`, by key. One whose entry is damaged is not listed, and reading it will say why. */
static enum pdb_status sift_keys(struct pdb_arena *arena, struct pdb_txn *txn, struct pdb_keys keys,
                                 struct pdb_sieve sieve, bool *held, struct pdb_error *err)
{
    struct pdb_salvage salvage = {arena, txn};
    struct pdb_listing listing = {PDB_RAW_ARRAY(arena, struct pdb_listed, keys.count)};
    for (size_t i = 0; i < keys.count; i++) {
        struct lookup lookup = {txn, keys.at[i]};
        size_t known = salvage.damage.count;
        PDB_TRY(pdb_salvage(&salvage, &PDB_STR(""), look_up, &lookup, err));
        held[i] = salvage.damage.count == known;
        if (held[i])
            listing.at[listing.count++] = lookup.listed;
    }
    PDB_TRY(sieve.sift(sieve.context, listing, err));
    for (size_t i = 0, listed = 0; i < keys.count; i++)
        held[i] = held[i] && listing.at[listed++].held;
    return PDB_OK;
}

enum pdb_status pdb_lmdb_read(struct pdb_arena *arena, struct pdb_txn *txn,
                              struct pdb_reading *reading, struct pdb_error *err)
{
    struct pdb_salvage salvage = {arena, txn};
    struct listing listing = {pdb_arena_child(arena)};
    struct pdb_keys *keys = &listing.keys;
    if (reading->subset)
        PDB_TRY(pdb_visit_subset(listing.arena, txn, reading->subset, list_key, &listing, err));
    else
        PDB_TRY(pdb_salvage_profiles(listing.arena, &salvage, keys, err));
    pdb_sort_keys(keys);
    if (reading->after.len) /* damage to the indexes has been told */
        salvage.damage.count = 0;
    reading->paused = false;
    reading->total = keys->count;
    for (reading->done = 0; reading->done < keys->count; reading->done++)
        if (pdb_str_compare(pdb_key_bytes(&keys->at[reading->done]), reading->after) > 0)
            break;
    size_t first = reading->done, end = pdb_reading_end(reading);
    bool *held = PDB_ARRAY(listing.arena, bool, end);
    if (reading->sieve.sift && first < end)
        PDB_TRY(sift_keys(listing.arena, txn, (struct pdb_keys){keys->at + first, end - first},
                          reading->sieve, held + first, err));
    while (reading->done < end && !reading->paused) {
        size_t i = reading->done++;
        if (!held[i])
            PDB_TRY(read_profile(&salvage, keys->at[i], keys->at[i - (i > 0)], reading, err));
    }
    reading->paused |= reading->done < reading->total;
    if (reading->done)
        reading->after = pdb_str_copy(arena, pdb_key_bytes(&keys->at[reading->done - 1]));
    reading->damage = salvage.damage;
    pdb_arena_free(listing.arena);
    return PDB_OK;
}

enum pdb_status pdb_lmdb_holds(struct pdb_arena *arena, struct pdb_txn *txn,
                               struct pdb_listing listing, struct pdb_error *err)
{
    for (size_t i = 0; i < listing.count; i++) {
        struct pdb_listed *asked = &listing.at[i];
        struct pdb_str key;
        PDB_TRY(pdb_lookup(txn, PDB_TABLE_IDS, pdb_id_key(asked->id), &key, err));
        asked->held = key.ptr != NULL;
        if (!asked->held || !asked->told)
            continue;
        struct lookup lookup = {txn, pdb_key_from(key)};
        PDB_TRY(look_up(arena, &lookup, err));
        asked->held = lookup.listed.told == asked->told;
    }
    return PDB_OK;
}

static enum pdb_status list_doomed(void *context, const struct pdb_match *match,
                                   struct pdb_error *err)
{
    struct listing *listing = context;
    (void)err;
    if (!match->idle && !match->partial)
        PDB_PUSH(listing->arena, listing->doomed,
                 (struct pdb_doomed){match->entry->id, match->entry->time});
    return PDB_OK;
}

static uint64_t time_of(const void *doomed)
{
    return (uint64_t)((const struct pdb_doomed *)doomed)->time;
}

enum pdb_status pdb_lmdb_remove(struct pdb_arena *arena, struct pdb_lmdb *store,
                                const struct pdb_subset *subset, bool in_parts,
                                struct pdb_removed *out, struct pdb_error *err)
{
    struct listing listing = {arena};
    struct pdb_arena *reading = pdb_arena_child(arena);
    struct pdb_txn *txn;
    *out = (struct pdb_removed){0};
    enum pdb_status status = pdb_txn_read(reading, store, &txn, err);
    if (status == PDB_OK)
        status = pdb_visit_subset(reading, txn, subset, list_doomed, &listing, err);
    pdb_arena_free(reading);
    if (status != PDB_OK || !listing.doomed.count)
        return status;
    pdb_sort_by(arena, listing.doomed.at, listing.doomed.count, sizeof *listing.doomed.at, time_of);
    return pdb_remove_profiles(store, listing.doomed.at, listing.doomed.count, in_parts, out, err);
}
