/* cli/jobs/watch/worker.h: a thread that does one round of work after another. */
#ifndef CLI_JOBS_WATCH_WORKER_H
#define CLI_JOBS_WATCH_WORKER_H

#include <pthread.h>
#include <semaphore.h>

#include "db/base/stop.h"

struct watch_worker {
    /* Under a guard that heeds `stop`, and on one core. */
    pdb_guarded *round;
    /* Hears how the round ended, with NULL for well. Gives how long to sleep, unless woken. */
    int64_t (*after)(void *context, const struct pdb_error *failure);
    void *context;

    /* Set by the start, and for the thread alone. */
    struct pdb_arena *arena;
    struct pdb_arena *scratch; /* emptied after each round */
    struct pdb_stop stop;

    /* Private. */
    sem_t wake;
    pthread_t thread;
};

/* It runs until `arena` ends. */
enum pdb_status watch_worker_start(struct pdb_arena *arena, struct watch_worker *worker,
                                   struct pdb_error *err);
void watch_worker_wake(struct watch_worker *worker);

#endif
