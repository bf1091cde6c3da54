#include "db/lmdb/upkeep/export.h"

#include "cli/commands/upkeep.h"
#include "cli/common/args.h"
#include "cli/common/io.h"
#include "cli/common/progress.h"
#include "db/text/units.h"
#include "db/text/utf8.h"

static void show_progress(void *bar, size_t done, size_t total)
{
    cli_progress_show(bar, done, total, (double)done / (double)total);
}

static enum pdb_status choose(struct pdb_arena *arena, struct pdb_txn *snapshot,
                              const struct pdb_selector *selector, struct pdb_entries *out,
                              struct pdb_error *err)
{
    enum pdb_status status = cli_select_whole(arena, snapshot, selector, false, out, err);
    if (status == PDB_CORRUPT)
        return pdb_error_prefix(err, "only an export with no selector can go on");
    if (status == PDB_OK && !out->count)
        return pdb_fail(err, PDB_NO_MATCH, "the selector matches no profile");
    return status;
}

static struct pdb_str report(struct pdb_arena *arena, const struct pdb_export *export, bool json)
{
    struct pdb_buf out = {.arena = arena};
    if (json)
        pdb_buf_printf(&out, "{\"profiles\": %zu, \"bytes\": %zu", export->profiles, export->bytes);
    cli_put_damage(&out, &export->damage, json);
    if (json)
        pdb_buf_text(&out, "}\n");
    else
        pdb_buf_printf(&out, "exported %s (%s) to %s\n",
                       pdb_plural(arena, export->profiles, "profile").ptr,
                       cli_bytes_text(arena, export->bytes),
                       pdb_printable(arena, pdb_str_of(export->folder)).ptr);
    return pdb_buf_view(&out);
}

static enum pdb_status run(struct cli_call *call, struct pdb_error *err)
{
    bool json = cli_report_is_json(call);
    struct cli_progress bar = cli_progress_start("profiles");
    struct pdb_export export = {call->operands.at[0], .progress = show_progress, .context = &bar};
    struct pdb_selector selector;
    struct pdb_entries chosen;
    struct pdb_store *store;
    struct pdb_txn *snapshot;
    if (call->operands.count > 1) {
        PDB_TRY(cli_read_selector(call, call->operands.at[1], &selector, err));
        export.chosen = &chosen;
    }
    PDB_TRY(cli_open_store(call, PDB_OPEN_READ, &store, err));
    struct pdb_arena *reading = pdb_arena_child(call->arena);
    PDB_TRY(pdb_snapshot(reading, store, &snapshot, err));
    if (export.chosen)
        PDB_TRY(choose(reading, snapshot, &selector, &chosen, err));
    enum pdb_status status = pdb_export(reading, snapshot, &export, err);
    cli_progress_clear(&bar);
    PDB_TRY(status);
    struct pdb_str text = report(call->arena, &export, json);
    pdb_arena_free(reading); /* the output may block, and a snapshot pins space */
    PDB_TRY(cli_print(text, err));
    if (!export.damage.count)
        return PDB_OK;
    return pdb_fail(err, PDB_CORRUPT, "the database %s is damaged: what is whole was exported",
                    cli_db_name(call));
}

const struct cli_command cli_export_command = {
    .name = "export",
    .operands = "DIR [SELECTOR]",
    .min_operands = 1,
    .max_operands = 2,
    .summary = "write profiles out as pprof files",
    .description =
        "Writes every profile, or those that the selector picks, to DIR/DAY/TIME-ID.pb.gz with "
        "its labels and its time. Any pprof tool reads the files, and ingest reads them back to "
        "the same answers.\n"
        "From a damaged database it saves what is whole and names the rest, and the exit status "
        "is 1.",
    .examples = "profdb export saved '{arm=\"base\"}'\n"
                "profdb --db fresh ingest saved",
    .options = {cli_report_options, cli_selector_options},
    .run = run,
};
