/* The metadata is a table of strings and a tree of elements that index it:
 * root > metadata > class(id, name) > field(name, class, constantPool, dimension). */
#include "db/formats/jfr/chunk.h"

/* The attributes that matter; any that is absent is empty. */
struct element {
    struct pdb_str tag, name, id, class_id, constant_pool, dimension;
    size_t children;
};

struct metadata {
    struct pdb_jfr_chunk *chunk;
    struct pdb_reader in;
    struct pdb_strs strings;
    PDB_VEC(uint64_t) field_type_ids; /* of every field in turn; a type may be declared later */
};

static struct pdb_str read_indexed(struct metadata *meta)
{
    uint32_t index = pdb_jfr_read_int(meta->chunk, &meta->in);
    meta->in.failed |= index >= meta->strings.count;
    return meta->in.failed ? PDB_STR("") : meta->strings.at[index];
}

static struct element read_element(struct metadata *meta)
{
    struct element element = {.tag = read_indexed(meta)};
    for (size_t left = pdb_jfr_read_count(meta->chunk, &meta->in); left > 0; left--) {
        struct pdb_str key = read_indexed(meta), value = read_indexed(meta);
        if (pdb_str_is(key, "name"))
            element.name = value;
        else if (pdb_str_is(key, "id"))
            element.id = value;
        else if (pdb_str_is(key, "class"))
            element.class_id = value;
        else if (pdb_str_is(key, "constantPool"))
            element.constant_pool = value;
        else if (pdb_str_is(key, "dimension"))
            element.dimension = value;
    }
    element.children = pdb_jfr_read_count(meta->chunk, &meta->in);
    return element;
}

static uint64_t parse_id(struct metadata *meta, struct pdb_str text)
{
    uint64_t id = 0;
    meta->in.failed |= text.len == 0 || text.len > 19;
    for (size_t i = 0; i < text.len && !meta->in.failed; i++) {
        meta->in.failed = text.ptr[i] < '0' || text.ptr[i] > '9';
        id = id * 10 + (uint64_t)(text.ptr[i] - '0');
    }
    return id;
}

static enum pdb_jfr_kind kind_of(struct pdb_str name)
{
    static const struct {
        const char *name;
        enum pdb_jfr_kind kind;
    } kinds[] = {{"boolean", PDB_JFR_BYTE},
                 {"byte", PDB_JFR_BYTE},
                 {"char", PDB_JFR_SHORT},
                 {"short", PDB_JFR_SHORT},
                 {"int", PDB_JFR_INT},
                 {"long", PDB_JFR_LONG},
                 {"float", PDB_JFR_FLOAT},
                 {"double", PDB_JFR_DOUBLE},
                 {"java.lang.String", PDB_JFR_STRING}};
    for (size_t i = 0; i < PDB_COUNT(kinds); i++)
        if (pdb_str_is(name, kinds[i].name))
            return kinds[i].kind;
    return PDB_JFR_RECORD;
}

static void add_field(struct metadata *meta, struct pdb_jfr_field field, uint64_t type_id)
{
    struct pdb_jfr_chunk *chunk = meta->chunk;
    struct pdb_jfr_type *type = &chunk->types.at[chunk->types.count - 1];
    PDB_PUSH(chunk->arena, type->fields, field);
    PDB_PUSH(chunk->arena, meta->field_type_ids, type_id);
    meta->in.failed |= type->fields.count > PDB_JFR_MAX_FIELDS;
}

static void add_type(struct metadata *meta, const struct element *element)
{
    struct pdb_jfr_chunk *chunk = meta->chunk;
    uint64_t id = parse_id(meta, element->id);
    enum pdb_jfr_kind kind = kind_of(element->name);
    *pdb_map_slot(chunk->arena, &chunk->type_by_id, id) = (uint32_t)chunk->types.count;
    PDB_PUSH(chunk->arena, chunk->types, (struct pdb_jfr_type){element->name, kind});
    if (kind != PDB_JFR_RECORD)
        add_field(meta, (struct pdb_jfr_field){0}, id);
}

/* Elements come in pre-order, so a field belongs to the class before it. */
static void read_elements(struct metadata *meta)
{
    for (size_t left = 1; left > 0 && !meta->in.failed; left--) {
        struct element element = read_element(meta);
        left += element.children;
        if (pdb_str_is(element.tag, "class")) {
            add_type(meta, &element);
        } else if (pdb_str_is(element.tag, "field") && meta->chunk->types.count) {
            struct pdb_jfr_field field = {element.name,
                                          .pooled = pdb_str_is(element.constant_pool, "true"),
                                          .array = pdb_str_is(element.dimension, "1")};
            add_field(meta, field, parse_id(meta, element.class_id));
        }
    }
}

static void link_fields(struct metadata *meta)
{
    struct pdb_jfr_chunk *chunk = meta->chunk;
    size_t next = 0;
    for (size_t t = 0; t < chunk->types.count; t++) {
        struct pdb_jfr_type *type = &chunk->types.at[t];
        if (type->kind == PDB_JFR_STRING)
            chunk->string_type = type;
        for (size_t f = 0; f < type->fields.count; f++) {
            uint32_t index = pdb_map_get(&chunk->type_by_id, meta->field_type_ids.at[next++]);
            type->fields.at[f].type = index == PDB_NONE ? NULL : &chunk->types.at[index];
        }
    }
}

enum pdb_status pdb_jfr_read_metadata(struct pdb_jfr_chunk *chunk, struct pdb_reader body,
                                      struct pdb_error *err)
{
    struct metadata meta = {chunk, body};
    for (int i = 0; i < 3; i++) /* its start, duration and id */
        pdb_jfr_read_long(chunk, &meta.in);
    for (size_t left = pdb_jfr_read_count(chunk, &meta.in); left > 0 && !meta.in.failed; left--) {
        struct pdb_jfr_value text = pdb_jfr_read_string(chunk, &meta.in);
        meta.in.failed |= text.form != PDB_JFR_TEXT;
        PDB_PUSH(chunk->arena, meta.strings, (struct pdb_str){text.bytes, text.number});
    }
    read_elements(&meta);
    if (meta.in.failed)
        return pdb_fail(err, PDB_BAD_INPUT, "its metadata is damaged");
    link_fields(&meta);
    return PDB_OK;
}
