#include "db/lmdb/kv/open.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "db/base/folders.h"
#include "db/lmdb/kv/env.h"
#include "db/lmdb/kv/folder.h"

/* Closing a second handle would drop the first one's locks, so each folder is opened once. */
static pthread_mutex_t open_stores_lock = PTHREAD_MUTEX_INITIALIZER;
static struct pdb_lmdb *open_stores;

static bool claim(struct pdb_lmdb *store)
{
    pthread_mutex_lock(&open_stores_lock);
    struct pdb_lmdb *other = open_stores;
    while (other && (other->device != store->device || other->inode != store->inode))
        other = other->next_open;
    if (!other) {
        store->next_open = open_stores;
        open_stores = store;
    }
    pthread_mutex_unlock(&open_stores_lock);
    return !other;
}

static void close_store(void *thing)
{
    struct pdb_lmdb *store = thing;
    pdb_env_close(store);
    if (store->unfinished)
        unlinkat(store->fd, PDB_UNFINISHED_FILE, 0);
    pthread_mutex_lock(&open_stores_lock);
    struct pdb_lmdb **link = &open_stores;
    while (*link && *link != store)
        link = &(*link)->next_open;
    if (*link)
        *link = store->next_open;
    pthread_mutex_unlock(&open_stores_lock);
    if (store->fd >= 0)
        close(store->fd);
    pthread_rwlock_destroy(&store->map_lock);
    pthread_mutex_destroy(&store->grow_lock);
    pthread_mutex_destroy(&store->write_lock);
}

static struct pdb_lmdb *new_store(struct pdb_arena *parent, const char *name)
{
    struct pdb_arena *arena = pdb_arena_child(parent);
    struct pdb_lmdb *store = PDB_NEW(arena, struct pdb_lmdb);
    *store = (struct pdb_lmdb){
        .arena = arena,
        .name = pdb_str_copy(arena, pdb_str_of(name)).ptr,
        .fd = -1,
        .map_lock = PTHREAD_RWLOCK_INITIALIZER,
        .grow_lock = PTHREAD_MUTEX_INITIALIZER,
        .writers = {.threads = PTHREAD_MUTEX_INITIALIZER,
                    .patience = 30 * PDB_SECOND,
                    .sighting = PTHREAD_MUTEX_INITIALIZER},
        .write_lock = PTHREAD_MUTEX_INITIALIZER,
    };
    pdb_arena_defer(arena, close_store, store);
    return store;
}

static enum pdb_status keep_if_ok(struct pdb_lmdb *store, enum pdb_status status,
                                  struct pdb_lmdb **out)
{
    if (status == PDB_OK)
        *out = store;
    else
        pdb_arena_free(store->arena);
    return status;
}

static bool has_file(const struct pdb_lmdb *store, const char *name)
{
    return faccessat(store->fd, name, F_OK, 0) == 0;
}

enum pdb_status pdb_unfinished_open(struct pdb_arena *arena, const struct pdb_lmdb *owner,
                                    struct pdb_lmdb **out, struct pdb_error *err)
{
    struct pdb_lmdb *store = new_store(arena, owner->name);
    store->fd = fcntl(owner->fd, F_DUPFD_CLOEXEC, 0);
    if (store->fd < 0)
        return pdb_fail_errno(err, "cannot open %s", store->name);
    store->unfinished = true;
    unlinkat(store->fd, PDB_UNFINISHED_FILE, 0);
    store->path = pdb_format(store->arena, "%s/%s", store->name, PDB_UNFINISHED_FILE).ptr;
    store->env_flags = MDB_NOSUBDIR | MDB_NOLOCK | MDB_NOSYNC;
    return keep_if_ok(store, pdb_env_open(store, 0, true, err), out);
}

enum pdb_status pdb_unfinished_finish(struct pdb_lmdb *store, struct pdb_error *err)
{
    struct stat old;
    int file, code = mdb_env_get_fd(store->env, &file);
    /* Root may be replacing the file of a server's own user. */
    if (!code && fstatat(store->fd, PDB_DATA_FILE, &old, 0) == 0 &&
        (fchown(file, old.st_uid, old.st_gid) != 0 || fchmod(file, old.st_mode & 0777) != 0))
        return pdb_fail_errno(err, "cannot keep the owner of the database %s", store->name);
    if (!code && fsync(file) != 0)
        code = errno;
    if (code)
        return pdb_env_fail(store, code, err);
    pdb_env_close(store);
    if (renameat(store->fd, PDB_UNFINISHED_FILE, store->fd, PDB_DATA_FILE) || fsync(store->fd))
        return pdb_fail_errno(err, "cannot write the database %s", store->name);
    store->unfinished = false;
    return PDB_OK;
}

