/* Turns pprof's mappings, functions and locations into frames. */
#include "db/formats/pprof/decoder.h"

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

static int32_t line_number(uint64_t value)
{
    return (int64_t)value >= INT32_MIN && (int64_t)value <= INT32_MAX ? (int32_t)value : 0;
}

static enum pdb_status read_mapping(struct decoder *d, size_t index, struct pdb_str message,
                                    struct pdb_error *err)
{
    struct numbers numbers;
    struct pdb_profile *profile = &d->builder->profile;
    struct mapping *mapping = &d->mappings[index];
    if (!read_numbers(message, &numbers))
        return malformed(err);
    *mapping = (struct mapping){
        .start = numbers.of[MAPPING_START], numbers.of[MAPPING_LIMIT], numbers.of[MAPPING_OFFSET]};
    PDB_TRY(string_at(d, numbers.of[MAPPING_FILE], &mapping->module, err));
    PDB_TRY(string_at(d, numbers.of[MAPPING_BUILD_ID], &mapping->build_id, err));
    if (mapping->build_id.len)
        PDB_PUSH(d->builder->arena, profile->build_ids, mapping->build_id);
    if (mapping->build_id.len && mapping->module.len)
        PDB_PUSH(d->builder->arena, profile->builds,
                 (struct pdb_label){mapping->module, mapping->build_id});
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

static void place_in(const struct mapping *mapping, struct pdb_frame *frame)
{
    frame->module = mapping->module;
    if (frame->name.len)
        return;
    frame->build_id = mapping->build_id;
    if (frame->address < mapping->start || frame->address >= mapping->limit)
        return;
    frame->offset = frame->address - mapping->start + mapping->offset;
    frame->mapping_offset = mapping->offset;
}

static enum pdb_status read_location(struct decoder *d, size_t index, struct pdb_str message,
                                     struct pdb_error *err)
{
    struct pdb_profile *profile = &d->builder->profile;
    struct pdb_reader reader = pdb_reader_of(message);
    struct numbers numbers = {0};
    size_t first = profile->frames.count;
    bool inlined = false;
    for (struct pdb_wire_field field; pdb_next_field(&reader, &field);) {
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
        if (!frame->name.len)
            frame->address = numbers.of[LOCATION_ADDRESS];
        if (mapping != PDB_NONE)
            place_in(&d->mappings[mapping], frame);
    }
    d->locations[index] =
        (struct frame_run){(uint32_t)first, (uint32_t)(profile->frames.count - first)};
    return add_id(d, &d->location_ids, numbers.of[LOCATION_ID], err);
}

enum pdb_status pdb_pprof_read_code(struct decoder *d, struct pdb_error *err)
{
    struct pdb_profile *profile = &d->builder->profile;
    size_t locations = d->fields[PROFILE_LOCATION].count;
    if (d->fields[PROFILE_FUNCTION].count > d->builder->limits.size / sizeof(struct pdb_frame) ||
        locations > d->builder->limits.size / sizeof(struct pdb_frame))
        return pdb_past_size(d->builder->limits.size, err);
    d->mappings = PDB_RAW_ARRAY(d->scratch, struct mapping, d->fields[PROFILE_MAPPING].count);
    d->functions = PDB_RAW_ARRAY(d->scratch, struct pdb_frame, d->fields[PROFILE_FUNCTION].count);
    d->locations = PDB_RAW_ARRAY(d->scratch, struct frame_run, locations);
    PDB_RESERVE(d->builder->arena, profile->frames, locations);
    PDB_TRY(read_each(d, PROFILE_MAPPING, "mapping", read_mapping, err));
    pdb_strs_sort_unique(&profile->build_ids);
    pdb_labels_keep_agreed(&profile->builds);
    PDB_TRY(read_each(d, PROFILE_FUNCTION, "function", read_function, err));
    return read_each(d, PROFILE_LOCATION, "location", read_location, err);
}
