/* cli/common/read_options.h: the options that say how files are read. */
#ifndef CLI_COMMON_READ_OPTIONS_H
#define CLI_COMMON_READ_OPTIONS_H

#include "cli/common/command.h"
#include "db/formats/format.h"

extern const struct cli_option cli_input_options[]; /* --input-format, --as and the like */
extern const struct cli_option cli_limit_options[]; /* --max-unpacked and the like */

/* Takes whichever of both groups were given. */
enum pdb_status cli_read_options(const struct cli_call *call, struct pdb_read_options *out,
                                 struct pdb_error *err);
/* How long to wait for a reply over HTTP: $PROFDB_TIMEOUT, or the default. */
enum pdb_status cli_read_timeout(int64_t *out, struct pdb_error *err);

#endif
