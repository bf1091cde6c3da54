/* The table of commands, and what they all share. */
#include <stdlib.h>

#include "cli/common/args.h"
#include "cli/common/damage.h"
#include "db/text/nearest.h"

/* In the order that help lists them. Each NAME is a `const struct cli_command cli_NAME_command`. */
/* clang-format off */
#define COMMANDS(ROW) \
    ROW(ingest)       \
    ROW(query)        \
    ROW(diff)         \
    ROW(check)        \
    ROW(ab)           \
    ROW(bench)        \
    ROW(shell)        \
    ROW(serve)        \
    ROW(delete)       \
    ROW(compact)      \
    ROW(backup)       \
    ROW(verify)       \
    ROW(stats)        \
    ROW(export)       \
    ROW(completion)   \
    ROW(manual)       \
    ROW(help)
/* clang-format on */

#define DECLARE(name) extern const struct cli_command cli_##name##_command;
#define ADDRESS(name) &cli_##name##_command,

COMMANDS(DECLARE)
static const struct cli_command *const commands[] = {COMMANDS(ADDRESS)};

const struct cli_option cli_global_options[] = {
    {"db", "DIR", "the database; default $PROFDB_DB, else .profdb"},
    {"help", NULL, "show help", 'h'},
    {"version", NULL, "show the version"},
    {0},
};

const struct cli_command *cli_command_at(size_t index)
{
    return index < PDB_COUNT(commands) ? commands[index] : NULL;
}

const struct cli_command *cli_command_named(const char *name)
{
    for (size_t i = 0; i < PDB_COUNT(commands); i++)
        if (strcmp(commands[i]->name, name) == 0)
            return commands[i];
    return NULL;
}

const struct cli_option *cli_option_at(const struct cli_command *command, size_t index)
{
    for (size_t group = command ? 0 : CLI_OPTION_GROUPS; group <= CLI_OPTION_GROUPS; group++) {
        const struct cli_option *option =
            group < CLI_OPTION_GROUPS ? command->options[group] : cli_global_options;
        for (; option && option->name; option++)
            if (index-- == 0)
                return option;
    }
    return NULL;
}

enum pdb_status cli_unknown_command(const char *name, struct pdb_error *err)
{
    struct pdb_nearest nearest = {.word = pdb_str_of(name)};
    for (size_t i = 0; i < PDB_COUNT(commands); i++)
        pdb_nearest_offer(&nearest, pdb_str_of(commands[i]->name));
    if (pdb_nearest_is_close(&nearest))
        return pdb_fail(err, PDB_BAD_QUERY, "unknown command '%s'; did you mean '%.*s'?", name,
                        PDB_FMT(nearest.best));
    return pdb_fail(err, PDB_BAD_QUERY,
                    "unknown command '%s'; 'profdb --help' lists them, and 'profdb query' runs a "
                    "statement",
                    name);
}

const char *cli_db_folder(const struct cli_call *call)
{
    const char *folder = cli_value(call, "db");
    if (!folder)
        folder = getenv("PROFDB_DB");
    return folder && *folder ? folder : ".profdb";
}

enum pdb_status cli_open_store(const struct cli_call *call, enum pdb_open_mode mode,
                               struct pdb_store **out, struct pdb_error *err)
{
    cli_watch_for_damage(call);
    PDB_TRY(pdb_store_open(call->arena, cli_db_folder(call), mode, out, err));
    return call->command->long_lived ? pdb_store_make_way(*out, err) : PDB_OK;
}
