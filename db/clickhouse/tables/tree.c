#include "db/clickhouse/tables/tree.h"

#include "db/model/function.h"

struct ch_tree *ch_tree_new(struct pdb_arena *arena, struct ch_view *view)
{
    struct pdb_arena *own = pdb_arena_child(arena);
    struct ch_tree *tree = PDB_NEW(own, struct ch_tree);
    *tree = (struct ch_tree){own, view->trees.count};
    PDB_PUSH(own, tree->nodes, (struct pdb_node){0});
    PDB_PUSH(view->call.arena, view->trees, tree);
    return tree;
}

struct pdb_paths ch_tree_paths(struct pdb_arena *arena, struct pdb_arena *names,
                               const struct ch_tree *tree, bool *marked)
{
    struct pdb_paths paths = {tree->nodes.count, tree->symbols.count};
    size_t count = 0;
    for (size_t id = tree->nodes.count; --id > 0;) {
        marked[tree->nodes.at[id].parent] |= marked[id];
        count += marked[id];
    }
    bool *filled = PDB_ARRAY(arena, bool, paths.symbol_count);
    paths.ids = PDB_RAW_ARRAY(arena, uint32_t, count + 1);
    paths.nodes = PDB_RAW_ARRAY(arena, struct pdb_node, count + 1);
    paths.symbols = PDB_ARRAY(arena, struct pdb_frame, paths.symbol_count);
    for (uint32_t id = 1; id < tree->nodes.count; id++) {
        if (!marked[id])
            continue;
        uint32_t symbol = tree->nodes.at[id].symbol;
        paths.ids[paths.count] = id;
        paths.nodes[paths.count++] = tree->nodes.at[id];
        if (filled[symbol])
            continue;
        filled[symbol] = true;
        struct pdb_frame frame = tree->symbols.at[symbol];
        paths.symbols[symbol] = names ? pdb_frame_copy(names, frame) : frame;
        paths.has_offsets |= paths.symbols[symbol].offset != 0;
    }
    return paths;
}
