#include "db/store/fault.h"

#include "db/base/arena.h"

_Thread_local volatile sig_atomic_t pdb_in_pages, pdb_survives_fault, pdb_faulted;

/* It leaves by the way that exhausted memory does, which all code is written to survive. */
void pdb_survive_fault(void)
{
    if (!pdb_survives_fault)
        return;
    pdb_faulted = true;
    pdb_in_pages = false;
    pdb_out_of_memory();
}
