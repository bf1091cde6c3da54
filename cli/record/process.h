/* cli/record/process.h: running commands so that nothing they start outlives them. This takes over
 * the process's signals and children, so nothing else may run programs or threads meanwhile. */
#ifndef CLI_AB_PROCESS_H
#define CLI_AB_PROCESS_H

#include "db/base/str.h"

struct cli_words {
    const char **at;
    size_t count, capacity;
};

struct cli_process {
    struct cli_words argv;
    struct cli_words environment; /* NAME=VALUE, on top of ours */
    const char *folder;           /* NULL or "" to stay here */
    const char *output, *errors;  /* files for standard output and standard error */
    int64_t timeout;              /* 0 for none */

    /* Of the latest run. `cpu` includes the processes that it waited for. */
    int64_t started, elapsed, cpu;
    bool failed;
};

/* How processes are run. Zeroed, they are left to themselves. */
struct cli_pace {
    bool one_core; /* all on the same one */
    int64_t
        slowed_for; /* for this long, they are paused for all but 1 / CLI_SLOWDOWN of the time */
    void (*tick)(void *context); /* called now and then while they run */
    void *context;
};

enum { CLI_SLOWDOWN = 4 };

/* Appends the arguments up to a NULL. */
void cli_add_words(struct pdb_arena *arena, struct cli_words *words, ...) __attribute__((sentinel));

/* Until `arena` ends, Ctrl-C and its kin no longer end this process: they fail the calls below. */
void cli_catch_interrupts(struct pdb_arena *arena);
enum pdb_status cli_check_interrupt(struct pdb_error *err);

/* Starts them all, in order, and waits. Fails unless each exits with 0 in time: the first that does
 * not is marked `failed`, and the others are ended. `pace` may be NULL. */
enum pdb_status cli_run_processes(struct pdb_arena *arena, struct cli_process *const *processes,
                                  size_t count, const struct cli_pace *pace, struct pdb_error *err);

/* Runs one process as a shell would: with our terminal and standard streams, and leaving alone what
 * it leaves running. Interrupts reach all its processes, and a second Ctrl-C kills them. Of its
 * settings only `argv` and `environment` count. `status` is 128 + N after signal N. */
enum pdb_status cli_run_in_front(struct pdb_arena *arena, struct cli_process *process, int *status,
                                 struct pdb_error *err);

/* The file that running `name` would start, or NULL. */
const char *cli_find_program(struct pdb_arena *arena, const char *name);

#endif
