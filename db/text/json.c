#include "db/text/json.h"

#include <stdalign.h>
#include <yajl/yajl_parse.h>

/* yajl holds nothing but memory from `scratch`, so running out may jump straight through it. */
struct parser {
    struct pdb_arena *arena, *scratch;
    struct pdb_str text;
    size_t max_depth;
    bool too_deep;
    PDB_VEC(struct pdb_json) pending; /* the keys and values of the open containers */
    PDB_VEC(size_t) open;             /* where each container starts in `pending` */
};

/* yajl does not say how large a block was when it resizes one. */
struct sized_block {
    alignas(max_align_t) size_t size;
};

static void *hook_realloc(void *scratch, void *memory, size_t size)
{
    struct sized_block *block = memory ? (struct sized_block *)memory - 1 : NULL;
    block = pdb_resize(scratch, block, block ? block->size : 0, sizeof *block + size, 1);
    block->size = sizeof *block + size;
    return block + 1;
}

static void *hook_malloc(void *scratch, size_t size)
{
    return hook_realloc(scratch, NULL, size);
}

static void hook_free(void *scratch, void *memory)
{
    (void)scratch;
    (void)memory;
}

static int push(struct parser *parser, struct pdb_json value)
{
    PDB_PUSH(parser->scratch, parser->pending, value);
    return true;
}

static int push_text(struct parser *parser, enum pdb_json_kind kind, const char *text, size_t len)
{
    /* Text with escapes comes in a buffer that yajl reuses. */
    if ((uintptr_t)text - (uintptr_t)parser->text.ptr >= parser->text.len)
        text = pdb_copy(parser->arena, text, len, 1);
    return push(parser, (struct pdb_json){kind, (uint32_t)len, .text = text});
}

static int on_null(void *parser)
{
    return push(parser, (struct pdb_json){PDB_JSON_NULL});
}

static int on_boolean(void *parser, int value)
{
    return push(parser, (struct pdb_json){value ? PDB_JSON_TRUE : PDB_JSON_FALSE});
}

static int on_number(void *parser, const char *text, size_t len)
{
    return push_text(parser, PDB_JSON_NUMBER, text, len);
}

static int on_string(void *parser, const unsigned char *text, size_t len)
{
    return push_text(parser, PDB_JSON_STRING, (const char *)text, len);
}

static int on_open(void *context)
{
    struct parser *parser = context;
    PDB_PUSH(parser->scratch, parser->open, parser->pending.count);
    parser->too_deep = parser->open.count > parser->max_depth;
    return !parser->too_deep;
}

static int close_container(struct parser *parser, enum pdb_json_kind kind)
{
    size_t start = parser->open.at[--parser->open.count], count = parser->pending.count - start;
    struct pdb_json value = {kind, (uint32_t)(kind == PDB_JSON_OBJECT ? count / 2 : count)};
    if (count)
        value.items = pdb_copy(parser->arena, parser->pending.at + start, count, sizeof value);
    parser->pending.count = start;
    return push(parser, value);
}

static int on_close_object(void *parser)
{
    return close_container(parser, PDB_JSON_OBJECT);
}

static int on_close_array(void *parser)
{
    return close_container(parser, PDB_JSON_ARRAY);
}

static enum pdb_status place_error(struct pdb_str text, size_t offset, struct pdb_error *err)
{
    size_t line = 1, line_start = 0;
    for (size_t i = 0; i < offset; i++) {
        if (text.ptr[i] == '\n') {
            line++;
            line_start = i + 1;
        }
    }
    return pdb_error_prefix(err, "line %zu, column %zu", line, offset - line_start + 1);
}

static enum pdb_status explain(const struct parser *parser, yajl_handle yajl, struct pdb_error *err)
{
    if (parser->too_deep) {
        pdb_fail(err, PDB_LIMIT, "JSON is nested more than %zu deep", parser->max_depth);
    } else {
        /* "parse error: CAUSE.\n" */
        const char *message = (const char *)yajl_get_error(yajl, false, NULL, 0);
        const char *colon = strchr(message, ':');
        struct pdb_str cause = pdb_str_trim(pdb_str_of(colon ? colon + 1 : message));
        cause.len -= pdb_str_ends(cause, ".");
        if (pdb_str_is(cause, "trailing garbage"))
            cause = PDB_STR("more text follows its end");
        pdb_fail(err, PDB_BAD_INPUT, "bad JSON: %.*s", PDB_FMT(cause));
    }
    size_t used = PDB_MIN(yajl_get_bytes_consumed(yajl), parser->text.len);
    return place_error(parser->text, used ? used - 1 : 0, err);
}

static enum pdb_status parse(struct parser *parser, struct pdb_error *err)
{
    static const yajl_callbacks callbacks = {
        .yajl_null = on_null,
        .yajl_boolean = on_boolean,
        .yajl_number = on_number,
        .yajl_string = on_string,
        .yajl_start_map = on_open,
        .yajl_map_key = on_string,
        .yajl_end_map = on_close_object,
        .yajl_start_array = on_open,
        .yajl_end_array = on_close_array,
    };
    yajl_alloc_funcs hooks = {hook_malloc, hook_realloc, hook_free, parser->scratch};
    yajl_handle yajl = yajl_alloc(&callbacks, &hooks, parser);
    yajl_config(yajl, yajl_dont_validate_strings, 1);
    if (yajl_parse(yajl, (const unsigned char *)parser->text.ptr, parser->text.len))
        return explain(parser, yajl, err);
    if (yajl_complete_parse(yajl)) {
        pdb_fail(err, PDB_BAD_INPUT, "the JSON is cut short");
        return place_error(parser->text, parser->text.len, err);
    }
    return PDB_OK;
}

enum pdb_status pdb_json_parse(struct pdb_arena *arena, struct pdb_str text, size_t max_depth,
                               const struct pdb_json **out, struct pdb_error *err)
{
    if (text.len > UINT32_MAX)
        return pdb_fail(err, PDB_BAD_INPUT, "JSON of 4 GiB or more cannot be read");
    struct parser parser = {arena, pdb_arena_child(arena), text, max_depth};
    enum pdb_status status = parse(&parser, err);
    if (status == PDB_OK)
        *out = pdb_copy(arena, parser.pending.at, 1, sizeof **out);
    pdb_arena_free(parser.scratch);
    return status;
}

const struct pdb_json *pdb_json_get(const struct pdb_json *object, const char *key)
{
    if (!pdb_json_is(object, PDB_JSON_OBJECT))
        return NULL;
    struct pdb_str wanted = pdb_str_of(key);
    for (size_t i = object->count; i-- > 0;) {
        const struct pdb_json_member *member = &object->members[i];
        if (pdb_str_equal(pdb_json_string(&member->key), wanted))
            return member->value.kind == PDB_JSON_NULL ? NULL : &member->value;
    }
    return NULL;
}

size_t pdb_json_length(const struct pdb_json *array)
{
    return pdb_json_is(array, PDB_JSON_ARRAY) ? array->count : 0;
}

struct pdb_str pdb_json_string(const struct pdb_json *value)
{
    if (!pdb_json_is(value, PDB_JSON_STRING) && !pdb_json_is(value, PDB_JSON_NUMBER))
        return PDB_STR("");
    return (struct pdb_str){value->text, value->count};
}
