/* db/open.h: opening a database by its name. This is the only code that knows which stores there
 * are. */
#ifndef PDB_OPEN_H
#define PDB_OPEN_H

#include "db/store/store.h"

/* Refuses a URL that no store takes. Only a name that passes is safe to show: it has no password.
 */
enum pdb_status pdb_check_store_name(struct pdb_arena *arena, const char *name,
                                     struct pdb_error *err);
/* The store is closed with `arena`. A place that holds something else, or a newer format, is
 * refused untouched. So is a folder that this process already has open. */
enum pdb_status pdb_store_open(struct pdb_arena *arena, const char *name, enum pdb_open_mode mode,
                               struct pdb_store **out, struct pdb_error *err);
/* A private, empty store with no name on disk. It keeps a repeated profile each time. */
enum pdb_status pdb_store_open_scratch(struct pdb_arena *arena, struct pdb_store **out,
                                       struct pdb_error *err);

/* Whether `folder` holds a database's files, or is the URL of one. It opens none, which would break
 * their locks. */
bool pdb_is_store(const char *folder);
/* Whether it does, and this process may not write them. */
bool pdb_is_read_only_store(const char *folder);

/* The SQL that makes the tables of a database in ClickHouse on one node, of a `cluster` if that is
 * not NULL. It asks no server. */
enum pdb_status pdb_store_schema(struct pdb_arena *arena, const char *name, const char *cluster,
                                 bool replicated, struct pdb_strs *out, struct pdb_error *err);

#endif
