#include "db/formats/otlp/dictionary.h"

#include <inttypes.h>

enum pdb_status otlp_check_index(uint64_t index, size_t count, const char *noun,
                                 struct pdb_error *err)
{
    if (index < count)
        return PDB_OK;
    return pdb_fail(err, PDB_BAD_INPUT, "it refers to %s %" PRId64 ", and the dictionary has %zu",
                    noun, (int64_t)index, count);
}

enum pdb_status otlp_string(const struct otlp_dictionary *dictionary, uint64_t index,
                            struct pdb_str *out, struct pdb_error *err)
{
    PDB_TRY(otlp_check_index(index, dictionary->strings.count, "string", err));
    *out = dictionary->strings.at[index];
    return PDB_OK;
}

enum pdb_status otlp_value(const struct otlp_dictionary *dictionary, struct pdb_str bytes,
                           struct pdb_str *out, struct pdb_error *err)
{
    struct otlp_message value = otlp_message_of(bytes);
    double real;
    memcpy(&real, &value.number[OTLP_DOUBLE], sizeof real);
    if (value.bytes[OTLP_TEXT_INDEX].ptr)
        return otlp_string(dictionary, value.number[OTLP_TEXT_INDEX], out, err);
    if (value.bytes[OTLP_BOOL].ptr)
        *out = pdb_str_of(value.number[OTLP_BOOL] ? "true" : "false");
    else if (value.bytes[OTLP_INTEGER].ptr)
        *out = pdb_format(dictionary->arena, "%" PRId64, (int64_t)value.number[OTLP_INTEGER]);
    else if (value.bytes[OTLP_DOUBLE].ptr)
        *out = pdb_format(dictionary->arena, "%.15g", real);
    else
        *out = value.bytes[OTLP_TEXT];
    return PDB_OK;
}

static enum pdb_status add_string(struct otlp_dictionary *d, struct pdb_str bytes,
                                  struct pdb_error *err)
{
    if (!d->strings.count && bytes.len)
        return pdb_fail(err, PDB_BAD_INPUT, "it must be empty");
    PDB_PUSH(d->arena, d->strings, bytes);
    return PDB_OK;
}

static enum pdb_status add_attribute(struct otlp_dictionary *d, struct pdb_str bytes,
                                     struct pdb_error *err)
{
    struct otlp_message message = otlp_message_of(bytes);
    struct pdb_label label;
    PDB_TRY(otlp_string(d, message.number[OTLP_KEY], &label.name, err));
    PDB_TRY(otlp_value(d, message.bytes[OTLP_VALUE], &label.value, err));
    PDB_PUSH(d->arena, d->attributes, label);
    return PDB_OK;
}

/* Symbols are found by the first. The others at least tell builds apart. */
static const char *const build_id_keys[] = {
    "process.executable.build_id.gnu",
    "process.executable.build_id.go",
    "process.executable.build_id.htlhash",
};

static enum pdb_status add_mapping(struct otlp_dictionary *d, struct pdb_str bytes,
                                   struct pdb_error *err)
{
    struct otlp_message message = otlp_message_of(bytes);
    struct otlp_mapping mapping = {.start = message.number[OTLP_START],
                                   .limit = message.number[OTLP_LIMIT],
                                   .offset = message.number[OTLP_OFFSET]};
    size_t best = PDB_COUNT(build_id_keys);
    PDB_TRY(otlp_string(d, message.number[OTLP_MODULE], &mapping.module, err));
    struct otlp_items indexes = otlp_items_of(bytes, OTLP_MAPPING_ATTRIBUTES);
    while (otlp_next_varint(&indexes)) {
        PDB_TRY(otlp_check_index(indexes.value, d->attributes.count, "attribute", err));
        struct pdb_label label = d->attributes.at[indexes.value];
        for (size_t rank = 0; rank < best; rank++) {
            if (label.value.len && pdb_str_is(label.name, build_id_keys[rank])) {
                mapping.build_id = label.value;
                best = rank;
            }
        }
    }
    PDB_PUSH(d->arena, d->mappings, mapping);
    return PDB_OK;
}

static int32_t line_number(uint64_t value)
{
    return value <= INT32_MAX ? (int32_t)value : 0;
}

static enum pdb_status add_function(struct otlp_dictionary *d, struct pdb_str bytes,
                                    struct pdb_error *err)
{
    struct otlp_message message = otlp_message_of(bytes);
    struct pdb_frame function = {.start_line = line_number(message.number[OTLP_START_LINE])};
    PDB_TRY(otlp_string(d, message.number[OTLP_NAME], &function.name, err));
    if (!function.name.len)
        PDB_TRY(otlp_string(d, message.number[OTLP_SYSTEM_NAME], &function.name, err));
    PDB_TRY(otlp_string(d, message.number[OTLP_FILE], &function.file, err));
    PDB_PUSH(d->arena, d->functions, function);
    return PDB_OK;
}

/* The eBPF profiler gives addresses and bounds alike as they are in the ELF file, so one sum serves
 * for those and for addresses in memory. */
