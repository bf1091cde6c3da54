/* cli/http/failure.h: an error as an HTTP status and a JSON body. */
#ifndef PDB_CLI_HTTP_FAILURE_H
#define PDB_CLI_HTTP_FAILURE_H

#include "cli/http/server/request.h"

/* Makes `err` the answer. A status chosen with http_refuse() stands. */
void http_reply_error(struct http_request *request, const struct pdb_error *err);

#endif
