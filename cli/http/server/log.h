/* cli/http/server/log.h: the server's log, on standard error. Safe on any thread. */
#ifndef PDB_HTTP_SERVER_LOG_H
#define PDB_HTTP_SERVER_LOG_H

#include "cli/http/server/request.h"

/* Call it before any thread starts. */
void http_log_start(void);
/* One line, after the time. What is not printable is spelt out, so a client cannot forge a line. */
void http_log(struct pdb_arena *arena, const char *format, ...) PDB_PRINTF(2, 3);
/* Leaves out the headers and the query string, which may hold secrets. `reason` may be NULL. */
void http_log_request(const struct http_request *request, struct pdb_str peer, int64_t elapsed,
                      const char *reason);

#endif
