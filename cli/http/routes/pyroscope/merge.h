/* cli/http/routes/pyroscope/merge.h: requests for stacks, run as `tree` statements. Sums are raw,
 * also for gauges, and a selector that matches nothing gives an empty answer. */
#ifndef PDB_HTTP_ROUTES_PYROSCOPE_MERGE_H
#define PDB_HTTP_ROUTES_PYROSCOPE_MERGE_H

#include "cli/http/routes/pyroscope/flame.h"
#include "cli/http/server/request.h"

/* `right` is NULL, except for a diff. */
enum pdb_status pyroscope_merge_flame(struct http_request *request, const Wire__StacksRequest *left,
                                      const Wire__StacksRequest *right, struct flame *out,
                                      struct pdb_error *err);
/* With stored names, lines and inlining. */
enum pdb_status pyroscope_merge_pprof(struct http_request *request, const Wire__StacksRequest *ask,
                                      Pprof__Profile **out, struct pdb_error *err);

#endif
