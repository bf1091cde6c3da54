#include "db/base/stop.h"

enum { STEPS_PER_LOOK = 1 << 18 };

_Thread_local int64_t pdb_steps_to_look;
static _Thread_local const struct pdb_stop *heeded;

const struct pdb_stop *pdb_heeded_stop(void)
{
    return heeded;
}

void pdb_heed_stop(void)
{
    struct pdb_error err;
    if (pdb_stop_check(heeded, &err) != PDB_OK)
        pdb_raise(err.status, err.message);
    pdb_steps_to_look = STEPS_PER_LOOK;
}

enum pdb_status pdb_guard_until(const struct pdb_stop *stop, pdb_guarded *body, void *context,
                                struct pdb_error *err)
{
    const struct pdb_stop *outer = heeded;
    heeded = stop ? stop : outer;
    enum pdb_status status = pdb_guard(body, context, err);
    heeded = outer;
    return status;
}
