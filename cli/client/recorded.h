/* cli/client/recorded.h: storing what a command has just recorded. */
#ifndef CLI_CLIENT_RECORDED_H
#define CLI_CLIENT_RECORDED_H

#include "cli/client/client.h"

/* Creates the database if need be, and stores the profiles. Then it stores the symbols that
 * `read->symbols` has for their unnamed frames. */
enum pdb_status cli_store_recorded(struct cli_client *client, struct pdb_arena *arena,
                                   const struct pdb_read_options *read,
                                   struct pdb_prepared *const *profiles, size_t count,
                                   struct pdb_error *err);

#endif
