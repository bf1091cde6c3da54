/* db/lmdb/kv/env.h: the LMDB environment behind a store. Only the store's own files include this.
 */
#ifndef PDB_LMDB_KV_ENV_H
#define PDB_LMDB_KV_ENV_H

#include <lmdb.h>
#include <pthread.h>
#include <sys/stat.h>

#include "db/lmdb/kv/open.h"
#include "db/lmdb/kv/txn.h"
#include "db/lmdb/kv/write_lock.h"
#include "db/store/fault.h"

#define PDB_DATA_FILE "data.mdb"
#define PDB_LOCK_FILE "lock.mdb"
#define PDB_UNFINISHED_FILE "data.mdb.new"

enum { PDB_MAX_READERS = 1024 };

static inline int pdb_leave_pages(int result)
{
    pdb_in_pages = false;
    return result;
}

/* Gives the value of `call`, an int. It must not take memory from an arena. See fault.h. */
#define PDB_IN_PAGES(store, call) (pdb_in_pages = !(store)->scratch, pdb_leave_pages(call))

struct pdb_lmdb {
    struct pdb_store base;
    struct pdb_arena *arena;
    const char *name;   /* for messages: the folder as it was given */
    const char *path;   /* what LMDB opens */
    unsigned env_flags; /* and how */
    bool scratch, unfinished;
    /* The folder, locked (folder.h) for as long as the store is open; or the scratch file. */
    int fd;
    dev_t device;
    ino_t inode;
    struct pdb_lmdb *next_open;

    /* Every transaction holds this shared. Changing the size of the map holds it alone. */
    pthread_rwlock_t map_lock;
    pthread_mutex_t grow_lock; /* taken before that, by whoever may change the size */
    MDB_env *env;              /* NULL after making way, or a failed change of size */
    size_t map_size;
    MDB_dbi tables[PDB_TABLES];
    struct stat data_file, lock_file; /* those that `env` has open */
    atomic_size_t own_commit;         /* the latest that `env` has made */
    atomic_bool overwritten;          /* the data file has been found to be another, in place */
    atomic_bool lagging;              /* the lock file has been found to miss the last commit */

    struct pdb_write_lock writers;

    pthread_mutex_t write_lock; /* guards what follows */
    struct pdb_stack_indexes *indexes;
    size_t written;    /* profiles stored through this handle */
    int64_t last_time; /* of the last of them */
};

struct pdb_txn {
    struct pdb_snapshot base;
    struct pdb_lmdb *store;
    MDB_txn *lmdb;
    bool writes;
    size_t map_size;
    pthread_mutex_t lock; /* LMDB lets one thread at a time into a transaction */
    MDB_cursor *cursors[PDB_TABLES];
    int failure; /* LMDB's latest code other than success */

    /* Only in a write: */
    struct pdb_counters counters;
    bool raised_format;
    struct pdb_buf buffer; /* for any use, in the write's arena */
};

/* Words one of LMDB's codes, and notes it in the transaction. */
enum pdb_status pdb_txn_outcome(struct pdb_txn *txn, int code, struct pdb_error *err);

/* Maps at least `size` bytes, or the default if 0, and opens the tables. */
enum pdb_status pdb_env_open(struct pdb_lmdb *store, size_t size, bool create,
                             struct pdb_error *err);
void pdb_env_close(struct pdb_lmdb *store);
/* Reopens if the map has not grown past `too_small`, or is closed, or the lock file is lost. */
enum pdb_status pdb_env_grow(struct pdb_lmdb *store, size_t too_small, struct pdb_error *err);

/* PDB_UNAVAILABLE unless the database's name still leads to its folder, with a data file in it. */
enum pdb_status pdb_env_check_folder(const struct pdb_lmdb *store, struct pdb_error *err);

/* For these the map is held, and open. */

static inline size_t pdb_env_last_commit(const struct pdb_lmdb *store)
{
    MDB_envinfo info = {0};
    PDB_IN_PAGES(store, mdb_env_info(store->env, &info));
    return info.me_last_txnid;
}

/* PDB_UNAVAILABLE unless the database's name still leads to the data file that is open. */
enum pdb_status pdb_env_check_data_file(const struct pdb_lmdb *store, struct pdb_error *err);
/* Whether the lock file lags, or was removed or replaced so that newcomers do not see our readers.
 */
bool pdb_env_lost_lock_file(const struct pdb_lmdb *store);
/* Whether `txn`, a write or not, has begun from the commit that the data file ends with, and that
 * is no older than our own. */
bool pdb_env_is_in_step(const struct pdb_lmdb *store, MDB_txn *txn, bool write);

/* For a write that stores what format 1 has no place for. */
enum pdb_status pdb_env_raise_format(struct pdb_txn *txn, struct pdb_error *err);
/* For a copy, which an older profdb can then read if it could read the original. */
enum pdb_status pdb_env_copy_format(struct pdb_txn *from, struct pdb_txn *to,
                                    struct pdb_error *err);

/* The length of the data file. */
size_t pdb_env_file_size(const struct pdb_lmdb *store);

/* A data file gets its name only when it is whole. Until then it is a store of its own, in the
 * folder of `owner`, who holds that alone. It is removed with `arena` unless it was finished. */
enum pdb_status pdb_unfinished_open(struct pdb_arena *arena, const struct pdb_lmdb *owner,
                                    struct pdb_lmdb **out, struct pdb_error *err);
/* Closes and syncs it, and puts it in the data file's place. */
enum pdb_status pdb_unfinished_finish(struct pdb_lmdb *store, struct pdb_error *err);
/* Holds a new or empty folder alone, with no database in it yet. */
enum pdb_status pdb_lmdb_open_empty(struct pdb_arena *arena, const char *folder,
                                    struct pdb_lmdb **out, struct pdb_error *err);

/* Words one of LMDB's codes, with the true cause where LMDB hides it. */
enum pdb_status pdb_env_fail(const struct pdb_lmdb *store, int code, struct pdb_error *err);

/* In words, what a write that gave LMDB's `code` ran short of. NULL if it was not room. */
const char *pdb_disk_shortage(const struct pdb_lmdb *store, int code);

#endif
