/* db/text/json.h: JSON text to a tree in an arena.
 *
 * Every call that takes a value accepts NULL, and a value of the wrong kind, so look-ups chain:
 * pdb_json_string(pdb_json_get(pdb_json_get(root, "frame"), "name")). */
#ifndef PDB_TEXT_JSON_H
#define PDB_TEXT_JSON_H

#include "db/base/str.h"

enum pdb_json_kind {
    PDB_JSON_NULL,
    PDB_JSON_FALSE,
    PDB_JSON_TRUE,
    PDB_JSON_NUMBER,
    PDB_JSON_STRING,
    PDB_JSON_ARRAY,
    PDB_JSON_OBJECT,
};

struct pdb_json {
    enum pdb_json_kind kind;
    uint32_t count; /* bytes of text, items or members */
    union {
        const char *text; /* a string, decoded, or a number as written; not terminated */
        const struct pdb_json *items;
        const struct pdb_json_member *members; /* in the order written */
    };
};

struct pdb_json_member {
    struct pdb_json key, value;
};

/* The tree points into `text`. Strings need not be valid UTF-8. Fails with PDB_BAD_INPUT, or
 * PDB_LIMIT where more than `max_depth` arrays and objects are open; both give line and column. */
enum pdb_status pdb_json_parse(struct pdb_arena *arena, struct pdb_str text, size_t max_depth,
                               const struct pdb_json **out, struct pdb_error *err);

static inline bool pdb_json_is(const struct pdb_json *value, enum pdb_json_kind kind)
{
    return value && value->kind == kind;
}

/* The member's value; NULL if it is missing or null. Of a repeated key, the last counts. */
const struct pdb_json *pdb_json_get(const struct pdb_json *object, const char *key);
/* How many `items` an array has; 0 for anything else. */
size_t pdb_json_length(const struct pdb_json *array);
/* A string, or a number as written; empty for anything else. */
struct pdb_str pdb_json_string(const struct pdb_json *value);

/* These read a number, or a string that holds one. They are false, leaving `*out` alone, for
 * anything else and for a result that does not fit. */

/* The number times ten to the `exponent`, worked out in decimal and rounded half away from zero. */
bool pdb_json_scaled(const struct pdb_json *value, int exponent, int64_t *out);
/* A whole number, however it is written: 1200, 1200.0, 1.2e3. */
bool pdb_json_integer(const struct pdb_json *value, int64_t *out);

#endif
