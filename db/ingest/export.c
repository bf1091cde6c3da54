#include "db/ingest/export.h"

#include "db/base/bytes.h"
#include "db/base/parallel.h"
#include "db/formats/format.h"
#include "db/symbols/wanted.h"

/* Profiles are read on one thread, which can survive damage, and encoded on all. */
enum { BATCH_PROFILES = 64, BATCH_BYTES = 32 << 20 };

struct batch {
    struct pdb_arena *arena;
    struct pdb_export *export;
    struct pdb_reading reading;
    struct pdb_stored stored[BATCH_PROFILES];
    struct pdb_exported files[BATCH_PROFILES];
    size_t count, held;
};

/* Only the id remembers a profile's salt, which is in its second half, and that its time came from
 * outside its file. To keep those is to keep the id, so that an export is known as a duplicate of
 * what it was made from. */
static enum pdb_status recall_identity(struct pdb_arena *arena, struct pdb_id id,
                                       struct pdb_profile *profile, struct pdb_prepared *out,
                                       struct pdb_error *err)
{
    static const struct pdb_origin origin = {.time = PDB_NO_TIME};
    for (int assumed = 0; assumed < 2; assumed++) {
        profile->time_is_assumed = assumed;
        PDB_TRY(pdb_prepare(arena, profile, &origin, out, err));
        if (pdb_load64(out->id.bytes) != pdb_load64(id.bytes))
            continue;
        profile->salt = __builtin_bswap64(pdb_load64(out->id.bytes + 8) ^ pdb_load64(id.bytes + 8));
        out->id = id;
        return PDB_OK;
    }
    profile->time_is_assumed = false;
    return pdb_prepare(arena, profile, &origin, out, err);
}

static enum pdb_status encode(void *context, size_t index, size_t worker, struct pdb_error *err)
{
    struct batch *batch = context;
    struct pdb_stored *stored = &batch->stored[index];
    struct pdb_exported *file = &batch->files[index];
    struct pdb_arena *arena = stored->arena;
    struct pdb_profile *profile = pdb_copy(arena, &stored->profile, 1, sizeof *profile);
    struct pdb_prepared *prepared = PDB_NEW(arena, struct pdb_prepared);
    struct pdb_buf bytes = {.arena = arena};
    (void)worker;
    PDB_TRY(recall_identity(arena, stored->id, profile, prepared, err));
    *file = (struct pdb_exported){pdb_id_text(arena, stored->id), profile->time};
    if (batch->export->may_prepare) {
        file->prepared = prepared;
        file->arena = arena;
        stored->arena = NULL;
    } else {
        pdb_write_pprof(profile, true, &bytes);
        file->pprof = pdb_buf_view(&bytes);
    }
    return PDB_OK;
}

static enum pdb_status flush(struct batch *batch, struct pdb_error *err)
{
    struct pdb_export *export = batch->export;
    PDB_TRY(pdb_parallel(batch->count, encode, batch, err));
    export->done = batch->reading.done;
    export->total = batch->reading.total;
    if (batch->count)
        PDB_TRY(export->take(export, batch->files, batch->count, err));
    while (batch->count)
        pdb_arena_free(batch->stored[--batch->count].arena);
    batch->held = 0;
    batch->reading.paused = export->paused;
    return PDB_OK;
}

static enum pdb_status add(void *context, struct pdb_stored stored, struct pdb_error *err)
{
    struct batch *batch = context;
    for (size_t i = 0; i < stored.profile.frames.count; i++)
        if (pdb_wants_symbols(&stored.profile.frames.at[i]))
            pdb_intern(batch->arena, &batch->export->builds, stored.profile.frames.at[i].build_id);
    batch->stored[batch->count++] = stored;
    batch->held += pdb_arena_size(stored.arena);
    return batch->count < BATCH_PROFILES && batch->held < BATCH_BYTES ? PDB_OK : flush(batch, err);
}

enum pdb_status pdb_export(struct pdb_arena *arena, struct pdb_store *store,
                           const struct pdb_subset *subset, struct pdb_export *export,
                           struct pdb_error *err)
{
    struct pdb_arena *holder = pdb_arena_child(arena);
    struct pdb_snapshot *snapshot;
    struct batch *batch = PDB_NEW(arena, struct batch);
    batch->arena = arena;
    batch->export = export;
    batch->reading =
        (struct pdb_reading){subset, export->after, add, batch, export->sieve, export->most};
    PDB_TRY(pdb_snapshot(holder, store, &snapshot, err));
    PDB_TRY(snapshot->ops->read(arena, snapshot, &batch->reading, err));
    pdb_arena_free(holder);
    export->after = batch->reading.after;
    export->damage = batch->reading.damage;
    export->paused = batch->reading.paused;
    return flush(batch, err);
}
