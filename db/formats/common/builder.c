#include "db/formats/common/builder.h"

#include <math.h>

#include "db/base/bytes.h"

/* Real files have a few columns, and perf one for each tracepoint that fired. */
enum { MAX_COLUMNS = 4096 };

void pdb_builder_start(struct pdb_builder *builder, struct pdb_arena *arena,
                       struct pdb_arena *scratch, struct pdb_limits limits)
{
    *builder = (struct pdb_builder){
        .profile.time = PDB_NO_TIME,
        .arena = arena,
        .limits = pdb_limits_filled(limits),
        .scratch = scratch,
        .value_room = 16,
        .key.arena = scratch,
    };
    PDB_RESERVE(arena, builder->profile.stacks, 1); /* so that an empty stack has an address */
    pdb_intern(scratch, &builder->label_keys, PDB_STR(""));
    PDB_PUSH(arena, builder->profile.label_sets, (struct pdb_labels){0});
}

struct pdb_str pdb_builder_str(struct pdb_builder *builder, struct pdb_str text)
{
    if (!text.len)
        return PDB_STR("");
    size_t known = builder->strings.keys.count;
    uint32_t id = pdb_intern(builder->arena, &builder->strings, text);
    if (id == known)
        builder->string_bytes += text.len;
    return builder->strings.keys.at[id];
}

void pdb_builder_note(struct pdb_builder *builder, const char *format, ...)
{
    struct pdb_buf note = {.arena = builder->arena};
    va_list args;
    va_start(args, format);
    pdb_buf_vprintf(&note, format, args);
    va_end(args);
    PDB_PUSH(builder->arena, builder->profile.notes, pdb_buf_view(&note));
}

static size_t sample_size(const struct pdb_profile *profile)
{
    return sizeof(struct pdb_sample) + profile->columns.count * sizeof(int64_t);
}

/* About twice what the store needs to write the labels: a cell for each name in each set, used or
 * not, and several copies of each set and label. That keeps a server's upload within 150 MB. */
static size_t labels_size(const struct pdb_builder *builder)
{
    enum { CELL_BYTES = 32, LABEL_BYTES = 384, SET_BYTES = 576 };
    return builder->profile.label_sets.count *
               (SET_BYTES + builder->label_names.keys.count * CELL_BYTES) +
           builder->label_count * LABEL_BYTES;
}

/* A small file can spell out a huge profile. */
static enum pdb_status check_size(const struct pdb_builder *builder, struct pdb_error *err)
{
    const struct pdb_profile *profile = &builder->profile;
    size_t size = builder->string_bytes + labels_size(builder) +
                  profile->frames.count * sizeof(struct pdb_frame) +
                  profile->stacks.count * sizeof(uint32_t) +
                  profile->samples.count * sample_size(profile);
    if (size > builder->limits.size && labels_size(builder) > size / 2 &&
        profile->label_sets.count > 1) {
        pdb_past_size(builder->limits.size, err);
        return pdb_error_prefix(err, "with %zu distinct sets of sample labels",
                                profile->label_sets.count - 1);
    }
    if (size > builder->limits.size || profile->samples.count >= PDB_NONE - 1 ||
        profile->frames.count >= PDB_NONE - 1)
        return pdb_past_size(builder->limits.size, err);
    return PDB_OK;
}

static enum pdb_status check_name(const struct pdb_builder *builder, size_t length,
                                  struct pdb_error *err)
{
    return length > builder->limits.name ? pdb_past_name(builder->limits.name, err) : PDB_OK;
}

static void add_to_key(struct pdb_builder *builder, struct pdb_str part)
{
    pdb_put_str(&builder->key, part);
}

