#include "db/formats/otlp/json.h"

#include <stdlib.h>

#include "db/formats/common/words.h"
#include "db/formats/otlp/schema.h"
#include "db/text/base64.h"
#include "db/text/json.h"
#include "db/text/number.h"

enum { DEEPEST = 8 };

/* A buffer for each level, since a message's length comes before it. */
struct writer {
    struct pdb_buf levels[DEEPEST];
};

/* Either "stack_index" or "stackIndex". */
static bool is_called(const struct otlp_field *field, struct pdb_str key)
{
    size_t at = 0;
    for (const char *c = field->name; *c; c++) {
        int wanted = *c == '_' ? *++c - 'a' + 'A' : *c;
        if (at == key.len || key.ptr[at++] != wanted)
            return pdb_str_is(key, field->name);
    }
    return at == key.len;
}

/* Signed or not: a kernel's addresses need all 64 bits. */
static bool read_number(const struct pdb_json *json, uint64_t *out)
{
    struct pdb_str rest = pdb_json_string(json), digits = pdb_take_digits(&rest);
    if (rest.len || !digits.len)
        return pdb_json_integer(json, (int64_t *)out);
    *out = 0;
    for (size_t i = 0; i < digits.len; i++)
        if (__builtin_mul_overflow(*out, 10, out) ||
            __builtin_add_overflow(*out, digits.ptr[i] - '0', out))
            return false;
    return true;
}

static void put_fixed(struct pdb_buf *out, unsigned number, uint64_t value)
{
    value = htole64(value);
    pdb_put_varint(out, number << 3 | PDB_WIRE_64);
    pdb_buf_add(out, &value, sizeof value);
}

/* OTLP asks for hex. Protobuf's own mapping, which some senders leave ids to, gives base64. */
static bool put_id(struct pdb_buf *out, unsigned number, struct pdb_str text)
{
    struct pdb_str bytes;
    if (text.len % 2 || !pdb_made_of(text, "0123456789abcdefABCDEF")) {
        if (!pdb_base64_decode(out->arena, text, &bytes))
            return false;
        pdb_put_bytes_field(out, number, bytes);
        return true;
    }
    pdb_put_varint(out, number << 3 | PDB_WIRE_BYTES);
    pdb_put_varint(out, text.len / 2);
    for (size_t i = 0; i < text.len; i += 2)
        pdb_buf_char(out, (char)strtol((char[]){text.ptr[i], text.ptr[i + 1], '\0'}, NULL, 16));
    return true;
}

static bool put_scalar(struct pdb_buf *out, const struct otlp_field *field,
                       const struct pdb_json *json)
{
    uint64_t number = json->kind == PDB_JSON_TRUE;
    bool read = field->kind == OTLP_IS_BOOL ? number || json->kind == PDB_JSON_FALSE : true;
    if (field->kind == OTLP_IS_VARINT || field->kind == OTLP_IS_FIXED)
        read = read_number(json, &number);
    switch (field->kind) {
    case OTLP_IS_TEXT:
        pdb_put_bytes_field(out, field->number, pdb_json_string(json));
        return json->kind == PDB_JSON_STRING;
    case OTLP_IS_ID:
        return json->kind == PDB_JSON_STRING && put_id(out, field->number, pdb_json_string(json));
    case OTLP_IS_DOUBLE:
        memcpy(&number, &(double){(double)pdb_parse_decimal(pdb_json_string(json))}, sizeof number);
        put_fixed(out, field->number, number);
        return json->kind == PDB_JSON_NUMBER || json->kind == PDB_JSON_STRING;
    case OTLP_IS_FIXED:
        put_fixed(out, field->number, number);
        return read;
    default:
        pdb_put_varint(out, field->number << 3 | PDB_WIRE_VARINT);
        pdb_put_varint(out, number);
        return read;
    }
}

static enum pdb_status put_message(struct writer *writer, size_t level,
                                   const struct otlp_field *message, const struct pdb_json *json,
                                   struct pdb_error *err);

static enum pdb_status put_value(struct writer *writer, size_t level,
                                 const struct otlp_field *field, const struct pdb_json *json,
                                 struct pdb_error *err)
{
    struct pdb_buf *out = &writer->levels[level];
    if (!field->message)
        return put_scalar(out, field, json)
                   ? PDB_OK
                   : pdb_fail(err, PDB_BAD_INPUT, "this is no value for the field");
    PDB_TRY(put_message(writer, level + 1, field->message, json, err));
    pdb_put_bytes_field(out, field->number, pdb_buf_view(&writer->levels[level + 1]));
    return PDB_OK;
}

static enum pdb_status put_field(struct writer *writer, size_t level,
                                 const struct otlp_field *field,
                                 const struct pdb_json_member *member, struct pdb_error *err)
{
    const struct pdb_json *json = &member->value;
    struct pdb_str key = pdb_json_string(&member->key);
    if (field->repeated && json->kind != PDB_JSON_ARRAY)
        return pdb_fail(err, PDB_BAD_INPUT, "%.*s: expected an array", PDB_FMT(key));
    for (size_t i = 0; i < (field->repeated ? json->count : 1); i++) {
        if (put_value(writer, level, field, field->repeated ? &json->items[i] : json, err) ==
            PDB_OK)
            continue;
        return field->repeated ? pdb_error_prefix(err, "%.*s[%zu]", PDB_FMT(key), i)
                               : pdb_error_prefix(err, "%.*s", PDB_FMT(key));
    }
    return PDB_OK;
}

/* In the order of the table, so that an older protocol is named before its fields are faulted. */
static enum pdb_status put_message(struct writer *writer, size_t level,
                                   const struct otlp_field *message, const struct pdb_json *json,
                                   struct pdb_error *err)
{
    if (json->kind != PDB_JSON_OBJECT)
        return pdb_fail(err, PDB_BAD_INPUT, "expected an object");
    writer->levels[level].len = 0;
    for (const struct otlp_field *field = message; field->name; field++) {
        const struct pdb_json_member *member = NULL;
        for (size_t i = 0; i < json->count; i++)
            if (is_called(field, pdb_json_string(&json->members[i].key)))
                member = &json->members[i];
        if (!member || member->value.kind == PDB_JSON_NULL)
            continue;
        if (field->kind == OTLP_IS_RETIRED)
            return otlp_too_old(err, pdb_format(writer->levels->arena, "it has \"%.*s\"",
                                                PDB_FMT(pdb_json_string(&member->key)))
                                         .ptr);
        PDB_TRY(put_field(writer, level, field, member, err));
    }
    return PDB_OK;
}

enum pdb_status otlp_from_json(struct pdb_arena *arena, struct pdb_str text, size_t max_depth,
                               struct pdb_str *out, struct pdb_error *err)
{
    struct pdb_arena *scratch = pdb_arena_child(arena);
    struct writer writer;
    const struct pdb_json *json;
    for (size_t level = 0; level < DEEPEST; level++)
        writer.levels[level] = (struct pdb_buf){.arena = level ? scratch : arena};
    PDB_TRY(pdb_json_parse(scratch, text, max_depth, &json, err));
    PDB_TRY(put_message(&writer, 0, otlp_request, json, err));
    *out = pdb_buf_view(&writer.levels[0]);
    pdb_arena_free(scratch);
    return PDB_OK;
}
