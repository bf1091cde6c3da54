/* cli/jobs/scrape/job.h: one profile on its way from a target to the disk. */
#ifndef CLI_JOBS_SCRAPE_JOB_H
#define CLI_JOBS_SCRAPE_JOB_H

#include "cli/http/server/request.h"
#include "cli/jobs/scrape/board.h"
#include "cli/jobs/scrape/settings.h"
#include "db/net/fetch.h"
#include "db/net/pool.h"

struct scrape_job {
    /* To the writer and to the server's budget it is an upload. Its arena holds the job. */
    struct http_request request;
    struct pdb_http_call call; /* its request's context is the job */
    struct pdb_fetch fetch;
    struct pdb_origin origin;
    size_t kind;
    struct scrape_outcome outcome;

    struct scrape_row *row;  /* the scraper's own; NULL once the target has gone */
    struct scrape_job *next; /* in a queue */
};

/* Ready for pdb_http_start(), in `arena`, which is its own. It borrows nothing from the settings or
 * the row. */
struct scrape_job *scrape_job_new(struct pdb_arena *arena, struct http_server *server,
                                  const struct scrape_settings *settings, struct scrape_row *row,
                                  size_t kind);
/* Once its call has ended: stores the profile, if one came, and sets the outcome. Needs no guard.
 */
void scrape_job_finish(struct scrape_job *job);

#endif
