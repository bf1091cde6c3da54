#include "db/text/codec.h"

#include <math.h>
#include <stdlib.h>

#include "db/base/hash.h"
#include "db/text/base64.h"
#include "db/text/json.h"
#include "db/text/json_write.h"

enum { MAX_DEPTH = 32 };

/* An open object or array. */
struct level {
    const struct pdb_json *json;
    const char *key;
    size_t next;
    char closer;
};

struct pdb_codec {
    struct pdb_arena *own;
    struct pdb_arena *arena; /* a reader's */
    struct pdb_buf *out;     /* a writer's */
    PDB_VEC(struct level) open;
    struct pdb_intern repeating; /* a reader needs only the keys */
    struct pdb_error fault;
};

static struct pdb_codec *new_codec(struct pdb_arena *parent)
{
    struct pdb_arena *own = pdb_arena_child(parent);
    struct pdb_codec *codec = PDB_NEW(own, struct pdb_codec);
    codec->own = own;
    PDB_PUSH(own, codec->open, (struct level){.key = "the message"});
    return codec;
}

struct pdb_codec *pdb_codec_writer(struct pdb_buf *out)
{
    struct pdb_codec *codec = new_codec(out->arena);
    codec->out = out;
    return codec;
}

struct pdb_codec *pdb_codec_reader(struct pdb_arena *arena, struct pdb_str text)
{
    struct pdb_codec *codec = new_codec(arena);
    struct pdb_json whole = {PDB_JSON_ARRAY, 1};
    codec->arena = arena;
    if (pdb_json_parse(codec->own, text, MAX_DEPTH, &whole.items, &codec->fault) == PDB_OK)
        codec->open.at[0].json = pdb_copy(codec->own, &whole, 1, sizeof whole);
    return codec;
}

enum pdb_status pdb_codec_finish(struct pdb_codec *codec, struct pdb_error *err)
{
    enum pdb_status status = codec->fault.status == PDB_OK
                                 ? PDB_OK
                                 : pdb_fail(err, PDB_BAD_INPUT, "%s", codec->fault.message);
    pdb_arena_free(codec->own);
    return status;
}

struct pdb_arena *pdb_codec_arena(const struct pdb_codec *codec)
{
    return codec->arena;
}

static struct level *innermost(const struct pdb_codec *codec)
{
    return &codec->open.at[codec->open.count - 1];
}

void pdb_code_require(struct pdb_codec *codec, const char *key, bool holds)
{
    if (!holds && codec->fault.status == PDB_OK)
        pdb_fail(&codec->fault, PDB_BAD_INPUT, "%s is missing or malformed",
                 key ? key : innermost(codec)->key);
}

/* Writes what comes before a value, and gives the buffer for that. */
static struct pdb_buf *start(struct pdb_codec *codec, const char *key)
{
    if (innermost(codec)->next++)
        pdb_buf_char(codec->out, ',');
    if (key)
        pdb_buf_printf(codec->out, "\"%s\":", key);
    return codec->out;
}

/* The next value to be read; NULL if it is missing or null. */
static const struct pdb_json *peek(const struct pdb_codec *codec, const char *key)
{
    const struct level *level = innermost(codec);
    if (key)
        return pdb_json_get(level->json, key);
    if (level->next >= pdb_json_length(level->json))
        return NULL;
    const struct pdb_json *item = &level->json->items[level->next];
    return item->kind == PDB_JSON_NULL ? NULL : item;
}

static const struct pdb_json *take(struct pdb_codec *codec, const char *key)
{
    const struct pdb_json *json = peek(codec, key);
    innermost(codec)->next++;
    return json;
}

static void open_level(struct pdb_codec *codec, const char *key, enum pdb_json_kind kind)
{
    struct level level = {.key = key ? key : innermost(codec)->key,
                          .closer = kind == PDB_JSON_ARRAY ? ']' : '}'};
    if (codec->out) {
        pdb_buf_char(start(codec, key), kind == PDB_JSON_ARRAY ? '[' : '{');
    } else {
        level.json = take(codec, key);
        pdb_code_require(codec, key, pdb_json_is(level.json, kind));
    }
    PDB_PUSH(codec->own, codec->open, level);
}

void pdb_code_object(struct pdb_codec *codec, const char *key)
{
    open_level(codec, key, PDB_JSON_OBJECT);
}

size_t pdb_code_array(struct pdb_codec *codec, const char *key, size_t count)
{
    open_level(codec, key, PDB_JSON_ARRAY);
    return codec->out ? count : pdb_json_length(innermost(codec)->json);
}

void pdb_code_end(struct pdb_codec *codec)
{
    if (codec->out)
        pdb_buf_char(codec->out, innermost(codec)->closer);
    codec->open.count--;
}

