#include "cli/http/server/request.h"

#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

#include "db/text/number.h"
#include "db/text/units.h"

enum {
    MAX_PARAMETERS = 1024,
    /* No format spends less on a row, so the engine can refuse a huge result before building it. */
    LEAST_ROW_BYTES = 4,
    /* A table is laid out, and pprof is encoded, before any of it is written. */
    SCRATCH_TIMES = 8,
    LEAST_SCRATCH = 48 << 20,
};

bool http_same_text(struct pdb_str a, struct pdb_str b)
{
    return a.len == b.len && (a.len == 0 || strncasecmp(a.ptr, b.ptr, a.len) == 0);
}

static struct pdb_str first_value(const struct http_pairs *pairs, const char *name,
                                  bool (*same)(struct pdb_str, struct pdb_str))
{
    for (size_t i = 0; i < pairs->count; i++)
        if (same(pairs->at[i].name, pdb_str_of(name)))
            return pairs->at[i].value;
    return PDB_STR("");
}

struct pdb_str http_parameter(const struct http_request *request, const char *name)
{
    return first_value(&request->parameters, name, pdb_str_equal);
}

struct pdb_str http_header(const struct http_request *request, const char *name)
{
    return first_value(&request->headers, name, http_same_text);
}

bool http_content_is(const struct http_request *request, const char *media_type)
{
    struct pdb_str rest = http_header(request, "Content-Type"), type;
    return pdb_str_next(&rest, ';', &type) &&
           http_same_text(pdb_str_trim(type), pdb_str_of(media_type));
}

/* Java's client accepts HTML from anywhere, but only browsers ask for XHTML too. Over plain HTTP
 * they send no Sec-Fetch-Mode. */
bool http_wants_page(const struct http_request *request)
{
    bool for_programs = pdb_str_starts(request->path, "/api/") ||
                        pdb_str_is(request->path, "/metrics") ||
                        (request->route && request->route->dialect != HTTP_API);
    return pdb_str_contains(http_header(request, "Accept"),
                            for_programs ? "application/xhtml+xml" : "text/html");
}

struct pdb_str http_unescape(const struct http_request *request, struct pdb_str text, bool form)
{
    char *plain = (char *)pdb_str_copy(request->arena, text).ptr;
    for (char *plus = plain; form && (plus = strchr(plus, '+'));)
        *plus = ' ';
    return (struct pdb_str){plain, request->server->unescape(plain)};
}

enum pdb_status http_add_parameters(struct http_request *request, struct pdb_str form,
                                    struct pdb_error *err)
{
    struct pdb_str pair, name;
    if (form.len > 0 && memchr(form.ptr, '\0', form.len)) /* unescaping would end there */
        return pdb_fail(err, PDB_BAD_QUERY, "the form holds a NUL; write it as %%00");
    while (pdb_str_next(&form, '&', &pair)) {
        if (pair.len == 0)
            continue;
        if (request->parameters.count == MAX_PARAMETERS)
            return pdb_fail(err, PDB_BAD_QUERY, "there are over %d parameters", MAX_PARAMETERS);
        pdb_str_next(&pair, '=', &name);
        struct pdb_label parameter = {http_unescape(request, name, true),
                                      http_unescape(request, pair, true)};
        PDB_PUSH(request->arena, request->parameters, parameter);
    }
    return PDB_OK;
}

enum pdb_status http_count_parameter(const struct http_request *request, const char *name,
                                     int64_t *out, struct pdb_error *err)
{
    struct pdb_str text = http_parameter(request, name);
    if (text.len == 0)
        return PDB_OK;
    if (text.len > 18 || strspn(text.ptr, "0123456789") != text.len)
        return pdb_fail(err, PDB_BAD_QUERY, "%s must be a whole number, not '%s'", name, text.ptr);
    *out = strtoll(text.ptr, NULL, 10);
    return PDB_OK;
}

enum pdb_status http_number_parameter(const struct http_request *request, const char *name,
                                      double *out, struct pdb_error *err)
{
    struct pdb_str text = http_parameter(request, name);
    if (text.len == 0)
        return PDB_OK;
    *out = (double)pdb_parse_decimal(text);
    if (!(*out > 0))
        return pdb_fail(err, PDB_BAD_QUERY, "%s needs a number above 0, not '%s'", name, text.ptr);
    return PDB_OK;
}

enum pdb_status http_counting_parameter(const struct http_request *request, enum pdb_counting *out,
                                        struct pdb_error *err)
{
    struct pdb_str name = http_parameter(request, "counters");
    *out = pdb_counting_called(name);
    if (name.len > 0 && !*out)
        return pdb_fail(err, PDB_BAD_QUERY, "counters needs one-process or separate-runs, not '%s'",
                        name.ptr);
    return PDB_OK;
}

bool http_hold(struct http_request *request, size_t bytes)
{
    if (!http_budget_take(&request->server->held, request->held, bytes))
        return false;
    request->held += bytes;
    return true;
}

enum pdb_status http_check_body(struct http_request *request, uint64_t size, struct pdb_error *err)
{
    bool write = request->route->kind == HTTP_WRITE || request->route->takes_files;
    size_t limit = write ? request->server->config.max_body : HTTP_MAX_QUERY_BODY;
    if (size <= limit)
        return PDB_OK;
    return http_refuse(request, 413, err, "the body is over the limit of %s%s",
                       pdb_amount_text(request->arena, (double)limit, PDB_STR("bytes")).ptr,
                       write ? "; raise that with --max-body" : " for a query");
}

enum pdb_status http_check_result(const struct http_request *request, size_t size,
                                  struct pdb_error *err)
{
    const struct pdb_limit *limit = &request->server->config.result;
    return size <= limit->bytes ? PDB_OK : pdb_fail(err, PDB_LIMIT, "%s", limit->message);
}

static struct pdb_limit scratch_limit(const struct http_request *request)
{
    size_t result = request->server->config.result.bytes;
    return (struct pdb_limit){
        PDB_MIN(result, SIZE_MAX / 2 / SCRATCH_TIMES) * SCRATCH_TIMES + LEAST_SCRATCH,
        "the result is too large to lay out; ask for fewer rows, or raise --max-result"};
}

struct pdb_buf http_result_buffer(const struct http_request *request, struct pdb_arena *arena)
{
    return (struct pdb_buf){.arena = pdb_arena_limited(arena, scratch_limit(request)),
                            .limit = &request->server->config.result};
}

struct pdb_engine http_engine(const struct http_request *request, enum pdb_shape shape)
{
    return (struct pdb_engine){
        .store = request->server->store,
        .stop = request->stop,
        .shape = shape,
        .max_rows = request->server->config.result.bytes / LEAST_ROW_BYTES + 1,
        .max_parts = scratch_limit(request),
    };
}

void http_reply(struct http_request *request, const char *media_type, struct pdb_str body)
{
    request->response.media_type = media_type;
    request->response.body = body;
}

void http_reply_header(struct http_request *request, const char *name, struct pdb_str value)
{
    struct pdb_label header = {pdb_str_of(name), pdb_str_copy(request->arena, value)};
    PDB_PUSH(request->arena, request->response.headers, header);
}

enum pdb_status http_refuse(struct http_request *request, unsigned status, struct pdb_error *err,
                            const char *format, ...)
{
    char message[sizeof err->message];
    va_list args;
    va_start(args, format);
    vsnprintf(message, sizeof message, format, args);
    va_end(args);
    request->response.status = status;
    return pdb_fail(err, PDB_BAD_QUERY, "%s", message);
}
