/* Fields come in any order, so one pass sorts them by kind. Each kind is then decoded after those
 * that it refers to: strings, mappings, functions, locations, samples. */
#include "db/formats/pprof.h"

#include <inttypes.h>

#include "db/formats/text.h"
#include "db/formats/types.h"

/* From ids to positions. They nearly always run 1, 2, 3, ..., which needs no table. */
struct id_index {
    size_t count, in_order;
    struct pdb_map others;
};

/* A location's frames, innermost first. */
struct frame_run {
    uint32_t first, count;
};

/* The varint fields of a small message, by number. */
struct numbers {
    uint64_t of[8];
};

struct decoder {
    struct pdb_builder *builder;
    struct pdb_arena *scratch;
    struct pdb_str bytes;
    struct pdb_strs fields[PROFILE_FIELDS];
    uint64_t numbers[PROFILE_FIELDS];
    struct id_index mapping_ids, function_ids, location_ids;
    struct pdb_str *modules;
    struct pdb_frame *functions;
    struct frame_run *locations;
    int64_t *scales;               /* for each column, to nanoseconds */
    struct pdb_intern label_bytes; /* samples' labels as encoded, */
    PDB_VEC(uint32_t) label_sets;  /* and the label set of each */
    struct pdb_strs labels;        /* of the present sample */
    struct pdb_buf label_key;
    int64_t *values; /* of the present sample */
    struct pdb_str period_type, period_unit;
    int64_t period;
    struct pdb_strs comments;
    struct pdb_map seen_comments;
};

static bool holds_bytes(uint64_t number)
{
    return number <= PROFILE_STRING || number == PROFILE_PERIOD_TYPE;
}

static bool has_right_wire(const struct pdb_field *field)
{
    if (field->number == PROFILE_COMMENT && field->wire == PDB_WIRE_BYTES)
        return true;
    return field->wire == (holds_bytes(field->number) ? PDB_WIRE_BYTES : PDB_WIRE_VARINT);
}

static inline bool read_numbers(struct pdb_str message, struct numbers *numbers)
{
    struct pdb_reader reader = pdb_reader_of(message);
    *numbers = (struct numbers){0};
    for (struct pdb_field field; pdb_next_field(&reader, &field);)
        if (field.number < PDB_COUNT(numbers->of))
            numbers->of[field.number] = field.value;
    return !reader.failed;
}

/* There is no magic number. Text can pass for fields, but not for the small tags inside them. */
static bool sniff_pprof(struct pdb_read *read, struct pdb_str head)
{
    enum { ENOUGH_FIELDS = 3, SEARCHED_FIELDS = 16 };
    (void)read;
    struct pdb_reader reader = pdb_reader_of(head);
    struct pdb_field field;
    struct numbers numbers;
    size_t known = 0;
    bool telling = false;
    for (size_t i = 0; i < SEARCHED_FIELDS && pdb_next_field(&reader, &field); i++) {
        if (field.number >= PROFILE_FIELDS)
            continue;
        if (!has_right_wire(&field))
            break;
        if (field.number == PROFILE_STRING) {
            telling |= !field.bytes.len;
        } else if (holds_bytes(field.number)) {
            if (!read_numbers(field.bytes, &numbers))
                break;
            bool typed = field.number == PROFILE_SAMPLE_TYPE || field.number == PROFILE_PERIOD_TYPE;
            if (typed && field.bytes.len <= 8 && numbers.of[TYPE_NAME] && numbers.of[TYPE_UNIT])
                return true;
            telling |= numbers.of[1] || (field.number == PROFILE_SAMPLE && !pdb_is_text(head));
        }
        known++;
    }
    return telling && known >= ENOUGH_FIELDS;
}

static enum pdb_status malformed(struct pdb_error *err)
{
    return pdb_fail(err, PDB_BAD_INPUT, "its fields are malformed");
}

