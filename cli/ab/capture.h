/* cli/ab/capture.h: one run of a workload, and what it leaves. */
#ifndef CLI_AB_CAPTURE_H
#define CLI_AB_CAPTURE_H

#include "cli/ab/process.h"
#include "cli/ab/workload.h"
#include "db/formats/format.h"

struct cli_recorder {
    const struct cli_workload *workload;
    const struct pdb_read_options *read;
    struct cli_process process;
    const char *profile_path, *recording_path; /* $PROFILE, and where the profile will be */
};

struct cli_capture {
    struct pdb_profile profile;
    int64_t started, elapsed;
    struct pdb_str work; /* a number; empty if the workload counts none */
};

/* Makes a private temporary folder, which is removed when `arena` ends. The caller sets the
 * process's `tick`. */
enum pdb_status cli_recorder_start(struct pdb_arena *arena, const struct cli_workload *workload,
                                   const struct pdb_read_options *read, struct cli_recorder *out,
                                   struct pdb_error *err);
enum pdb_status cli_record(struct pdb_arena *arena, const struct cli_recorder *recorder,
                           enum pdb_side_index side, struct cli_capture *out,
                           struct pdb_error *err);
/* Shows the last lines that the last run printed, if any. */
void cli_show_last_output(struct pdb_arena *arena, const struct cli_recorder *recorder);

#endif
