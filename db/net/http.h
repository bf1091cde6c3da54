/* db/net/http.h: one HTTP or HTTPS request. Safe on any thread.
 *
 * libcurl is loaded by the first call. It heeds $http_proxy, $https_proxy and $no_proxy.
 * Certificates are always checked, against $SSL_CERT_FILE if that is set. A request and its headers
 * reach only the scheme, host and port that the caller names. */
#ifndef PDB_NET_HTTP_H
#define PDB_NET_HTTP_H

#include "db/base/stop.h"

/* Keeps connections open from one request to the next. A request that finds it in use goes without.
 */
struct pdb_http_session;

struct pdb_http_request {
    const char *url;
    struct pdb_strs headers; /* each "Name: value", and a C string */
    struct pdb_str body;     /* to POST; with a NULL `ptr`, the request is a GET */
    int64_t timeout;         /* for all of it */
    size_t max_reply;        /* bytes of the reply's body, once decompressed */
    const struct pdb_stop *stop;
    unsigned redirects; /* how many to follow, of those that stay on the same server */
    /* If set, it is asked before each piece of the reply is kept, and may refuse it. */
    enum pdb_status (*make_room)(void *context, size_t bytes, struct pdb_error *err);
    void *context;
    struct pdb_http_session *session; /* or NULL; for pdb_http() alone */
};

struct pdb_http_reply {
    long status;
    struct pdb_str body;
    struct pdb_str location; /* where a redirect points */
    bool sent;               /* set on failure too: the server may have acted on the request */
    const char *fault;       /* the kind of a failure: "connection", "timeout", "tls" or "size" */
};

/* Succeeds on a whole reply of any status. Fails with PDB_IO, PDB_LIMIT or PDB_STOPPED, and a
 * message that names the cause; the caller adds the URL. */
enum pdb_status pdb_http(struct pdb_arena *arena, const struct pdb_http_request *request,
                         struct pdb_http_reply *out, struct pdb_error *err);

/* It lasts as long as `arena`. */
enum pdb_status pdb_http_session_new(struct pdb_arena *arena, struct pdb_http_session **out,
                                     struct pdb_error *err);

#endif
