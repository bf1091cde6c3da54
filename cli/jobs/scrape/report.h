/* cli/jobs/scrape/report.h: the board, for Prometheus and for people. Safe on any thread. */
#ifndef CLI_JOBS_SCRAPE_REPORT_H
#define CLI_JOBS_SCRAPE_REPORT_H

#include "cli/jobs/scrape/board.h"

/* Both take NULL for a server that does not scrape. */
void scrape_put_metrics(struct pdb_buf *page, struct scrape_board *board); /* metrics.c */
void scrape_put_page(struct pdb_buf *page, struct scrape_board *board);    /* page.c */

#endif
