/* cli/record/capture.h: the profile of one run of a command. It knows nothing of sides or rounds:
 * start a recorder, run its `process`, then call cli_capture(). */
#ifndef CLI_AB_CAPTURE_H
#define CLI_AB_CAPTURE_H

#include "cli/record/profilers.h"
#include "db/formats/format.h"
#include "db/text/regex.h"

struct cli_recorder {
    struct cli_process command; /* as it runs with no profiler around it */
    const struct cli_profiler *profiler;
    struct cli_subject subject; /* all but its `scratch` */
    struct pdb_regex *work;     /* finds a count in the output; may be NULL */
    const char *work_pattern;
    const struct pdb_read_options *read;
    bool covers_process; /* the profile is of all the CPU time of one process, and of no more */

    /* Set by cli_recorder_start(). */
    struct cli_process process;
    const char *recording; /* where the profile will be */
};

struct cli_capture {
    struct pdb_profile profile;
    struct pdb_str work; /* a number; empty if the recorder counts none */
};

/* $PROFILE, for a recorder whose files are in the folder `scratch`. */
const char *cli_profile_path(struct pdb_arena *arena, const char *scratch);
void cli_recorder_start(struct pdb_arena *arena, const char *scratch,
                        struct cli_recorder *recorder);
/* Then puts the profiler around its process. `self` needs none. */
enum pdb_status cli_recorder_wrap(struct pdb_arena *arena, struct cli_recorder *recorder,
                                  struct pdb_error *err);
/* Call it before each run, or one that writes nothing would pass with the profile of the last. */
enum pdb_status cli_recorder_clear(const struct cli_recorder *recorder, struct pdb_error *err);
/* Whether the latest run never got as far as the command, as when the profiler is not permitted. */
bool cli_recorder_refused(const struct cli_recorder *recorder);
/* Reads what the latest run left. */
enum pdb_status cli_capture(struct pdb_arena *arena, const struct cli_recorder *recorder,
                            struct cli_capture *out, struct pdb_error *err);

double cli_column_total(const struct pdb_profile *profile, const struct pdb_column *column);

#endif
