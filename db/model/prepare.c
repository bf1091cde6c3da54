#include "db/model/prepare.h"

#include "db/base/bytes.h"

__extension__ typedef unsigned __int128 uint128;

static struct pdb_str stored_name(struct pdb_arena *arena, const struct pdb_labels *labels,
                                  struct pdb_label label)
{
    static const char *const built_in[] = {"id", "timestamp", "event_type", "build_ids"};
    bool taken = false;
    if (pdb_str_is(label.name, "service_name")) {
        struct pdb_str service = pdb_labels_get(labels, PDB_STR("service"));
        if (!service.len || pdb_str_equal(service, label.value))
            return PDB_STR("service");
        taken = true;
    }
    for (size_t i = 0; i < PDB_COUNT(built_in); i++)
        taken |= pdb_str_is(label.name, built_in[i]);
    return taken ? pdb_format(arena, "exported_%.*s", PDB_FMT(label.name)) : label.name;
}

/* Adds `labels` under their stored names, but for those that `shadowing` has. */
static void add_labels(struct pdb_arena *arena, const struct pdb_labels *labels,
                       const struct pdb_labels *shadowing, struct pdb_labels *out)
{
    for (size_t i = 0; i < labels->count; i++) {
        struct pdb_str name = stored_name(arena, labels, labels->at[i]);
        if (!pdb_labels_get(shadowing, name).len)
            pdb_labels_set(arena, out, name, labels->at[i].value);
    }
}

static bool has_type(const struct pdb_series *series, const struct pdb_type *type)
{
    for (size_t i = 0; i < series->types.count; i++) {
        const struct pdb_type *other = &series->types.at[i];
        if (pdb_str_equal(other->name, type->name) && pdb_str_equal(other->unit, type->unit) &&
            pdb_str_equal(other->family, type->family))
            return true;
    }
    return false;
}

static void describe_series(struct pdb_arena *arena, const struct pdb_profile *profile,
                            const struct pdb_origin *origin, struct pdb_series *series)
{
    add_labels(arena, &origin->labels, &(struct pdb_labels){0}, &series->labels);
    add_labels(arena, &profile->labels, &series->labels, &series->labels);
    struct pdb_str family = pdb_labels_get(&series->labels, PDB_STR("__name__"));
    pdb_labels_set(arena, &series->labels, PDB_STR("__name__"), PDB_STR(""));

    for (size_t i = 0; i < profile->columns.count; i++) {
        struct pdb_type type = profile->columns.at[i].type;
        if (family.len)
            type.family = family;
        if (has_type(series, &type)) /* it could not be selected otherwise */
            type.name = pdb_format(arena, "%.*s_%zu", PDB_FMT(type.name), i + 1);
        PDB_PUSH(arena, series->types, type);
    }
    series->default_type = profile->default_column;
    for (size_t i = 0; i < profile->build_ids.count; i++)
        PDB_PUSH(arena, series->build_ids, profile->build_ids.at[i]);
    pdb_strs_sort_unique(&series->build_ids);
    series->pool = pdb_series_pool(arena, series);
}

static bool is_zero(const struct pdb_profile *profile, size_t sample)
{
    for (size_t i = 0; i < profile->columns.count; i++)
        if (profile->columns.at[i].values[sample])
            return false;
    return true;
}

static uint32_t intern_label_set(struct pdb_arena *arena, const struct pdb_labels *labels,
                                 struct pdb_prepared_samples *out, struct pdb_intern *encoded,
                                 struct pdb_buf *buf)
{
    /* No spare room, since each sample may have a set of its own. */
    struct pdb_labels set = {PDB_RAW_ARRAY(arena, struct pdb_label, labels->count), 0,
                             labels->count};
    buf->len = 0;
    add_labels(arena, labels, &out->series.labels, &set);
    for (size_t i = 0; i < set.count; i++) {
        pdb_put_str(buf, set.at[i].name);
        pdb_put_str(buf, set.at[i].value);
    }
    uint32_t id = pdb_intern(arena, encoded, pdb_buf_view(buf));
    if (id == out->sets.count)
        PDB_PUSH(arena, out->sets, set);
    return id;
}

