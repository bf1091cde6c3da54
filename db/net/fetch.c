#include "db/net/fetch.h"

#include <stdlib.h>

#include "db/net/url.h"

enum { REDIRECTS = 5, EXCERPT_BYTES = 120, SNIFFED_BYTES = 512, LONGEST_PROFILE = 86400 };

/* Go answers only once it has profiled for `seconds`. */
static int64_t time_asked_for(const char *url)
{
    struct pdb_url parts = pdb_url_parts(url);
    long seconds = pdb_str_ends(parts.path, "/pprof/profile") ? 30 : 0;
    for (struct pdb_str pair; pdb_str_next(&parts.query, '&', &pair);)
        if (pdb_str_starts(pair, "seconds="))
            seconds = strtol(pair.ptr + strlen("seconds="), NULL, 10);
    return PDB_MIN(PDB_MAX(seconds, 0), LONGEST_PROFILE) * PDB_SECOND;
}

struct pdb_http_request pdb_fetch_request(struct pdb_arena *arena, const char *url,
                                          const struct pdb_fetch *fetch)
{
    struct pdb_http_request request = {
        .url = url,
        .timeout = PDB_MIN(fetch->timeout, INT64_MAX / 2) + time_asked_for(url),
        .max_reply = fetch->limit,
        .redirects = REDIRECTS,
    };
    if (fetch->token.len)
        PDB_PUSH(arena, request.headers,
                 pdb_format(arena, "Authorization: Bearer %.*s", PDB_FMT(fetch->token)));
    return request;
}

/* A server may quote the request that it turns away. */
static bool holds_token(const struct pdb_fetch *fetch, struct pdb_str text)
{
    return fetch->token.len && text.len &&
           memmem(text.ptr, text.len, fetch->token.ptr, fetch->token.len);
}

struct pdb_str pdb_fetch_excerpt(const struct pdb_fetch *fetch, struct pdb_str body)
{
    struct pdb_str rest = pdb_str_trim(body), line = {0};
    pdb_str_next(&rest, '\n', &line);
    if (holds_token(fetch, line) || pdb_str_starts(line, "<"))
        return PDB_STR("");
    line = pdb_str_trim(pdb_str_slice(line, 0, PDB_MIN(line.len, EXCERPT_BYTES)));
    for (size_t i = 0; i < line.len; i++)
        if ((unsigned char)line.ptr[i] < ' ')
            return PDB_STR("");
    return line;
}

/* Servers give profiles any Content-Type, and a folded stack may start with `<module>`. */
static bool is_web_page(struct pdb_arena *arena, struct pdb_str body)
{
    struct pdb_str head = pdb_str_trim(pdb_str_slice(body, 0, PDB_MIN(body.len, SNIFFED_BYTES)));
    const char *text = pdb_str_copy(arena, head).ptr;
    return *text == '<' && (strcasestr(text, "<html") || strcasestr(text, "<!doctype html"));
}

enum pdb_status pdb_fetch_check(struct pdb_arena *arena, const struct pdb_fetch *fetch,
                                struct pdb_http_reply *reply, struct pdb_error *err)
{
    if (reply->location.len) {
        reply->fault = "redirect";
        return pdb_fail(err, PDB_IO,
                        "it redirects to %s, which is not followed: only a few are, to the same "
                        "scheme, host and port",
                        holds_token(fetch, reply->location) ? "another URL" : reply->location.ptr);
    }
    if (reply->status != 200) {
        struct pdb_str said = pdb_fetch_excerpt(fetch, reply->body);
        const char *hint = fetch->token.len ? "; the token was refused" : "; it may need a token";
        reply->fault = "status";
        return pdb_fail(err, PDB_IO, "it answers HTTP %ld%s%.*s%s", reply->status,
                        said.len ? ": " : "", PDB_FMT(said),
                        reply->status == 401 || reply->status == 403 ? hint : "");
    }
    if (!is_web_page(arena, reply->body))
        return PDB_OK;
    reply->fault = "content";
    return pdb_fail(err, PDB_IO, "it answers with an HTML page, not a profile");
}
