/* cli/client/whole_profiles.h: the local client's `remove` and `export`; see client.h. */
#ifndef CLI_CLIENT_WHOLE_PROFILES_H
#define CLI_CLIENT_WHOLE_PROFILES_H

#include "cli/client/client.h"

enum pdb_status cli_remove_from(struct pdb_store *store, struct pdb_arena *arena,
                                const struct pdb_selector *selector, bool confirmed,
                                struct cli_listener listener, struct cli_removal *out,
                                struct pdb_error *err);
enum pdb_status cli_export_from(struct pdb_store *store, struct pdb_arena *arena,
                                const struct pdb_selector *selector, struct cli_listener listener,
                                struct pdb_export *export, struct pdb_error *err);

#endif
