#include "cli/jobs/scrape/board.h"

#include "cli/http/server/log.h"

const struct scrape_kind scrape_kinds[SCRAPE_KINDS] = {
    {"cpu", "profile"}, {"heap", "heap"},   {"goroutine", "goroutine"},
    {"mutex", "mutex"}, {"block", "block"},
};

const char *const scrape_faults[SCRAPE_FAULTS] = {"connection", "timeout", "tls",     "size",
                                                  "redirect",   "status",  "content", "storage"};

enum scrape_health scrape_health_of(const struct scrape_row *row)
{
    size_t failing = 0, working = 0;
    for (size_t kind = 0; kind < SCRAPE_KINDS; kind++) {
        const struct scrape_outcome *last = &row->probes[kind].last;
        failing += last->fault != NULL;
        working += last->time && !last->fault;
    }
    if (failing)
        return working ? SCRAPE_PARTLY_UP : SCRAPE_DOWN;
    return working ? SCRAPE_UP : SCRAPE_WAITING;
}

static void unlock(void *lock)
{
    pthread_mutex_unlock(lock);
}

void scrape_board_hold(struct pdb_arena *arena, struct scrape_board *board)
{
    pthread_mutex_lock(&board->lock);
    pdb_arena_defer(arena, unlock, &board->lock);
}

/* Not by the words, which may hold times and ports. */
static bool fails_so(const struct scrape_row *row, const struct scrape_outcome *failure)
{
    for (size_t kind = 0; kind < SCRAPE_KINDS; kind++) {
        const struct scrape_outcome *last = &row->probes[kind].last;
        if (last->fault && strcmp(last->fault, failure->fault) == 0 &&
            last->status == failure->status)
            return true;
    }
    return false;
}

void scrape_board_note(struct pdb_arena *arena, struct scrape_board *board, struct scrape_row *row,
                       size_t kind, const struct scrape_outcome *outcome)
{
    struct scrape_probe *probe = &row->probes[kind];
    struct scrape_outcome before = probe->last;
    bool news = outcome->fault && !fails_so(row, outcome);
    pthread_mutex_lock(&board->lock);
    probe->last = *outcome;
    probe->succeeded = outcome->fault ? probe->succeeded : outcome->time;
    board->scrapes++;
    for (size_t i = 0; outcome->fault && i < SCRAPE_FAULTS; i++)
        board->failures[i] += strcmp(outcome->fault, scrape_faults[i]) == 0;
    pthread_mutex_unlock(&board->lock);

    const char *url = row->target.url.ptr, *name = scrape_kinds[kind].go_name;
    if (news)
        http_log(arena, "scraping %s/debug/pprof/%s failed, and will be tried again: %s", url, name,
                 outcome->cause);
    else if (!outcome->fault && before.fault && !fails_so(row, &before))
        http_log(arena, "scraping %s/debug/pprof/%s works again", url, name);
}

void scrape_board_note_file(struct pdb_arena *arena, struct scrape_board *board, size_t file,
                            const struct pdb_error *trouble)
{
    struct scrape_file_state *state = &board->files.at[file];
    struct pdb_error before = state->trouble;
    pthread_mutex_lock(&board->lock);
    state->trouble = *trouble;
    pthread_mutex_unlock(&board->lock);
    if (trouble->status && (!before.status || strcmp(trouble->message, before.message) != 0))
        http_log(arena, "%s; what was last read from it still holds", trouble->message);
    else if (!trouble->status && before.status)
        http_log(arena, "%s can be read again", state->path);
}
