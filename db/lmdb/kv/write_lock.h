/* db/lmdb/kv/write_lock.h: one writer at a time, by a lock on the data file that is taken before
 * LMDB's. That one cannot be waited for with a deadline, does not name its holder, and keeps nobody
 * out once its file has been removed. */
#ifndef PDB_LMDB_KV_WRITE_LOCK_H
#define PDB_LMDB_KV_WRITE_LOCK_H

#include <pthread.h>
#include <sys/types.h>

#include "db/lmdb/kv/open.h"

/* Another process that keeps this one waiting, as it was when last seen to get on. */
struct pdb_holder {
    int64_t since; /* 0 if there is none */
    pid_t process; /* 0 if unknown */
    size_t commit;
    int64_t work; /* its processor time */
};

struct pdb_write_lock {
    pthread_mutex_t threads; /* the lock on the file belongs to the whole process */
    _Atomic int64_t patience;

    pthread_mutex_t sighting; /* guards `holder` */
    struct pdb_holder holder;
};

/* For these the map is held, and open (env.h). */

/* Waits for as long as the holder commits or uses a processor, and for `patience` beyond. */
enum pdb_status pdb_write_lock_take(struct pdb_lmdb *store, struct pdb_error *err);
void pdb_write_lock_release(struct pdb_lmdb *store);
/* Notes who holds it. */
void pdb_write_lock_look(struct pdb_lmdb *store);
/* For one who has the folder alone: lets those who are kept out see who that is. */
void pdb_write_lock_show_alone(const struct pdb_lmdb *store);

/* Notes who has the folder alone. It would drop this process's locks, so the map is closed. */
void pdb_write_lock_look_from_outside(struct pdb_lmdb *store, bool kept_out);
/* PDB_UNAVAILABLE if the holder that was noted has not got on for `patience`. */
enum pdb_status pdb_write_lock_check(struct pdb_lmdb *store, int64_t patience,
                                     struct pdb_error *err);

#endif
