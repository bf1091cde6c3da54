#include "db/formats/otlp/schema.h"

#include <stdio.h>

static const struct otlp_field any_value[] = {
    {"string_value", OTLP_TEXT, OTLP_IS_TEXT},
    {"bool_value", OTLP_BOOL, OTLP_IS_BOOL},
    {"int_value", OTLP_INTEGER},
    {"double_value", OTLP_DOUBLE, OTLP_IS_DOUBLE},
    {"string_value_strindex", OTLP_TEXT_INDEX},
    {0},
};

static const struct otlp_field key_value[] = {
    {"key", OTLP_KEY, OTLP_IS_TEXT},
    {"value", OTLP_VALUE, OTLP_IS_MESSAGE, false, any_value},
    {"key_strindex", OTLP_KEY_INDEX},
    {0},
};

static const struct otlp_field resource[] = {
    {"attributes", OTLP_RESOURCE_ATTRIBUTES, OTLP_IS_MESSAGE, true, key_value},
    {0},
};

static const struct otlp_field value_type[] = {
    {"type_strindex", OTLP_TYPE},
    {"unit_strindex", OTLP_UNIT},
    {0},
};

static const struct otlp_field sample[] = {
    {"stack_index", OTLP_STACK},
    {"attribute_indices", OTLP_SAMPLE_ATTRIBUTES, OTLP_IS_VARINT, true},
    {"link_index", OTLP_LINK},
    {"values", OTLP_VALUES, OTLP_IS_VARINT, true},
    {"timestamps_unix_nano", OTLP_TIMESTAMPS, OTLP_IS_FIXED, true},
    {0},
};

static const struct otlp_field profile[] = {
    {"sample", 0, OTLP_IS_RETIRED},
    {"time_nanos", 0, OTLP_IS_RETIRED},
    {"comment_strindices", 12, OTLP_IS_RETIRED},
    {"sample_type", OTLP_SAMPLE_TYPE, OTLP_IS_MESSAGE, false, value_type},
    {"samples", OTLP_SAMPLES, OTLP_IS_MESSAGE, true, sample},
    {"time_unix_nano", OTLP_TIME, OTLP_IS_FIXED},
    {"duration_nano", OTLP_DURATION},
    {"period_type", OTLP_PERIOD_TYPE, OTLP_IS_MESSAGE, false, value_type},
    {"period", OTLP_PERIOD},
    {"profile_id", OTLP_PROFILE_ID, OTLP_IS_ID},
    {"dropped_attributes_count", OTLP_DROPPED},
    {"attribute_indices", OTLP_PROFILE_ATTRIBUTES, OTLP_IS_VARINT, true},
    {0},
};

static const struct otlp_field scope_profiles[] = {
    {"profiles", OTLP_SCOPE_PROFILES, OTLP_IS_MESSAGE, true, profile},
    {0},
};

static const struct otlp_field resource_profiles[] = {
    {"resource", OTLP_RESOURCE, OTLP_IS_MESSAGE, false, resource},
    {"scope_profiles", OTLP_SCOPES, OTLP_IS_MESSAGE, true, scope_profiles},
    {0},
};

static const struct otlp_field mapping[] = {
    {"memory_start", OTLP_START},
    {"memory_limit", OTLP_LIMIT},
    {"file_offset", OTLP_OFFSET},
    {"filename_strindex", OTLP_MODULE},
    {"attribute_indices", OTLP_MAPPING_ATTRIBUTES, OTLP_IS_VARINT, true},
    {0},
};

static const struct otlp_field line[] = {
    {"function_index", OTLP_FUNCTION},
    {"line", OTLP_LINE},
    {0},
};

static const struct otlp_field location[] = {
    {"mapping_index", OTLP_MAPPING},
    {"address", OTLP_ADDRESS},
    {"lines", OTLP_LINES, OTLP_IS_MESSAGE, true, line},
    {0},
};

static const struct otlp_field function[] = {
    {"name_strindex", OTLP_NAME},
    {"system_name_strindex", OTLP_SYSTEM_NAME},
    {"filename_strindex", OTLP_FILE},
    {"start_line", OTLP_START_LINE},
    {0},
};

static const struct otlp_field span_link[] = {
    {"trace_id", OTLP_TRACE_ID, OTLP_IS_ID},
    {"span_id", OTLP_SPAN_ID, OTLP_IS_ID},
    {0},
};

static const struct otlp_field attribute[] = {
    {"key_strindex", OTLP_KEY},
    {"value", OTLP_VALUE, OTLP_IS_MESSAGE, false, any_value},
    {0},
};

