#include "db/write_lock.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "db/env.h"
#include "db/folder.h"

enum { POLL_MICROSECONDS = 1000 };

/* However long the holder has stalled, it may just have been resumed. */
#define LEAST_WAIT (2 * PDB_SECOND)

static int control(const struct pdb_store *store, int command, struct flock *lock)
{
    int file = -1;
    mdb_env_get_fd(store->env, &file);
    lock->l_len = 1;
    return fcntl(file, command, lock);
}

/* Otherwise no other process can be writing, or this one cannot. */
static bool is_contested(const struct pdb_store *store)
{
    return !(store->env_flags & (MDB_NOLOCK | MDB_RDONLY));
}

enum pdb_status pdb_write_lock_check(struct pdb_store *store, int64_t patience,
                                     struct pdb_error *err)
{
    struct pdb_write_lock *lock = &store->writers;
    struct flock other = {.l_type = F_WRLCK};
    bool held = control(store, F_GETLK, &other) == 0 && other.l_type != F_UNLCK;
    size_t commit = pdb_env_last_commit(store);
    int64_t now = pdb_monotonic();
    pthread_mutex_lock(&lock->sighting);
    if (!lock->since || lock->holder != other.l_pid || lock->commit != commit)
        lock->since = now;
    int64_t waited = now - lock->since;
    lock->since = held ? lock->since : 0;
    lock->holder = other.l_pid;
    lock->commit = commit;
    pthread_mutex_unlock(&lock->sighting);
    if (!held || waited < patience)
        return PDB_OK;
    if (other.l_pid <= 0)
        return pdb_fail(err, PDB_UNAVAILABLE,
                        "cannot write the database %s: a process in another container holds its "
                        "write lock; if that is paused, resume or end it",
                        store->name);
    return pdb_fail(err, PDB_UNAVAILABLE,
                    "cannot write the database %s: process %d holds its write lock; if that is "
                    "suspended, as by Ctrl-Z, resume or end it",
                    store->name, (int)other.l_pid);
}

static enum pdb_status poll_for_file(struct pdb_store *store, struct pdb_error *err)
{
    int64_t start = pdb_monotonic();
    while (control(store, F_SETLK, &(struct flock){.l_type = F_WRLCK}) != 0) {
        if (errno != EAGAIN && errno != EACCES)
            return pdb_fail_errno(err, "cannot lock %s", store->name);
        int64_t patience = store->writers.patience;
        enum pdb_status status = pdb_write_lock_check(store, patience, err);
        if (status != PDB_OK && pdb_monotonic() - start >= PDB_MIN(patience, LEAST_WAIT))
            return status;
        pdb_folder_await_write(store, true);
        usleep(POLL_MICROSECONDS);
    }
    return PDB_OK;
}

enum pdb_status pdb_write_lock_take(struct pdb_store *store, struct pdb_error *err)
{
    if (!is_contested(store))
        return PDB_OK;
    pthread_mutex_lock(&store->writers.threads);
    if (pdb_folder_write_is_awaited(store)) /* or a busy writer would starve those who poll */
        usleep(2 * POLL_MICROSECONDS);
    enum pdb_status status = poll_for_file(store, err);
    pdb_folder_await_write(store, false);
    if (status != PDB_OK)
        pthread_mutex_unlock(&store->writers.threads);
    return status;
}

void pdb_write_lock_release(struct pdb_store *store)
{
    if (!is_contested(store))
        return;
    control(store, F_SETLK, &(struct flock){.l_type = F_UNLCK});
    pthread_mutex_unlock(&store->writers.threads);
}
