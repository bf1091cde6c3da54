/* db/formats/pprof/decoder.h: the state of the pprof reader, private to its three files. */
#ifndef PDB_FORMATS_PPROF_DECODER_H
#define PDB_FORMATS_PPROF_DECODER_H

#include <inttypes.h>

#include "db/formats/pprof/pprof.h"

/* From ids to positions. They nearly always run 1, 2, 3, ..., which needs no table. */
struct id_index {
    size_t count, in_order;
    struct pdb_map others;
};

/* A location's frames, innermost first. */
struct frame_run {
    uint32_t first, count;
};

/* The varint fields of a small message, by number. */
struct numbers {
    uint64_t of[8];
};

struct mapping {
    struct pdb_str module, build_id;
    uint64_t start, limit, offset;
};

struct decoder {
    struct pdb_builder *builder;
    struct pdb_arena *scratch;
    struct pdb_str bytes;
    struct pdb_strs fields[PROFILE_FIELDS];
    uint64_t numbers[PROFILE_FIELDS];
    struct id_index mapping_ids, function_ids, location_ids;
    struct mapping *mappings;
    struct pdb_frame *functions;
    struct frame_run *locations;
    int64_t *scales;                  /* for each column, to nanoseconds */
    struct pdb_intern label_bytes;    /* samples' labels as encoded, */
    PDB_VEC(uint32_t) label_sets;     /* and the label set of each */
    struct pdb_strs labels;           /* of the present sample */
    struct pdb_labels decoded_labels; /* room for them */
    struct pdb_buf label_key;
    int64_t *values; /* of the present sample */
    struct pdb_str period_type, period_unit;
    int64_t period;
    struct pdb_strs comments;
    struct pdb_map seen_comments;
};

static inline bool read_numbers(struct pdb_str message, struct numbers *numbers)
{
    struct pdb_reader reader = pdb_reader_of(message);
    *numbers = (struct numbers){0};
    for (struct pdb_wire_field field; pdb_next_field(&reader, &field);)
        if (field.number < PDB_COUNT(numbers->of))
            numbers->of[field.number] = field.value;
    return !reader.failed;
}

static inline enum pdb_status malformed(struct pdb_error *err)
{
    return pdb_fail(err, PDB_BAD_INPUT, "its fields are malformed");
}

static inline enum pdb_status string_at(const struct decoder *d, uint64_t index,
                                        struct pdb_str *text, struct pdb_error *err)
{
    const struct pdb_strs *strings = &d->fields[PROFILE_STRING];
    *text = strings->at[index < strings->count ? index : 0];
    if (index >= strings->count)
        return pdb_fail(err, PDB_BAD_INPUT,
                        "it refers to string %" PRIu64 " of %zu; is the file cut off?", index,
                        strings->count);
    return PDB_OK;
}

static inline uint32_t position_of(const struct id_index *index, uint64_t id)
{
    return id - 1 < index->in_order ? (uint32_t)id - 1 : pdb_map_get(&index->others, id);
}

static inline enum pdb_status missing(const char *kind, uint64_t id, struct pdb_error *err)
{
    return pdb_fail(err, PDB_BAD_INPUT, "it refers to %s %" PRIu64 ", which the file lacks", kind,
                    id);
}

typedef enum pdb_status read_item(struct decoder *d, size_t index, struct pdb_str message,
                                  struct pdb_error *err);

static inline enum pdb_status read_each(struct decoder *d, unsigned field, const char *kind,
                                        read_item *read, struct pdb_error *err)
{
    const struct pdb_strs *items = &d->fields[field];
    for (size_t i = 0; i < items->count; i++)
        if (read(d, i, items->at[i], err) != PDB_OK)
            return pdb_error_prefix(err, "pprof %s %zu, at byte %td", kind, i + 1,
                                    items->at[i].ptr - d->bytes.ptr);
    return PDB_OK;
}

/* Mappings, functions and locations, once the strings are kept. */
enum pdb_status pdb_pprof_read_code(struct decoder *d, struct pdb_error *err);
/* Once the types and the code are read. */
enum pdb_status pdb_pprof_read_samples(struct decoder *d, struct pdb_error *err);

#endif
