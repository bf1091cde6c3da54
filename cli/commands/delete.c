#include "cli/commands/upkeep.h"
#include "cli/common/args.h"
#include "cli/common/io.h"
#include "cli/common/report.h"
#include "db/text/json_write.h"
#include "db/text/units.h"
#include "db/text/utf8.h"
#include "grammar/print.h"

enum { SERVICES_SHOWN = 10 };

static const struct cli_option options[] = {
    {"yes", NULL, "remove them; without it they are only counted"},
    {0},
};

static void put_json(struct pdb_buf *out, const struct pdb_selector *selector,
                     const struct cli_removal *found)
{
    pdb_buf_text(out, "{\"selector\": ");
    pdb_put_json_string(out, pdb_selector_text(out->arena, selector));
    pdb_buf_printf(out, ", \"profiles\": %zu, \"deleted\": %zu, \"sample_bytes\": %zu",
                   found->profiles, found->removed, found->bytes);
    cli_put_json_span(out, found->oldest, found->newest);
    pdb_buf_text(out, ", \"services\": [");
    for (size_t i = 0; i < found->services.count; i++) {
        pdb_buf_text(out, i ? ", " : "");
        pdb_put_json_string(out, found->services.at[i]);
    }
    pdb_buf_text(out, "]}\n");
}

static void put_text(struct pdb_buf *out, const struct cli_removal *found, bool confirmed)
{
    struct pdb_arena *arena = out->arena;
    pdb_buf_printf(out, "%s %s", confirmed ? "deleted" : "would delete",
                   pdb_plural(arena, confirmed ? found->removed : found->profiles, "profile").ptr);
    if (!found->profiles) {
        pdb_buf_text(out, ": nothing matches\n");
        return;
    }
    pdb_buf_printf(out, " (%s of samples) from %s to %s", cli_bytes_text(arena, found->bytes),
                   pdb_time_text(arena, pdb_time_floor(found->oldest, PDB_SECOND)).ptr,
                   pdb_time_text(arena, pdb_time_floor(found->newest, PDB_SECOND)).ptr);
    for (size_t i = 0; i < PDB_MIN(found->services.count, (size_t)SERVICES_SHOWN); i++) {
        pdb_buf_text(out, i ? ", " : ", of ");
        pdb_put_printable(out, found->services.at[i]);
    }
    if (found->services.count > SERVICES_SHOWN)
        pdb_buf_printf(out, " and %zu more", found->services.count - SERVICES_SHOWN);
    pdb_buf_text(out, confirmed ? "\n" : "\nnothing was removed; add --yes to go ahead\n");
}

static enum pdb_status run(struct cli_call *call, struct pdb_error *err)
{
    bool json = cli_report_is_json(call), confirmed = cli_flag(call, "yes");
    struct pdb_buf out = {.arena = call->arena};
    struct cli_client *client = NULL;
    struct pdb_selector selector;
    struct cli_removal found;
    PDB_TRY(cli_read_selector(call, call->operands.at[0], &selector, err));
    PDB_TRY(cli_connect(call, confirmed ? PDB_OPEN_WRITE : PDB_OPEN_READ, &client, err));
    PDB_TRY(client->ops->remove(client, call->arena, &selector, confirmed, cli_warnings_shown,
                                &found, err));
    if (json)
        put_json(&out, &selector, &found);
    else
        put_text(&out, &found, confirmed);
    PDB_TRY(cli_print(pdb_buf_view(&out), err));
    if (found.removed && client->ops->roll_up(client, err) != PDB_OK)
        cli_warn("the roll-ups were not rebuilt, which changes no answer: %s", err->message);
    return PDB_OK;
}

const struct cli_command cli_delete_command = {
    .name = "delete",
    .operands = "SELECTOR",
    .min_operands = 1,
    .max_operands = 1,
    .summary = "remove the profiles that a selector picks",
    .description =
        "Reports what the selector picks and, with --yes, removes it. It works on "
        "whole profiles: a selector that picks only some of a profile's samples or types is "
        "refused.\n"
        "A server deletes only if it has a token, and that is given.\n"
        "Later profiles reuse the space; compact gives it back to the file system.",
    .examples = "profdb delete '{timestamp<now-30d}'\n"
                "profdb delete '{service=\"shop\", arm=\"moved\"}' --yes",
    .options = {options, cli_report_options, cli_selector_options},
    .run = run,
};
