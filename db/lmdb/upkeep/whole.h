/* db/lmdb/upkeep/whole.h: `read`, `holds` and `remove` of db/store/store.h, which take whole
 * profiles. */
#ifndef PDB_LMDB_UPKEEP_WHOLE_H
#define PDB_LMDB_UPKEEP_WHOLE_H

#include "db/lmdb/kv/txn.h"

enum pdb_status pdb_lmdb_read(struct pdb_arena *arena, struct pdb_txn *txn,
                              struct pdb_reading *reading, struct pdb_error *err);
enum pdb_status pdb_lmdb_holds(struct pdb_arena *arena, struct pdb_txn *txn,
                               struct pdb_listing listing, struct pdb_error *err);
enum pdb_status pdb_lmdb_remove(struct pdb_arena *arena, struct pdb_lmdb *store,
                                const struct pdb_subset *subset, bool in_parts,
                                struct pdb_removed *out, struct pdb_error *err);

#endif
