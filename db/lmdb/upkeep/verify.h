/* db/lmdb/upkeep/verify.h: checking every record, and that the tables agree with one another. */
#ifndef PDB_LMDB_UPKEEP_VERIFY_H
#define PDB_LMDB_UPKEEP_VERIFY_H

#include "db/lmdb/kv/open.h"

/* Reads one snapshot, while others go on writing. Damage is no failure: it is listed. */
enum pdb_status pdb_verify(struct pdb_arena *arena, struct pdb_lmdb *store,
                           struct pdb_verified *out, struct pdb_error *err);

#endif
