#include "cli/http/upkeep.h"

#include <errno.h>
#include <semaphore.h>

#include "cli/http/log.h"
#include "cli/http/metrics.h"
#include "db/base/units.h"

#define PAUSE (5 * PDB_SECOND)
/* Under a limit on size, since the file grows by whatever arrives in between. */
#define SHORT_PAUSE (250 * PDB_MILLISECOND)

struct upkeep {
    struct http_server *server;
    struct pdb_arena *scratch; /* emptied after each round */
    struct pdb_stop stop;
    struct pdb_error failure; /* the last that was logged */
    int64_t next_full_round;  /* those before it only look at the size */
    sem_t ended;
    pthread_t thread;
};

static enum pdb_status expire(struct upkeep *upkeep, struct pdb_retention retention,
                              struct pdb_error *err)
{
    size_t removed = 0;
    enum pdb_status status = pdb_store_expire(upkeep->scratch, upkeep->server->store, retention,
                                              pdb_now(), &upkeep->stop, &removed, err);
    if (removed)
        http_log(upkeep->scratch, "expired %s",
                 pdb_plural(upkeep->scratch, removed, "profile").ptr);
    return status;
}

/* The tasks of one round, in order. */
static enum pdb_status run_tasks(struct upkeep *upkeep, bool full, struct pdb_error *err)
{
    struct pdb_retention retention = upkeep->server->config.retention;
    if (!full)
        return expire(upkeep, (struct pdb_retention){.size = retention.size}, err);
    upkeep->next_full_round = pdb_monotonic() + PAUSE;
    PDB_TRY(expire(upkeep, retention, err));
    return pdb_store_roll_up(upkeep->server->store, pdb_now(), &upkeep->stop, err);
}

static enum pdb_status run_round(void *context, struct pdb_error *err)
{
    struct upkeep *upkeep = context;
    bool full = pdb_monotonic() >= upkeep->next_full_round;
    enum pdb_status status = run_tasks(upkeep, full, err);
    if (status == PDB_OK && full)
        upkeep->failure.message[0] = '\0';
    else if (status != PDB_OK && status != PDB_STOPPED &&
             strcmp(err->message, upkeep->failure.message) != 0) {
        upkeep->failure = *err;
        http_log(upkeep->scratch, "upkeep failed, and will be tried again: %s", err->message);
    }
    return status;
}

static void *run(void *context)
{
    struct upkeep *upkeep = context;
    while (!upkeep->stop.cancelled) {
        struct pdb_error err;
        if (pdb_guard(run_round, upkeep, &err) != PDB_OK)
            http_metrics_count(upkeep->server->metrics, HTTP_UPKEEP_FAILURES);
        http_metrics_count(upkeep->server->metrics, HTTP_UPKEEP_RUNS);
        pdb_arena_reset(upkeep->scratch);
        int64_t next =
            pdb_monotonic() + (upkeep->server->config.retention.size ? SHORT_PAUSE : PAUSE);
        sem_clockwait(&upkeep->ended, CLOCK_MONOTONIC,
                      &(struct timespec){next / PDB_SECOND, next % PDB_SECOND});
    }
    return NULL;
}

static void stop(void *context)
{
    struct upkeep *upkeep = context;
    upkeep->stop.cancelled = true;
    sem_post(&upkeep->ended);
    pthread_join(upkeep->thread, NULL);
    pdb_arena_free(upkeep->scratch);
}

enum pdb_status http_upkeep_start(struct pdb_arena *arena, struct http_server *server,
                                  struct pdb_error *err)
{
    struct upkeep *upkeep = PDB_NEW(arena, struct upkeep);
    /* A root, since a child would be freed before stop() has ended the thread. */
    *upkeep = (struct upkeep){.server = server, .scratch = pdb_arena_root()};
    if (!upkeep->scratch)
        pdb_out_of_memory();
    sem_init(&upkeep->ended, 0, 0);
    errno = pthread_create(&upkeep->thread, NULL, run, upkeep);
    if (errno != 0) {
        pdb_fail_errno(err, "cannot start a thread");
        pdb_arena_free(upkeep->scratch);
        return PDB_IO;
    }
    pdb_arena_defer(arena, stop, upkeep);
    return PDB_OK;
}
