/* cli/jobs/watch/look.h: one look at one service, which brings the ledger up to date. */
#ifndef CLI_JOBS_WATCH_LOOK_H
#define CLI_JOBS_WATCH_LOOK_H

#include "cli/jobs/watch/census.h"
#include "cli/source/inquiry.h"

/* `warnings` says what could not be judged. After a failure it is safe to look again. */
enum pdb_status watch_look(struct cli_inquiry *inquiry, const struct watch_service *service,
                           struct pdb_strs *warnings, struct pdb_error *err);

#endif
