#include "cli/http/failure.h"

#include "cli/client/messages.h"
#include "cli/http/routes/otlp/otlp.h"
#include "db/text/json_write.h"
#include "grammar/source.h"
#include "query/render/data/json.h"

static unsigned status_of(const struct http_request *request, enum pdb_status status)
{
    switch (status) {
    case PDB_BAD_QUERY:
        return 400;
    case PDB_NO_MATCH:
        return 404;
    case PDB_BAD_INPUT:
    case PDB_NOT_PROFILE:
        return 422;
    case PDB_LIMIT:
        return request->route && request->route->kind == HTTP_WRITE ? 413 : 422;
    case PDB_NO_MEMORY:
    case PDB_UNAVAILABLE:
        return 503;
    case PDB_STOPPED:
        return request->stop->cancelled ? 503 : 504;
    default:
        return 500;
    }
}

/* Clients retry by this code. So a body that is too large is `invalid_argument`: as
 * `resource_exhausted` it would be sent again and again. */
static const char *connect_code(unsigned status)
{
    switch (status) {
    case 401:
        return "unauthenticated";
    case 403:
        return "permission_denied";
    case 404:
        return "not_found";
    case 429:
        return "resource_exhausted";
    case 500:
        return "internal";
    case 501:
        return "unimplemented";
    case 503:
        return "unavailable";
    case 504:
        return "deadline_exceeded";
    default:
        return "invalid_argument";
    }
}

static void put_our_error(struct pdb_buf *body, const struct http_request *request,
                          const struct pdb_error *err)
{
    struct pdb_source source = {.text = request->query};
    struct pdb_position place = pdb_error_position(err, &source, 1);
    pdb_put_json_error(body, pdb_str_of(err->message), place.line, place.column);
    pdb_buf_char(body, '\n');
}

void http_reply_error(struct http_request *request, const struct pdb_error *err)
{
    struct http_response *response = &request->response;
    enum http_dialect dialect = request->route ? request->route->dialect : HTTP_API;
    bool refused = response->status != 0;
    if (!refused)
        response->status = status_of(request, err->status);
    if (response->status == 429 || response->status == 503)
        http_reply_header(request, "Retry-After", PDB_STR("1"));
    if (dialect == HTTP_OTLP) {
        otlp_reply_error(request, err);
        return;
    }

    struct pdb_buf body = {.arena = request->arena};
    if (dialect == HTTP_CLIENT && !refused) {
        struct pdb_error failure = *err;
        cli_write_message(&body, cli_code_failure, &failure);
    } else if (dialect == HTTP_CONNECT) {
        pdb_buf_printf(&body, "{\"code\": \"%s\", \"message\": ", connect_code(response->status));
        pdb_put_json_string(&body, pdb_str_of(err->message));
        pdb_buf_text(&body, "}\n");
    } else {
        put_our_error(&body, request, err);
    }
    http_reply(request, "application/json", pdb_buf_view(&body));
}
