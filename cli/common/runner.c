#include "cli/common/runner.h"

#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/common/args.h"
#include "cli/common/io.h"
#include "cli/common/read_options.h"
#include "cli/common/report.h"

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
    {"palette", "NAME", "the colour of a decrease", .choice = palette_choice},
    {"colour-noise", NULL, "colour changes that are within noise too"},
    {"explain", NULL, "show each step of the query, and its time"},
    {0},
};

const struct cli_option cli_verdict_options[] = {
    {"detectable", "PERCENT", "the rise that a pass must rule out; the default is 10"},
    {0},
};

static const struct pdb_renderer *text_renderer(void)
{
    return pdb_renderer_named(PDB_STR("text"));
}

/* The extension picks the format. `named`, which may be NULL, serves where that says nothing or
 * only "text", as it does for folded stacks in a .txt file. */
static enum pdb_status renderer_for(struct pdb_arena *arena, struct pdb_str path,
                                    const struct pdb_renderer *named,
                                    const struct pdb_renderer **out, struct pdb_error *err)
{
    *out = pdb_renderer_for_path(path);
    if (named && (!*out || *out == text_renderer()))
        *out = named;
    if (!*out && !pdb_str_contains(pdb_str_basename(path), "."))
        *out = text_renderer();
    if (*out)
        return PDB_OK;
    struct pdb_buf known = {.arena = arena};
    for (size_t i = 0; pdb_renderer_at(i); i++)
        pdb_buf_printf(&known, " %s", pdb_renderer_at(i)->extensions);
    return pdb_fail(err, PDB_BAD_QUERY,
                    "cannot tell a format from the name '%.*s'; give --format, or end it in one "
                    "of%s",
                    PDB_FMT(path), known.ptr);
}

static enum pdb_status plan_outputs(struct cli_runner *runner, struct pdb_error *err)
{
    struct cli_call *call = runner->call;
    const struct pdb_renderer *named = pdb_renderer_named(pdb_str_of(cli_value(call, "format")));
    struct pdb_strs paths = cli_values(call, "output");
    bool wants_screen = !paths.count, named_is_used = false;
    call->json_errors = named && strcmp(named->name, "json") == 0;
    for (size_t i = 0; i < paths.count; i++) {
        struct cli_output output = {.path = paths.at[i].ptr, .bytes.arena = call->arena};
        if (pdb_str_is(paths.at[i], "-")) {
            wants_screen = true;
            continue;
        }
        PDB_TRY(renderer_for(call->arena, paths.at[i], named, &output.renderer, err));
        named_is_used |= output.renderer == named;
        PDB_PUSH(call->arena, runner->outputs, output);
    }
    if (wants_screen || (named && !named_is_used))
        runner->renderer = named ? named : text_renderer();
    return PDB_OK;
}

static enum pdb_status bind_parameters(struct cli_runner *runner, struct pdb_error *err)
{
    struct pdb_strs values = cli_values(runner->call, "set");
    for (size_t i = 0; i < values.count; i++) {
        struct pdb_label pair;
        PDB_TRY(cli_pair("set", values.at[i], &pair, err));
        if (pdb_scope_bind(&runner->scope, pair.name, pair.value, err) != PDB_OK)
            return pdb_error_prefix(err, "--set");
    }
    return PDB_OK;
}

enum pdb_status cli_runner_start(struct cli_call *call, struct cli_runner *out,
                                 struct pdb_error *err)
{
    bool green = pdb_str_is(pdb_str_of(cli_value(call, "palette")), "green");
    *out = (struct cli_runner){
        .call = call,
        .scope = {.arena = call->arena, .now = pdb_now()},
        .engine = {.type = pdb_str_of(cli_value(call, "type")),
                   .explain = cli_flag(call, "explain")},
        .render = {.colour = cli_wants_colour(STDOUT_FILENO),
                   .width = cli_terminal_width(STDOUT_FILENO),
                   .colour_noise = cli_flag(call, "colour-noise"),
                   .palette = green ? PDB_PALETTE_GREEN : PDB_PALETTE_BLUE},
    };
    PDB_TRY(plan_outputs(out, err));
    PDB_TRY(cli_time(call, "now", out->scope.now, &out->scope.now, err));
    PDB_TRY(bind_parameters(out, err));
    PDB_TRY(cli_number(call, "detectable", &out->engine.detectable_percent, err));
    struct pdb_read_options *read = PDB_NEW(call->arena, struct pdb_read_options);
    PDB_TRY(cli_read_options(call, read, err));
    out->engine.counting = read->counting;
    out->engine.files = pdb_files_new(call->arena, read);
    return PDB_OK;
}

