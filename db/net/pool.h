/* db/net/pool.h: many requests at once on one thread, which keep their connections for one another.
 * What http.h says holds for each. The cost follows what happens, not how many are waiting. */
#ifndef PDB_NET_POOL_H
#define PDB_NET_POOL_H

#include "db/net/http.h"

struct pdb_http_pool;

struct pdb_http_call {
    struct pdb_http_request request;
    struct pdb_http_reply reply;
    struct pdb_error error; /* once it has ended, the status is PDB_OK if it succeeded */

    /* Private. */
    struct pdb_transfer *transfer; /* while it is under way */
};

/* It lasts as long as `arena`. Cancel the calls that are under way before that ends. */
enum pdb_status pdb_http_pool_new(struct pdb_arena *arena, struct pdb_http_pool **out,
                                  struct pdb_error *err);
/* The reply goes in `arena`. */
enum pdb_status pdb_http_start(struct pdb_arena *arena, struct pdb_http_pool *pool,
                               struct pdb_http_call *call, struct pdb_error *err);
/* Works until a call ends, and gives it; or gives NULL at `deadline`, on pdb_monotonic(). It does
 * not jump when memory runs out: the call fails. */
struct pdb_http_call *pdb_http_next(struct pdb_http_pool *pool, int64_t deadline);
/* False, and does nothing, unless the call is under way. */
bool pdb_http_cancel(struct pdb_http_pool *pool, struct pdb_http_call *call);

#endif
