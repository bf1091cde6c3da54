#include "cli/jobs/scrape/job.h"

#include <inttypes.h>
#include <stdio.h>

#include "cli/http/server/writer.h"

static enum pdb_status make_room(void *context, size_t bytes, struct pdb_error *err)
{
    struct scrape_job *job = context;
    return http_hold(&job->request, bytes)
               ? PDB_OK
               : pdb_fail(err, PDB_LIMIT, "the reply is too large while so much is in transit");
}

static void return_room(void *context)
{
    struct scrape_job *job = context;
    http_budget_return(&job->request.server->held, job->request.held);
}

/* Go takes one CPU profile at a time, so each ends a second before the next is due. */
static const char *url_of(struct pdb_arena *arena, const struct scrape_row *row, size_t kind,
                          int64_t interval)
{
    struct pdb_buf url = {.arena = arena};
    pdb_buf_printf(&url, "%s/debug/pprof/%s", row->target.url.ptr, scrape_kinds[kind].go_name);
    if (kind == SCRAPE_CPU)
        pdb_buf_printf(&url, "?seconds=%" PRId64, PDB_MAX(interval / PDB_SECOND - 1, 1));
    return url.ptr;
}

struct scrape_job *scrape_job_new(struct pdb_arena *arena, struct http_server *server,
                                  const struct scrape_settings *settings, struct scrape_row *row,
                                  size_t kind)
{
    struct scrape_job *job = PDB_NEW(arena, struct scrape_job);
    struct pdb_str token = settings->token ? settings->token->text : PDB_STR("");
    *job = (struct scrape_job){
        .request = {.arena = arena, .server = server},
        .fetch = {pdb_str_copy(arena, token), settings->timeout, server->config.max_body},
        /* By our clock, so that a target's cannot put its snapshots out of order. */
        .origin = {pdb_labels_copy(arena, &row->target.labels), pdb_now()},
        .kind = kind,
        .row = row,
    };
    pdb_arena_defer(arena, return_room, job);
    job->call.request =
        pdb_fetch_request(arena, url_of(arena, row, kind, settings->interval), &job->fetch);
    job->call.request.make_room = make_room;
    job->call.request.context = job;
    return job;
}

static enum pdb_status read_reply(struct scrape_job *job, struct pdb_profile *out,
                                  struct pdb_error *err)
{
    /* Only pprof, since an error's text can pass for folded stacks. */
    struct pdb_read_options options = http_read_options(&job->request, "pprof");
    struct pdb_str body = job->call.reply.body;
    options.go_name = pdb_str_of(scrape_kinds[job->kind].go_name);
    enum pdb_status status = pdb_read_memory(job->request.work, body, &options, out, err);
    if (status == PDB_OK || status == PDB_LIMIT)
        return status;
    struct pdb_str text = pdb_fetch_excerpt(&job->fetch, body);
    if (text.len || !body.len)
        return pdb_fail(err, status, "it answers with %s, not a profile%s%.*s",
                        text.len ? "text" : "nothing", text.len ? ": " : "", PDB_FMT(text));
    return pdb_error_prefix(err, "its answer is not a sound pprof profile");
}

static enum pdb_status decode(struct http_request *request, struct http_batch *batch,
                              struct pdb_error *err)
{
    struct scrape_job *job = (struct scrape_job *)request;
    struct pdb_profile profile;
    enum pdb_status status = read_reply(job, &profile, err);
    if (status == PDB_OK)
        status = http_batch_add(request, batch, &profile, &job->origin, err);
    if (status != PDB_OK)
        job->call.reply.fault = status == PDB_LIMIT ? "size" : "content";
    return status;
}

static enum pdb_status store(void *context, struct pdb_error *err)
{
    struct scrape_job *job = context;
    const struct pdb_error *failure = &job->call.error;
    if (failure->status != PDB_OK)
        return pdb_fail(err, failure->status, "%s%s", failure->message,
                        failure->status == PDB_LIMIT ? "; raise --max-body" : "");
    job->request.work = pdb_arena_child(job->request.arena);
    PDB_TRY(pdb_fetch_check(job->request.work, &job->fetch, &job->call.reply, err));
    return http_write(&job->request, decode, &(struct http_batch){0}, err);
}

void scrape_job_finish(struct scrape_job *job)
{
    const struct pdb_http_reply *reply = &job->call.reply;
    struct scrape_outcome *outcome = &job->outcome;
    struct pdb_error err;
    enum pdb_status status = pdb_guard(store, job, &err);
    pdb_arena_free(job->request.work);
    outcome->time = pdb_now();
    if (status == PDB_OK)
        return;
    outcome->fault = reply->fault ? reply->fault : "storage";
    outcome->status = strcmp(outcome->fault, "status") == 0 ? reply->status : 0;
    snprintf(outcome->cause, sizeof outcome->cause, "%s%.360s",
             reply->fault ? "" : "it cannot be stored: ", err.message);
}
