#include "cli/client/remote.h"

#include "cli/client/link.h"
#include "db/base/hash.h"
#include "db/base/parallel.h"
#include "grammar/parse.h"
#include "grammar/print.h"

struct remote {
    struct cli_client client;
    const struct cli_call *call;
    struct cli_link link;
    bool open;
};

static enum pdb_status ask(struct cli_client *client, struct pdb_arena *arena,
                           struct cli_exchange *exchange, struct pdb_error *err)
{
    return cli_link_exchange(&((struct remote *)client)->link, arena, exchange, err);
}

static enum pdb_status misfit(const struct cli_client *client, struct pdb_error *err)
{
    return pdb_fail(err, PDB_IO, "%s: the reply does not fit the request", client->name);
}

static enum pdb_status doubt(struct cli_client *client, const char *what, struct pdb_error *err)
{
    client->in_doubt = true;
    return pdb_fail(err, err->status, "%s; %s", err->message, what);
}

/* A server reads a statement as it is printed, and places its errors in that text. */

struct spans {
    struct pdb_span *at;
    size_t count, capacity;
};

static struct spans spans_of(struct pdb_arena *arena, const struct pdb_statement *statement)
{
    struct spans spans = {0};
    PDB_PUSH(arena, spans, statement->view.span);
    for (size_t i = 0; i < statement->stages.count; i++)
        PDB_PUSH(arena, spans, statement->stages.at[i].span);
    for (size_t side = 0; side < (statement->diff ? PDB_SIDES : 1); side++) {
        const struct pdb_selector *selector = &statement->sides[side];
        PDB_PUSH(arena, spans, selector->span);
        for (size_t i = 0; i < selector->matchers.count; i++)
            PDB_PUSH(arena, spans, selector->matchers.at[i].span);
    }
    return spans;
}

/* Moves the error to the same part of what was typed. */
static enum pdb_status place_as_typed(struct pdb_arena *arena, const struct pdb_statement *typed,
                                      struct pdb_error *err)
{
    struct pdb_source printed = {.text = pdb_statement_text(arena, typed)};
    struct pdb_script script;
    struct pdb_error ignored;
    bool placed = err->placed;
    err->placed = false;
    if (!placed ||
        pdb_parse_script(arena, &(struct pdb_scope){arena}, &printed, &script, &ignored) != PDB_OK)
        return err->status;
    struct spans from = spans_of(arena, script.at), to = spans_of(arena, typed);
    for (size_t i = 0; i < from.count && from.count == to.count; i++)
        if (from.at[i].offset == err->offset && from.at[i].length == err->length && to.at[i].length)
            return pdb_error_place(err, to.at[i].offset, to.at[i].length);
    return err->status;
}

static enum pdb_status place_in_selector(struct pdb_arena *arena, const struct pdb_selector *typed,
                                         struct pdb_error *err)
{
    return place_as_typed(arena, &(struct pdb_statement){.sides = {*typed}}, err);
}

static enum pdb_status attach_files(struct pdb_arena *arena, const struct pdb_engine *engine,
                                    const struct pdb_statement *statement,
                                    struct cli_run_request *request, struct pdb_error *err)
{
    for (size_t side = 0; side < PDB_SIDES; side++) {
        const struct pdb_file *file;
        if (!statement->sides[side].path.len)
            continue;
        PDB_TRY(
            pdb_files_open(engine->files, statement->sides[side].path, engine->stop, &file, err));
        PDB_PUSH(arena, request->files, *file);
    }
    return PDB_OK;
}

static enum pdb_status run(struct cli_client *client, struct pdb_arena *arena,
                           const struct pdb_engine *engine, const struct pdb_statement *statement,
                           const struct pdb_shapes *shapes, struct pdb_result *out,
                           struct pdb_error *err)
{
    if (!cli_needs_database(statement))
        return pdb_run_shapes(arena, engine, statement, shapes, out, err);
    struct cli_run_request request = {pdb_statement_text(arena, statement), *engine, *shapes};
    struct cli_run_reply reply = {0};
    struct cli_exchange exchange = {
        CLI_ROUTE("run"), cli_code_run_request, &request, cli_code_run_reply, &reply, engine->stop};
    PDB_TRY(attach_files(arena, engine, statement, &request, err));
    if (ask(client, arena, &exchange, err) != PDB_OK)
        return place_as_typed(arena, statement, err);
    if (reply.results.count != shapes->count)
        return misfit(client, err);
    memcpy(out, reply.results.at, shapes->count * sizeof *out);
    return PDB_OK;
}

