/* db/lmdb/write/roll_up_build.h: summing a window's profiles into a vector like a profile's own. */
#ifndef PDB_LMDB_WRITE_ROLL_UP_BUILD_H
#define PDB_LMDB_WRITE_ROLL_UP_BUILD_H

#include "db/lmdb/tables/roll_up.h"

/* A roll-up before it is stored. */
struct pdb_rolled {
    size_t profiles; /* 0 if the window is to have none */
    uint32_t partition;
    struct pdb_str head, body;
};

/* Appends the series that may have profiles in a window. */
enum pdb_status pdb_window_series(struct pdb_arena *arena, struct pdb_txn *txn,
                                  struct pdb_window window, struct pdb_series_ids *out,
                                  struct pdb_error *err);
/* Appends the profiles that fall in a window. They are sought in `series`, or if that is NULL, in
 * all that the pool has that day. */
enum pdb_status pdb_window_profiles(struct pdb_arena *arena, struct pdb_txn *txn,
                                    struct pdb_window window, const struct pdb_series_ids *series,
                                    struct pdb_entries *out, struct pdb_error *err);
/* Sums all the profiles of a window, from narrower roll-ups where it has them. One of several hours
 * is kept only if it is much smaller than those. */
enum pdb_status pdb_roll_up_build(struct pdb_arena *arena, struct pdb_txn *txn, unsigned level,
                                  const struct pdb_entries *entries, struct pdb_rolled *out,
                                  struct pdb_error *err);

#endif
