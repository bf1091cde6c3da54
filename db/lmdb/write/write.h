/* db/lmdb/write/write.h: `write` of db/store/store.h, and `roll_up` of db/store/upkeep.h. */
#ifndef PDB_LMDB_WRITE_WRITE_H
#define PDB_LMDB_WRITE_WRITE_H

#include "db/lmdb/kv/open.h"

enum pdb_status pdb_lmdb_write(struct pdb_lmdb *store, struct pdb_prepared *const *profiles,
                               size_t count, struct pdb_error *err);
enum pdb_status pdb_lmdb_roll_up(struct pdb_lmdb *store, int64_t now, const struct pdb_stop *stop,
                                 struct pdb_error *err);

#endif
