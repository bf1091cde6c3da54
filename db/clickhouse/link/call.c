#include "db/clickhouse/link/call.h"

#include <inttypes.h>

#include "db/text/utf8.h"

#define READ_TIMEOUT (10 * PDB_MINUTE)

/* These are ClickHouse's defaults, so a read-only user may state them. A user's profile could
 * change any of them, and part of an answer would then pass for all of it. */
#define NO_SHORT_CUTS                                                                          \
    "skip_unavailable_shards=0&read_overflow_mode=throw&read_overflow_mode_leaf=throw"         \
    "&result_overflow_mode=throw&timeout_overflow_mode=throw&timeout_overflow_mode_leaf=throw" \
    "&group_by_overflow_mode=throw&sort_overflow_mode=throw&set_overflow_mode=throw"           \
    "&join_overflow_mode=throw&distinct_overflow_mode=throw&transfer_overflow_mode=throw"      \
    "&limit=0&offset=0&use_query_cache=0&join_use_nulls=0&join_default_strictness=ALL"         \
    "&prefer_column_name_to_alias=0&send_progress_in_http_headers=0"
#define FOR_READING                                                                               \
    "&cancel_http_readonly_queries_on_client_close=1&fallback_to_stale_replicas_for_distributed_" \
    "queries=0"
#define FOR_WRITING                                                                        \
    "&wait_end_of_query=1&async_insert=0&insert_distributed_sync=1&insert_quorum=auto"     \
    "&insert_deduplicate=0&max_partitions_per_insert_block=0&max_partition_size_to_drop=0" \
    "&parallel_distributed_insert_select=0"

struct ch_attachment {
    const char *name;
    const char *columns; /* NULL for a text */
    struct pdb_str bytes;
};

struct ch_call ch_call_in(struct pdb_arena *arena, const struct ch_call *call)
{
    struct ch_call inner = {arena, call->server, call->session, call->visible, call->timeout};
    for (size_t i = 0; i < call->attachments.count; i++)
        PDB_PUSH(arena, inner.attachments, call->attachments.at[i]);
    return inner;
}

static const char *attach(struct ch_call *call, const char *columns, struct pdb_str bytes)
{
    const char *name = CH_SQL(call, "given_%zu_", call->attachments.count);
    PDB_PUSH(call->arena, call->attachments, (struct ch_attachment){name, columns, bytes});
    return name;
}

const char *ch_table(struct ch_call *call, const char *columns, const struct pdb_buf *rows)
{
    return attach(call, columns, pdb_buf_view(rows));
}

const char *ch_text(struct ch_call *call, struct pdb_str text)
{
    struct pdb_buf escaped = {.arena = call->arena};
    for (size_t i = 0; i < text.len; i++)
        pdb_buf_printf(&escaped, "\\x%02x", (uint8_t)text.ptr[i]);
    return CH_SQL(call, "{%s:String}", attach(call, NULL, pdb_buf_view(&escaped)));
}

struct form {
    struct pdb_buf body;
    uint64_t boundary;
};

static void put_field(struct form *form, const char *name, bool is_file, struct pdb_str value)
{
    pdb_buf_printf(&form->body,
                   "--%016" PRIx64 "\r\nContent-Disposition: form-data; name=\"%s\"%s\r\n\r\n",
                   form->boundary, name, is_file ? "; filename=\"rows\"" : "");
    pdb_buf_str(&form->body, value);
    pdb_buf_text(&form->body, "\r\n");
}

static void put_attachment(struct form *form, const struct ch_attachment *data)
{
    struct pdb_arena *arena = form->body.arena;
    if (!data->columns) {
        put_field(form, pdb_format(arena, "param_%s", data->name).ptr, false, data->bytes);
        return;
    }
    put_field(form, pdb_format(arena, "%s_format", data->name).ptr, false, PDB_STR("RowBinary"));
    put_field(form, pdb_format(arena, "%s_structure", data->name).ptr, false,
              pdb_str_of(data->columns));
    put_field(form, data->name, true, data->bytes);
}

