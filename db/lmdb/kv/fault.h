/* db/lmdb/kv/fault.h: LMDB trusts its pages, so a damaged file can raise a signal or trip an
 * assertion. Whatever follows a page's pointers is marked, so that a handler can tell that from a
 * bug. */
#ifndef PDB_LMDB_KV_FAULT_H
#define PDB_LMDB_KV_FAULT_H

#include <signal.h>
#include <stdbool.h>

/* Whether this thread is in the pages of a database on disk. */
extern _Thread_local volatile sig_atomic_t pdb_in_pages;

static inline int pdb_leave_pages(int result)
{
    pdb_in_pages = false;
    return result;
}

/* Gives the value of `call`, an int. It must not take memory from an arena. */
#define PDB_IN_PAGES(store, call) (pdb_in_pages = !(store)->scratch, pdb_leave_pages(call))

#endif
