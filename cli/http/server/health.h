/* cli/http/server/health.h: whether the database can take uploads, for /ready and the log. */
#ifndef PDB_HTTP_SERVER_HEALTH_H
#define PDB_HTTP_SERVER_HEALTH_H

#include <pthread.h>

#include "db/base/arena.h"

struct http_server;

/* Start as `{.lock = PTHREAD_MUTEX_INITIALIZER}`. */
struct http_health {
    pthread_mutex_t lock;
    struct pdb_error trouble; /* its status is PDB_OK if there is none */
};

/* Looks at the database, and logs a change. One thread calls it, several times a second. */
void http_health_watch(struct pdb_arena *arena, struct http_server *server);
/* What that last found. */
enum pdb_status http_health_get(struct http_health *health, struct pdb_error *err);

#endif
