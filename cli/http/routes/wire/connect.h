/* cli/http/routes/wire/connect.h: unary calls of the Connect protocol, in protobuf or JSON. */
#ifndef PDB_HTTP_ROUTES_WIRE_CONNECT_H
#define PDB_HTTP_ROUTES_WIRE_CONNECT_H

#include "cli/http/routes/wire/message.h"
#include "cli/http/server/request.h"

/* Decodes the body. `out` is the address of a pointer to the struct of `type`. */
enum pdb_status connect_read(struct http_request *request, const ProtobufCMessageDescriptor *type,
                             void *out, struct pdb_error *err);
/* Answers in the encoding of the request. */
enum pdb_status connect_reply(struct http_request *request, const ProtobufCMessage *message);

http_handler connect_unimplemented;

#endif