struct sending {
    struct cli_client *client;
    struct pdb_arena *arena;
    struct pdb_prepared *const *profiles;
    struct pdb_uploads uploads;
};

static enum pdb_status pack(void *context, size_t index, size_t worker, struct pdb_error *err)
{
    struct sending *sending = context;
    (void)worker, (void)err;
    sending->uploads.at[index] =
        pdb_upload_of(pdb_arena_child(sending->arena), sending->profiles[index]);
    return PDB_OK;
}

/* A profile counts as stored only once the server has named it. */
static enum pdb_status take_receipts(const struct sending *sending,
                                     const struct cli_write_reply *reply, struct pdb_error *err)
{
    if (reply->receipts.count != sending->uploads.count)
        return misfit(sending->client, err);
    for (size_t i = 0; i < reply->receipts.count; i++) {
        const struct cli_receipt *receipt = &reply->receipts.at[i];
        if (!pdb_str_equal(receipt->id, sending->uploads.at[i].id))
            return misfit(sending->client, err);
        sending->profiles[i]->duplicate = receipt->duplicate;
        sending->profiles[i]->ambiguous = receipt->ambiguous;
    }
    return PDB_OK;
}

static enum pdb_status send_profiles(struct sending *sending, size_t count, struct pdb_error *err)
{
    struct cli_write_reply reply = {0};
    struct cli_exchange exchange = {CLI_ROUTE("write"), cli_code_write_request, &sending->uploads,
                                    cli_code_write_reply, &reply};
    sending->uploads =
        (struct pdb_uploads){PDB_ARRAY(sending->arena, struct pdb_upload, count), count};
    PDB_TRY(pdb_parallel(count, pack, sending, err));
    if (ask(sending->client, sending->arena, &exchange, err) == PDB_OK &&
        take_receipts(sending, &reply, err) == PDB_OK)
        return PDB_OK;
    return exchange.unanswered && count
               ? doubt(sending->client, "what was being sent may or may not have been stored", err)
               : err->status;
}

static enum pdb_status write_profiles(struct cli_client *client,
                                      struct pdb_prepared *const *profiles, size_t count,
                                      struct pdb_error *err)
{
    struct pdb_arena *arena = pdb_arena_child(((struct remote *)client)->call->arena);
    enum pdb_status status = send_profiles(&(struct sending){client, arena, profiles}, count, err);
    pdb_arena_free(arena);
    return status;
}

static void pass_on(const struct pdb_strs *warnings, struct cli_listener listener)
{
    for (size_t i = 0; i < warnings->count; i++)
        listener.warn(listener.context, warnings->at[i]);
}

static enum pdb_status remove_profiles(struct cli_client *client, struct pdb_arena *arena,
                                       const struct pdb_selector *selector, bool confirmed,
                                       struct cli_listener listener, struct cli_removal *out,
                                       struct pdb_error *err)
{
    struct cli_pick_request request = {pdb_selector_text(arena, selector)};
    struct cli_remove_reply reply = {0};
    struct cli_exchange exchange = {confirmed ? CLI_ROUTE("delete") : CLI_ROUTE("count"),
                                    cli_code_pick_request, &request, cli_code_remove_reply, &reply};
    if (ask(client, arena, &exchange, err) != PDB_OK)
        return exchange.unanswered && confirmed
                   ? doubt(client, "the profiles may or may not have been deleted", err)
                   : place_in_selector(arena, selector, err);
    pass_on(&reply.warnings, listener);
    *out = reply.removal;
    return PDB_OK;
}

struct paging {
    struct cli_client *client;
    struct pdb_arena *arena;
    const struct pdb_selector *selector;
    struct cli_listener listener;
    struct pdb_export *export;
    struct pdb_intern damage;
    size_t pages;
};

