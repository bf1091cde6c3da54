#include "query/stats/replicates.h"

#include <math.h>

#include "db/base/hash.h"

enum { MAX_PROFILES = 32, MIN_BUCKETS = 10 };

const struct pdb_bucket_width pdb_bucket_widths[PDB_BUCKET_WIDTHS] = {
    {"1m", PDB_MINUTE},   {"15m", 15 * PDB_MINUTE}, {"1h", PDB_HOUR},
    {"6h", 6 * PDB_HOUR}, {"1d", PDB_DAY},
};

/* Numbers keys from 0, in order of arrival. */
static uint32_t number_of(struct pdb_arena *arena, struct pdb_map *map, uint64_t key)
{
    uint32_t next = (uint32_t)map->count, *slot = pdb_map_slot(arena, map, key);
    if (*slot == PDB_NONE)
        *slot = next;
    return *slot;
}

/* 0 for a profile with no instance label. */
static uint64_t instance_of(const struct pdb_labels *labels)
{
    uint64_t hash = 0;
    for (size_t i = 0; i < labels->count; i++)
        if (pdb_is_instance_label(labels->at[i].name))
            hash = pdb_hash(labels->at[i].value, pdb_hash(labels->at[i].name, hash));
    return hash;
}

/* Makes the instances the replicates, and counts them. */
static void by_instance(struct pdb_arena *arena, struct pdb_side *sides,
                        struct pdb_replication *out)
{
    struct pdb_map instances[PDB_SIDES] = {0};
    bool shared = false;
    for (size_t s = 0; s < PDB_SIDES; s++) {
        struct pdb_map series = {0};
        bool named = false;
        for (size_t i = 0; i < sides[s].count; i++) {
            struct pdb_member *member = &sides[s].members[i];
            uint32_t *known = pdb_map_slot(arena, &series, (uintptr_t)member->labels);
            if (*known == PDB_NONE) {
                uint64_t instance = instance_of(member->labels);
                named |= instance != 0;
                shared |= s == PDB_NEW && pdb_map_get(&instances[0], instance) != PDB_NONE;
                *known = number_of(arena, &instances[s], instance);
            }
            member->replicate = *known;
        }
        sides[s].replicates = instances[s].count;
        out->instances[s] = named ? instances[s].count : 0;
    }
    out->apart = !shared && out->instances[PDB_BASELINE] && out->instances[PDB_NEW];
}

/* Copies of a profile join one replicate. */
static void by_profile(struct pdb_arena *arena, struct pdb_side *side)
{
    struct pdb_map digests = {0};
    for (size_t i = 0; i < side->count; i++)
        side->members[i].replicate = number_of(arena, &digests, side->members[i].digest);
    side->replicates = digests.count;
}

size_t pdb_replicate_by_time(struct pdb_side *side, int64_t width)
{
    int64_t start = 0;
    side->replicates = 0;
    for (size_t i = 0; i < side->count; i++) {
        int64_t time = side->members[i].time;
        if (i == 0 || (uint64_t)time - (uint64_t)start >= (uint64_t)width) {
            start = pdb_time_floor(time, width);
            side->replicates++;
        }
        side->members[i].replicate = (uint32_t)side->replicates - 1;
    }
    return side->replicates;
}

static void by_batch(struct pdb_side *side)
{
    side->replicates = PDB_MIN(side->count, MAX_PROFILES);
    for (size_t i = 0; i < side->count; i++)
        side->members[i].replicate = (uint32_t)(i * side->replicates / side->count);
}

/* Both sides get the same unit, so that their spreads can be pooled. */
static const char *by_profile_or_time(struct pdb_arena *arena, struct pdb_side *sides)
{
    if (sides[PDB_BASELINE].count <= MAX_PROFILES && sides[PDB_NEW].count <= MAX_PROFILES) {
        by_profile(arena, &sides[PDB_BASELINE]);
        by_profile(arena, &sides[PDB_NEW]);
        return "profile";
    }
    for (size_t i = PDB_BUCKET_WIDTHS; i-- > 0;)
        if (pdb_replicate_by_time(&sides[PDB_BASELINE], pdb_bucket_widths[i].width) >=
                MIN_BUCKETS &&
            pdb_replicate_by_time(&sides[PDB_NEW], pdb_bucket_widths[i].width) >= MIN_BUCKETS)
            return pdb_bucket_widths[i].name;
    by_batch(&sides[PDB_BASELINE]);
    by_batch(&sides[PDB_NEW]);
    return "batch";
}

/* A profile that is there k times adds k squared times its variance. */
static void count_events(struct pdb_arena *arena, size_t s, struct pdb_replication *out)
{
    const struct pdb_side *side = &out->sides[s];
    struct pdb_map digests = {0};
    uint32_t *copies = PDB_ARRAY(arena, uint32_t, side->count);
    double variance = 0, size = 0, events = 0;
    bool known = true;
    pdb_map_reserve(arena, &digests, side->count);
    for (size_t i = 0; i < side->count; i++) {
        const struct pdb_member *member = &side->members[i];
        double total = (double)member->total;
        double earlier = copies[number_of(arena, &digests, member->digest)]++;
        if (member->events > 0)
            variance += (2 * earlier + 1) * total * total / member->events;
        else
            known &= member->total == 0;
        size += fabs(total);
        events += member->events;
    }
    out->distinct[s] = digests.count;
    out->events[s] = known ? events : 0;
    out->grain[s] = known && size > 0 ? variance / size : 0;
}

struct pdb_replication pdb_replicate(struct pdb_arena *arena, struct pdb_side *sides)
{
    struct pdb_arena *scratch = pdb_arena_child(arena);
    struct pdb_replication out = {.sides = sides, .unit = PDB_STR("instance")};
    by_instance(scratch, sides, &out);
    if (!out.apart || pdb_too_few_instances(&out)) {
        out.unit = pdb_str_of(by_profile_or_time(scratch, sides));
        out.in_time_order = true;
    }
    out.count = sides[PDB_BASELINE].replicates + sides[PDB_NEW].replicates;

    count_events(scratch, PDB_BASELINE, &out);
    count_events(scratch, PDB_NEW, &out);
    for (size_t s = 0; s < PDB_SIDES; s++)
        if (sides[s].total == 0 && out.grain[s] == 0)
            out.grain[s] = out.grain[!s]; /* an empty side would have been counted alike */
    if (out.grain[PDB_BASELINE] == 0 || out.grain[PDB_NEW] == 0)
        out.grain[PDB_BASELINE] = out.grain[PDB_NEW] = 0;
    out.measured = PDB_MIN(out.distinct[PDB_BASELINE], out.distinct[PDB_NEW]) >= PDB_MIN_PROFILES;
    pdb_arena_free(scratch);
    return out;
}
