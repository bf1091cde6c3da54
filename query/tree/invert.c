#include "query/tree/invert.h"

/* A stack that is being read from its leaf up. */
struct climber {
    uint32_t at;   /* the node to read next */
    uint32_t next; /* the leaf of another in its group, or 0 */
};

/* Stacks that agree so far. */
struct group {
    uint32_t first, frame; /* a leaf, and the frame that they read last */
    uint32_t parent;       /* in the inverted tree; PDB_NONE if that is left out */
    double weight;
};

struct inverter {
    struct pdb_arena *arena, *scratch;
    const struct pdb_calls *calls;
    const float *weights;
    struct climber *climbers; /* by leaf */
    uint32_t *depths;
    size_t *group_of; /* by frame: its place in `waiting`, if it is of the group in hand */
    PDB_VEC(struct group) waiting;
    struct pdb_inversion out;
};

static uint32_t add_call(struct inverter *inverter, uint32_t parent, uint32_t frame)
{
    struct pdb_calls *calls = &inverter->out.calls;
    if (calls->parent.count >= PDB_NONE)
        pdb_out_of_memory();
    PDB_PUSH(inverter->arena, calls->parent, parent);
    PDB_PUSH(inverter->arena, calls->frame, frame);
    return (uint32_t)calls->parent.count - 1;
}

/* Each stack reads one more frame, and joins the others that have read the same. */
static void split(struct inverter *inverter, uint32_t first, uint32_t parent)
{
    size_t start = inverter->waiting.count;
    for (uint32_t leaf = first, next; leaf; leaf = next) {
        struct climber *climber = &inverter->climbers[leaf];
        next = climber->next;
        pdb_tick(8);
        if (!climber->at)
            continue;
        uint32_t frame = inverter->calls->frame.at[climber->at];
        size_t *place = &inverter->group_of[frame];
        if (*place < start || *place >= inverter->waiting.count ||
            inverter->waiting.at[*place].frame != frame) {
            *place = inverter->waiting.count;
            PDB_PUSH(inverter->scratch, inverter->waiting, (struct group){0, frame, parent});
        }
        struct group *group = &inverter->waiting.at[*place];
        *climber = (struct climber){inverter->calls->parent.at[climber->at], group->first};
        group->first = leaf;
        group->weight += inverter->weights[leaf];
    }
}

static void take(struct inverter *inverter, struct group group, double least)
{
    const struct climber *climbers = inverter->climbers;
    uint32_t node = PDB_NONE;
    if (group.parent == PDB_NONE)
        inverter->out.left_out++;
    else
        node = add_call(inverter, group.parent, group.frame);
    for (uint32_t leaf = group.first; leaf && node != PDB_NONE; leaf = climbers[leaf].next)
        inverter->out.nodes[leaf] = node;
    node = group.weight < least ? PDB_NONE : node;
    if (node == PDB_NONE && !climbers[group.first].next)
        inverter->out.left_out += inverter->depths[climbers[group.first].at];
    else
        split(inverter, group.first, node);
}

struct pdb_inversion pdb_invert(struct pdb_arena *arena, const struct pdb_calls *calls,
                                size_t frames, const float *weights, double least)
{
    size_t count = calls->parent.count;
    struct pdb_arena *scratch = pdb_arena_child(arena);
    struct inverter inverter = {
        arena,
        scratch,
        calls,
        weights,
        PDB_RAW_ARRAY(scratch, struct climber, count),
        PDB_ARRAY(scratch, uint32_t, count),
        PDB_ARRAY(scratch, size_t, frames),
        .out.nodes = PDB_RAW_ARRAY(arena, uint32_t, count),
    };
    uint32_t first = 0;
    inverter.out.nodes[0] = add_call(&inverter, PDB_NONE, PDB_NONE);
    for (uint32_t node = 1; node < count; node++) {
        inverter.out.nodes[node] = PDB_NONE;
        inverter.depths[node] = inverter.depths[calls->parent.at[node]] + 1;
        inverter.climbers[node] = (struct climber){node, first};
        first = weights[node] < 0 ? first : node;
    }
    split(&inverter, first, 0);
    while (inverter.waiting.count)
        take(&inverter, inverter.waiting.at[--inverter.waiting.count], least);
    pdb_arena_free(scratch);
    return inverter.out;
}

