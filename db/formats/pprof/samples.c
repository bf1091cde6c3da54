/* Decodes pprof's samples: stacks, values and labels. */
#include "db/formats/pprof/decoder.h"

static enum pdb_status read_label(struct decoder *d, struct pdb_str message,
                                  struct pdb_label *label, struct pdb_error *err)
{
    struct numbers numbers;
    if (!read_numbers(message, &numbers))
        return malformed(err);
    PDB_TRY(string_at(d, numbers.of[LABEL_KEY], &label->name, err));
    PDB_TRY(string_at(d, numbers.of[LABEL_TEXT], &label->value, err));
    if (!numbers.of[LABEL_TEXT] && (numbers.of[LABEL_NUMBER] || numbers.of[LABEL_UNIT]))
        label->value = pdb_format(d->scratch, "%" PRId64, (int64_t)numbers.of[LABEL_NUMBER]);
    return PDB_OK;
}

/* Samples mostly share few label sets, so the first encodings are remembered. */
static enum pdb_status find_label_set(struct decoder *d, uint32_t *label_set, struct pdb_error *err)
{
    enum { REMEMBERED = 16384 };
    *label_set = PDB_NO_LABELS;
    if (!d->labels.count)
        return PDB_OK;
    if (d->labels.count > d->builder->limits.labels)
        return pdb_past_labels(d->builder->limits.labels, err);
    d->label_key.len = 0;
    for (size_t i = 0; i < d->labels.count; i++)
        pdb_put_str(&d->label_key, d->labels.at[i]);
    uint32_t seen = pdb_intern_find(&d->label_bytes, pdb_buf_view(&d->label_key));
    if (seen != PDB_NONE) {
        *label_set = d->label_sets.at[seen];
        return PDB_OK;
    }
    PDB_RESERVE(d->scratch, d->decoded_labels, d->labels.count);
    struct pdb_label *labels = d->decoded_labels.at;
    for (size_t i = 0; i < d->labels.count; i++)
        PDB_TRY(read_label(d, d->labels.at[i], &labels[i], err));
    PDB_TRY(pdb_builder_labels(d->builder, labels, d->labels.count, label_set, err));
    if (d->label_sets.count < REMEMBERED) {
        pdb_intern(d->scratch, &d->label_bytes, pdb_buf_view(&d->label_key));
        PDB_PUSH(d->scratch, d->label_sets, *label_set);
    }
    return PDB_OK;
}

/* Pushes frames leaf first, as the file has them. This is the reader's hottest loop, so it works
 * on local copies, which the compiler need not reload after each store. */
static enum pdb_status push_locations(struct decoder *d, struct pdb_str ids, size_t start,
                                      struct pdb_error *err)
{
    struct pdb_profile *profile = &d->builder->profile;
    const struct frame_run *locations = d->locations;
    const struct id_index index = d->location_ids;
    size_t depth = profile->stacks.count - start, most = d->builder->limits.depth;
    const uint8_t *at = (const uint8_t *)ids.ptr, *end = at + ids.len;
    /* There is always room for a frame for each byte still to come. */
    PDB_RESERVE(d->builder->arena, profile->stacks, PDB_MIN(ids.len, most));
    uint32_t *frames = profile->stacks.at + start;
    while (at < end) {
        uint64_t id;
        if (!(at = pdb_take_varint(at, end, &id)))
            return malformed(err);
        uint32_t location = position_of(&index, id);
        if (location == PDB_NONE)
            return missing("location", id, err);
        struct frame_run run = locations[location];
        if (depth + run.count > most)
            return pdb_past_depth(most, err);
        frames[depth++] = run.first;
        if (run.count == 1)
            continue;
        profile->stacks.count = start + depth;
        PDB_RESERVE(d->builder->arena, profile->stacks,
                    run.count + PDB_MIN((size_t)(end - at), most));
        frames = profile->stacks.at + start;
        for (uint32_t i = 1; i < run.count; i++)
            frames[depth++] = run.first + i;
    }
    profile->stacks.count = start + depth;
    return PDB_OK;
}

static enum pdb_status push_values(struct decoder *d, struct pdb_str bytes, size_t *count,
                                   struct pdb_error *err)
{
    struct pdb_reader reader = pdb_reader_of(bytes);
    for (; reader.at < reader.end && !reader.failed; ++*count) {
        int64_t value = (int64_t)pdb_read_varint(&reader);
        if (*count < d->builder->profile.columns.count &&
            __builtin_mul_overflow(value, d->scales[*count], &d->values[*count]))
            return pdb_fail(err, PDB_BAD_INPUT, "its value is too large to hold in nanoseconds");
    }
    return reader.failed ? malformed(err) : PDB_OK;
}

static enum pdb_status read_sample(struct decoder *d, size_t index, struct pdb_str message,
                                   struct pdb_error *err)
{
    (void)index;
    struct pdb_profile *profile = &d->builder->profile;
    struct pdb_reader reader = pdb_reader_of(message);
    size_t start = profile->stacks.count, values = 0;
    d->labels.count = 0;
    for (struct pdb_wire_field field; pdb_next_field(&reader, &field);) {
        if (field.number == SAMPLE_LOCATION)
            PDB_TRY(push_locations(d, field.bytes, start, err));
        else if (field.number == SAMPLE_VALUE)
            PDB_TRY(push_values(d, field.bytes, &values, err));
        else if (field.number == SAMPLE_LABEL && d->labels.count <= d->builder->limits.labels)
            PDB_PUSH(d->scratch, d->labels, field.bytes);
    }
    if (reader.failed)
        return malformed(err);
    if (values != profile->columns.count)
        return pdb_fail(err, PDB_BAD_INPUT, "it has %zu values for %zu sample types", values,
                        profile->columns.count);
    pdb_reverse_frames(profile->stacks.at + start, profile->stacks.count - start);
    uint32_t label_set, sample;
    PDB_TRY(find_label_set(d, &label_set, err));
    PDB_TRY(pdb_builder_append(d->builder, start, label_set, &sample, err));
    for (uint32_t i = 0; i < values; i++)
        PDB_TRY(pdb_builder_add(d->builder, sample, i, d->values[i], err));
    return PDB_OK;
}

enum pdb_status pdb_pprof_read_samples(struct decoder *d, struct pdb_error *err)
{
    PDB_TRY(pdb_builder_reserve(d->builder, d->fields[PROFILE_SAMPLE].count, err));
    return read_each(d, PROFILE_SAMPLE, "sample", read_sample, err);
}
