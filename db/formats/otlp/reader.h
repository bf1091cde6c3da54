/* db/formats/otlp/reader.h: what the parts of the OTLP reader share. */
#ifndef PDB_FORMATS_OTLP_READER_H
#define PDB_FORMATS_OTLP_READER_H

#include "db/base/hash.h"
#include "db/formats/common/options.h"
#include "db/formats/otlp/dictionary.h"

struct otlp_reader {
    struct pdb_arena *arena; /* for the profiles */
    struct pdb_limits limits;
    struct otlp_dictionary dictionary;
    /* Many samples can share one long stack or name, so a small request can stand for endless
     * work. A step is a frame of a stack, or 16 bytes of a string. */
    uint64_t steps_left;
    const char *too_large; /* what is raised past that */
    bool is_current;       /* it has shown what only protocol 1.10 and later have */
    const char *sign;      /* of protocol 1.9, once a sample has shown one */
};

/* What the profiles of one resource share. */
struct otlp_resource {
    struct pdb_labels labels;
    struct pdb_intern types; /* the names of theirs */
};

static inline void otlp_spend(struct otlp_reader *reader, size_t steps, size_t bytes)
{
    if (__builtin_sub_overflow(reader->steps_left, steps + bytes / 16, &reader->steps_left))
        pdb_raise(PDB_LIMIT, reader->too_large);
}

/* labels.c */

enum pdb_status otlp_resource_labels(struct pdb_arena *scratch, struct otlp_reader *reader,
                                     struct pdb_str resource, struct pdb_labels *out,
                                     struct pdb_error *err);
/* A profile's own attributes, under its resource's. They borrow nothing. */
enum pdb_status otlp_profile_labels(struct pdb_arena *scratch, struct otlp_reader *reader,
                                    const struct otlp_resource *resource, struct pdb_str profile,
                                    struct pdb_labels *out, struct pdb_error *err);
/* The label for a sample's attribute; empty if it has none. */
struct pdb_str otlp_sample_label(struct pdb_str key);

/* profile.c */

enum pdb_status otlp_read_profile(struct pdb_arena *scratch, struct otlp_reader *reader,
                                  const struct otlp_resource *resource, struct pdb_str bytes,
                                  struct pdb_profile *out, struct pdb_error *err);

#endif
