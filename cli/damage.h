/* cli/damage.h: LMDB trusts its file, so a damaged one can raise a signal or trip an assertion. */
#ifndef CLI_DAMAGE_H
#define CLI_DAMAGE_H

#include "cli/command.h"

/* From now on, those end the process with a message and CLI_EXIT_FAILED. Call it before opening the
 * database. */
void cli_watch_for_damage(const struct cli_call *call);

#endif
