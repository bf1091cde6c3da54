/* cli/jobs/scrape/crew.h: threads that finish jobs, so that neither decoding nor the disk holds up
 * fetching. Each waits for its commit, so their number is how many profiles can share one. */
#ifndef CLI_JOBS_SCRAPE_CREW_H
#define CLI_JOBS_SCRAPE_CREW_H

#include "cli/jobs/scrape/job.h"

struct scrape_crew;

/* They work until `arena` ends. Jobs that have not begun by then are left unfinished. */
enum pdb_status scrape_crew_start(struct pdb_arena *arena, size_t size, struct scrape_crew **out,
                                  struct pdb_error *err);
void scrape_crew_give(struct scrape_crew *crew, struct scrape_job *job);
/* A finished job, or NULL. */
struct scrape_job *scrape_crew_take(struct scrape_crew *crew);

#endif