static enum pdb_status sort_fields(struct decoder *d, struct pdb_error *err)
{
    struct pdb_reader reader = pdb_reader_of(d->bytes);
    size_t offset = 0, count = 0, most = d->builder->limits.size / sizeof(struct pdb_str);
    for (struct pdb_field field; pdb_next_field(&reader, &field);
         offset = d->bytes.len - pdb_reader_left(&reader)) {
        if (field.number >= PROFILE_FIELDS)
            continue;
        if (!has_right_wire(&field))
            return pdb_fail(err, PDB_BAD_INPUT,
                            "the pprof data is damaged at byte %zu: field %" PRIu64
                            " has the wrong wire type",
                            offset, field.number);
        if (field.number == PROFILE_TIME && d->numbers[PROFILE_TIME])
            return pdb_fail(err, PDB_BAD_INPUT,
                            "a second time at byte %zu shows that pprof files were joined end to "
                            "end; give them as separate files",
                            offset);
        if (++count > most)
            return pdb_past_size(d->builder->limits.size, err);
        d->numbers[field.number] = field.value;
        PDB_PUSH(d->scratch, d->fields[field.number], field.bytes);
    }
    if (reader.failed)
        return pdb_fail(err, PDB_BAD_INPUT,
                        "the pprof data is cut off or damaged at byte %zu of %zu", offset,
                        d->bytes.len);
    return PDB_OK;
}

/* Moves the strings to the profile's arena, so that the rest of the file can be let go. */
static enum pdb_status keep_strings(struct decoder *d, struct pdb_error *err)
{
    struct pdb_strs *strings = &d->fields[PROFILE_STRING];
    if (!strings->count)
        return pdb_fail(err, PDB_BAD_INPUT,
                        "the pprof data ends at byte %zu with no string table; is it cut off?",
                        d->bytes.len);
    if (strings->at[0].len)
        return pdb_fail(err, PDB_BAD_INPUT, "the pprof data is damaged: string 0 is not empty");
    size_t size = 0;
    for (size_t i = 0; i < strings->count; i++) {
        if (strings->at[i].len > d->builder->limits.name)
            return pdb_past_name(d->builder->limits.name, err);
        size += strings->at[i].len;
    }
    char *kept = pdb_alloc_raw(d->builder->arena, size + 1, 1);
    for (size_t i = 0; i < strings->count; i++) {
        strings->at[i].ptr = memcpy(kept, strings->at[i].ptr, strings->at[i].len);
        kept += strings->at[i].len;
    }
    return PDB_OK;
}

static enum pdb_status string_at(const struct decoder *d, uint64_t index, struct pdb_str *text,
                                 struct pdb_error *err)
{
    const struct pdb_strs *strings = &d->fields[PROFILE_STRING];
    *text = strings->at[index < strings->count ? index : 0];
    if (index >= strings->count)
        return pdb_fail(err, PDB_BAD_INPUT,
                        "it refers to string %" PRIu64 " of %zu; is the file cut off?", index,
                        strings->count);
    return PDB_OK;
}

static uint32_t position_of(const struct id_index *index, uint64_t id)
{
    return id - 1 < index->in_order ? (uint32_t)id - 1 : pdb_map_get(&index->others, id);
}

/* Old .NET profilers leave ids out, and refer to the items by position. */
static enum pdb_status add_id(struct decoder *d, struct id_index *index, uint64_t id,
                              struct pdb_error *err)
{
    size_t position = index->count++;
    if (!id)
        id = position + 1;
    if (index->in_order == position && id == position + 1) {
        index->in_order++;
        return PDB_OK;
    }
    if (position_of(index, id) != PDB_NONE)
        return pdb_fail(err, PDB_BAD_INPUT,
                        "its id, %" PRIu64 ", is used twice; were pprof files joined end to end?",
                        id);
    *pdb_map_slot(d->scratch, &index->others, id) = (uint32_t)position;
    return PDB_OK;
}

static enum pdb_status missing(const char *kind, uint64_t id, struct pdb_error *err)
{
    return pdb_fail(err, PDB_BAD_INPUT, "it refers to %s %" PRIu64 ", which the file lacks", kind,
                    id);
}

static int32_t line_number(uint64_t value)
{
    return (int64_t)value >= INT32_MIN && (int64_t)value <= INT32_MAX ? (int32_t)value : 0;
}

