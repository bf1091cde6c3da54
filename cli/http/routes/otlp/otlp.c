#include "cli/http/routes/otlp/otlp.h"

#include "cli/http/routes/pyroscope/tenants.h"
#include "cli/http/routes/wire/unpack.h"
#include "cli/http/server/writer.h"
#include "db/formats/otlp/otlp.h"
#include "db/formats/pprof/protobuf.h"
#include "db/text/json_write.h"
#include "db/text/utf8.h"

#define JSON "application/json"
#define PROTOBUF "application/x-protobuf"
#define VERSION_HEADER "otlp-profiles-development-version"

struct upload {
    struct http_batch batch;
    struct pdb_otlp read;
};

static enum pdb_status check_headers(struct http_request *request, struct pdb_error *err)
{
    struct pdb_str version = http_header(request, VERSION_HEADER);
    struct pdb_str encoding = http_header(request, "Content-Encoding");
    if (!http_content_is(request, JSON) && !http_content_is(request, PROTOBUF)) {
        http_reply_header(request, "Accept-Post", PDB_STR(PROTOBUF ", " JSON));
        return http_refuse(request, 415, err, "Content-Type must be " PROTOBUF " or " JSON);
    }
    if (encoding.len && !pdb_is_among(encoding, "identity gzip zstd")) {
        http_reply_header(request, "Accept-Encoding", PDB_STR("gzip, zstd"));
        return http_refuse(request, 415, err,
                           "the encoding '%s' is not supported; use gzip or zstd", encoding.ptr);
    }
    if (version.len && !pdb_str_is(version, "1"))
        return http_refuse(request, 400, err, VERSION_HEADER " is '%s', and only 1 is supported",
                           version.ptr);
    return PDB_OK;
}

static enum pdb_status read_body(struct http_request *request, struct pdb_otlp *out,
                                 struct pdb_error *err)
{
    struct pdb_arena *unpacked = pdb_arena_child(request->work);
    struct pdb_limits limits = request->server->config.limits;
    struct pdb_str body = request->body;
    size_t allowance = limits.size;
    PDB_TRY(http_decompress(unpacked, &body, &allowance, err));
    PDB_TRY(pdb_read_otlp(request->work, body, http_content_is(request, JSON), limits, out, err));
    pdb_arena_free(unpacked);
    return PDB_OK;
}

/* Partial success is for a request of which a part was taken. */
static enum pdb_status decode(struct http_request *request, struct http_batch *batch,
                              struct pdb_error *err)
{
    struct pdb_otlp *read = &((struct upload *)batch)->read;
    struct pdb_origin origin = {.time = PDB_NO_TIME, .fallback_time = request->now};
    PDB_TRY(pyroscope_label_tenant(request, &origin.labels, err));
    PDB_TRY(read_body(request, read, err));
    for (size_t i = 0; i < read->profiles.count; i++)
        if (http_batch_add(request, batch, &read->profiles.at[i], &origin, err) != PDB_OK &&
            !read->rejected++)
            read->reason = *err;
    if (batch->count || !read->rejected)
        return PDB_OK;
    *err = read->reason;
    return err->status;
}

/* A status and a partial success have the same shape: a number, then a message. */
static struct pdb_str encode(const struct http_request *request, size_t number, const char *message)
{
    struct pdb_buf out = {.arena = request->arena};
    pdb_put_number_field(&out, 1, number);
    pdb_put_bytes_field(&out, 2, pdb_printable(out.arena, pdb_str_of(message)));
    return pdb_buf_view(&out);
}

/* With none rejected, `message` is a warning. */
static void reply(struct http_request *request, size_t rejected, const char *message)
{
    struct pdb_buf body = {.arena = request->work};
    bool json = http_content_is(request, JSON);
    if (json && message) {
        pdb_buf_printf(&body, "{\"partialSuccess\": {\"rejectedProfiles\": \"%zu\", ", rejected);
        pdb_buf_text(&body, "\"errorMessage\": ");
        pdb_put_json_string(&body, pdb_str_of(message));
        pdb_buf_text(&body, "}}");
    } else if (json) {
        pdb_buf_text(&body, "{}");
    } else if (message) {
        pdb_put_bytes_field(&body, 1, encode(request, rejected, message));
    }
    http_reply(request, json ? JSON : PROTOBUF, pdb_buf_view(&body));
}

enum pdb_status otlp_export(struct http_request *request, struct pdb_error *err)
{
    struct upload upload = {0};
    PDB_TRY(check_headers(request, err));
    enum pdb_status status = http_write(request, decode, &upload.batch, err);
    if (status == PDB_BAD_INPUT || status == PDB_NOT_PROFILE)
        request->response.status = 400;
    else if (status == PDB_IO) /* a full disk may pass, and senders never retry a 500 */
        request->response.status = 503;
    PDB_TRY(status);
    if (upload.read.rejected)
        request->remark =
            pdb_format(request->arena, "rejected %zu of %zu profiles: %s", upload.read.rejected,
                       upload.read.rejected + upload.batch.count, upload.read.reason.message)
                .ptr;
    reply(request, upload.read.rejected, request->remark);
    return PDB_OK;
}

static size_t rpc_code(unsigned status)
{
    enum { INVALID = 3, DENIED = 7, EXHAUSTED = 8, INTERNAL = 13, UNAVAILABLE, ANONYMOUS = 16 };
    switch (status) {
    case 401:
        return ANONYMOUS;
    case 403:
        return DENIED;
    case 413:
    case 429:
        return EXHAUSTED;
    case 500:
        return INTERNAL;
    default:
        return status < 500 ? INVALID : UNAVAILABLE;
    }
}

void otlp_reply_error(struct http_request *request, const struct pdb_error *err)
{
    size_t code = rpc_code(request->response.status);
    if (http_content_is(request, PROTOBUF)) {
        http_reply(request, PROTOBUF, encode(request, code, err->message));
        return;
    }
    struct pdb_buf body = {.arena = request->arena};
    pdb_buf_printf(&body, "{\"code\": %zu, \"message\": ", code);
    pdb_put_json_string(&body, pdb_str_of(err->message));
    pdb_buf_text(&body, "}\n");
    http_reply(request, JSON, pdb_buf_view(&body));
}
