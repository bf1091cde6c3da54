/* db/store/fault.h: a store that maps a file trusts its pages, so damage can raise a signal or trip
 * an assertion. Whatever follows a page's pointers is marked, so that a handler can tell that from
 * a bug. */
#ifndef PDB_STORE_FAULT_H
#define PDB_STORE_FAULT_H

#include <signal.h>
#include <stdbool.h>

/* Whether this thread is in the pages of a database on disk. */
extern _Thread_local volatile sig_atomic_t pdb_in_pages;
/* A store sets the first for a step that can survive a fault, and learns of one by the second. */
extern _Thread_local volatile sig_atomic_t pdb_survives_fault, pdb_faulted;

/* For a fault in those pages. Call this from a handler that has SA_NODEFER: it ends the step that
 * this thread is running, and returns only if that cannot survive. */
void pdb_survive_fault(void);

#endif
