/* db/lmdb/upkeep/verify.h: checking every record, and that the tables agree with one another. */
#ifndef PDB_LMDB_UPKEEP_VERIFY_H
#define PDB_LMDB_UPKEEP_VERIFY_H

#include "db/store.h"

struct pdb_verified {
    size_t records, profiles, series, partitions, roll_ups;
    struct pdb_strs damage; /* each is "what: why" */
};

/* Reads one snapshot, while others go on writing. Damage is no failure: it is listed. */
enum pdb_status pdb_verify(struct pdb_arena *arena, struct pdb_store *store,
                           struct pdb_verified *out, struct pdb_error *err);

#endif
