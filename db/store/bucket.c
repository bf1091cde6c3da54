#include "db/store/bucket.h"

int64_t pdb_interval_start(struct pdb_split split, int64_t time)
{
    if (!split.width)
        return time;
    return time < split.origin ? split.origin - split.width
                               : time - (time - split.origin) % split.width;
}

void pdb_keep_largest(struct pdb_largest *largest, const struct pdb_largest *other)
{
    int order = other->total != largest->total ? PDB_ORDER(other->total, largest->total)
                : other->time != largest->time ? PDB_ORDER(largest->time, other->time)
                                               : pdb_id_compare(largest->id, other->id);
    if (order > 0)
        *largest = *other;
}

void pdb_bucket_join(struct pdb_bucket *bucket, const struct pdb_bucket *other)
{
    bucket->overflows |= other->overflows;
    bucket->overflows |=
        __builtin_add_overflow(bucket->magnitude, other->magnitude, &bucket->magnitude);
    bucket->overflows |= __builtin_add_overflow(bucket->total, other->total, &bucket->total);
    bucket->partial |= other->partial;
    bucket->uncounted |= other->uncounted;
    bucket->ambiguous |= other->ambiguous;
    bucket->profiles += other->profiles;
    bucket->empty += other->empty;
    bucket->continued += other->continued;
    bucket->bytes += other->bytes;
    bucket->first = PDB_MIN(bucket->first, other->first);
    bucket->last = PDB_MAX(bucket->last, other->last);
    bucket->end = PDB_MAX(bucket->end, other->end);
    bucket->duration += other->duration;
    bucket->rounds += other->rounds;
    bucket->serial = PDB_MAX(bucket->serial, other->serial);
    bucket->covered += other->covered;
    bucket->size += other->size;
    bucket->spread += other->spread;
    bucket->events += other->events;
    bucket->variance += other->variance;
    bucket->digests += other->digests;
    bucket->least_digest = PDB_MIN(bucket->least_digest, other->least_digest);
    bucket->most_digest = PDB_MAX(bucket->most_digest, other->most_digest);
    pdb_keep_largest(&bucket->largest, &other->largest);
}
