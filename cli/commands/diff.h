/* cli/commands/diff.h: what `diff`, `check` and `ab` share. */
#ifndef CLI_COMMANDS_DIFF_H
#define CLI_COMMANDS_DIFF_H

#include "cli/common/runner.h"

/* Parses the operands from `first` on, as one text, into the stages of `statement`. */
enum pdb_status cli_parse_stages(struct cli_runner *runner, size_t first,
                                 struct pdb_statement *statement, struct pdb_error *err);
/* Refuses a view that gives no verdict. */
enum pdb_status cli_require_verdict(const struct pdb_statement *statement, struct pdb_error *err);
/* Runs the diff, and makes its verdict the exit status. */
enum pdb_status cli_run_check(struct cli_runner *runner, const struct pdb_statement *statement,
                              struct pdb_error *err);

#endif
