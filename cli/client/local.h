/* cli/client/local.h: the client of a database that this process opens itself. */
#ifndef CLI_CLIENT_LOCAL_H
#define CLI_CLIENT_LOCAL_H

#include "cli/client/client.h"
#include "cli/common/command.h"

/* It lasts as long as the call, and may be shared by threads once it is open. */
struct cli_client *cli_local_client(const struct cli_call *call);
/* NULL until it is open. */
struct pdb_store *cli_local_store(struct cli_client *client);

#endif
