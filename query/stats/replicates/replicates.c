#include "query/stats/replicates/replicates.h"

#include <math.h>

#include "db/base/hash.h"
#include "db/base/order.h"
#include "query/stats/math/constants.h"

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

/* The label sets that a side's profiles have, which are far fewer than those. */
struct series {
    PDB_VEC(const struct pdb_labels *) labels;
    uint32_t *of_member;
};

static struct series series_of(struct pdb_arena *arena, const struct pdb_side *side)
{
    struct series series = {.of_member = PDB_RAW_ARRAY(arena, uint32_t, side->count)};
    struct pdb_map known = {0};
    for (size_t i = 0; i < side->count; i++) {
        series.of_member[i] = number_of(arena, &known, (uintptr_t)side->members[i].labels);
        if (series.of_member[i] == series.labels.count)
            PDB_PUSH(arena, series.labels, side->members[i].labels);
    }
    return series;
}

/* The series of both sides, numbered by their values of one or two labels. */
struct split {
    uint32_t *of_series[PDB_SIDES];
    size_t count[PDB_SIDES], both;
    bool complete; /* every series has the labels */
};

/* With `jointly`, a value has one number on both sides. */
static struct split split_by(struct pdb_arena *arena, const struct series *series,
                             struct pdb_str label, struct pdb_str second, bool jointly)
{
    struct split split = {.complete = true};
    struct pdb_map numbers[PDB_SIDES] = {0}, all = {0};
    for (size_t s = 0; s < PDB_SIDES; s++) {
        split.of_series[s] = PDB_RAW_ARRAY(arena, uint32_t, series[s].labels.count);
        for (size_t i = 0; i < series[s].labels.count; i++) {
            struct pdb_str a = pdb_labels_get(series[s].labels.at[i], label);
            struct pdb_str b = pdb_labels_get(series[s].labels.at[i], second);
            uint64_t key = pdb_hash(a, pdb_hash(b, 0));
            uint32_t own = number_of(arena, &numbers[s], key), joint = number_of(arena, &all, key);
            split.of_series[s][i] = jointly ? joint : own;
            split.complete &= a.len && b.len;
        }
        split.count[s] = numbers[s].count;
    }
    split.both = split.count[PDB_BASELINE] + split.count[PDB_NEW] - all.count;
    return split;
}

static void adopt(struct pdb_side *sides, const struct series *series, const struct split *split)
{
    for (size_t s = 0; s < PDB_SIDES; s++) {
        sides[s].replicates = split->count[s];
        for (size_t i = 0; i < sides[s].count; i++)
            sides[s].members[i].replicate = split->of_series[s][series[s].of_member[i]];
    }
}

/* A run that the other side lacks joins a pair, so that one lost file does not undo them all. */
static bool by_pair(struct pdb_arena *arena, struct pdb_side *sides, const struct series *series)
{
    struct split split = split_by(arena, series, PDB_STR("experiment"), PDB_STR("run"), true);
    size_t runs = split.count[PDB_BASELINE] + split.count[PDB_NEW] - split.both;
    if (!split.complete || split.both < PDB_MIN_PROFILES || 3 * split.both < 2 * runs)
        return false;
    uint32_t *on_sides = PDB_ARRAY(arena, uint32_t, runs),
             *pair_of = PDB_ARRAY(arena, uint32_t, runs);
    for (size_t s = 0; s < PDB_SIDES; s++)
        for (size_t i = 0; i < series[s].labels.count; i++)
            on_sides[split.of_series[s][i]] |= 1U << s;
    for (size_t run = 0, pairs = 0, strays = 0; run < runs; run++)
        pair_of[run] = (uint32_t)(on_sides[run] == 3 ? pairs++ : strays++ % split.both);
    for (size_t s = 0; s < PDB_SIDES; s++) {
        split.count[s] = split.both;
        for (size_t i = 0; i < series[s].labels.count; i++)
            split.of_series[s][i] = pair_of[split.of_series[s][i]];
    }
    adopt(sides, series, &split);
    return true;
}

/* Each replicate costs a sum of its own, and past a few dozen more tell little. Groups are of one
 * size on both sides, so that their spreads can be pooled, and are drawn by lot. */
static void group_instances(struct pdb_arena *arena, struct pdb_side *sides)
{
    size_t size =
        PDB_MIN(sides[PDB_BASELINE].replicates, sides[PDB_NEW].replicates) / PDB_MAX_PROFILES;
    for (struct pdb_side *side = sides; size > 1 && side < sides + PDB_SIDES; side++) {
        size_t count = side->replicates;
        struct pdb_keyed *lots = PDB_RAW_ARRAY(arena, struct pdb_keyed, count);
        uint32_t *groups = PDB_RAW_ARRAY(arena, uint32_t, count);
        for (size_t i = 0; i < count; i++)
            lots[i] = (struct pdb_keyed){pdb_mix(i + 1), i};
        lots = pdb_order(arena, lots, count);
        side->replicates = count / size;
        for (size_t i = 0; i < count; i++)
            groups[lots[i].index] = (uint32_t)(i % side->replicates);
        for (size_t i = 0; i < side->count; i++)
            side->members[i].replicate = groups[side->members[i].replicate];
    }
}

