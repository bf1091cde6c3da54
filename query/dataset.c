#include "query/dataset.h"

bool *pdb_outermost(struct pdb_arena *arena, const struct pdb_tree *tree,
                    struct pdb_grouping grouping)
{
    bool *outermost = PDB_ARRAY(arena, bool, tree->count);
    uint32_t *covered_until = PDB_ARRAY(arena, uint32_t, grouping.count);
    for (size_t node = 0; node < tree->count; node++) {
        uint32_t key = grouping.keys[node];
        if (key == PDB_NONE)
            continue;
        outermost[node] = node >= covered_until[key];
        covered_until[key] = PDB_MAX(covered_until[key], tree->end[node]);
    }
    return outermost;
}

int64_t *pdb_subtree_sums(struct pdb_arena *arena, const struct pdb_tree *tree, const int64_t *self)
{
    int64_t *sums = pdb_copy(arena, self, tree->count, sizeof *self);
    for (size_t node = tree->count - 1; node > 0; node--)
        sums[tree->parent[node]] += sums[node];
    return sums;
}

int64_t *pdb_sum_by_key(struct pdb_arena *arena, const struct pdb_tree *tree,
                        struct pdb_grouping grouping, const int64_t *values, const bool *only)
{
    int64_t *sums = PDB_ARRAY(arena, int64_t, grouping.count);
    for (size_t node = 0; node < tree->count; node++)
        if (grouping.keys[node] != PDB_NONE)
            sums[grouping.keys[node]] += !only || only[node] ? values[node] : 0;
    return sums;
}
