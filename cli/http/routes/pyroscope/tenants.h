/* cli/http/routes/pyroscope/tenants.h: the header X-Scope-OrgID, which is stored as a label. It
 * keeps tenants' profiles apart, and is no control of access. */
#ifndef PDB_HTTP_ROUTES_PYROSCOPE_TENANTS_H
#define PDB_HTTP_ROUTES_PYROSCOPE_TENANTS_H

#include "cli/http/server/request.h"

/* No client's own label can take its place: those that start with "__" are dropped. */
#define PYROSCOPE_TENANT "__tenant_id__"

/* The values of that label that the header names, as in "a|b". None if there is no header. */
struct pdb_strs pyroscope_tenants(const struct http_request *request);
/* For a write, which may name one at most. */
enum pdb_status pyroscope_label_tenant(const struct http_request *request,
                                       struct pdb_labels *labels, struct pdb_error *err);
/* For a read. With no header it sees them all. */
void pyroscope_select_tenants(const struct http_request *request, struct pdb_selector *selector);

#endif
