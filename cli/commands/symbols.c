#include <unistd.h>

#include "cli/commands/upkeep.h"
#include "cli/common/args.h"
#include "cli/common/io.h"
#include "cli/common/report.h"
#include "cli/runner/terminal.h"
#include "db/ingest/symbol_files.h"
#include "db/ingest/walk.h"
#include "db/symbols/elf/debuginfod.h"
#include "db/symbols/elf/extract.h"
#include "db/text/json_write.h"
#include "db/text/units.h"
#include "db/text/utf8.h"

/* One line, or one JSON object, for each build. */
struct report {
    struct cli_call *call;
    struct cli_client *client;
    bool json;
    size_t builds, failed, strays;
};

static enum pdb_status tell(struct report *report, const struct pdb_symbol_table *table,
                            const char *outcome, struct pdb_error *err)
{
    struct pdb_buf line = {.arena = report->call->arena};
    if (report->json) {
        pdb_buf_text(&line, report->builds ? ",\n  {\"build_id\": " : "[\n  {\"build_id\": ");
        pdb_put_json_string(&line, table->build_id);
        pdb_buf_text(&line, ", \"name\": ");
        pdb_put_json_string(&line, table->name);
        pdb_buf_printf(&line, ", \"detail\": \"%s\", \"outcome\": \"%s\"}",
                       pdb_detail_name(table->detail), outcome);
    } else {
        pdb_put_printable(&line, table->build_id);
        pdb_buf_text(&line, "  ");
        pdb_put_printable(&line, table->name);
        pdb_buf_printf(&line, ": %s, %s\n", pdb_detail_name(table->detail), outcome);
    }
    report->builds++;
    return cli_print(pdb_buf_view(&line), err);
}

static enum pdb_status store(void *context, const struct pdb_symbol_table *table,
                             struct pdb_error *err)
{
    struct report *report = context;
    bool changed;
    PDB_TRY(report->client->ops->open(report->client, PDB_OPEN_CREATE, err));
    if (report->client->ops->set_symbols(report->client, table->build_id, table, &changed, err) !=
        PDB_OK)
        return pdb_error_prefix(err, "the symbols of %.*s", PDB_FMT(table->name));
    return tell(report, table, changed ? "stored" : "already stored", err);
}

static enum pdb_status add_file(struct report *report, struct pdb_arena *arena,
                                const struct pdb_walk_entry *file, struct pdb_error *err)
{
    struct pdb_symbol_table table;
    struct pdb_error failure;
    enum pdb_status status = file->refusal
                                 ? pdb_fail(&failure, PDB_NOT_PROFILE, "%s", file->refusal)
                                 : pdb_read_symbol_file(arena, file->path, NULL, &table, &failure);
    if (status == PDB_OK)
        return store(report, &table, err);
    if (status == PDB_NOT_PROFILE && !file->named) {
        report->strays++;
        return PDB_OK;
    }
    report->failed++;
    cli_say("profdb: %s: %s", file->path, failure.message);
    return PDB_OK;
}

static enum pdb_status add_paths(struct report *report, struct pdb_error *err)
{
    struct cli_call *call = report->call;
    struct pdb_arena *scratch = pdb_arena_child(call->arena);
    struct pdb_walk files = {0};
    for (size_t i = 1; i < call->operands.count; i++)
        PDB_TRY(pdb_walk(call->arena, call->operands.at[i], NULL, &files, err));
    for (size_t i = 0; i < files.count; i++, pdb_arena_reset(scratch))
        PDB_TRY(add_file(report, scratch, &files.at[i], err));
    if (report->strays)
        cli_say("passed over %s: not ELF, or with no build id",
                pdb_plural(call->arena, report->strays, "other file").ptr);
    if (report->failed)
        call->exit = CLI_EXIT_FAILED;
    return report->builds || report->failed
               ? PDB_OK
               : pdb_fail(err, PDB_NO_MATCH, "found no program, library or debug file");
}

/* Statements of the view `unnamed` that together list every build, and those builds. */
struct missing {
    struct cli_runner runner;
    PDB_VEC(struct pdb_statement) statements;
    struct pdb_intern rows;
    struct pdb_wanted builds;
};

static struct pdb_str text_at(const struct pdb_result *result, const char *field, size_t row)
{
    return *pdb_result_field(result, field)->cells[row].text;
}

