/* The routes of a remote client. Each reads a message, calls the local client, and replies. */
#include "cli/client/messages.h"
#include "cli/http/routes/api/api.h"
#include "cli/http/server/writer.h"
#include "db/symbols/lookup.h"
#include "db/text/units.h"
#include "grammar/parse.h"

/* Decoded profiles take so many times their unpacked size. */
enum { DECODED_TIMES = 4 };
/* A page of an export ends once it has taken this part of the limit on size, or of that on time. */
enum { PAGE_PART = 8 };

static enum pdb_status receive(struct http_request *request, cli_coder *code, void *message,
                               struct pdb_error *err)
{
    if (cli_read_message(request->work, request->body, code, message, err) == PDB_OK)
        return PDB_OK;
    return http_refuse(request, 400, err, "the request is not one of this version's client: %s",
                       err->message);
}

static enum pdb_status reply(struct http_request *request, cli_coder *code, void *message)
{
    struct pdb_buf body = {.arena = request->work};
    cli_write_message(&body, code, message);
    http_reply_header(request, "Cache-Control", PDB_STR("no-store"));
    http_reply(request, "application/json", pdb_buf_view(&body));
    return PDB_OK;
}

static enum pdb_status parse_statement(struct http_request *request, struct pdb_str text,
                                       struct pdb_statement *out, struct pdb_error *err)
{
    struct pdb_scope scope = {.arena = request->work, .now = request->now};
    struct pdb_script script = {0};
    request->query = text;
    PDB_TRY(
        pdb_parse_script(request->work, &scope, &(struct pdb_source){.text = text}, &script, err));
    if (script.count != 1)
        return pdb_fail(err, PDB_BAD_QUERY, "a request takes one statement, not %zu", script.count);
    *out = script.at[0];
    return PDB_OK;
}

enum pdb_status api_client_run(struct http_request *request, struct pdb_error *err)
{
    struct cli_client *client = request->server->client;
    struct cli_run_request asked = {.engine = http_engine(request, PDB_SHAPE_DATA)};
    struct pdb_statement statement;
    PDB_TRY(receive(request, cli_code_run_request, &asked, err));
    PDB_TRY(parse_statement(request, asked.statement, &statement, err));
    PDB_TRY(pdb_files_received(request->work, asked.files.at, asked.files.count,
                               request->server->config.limits, &asked.engine.files, err));
    struct pdb_result results[PDB_COUNT(asked.shapes.at)];
    PDB_TRY(client->ops->run(client, request->work, &asked.engine, &statement, &asked.shapes,
                             results, err));
    return reply(request, cli_code_run_reply,
                 &(struct cli_run_reply){{results, asked.shapes.count}});
}

/* The batch stays empty unless all of them can be read. */
static enum pdb_status decode_uploads(struct http_request *request, struct http_batch *batch,
                                      struct pdb_error *err)
{
    struct pdb_uploads uploads = {0};
    PDB_TRY(receive(request, cli_code_write_request, &uploads, err));
    PDB_TRY(
        pdb_read_uploads(request->work, &uploads, request->server->config.limits, &batch->at, err));
    batch->count = batch->capacity = uploads.count;
    return PDB_OK;
}

static enum pdb_status write_uploads(void *context, struct pdb_error *err)
{
    struct http_request *request = context;
    struct http_batch batch = {0};
    struct cli_write_reply written = {0};
    PDB_TRY(http_write(request, decode_uploads, &batch, err));
    for (size_t i = 0; i < batch.count; i++)
        PDB_PUSH(request->work, written.receipts,
                 (struct cli_receipt){pdb_id_text(request->work, batch.at[i]->id),
                                      batch.at[i]->duplicate, batch.at[i]->ambiguous});
    return reply(request, cli_code_write_reply, &written);
}

