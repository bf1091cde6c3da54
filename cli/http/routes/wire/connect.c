#include "cli/http/routes/wire/connect.h"

#include <stdlib.h>

#include "cli/http/routes/wire/unpack.h"

/* Structs take more room than the bytes that they are decoded from. */
enum { DECODED_FACTOR = 2, DECODED_SLACK = 8 << 20 };

static bool is_json(const struct http_request *request)
{
    return http_content_is(request, "application/json");
}

static void obey_timeout(struct http_request *request)
{
    long long wanted = strtoll(http_header(request, "Connect-Timeout-Ms").ptr, NULL, 10);
    int64_t now = pdb_monotonic();
    if (wanted > 0 && wanted < (request->stop->deadline - now) / PDB_MILLISECOND)
        request->stop->deadline = now + wanted * PDB_MILLISECOND;
}

static enum pdb_status plain_body(struct http_request *request, struct pdb_str *body,
                                  struct pdb_error *err)
{
    struct pdb_str encoding = http_header(request, "Content-Encoding");
    *body = request->body;
    if (encoding.len == 0 || http_same_text(encoding, PDB_STR("identity")))
        return PDB_OK;
    if (!http_same_text(encoding, PDB_STR("gzip"))) {
        http_reply_header(request, "Accept-Encoding", PDB_STR("gzip"));
        return http_refuse(request, 501, err, "the encoding '%s' is not supported; use gzip",
                           encoding.ptr);
    }
    bool write = request->route->kind == HTTP_WRITE;
    size_t allowance = write ? request->server->config.limits.size : HTTP_MAX_QUERY_BODY;
    enum pdb_status status = http_decompress(request->work, body, &allowance, err);
    return status == PDB_LIMIT && !write ? http_check_body(request, UINT64_MAX, err) : status;
}

static enum pdb_status decode(struct http_request *request, const ProtobufCMessageDescriptor *type,
                              ProtobufCMessage **message, struct pdb_error *err)
{
    struct pdb_str body;
    PDB_TRY(plain_body(request, &body, err));
    size_t limit = body.len * DECODED_FACTOR + DECODED_SLACK;
    return is_json(request) ? message_read_json(request->work, type, body, limit, message, err)
                            : message_unpack(request->work, type, body, limit, message, err);
}

enum pdb_status connect_read(struct http_request *request, const ProtobufCMessageDescriptor *type,
                             void *out, struct pdb_error *err)
{
    if (!is_json(request) && !http_content_is(request, "application/proto")) {
        http_reply_header(request, "Accept-Post", PDB_STR("application/json, application/proto"));
        return http_refuse(request, 415, err,
                           "Content-Type must be application/proto or application/json");
    }
    obey_timeout(request);
    ProtobufCMessage *message = NULL;
    enum pdb_status status = decode(request, type, &message, err);
    memcpy(out, &message, sizeof message);
    if (status == PDB_BAD_INPUT)
        request->response.status = 400;
    return status;
}

enum pdb_status connect_reply(struct http_request *request, const ProtobufCMessage *message)
{
    struct pdb_buf body = {.arena = request->work};
    if (is_json(request))
        message_put_json(&body, message);
    else
        message_pack(&body, message);
    http_reply(request, is_json(request) ? "application/json" : "application/proto",
               pdb_buf_view(&body));
    return PDB_OK;
}

enum pdb_status connect_unimplemented(struct http_request *request, struct pdb_error *err)
{
    return http_refuse(request, 501, err, "%s is not implemented", request->path.ptr);
}
