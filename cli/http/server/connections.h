/* cli/http/server/connections.h: the open connections and their deadlines. libmicrohttpd's own
 * timeout starts again with every byte, so it would never drop a client that trickles them. */
#ifndef PDB_HTTP_SERVER_CONNECTIONS_H
#define PDB_HTTP_SERVER_CONNECTIONS_H

#include <pthread.h>

#include "db/base/stop.h"

struct http_connection {
    int fd;
    bool surplus;               /* opened past the limit, only to be told so */
    _Atomic int64_t deadline;   /* on pdb_monotonic(); 0 while it is the client that waits */
    _Atomic int64_t idle_since; /* 0 from a request's first line to the end of its answer */
    atomic_bool in_request;     /* from its headers to the end of its answer */
    atomic_bool answering;
    struct pdb_stop stop; /* of the request being handled */

    /* Private. */
    bool gave_way;
    uint64_t delivered; /* bytes that the client has acknowledged */
    struct pdb_arena *arena;
    struct http_connection *next, **link;
};

/* Start as `{.lock = PTHREAD_MUTEX_INITIALIZER, .limit = N, .timeout = T}`. */
struct http_connections {
    pthread_mutex_t lock;
    size_t limit;
    int64_t timeout;               /* on a client that makes no progress */
    atomic_size_t count;           /* surplus ones aside */
    _Atomic int64_t last_turnover; /* when a connection last got a place without forcing one out */
    atomic_bool closing;           /* the server is shutting down */
    size_t giving_way;             /* idle ones that have been hung up on */
    bool replacing;                /* the next to come takes the place of such a one */
    struct http_connection *first;
};

/* NULL if there is no memory. Needs no guard. */
struct http_connection *http_connection_add(struct http_connections *all, int fd);
/* Call it before the socket is closed. Accepts NULL. */
void http_connection_remove(struct http_connections *all, struct http_connection *connection);
/* Moves the deadline on for `bytes` sent or received, but never further off than the timeout. */
void http_connection_progress(const struct http_connections *all,
                              struct http_connection *connection, size_t bytes);

/* Whether so few places are free that a connection should end with its answer. */
bool http_connections_are_crowded(const struct http_connections *all);
/* Hangs up on the connection that has been idle longest. True if one is now on its way out. */
bool http_connections_close_idle(struct http_connections *all);

/* Cuts off clients that are late. Cancels the query of a client that has left, and every query once
 * the server is closing. Gives the number of requests in progress. */
size_t http_connections_watch(struct http_connections *all);

#endif
