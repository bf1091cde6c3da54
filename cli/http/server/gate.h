/* cli/http/server/gate.h: the two bounds on work that turn overload into refusals. Safe on any
 * thread. */
#ifndef PDB_HTTP_SERVER_GATE_H
#define PDB_HTTP_SERVER_GATE_H

#include <pthread.h>

#include "db/base/stop.h"

/* Lets `places` threads in at once, and `max_waiting` more queue in order of arrival. */
struct http_gate {
    pthread_mutex_t lock;
    size_t places, max_waiting;
    size_t inside, waiting;
    struct http_waiter *queue;
};

void http_gate_start(struct http_gate *gate, size_t places, size_t max_waiting);
/* Takes a place, and keeps it until `arena` ends. False if the queue is full, or if `stop` comes
 * first. */
bool http_gate_enter(struct pdb_arena *arena, struct http_gate *gate, const struct pdb_stop *stop);
/* Threads inside and in the queue. */
size_t http_gate_load(struct http_gate *gate);

struct http_budget {
    size_t limit;
    atomic_size_t used;
};

/* False, with nothing taken, if there is no room for one who has `own` already. */
bool http_budget_take(struct http_budget *budget, size_t own, size_t bytes);
void http_budget_return(struct http_budget *budget, size_t bytes);

#endif
