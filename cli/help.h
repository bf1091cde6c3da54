/* cli/help.h: the command table, as help for people. Each result is also a C string. */
#ifndef CLI_HELP_H
#define CLI_HELP_H

#include "cli/common/command.h"

extern const char cli_tagline[];
/* What each exit status means. */
extern const char *const cli_exit_meanings[CLI_EXIT_INCONCLUSIVE + 1];

/* "profdb diff [OPTIONS] BASE NEW [STAGES]" */
struct pdb_str cli_usage(struct pdb_arena *arena, const struct cli_command *command);
/* "-o, --output FILE" */
struct pdb_str cli_option_synopsis(struct pdb_arena *arena, const struct cli_option *option);
/* Its help, and its choices if it has any. */
struct pdb_str cli_option_help(struct pdb_arena *arena, const struct cli_option *option);
/* The values that an option allows, joined by `separator`. */
struct pdb_str cli_option_choices(struct pdb_arena *arena, const struct cli_option *option,
                                  const char *separator);
/* A NULL command gives the overview. */
struct pdb_str cli_help_text(const struct cli_call *call, const struct cli_command *command);

#endif