/* Numbers the distinct sets of sample labels, and gives a hash of each. */
static uint64_t *gather_label_sets(struct pdb_arena *arena, struct pdb_prepared_samples *out)
{
    const struct pdb_profile *profile = out->profile;
    struct pdb_intern encoded = {0}, names = {0};
    struct pdb_buf buf = {.arena = arena};
    uint32_t *ids = PDB_ARRAY(arena, uint32_t, profile->label_sets.count); /* plus 1 */
    out->label_sets = PDB_ARRAY(arena, uint32_t, profile->samples.count);
    intern_label_set(arena, &(struct pdb_labels){0}, out, &encoded, &buf);
    for (size_t i = 0; i < profile->samples.count; i++) {
        uint32_t set = profile->samples.at[i].label_set;
        if (set >= profile->label_sets.count || is_zero(profile, i))
            continue;
        if (!ids[set])
            ids[set] =
                intern_label_set(arena, &profile->label_sets.at[set], out, &encoded, &buf) + 1;
        out->label_sets[i] = ids[set] - 1;
    }
    uint64_t *hashes = PDB_RAW_ARRAY(arena, uint64_t, out->sets.count);
    for (size_t set = 0; set < out->sets.count; set++) {
        hashes[set] = pdb_hash(encoded.keys.at[set], 0);
        for (size_t i = 0; i < out->sets.at[set].count; i++)
            pdb_intern(arena, &names, out->sets.at[set].at[i].name);
    }
    out->series.sample_labels = names.keys;
    pdb_strs_sort_unique(&out->series.sample_labels);
    return hashes;
}

/* By sample, from the hash of each frame. */
static struct pdb_hash128 *hash_stacks(struct pdb_arena *arena, const struct pdb_profile *profile,
                                       const struct pdb_hash128 *frames)
{
    struct pdb_hash128 *stacks = PDB_RAW_ARRAY(arena, struct pdb_hash128, profile->samples.count);
    for (size_t i = 0; i < profile->samples.count; i++) {
        struct pdb_sample sample = profile->samples.at[i];
        struct pdb_hash128 stack = sample.above ? stacks[sample.above - 1] : PDB_EMPTY_STACK;
        size_t depth = !profile->has_chains && is_zero(profile, i) ? 0 : sample.depth;
        for (size_t level = 0; level < depth; level++)
            stack = pdb_hash_call(stack, frames[profile->stacks.at[sample.start + level]]);
        stacks[i] = stack;
    }
    return stacks;
}

/* Fills in the hashes for the store, and gives those of the stacks for the id, which often are the
 * same. */
static const struct pdb_hash128 *hash_frames(struct pdb_arena *arena,
                                             struct pdb_prepared_samples *out)
{
    const struct pdb_profile *profile = out->profile;
    const struct pdb_frame *all = profile->frames.at;
    struct pdb_buf scratch = {.arena = arena};
    size_t count = profile->frames.count;
    struct pdb_hash128 *frames = out->frames = PDB_RAW_ARRAY(arena, struct pdb_hash128, count);
    bool differ = false;
    out->functions = PDB_RAW_ARRAY(arena, struct pdb_hash128, count);
    for (size_t i = 0; i < count; i++) {
        struct pdb_frame function = pdb_function_of(all[i]);
        out->functions[i] = pdb_hash_function(&scratch, &function);
        frames[i] =
            pdb_hash_place(out->functions[i], all[i].line, all[i].start_line, all[i].inlined);
        out->has_places |= pdb_has_place(&all[i]);
        differ |= all[i].start_line || all[i].build_id.len || all[i].offset;
    }
    out->stacks = hash_stacks(arena, profile, frames);
    if (!differ)
        return out->stacks;
    frames = PDB_RAW_ARRAY(arena, struct pdb_hash128, count);
    for (size_t i = 0; i < count; i++)
        frames[i] = pdb_hash_frame(pdb_hash_symbol(&scratch, &all[i]), all[i].line, all[i].inlined);
    const struct pdb_hash128 *stacks = hash_stacks(arena, profile, frames);
    pdb_resize(arena, frames, count, 0, sizeof *frames);
    return stacks;
}

