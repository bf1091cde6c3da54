/* cli/http/routes/otlp/otlp.h: OpenTelemetry's profiles over HTTP, in protobuf or JSON. */
#ifndef PDB_HTTP_ROUTES_OTLP_OTLP_H
#define PDB_HTTP_ROUTES_OTLP_OTLP_H

#include "cli/http/server/request.h"

http_handler otlp_export;

/* Makes a google.rpc.Status the answer, once its HTTP status is set. */
void otlp_reply_error(struct http_request *request, const struct pdb_error *err);

#endif
