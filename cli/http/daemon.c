#include "cli/http/daemon.h"

#include <poll.h>
#include <semaphore.h>
#include <stdlib.h>

#include "cli/http/acceptor.h"
#include "cli/http/failure.h"
#include "cli/http/listen.h"
#include "cli/http/mhd.h"
#include "cli/http/routes/routes.h"
#include "cli/http/server/log.h"
#include "cli/http/server/metrics.h"

enum {
    HEADER_BYTES = 64 * 1024, /* the request line and headers */
    STACK_BYTES = 2 << 20,
    /* A pause between requests may last so many client timeouts. SDKs upload every 10 to 60 s, and
     * some lose a profile if we hang up just as they send it. */
    IDLE_TIMEOUTS = 4,
};

#define LINGER (2 * PDB_SECOND)

struct http_daemon {
    struct mhd mhd;
    struct MHD_Daemon *handle;
    struct http_server *server;
    struct pdb_arena *accepting; /* emptied to stop that */
    sem_t adopted;
};

/* One request, from its first line until its answer is sent or its client is gone. */
struct exchange {
    struct http_request request;
    struct http_daemon *daemon;
    struct MHD_Connection *handle;
    struct http_connection *connection;
    struct pdb_str target, peer;
    struct pdb_str piece; /* of the body, just arrived */
    struct pdb_buf body;
    int64_t started;
    struct pdb_error error;
    bool admitted; /* the headers have been looked at */
    bool failed;   /* `error` is the answer */
    bool unread;   /* answered before the body came */
    bool answered;
};

/* Every step that allocates runs under a guard, since a jump must not cross libmicrohttpd. */
static void take_step(struct exchange *exchange,
                      enum pdb_status (*step)(void *, struct pdb_error *))
{
    if (!exchange->failed)
        exchange->failed = pdb_guard(step, exchange, &exchange->error) != PDB_OK;
}

/* Moves the exchange, so far on the stack, into its own arena. */
static enum pdb_status settle(void *context, struct pdb_error *err)
{
    (void)err;
    struct exchange **exchange = context, *early = *exchange;
    struct pdb_arena *arena = early->request.arena;
    const union MHD_ConnectionInfo *info =
        early->daemon->mhd.get_connection_info(early->handle, MHD_CONNECTION_INFO_CLIENT_ADDRESS);
    early->peer = http_address_text(arena, info->client_addr);
    early->target = pdb_str_copy(arena, early->target);
    struct pdb_str path;
    pdb_str_next(&early->target, '?', &path);
    early->request.path = http_unescape(&early->request, path, false);
    early->request.work = pdb_arena_child(arena);
    early->body.arena = arena;
    *exchange = pdb_copy(arena, early, 1, sizeof *early);
    return PDB_OK;
}

static void *on_first_line(void *context, const char *target, struct MHD_Connection *handle)
{
    struct http_daemon *daemon = context;
    struct http_connection *connection =
        daemon->mhd.get_connection_info(handle, MHD_CONNECTION_INFO_SOCKET_CONTEXT)->socket_context;
    if (!connection)
        return NULL;
    struct exchange early = {
        .request = {.arena = pdb_arena_root(),
                    .server = daemon->server,
                    .stop = &connection->stop,
                    .now = pdb_now()},
        .daemon = daemon,
        .handle = handle,
        .connection = connection,
        .target = pdb_str_of(target),
        .started = pdb_monotonic(),
    };
    struct exchange *exchange = &early;
    if (!early.request.arena || pdb_guard(settle, &exchange, &early.error) != PDB_OK) {
        pdb_arena_free(early.request.arena);
        return NULL;
    }
    connection->idle_since = 0;
    connection->deadline = early.started + daemon->server->config.client_timeout;
    return exchange;
}

static enum MHD_Result on_header(void *context, enum MHD_ValueKind kind, const char *name,
                                 const char *value)
{
    (void)kind;
    struct http_pairs *headers = context;
    headers->at[headers->count++] =
        (struct pdb_label){pdb_str_of(name), pdb_str_of(value ? value : "")};
    return MHD_YES;
}

static enum pdb_status admit(void *context, struct pdb_error *err)
{
    struct exchange *exchange = context;
    struct http_request *request = &exchange->request;
    const struct mhd *mhd = &exchange->daemon->mhd;
    int count = mhd->get_connection_values(exchange->handle, MHD_HEADER_KIND, NULL, NULL);
    PDB_RESERVE(request->arena, request->headers, (size_t)count);
    mhd->get_connection_values(exchange->handle, MHD_HEADER_KIND, on_header, &request->headers);

