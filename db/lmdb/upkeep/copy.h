/* db/lmdb/upkeep/copy.h: a database written afresh, with its pages full and none free. The copy is
 * verified and synced before it gets its name, so a failure at any point changes nothing. */
#ifndef PDB_LMDB_UPKEEP_COPY_H
#define PDB_LMDB_UPKEEP_COPY_H

#include "db/lmdb/kv/open.h"

/* Copies one snapshot into a new or empty folder, while others go on writing. */
enum pdb_status pdb_lmdb_backup(struct pdb_arena *arena, struct pdb_lmdb *store, const char *folder,
                                struct pdb_copied *out, struct pdb_error *err);

/* Puts a copy in the place of the data file. `store` was opened with PDB_OPEN_ALONE. */
enum pdb_status pdb_lmdb_compact(struct pdb_arena *arena, struct pdb_lmdb *store,
                                 struct pdb_copied *out, struct pdb_error *err);

#endif
