#include "db/lmdb/upkeep/export.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "db/base/bytes.h"
#include "db/base/parallel.h"
#include "db/formats/format.h"
#include "db/lmdb/kv/folder.h"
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
    size_t bytes; /* of its file */
};

struct batch {
    const char *folder;
    struct job jobs[BATCH_PROFILES];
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

static enum pdb_status write_file(struct pdb_arena *arena, const char *path, struct pdb_str bytes,
                                  struct pdb_error *err)
{
    char *temporary = (char *)pdb_format(arena, "%s.XXXXXX", path).ptr;
    int fd = mkostemp(temporary, O_CLOEXEC);
    if (fd < 0)
        return pdb_fail_errno(err, "cannot write %s", path);
    size_t done = 0;
    for (ssize_t count = 0; done < bytes.len && count >= 0; done += (size_t)PDB_MAX(count, 0))
        count = TEMP_FAILURE_RETRY(write(fd, bytes.ptr + done, bytes.len - done));
    if (close(fd) == 0 && done == bytes.len && rename(temporary, path) == 0)
        return PDB_OK;
    pdb_fail_errno(err, "cannot write %s", path);
    unlink(temporary);
    return PDB_IO;
}

static enum pdb_status write_job(void *context, size_t index, size_t worker, struct pdb_error *err)
{
    struct batch *batch = context;
    struct job *job = &batch->jobs[index];
    struct pdb_buf bytes = {.arena = job->arena};
    (void)worker;
    PDB_TRY(recall_identity(job, err));
    pdb_write_pprof(&job->profile, true, &bytes);
    job->bytes = bytes.len;

    const char *time = pdb_time_text(job->arena, job->profile.time).ptr; /* 2026-01-02T07:31:00Z */
    const char *folder = pdb_format(job->arena, "%s/%.10s", batch->folder, time).ptr;
    struct pdb_str path = pdb_format(job->arena, "%s/%.2s%.2s%.2s-%s.pb.gz", folder, time + 11,
                                     time + 14, time + 17, pdb_id_text(job->arena, job->id).ptr);
    PDB_TRY(pdb_make_folders(job->arena, folder, err));
    return write_file(job->arena, path.ptr, pdb_buf_view(&bytes), err);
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

static enum pdb_status sync_folder(const char *folder, struct pdb_error *err)
{
    int fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    enum pdb_status status =
        fd >= 0 && syncfs(fd) == 0 ? PDB_OK : pdb_fail_errno(err, "cannot write %s", folder);
    if (fd >= 0)
        close(fd);
    return status;
}

enum pdb_status pdb_export(struct pdb_arena *arena, struct pdb_txn *snapshot,
                           struct pdb_export *export, struct pdb_error *err)
{
    struct pdb_salvage salvage = {arena, snapshot};
    struct pdb_keys keys = {0};
    struct batch *batch = PDB_NEW(arena, struct batch);
    batch->folder = export->folder;
    PDB_TRY(pdb_make_folders(arena, export->folder, err));
    for (size_t i = 0; export->chosen && i < export->chosen->count; i++)
        PDB_PUSH(arena, keys, pdb_entry_key(&export->chosen->at[i]));
    if (!export->chosen)
        PDB_TRY(pdb_salvage_profiles(arena, &salvage, &keys, err));

    struct pdb_arena *scratch = pdb_arena_child(arena);
    for (size_t next = 0; next < keys.count; pdb_arena_reset(scratch)) {
        PDB_TRY(fill_batch(scratch, &salvage, &keys, &next, batch, err));
        PDB_TRY(pdb_parallel(batch->count, write_job, batch, err));
        export->profiles += batch->count;
        for (size_t i = 0; i < batch->count; i++)
            export->bytes += batch->jobs[i].bytes;
        if (export->progress)
            export->progress(export->context, next, keys.count);
    }
    export->damage = salvage.damage;
    return sync_folder(export->folder, err);
}
