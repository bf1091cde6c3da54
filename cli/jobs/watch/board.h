/* cli/jobs/watch/board.h: what the watcher last knew, for /metrics and the first page. It holds
 * while the store is down. Safe on any thread. */
#ifndef CLI_JOBS_WATCH_BOARD_H
#define CLI_JOBS_WATCH_BOARD_H

#include <pthread.h>

#include "cli/jobs/watch/ledger.h"

struct watch_view {
    struct pdb_arena *arena; /* holds the rest */
    struct watch_findings findings;
    struct pdb_strs warnings;
    size_t unseen; /* services that have not been looked at yet */
    size_t due;    /* those, and any with newer profiles than at their last look */
};

struct watch_deliveries {
    atomic_size_t waiting, failures;
};

struct watch_board {
    pthread_mutex_t lock;
    struct watch_view view; /* under the lock; its arena is NULL until the store has answered */
    atomic_bool failing;
    atomic_size_t looks, failures;
    PDB_VEC(struct watch_deliveries) webhooks;
};

/* Gives the view that it replaces. */
struct watch_view watch_publish(struct watch_board *board, struct watch_view view);

/* Both take NULL for a server that does not watch. */
void watch_put_metrics(struct pdb_buf *page, struct watch_board *board);
void watch_put_findings(struct pdb_buf *json, struct watch_board *board);

#endif