bool pdb_code_present(struct pdb_codec *codec, const char *key, bool present)
{
    if (codec->out ? present : peek(codec, key) != NULL)
        return true;
    if (codec->out)
        pdb_buf_text(start(codec, key), "null");
    else
        take(codec, key);
    return false;
}

void pdb_code_flag(struct pdb_codec *codec, const char *key, bool *value)
{
    if (codec->out) {
        pdb_buf_text(start(codec, key), *value ? "true" : "false");
        return;
    }
    const struct pdb_json *json = take(codec, key);
    *value = pdb_json_is(json, PDB_JSON_TRUE);
    pdb_code_require(codec, key, *value || pdb_json_is(json, PDB_JSON_FALSE));
}

void pdb_code_integer(struct pdb_codec *codec, const char *key, int64_t *value)
{
    if (!pdb_code_present(codec, key, *value != INT64_MIN)) {
        *value = INT64_MIN;
    } else if (codec->out) {
        pdb_put_integer(start(codec, key), *value);
    } else {
        pdb_code_require(codec, key, pdb_json_integer(take(codec, key), value));
    }
}

void pdb_code_count(struct pdb_codec *codec, const char *key, size_t *value)
{
    int64_t number = (int64_t)*value;
    pdb_code_integer(codec, key, &number);
    pdb_code_require(codec, key, number >= 0);
    *value = (size_t)PDB_MAX(number, 0);
}

void pdb_code_real(struct pdb_codec *codec, const char *key, double *value)
{
    if (!pdb_code_present(codec, key, !isnan(*value))) {
        *value = NAN;
    } else if (codec->arena) {
        const struct pdb_json *json = take(codec, key);
        pdb_code_require(codec, key, pdb_json_is(json, PDB_JSON_NUMBER));
        *value = strtod(pdb_str_copy(codec->own, pdb_json_string(json)).ptr, NULL);
    } else if (isinf(*value)) {
        pdb_buf_text(start(codec, key), *value < 0 ? "-1e999" : "1e999");
    } else {
        pdb_buf_printf(start(codec, key), "%.17g", *value);
    }
}

static void write_text(struct pdb_buf *out, struct pdb_str text)
{
    size_t plain = 0;
    while (plain < text.len && text.ptr[plain] >= ' ' && text.ptr[plain] <= '~')
        plain++;
    if (plain == text.len) {
        pdb_put_json_string(out, text);
        return;
    }
    pdb_buf_text(out, "{\"base64\":\"");
    pdb_put_base64(out, text);
    pdb_buf_text(out, "\"}");
}

void pdb_code_text(struct pdb_codec *codec, const char *key, struct pdb_str *value)
{
    if (codec->out) {
        write_text(start(codec, key), *value);
        return;
    }
    const struct pdb_json *json = take(codec, key), *packed = pdb_json_get(json, "base64");
    struct pdb_str text = pdb_json_string(packed ? packed : json);
    pdb_code_require(codec, key,
                     packed ? pdb_base64_decode(codec->own, text, &text)
                            : pdb_json_is(json, PDB_JSON_STRING));
    *value = pdb_str_copy(codec->arena, text);
}

void pdb_code_repeating_text(struct pdb_codec *codec, const char *key, struct pdb_str *value)
{
    struct pdb_strs *known = &codec->repeating.keys;
    size_t count = known->count;
    size_t number = codec->out ? pdb_intern(codec->own, &codec->repeating, *value) : 0;
    if (codec->out ? number == count : !pdb_json_is(peek(codec, key), PDB_JSON_NUMBER)) {
        pdb_code_text(codec, key, value);
        if (codec->arena)
            PDB_PUSH(codec->own, *known, *value);
        return;
    }
    pdb_code_count(codec, key, &number);
    pdb_code_require(codec, key, number < count);
    if (codec->arena && number < count)
        *value = known->at[number];
}

void pdb_code_texts(struct pdb_codec *codec, const char *key, struct pdb_strs *list)
{
    PDB_CODE_VEC(codec, key, *list, pdb_code_text);
}

unsigned pdb_code_choice(struct pdb_codec *codec, const char *key, const char *names,
                         unsigned value)
{
    struct pdb_str rest = pdb_str_of(names), name;
    struct pdb_str given = codec->out ? PDB_STR("") : pdb_json_string(take(codec, key));
    for (unsigned i = 0; pdb_str_next(&rest, ' ', &name); i++) {
        if (codec->out ? i != value : !pdb_str_equal(name, given))
            continue;
        if (codec->out)
            pdb_put_json_string(start(codec, key), name);
        return i;
    }
    pdb_code_require(codec, key, false);
    return 0;
}
