#include "cli/ab/watch.h"

#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>

#include "db/base/hash.h"
#include "db/ingest/walk.h"

enum { CHUNK = 1 << 16 };

typedef enum pdb_status file_hasher(const char *path, uint64_t *hash, struct pdb_error *err);

static enum pdb_status hash_content(const char *path, uint64_t *hash, struct pdb_error *err)
{
    char chunk[CHUNK];
    FILE *file = fopen(path, "re");
    if (!file)
        return pdb_fail_errno(err, "cannot open %s", path);
    for (size_t count; (count = fread(chunk, 1, sizeof chunk, file));)
        *hash = pdb_hash((struct pdb_str){chunk, count}, *hash);
    enum pdb_status status = ferror(file) ? pdb_fail_errno(err, "cannot read %s", path) : PDB_OK;
    fclose(file);
    return status;
}

static enum pdb_status hash_status(const char *path, uint64_t *hash, struct pdb_error *err)
{
    struct stat info;
    if (stat(path, &info) != 0)
        return pdb_fail_errno(err, "cannot open %s", path);
    int64_t facts[] = {(int64_t)info.st_ino, info.st_size, info.st_ctim.tv_sec,
                       info.st_ctim.tv_nsec};
    *hash = pdb_hash((struct pdb_str){(const char *)facts, sizeof facts}, *hash);
    return PDB_OK;
}

static enum pdb_status hash_files(struct pdb_arena *arena, const char *path, file_hasher *hasher,
                                  uint64_t *hash, struct pdb_error *err)
{
    struct pdb_walk files = {0};
    PDB_TRY(pdb_walk(arena, path, NULL, &files, err));
    *hash = 0;
    for (size_t i = 0; i < files.count; i++) {
        const struct pdb_walk_entry *file = &files.at[i];
        errno = file->failure;
        if (file->failure)
            return pdb_fail_errno(err, "cannot open %s", file->path);
        if (file->named && (!file->regular || file->refusal))
            return pdb_fail(err, PDB_IO, "%s is not an ordinary file or folder", file->path);
        if (file->refusal)
            continue;
        *hash = pdb_hash(pdb_str_of(file->path + strlen(path)), *hash);
        PDB_TRY(hasher(file->path, hash, err));
    }
    return PDB_OK;
}

enum pdb_status cli_watch_start(struct pdb_arena *arena, const char *path, struct cli_watch *out,
                                struct pdb_error *err)
{
    out->path = path;
    PDB_TRY(hash_files(arena, path, hash_status, &out->status, err));
    return hash_files(arena, path, hash_content, &out->content, err);
}

enum pdb_status cli_watch_check(struct pdb_arena *arena, struct cli_watch *watch,
                                struct pdb_error *err)
{
    uint64_t status = watch->status, content = watch->content;
    PDB_TRY(hash_files(arena, watch->path, hash_status, &watch->status, err));
    if (watch->status != status)
        PDB_TRY(hash_files(arena, watch->path, hash_content, &content, err));
    if (content != watch->content)
        return pdb_fail(err, PDB_IO, "%s changed during the experiment, so the runs do not compare",
                        watch->path);
    return PDB_OK;
}
