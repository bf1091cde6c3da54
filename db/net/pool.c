#include "db/net/pool.h"

#include <sys/epoll.h>
#include <unistd.h>

#include "db/net/transfer.h"

enum { EVENTS_AT_ONCE = 64 };

struct pdb_http_pool {
    CURLM *multi;
    int sockets;   /* an epoll set */
    int64_t alarm; /* when libcurl next wants a turn */
};

static int on_socket(CURL *handle, curl_socket_t fd, int what, void *context, void *unused)
{
    const struct pdb_http_pool *pool = context;
    struct epoll_event event = {.events = (what & CURL_POLL_IN ? EPOLLIN : 0) |
                                          (what & CURL_POLL_OUT ? EPOLLOUT : 0),
                                .data.fd = fd};
    (void)handle, (void)unused;
    /* A failure would end every call. Left unsaid, it makes this one time out. */
    if (what == CURL_POLL_REMOVE)
        epoll_ctl(pool->sockets, EPOLL_CTL_DEL, fd, NULL);
    else if (epoll_ctl(pool->sockets, EPOLL_CTL_MOD, fd, &event) != 0)
        epoll_ctl(pool->sockets, EPOLL_CTL_ADD, fd, &event);
    return 0;
}

static int on_timer(CURLM *multi, long milliseconds, void *context)
{
    struct pdb_http_pool *pool = context;
    (void)multi;
    pool->alarm = milliseconds < 0 ? INT64_MAX : pdb_monotonic() + milliseconds * PDB_MILLISECOND;
    return 0;
}

static void close_pool(void *context)
{
    struct pdb_http_pool *pool = context;
    pdb_curl.multi_cleanup(pool->multi);
    close(pool->sockets);
}

enum pdb_status pdb_http_pool_new(struct pdb_arena *arena, struct pdb_http_pool **out,
                                  struct pdb_error *err)
{
    PDB_TRY(pdb_curl_load(err));
    struct pdb_http_pool *pool = *out = PDB_NEW(arena, struct pdb_http_pool);
    *pool = (struct pdb_http_pool){.sockets = epoll_create1(EPOLL_CLOEXEC), .alarm = INT64_MAX};
    if (pool->sockets < 0)
        return pdb_fail_errno(err, "cannot watch sockets");
    pool->multi = pdb_curl.multi_init();
    pdb_arena_defer(arena, close_pool, pool);
    if (!pool->multi)
        pdb_out_of_memory();
    pdb_curl.multi_setopt(pool->multi, CURLMOPT_SOCKETFUNCTION, on_socket);
    pdb_curl.multi_setopt(pool->multi, CURLMOPT_SOCKETDATA, pool);
    pdb_curl.multi_setopt(pool->multi, CURLMOPT_TIMERFUNCTION, on_timer);
    pdb_curl.multi_setopt(pool->multi, CURLMOPT_TIMERDATA, pool);
    return PDB_OK;
}

enum pdb_status pdb_http_start(struct pdb_arena *arena, struct pdb_http_pool *pool,
                               struct pdb_http_call *call, struct pdb_error *err)
{
    struct pdb_transfer *transfer;
    PDB_TRY(pdb_transfer_new(arena, &call->request, &transfer, err));
    pdb_curl.easy_setopt(transfer->handle, CURLOPT_PRIVATE, call);
    /* With HTTP/2, a connection that has gone dead outlives the calls that time out on it. */
    pdb_curl.easy_setopt(transfer->handle, CURLOPT_HTTP_VERSION, (long)CURL_HTTP_VERSION_1_1);
    /* With a folder of authorities too, each connection parses the file of them anew. */
    pdb_curl.easy_setopt(transfer->handle, CURLOPT_CAPATH, NULL);
#if CURL_AT_LEAST_VERSION(7, 87, 0)
    /* Else a call that times out while its name is looked up holds up all the others. */
    pdb_curl.easy_setopt(transfer->handle, CURLOPT_QUICK_EXIT, 1L);
#endif
    CURLMcode code = pdb_curl.multi_add_handle(pool->multi, transfer->handle);
    if (code != CURLM_OK)
        return pdb_fail(err, PDB_IO, "%s", pdb_curl.multi_strerror(code));
    call->transfer = transfer;
    return PDB_OK;
}

bool pdb_http_cancel(struct pdb_http_pool *pool, struct pdb_http_call *call)
{
    if (!call->transfer)
        return false;
    pdb_curl.multi_remove_handle(pool->multi, call->transfer->handle);
    pdb_arena_free(call->transfer->holder);
    call->transfer = NULL;
    return true;
}

struct ending {
    struct pdb_http_call *call;
    CURLcode code;
};

static enum pdb_status take_result(void *context, struct pdb_error *err)
{
    const struct ending *ending = context;
    return pdb_transfer_result(ending->call->transfer, ending->code, &ending->call->reply, err);
}

static struct pdb_http_call *ended_call(struct pdb_http_pool *pool)
{
    int left;
    for (const CURLMsg *news; (news = pdb_curl.multi_info_read(pool->multi, &left));) {
        CURL *handle = news->easy_handle;
        char *owner;
        pdb_curl.easy_getinfo(handle, CURLINFO_PRIVATE, &owner);
        struct ending ending = {(struct pdb_http_call *)owner, news->data.result};
        struct pdb_http_call *call = ending.call;
        pdb_curl.multi_remove_handle(pool->multi, handle);
        if (pdb_transfer_redirect(call->transfer, ending.code) &&
            pdb_curl.multi_add_handle(pool->multi, handle) == CURLM_OK)
            continue;
        call->error.status = pdb_guard(take_result, &ending, &call->error);
        pdb_http_cancel(pool, call);
        return call;
    }
    return NULL;
}

static void take_turn(struct pdb_http_pool *pool, int64_t deadline)
{
    struct epoll_event events[EVENTS_AT_ONCE];
    int64_t wait = PDB_MAX(PDB_MIN(deadline, pool->alarm) - pdb_monotonic(), 0);
    int running, count = epoll_wait(pool->sockets, events, EVENTS_AT_ONCE,
                                    (int)((wait + PDB_MILLISECOND - 1) / PDB_MILLISECOND));
    for (int i = 0; i < count; i++)
        pdb_curl.multi_socket_action(pool->multi, events[i].data.fd, 0, &running);
    if (pdb_monotonic() < pool->alarm)
        return;
    /* libcurl sets no new alarm if it finds this one a little early. */
    pool->alarm = pdb_monotonic() + 100 * PDB_MILLISECOND;
    pdb_curl.multi_socket_action(pool->multi, CURL_SOCKET_TIMEOUT, 0, &running);
}

struct pdb_http_call *pdb_http_next(struct pdb_http_pool *pool, int64_t deadline)
{
    struct pdb_http_call *call;
    while (!(call = ended_call(pool)) && pdb_monotonic() < deadline)
        take_turn(pool, deadline);
    return call;
}
