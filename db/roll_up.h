/* db/roll_up.h: sums of all the profiles of a pool (read.h) over a minute, a quarter or an hour.
 *
 * They are a cache. Whatever changes a bucket drops its roll-up in the same transaction and marks
 * the bucket as pending; pdb_store_roll_up() builds pending buckets once they have closed. */
#ifndef PDB_ROLL_UP_H
#define PDB_ROLL_UP_H

#include "db/txn.h"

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

int64_t pdb_bucket_width(unsigned level);
/* A bucket with fewer profiles has no roll-up. */
size_t pdb_bucket_least_profiles(unsigned level);
struct pdb_bucket pdb_bucket_of(const struct pdb_entry *entry, unsigned level);
/* The same key serves the tables of roll-ups and of pending buckets. */
struct pdb_key pdb_bucket_key(struct pdb_bucket bucket);
struct pdb_bucket pdb_bucket_from_key(struct pdb_str key);

enum pdb_status pdb_roll_up_find(struct pdb_txn *txn, struct pdb_bucket bucket,
                                 struct pdb_roll_up *out, struct pdb_error *err);
enum pdb_status pdb_roll_up_put(struct pdb_arena *arena, struct pdb_txn *txn,
                                struct pdb_bucket bucket, const struct pdb_roll_up *roll_up,
                                struct pdb_error *err);
/* For a profile that is being added or removed. */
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
