#include "cli/http/server/writer.h"

#include "cli/http/server/metrics.h"
#include "cli/http/server/upkeep.h"

/* A request waiting for its commit. It lives on that request's stack. */
struct job {
    struct job *next;
    const struct http_batch *batch;
    size_t bytes; /* in memory, which is more than on disk */
    pthread_cond_t wake;
    bool done, leads;
    enum pdb_status status;
    struct pdb_error error;
};

/* There is no thread for writing: one of the waiting requests leads, and commits for them all. */
struct http_writer {
    pthread_mutex_t lock;
    struct job *first, **end;
    bool busy;
    int64_t next_turn; /* the next commit gathers until then */
};

struct commit {
    struct http_request *leader;
    struct job *first, *end;
};

struct http_writer *http_writer_new(struct pdb_arena *arena)
{
    struct http_writer *writer = PDB_NEW(arena, struct http_writer);
    *writer = (struct http_writer){.lock = PTHREAD_MUTEX_INITIALIZER, .end = &writer->first};
    return writer;
}

static enum pdb_status store_jobs(void *context, struct pdb_error *err)
{
    const struct commit *commit = context;
    struct http_server *server = commit->leader->server;
    struct http_batch all = {0};
    for (const struct job *job = commit->first; job != commit->end; job = job->next)
        for (size_t i = 0; i < job->batch->count; i++)
            PDB_PUSH(commit->leader->work, all, job->batch->at[i]);
    http_upkeep_await_room(commit->leader->work, server);
    PDB_TRY(server->client->ops->write(server->client, all.at, all.count, err));
    http_metrics_count(server->metrics, HTTP_COMMITS);
    for (size_t i = 0; i < all.count; i++)
        http_metrics_count(server->metrics,
                           all.at[i]->duplicate ? HTTP_PROFILES_DUPLICATE : HTTP_PROFILES_STORED);
    return PDB_OK;
}

/* If the shared commit fails, each job tries alone, so that one client cannot fail another. */
static void commit_jobs(struct http_request *leader, struct job *first)
{
    first->status = pdb_guard(store_jobs, &(struct commit){leader, first, NULL}, &first->error);
    if (first->status == PDB_OK || !first->next)
        return;
    struct pdb_error shared = first->error;
    for (struct job *job = first; job; job = job->next) {
        job->error = shared;
        job->status = shared.status;
        if (shared.status != PDB_UNAVAILABLE) /* which is no client's fault */
            job->status =
                pdb_guard(store_jobs, &(struct commit){leader, job, job->next}, &job->error);
    }
}

/* All that wait, or under a limit on size, as many as cannot take the file far past it. */
static struct job *take_jobs(struct http_writer *writer, size_t limit)
{
    struct job *jobs = writer->first, *last = jobs;
    for (size_t bytes = last->bytes; last->next && (!limit || bytes < limit / 4);
         bytes += last->bytes)
        last = last->next;
    writer->first = last->next;
    last->next = NULL;
    if (!writer->first)
        writer->end = &writer->first;
    return jobs;
}

/* Waits for more to come, until they would hold up the decoding of others. */
static void gather(struct http_writer *writer, size_t budget)
{
    const struct timespec step = pdb_timespec(20 * PDB_MILLISECOND);
    while (pdb_monotonic() < writer->next_turn) {
        size_t bytes = 0;
        for (const struct job *job = writer->first; job; job = job->next)
            bytes += job->bytes;
        if (bytes >= budget / 2)
            return;
        pthread_mutex_unlock(&writer->lock);
        nanosleep(&step, NULL);
        pthread_mutex_lock(&writer->lock);
    }
}

/* Called with the lock, which it lets go while it gathers and writes. A lone client is not kept
 * waiting, as nothing would join it. */
static void lead(struct http_request *leader, struct http_writer *writer)
{
    const struct http_server *server = leader->server;
    writer->busy = true;
    gather(writer, server->config.max_held);
    struct job *jobs = take_jobs(writer, server->config.retention.size);
    int64_t start = pdb_monotonic();
    pthread_mutex_unlock(&writer->lock);
    commit_jobs(leader, jobs);
    pthread_mutex_lock(&writer->lock);

    writer->busy = writer->first != NULL;
    writer->next_turn = jobs->next || writer->first ? start + server->client->write_every : 0;
    if (writer->first) {
        writer->first->leads = true;
        pthread_cond_signal(&writer->first->wake);
    }
    for (struct job *job = jobs; job; job = job->next) {
        job->done = true;
        pthread_cond_signal(&job->wake);
    }
}

static enum pdb_status commit(struct http_request *request, const struct http_batch *batch,
                              struct pdb_error *err)
{
    struct http_writer *writer = request->server->writer;
    struct job job = {
        .batch = batch, .bytes = pdb_arena_size(request->work), .wake = PTHREAD_COND_INITIALIZER};
    pthread_mutex_lock(&writer->lock);
    *writer->end = &job;
    writer->end = &job.next;
    job.leads = !writer->busy;
    while (!job.done && !job.leads)
        pthread_cond_wait(&job.wake, &writer->lock);
    if (job.leads)
        lead(request, writer);
    pthread_mutex_unlock(&writer->lock);
    pthread_cond_destroy(&job.wake);
    if (job.status != PDB_OK)
        *err = job.error;
    return job.status;
}

struct pdb_read_options http_read_options(const struct http_request *request, const char *format)
{
    return (struct pdb_read_options){
        .format = format, .uploaded = true, .limits = request->server->config.limits};
}

enum pdb_status http_batch_add(struct http_request *request, struct http_batch *batch,
                               const struct pdb_profile *profile, const struct pdb_origin *origin,
                               struct pdb_error *err)
{
    struct pdb_arena *arena = request->work;
    struct pdb_prepared *prepared = PDB_NEW(arena, struct pdb_prepared);
    PDB_TRY(pdb_prepare(arena, pdb_copy(arena, profile, 1, sizeof *profile),
                        pdb_copy(arena, origin, 1, sizeof *origin), prepared, err));
    PDB_PUSH(arena, *batch, prepared);
    for (size_t i = 0; i < profile->notes.count; i++)
        PDB_PUSH(arena, batch->notes, profile->notes.at[i]);
    return PDB_OK;
}

enum pdb_status http_write(struct http_request *request, http_decoder *decode,
                           struct http_batch *batch, struct pdb_error *err)
{
    struct http_server *server = request->server;
    struct pdb_arena *place = pdb_arena_child(request->work);
    struct pdb_stop turn = {.deadline = pdb_monotonic() + server->config.query_timeout};
    if (!http_gate_enter(place, &server->decoders, &turn))
        return http_refuse(request, 429, err, "too many writes at once; try again");

    enum pdb_status decoded = decode(request, batch, err);
    /* Profiles that the budget has no room for keep their place, which holds up further decoding.
     */
    if (http_hold(request, pdb_arena_size(request->work)))
        pdb_arena_free(place);
    if (batch->notes.count > 0) /* Pyroscope's answers have no place for a warning */
        request->remark = pdb_str_copy(request->arena, batch->notes.at[0]).ptr;
    if (batch->count > 0)
        PDB_TRY(commit(request, batch, err));
    return decoded;
}
