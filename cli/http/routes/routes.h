/* cli/http/routes/routes.h: the table of routes, and the steps that every request takes. */
#ifndef PDB_HTTP_ROUTES_ROUTES_H
#define PDB_HTTP_ROUTES_ROUTES_H

#include "cli/http/server/request.h"

extern const struct http_route http_routes[];
extern const size_t http_route_count;

/* Once the headers are in: finds the route and decides whether the body is wanted. It may answer
 * there and then, by setting `response.status`. */
enum pdb_status http_admit(struct http_request *request, struct pdb_error *err);
/* Once the body is in: runs the handler, and leaves the answer in `request->arena`. */
enum pdb_status http_handle(struct http_request *request, struct pdb_error *err);

#endif
