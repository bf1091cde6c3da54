#include "cli/commands/upkeep.h"

#include "cli/common/args.h"
#include "cli/common/report.h"
#include "cli/runner/terminal.h"
#include "db/text/json_write.h"
#include "db/text/units.h"
#include "db/text/utf8.h"

static const char *format_choice(size_t index)
{
    static const char *const names[] = {"text", "json"};
    return index < PDB_COUNT(names) ? names[index] : NULL;
}

const struct cli_option cli_report_options[] = {
    {"format", "NAME", "how to print the report", .choice = format_choice},
    {0},
};

const struct cli_option cli_selector_options[] = {
    {"now", "TIME", "what relative times count from"},
    {"set", "NAME=VALUE", "bind $NAME to a value; may repeat"},
    {0},
};

bool cli_report_is_json(struct cli_call *call)
{
    call->json_errors = pdb_str_is(pdb_str_of(cli_value(call, "format")), "json");
    return call->json_errors;
}

enum pdb_status cli_read_selector(struct cli_call *call, const char *text, struct pdb_selector *out,
                                  struct pdb_error *err)
{
    struct pdb_scope scope;
    struct pdb_source source = {.text = pdb_str_of(text)};
    PDB_TRY(cli_read_scope(call, &scope, err));
    PDB_PUSH(call->arena, call->sources, source);
    PDB_TRY(pdb_parse_selector(call->arena, &scope, &source, out, err));
    if (!out->path.len)
        return PDB_OK;
    pdb_fail(err, PDB_BAD_QUERY, "%s works on the database, so its selector cannot name a file",
             call->command->name);
    return pdb_error_place(err, out->span.offset, out->span.length);
}

static void warn(void *context, struct pdb_str warning)
{
    (void)context;
    cli_warn("%.*s", PDB_FMT(warning));
}

const struct cli_listener cli_warnings_shown = {warn};

const char *cli_bytes_text(struct pdb_arena *arena, size_t bytes)
{
    return pdb_amount_text(arena, (double)bytes, PDB_STR("bytes")).ptr;
}

void cli_put_json_span(struct pdb_buf *out, int64_t oldest, int64_t newest)
{
    if (oldest == PDB_NO_TIME)
        pdb_buf_text(out, ", \"from\": null, \"to\": null");
    else
        pdb_buf_printf(out, ", \"from\": \"%s\", \"to\": \"%s\"",
                       pdb_time_text(out->arena, oldest).ptr,
                       pdb_time_text(out->arena, newest).ptr);
}

enum pdb_status cli_list_damage(struct pdb_arena *arena, struct pdb_strs *damage, const char *what,
                                const struct pdb_error *err)
{
    if (err->status != PDB_CORRUPT)
        return err->status;
    PDB_PUSH(arena, *damage, pdb_format(arena, "%s: %s", what, err->message));
    return PDB_OK;
}

void cli_put_damage(struct pdb_buf *out, const struct pdb_strs *damage, bool json)
{
    pdb_buf_text(out, json ? ", \"damage\": [" : "");
    for (size_t i = 0; i < damage->count; i++) {
        pdb_buf_text(out, !json ? "damaged: " : i ? ", " : "");
        (json ? pdb_put_json_string : pdb_put_printable)(out, damage->at[i]);
        pdb_buf_text(out, json ? "" : "\n");
    }
    pdb_buf_text(out, json ? "]" : "");
}

struct pdb_str cli_copied_json(struct pdb_arena *arena, const struct pdb_copied *copied)
{
    return pdb_format(arena, "{\"profiles\": %zu, \"bytes_before\": %zu, \"bytes_after\": %zu}\n",
                      copied->profiles, copied->bytes_before, copied->bytes_after);
}
