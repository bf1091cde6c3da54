#include "cli/jobs/watch/worker.h"

#include <errno.h>

#include "db/base/parallel.h"

struct outcome {
    struct watch_worker *worker;
    const struct pdb_error *failure;
    int64_t sleep;
};

static enum pdb_status conclude(void *context, struct pdb_error *err)
{
    struct outcome *outcome = context;
    (void)err;
    outcome->sleep = outcome->worker->after(outcome->worker->context, outcome->failure);
    return PDB_OK;
}

static void *run(void *context)
{
    struct watch_worker *worker = context;
    pdb_work_alone();
    while (!worker->stop.cancelled) {
        struct pdb_error err, ignored;
        bool failed =
            pdb_guard_until(&worker->stop, worker->round, worker->context, &err) != PDB_OK;
        struct outcome outcome = {worker, failed ? &err : NULL, PDB_SECOND};
        pdb_arena_reset(worker->scratch);
        if (worker->stop.cancelled)
            break;
        pdb_guard(conclude, &outcome, &ignored);
        struct timespec end = pdb_timespec(pdb_monotonic() + outcome.sleep);
        sem_clockwait(&worker->wake, CLOCK_MONOTONIC, &end);
        while (sem_trywait(&worker->wake) == 0)
            continue;
    }
    return NULL;
}

void watch_worker_wake(struct watch_worker *worker)
{
    sem_post(&worker->wake);
}

static void release(void *arena)
{
    pdb_arena_free(arena);
}

static void stop(void *context)
{
    struct watch_worker *worker = context;
    worker->stop.cancelled = true;
    watch_worker_wake(worker);
    pthread_join(worker->thread, NULL);
}

enum pdb_status watch_worker_start(struct pdb_arena *arena, struct watch_worker *worker,
                                   struct pdb_error *err)
{
    /* A root, since a child would be freed before stop() has ended the thread. */
    worker->arena = pdb_arena_root();
    if (!worker->arena)
        pdb_out_of_memory();
    pdb_arena_defer(arena, release, worker->arena);
    worker->scratch = pdb_arena_child(worker->arena);
    sem_init(&worker->wake, 0, 0);
    errno = pthread_create(&worker->thread, NULL, run, worker);
    if (errno != 0)
        return pdb_fail_errno(err, "cannot start a thread");
    pdb_arena_defer(arena, stop, worker);
    return PDB_OK;
}
