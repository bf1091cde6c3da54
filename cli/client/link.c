#include "cli/client/link.h"

#include <stdlib.h>

#include "cli/common/args.h"
#include "cli/common/read_options.h"
#include "cli/common/token.h"
#include "db/net/http.h"
#include "db/text/json.h"

enum { LONGEST_REPLY = 1 << 30, REFUSAL_DEPTH = 4 };

enum pdb_status cli_link_address(const struct cli_call *call, struct cli_link *out,
                                 struct pdb_error *err)
{
    struct pdb_str url = pdb_str_of(cli_db_name(call));
    if (strpbrk(url.ptr, "@?#")) /* it is not shown, as it may hold a token */
        return pdb_fail(err, PDB_BAD_QUERY,
                        "a server's URL takes no user, password or parameters; give the token as "
                        "$PROFDB_TOKEN or in --token-file");
    if (strcspn(strstr(url.ptr, "://") + 3, ":/") == 0)
        return pdb_fail(err, PDB_BAD_QUERY, "%s names no host; write http://HOST:PORT", url.ptr);
    while (pdb_str_ends(url, "/"))
        url.len--;
    *out = (struct cli_link){.url = pdb_str_copy(call->arena, url).ptr};
    return PDB_OK;
}

enum pdb_status cli_link_open(const struct cli_call *call, struct cli_link *link,
                              struct pdb_error *err)
{
    link->token = pdb_str_trim(pdb_str_of(getenv("PROFDB_TOKEN")));
    PDB_TRY(cli_read_token(call, "token-file", &link->token, err));
    for (size_t i = 0; i < link->token.len; i++)
        if ((unsigned char)link->token.ptr[i] < ' ')
            return pdb_fail(err, PDB_BAD_QUERY, "the token holds a control character");
    return cli_read_timeout(&link->timeout, err);
}

/* Whatever stands before a server may quote the request that it turns away. */
static const char *without_token(const struct cli_link *link, struct pdb_arena *arena,
                                 struct pdb_str text)
{
    struct pdb_buf out = {.arena = arena};
    const char *found;
    while (link->token.len && text.len &&
           (found = memmem(text.ptr, text.len, link->token.ptr, link->token.len))) {
        size_t at = (size_t)(found - text.ptr);
        pdb_buf_printf(&out, "%.*s[token]", (int)at, text.ptr);
        text = pdb_str_slice(text, at + link->token.len, text.len);
    }
    pdb_buf_str(&out, text);
    return pdb_buf_view(&out).ptr;
}

/* The message of the API's usual error; empty if the body is something else. */
static struct pdb_str refusal_in(struct pdb_arena *arena, struct pdb_str body)
{
    const struct pdb_json *json = NULL;
    struct pdb_error ignored;
    pdb_json_parse(arena, body, REFUSAL_DEPTH, &json, &ignored);
    return pdb_json_string(pdb_json_get(pdb_json_get(json, "error"), "message"));
}

static enum pdb_status explain_refusal(const struct cli_link *link, struct pdb_arena *arena,
                                       const struct pdb_http_reply *reply, struct pdb_str refusal,
                                       struct pdb_error *err)
{
    if (reply->location.len)
        return pdb_fail(err, PDB_IO,
                        "it redirects to %s, which is not followed; if that is the server, give "
                        "its address as --db",
                        without_token(link, arena, reply->location));
    if (reply->status == 401)
        return pdb_fail(err, PDB_IO, "%s",
                        link->token.len
                            ? "the token is wrong"
                            : "a token is needed; set $PROFDB_TOKEN, or give --token-file");
    if (reply->status == 404)
        return pdb_fail(err, PDB_IO,
                        "it has no routes for this client (HTTP 404): it is another version of "
                        "profdb, or no profdb");
    if (refusal.len)
        return pdb_fail(err, PDB_IO, "%s", without_token(link, arena, refusal));
    return pdb_fail(err, PDB_IO, "the reply is HTTP %ld, and not from profdb", reply->status);
}

static enum pdb_status post(const struct cli_link *link, struct pdb_arena *arena,
                            const struct cli_exchange *exchange, struct pdb_http_reply *out,
                            struct pdb_error *err)
{
    struct pdb_buf body = {.arena = arena};
    if (exchange->code_request)
        cli_write_message(&body, exchange->code_request, exchange->request);
    struct pdb_http_request request = {
        .url = pdb_format(arena, "%s%s", link->url, exchange->route).ptr,
        .body = pdb_buf_view(&body),
        .timeout = link->timeout,
        .max_reply = LONGEST_REPLY,
        .stop = exchange->stop,
    };
    PDB_PUSH(arena, request.headers, PDB_STR("Content-Type: application/json"));
    if (link->token.len)
        PDB_PUSH(arena, request.headers,
                 pdb_format(arena, "Authorization: Bearer %.*s", PDB_FMT(link->token)));
    return pdb_http(arena, &request, out, err);
}

static enum pdb_status converse(const struct cli_link *link, struct pdb_arena *arena,
                                struct pdb_arena *scratch, struct cli_exchange *exchange,
                                struct pdb_error *err)
{
    struct pdb_http_reply reply;
    struct pdb_error failure = {0};
    enum pdb_status status = post(link, scratch, exchange, &reply, err);
    exchange->unanswered = reply.sent;
    if (status != PDB_OK)
        return status == PDB_STOPPED ? status : pdb_error_prefix(err, "%s", link->url);
    if (reply.status == 200) {
        if (cli_read_message(arena, reply.body, exchange->code_reply, exchange->reply, err))
            return pdb_error_prefix(err, "%s: the reply is cut short, or not from profdb",
                                    link->url);
        return PDB_OK;
    }
    if (cli_read_message(scratch, reply.body, cli_code_failure, &failure, err) == PDB_OK) {
        exchange->unanswered = false;
        *err = failure;
        bool of_its_machine = failure.status == PDB_STOPPED || failure.status == PDB_NO_MEMORY;
        return of_its_machine ? pdb_error_prefix(err, "%s", link->url) : failure.status;
    }
    struct pdb_str refusal = refusal_in(scratch, reply.body);
    exchange->unanswered = reply.status >= 500 && !refusal.len; /* a gateway gave up */
    explain_refusal(link, scratch, &reply, refusal, err);
    return pdb_error_prefix(err, "%s", link->url);
}

enum pdb_status cli_link_exchange(const struct cli_link *link, struct pdb_arena *arena,
                                  struct cli_exchange *exchange, struct pdb_error *err)
{
    struct pdb_arena *scratch = pdb_arena_child(arena);
    enum pdb_status status = converse(link, arena, scratch, exchange, err);
    pdb_arena_free(scratch);
    return status;
}
