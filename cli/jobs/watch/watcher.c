#include "cli/jobs/watch/watcher.h"

#include <math.h>

#include "cli/http/server/log.h"
#include "cli/jobs/watch/look.h"
#include "cli/jobs/watch/webhook.h"
#include "grammar/parse.h"

#define TICK (250 * PDB_MILLISECOND)
#define RETRY (2 * PDB_SECOND)
/* Profiles usually arrive sooner than this after they start. */
#define RECENT (5 * PDB_MINUTE)
/* A finding is kept for this long after it was last a row, or went. */
#define KEPT (30 * PDB_DAY)

/* A version is looked at with each of its first so many profiles. */
enum { YOUNG = 12 };

/* A task takes one part in `parts` of the time. What it leaves unused is saved for up to `saved`,
 * and one stall does not stop it for over `longest`. The first three add up to 3.5% of a core. */
static const struct pace {
    int64_t parts, saved, longest;
} paces[] = {
    {100, 30 * PDB_SECOND, 15 * PDB_SECOND},
    {200, 30 * PDB_SECOND, 10 * PDB_MINUTE},
    {50, 30 * PDB_SECOND, 10 * PDB_MINUTE},
    {10, 10 * PDB_MINUTE, PDB_MINUTE},
};

enum task { COUNT_RECENT, COUNT_ALL, LOOK, LOOK_URGENTLY, TASKS };

enum need { NONE, ROUTINE, URGENT };

struct subject {
    enum need need;
    int64_t looked;          /* on pdb_monotonic(); 0 if never */
    bool failed;             /* at its last look */
    struct pdb_arena *arena; /* of its warnings */
    struct pdb_strs warnings;
};

struct watcher {
    struct watch_worker worker;
    struct http_server *server;
    struct watch_board board;
    PDB_VEC(struct watch_worker *) webhooks;
    uint64_t digest; /* of the ledger when those were last woken */

    struct watch_census older, all; /* `older` has the profiles from before `edge` */
    int64_t edge;
    struct watch_services services; /* of `all` */
    struct pdb_intern names;
    PDB_VEC(struct subject) subjects; /* by the id of their name */

    int64_t next[TASKS];      /* on pdb_monotonic() */
    struct pdb_arena *making; /* holds what is not yet whole, and is freed if the round fails */
    int64_t next_complaint;
};

static void charge(struct watcher *watcher, enum task task, int64_t start)
{
    const struct pace *pace = &paces[task];
    int64_t end = pdb_monotonic(), from = PDB_MAX(watcher->next[task], start - pace->saved);
    watcher->next[task] = PDB_MIN(from + (end - start) * pace->parts, end + pace->longest);
}

static struct pdb_arena *start_making(struct watcher *watcher)
{
    return watcher->making = pdb_arena_child(watcher->worker.arena);
}

static void replace(struct watcher *watcher, struct pdb_arena *old)
{
    watcher->making = NULL;
    pdb_arena_free(old);
}

static struct subject *subject_of(struct watcher *watcher, struct pdb_str service)
{
    PDB_RESERVE(watcher->worker.arena, watcher->subjects, 1);
    uint32_t id = pdb_intern(watcher->worker.arena, &watcher->names, service);
    while (id >= watcher->subjects.count)
        PDB_PUSH(watcher->worker.arena, watcher->subjects, (struct subject){0});
    return &watcher->subjects.at[id];
}

/* It goes up with each profile of a young version, and then each time they have grown by half. */
static size_t stage_of(size_t profiles)
{
    return profiles <= YOUNG ? profiles
                             : YOUNG + (size_t)(log((double)profiles / YOUNG) / log(1.5));
}

static void mark_changes(struct watcher *watcher, const struct watch_census *census)
{
    for (size_t i = 0; i < census->groups.count; i++) {
        const struct watch_group *group = &census->groups.at[i];
        size_t known = watch_profiles_like(&watcher->all, group);
        struct subject *subject = subject_of(watcher, group->service);
        enum need need = stage_of(group->profiles) > stage_of(known) ? URGENT
                         : group->profiles != known                  ? ROUTINE
                                                                     : NONE;
        subject->need = PDB_MAX(subject->need, need);
    }
}

