#include "cli/runner/terminal.h"

#include <sys/stat.h>
#include <unistd.h>

#include "cli/client/connect.h"
#include "cli/common/args.h"
#include "cli/common/io.h"
#include "cli/common/read_options.h"
#include "cli/common/report.h"
#include "query/files.h"

static const char *format_choice(size_t index)
{
    const struct pdb_renderer *renderer = pdb_renderer_at(index);
    return renderer ? renderer->name : NULL;
}

static const char *palette_choice(size_t index)
{
    static const char *const names[] = {"blue", "green"};
    return index < PDB_COUNT(names) ? names[index] : NULL;
}

const struct cli_option cli_result_options[] = {
    {"format", "NAME", "how to print results", .choice = format_choice},
    {"output", "FILE", "write there instead; the extension picks the format; may repeat", 'o'},
    {"type", "NAME", "the type for selectors that name none, such as alloc_space"},
    {"now", "TIME", "what relative times count from"},
    {"set", "NAME=VALUE", "bind $NAME to a value; may repeat"},
    {"source", "DIR", "the git checkout of the code, or SERVICE=DIR; may repeat"},
    {"palette", "NAME", "the colour of a decrease", .choice = palette_choice},
    {"colour-noise", NULL, "colour changes that are within noise too"},
    {"explain", NULL, "show every check, and each step of the query with its time"},
    {0},
};

const struct cli_option cli_verdict_options[] = {
    {"detectable", "PERCENT", "the rise that a pass must rule out; the default is 10"},
    {0},
};

static enum pdb_status print(struct cli_runner *runner, struct pdb_str bytes, struct pdb_error *err)
{
    (void)runner;
    return cli_print(bytes, err);
}

static void warn(struct cli_runner *runner, struct pdb_str warning)
{
    (void)runner;
    cli_warn("%.*s", PDB_FMT(warning));
}

/* Says on standard error what standard output, in its format or in its absence, does not. */
static void say_the_rest(const struct pdb_result *result, const struct pdb_renderer *printed)
{
    if (result->trust.summary.len && !cli_is_one_of(printed, "text json markdown"))
        cli_say("%.*s", PDB_FMT(result->trust.summary));
    for (size_t i = 0; i < result->steps.count && !cli_is_one_of(printed, "text json"); i++) {
        const struct pdb_step *step = &result->steps.at[i];
        cli_say("%-10s %8.1f ms  %.*s", step->name, (double)step->elapsed / PDB_MILLISECOND,
                PDB_FMT(step->detail));
    }
}

static const struct cli_audience terminal = {print, warn, say_the_rest, cli_reader_left};

static enum pdb_status plan_outputs(struct cli_runner *runner, struct pdb_error *err)
{
    struct cli_call *call = runner->call;
    const struct pdb_renderer *named = runner->named;
    struct pdb_strs paths = cli_values(call, "output");
    bool wants_screen = !paths.count, named_is_used = false;
    call->json_errors = named && strcmp(named->name, "json") == 0;
    for (size_t i = 0; i < paths.count; i++) {
        struct cli_output output = {.path = paths.at[i].ptr, .bytes.arena = call->arena};
        if (pdb_str_is(paths.at[i], "-")) {
            wants_screen = true;
            continue;
        }
        PDB_TRY(cli_renderer_for(call->arena, paths.at[i], named, &output.renderer, err));
        named_is_used |= output.renderer == named;
        PDB_PUSH(call->arena, runner->outputs, output);
    }
    if (wants_screen || (named && !named_is_used))
        runner->renderer = named ? named : pdb_renderer_named(PDB_STR("text"));
    return PDB_OK;
}

enum pdb_status cli_read_scope(const struct cli_call *call, struct pdb_scope *out,
                               struct pdb_error *err)
{
    struct pdb_strs values = cli_values(call, "set");
    *out = (struct pdb_scope){.arena = call->arena, .now = pdb_now_at(pdb_now())};
    PDB_TRY(cli_time(call, "now", out->now, &out->now, err));
    for (size_t i = 0; i < values.count; i++) {
        struct pdb_label pair;
        PDB_TRY(cli_pair("set", values.at[i], &pair, err));
        if (pdb_scope_bind(out, pair.name, pair.value, err) != PDB_OK)
            return pdb_error_prefix(err, "--set");
    }
    return PDB_OK;
}