static bool has_signs(const struct pdb_dataset *dataset)
{
    bool any = false;
    for (size_t i = 0; i < dataset->slices.count; i++)
        any |= dataset->slices.at[i].entries.zigzag || dataset->slices.at[i].entries.multiplier < 0;
    return any;
}

static float *weigh_leaves(struct pdb_arena *arena, const struct pdb_dataset *dataset)
{
    size_t count = dataset->tree.count;
    float *weights = PDB_RAW_ARRAY(arena, float, count);
    for (size_t node = 0; node < count; node++)
        weights[node] = -1;
    for (size_t side = 0; side < PDB_SIDES && dataset->self[side]; side++) {
        const int64_t *self = dataset->self[side];
        int64_t total = 0;
        for (size_t node = 0; node < count; node++)
            total += self[node];
        for (size_t node = 0; node < count; node++)
            if (self[node])
                weights[node] = PDB_MAX(weights[node], (float)self[node] / (float)total);
    }
    return weights;
}

/* A weight that `wanted` stacks reach, and so as many inverted nodes; or 0. Positive floats sort as
 * their bits do, and the top ones come near enough. */
static double weight_reached(struct pdb_arena *arena, const float *weights, size_t count,
                             size_t wanted)
{
    enum { SHIFT = 20, CLASSES = 1 << (32 - SHIFT) };
    size_t *counts = PDB_ARRAY(arena, size_t, CLASSES), reached = 0;
    uint32_t bits = CLASSES / 2;
    float weight;
    for (size_t node = 1; node < count; node++) {
        uint32_t own;
        memcpy(&own, &weights[node], sizeof own);
        counts[own >> SHIFT]++;
    }
    while (bits > 0 && reached < wanted)
        reached += counts[--bits];
    bits <<= SHIFT;
    memcpy(&weight, &bits, sizeof weight);
    return weight * 0.999; /* beyond any rounding */
}

struct pdb_dataset pdb_invert_heaviest(struct pdb_arena *arena, const struct pdb_dataset *dataset,
                                       size_t wanted, size_t *left_out)
{
    const struct pdb_tree *tree = &dataset->tree;
    struct pdb_arena *scratch = pdb_arena_child(arena);
    struct pdb_calls calls = {{tree->parent, tree->count}, {tree->function, tree->count}};
    /* Where values can cancel, any node may have samples, and no sum shows what is below it. */
    const float *weights = has_signs(dataset) ? PDB_ARRAY(scratch, float, tree->count)
                                              : weigh_leaves(scratch, dataset);
    struct pdb_inversion inversion =
        pdb_invert(scratch, &calls, tree->functions, weights,
                   weight_reached(scratch, weights, tree->count, wanted));
    struct pdb_folding folding = pdb_fold_distinct(arena, &inversion.calls, NULL);
    uint32_t *moved = inversion.nodes;
    for (size_t node = 0; node < tree->count; node++)
        moved[node] = moved[node] == PDB_NONE ? PDB_NONE : folding.nodes[moved[node]];

    struct pdb_dataset out = *dataset;
    uint32_t *nodes = PDB_RAW_ARRAY(arena, uint32_t, out.slots.count);
    out.tree = folding.tree;
    out.tree.functions = tree->functions;
    out.tree.frames = tree->frames;
    for (size_t i = 0; i < out.slots.count; i++)
        nodes[i] = out.slots.nodes[i] == PDB_NONE ? PDB_NONE : moved[out.slots.nodes[i]];
    out.slots.nodes = nodes;
    for (size_t side = 0; side < PDB_SIDES && dataset->self[side]; side++)
        out.self[side] = pdb_sum_by_key(arena, tree, (struct pdb_grouping){moved, out.tree.count},
                                        dataset->self[side]);
    *left_out = inversion.left_out;
    pdb_arena_free(scratch);
    return out;
}