static enum pdb_status read_mapping(struct decoder *d, size_t index, struct pdb_str message,
                                    struct pdb_error *err)
{
    struct numbers numbers;
    struct pdb_str build_id;
    if (!read_numbers(message, &numbers))
        return malformed(err);
    PDB_TRY(string_at(d, numbers.of[MAPPING_FILE], &d->modules[index], err));
    PDB_TRY(string_at(d, numbers.of[MAPPING_BUILD_ID], &build_id, err));
    if (build_id.len)
        PDB_PUSH(d->builder->arena, d->builder->profile.build_ids, build_id);
    return add_id(d, &d->mapping_ids, numbers.of[MAPPING_ID], err);
}

static enum pdb_status read_function(struct decoder *d, size_t index, struct pdb_str message,
                                     struct pdb_error *err)
{
    struct numbers numbers;
    struct pdb_frame *function = &d->functions[index];
    if (!read_numbers(message, &numbers))
        return malformed(err);
    *function = (struct pdb_frame){.start_line = line_number(numbers.of[FUNCTION_START_LINE])};
    PDB_TRY(string_at(d, numbers.of[FUNCTION_NAME], &function->name, err));
    if (!function->name.len)
        PDB_TRY(string_at(d, numbers.of[FUNCTION_SYSTEM_NAME], &function->name, err));
    PDB_TRY(string_at(d, numbers.of[FUNCTION_FILE], &function->file, err));
    return add_id(d, &d->function_ids, numbers.of[FUNCTION_ID], err);
}

static enum pdb_status push_line(struct decoder *d, struct pdb_str message, struct pdb_error *err)
{
    struct numbers numbers;
    if (!read_numbers(message, &numbers))
        return malformed(err);
    uint32_t function = position_of(&d->function_ids, numbers.of[LINE_FUNCTION]);
    if (function == PDB_NONE && numbers.of[LINE_FUNCTION])
        return missing("function", numbers.of[LINE_FUNCTION], err);
    struct pdb_frame frame = function == PDB_NONE ? (struct pdb_frame){0} : d->functions[function];
    frame.line = line_number(numbers.of[LINE_NUMBER]);
    if (d->builder->profile.frames.count >= d->builder->limits.size / sizeof frame)
        return pdb_past_size(d->builder->limits.size, err);
    PDB_PUSH(d->builder->arena, d->builder->profile.frames, frame);
    return PDB_OK;
}

static enum pdb_status read_location(struct decoder *d, size_t index, struct pdb_str message,
                                     struct pdb_error *err)
{
    struct pdb_profile *profile = &d->builder->profile;
    struct pdb_reader reader = pdb_reader_of(message);
    struct numbers numbers = {0};
    size_t first = profile->frames.count;
    bool inlined = false;
    for (struct pdb_field field; pdb_next_field(&reader, &field);) {
        if (field.number == LOCATION_LINE)
            PDB_TRY(push_line(d, field.bytes, err));
        else if (field.number < LOCATION_LINE)
            numbers.of[field.number] = field.value;
        else if (field.number == LOCATION_INLINED)
            inlined = field.value;
    }
    if (reader.failed)
        return malformed(err);
    if (profile->frames.count == first)
        PDB_PUSH(d->builder->arena, profile->frames, (struct pdb_frame){0});

    /* As in pprof, a mapping that the file lacks is no mapping. */
    uint32_t mapping = position_of(&d->mapping_ids, numbers.of[LOCATION_MAPPING]);
    for (size_t i = first; i < profile->frames.count; i++) {
        struct pdb_frame *frame = &profile->frames.at[i];
        frame->inlined = inlined || i + 1 < profile->frames.count;
        if (mapping != PDB_NONE)
            frame->module = d->modules[mapping];
        if (!frame->name.len)
            frame->address = numbers.of[LOCATION_ADDRESS];
    }
    d->locations[index] =
        (struct frame_run){(uint32_t)first, (uint32_t)(profile->frames.count - first)};
    return add_id(d, &d->location_ids, numbers.of[LOCATION_ID], err);
}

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