enum pdb_status cli_renew_files(struct cli_runner *runner, struct pdb_arena *arena,
                                struct pdb_error *err)
{
    struct pdb_read_options read;
    PDB_TRY(cli_read_options(runner->call, &read, err));
    runner->engine.counting = read.counting;
    runner->engine.files = pdb_files_new(arena, &read);
    if (runner->client->remote)
        pdb_files_keep_uploads(runner->engine.files);
    return PDB_OK;
}

enum pdb_status cli_runner_start(struct cli_call *call, struct cli_runner *out,
                                 struct pdb_error *err)
{
    bool green = pdb_str_is(pdb_str_of(cli_value(call, "palette")), "green");
    *out = (struct cli_runner){
        .arena = call->arena,
        .audience = &terminal,
        .call = call,
        .named = pdb_renderer_named(pdb_str_of(cli_value(call, "format"))),
        .engine = {.type = pdb_str_of(cli_value(call, "type")),
                   .explain = cli_flag(call, "explain")},
        .render = {.colour = cli_wants_colour(STDOUT_FILENO),
                   .width = cli_terminal_width(STDOUT_FILENO),
                   .colour_noise = cli_flag(call, "colour-noise"),
                   .palette = green ? PDB_PALETTE_GREEN : PDB_PALETTE_BLUE},
    };
    PDB_TRY(plan_outputs(out, err));
    PDB_TRY(cli_read_scope(call, &out->scope, err));
    PDB_TRY(cli_number(call, "detectable", &out->engine.detectable_percent, err));
    PDB_TRY(cli_read_sources(call, &out->sources, err));
    out->sources.in_verdicts = true;
    PDB_TRY(cli_client_of(call, &out->client, err));
    return cli_renew_files(out, call->arena, err);
}

static enum pdb_status check_joins(const struct pdb_renderer *renderer, const char *name,
                                   size_t results, struct pdb_error *err)
{
    if (results < 2 || renderer->joins)
        return PDB_OK;
    return pdb_fail(err, PDB_BAD_QUERY,
                    "%s can hold one %s result, not %zu; end each statement with > \"FILE\"", name,
                    renderer->name, results);
}

static enum pdb_status check_folder(struct pdb_arena *arena, struct pdb_str path,
                                    struct pdb_error *err)
{
    int length = (int)(path.len - pdb_str_basename(path).len);
    struct stat folder;
    if (stat(pdb_format(arena, "%.*s.", length, path.ptr).ptr, &folder) != 0)
        return pdb_fail_errno(err, "cannot write %.*s", PDB_FMT(path));
    return PDB_OK;
}

enum pdb_status cli_check_destinations(const struct cli_runner *runner,
                                       const struct pdb_statement *statements, size_t count,
                                       struct pdb_error *err)
{
    struct pdb_arena *arena = runner->call->arena;
    size_t printed = 0;
    for (size_t i = 0; i < count; i++) {
        const struct pdb_renderer *renderer;
        if (!statements[i].redirect.len) {
            printed++;
            continue;
        }
        PDB_TRY(cli_redirect_renderer(runner, arena, statements[i].redirect, &renderer, err));
        PDB_TRY(check_folder(arena, statements[i].redirect, err));
    }
    for (size_t i = 0; i < runner->outputs.count; i++) {
        const struct cli_output *output = &runner->outputs.at[i];
        if (count == 0) /* most often an unset shell variable, which would empty the file */
            return pdb_fail(err, PDB_BAD_QUERY, "there is no statement to give %s a result",
                            output->path);
        PDB_TRY(check_joins(output->renderer, output->path, count, err));
        PDB_TRY(check_folder(arena, pdb_str_of(output->path), err));
    }
    if (!runner->renderer || !printed)
        return PDB_OK;
    if (runner->renderer->binary && isatty(STDOUT_FILENO))
        return pdb_fail(err, PDB_BAD_QUERY, "%s is not for a terminal; use -o FILE or a pipe",
                        runner->renderer->name);
    return check_joins(runner->renderer, "standard output", printed, err);
}

enum pdb_status cli_run_script(struct cli_runner *runner, const struct pdb_statement *statements,
                               size_t count, struct pdb_error *err)
{
    PDB_TRY(cli_check_destinations(runner, statements, count, err));
    PDB_TRY(cli_run_statements(runner, statements, count, err));
    if (runner->refused)
        runner->call->exit = CLI_EXIT_MISMATCH;
    return PDB_OK;
}
