/* cli/jobs/scrape/scraper.h: fetches Go's profiles from each target, once an interval.
 *
 *     settings.c -> scraper.c, on one thread -> crew.c -> job.c -> the server's writer
 *                       `-> board.c -> the log, metrics.c and page.c
 *
 * Counters are stored as they come. The store subtracts them, so a restart here loses nothing. */
#ifndef CLI_JOBS_SCRAPE_SCRAPER_H
#define CLI_JOBS_SCRAPE_SCRAPER_H

#include "cli/http/server/server.h"
#include "cli/jobs/scrape/settings.h"

/* Takes over `settings`, sets `server->targets`, and scrapes until `arena` ends. The settings'
 * own arena must outlive that. */
enum pdb_status scrape_start(struct pdb_arena *arena, struct http_server *server,
                             struct scrape_settings *settings, struct pdb_error *err);

#endif