/* From the start of a day, so that counts do not change as the window slides. */
static enum pdb_status count_older(struct watcher *watcher, struct pdb_error *err)
{
    int64_t now = pdb_now(), start = pdb_monotonic();
    struct watch_census census = {start_making(watcher)};
    PDB_TRY(watch_count(&census, watcher->server->store,
                        pdb_time_floor(now - WATCH_WINDOW, PDB_DAY), now - RECENT, err));
    replace(watcher, watcher->older.arena);
    watcher->older = census;
    watcher->edge = now - RECENT;
    charge(watcher, COUNT_ALL, start);
    return PDB_OK;
}

static enum pdb_status count_recent(struct watcher *watcher, struct pdb_error *err)
{
    struct watch_census census = {start_making(watcher)};
    for (size_t i = 0; i < watcher->older.groups.count; i++)
        watch_census_add(&census, &watcher->older.groups.at[i]);
    PDB_TRY(watch_count(&census, watcher->server->store, watcher->edge,
                        PDB_MAX(pdb_now_at(pdb_now()), watcher->edge), err));
    struct watch_services services = watch_services_of(census.arena, &census);
    mark_changes(watcher, &census);
    replace(watcher, watcher->all.arena);
    watcher->all = census;
    watcher->services = services;
    return PDB_OK;
}

static enum pdb_status forget_stale(struct watcher *watcher, const struct watch_ledger *ledger,
                                    struct pdb_error *err)
{
    for (size_t i = 0; i < ledger->findings.count; i++) {
        const struct watch_finding *finding = &ledger->findings.at[i];
        if (PDB_MAX(finding->seen, finding->noted) > pdb_now() - KEPT)
            continue;
        PDB_TRY(watch_forget(watcher->worker.scratch, watcher->server->store, ledger, finding->id,
                             err));
        if (!finding->gone)
            http_log(watcher->worker.scratch, "finding %s is old, and is no longer followed",
                     finding->id.ptr);
    }
    return PDB_OK;
}

/* From the store, which has other servers' findings too. */
static enum pdb_status publish(struct watcher *watcher, struct pdb_error *err)
{
    struct watch_view view = {start_making(watcher)};
    struct watch_ledger ledger;
    bool failing = false;
    PDB_TRY(watch_read_ledger(view.arena, watcher->server->store, &ledger, err));
    view.findings = ledger.findings;
    for (size_t i = 0; i < watcher->services.count; i++) {
        const struct subject *subject = subject_of(watcher, watcher->services.at[i].name);
        view.unseen += !subject->looked;
        view.due += subject->need != NONE;
        failing |= subject->failed;
        for (size_t k = 0; k < subject->warnings.count; k++)
            PDB_PUSH(view.arena, view.warnings, pdb_str_copy(view.arena, subject->warnings.at[k]));
    }
    replace(watcher, watch_publish(&watcher->board, view).arena);
    watcher->board.failing = failing;
    for (size_t i = 0; i < watcher->webhooks.count && ledger.digest != watcher->digest; i++)
        watch_worker_wake(watcher->webhooks.at[i]);
    watcher->digest = ledger.digest;
    return forget_stale(watcher, &ledger, err);
}

/* Of those in such need, the one that has waited longest; or NULL. */
static const struct watch_service *next_service(struct watcher *watcher, enum need need)
{
    const struct watch_service *next = NULL;
    int64_t earliest = INT64_MAX;
    for (size_t i = 0; i < watcher->services.count; i++) {
        const struct subject *subject = subject_of(watcher, watcher->services.at[i].name);
        if (subject->need >= need && subject->looked < earliest) {
            earliest = subject->looked;
            next = &watcher->services.at[i];
        }
    }
    return next;
}

/* One that fails goes to the back of the queue. */
static enum pdb_status look_at(struct watcher *watcher, const struct watch_service *service,
                               struct pdb_error *err)
{
    struct pdb_engine engine = {.store = watcher->server->store, .stop = &watcher->worker.stop};
    struct pdb_arena *work =
        pdb_arena_limited(watcher->worker.scratch, watcher->server->config.query_memory);
    struct subject *subject = subject_of(watcher, service->name);
    struct cli_inquiry inquiry = {work, watcher->server->config.sources, watcher->server->client,
                                  &engine};
    struct pdb_strs warnings = {0};
    pdb_arena_free(subject->arena);
    *subject = (struct subject){ROUTINE, pdb_monotonic(), .failed = true};
    subject->arena = pdb_arena_child(watcher->worker.arena);
    PDB_TRY(watch_look(&inquiry, service, &warnings, err));
    for (size_t i = 0; i < warnings.count; i++)
        PDB_PUSH(subject->arena, subject->warnings, pdb_str_copy(subject->arena, warnings.at[i]));
    subject->need = NONE;
    subject->failed = false;
    return PDB_OK;
}

