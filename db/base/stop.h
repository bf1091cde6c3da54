/* db/base/stop.h: ending long work early, from a signal handler, another thread or a deadline.
 *
 * Work under pdb_guard_until() need not check for itself. Allocating, buffers, hash tables,
 * sorting, sparse vectors and regexes all count their steps, and every so often look at the stop
 * and jump to the innermost guard (arena.h). Only a long loop that uses none of those calls
 * pdb_tick(). */
#ifndef PDB_BASE_STOP_H
#define PDB_BASE_STOP_H

#include <stdatomic.h>

#include "db/base/clock.h"

struct pdb_stop {
    atomic_bool cancelled;
    int64_t deadline; /* on pdb_monotonic(); 0 for none */
};

/* PDB_STOPPED if the work should end. `stop` may be NULL. */
static inline enum pdb_status pdb_stop_check(const struct pdb_stop *stop, struct pdb_error *err)
{
    if (stop && atomic_load(&stop->cancelled))
        return pdb_fail(err, PDB_STOPPED, "cancelled");
    if (stop && stop->deadline && pdb_monotonic() > stop->deadline)
        return pdb_fail(err, PDB_STOPPED, "the time limit was reached");
    return PDB_OK;
}

/* As pdb_guard(), and `stop` ends the work with PDB_STOPPED, in parallel loops too. With NULL, the
 * stop of an outer call still holds. */
enum pdb_status pdb_guard_until(const struct pdb_stop *stop, pdb_guarded *body, void *context,
                                struct pdb_error *err);
/* This thread's, or NULL. */
const struct pdb_stop *pdb_heeded_stop(void);
/* Jumps to the guard if that has come. */
void pdb_heed_stop(void);

extern _Thread_local int64_t pdb_steps_to_look;

/* Counts work, at about a nanosecond a step. It may jump, so call it only where one may allocate.
 */
static inline void pdb_tick(size_t steps)
{
    if (__builtin_expect((pdb_steps_to_look -= (int64_t)steps) < 0, 0))
        pdb_heed_stop();
}

#endif