    PDB_TRY(http_admit(request, err));
    if (request->server->connections.closing)
        return http_refuse(request, 503, err, "the server is shutting down");
    if (exchange->connection->surplus && !(request->route && request->route->kind == HTTP_OPEN))
        return http_refuse(request, 429, err,
                           "too many connections; try again, or raise --max-connections");
    if (request->response.status != 0)
        return PDB_OK;
    PDB_TRY(http_add_parameters(request, exchange->target, err));
    uint64_t promised = strtoull(http_header(request, "Content-Length").ptr, NULL, 10);
    return http_check_body(request, promised, err);
}

static enum pdb_status receive(void *context, struct pdb_error *err)
{
    struct exchange *exchange = context;
    struct http_request *request = &exchange->request;
    PDB_TRY(http_check_body(request, exchange->body.len + exchange->piece.len, err));
    if (!http_hold(request, exchange->piece.len))
        return http_refuse(request, 429, err, "too much data is in transit; try again");
    pdb_buf_str(&exchange->body, exchange->piece);
    http_connection_progress(&request->server->connections, exchange->connection,
                             exchange->piece.len);
    return PDB_OK;
}

static enum pdb_status handle(void *context, struct pdb_error *err)
{
    struct exchange *exchange = context;
    exchange->request.body = pdb_buf_view(&exchange->body);
    exchange->connection->stop.cancelled = false;
    exchange->connection->deadline = 0;
    return http_handle(&exchange->request, err);
}

static enum pdb_status complete_response(void *context, struct pdb_error *err)
{
    (void)err;
    struct exchange *exchange = context;
    struct http_request *request = &exchange->request;
    if (exchange->failed)
        http_reply_error(request, &exchange->error);
    if (request->response.status == 0)
        request->response.status = 200;
    if (request->response.media_type)
        http_reply_header(request, "Content-Type", pdb_str_of(request->response.media_type));
    http_reply_header(request, "X-Content-Type-Options", PDB_STR("nosniff"));
    /* Unlike hanging up later, this cannot cross with the client's next request. */
    if (http_connections_are_crowded(&request->server->connections))
        http_reply_header(request, "Connection", PDB_STR("close"));
    return PDB_OK;
}

static enum MHD_Result answer(struct exchange *exchange)
{
    const struct mhd *mhd = &exchange->daemon->mhd;
    const struct http_response *response = &exchange->request.response;
    struct pdb_error err;
    pdb_arena_reset(exchange->request.work);
    if (pdb_guard(complete_response, exchange, &err) != PDB_OK)
        return MHD_NO;
    exchange->connection->deadline =
        pdb_monotonic() + exchange->request.server->config.client_timeout;
    exchange->connection->answering = true;

    struct MHD_Response *reply = mhd->create_response_from_buffer(
        response->body.len, (void *)response->body.ptr, MHD_RESPMEM_PERSISTENT);
    if (!reply)
        return MHD_NO;
    for (size_t i = 0; i < response->headers.count; i++)
        mhd->add_response_header(reply, response->headers.at[i].name.ptr,
                                 response->headers.at[i].value.ptr);
    enum MHD_Result queued = mhd->queue_response(exchange->handle, response->status, reply);
    mhd->destroy_response(reply);
    exchange->answered = queued == MHD_YES;
    return queued;
}

/* Called when the headers are in, for each piece of the body, and at its end. An answer can be
 * given only at the first and the last, so the rest of a body that fails midway is thrown away. */
static enum MHD_Result on_request(void *context, struct MHD_Connection *connection, const char *url,
                                  const char *method, const char *version, const char *data,
                                  size_t *size, void **state)
{
    (void)context, (void)connection, (void)url, (void)version;
    struct exchange *exchange = *state;
    if (!exchange)
        return MHD_NO;
    if (!exchange->admitted) {
        exchange->admitted = true;
        exchange->connection->in_request = true;
        exchange->request.method = pdb_str_of(method);
        take_step(exchange, admit);
        exchange->unread = exchange->failed || exchange->request.response.status != 0;
        return exchange->unread ? answer(exchange) : MHD_YES;
    }
    if (*size > 0) {
        exchange->piece = (struct pdb_str){data, *size};
        *size = 0;
        take_step(exchange, receive);
        return MHD_YES;
    }
    take_step(exchange, handle);
    return answer(exchange);
}

/* Closing a socket with bytes unread resets it, and a client that is still sending would get that
 * in place of our answer. */
static void discard_input(int fd)
{
    char bytes[16 * 1024];
    struct pollfd state = {.fd = fd, .events = POLLIN};
    for (int64_t end = pdb_monotonic() + LINGER, left = LINGER; left > 0;
         left = end - pdb_monotonic())
        if (poll(&state, 1, (int)(left / PDB_MILLISECOND)) <= 0 ||
            recv(fd, bytes, sizeof bytes, MSG_DONTWAIT) <= 0)
            break;
}

