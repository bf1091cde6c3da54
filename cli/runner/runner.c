#include "cli/runner/runner.h"

#include <unistd.h>

#include "cli/common/io.h"

static const struct pdb_renderer *text_renderer(void)
{
    return pdb_renderer_named(PDB_STR("text"));
}

enum pdb_status cli_renderer_for(struct pdb_arena *arena, struct pdb_str path,
                                 const struct pdb_renderer *named, const struct pdb_renderer **out,
                                 struct pdb_error *err)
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

/* Text is only the default, so it does not stand in for an extension that is unknown. */
enum pdb_status cli_redirect_renderer(const struct cli_runner *runner, struct pdb_arena *arena,
                                      struct pdb_str path, const struct pdb_renderer **out,
                                      struct pdb_error *err)
{
    const struct pdb_renderer *named = runner->renderer;
    if (!named || named == text_renderer())
        named = runner->named;
    return cli_renderer_for(arena, path, named, out, err);
}

bool cli_is_one_of(const struct pdb_renderer *renderer, const char *names)
{
    return renderer && strstr(names, renderer->name);
}

/* One statement on its way to several destinations. There is a result for each shape. */
struct delivery {
    struct cli_runner *runner;
    const struct pdb_statement *statement;
    struct pdb_arena *arena;
    struct pdb_buf *screen;
    struct pdb_shapes shapes;
    struct pdb_result results[PDB_SHAPE_RAW + 1];
};

/* Where the renderer's result is, or will be. */
static struct pdb_result *result_for(struct delivery *delivery, const struct pdb_renderer *renderer)
{
    struct pdb_shapes *shapes = &delivery->shapes;
    size_t i = 0;
    while (i < shapes->count && shapes->at[i] != renderer->shape)
        i++;
    if (i == shapes->count)
        shapes->at[shapes->count++] = renderer->shape;
    return &delivery->results[i];
}

static void tell_warnings(struct delivery *delivery)
{
    struct cli_runner *runner = delivery->runner;
    struct pdb_strs told = {0};
    for (size_t shape = 0; shape < delivery->shapes.count; shape++) {
        struct pdb_strs *warnings = &delivery->results[shape].warnings;
        for (size_t i = 0; i < runner->warnings.count; i++)
            PDB_PUSH(delivery->arena, *warnings, runner->warnings.at[i]);
        for (size_t i = 0; i < warnings->count; i++) {
            if (pdb_strs_has(&told, warnings->at[i]))
                continue;
            PDB_PUSH(delivery->arena, told, warnings->at[i]);
            runner->audience->warn(runner, warnings->at[i]);
        }
    }
}

static enum pdb_status render(struct delivery *delivery, const struct pdb_renderer *renderer,
                              struct pdb_buf *out, struct pdb_error *err)
{
    struct cli_runner *runner = delivery->runner;
    const struct pdb_result *result = result_for(delivery, renderer);
    struct pdb_render_options options = runner->render;
    struct pdb_buf bytes = {.arena = delivery->arena};
    if (out != delivery->screen) {
        options.colour = false;
        options.width = 0;
    }
    if (runner->audience->buffer)
        bytes = runner->audience->buffer(runner, delivery->arena);
    /* JSON can be megabytes, and unlike the others it leaves no scratch in the buffer's arena. */
    else if (out == delivery->screen && strcmp(renderer->name, "json") == 0)
        return renderer->render(result, &options, out, err);
    PDB_TRY(renderer->render(result, &options, &bytes, err));
    pdb_buf_str(out, pdb_buf_view(&bytes));
    return PDB_OK;
}

static enum pdb_status redirect(struct delivery *delivery, const struct pdb_renderer *renderer,
                                struct pdb_error *err)
{
    struct pdb_str path = pdb_str_copy(delivery->arena, delivery->statement->redirect);
    struct pdb_buf bytes = {.arena = delivery->arena};
    PDB_TRY(render(delivery, renderer, &bytes, err));
    return cli_write_file(delivery->arena, path.ptr, pdb_buf_view(&bytes), err);
}

static enum pdb_status deliver(void *context, struct pdb_error *err)
{
    struct delivery *delivery = context;
    struct cli_runner *runner = delivery->runner;
    struct pdb_str path = delivery->statement->redirect;
    const struct pdb_renderer *own = runner->renderer;
    if (path.len)
        PDB_TRY(cli_redirect_renderer(runner, delivery->arena, path, &own, err));
    if (own)
        result_for(delivery, own);
    for (size_t i = 0; i < runner->outputs.count; i++)
        result_for(delivery, runner->outputs.at[i].renderer);
    struct cli_inquiry inquiry = {delivery->arena, runner->sources, runner->client,
                                  &runner->engine};
    PDB_TRY(cli_run_with_source(&inquiry, delivery->statement, &delivery->shapes, delivery->results,
                                err));
    tell_warnings(delivery);

