/* db/write_lock.h: one writer at a time, by a lock on the data file that is taken before LMDB's.
 * That one cannot be waited for with a deadline, does not name its holder, and keeps nobody out
 * once its file has been removed. The caller holds the map (env.h). */
#ifndef PDB_WRITE_LOCK_H
#define PDB_WRITE_LOCK_H

#include <pthread.h>
#include <sys/types.h>

#include "db/store.h"

struct pdb_write_lock {
    pthread_mutex_t threads; /* the lock on the file belongs to the whole process */
    _Atomic int64_t patience;

    pthread_mutex_t sighting; /* guards what was last seen of another process's hold */
    pid_t holder;
    size_t commit;
    int64_t since; /* 0 if it was free */
};

/* Waits for as long as the holder keeps committing, and for `patience` beyond. */
enum pdb_status pdb_write_lock_take(struct pdb_store *store, struct pdb_error *err);
void pdb_write_lock_release(struct pdb_store *store);
/* PDB_UNAVAILABLE if one process has been seen to hold it for `patience` without a commit. */
enum pdb_status pdb_write_lock_check(struct pdb_store *store, int64_t patience,
                                     struct pdb_error *err);

#endif
