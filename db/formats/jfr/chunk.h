/* db/formats/jfr/chunk.h: one chunk of a flight recording, as events with named fields.
 *
 * A chunk describes its own types, so no id or layout is fixed here. It has a header, then events;
 * one event is the metadata, and others hold the constant pools that fields refer to by key. */
#ifndef PDB_FORMATS_JFR_CHUNK_H
#define PDB_FORMATS_JFR_CHUNK_H

#include "db/base/bytes.h"
#include "db/base/hash.h"

#define PDB_JFR_MAGIC PDB_STR("FLR\0")

enum { PDB_JFR_MAX_FIELDS = 256 };

enum pdb_jfr_kind {
    PDB_JFR_RECORD,
    PDB_JFR_BYTE,
    PDB_JFR_SHORT,
    PDB_JFR_INT,
    PDB_JFR_LONG,
    PDB_JFR_FLOAT,
    PDB_JFR_DOUBLE,
    PDB_JFR_STRING,
};

struct pdb_jfr_field {
    struct pdb_str name;
    const struct pdb_jfr_type *type; /* NULL if the metadata lacks it */
    bool pooled, array;
};

struct pdb_jfr_type {
    struct pdb_str name;
    enum pdb_jfr_kind kind;
    /* Any kind but a record has one field, of itself, so that it too can be read as a record. */
    PDB_VEC(struct pdb_jfr_field) fields;
    struct pdb_map pool; /* from a key to its first value in the chunk's `constants` */
};

struct pdb_jfr_value {
    enum { PDB_JFR_NUMBER, PDB_JFR_TEXT, PDB_JFR_KEY, PDB_JFR_ARRAY } form;
    uint64_t number; /* or the length of the text or array, or the key */
    union {
        const char *bytes;               /* of the text, or the array's first item */
        const struct pdb_jfr_type *pool; /* that the key belongs to */
    };
};

/* Zeroed is null, and every field of null is null, empty or 0. */
struct pdb_jfr_record {
    const struct pdb_jfr_type *type;
    const struct pdb_jfr_value *values; /* one for each field */
};

struct pdb_jfr_chunk {
    struct pdb_arena *arena;
    struct pdb_str bytes;
    int64_t time, duration, ticks_per_second;
    bool compressed; /* integers are varints */
    bool live;       /* still being written: its size reaches only to the last flush */
    PDB_VEC(struct pdb_jfr_type) types;
    struct pdb_map type_by_id;
    const struct pdb_jfr_type *string_type;
    PDB_VEC(struct pdb_jfr_value) constants;
};

struct pdb_jfr_event {
    size_t offset, end; /* in the chunk */
    uint64_t type_id;
    uint32_t type; /* in the chunk's `types`, or PDB_NONE */
    struct pdb_reader body;
};

/* chunk.c */

/* Reads the header, metadata and pools of the chunk that starts `bytes`, and checks that its events
 * follow one another to its end. `chunk->bytes.len` leads to the next chunk. */
enum pdb_status pdb_jfr_open(struct pdb_arena *arena, struct pdb_str bytes,
                             struct pdb_jfr_chunk *chunk, struct pdb_error *err);
/* Whether `bytes` start with a chunk whose writer has yet to say where its parts are. */
bool pdb_jfr_is_unfinished(struct pdb_str bytes);
/* Steps to the next event; start with a zeroed one. False after the last. */
bool pdb_jfr_next(const struct pdb_jfr_chunk *chunk, struct pdb_jfr_event *event);

/* metadata.c: fills in the chunk's types from the body of a metadata event. */
enum pdb_status pdb_jfr_read_metadata(struct pdb_jfr_chunk *chunk, struct pdb_reader body,
                                      struct pdb_error *err);

/* values.c: on bad bytes these set `in->failed`. */

uint64_t pdb_jfr_read_long(const struct pdb_jfr_chunk *chunk, struct pdb_reader *in);
uint32_t pdb_jfr_read_int(const struct pdb_jfr_chunk *chunk, struct pdb_reader *in);
/* Of items that take a byte or more, so no more than the bytes left. */
size_t pdb_jfr_read_count(const struct pdb_jfr_chunk *chunk, struct pdb_reader *in);
struct pdb_jfr_value pdb_jfr_read_string(const struct pdb_jfr_chunk *chunk, struct pdb_reader *in);
/* `values` has room for the type's fields, and backs the result. */
struct pdb_jfr_record pdb_jfr_read_record(const struct pdb_jfr_chunk *chunk, struct pdb_reader *in,
                                          const struct pdb_jfr_type *type,
                                          struct pdb_jfr_value *values);

/* A field's integer, or its key. */
int64_t pdb_jfr_number(struct pdb_jfr_record record, const char *field);
/* The constant that a field refers to. */
struct pdb_jfr_record pdb_jfr_constant(const struct pdb_jfr_chunk *chunk,
                                       struct pdb_jfr_record record, const char *field);
/* Tells a constant from the others in its chunk, in 32 bits where its key needs 64. */
uint32_t pdb_jfr_constant_id(const struct pdb_jfr_chunk *chunk, struct pdb_jfr_record constant);
/* A field's string, seen through constants that only wrap one, such as a Symbol. */
struct pdb_str pdb_jfr_text(const struct pdb_jfr_chunk *chunk, struct pdb_jfr_record record,
                            const char *field);
/* How many records an array field holds, with their type and where to read them. */
size_t pdb_jfr_array(const struct pdb_jfr_chunk *chunk, struct pdb_jfr_record record,
                     const char *field, const struct pdb_jfr_type **type, struct pdb_reader *items);

#endif
