#include "cli/http/routes/access.h"

#include <arpa/inet.h>

#include "db/text/base64.h"

static bool has_tokens(const struct http_config *config)
{
    return config->token.len > 0 || config->read_token.len > 0;
}

static bool is_listed(const struct pdb_strs *list, struct pdb_str name)
{
    for (size_t i = 0; i < list->count; i++)
        if (pdb_str_is(list->at[i], "*") || http_same_text(list->at[i], name))
            return true;
    return false;
}

/* The Host header in lower case, without its port or brackets. */
static struct pdb_str host_name(struct pdb_arena *arena, struct pdb_str host)
{
    bool bracketed = pdb_str_starts(host, "[");
    struct pdb_buf name = {.arena = arena};
    for (size_t i = bracketed; i < host.len && host.ptr[i] != (bracketed ? ']' : ':'); i++) {
        char c = host.ptr[i];
        pdb_buf_char(&name, c >= 'A' && c <= 'Z' ? (char)(c - 'A' + 'a') : c);
    }
    return pdb_buf_view(&name);
}

/* Whether the name is one that no outside site can own, and so point at this server. */
static bool is_private_name(struct pdb_str name, bool loopback)
{
    struct in6_addr address;
    if (inet_pton(AF_INET, name.ptr, &address) == 1 || inet_pton(AF_INET6, name.ptr, &address) == 1)
        return true;
    if (name.len == 0 || pdb_str_is(name, "localhost") || pdb_str_ends(name, ".localhost"))
        return true;
    return !loopback && (!pdb_str_contains(name, ".") || pdb_str_ends(name, ".local") ||
                         pdb_str_ends(name, ".internal") || pdb_str_ends(name, ".svc"));
}

/* A site that points its own name at this server (DNS rebinding) passes for the same origin, and
 * only Host gives it away. It has no token, so with tokens a name is checked only on request. */
static enum pdb_status check_host(struct http_request *request, struct pdb_error *err)
{
    const struct http_config *config = &request->server->config;
    if (has_tokens(config) && config->hosts.count == 0)
        return PDB_OK;
    struct pdb_str name = host_name(request->arena, http_header(request, "Host"));
    if (is_private_name(name, config->loopback) || is_listed(&config->hosts, name))
        return PDB_OK;
    return http_refuse(request, 403, err,
                       "this server does not answer to the name '%s'; allow it with --allow-host",
                       name.ptr);
}

/* Where "host:port" starts in a URL; past its end if there is none. */
static size_t authority_start(struct pdb_str url)
{
    const char *mark = strstr(url.ptr, "://");
    return mark ? (size_t)(mark - url.ptr) + 3 : url.len;
}

static bool is_own_origin(const struct http_request *request, struct pdb_str origin)
{
    /* A proxy may have rewritten Host, but no page can set Sec-Fetch-Site. */
    if (pdb_str_is(http_header(request, "Sec-Fetch-Site"), "same-origin"))
        return true;
    struct pdb_str authority = pdb_str_slice(origin, authority_start(origin), origin.len);
    return authority.len > 0 && http_same_text(authority, http_header(request, "Host"));
}

/* Browsers send no Origin for an <img>, <script> or <iframe>. Following a link is no embedding. */
static bool is_embedded_elsewhere(const struct http_request *request)
{
    struct pdb_str site = http_header(request, "Sec-Fetch-Site");
    return (pdb_str_is(site, "cross-site") || pdb_str_is(site, "same-site")) &&
           !pdb_str_is(http_header(request, "Sec-Fetch-Dest"), "document");
}

static struct pdb_str referring_origin(const struct http_request *request)
{
    struct pdb_str url = http_header(request, "Referer");
    size_t start = authority_start(url);
    return pdb_str_slice(url, 0, start + strcspn(url.ptr + start, "/"));
}