enum pdb_status cli_runner_open_store(struct cli_runner *runner, struct pdb_error *err)
{
    if (runner->engine.store)
        return PDB_OK;
    return cli_open_store(runner->call, PDB_OPEN_READ, &runner->engine.store, err);
}

/* One statement on its way to several destinations. The engine runs once for each shape. */
struct delivery {
    struct cli_runner *runner;
    const struct pdb_statement *statement;
    struct pdb_arena *arena;
    struct pdb_buf *screen;
    struct pdb_result *results[PDB_SHAPE_RAW + 1];
    const struct pdb_result *first;
    struct pdb_strs warned;
};

static enum pdb_status result_for(struct delivery *delivery, enum pdb_shape shape,
                                  struct pdb_error *err)
{
    if (delivery->results[shape])
        return PDB_OK;
    struct pdb_result *result = PDB_NEW(delivery->arena, struct pdb_result);
    struct pdb_engine engine = delivery->runner->engine;
    engine.shape = shape;
    PDB_TRY(pdb_run(delivery->arena, &engine, delivery->statement, result, err));
    for (size_t i = 0; i < delivery->runner->warnings.count; i++)
        PDB_PUSH(delivery->arena, result->warnings, delivery->runner->warnings.at[i]);
    delivery->results[shape] = result;
    if (!delivery->first)
        delivery->first = result;
    for (size_t i = 0; i < result->warnings.count; i++) {
        if (pdb_strs_has(&delivery->warned, result->warnings.at[i]))
            continue;
        PDB_PUSH(delivery->arena, delivery->warned, result->warnings.at[i]);
        cli_warn("%.*s", PDB_FMT(result->warnings.at[i]));
    }
    return PDB_OK;
}

static enum pdb_status render(struct delivery *delivery, const struct pdb_renderer *renderer,
                              struct pdb_buf *out, struct pdb_error *err)
{
    struct pdb_render_options options = delivery->runner->render;
    struct pdb_buf bytes = {.arena = delivery->arena};
    if (out != delivery->screen) {
        options.colour = false;
        options.width = 0;
    }
    PDB_TRY(result_for(delivery, renderer->shape, err));
    /* JSON can be megabytes, and unlike the others it leaves no scratch in the buffer's arena. */
    bool direct = out == delivery->screen && strcmp(renderer->name, "json") == 0;
    PDB_TRY(
        renderer->render(delivery->results[renderer->shape], &options, direct ? out : &bytes, err));
    pdb_buf_str(out, pdb_buf_view(&bytes));
    return PDB_OK;
}

/* Text is only the default, so it does not stand in for an extension that is unknown. */
static enum pdb_status redirect_renderer(const struct cli_runner *runner, struct pdb_arena *arena,
                                         struct pdb_str path, const struct pdb_renderer **out,
                                         struct pdb_error *err)
{
    const struct pdb_renderer *named = runner->renderer;
    if (!named || named == text_renderer())
        named = pdb_renderer_named(pdb_str_of(cli_value(runner->call, "format")));
    return renderer_for(arena, path, named, out, err);
}

static enum pdb_status redirect(struct delivery *delivery, struct pdb_error *err)
{
    struct pdb_str path = pdb_str_copy(delivery->arena, delivery->statement->redirect);
    struct pdb_buf bytes = {.arena = delivery->arena};
    const struct pdb_renderer *renderer;
    PDB_TRY(redirect_renderer(delivery->runner, delivery->arena, path, &renderer, err));
    PDB_TRY(render(delivery, renderer, &bytes, err));
    return cli_write_file(delivery->arena, path.ptr, pdb_buf_view(&bytes), err);
}

static bool is_one_of(const struct pdb_renderer *renderer, const char *names)
{
    return renderer && strstr(names, renderer->name);
}

/* Says on standard error what standard output, in its format or in its absence, does not. */
static void say_the_rest(const struct delivery *delivery, const struct pdb_renderer *printed)
{
    const struct pdb_result *result = delivery->first;
    if (result->trust.summary.len && !is_one_of(printed, "text json markdown"))
        cli_say("%.*s", PDB_FMT(result->trust.summary));
    for (size_t i = 0; i < result->steps.count && !is_one_of(printed, "text json"); i++) {
        const struct pdb_step *step = &result->steps.at[i];
        cli_say("%-10s %8.1f ms  %.*s", step->name, (double)step->elapsed / PDB_MILLISECOND,
                PDB_FMT(step->detail));
    }
}

