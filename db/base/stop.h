/* db/base/stop.h: ending long work early, from a signal handler, another thread or a deadline. */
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

#endif
