#include "db/lmdb/kv/write_lock.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "db/lmdb/kv/env.h"
#include "db/lmdb/kv/signs.h"

enum { POLL_MICROSECONDS = 1000 };

/* The bytes of the data file that are locked. */
enum hold { WRITING, COMPACTING };

/* However long the holder has stalled, it may just have been resumed. */
#define LEAST_WAIT (2 * PDB_SECOND)
/* Of processor time. A process that only waits takes minutes to use as much. */
#define SIGN_OF_WORK (50 * PDB_MILLISECOND)

static int data_file(const struct pdb_lmdb *store)
{
    int file = -1;
    mdb_env_get_fd(store->env, &file);
    return file;
}

static int set_lock(const struct pdb_lmdb *store, enum hold byte, short type)
{
    return fcntl(data_file(store), F_SETLK,
                 &(struct flock){.l_type = type, .l_start = byte, .l_len = 1});
}

/* Otherwise no other process can be writing, or this one cannot. */
static bool is_contested(const struct pdb_lmdb *store)
{
    return !(store->env_flags & (MDB_NOLOCK | MDB_RDONLY));
}

/* 0 if the system does not tell. */
static int64_t processor_time(pid_t process)
{
    struct timespec used = {0};
    clockid_t clock;
    if (process > 0 && clock_getcpuclockid(process, &clock) == 0)
        clock_gettime(clock, &used);
    return used.tv_sec * PDB_SECOND + used.tv_nsec;
}

static struct pdb_holder find_holder(int file, enum hold byte)
{
    struct flock other = {.l_type = F_WRLCK, .l_start = byte, .l_len = 1};
    if (fcntl(file, F_GETLK, &other) != 0 || other.l_type == F_UNLCK)
        return (struct pdb_holder){0};
    return (struct pdb_holder){
        .since = pdb_monotonic(), .process = other.l_pid, .work = processor_time(other.l_pid)};
}

static void note(struct pdb_write_lock *lock, struct pdb_holder seen)
{
    struct pdb_holder *known = &lock->holder;
    pthread_mutex_lock(&lock->sighting);
    if (!seen.since || !known->since || seen.process != known->process ||
        seen.commit != known->commit || seen.work - known->work > SIGN_OF_WORK)
        *known = seen;
    pthread_mutex_unlock(&lock->sighting);
}

void pdb_write_lock_look(struct pdb_lmdb *store)
{
    struct pdb_holder seen = find_holder(data_file(store), WRITING);
    seen.commit = pdb_env_last_commit(store);
    note(&store->writers, seen);
}

void pdb_write_lock_look_from_outside(struct pdb_lmdb *store, bool kept_out)
{
    struct pdb_holder seen = {0};
    int file = kept_out ? openat(store->fd, PDB_DATA_FILE, O_RDONLY | O_CLOEXEC) : -1;
    if (file >= 0) {
        seen = find_holder(file, COMPACTING);
        close(file);
    }
    seen.since = kept_out ? pdb_monotonic() : 0;
    note(&store->writers, seen);
}

enum pdb_status pdb_write_lock_check(struct pdb_lmdb *store, int64_t patience,
                                     struct pdb_error *err)
{
    pthread_mutex_lock(&store->writers.sighting);
    struct pdb_holder holder = store->writers.holder;
    pthread_mutex_unlock(&store->writers.sighting);
    if (!holder.since || pdb_monotonic() - holder.since < patience)
        return PDB_OK;
    if (holder.process <= 0)
        return pdb_fail(err, PDB_UNAVAILABLE,
                        "the database %s is locked by another process, perhaps in another "
                        "container; if that is paused, resume or end it",
                        store->name);
    return pdb_fail(err, PDB_UNAVAILABLE,
                    "the database %s is locked: process %d holds its write lock and does no work; "
                    "if that is suspended, as by Ctrl-Z, resume or end it",
                    store->name, (int)holder.process);
}

void pdb_write_lock_show_alone(const struct pdb_lmdb *store)
{
    set_lock(store, COMPACTING, F_WRLCK);
}

static enum pdb_status poll_for_file(struct pdb_lmdb *store, struct pdb_error *err)
{
    int64_t start = pdb_monotonic();
    while (set_lock(store, WRITING, F_WRLCK) != 0) {
        if (errno != EAGAIN && errno != EACCES)
            return pdb_fail_errno(err, "cannot lock %s", store->name);
        int64_t patience = store->writers.patience;
        pdb_write_lock_look(store);
        enum pdb_status status = pdb_write_lock_check(store, patience, err);
        if (status != PDB_OK && pdb_monotonic() - start >= PDB_MIN(patience, LEAST_WAIT))
            return status;
        pdb_set_sign(store->fd, PDB_WRITE_AWAITED, true);
        usleep(POLL_MICROSECONDS);
    }
    note(&store->writers, (struct pdb_holder){0});
    return PDB_OK;
}

enum pdb_status pdb_write_lock_take(struct pdb_lmdb *store, struct pdb_error *err)
{
    if (!is_contested(store))
        return PDB_OK;
    pthread_mutex_lock(&store->writers.threads);
    if (pdb_sees_sign(store->fd,
                      PDB_WRITE_AWAITED)) /* or a busy writer would starve those who poll */
        usleep(2 * POLL_MICROSECONDS);
    enum pdb_status status = poll_for_file(store, err);
    pdb_set_sign(store->fd, PDB_WRITE_AWAITED, false);
    if (status != PDB_OK)
        pthread_mutex_unlock(&store->writers.threads);
    return status;
}

void pdb_write_lock_release(struct pdb_lmdb *store)
{
    if (!is_contested(store))
        return;
    set_lock(store, WRITING, F_UNLCK);
    pthread_mutex_unlock(&store->writers.threads);
}
