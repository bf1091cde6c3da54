/* /api/query and /api/complete. */
#include "cli/http/routes/api/api.h"
#include "cli/runner/runner.h"
#include "db/text/json_write.h"
#include "db/text/utf8.h"

enum { MOST_WARNINGS = 8, WIDEST_WARNING = 200 };

/* An SVG or HTML result has scripts of its own. The sandbox keeps them from acting as this site. */
#define RESULT_POLICY                                                                         \
    "sandbox allow-scripts allow-modals allow-downloads; default-src 'none'; img-src data:; " \
    "script-src 'unsafe-inline'; style-src 'unsafe-inline'"

/* curl calls any body a form, so it counts as one only if it has a `q`. */
static bool has_form(const struct http_request *request)
{
    return http_content_is(request, "application/x-www-form-urlencoded") &&
           (pdb_str_starts(request->body, "q=") || pdb_str_contains(request->body, "&q="));
}

static enum pdb_status find_text(struct http_request *request, struct pdb_error *err)
{
    bool form = has_form(request);
    if (form)
        PDB_TRY(http_add_parameters(request, request->body, err));
    request->query = http_parameter(request, "q");
    if (form || request->body.len == 0)
        return PDB_OK;
    if (request->query.len > 0)
        return pdb_fail(err, PDB_BAD_QUERY, "give the statements as q or as the body, not both");
    request->query = request->body;
    return PDB_OK;
}

static enum pdb_status read_scope(const struct http_request *request, struct pdb_scope *scope,
                                  struct pdb_error *err)
{
    *scope = (struct pdb_scope){.arena = request->work, .now = pdb_now_at(request->now)};
    struct pdb_str now = http_parameter(request, "now");
    if (now.len > 0 && pdb_parse_time(now, request->now, &scope->now, err) != PDB_OK)
        return pdb_error_prefix(err, "now");
    for (size_t i = 0; i < request->parameters.count; i++) {
        struct pdb_label pair = request->parameters.at[i];
        if (!pdb_str_starts(pair.name, "set."))
            continue;
        struct pdb_str name = pdb_str_slice(pair.name, strlen("set."), pair.name.len);
        if (pdb_scope_bind(scope, name, pair.value, err) != PDB_OK)
            return pdb_error_prefix(err, "%s", pair.name.ptr);
    }
    return PDB_OK;
}

static enum pdb_status find_renderer(const struct http_request *request,
                                     const struct pdb_renderer **out, struct pdb_error *err)
{
    struct pdb_str name = http_parameter(request, "format");
    *out = pdb_renderer_named(name.len > 0 ? name : PDB_STR("json"));
    if (*out)
        return PDB_OK;
    struct pdb_buf known = {.arena = request->work};
    for (size_t i = 0; pdb_renderer_at(i); i++)
        pdb_buf_printf(&known, "%s%s", i > 0 ? ", " : "", pdb_renderer_at(i)->name);
    return pdb_fail(err, PDB_BAD_QUERY, "unknown format '%s'; there are %s", name.ptr, known.ptr);
}

static enum pdb_status read_switch(const struct http_request *request, const char *name, bool *out,
                                   struct pdb_error *err)
{
    struct pdb_str text = http_parameter(request, name);
    *out = pdb_str_is(text, "1") || pdb_str_is(text, "true");
    if (text.len > 0 && !*out && !pdb_str_is(text, "0") && !pdb_str_is(text, "false"))
        return pdb_fail(err, PDB_BAD_QUERY, "%s is 1 or 0, not '%s'", name, text.ptr);
    return PDB_OK;
}

static enum pdb_status read_render_options(const struct http_request *request,
                                           struct pdb_render_options *out, struct pdb_error *err)
{
    struct pdb_str palette = http_parameter(request, "palette");
    out->palette = pdb_str_is(palette, "green") ? PDB_PALETTE_GREEN : PDB_PALETTE_BLUE;
    if (palette.len > 0 && out->palette == PDB_PALETTE_BLUE && !pdb_str_is(palette, "blue"))
        return pdb_fail(err, PDB_BAD_QUERY, "palette is blue or green, not '%s'", palette.ptr);
    PDB_TRY(read_switch(request, "inverted", &out->inverted, err));
    return read_switch(request, "colour_noise", &out->colour_noise, err);
}

static enum pdb_status read_engine_options(const struct http_request *request,
                                           struct pdb_engine *engine, struct pdb_error *err)
{
    PDB_TRY(read_switch(request, "explain", &engine->explain, err));
    PDB_TRY(http_number_parameter(request, "detectable", &engine->detectable_percent, err));
    return http_counting_parameter(request, &engine->counting, err);
}

/* The engine would refuse a file too, but only when its turn came. */
static enum pdb_status refuse_files(const struct pdb_statement *statement, struct pdb_error *err)
{
    for (size_t side = 0; side < PDB_SIDES; side++) {
        const struct pdb_selector *selector = &statement->sides[side];
        if (selector->path.len == 0)
            continue;
        pdb_fail(err, PDB_BAD_QUERY, "files cannot be read over HTTP; ingest them first");
        return pdb_error_place(err, selector->span.offset, selector->span.length);
    }
    if (statement->redirect.len == 0)
        return PDB_OK;
    pdb_fail(err, PDB_BAD_QUERY, "a result cannot be redirected to a file over HTTP");
    return pdb_error_place(err, statement->span.offset, statement->span.length);
}

