/* A thread that lets go of an idle store while another process replaces its data file. */
#include <errno.h>
#include <semaphore.h>
#include <signal.h>

#include "db/env.h"
#include "db/folder.h"

#define PAUSE (250 * PDB_MILLISECOND)

struct watch {
    struct pdb_store *store;
    sem_t ended;
    pthread_t thread;
};

static struct timespec after_a_pause(int64_t now)
{
    return (struct timespec){(now + PAUSE) / PDB_SECOND, (now + PAUSE) % PDB_SECOND};
}

/* The next transaction opens the file again, whichever that is by then. */
static void stand_aside(struct pdb_store *store)
{
    struct pdb_error err;
    pdb_env_close(store);
    pdb_folder_leave(store);
    while (pdb_folder_share(store, &err) != PDB_OK) /* it may not go on without */
        nanosleep(&(struct timespec){.tv_nsec = PAUSE}, NULL);
}

static void *run(void *context)
{
    struct watch *watch = context;
    struct pdb_store *store = watch->store;
    for (;;) {
        struct timespec limit = after_a_pause(pdb_monotonic());
        if (sem_clockwait(&watch->ended, CLOCK_MONOTONIC, &limit) == 0)
            return NULL;
        while (pdb_folder_is_wanted(store)) {
            limit = after_a_pause(pdb_now());
            if (pthread_rwlock_timedwrlock(&store->map_lock, &limit) == 0) {
                stand_aside(store);
                pthread_rwlock_unlock(&store->map_lock);
                break;
            }
        }
    }
}

static void end_watch(void *thing)
{
    struct watch *watch = thing;
    sem_post(&watch->ended);
    pthread_join(watch->thread, NULL);
    sem_destroy(&watch->ended);
}

enum pdb_status pdb_store_make_way(struct pdb_store *store, struct pdb_error *err)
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
