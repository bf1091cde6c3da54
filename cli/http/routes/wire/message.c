#include "cli/http/routes/wire/message.h"

#include "db/text/utf8.h"

void *message_new(struct pdb_arena *arena, const ProtobufCMessageDescriptor *type)
{
    void *message = pdb_alloc_raw(arena, 1, type->sizeof_message);
    protobuf_c_message_init(type, message);
    return message;
}

char *message_text(struct pdb_arena *arena, struct pdb_str text)
{
    for (size_t at = 0; at < text.len;) {
        uint32_t character = pdb_utf8_next(text, &at);
        if (character == PDB_BAD_BYTE || character == 0) {
            text = pdb_printable(arena, text);
            break;
        }
    }
    return (char *)pdb_str_copy(arena, text).ptr;
}

struct pdb_strs message_strings(struct pdb_arena *arena, char *const *strings, size_t count)
{
    struct pdb_strs list = {0};
    for (size_t i = 0; i < count; i++)
        PDB_PUSH(arena, list, pdb_str_of(strings[i]));
    return list;
}

enum pdb_status message_too_large(struct pdb_error *err)
{
    return pdb_fail(err, PDB_LIMIT, "the message has too many fields");
}

struct allowance {
    struct pdb_arena *arena;
    size_t start, limit;
    bool spent;
};

static void *allocate(void *context, size_t size)
{
    struct allowance *allowance = context;
    allowance->spent |=
        pdb_arena_size(allowance->arena) - allowance->start + size > allowance->limit;
    return allowance->spent ? NULL : pdb_alloc_raw(allowance->arena, size, 1);
}

static void leave_to_arena(void *context, void *memory)
{
    (void)context, (void)memory;
}

enum pdb_status message_unpack(struct pdb_arena *arena, const ProtobufCMessageDescriptor *type,
                               struct pdb_str bytes, size_t limit, ProtobufCMessage **out,
                               struct pdb_error *err)
{
    struct allowance allowance = {arena, pdb_arena_size(arena), limit};
    ProtobufCAllocator allocator = {allocate, leave_to_arena, &allowance};
    *out = protobuf_c_message_unpack(type, &allocator, bytes.len, (const uint8_t *)bytes.ptr);
    if (*out)
        return PDB_OK;
    return allowance.spent ? message_too_large(err)
                           : pdb_fail(err, PDB_BAD_INPUT, "the protobuf message is malformed");
}

void message_pack(struct pdb_buf *out, const ProtobufCMessage *message)
{
    char *room = pdb_buf_reserve(out, protobuf_c_message_get_packed_size(message));
    out->len += protobuf_c_message_pack(message, (uint8_t *)room);
    out->ptr[out->len] = '\0';
}

struct message_name message_json_name(const ProtobufCFieldDescriptor *field)
{
    struct message_name name = {0};
    size_t len = 0;
    for (const char *c = field->name; *c && len + 1 < sizeof name.text; c++) {
        bool raised = c > field->name && c[-1] == '_' && *c >= 'a' && *c <= 'z';
        if (*c != '_')
            name.text[len++] = raised ? (char)(*c - 'a' + 'A') : *c;
    }
    return name;
}

size_t message_value_size(const ProtobufCFieldDescriptor *field)
{
    switch (field->type) {
    case PROTOBUF_C_TYPE_INT64:
    case PROTOBUF_C_TYPE_UINT64:
    case PROTOBUF_C_TYPE_DOUBLE:
        return sizeof(int64_t);
    case PROTOBUF_C_TYPE_STRING:
    case PROTOBUF_C_TYPE_MESSAGE:
        return sizeof(void *);
    case PROTOBUF_C_TYPE_BYTES:
        return sizeof(ProtobufCBinaryData);
    default: /* uint32, bool and enums; our messages use nothing else */
        return sizeof(int32_t);
    }
}