static struct pdb_selector of_type(struct pdb_arena *arena, struct pdb_selector selector,
                                   const struct pdb_result *types, size_t row)
{
    struct pdb_matcher type = {.label = PDB_STR("event_type")};
    struct pdb_buf name = {.arena = arena};
    pdb_buf_str(&name, text_at(types, "family", row));
    pdb_buf_char(&name, ':');
    pdb_buf_str(&name, text_at(types, "name", row));
    pdb_buf_char(&name, ':');
    pdb_buf_str(&name, text_at(types, "unit", row));
    PDB_PUSH(arena, type.patterns, (struct pdb_pattern){pdb_buf_view(&name)});
    selector.matchers.capacity = selector.matchers.count;
    selector.matchers.at =
        pdb_copy(arena, selector.matchers.at, selector.matchers.count, sizeof type);
    PDB_PUSH(arena, selector.matchers, type);
    return selector;
}

static enum pdb_status try_statement(struct missing *missing, struct pdb_statement statement,
                                     struct pdb_error *err)
{
    struct pdb_arena *arena = missing->runner.arena;
    struct pdb_result result;
    size_t known = missing->rows.keys.count;
    PDB_TRY(cli_result_of(&missing->runner, arena, &statement, &result, err));
    for (size_t row = 0; row < result.rows; row++) {
        struct pdb_frame frame = {.build_id = text_at(&result, "build_id", row)};
        pdb_intern(arena, &missing->rows,
                   frame.build_id.len ? frame.build_id : text_at(&result, "module", row));
        if (frame.build_id.len)
            pdb_want(arena, &missing->builds, &frame, 0);
    }
    if (!known) /* one with no rows stays only until there is a better */
        missing->statements.count = 0;
    if (!known || missing->rows.keys.count > known)
        PDB_PUSH(arena, missing->statements, statement);
    return PDB_OK;
}

/* Costs of different types cannot be added, so each is asked by itself. */
static enum pdb_status find_missing(struct cli_call *call, const char *text, struct missing *out,
                                    struct pdb_error *err)
{
    struct pdb_statement statement = {.view.kind = PDB_VIEW_TYPES};
    struct pdb_result types;
    PDB_TRY(cli_read_selector(call, text, &statement.sides[0], err));
    PDB_TRY(cli_result_of(&out->runner, call->arena, &statement, &types, err));
    statement.view.kind = PDB_VIEW_UNNAMED;
    if (types.rows < 2)
        return try_statement(out, statement, err);
    for (size_t row = 0; row < types.rows; row++) {
        struct pdb_statement typed = statement;
        typed.sides[0] = of_type(call->arena, statement.sides[0], &types, row);
        PDB_TRY(try_statement(out, typed, err));
    }
    return PDB_OK;
}

static void warn(void *report, const char *warning)
{
    ((struct report *)report)->call->exit = CLI_EXIT_FAILED;
    cli_warn("%s", warning);
}

static enum pdb_status fetch_missing(struct report *report, struct pdb_error *err)
{
    struct cli_call *call = report->call;
    struct missing missing = {0};
    if (!pdb_debuginfod_is_set())
        return pdb_fail(err, PDB_BAD_QUERY,
                        "symbols add needs a PATH, or $DEBUGINFOD_URLS to fetch what is missing");
    PDB_TRY(cli_runner_start(call, &missing.runner, err));
    PDB_TRY(report->client->ops->open(missing.runner.client = report->client, PDB_OPEN_WRITE, err));
    PDB_TRY(find_missing(call, "{}", &missing, err));
    PDB_TRY(pdb_search_symbols(call->arena, &(struct pdb_symbol_search){.debuginfod = true},
                               &missing.builds, (struct pdb_symbol_taker){store, warn, report},
                               err));
    cli_say("debuginfod gave %zu of %s", report->builds,
            pdb_plural(call->arena, missing.builds.ids.keys.count, "missing build").ptr);
    return PDB_OK;
}

static enum pdb_status add(struct report *report, struct pdb_error *err)
{
    return report->call->operands.count > 1 ? add_paths(report, err) : fetch_missing(report, err);
}

static enum pdb_status list(struct report *report, struct pdb_error *err)
{
    struct pdb_arena *scratch = pdb_arena_child(report->call->arena);
    struct pdb_strs builds;
    if (report->call->operands.count > 1)
        return pdb_fail(err, PDB_BAD_QUERY, "symbols list takes no more arguments");
    PDB_TRY(report->client->ops->open(report->client, PDB_OPEN_READ, err));
    PDB_TRY(report->client->ops->builds(report->client, report->call->arena, &builds, err));
    pdb_strs_sort_unique(&builds);
    for (size_t i = 0; i < builds.count; i++, pdb_arena_reset(scratch)) {
        struct pdb_symbol_table table;
        PDB_TRY(report->client->ops->symbols(report->client, scratch, builds.at[i], &table, err));
        if (table.build_id.len)
            PDB_TRY(tell(report, &table, "stored", err));
    }
    return PDB_OK;
}

