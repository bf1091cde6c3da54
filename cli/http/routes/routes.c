#include "cli/http/routes/routes.h"

#include <fnmatch.h>

#include "cli/client/messages.h"
#include "cli/http/routes/access.h"
#include "cli/http/routes/api/api.h"
#include "cli/http/routes/otlp/otlp.h"
#include "cli/http/routes/pyroscope/pyroscope.h"
#include "cli/http/routes/wire/connect.h"

#define QUERIER "/querier.v1.QuerierService/"
#define SETTINGS "/settings.v1.SettingsService/"
#define FEATURES "/capabilities.v1.FeatureFlagsService/"

const struct http_route http_routes[] = {
    {"/api/query", HTTP_GET | HTTP_POST, HTTP_QUERY, HTTP_API, api_query},
    {"/api/complete", HTTP_GET, HTTP_QUERY, HTTP_API, api_complete},
    {"/api/parse", HTTP_GET | HTTP_POST, HTTP_QUERY, HTTP_API, api_parse},
    {"/api/services", HTTP_GET, HTTP_QUERY, HTTP_API, api_services},
    {"/api/findings", HTTP_GET, HTTP_LOOK, HTTP_API, api_findings},
    {"/api/ingest", HTTP_POST, HTTP_WRITE, HTTP_API, api_ingest},
    {"/api/symbols", HTTP_POST, HTTP_WRITE, HTTP_API, api_symbols},
    {"/ready", HTTP_GET, HTTP_OPEN, HTTP_API, api_ready},
    {"/metrics", HTTP_GET, HTTP_LOOK, HTTP_API, api_metrics},
    {"/targets", HTTP_GET, HTTP_LOOK, HTTP_API, api_targets},
    {"/session", HTTP_GET | HTTP_POST, HTTP_LOOK, HTTP_API, http_session},
    {"/sign-out", HTTP_POST, HTTP_LOOK, HTTP_API, http_sign_out},
    {"/", HTTP_GET, HTTP_LOOK, HTTP_API, api_page},
    {"/explore", HTTP_GET, HTTP_LOOK, HTTP_API, api_page},
    {"/diff", HTTP_GET, HTTP_LOOK, HTTP_API, api_page},
    {"/static/*", HTTP_GET, HTTP_LOOK, HTTP_API, api_page},

    {CLI_ROUTE("run"), HTTP_POST, HTTP_QUERY, HTTP_CLIENT, api_client_run, .takes_files = true},
    {CLI_ROUTE("write"), HTTP_POST, HTTP_WRITE, HTTP_CLIENT, api_client_write},
    {CLI_ROUTE("count"), HTTP_POST, HTTP_QUERY, HTTP_CLIENT, api_client_remove},
    {CLI_ROUTE("delete"), HTTP_POST, HTTP_DELETE, HTTP_CLIENT, api_client_remove},
    {CLI_ROUTE("export"), HTTP_POST, HTTP_QUERY, HTTP_CLIENT, api_client_export},
    {CLI_ROUTE("holds"), HTTP_POST, HTTP_QUERY, HTTP_CLIENT, api_client_holds},
    {CLI_ROUTE("stats"), HTTP_POST, HTTP_QUERY, HTTP_CLIENT, api_client_stats},
    {CLI_ROUTE("symbols"), HTTP_POST, HTTP_QUERY, HTTP_CLIENT, api_client_symbols},
    {CLI_ROUTE("builds"), HTTP_POST, HTTP_QUERY, HTTP_CLIENT, api_client_builds},
    {CLI_ROUTE("add-symbols"), HTTP_POST, HTTP_WRITE, HTTP_CLIENT, api_client_set_symbols},
    {CLI_ROUTE("remove-symbols"), HTTP_POST, HTTP_DELETE, HTTP_CLIENT, api_client_set_symbols},

    {"/ingest", HTTP_POST, HTTP_WRITE, HTTP_CONNECT, pyroscope_ingest},
    {"/pyroscope/ingest", HTTP_POST, HTTP_WRITE, HTTP_CONNECT, pyroscope_ingest},
    {"/push.v1.PusherService/Push", HTTP_POST, HTTP_WRITE, HTTP_CONNECT, pyroscope_push},
    {"/pyroscope/render", HTTP_GET, HTTP_QUERY, HTTP_CONNECT, pyroscope_render},
    {"/pyroscope/render-diff", HTTP_GET, HTTP_QUERY, HTTP_CONNECT, pyroscope_render_diff},
    {QUERIER "ProfileTypes", HTTP_POST, HTTP_QUERY, HTTP_CONNECT, pyroscope_profile_types},
    {QUERIER "LabelNames", HTTP_POST, HTTP_QUERY, HTTP_CONNECT, pyroscope_label_names},
    {QUERIER "LabelValues", HTTP_POST, HTTP_QUERY, HTTP_CONNECT, pyroscope_label_values},
    {QUERIER "Series", HTTP_POST, HTTP_QUERY, HTTP_CONNECT, pyroscope_label_sets},
    {QUERIER "GetProfileStats", HTTP_POST, HTTP_QUERY, HTTP_CONNECT, pyroscope_stats},
    {QUERIER "SelectSeries", HTTP_POST, HTTP_QUERY, HTTP_CONNECT, pyroscope_select_series},
    {QUERIER "SelectMergeStacktraces", HTTP_POST, HTTP_QUERY, HTTP_CONNECT, pyroscope_stacktraces},
    {QUERIER "SelectMergeSpanProfile", HTTP_POST, HTTP_QUERY, HTTP_CONNECT, pyroscope_span_profile},
    {QUERIER "SelectMergeProfile", HTTP_POST, HTTP_QUERY, HTTP_CONNECT, pyroscope_profile},
    {QUERIER "Diff", HTTP_POST, HTTP_QUERY, HTTP_CONNECT, pyroscope_diff},
    {QUERIER "AnalyzeQuery", HTTP_POST, HTTP_LOOK, HTTP_CONNECT, pyroscope_analyze},
    {SETTINGS "Get", HTTP_POST, HTTP_LOOK, HTTP_CONNECT, pyroscope_get_settings},
    {SETTINGS "Set", HTTP_POST, HTTP_CHANGE, HTTP_CONNECT, pyroscope_set_setting},
    {FEATURES "GetFeatureFlags", HTTP_POST, HTTP_LOOK, HTTP_CONNECT, pyroscope_features},
    {"/*.v1.*/*", HTTP_POST, HTTP_LOOK, HTTP_CONNECT, connect_unimplemented},

    {"/v1development/profiles", HTTP_POST, HTTP_WRITE, HTTP_OTLP, otlp_export},
};

