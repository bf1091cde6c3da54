/* What a store holds, and its buckets. */
#include "tests/store/model.h"

#include <math.h>
#include <stdlib.h>

static struct sample *find_like(const struct samples *samples, const struct sample *wanted)
{
    for (size_t i = 0; i < samples->count; i++)
        if (pdb_str_equal(samples->at[i].stack, wanted->stack) &&
            !pdb_labels_compare(&samples->at[i].labels, &wanted->labels))
            return &samples->at[i];
    return NULL;
}

static struct samples without_zeros(struct samples samples)
{
    struct samples kept = {0};
    for (size_t i = 0; i < samples.count; i++)
        if (memcmp(samples.at[i].values, (int64_t[MOST_TYPES]){0}, sizeof samples.at->values) != 0)
            PDB_PUSH(arena, kept, samples.at[i]);
    return kept;
}

struct samples merged_samples(const struct pdb_profile *file)
{
    struct samples samples = {0};
    for (size_t i = 0; i < file->samples.count; i++) {
        struct pdb_sample in = file->samples.at[i];
        struct pdb_buf stack = {.arena = arena};
        for (size_t level = 0; level < in.depth; level++)
            put_frame(&stack, &file->frames.at[file->stacks.at[in.start + level]]);
        struct sample sample = {pdb_buf_view(&stack), file->label_sets.at[in.label_set]};
        if (!find_like(&samples, &sample))
            PDB_PUSH(arena, samples, sample);
        for (size_t type = 0; type < file->columns.count; type++)
            find_like(&samples, &sample)->values[type] += file->columns.at[type].values[i];
    }
    return without_zeros(samples);
}

static bool is_counter(const struct profile *profile, size_t type)
{
    return profile->file.is_snapshot && type < profile->file.columns.count &&
           !profile->file.columns.at[type].type.gauge;
}

/* A counter that has fallen shows a restart, and then the snapshot counts whole. */
static struct samples increase_of(const struct profile *later, const struct profile *earlier)
{
    struct samples rest = without_zeros(later->written);
    for (size_t i = 0; i < earlier->written.count; i++) {
        const struct sample *old = &earlier->written.at[i];
        struct sample none = {0}, *found = find_like(&rest, old), *now = found ? found : &none;
        for (size_t type = 0; type < MOST_TYPES; type++) {
            now->values[type] -= is_counter(later, type) ? old->values[type] : 0;
            if (now->values[type] < 0)
                return later->written;
        }
    }
    return without_zeros(rest);
}

/* The model knows only processes that their labels name, and of which nothing has been removed. */
static void count_process(struct world *world, const struct pdb_labels *labels)
{
    struct profiles chain = {0};
    for (size_t i = 0; i < world->profiles.count; i++) {
        struct profile *profile = world->profiles.at[i];
        if (profile->file.is_snapshot && !pdb_labels_compare(&profile->file.labels, labels))
            PDB_PUSH(arena, chain, profile);
    }
    for (size_t i = 0; chain.count > 1 && i < chain.count; i++) {
        struct profile *profile = chain.at[i], *before = chain.at[i ? i - 1 : 0];
        profile->base = i == 0;
        profile->continued = true;
        profile->samples = increase_of(profile, before);
        profile->duration = profile->file.time - before->file.time;
    }
}

bool model_write(struct world *world, struct profile *profile)
{
    struct profiles *all = &world->profiles;
    for (size_t i = 0; i < all->count; i++)
        if (!pdb_id_compare(all->at[i]->prepared.id, profile->prepared.id))
            return false;
    PDB_PUSH(arena, *all, profile);
    size_t at = all->count - 1;
    for (; at > 0 && all->at[at - 1]->file.time > profile->file.time; at--)
        all->at[at] = all->at[at - 1];
    all->at[at] = profile;
    if (profile->file.is_snapshot)
        count_process(world, &profile->file.labels);
    return true;
}