/* It reads no table, so that a damaged one can be removed. */
static enum pdb_status remove_builds(struct report *report, struct pdb_error *err)
{
    struct cli_call *call = report->call;
    if (call->operands.count < 2)
        return pdb_fail(err, PDB_BAD_QUERY, "symbols remove needs a build id; see `symbols list`");
    PDB_TRY(report->client->ops->open(report->client, PDB_OPEN_WRITE, err));
    for (size_t i = 1; i < call->operands.count; i++) {
        const char *id = call->operands.at[i];
        bool found;
        PDB_TRY(
            report->client->ops->set_symbols(report->client, pdb_str_of(id), NULL, &found, err));
        if (!found)
            return pdb_fail(err, PDB_NO_MATCH, "no symbols of build %s are stored", id);
        cli_say("removed the symbols of build %s", id);
    }
    return PDB_OK;
}

static enum pdb_status show_missing(struct cli_call *call, struct pdb_error *err)
{
    struct missing missing = {0};
    if (call->operands.count > 2)
        return pdb_fail(err, PDB_BAD_QUERY, "symbols missing takes one selector, in quotes");
    PDB_TRY(cli_runner_start(call, &missing.runner, err));
    PDB_TRY(
        find_missing(call, call->operands.count > 1 ? call->operands.at[1] : "{}", &missing, err));
    return cli_run_script(&missing.runner, missing.statements.at, missing.statements.count, err);
}

static enum pdb_status pack(struct cli_call *call, struct pdb_error *err)
{
    struct pdb_symbol_table table;
    if (call->operands.count != 2)
        return pdb_fail(err, PDB_BAD_QUERY, "symbols pack takes one file");
    if (isatty(STDOUT_FILENO))
        return pdb_fail(err, PDB_BAD_QUERY,
                        "the output is binary; send it to a file, NAME" PDB_SYMBOLS_SUFFIX);
    const char *path = call->operands.at[1];
    if (strcmp(path, "-") == 0)
        PDB_TRY(pdb_extract_confined(call->arena, "/dev/stdin", &table, err));
    else if (pdb_read_symbol_file(call->arena, path, NULL, &table, err) != PDB_OK)
        return pdb_error_prefix(err, "%s", path);
    return cli_print(pdb_symbols_encode(call->arena, &table), err);
}

static enum pdb_status run(struct cli_call *call, struct pdb_error *err)
{
    static const struct {
        const char *name;
        enum pdb_status (*run)(struct report *report, struct pdb_error *err);
    } actions[] = {{"add", add}, {"list", list}, {"remove", remove_builds}};
    struct report report = {call, .json = cli_report_is_json(call)};
    const char *name = call->operands.at[0];
    if (strcmp(name, "missing") == 0)
        return show_missing(call, err);
    if (strcmp(name, "pack") == 0)
        return pack(call, err);
    for (size_t i = 0; i < PDB_COUNT(actions); i++) {
        if (strcmp(name, actions[i].name) != 0)
            continue;
        PDB_TRY(cli_client_of(call, &report.client, err));
        PDB_TRY(actions[i].run(&report, err));
        return report.json ? cli_print(report.builds ? PDB_STR("\n]\n") : PDB_STR("[]\n"), err)
                           : PDB_OK;
    }
    return pdb_fail(err, PDB_BAD_QUERY,
                    "symbols takes add, missing, list, remove or pack, not '%s'", name);
}

const struct cli_command cli_symbols_command = {
    .name = "symbols",
    .operands = "add|missing|list|remove|pack [ARGUMENT...]",
    .min_operands = 1,
    .max_operands = CLI_ANY_NUMBER,
    .summary = "name the frames of stripped programs",
    .description =
        "add PATH... stores the names, lines and inlining of ELF programs, libraries and debug "
        "files, or of "
        "all those in a folder. They name every profile of the same build id, whether it was "
        "stored before or comes later. With no PATH, it fetches what is missing from "
        "$DEBUGINFOD_URLS.\n"
        "missing [SELECTOR] lists the builds whose frames have no names, the costliest first. list "
        "shows the "
        "builds that have symbols, which stay until remove BUILD_ID... takes them away. pack FILE "
        "prints what add would store, for a server's /api/symbols.",
    .examples = "profdb symbols list",
    .options = {cli_report_options, cli_selector_options},
    .run = run,
};
