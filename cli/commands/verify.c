#include "cli/commands/upkeep.h"
#include "cli/common/args.h"
#include "cli/common/io.h"
#include "db/text/units.h"

static void put_json(struct pdb_buf *out, const struct pdb_verified *found)
{
    pdb_buf_printf(out,
                   "{\"ok\": %s, \"profiles\": %zu, \"series\": %zu, \"trees\": %zu, "
                   "\"roll_ups\": %zu, \"records\": %zu",
                   found->damage.count ? "false" : "true", found->profiles, found->series,
                   found->trees, found->roll_ups, found->records);
    cli_put_damage(out, &found->damage, true);
    pdb_buf_text(out, "}\n");
}

static void put_text(struct pdb_buf *out, const struct pdb_verified *found)
{
    struct pdb_arena *arena = out->arena;
    cli_put_damage(out, &found->damage, false);
    pdb_buf_printf(out, "%s %s, %s series, %s and %s, in %s\n",
                   found->damage.count ? "checked" : "ok: checked",
                   pdb_plural(arena, found->profiles, "profile").ptr,
                   pdb_count_text(arena, found->series).ptr,
                   pdb_plural(arena, found->trees, "tree").ptr,
                   pdb_plural(arena, found->roll_ups, "roll-up").ptr,
                   pdb_plural(arena, found->records, "record").ptr);
}

static enum pdb_status run(struct cli_call *call, struct pdb_error *err)
{
    bool json = cli_report_is_json(call);
    struct pdb_buf out = {.arena = call->arena};
    struct pdb_store *store;
    struct pdb_verified found;
    PDB_TRY(cli_open_store(call, PDB_OPEN_READ, &store, err));
    PDB_TRY(store->upkeep->verify(call->arena, store, &found, err));
    (json ? put_json : put_text)(&out, &found);
    PDB_TRY(cli_print(pdb_buf_view(&out), err));
    if (!found.damage.count)
        return PDB_OK;
    return pdb_fail(err, PDB_CORRUPT,
                    "the database %s is damaged: restore a backup, or save what is whole with "
                    "`profdb export DIR`",
                    cli_db_name(call));
}

const struct cli_command cli_verify_command = {
    .name = "verify",
    .operands = "",
    .summary = "check the database for damage",
    .description =
        "Checks every checksum, that the indexes and trees agree with the profiles, and that each "
        "roll-up is the sum of its profiles. Others may go on reading and writing.\n"
        "It names what is damaged, and the exit status is then 1. It changes nothing.\n"
        "It is local: --db must be a folder, or ClickHouse.",
    .examples = "profdb verify",
    .options = {cli_report_options},
    .run = run,
};