static enum pdb_status record(void *context, struct pdb_error *err)
{
    (void)err;
    struct exchange *exchange = context;
    const struct http_request *request = &exchange->request;
    int64_t elapsed = pdb_monotonic() - exchange->started;
    const char *reason = exchange->failed     ? exchange->error.message
                         : exchange->answered ? request->remark
                                              : "the request was malformed, late or abandoned";
    http_metrics_count_request(request, elapsed);
    http_log_request(request, exchange->peer, elapsed, reason);
    return PDB_OK;
}

static void on_completed(void *context, struct MHD_Connection *handle, void **state,
                         enum MHD_RequestTerminationCode code)
{
    (void)handle, (void)code;
    const struct http_daemon *daemon = context;
    struct exchange *exchange = *state;
    if (!exchange)
        return;
    struct http_connection *connection = exchange->connection;
    bool unread = exchange->unread;
    struct pdb_error err;
    pdb_guard(record, exchange, &err);
    http_budget_return(&daemon->server->held, exchange->request.held);
    pdb_arena_free(exchange->request.arena);
    *state = NULL;

    connection->deadline = pdb_monotonic() + IDLE_TIMEOUTS * daemon->server->config.client_timeout;
    connection->in_request = connection->answering = false;
    connection->idle_since = unread ? 0 : pdb_monotonic();
    if (unread)
        discard_input(connection->fd);
}

static void on_connection(void *context, struct MHD_Connection *handle, void **state,
                          enum MHD_ConnectionNotificationCode code)
{
    struct http_daemon *daemon = context;
    struct http_server *server = daemon->server;
    if (code == MHD_CONNECTION_NOTIFY_CLOSED) {
        http_connection_remove(&server->connections, *state);
        return;
    }
    int fd = daemon->mhd.get_connection_info(handle, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
    *state = http_connection_add(&server->connections, fd);
    sem_post(&daemon->adopted);
}

/* libmicrohttpd takes the socket up on its own thread, and says nothing if that fails. */
static void adopt(void *context, int fd, const struct sockaddr *peer, socklen_t size)
{
    struct http_daemon *daemon = context;
    struct timespec until = pdb_timespec(pdb_monotonic() + PDB_SECOND);
    sem_trywait(&daemon->adopted); /* one that came too late */
    if (daemon->mhd.add_connection(daemon->handle, fd, peer, size) == MHD_YES)
        sem_clockwait(&daemon->adopted, CLOCK_MONOTONIC, &until);
}

void http_daemon_close(struct http_daemon *daemon)
{
    daemon->server->connections.closing = true;
    pdb_arena_reset(daemon->accepting);
}

static void stop(void *context)
{
    struct http_daemon *daemon = context;
    daemon->server->connections.closing = true;
    daemon->mhd.stop_daemon(daemon->handle);
}

enum pdb_status http_daemon_start(struct pdb_arena *arena, struct http_server *server, int fd,
                                  struct http_daemon **out, struct pdb_error *err)
{
    struct http_daemon *daemon = PDB_NEW(arena, struct http_daemon);
    *daemon = (struct http_daemon){.server = server, .accepting = pdb_arena_child(arena)};
    sem_init(&daemon->adopted, 0, 0);
    PDB_TRY(mhd_load(&daemon->mhd, err));
    server->unescape = daemon->mhd.http_unescape;
    size_t connections = server->config.max_connections + HTTP_SURPLUS_CONNECTIONS;
    struct MHD_OptionItem options[] = {
        {MHD_OPTION_CONNECTION_LIMIT, (intptr_t)connections},
        {MHD_OPTION_CONNECTION_MEMORY_LIMIT, HEADER_BYTES},
        {MHD_OPTION_THREAD_STACK_SIZE, STACK_BYTES},
        {MHD_OPTION_NOTIFY_CONNECTION, (intptr_t)on_connection, daemon},
        {MHD_OPTION_URI_LOG_CALLBACK, (intptr_t)on_first_line, daemon},
        {MHD_OPTION_NOTIFY_COMPLETED, (intptr_t)on_completed, daemon},
        {MHD_OPTION_END},
    };
    daemon->handle = daemon->mhd.start_daemon(
        MHD_USE_THREAD_PER_CONNECTION | MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_ITC |
            MHD_USE_NO_LISTEN_SOCKET,
        0, NULL, NULL, on_request, daemon, MHD_OPTION_ARRAY, options, MHD_OPTION_END);
    if (!daemon->handle)
        return pdb_fail_errno(err, "cannot start the server");
    pdb_arena_defer(arena, stop, daemon);
    *out = daemon;
    return http_acceptor_start(daemon->accepting, fd, &server->connections, adopt, daemon, err);
}
