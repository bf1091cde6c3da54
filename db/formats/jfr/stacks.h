/* db/formats/jfr/stacks.h: the stack traces of one chunk, as samples of a profile. */
#ifndef PDB_FORMATS_JFR_STACKS_H
#define PDB_FORMATS_JFR_STACKS_H

#include "db/formats/common/builder.h"
#include "db/formats/jfr/chunk.h"

/* Start with `chunk`, `builder` and `name.arena`. Each frame and trace is worked out once, when
 * first used. */
struct pdb_jfr_stacks {
    const struct pdb_jfr_chunk *chunk;
    struct pdb_builder *builder;

    /* Private. */
    struct pdb_map frame_by_place, trace_by_constant, sample_by_trace;
    PDB_VEC(uint32_t) traces; /* each is its depth, then its frames, root first */
    struct pdb_buf name;
    size_t name_bytes;
};

/* The sample with these labels and the stack of `trace`, a StackTrace constant or null. */
enum pdb_status pdb_jfr_sample(struct pdb_jfr_stacks *stacks, struct pdb_jfr_record trace,
                               uint32_t label_set, uint32_t *sample, struct pdb_error *err);

#endif
