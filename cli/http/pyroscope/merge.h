/* cli/http/pyroscope/merge.h: requests for stacks, run as `tree` statements. Sums are raw, also for
 * gauges, and a selector that matches nothing gives an empty answer. */
#ifndef PDB_CLI_PYROSCOPE_MERGE_H
#define PDB_CLI_PYROSCOPE_MERGE_H

#include "cli/http/pyroscope/flame.h"
#include "cli/http/request.h"

/* `right` is NULL, except for a diff. */
enum pdb_status pyroscope_merge_flame(struct http_request *request, const Wire__StacksRequest *left,
                                      const Wire__StacksRequest *right, struct flame *out,
                                      struct pdb_error *err);
/* With stored names, lines and inlining. */
enum pdb_status pyroscope_merge_pprof(struct http_request *request, const Wire__StacksRequest *ask,
                                      Pprof__Profile **out, struct pdb_error *err);

#endif
