#include "db/lmdb/upkeep/export.h"

#include "db/base/bytes.h"
#include "db/base/parallel.h"
#include "db/formats/format.h"
#include "db/lmdb/tables/entry.h"
#include "db/lmdb/tables/unpack.h"
#include "db/lmdb/upkeep/salvage.h"

/* Profiles are read on one thread, which can survive damage, and encoded on all. */
enum { BATCH_PROFILES = 64, BATCH_BYTES = 32 << 20 };

struct job {
    struct pdb_arena *arena;
    struct pdb_txn *txn;
    struct pdb_key key;
    struct pdb_str subject;
    struct pdb_id id;
    struct pdb_profile profile;
};

struct batch {
    struct job jobs[BATCH_PROFILES];
    struct pdb_exported files[BATCH_PROFILES];
    size_t count;
};

static enum pdb_status read_job(struct pdb_arena *scratch, void *context, struct pdb_error *err)
{
    struct job *job = context;
    struct pdb_entry entry;
    PDB_TRY(pdb_entry_get(scratch, job->txn, job->key, &entry, err));
    job->id = entry.id;
    job->subject = pdb_entry_subject(scratch, &entry);
    return pdb_unpack_profile(job->arena, job->txn, &entry, &job->profile, err);
}

/* Only the id remembers a profile's salt, which is in its second half, and that its time came from
 * outside its file. To keep those is to keep the id, so that an export is known as a duplicate of
 * what it was made from. */
static enum pdb_status recall_identity(struct job *job, struct pdb_error *err)
{
    struct pdb_origin origin = {.time = PDB_NO_TIME};
    for (int assumed = 0; assumed < 2; assumed++) {
        struct pdb_profile profile = job->profile;
        struct pdb_prepared prepared;
        profile.time_is_assumed = assumed;
        PDB_TRY(pdb_prepare(job->arena, &profile, &origin, &prepared, err));
        if (pdb_load64(prepared.id.bytes) != pdb_load64(job->id.bytes))
            continue;
        job->profile.time_is_assumed = assumed;
        job->profile.salt =
            __builtin_bswap64(pdb_load64(prepared.id.bytes + 8) ^ pdb_load64(job->id.bytes + 8));
        break;
    }
    return PDB_OK;
}

static enum pdb_status encode_job(void *context, size_t index, size_t worker, struct pdb_error *err)
{
    struct batch *batch = context;
    struct job *job = &batch->jobs[index];
    struct pdb_buf bytes = {.arena = job->arena};
    (void)worker;
    PDB_TRY(recall_identity(job, err));
    pdb_write_pprof(&job->profile, true, &bytes);
    batch->files[index] = (struct pdb_exported){pdb_id_text(job->arena, job->id), job->profile.time,
                                                pdb_buf_view(&bytes)};
    return PDB_OK;
}

/* Takes keys from `*next` on. */
static enum pdb_status fill_batch(struct pdb_arena *arena, struct pdb_salvage *salvage,
                                  const struct pdb_keys *keys, size_t *next, struct batch *batch,
                                  struct pdb_error *err)
{
    batch->count = 0;
    for (size_t held = 0;
         *next < keys->count && batch->count < BATCH_PROFILES && held < BATCH_BYTES; ++*next) {
        struct job *job = &batch->jobs[batch->count];
        size_t known = salvage->damage.count;
        *job = (struct job){pdb_arena_child(arena), salvage->txn, keys->at[*next]};
        job->subject = pdb_key_subject(job->arena, job->key);
        PDB_TRY(pdb_salvage(salvage, &job->subject, read_job, job, err));
        held += pdb_arena_size(job->arena);
        batch->count += salvage->damage.count == known;
    }
    return PDB_OK;
}

static int compare_keys(const void *a, const void *b, void *context)
{
    (void)context;
    return pdb_str_compare(pdb_key_bytes(a), pdb_key_bytes(b));
}

enum pdb_status pdb_export(struct pdb_arena *arena, struct pdb_txn *snapshot,
                           const struct pdb_entries *chosen, struct pdb_export *export,
                           struct pdb_error *err)
{
    struct pdb_salvage salvage = {arena, snapshot};
    struct pdb_keys keys = {0};
    struct batch *batch = PDB_NEW(arena, struct batch);
    for (size_t i = 0; chosen && i < chosen->count; i++)
        PDB_PUSH(arena, keys, pdb_entry_key(&chosen->at[i]));
    pdb_sort(keys.at, keys.count, sizeof *keys.at, compare_keys, NULL);
    if (!chosen)
        PDB_TRY(pdb_salvage_profiles(arena, &salvage, &keys, err));
    export->total = keys.count;
    for (export->done = 0; export->done < keys.count; export->done++)
        if (pdb_str_compare(pdb_key_bytes(&keys.at[export->done]), export->after) > 0)
            break;

    struct pdb_arena *scratch = pdb_arena_child(arena);
    for (; export->done < keys.count && !export->paused; pdb_arena_reset(scratch)) {
        PDB_TRY(fill_batch(scratch, &salvage, &keys, &export->done, batch, err));
        PDB_TRY(pdb_parallel(batch->count, encode_job, batch, err));
        export->after = pdb_key_bytes(&keys.at[export->done - 1]);
        PDB_TRY(export->take(export, batch->files, batch->count, err));
    }
    export->damage = salvage.damage;
    return PDB_OK;
}