struct visit {
    struct watcher *watcher;
    const struct watch_service *service;
};

static enum pdb_status visit(void *context, struct pdb_error *err)
{
    const struct visit *visit = context;
    return look_at(visit->watcher, visit->service, err);
}

static void complain(struct watcher *watcher, const struct pdb_error *failure)
{
    watcher->board.failures++;
    watcher->board.failing = true;
    if (pdb_monotonic() < watcher->next_complaint)
        return;
    watcher->next_complaint = pdb_monotonic() + PDB_MINUTE;
    http_log(watcher->worker.scratch, "watching failed, and will be tried again: %s",
             failure->message);
}

/* What is wrong with one service must not hold the others up. */
static enum pdb_status look_if_due(struct watcher *watcher, enum task task, enum need need,
                                   struct pdb_error *err)
{
    int64_t start = pdb_monotonic();
    struct visit next = {watcher, next_service(watcher, need)};
    if (!next.service || start < watcher->next[task])
        return PDB_OK;
    enum pdb_status status = pdb_guard(visit, &next, err);
    pdb_arena_reset(watcher->worker.scratch);
    if (status == PDB_STOPPED && watcher->worker.stop.cancelled)
        return status;
    if (status != PDB_OK) {
        pdb_error_prefix(err, "service '%s'", next.service->name.ptr);
        complain(watcher, err);
    }
    PDB_TRY(publish(watcher, err));
    watcher->board.looks++;
    charge(watcher, task, start);
    return PDB_OK;
}

static enum pdb_status run_round(void *context, struct pdb_error *err)
{
    struct watcher *watcher = context;
    if (pdb_monotonic() >= watcher->next[COUNT_RECENT]) {
        if (!watcher->board.view.arena) /* what was found before shows at once */
            PDB_TRY(publish(watcher, err));
        if (pdb_monotonic() >= watcher->next[COUNT_ALL])
            PDB_TRY(count_older(watcher, err));
        int64_t start = pdb_monotonic();
        PDB_TRY(count_recent(watcher, err));
        PDB_TRY(publish(watcher, err));
        charge(watcher, COUNT_RECENT, start);
    }
    PDB_TRY(look_if_due(watcher, LOOK_URGENTLY, URGENT, err));
    return look_if_due(watcher, LOOK, ROUTINE, err);
}

static int64_t sleep_after(void *context, const struct pdb_error *failure)
{
    struct watcher *watcher = context;
    pdb_arena_free(watcher->making);
    watcher->making = NULL;
    if (failure) {
        complain(watcher, failure);
        return RETRY;
    }
    int64_t now = pdb_monotonic(), sleep = TICK;
    if (next_service(watcher, ROUTINE))
        sleep = PDB_MIN(sleep, watcher->next[LOOK] - now);
    if (next_service(watcher, URGENT))
        sleep = PDB_MIN(sleep, watcher->next[LOOK_URGENTLY] - now);
    return PDB_MAX(sleep, 0);
}

enum pdb_status watch_start(struct pdb_arena *arena, struct http_server *server,
                            const struct watch_settings *settings, struct pdb_error *err)
{
    struct watcher *watcher = PDB_NEW(arena, struct watcher);
    struct watch_board *board = &watcher->board;
    size_t count = settings->webhooks.count;
    *watcher =
        (struct watcher){{run_round, sleep_after, watcher}, server, {PTHREAD_MUTEX_INITIALIZER}};
    for (size_t task = 0; task < TASKS; task++)
        watcher->next[task] = pdb_monotonic() - paces[task].saved;
    board->webhooks.at = PDB_ARRAY(arena, struct watch_deliveries, count);
    board->webhooks.count = count;
    for (size_t i = 0; i < count; i++) {
        struct watch_worker *worker;
        PDB_TRY(watch_webhook_start(arena, server->store, settings->webhooks.at[i], i + 1,
                                    &board->webhooks.at[i], &worker, err));
        PDB_PUSH(arena, watcher->webhooks, worker);
    }
    server->findings = board;
    return watch_worker_start(arena, &watcher->worker, err);
}
