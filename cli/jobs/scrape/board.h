/* cli/jobs/scrape/board.h: how each target is doing, for the log, /metrics and the page.
 * The scraper's thread alone changes it, under the lock. Others hold it to read. */
#ifndef CLI_JOBS_SCRAPE_BOARD_H
#define CLI_JOBS_SCRAPE_BOARD_H

#include <pthread.h>

#include "cli/jobs/scrape/targets.h"

enum { SCRAPE_CPU, SCRAPE_KINDS = 5, SCRAPE_FAULTS = 8 };

/* The profiles that are fetched: what users call them, and their names under /debug/pprof/. */
extern const struct scrape_kind {
    const char *name, *go_name;
} scrape_kinds[SCRAPE_KINDS];

/* The kinds of failure: those of db/net, and "storage". */
extern const char *const scrape_faults[SCRAPE_FAULTS];

struct scrape_outcome {
    int64_t time;      /* 0 before the first */
    const char *fault; /* NULL for a success */
    long status;       /* of HTTP, if that is the fault */
    char cause[400];
};

/* One kind of profile of one target. */
struct scrape_probe {
    struct scrape_outcome last;
    int64_t succeeded; /* when it last did; or 0 */

    /* The scraper's own. */
    int64_t due; /* on pdb_monotonic() */
    struct scrape_job *job;
};

struct scrape_row {
    struct scrape_target target;
    struct scrape_probe probes[SCRAPE_KINDS];
};

struct scrape_rows {
    struct scrape_row *at;
    size_t count;
};

struct scrape_file_state {
    const char *path;
    struct pdb_error trouble;
};

struct scrape_board {
    pthread_mutex_t lock;
    int64_t interval;
    struct scrape_rows rows; /* in the order of scrape_compare_targets() */
    PDB_VEC(struct scrape_file_state) files;
    size_t scrapes, failures[SCRAPE_FAULTS];
};

/* By the last fetch of each kind; the worst is first. */
enum scrape_health { SCRAPE_DOWN, SCRAPE_PARTLY_UP, SCRAPE_UP, SCRAPE_WAITING, SCRAPE_HEALTHS };

enum scrape_health scrape_health_of(const struct scrape_row *row);
/* Keeps the lock until `arena` ends. */
void scrape_board_hold(struct pdb_arena *arena, struct scrape_board *board);

/* These log what is news: a failure unlike those that the target has, and the end of one. */
void scrape_board_note(struct pdb_arena *arena, struct scrape_board *board, struct scrape_row *row,
                       size_t kind, const struct scrape_outcome *outcome);
void scrape_board_note_file(struct pdb_arena *arena, struct scrape_board *board, size_t file,
                            const struct pdb_error *trouble);

#endif
