#include "cli/http/connections.h"

#include <poll.h>
#include <sys/socket.h>

static enum pdb_status allocate(void *context, struct pdb_error *err)
{
    (void)err;
    struct http_connection **connection = context;
    struct pdb_arena *arena = (*connection)->arena;
    *connection = pdb_copy(arena, *connection, 1, sizeof **connection);
    return PDB_OK;
}

struct http_connection *http_connection_add(struct http_connections *all, int fd, int64_t deadline)
{
    struct http_connection start = {.fd = fd, .deadline = deadline, .arena = pdb_arena_root()};
    struct http_connection *connection = &start;
    struct pdb_error err;
    if (!start.arena || pdb_guard(allocate, &connection, &err) != PDB_OK) {
        pdb_arena_free(start.arena);
        return NULL;
    }
    pthread_mutex_lock(&all->lock);
    connection->surplus = all->count >= all->limit;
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
    *connection->link = connection->next;
    if (connection->next)
        connection->next->link = connection->link;
    pthread_mutex_unlock(&all->lock);
    pdb_arena_free(connection->arena);
}

static bool has_left(int fd)
{
    struct pollfd state = {.fd = fd, .events = POLLRDHUP};
    return poll(&state, 1, 0) > 0;
}

size_t http_connections_watch(struct http_connections *all)
{
    size_t requests = 0;
    int64_t now = pdb_monotonic();
    pthread_mutex_lock(&all->lock);
    for (struct http_connection *connection = all->first; connection;
         connection = connection->next) {
        int64_t deadline = connection->deadline;
        if (deadline != 0 && now > deadline)
            shutdown(connection->fd, SHUT_RDWR);
        if (deadline == 0 && (all->closing || has_left(connection->fd)))
            connection->stop.cancelled = true;
        requests += connection->in_request;
    }
    pthread_mutex_unlock(&all->lock);
    return requests;
}
