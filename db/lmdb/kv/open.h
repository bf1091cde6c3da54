/* db/lmdb/kv/open.h: opening and closing the files. db/open.h and db/store/upkeep.h say what each
 * does. */
#ifndef PDB_LMDB_KV_OPEN_H
#define PDB_LMDB_KV_OPEN_H

#include "db/store/store.h"

struct pdb_lmdb;

enum pdb_status pdb_lmdb_open(struct pdb_arena *arena, const char *folder, enum pdb_open_mode mode,
                              struct pdb_lmdb **out, struct pdb_error *err);
enum pdb_status pdb_lmdb_open_scratch(struct pdb_arena *arena, struct pdb_lmdb **out,
                                      struct pdb_error *err);
enum pdb_status pdb_lmdb_make_way(struct pdb_lmdb *store, struct pdb_error *err);
enum pdb_status pdb_lmdb_check(struct pdb_lmdb *store, int64_t patience, struct pdb_error *err);
bool pdb_lmdb_exists(const char *folder);
bool pdb_lmdb_is_read_only(const char *folder);

#endif
