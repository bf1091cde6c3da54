/* db/lmdb/lmdb.h: LMDB as a store. Only db/open.c includes this. */
#ifndef PDB_LMDB_LMDB_H
#define PDB_LMDB_LMDB_H

#include "db/lmdb/kv/open.h"

/* With NULL for `folder`, a scratch store. */
enum pdb_status pdb_open_lmdb(struct pdb_arena *arena, const char *folder, enum pdb_open_mode mode,
                              struct pdb_store **out, struct pdb_error *err);

#endif
