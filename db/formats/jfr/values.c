#include "db/formats/jfr/chunk.h"

#include "db/text/utf8.h"

/* Real records nest two deep. The bound also ends a type that holds itself. */
enum { MAX_NESTING = 8, MAX_WRAPPERS = 4 };

enum string_tag {
    NULL_STRING,
    EMPTY_STRING,
    POOLED_STRING,
    UTF8_STRING,
    UTF16_STRING,
    LATIN1_STRING
};

/* Compressed, it is up to eight bytes of seven bits, low bits first, and a ninth of eight. */
static uint64_t read_integer(const struct pdb_jfr_chunk *chunk, struct pdb_reader *in, size_t width)
{
    if (!chunk->compressed)
        return pdb_read_big(in, width);
    uint64_t value = 0;
    for (int shift = 0; in->at < in->end; shift += 7) {
        uint64_t byte = *in->at++;
        if (byte < 0x80 || shift == 56)
            return value | byte << shift;
        value |= (byte & 0x7f) << shift;
    }
    in->failed = true;
    return 0;
}

uint64_t pdb_jfr_read_long(const struct pdb_jfr_chunk *chunk, struct pdb_reader *in)
{
    return read_integer(chunk, in, 8);
}

uint32_t pdb_jfr_read_int(const struct pdb_jfr_chunk *chunk, struct pdb_reader *in)
{
    return (uint32_t)read_integer(chunk, in, 4);
}

size_t pdb_jfr_read_count(const struct pdb_jfr_chunk *chunk, struct pdb_reader *in)
{
    size_t count = pdb_jfr_read_int(chunk, in);
    in->failed |= count > pdb_reader_left(in);
    return in->failed ? 0 : count;
}

static struct pdb_str read_characters(const struct pdb_jfr_chunk *chunk, struct pdb_reader *in,
                                      bool utf16)
{
    struct pdb_buf text = {.arena = chunk->arena};
    uint32_t high = 0; /* the first of a surrogate pair */
    for (size_t left = pdb_jfr_read_count(chunk, in); left > 0; left--) {
        uint32_t unit = (uint16_t)(utf16 ? read_integer(chunk, in, 2) : pdb_read_big(in, 1));
        if (high && unit >> 10 == 0xdc00 >> 10)
            unit = 0x10000 + ((high & 0x3ff) << 10 | (unit & 0x3ff));
        else if (high)
            pdb_put_character(&text, high);
        high = unit >> 10 == 0xd800 >> 10 && left > 1 ? unit : 0;
        if (!high)
            pdb_put_character(&text, unit);
    }
    return pdb_buf_view(&text);
}

/* The JVM's own UTF-8 has a character past U+FFFF as two surrogates, of three bytes each. */
static struct pdb_str with_surrogates_joined(struct pdb_arena *arena, struct pdb_str bytes)
{
    enum { PAIR = 6 };
    if (bytes.len < PAIR || !memchr(bytes.ptr, 0xed, bytes.len))
        return bytes;
    struct pdb_buf text = {.arena = arena};
    for (size_t i = 0; i < bytes.len;) {
        const uint8_t *at = (const uint8_t *)bytes.ptr + i;
        if (bytes.len - i < PAIR || at[0] != 0xed || at[1] >> 4 != 0xa || at[3] != 0xed ||
            at[4] >> 4 != 0xb) {
            pdb_buf_char(&text, bytes.ptr[i++]);
            continue;
        }
        uint32_t high = (at[1] & 0xfU) << 6 | (at[2] & 0x3fU);
        uint32_t low = (at[4] & 0xfU) << 6 | (at[5] & 0x3fU);
        pdb_put_character(&text, 0x10000 + (high << 10 | low));
        i += PAIR;
    }
    return pdb_buf_view(&text);
}

static struct pdb_jfr_value read_key(const struct pdb_jfr_chunk *chunk, struct pdb_reader *in,
                                     const struct pdb_jfr_type *pool)
{
    return (struct pdb_jfr_value){PDB_JFR_KEY, pdb_jfr_read_long(chunk, in), .pool = pool};
}

struct pdb_jfr_value pdb_jfr_read_string(const struct pdb_jfr_chunk *chunk, struct pdb_reader *in)
{
    struct pdb_str text = PDB_STR("");
    uint64_t tag = pdb_read_big(in, 1);
    if (tag == POOLED_STRING)
        return read_key(chunk, in, chunk->string_type);
    if (tag == UTF8_STRING)
        text =
            with_surrogates_joined(chunk->arena, pdb_read_bytes(in, pdb_jfr_read_count(chunk, in)));
    else if (tag == UTF16_STRING || tag == LATIN1_STRING)
        text = read_characters(chunk, in, tag == UTF16_STRING);
    else if (tag != NULL_STRING && tag != EMPTY_STRING)
        in->failed = true;
    return (struct pdb_jfr_value){PDB_JFR_TEXT, text.len, .bytes = text.ptr};
}

static struct pdb_jfr_value number(int64_t value)
{
    return (struct pdb_jfr_value){PDB_JFR_NUMBER, (uint64_t)value};
}

static struct pdb_jfr_value read_field(const struct pdb_jfr_chunk *chunk, struct pdb_reader *in,
                                       const struct pdb_jfr_field *field, int nesting);

