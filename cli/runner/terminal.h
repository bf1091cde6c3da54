/* cli/runner/terminal.h: the runner of a command: its options, standard output and files. */
#ifndef CLI_RUNNER_TERMINAL_H
#define CLI_RUNNER_TERMINAL_H

#include "cli/runner/runner.h"

/* --format, -o, --type, --now, --set, --palette, --colour-noise, --explain */
extern const struct cli_option cli_result_options[];
/* --detectable */
extern const struct cli_option cli_verdict_options[];

/* From --now and --set. */
enum pdb_status cli_read_scope(const struct cli_call *call, struct pdb_scope *out,
                               struct pdb_error *err);
/* Sets up from whichever options of this file and of read_options.h the call has. */
enum pdb_status cli_runner_start(struct cli_call *call, struct cli_runner *out,
                                 struct pdb_error *err);
/* Files that statements name are from now on read afresh, into `arena`. */
enum pdb_status cli_renew_files(struct cli_runner *runner, struct pdb_arena *arena,
                                struct pdb_error *err);

/* Refuses results that could not be delivered, before any time is spent on them. */
enum pdb_status cli_check_destinations(const struct cli_runner *runner,
                                       const struct pdb_statement *statements, size_t count,
                                       struct pdb_error *err);
/* Checks them, and runs them. A refused diff sets the exit status. */
enum pdb_status cli_run_script(struct cli_runner *runner, const struct pdb_statement *statements,
                               size_t count, struct pdb_error *err);

#endif
