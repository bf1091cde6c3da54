#include "db/net/http.h"

#include <curl/curl.h>
#include <dlfcn.h>
#include <pthread.h>
#include <stdlib.h>

#define LIBRARY "libcurl.so.4"
#define CONNECT_TIMEOUT (10 * PDB_SECOND)

#define CURL_CALLS(each)                                                                      \
    each(global_init) each(easy_init) each(easy_setopt) each(easy_perform) each(easy_getinfo) \
        each(easy_strerror) each(easy_cleanup)

/* `curl.easy_init` is curl_easy_init, and so on. */
static struct {
#define CURL_MEMBER(name) __typeof__(curl_##name) *(name);
    CURL_CALLS(CURL_MEMBER)
    struct pdb_error failure;
} curl;

static void load(void)
{
    void *library = dlopen(LIBRARY, RTLD_NOW);
    bool found = library != NULL;
#define CURL_FIND(name) found = found && (curl.name = dlsym(library, "curl_" #name));
    CURL_CALLS(CURL_FIND)
    if (!found)
        pdb_fail(&curl.failure, PDB_IO, "HTTP needs libcurl: %s", dlerror());
    else if (curl.global_init(CURL_GLOBAL_DEFAULT) != CURLE_OK)
        pdb_fail(&curl.failure, PDB_IO, "libcurl cannot start");
}

struct transfer {
    const struct pdb_http_request *request;
    CURL *handle;
    struct pdb_buf body;
    struct pdb_str piece;   /* just arrived */
    struct pdb_error error; /* why a callback ended it */
    char detail[CURL_ERROR_SIZE];
};

static enum pdb_status keep_piece(void *context, struct pdb_error *err)
{
    struct transfer *transfer = context;
    size_t limit = transfer->request->max_reply;
    if (transfer->piece.len > limit - transfer->body.len)
        return pdb_fail(err, PDB_LIMIT, "the reply is over the limit of %zu bytes", limit);
    pdb_buf_str(&transfer->body, transfer->piece);
    return PDB_OK;
}

/* Under a guard, since a jump must not cross libcurl. */
static size_t on_piece(char *bytes, size_t size, size_t count, void *context)
{
    struct transfer *transfer = context;
    transfer->piece = (struct pdb_str){bytes, size * count};
    return pdb_guard(keep_piece, transfer, &transfer->error) == PDB_OK ? size * count : 0;
}

static int on_progress(void *context, curl_off_t down, curl_off_t down_done, curl_off_t up,
                       curl_off_t up_done)
{
    struct transfer *transfer = context;
    (void)down, (void)down_done, (void)up, (void)up_done;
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

static CURLcode perform(struct transfer *transfer, struct curl_slist *headers)
{
    const struct pdb_http_request *request = transfer->request;
    const char *authorities = getenv("SSL_CERT_FILE");
    CURLcode code = CURLE_OK;
#define SET(option, value) code = code ? code : curl.easy_setopt(transfer->handle, option, value)
    SET(CURLOPT_ERRORBUFFER, transfer->detail);
    SET(CURLOPT_URL, request->url);
    SET(CURLOPT_HTTPHEADER, headers);
    SET(CURLOPT_USERAGENT, "profdb");
    SET(CURLOPT_ACCEPT_ENCODING, "");
    SET(CURLOPT_NOSIGNAL, 1L);
    SET(CURLOPT_TIMEOUT_MS, (long)PDB_MAX(request->timeout / PDB_MILLISECOND, 1));
    SET(CURLOPT_CONNECTTIMEOUT_MS, (long)(CONNECT_TIMEOUT / PDB_MILLISECOND));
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
    return code ? code : curl.easy_perform(transfer->handle);
}

static enum pdb_status explain(const struct transfer *transfer, CURLcode code,
                               struct pdb_error *err)
{
    const char *detail = *transfer->detail ? transfer->detail : curl.easy_strerror(code);
    if (transfer->error.status != PDB_OK)
        return pdb_fail(err, transfer->error.status, "%s", transfer->error.message);
    switch (code) {
    case CURLE_COULDNT_RESOLVE_HOST:
    case CURLE_COULDNT_CONNECT:
        return pdb_fail(err, PDB_IO, "cannot reach the server: %s", detail);
    case CURLE_OPERATION_TIMEDOUT:
        return pdb_fail(err, PDB_IO, "no reply in time: %s", detail);
    case CURLE_GOT_NOTHING:
    case CURLE_PARTIAL_FILE:
    case CURLE_SEND_ERROR:
    case CURLE_RECV_ERROR:
        return pdb_fail(err, PDB_IO, "the connection was cut before the reply was whole: %s",
                        detail);
    case CURLE_PEER_FAILED_VERIFICATION:
        return pdb_fail(err, PDB_IO,
                        "the server's certificate is not trusted: %s; $SSL_CERT_FILE can name "
                        "the authority that signed it",
                        detail);
    default:
        return pdb_fail(err, PDB_IO, "%s", detail);
    }
}

/* libcurl also speaks file: and much else, and a line break would start a header of its own. */
static enum pdb_status check_request(const struct pdb_http_request *request, struct pdb_error *err)
{
    struct pdb_str url = pdb_str_of(request->url);
    if (!pdb_str_starts(url, "http://") && !pdb_str_starts(url, "https://"))
        return pdb_fail(err, PDB_IO, "the URL must start with http:// or https://");
    for (size_t i = 0; i < request->headers.count; i++)
        if (strcspn(request->headers.at[i].ptr, "\r\n") != request->headers.at[i].len)
            return pdb_fail(err, PDB_IO, "a header holds a line break or a NUL");
    return PDB_OK;
}

enum pdb_status pdb_http(struct pdb_arena *arena, const struct pdb_http_request *request,
                         struct pdb_http_reply *out, struct pdb_error *err)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    *out = (struct pdb_http_reply){0};
    PDB_TRY(check_request(request, err));
    pthread_once(&once, load);
    if (curl.failure.status != PDB_OK)
        return pdb_fail(err, PDB_IO, "%s", curl.failure.message);

    struct pdb_arena *holder = pdb_arena_child(arena);
    struct transfer *transfer = PDB_NEW(holder, struct transfer);
    *transfer = (struct transfer){request, curl.easy_init(), .body.arena = arena};
    if (!transfer->handle)
        pdb_out_of_memory();
    pdb_arena_defer(holder, curl.easy_cleanup, transfer->handle);
    CURLcode code = perform(transfer, header_list(holder, &request->headers));

    long sent = 0;
    char *location = NULL;
    curl.easy_getinfo(transfer->handle, CURLINFO_REQUEST_SIZE, &sent);
    curl.easy_getinfo(transfer->handle, CURLINFO_RESPONSE_CODE, &out->status);
    curl.easy_getinfo(transfer->handle, CURLINFO_REDIRECT_URL, &location);
    out->sent = sent > 0;
    out->body = pdb_buf_view(&transfer->body);
    out->location = pdb_str_copy(arena, pdb_str_of(location));
    enum pdb_status status = code == CURLE_OK ? PDB_OK : explain(transfer, code, err);
    pdb_arena_free(holder);
    return status;
}