static enum pdb_status create_data_file(struct pdb_lmdb *store, struct pdb_error *err)
{
    struct pdb_lmdb *unfinished = NULL;
    if (pdb_folder_has_other_files(store->name))
        return pdb_fail(err, PDB_IO,
                        "%s is not a profdb database, and holds other files: name a new or empty "
                        "folder with --db",
                        store->name);
    PDB_TRY(pdb_unfinished_open(store->arena, store, &unfinished, err));
    PDB_TRY(pdb_unfinished_finish(unfinished, err));
    pdb_arena_free(unfinished->arena);
    return PDB_OK;
}

/* Polls, because the process that wins the race keeps its lock for as long as it runs. */
static enum pdb_status create_if_missing(struct pdb_lmdb *store, struct pdb_error *err)
{
    for (int tries = 0; !has_file(store, PDB_DATA_FILE); tries++) {
        if (flock(store->fd, LOCK_EX | LOCK_NB) == 0)
            return has_file(store, PDB_DATA_FILE) ? PDB_OK : create_data_file(store, err);
        if (errno != EWOULDBLOCK || tries == 5000)
            return pdb_fail_errno(err, "cannot lock %s", store->name);
        usleep(2000);
    }
    return PDB_OK;
}

static enum pdb_status open_folder(struct pdb_lmdb *store, struct pdb_error *err)
{
    struct stat info;
    store->fd = open(store->name, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (store->fd < 0 && errno == ENOENT)
        return pdb_fail(err, PDB_IO,
                        "there is no database at %s: create it with `profdb ingest`, or name "
                        "another with --db",
                        store->name);
    if (store->fd < 0 || fstat(store->fd, &info) != 0)
        return pdb_fail_errno(err, "cannot open the database %s", store->name);
    store->device = info.st_dev;
    store->inode = info.st_ino;
    if (!claim(store))
        return pdb_fail(err, PDB_IO, "the database %s is already open in this process",
                        store->name);
    return PDB_OK;
}

/* A relative name would follow a folder above it that is moved aside for a restore. It stays for a
 * user who may not pass through those folders. */
static const char *full_name(const struct pdb_lmdb *store)
{
    char here[PATH_MAX];
    if (*store->name == '/' || !getcwd(here, sizeof here))
        return store->name;
    const char *name = store->name;
    for (char *last; strncmp(name, "../", 3) == 0 && (last = strrchr(here, '/')); name += 3)
        *last = '\0'; /* the folders that it leaves may go */
    const char *full = pdb_format(store->arena, "%s/%s", here, name).ptr;
    return pdb_lmdb_exists(full) ? full : store->name;
}

static enum pdb_status open_data_file(struct pdb_lmdb *store, bool writable, struct pdb_error *err)
{
    struct stat info;
    if (fstatat(store->fd, PDB_DATA_FILE, &info, 0) != 0)
        return errno == ENOENT ? pdb_fail(err, PDB_IO, "%s is not a profdb database: it has no %s",
                                          store->name, PDB_DATA_FILE)
                               : pdb_fail_errno(err, "cannot open the database %s", store->name);
    if (info.st_size == 0) /* LMDB would start afresh */
        return pdb_fail(err, PDB_CORRUPT, "the database %s is damaged: %s is empty", store->name,
                        PDB_DATA_FILE);
    store->path = full_name(store);
    if (!has_file(store, PDB_LOCK_FILE)) {
        /* Look first, so as to leave no lock file in a folder that is not ours. */
        store->env_flags = MDB_RDONLY | MDB_NOLOCK;
        enum pdb_status status = pdb_env_open(store, 0, false, err);
        pdb_env_close(store);
        if (status != PDB_OK && !has_file(store, PDB_LOCK_FILE))
            return status;
    }
    bool unseen;
    PDB_TRY(pdb_folder_join(store, writable, &unseen, err));
    if (writable) /* left by a process that was killed */
        unlinkat(store->fd, PDB_UNFINISHED_FILE, 0);
    store->env_flags = (writable ? 0 : MDB_RDONLY) | (unseen ? MDB_NOLOCK : 0);
    return pdb_env_open(store, 0, false, err);
}

static enum pdb_status open_store(struct pdb_lmdb *store, enum pdb_open_mode mode,
                                  struct pdb_error *err)
{
    if (mode == PDB_OPEN_CREATE)
        PDB_TRY(pdb_make_folders(store->arena, store->name, err));
    PDB_TRY(open_folder(store, err));
    if (mode == PDB_OPEN_CREATE)
        PDB_TRY(create_if_missing(store, err));
    PDB_TRY(mode == PDB_OPEN_ALONE ? pdb_folder_take(store, err) : pdb_folder_share(store, err));
    PDB_TRY(open_data_file(store, mode != PDB_OPEN_READ, err));
    if (mode == PDB_OPEN_ALONE)
        pdb_write_lock_show_alone(store);
    return PDB_OK;
}

enum pdb_status pdb_lmdb_open(struct pdb_arena *arena, const char *folder, enum pdb_open_mode mode,
                              struct pdb_lmdb **out, struct pdb_error *err)
{
    struct pdb_lmdb *store = new_store(arena, folder);
    return keep_if_ok(store, open_store(store, mode, err), out);
}

static enum pdb_status require_empty(const struct pdb_lmdb *store, struct pdb_error *err)
{
    if (pdb_folder_has_other_files(store->name))
        return pdb_fail(err, PDB_IO, "%s is not empty: name a new or empty folder", store->name);
    return PDB_OK;
}

static enum pdb_status open_empty(struct pdb_lmdb *store, struct pdb_error *err)
{
    PDB_TRY(pdb_make_folders(store->arena, store->name, err));
    PDB_TRY(require_empty(store, err));
    PDB_TRY(open_folder(store, err));
    PDB_TRY(pdb_folder_take(store, err));
    return require_empty(store, err); /* another process may have been filling it */
}

enum pdb_status pdb_lmdb_open_empty(struct pdb_arena *arena, const char *folder,
                                    struct pdb_lmdb **out, struct pdb_error *err)
{
    struct pdb_lmdb *store = new_store(arena, folder);
    return keep_if_ok(store, open_empty(store, err), out);
}

static enum pdb_status open_scratch(struct pdb_lmdb *store, struct pdb_error *err)
{
    store->scratch = true;
    store->fd = memfd_create("profdb", MFD_CLOEXEC);
    if (store->fd < 0)
        return pdb_fail_errno(err, "cannot make a database in memory");
    store->path = pdb_format(store->arena, "/proc/self/fd/%d", store->fd).ptr;
    store->env_flags = MDB_NOSUBDIR | MDB_NOLOCK | MDB_NOSYNC;
    return pdb_env_open(store, 0, true, err);
}

enum pdb_status pdb_lmdb_open_scratch(struct pdb_arena *arena, struct pdb_lmdb **out,
                                      struct pdb_error *err)
{
    struct pdb_lmdb *store = new_store(arena, "in memory");
    return keep_if_ok(store, open_scratch(store, err), out);
}

enum pdb_status pdb_lmdb_check(struct pdb_lmdb *store, int64_t patience, struct pdb_error *err)
{
    if (pthread_rwlock_tryrdlock(&store->map_lock) != 0) /* it is making way, or reopening */
        return pdb_write_lock_check(store, patience, err);
    enum pdb_status status =
        store->env ? pdb_env_check_data_file(store, err) : pdb_env_check_folder(store, err);
    if (status == PDB_OK && store->env && !(store->env_flags & MDB_RDONLY))
        pdb_write_lock_look(store);
    pthread_rwlock_unlock(&store->map_lock);
    return status == PDB_OK ? pdb_write_lock_check(store, patience, err) : status;
}

/* Gives errno. */
static int try_access(const char *folder, const char *name, int mode)
{
    char path[PATH_MAX];
    if (snprintf(path, sizeof path, "%s/%s", folder, name) >= PATH_MAX)
        return ENAMETOOLONG;
    return access(path, mode) == 0 ? 0 : errno;
}

bool pdb_lmdb_exists(const char *folder)
{
    return try_access(folder, PDB_DATA_FILE, F_OK) == 0;
}

bool pdb_lmdb_is_read_only(const char *folder)
{
    int lock = try_access(folder, PDB_LOCK_FILE, W_OK);
    return pdb_lmdb_exists(folder) && (try_access(folder, PDB_DATA_FILE, W_OK) ||
                                       (lock == ENOENT ? try_access(folder, ".", W_OK) : lock));
}