/* Takes at least a byte or fails, so the work is bounded by the input. Fractions and records
 * inside records are only passed over. */
static struct pdb_jfr_value read_item(const struct pdb_jfr_chunk *chunk, struct pdb_reader *in,
                                      const struct pdb_jfr_field *field, int nesting)
{
    const struct pdb_jfr_type *type = field->type;
    if (field->pooled)
        return read_key(chunk, in, type);
    if (!type || !type->fields.count || nesting > MAX_NESTING) {
        in->failed = true;
        return number(0);
    }
    switch (type->kind) {
    case PDB_JFR_BYTE:
        return number((int8_t)pdb_read_big(in, 1));
    case PDB_JFR_SHORT:
        return number((int16_t)read_integer(chunk, in, 2));
    case PDB_JFR_INT:
        return number((int32_t)read_integer(chunk, in, 4));
    case PDB_JFR_LONG:
        return number((int64_t)read_integer(chunk, in, 8));
    case PDB_JFR_STRING:
        return pdb_jfr_read_string(chunk, in);
    case PDB_JFR_FLOAT:
    case PDB_JFR_DOUBLE:
        pdb_read_bytes(in, type->kind == PDB_JFR_FLOAT ? 4 : 8);
        break;
    case PDB_JFR_RECORD:
        for (size_t i = 0; i < type->fields.count && !in->failed; i++)
            read_field(chunk, in, &type->fields.at[i], nesting + 1);
        break;
    }
    return number(0);
}

static struct pdb_jfr_value read_field(const struct pdb_jfr_chunk *chunk, struct pdb_reader *in,
                                       const struct pdb_jfr_field *field, int nesting)
{
    if (!field->array)
        return read_item(chunk, in, field, nesting);
    struct pdb_jfr_value array = {PDB_JFR_ARRAY, pdb_jfr_read_count(chunk, in)};
    array.bytes = (const char *)in->at;
    for (size_t i = 0; i < array.number && !in->failed; i++)
        read_item(chunk, in, field, nesting);
    return array;
}

struct pdb_jfr_record pdb_jfr_read_record(const struct pdb_jfr_chunk *chunk, struct pdb_reader *in,
                                          const struct pdb_jfr_type *type,
                                          struct pdb_jfr_value *values)
{
    for (size_t i = 0; i < type->fields.count; i++)
        values[i] = read_field(chunk, in, &type->fields.at[i], 0);
    return (struct pdb_jfr_record){type, values};
}

static const struct pdb_jfr_value *find(struct pdb_jfr_record record, const char *field)
{
    struct pdb_str name = pdb_str_of(field);
    for (size_t i = 0; record.type && i < record.type->fields.count; i++)
        if (pdb_str_equal(record.type->fields.at[i].name, name))
            return &record.values[i];
    return NULL;
}

int64_t pdb_jfr_number(struct pdb_jfr_record record, const char *field)
{
    const struct pdb_jfr_value *value = find(record, field);
    bool numeric = value && (value->form == PDB_JFR_NUMBER || value->form == PDB_JFR_KEY);
    return numeric ? (int64_t)value->number : 0;
}

static struct pdb_jfr_record resolve(const struct pdb_jfr_chunk *chunk,
                                     const struct pdb_jfr_value *key)
{
    if (!key || key->form != PDB_JFR_KEY || !key->pool)
        return (struct pdb_jfr_record){0};
    uint32_t first = pdb_map_get(&key->pool->pool, key->number);
    if (first == PDB_NONE)
        return (struct pdb_jfr_record){0};
    return (struct pdb_jfr_record){key->pool, &chunk->constants.at[first]};
}

struct pdb_jfr_record pdb_jfr_constant(const struct pdb_jfr_chunk *chunk,
                                       struct pdb_jfr_record record, const char *field)
{
    return resolve(chunk, find(record, field));
}

uint32_t pdb_jfr_constant_id(const struct pdb_jfr_chunk *chunk, struct pdb_jfr_record constant)
{
    return constant.type ? (uint32_t)(constant.values - chunk->constants.at) : PDB_NONE;
}

struct pdb_str pdb_jfr_text(const struct pdb_jfr_chunk *chunk, struct pdb_jfr_record record,
                            const char *field)
{
    const struct pdb_jfr_value *value = find(record, field);
    for (int hops = 0; value && hops <= MAX_WRAPPERS; hops++) {
        if (value->form == PDB_JFR_TEXT)
            return (struct pdb_str){value->bytes, value->number};
        value = resolve(chunk, value).values;
    }
    return PDB_STR("");
}

size_t pdb_jfr_array(const struct pdb_jfr_chunk *chunk, struct pdb_jfr_record record,
                     const char *field, const struct pdb_jfr_type **type, struct pdb_reader *items)
{
    const struct pdb_jfr_value *value = find(record, field);
    if (!value || value->form != PDB_JFR_ARRAY)
        return 0;
    const struct pdb_jfr_field *declared = &record.type->fields.at[value - record.values];
    *type = declared->type;
    *items = pdb_reader_of(chunk->bytes);
    items->at = (const uint8_t *)value->bytes;
    return declared->pooled ? 0 : value->number;
}
