/* What the first page shows: /api/services and /api/findings. */
#include "cli/http/routes/api/api.h"
#include "cli/jobs/watch/board.h"
#include "cli/jobs/watch/census.h"
#include "db/text/json_write.h"
#include "grammar/parse.h"
#include "grammar/print.h"

static void put_text(struct pdb_buf *json, const char *key, struct pdb_str text)
{
    pdb_buf_printf(json, "\"%s\":", key);
    if (text.len)
        pdb_put_json_string(json, text);
    else
        pdb_buf_text(json, "null");
    pdb_buf_char(json, ',');
}

/* The selector has the last seven days in which the service had profiles, or all of a shorter life.
 */
static void put_service(struct pdb_buf *json, const struct watch_service *service)
{
    struct pdb_arena *arena = json->arena;
    int64_t end = pdb_now_at(service->last);
    int64_t start = PDB_MAX(pdb_time_floor(service->first, PDB_SECOND), end - WATCH_WINDOW);
    struct pdb_selector selector = watch_selector(arena, service, start, end);
    selector.type = service->type;
    pdb_buf_char(json, '{');
    put_text(json, "service", service->name);
    put_text(json, "version", service->version.value);
    put_text(json, "deployed",
             service->version.value.len ? pdb_time_text(arena, service->deployed) : PDB_STR(""));
    put_text(json, "last", pdb_time_text(arena, service->last));
    put_text(json, "selector", pdb_selector_text(arena, &selector));
    pdb_buf_printf(json, "\"profiles\":%zu}", service->profiles);
}

static void reply(struct http_request *request, const struct pdb_buf *json)
{
    http_reply_header(request, "Cache-Control", PDB_STR("no-store"));
    http_reply(request, "application/json", pdb_buf_view(json));
}

enum pdb_status api_services(struct http_request *request, struct pdb_error *err)
{
    struct watch_census census = {request->work};
    struct pdb_buf json = {.arena = request->work};
    PDB_TRY(watch_count(&census, request->server->store, 0, INT64_MAX, err));
    struct watch_services services = watch_services_of(request->work, &census);
    pdb_buf_text(&json, "{\"services\":[");
    for (size_t i = 0; i < services.count; i++) {
        pdb_buf_text(&json, i ? "," : "");
        put_service(&json, &services.at[i]);
    }
    pdb_buf_text(&json, "]}\n");
    reply(request, &json);
    return PDB_OK;
}

enum pdb_status api_findings(struct http_request *request, struct pdb_error *err)
{
    struct pdb_buf json = {.arena = request->work};
    (void)err;
    watch_put_findings(&json, request->server->findings);
    reply(request, &json);
    return PDB_OK;
}
