#include "cli/commands/upkeep.h"
#include "cli/common/io.h"
#include "db/text/json_write.h"
#include "db/text/units.h"
#include "db/text/utf8.h"

enum { ROWS_SHOWN = 20 };

static size_t free_bytes(const struct pdb_survey *survey)
{
    return survey->file_bytes - PDB_MIN(survey->used_bytes, survey->file_bytes);
}

static void open_item(struct pdb_buf *out, size_t index, struct pdb_str name)
{
    pdb_buf_text(out, index ? ", {\"name\": " : "{\"name\": ");
    pdb_put_json_string(out, name);
}

static void put_json(struct pdb_buf *out, const struct pdb_survey *survey)
{
    pdb_buf_printf(out, "{\"profiles\": %zu, \"series\": %zu, \"trees\": %zu, \"roll_ups\": %zu",
                   survey->profiles, survey->series, survey->trees, survey->roll_ups);
    cli_put_json_span(out, survey->oldest, survey->newest);
    pdb_buf_printf(out, ", \"file_bytes\": %zu, \"used_bytes\": %zu, \"free_bytes\": %zu",
                   survey->file_bytes, survey->used_bytes, free_bytes(survey));
    pdb_buf_text(out, ", \"tables\": [");
    for (size_t i = 0; i < survey->tables.count; i++) {
        const struct pdb_space *table = &survey->tables.at[i];
        open_item(out, i, table->name);
        pdb_buf_printf(out, ", \"records\": %zu, \"bytes\": %zu}", table->records, table->bytes);
    }
    pdb_buf_text(out, "], \"services\": [");
    for (size_t i = 0; i < survey->services.count; i++) {
        const struct pdb_service_share *service = &survey->services.at[i];
        open_item(out, i, service->name);
        pdb_buf_printf(out,
                       ", \"profiles\": %zu, \"series\": %zu, \"sample_bytes\": %zu, "
                       "\"nodes\": %zu}",
                       service->profiles, service->series, service->sample_bytes, service->nodes);
    }
    pdb_buf_text(out, "], \"labels\": [");
    for (size_t i = 0; i < survey->labels.count; i++) {
        const struct pdb_label_share *label = &survey->labels.at[i];
        open_item(out, i, label->name);
        pdb_buf_printf(out, ", \"on\": \"%s\", \"values\": %zu, \"series\": %zu}",
                       label->on_samples ? "samples" : "profiles", label->values, label->series);
    }
    pdb_buf_text(out, "]}\n");
}

static void put_space(struct pdb_buf *out, const struct pdb_survey *survey, const char *name,
                      size_t bytes)
{
    pdb_buf_printf(out, "%10s %9.1f%%  %s\n", cli_bytes_text(out->arena, bytes),
                   100.0 * (double)bytes / (double)PDB_MAX(survey->file_bytes, 1), name);
}

static void put_spaces(struct pdb_buf *out, const struct pdb_survey *survey)
{
    pdb_buf_printf(out, "\n%10s %10s  %s\n", "size", "share", "part");
    for (size_t i = 0; i < survey->parts.count; i++)
        put_space(out, survey, pdb_printable(out->arena, survey->parts.at[i].name).ptr,
                  survey->parts.at[i].bytes);
    if (free_bytes(survey)) /* ClickHouse has no one file, and no such room */
        put_space(out, survey, "free for reuse", free_bytes(survey));
    put_space(out, survey, free_bytes(survey) ? "the file" : "in all", survey->file_bytes);
}

static void put_rest(struct pdb_buf *out, size_t count)
{
    if (count > ROWS_SHOWN)
        pdb_buf_printf(out, "and %zu more; --format json lists all\n", count - ROWS_SHOWN);
}

static void put_services(struct pdb_buf *out, const struct pdb_survey *survey)
{
    struct pdb_arena *arena = out->arena;
    pdb_buf_printf(out, "\n%10s %10s %10s %10s  %s\n", "samples", "tree nodes", "profiles",
                   "series", "service");
    for (size_t i = 0; i < PDB_MIN(survey->services.count, (size_t)ROWS_SHOWN); i++) {
        const struct pdb_service_share *service = &survey->services.at[i];
        pdb_buf_printf(
            out, "%10s %10s %10s %10s  %s\n", cli_bytes_text(arena, service->sample_bytes),
            pdb_count_text(arena, service->nodes).ptr, pdb_count_text(arena, service->profiles).ptr,
            pdb_count_text(arena, service->series).ptr,
            service->name.len ? pdb_printable(arena, service->name).ptr : "(none)");
    }
    put_rest(out, survey->services.count);
}

static void put_labels(struct pdb_buf *out, const struct pdb_survey *survey)
{
    struct pdb_arena *arena = out->arena;
    pdb_buf_printf(out, "\n%10s %10s %10s  %s\n", "values", "series", "on", "label");
    for (size_t i = 0; i < PDB_MIN(survey->labels.count, (size_t)ROWS_SHOWN); i++) {
        const struct pdb_label_share *label = &survey->labels.at[i];
        pdb_buf_printf(out, "%10s %10s %10s  %s\n", pdb_count_text(arena, label->values).ptr,
                       pdb_count_text(arena, label->series).ptr,
                       label->on_samples ? "samples" : "profiles",
                       pdb_printable(arena, label->name).ptr);
    }
    put_rest(out, survey->labels.count);
}

static void put_text(struct pdb_buf *out, const struct pdb_survey *survey)
{
    struct pdb_arena *arena = out->arena;
    pdb_buf_printf(out, "%s in %s series, with %s and %s\n",
                   pdb_plural(arena, survey->profiles, "profile").ptr,
                   pdb_count_text(arena, survey->series).ptr,
                   pdb_plural(arena, survey->trees, "tree").ptr,
                   pdb_plural(arena, survey->roll_ups, "roll-up").ptr);
    if (survey->oldest != PDB_NO_TIME)
        pdb_buf_printf(out, "from %s to %s\n",
                       pdb_time_text(arena, pdb_time_floor(survey->oldest, PDB_SECOND)).ptr,
                       pdb_time_text(arena, pdb_time_floor(survey->newest, PDB_SECOND)).ptr);
    put_spaces(out, survey);
    if (survey->services.count)
        put_services(out, survey);
    if (survey->labels.count)
        put_labels(out, survey);
}

static enum pdb_status run(struct cli_call *call, struct pdb_error *err)
{
    bool json = cli_report_is_json(call);
    struct pdb_buf out = {.arena = call->arena};
    struct cli_client *client = NULL;
    struct pdb_survey survey;
    PDB_TRY(cli_connect(call, PDB_OPEN_READ, &client, err));
    PDB_TRY(client->ops->survey(client, call->arena, &survey, err));
    (json ? put_json : put_text)(&out, &survey);
    return cli_print(pdb_buf_view(&out), err);
}

const struct cli_command cli_stats_command = {
    .name = "stats",
    .operands = "",
    .summary = "show what takes the space, and label cardinality",
    .description = "Shows what the database holds, how its file divides among parts and among "
                   "services, and how many values each label has.",
    .examples = "profdb stats",
    .options = {cli_report_options},
    .run = run,
};