/* Samples share few label sets, so each encoding is decoded once. */
static enum pdb_status find_label_set(struct decoder *d, uint32_t *label_set, struct pdb_error *err)
{
    *label_set = PDB_NO_LABELS;
    if (!d->labels.count)
        return PDB_OK;
    if (d->labels.count > d->builder->limits.labels)
        return pdb_past_labels(d->builder->limits.labels, err);
    d->label_key.len = 0;
    for (size_t i = 0; i < d->labels.count; i++)
        pdb_put_str(&d->label_key, d->labels.at[i]);
    uint32_t seen = pdb_intern(d->scratch, &d->label_bytes, pdb_buf_view(&d->label_key));
    if (seen < d->label_sets.count) {
        *label_set = d->label_sets.at[seen];
        return PDB_OK;
    }
    struct pdb_label *labels = PDB_ARRAY(d->scratch, struct pdb_label, d->labels.count);
    for (size_t i = 0; i < d->labels.count; i++)
        PDB_TRY(read_label(d, d->labels.at[i], &labels[i], err));
    PDB_TRY(pdb_builder_labels(d->builder, labels, d->labels.count, label_set, err));
    PDB_PUSH(d->scratch, d->label_sets, *label_set);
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
    for (struct pdb_field field; pdb_next_field(&reader, &field);) {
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

static enum pdb_status read_value_type(struct decoder *d, struct pdb_str message,
                                       struct pdb_str *name, struct pdb_str *unit,
                                       struct pdb_error *err)
{
    struct numbers numbers;
    if (!read_numbers(message, &numbers))
        return malformed(err);
    PDB_TRY(string_at(d, numbers.of[TYPE_NAME], name, err));
    return string_at(d, numbers.of[TYPE_UNIT], unit, err);
}

static enum pdb_status read_period_type(struct decoder *d, size_t index, struct pdb_str message,
                                        struct pdb_error *err)
{
    (void)index;
    PDB_TRY(read_value_type(d, message, &d->period_type, &d->period_unit, err));
    int64_t scale = pdb_unit_nanoseconds(d->period_unit);
    if (scale)
        d->period_unit = PDB_STR("nanoseconds");
    if (__builtin_mul_overflow((int64_t)d->numbers[PROFILE_PERIOD], scale ? scale : 1, &d->period))
        d->period = 0;
    return PDB_OK;
}

static enum pdb_status read_sample_type(struct decoder *d, size_t index, struct pdb_str message,
                                        struct pdb_error *err)
{
    struct pdb_str name, unit;
    PDB_TRY(read_value_type(d, message, &name, &unit, err));
    struct pdb_type type =
        pdb_type_of(name.len ? name : PDB_STR("samples"), unit.len ? unit : PDB_STR("count"));
    type.period_type = d->period_type;
    type.period_unit = d->period_unit;
    /* Keeps repeated types apart until pdb_pprof_interpret() gives the real family. */
    type.family = pdb_format(d->scratch, "%zu", index);
    uint32_t column;
    PDB_TRY(pdb_builder_column(d->builder, type, &column, err));
    d->builder->profile.columns.at[column].period = PDB_MAX(d->period, 0);
    d->scales[column] = PDB_MAX(pdb_unit_nanoseconds(unit), 1);
    return PDB_OK;
}

static enum pdb_status read_comments(struct decoder *d, size_t index, struct pdb_str indexes,
                                     struct pdb_error *err)
{
    (void)index;
    struct pdb_reader reader = pdb_reader_of(indexes);
    for (struct pdb_str comment; reader.at < reader.end && !reader.failed;) {
        uint64_t string = pdb_read_varint(&reader);
        PDB_TRY(string_at(d, string, &comment, err));
        /* Once each, or a few bytes could have a long comment parsed again and again. */
        uint32_t *seen = pdb_map_slot(d->scratch, &d->seen_comments, string);
        if (*seen == PDB_NONE)
            PDB_PUSH(d->scratch, d->comments, comment);
        *seen = 0;
    }
    return reader.failed ? malformed(err) : PDB_OK;
}

typedef enum pdb_status read_item(struct decoder *d, size_t index, struct pdb_str message,
                                  struct pdb_error *err);

static enum pdb_status read_each(struct decoder *d, unsigned field, const char *kind,
                                 read_item *read, struct pdb_error *err)
{
    const struct pdb_strs *items = &d->fields[field];
    for (size_t i = 0; i < items->count; i++)
        if (read(d, i, items->at[i], err) != PDB_OK)
            return pdb_error_prefix(err, "pprof %s %zu, at byte %td", kind, i + 1,
                                    items->at[i].ptr - d->bytes.ptr);
    return PDB_OK;
}

static enum pdb_status read_types(struct decoder *d, struct pdb_error *err)
{
    struct pdb_profile *profile = &d->builder->profile;
    size_t count = d->fields[PROFILE_SAMPLE_TYPE].count;
    if (!count)
        return pdb_fail(err, PDB_BAD_INPUT, "the pprof data has no sample types; is it cut off?");
    d->scales = PDB_ARRAY(d->scratch, int64_t, count);
    d->values = PDB_ARRAY(d->scratch, int64_t, count);
    d->period = (int64_t)d->numbers[PROFILE_PERIOD];
    PDB_TRY(read_each(d, PROFILE_PERIOD_TYPE, "period type", read_period_type, err));
    PDB_TRY(read_each(d, PROFILE_SAMPLE_TYPE, "sample type", read_sample_type, err));
    struct pdb_str wanted;
    if (string_at(d, d->numbers[PROFILE_DEFAULT_TYPE], &wanted, err) != PDB_OK)
        return pdb_error_prefix(err, "pprof default sample type");
    while (profile->default_column + 1 < count &&
           !pdb_str_equal(profile->columns.at[profile->default_column].type.name, wanted))
        profile->default_column++;
    return PDB_OK;
}

static enum pdb_status read_code(struct decoder *d, struct pdb_error *err)
{
    struct pdb_profile *profile = &d->builder->profile;
    size_t locations = d->fields[PROFILE_LOCATION].count;
    if (d->fields[PROFILE_FUNCTION].count > d->builder->limits.size / sizeof(struct pdb_frame) ||
        locations > d->builder->limits.size / sizeof(struct pdb_frame))
        return pdb_past_size(d->builder->limits.size, err);
    d->modules = PDB_RAW_ARRAY(d->scratch, struct pdb_str, d->fields[PROFILE_MAPPING].count);
    d->functions = PDB_RAW_ARRAY(d->scratch, struct pdb_frame, d->fields[PROFILE_FUNCTION].count);
    d->locations = PDB_RAW_ARRAY(d->scratch, struct frame_run, locations);
    PDB_RESERVE(d->builder->arena, profile->frames, locations);
    PDB_TRY(read_each(d, PROFILE_MAPPING, "mapping", read_mapping, err));
    pdb_strs_sort_unique(&profile->build_ids);
    PDB_TRY(read_each(d, PROFILE_FUNCTION, "function", read_function, err));
    return read_each(d, PROFILE_LOCATION, "location", read_location, err);
}

static enum pdb_status read_pprof(struct pdb_read *read, struct pdb_error *err)
{
    struct decoder d = {
        .builder = read->builder, .scratch = read->scratch, .label_key.arena = read->scratch};
    struct pdb_profile *profile = &read->builder->profile;
    PDB_TRY(pdb_input_all(read->input, &d.bytes, err));
    PDB_TRY(sort_fields(&d, err));
    PDB_TRY(keep_strings(&d, err));
    PDB_TRY(read_types(&d, err));
    PDB_TRY(read_code(&d, err));
    PDB_TRY(pdb_builder_reserve(read->builder, d.fields[PROFILE_SAMPLE].count, err));
    PDB_TRY(read_each(&d, PROFILE_SAMPLE, "sample", read_sample, err));
    PDB_TRY(read_each(&d, PROFILE_COMMENT, "comment", read_comments, err));
    if (d.numbers[PROFILE_TIME])
        profile->time = (int64_t)d.numbers[PROFILE_TIME];
    profile->duration = PDB_MAX((int64_t)d.numbers[PROFILE_DURATION], 0);
    struct pdb_pprof_extras extras = {.comments = d.comments};
    if (string_at(&d, d.numbers[PROFILE_DROP_FRAMES], &extras.drop_frames, err) != PDB_OK ||
        string_at(&d, d.numbers[PROFILE_KEEP_FRAMES], &extras.keep_frames, err) != PDB_OK)
        return pdb_error_prefix(err, "pprof drop_frames or keep_frames");
    pdb_pprof_interpret(read, &extras);
    return PDB_OK;
}

const struct pdb_format pdb_format_pprof = {"pprof", sniff_pprof, read_pprof};
