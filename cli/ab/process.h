/* cli/ab/process.h: running a command so that nothing it starts outlives it. This takes over the
 * process's signals and children, so nothing else may run programs or threads meanwhile. */
#ifndef CLI_AB_PROCESS_H
#define CLI_AB_PROCESS_H

#include "db/base/str.h"

struct cli_process {
    const char *const *argv;
    const char *folder;          /* "" to stay here */
    const char *output, *errors; /* files for standard output and standard error */
    int64_t timeout;
    void (*tick)(void *context); /* called now and then while it runs */
    void *context;
};

/* Until `arena` ends, Ctrl-C and its kin no longer end this process: they fail the calls below. */
void cli_catch_interrupts(struct pdb_arena *arena);
enum pdb_status cli_check_interrupt(struct pdb_error *err);

/* Fails unless the command exits with 0 in time. */
enum pdb_status cli_run_process(struct pdb_arena *arena, const struct cli_process *process,
                                struct pdb_error *err);

#endif