static bool matches(const struct pdb_subset *subset, const struct profile *profile,
                    const struct sample *sample)
{
    bool passed = true;
    for (size_t i = 0; passed && i < subset->sample_tests.count; i++) {
        const struct pdb_sample_test *test = &subset->sample_tests.at[i];
        if (pdb_strs_has(&profile->prepared.samples->series.sample_labels, test->label))
            assert_ok(test->passes(test->context, pdb_labels_get(&sample->labels, test->label),
                                   &passed, &error));
    }
    return passed;
}

struct samples matching_samples(const struct pdb_subset *subset, const struct profile *profile)
{
    struct samples all = profile->samples, kept = {0};
    for (size_t i = 0; i < all.count; i++)
        if (matches(subset, profile, &all.at[i]))
            PDB_PUSH(arena, kept, all.at[i]);
    return kept;
}

bool is_idle(const struct pdb_subset *subset, const struct profile *profile)
{
    return pdb_tests_samples(subset, &profile->prepared.samples->series) &&
           !matching_samples(subset, profile).count;
}

static bool is_partial(const struct profile *profile, const struct samples *matching)
{
    return matching->count < profile->samples.count;
}

struct profiles profiles_of(const struct world *world, const struct pdb_subset *subset,
                            const struct pdb_stream *stream)
{
    const struct pdb_profile_test *test = &subset->profile_test;
    struct pdb_str series = series_text(stream->series);
    struct profiles found = {0};
    for (size_t i = 0; i < world->profiles.count; i++) {
        struct profile *profile = world->profiles.at[i];
        int64_t time = profile->file.time;
        bool passed =
            time >= subset->from && time < subset->to && pdb_str_equal(profile->series, series);
        if (passed && test->passes)
            assert_ok(test->passes(test->context, profile->prepared.id, time, &passed, &error));
        if (passed)
            PDB_PUSH(arena, found, profile);
    }
    return found;
}

size_t model_remove(struct world *world, const struct pdb_subset *subset)
{
    struct pdb_map doomed = {0};
    struct profiles kept = {0};
    for (size_t i = 0; i < subset->streams.count; i++) {
        struct profiles found = profiles_of(world, subset, &subset->streams.at[i]);
        for (size_t k = 0; k < found.count; k++) {
            struct samples matching = matching_samples(subset, found.at[k]);
            if (!is_idle(subset, found.at[k]) && !is_partial(found.at[k], &matching))
                *pdb_map_slot(arena, &doomed, (uintptr_t)found.at[k]) = 0;
        }
    }
    for (size_t i = 0; i < world->profiles.count; i++)
        if (pdb_map_get(&doomed, (uintptr_t)world->profiles.at[i]) == PDB_NONE)
            PDB_PUSH(arena, kept, world->profiles.at[i]);
    world->profiles = kept;
    return doomed.count;
}

static int64_t total_of(const struct samples *samples, size_t type)
{
    int64_t total = 0;
    for (size_t i = 0; i < samples->count; i++)
        total += samples->at[i].values[type];
    return total;
}

static int64_t magnitude_of(const struct profile *profile, size_t type)
{
    int64_t magnitude = 0;
    if (profile->file.is_snapshot)
        return total_of(&profile->samples, type);
    for (size_t i = 0; i < profile->file.samples.count; i++)
        magnitude += llabs(profile->file.columns.at[type].values[i]);
    return magnitude;
}

bool is_larger(const struct pdb_largest *a, const struct pdb_largest *b)
{
    if (a->total != b->total)
        return a->total > b->total;
    return a->time != b->time ? a->time < b->time : pdb_id_compare(a->id, b->id) < 0;
}

static void add_amounts(struct model_bucket *bucket, const struct profile *profile,
                        const struct samples *matching)
{
    struct pdb_bucket *sum = &bucket->figures;
    size_t type = sum->stream->type;
    int64_t total = total_of(matching, type), whole = total_of(&profile->samples, type);
    int64_t magnitude = magnitude_of(profile, type);
    double share = total == whole ? 1 : whole ? fmax((double)total / (double)whole, 0) : 0;
    double events = (double)profile->file.columns.at[type].events * share;
    struct pdb_largest own = {profile->prepared.id, profile->file.time, total};
    sum->partial |= is_partial(profile, matching);
    sum->uncounted |= total && !events;
    sum->empty += !magnitude;
    sum->total += total;
    sum->magnitude += magnitude;
    sum->spread += (double)llabs(total);
    sum->events += events;
    sum->variance += events ? (double)total * (double)total / events : 0;
    if (!sum->profiles || is_larger(&own, &sum->largest))
        sum->largest = own;
    bool estimated = magnitude != whole && is_partial(profile, matching);
    sum->size +=
        estimated ? (double)magnitude / 2 : (double)(magnitude == whole ? total : magnitude);
    bucket->size_slack += estimated ? (double)magnitude / 2 : 0;
}