/* The boundary is a hash of the data, so they cannot hold it. */
static struct form form_of(struct pdb_arena *arena, const struct ch_call *call, const char *sql)
{
    struct form form = {.body.arena = arena};
    PDB_VEC(const struct ch_attachment *) named = {0};
    for (size_t i = 0; i < call->attachments.count; i++) {
        if (!strstr(sql, call->attachments.at[i].name))
            continue;
        PDB_PUSH(arena, named, &call->attachments.at[i]);
        form.boundary = pdb_hash(call->attachments.at[i].bytes, form.boundary);
    }
    put_field(&form, "query", false, pdb_str_of(sql));
    for (size_t i = 0; i < named.count; i++)
        put_attachment(&form, named.at[i]);
    pdb_buf_printf(&form.body, "--%016" PRIx64 "--\r\n", form.boundary);
    return form;
}

static enum pdb_status refused(const struct ch_call *call, const struct pdb_http_reply *reply,
                               struct pdb_error *err)
{
    enum { MOST_SHOWN = 600 };
    struct pdb_str rest = reply->body, line;
    pdb_str_next(&rest, '\n', &line);
    line.len = PDB_MIN(line.len, MOST_SHOWN);
    line = pdb_printable(call->arena, pdb_str_trim(line));
    const char *advice = reply->status == 401 || reply->status == 403
                             ? " (check $PROFDB_CLICKHOUSE_USER and $PROFDB_CLICKHOUSE_PASSWORD)"
                         : pdb_str_ends(line, "is for clickhouse-client program")
                             ? " (give the port of its HTTP interface, which is usually 8123)"
                             : "";
    return pdb_fail(err, PDB_UNAVAILABLE, "ClickHouse at %s refused, with status %ld: %.*s%s",
                    call->server->address, reply->status, PDB_FMT(line), advice);
}

struct message {
    bool writes, compressed;
    const char *statement; /* for the URL, if the body is rows */
    const char *content_type;
    struct pdb_str body;
};

static enum pdb_status exchange(const struct ch_call *call, const struct pdb_http_request *request,
                                struct pdb_http_reply *out, struct pdb_error *err)
{
    enum pdb_status status = pdb_http(call->arena, request, out, err);
    if (status != PDB_IO)
        return status;
    err->status = PDB_UNAVAILABLE;
    return pdb_error_prefix(err, "ClickHouse at %s", call->server->address);
}

enum pdb_status ch_reach(const struct ch_call *call, struct pdb_error *err)
{
    struct pdb_http_request request = {.url = CH_SQL(call, "%sping", call->server->url),
                                       .timeout = 5 * PDB_SECOND,
                                       .max_reply = SIZE_MAX};
    struct pdb_http_reply reply;
    PDB_TRY(exchange(call, &request, &reply, err));
    return reply.status >= 502 && reply.status <= 504 ? refused(call, &reply, err) : PDB_OK;
}

static enum pdb_status post(const struct ch_call *call, struct message message, struct pdb_str *out,
                            struct pdb_error *err)
{
    const struct ch_server *server = call->server;
    if (!call->opens && !server->opened)
        return pdb_fail(err, PDB_UNAVAILABLE,
                        "the database in ClickHouse at %s is not open yet; /ready says why",
                        server->address);
    const char *more = message.writes ? FOR_WRITING : server->takes_settings ? FOR_READING : "";
    int64_t usual = message.writes ? server->patience : READ_TIMEOUT;
    struct pdb_http_request request = {
        .url = CH_SQL(call, "%s?" NO_SHORT_CUTS "%s&database=%s%s", server->url, more,
                      call->opens ? "system" : server->database,
                      message.statement ? message.statement : ""),
        .body = message.body,
        .timeout = call->timeout ? call->timeout : usual,
        .max_reply = SIZE_MAX,
        .stop = pdb_heeded_stop() ? pdb_heeded_stop() : &server->closing,
        .session = call->session,
    };
    const char *headers[] = {"Expect:", CH_SQL(call, "Content-Type: %s", message.content_type),
                             message.compressed ? "Accept-Encoding: zstd"
                                                : "Accept-Encoding: identity"};
    for (size_t i = 0; i < PDB_COUNT(headers); i++)
        PDB_PUSH(call->arena, request.headers, pdb_str_of(headers[i]));
    for (size_t i = 0; i < server->credentials.count; i++)
        PDB_PUSH(call->arena, request.headers, server->credentials.at[i]);

