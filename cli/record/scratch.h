/* cli/record/scratch.h: temporary folders, and the output of commands, which is kept in them. */
#ifndef CLI_AB_SCRATCH_H
#define CLI_AB_SCRATCH_H

#include "cli/record/process.h"

/* A private folder, removed with all that it holds when `arena` ends. The path is absolute. */
enum pdb_status cli_scratch_folder(struct pdb_arena *arena, const char **out,
                                   struct pdb_error *err);
/* A process with no words yet, whose output goes to files in the folder `scratch`. */
struct cli_process cli_process_in(struct pdb_arena *arena, const char *scratch);

/* The end of what a command printed, since it may have printed gigabytes. A NUL follows. */
struct pdb_str cli_read_tail(struct pdb_arena *arena, const char *path);
/* Shows the last lines that its latest run printed, if any. */
void cli_show_last_output(struct pdb_arena *arena, const struct cli_process *process);

/* Runs one process, such as a build, and shows the end of its output if it fails. */
enum pdb_status cli_run_step(struct pdb_arena *arena, struct cli_process *process,
                             struct pdb_error *err);

#endif
