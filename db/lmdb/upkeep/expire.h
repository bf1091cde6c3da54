/* db/lmdb/upkeep/expire.h: removing the oldest profiles. The calling thread must hold no snapshot.
 */
#ifndef PDB_LMDB_UPKEEP_EXPIRE_H
#define PDB_LMDB_UPKEEP_EXPIRE_H

#include "db/lmdb/write.h"

struct pdb_retention {
    int64_t age; /* 0 keeps profiles of any age */
    size_t size; /* of the data file; 0 for no limit */
};

/* The data may grow by one part in this many of the size between two calls. */
enum { PDB_EXPIRY_STEPS = 32 };

struct pdb_expired {
    size_t by_age, by_size; /* profiles; these are counted even if the call fails */
    /* Under a limit on size, what is left: */
    size_t profiles, bytes;
    bool too_small; /* the limit has no room for more than the newest profile */
};

/* Removes profiles, oldest first and a batch at a time, until none starts before `now - age` and
 * the data leave some of `size` free for later writes. Size never takes the newest profile. */
enum pdb_status pdb_store_expire(struct pdb_arena *arena, struct pdb_store *store,
                                 struct pdb_retention retention, int64_t now,
                                 const struct pdb_stop *stop, struct pdb_expired *out,
                                 struct pdb_error *err);

/* The bytes of the data, and of the file that holds them. It needs a guard, but is cheap. */
enum pdb_status pdb_store_size(struct pdb_arena *arena, struct pdb_store *store, size_t *used,
                               size_t *file, struct pdb_error *err);

#endif
