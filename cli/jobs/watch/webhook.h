/* cli/jobs/watch/webhook.h: posts to one URL what the ledger says that it has not accepted yet.
 * Each has its own thread, so one that hangs delays nothing. Messages name it by its number. */
#ifndef CLI_JOBS_WATCH_WEBHOOK_H
#define CLI_JOBS_WATCH_WEBHOOK_H

#include "cli/jobs/watch/board.h"
#include "cli/jobs/watch/worker.h"

/* Wake the worker when the ledger changes. */
enum pdb_status watch_webhook_start(struct pdb_arena *arena, struct pdb_store *store,
                                    struct pdb_str url, size_t number,
                                    struct watch_deliveries *figures, struct watch_worker **out,
                                    struct pdb_error *err);

#endif