static enum pdb_status check_script(const struct pdb_script *script,
                                    const struct pdb_renderer *renderer, struct pdb_error *err)
{
    if (script->count == 0)
        return pdb_fail(err, PDB_BAD_QUERY, "there is no statement; give one as q or as the body");
    if (script->count > 1 && !renderer->joins)
        return pdb_fail(err, PDB_BAD_QUERY, "an answer can hold one %s result, not %zu",
                        renderer->name, script->count);
    for (size_t i = 0; i < script->count; i++)
        PDB_TRY(refuse_files(&script->at[i], err));
    return PDB_OK;
}

/* A page has a table beside its tree, which the language has no word for. */
static enum pdb_status choose_table(const struct http_request *request,
                                    const struct pdb_renderer *renderer, struct pdb_view *view,
                                    struct pdb_error *err)
{
    bool by_total;
    PDB_TRY(read_switch(request, "by_total", &by_total, err));
    view->by_total |= by_total && renderer->shape == PDB_SHAPE_PAGE &&
                      (view->kind == PDB_VIEW_DEFAULT || view->kind == PDB_VIEW_TREE);
    return PDB_OK;
}

/* A runner whose audience is a request. */
struct answer {
    struct cli_runner runner;
    struct http_request *request;
    struct pdb_buf body;
    size_t warnings;
};

static enum pdb_status add_to_body(struct cli_runner *runner, struct pdb_str bytes,
                                   struct pdb_error *err)
{
    struct answer *answer = (struct answer *)runner;
    PDB_TRY(http_check_result(answer->request, answer->body.len + bytes.len, err));
    pdb_buf_str(&answer->body, bytes);
    return PDB_OK;
}

/* Most formats have no place for a warning. */
static void add_warning(struct cli_runner *runner, struct pdb_str warning)
{
    struct answer *answer = (struct answer *)runner;
    if (answer->warnings++ < MOST_WARNINGS)
        http_reply_header(answer->request, "Profdb-Warning",
                          pdb_text_head(pdb_printable(runner->arena, warning), WIDEST_WARNING));
}

static struct pdb_buf limited_buffer(struct cli_runner *runner, struct pdb_arena *arena)
{
    return http_result_buffer(((struct answer *)runner)->request, arena);
}

static enum pdb_status start_answer(struct http_request *request, struct answer *out,
                                    struct pdb_error *err)
{
    static const struct cli_audience audience = {add_to_body, add_warning,
                                                 .buffer = limited_buffer};
    *out = (struct answer){.runner = {.arena = request->work,
                                      .client = request->server->client,
                                      .audience = &audience,
                                      .sources = request->server->config.sources,
                                      .engine = http_engine(request, PDB_SHAPE_DATA)},
                           .request = request,
                           .body.arena = request->work};
    out->runner.engine.type = http_parameter(request, "type");
    return read_scope(request, &out->runner.scope, err);
}

enum pdb_status api_query(struct http_request *request, struct pdb_error *err)
{
    struct answer answer;
    struct cli_runner *runner = &answer.runner;
    struct pdb_script script = {0};
    PDB_TRY(find_text(request, err));
    PDB_TRY(start_answer(request, &answer, err));
    PDB_TRY(find_renderer(request, &runner->renderer, err));
    PDB_TRY(read_render_options(request, &runner->render, err));
    PDB_TRY(read_engine_options(request, &runner->engine, err));
    struct pdb_source source = {.text = request->query};
    PDB_TRY(pdb_parse_script(request->work, &runner->scope, &source, &script, err));
    PDB_TRY(check_script(&script, runner->renderer, err));
    PDB_TRY(choose_table(request, runner->renderer, &script.at[0].view, err));
    PDB_TRY(cli_run_statements(runner, script.at, script.count, err));

    http_reply_header(request, "Content-Security-Policy", PDB_STR(RESULT_POLICY));
    http_reply_header(request, "Cache-Control", PDB_STR("no-store"));
    http_reply(request, runner->renderer->media_type, pdb_buf_view(&answer.body));
    return PDB_OK;
}

static void put_completions(struct pdb_buf *json, const struct pdb_completions *found)
{
    pdb_buf_printf(json, "{\"from\": %zu, \"to\": %zu, \"truncated\": %s, \"items\": [",
                   found->from, found->to, found->truncated ? "true" : "false");
    for (size_t i = 0; i < found->items.count; i++) {
        const struct pdb_completion *item = &found->items.at[i];
        pdb_buf_text(json, i > 0 ? ", {\"text\": " : "{\"text\": ");
        pdb_put_json_string(json, item->text);
        pdb_buf_text(json, ", \"label\": ");
        pdb_put_json_string(json, item->label);
        pdb_buf_printf(json, ", \"kind\": \"%s\", \"detail\": ", item->kind);
        pdb_put_json_string(json, item->detail);
        pdb_buf_char(json, '}');
    }
    pdb_buf_text(json, "]}\n");
}

enum pdb_status api_complete(struct http_request *request, struct pdb_error *err)
{
    struct pdb_str text = http_parameter(request, "q");
    int64_t at = (int64_t)text.len;
    PDB_TRY(http_count_parameter(request, "at", &at, err));
    if (at > (int64_t)text.len)
        return pdb_fail(err, PDB_BAD_QUERY, "at is past the end of q, which has %zu bytes",
                        text.len);
    struct answer answer;
    struct pdb_completions found = {0};
    PDB_TRY(start_answer(request, &answer, err));
    PDB_TRY(cli_complete(&answer.runner, request->work, text, (size_t)at, &found, err));

    struct pdb_buf json = {.arena = request->work};
    put_completions(&json, &found);
    http_reply(request, "application/json", pdb_buf_view(&json));
    return PDB_OK;
}
