/* db/lmdb/upkeep/expire.h: `expire` and `size` of db/store/upkeep.h. */
#ifndef PDB_LMDB_UPKEEP_EXPIRE_H
#define PDB_LMDB_UPKEEP_EXPIRE_H

#include "db/lmdb/kv/open.h"

enum pdb_status pdb_lmdb_expire(struct pdb_arena *arena, struct pdb_lmdb *store,
                                struct pdb_retention retention, int64_t now,
                                const struct pdb_stop *stop, struct pdb_expired *out,
                                struct pdb_error *err);

enum pdb_status pdb_lmdb_size(struct pdb_arena *arena, struct pdb_lmdb *store, size_t *used,
                              size_t *file, struct pdb_error *err);

#endif
