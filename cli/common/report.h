/* cli/common/report.h: messages on standard error. Names come from files and from the network, so
 * control characters in a message are shown as escapes. Each call writes whole lines at once, takes
 * nothing from the caller's arenas, and is safe on any thread. */
#ifndef CLI_COMMON_REPORT_H
#define CLI_COMMON_REPORT_H

#include "cli/common/command.h"

/* A line as it is given. */
void cli_say(const char *format, ...) PDB_PRINTF(1, 2);
/* "profdb: warning: ..." */
void cli_warn(const char *format, ...) PDB_PRINTF(1, 2);
/* "profdb: ...", with an excerpt and a caret if the error points into one of `sources`. */
void cli_print_error(const struct pdb_error *err, const struct pdb_source *sources, size_t count,
                     bool json);

enum cli_exit cli_exit_of(enum pdb_status status);

#endif