static void place_in(const struct otlp_mapping *mapping, uint64_t address, struct pdb_frame *frame)
{
    frame->module = mapping->module;
    if (frame->name.len)
        return;
    frame->address = address;
    frame->build_id = mapping->build_id;
    if (address < mapping->start || address >= mapping->limit)
        return;
    frame->offset = address - mapping->start + mapping->offset;
    frame->mapping_offset = mapping->offset;
}

static enum pdb_status add_location(struct otlp_dictionary *d, struct pdb_str bytes,
                                    struct pdb_error *err)
{
    struct otlp_message message = otlp_message_of(bytes);
    size_t first = d->frames.count, mapping = message.number[OTLP_MAPPING];
    PDB_TRY(otlp_check_index(message.number[OTLP_MAPPING], d->mappings.count, "mapping", err));
    for (struct otlp_items lines = otlp_items_of(bytes, OTLP_LINES); otlp_next(&lines);) {
        struct otlp_message line = otlp_message_of(lines.bytes);
        PDB_TRY(otlp_check_index(line.number[OTLP_FUNCTION], d->functions.count, "function", err));
        struct pdb_frame frame = d->functions.at[line.number[OTLP_FUNCTION]];
        frame.line = line_number(line.number[OTLP_LINE]);
        PDB_PUSH(d->arena, d->frames, frame);
    }
    if (d->frames.count == first)
        PDB_PUSH(d->arena, d->frames, (struct pdb_frame){0});
    for (size_t i = first; i < d->frames.count; i++) {
        d->frames.at[i].inlined = i + 1 < d->frames.count;
        place_in(&d->mappings.at[mapping], message.number[OTLP_ADDRESS], &d->frames.at[i]);
    }
    PDB_PUSH(d->arena, d->locations,
             (struct otlp_location){{first, d->frames.count - first}, mapping});
    return PDB_OK;
}

static enum pdb_status add_stack(struct otlp_dictionary *d, struct pdb_str bytes,
                                 struct pdb_error *err)
{
    size_t first = d->stack_locations.count;
    struct otlp_items indexes = otlp_items_of(bytes, OTLP_STACK_LOCATIONS);
    while (otlp_next_varint(&indexes)) {
        PDB_TRY(otlp_check_index(indexes.value, d->locations.count, "location", err));
        PDB_PUSH(d->arena, d->stack_locations, (uint32_t)indexes.value);
    }
    PDB_PUSH(d->arena, d->stacks, (struct otlp_run){first, d->stack_locations.count - first});
    return PDB_OK;
}

/* An id of zeros is none. */
static struct pdb_str hex_of(struct pdb_arena *arena, struct pdb_str id)
{
    struct pdb_buf hex = {.arena = arena};
    bool any = false;
    for (size_t i = 0; i < id.len; i++) {
        pdb_buf_char(&hex, "0123456789abcdef"[(unsigned char)id.ptr[i] >> 4]);
        pdb_buf_char(&hex, "0123456789abcdef"[id.ptr[i] & 15]);
        any |= id.ptr[i] != 0;
    }
    return any ? pdb_buf_view(&hex) : PDB_STR("");
}

static enum pdb_status add_link(struct otlp_dictionary *d, struct pdb_str bytes,
                                struct pdb_error *err)
{
    struct otlp_message message = otlp_message_of(bytes);
    struct otlp_link link = {hex_of(d->arena, message.bytes[OTLP_TRACE_ID]),
                             hex_of(d->arena, message.bytes[OTLP_SPAN_ID])};
    (void)err;
    PDB_PUSH(d->arena, d->links, link);
    return PDB_OK;
}

/* Each after those that it refers to. */
static const struct {
    unsigned field;
    const char *noun;
    enum pdb_status (*add)(struct otlp_dictionary *d, struct pdb_str bytes, struct pdb_error *err);
} tables[] = {
    {OTLP_STRINGS, "string", add_string},
    {OTLP_ATTRIBUTES, "attribute", add_attribute},
    {OTLP_MAPPINGS, "mapping", add_mapping},
    {OTLP_FUNCTIONS, "function", add_function},
    {OTLP_LOCATIONS, "location", add_location},
    {OTLP_STACKS, "stack", add_stack},
    {OTLP_LINKS, "link", add_link},
};

enum pdb_status otlp_read_dictionary(struct pdb_arena *arena, struct pdb_str bytes,
                                     struct otlp_dictionary *out, struct pdb_error *err)
{
    *out = (struct otlp_dictionary){.arena = arena};
    for (size_t t = 0; t < PDB_COUNT(tables); t++) {
        struct otlp_items items = otlp_items_of(bytes, tables[t].field);
        size_t count = 0;
        for (; otlp_next(&items); count++)
            if (tables[t].add(out, items.bytes, err) != PDB_OK)
                return pdb_error_prefix(err, "%s %zu of the dictionary", tables[t].noun, count);
        if (!count)
            PDB_TRY(tables[t].add(out, PDB_STR(""), err));
    }
    return PDB_OK;
}
