/* cli/http/connections.h: the open connections and their deadlines. libmicrohttpd's own timeout
 * starts again with every byte, so it would never drop a client that trickles them. */
#ifndef PDB_CLI_HTTP_CONNECTIONS_H
#define PDB_CLI_HTTP_CONNECTIONS_H

#include <pthread.h>

#include "db/base/stop.h"

struct http_connection {
    int fd;
    bool surplus;             /* opened past the limit, only to be told so */
    _Atomic int64_t deadline; /* on pdb_monotonic(); 0 while it is the client that waits */
    atomic_bool in_request;   /* from its headers to the end of its answer */
    struct pdb_stop stop;     /* of the request being handled */

    /* Private. */
    struct pdb_arena *arena;
    struct http_connection *next, **link;
};

/* Start as `{.lock = PTHREAD_MUTEX_INITIALIZER, .limit = N}`. */
struct http_connections {
    pthread_mutex_t lock;
    size_t limit;
    atomic_size_t count; /* surplus ones aside */
    atomic_bool closing; /* the server is shutting down */
    struct http_connection *first;
};

/* NULL if there is no memory. Needs no guard. */
struct http_connection *http_connection_add(struct http_connections *all, int fd, int64_t deadline);
/* Call it before the socket is closed. Accepts NULL. */
void http_connection_remove(struct http_connections *all, struct http_connection *connection);

/* Cuts off clients that are late. Cancels the query of a client that has left, and every query once
 * the server is closing. Gives the number of requests in progress. */
size_t http_connections_watch(struct http_connections *all);

#endif
