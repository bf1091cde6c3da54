/* db/formats/common/call_tree.h: for formats that give stacks as nodes of a tree. */
#ifndef PDB_FORMATS_COMMON_CALL_TREE_H
#define PDB_FORMATS_COMMON_CALL_TREE_H

#include "db/formats/common/builder.h"

struct pdb_call_node {
    uint32_t parent;        /* PDB_NONE for a root */
    uint32_t frame;         /* PDB_NONE for a node that stands for no frame */
    uint32_t sample, depth; /* private; PDB_NONE until needed */
};

/* Start as `{builder, scratch}`. Parents may be set in any order, up to the first sample.
 * Time and memory are linear in the nodes, however deep. */
struct pdb_call_tree {
    struct pdb_builder *builder;
    struct pdb_arena *scratch;
    uint32_t label_set; /* of its samples */
    PDB_VEC(struct pdb_call_node) nodes;

    /* Private. */
    PDB_VEC(uint32_t) path;
};

/* Gives the new node's index. */
uint32_t pdb_call_tree_add(struct pdb_call_tree *tree, uint32_t parent, uint32_t frame);
/* The sample whose stack ends at `node`. A cycle above it is PDB_BAD_INPUT. */
enum pdb_status pdb_call_tree_sample(struct pdb_call_tree *tree, uint32_t node, uint32_t *sample,
                                     struct pdb_error *err);

#endif
