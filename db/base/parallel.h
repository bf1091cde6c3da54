/* db/base/parallel.h: a loop spread over the cores. */
#ifndef PDB_BASE_PARALLEL_H
#define PDB_BASE_PARALLEL_H

#include <stdbool.h>

#include "db/base/error.h"

enum { PDB_MAX_WORKERS = 64 };

/* $PROFDB_THREADS, else the number of cores that this process may use; 1 inside a loop. */
size_t pdb_worker_count(void);

/* `worker` is below PDB_MAX_WORKERS, and no two calls with the same one overlap, so it can index
 * per-worker arenas. Each call runs under a guard (arena.h). */
typedef enum pdb_status pdb_task(void *context, size_t index, size_t worker, struct pdb_error *err);

/* Calls `task` for each index below `count`, starting them in order; the caller works too. After a
 * failure no more are started, and the error of the lowest index is given. */
enum pdb_status pdb_parallel(size_t count, pdb_task *task, void *context, struct pdb_error *err);

/* Fewer steps of a nanosecond or two are done sooner than a thread starts. */
enum { PDB_MANY_STEPS = 100000 };

/* The same, but all on the caller's thread unless `worthwhile`. */
enum pdb_status pdb_parallel_if(bool worthwhile, size_t count, pdb_task *task, void *context,
                                struct pdb_error *err);

#endif
