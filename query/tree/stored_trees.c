#include "query/tree/stored_trees.h"

#include "query/tree/names/names.h"

static uint32_t add_frame(struct pdb_stored_trees *stored, struct pdb_frame frame,
                          uint32_t function)
{
    PDB_PUSH(stored->arena, stored->frames, frame);
    PDB_PUSH(stored->arena, stored->functions, function);
    return (uint32_t)stored->frames.count - 1;
}

/* `plain` has a frame without line for each symbol, as a root and not, or 0 before its first use;
 * `lined` the rest. */
static uint32_t frame_of(struct pdb_stored_trees *stored, const struct pdb_paths *paths,
                         struct pdb_node node, uint32_t *plain, struct pdb_map *lined)
{
    struct pdb_frame frame;
    plain += 2 * (size_t)node.symbol + !node.parent;
    if (!*plain) {
        frame = paths->symbols[node.symbol];
        uint32_t spelling = pdb_functions_add(stored->namer, &frame, !node.parent);
        *plain = add_frame(stored, frame, spelling) + 1;
    }
    uint32_t id = *plain - 1;
    if (!stored->with_lines)
        return id;
    uint64_t key = ((uint64_t)id << 1 | node.inlined) << 32 | (uint32_t)node.line;
    uint32_t *slot = pdb_map_slot(stored->arena, lined, key);
    if (*slot == PDB_NONE) {
        frame = stored->frames.at[id];
        frame.line = node.line ? node.line : frame.line;
        frame.inlined = node.inlined;
        *slot = add_frame(stored, frame, stored->functions.at[id]);
    }
    return *slot;
}

void pdb_stored_trees_add(struct pdb_stored_trees *stored, const struct pdb_paths *paths)
{
    struct pdb_calls *calls = &stored->calls;
    struct pdb_arena *scratch = pdb_arena_child(stored->arena);
    uint32_t *nodes = PDB_RAW_ARRAY(scratch, uint32_t, paths->node_count); /* by id */
    uint32_t *plain = PDB_ARRAY(scratch, uint32_t, 2 * paths->symbol_count);
    struct pdb_map lined = {0};
    if (!stored->namer)
        stored->namer = pdb_functions_new(pdb_arena_child(stored->arena), stored->raw_names);
    PDB_RESERVE(stored->arena, calls->parent, paths->count + 1);
    PDB_RESERVE(stored->arena, calls->frame, paths->count + 1);
    uint32_t *parents = calls->parent.at, *frames = calls->frame.at;
    uint32_t count = (uint32_t)PDB_MAX(calls->parent.count, 1);
    parents[0] = frames[0] = PDB_NONE;
    nodes[0] = 0;
    for (size_t i = 0; i < paths->count; i++, count++) {
        struct pdb_node node = paths->nodes[i];
        nodes[paths->ids[i]] = count;
        parents[count] = nodes[node.parent];
        frames[count] = frame_of(stored, paths, node, plain, &lined);
    }
    calls->parent.count = calls->frame.count = count;
    pdb_arena_free(scratch);
}

void pdb_stored_trees_mark(const struct pdb_stored_trees *stored, bool *sampled, size_t side,
                           uint8_t *sides)
{
    for (size_t node = stored->calls.parent.count; node-- > 1;) {
        sampled[stored->calls.parent.at[node]] |= sampled[node];
        sides[stored->functions.at[stored->calls.frame.at[node]]] |= sampled[node] << side;
    }
}

void pdb_stored_trees_name(struct pdb_stored_trees *stored, bool lone)
{
    if (!stored->namer)
        return;
    const uint32_t *ids = pdb_functions_settle(stored->namer, lone, stored->arena, &stored->names);
    for (size_t i = 0; i < stored->functions.count; i++)
        stored->functions.at[i] = ids[stored->functions.at[i]];
}

bool pdb_stored_trees_hides(const struct pdb_stored_trees *stored, uint32_t function)
{
    return !stored->raw_names && function < stored->names.keys.count &&
           pdb_is_self_marker(stored->names.keys.at[function]);
}

/* Gives each node's place in pre-order. */
static void lay_out(struct pdb_arena *arena, const struct pdb_calls *calls, struct pdb_tree *tree,
                    uint32_t *place)
{
    size_t count = calls->parent.count;
    const uint32_t *parent = calls->parent.at;
    uint32_t *below = PDB_ARRAY(arena, uint32_t, count); /* descendants */
    *tree = (struct pdb_tree){count, PDB_RAW_ARRAY(arena, uint32_t, count),
                              PDB_RAW_ARRAY(arena, uint32_t, count),
                              PDB_RAW_ARRAY(arena, uint32_t, count)};
    for (size_t node = count - 1; node > 0; node--)
        below[parent[node]] += below[node] + 1;

    uint32_t *next = below; /* once a node is placed: where its next child goes */
    tree->parent[0] = tree->function[0] = PDB_NONE;
    tree->end[0] = (uint32_t)count;
    place[0] = 0;
    next[0] = 1;
    for (size_t node = 1; node < count; node++) {
        uint32_t at = place[node] = next[parent[node]];
        tree->end[at] = next[parent[node]] = at + below[node] + 1;
        tree->parent[at] = place[parent[node]];
        tree->function[at] = calls->frame.at[node];
        next[node] = at + 1;
    }
    pdb_resize(arena, below, count, 0, sizeof *below);
}

