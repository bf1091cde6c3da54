/* Protobuf's JSON mapping, written: 64-bit integers as strings, and defaults left out. */
#include <inttypes.h>

#include "cli/http/routes/wire/message.h"
#include "db/text/base64.h"
#include "db/text/json_write.h"

static void put_quoted(struct pdb_buf *out, const ProtobufCFieldDescriptor *field,
                       const void *value)
{
    const ProtobufCBinaryData *bytes = value;
    pdb_buf_char(out, '"');
    if (field->type == PROTOBUF_C_TYPE_BYTES)
        pdb_put_base64(out, (struct pdb_str){(const char *)bytes->data, bytes->len});
    else if (field->type == PROTOBUF_C_TYPE_UINT64 && *(const int64_t *)value < 0)
        pdb_buf_printf(out, "%" PRIu64, *(const uint64_t *)value);
    else
        pdb_put_integer(out, *(const int64_t *)value);
    pdb_buf_char(out, '"');
}

static void put_value(struct pdb_buf *out, const ProtobufCFieldDescriptor *field, const void *value)
{
    switch (field->type) {
    case PROTOBUF_C_TYPE_MESSAGE:
        message_put_json(out, *(const ProtobufCMessage *const *)value);
        break;
    case PROTOBUF_C_TYPE_STRING:
        pdb_put_json_string(out, pdb_str_of(*(const char *const *)value));
        break;
    case PROTOBUF_C_TYPE_DOUBLE:
        pdb_put_json_number(out, *(const double *)value);
        break;
    case PROTOBUF_C_TYPE_BOOL:
        pdb_buf_text(out, *(const protobuf_c_boolean *)value ? "true" : "false");
        break;
    case PROTOBUF_C_TYPE_BYTES:
    case PROTOBUF_C_TYPE_INT64:
    case PROTOBUF_C_TYPE_UINT64:
        put_quoted(out, field, value);
        break;
    default: /* uint32 and enums */
        pdb_put_integer(out, *(const uint32_t *)value);
    }
}

static size_t count_of(const ProtobufCFieldDescriptor *field, const char *message)
{
    return *(const size_t *)(message + field->quantifier_offset);
}

static bool is_default(const ProtobufCFieldDescriptor *field, const char *message)
{
    static const char zeros[sizeof(int64_t)];
    const void *value = message + field->offset;
    if (field->label == PROTOBUF_C_LABEL_REPEATED)
        return count_of(field, message) == 0;
    if (field->type == PROTOBUF_C_TYPE_STRING)
        return pdb_str_of(*(const char *const *)value).len == 0;
    if (field->type == PROTOBUF_C_TYPE_BYTES)
        return ((const ProtobufCBinaryData *)value)->len == 0;
    return memcmp(value, zeros, message_value_size(field)) == 0;
}

static void put_array(struct pdb_buf *out, const ProtobufCFieldDescriptor *field,
                      const char *message)
{
    const char *values;
    memcpy(&values, message + field->offset, sizeof values);
    size_t size = message_value_size(field);
    for (size_t i = 0; i < count_of(field, message); i++) {
        pdb_buf_char(out, i == 0 ? '[' : ',');
        put_value(out, field, values + i * size);
    }
    pdb_buf_char(out, ']');
}

void message_put_json(struct pdb_buf *out, const ProtobufCMessage *message)
{
    const char *base = (const char *)message, *opening = "\"";
    pdb_buf_char(out, '{');
    for (size_t i = 0; i < message->descriptor->n_fields; i++) {
        const ProtobufCFieldDescriptor *field = &message->descriptor->fields[i];
        if (is_default(field, base))
            continue;
        struct message_name name = message_json_name(field);
        pdb_buf_text(out, opening);
        pdb_buf_text(out, name.text);
        pdb_buf_text(out, "\":");
        if (field->label == PROTOBUF_C_LABEL_REPEATED)
            put_array(out, field, base);
        else
            put_value(out, field, base + field->offset);
        opening = ",\"";
    }
    pdb_buf_char(out, '}');
}