/* Each page repeats the selector's warnings, and any damage to the indexes. */
static enum pdb_status turn_page(struct pdb_arena *page, struct paging *paging,
                                 struct cli_pick_request request, struct cli_export_reply *reply,
                                 struct pdb_error *err)
{
    struct pdb_arena *arena = paging->arena;
    struct pdb_export *export = paging->export;
    struct cli_exchange exchange = {CLI_ROUTE("export"), cli_code_pick_request, &request,
                                    cli_code_export_reply, reply};
    request.selector = paging->selector ? pdb_selector_text(page, paging->selector) : PDB_STR("");
    *reply = (struct cli_export_reply){0};
    if (ask(paging->client, page, &exchange, err) != PDB_OK)
        return paging->selector ? place_in_selector(arena, paging->selector, err) : err->status;
    if (reply->export.paused && pdb_str_equal(reply->export.after, request.after))
        return misfit(paging->client, err);
    if (!paging->pages++)
        pass_on(&reply->warnings, paging->listener);
    for (size_t i = 0; i < reply->export.damage.count; i++)
        pdb_intern(arena, &paging->damage, reply->export.damage.at[i]);
    for (size_t i = 0; i < reply->export.builds.keys.count; i++)
        pdb_intern(arena, &export->builds, reply->export.builds.keys.at[i]);
    export->after = pdb_str_copy(arena, reply->export.after);
    export->done = reply->export.done;
    export->total = reply->export.total;
    export->damage = paging->damage.keys;
    return reply->files.count ? export->take(export, reply->files.at, reply->files.count, err)
                              : PDB_OK;
}

/* Fetches those of a page's listing that the sieve lets through. The page began `after` that. */
static enum pdb_status fetch_wanted(struct pdb_arena *arena, struct paging *paging,
                                    struct pdb_str after, const struct cli_export_reply *listed,
                                    struct pdb_error *err)
{
    struct pdb_export *export = paging->export;
    struct pdb_str end = export->after;
    struct cli_pick_request request = {.after = after, .sifts = true};
    struct pdb_arena *page = pdb_arena_child(arena);
    PDB_TRY(export->sieve.sift(export->sieve.context, listed->listing, err));
    for (size_t i = 0; i < listed->listing.count; i++)
        if (!listed->listing.at[i].held)
            PDB_PUSH(arena, request.wanted, listed->listing.at[i]);
    for (bool more = request.wanted.count; more; pdb_arena_reset(page)) {
        struct cli_export_reply reply;
        PDB_TRY(turn_page(page, paging, request, &reply, err));
        if (export->paused)
            return PDB_OK;
        request.after = export->after;
        more = reply.export.paused && pdb_str_compare(export->after, end) < 0;
    }
    export->after = end; /* the last page may have looked further */
    return PDB_OK;
}

static enum pdb_status export_profiles(struct cli_client *client, struct pdb_arena *arena,
                                       const struct pdb_selector *selector,
                                       struct cli_listener listener, struct pdb_export *export,
                                       struct pdb_error *err)
{
    struct paging paging = {client, arena, selector, listener, export};
    struct pdb_arena *page = pdb_arena_child(arena);
    for (bool more = true; more && !export->paused; pdb_arena_reset(page)) {
        struct cli_pick_request request = {.after = export->after, .sifts = export->sieve.sift};
        struct cli_export_reply reply;
        PDB_TRY(turn_page(page, &paging, request, &reply, err));
        if (request.sifts)
            PDB_TRY(fetch_wanted(page, &paging, request.after, &reply, err));
        more = reply.export.paused;
    }
    return PDB_OK;
}

static enum pdb_status holds(struct cli_client *client, struct pdb_arena *arena,
                             struct pdb_listing listing, struct pdb_error *err)
{
    struct pdb_listing reply = {0};
    struct cli_exchange exchange = {CLI_ROUTE("holds"), cli_code_listing, &listing,
                                    cli_code_listing, &reply};
    PDB_TRY(ask(client, arena, &exchange, err));
    if (reply.count != listing.count)
        return misfit(client, err);
    for (size_t i = 0; i < listing.count; i++) {
        if (pdb_id_compare(reply.at[i].id, listing.at[i].id) != 0)
            return misfit(client, err);
        listing.at[i].held = reply.at[i].held;
    }
    return PDB_OK;
}

