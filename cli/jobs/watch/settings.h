/* cli/jobs/watch/settings.h: serve's options for watching. */
#ifndef CLI_JOBS_WATCH_SETTINGS_H
#define CLI_JOBS_WATCH_SETTINGS_H

#include "cli/common/command.h"

extern const struct cli_option watch_options[];

struct watch_settings {
    struct pdb_strs webhooks; /* C strings, and secret */
};

/* `*out` is NULL without --watch. */
enum pdb_status watch_read_settings(const struct cli_call *call, struct watch_settings **out,
                                    struct pdb_error *err);

#endif
