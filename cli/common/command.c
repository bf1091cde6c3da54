#include "cli/common/command.h"

#include "db/text/nearest.h"

const struct cli_option cli_global_options[] = {
    {"db", "DIR",
     "a folder, or the URL of a server or ClickHouse; default $PROFDB_DB, else .profdb"},
    {"token-file", "FILE", "the token for that server; default $PROFDB_TOKEN"},
    {"help", NULL, "show help", 'h'},
    {"version", NULL, "show the version"},
    {0},
};

const struct cli_command *cli_command_named(const struct cli_call *call, const char *name)
{
    const struct cli_command *const *command = call->commands;
    while (*command && strcmp((*command)->name, name) != 0)
        command++;
    return *command;
}

static const struct cli_option *own_option_at(const struct cli_command *command, size_t *index)
{
    for (size_t group = 0; command && group < CLI_OPTION_GROUPS; group++)
        for (const struct cli_option *option = command->options[group]; option && option->name;
             option++)
            if ((*index)-- == 0)
                return option;
    return NULL;
}

static bool has_own_option(const struct cli_command *command, const char *name)
{
    const struct cli_option *option;
    for (size_t i = 0; (option = own_option_at(command, &(size_t){i})); i++)
        if (strcmp(option->name, name) == 0)
            return true;
    return false;
}

const struct cli_option *cli_option_at(const struct cli_command *command, size_t index)
{
    const struct cli_option *option = own_option_at(command, &index);
    if (option)
        return option;
    for (option = cli_global_options; option->name; option++)
        if (!has_own_option(command, option->name) && index-- == 0)
            return option;
    return NULL;
}

enum pdb_status cli_unknown_command(const struct cli_call *call, const char *name,
                                    struct pdb_error *err)
{
    struct pdb_nearest nearest = {.word = pdb_str_of(name)};
    for (size_t i = 0; call->commands[i]; i++)
        pdb_nearest_offer(&nearest, pdb_str_of(call->commands[i]->name));
    if (pdb_nearest_is_close(&nearest))
        return pdb_fail(err, PDB_BAD_QUERY, "unknown command '%s'; did you mean '%.*s'?", name,
                        PDB_FMT(nearest.best));
    return pdb_fail(err, PDB_BAD_QUERY,
                    "unknown command '%s'; 'profdb --help' lists them, and 'profdb query' runs a "
                    "statement",
                    name);
}
