#include "cli/jobs/scrape/scraper.h"

#include <errno.h>

#include "cli/http/server/log.h"
#include "cli/jobs/scrape/crew.h"
#include "db/text/units.h"

enum { CREW_SIZE = 32 };

/* Fetches start together once a tick, so that they share commits. */
#define LONGEST_TICK (250 * PDB_MILLISECOND)
#define TICKS_IN_INTERVAL 20
#define REREAD_EVERY PDB_SECOND

struct scraper {
    struct pdb_arena *arena; /* outlives the threads; the parent of rows and jobs */
    struct pdb_arena *scratch, *rows, *connections, *crew_arena;
    struct http_server *server;
    struct scrape_settings *settings;
    struct scrape_board board;
    struct pdb_http_pool *pool;
    struct scrape_crew *crew;
    int64_t tick, next_reread;
    bool stale; /* the rows are not those of the settings */
    atomic_bool closing;
    pthread_t thread;
};

/* A job that the crew has is freed when it comes back. */
static void abandon_jobs(struct scraper *scraper, struct scrape_row *row)
{
    for (size_t kind = 0; kind < SCRAPE_KINDS; kind++) {
        struct scrape_job *job = row->probes[kind].job;
        if (job && pdb_http_cancel(scraper->pool, &job->call))
            pdb_arena_free(job->request.arena);
        else if (job)
            job->row = NULL;
    }
}

static void inherit(struct scrape_row *row, const struct scrape_row *old)
{
    memcpy(row->probes, old->probes, sizeof row->probes);
    for (size_t kind = 0; kind < SCRAPE_KINDS; kind++)
        if (row->probes[kind].job)
            row->probes[kind].job->row = row;
}

/* Both are in one order. Gives how many of `rows` are new. */
static size_t carry_over(struct scraper *scraper, struct scrape_rows rows, struct scrape_rows old)
{
    size_t added = rows.count;
    for (size_t i = 0, k = 0; k < old.count;) {
        int order =
            i < rows.count ? scrape_compare_targets(&rows.at[i].target, &old.at[k].target) : 1;
        if (order == 0)
            inherit(&rows.at[i], &old.at[k]);
        else if (order > 0)
            abandon_jobs(scraper, &old.at[k]);
        added -= order == 0;
        i += order <= 0;
        k += order >= 0;
    }
    return added;
}

/* New targets are spread evenly over the interval. A target's kinds come a tick apart, so that two
 * connections serve them all. */
static void spread(const struct scraper *scraper, struct scrape_rows rows, size_t added)
{
    int64_t start = pdb_monotonic(), step = scraper->board.interval / (int64_t)PDB_MAX(added, 1);
    for (size_t i = 0; i < rows.count; i++) {
        if (rows.at[i].probes[0].due)
            continue;
        for (size_t kind = 0; kind < SCRAPE_KINDS; kind++)
            rows.at[i].probes[kind].due = start + (int64_t)kind * scraper->tick;
        start += step;
    }
}

static void renew_rows(struct scraper *scraper)
{
    struct scrape_board *board = &scraper->board;
    struct pdb_arena *arena = pdb_arena_child(scraper->arena);
    struct scrape_targets targets = scrape_all_targets(arena, scraper->settings);
    struct scrape_rows old = board->rows,
                       rows = {PDB_ARRAY(arena, struct scrape_row, targets.count), targets.count};
    for (size_t i = 0; i < rows.count; i++)
        rows.at[i].target = targets.at[i];
    size_t added = carry_over(scraper, rows, old), removed = old.count + added - rows.count;
    bool first = !scraper->rows;
    spread(scraper, rows, added);
    pthread_mutex_lock(&board->lock);
    board->rows = rows;
    pthread_mutex_unlock(&board->lock);
    pdb_arena_free(scraper->rows);
    scraper->rows = arena;
    scraper->stale = false;

    const char *count = pdb_plural(scraper->scratch, rows.count, "target").ptr;
    if (first)
        http_log(scraper->scratch, "scraping %s every %s; /targets shows how that goes", count,
                 pdb_duration_text(scraper->scratch, board->interval).ptr);
    else if (added || removed)
        http_log(scraper->scratch, "scraping %s: %zu added, %zu removed", count, added, removed);
}

static void reread_files(struct scraper *scraper)
{
    struct scrape_settings *settings = scraper->settings;
    scraper->next_reread = pdb_monotonic() + REREAD_EVERY;
    for (size_t i = 0; i < settings->files.count; i++) {
        scraper->stale |= scrape_reread(settings, &settings->files.at[i]);
        scrape_board_note_file(scraper->scratch, &scraper->board, i,
                               &settings->files.at[i].trouble);
    }
    if (scraper->stale)
        renew_rows(scraper);
}

