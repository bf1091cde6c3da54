/* cli/client/connect.h: from --db to a client. */
#ifndef CLI_CLIENT_CONNECT_H
#define CLI_CLIENT_CONNECT_H

#include "cli/client/client.h"
#include "cli/common/command.h"

/* It lasts as long as the call, and is not yet open. */
enum pdb_status cli_client_of(const struct cli_call *call, struct cli_client **out,
                              struct pdb_error *err);
/* The same, and open. */
enum pdb_status cli_connect(const struct cli_call *call, enum pdb_open_mode mode,
                            struct cli_client **out, struct pdb_error *err);
/* For a command that works on the database's own files, and so refuses a server. */
enum pdb_status cli_connect_locally(const struct cli_call *call, enum pdb_open_mode mode,
                                    struct cli_client **out, struct pdb_error *err);
/* The store of that. */
enum pdb_status cli_open_store(const struct cli_call *call, enum pdb_open_mode mode,
                               struct pdb_store **out, struct pdb_error *err);

#endif
