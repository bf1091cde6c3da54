/* cli/client/destination.h: a second database, beside the one that --db names. */
#ifndef CLI_CLIENT_DESTINATION_H
#define CLI_CLIENT_DESTINATION_H

#include "cli/client/client.h"
#include "cli/common/command.h"

/* --dest-token-file */
extern const struct cli_option cli_destination_options[];

/* Opens both: that of --db to read, and `name` to write, creating it if need be. It refuses two
 * names that show themselves to be of one database. Each gets only the credentials that are meant
 * for it, and the environment then holds those of the destination. */
enum pdb_status cli_connect_both(const struct cli_call *call, const char *name,
                                 struct cli_client **source, struct cli_client **destination,
                                 struct pdb_error *err);

#endif
