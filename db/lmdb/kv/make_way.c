/* A thread that lets go of an idle store while another process replaces its data file. */
#include <errno.h>
#include <semaphore.h>
#include <signal.h>

#include "db/lmdb/kv/env.h"
#include "db/lmdb/kv/folder.h"

#define PAUSE (250 * PDB_MILLISECOND)
#define SHORT_PAUSE (10 * PDB_MILLISECOND)

struct watch {
    struct pdb_lmdb *store;
    sem_t ended;
    pthread_t thread;
};

/* True if the store is closed within `span`. */
static bool ends_within(struct watch *watch, int64_t span)
{
    struct timespec limit = pdb_timespec(pdb_monotonic() + span);
    return sem_clockwait(&watch->ended, CLOCK_MONOTONIC, &limit) == 0;
}

/* The next transaction opens the file again, whichever that is by then. False if the store is
 * closed first. */
static bool stand_aside(struct watch *watch)
{
    pdb_env_close(watch->store);
    pdb_folder_leave(watch->store);
    while (!pdb_folder_try_to_share(watch->store))
        if (ends_within(watch, SHORT_PAUSE))
            return false;
    return true;
}

static void *run(void *context)
{
    struct watch *watch = context;
    struct pdb_lmdb *store = watch->store;
    for (bool open = true; open && !ends_within(watch, PAUSE);)
        while (pdb_folder_is_wanted(store)) {
            struct timespec limit = pdb_timespec(pdb_now() + PAUSE);
            if (pthread_rwlock_timedwrlock(&store->map_lock, &limit) == 0) {
                open = stand_aside(watch);
                pthread_rwlock_unlock(&store->map_lock);
                break;
            }
        }
    return NULL;
}

static void end_watch(void *thing)
{
    struct watch *watch = thing;
    sem_post(&watch->ended);
    pthread_join(watch->thread, NULL);
    sem_destroy(&watch->ended);
}

enum pdb_status pdb_lmdb_make_way(struct pdb_lmdb *store, struct pdb_error *err)
{
    struct watch *watch = PDB_NEW(store->arena, struct watch);
    sigset_t all, before;
    watch->store = store;
    sem_init(&watch->ended, 0, 0);
    sigfillset(&all); /* signals are for the caller's threads */
    pthread_sigmask(SIG_BLOCK, &all, &before);
    int code = pthread_create(&watch->thread, NULL, run, watch);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (code) {
        errno = code;
        return pdb_fail_errno(err, "cannot start a thread");
    }
    pdb_arena_defer(store->arena, end_watch, watch);
    return PDB_OK;
}
