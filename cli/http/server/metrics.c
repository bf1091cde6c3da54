#include "cli/http/server/metrics.h"

#include "db/text/utf8.h"

enum { STATUSES = 600 };

/* The upper bounds of the latency histogram, in seconds. */
static const double bounds[] = {0.001, 0.005, 0.025, 0.1, 0.25, 1, 5, 30};

static const struct {
    const char *name, *help;
} counters[HTTP_COUNTERS] = {
    [HTTP_PROFILES_STORED] = {"profiles_stored_total", "Profiles written to disk."},
    [HTTP_PROFILES_DUPLICATE] = {"profiles_duplicate_total", "Profiles that were there already."},
    [HTTP_COMMITS] = {"commits_total", "Commits, each shared by the writes that were waiting."},
    [HTTP_UPKEEP_RUNS] = {"upkeep_runs_total", "Rounds of background work, such as roll-ups."},
    [HTTP_UPKEEP_FAILURES] = {"upkeep_failures_total", "Rounds of background work that failed."},
};

struct route_counts {
    atomic_size_t by_status[STATUSES];
    atomic_size_t by_bound[PDB_COUNT(bounds) + 1];
    _Atomic int64_t elapsed;
};

struct http_metrics {
    atomic_size_t counters[HTTP_COUNTERS];
    const struct http_route *table;
    struct route_counts *routes; /* as the table, then one for paths outside it */
    size_t route_count;
    int64_t started;
};

struct http_metrics *http_metrics_new(struct pdb_arena *arena, const struct http_route *routes,
                                      size_t count)
{
    struct http_metrics *metrics = PDB_NEW(arena, struct http_metrics);
    metrics->table = routes;
    metrics->route_count = count + 1;
    metrics->routes = PDB_ARRAY(arena, struct route_counts, metrics->route_count);
    metrics->started = pdb_now();
    return metrics;
}

void http_metrics_count(struct http_metrics *metrics, enum http_counter counter)
{
    metrics->counters[counter]++;
}

void http_metrics_count_request(const struct http_request *request, int64_t elapsed)
{
    struct http_metrics *metrics = request->server->metrics;
    struct route_counts *counts =
        &metrics->routes[request->route ? (size_t)(request->route - metrics->table)
                                        : metrics->route_count - 1];
    size_t bound = 0;
    while (bound < PDB_COUNT(bounds) && (double)elapsed > bounds[bound] * PDB_SECOND)
        bound++;
    counts->by_status[request->response.status]++;
    counts->by_bound[bound]++;
    counts->elapsed += elapsed;
}

static const char *route_name(const struct http_metrics *metrics, size_t index)
{
    return index + 1 < metrics->route_count ? metrics->table[index].path : "other";
}

void http_put_metric_heading(struct pdb_buf *page, const char *name, const char *type,
                             const char *help)
{
    pdb_buf_printf(page, "# HELP profdb_%s %s\n# TYPE profdb_%s %s\n", name, help, name, type);
}

void http_put_metric(struct pdb_buf *page, const char *name, const char *type, const char *help,
                     size_t value)
{
    http_put_metric_heading(page, name, type, help);
    pdb_buf_printf(page, "profdb_%s %zu\n", name, value);
}

void http_put_metric_label(struct pdb_buf *page, const char *name, struct pdb_str value)
{
    pdb_buf_printf(page, "%s%s=\"", page->ptr[page->len - 1] == '{' ? "" : ",", name);
    value = pdb_printable(page->arena, value);
    for (size_t i = 0; i < value.len; i++) {
        if (value.ptr[i] == '"' || value.ptr[i] == '\\')
            pdb_buf_char(page, '\\');
        pdb_buf_char(page, value.ptr[i]);
    }
    pdb_buf_char(page, '"');
}

static void put_requests(struct pdb_buf *page, const struct http_metrics *metrics)
{
    http_put_metric_heading(page, "requests_total", "counter",
                            "Requests. Status 0 means no answer.");
    for (size_t route = 0; route < metrics->route_count; route++)
        for (unsigned status = 0; status < STATUSES; status++) {
            size_t count = metrics->routes[route].by_status[status];
            if (count > 0)
                pdb_buf_printf(page, "profdb_requests_total{route=\"%s\",status=\"%u\"} %zu\n",
                               route_name(metrics, route), status, count);
        }
}

static void put_latency(struct pdb_buf *page, const char *route, const struct route_counts *counts)
{
    size_t count = 0;
    for (size_t i = 0; i < PDB_COUNT(bounds); i++) {
        count += counts->by_bound[i];
        pdb_buf_printf(page, "profdb_request_seconds_bucket{route=\"%s\",le=\"%g\"} %zu\n", route,
                       bounds[i], count);
    }
    count += counts->by_bound[PDB_COUNT(bounds)];
    pdb_buf_printf(page,
                   "profdb_request_seconds_bucket{route=\"%s\",le=\"+Inf\"} %zu\n"
                   "profdb_request_seconds_sum{route=\"%s\"} %.6f\n"
                   "profdb_request_seconds_count{route=\"%s\"} %zu\n",
                   route, count, route, (double)counts->elapsed / PDB_SECOND, route, count);
}

void http_put_metrics(struct pdb_buf *page, struct http_server *server)
{
    const struct http_metrics *metrics = server->metrics;
    put_requests(page, metrics);
    http_put_metric_heading(page, "request_seconds", "histogram",
                            "From a request's first line to its end.");
    for (size_t route = 0; route < metrics->route_count; route++)
        if (metrics->routes[route].elapsed > 0)
            put_latency(page, route_name(metrics, route), &metrics->routes[route]);
    for (size_t i = 0; i < HTTP_COUNTERS; i++)
        http_put_metric(page, counters[i].name, "counter", counters[i].help, metrics->counters[i]);
    http_put_metric(page, "connections", "gauge", "Open connections.", server->connections.count);
    http_put_metric(page, "queries", "gauge", "Queries running or waiting.",
                    http_gate_load(&server->queries));
    http_put_metric(page, "held_bytes", "gauge", "Bodies, uncommitted profiles and unsent answers.",
                    server->held.used);
    http_put_metric(page, "start_time_seconds", "gauge", "When the server started, in Unix time.",
                    (size_t)(metrics->started / PDB_SECOND));
}
