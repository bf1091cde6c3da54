#include "cli/http/server/connections.h"

#include <linux/tcp.h>
#include <netinet/in.h>
#include <poll.h>
#include <sys/socket.h>

/* Slower than this on average, and a body or an answer runs into the client's time limit. */
enum { LEAST_BYTES_A_SECOND = 64 * 1024 };

/* A client that has only just connected, or been answered, is likely about to send. */
#define LEAST_IDLE (500 * PDB_MILLISECOND)

static enum pdb_status allocate(void *context, struct pdb_error *err)
{
    (void)err;
    struct http_connection **connection = context;
    struct pdb_arena *arena = (*connection)->arena;
    *connection = pdb_copy(arena, *connection, 1, sizeof **connection);
    return PDB_OK;
}

struct http_connection *http_connection_add(struct http_connections *all, int fd)
{
    int64_t now = pdb_monotonic();
    struct http_connection start = {
        .fd = fd, .deadline = now + all->timeout, .idle_since = now, .arena = pdb_arena_root()};
    struct http_connection *connection = &start;
    struct pdb_error err;
    if (!start.arena || pdb_guard(allocate, &connection, &err) != PDB_OK) {
        pdb_arena_free(start.arena);
        return NULL;
    }
    pthread_mutex_lock(&all->lock);
    connection->surplus = all->count >= all->limit;
    if (!connection->surplus && !all->replacing)
        all->last_turnover = now;
    all->replacing = false;
    all->count += !connection->surplus;
    connection->link = &all->first;
    connection->next = all->first;
    if (all->first)
        all->first->link = &connection->next;
    all->first = connection;
    pthread_mutex_unlock(&all->lock);
    return connection;
}

void http_connection_remove(struct http_connections *all, struct http_connection *connection)
{
    if (!connection)
        return;
    pthread_mutex_lock(&all->lock);
    all->count -= !connection->surplus;
    all->giving_way -= connection->gave_way;
    all->replacing = connection->gave_way;
    *connection->link = connection->next;
    if (connection->next)
        connection->next->link = connection->link;
    pthread_mutex_unlock(&all->lock);
    pdb_arena_free(connection->arena);
}

void http_connection_progress(const struct http_connections *all,
                              struct http_connection *connection, size_t bytes)
{
    int64_t deadline = connection->deadline;
    int64_t earned = deadline + (int64_t)bytes * (PDB_SECOND / LEAST_BYTES_A_SECOND);
    int64_t latest = pdb_monotonic() + all->timeout;
    if (deadline != 0 && latest > deadline) /* the connection's own thread may have moved on */
        atomic_compare_exchange_strong(&connection->deadline, &deadline, PDB_MIN(earned, latest));
}

static bool has_event(int fd, short event)
{
    return poll(&(struct pollfd){.fd = fd, .events = event}, 1, 0) > 0;
}

bool http_connections_are_crowded(const struct http_connections *all)
{
    return all->count > all->limit * 3 / 4;
}

bool http_connections_close_idle(struct http_connections *all)
{
    struct http_connection *oldest = NULL;
    int64_t since = pdb_monotonic() - LEAST_IDLE;
    pthread_mutex_lock(&all->lock);
    for (struct http_connection *one = all->first; one && !all->giving_way; one = one->next) {
        int64_t idle_since = one->idle_since;
        if (idle_since && idle_since < since && !one->surplus) {
            oldest = one;
            since = idle_since;
        }
    }
    /* Only reading is shut, so that a request which slips in is still answered. */
    if (oldest && !has_event(oldest->fd, POLLIN)) {
        shutdown(oldest->fd, SHUT_RD);
        oldest->gave_way = true;
        all->giving_way++;
    }
    bool leaving = all->giving_way > 0;
    pthread_mutex_unlock(&all->lock);
    return leaving;
}

/* The system buffers megabytes of an answer, so only it knows whether the client is reading. */
static void credit_delivery(const struct http_connections *all, struct http_connection *connection)
{
    struct tcp_info info = {0};
    socklen_t size = sizeof info;
    if (getsockopt(connection->fd, IPPROTO_TCP, TCP_INFO, &info, &size) != 0)
        return;
    http_connection_progress(all, connection, info.tcpi_bytes_acked - connection->delivered);
    connection->delivered = info.tcpi_bytes_acked;
}

size_t http_connections_watch(struct http_connections *all)
{
    size_t requests = 0;
    int64_t now = pdb_monotonic();
    pthread_mutex_lock(&all->lock);
    for (struct http_connection *connection = all->first; connection;
         connection = connection->next) {
        if (connection->answering)
            credit_delivery(all, connection);
        int64_t deadline = connection->deadline;
        if (deadline != 0 && now > deadline)
            shutdown(connection->fd, SHUT_RDWR);
        if (deadline == 0 && (all->closing || has_event(connection->fd, POLLRDHUP)))
            connection->stop.cancelled = true;
        requests += connection->in_request;
    }
    pthread_mutex_unlock(&all->lock);
    return requests;
}
