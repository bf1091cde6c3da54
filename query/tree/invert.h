/* query/tree/invert.h: turns stacks upside down. They part early and seldom meet again, so the
 * tree grows many times over, unless only its heavy part is wanted. */
#ifndef PDB_QUERY_TREE_INVERT_H
#define PDB_QUERY_TREE_INVERT_H

#include "query/tree/stored_trees.h"

struct pdb_inversion {
    struct pdb_calls calls; /* no siblings have the same frame */
    uint32_t *nodes;        /* by upright node: where its samples are now, or PDB_NONE */
    size_t left_out;        /* nodes */
};

/* `weights` is by node, and negative for one with no samples. An inverted node whose stacks weigh
 * under `least` together gets no children, and takes their samples. Frames are below `frames`. */
struct pdb_inversion pdb_invert(struct pdb_arena *arena, const struct pdb_calls *calls,
                                size_t frames, const float *weights, double least);

/* The dataset inverted, but for `*left_out` nodes that cannot be among the `wanted` heaviest. A
 * node's weight is its larger share of a side. */
struct pdb_dataset pdb_invert_heaviest(struct pdb_arena *arena, const struct pdb_dataset *dataset,
                                       size_t wanted, size_t *left_out);

#endif
