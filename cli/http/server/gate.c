#include "cli/http/server/gate.h"

#include <time.h>

#define LOOK_EVERY (100 * PDB_MILLISECOND)

struct http_waiter {
    struct http_waiter *next;
    pthread_cond_t wake;
    bool admitted;
};

void http_gate_start(struct http_gate *gate, size_t places, size_t max_waiting)
{
    *gate = (struct http_gate){
        .lock = PTHREAD_MUTEX_INITIALIZER, .places = places, .max_waiting = max_waiting};
}

/* The link that leads to `waiter`; for NULL, the end of the queue. */
static struct http_waiter **link_to(struct http_gate *gate, const struct http_waiter *waiter)
{
    struct http_waiter **link = &gate->queue;
    while (*link != waiter)
        link = &(*link)->next;
    return link;
}

static bool wait_in_queue(struct http_gate *gate, const struct pdb_stop *stop)
{
    struct http_waiter self = {.wake = PTHREAD_COND_INITIALIZER};
    struct pdb_error ignored;
    *link_to(gate, NULL) = &self;
    gate->waiting++;
    while (!self.admitted && pdb_stop_check(stop, &ignored) == PDB_OK) {
        struct timespec until = pdb_timespec(pdb_monotonic() + LOOK_EVERY);
        pthread_cond_clockwait(&self.wake, &gate->lock, CLOCK_MONOTONIC, &until);
    }
    if (!self.admitted) {
        *link_to(gate, &self) = self.next;
        gate->waiting--;
    }
    pthread_cond_destroy(&self.wake);
    return self.admitted;
}

static void leave(void *context)
{
    struct http_gate *gate = context;
    pthread_mutex_lock(&gate->lock);
    struct http_waiter *next = gate->queue;
    if (next) { /* The place is handed over, so that a newcomer cannot jump the queue. */
        gate->queue = next->next;
        gate->waiting--;
        next->admitted = true;
        pthread_cond_signal(&next->wake);
    } else {
        gate->inside--;
    }
    pthread_mutex_unlock(&gate->lock);
}

bool http_gate_enter(struct pdb_arena *arena, struct http_gate *gate, const struct pdb_stop *stop)
{
    pthread_mutex_lock(&gate->lock);
    bool admitted = gate->inside < gate->places;
    if (admitted)
        gate->inside++;
    else if (gate->waiting < gate->max_waiting)
        admitted = wait_in_queue(gate, stop);
    pthread_mutex_unlock(&gate->lock);
    if (admitted)
        pdb_arena_defer(arena, leave, gate);
    return admitted;
}

size_t http_gate_load(struct http_gate *gate)
{
    pthread_mutex_lock(&gate->lock);
    size_t load = gate->inside + gate->waiting;
    pthread_mutex_unlock(&gate->lock);
    return load;
}

/* Past the limit there is a quarter more, of which a holder may have a sixteenth of what is left.
 * So a few large holders cannot keep out the small. */
static bool has_room(const struct http_budget *budget, size_t used, size_t own)
{
    return used <= budget->limit || used - budget->limit + 16 * own <= budget->limit / 4;
}

bool http_budget_take(struct http_budget *budget, size_t own, size_t bytes)
{
    size_t used = atomic_load(&budget->used);
    do {
        if (!has_room(budget, used + bytes, own + bytes))
            return false;
    } while (!atomic_compare_exchange_weak(&budget->used, &used, used + bytes));
    return true;
}

void http_budget_return(struct http_budget *budget, size_t bytes)
{
    atomic_fetch_sub(&budget->used, bytes);
}
