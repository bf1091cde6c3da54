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

/* So that a database that cannot be written fails before a long run. It is closed again, as the
 * commands must not inherit its files. The default one is not made yet: after a failure it would be
 * litter in the user's checkout. */
enum pdb_status cli_try_writing(struct cli_client *client, struct pdb_error *err);

#endif