const size_t http_route_count = PDB_COUNT(http_routes);

static const struct http_route *find_route(struct pdb_str path)
{
    if (strlen(path.ptr) < path.len)
        return NULL;
    for (size_t i = 0; i < http_route_count; i++)
        if (fnmatch(http_routes[i].path, path.ptr, 0) == 0)
            return &http_routes[i];
    return NULL;
}

static enum pdb_status check_method(struct http_request *request, struct pdb_error *err)
{
    unsigned allowed = request->route->methods;
    bool get = pdb_str_is(request->method, "GET") || pdb_str_is(request->method, "HEAD");
    if (allowed & (get ? HTTP_GET : pdb_str_is(request->method, "POST") ? HTTP_POST : 0))
        return PDB_OK;
    const char *names = allowed == HTTP_POST  ? "POST"
                        : allowed == HTTP_GET ? "GET, HEAD"
                                              : "GET, HEAD, POST";
    http_reply_header(request, "Allow", pdb_str_of(names));
    return http_refuse(request, 405, err, "%s takes %s", request->path.ptr, names);
}

enum pdb_status http_admit(struct http_request *request, struct pdb_error *err)
{
    request->route = find_route(request->path);
    PDB_TRY(http_check_site(request, err));
    if (http_answer_preflight(request))
        return PDB_OK;
    PDB_TRY(http_check_token(request, request->route ? request->route->kind : HTTP_LOOK, err));
    if (!request->route)
        return http_refuse(request, 404, err, "there is nothing at %s", request->path.ptr);
    PDB_TRY(check_method(request, err));
    bool writes = request->route->kind == HTTP_WRITE || request->route->kind == HTTP_DELETE;
    if (writes && request->server->config.read_only)
        return http_refuse(request, 403, err, "the database is read-only");
    return PDB_OK;
}

/* The place is kept as long as the work's memory. Time in the queue counts towards the limit. */
static enum pdb_status take_query_place(struct http_request *request, struct pdb_error *err)
{
    struct http_server *server = request->server;
    request->stop->deadline = pdb_monotonic() + server->config.query_timeout;
    bool entered = http_gate_enter(request->work, &server->queries, request->stop);
    if (!entered && !request->stop->cancelled)
        return http_refuse(request, 429, err,
                           "too many queries at once; try again, or raise --max-queries or "
                           "--max-waiting");
    return pdb_stop_check(request->stop, err);
}

static enum pdb_status run_handler(void *context, struct pdb_error *err)
{
    struct http_request *request = context;
    return request->route->handler(request, err);
}

static enum pdb_status run_query(struct http_request *request, struct pdb_error *err)
{
    struct pdb_arena *work = request->work;
    PDB_TRY(take_query_place(request, err));
    request->work = pdb_arena_limited(work, request->server->config.query_memory);
    enum pdb_status status = pdb_guard_until(request->stop, run_handler, request, err);
    request->work = work;
    PDB_TRY(status);
    PDB_TRY(http_check_result(request, request->response.body.len, err));
    if (!http_hold(request, request->response.body.len))
        return http_refuse(request, 429, err, "too much data is in transit; try again");
    return PDB_OK;
}

enum pdb_status http_handle(struct http_request *request, struct pdb_error *err)
{
    PDB_TRY(request->route->kind == HTTP_QUERY ? run_query(request, err)
                                               : run_handler(request, err));
    request->response.body = pdb_str_copy(request->arena, request->response.body);
    return PDB_OK;
}