enum pdb_status pdb_builder_column(struct pdb_builder *builder, struct pdb_type type,
                                   uint32_t *column, struct pdb_error *err)
{
    struct pdb_profile *profile = &builder->profile;
    struct pdb_str *parts[] = {&type.family, &type.name, &type.unit, &type.period_type,
                               &type.period_unit};
    builder->key.len = 0;
    add_to_key(builder, type.family);
    add_to_key(builder, type.name);
    add_to_key(builder, type.unit);
    *column = pdb_intern(builder->scratch, &builder->column_keys, pdb_buf_view(&builder->key));
    if (*column < profile->columns.count)
        return PDB_OK;
    if (*column >= MAX_COLUMNS)
        return pdb_fail(err, PDB_BAD_INPUT, "it has more than %d sample types", MAX_COLUMNS);
    for (size_t i = 0; i < PDB_COUNT(parts); i++) {
        PDB_TRY(check_name(builder, parts[i]->len, err));
        *parts[i] = pdb_builder_str(builder, *parts[i]);
    }
    int64_t *values = PDB_ARRAY(builder->arena, int64_t, builder->value_room);
    PDB_PUSH(builder->arena, profile->columns, (struct pdb_column){type, values});
    PDB_PUSH(builder->scratch, builder->magnitudes, 0);
    return check_size(builder, err);
}

static bool same_frame(const struct pdb_frame *a, const struct pdb_frame *b)
{
    return a->address == b->address && a->line == b->line && a->start_line == b->start_line &&
           a->inlined == b->inlined && pdb_str_equal(a->name, b->name) &&
           pdb_str_equal(a->file, b->file) && pdb_str_equal(a->module, b->module) &&
           a->offset == b->offset && a->mapping_offset == b->mapping_offset &&
           pdb_str_equal(a->build_id, b->build_id);
}

static uint64_t hash_frame(const struct pdb_frame *frame)
{
    uint64_t lines = (uint64_t)(uint32_t)frame->line << 32 | (uint32_t)frame->start_line;
    uint64_t hash = pdb_hash(frame->name, 0) ^ pdb_mix(pdb_mix(frame->address) + lines);
    if (frame->file.len)
        hash = pdb_mix(hash) ^ pdb_hash(frame->file, 0);
    if (frame->module.len)
        hash = pdb_mix(hash + 1) ^ pdb_hash(frame->module, 0);
    if (frame->build_id.len)
        hash = pdb_hash(frame->build_id, hash);
    return hash + frame->inlined + 2 * frame->offset;
}

/* Here and for samples, those whose hashes collide take the following hash values. */
enum pdb_status pdb_builder_frame(struct pdb_builder *builder, struct pdb_frame frame, uint32_t *id,
                                  struct pdb_error *err)
{
    struct pdb_profile *profile = &builder->profile;
    uint32_t *slot;
    for (uint64_t hash = hash_frame(&frame);; hash++) {
        slot = pdb_map_slot(builder->scratch, &builder->frame_by_hash, hash);
        if (*slot == PDB_NONE)
            break;
        *id = *slot;
        if (same_frame(&profile->frames.at[*id], &frame))
            return PDB_OK;
    }
    size_t longest = PDB_MAX(PDB_MAX(frame.name.len, frame.build_id.len),
                             PDB_MAX(frame.file.len, frame.module.len));
    PDB_TRY(check_name(builder, longest, err));
    frame.name = pdb_builder_str(builder, frame.name);
    frame.file = pdb_builder_str(builder, frame.file);
    frame.module = pdb_builder_str(builder, frame.module);
    frame.build_id = pdb_builder_str(builder, frame.build_id);
    *id = *slot = (uint32_t)profile->frames.count;
    PDB_PUSH(builder->arena, profile->frames, frame);
    return check_size(builder, err);
}

