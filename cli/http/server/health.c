#include "cli/http/server/health.h"

#include "cli/http/server/log.h"

/* Longer than any ordinary sync takes. */
#define STALLED_AFTER (5 * PDB_SECOND)

void http_health_watch(struct pdb_arena *arena, struct http_server *server)
{
    struct http_health *health = &server->health;
    struct pdb_error found = {0};
    server->store->upkeep->check(server->store,
                                 PDB_MIN(STALLED_AFTER, server->config.query_timeout / 2), &found);
    if (strcmp(found.message, health->trouble.message) == 0)
        return;
    pthread_mutex_lock(&health->lock);
    health->trouble = found;
    pthread_mutex_unlock(&health->lock);
    struct pdb_arena *scratch = pdb_arena_child(arena);
    http_log(scratch, "%s%s",
             found.status == PDB_OK ? "ready again" : "not ready: ", found.message);
    pdb_arena_free(scratch);
}

enum pdb_status http_health_get(struct http_health *health, struct pdb_error *err)
{
    pthread_mutex_lock(&health->lock);
    *err = health->trouble;
    pthread_mutex_unlock(&health->lock);
    return err->status;
}
