#include "query/tree/symbolize.h"

#include "db/model/function.h"
#include "db/symbols/wanted.h"

struct naming {
    struct pdb_arena *arena, *lasting;
    struct pdb_paths *paths;
    struct pdb_wanted wanted;
    PDB_VEC(struct pdb_frame) symbols; /* the stored ones, then those that were found */
    struct pdb_intern found;
    struct pdb_buf key;
    struct pdb_map runs;            /* by stored symbol: where its nodes start in `nodes` */
    PDB_VEC(struct pdb_node) nodes; /* the `parent` of a run's first is its length */
};

/* Many addresses are in one function, which is then named once. */
static struct pdb_node node_of(struct naming *naming, struct pdb_frame frame, struct pdb_str module)
{
    struct pdb_node node = {.line = frame.line, .inlined = frame.inlined};
    frame.module = module;
    frame.line = 0;
    frame.inlined = false;
    naming->key.len = 0;
    pdb_put_function(&naming->key, &frame);
    node.symbol = (uint32_t)naming->paths->symbol_count +
                  pdb_intern(naming->arena, &naming->found, pdb_buf_view(&naming->key));
    if (node.symbol == naming->symbols.count) {
        frame.name = pdb_str_copy(naming->lasting, frame.name);
        frame.file = pdb_str_copy(naming->lasting, frame.file);
        PDB_PUSH(naming->arena, naming->symbols, frame);
    }
    return node;
}

static void add_run(struct naming *naming, uint32_t symbol, struct pdb_inlining frames)
{
    size_t first = naming->nodes.count;
    struct pdb_str module = naming->paths->symbols[symbol].module;
    *pdb_map_slot(naming->arena, &naming->runs, symbol) = (uint32_t)first;
    for (size_t i = 0; i < frames.count; i++)
        PDB_PUSH(naming->arena, naming->nodes, node_of(naming, frames.at[i], module));
    naming->nodes.at[first].parent = (uint32_t)frames.count;
}

static enum pdb_status name_build(struct naming *naming, struct pdb_arena *scratch,
                                  struct pdb_snapshot *const *snapshots, size_t build,
                                  struct pdb_error *err)
{
    const struct pdb_wanted_build *wanted = &naming->wanted.builds.at[build];
    struct pdb_symbol_table table = {0};
    for (size_t side = 0; side < PDB_SIDES && snapshots[side]; side++) {
        struct pdb_symbol_table own;
        if (side && snapshots[side] == snapshots[0])
            break;
        PDB_TRY(snapshots[side]->ops->symbols(scratch, snapshots[side],
                                              naming->wanted.ids.keys.at[build], &own, err));
        if (!table.build_id.len)
            table = own;
        else if (own.build_id.len)
            pdb_symbols_merge(&table, &own);
    }
    if (!table.build_id.len)
        return PDB_OK;
    struct pdb_inlining *frames =
        PDB_RAW_ARRAY(scratch, struct pdb_inlining, wanted->offsets.count);
    if (pdb_symbols_look_up(scratch, &table, &wanted->offsets, frames, err) != PDB_OK)
        return pdb_error_prefix(err, "the symbols of build %.*s", PDB_FMT(table.build_id));
    for (size_t i = 0; i < wanted->offsets.count; i++)
        if (frames[i].count)
            add_run(naming, wanted->askers.at[i], frames[i]);
    return PDB_OK;
}

/* Numbers the nodes afresh from 1. Gives, by old id, the new one that takes its samples. */
static uint32_t *expand_nodes(struct naming *naming)
{
    struct pdb_paths *paths = naming->paths;
    uint32_t *ids = PDB_ARRAY(naming->arena, uint32_t, paths->node_count);
    PDB_VEC(struct pdb_node) nodes = {0};
    for (size_t i = 0; i < paths->count; i++) {
        uint32_t run = pdb_map_get(&naming->runs, paths->nodes[i].symbol);
        const struct pdb_node *from = run == PDB_NONE ? &paths->nodes[i] : &naming->nodes.at[run];
        uint32_t parent = ids[paths->nodes[i].parent];
        for (size_t k = 0, count = run == PDB_NONE ? 1 : from->parent; k < count; k++) {
            PDB_PUSH(naming->arena, nodes,
                     (struct pdb_node){parent, from[k].symbol, from[k].line, from[k].inlined});
            parent = (uint32_t)nodes.count;
        }
        ids[paths->ids[i]] = parent;
    }
    *paths = (struct pdb_paths){.node_count = nodes.count + 1,
                                .symbol_count = naming->symbols.count,
                                .count = nodes.count,
                                .ids = PDB_RAW_ARRAY(naming->arena, uint32_t, nodes.count),
                                .nodes = nodes.at,
                                .symbols = naming->symbols.at};
    for (uint32_t i = 0; i < paths->count; i++)
        paths->ids[i] = i + 1;
    return ids;
}

/* The new ids rise as the old ones did, so the entries stay in order. */
static void move_entries(struct naming *naming, const uint32_t *ids, struct pdb_sparse *vector)
{
    struct pdb_arena *scratch = pdb_arena_child(naming->arena);
    uint32_t *old = PDB_RAW_ARRAY(scratch, uint32_t, vector->count);
    uint64_t *new = PDB_RAW_ARRAY(scratch, uint64_t, vector->count);
    int64_t *values = PDB_RAW_ARRAY(scratch, int64_t, vector->count);
    pdb_sparse_unpack(vector, old, values);
    for (size_t i = 0; i < vector->count; i++)
        new[i] = ids[old[i]];
    *vector = pdb_sparse_pack(naming->lasting, new, values, vector->count, 1);
    pdb_arena_free(scratch);
}

enum pdb_status pdb_symbolize(struct pdb_arena *arena, struct pdb_arena *lasting,
                              struct pdb_snapshot *const snapshots[PDB_SIDES],
                              struct pdb_sums *sums, struct pdb_paths *paths, struct pdb_error *err)
{
    struct naming naming = {arena, lasting, paths, .key.arena = arena};
    if (!paths->has_offsets)
        return PDB_OK;
    bool *met = PDB_ARRAY(arena, bool, paths->symbol_count);
    for (size_t i = 0; i < paths->count; i++) {
        uint32_t symbol = paths->nodes[i].symbol;
        if (!met[symbol] && pdb_wants_symbols(&paths->symbols[symbol]))
            pdb_want(arena, &naming.wanted, &paths->symbols[symbol], symbol);
        met[symbol] = true;
    }
    naming.symbols.at =
        pdb_copy(arena, paths->symbols, paths->symbol_count, sizeof *paths->symbols);
    naming.symbols.count = naming.symbols.capacity = paths->symbol_count;
    struct pdb_arena *scratch = pdb_arena_child(arena);
    for (size_t build = 0; build < naming.wanted.builds.count; build++) {
        PDB_TRY(name_build(&naming, scratch, snapshots, build, err));
        pdb_arena_reset(scratch);
    }
    if (!naming.nodes.count)
        return PDB_OK;
    const uint32_t *ids = expand_nodes(&naming);
    for (size_t i = 0; i < sums->count; i++)
        move_entries(&naming, ids, &sums->at[i].vector);
    return PDB_OK;
}
