/* cli/common/command.h: what a command is, and what it is given. Parsing, help, the manual and
 * shell completion are all driven by these tables. A new command is one file and a row in
 * main.c. */
#ifndef CLI_COMMON_COMMAND_H
#define CLI_COMMON_COMMAND_H

#include "grammar/source.h"

enum cli_exit {
    CLI_EXIT_OK,
    CLI_EXIT_FAILED,
    CLI_EXIT_USAGE,
    CLI_EXIT_REGRESSED,
    CLI_EXIT_MISMATCH,
    CLI_EXIT_INCONCLUSIVE,
};

struct cli_option {
    const char *name;  /* without the dashes */
    const char *value; /* "N"; NULL for a switch. FILE and DIR are completed as paths */
    const char *help;  /* a phrase: lower case, no full stop */
    char letter;       /* the short form, or 0 */
    const char *(*choice)(size_t index); /* if set, the only values allowed; NULL ends them */
};

enum { CLI_OPTION_GROUPS = 4, CLI_ANY_NUMBER = -1 };

struct cli_call;

struct cli_command {
    const char *name;
    const char *operands; /* for the usage line: "BASE NEW [STAGES]" */
    int min_operands, max_operands;
    const char *summary;     /* a phrase for the list of commands */
    const char *description; /* paragraphs, one a line; they are wrapped when shown */
    const char *examples;    /* commands, one a line; may be NULL */
    /* Each array ends with a zeroed option. Every command also takes cli_global_options. */
    const struct cli_option *options[CLI_OPTION_GROUPS];
    /* main() prints a failure and exits by its status: PDB_BAD_QUERY is bad usage. */
    enum pdb_status (*run)(struct cli_call *call, struct pdb_error *err);
    bool long_lived; /* between pieces of work it gives memory back, and makes way for compact */
};

struct cli_given {
    const struct cli_option *option;
    const char *value; /* "" for a switch */
};

struct cli_call {
    struct pdb_arena *arena;                   /* lasts until the process ends */
    const struct cli_command *const *commands; /* all that there are, then NULL */
    const struct cli_command *command;
    PDB_VEC(const char *) operands;
    PDB_VEC(struct cli_given) given;

    /* The command may set these. */
    enum cli_exit exit;                 /* the status if it does not fail */
    PDB_VEC(struct pdb_source) sources; /* the texts that a placed error points into */
    bool json_errors;
};

extern const struct cli_option cli_global_options[];

/* Each gives NULL if there is none. */
const struct cli_command *cli_command_named(const struct cli_call *call, const char *name);
/* Option `index` of `command`, which may be NULL: its own, then the global ones of other names. */
const struct cli_option *cli_option_at(const struct cli_command *command, size_t index);
/* The error for a name that is no command. */
enum pdb_status cli_unknown_command(const struct cli_call *call, const char *name,
                                    struct pdb_error *err);

#endif
