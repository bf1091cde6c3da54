/* cli/http/server/metrics.h: the server's counters, and /metrics. Safe on any thread. */
#ifndef PDB_HTTP_SERVER_METRICS_H
#define PDB_HTTP_SERVER_METRICS_H

#include "cli/http/server/request.h"

enum http_counter {
    HTTP_PROFILES_STORED,
    HTTP_PROFILES_DUPLICATE,
    HTTP_COMMITS,
    HTTP_UPKEEP_RUNS,
    HTTP_UPKEEP_FAILURES,
    HTTP_COUNTERS,
};

struct http_metrics *http_metrics_new(struct pdb_arena *arena, const struct http_route *routes,
                                      size_t count);
void http_metrics_count(struct http_metrics *metrics, enum http_counter counter);
void http_metrics_count_request(const struct http_request *request, int64_t elapsed);

http_handler http_metrics_page;

#endif