/* Of the instance labels on which the sides share no value, the coarsest counts: ten processes on
 * one host tell nothing of how hosts differ. */
static bool by_instance(struct pdb_arena *arena, struct pdb_side *sides,
                        const struct series *series)
{
    const struct pdb_labels *labels = series[PDB_BASELINE].labels.at[0];
    size_t fewest = SIZE_MAX;
    for (size_t i = 0; i < labels->count; i++) {
        struct pdb_str name = labels->at[i].name;
        if (!pdb_is_instance_label(name))
            continue;
        struct split split = split_by(arena, series, name, name, false);
        size_t count = split.count[PDB_BASELINE] + split.count[PDB_NEW];
        if (split.complete && split.both == 0 && count < fewest) {
            fewest = count;
            adopt(sides, series, &split);
        }
    }
    return fewest < SIZE_MAX;
}

/* Profiles with the same samples are copies, unless they are empty, or a gauge at another time, or
 * runs that a harness has numbered. */
static uint64_t original_of(const struct pdb_side *side, size_t index, uint64_t digest, bool gauge,
                            bool paired)
{
    const struct pdb_member *member = &side->members[index];
    uint64_t apart = paired               ? member->replicate
                     : member->total == 0 ? index
                     : gauge              ? (uint64_t)member->time
                                          : 0;
    return digest + pdb_mix(apart);
}

static void by_profile(struct pdb_arena *arena, struct pdb_side *side, bool gauge)
{
    struct pdb_map originals = {0};
    for (size_t i = 0; i < side->count; i++)
        side->members[i].replicate = number_of(
            arena, &originals, original_of(side, i, side->members[i].digests[0], gauge, false));
    side->replicates = originals.count;
}

size_t pdb_replicate_by_time(struct pdb_side *side, int64_t width)
{
    int64_t start = 0;
    width = PDB_MAX(width, side->width);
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
    size_t batches = PDB_MIN(side->profiles, PDB_MAX_PROFILES), latest = SIZE_MAX;
    side->replicates = 0;
    for (size_t i = 0, before = 0; i < side->count; before += side->members[i++].profiles) {
        size_t batch = before * batches / side->profiles;
        side->replicates += batch != latest;
        side->members[i].replicate = (uint32_t)side->replicates - 1;
        latest = batch;
    }
}

/* Both sides get the same unit, so that their spreads can be pooled. */
static const char *by_profile_or_time(struct pdb_arena *arena, struct pdb_side *sides, bool gauge)
{
    if (PDB_MAX(sides[PDB_BASELINE].profiles, sides[PDB_NEW].profiles) <= PDB_MAX_PROFILES) {
        by_profile(arena, &sides[PDB_BASELINE], gauge);
        by_profile(arena, &sides[PDB_NEW], gauge);
        return "profile";
    }
    for (size_t i = PDB_BUCKET_WIDTHS; i-- > 0;) {
        int64_t width = pdb_bucket_widths[i].width;
        if (pdb_replicate_by_time(&sides[PDB_BASELINE], width) >= PDB_MIN_BUCKETS &&
            pdb_replicate_by_time(&sides[PDB_NEW], width) >= PDB_MIN_BUCKETS)
            return pdb_bucket_widths[i].name;
    }
    by_batch(&sides[PDB_BASELINE]);
    by_batch(&sides[PDB_NEW]);
    return "batch";
}

static void add_portions(struct pdb_arena *arena, struct pdb_arena *scratch, uint32_t s,
                         const struct pdb_side *side, const struct series *series,
                         struct pdb_replicates *out)
{
    struct pdb_map known = {0};
    size_t first = out->portions.count;
    for (size_t i = 0; i < side->count; i++) {
        const struct pdb_member *member = &side->members[i];
        size_t at = first + number_of(scratch, &known,
                                      (uint64_t)series->of_member[i] << 32 | member->replicate);
        if (at == out->portions.count)
            PDB_PUSH(
                arena, out->portions,
                (struct pdb_portion){member->labels, s, member->replicate, .time = member->time});
        struct pdb_portion *portion = &out->portions.at[at];
        double seconds =
            member->span > 0 ? (double)member->span / PDB_SECOND * (double)member->profiles : NAN;
        portion->time = isnan(seconds) && !isnan(portion->seconds) ? member->time : portion->time;
        portion->profiles += (double)member->profiles;
        portion->total += (double)member->total;
        portion->seconds += seconds;
        out->sides[s].seconds += seconds;
    }
}

/* Of a bucket only two digests are known. Its other profiles count as distinct, unless all those
 * that are known come to too few. */
