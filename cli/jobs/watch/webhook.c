#include "cli/jobs/watch/webhook.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "cli/http/server/log.h"
#include "cli/jobs/watch/message.h"
#include "db/net/http.h"

enum { LONGEST_REPLY = 64 << 10, LONGEST_KEY = 128 };

#define TIMEOUT (10 * PDB_SECOND)
#define FIRST_PAUSE PDB_SECOND
#define LONGEST_PAUSE PDB_MINUTE

struct webhook {
    struct watch_worker worker;
    struct pdb_store *store;
    struct watch_deliveries *figures;
    const char *url;
    struct pdb_str name; /* a hash of the URL */
    size_t number;
    int64_t started;
    int64_t pause, retry_at; /* 0 while all is well */
    size_t refusals;
    char unrecorded[LONGEST_KEY]; /* the key of a delivery that the store has yet to take */
};

struct letter {
    const struct watch_finding *finding;
    bool gone;
};

struct letters {
    struct letter *at;
    size_t count, capacity;
};

static enum pdb_status note_time(const struct webhook *hook, struct pdb_str key, int64_t time,
                                 struct pdb_error *err)
{
    struct pdb_note note = {key, pdb_format(hook->worker.scratch, "%" PRId64, time)};
    return hook->store->ops->set_note(hook->store, note, err);
}

static enum pdb_status record_delivery(struct webhook *hook, struct pdb_error *err)
{
    if (*hook->unrecorded)
        PDB_TRY(note_time(hook, pdb_str_of(hook->unrecorded), pdb_now(), err));
    *hook->unrecorded = '\0';
    return PDB_OK;
}

/* When any server first had this URL. */
static enum pdb_status find_start(const struct webhook *hook, const struct watch_ledger *ledger,
                                  int64_t *out, struct pdb_error *err)
{
    struct pdb_arena *arena = hook->worker.scratch;
    struct pdb_str key = pdb_format(arena, "webhook/%s", hook->name.ptr);
    struct pdb_str since = watch_note(ledger, key);
    *out = since.len ? strtoll(pdb_str_copy(arena, since).ptr, NULL, 10) : hook->started;
    return since.len ? PDB_OK : note_time(hook, key, hook->started, err);
}

/* The next for each finding. One that went while the webhook was down is still told, as open and
 * then as gone; one that went before the webhook's time is not. */
static struct letters letters_due(const struct webhook *hook, const struct watch_ledger *ledger,
                                  int64_t since)
{
    struct pdb_arena *arena = hook->worker.scratch;
    struct letters letters = {0};
    for (size_t i = 0; i < ledger->findings.count; i++) {
        const struct watch_finding *finding = &ledger->findings.at[i];
        if (!watch_note(ledger, watch_told_key(arena, finding->id, false, hook->name)).len) {
            if (!finding->gone || finding->noted >= since)
                PDB_PUSH(arena, letters, (struct letter){finding, false});
        } else if (finding->gone &&
                   !watch_note(ledger, watch_told_key(arena, finding->id, true, hook->name)).len) {
            PDB_PUSH(arena, letters, (struct letter){finding, true});
        }
    }
    return letters;
}

/* Neither libcurl's message nor the reply is passed on, since they may hold parts of the URL. */
static enum pdb_status post(const struct webhook *hook, struct letter letter, struct pdb_error *err)
{
    struct pdb_buf body = {.arena = hook->worker.scratch};
    struct pdb_http_reply reply = {0};
    watch_put_message(&body, letter.finding, letter.gone);
    struct pdb_http_request request = {
        hook->url,           {&PDB_STR("Content-Type: application/json"), 1},
        pdb_buf_view(&body), TIMEOUT,
        LONGEST_REPLY,       &hook->worker.stop};
    enum pdb_status status = pdb_http(body.arena, &request, &reply, err);
    if (reply.status / 100 == 2)
        return PDB_OK;
    if (reply.status >= 300)
        return pdb_fail(err, PDB_IO, "it answered with status %ld", reply.status);
    if (status != PDB_OK && !reply.fault)
        return status; /* libcurl could not be loaded */
    return pdb_fail(err, PDB_IO, "%s failure", reply.fault ? reply.fault : "protocol");
}

static enum pdb_status send_one(struct webhook *hook, bool *sent, struct pdb_error *err)
{
    struct pdb_arena *arena = hook->worker.scratch;
    struct watch_ledger ledger;
    int64_t since;
    PDB_TRY(record_delivery(hook, err));
    PDB_TRY(watch_read_ledger(arena, hook->store, &ledger, err));
    PDB_TRY(find_start(hook, &ledger, &since, err));
    struct letters letters = letters_due(hook, &ledger, since);
    hook->figures->waiting = letters.count;
    *sent = letters.count && pdb_monotonic() >= hook->retry_at;
    if (!*sent)
        return PDB_OK;
    /* In turns, so that one which is always refused does not hold the others up. */
    struct letter letter = letters.at[hook->refusals++ % letters.count];
    PDB_TRY(post(hook, letter, err));
    snprintf(hook->unrecorded, sizeof hook->unrecorded, "%s",
             watch_told_key(arena, letter.finding->id, letter.gone, hook->name).ptr);
    PDB_TRY(record_delivery(hook, err));
    if (hook->pause)
        http_log(arena, "webhook %zu works again", hook->number);
    hook->pause = hook->retry_at = 0;
    hook->refusals = 0;
    return PDB_OK;
}

static enum pdb_status send_all(void *context, struct pdb_error *err)
{
    struct webhook *hook = context;
    for (bool sent = true; sent; pdb_arena_reset(hook->worker.scratch))
        PDB_TRY(send_one(hook, &sent, err));
    return PDB_OK;
}

static int64_t pause_after(void *context, const struct pdb_error *failure)
{
    struct webhook *hook = context;
    if (!failure)
        return hook->figures->waiting ? PDB_MAX(hook->retry_at - pdb_monotonic(), 0) : PDB_HOUR;
    hook->figures->failures++;
    hook->pause = hook->pause ? PDB_MIN(2 * hook->pause, LONGEST_PAUSE) : FIRST_PAUSE;
    hook->retry_at = pdb_monotonic() + hook->pause;
    http_log(hook->worker.scratch, "webhook %zu will be tried again in %s: %s", hook->number,
             pdb_duration_text(hook->worker.scratch, hook->pause).ptr, failure->message);
    return hook->pause;
}

enum pdb_status watch_webhook_start(struct pdb_arena *arena, struct pdb_store *store,
                                    struct pdb_str url, size_t number,
                                    struct watch_deliveries *figures, struct watch_worker **out,
                                    struct pdb_error *err)
{
    struct webhook *hook = PDB_NEW(arena, struct webhook);
    *hook = (struct webhook){{send_all, pause_after, hook},
                             store,
                             figures,
                             url.ptr,
                             pdb_format(arena, "%016" PRIx64, pdb_hash(url, 0)),
                             number,
                             pdb_now()};
    *out = &hook->worker;
    return watch_worker_start(arena, &hook->worker, err);
}
