#include "cli/commands/upkeep.h"
#include "cli/common/io.h"
#include "db/text/units.h"
#include "db/text/utf8.h"

static enum pdb_status run(struct cli_call *call, struct pdb_error *err)
{
    bool json = cli_report_is_json(call);
    struct pdb_arena *arena = call->arena;
    const char *folder = call->operands.at[0];
    struct pdb_store *store;
    struct pdb_copied copied;
    PDB_TRY(cli_open_store(call, PDB_OPEN_READ, &store, err));
    PDB_TRY(store->upkeep->backup(arena, store, folder, &copied, err));
    if (json)
        return cli_print(cli_copied_json(arena, &copied), err);
    return cli_print(pdb_format(arena, "copied %s (%s) to %s, and verified the copy\n",
                                pdb_plural(arena, copied.profiles, "profile").ptr,
                                cli_bytes_text(arena, copied.bytes_after),
                                pdb_printable(arena, pdb_str_of(folder)).ptr),
                     err);
}

const struct cli_command cli_backup_command = {
    .name = "backup",
    .operands = "DIR",
    .min_operands = 1,
    .max_operands = 1,
    .summary = "copy the database, even while it is being written",
    .description =
        "Copies the database as it is at one moment into a new or empty folder, and verifies the "
        "copy. Others may go on reading and writing.\n"
        "The copy is a compact database: use it with --db, or move it into place to restore.\n"
        "It is local: --db must be a folder.",
    .examples = "profdb backup monday\n"
                "profdb --db monday stats",
    .options = {cli_report_options},
    .run = run,
};