static void add_profile(struct model_bucket *bucket, struct profile *profile)
{
    struct pdb_bucket *sum = &bucket->figures;
    uint64_t digest = profile->prepared.samples->digest;
    sum->first = sum->profiles ? sum->first : profile->file.time;
    sum->last = profile->file.time;
    sum->end = PDB_MAX(sum->end, profile->file.time + profile->duration);
    sum->duration += (double)profile->duration;
    sum->continued += profile->continued && is_counter(profile, sum->stream->type);
    sum->bytes += profile->bytes;
    sum->digests += digest;
    sum->least_digest = sum->profiles ? PDB_MIN(sum->least_digest, digest) : digest;
    sum->most_digest = PDB_MAX(sum->most_digest, digest);
    sum->profiles++;
    PDB_PUSH(arena, bucket->profiles, profile);
}

static void add_to_schedule(struct pdb_bucket *sum, const struct profiles *all, size_t index)
{
    const struct profile *profile = all->at[index], *before = all->at[index ? index - 1 : 0];
    int64_t gap = profile->file.time - before->file.time, end = 0;
    for (size_t i = 0; i < index; i++)
        end = PDB_MAX(end, all->at[i]->file.time + all->at[i]->duration);
    bool at_once =
        index && (double)gap < PDB_APART * (double)PDB_MIN(profile->duration, before->duration);
    sum->rounds += !index || gap >= PDB_LEAST_GAP;
    sum->covered += (double)(at_once ? PDB_MAX(profile->file.time + profile->duration - end, 0)
                                     : profile->duration);
}

static size_t bucket_for(struct model_buckets *buckets, struct pdb_bucket key, bool timed)
{
    for (size_t i = 0; !key.single && i < buckets->count; i++) {
        const struct pdb_bucket *at = &buckets->at[i].figures;
        if (at->start == key.start && at->period == key.period && at->idle == key.idle &&
            at->base == key.base && (at->duration > 0) == timed)
            return i;
    }
    PDB_PUSH(arena, *buckets, (struct model_bucket){key});
    return buckets->count - 1;
}

struct model_buckets model_buckets(const struct world *world, const struct pdb_subset *subset,
                                   const struct pdb_stream *stream, struct pdb_split split)
{
    struct profiles all = profiles_of(world, subset, stream);
    struct model_buckets buckets = {0};
    size_t *homes = PDB_ARRAY(arena, size_t, all.count);
    for (size_t i = 0; i < all.count; i++) {
        struct profile *profile = all.at[i];
        struct samples matching = matching_samples(subset, profile);
        int64_t time = profile->file.time;
        int64_t into = split.width ? (time - split.origin) % split.width : 0;
        struct pdb_bucket key = {
            stream,
            time - (into < 0 ? into + split.width : into),
            profile->file.columns.at[stream->type].period,
            .idle = is_idle(subset, profile),
            .base = profile->base && is_counter(profile, stream->type),
            .single = !split.width,
        };
        homes[i] = bucket_for(&buckets, key, profile->duration > 0);
        struct model_bucket *bucket = &buckets.at[homes[i]];
        add_amounts(bucket, profile, &matching);
        add_to_schedule(&bucket->figures, &all, i);
        add_profile(bucket, profile);
        for (size_t k = i; k > 0 && all.at[k - 1]->file.time == time; k--)
            if (homes[k - 1] != homes[i])
                bucket->tied = buckets.at[homes[k - 1]].tied = true;
    }
    return buckets;
}
