#include "cli/http/server/upkeep.h"

#include <errno.h>
#include <semaphore.h>

#include "cli/http/server/log.h"
#include "cli/http/server/metrics.h"
#include "db/text/units.h"

#define PAUSE (5 * PDB_SECOND)
/* Under a limit on size, since other processes may be writing too. */
#define SHORT_PAUSE (250 * PDB_MILLISECOND)
/* The longest that uploads are held back for room to be made. */
#define HOLD (2 * PDB_SECOND)

struct http_upkeep {
    struct http_server *server;
    struct pdb_arena *scratch; /* emptied after each round */
    struct pdb_stop stop;
    struct pdb_error failure; /* the last that was logged */
    int64_t next_full_round;  /* those before it only look at the size */
    int64_t next_complaint;   /* of a limit that is too small */
    size_t largest_file;      /* that has been logged */
    atomic_size_t due;        /* the data are next fitted to the limit at this size */
    sem_t wake, fitted;
    pthread_t thread;
};

static void wait_for(sem_t *semaphore, int64_t duration)
{
    struct timespec end = pdb_timespec(pdb_monotonic() + duration);
    sem_clockwait(semaphore, CLOCK_MONOTONIC, &end);
}

static const char *bytes_text(struct pdb_arena *arena, size_t bytes)
{
    return pdb_amount_text(arena, (double)bytes, PDB_STR("bytes")).ptr;
}

static void log_expiry(struct http_upkeep *upkeep, const struct pdb_expired *expired)
{
    struct pdb_arena *arena = upkeep->scratch;
    if (expired->by_age)
        http_log(arena, "expired %s older than --retain",
                 pdb_plural(arena, expired->by_age, "profile").ptr);
    if (expired->by_size)
        http_log(arena, "expired %s for --max-size, which leaves %zu in %s",
                 pdb_plural(arena, expired->by_size, "profile").ptr, expired->profiles,
                 bytes_text(arena, expired->bytes));
    if (!expired->too_small || pdb_monotonic() < upkeep->next_complaint)
        return;
    upkeep->next_complaint = pdb_monotonic() + PDB_MINUTE;
    http_log(arena,
             "--max-size is too small: only the newest profile is kept, which takes %s with its "
             "call tree; allow several times that",
             bytes_text(arena, expired->bytes));
}

static void log_excess(struct http_upkeep *upkeep, size_t file)
{
    size_t limit = upkeep->server->config.retention.size;
    if (!limit || file <= PDB_MAX(limit, upkeep->largest_file) / 8 * 9)
        return;
    upkeep->largest_file = file;
    http_log(upkeep->scratch,
             "the file has %s: it was larger already, a long read held its pages, or --max-size is "
             "too small for two copies of a call tree; `profdb compact` shrinks it",
             bytes_text(upkeep->scratch, file));
}

static enum pdb_status expire(struct http_upkeep *upkeep, bool by_age, struct pdb_error *err)
{
    struct http_server *server = upkeep->server;
    struct pdb_retention retention = server->config.retention;
    struct pdb_expired expired;
    size_t used = 0, file = 0, step = retention.size / PDB_EXPIRY_STEPS;
    if (retention.size)
        PDB_TRY(server->store->upkeep->size(upkeep->scratch, server->store, &used, &file, err));
    log_excess(upkeep, file);
    retention.age = by_age ? retention.age : 0;
    retention.size = used >= upkeep->due ? retention.size : 0;
    enum pdb_status status = server->store->upkeep->expire(
        upkeep->scratch, server->store, retention, pdb_now(), &upkeep->stop, &expired, err);
    log_expiry(upkeep, &expired);
    if (status == PDB_OK)
        upkeep->due = retention.size ? expired.bytes + step : PDB_MIN(upkeep->due, used + step);
    return status;
}

/* The tasks of one round, in order. */
static enum pdb_status run_tasks(struct http_upkeep *upkeep, bool full, struct pdb_error *err)
{
    if (full)
        upkeep->next_full_round = pdb_monotonic() + PAUSE;
    enum pdb_status status = expire(upkeep, full, err);
    sem_trywait(&upkeep->fitted); /* so that it counts to one at most */
    sem_post(&upkeep->fitted);
    if (status != PDB_OK || !full)
        return status;
    return upkeep->server->store->upkeep->roll_up(upkeep->server->store, pdb_now(), &upkeep->stop,
                                                  err);
}

static enum pdb_status run_round(void *context, struct pdb_error *err)
{
    struct http_upkeep *upkeep = context;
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
    struct http_upkeep *upkeep = context;
    while (!upkeep->stop.cancelled) {
        struct pdb_error err;
        if (pdb_guard(run_round, upkeep, &err) != PDB_OK)
            http_metrics_count(upkeep->server->metrics, HTTP_UPKEEP_FAILURES);
        http_metrics_count(upkeep->server->metrics, HTTP_UPKEEP_RUNS);
        pdb_arena_reset(upkeep->scratch);
        wait_for(&upkeep->wake, upkeep->server->config.retention.size ? SHORT_PAUSE : PAUSE);
    }
    return NULL;
}

static void stop(void *context)
{
    struct http_upkeep *upkeep = context;
    upkeep->stop.cancelled = true;
    sem_post(&upkeep->wake);
    pthread_join(upkeep->thread, NULL);
    pdb_arena_free(upkeep->scratch);
}

enum pdb_status http_upkeep_start(struct pdb_arena *arena, struct http_server *server,
                                  struct pdb_error *err)
{
    struct http_upkeep *upkeep = PDB_NEW(arena, struct http_upkeep);
    /* A root, since a child would be freed before stop() has ended the thread. */
    *upkeep = (struct http_upkeep){.server = server, .scratch = pdb_arena_root()};
    if (!upkeep->scratch)
        pdb_out_of_memory();
    sem_init(&upkeep->wake, 0, 0);
    sem_init(&upkeep->fitted, 0, 0);
    errno = pthread_create(&upkeep->thread, NULL, run, upkeep);
    if (errno != 0) {
        pdb_fail_errno(err, "cannot start a thread");
        pdb_arena_free(upkeep->scratch);
        return PDB_IO;
    }
    pdb_arena_defer(arena, stop, upkeep);
    server->upkeep = upkeep;
    return PDB_OK;
}

void http_upkeep_await_room(struct pdb_arena *arena, struct http_server *server)
{
    struct http_upkeep *upkeep = server->upkeep;
    struct pdb_error ignored; /* the write will meet it too */
    size_t used, file;
    if (!server->config.retention.size ||
        server->store->upkeep->size(arena, server->store, &used, &file, &ignored) != PDB_OK ||
        used < upkeep->due)
        return;
    sem_trywait(&upkeep->fitted);
    sem_post(&upkeep->wake);
    wait_for(&upkeep->fitted, HOLD);
}
