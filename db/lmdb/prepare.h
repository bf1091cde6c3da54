/* db/lmdb/prepare.h: what pdb_prepare() hands to the writer. */
#ifndef PDB_LMDB_PREPARE_H
#define PDB_LMDB_PREPARE_H

#include "db/base/hash.h"
#include "db/lmdb/read.h"

struct pdb_prepared_samples {
    const struct pdb_profile *profile;
    struct pdb_series series; /* without its id */
    struct pdb_measure *measures;
    uint64_t digest;
    uint64_t chain;              /* of a snapshot: pdb_chain_term() */
    struct pdb_hash128 *symbols; /* by frame */
    struct pdb_hash128 *stacks;  /* by sample; PDB_EMPTY_STACK for one that is not needed */
    uint32_t *label_sets;        /* by sample, into `sets` */
    PDB_VEC(struct pdb_labels) sets;
};

/* A stack is known by its hash, which is built up from the root one frame at a time. The writer
 * can so find a stack's node, or that of any prefix, without walking the tree. */
#define PDB_EMPTY_STACK ((struct pdb_hash128){0})

/* `scratch` is overwritten. */
struct pdb_hash128 pdb_hash_symbol(struct pdb_buf *scratch, const struct pdb_frame *frame);

static inline struct pdb_hash128 pdb_hash_frame(struct pdb_hash128 symbol, int32_t line,
                                                bool inlined)
{
    uint64_t place = pdb_mix((uint64_t)(uint32_t)line << 1 | inlined);
    return (struct pdb_hash128){symbol.low ^ place, symbol.high + place};
}

static inline struct pdb_hash128 pdb_hash_call(struct pdb_hash128 stack, struct pdb_hash128 frame)
{
    return (struct pdb_hash128){pdb_mix(stack.low + frame.low), pdb_mix(stack.high ^ frame.high)};
}

#endif
