/* cli/http/acceptor.h: a thread that accepts connections as there is room for them. Pyroscope's
 * SDKs do not retry a refusal, so in a burst the rest wait in the system's queue. */
#ifndef PDB_CLI_HTTP_ACCEPTOR_H
#define PDB_CLI_HTTP_ACCEPTOR_H

#include <sys/socket.h>

#include "cli/http/server/connections.h"

/* Takes over the socket, and returns once it is counted among the connections. */
typedef void http_adopter(void *context, int fd, const struct sockaddr *peer, socklen_t size);

/* Accepts from `fd` until `arena` ends, which shuts that down but leaves it open. */
enum pdb_status http_acceptor_start(struct pdb_arena *arena, int fd, struct http_connections *all,
                                    http_adopter *adopt, void *context, struct pdb_error *err);

#endif