static enum pdb_status measure(const struct pdb_column *column, size_t samples,
                               struct pdb_measure *out, struct pdb_error *err)
{
    *out = (struct pdb_measure){.events = column->events, .period = column->period};
    for (size_t i = 0; i < samples; i++) {
        int64_t value = column->values[i];
        if (value < 0 ? __builtin_sub_overflow(out->magnitude, value, &out->magnitude)
                      : __builtin_add_overflow(out->magnitude, value, &out->magnitude))
            return pdb_fail(err, PDB_BAD_INPUT,
                            "sample %zu: the values of %.*s add up to more than 64 bits can hold",
                            i + 1, PDB_FMT(column->type.name));
        out->total += value;
    }
    return PDB_OK;
}

/* A sum of hashes times values, so it does not depend on how a file orders or splits samples. */
static void put_content(struct pdb_buf *buf, const struct pdb_prepared_samples *samples,
                        const struct pdb_hash128 *stacks, const uint64_t *set_hashes,
                        const int64_t *values)
{
    uint128 sum = 0;
    for (size_t i = 0; i < samples->profile->samples.count; i++) {
        uint64_t labels = set_hashes[samples->label_sets[i]];
        struct pdb_hash128 hash = pdb_hash_call(stacks[i], (struct pdb_hash128){labels, ~labels});
        sum += ((uint128)hash.high << 64 | hash.low | 1) * (uint128)values[i];
    }
    pdb_put_big(buf, (uint64_t)(sum >> 64), 8);
    pdb_put_big(buf, (uint64_t)sum, 8);
}

static struct pdb_id identify(struct pdb_arena *arena, struct pdb_prepared_samples *samples,
                              const uint64_t *set_hashes, int64_t time)
{
    const struct pdb_profile *profile = samples->profile;
    const struct pdb_hash128 *stacks = hash_frames(arena, samples);
    struct pdb_buf buf = {.arena = arena};
    for (size_t i = 0; i < profile->columns.count; i++)
        put_content(&buf, samples, stacks, set_hashes, profile->columns.at[i].values);
    samples->digest = pdb_hash(pdb_buf_view(&buf), 0);

    pdb_buf_str(&buf, pdb_series_encode(arena, &samples->series));
    pdb_put_signed(&buf, time);
    pdb_put_signed(&buf, profile->duration);
    struct pdb_hash128 hash = pdb_hash128(pdb_buf_view(&buf), 0);
    uint64_t words[] = {htobe64(hash.high), htobe64(hash.low ^ profile->salt)};
    struct pdb_id id;
    memcpy(id.bytes, words, sizeof id.bytes);
    return id;
}

enum pdb_status pdb_prepare(struct pdb_arena *arena, const struct pdb_profile *profile,
                            const struct pdb_origin *origin, struct pdb_prepared *out,
                            struct pdb_error *err)
{
    int64_t stated = origin->time != PDB_NO_TIME ? origin->time : profile->time;
    int64_t time = stated != PDB_NO_TIME ? stated : origin->fallback_time;
    if (origin->time == PDB_NO_TIME && profile->time_is_assumed)
        stated = PDB_NO_TIME;
    if (time < 0 || time >= PDB_LAST_TIME)
        return pdb_fail(err, PDB_BAD_INPUT, "the time %s is not between 1970 and 2200",
                        pdb_time_text(arena, time).ptr);
    if (profile->default_column >= profile->columns.count)
        return pdb_fail(err, PDB_BAD_INPUT, "the profile has no sample type");

    struct pdb_prepared_samples *samples = PDB_NEW(arena, struct pdb_prepared_samples);
    samples->profile = profile;
    samples->measures = PDB_RAW_ARRAY(arena, struct pdb_measure, profile->columns.count);
    for (size_t i = 0; i < profile->columns.count; i++)
        PDB_TRY(
            measure(&profile->columns.at[i], profile->samples.count, &samples->measures[i], err));
    describe_series(arena, profile, origin, &samples->series);
    const uint64_t *set_hashes = gather_label_sets(arena, samples);
    *out = (struct pdb_prepared){
        .id = identify(arena, samples, set_hashes, stated),
        .time = time,
        .labels = samples->series.labels,
        .timeless = stated == PDB_NO_TIME,
        .profile = profile,
        .origin = origin,
        .samples = samples,
    };
    /* No part of the id, so that a file is known again where format 1 has stored it. */
    samples->series.builds = profile->builds;
    samples->series.of_snapshots = profile->is_snapshot && !profile->duration;
    if (samples->series.of_snapshots)
        samples->chain = pdb_series_chain(arena, &samples->series);
    return PDB_OK;
}