    struct pdb_http_reply reply;
    PDB_TRY(exchange(call, &request, &reply, err));
    *out = reply.body;
    return reply.status == 200 ? PDB_OK : refused(call, &reply, err);
}

static enum pdb_status post_form(const struct ch_call *call, struct message message,
                                 const char *sql, struct pdb_str *out, struct pdb_error *err)
{
    struct pdb_arena *scratch = pdb_arena_child(call->arena);
    struct form form = form_of(scratch, call, sql);
    message.body = pdb_buf_view(&form.body);
    message.content_type = CH_SQL(call, "multipart/form-data; boundary=%016" PRIx64, form.boundary);
    enum pdb_status status = post(call, message, out, err);
    pdb_arena_free(scratch);
    return status;
}

/* The rows come as one array. So ClickHouse has finished before it sends status 200, and as the
 * count is first, a reply that is cut anywhere is known by that. */
static enum pdb_status select_rows(const struct ch_call *call, bool compressed, const char *types,
                                   const char *sql, struct ch_rows *out, struct pdb_error *err)
{
    struct pdb_str reply;
    const char *whole = CH_SQL(
        call, "SELECT CAST(groupArray(tuple(*)) AS Array(Tuple(%s))) FROM (%s) FORMAT RowBinary",
        types, sql);
    PDB_TRY(post_form(call, (struct message){.compressed = compressed}, whole, &reply, err));
    *out = (struct ch_rows){pdb_reader_of(reply)};
    out->count = pdb_read_count(&out->in);
    return PDB_OK;
}

enum pdb_status ch_select(const struct ch_call *call, const char *types, const char *sql,
                          struct ch_rows *out, struct pdb_error *err)
{
    return select_rows(call, true, types, sql, out, err);
}

enum pdb_status ch_select_bulky(const struct ch_call *call, const char *types, const char *sql,
                                struct ch_rows *out, struct pdb_error *err)
{
    return select_rows(call, false, types, sql, out, err);
}

static enum pdb_status garbled(const struct ch_call *call, struct pdb_error *err)
{
    return pdb_fail(
        err, PDB_UNAVAILABLE,
        "the reply from %s was cut short, or is not that of ClickHouse's HTTP interface",
        call->server->address);
}

enum pdb_status ch_end(const struct ch_call *call, const struct ch_rows *rows,
                       struct pdb_error *err)
{
    return rows->in.failed || pdb_reader_left(&rows->in) ? garbled(call, err) : PDB_OK;
}

enum pdb_status ch_select_number(const struct ch_call *call, const char *sql, uint64_t *out,
                                 struct pdb_error *err)
{
    struct ch_rows rows;
    PDB_TRY(ch_select(call, "UInt64", sql, &rows, err));
    *out = ch_get(&rows.in);
    return ch_end(call, &rows, err);
}

enum pdb_status ch_change(const struct ch_call *call, const char *sql, struct pdb_error *err)
{
    struct pdb_str reply;
    PDB_TRY(post_form(call, (struct message){.writes = true}, sql, &reply, err));
    /* ON CLUSTER answers with a row for each node, and the others with nothing. */
    return reply.len && !strstr(sql, " ON CLUSTER ") ? garbled(call, err) : PDB_OK;
}

enum pdb_status ch_insert(const struct ch_call *call, const char *into, const struct pdb_buf *rows,
                          struct pdb_error *err)
{
    if (!rows->len)
        return PDB_OK;
    char *statement = (char *)CH_SQL(call, "&query=INSERT INTO %s FORMAT RowBinary", into);
    for (char *blank = statement; (blank = strchr(blank, ' '));)
        *blank = '+';
    struct message message = {true, false, statement, "application/octet-stream",
                              pdb_buf_view(rows)};
    struct pdb_str reply;
    PDB_TRY(post(call, message, &reply, err));
    return reply.len ? garbled(call, err) : PDB_OK;
}

enum pdb_status ch_damaged(const struct ch_call *call, const char *what, struct pdb_error *err)
{
    return pdb_fail(err, PDB_CORRUPT,
                    "the database %s in ClickHouse at %s is damaged, or a replica is behind: %s",
                    call->server->database, call->server->address, what);
}
