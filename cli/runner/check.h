/* cli/runner/check.h: what `diff`, `check` and `ab` share. */
#ifndef CLI_RUNNER_CHECK_H
#define CLI_RUNNER_CHECK_H

#include "cli/runner/terminal.h"

/* The call keeps the text, so that the engine's errors can point into it as well. */
const struct pdb_source *cli_add_source(struct cli_call *call, const char *name,
                                        struct pdb_str text);
/* Parses the operands from `first` on, as one text, into the stages of `statement`. */
enum pdb_status cli_parse_stages(struct cli_runner *runner, size_t first,
                                 struct pdb_statement *statement, struct pdb_error *err);
/* Refuses a view that gives no verdict. */
enum pdb_status cli_require_verdict(const struct pdb_statement *statement, struct pdb_error *err);
enum cli_exit cli_exit_of_verdict(enum pdb_verdict verdict);
/* Runs the diff, and makes its verdict the exit status. */
enum pdb_status cli_run_check(struct cli_runner *runner, const struct pdb_statement *statement,
                              struct pdb_error *err);

#endif
