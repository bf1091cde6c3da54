/* db/lmdb/upkeep/copy.h: a database written afresh, with its pages full and none free. The copy is
 * verified and synced before it gets its name, so a failure at any point changes nothing. */
#ifndef PDB_LMDB_UPKEEP_COPY_H
#define PDB_LMDB_UPKEEP_COPY_H

#include "db/store.h"

struct pdb_copied {
    size_t profiles;
    size_t bytes_before, bytes_after; /* of the data files */
};

/* Copies one snapshot into a new or empty folder, while others go on writing. */
enum pdb_status pdb_store_backup(struct pdb_arena *arena, struct pdb_store *store,
                                 const char *folder, struct pdb_copied *out, struct pdb_error *err);

/* Puts a copy in the place of the data file. `store` was opened with PDB_OPEN_ALONE. */
enum pdb_status pdb_store_compact(struct pdb_arena *arena, struct pdb_store *store,
                                  struct pdb_copied *out, struct pdb_error *err);

#endif
