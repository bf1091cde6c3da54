/* db/base/folders.h: making the folders that users name. */
#ifndef PDB_BASE_FOLDERS_H
#define PDB_BASE_FOLDERS_H

#include "db/base/str.h"

/* Fails for `scheme://...`, which the system would take for a folder called `scheme:`. */
enum pdb_status pdb_refuse_url(const char *folder, struct pdb_error *err);
/* With those above it, each private to the user. */
enum pdb_status pdb_make_folders(struct pdb_arena *arena, const char *folder,
                                 struct pdb_error *err);

#endif
