/* db/store.h: opening a database. A handle may be shared by threads, but not across fork. */
#ifndef PDB_STORE_H
#define PDB_STORE_H

#include "db/base/str.h"

struct pdb_store;

enum pdb_open_mode {
    PDB_OPEN_READ,
    PDB_OPEN_WRITE,
    PDB_OPEN_CREATE, /* as WRITE, making the database if the folder is missing or empty */
    PDB_OPEN_ALONE,  /* as WRITE; it fails if others are using the database, and they wait for it */
};

/* The store is closed with `arena`. A folder that holds something else, or a newer format, is
 * refused untouched. So is a database that this process already has open. */
enum pdb_status pdb_store_open(struct pdb_arena *arena, const char *folder, enum pdb_open_mode mode,
                               struct pdb_store **out, struct pdb_error *err);
/* A private, empty store with no name on disk. It keeps a repeated profile each time. */
enum pdb_status pdb_store_open_scratch(struct pdb_arena *arena, struct pdb_store **out,
                                       struct pdb_error *err);

/* For a process that stays: from now on, when another asks for PDB_OPEN_ALONE, the store lets go as
 * soon as it has no transaction. Those that start meanwhile wait, and then use the new file. */
enum pdb_status pdb_store_make_way(struct pdb_store *store, struct pdb_error *err);

/* How long to wait for another process that has the database locked and does no work. It is
 * 30 seconds at first, and a change reaches those that are waiting. */
void pdb_store_set_patience(struct pdb_store *store, int64_t patience);
/* PDB_UNAVAILABLE if the database has been replaced, or if calls to this have seen such a process
 * for `patience`. It never waits. */
enum pdb_status pdb_store_check(struct pdb_store *store, int64_t patience, struct pdb_error *err);

/* Whether `folder` holds a database's files. It opens none, which would break LMDB's locks. */
bool pdb_is_store(const char *folder);
/* Whether it does, and this process may not write them. */
bool pdb_is_read_only_store(const char *folder);

#endif
