#include "db/clickhouse/upkeep/probe.h"

#include "db/clickhouse/tables/schema.h"

#define PAUSE (2 * PDB_SECOND)
#define TIMEOUT (10 * PDB_SECOND)

struct question {
    struct ch_server *server;
    struct ch_call call;
};

/* An insert of no rows is refused for the same reasons as any other, and makes no part. */
static enum pdb_status ask(void *context, struct pdb_error *err)
{
    struct question *question = context;
    struct ch_call *call = &question->call;
    uint64_t records;
    if (!question->server->opened)
        PDB_TRY(ch_open_schema(call->arena, question->server, true, err));
    PDB_TRY(pdb_http_session_new(call->arena, &call->session, err));
    PDB_TRY(ch_check_schema(call, err));
    PDB_TRY(ch_select_number(call, "SELECT count() FROM records", &records, err));
    PDB_TRY(ch_change(call, "INSERT INTO vectors (hour) SELECT 0 WHERE 0", err));
    return ch_change(call, "INSERT INTO profiles (hour) SELECT 0 WHERE 0", err);
}

static void *run(void *context)
{
    struct ch_probe *probe = context;
    for (int64_t since = pdb_monotonic(); !probe->stop.cancelled;) {
        struct pdb_arena *arena = pdb_arena_root();
        struct question question = {probe->server, {arena, probe->server, .timeout = TIMEOUT}};
        struct pdb_error found = {0};
        if (arena && pdb_guard_until(&probe->stop, ask, &question, &found) != PDB_OK)
            found.status = PDB_UNAVAILABLE;
        pdb_arena_free(arena);
        pthread_mutex_lock(&probe->lock);
        /* A reason stays a while, as each is logged and they differ in their timings. */
        if (found.status != probe->trouble.status || pdb_monotonic() - since > TIMEOUT) {
            probe->trouble = found;
            since = pdb_monotonic();
        }
        pthread_mutex_unlock(&probe->lock);
        struct timespec end =
            pdb_timespec(pdb_monotonic() + (found.status == PDB_OK ? PAUSE : PAUSE / 4));
        sem_clockwait(&probe->wake, CLOCK_MONOTONIC, &end);
    }
    return NULL;
}

static void stop(void *context)
{
    struct ch_probe *probe = context;
    probe->stop.cancelled = true;
    sem_post(&probe->wake);
    if (probe->started)
        pthread_join(probe->thread, NULL);
}

void ch_probe_init(struct pdb_arena *arena, struct ch_probe *probe, struct ch_server *server)
{
    *probe = (struct ch_probe){server, PTHREAD_MUTEX_INITIALIZER};
    sem_init(&probe->wake, 0, 0);
    pdb_arena_defer(arena, stop, probe);
}

enum pdb_status ch_probe_last(struct ch_probe *probe, struct pdb_error *err)
{
    pthread_mutex_lock(&probe->lock);
    enum pdb_status status = probe->trouble.status;
    if (status != PDB_OK)
        *err = probe->trouble;
    pthread_mutex_unlock(&probe->lock);
    return status;
}

enum pdb_status ch_probe_check(struct ch_probe *probe, struct pdb_error *err)
{
    pthread_mutex_lock(&probe->lock);
    probe->started = probe->started || pthread_create(&probe->thread, NULL, run, probe) == 0;
    pthread_mutex_unlock(&probe->lock);
    return ch_probe_last(probe, err);
}