static enum pdb_status add_label(struct pdb_builder *builder, struct pdb_labels *set,
                                 struct pdb_label label, struct pdb_error *err)
{
    struct pdb_buf *joined = &builder->key;
    joined->len = 0;
    pdb_buf_str(joined, pdb_labels_get(set, label.name));
    /* A value that holds the separator is several values, and none may be empty. */
    for (struct pdb_str value; pdb_str_next(&label.value, PDB_VALUE_SEPARATOR, &value);) {
        if (joined->len && value.len)
            pdb_buf_char(joined, PDB_VALUE_SEPARATOR);
        pdb_buf_str(joined, value);
    }
    PDB_TRY(check_name(builder, PDB_MAX(label.name.len, joined->len), err));
    if (pdb_intern(builder->scratch, &builder->label_names, label.name) >= builder->limits.labels)
        return pdb_past_labels(builder->limits.labels, err);
    builder->label_count++;
    pdb_labels_set(builder->arena, set, pdb_builder_str(builder, label.name),
                   pdb_builder_str(builder, pdb_buf_view(joined)));
    return PDB_OK;
}

enum pdb_status pdb_builder_labels(struct pdb_builder *builder, const struct pdb_label *labels,
                                   size_t count, uint32_t *label_set, struct pdb_error *err)
{
    if (count > builder->limits.labels)
        return pdb_past_labels(builder->limits.labels, err);
    builder->key.len = 0;
    for (size_t i = 0; i < count; i++) {
        if (labels[i].name.len && labels[i].value.len) {
            add_to_key(builder, labels[i].name);
            add_to_key(builder, labels[i].value);
        }
    }
    *label_set = pdb_intern(builder->scratch, &builder->label_keys, pdb_buf_view(&builder->key));
    if (*label_set < builder->profile.label_sets.count)
        return PDB_OK;
    builder->string_bytes += builder->key.len;
    struct pdb_labels set = {PDB_RAW_ARRAY(builder->arena, struct pdb_label, count), 0, count};
    for (size_t i = 0; i < count; i++)
        if (labels[i].name.len && labels[i].value.len)
            PDB_TRY(add_label(builder, &set, labels[i], err));
    PDB_PUSH(builder->arena, builder->profile.label_sets, set);
    return check_size(builder, err);
}

static void grow_columns(struct pdb_builder *builder, size_t room)
{
    size_t old = builder->value_room;
    for (size_t i = 0; i < builder->profile.columns.count; i++) {
        struct pdb_column *column = &builder->profile.columns.at[i];
        column->values = pdb_resize(builder->arena, column->values, old, room, sizeof(int64_t));
        memset(column->values + old, 0, (room - old) * sizeof(int64_t));
    }
    builder->value_room = room;
}

enum pdb_status pdb_builder_reserve(struct pdb_builder *builder, size_t samples,
                                    struct pdb_error *err)
{
    struct pdb_profile *profile = &builder->profile;
    if (samples > builder->limits.size / sample_size(profile))
        return pdb_past_size(builder->limits.size, err);
    PDB_RESERVE(builder->arena, profile->samples, samples);
    if (builder->value_room < profile->samples.count + samples)
        grow_columns(builder, profile->samples.count + samples);
    return PDB_OK;
}

enum pdb_status pdb_builder_append(struct pdb_builder *builder, size_t start, uint32_t label_set,
                                   uint32_t *sample, struct pdb_error *err)
{
    struct pdb_profile *profile = &builder->profile;
    size_t depth = profile->stacks.count - start;
    if (depth > builder->limits.depth || depth > UINT32_MAX)
        return pdb_past_depth(builder->limits.depth, err);
    if (profile->samples.count == builder->value_room)
        grow_columns(builder, builder->value_room * 2);
    *sample = (uint32_t)profile->samples.count;
    PDB_PUSH(builder->arena, profile->samples,
             (struct pdb_sample){start, (uint32_t)depth, label_set});
    return check_size(builder, err);
}

