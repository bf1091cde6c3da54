/* cli/jobs/watch/gone.h: whether a finding's cost has come back.
 *
 * That it is no longer a row proves nothing: it may be borderline, or older than the window. So the
 * newest profiles are compared with those from before it. */
#ifndef CLI_JOBS_WATCH_GONE_H
#define CLI_JOBS_WATCH_GONE_H

#include "cli/jobs/watch/census.h"
#include "cli/jobs/watch/ledger.h"
#include "query/engine.h"

/* For one that is no longer a row. Where the profiles do not settle it, `*gone` is false. */
enum pdb_status watch_has_gone(struct pdb_arena *arena, const struct pdb_engine *engine,
                               const struct watch_service *service,
                               const struct watch_finding *finding, bool *gone,
                               struct pdb_error *err);

#endif
