/* Protobuf's JSON mapping, read: either name of a field, and numbers as numbers or strings. */
#include <math.h>
#include <stdlib.h>

#include "cli/http/routes/wire/message.h"
#include "db/text/base64.h"
#include "db/text/json.h"
#include "db/text/number.h"

enum { MAX_DEPTH = 64 };

struct reader {
    struct pdb_arena *arena;
    size_t start, limit;
};

static enum pdb_status read_message(const struct reader *reader,
                                    const ProtobufCMessageDescriptor *type,
                                    const struct pdb_json *json, ProtobufCMessage **out,
                                    struct pdb_error *err);

static bool read_double(const struct pdb_json *json, double *out)
{
    *out = (double)pdb_parse_decimal(pdb_json_string(json));
    return !isnan(*out);
}

static bool read_enum(struct pdb_arena *arena, const ProtobufCEnumDescriptor *type,
                      const struct pdb_json *json, int *out)
{
    const ProtobufCEnumValue *named = protobuf_c_enum_descriptor_get_value_by_name(
        type, pdb_str_copy(arena, pdb_json_string(json)).ptr);
    int64_t number = named ? named->value : 0;
    bool known = named || (pdb_json_integer(json, &number) && number == (int)number);
    *out = (int)number;
    return known;
}

static bool read_scalar(struct pdb_arena *arena, const ProtobufCFieldDescriptor *field,
                        const struct pdb_json *json, void *out)
{
    struct pdb_str bytes;
    int64_t number;
    switch (field->type) {
    case PROTOBUF_C_TYPE_STRING:
        *(const char **)out = pdb_str_copy(arena, pdb_json_string(json)).ptr;
        return json->kind == PDB_JSON_STRING;
    case PROTOBUF_C_TYPE_BYTES:
        if (json->kind != PDB_JSON_STRING ||
            !pdb_base64_decode(arena, pdb_json_string(json), &bytes))
            return false;
        *(ProtobufCBinaryData *)out = (ProtobufCBinaryData){bytes.len, (uint8_t *)bytes.ptr};
        return true;
    case PROTOBUF_C_TYPE_BOOL:
        *(protobuf_c_boolean *)out = json->kind == PDB_JSON_TRUE;
        return json->kind == PDB_JSON_TRUE || json->kind == PDB_JSON_FALSE;
    case PROTOBUF_C_TYPE_DOUBLE:
        return read_double(json, out);
    case PROTOBUF_C_TYPE_ENUM:
        return read_enum(arena, field->descriptor, json, out);
    case PROTOBUF_C_TYPE_INT64:
        return pdb_json_integer(json, out);
    case PROTOBUF_C_TYPE_UINT32:
        if (!pdb_json_integer(json, &number) || number != (uint32_t)number)
            return false;
        *(uint32_t *)out = (uint32_t)number;
        return true;
    default: /* no request has any other */
        return false;
    }
}

static enum pdb_status read_value(const struct reader *reader,
                                  const ProtobufCFieldDescriptor *field,
                                  const struct pdb_json *json, void *out, struct pdb_error *err)
{
    if (pdb_arena_size(reader->arena) - reader->start > reader->limit)
        return message_too_large(err);
    if (field->type == PROTOBUF_C_TYPE_MESSAGE)
        return read_message(reader, field->descriptor, json, out, err);
    if (read_scalar(reader->arena, field, json, out))
        return PDB_OK;
    return pdb_fail(err, PDB_BAD_INPUT, "this is no value for the field");
}

static enum pdb_status read_field(const struct reader *reader,
                                  const ProtobufCFieldDescriptor *field,
                                  const struct pdb_json *json, char *message, struct pdb_error *err)
{
    if (field->label != PROTOBUF_C_LABEL_REPEATED)
        return read_value(reader, field, json, message + field->offset, err);
    if (json->kind != PDB_JSON_ARRAY)
        return pdb_fail(err, PDB_BAD_INPUT, "expected an array");
    size_t size = message_value_size(field);
    char *values = pdb_alloc(reader->arena, json->count, size);
    *(size_t *)(message + field->quantifier_offset) = json->count;
    memcpy(message + field->offset, &values, sizeof values);
    for (size_t i = 0; i < json->count; i++)
        PDB_TRY(read_value(reader, field, &json->items[i], values + i * size, err));
    return PDB_OK;
}

static enum pdb_status read_message(const struct reader *reader,
                                    const ProtobufCMessageDescriptor *type,
                                    const struct pdb_json *json, ProtobufCMessage **out,
                                    struct pdb_error *err)
{
    if (json->kind != PDB_JSON_OBJECT)
        return pdb_fail(err, PDB_BAD_INPUT, "expected an object");
    *out = message_new(reader->arena, type);
    for (size_t i = 0; i < type->n_fields; i++) {
        const ProtobufCFieldDescriptor *field = &type->fields[i];
        struct message_name name = message_json_name(field);
        const struct pdb_json *value = pdb_json_get(json, name.text);
        value = value ? value : pdb_json_get(json, field->name);
        if (value && read_field(reader, field, value, (char *)*out, err) != PDB_OK)
            return pdb_error_prefix(err, "%s", name.text);
    }
    return PDB_OK;
}

enum pdb_status message_read_json(struct pdb_arena *arena, const ProtobufCMessageDescriptor *type,
                                  struct pdb_str text, size_t limit, ProtobufCMessage **out,
                                  struct pdb_error *err)
{
    struct pdb_arena *scratch = pdb_arena_child(arena);
    const struct pdb_json *json;
    struct reader reader = {arena, pdb_arena_size(arena), limit};
    PDB_TRY(pdb_json_parse(scratch, text, MAX_DEPTH, &json, err));
    PDB_TRY(read_message(&reader, type, json, out, err));
    pdb_arena_free(scratch);
    return PDB_OK;
}
