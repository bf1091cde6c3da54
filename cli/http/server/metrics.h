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

/* These write Prometheus's text format. A `name` gets the prefix profdb_. */
void http_put_metrics(struct pdb_buf *page, struct http_server *server);
void http_put_metric_heading(struct pdb_buf *page, const char *name, const char *type,
                             const char *help);
/* One that has no labels, with its heading. */
void http_put_metric(struct pdb_buf *page, const char *name, const char *type, const char *help,
                     size_t value);
/* After the opening brace, or another label. */
void http_put_metric_label(struct pdb_buf *page, const char *name, struct pdb_str value);

#endif
