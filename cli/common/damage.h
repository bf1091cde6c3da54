/* cli/common/damage.h: faults that a damaged database raises (db/store/fault.h), told from our
 * own. */
#ifndef CLI_COMMON_DAMAGE_H
#define CLI_COMMON_DAMAGE_H

#include "cli/common/command.h"

/* From now on, those end the process with a message and CLI_EXIT_FAILED; any other ends it by its
 * signal. Call it before opening the database. */
void cli_watch_for_damage(const struct cli_call *call);

#endif
