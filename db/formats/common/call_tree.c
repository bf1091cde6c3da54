/* Whole stacks take the square of a tree's depth. So every STRIDE levels there is a sample, if only
 * of zeros, and the samples below it go on from there. */
#include "db/formats/common/call_tree.h"

enum { STRIDE = 64 };

uint32_t pdb_call_tree_add(struct pdb_call_tree *tree, uint32_t parent, uint32_t frame)
{
    PDB_PUSH(tree->scratch, tree->nodes,
             (struct pdb_call_node){parent, frame, .sample = PDB_NONE, .depth = PDB_NONE});
    return (uint32_t)tree->nodes.count - 1;
}

/* For a node that is placed and has a frame. */
static enum pdb_status spell_out(struct pdb_call_tree *tree, struct pdb_call_node *node,
                                 struct pdb_error *err)
{
    struct pdb_profile *profile = &tree->builder->profile;
    if (node->sample != PDB_NONE)
        return PDB_OK;
    uint32_t frames[STRIDE], count = (node->depth - 1) % STRIDE + 1;
    const struct pdb_call_node *at = node;
    for (uint32_t level = count; level-- > 0; at = level ? &tree->nodes.at[at->parent] : at)
        frames[level] = at->frame;
    if (count == node->depth)
        return pdb_builder_sample(tree->builder, frames, count, tree->label_set, &node->sample,
                                  err);
    size_t start = profile->stacks.count;
    for (uint32_t level = 0; level < count; level++)
        PDB_PUSH(tree->builder->arena, profile->stacks, frames[level]);
    PDB_TRY(pdb_builder_append(tree->builder, start, tree->label_set, &node->sample, err));
    profile->samples.at[node->sample].above = tree->nodes.at[at->parent].sample + 1;
    profile->has_chains = true;
    return PDB_OK;
}

/* Its parent is placed. From now on that is the nearest caller with a frame. */
static enum pdb_status place(struct pdb_call_tree *tree, struct pdb_call_node *node,
                             struct pdb_error *err)
{
    if (node->parent != PDB_NONE && tree->nodes.at[node->parent].frame == PDB_NONE)
        node->parent = tree->nodes.at[node->parent].parent;
    struct pdb_call_node *caller = node->parent == PDB_NONE ? NULL : &tree->nodes.at[node->parent];
    node->depth = (caller ? caller->depth : 0) + (node->frame != PDB_NONE);
    if (node->depth > tree->builder->limits.depth)
        return pdb_past_depth(tree->builder->limits.depth, err);
    return caller && caller->depth % STRIDE == 0 ? spell_out(tree, caller, err) : PDB_OK;
}

static enum pdb_status place_path(struct pdb_call_tree *tree, uint32_t leaf, struct pdb_error *err)
{
    struct pdb_call_node *nodes = tree->nodes.at;
    tree->path.count = 0;
    for (uint32_t at = leaf; at != PDB_NONE && nodes[at].depth == PDB_NONE; at = nodes[at].parent) {
        if (tree->path.count == tree->nodes.count)
            return pdb_fail(err, PDB_BAD_INPUT, "its callers form a cycle");
        PDB_PUSH(tree->scratch, tree->path, at);
    }
    while (tree->path.count)
        PDB_TRY(place(tree, &nodes[tree->path.at[--tree->path.count]], err));
    return PDB_OK;
}

enum pdb_status pdb_call_tree_sample(struct pdb_call_tree *tree, uint32_t node, uint32_t *sample,
                                     struct pdb_error *err)
{
    PDB_TRY(place_path(tree, node, err));
    if (tree->nodes.at[node].frame == PDB_NONE)
        node = tree->nodes.at[node].parent;
    if (node == PDB_NONE)
        return pdb_builder_sample(tree->builder, NULL, 0, tree->label_set, sample, err);
    PDB_TRY(spell_out(tree, &tree->nodes.at[node], err));
    *sample = tree->nodes.at[node].sample;
    return PDB_OK;
}
