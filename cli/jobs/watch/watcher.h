/* cli/jobs/watch/watcher.h: looks for regressions in each service that has new profiles.
 *
 *     census.c -> watcher.c -> look.c, gone.c -> ledger.c -> webhook.c
 *                                                        `-> board.c -> /metrics, the first page
 *
 * All that must last is in the store, and nothing is learnt from this server's own writes. So any
 * number of servers may watch one database, and each may stop at any moment. */
#ifndef CLI_JOBS_WATCH_WATCHER_H
#define CLI_JOBS_WATCH_WATCHER_H

#include "cli/http/server/server.h"
#include "cli/jobs/watch/settings.h"

/* Sets `server->findings`, and watches until `arena` ends. */
enum pdb_status watch_start(struct pdb_arena *arena, struct http_server *server,
                            const struct watch_settings *settings, struct pdb_error *err);

#endif
