/* Buckets, from the index of profiles. */
#include <math.h>

#include "db/lmdb/read/read.h"
#include "db/lmdb/read/visit.h"

struct filling {
    struct pdb_arena *arena, *scratch;
    struct pdb_split split;
    struct pdb_buckets *out;
    /* Those of the present stream and interval, if it has more than one: */
    struct pdb_map kinds[2]; /* by `idle` */
    /* The profile before: */
    const struct pdb_stream *stream;
    int64_t time, duration, end;
};

static struct pdb_bucket bucket_of(const struct pdb_match *match, struct pdb_split split)
{
    const struct pdb_entry *entry = match->entry;
    const struct pdb_measure *measure = &entry->measures[match->stream->type];
    const struct pdb_counted *counted =
        pdb_stream_type(match->stream)->gauge ? NULL : entry->counted;
    double total = (double)match->total;
    double share = match->total == measure->total ? 1
                   : measure->total               ? total / (double)measure->total
                                                  : 0;
    double events = (double)measure->events * PDB_MAX(share, 0);
    return (struct pdb_bucket){
        .stream = match->stream,
        .start = pdb_interval_start(split, entry->time),
        .period = measure->period,
        .idle = match->idle,
        .base = pdb_is_base(match->stream, entry),
        .single = !split.width,
        .partial = match->partial,
        .uncounted = match->total && events <= 0,
        .ambiguous = counted && counted->ambiguous,
        .profiles = 1,
        .empty = !measure->magnitude,
        .continued = counted && counted->continued,
        .bytes = entry->blob.head_size + entry->blob.body_size,
        .first = entry->time,
        .last = entry->time,
        .end = entry->time + entry->duration,
        .duration = (double)entry->duration,
        .covered = (double)entry->duration,
        .total = match->total,
        .magnitude = measure->magnitude,
        .size = match->size,
        .spread = fabs(total),
        .events = events,
        .variance = events > 0 ? total * total / events : 0,
        .digests = entry->digest,
        .least_digest = entry->digest,
        .most_digest = entry->digest,
        .largest = {entry->id, entry->time, match->total},
        .serial = entry->blob.id,
    };
}

static void follow_schedule(struct filling *filling, struct pdb_bucket *one)
{
    int64_t gap = one->first - filling->time, duration = one->end - one->first;
    bool follows = filling->stream == one->stream;
    one->rounds = !follows || gap >= PDB_LEAST_GAP;
    if (follows && (double)gap < PDB_APART * (double)PDB_MIN(duration, filling->duration))
        one->covered = (double)PDB_MAX(one->end - filling->end, 0);
    filling->end = follows ? PDB_MAX(filling->end, one->end) : one->end;
    filling->stream = one->stream;
    filling->time = one->first;
    filling->duration = duration;
}

static uint32_t *slot_of(struct filling *filling, const struct pdb_bucket *bucket)
{
    return pdb_map_slot(filling->scratch, &filling->kinds[bucket->idle], pdb_bucket_kind(bucket));
}

/* The bucket that `one` belongs in, or NULL if it is the first of its kind. */
static struct pdb_bucket *find_bucket(struct filling *filling, const struct pdb_bucket *one)
{
    struct pdb_buckets *out = filling->out;
    struct pdb_bucket *last = out->count ? &out->at[out->count - 1] : NULL;
    if (!last || last->stream != one->stream || last->start != one->start) {
        if (filling->kinds[0].count || filling->kinds[1].count)
            pdb_arena_reset(filling->scratch);
        memset(filling->kinds, 0, sizeof filling->kinds);
        return NULL;
    }
    if (last->idle == one->idle && pdb_bucket_kind(last) == pdb_bucket_kind(one))
        return last;
    *slot_of(filling, last) = (uint32_t)out->count - 1;
    uint32_t index = pdb_map_get(&filling->kinds[one->idle], pdb_bucket_kind(one));
    return index == PDB_NONE ? NULL : &out->at[index];
}

static enum pdb_status add_profile(void *context, const struct pdb_match *match,
                                   struct pdb_error *err)
{
    struct filling *filling = context;
    struct pdb_bucket one = bucket_of(match, filling->split);
    (void)err;
    follow_schedule(filling, &one);
    if (one.idle && filling->split.skip_idle)
        return PDB_OK;
    struct pdb_bucket *bucket = one.single ? NULL : find_bucket(filling, &one);
    if (bucket)
        pdb_bucket_join(bucket, &one);
    else
        PDB_PUSH(filling->arena, *filling->out, one);
    return PDB_OK;
}

enum pdb_status pdb_lmdb_buckets(struct pdb_arena *arena, struct pdb_txn *txn,
                                 const struct pdb_subset *subset, struct pdb_split split,
                                 struct pdb_buckets *out, struct pdb_error *err)
{
    struct filling filling = {arena, pdb_arena_child(arena), split, out};
    *out = (struct pdb_buckets){0};
    PDB_TRY(pdb_visit_subset(arena, txn, subset, add_profile, &filling, err));
    pdb_arena_free(filling.scratch);
    return PDB_OK;
}
