#include "cli/commands/upkeep.h"
#include "cli/common/io.h"

static enum pdb_status run(struct cli_call *call, struct pdb_error *err)
{
    bool json = cli_report_is_json(call);
    struct pdb_arena *arena = call->arena;
    struct pdb_store *store;
    struct pdb_copied copied;
    PDB_TRY(cli_open_store(call, PDB_OPEN_ALONE, &store, err));
    PDB_TRY(store->upkeep->compact(arena, store, &copied, err));
    if (json)
        return cli_print(cli_copied_json(arena, &copied), err);
    const char *before = cli_bytes_text(arena, copied.bytes_before);
    if (copied.bytes_after == copied.bytes_before)
        return cli_print(pdb_format(arena, "already compact at %s\n", before), err);
    return cli_print(pdb_format(arena, "compacted from %s to %s\n", before,
                                cli_bytes_text(arena, copied.bytes_after)),
                     err);
}

const struct cli_command cli_compact_command = {
    .name = "compact",
    .operands = "",
    .summary = "give unused space back to the file system",
    .description =
        "Writes the database afresh, verifies the copy, and puts it in the old file's place. It "
        "needs room for that copy. A failure at any point changes nothing.\n"
        "A server or a shell makes way: its requests wait until this is done, as do commands that "
        "start meanwhile. If another process is busy with the database, it gives up.\n"
        "It is local: --db must be a folder.",
    .examples = "profdb compact",
    .options = {cli_report_options},
    .run = run,
};
