/* db/store/bucket.h: the figures of many profiles at once. They are all that the engine learns of
 * a selection before it asks for sums, so its work follows the series, and not the profiles. */
#ifndef PDB_STORE_BUCKET_H
#define PDB_STORE_BUCKET_H

#include "db/store/subset.h"

/* Intervals start at `origin`, and every `width` before and after. Width 0 keeps every profile
 * apart, each in an interval that starts when it does. */
struct pdb_split {
    int64_t width, origin; /* the origin is in [0, width] */
    bool skip_idle;        /* leave out the idle buckets; the others stay as they are */
};

/* Profiles that start closer than this are replicas of one round, or files copied together. */
#define PDB_LEAST_GAP (900 * PDB_MILLISECOND)
/* Captures overrun a little. Two that start closer than this part of their length ran at once. */
#define PDB_APART 0.95

/* The profiles of one stream that start in one interval, and that agree in `idle`, `base`, `period`
 * and in whether they have a duration. Sums are of the matching samples, in the stream's type.
 *
 * A snapshot that counts from another lasts since that one. For a gauge, `base`, `ambiguous` and
 * `continued` are never set. */
struct pdb_bucket {
    const struct pdb_stream *stream; /* points into the subset's, or is the crowd of some */
    int64_t start;                   /* of the interval */
    int64_t period;                  /* 0 if unknown */
    bool idle;   /* a sample test applies to the series, and no sample matches */
    bool base;   /* snapshots that later ones count from, so that this counter is 0 in them */
    bool single; /* it was split with width 0 */

    bool overflows; /* `magnitude` passes 64 bits, so it and the totals mean nothing */
    bool partial;   /* some profile has a sample that does not match */
    bool uncounted; /* some profile has a total, and no count of events */
    bool ambiguous; /* some snapshot may be of one process with others, or not */
    size_t profiles;
    size_t empty;     /* those with nothing of this type, matching or not */
    size_t continued; /* snapshots that are known to be among several from their process */
    size_t bytes;     /* of their samples, as stored */

    int64_t first, last; /* when they start */
    int64_t end;         /* when the latest ends */
    double duration;     /* added up */
    /* Each profile, against the one before it in its series and the subset, idle or not. Those that
     * start together come in an order of the store's own. */
    size_t rounds; /* those that have none, or start PDB_LEAST_GAP or more after it */
    /* Their durations. One that starts within PDB_APART of the shorter of the two adds only what it
     * lasts beyond all before it. */
    double covered;

    int64_t total;
    int64_t magnitude; /* the absolute values of all samples, matching or not; it bounds any sum */
    double size;   /* of the matching ones; estimated for a partial profile with negative values */
    double spread; /* the profiles' totals, without their signs */
    double events; /* the profiles' counts, each times the share of its total that matches */
    double variance; /* each one's total squared over those events, where it has any */

    /* A digest is pdb_prepare()'s, and is equal for profiles with identical samples. */
    uint64_t digests; /* added up */
    uint64_t least_digest, most_digest;
    struct pdb_largest {
        struct pdb_id id;
        int64_t time, total;
    } largest;       /* the profile with the largest total; of equals the earliest, then by id */
    uint64_t serial; /* the store's own number for the profile; of several, the highest */
};

struct pdb_buckets {
    struct pdb_bucket *at;
    size_t count, capacity;
};

/* Buckets of one stream and interval differ in this, or in `idle`. */
static inline uint64_t pdb_kind_of(int64_t period, bool timed, bool base)
{
    return (uint64_t)period << 2 | (uint64_t)timed << 1 | base;
}

static inline uint64_t pdb_bucket_kind(const struct pdb_bucket *bucket)
{
    return pdb_kind_of(bucket->period, bucket->duration > 0, bucket->base);
}

/* Whether they are of one stream and interval, so that their profiles may lie among one another. */
static inline bool pdb_share_run(const struct pdb_bucket *a, const struct pdb_bucket *b)
{
    return !a->single && a->stream == b->stream && a->start == b->start;
}

/* The start of the interval that holds `time`, which is 0 or more. */
int64_t pdb_interval_start(struct pdb_split split, int64_t time);
/* Adds the figures of `other`, which has the same key. */
void pdb_bucket_join(struct pdb_bucket *bucket, const struct pdb_bucket *other);
void pdb_keep_largest(struct pdb_largest *largest, const struct pdb_largest *other);

/* A bucket, and where its matching samples are to go. */
struct pdb_pick {
    const struct pdb_bucket *bucket;
    uint32_t bin;             /* PDB_NONE for an idle one, which may still help the store to plan */
    int64_t multiplier;       /* of its values */
    struct pdb_labels labels; /* stand for the series' own; none is among its sample labels */
};

/* The buckets were split from `subset`, or from a part of its time, in the same snapshot. Those of
 * one stream and interval are all there or none is, but for idle ones and bases. Other intervals of
 * that stream do not overlap theirs. */
struct pdb_picks {
    const struct pdb_subset *subset;
    struct pdb_pick *at;
    size_t count, capacity;
};

#endif
