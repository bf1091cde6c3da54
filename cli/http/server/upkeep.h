/* cli/http/server/upkeep.h: work on the database that goes on in the background while it is served.
 */
#ifndef PDB_HTTP_SERVER_UPKEEP_H
#define PDB_HTTP_SERVER_UPKEEP_H

#include "cli/http/server/server.h"

/* Runs a round at once, and then one every few seconds, until `arena` ends. */
enum pdb_status http_upkeep_start(struct pdb_arena *arena, struct http_server *server,
                                  struct pdb_error *err);

/* Before a commit: if --max-size calls for removals, waits a little for them, so that uploads
 * cannot outrun those. For one thread at a time. */
void http_upkeep_await_room(struct pdb_arena *arena, struct http_server *server);

#endif