static enum pdb_status deliver(void *context, struct pdb_error *err)
{
    struct delivery *delivery = context;
    struct cli_runner *runner = delivery->runner;
    if (delivery->statement->redirect.len)
        PDB_TRY(redirect(delivery, err));
    else if (runner->renderer)
        PDB_TRY(render(delivery, runner->renderer, delivery->screen, err));
    for (size_t i = 0; i < runner->outputs.count; i++)
        PDB_TRY(
            render(delivery, runner->outputs.at[i].renderer, &runner->outputs.at[i].bytes, err));
    say_the_rest(delivery, delivery->statement->redirect.len ? NULL : runner->renderer);
    runner->verdict = delivery->first->trust.verdict;
    runner->refused |= delivery->first->refused;
    return PDB_OK;
}

static bool needs_store(const struct pdb_statement *statement)
{
    return !statement->sides[0].path.len || (statement->diff && !statement->sides[1].path.len);
}

/* A file's name without its quotes reads as a type. */
static enum pdb_status add_quote_hint(struct pdb_arena *arena,
                                      const struct pdb_statement *statement, struct pdb_error *err)
{
    for (size_t side = 0; side < PDB_SIDES; side++) {
        const char *type = pdb_str_copy(arena, statement->sides[side].type).ptr;
        if (strchr(type, '.') && access(type, F_OK) == 0)
            return pdb_error_prefix(err, "to read the file, write \"%s\" in quotes", type);
    }
    return err->status;
}

enum pdb_status cli_run_statement(struct cli_runner *runner, const struct pdb_statement *statement,
                                  struct pdb_buf *screen, struct pdb_error *err)
{
    if (needs_store(statement) && cli_runner_open_store(runner, err) != PDB_OK)
        return add_quote_hint(runner->call->arena, statement, err);
    struct delivery delivery = {.runner = runner,
                                .statement = statement,
                                .arena = pdb_arena_child(runner->call->arena),
                                .screen = screen};
    size_t shown = screen->len;
    enum pdb_status status = pdb_guard_until(runner->engine.stop, deliver, &delivery, err);
    if (status == PDB_NO_MEMORY || status == PDB_STOPPED) /* it may have stopped half way */
        screen->len = shown;
    pdb_arena_free(delivery.arena);
    return status == PDB_NO_MATCH ? add_quote_hint(runner->call->arena, statement, err) : status;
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
        PDB_TRY(redirect_renderer(runner, arena, statements[i].redirect, &renderer, err));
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
    struct cli_call *call = runner->call;
    struct pdb_buf screen = {.arena = call->arena};
    bool printed = false;
    PDB_TRY(cli_check_destinations(runner, statements, count, err));
    for (size_t i = 0; i < count; i++) {
        bool only_printed = !statements[i].redirect.len && !runner->outputs.count;
        if (i > 0 && only_printed && cli_reader_left())
            continue;
        screen.len = 0;
        if (printed && !statements[i].redirect.len && is_one_of(runner->renderer, "text markdown"))
            pdb_buf_char(&screen, '\n');
        PDB_TRY(cli_run_statement(runner, &statements[i], &screen, err));
        printed |= screen.len > 0;
        PDB_TRY(cli_print(pdb_buf_view(&screen), err));
    }
    for (size_t i = 0; i < runner->outputs.count; i++) {
        const struct cli_output *output = &runner->outputs.at[i];
        PDB_TRY(cli_write_file(call->arena, output->path, pdb_buf_view(&output->bytes), err));
    }
    if (runner->refused)
        call->exit = CLI_EXIT_MISMATCH;
    return PDB_OK;
}

enum cli_exit cli_exit_of_verdict(enum pdb_verdict verdict)
{
    switch (verdict) {
    case PDB_VERDICT_UNCHANGED:
    case PDB_VERDICT_MIXED:
    case PDB_VERDICT_IMPROVED:
        return CLI_EXIT_OK;
    case PDB_VERDICT_REGRESSED:
        return CLI_EXIT_REGRESSED;
    case PDB_VERDICT_MISMATCH:
    case PDB_VERDICT_COMPARISON:
        return CLI_EXIT_MISMATCH;
    default: /* a gate must not pass for want of a verdict */
        return CLI_EXIT_INCONCLUSIVE;
    }
}
