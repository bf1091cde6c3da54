/* db/formats/otlp/dictionary.h: the tables that a request's profiles share, with every reference
 * within them followed. Each has an item 0, which stands for none. */
#ifndef PDB_FORMATS_OTLP_DICTIONARY_H
#define PDB_FORMATS_OTLP_DICTIONARY_H

#include "db/formats/otlp/message.h"
#include "db/model/profile.h"

struct otlp_mapping {
    struct pdb_str module, build_id;
    uint64_t start, limit, offset;
};

struct otlp_run {
    size_t first, count;
};

struct otlp_location {
    struct otlp_run frames; /* innermost first */
    size_t mapping;
};

struct otlp_link {
    struct pdb_str trace, span; /* in hex; or empty */
};

struct otlp_dictionary {
    struct pdb_arena *arena;
    struct pdb_strs strings;
    PDB_VEC(struct pdb_label) attributes; /* a list, a map or bytes has an empty value */
    PDB_VEC(struct otlp_mapping) mappings;
    PDB_VEC(struct pdb_frame) functions, frames;
    PDB_VEC(struct otlp_location) locations;
    PDB_VEC(struct otlp_run) stacks; /* of `stack_locations`, leaf first */
    PDB_VEC(uint32_t) stack_locations;
    PDB_VEC(struct otlp_link) links;
};

/* It borrows from `bytes`. */
enum pdb_status otlp_read_dictionary(struct pdb_arena *arena, struct pdb_str bytes,
                                     struct otlp_dictionary *out, struct pdb_error *err);

/* Each fails with PDB_BAD_INPUT for an index past its table. */
enum pdb_status otlp_check_index(uint64_t index, size_t count, const char *noun,
                                 struct pdb_error *err);
enum pdb_status otlp_string(const struct otlp_dictionary *dictionary, uint64_t index,
                            struct pdb_str *out, struct pdb_error *err);
/* An AnyValue as text. */
enum pdb_status otlp_value(const struct otlp_dictionary *dictionary, struct pdb_str bytes,
                           struct pdb_str *out, struct pdb_error *err);

#endif
