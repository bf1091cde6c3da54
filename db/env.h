/* db/env.h: the LMDB environment behind a store. Only the store's own files include this. */
#ifndef PDB_ENV_H
#define PDB_ENV_H

#include <lmdb.h>
#include <pthread.h>
#include <sys/types.h>

#include "db/store.h"
#include "db/txn.h"

#define PDB_DATA_FILE "data.mdb"
#define PDB_LOCK_FILE "lock.mdb"

struct pdb_store {
    struct pdb_arena *arena;
    const char *name;   /* for messages: the folder as it was given */
    const char *path;   /* what LMDB opens */
    unsigned env_flags; /* and how */
    bool scratch;
    /* The folder, under a shared flock for as long as the store is open; or the scratch file. */
    int fd;
    dev_t device;
    ino_t inode;
    struct pdb_store *next_open;

    /* Every transaction holds this shared. Changing the size of the map holds it alone. */
    pthread_rwlock_t map_lock;
    MDB_env *env; /* NULL after a failed change of size */
    size_t map_size;
    MDB_dbi tables[PDB_TABLES];

    pthread_mutex_t write_lock; /* guards what follows */
    struct pdb_growers *growers;
    size_t written;    /* profiles stored through this handle */
    int64_t last_time; /* of the last of them */
};

/* Maps at least `size` bytes, or the default if 0, and opens the tables. */
enum pdb_status pdb_env_open(struct pdb_store *store, size_t size, bool create,
                             struct pdb_error *err);
void pdb_env_close(struct pdb_store *store);
/* Reopens with a larger map, unless it has grown past `too_small` already. */
enum pdb_status pdb_env_grow(struct pdb_store *store, size_t too_small, struct pdb_error *err);

/* Words one of LMDB's codes, with the true cause where LMDB hides it. */
enum pdb_status pdb_env_fail(const struct pdb_store *store, int code, struct pdb_error *err);

#endif
