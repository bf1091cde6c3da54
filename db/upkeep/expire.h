/* db/upkeep/expire.h: removing the oldest profiles. The calling thread must hold no snapshot. */
#ifndef PDB_UPKEEP_EXPIRE_H
#define PDB_UPKEEP_EXPIRE_H

#include "db/write.h"

struct pdb_retention {
    int64_t age; /* 0 keeps profiles of any age */
    size_t size; /* of the data file; 0 for no limit */
};

/* Removes profiles, oldest first and a batch at a time, until none starts before `now - age` and
 * the data leave some of `size` free for later writes. It adds their number to `*removed`. */
enum pdb_status pdb_store_expire(struct pdb_arena *arena, struct pdb_store *store,
                                 struct pdb_retention retention, int64_t now,
                                 const struct pdb_stop *stop, size_t *removed,
                                 struct pdb_error *err);

#endif