static enum pdb_status survey(struct cli_client *client, struct pdb_arena *arena,
                              struct pdb_survey *out, struct pdb_error *err)
{
    struct cli_exchange exchange = {CLI_ROUTE("stats"), .code_reply = cli_code_survey, out};
    *out = (struct pdb_survey){0};
    return ask(client, arena, &exchange, err);
}

static enum pdb_status ask_of_symbols(struct cli_client *client, struct pdb_arena *arena,
                                      const char *route, struct cli_symbols_message request,
                                      struct cli_symbols_message *reply, struct pdb_error *err)
{
    struct cli_exchange exchange = {route, cli_code_symbols, &request, cli_code_symbols, reply};
    *reply = (struct cli_symbols_message){0};
    return ask(client, arena, &exchange, err);
}

static enum pdb_status symbols(struct cli_client *client, struct pdb_arena *arena,
                               struct pdb_str build_id, struct pdb_symbol_table *out,
                               struct pdb_error *err)
{
    struct cli_symbols_message reply;
    *out = (struct pdb_symbol_table){0};
    PDB_TRY(ask_of_symbols(client, arena, CLI_ROUTE("symbols"),
                           (struct cli_symbols_message){build_id}, &reply, err));
    return !reply.table.len || pdb_symbols_decode(arena, reply.table, out, err) == PDB_OK
               ? PDB_OK
               : misfit(client, err);
}

static enum pdb_status builds(struct cli_client *client, struct pdb_arena *arena,
                              struct pdb_strs *out, struct pdb_error *err)
{
    struct cli_symbols_message reply;
    PDB_TRY(ask_of_symbols(client, arena, CLI_ROUTE("builds"), (struct cli_symbols_message){0},
                           &reply, err));
    *out = reply.builds;
    return PDB_OK;
}

static enum pdb_status set_symbols(struct cli_client *client, struct pdb_str build_id,
                                   const struct pdb_symbol_table *table, bool *changed,
                                   struct pdb_error *err)
{
    struct pdb_arena *arena = pdb_arena_child(((struct remote *)client)->call->arena);
    struct cli_symbols_message request = {build_id,
                                          table ? pdb_symbols_encode(arena, table) : PDB_STR("")},
                               reply;
    enum pdb_status status = ask_of_symbols(
        client, arena, table ? CLI_ROUTE("add-symbols") : CLI_ROUTE("remove-symbols"), request,
        &reply, err);
    *changed = reply.changed;
    pdb_arena_free(arena);
    return status;
}

static enum pdb_status roll_up(struct cli_client *client, struct pdb_error *err)
{
    (void)client, (void)err;
    return PDB_OK;
}

static bool is_there(struct cli_client *client)
{
    (void)client;
    return true;
}

/* Writing nothing shows whether writes are let in, before time is spent on making any. */
static enum pdb_status open_link(struct cli_client *client, enum pdb_open_mode mode,
                                 struct pdb_error *err)
{
    struct remote *remote = (struct remote *)client;
    if (remote->open)
        return PDB_OK;
    PDB_TRY(cli_link_open(remote->call, &remote->link, err));
    if (mode == PDB_OPEN_CREATE)
        PDB_TRY(write_profiles(client, NULL, 0, err));
    remote->open = true;
    return PDB_OK;
}

static enum pdb_status try_writing(struct cli_client *client, struct pdb_error *err)
{
    return open_link(client, PDB_OPEN_CREATE, err);
}

static const struct cli_client_ops ops = {
    .is_there = is_there,
    .try_writing = try_writing,
    .open = open_link,
    .run = run,
    .write = write_profiles,
    .remove = remove_profiles,
    .export = export_profiles,
    .survey = survey,
    .holds = holds,
    .symbols = symbols,
    .builds = builds,
    .set_symbols = set_symbols,
    .roll_up = roll_up,
};

enum pdb_status cli_remote_client(const struct cli_call *call, struct cli_client **out,
                                  struct pdb_error *err)
{
    struct remote *remote = PDB_NEW(call->arena, struct remote);
    PDB_TRY(cli_link_address(call, &remote->link, err));
    remote->client = (struct cli_client){&ops, remote->link.url, .remote = true};
    remote->call = call;
    *out = &remote->client;
    return PDB_OK;
}