/* --max-unpacked bounds each profile, and this all of them together. */
enum pdb_status api_client_write(struct http_request *request, struct pdb_error *err)
{
    struct pdb_arena *work = request->work;
    size_t most = PDB_MAX(request->server->config.limits.size, (size_t)64 << 20);
    request->work = pdb_arena_limited(
        work, (struct pdb_limit){PDB_MIN(most, SIZE_MAX / DECODED_TIMES) * DECODED_TIMES,
                                 "the profiles of one request take too much memory; raise the "
                                 "server's --max-unpacked"});
    enum pdb_status status = pdb_guard(write_uploads, request, err);
    request->work = work;
    return status;
}

static enum pdb_status parse_selector(struct http_request *request, struct pdb_str text,
                                      struct pdb_selector *out, struct pdb_error *err)
{
    struct pdb_scope scope = {.arena = request->work, .now = request->now};
    PDB_TRY(
        pdb_parse_selector(request->work, &scope, &(struct pdb_source){.text = text}, out, err));
    return out->path.len ? pdb_fail(err, PDB_BAD_QUERY, "the selector cannot name a file") : PDB_OK;
}

struct warnings {
    struct pdb_arena *arena;
    struct pdb_strs *list;
};

static void collect(void *context, struct pdb_str warning)
{
    struct warnings *warnings = context;
    PDB_PUSH(warnings->arena, *warnings->list, pdb_str_copy(warnings->arena, warning));
}

/* What the route lets in decides whether they are only counted. */
enum pdb_status api_client_remove(struct http_request *request, struct pdb_error *err)
{
    struct cli_client *client = request->server->client;
    bool confirmed = request->route->kind == HTTP_DELETE;
    struct cli_pick_request asked = {0};
    struct cli_remove_reply done = {0};
    struct cli_listener listener = {collect, &(struct warnings){request->work, &done.warnings}};
    struct pdb_selector selector;
    PDB_TRY(receive(request, cli_code_pick_request, &asked, err));
    PDB_TRY(parse_selector(request, asked.selector, &selector, err));
    PDB_TRY(client->ops->remove(client, request->work, &selector, confirmed, listener,
                                &done.removal, err));
    if (confirmed)
        request->remark = pdb_format(request->arena, "deleted %s: %.200s",
                                     pdb_plural(request->work, done.removal.removed, "profile").ptr,
                                     asked.selector.ptr)
                              .ptr;
    return reply(request, cli_code_remove_reply, &done);
}

struct page {
    struct cli_export_reply reply; /* starts with the export */
    struct http_request *request;
    size_t bytes;
    int64_t closing_time;
    struct pdb_listing wanted;
};

static enum pdb_status sift_page(void *context, struct pdb_listing listing, struct pdb_error *err)
{
    struct page *page = context;
    struct pdb_arena *arena = page->request->work;
    struct pdb_intern wanted = {0};
    (void)err;
    for (size_t i = 0; i < page->wanted.count; i++)
        pdb_intern(arena, &wanted, pdb_id_bytes(&page->wanted.at[i].id));
    for (size_t i = 0; i < listing.count; i++) {
        if (!page->wanted.count)
            PDB_PUSH(arena, page->reply.listing, listing.at[i]);
        listing.at[i].held = pdb_intern_find(&wanted, pdb_id_bytes(&listing.at[i].id)) == PDB_NONE;
    }
    return PDB_OK;
}

static enum pdb_status add_to_page(struct pdb_export *export, const struct pdb_exported *files,
                                   size_t count, struct pdb_error *err)
{
    struct page *page = (struct page *)export;
    const struct http_config *config = &page->request->server->config;
    struct pdb_arena *arena = page->request->work;
    (void)err;
    if (!page->closing_time) /* only now, or a slow selector would leave one batch a page */
        page->closing_time = pdb_monotonic() + config->query_timeout / PAGE_PART;
    for (const struct pdb_exported *file = files; file < files + count; file++) {
        PDB_PUSH(arena, page->reply.files,
                 (struct pdb_exported){pdb_str_copy(arena, file->id), file->time,
                                       pdb_str_copy(arena, file->pprof)});
        page->bytes += file->pprof.len;
    }
    export->paused |=
        page->bytes >= config->result.bytes / PAGE_PART || pdb_monotonic() >= page->closing_time;
    return PDB_OK;
}

