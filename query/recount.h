/* query/recount.h: stored snapshots, counted for one query as its caller says. */
#ifndef PDB_QUERY_RECOUNT_H
#define PDB_QUERY_RECOUNT_H

#include "query/engine.h"

/* The store in which to run `selector`. That is the engine's, unless the selector picks snapshots
 * that count otherwise than `counting` says. Then it is a scratch store with a copy of all that it
 * picks, which is closed with `arena`. The calling thread must hold no snapshot. */
enum pdb_status pdb_recount(struct pdb_arena *arena, const struct pdb_engine *engine,
                            const struct pdb_selector *selector, struct pdb_store **out,
                            struct pdb_error *err);

#endif
