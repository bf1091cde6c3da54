/* db/clickhouse/upkeep/probe.h: whether ClickHouse would take a write. A thread keeps asking, so
 * that a server which a balancer has stopped sending to still learns that all is well again. */
#ifndef PDB_CLICKHOUSE_UPKEEP_PROBE_H
#define PDB_CLICKHOUSE_UPKEEP_PROBE_H

#include <pthread.h>
#include <semaphore.h>

#include "db/clickhouse/link/server.h"

struct ch_probe {
    struct ch_server *server; /* which it opens, if need be */
    pthread_mutex_t lock;
    struct pdb_error trouble;

    /* Private. */
    bool started;
    struct pdb_stop stop;
    sem_t wake;
    pthread_t thread;
};

/* The thread starts with the first ch_probe_check(), and ends with `arena`. */
void ch_probe_init(struct pdb_arena *arena, struct ch_probe *probe, struct ch_server *server);
/* These two give what was last found, and never wait. */
enum pdb_status ch_probe_check(struct ch_probe *probe, struct pdb_error *err);
enum pdb_status ch_probe_last(struct ch_probe *probe, struct pdb_error *err);

#endif
