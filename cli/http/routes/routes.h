/* cli/http/routes/routes.h: the table of routes, and the steps that every request takes. */
#ifndef PDB_HTTP_ROUTES_ROUTES_H
#define PDB_HTTP_ROUTES_ROUTES_H

#include "cli/http/server/request.h"

enum http_method { HTTP_GET = 1, HTTP_POST = 2 };

enum { HTTP_MAX_QUERY_BODY = 1 << 20 };

/* Which token a route needs, and which limits hold for it. */
enum http_kind {
    HTTP_OPEN,   /* no token */
    HTTP_LOOK,   /* either token; costs next to nothing */
    HTTP_QUERY,  /* either token; takes a place among the queries */
    HTTP_CHANGE, /* the full token; costs next to nothing */
    HTTP_WRITE,  /* the full token; may have a large body */
};

struct http_route {
    const char *path; /* a pattern, if it has a "*" */
    unsigned methods;
    enum http_kind kind;
    bool pyroscope; /* errors take Connect's form, not ours */
    http_handler *handler;
};

/* NULL past the end of the table. */
const struct http_route *http_route_at(size_t index);
size_t http_route_index(const struct http_route *route);

/* Once the headers are in: finds the route and decides whether the body is wanted. It may answer
 * there and then, by setting `response.status`. */
enum pdb_status http_admit(struct http_request *request, struct pdb_error *err);
/* Whether the body may grow to `size` bytes. */
enum pdb_status http_check_body(struct http_request *request, uint64_t size, struct pdb_error *err);
/* Once the body is in: runs the handler, and leaves the answer in `request->arena`. */
enum pdb_status http_handle(struct http_request *request, struct pdb_error *err);

#endif
