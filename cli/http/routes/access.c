#include "cli/http/routes/access.h"

#include <arpa/inet.h>

#include "db/base/hash.h"
#include "db/text/base64.h"
#include "db/text/scan.h"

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

/* Browsers do not keep the cookies of two ports apart, so the name does. */
static const char *cookie_name(const struct http_request *request)
{
    uint32_t host = (uint32_t)pdb_hash(http_header(request, "Host"), 0);
    return pdb_format(request->arena, "profdb-%08x=", host).ptr;
}

/* Several servers under one host, each with its path, may each have set one. */
static enum http_role session_role(const struct http_request *request, bool end)
{
    struct pdb_str rest = http_header(request, "Cookie"), cookie;
    const char *name = cookie_name(request);
    enum http_role role = HTTP_STRANGER;
    while (role == HTTP_STRANGER && pdb_str_next(&rest, ';', &cookie)) {
        cookie = pdb_str_trim(cookie);
        if (pdb_take_prefix(&cookie, name))
            role = http_session_find(request->server->sessions, cookie, end);
    }
    return role;
}

static bool has_login(const struct http_request *request)
{
    return http_header(request, "Authorization").len > 0;
}

/* A session counts only without Authorization, so that it never passes for a Bearer token. */
static enum http_role role_of(const struct http_request *request)
{
    const struct http_config *config = &request->server->config;
    struct pdb_str offered = offered_token(request);
    if (!has_tokens(config) || http_is_secret(offered, config->token))
        return HTTP_WRITER;
    if (http_is_secret(offered, config->read_token))
        return HTTP_READER;
    return has_login(request) ? HTTP_STRANGER : session_role(request, false);
}

/* What is deleted is gone, so being able to connect is not enough. Nor is a session or the Basic
 * password, which a browser adds to the requests of any page that is let in. */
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
    if (kind == HTTP_OPEN)
        return PDB_OK;
    request->role = role_of(request);
    if (request->role == HTTP_WRITER)
        return kind == HTTP_DELETE ? check_deleting(request, err) : PDB_OK;
    if (request->role == HTTP_READER)
        return kind == HTTP_LOOK || kind == HTTP_QUERY
                   ? PDB_OK
                   : http_refuse(request, 403, err, "this token can only read");
    /* Basic would make a browser put up its own password box, in place of our page. */
    bool browser = http_wants_page(request) || http_header(request, "X-Requested-With").len > 0;
    http_reply_header(
        request, "WWW-Authenticate",
        pdb_format(request->arena, "%s realm=\"profdb\"", browser ? "Bearer" : "Basic"));
    return http_refuse(request, 401, err, "%s",
                       offered_token(request).len > 0
                           ? "the token is wrong"
                           : "a token is needed, as a Bearer token or as the Basic password");
}

/* With no Path, a cookie holds for the folder of the route, and so under any prefix. A frame in
 * another site gets cookies of its own only if they are marked so. */
static void set_cookie(struct http_request *request, struct pdb_str key)
{
    const char *reach = http_parameter(request, "framed").len > 0 ? "None; Secure; Partitioned"
                        : pdb_str_starts(http_header(request, "Origin"), "https:") ? "Lax; Secure"
                                                                                   : "Lax";
    http_reply_header(request, "Set-Cookie",
                      pdb_format(request->arena, "%s%s; HttpOnly; SameSite=%s%s",
                                 cookie_name(request), key.ptr, reach,
                                 key.len ? "" : "; Max-Age=0"));
}

enum pdb_status http_session(struct http_request *request, struct pdb_error *err)
{
    const struct http_config *config = &request->server->config;
    bool signs_in = pdb_str_is(request->method, "POST") && has_tokens(config) && has_login(request);
    struct pdb_str key;
    if (signs_in) {
        PDB_TRY(
            http_session_begin(request->server->sessions, request->role, request->work, &key, err));
        set_cookie(request, key);
    }
    bool signed_in = signs_in || (has_tokens(config) && !has_login(request));
    bool writes = request->role == HTTP_WRITER && !config->read_only;
    http_reply_header(request, "Cache-Control", PDB_STR("no-store"));
    http_reply(request, "application/json",
               pdb_format(request->work, "{\"signed_in\": %s, \"writes\": %s%s}\n",
                          signed_in ? "true" : "false", writes ? "true" : "false",
                          cli_has_sources(&config->sources) ? ", \"source\": true" : ""));
    return PDB_OK;
}

enum pdb_status http_sign_out(struct http_request *request, struct pdb_error *err)
{
    (void)err;
    session_role(request, true);
    set_cookie(request, PDB_STR(""));
    request->response.status = 204;
    return PDB_OK;
}
