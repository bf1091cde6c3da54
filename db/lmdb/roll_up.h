/* db/lmdb/roll_up.h: sums of a pool's profiles (read.h) over a minute, a quarter or an hour.
 *
 * They are a cache. Whatever changes a bucket marks it as pending, and pdb_store_roll_up() builds
 * pending buckets once they have closed. A roll-up stays true as late profiles arrive, since it
 * stands only for those stored before it. A removal drops it in the same transaction. */
#ifndef PDB_LMDB_ROLL_UP_H
#define PDB_LMDB_ROLL_UP_H

#include "db/lmdb/kv/txn.h"

enum { PDB_ROLL_UP_LEVELS = 3 };

struct pdb_bucket {
    uint64_t pool;
    unsigned level; /* 0 is the narrowest */
    int64_t start;
};

struct pdb_roll_up {
    size_t profiles; /* 0 if there is none */
    struct pdb_blob blob;
};

/* For a profile of its bucket. */
static inline bool pdb_roll_up_holds(const struct pdb_roll_up *roll_up,
                                     const struct pdb_entry *entry)
{
    return entry->blob.id < roll_up->blob.id;
}

int64_t pdb_bucket_width(unsigned level);
/* A bucket with fewer profiles has no roll-up. */
size_t pdb_bucket_least_profiles(unsigned level);
struct pdb_bucket pdb_bucket_of(const struct pdb_entry *entry, unsigned level);
/* The same key serves the tables of roll-ups and of pending buckets. */
struct pdb_key pdb_bucket_key(struct pdb_bucket bucket);
struct pdb_bucket pdb_bucket_from_key(struct pdb_str key);

enum pdb_status pdb_roll_up_find(struct pdb_txn *txn, struct pdb_bucket bucket,
                                 struct pdb_roll_up *out, struct pdb_error *err);
/* Replaces the bucket's roll-up, if it has one. */
enum pdb_status pdb_roll_up_put(struct pdb_arena *arena, struct pdb_txn *txn,
                                struct pdb_bucket bucket, const struct pdb_roll_up *roll_up,
                                struct pdb_error *err);
/* For a profile that is being added. */
enum pdb_status pdb_roll_ups_mark(struct pdb_arena *arena, struct pdb_txn *txn,
                                  const struct pdb_entry *entry, struct pdb_error *err);
/* For one that is being removed. */
enum pdb_status pdb_roll_ups_drop(struct pdb_arena *arena, struct pdb_txn *txn,
                                  const struct pdb_entry *entry, struct pdb_error *err);

/* A roll-up before it is stored. */
struct pdb_rolled {
    size_t profiles; /* 0 if the bucket is to have none */
    uint32_t partition;
    struct pdb_str head, body;
};

/* Appends the profiles that fall in a bucket. They are sought in `series`, or if that is NULL, in
 * all that the pool has that day. */
enum pdb_status pdb_bucket_profiles(struct pdb_arena *arena, struct pdb_txn *txn,
                                    struct pdb_bucket bucket, const struct pdb_series_ids *series,
                                    struct pdb_entries *out, struct pdb_error *err);
/* Sums all the profiles of a bucket, from narrower roll-ups where it has them. */
enum pdb_status pdb_roll_up_build(struct pdb_arena *arena, struct pdb_txn *txn,
                                  const struct pdb_entries *entries, struct pdb_rolled *out,
                                  struct pdb_error *err);

#endif
