/* cli/http/daemon.h: runs requests for libmicrohttpd, a thread for each connection. */
#ifndef PDB_CLI_HTTP_DAEMON_H
#define PDB_CLI_HTTP_DAEMON_H

#include "cli/http/server/server.h"

/* Accepted past --max-connections, so that they can be refused in words. Any more are closed. */
enum { HTTP_SURPLUS_CONNECTIONS = 64 };

struct http_daemon;

/* Serves on the listening socket `fd`, which stays the caller's, until `arena` ends. */
enum pdb_status http_daemon_start(struct pdb_arena *arena, struct http_server *server, int fd,
                                  struct http_daemon **out, struct pdb_error *err);
/* Accepts no more connections, and answers new requests on the open ones with 503. */
void http_daemon_close(struct http_daemon *daemon);

#endif
