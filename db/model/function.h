/* db/model/function.h: a frame as stores keep it: the function, which builds share, and its place
 * in the source, which they do not. */
#ifndef PDB_MODEL_FUNCTION_H
#define PDB_MODEL_FUNCTION_H

#include "db/base/bytes.h"
#include "db/model/id.h"

/* The frame without its line, start line and inlining. */
static inline struct pdb_frame pdb_function_of(struct pdb_frame frame)
{
    frame.line = frame.start_line = 0;
    frame.inlined = false;
    return frame;
}

/* With strings of its own. */
struct pdb_frame pdb_frame_copy(struct pdb_arena *arena, struct pdb_frame frame);

static inline bool pdb_has_place(const struct pdb_frame *frame)
{
    return frame->line || frame->start_line || frame->inlined;
}

/* As pdb_put_symbol(), and with any build id and offset. What is read borrows from `in`. */
void pdb_put_function(struct pdb_buf *buf, const struct pdb_frame *frame);
struct pdb_frame pdb_read_function(struct pdb_reader *in);
/* Of those bytes. `scratch` is overwritten. */
struct pdb_hash128 pdb_hash_function(struct pdb_buf *scratch, const struct pdb_frame *frame);

/* Stands for a whole frame. For one with no start line, build id or offset, it is id.h's hash. */
static inline struct pdb_hash128 pdb_hash_place(struct pdb_hash128 function, int32_t line,
                                                int32_t start_line, bool inlined)
{
    struct pdb_hash128 hash = pdb_hash_frame(function, line, inlined);
    hash.low += pdb_mix((uint32_t)start_line);
    return hash;
}

#endif