    if (path.len)
        PDB_TRY(redirect(delivery, own, err));
    else if (own)
        PDB_TRY(render(delivery, own, delivery->screen, err));
    for (size_t i = 0; i < runner->outputs.count; i++)
        PDB_TRY(
            render(delivery, runner->outputs.at[i].renderer, &runner->outputs.at[i].bytes, err));
    if (runner->audience->remark)
        runner->audience->remark(delivery->results, path.len ? NULL : own);
    runner->verdict = delivery->results[0].trust.verdict;
    runner->rows = delivery->results[0].rows;
    runner->refused |= delivery->results[0].refused;
    return PDB_OK;
}

static enum pdb_status open_for(struct cli_client *client, const struct pdb_statement *statement,
                                struct pdb_error *err)
{
    return cli_needs_database(statement) ? client->ops->open(client, PDB_OPEN_READ, err) : PDB_OK;
}

/* A file's name without its quotes reads as a type. */
static enum pdb_status add_quote_hint(const struct cli_runner *runner,
                                      const struct pdb_statement *statement, struct pdb_error *err)
{
    for (size_t side = 0; side < PDB_SIDES && runner->engine.files; side++) {
        const char *type = pdb_str_copy(runner->arena, statement->sides[side].type).ptr;
        if (strchr(type, '.') && access(type, F_OK) == 0)
            return pdb_error_prefix(err, "to read the file, write \"%s\" in quotes", type);
    }
    return err->status;
}

enum pdb_status cli_run_statement(struct cli_runner *runner, const struct pdb_statement *statement,
                                  struct pdb_buf *screen, struct pdb_error *err)
{
    if (open_for(runner->client, statement, err) != PDB_OK)
        return add_quote_hint(runner, statement, err);
    struct delivery delivery = {.runner = runner,
                                .statement = statement,
                                .arena = pdb_arena_child(runner->arena),
                                .screen = screen};
    size_t shown = screen->len;
    enum pdb_status status = pdb_guard_until(runner->engine.stop, deliver, &delivery, err);
    if (status == PDB_NO_MEMORY || status == PDB_STOPPED) /* it may have stopped half way */
        screen->len = shown;
    pdb_arena_free(delivery.arena);
    return status == PDB_NO_MATCH ? add_quote_hint(runner, statement, err) : status;
}

enum pdb_status cli_run_statements(struct cli_runner *runner,
                                   const struct pdb_statement *statements, size_t count,
                                   struct pdb_error *err)
{
    const struct cli_audience *audience = runner->audience;
    struct pdb_buf screen = {.arena = runner->arena};
    bool printed = false;
    for (size_t i = 0; i < count; i++) {
        bool only_printed = !statements[i].redirect.len && !runner->outputs.count;
        if (i > 0 && only_printed && audience->has_left && audience->has_left())
            continue;
        PDB_TRY(pdb_stop_check(runner->engine.stop, err));
        screen.len = 0;
        if (printed && !statements[i].redirect.len &&
            cli_is_one_of(runner->renderer, "text markdown"))
            pdb_buf_char(&screen, '\n');
        PDB_TRY(cli_run_statement(runner, &statements[i], &screen, err));
        printed |= screen.len > 0;
        PDB_TRY(audience->print(runner, pdb_buf_view(&screen), err));
    }
    for (size_t i = 0; i < runner->outputs.count; i++) {
        const struct cli_output *output = &runner->outputs.at[i];
        PDB_TRY(cli_write_file(runner->arena, output->path, pdb_buf_view(&output->bytes), err));
    }
    return PDB_OK;
}

static enum pdb_status run_on_client(void *context, struct pdb_arena *arena,
                                     const struct pdb_engine *engine,
                                     const struct pdb_statement *statement, struct pdb_result *out,
                                     struct pdb_error *err)
{
    struct cli_client *client = context;
    PDB_TRY(open_for(client, statement, err));
    return client->ops->run(client, arena, engine, statement,
                            &(struct pdb_shapes){{engine->shape}, 1}, out, err);
}

enum pdb_status cli_result_of(struct cli_runner *runner, struct pdb_arena *arena,
                              const struct pdb_statement *statement, struct pdb_result *out,
                              struct pdb_error *err)
{
    return run_on_client(runner->client, arena, &runner->engine, statement, out, err);
}

enum pdb_status cli_complete(struct cli_runner *runner, struct pdb_arena *arena,
                             struct pdb_str text, size_t cursor, struct pdb_completions *out,
                             struct pdb_error *err)
{
    return pdb_complete(arena, (struct pdb_lister){run_on_client, runner->client}, &runner->engine,
                        &runner->scope, text, cursor, out, err);
}
