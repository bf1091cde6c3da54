/* cli/client/remote.h: the client of a running `profdb serve`. Parsing, reading files and rendering
 * stay here; the server selects, sums and judges. */
#ifndef CLI_CLIENT_REMOTE_H
#define CLI_CLIENT_REMOTE_H

#include "cli/client/client.h"
#include "cli/common/command.h"

/* It lasts as long as the call, and is for one thread at a time. */
enum pdb_status cli_remote_client(const struct cli_call *call, struct cli_client **out,
                                  struct pdb_error *err);

#endif