static size_t count_distinct(struct pdb_arena *arena, const struct pdb_side *side, bool gauge,
                             bool paired, uint32_t *earlier)
{
    struct pdb_map originals = {0};
    uint32_t *copies = PDB_ARRAY(arena, uint32_t, 2 * side->count);
    size_t apart = 0, unknown = 0;
    pdb_map_reserve(arena, &originals, side->count);
    for (size_t i = 0; i < side->count; i++) {
        const struct pdb_member *member = &side->members[i];
        size_t known = 1 + (member->digests[0] != member->digests[1]);
        for (size_t k = 0; k < known; k++) {
            uint64_t key = original_of(side, i, member->digests[k], gauge, paired);
            earlier[i] = copies[number_of(arena, &originals, key)]++;
        }
        if (gauge || member->spread == 0)
            apart += member->profiles - known;
        else if (known > 1)
            unknown += member->profiles - known;
    }
    return originals.count + apart + (originals.count + apart < PDB_MIN_PROFILES ? 0 : unknown);
}

/* A profile that is there k times adds k squared times its counting variance. */
static struct pdb_side_sums sum_side(struct pdb_arena *arena, const struct pdb_side *side,
                                     bool gauge, bool paired)
{
    uint32_t *earlier = PDB_RAW_ARRAY(arena, uint32_t, side->count);
    struct pdb_side_sums sums = {side->selector,
                                 side->replicates,
                                 side->profiles,
                                 count_distinct(arena, side, gauge, paired, earlier),
                                 .total = (double)side->total,
                                 .divisor = side->divisor,
                                 .first = side->members[0].time,
                                 .last = side->last};
    double variance = 0, size = 0;
    bool known = true;
    for (size_t i = 0; i < side->count; i++) {
        const struct pdb_member *at = &side->members[i];
        variance += (at->profiles == 1 ? 2.0 * earlier[i] + 1 : 1) * at->variance;
        known &= !at->uncounted;
        size += at->spread;
        sums.events += at->events;
        if (at->period > 0 && (sums.least_period == 0 || at->period < sums.least_period))
            sums.least_period = at->period;
        sums.most_period = PDB_MAX(sums.most_period, at->period);
    }
    sums.events = known ? sums.events : 0;
    sums.grain = known && size > 0 ? variance / size : 0;
    return sums;
}

/* Many samples do not fall alike by chance, so a profile that has them is the same under any labels
 * and time. Selectors may pick other samples of one profile, so the total is part of the key. */
static uint64_t identity_of(const struct pdb_member *member, bool by_samples)
{
    uint64_t key = member->digests[0] ^ pdb_mix((uint64_t)member->total);
    if (by_samples && member->events >= PDB_COPY_EVENTS)
        return key;
    key = pdb_mix(key) ^ (uint64_t)member->time;
    return member->duration > 0 ? key : key ^ pdb_hash_labels(member->labels, NULL);
}

static size_t count_shared(struct pdb_arena *arena, const struct pdb_side *sides, bool by_samples)
{
    const struct pdb_side *baseline = &sides[PDB_BASELINE], *new = &sides[PDB_NEW];
    struct pdb_map known = {0};
    size_t shared = 0;
    pdb_map_reserve(arena, &known, baseline->count);
    for (size_t i = 0; i < baseline->count; i++)
        number_of(arena, &known, identity_of(&baseline->members[i], by_samples));
    for (const struct pdb_member *at = new->members; at < new->members + new->count; at++)
        if (at->total != 0 && pdb_map_get(&known, identity_of(at, by_samples)) != PDB_NONE)
            shared += at->profiles;
    return PDB_MAX(shared, new->shared);
}

struct pdb_replicates pdb_replicate(struct pdb_arena *arena, struct pdb_side *sides, bool gauge)
{
    struct pdb_arena *scratch = pdb_arena_child(arena);
    struct series series[] = {series_of(scratch, &sides[0]), series_of(scratch, &sides[1])};
    struct pdb_replicates out = {.paired = by_pair(scratch, sides, series)};
    bool apart = !out.paired && by_instance(scratch, sides, series);
    size_t instances[] = {sides[PDB_BASELINE].replicates, sides[PDB_NEW].replicates};
    if (apart)
        group_instances(scratch, sides);
    out.in_time_order = !out.paired && !apart;
    out.unit =
        pdb_str_of(out.paired ? "pair"
                   : apart    ? (instances[0] > sides[0].replicates ? "instance group" : "instance")
                              : by_profile_or_time(scratch, sides, gauge));
    for (uint32_t s = 0; s < PDB_SIDES; s++) {
        out.sides[s] = sum_side(scratch, &sides[s], gauge, out.paired);
        out.sides[s].instances = apart ? instances[s] : 0;
        add_portions(arena, scratch, s, &sides[s], &series[s], &out);
    }
    struct pdb_side_sums *a = &out.sides[PDB_BASELINE], *b = &out.sides[PDB_NEW];
    /* An empty side would have been counted as the other was. */
    a->grain = a->total == 0 && a->grain == 0 ? b->grain : a->grain;
    b->grain = b->total == 0 && b->grain == 0 ? a->grain : b->grain;
    if (a->grain == 0 || b->grain == 0)
        a->grain = b->grain = 0;
    out.measured = PDB_MIN(a->distinct, b->distinct) >= PDB_MIN_PROFILES;
    out.shared = count_shared(scratch, sides, !gauge && !out.paired);
    pdb_arena_free(scratch);
    return out;
}
