#include "cli/http/failure.h"

#include "cli/client/messages.h"
#include "cli/http/routes/otlp/otlp.h"
#include "db/text/json_write.h"
#include "db/text/scan.h"
#include "grammar/source.h"
#include "query/render/common/words.h"
#include "query/render/data/json.h"
#include "refusal_page.h" /* generated: the one item of `embedded_files` is refusal.html */

/* The page stands alone, since whoever is refused can fetch no other file. */
#define REFUSAL_POLICY                                                            \
    "default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; " \
    "img-src data:; connect-src 'self'; base-uri 'none'; form-action 'none'"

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

/* Asks for the token, or says what is wrong. */
static void reply_with_page(struct http_request *request, const struct pdb_error *err)
{
    struct pdb_buf page = {.arena = request->arena};
    struct pdb_str rest = {embedded_files[0].bytes, embedded_files[0].size};
    while (rest.len) {
        if (pdb_take_prefix(&rest, "{{status}}")) {
            pdb_buf_printf(&page, "%u", request->response.status);
        } else if (pdb_take_prefix(&rest, "{{message}}")) {
            pdb_put_markup_text(&page, pdb_str_of(err->message));
        } else if (pdb_take_prefix(&rest, "{{root}}")) {
            for (size_t i = 1; i < request->path.len; i++)
                pdb_buf_text(&page, request->path.ptr[i] == '/' ? "../" : "");
        } else {
            pdb_buf_char(&page, *rest.ptr);
            rest = pdb_str_slice(rest, 1, rest.len);
        }
    }
    http_reply_header(request, "Content-Security-Policy", PDB_STR(REFUSAL_POLICY));
    http_reply_header(request, "Cache-Control", PDB_STR("no-store"));
    http_reply(request, "text/html; charset=utf-8", pdb_buf_view(&page));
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
    if (refused && http_wants_page(request)) {
        reply_with_page(request, err);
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