enum pdb_status http_check_site(struct http_request *request, struct pdb_error *err)
{
    PDB_TRY(check_host(request, err));
    struct pdb_str origin = http_header(request, "Origin");
    if (origin.len > 0 ? is_own_origin(request, origin) : !is_embedded_elsewhere(request))
        return PDB_OK;
    struct pdb_str site = origin.len > 0 ? origin : referring_origin(request);
    if (!is_listed(&request->server->config.origins, site))
        return http_refuse(request, 403, err,
                           "pages from '%.*s' may not use this server; allow them with "
                           "--allow-origin",
                           PDB_FMT(site));
    if (origin.len > 0) {
        http_reply_header(request, "Access-Control-Allow-Origin", origin);
        http_reply_header(request, "Vary", PDB_STR("Origin"));
    }
    return PDB_OK;
}

bool http_answer_preflight(struct http_request *request)
{
    if (!pdb_str_is(request->method, "OPTIONS") ||
        http_header(request, "Access-Control-Request-Method").len == 0)
        return false;
    request->response.status = 204;
    http_reply_header(request, "Access-Control-Allow-Methods", PDB_STR("GET, POST"));
    http_reply_header(request, "Access-Control-Allow-Headers",
                      PDB_STR("Authorization, Content-Type, Content-Encoding, "
                              "Connect-Protocol-Version, Connect-Timeout-Ms"));
    http_reply_header(request, "Access-Control-Max-Age", PDB_STR("600"));
    return true;
}

/* The Bearer token or the Basic password; empty if there is neither. */
static struct pdb_str offered_token(const struct http_request *request)
{
    struct pdb_str rest = http_header(request, "Authorization"), scheme, user, login;
    pdb_str_next(&rest, ' ', &scheme);
    if (http_same_text(scheme, PDB_STR("Bearer")))
        return pdb_str_trim(rest);
    if (http_same_text(scheme, PDB_STR("Basic")) &&
        pdb_base64_decode(request->arena, pdb_str_trim(rest), &login) &&
        pdb_str_next(&login, ':', &user))
        return login;
    return PDB_STR("");
}

/* The time this takes depends only on the length of `offered`. */
static bool is_token(struct pdb_str offered, struct pdb_str token)
{
    if (token.len == 0)
        return false;
    volatile size_t difference = offered.len ^ token.len;
    for (size_t i = 0; i < offered.len; i++)
        difference |= (uint8_t)(offered.ptr[i] ^ token.ptr[i % token.len]);
    return difference == 0;
}

/* What is deleted is gone, so being able to connect is not enough. Nor is the Basic password, which
 * a browser adds to the requests of any page that is let in. */
static enum pdb_status check_deleting(struct http_request *request, struct pdb_error *err)
{
    struct pdb_str rest = http_header(request, "Authorization"), scheme;
    pdb_str_next(&rest, ' ', &scheme);
    if (!has_tokens(&request->server->config))
        return http_refuse(request, 403, err,
                           "only a server that was started with --token-file deletes; or delete on "
                           "its machine, with the database's folder as --db");
    if (!http_same_text(scheme, PDB_STR("Bearer")))
        return http_refuse(request, 403, err, "deleting needs the token as a Bearer token");
    return PDB_OK;
}

enum pdb_status http_check_token(struct http_request *request, enum http_kind kind,
                                 struct pdb_error *err)
{
    const struct http_config *config = &request->server->config;
    if (kind == HTTP_OPEN)
        return PDB_OK;
    struct pdb_str offered = offered_token(request);
    if (!has_tokens(config) || is_token(offered, config->token))
        return kind == HTTP_DELETE ? check_deleting(request, err) : PDB_OK;
    if (is_token(offered, config->read_token))
        return kind == HTTP_LOOK || kind == HTTP_QUERY
                   ? PDB_OK
                   : http_refuse(request, 403, err, "this token can only read");
    /* This makes a browser ask for a password. */
    http_reply_header(request, "WWW-Authenticate", PDB_STR("Basic realm=\"profdb\""));
    return http_refuse(request, 401, err, "%s",
                       offered.len > 0
                           ? "the token is wrong"
                           : "a token is needed, as a Bearer token or as the Basic password");
}