static const struct otlp_field stack[] = {
    {"location_indices", OTLP_STACK_LOCATIONS, OTLP_IS_VARINT, true},
    {0},
};

static const struct otlp_field dictionary[] = {
    {"mapping_table", OTLP_MAPPINGS, OTLP_IS_MESSAGE, true, mapping},
    {"location_table", OTLP_LOCATIONS, OTLP_IS_MESSAGE, true, location},
    {"function_table", OTLP_FUNCTIONS, OTLP_IS_MESSAGE, true, function},
    {"link_table", OTLP_LINKS, OTLP_IS_MESSAGE, true, span_link},
    {"string_table", OTLP_STRINGS, OTLP_IS_TEXT, true},
    {"attribute_table", OTLP_ATTRIBUTES, OTLP_IS_MESSAGE, true, attribute},
    {"stack_table", OTLP_STACKS, OTLP_IS_MESSAGE, true, stack},
    {0},
};

const struct otlp_field otlp_request[] = {
    {"resource_profiles", OTLP_RESOURCES, OTLP_IS_MESSAGE, true, resource_profiles},
    {"dictionary", OTLP_DICTIONARY, OTLP_IS_MESSAGE, false, dictionary},
    {0},
};

enum pdb_status otlp_too_old(struct pdb_error *err, const char *sign)
{
    return pdb_fail(err, PDB_BAD_INPUT,
                    "the request has an older layout, of OTLP 1.9 or before, which would be "
                    "misread (%s); send protocol 1.10 or later, as the Collector does from v0.148",
                    sign);
}

static bool has_right_wire(const struct otlp_field *field, enum pdb_wire wire)
{
    static const enum pdb_wire wires[] = {
        [OTLP_IS_VARINT] = PDB_WIRE_VARINT, [OTLP_IS_BOOL] = PDB_WIRE_VARINT,
        [OTLP_IS_FIXED] = PDB_WIRE_64,      [OTLP_IS_DOUBLE] = PDB_WIRE_64,
        [OTLP_IS_TEXT] = PDB_WIRE_BYTES,    [OTLP_IS_ID] = PDB_WIRE_BYTES,
        [OTLP_IS_MESSAGE] = PDB_WIRE_BYTES,
    };
    return field->kind != OTLP_IS_RETIRED &&
           (wire == wires[field->kind] || (field->repeated && wire == PDB_WIRE_BYTES));
}

static bool is_whole(const struct otlp_field *field, struct pdb_str bytes)
{
    struct pdb_reader packed = pdb_reader_of(bytes);
    while (field->kind == OTLP_IS_VARINT && pdb_reader_left(&packed) && !packed.failed)
        pdb_read_varint(&packed);
    return field->kind == OTLP_IS_FIXED ? bytes.len % 8 == 0 : !packed.failed;
}

static enum pdb_status damaged(struct pdb_str request, const void *at, struct pdb_error *err)
{
    return pdb_fail(err, PDB_BAD_INPUT,
                    "the protobuf is cut off, damaged or no OTLP request, at byte %td of %zu",
                    (const char *)at - request.ptr, request.len);
}

/* Older protocols put other things under the same numbers, in a profile and in the dictionary. */
static enum pdb_status misfit(const struct otlp_field *message, const struct otlp_field *field,
                              struct pdb_error *err)
{
    char sign[100];
    snprintf(sign, sizeof sign, "field %u%s is not what it now is", field->number,
             message == sample    ? " of a sample"
             : message == profile ? " of a profile"
                                  : "");
    return otlp_too_old(err, sign);
}

static enum pdb_status check(struct pdb_str request, const struct otlp_field *message,
                             struct pdb_str bytes, struct pdb_error *err)
{
    struct pdb_reader reader = pdb_reader_of(bytes);
    unsigned seen = 0;
    for (struct pdb_wire_field met; pdb_next_field(&reader, &met);) {
        const struct otlp_field *field = message;
        while (field->name && field->number != met.number)
            field++;
        if (!field->name)
            continue;
        /* Requests that were joined end to end would index one another's tables. */
        bool twice = field->message && !field->repeated && seen & 1U << field->number;
        seen |= 1U << field->number;
        if (twice || !has_right_wire(field, met.wire))
            return message == otlp_request ? damaged(request, met.bytes.ptr, err)
                                           : misfit(message, field, err);
        if (!is_whole(field, met.bytes))
            return damaged(request, met.bytes.ptr, err);
        if (field->message)
            PDB_TRY(check(request, field->message, met.bytes, err));
    }
    return reader.failed ? damaged(request, reader.at, err) : PDB_OK;
}

enum pdb_status otlp_check(struct pdb_str request, struct pdb_error *err)
{
    return check(request, otlp_request, request, err);
}