static void collect_jobs(struct scraper *scraper)
{
    for (struct scrape_job *job; (job = scrape_crew_take(scraper->crew));) {
        struct scrape_job ended = *job;
        pdb_arena_free(job->request.arena);
        if (!ended.row)
            continue;
        ended.row->probes[ended.kind].job = NULL;
        scrape_board_note(scraper->scratch, &scraper->board, ended.row, ended.kind, &ended.outcome);
    }
}

struct launch {
    struct scraper *scraper;
    struct pdb_arena *arena;
    struct scrape_row *row;
    size_t kind;
};

static enum pdb_status launch_job(void *context, struct pdb_error *err)
{
    const struct launch *launch = context;
    struct scraper *scraper = launch->scraper;
    struct scrape_job *job = scrape_job_new(launch->arena, scraper->server, scraper->settings,
                                            launch->row, launch->kind);
    if (pdb_http_start(launch->arena, scraper->pool, &job->call, err) != PDB_OK) {
        job->call.error = *err;
        job->call.reply.fault = "connection";
        scrape_crew_give(scraper->crew, job);
    }
    launch->row->probes[launch->kind].job = job;
    return PDB_OK;
}

/* A fetch that is still under way puts the next one off. The turns after that keep their places. */
static void launch_due_jobs(struct scraper *scraper)
{
    int64_t now = pdb_monotonic(), interval = scraper->board.interval;
    for (size_t i = 0; i < scraper->board.rows.count * SCRAPE_KINDS; i++) {
        struct launch launch = {scraper, NULL, &scraper->board.rows.at[i / SCRAPE_KINDS],
                                i % SCRAPE_KINDS};
        struct scrape_probe *probe = &launch.row->probes[launch.kind];
        struct pdb_error err;
        if (probe->job || probe->due > now)
            continue;
        probe->due += ((now - probe->due) / interval + 1) * interval;
        launch.arena = pdb_arena_child(scraper->arena);
        if (pdb_guard(launch_job, &launch, &err) != PDB_OK)
            pdb_arena_free(launch.arena);
    }
}

static enum pdb_status run_tick(void *context, struct pdb_error *err)
{
    struct scraper *scraper = context;
    (void)err;
    collect_jobs(scraper);
    if (pdb_monotonic() >= scraper->next_reread)
        reread_files(scraper);
    launch_due_jobs(scraper);
    return PDB_OK;
}

static void *run(void *context)
{
    struct scraper *scraper = context;
    while (!scraper->closing) {
        int64_t end = pdb_monotonic() + scraper->tick;
        struct pdb_error err; /* only of memory, and the next tick tries again */
        pdb_guard(run_tick, scraper, &err);
        pdb_arena_reset(scraper->scratch);
        for (struct pdb_http_call *call; (call = pdb_http_next(scraper->pool, end));)
            scrape_crew_give(scraper->crew, call->request.context);
    }
    return NULL;
}

static void stop(void *context)
{
    struct scraper *scraper = context;
    scraper->closing = true;
    pthread_join(scraper->thread, NULL);
    pdb_arena_free(scraper->crew_arena);
    for (size_t i = 0; i < scraper->board.rows.count; i++)
        abandon_jobs(scraper, &scraper->board.rows.at[i]);
    pdb_arena_free(scraper->connections);
}

static struct scraper *new_scraper(struct pdb_arena *arena, struct http_server *server,
                                   struct scrape_settings *settings)
{
    struct scraper *scraper = PDB_NEW(arena, struct scraper);
    *scraper = (struct scraper){
        .arena = arena,
        .scratch = pdb_arena_child(arena),
        .connections = pdb_arena_child(arena),
        .crew_arena = pdb_arena_child(arena),
        .server = server,
        .settings = settings,
        .board = {.lock = PTHREAD_MUTEX_INITIALIZER, .interval = settings->interval},
        .tick = PDB_MIN(settings->interval / TICKS_IN_INTERVAL, LONGEST_TICK),
    };
    for (size_t i = 0; i < settings->files.count; i++)
        PDB_PUSH(arena, scraper->board.files,
                 (struct scrape_file_state){.path = settings->files.at[i].path});
    return scraper;
}

enum pdb_status scrape_start(struct pdb_arena *arena, struct http_server *server,
                             struct scrape_settings *settings, struct pdb_error *err)
{
    struct scraper *scraper = new_scraper(pdb_arena_child(settings->arena), server, settings);
    PDB_TRY(pdb_http_pool_new(scraper->connections, &scraper->pool, err));
    PDB_TRY(scrape_crew_start(scraper->crew_arena, CREW_SIZE, &scraper->crew, err));
    renew_rows(scraper);
    if ((errno = pthread_create(&scraper->thread, NULL, run, scraper)))
        return pdb_fail_errno(err, "cannot start a thread");
    pdb_arena_defer(arena, stop, scraper);
    server->targets = &scraper->board;
    return PDB_OK;
}
