#include "db/net/transfer.h"

#include <stdlib.h>

#include "db/net/url.h"

#define CONNECT_TIMEOUT (10 * PDB_SECOND)

static enum pdb_status too_large(const struct pdb_transfer *transfer, struct pdb_error *err)
{
    return pdb_fail(err, PDB_LIMIT, "the reply is over the limit of %zu bytes",
                    transfer->request->max_reply);
}

static enum pdb_status keep_piece(void *context, struct pdb_error *err)
{
    struct pdb_transfer *transfer = context;
    const struct pdb_http_request *request = transfer->request;
    if (transfer->piece.len > request->max_reply - transfer->body.len)
        return too_large(transfer, err);
    if (request->make_room)
        PDB_TRY(request->make_room(request->context, transfer->piece.len, err));
    pdb_buf_str(&transfer->body, transfer->piece);
    return PDB_OK;
}

/* Under a guard, since a jump must not cross libcurl. */
static size_t on_piece(char *bytes, size_t size, size_t count, void *context)
{
    struct pdb_transfer *transfer = context;
    transfer->piece = (struct pdb_str){bytes, size * count};
    return pdb_guard(keep_piece, transfer, &transfer->error) == PDB_OK ? size * count : 0;
}

static int on_progress(void *context, curl_off_t down, curl_off_t down_done, curl_off_t up,
                       curl_off_t up_done)
{
    struct pdb_transfer *transfer = context;
    (void)down, (void)down_done, (void)up, (void)up_done;
    if (transfer->error.status != PDB_OK)
        return 1;
    return pdb_stop_check(transfer->request->stop, &transfer->error) != PDB_OK;
}

static struct curl_slist *header_list(struct pdb_arena *arena, const struct pdb_strs *headers)
{
    struct curl_slist *list = NULL;
    for (size_t i = headers->count; i-- > 0;)
        list = pdb_copy(arena, &(struct curl_slist){(char *)headers->at[i].ptr, list}, 1,
                        sizeof *list);
    return list;
}

#define SET(option, value) \
    code = code ? code : pdb_curl.easy_setopt(transfer->handle, option, value)

static CURLcode aim(struct pdb_transfer *transfer, const char *url)
{
    CURLcode code = CURLE_OK;
    int64_t left = transfer->deadline - pdb_monotonic();
    SET(CURLOPT_URL, url);
    SET(CURLOPT_TIMEOUT_MS, (long)PDB_MAX(left / PDB_MILLISECOND + 1, 1));
    return code;
}

static CURLcode set_up(struct pdb_transfer *transfer, struct curl_slist *headers)
{
    const struct pdb_http_request *request = transfer->request;
    const char *authorities = getenv("SSL_CERT_FILE");
    CURLcode code = aim(transfer, request->url);
    SET(CURLOPT_ERRORBUFFER, transfer->detail);
    SET(CURLOPT_HTTPHEADER, headers);
    SET(CURLOPT_USERAGENT, "profdb");
    SET(CURLOPT_ACCEPT_ENCODING, "");
    SET(CURLOPT_NOSIGNAL, 1L);
    SET(CURLOPT_CONNECTTIMEOUT_MS, (long)(CONNECT_TIMEOUT / PDB_MILLISECOND));
    SET(CURLOPT_MAXFILESIZE_LARGE, (curl_off_t)PDB_MIN(request->max_reply, (size_t)INT64_MAX));
    SET(CURLOPT_WRITEFUNCTION, on_piece);
    SET(CURLOPT_WRITEDATA, transfer);
    SET(CURLOPT_XFERINFOFUNCTION, on_progress);
    SET(CURLOPT_XFERINFODATA, transfer);
    SET(CURLOPT_NOPROGRESS, 0L);
    if (authorities && *authorities)
        SET(CURLOPT_CAINFO, authorities);
    if (request->body.ptr) {
        SET(CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)request->body.len);
        SET(CURLOPT_POSTFIELDS, request->body.ptr);
    }
    return code;
}

/* libcurl also speaks file: and much else, and a line break would start a header of its own. */
static enum pdb_status check_request(const struct pdb_http_request *request, struct pdb_error *err)
{
    if (!pdb_is_url(request->url))
        return pdb_fail(err, PDB_IO, "the URL must start with http:// or https://");
    for (size_t i = 0; i < request->headers.count; i++)
        if (strcspn(request->headers.at[i].ptr, "\r\n") != request->headers.at[i].len)
            return pdb_fail(err, PDB_IO, "a header holds a line break or a NUL");
    return PDB_OK;
}

