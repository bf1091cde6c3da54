/* cli/jobs/watch/look.h: one look at one service, which brings the ledger up to date. */
#ifndef CLI_JOBS_WATCH_LOOK_H
#define CLI_JOBS_WATCH_LOOK_H

#include "cli/jobs/watch/census.h"
#include "query/engine.h"

/* `warnings` says what could not be judged. After a failure it is safe to look again. */
enum pdb_status watch_look(struct pdb_arena *arena, const struct pdb_engine *engine,
                           const struct watch_service *service, struct pdb_strs *warnings,
                           struct pdb_error *err);

#endif
