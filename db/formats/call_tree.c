#include "db/formats/call_tree.h"

uint32_t pdb_call_tree_add(struct pdb_call_tree *tree, uint32_t parent, uint32_t frame)
{
    PDB_PUSH(tree->scratch, tree->nodes, (struct pdb_call_node){parent, frame, PDB_NONE});
    return (uint32_t)tree->nodes.count - 1;
}

static enum pdb_status spell_out(struct pdb_call_tree *tree, uint32_t leaf, struct pdb_error *err)
{
    size_t steps = 0;
    tree->stack.count = 0;
    for (uint32_t at = leaf; at != PDB_NONE; at = tree->nodes.at[at].parent) {
        if (++steps > tree->nodes.count)
            return pdb_fail(err, PDB_BAD_INPUT, "its callers form a cycle");
        if (tree->nodes.at[at].frame != PDB_NONE)
            PDB_PUSH(tree->scratch, tree->stack, tree->nodes.at[at].frame);
    }
    /* The builder's own count leaves out stacks that repeat, which take as long to walk. */
    tree->walked += steps;
    if (tree->walked > tree->builder->limits.size / sizeof(uint32_t))
        return pdb_past_size(tree->builder->limits.size, err);
    uint32_t *frames = tree->stack.at;
    for (size_t i = 0, depth = tree->stack.count; i < depth / 2; i++) {
        uint32_t inner = frames[i];
        frames[i] = frames[depth - 1 - i];
        frames[depth - 1 - i] = inner;
    }
    return pdb_builder_sample(tree->builder, frames, tree->stack.count, tree->label_set,
                              &tree->nodes.at[leaf].sample, err);
}

enum pdb_status pdb_call_tree_sample(struct pdb_call_tree *tree, uint32_t node, uint32_t *sample,
                                     struct pdb_error *err)
{
    if (tree->nodes.at[node].sample == PDB_NONE)
        PDB_TRY(spell_out(tree, node, err));
    *sample = tree->nodes.at[node].sample;
    return PDB_OK;
}
