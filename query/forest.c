#include "query/forest.h"

#include <inttypes.h>

#include "query/names.h"

static void add_call(struct pdb_arena *arena, struct pdb_calls *calls, uint32_t parent,
                     uint32_t frame)
{
    PDB_PUSH(arena, calls->parent, parent);
    PDB_PUSH(arena, calls->frame, frame);
}

void pdb_calls_begin(struct pdb_call_builder *builder, size_t nodes)
{
    PDB_RESERVE(builder->arena, builder->calls.parent, nodes);
    PDB_RESERVE(builder->arena, builder->calls.frame, nodes);
    PDB_RESERVE(builder->arena, builder->first_child, nodes);
    add_call(builder->arena, &builder->calls, PDB_NONE, PDB_NONE);
    PDB_PUSH(builder->arena, builder->first_child, PDB_NONE);
}

uint32_t pdb_calls_child(struct pdb_call_builder *builder, uint32_t parent, uint32_t frame)
{
    uint32_t *child = &builder->first_child.at[parent];
    if (*child != PDB_NONE && builder->calls.frame.at[*child] != frame)
        child =
            pdb_map_slot(builder->arena, &builder->later_children, (uint64_t)parent << 32 | frame);
    if (*child != PDB_NONE)
        return *child;
    if (builder->first_child.count >= PDB_NONE)
        pdb_out_of_memory();
    uint32_t node = *child = (uint32_t)builder->first_child.count;
    add_call(builder->arena, &builder->calls, parent, frame);
    PDB_PUSH(builder->arena, builder->first_child, PDB_NONE);
    return node;
}

/* An unsymbolized frame is shown as its module, as pprof does; its address differs between runs. */
static struct pdb_str display_name(const struct pdb_forest *forest, const struct pdb_frame *frame)
{
    if (frame->name.len)
        return forest->raw_names ? frame->name : pdb_clean_name(forest->arena, frame->name);
    struct pdb_buf buf = {.arena = forest->arena};
    struct pdb_str module =
        frame->module.len ? pdb_str_basename(frame->module) : PDB_STR("unknown");
    pdb_buf_printf(&buf, pdb_str_starts(module, "[") ? "%.*s" : "[%.*s]", PDB_FMT(module));
    if (forest->raw_names && frame->address)
        pdb_buf_printf(&buf, " 0x%" PRIx64, frame->address);
    return pdb_buf_view(&buf);
}

static uint32_t add_frame(struct pdb_forest *forest, struct pdb_frame frame, uint32_t function)
{
    PDB_PUSH(forest->arena, forest->frames, frame);
    PDB_PUSH(forest->arena, forest->functions, function);
    return (uint32_t)forest->frames.count - 1;
}

/* `plain` has a frame without line for each symbol, or 0 before its first use; `lined` the rest. */
static uint32_t frame_of(struct pdb_forest *forest, const struct pdb_paths *paths,
                         struct pdb_node node, uint32_t *plain, struct pdb_map *lined)
{
    struct pdb_frame frame;
    if (!plain[node.symbol]) {
        frame = paths->symbols[node.symbol];
        uint32_t function = pdb_intern(forest->arena, &forest->names, display_name(forest, &frame));
        plain[node.symbol] = add_frame(forest, frame, function) + 1;
    }
    uint32_t id = plain[node.symbol] - 1;
    if (!forest->with_lines)
        return id;
    uint64_t key = ((uint64_t)node.symbol << 1 | node.inlined) << 32 | (uint32_t)node.line;
    uint32_t *slot = pdb_map_slot(forest->arena, lined, key);
    if (*slot == PDB_NONE) {
        frame = forest->frames.at[id];
        frame.line = node.line;
        frame.inlined = node.inlined;
        *slot = add_frame(forest, frame, forest->functions.at[id]);
    }
    return *slot;
}

uint32_t *pdb_forest_add(struct pdb_forest *forest, const struct pdb_paths *paths)
{
    struct pdb_calls *calls = &forest->calls;
    uint32_t *nodes = PDB_RAW_ARRAY(forest->arena, uint32_t, paths->node_count);
    uint32_t *plain = PDB_ARRAY(forest->arena, uint32_t, paths->symbol_count);
    struct pdb_map lined = {0};
    if (calls->parent.count + paths->count >= PDB_NONE)
        pdb_out_of_memory();
    PDB_RESERVE(forest->arena, calls->parent, paths->count + 1);
    PDB_RESERVE(forest->arena, calls->frame, paths->count + 1);
    if (!calls->parent.count)
        add_call(forest->arena, calls, PDB_NONE, PDB_NONE);
    nodes[0] = 0;
    for (size_t i = 0; i < paths->count; i++) {
        struct pdb_node node = paths->nodes[i];
        nodes[paths->ids[i]] = (uint32_t)calls->parent.count;
        add_call(forest->arena, calls, nodes[node.parent],
                 frame_of(forest, paths, node, plain, &lined));
    }
    return nodes;
}

/* Gives each node's place in pre-order. */
static uint32_t *lay_out(struct pdb_arena *arena, struct pdb_arena *scratch,
                         const struct pdb_calls *calls, struct pdb_tree *tree)
{
    size_t count = calls->parent.count;
    const uint32_t *parent = calls->parent.at;
    uint32_t *below = PDB_ARRAY(scratch, uint32_t, count); /* descendants */
    uint32_t *place = PDB_RAW_ARRAY(scratch, uint32_t, count);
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
    return place;
}

struct pdb_folding pdb_fold(struct pdb_arena *arena, const struct pdb_calls *calls,
                            const uint32_t *functions)
{
    size_t count = PDB_MAX(calls->parent.count, 1);
    struct pdb_call_builder builder = {.arena = pdb_arena_child(arena)};
    struct pdb_folding folding = {.nodes = PDB_RAW_ARRAY(arena, uint32_t, count)};
    uint32_t *nodes = folding.nodes;
    pdb_calls_begin(&builder, count);
    pdb_map_reserve(builder.arena, &builder.later_children, PDB_MIN(count / 4, 1 << 20));
    nodes[0] = 0;
    for (size_t node = 1; node < count; node++) {
        uint32_t parent = nodes[calls->parent.at[node]];
        uint32_t function = functions[calls->frame.at[node]];
        nodes[node] = function == PDB_NONE ? parent : pdb_calls_child(&builder, parent, function);
    }
    const uint32_t *place = lay_out(arena, builder.arena, &builder.calls, &folding.tree);
    for (size_t node = 0; node < count; node++)
        nodes[node] = place[nodes[node]];
    pdb_arena_free(builder.arena);
    return folding;
}

struct pdb_folding pdb_fold_functions(const struct pdb_forest *forest)
{
    struct pdb_folding folding = pdb_fold(forest->arena, &forest->calls, forest->functions.at);
    folding.tree.functions = forest->names.keys.count;
    folding.tree.frames = PDB_ARRAY(forest->arena, struct pdb_frame, folding.tree.functions);
    for (size_t i = 0; i < folding.tree.functions; i++)
        folding.tree.frames[i].name = forest->names.keys.at[i];
    return folding;
}
