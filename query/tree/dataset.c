#include "query/tree/dataset.h"

uint32_t *pdb_by_slot(struct pdb_arena *arena, const struct pdb_dataset *dataset,
                      const uint32_t *of_node, uint32_t dropped)
{
    const struct pdb_slots slots = dataset->slots;
    uint32_t *keys = PDB_RAW_ARRAY(arena, uint32_t, slots.bound);
    for (size_t i = 0; i < slots.count; i++) {
        uint32_t node = slots.nodes[i];
        keys[slots.ids[i]] = node == PDB_NONE ? dropped : of_node ? of_node[node] : node;
    }
    return keys;
}

void pdb_add_slice(const struct pdb_slice *slice, const uint32_t *key_of_slot, int64_t *sums)
{
    struct pdb_chunks chunks;
    size_t slot = slice->first_slot, count;
    for (pdb_chunks_start(&chunks, &slice->entries); (count = pdb_next_chunk(&chunks));) {
        const uint64_t *steps = chunks.steps;
        const int64_t *values = chunks.values;
        pdb_fetch_chunk(&chunks, count, key_of_slot + slot, sizeof *key_of_slot);
        for (size_t i = 0; i < count; i++)
            sums[key_of_slot[slot += steps[i]]] += values[i];
    }
}

struct running {
    int64_t sums[PDB_SIDES]; /* over the nodes before this one */
};

/* In pre-order a subtree is a run of nodes, so its sum is the difference of two running sums. It
 * counts unless it lies inside the last run that counted for the same key. */
struct pdb_cost *pdb_costs_by_key(struct pdb_arena *arena, const struct pdb_tree *tree,
                                  int64_t *const *self, struct pdb_grouping grouping)
{
    struct pdb_cost *costs = PDB_ARRAY(arena, struct pdb_cost, grouping.count);
    struct pdb_arena *scratch = pdb_arena_child(arena);
    uint32_t *counted_until = PDB_ARRAY(scratch, uint32_t, grouping.count);
    struct running *before = PDB_RAW_ARRAY(scratch, struct running, tree->count + 1);
    uint32_t *costly = PDB_RAW_ARRAY(scratch, uint32_t, tree->count + 1); /* nodes before */
    const int64_t *baseline = self[PDB_BASELINE], *new = self[PDB_NEW] ? self[PDB_NEW] : baseline;
    const uint32_t *ends = tree->end, count = (uint32_t)tree->count;
    struct running sum = before[0] = (struct running){{0}};
    costly[0] = 0;
    for (uint32_t node = 0, seen = 0; node < count; node++) {
        before[node + 1] = sum =
            (struct running){{sum.sums[0] + baseline[node], sum.sums[1] + new[node]}};
        costly[node + 1] = seen += (baseline[node] | new[node]) != 0;
    }
    /* Few nodes may have a key, or any cost in one stratum. They are listed with no branch. */
    uint32_t *listed = PDB_RAW_ARRAY(scratch, uint32_t, count + 1), *last = listed;
    for (uint32_t node = 0; node < count; node++) {
        *last = node;
        last += (grouping.keys[node] != PDB_NONE) & (costly[ends[node]] != costly[node]);
    }
    for (; listed < last; listed++) {
        uint32_t node = *listed, key = grouping.keys[node];
        uint32_t from = PDB_MAX(node, counted_until[key]), to = PDB_MAX(from, ends[node]);
        counted_until[key] = to;
        struct pdb_cost cost = costs[key];
        for (size_t side = 0; side < PDB_SIDES; side++) {
            cost.self[side] += before[node + 1].sums[side] - before[node].sums[side];
            cost.total[side] += before[to].sums[side] - before[from].sums[side];
        }
        costs[key] = cost;
    }
    pdb_arena_free(scratch);
    return costs;
}

int64_t *pdb_subtree_sums(struct pdb_arena *arena, const struct pdb_tree *tree, const int64_t *self)
{
    int64_t *sums = pdb_copy(arena, self, tree->count, sizeof *self);
    for (size_t node = tree->count - 1; node > 0; node--)
        sums[tree->parent[node]] += sums[node];
    return sums;
}

int64_t *pdb_sum_by_key(struct pdb_arena *arena, const struct pdb_tree *tree,
                        struct pdb_grouping grouping, const int64_t *values)
{
    int64_t *sums = PDB_ARRAY(arena, int64_t, grouping.count);
    for (size_t node = 0; node < tree->count; node++)
        if (grouping.keys[node] != PDB_NONE)
            sums[grouping.keys[node]] += values[node];
    return sums;
}
