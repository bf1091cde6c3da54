#include "db/lmdb/kv/env.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "db/lmdb/kv/folder.h"

#define MEGABYTE ((size_t)1 << 20)
/* Address space is free, and a map that never fills never has to pause readers to grow. */
#define ROOMY_MAP (sizeof(size_t) > 4 ? MEGABYTE << 18 : 256 * MEGABYTE)
#define SMALL_MAP (16 * MEGABYTE)
/* How long to go on trying to open a database that others keep changing. */
#define PATIENCE (10 * PDB_SECOND)

enum { POLL_MICROSECONDS = 2000 };

/* Stored bare under "format", so that every version can read it whatever else changes. */
static const char format_prefix[] = "profdb ";
enum { FORMAT_VERSION = 2 };

static size_t default_map_size(void)
{
    const char *setting = getenv("PROFDB_MAP_SIZE");
    struct rlimit limit;
    size_t chosen = setting ? strtoull(setting, NULL, 10) : 0;
    if (chosen)
        return chosen;
    /* Under ulimit -v the map competes with the heap, so it starts small and grows. */
    bool limited = getrlimit(RLIMIT_AS, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY;
    return limited ? SMALL_MAP : ROOMY_MAP;
}

static int map(struct pdb_lmdb *store, size_t size)
{
    int code = mdb_env_create(&store->env);
    if (code)
        return code;
    mdb_env_set_maxdbs(store->env, PDB_TABLES);
    mdb_env_set_maxreaders(store->env, PDB_MAX_READERS);
    mdb_env_set_mapsize(store->env, size);
    fstatat(store->fd, PDB_LOCK_FILE, &store->lock_file, 0);
    unsigned flags = store->env_flags | MDB_NOTLS;
    code = PDB_IN_PAGES(store, mdb_env_open(store->env, store->path, flags, 0600));
    if (code) {
        pdb_env_close(store);
        return code;
    }
    int file; /* LMDB would hand it to a pager or a browser, which may outlive a compaction */
    mdb_env_get_fd(store->env, &file);
    fcntl(file, F_SETFD, FD_CLOEXEC);
    fstat(file, &store->data_file);
    MDB_envinfo info;
    mdb_env_info(store->env, &info);
    store->map_size = info.me_mapsize;
    return mdb_reader_check(store->env, NULL); /* a killed reader pins its snapshot */
}

static int get_format(MDB_txn *txn, MDB_dbi meta, char *text, size_t room)
{
    MDB_val key = {6, "format"}, value;
    int code = mdb_get(txn, meta, &key, &value);
    if (!code)
        memcpy(text, value.mv_data, PDB_MIN(value.mv_size, room));
    return code;
}

static long version_in(const char *text)
{
    return pdb_str_starts(pdb_str_of(text), format_prefix)
               ? strtol(text + strlen(format_prefix), NULL, 10)
               : 0;
}

static enum pdb_status check_format(struct pdb_lmdb *store, MDB_txn *txn, struct pdb_error *err)
{
    MDB_dbi *meta = &store->tables[PDB_TABLE_META];
    char text[32] = "";
    int code = PDB_IN_PAGES(store, mdb_dbi_open(txn, pdb_table_name(PDB_TABLE_META), 0, meta));
    if (!code)
        code = PDB_IN_PAGES(store, get_format(txn, *meta, text, sizeof text - 1));
    if (code && code != MDB_NOTFOUND && code != MDB_INCOMPATIBLE)
        return pdb_env_fail(store, code, err);

    long version = version_in(text);
    if (version < 1)
        return pdb_fail(err, PDB_CORRUPT,
                        "%s is not a profdb database, or is damaged: it has no format record",
                        store->name);
    if (version > FORMAT_VERSION)
        return pdb_fail(err, PDB_IO,
                        "the database %s has format %ld, and this profdb reads up to %d: use a "
                        "newer profdb",
                        store->name, version, FORMAT_VERSION);
    return PDB_OK;
}

static int put_format(struct pdb_lmdb *store, MDB_txn *txn, long version)
{
    char text[32];
    MDB_val key = {6, "format"}, value = {.mv_data = text};
    value.mv_size = (size_t)snprintf(text, sizeof text, "%s%ld", format_prefix, version);
    return mdb_put(txn, store->tables[PDB_TABLE_META], &key, &value, 0);
}

enum pdb_status pdb_env_raise_format(struct pdb_txn *txn, struct pdb_error *err)
{
    if (txn->raised_format)
        return PDB_OK;
    txn->raised_format = true;
    return pdb_txn_outcome(
        txn, PDB_IN_PAGES(txn->store, put_format(txn->store, txn->lmdb, FORMAT_VERSION)), err);
}

enum pdb_status pdb_env_copy_format(struct pdb_txn *from, struct pdb_txn *to, struct pdb_error *err)
{
    char text[32] = "";
    MDB_dbi meta = from->store->tables[PDB_TABLE_META];
    PDB_TRY(pdb_txn_outcome(
        from, PDB_IN_PAGES(from->store, get_format(from->lmdb, meta, text, sizeof text - 1)), err));
    return pdb_txn_outcome(
        to, PDB_IN_PAGES(to->store, put_format(to->store, to->lmdb, version_in(text))), err);
}

bool pdb_env_is_in_step(const struct pdb_lmdb *store, MDB_txn *txn, bool write)
{
    size_t own = store->own_commit, last = pdb_env_last_commit(store);
    return own <= last && (write ? mdb_txn_id(txn) == last + 1 : mdb_txn_id(txn) <= last);
}

/* Under the write lock no commit is in progress, so the note must be exact. If this process cannot
 * have that lock, its first write will find out. */
static bool lags_for_writers(struct pdb_lmdb *store)
{
    struct pdb_error ignored;
    MDB_txn *txn;
    bool lags = false;
    if (pdb_write_lock_take(store, &ignored) != PDB_OK)
        return false;
    if (PDB_IN_PAGES(store, mdb_txn_begin(store->env, NULL, 0, &txn)) == 0) {
        lags = !pdb_env_is_in_step(store, txn, true);
        mdb_txn_abort(txn);
    }
    pdb_write_lock_release(store);
    return lags;
}

/* The first process to open a database zeroes the lock file, then notes the last commit there. If
 * it fails or is killed in between, LMDB lets those who waited go on from the wrong commit, and
 * their writes undo others or are lost. Rightly, the note lags by one at most, during a commit. */
static enum pdb_status check_lock_file(struct pdb_lmdb *store, size_t commit_before,
                                       MDB_txn *snapshot, struct pdb_error *err)
{
    size_t noted = mdb_txn_id(snapshot), lag = commit_before - PDB_MIN(commit_before, noted);
    if (pdb_env_is_in_step(store, snapshot, false) &&
        (lag == 0 || (lag == 1 && noted && !lags_for_writers(store))))
        return PDB_OK;
    return pdb_fail(err, PDB_IO,
                    "cannot use the database %s: %s does not match %s; end the other processes "
                    "that have it open",
                    store->name, PDB_LOCK_FILE, PDB_DATA_FILE);
}

/* Handles of tables outlive the transaction that opened them only if it commits. `*again` says that
 * opening afresh may mend the failure. */
static enum pdb_status open_tables(struct pdb_lmdb *store, bool create, bool *again,
                                   struct pdb_error *err)
{
    MDB_txn *txn;
    size_t commit_before = pdb_env_last_commit(store);
    int code = PDB_IN_PAGES(store, mdb_txn_begin(store->env, NULL, create ? 0 : MDB_RDONLY, &txn));
    *again = code == MDB_MAP_RESIZED; /* another process has just written past the map's end */
    if (code)
        return pdb_env_fail(store, code, err);
    *again = !create && check_lock_file(store, commit_before, txn, err) != PDB_OK;
    if (*again || (!create && check_format(store, txn, err) != PDB_OK)) {
        mdb_txn_abort(txn);
        return err->status;
    }
    for (enum pdb_table table = 0; table < PDB_TABLES && !code; table++)
        code = PDB_IN_PAGES(store, mdb_dbi_open(txn, pdb_table_name(table), create ? MDB_CREATE : 0,
                                                &store->tables[table]));
    if (!code && create)
        code = put_format(store, txn, FORMAT_VERSION);
    if (code)
        mdb_txn_abort(txn);
    else
        code = mdb_txn_commit(txn);
    return code ? pdb_env_fail(store, code, err) : PDB_OK;
}

enum pdb_status pdb_env_open(struct pdb_lmdb *store, size_t size, bool create,
                             struct pdb_error *err)
{
    for (int64_t deadline = pdb_monotonic() + PATIENCE;; usleep(POLL_MICROSECONDS)) {
        size_t least = PDB_MAX(size, MEGABYTE);
        size_t wanted = PDB_MAX(least, size ? 0 : default_map_size());
        int code = map(store, wanted);
        for (; (code == ENOMEM || code == EINVAL) && wanted / 2 >= least; wanted /= 2)
            code = map(store, wanted / 2);
        bool again = false;
        enum pdb_status status =
            code ? pdb_env_fail(store, code, err) : open_tables(store, create, &again, err);
        if (status != PDB_OK)
            pdb_env_close(store);
        if (!again || pdb_monotonic() > deadline)
            return status;
    }
}

void pdb_env_close(struct pdb_lmdb *store)
{
    if (store->env)
        mdb_env_close(store->env);
    store->env = NULL;
    store->own_commit = 0;
    store->lagging = false;
}

static bool leads_to(const struct pdb_lmdb *store, const char *name, dev_t device, ino_t inode)
{
    char path[PATH_MAX];
    struct stat info;
    return store->scratch || store->unfinished ||
           (snprintf(path, sizeof path, "%s/%s", store->path, name) < PATH_MAX &&
            stat(path, &info) == 0 && info.st_dev == device && info.st_ino == inode);
}

static enum pdb_status fail_as_replaced(const struct pdb_lmdb *store, struct pdb_error *err)
{
    return pdb_fail(err, PDB_UNAVAILABLE,
                    "the database %s was moved, removed or replaced while in use: start profdb "
                    "again",
                    store->name);
}

/* LMDB opens by name, and our locks are on the folder that had that name at first. */
enum pdb_status pdb_env_check_folder(const struct pdb_lmdb *store, struct pdb_error *err)
{
    if (!leads_to(store, ".", store->device, store->inode) || !pdb_env_file_size(store))
        return fail_as_replaced(store, err);
    return PDB_OK;
}

enum pdb_status pdb_env_check_data_file(const struct pdb_lmdb *store, struct pdb_error *err)
{
    if (store->overwritten ||
        !leads_to(store, PDB_DATA_FILE, store->data_file.st_dev, store->data_file.st_ino))
        return fail_as_replaced(store, err);
    return PDB_OK;
}

bool pdb_env_lost_lock_file(const struct pdb_lmdb *store)
{
    if (store->lagging)
        return true;
    return !(store->env_flags & MDB_NOLOCK) &&
           !leads_to(store, PDB_LOCK_FILE, store->lock_file.st_dev, store->lock_file.st_ino);
}

/* A failed mdb_env_set_mapsize() ruins its handle, so growing takes a fresh one. */
static enum pdb_status reopen(struct pdb_lmdb *store, size_t too_small, struct pdb_error *err)
{
    PDB_TRY(pdb_env_check_folder(store, err));
    if (store->env)
        PDB_TRY(pdb_env_check_data_file(store, err));
    size_t size = PDB_MAX(store->map_size, pdb_env_file_size(store));
    size_t wanted = store->env && store->map_size <= too_small ? size + size / 2 : size;
    pdb_env_close(store);
    int code = store->env_flags & MDB_NOLOCK ? 0 : pdb_folder_reserve_lock_file(store->fd);
    return code ? pdb_env_fail(store, code, err) : pdb_env_open(store, wanted, false, err);
}

/* Threads come here together. Those after the first must not wait for the query that it starts. */
enum pdb_status pdb_env_grow(struct pdb_lmdb *store, size_t too_small, struct pdb_error *err)
{
    enum pdb_status status = PDB_OK;
    pthread_mutex_lock(&store->grow_lock);
    pthread_rwlock_rdlock(&store->map_lock);
    bool needed = !store->env || store->map_size <= too_small || pdb_env_lost_lock_file(store);
    pthread_rwlock_unlock(&store->map_lock);
    if (needed) {
        pthread_rwlock_wrlock(&store->map_lock);
        status = reopen(store, too_small, err);
        pthread_rwlock_unlock(&store->map_lock);
    }
    pthread_mutex_unlock(&store->grow_lock);
    return status;
}