/* By node: a hash of the functions on its path. */
static uint32_t *hash_paths(struct pdb_arena *arena, const struct pdb_calls *calls,
                            const uint32_t *functions, size_t spare)
{
    uint32_t *hashes = PDB_ARRAY(arena, uint32_t, calls->parent.count + spare);
    for (size_t node = 1; node < calls->parent.count; node++) {
        uint32_t above = hashes[calls->parent.at[node]],
                 function = functions[calls->frame.at[node]];
        hashes[node] =
            function == PDB_NONE ? above : (uint32_t)pdb_mix((uint64_t)above << 32 | ~function);
    }
    return hashes;
}

/* Gives the calls with equal siblings merged, and where each node went. The hashes are known ahead,
 * so their slots are fetched early, and no lookup waits for the one before. */
static struct pdb_calls merge_siblings(struct pdb_arena *arena, const struct pdb_calls *calls,
                                       const uint32_t *functions, uint32_t *nodes)
{
    enum { AHEAD = 16 };
    size_t count = calls->parent.count, mask = 3;
    while (mask < 2 * count)
        mask = 2 * mask + 1;
    const uint32_t *hashes = hash_paths(arena, calls, functions, AHEAD);
    uint32_t *slots = PDB_ARRAY(arena, uint32_t, mask + 1); /* 0, the root, means empty */
    uint32_t *parents = PDB_RAW_ARRAY(arena, uint32_t, count + 1);
    uint32_t *frames = PDB_RAW_ARRAY(arena, uint32_t, count + 1), merged = 1;
    nodes[0] = 0;
    for (size_t node = 1; node < count; node++) {
        uint32_t parent = nodes[calls->parent.at[node]],
                 function = functions[calls->frame.at[node]];
        size_t at = hashes[node] & mask;
        __builtin_prefetch(&slots[hashes[node + AHEAD] & mask]);
        if (function == PDB_NONE) {
            nodes[node] = parent;
            continue;
        }
        while (slots[at] && (frames[slots[at]] != function || parents[slots[at]] != parent))
            at = (at + 1) & mask;
        if (!slots[at]) {
            parents[merged] = parent;
            frames[merged] = function;
            slots[at] = merged++;
        }
        nodes[node] = slots[at];
    }
    return (struct pdb_calls){{parents, merged}, {frames, merged}};
}

struct pdb_folding pdb_fold(struct pdb_arena *arena, const struct pdb_calls *calls,
                            const uint32_t *functions)
{
    size_t count = PDB_MAX(calls->parent.count, 1);
    struct pdb_folding folding = {.nodes = PDB_RAW_ARRAY(arena, uint32_t, count)};
    struct pdb_arena *scratch = pdb_arena_child(arena);
    struct pdb_calls merged = merge_siblings(scratch, calls, functions, folding.nodes);
    uint32_t *place = PDB_RAW_ARRAY(scratch, uint32_t, merged.parent.count);
    lay_out(arena, &merged, &folding.tree, place);
    for (size_t node = 0; node < count; node++)
        folding.nodes[node] = place[folding.nodes[node]];
    pdb_arena_free(scratch);
    return folding;
}

struct pdb_folding pdb_fold_distinct(struct pdb_arena *arena, const struct pdb_calls *calls,
                                     const uint32_t *functions)
{
    struct pdb_folding folding = {.nodes = PDB_RAW_ARRAY(arena, uint32_t, calls->parent.count)};
    lay_out(arena, calls, &folding.tree, folding.nodes);
    for (size_t node = 1; functions && node < folding.tree.count; node++)
        folding.tree.function[node] = functions[folding.tree.function[node]];
    return folding;
}

struct pdb_folding pdb_fold_functions(const struct pdb_stored_trees *stored)
{
    uint32_t *functions = PDB_RAW_ARRAY(stored->arena, uint32_t, stored->functions.count);
    for (size_t i = 0; i < stored->functions.count; i++)
        functions[i] = pdb_stored_trees_hides(stored, stored->functions.at[i])
                           ? PDB_NONE
                           : stored->functions.at[i];
    struct pdb_folding folding = pdb_fold(stored->arena, &stored->calls, functions);
    folding.tree.functions = stored->names.keys.count;
    folding.tree.frames = PDB_ARRAY(stored->arena, struct pdb_frame, folding.tree.functions);
    for (size_t i = 0; i < folding.tree.functions; i++)
        folding.tree.frames[i].name = stored->names.keys.at[i];
    return folding;
}