enum pdb_status api_client_export(struct http_request *request, struct pdb_error *err)
{
    struct cli_client *client = request->server->client;
    struct cli_pick_request asked = {0};
    struct pdb_selector selector;
    PDB_TRY(receive(request, cli_code_pick_request, &asked, err));
    if (asked.selector.len)
        PDB_TRY(parse_selector(request, asked.selector, &selector, err));
    struct page page = {.reply.export = {.after = asked.after, .take = add_to_page},
                        .request = request,
                        .wanted = asked.wanted};
    if (asked.sifts) {
        page.reply.export.sieve = (struct pdb_sieve){sift_page, &page};
        page.reply.export.most = CLI_MOST_LISTED;
    }
    struct cli_listener listener = {collect,
                                    &(struct warnings){request->work, &page.reply.warnings}};
    PDB_TRY(client->ops->export(client, request->work, asked.selector.len ? &selector : NULL,
                                listener, &page.reply.export, err));
    return reply(request, cli_code_export_reply, &page.reply);
}

enum pdb_status api_client_holds(struct http_request *request, struct pdb_error *err)
{
    struct cli_client *client = request->server->client;
    struct pdb_listing listing = {0};
    PDB_TRY(receive(request, cli_code_listing, &listing, err));
    PDB_TRY(client->ops->holds(client, request->work, listing, err));
    return reply(request, cli_code_listing, &listing);
}

enum pdb_status api_client_stats(struct http_request *request, struct pdb_error *err)
{
    struct cli_client *client = request->server->client;
    struct pdb_survey survey;
    PDB_TRY(client->ops->survey(client, request->work, &survey, err));
    return reply(request, cli_code_survey, &survey);
}

enum pdb_status api_client_symbols(struct http_request *request, struct pdb_error *err)
{
    struct cli_client *client = request->server->client;
    struct cli_symbols_message message = {0};
    struct pdb_symbol_table table;
    PDB_TRY(receive(request, cli_code_symbols, &message, err));
    PDB_TRY(client->ops->symbols(client, request->work, message.build_id, &table, err));
    message.table = table.build_id.len ? pdb_symbols_encode(request->work, &table) : PDB_STR("");
    return reply(request, cli_code_symbols, &message);
}

enum pdb_status api_client_builds(struct http_request *request, struct pdb_error *err)
{
    struct cli_client *client = request->server->client;
    struct cli_symbols_message message = {0};
    PDB_TRY(client->ops->builds(client, request->work, &message.builds, err));
    return reply(request, cli_code_symbols, &message);
}

/* What the route lets in decides whether they are added or removed. The client has read the ELF
 * file, so a damaged one never gets here. */
enum pdb_status api_client_set_symbols(struct http_request *request, struct pdb_error *err)
{
    struct cli_client *client = request->server->client;
    bool adds = request->route->kind == HTTP_WRITE;
    struct cli_symbols_message asked = {0}, done = {0};
    struct pdb_symbol_table table = {0};
    PDB_TRY(receive(request, cli_code_symbols, &asked, err));
    if (adds)
        PDB_TRY(pdb_symbols_accept(request->work, asked.table, request->server->config.limits.size,
                                   &table, err));
    PDB_TRY(client->ops->set_symbols(client, adds ? table.build_id : asked.build_id,
                                     adds ? &table : NULL, &done.changed, err));
    if (!adds && done.changed)
        request->remark =
            pdb_format(request->arena, "removed the symbols of %.200s", asked.build_id.ptr).ptr;
    return reply(request, cli_code_symbols, &done);
}