enum pdb_status pdb_transfer_new(struct pdb_arena *arena, const struct pdb_http_request *request,
                                 struct pdb_transfer **out, struct pdb_error *err)
{
    PDB_TRY(check_request(request, err));
    PDB_TRY(pdb_curl_load(err));
    struct pdb_arena *holder = pdb_arena_child(arena);
    struct pdb_transfer *transfer = *out = PDB_NEW(holder, struct pdb_transfer);
    *transfer = (struct pdb_transfer){holder, request, pdb_curl.easy_init(),
                                      .deadline = pdb_monotonic() +
                                                  PDB_MIN(request->timeout, INT64_MAX / 2),
                                      .body.arena = arena};
    if (!transfer->handle)
        pdb_out_of_memory();
    pdb_arena_defer(holder, pdb_curl.easy_cleanup, transfer->handle);
    CURLcode code = set_up(transfer, header_list(holder, &request->headers));
    return code ? pdb_fail(err, PDB_IO, "%s", pdb_curl.easy_strerror(code)) : PDB_OK;
}

static const char *location_of(const struct pdb_transfer *transfer)
{
    char *location = NULL;
    pdb_curl.easy_getinfo(transfer->handle, CURLINFO_REDIRECT_URL, &location);
    return location;
}

bool pdb_transfer_redirect(struct pdb_transfer *transfer, CURLcode code)
{
    const struct pdb_http_request *request = transfer->request;
    const char *location = location_of(transfer);
    if (code != CURLE_OK || !location || transfer->redirects++ >= request->redirects ||
        !pdb_same_server(request->url, location))
        return false;
    transfer->body.len = 0;
    return aim(transfer, location) == CURLE_OK;
}

static enum pdb_status explain(const struct pdb_transfer *transfer, CURLcode code,
                               const char **fault, struct pdb_error *err)
{
    const char *detail = *transfer->detail ? transfer->detail : pdb_curl.easy_strerror(code);
    *fault = transfer->error.status == PDB_LIMIT ? "size" : "connection";
    if (transfer->error.status != PDB_OK)
        return pdb_fail(err, transfer->error.status, "%s", transfer->error.message);
    switch (code) {
    case CURLE_COULDNT_RESOLVE_HOST:
    case CURLE_COULDNT_CONNECT:
        return pdb_fail(err, PDB_IO, "cannot reach the server: %s", detail);
    case CURLE_OPERATION_TIMEDOUT:
        *fault = "timeout";
        return pdb_fail(err, PDB_IO, "no reply in time: %s", detail);
    case CURLE_FILESIZE_EXCEEDED:
        *fault = "size";
        return too_large(transfer, err);
    case CURLE_GOT_NOTHING:
    case CURLE_PARTIAL_FILE:
    case CURLE_SEND_ERROR:
    case CURLE_RECV_ERROR:
        return pdb_fail(err, PDB_IO, "the connection was cut before the reply was whole: %s",
                        detail);
    case CURLE_SSL_CONNECT_ERROR:
    case CURLE_SSL_CACERT_BADFILE:
        *fault = "tls";
        return pdb_fail(err, PDB_IO, "TLS could not be set up: %s", detail);
    case CURLE_PEER_FAILED_VERIFICATION:
        *fault = "tls";
        return pdb_fail(err, PDB_IO,
                        "the server's certificate is not trusted: %s; $SSL_CERT_FILE can name "
                        "the authority that signed it",
                        detail);
    default:
        return pdb_fail(err, PDB_IO, "%s", detail);
    }
}

enum pdb_status pdb_transfer_result(const struct pdb_transfer *transfer, CURLcode code,
                                    struct pdb_http_reply *out, struct pdb_error *err)
{
    long sent = 0;
    *out = (struct pdb_http_reply){.body = pdb_buf_view(&transfer->body)};
    pdb_curl.easy_getinfo(transfer->handle, CURLINFO_REQUEST_SIZE, &sent);
    pdb_curl.easy_getinfo(transfer->handle, CURLINFO_RESPONSE_CODE, &out->status);
    out->sent = sent > 0;
    out->location = pdb_str_copy(transfer->body.arena, pdb_str_of(location_of(transfer)));
    return code == CURLE_OK ? PDB_OK : explain(transfer, code, &out->fault, err);
}
