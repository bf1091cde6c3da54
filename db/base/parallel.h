/* db/base/parallel.h: a loop spread over the cores. */
#ifndef PDB_BASE_PARALLEL_H
#define PDB_BASE_PARALLEL_H

#include <stdbool.h>

#include "db/base/error.h"

enum { PDB_MAX_WORKERS = 64 };

/* $PROFDB_THREADS, else the number of cores that this process may use; 1 inside a loop. */
size_t pdb_worker_count(void);
/* From now on the calling thread runs its loops by itself, and leaves the other cores to others. */
void pdb_work_alone(void);

/* `worker` is below PDB_MAX_WORKERS, and no two calls with the same one overlap, so it can index
 * per-worker arenas. Each call runs under a guard (arena.h). */
typedef enum pdb_status pdb_task(void *context, size_t index, size_t worker, struct pdb_error *err);

/* Calls `task` for each index below `count`, starting them in order; the caller works too. After a
 * failure no more are started, and the error of the lowest index is given. */
enum pdb_status pdb_parallel(size_t count, pdb_task *task, void *context, struct pdb_error *err);

/* The same, but on the caller's thread alone if the tasks have few `steps` between them. A step
 * takes a nanosecond or two. */
enum pdb_status pdb_parallel_if_many(size_t steps, size_t count, pdb_task *task, void *context,
                                     struct pdb_error *err);

/* Every amount of work at which a job is split goes through this. It gives `usual`, or far less. */
size_t pdb_task_size(size_t usual);
/* For tests: with far less, small inputs take the paths of large ones. Under TSan it starts on. */
void pdb_split_finely(bool finely);

#endif
