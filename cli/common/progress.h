/* cli/common/progress.h: a bar on standard error, with the rate and the time left. It is drawn only
 * on a terminal, and only once the work has lasted a moment. */
#ifndef CLI_COMMON_PROGRESS_H
#define CLI_COMMON_PROGRESS_H

#include "db/base/clock.h"

struct cli_progress {
    const char *noun; /* what is counted: "files" */
    bool enabled, visible;
    int64_t started, drawn;
};

struct cli_progress cli_progress_start(const char *noun);
/* `fraction` is the part of the work that is done, which need not be `done` over `total`. */
void cli_progress_show(struct cli_progress *bar, size_t done, size_t total, double fraction);
/* Call it before printing anything else, and at the end. */
void cli_progress_clear(struct cli_progress *bar);

#endif