enum pdb_status pdb_builder_sample(struct pdb_builder *builder, const uint32_t *frames,
                                   size_t depth, uint32_t label_set, uint32_t *sample,
                                   struct pdb_error *err)
{
    struct pdb_profile *profile = &builder->profile;
    struct pdb_str bytes = {(const char *)frames, depth * sizeof *frames};
    uint32_t *slot;
    for (uint64_t hash = pdb_hash(bytes, 0) ^ pdb_mix(label_set);; hash++) {
        slot = pdb_map_slot(builder->scratch, &builder->sample_by_hash, hash);
        if (*slot == PDB_NONE)
            break;
        const struct pdb_sample *known = &profile->samples.at[ *sample = *slot];
        if (known->depth == depth && known->label_set == label_set &&
            (!depth || memcmp(profile->stacks.at + known->start, frames, bytes.len) == 0))
            return PDB_OK;
    }
    size_t start = profile->stacks.count;
    *slot = (uint32_t)profile->samples.count;
    PDB_RESERVE(builder->arena, profile->stacks, depth);
    if (depth)
        memcpy(profile->stacks.at + start, frames, bytes.len);
    profile->stacks.count += depth;
    return pdb_builder_append(builder, start, label_set, sample, err);
}

static enum pdb_status overflow(const struct pdb_builder *builder, uint32_t column,
                                struct pdb_error *err)
{
    const struct pdb_type *type = &builder->profile.columns.at[column].type;
    return pdb_fail(err, PDB_BAD_INPUT, "the values of %.*s add up to more than 64 bits hold%s",
                    PDB_FMT(type->name), type->fractional ? " with six decimal places" : "");
}

/* Bounding the sum without signs keeps every partial sum in range, in whatever order. */
static enum pdb_status add_scaled(struct pdb_builder *builder, uint32_t sample, uint32_t column,
                                  int64_t value, struct pdb_error *err)
{
    int64_t *magnitude = &builder->magnitudes.at[column];
    if (value < 0 ? __builtin_sub_overflow(*magnitude, value, magnitude)
                  : __builtin_add_overflow(*magnitude, value, magnitude))
        return overflow(builder, column, err);
    builder->profile.columns.at[column].values[sample] += value;
    return PDB_OK;
}

enum pdb_status pdb_builder_add(struct pdb_builder *builder, uint32_t sample, uint32_t column,
                                int64_t value, struct pdb_error *err)
{
    if (builder->profile.columns.at[column].type.fractional &&
        __builtin_mul_overflow(value, PDB_FRACTION_SCALE, &value))
        return overflow(builder, column, err);
    return add_scaled(builder, sample, column, value, err);
}

static enum pdb_status make_fractional(struct pdb_builder *builder, uint32_t index,
                                       struct pdb_error *err)
{
    struct pdb_column *column = &builder->profile.columns.at[index];
    int64_t *magnitude = &builder->magnitudes.at[index];
    column->type.fractional = true;
    if (__builtin_mul_overflow(*magnitude, PDB_FRACTION_SCALE, magnitude))
        return overflow(builder, index, err);
    for (size_t i = 0; i < builder->profile.samples.count; i++)
        column->values[i] *= PDB_FRACTION_SCALE;
    return PDB_OK;
}

enum pdb_status pdb_builder_add_real(struct pdb_builder *builder, uint32_t sample, uint32_t column,
                                     long double value, struct pdb_error *err)
{
    if (!(fabsl(value) < 0x1p63L))
        return overflow(builder, column, err);
    int64_t whole = (int64_t)value;
    int64_t millionths = llroundl((value - whole) * PDB_FRACTION_SCALE);
    if (millionths % PDB_FRACTION_SCALE == 0)
        return pdb_builder_add(builder, sample, column, whole + millionths / PDB_FRACTION_SCALE,
                               err);
    if (!builder->profile.columns.at[column].type.fractional)
        PDB_TRY(make_fractional(builder, column, err));
    PDB_TRY(pdb_builder_add(builder, sample, column, whole, err));
    return add_scaled(builder, sample, column, millionths, err);
}

int64_t pdb_column_total(const struct pdb_profile *profile, size_t column)
{
    int64_t total = 0;
    for (size_t i = 0; i < profile->samples.count; i++)
        total += profile->columns.at[column].values[i];
    return total;
}
