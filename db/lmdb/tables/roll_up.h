/* db/lmdb/tables/roll_up.h: sums of a pool's profiles over a window of time.
 *
 * They are a cache. Whatever changes a window marks it as pending, and pdb_lmdb_roll_up() builds
 * pending windows once they have closed. A roll-up stays true as late profiles arrive, since it
 * stands only for those stored before it. A removal drops it in the same transaction. */
#ifndef PDB_LMDB_TABLES_ROLL_UP_H
#define PDB_LMDB_TABLES_ROLL_UP_H

#include "db/lmdb/tables/entry.h"

/* The numbers are stored. The last is of one series, so that it can serve a replicate that is an
 * instance; the others are of a pool. */
enum {
    PDB_BY_MINUTE,
    PDB_BY_QUARTER,
    PDB_BY_HOUR,
    PDB_BY_SIX_HOURS,
    PDB_BY_DAY,
    PDB_BY_SERIES,
    PDB_ROLL_UP_LEVELS,
};

/* Its profiles are listed all at once, so a window of several hours with more has no roll-up. */
enum { PDB_MOST_ROLLED = 131072 };

struct pdb_window {
    uint64_t owner; /* the pool, or the id of the series */
    unsigned level;
    int64_t start;
};

struct pdb_roll_up {
    size_t profiles; /* 0 if there is none */
    struct pdb_blob blob;
};

/* For a profile of its window. */
static inline bool pdb_roll_up_holds(const struct pdb_roll_up *roll_up, const struct pdb_blob *blob)
{
    return blob->id < roll_up->blob.id;
}

int64_t pdb_window_width(unsigned level);
/* A window with fewer profiles has no roll-up. */
size_t pdb_window_least_profiles(unsigned level);
struct pdb_window pdb_window_of(const struct pdb_series *series, int64_t time, unsigned level);
/* The same key serves the tables of roll-ups and of pending windows. */
struct pdb_key pdb_window_key(struct pdb_window window);
struct pdb_window pdb_window_from_key(struct pdb_str key);

enum pdb_status pdb_roll_up_find(struct pdb_txn *txn, struct pdb_window window,
                                 struct pdb_roll_up *out, struct pdb_error *err);
/* Replaces the window's roll-up, if it has one. */
enum pdb_status pdb_roll_up_put(struct pdb_arena *arena, struct pdb_txn *txn,
                                struct pdb_window window, const struct pdb_roll_up *roll_up,
                                struct pdb_error *err);
/* For a profile that is being added. */
enum pdb_status pdb_roll_ups_mark(struct pdb_arena *arena, struct pdb_txn *txn,
                                  const struct pdb_entry *entry, struct pdb_error *err);
/* For one that is being removed. */
enum pdb_status pdb_roll_ups_drop(struct pdb_arena *arena, struct pdb_txn *txn,
                                  const struct pdb_entry *entry, struct pdb_error *err);

#endif
