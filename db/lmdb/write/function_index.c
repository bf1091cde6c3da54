#include "db/lmdb/write/function_index.h"

#include "db/lmdb/kv/long_value.h"

static uint64_t key_of(uint32_t parent, uint32_t symbol)
{
    return (uint64_t)parent << 32 | symbol;
}

static uint32_t add_symbol(struct pdb_function_index *index, struct pdb_hash128 hash)
{
    PDB_PUSH(index->arena, index->hashes, hash);
    return pdb_index_add(index->arena, &index->symbols, hash);
}

static uint32_t symbol_of(struct pdb_growth *growth, uint32_t frame)
{
    if (!growth->symbols)
        growth->symbols =
            PDB_ARRAY(growth->arena, uint32_t, growth->samples->profile->frames.count);
    if (growth->symbols[frame])
        return growth->symbols[frame] - 1;
    uint32_t id = pdb_index_find(&growth->index->symbols, growth->samples->functions[frame]);
    if (id == PDB_NONE) {
        PDB_PUSH(growth->arena, growth->new_symbols, frame);
        id = add_symbol(growth->index, growth->samples->functions[frame]);
    }
    growth->symbols[frame] = id + 1;
    return id;
}

uint32_t pdb_grow_call(struct pdb_growth *growth, uint32_t parent, uint32_t frame)
{
    struct pdb_function_index *index = growth->index;
    uint32_t symbol = symbol_of(growth, frame);
    uint32_t *node = pdb_map_slot(index->arena, &index->children, key_of(parent, symbol));
    if (*node != PDB_NONE)
        return *node;
    if (index->calls.count >= INT32_MAX)
        pdb_raise(PDB_LIMIT, "one service has over 2 billion call paths");
    *node = (uint32_t)index->calls.count;
    PDB_PUSH(index->arena, index->calls, (struct pdb_call){parent, symbol});
    return *node;
}

uint32_t pdb_find_call(const struct pdb_growth *growth, uint32_t parent, uint32_t frame)
{
    uint32_t symbol = pdb_index_find(&growth->index->symbols, growth->samples->functions[frame]);
    return pdb_map_get(&growth->index->children, key_of(parent, symbol));
}

/* Neighbouring samples mostly start alike, and what they share is not looked up again. */
uint32_t *pdb_grow_stacks(struct pdb_growth *growth)
{
    const struct pdb_profile *profile = growth->samples->profile;
    uint32_t *nodes = PDB_ARRAY(growth->arena, uint32_t, profile->samples.count);
    PDB_VEC(uint32_t) path = {0}; /* the nodes of the sample before, from where it starts */
    const uint32_t *before = NULL;
    for (size_t i = 0; i < profile->samples.count; i++) {
        struct pdb_sample sample = profile->samples.at[i];
        const uint32_t *stack = profile->stacks.at + sample.start;
        uint32_t top = sample.above ? nodes[sample.above - 1] : 0, level = 0;
        if (!(growth->samples->stacks[i].low | growth->samples->stacks[i].high))
            continue;
        if (path.count && path.at[0] == top)
            while (level < PDB_MIN(sample.depth, path.count - 1) && stack[level] == before[level])
                level++;
        PDB_RESERVE(growth->arena, path, sample.depth + 1);
        for (path.at[0] = top; level < sample.depth; level++)
            path.at[level + 1] = pdb_grow_call(growth, path.at[level], stack[level]);
        path.count = sample.depth + 1;
        nodes[i] = path.at[sample.depth];
        before = stack;
    }
    return nodes;
}

static enum pdb_status load_symbols(struct pdb_txn *txn, const struct pdb_partition *partition,
                                    struct pdb_function_index *index, struct pdb_error *err)
{
    struct pdb_frame block[PDB_BLOCK_SYMBOLS];
    struct pdb_arena *scratch = pdb_arena_child(index->arena), *strings = pdb_arena_child(scratch);
    struct pdb_buf buf = {.arena = scratch};
    pdb_index_reserve(index->arena, &index->symbols, partition->symbols);
    PDB_RESERVE(index->arena, index->hashes, partition->symbols);
    for (size_t id = 0; id < partition->symbols; id++) {
        if (id % PDB_BLOCK_SYMBOLS == 0) {
            pdb_arena_reset(strings);
            PDB_TRY(pdb_symbol_block(strings, txn, partition, id / PDB_BLOCK_SYMBOLS, block, err));
        }
        add_symbol(index, pdb_hash_function(&buf, &block[id % PDB_BLOCK_SYMBOLS]));
    }
    pdb_arena_free(scratch);
    return PDB_OK;
}

/* A profile's own tree, to look for in the stored one. */
struct pattern {
    struct pdb_function_index own;
    uint32_t *symbols;    /* by stored symbol: its own, or PDB_NONE */
    uint8_t *found;       /* a bit for each stored node that it has */
    struct pdb_map nodes; /* from those to its own */
};

static struct pattern pattern_of(struct pdb_arena *arena,
                                 const struct pdb_prepared_samples *samples,
                                 const struct pdb_function_index *stored)
{
    struct pattern pattern = {{arena},
                              PDB_RAW_ARRAY(arena, uint32_t, stored->hashes.count),
                              PDB_ARRAY(arena, uint8_t, stored->calls.count / 8 + 1)};
    pdb_index_reserve(arena, &pattern.own.symbols, samples->profile->frames.count);
    pdb_map_reserve(arena, &pattern.own.children, 8 * samples->profile->samples.count);
    PDB_PUSH(arena, pattern.own.calls, (struct pdb_call){0});
    pdb_grow_stacks(&(struct pdb_growth){arena, &pattern.own, samples});
    for (size_t id = 0; id < stored->hashes.count; id++)
        pattern.symbols[id] = pdb_index_find(&pattern.own.symbols, stored->hashes.at[id]);
    pdb_map_reserve(arena, &pattern.nodes, pattern.own.calls.count);
    *pdb_map_slot(arena, &pattern.nodes, 0) = 0;
    pattern.found[0] = 1;
    return pattern;
}

static bool has_node(struct pattern *pattern, uint32_t id, struct pdb_node node)
{
    if (!(pattern->found[node.parent / 8] >> node.parent % 8 & 1) ||
        pattern->symbols[node.symbol] == PDB_NONE)
        return false;
    uint32_t parent = pdb_map_get(&pattern->nodes, node.parent);
    uint32_t own =
        pdb_map_get(&pattern->own.children, key_of(parent, pattern->symbols[node.symbol]));
    if (own == PDB_NONE)
        return false;
    *pdb_map_slot(pattern->own.arena, &pattern->nodes, id) = own;
    pattern->found[id / 8] |= 1 << id % 8;
    return true;
}

enum pdb_status pdb_index_functions(struct pdb_arena *arena, struct pdb_txn *txn,
                                    const struct pdb_partition *partition,
                                    const struct pdb_prepared_samples *only,
                                    struct pdb_function_index *out, struct pdb_error *err)
{
    struct pdb_arena *scratch = pdb_arena_child(arena);
    *out = (struct pdb_function_index){arena};
    PDB_TRY(load_symbols(txn, partition, out, err));
    /* With room to grow, or the first new node would copy them all. */
    PDB_RESERVE(arena, out->calls, partition->nodes + partition->nodes / 8);
    out->calls.count = partition->nodes;
    out->calls.at[0] = (struct pdb_call){0};
    struct pattern pattern = only ? pattern_of(scratch, only, out) : (struct pattern){0};
    pdb_map_reserve(arena, &out->children, only ? pattern.own.calls.count : partition->nodes);
    for (size_t first = 0; first < partition->nodes; first += PDB_BLOCK_NODES) {
        const char *block;
        uint32_t end = (uint32_t)PDB_MIN(first + PDB_BLOCK_NODES, partition->nodes);
        PDB_TRY(pdb_node_block(txn, partition, first / PDB_BLOCK_NODES, &block, err));
        for (uint32_t id = first ? (uint32_t)first : 1; id < end; id++) {
            struct pdb_node node = pdb_node_in(block, id - first);
            bool is_function = !node.line && !node.inlined; /* format 1 wrote others too */
            if (only && !(is_function && has_node(&pattern, id, node)))
                continue;
            out->calls.at[id] = (struct pdb_call){node.parent, node.symbol};
            if (is_function)
                *pdb_map_slot(arena, &out->children, key_of(node.parent, node.symbol)) = id;
        }
    }
    pdb_arena_free(scratch);
    return PDB_OK;
}

static void put_item(struct pdb_buf *buf, const struct pdb_growth *growth, bool symbol, size_t id)
{
    const struct pdb_function_index *index = growth->index;
    if (!symbol) {
        pdb_put_node(buf,
                     (struct pdb_node){index->calls.at[id].parent, index->calls.at[id].symbol});
        return;
    }
    uint32_t frame = growth->new_symbols.at[id + growth->new_symbols.count - index->hashes.count];
    struct pdb_frame function = pdb_function_of(growth->samples->profile->frames.at[frame]);
    pdb_put_function(buf, &function);
}

/* Tops up the last block, then starts new ones, until `*count` has reached `end`. */
static enum pdb_status store_items(struct pdb_txn *txn, const struct pdb_growth *growth,
                                   enum pdb_table table, uint32_t partition, size_t *count,
                                   size_t end, struct pdb_error *err)
{
    struct pdb_buf block = {.arena = growth->arena};
    bool symbols = table == PDB_TABLE_SYMBOLS; /* a block of nodes always fits in a page */
    size_t per_block = symbols ? PDB_BLOCK_SYMBOLS : PDB_BLOCK_NODES;
    while (*count < end) {
        struct pdb_key key = pdb_block_key(partition, *count / per_block);
        struct pdb_str old = {0};
        if (*count % per_block)
            PDB_TRY(symbols ? pdb_long_value_get(block.arena, txn, table, key, &old, err)
                            : pdb_get(txn, table, key, &old, err));
        block.len = 0;
        pdb_buf_str(&block, old);
        do
            put_item(&block, growth, symbols, (*count)++);
        while (*count < end && *count % per_block);
        PDB_TRY(
            (symbols ? pdb_long_value_put : pdb_put)(txn, table, key, pdb_buf_view(&block), err));
    }
    return PDB_OK;
}

enum pdb_status pdb_store_growth(struct pdb_txn *txn, const struct pdb_growth *growth,
                                 struct pdb_partition *partition, struct pdb_error *err)
{
    PDB_TRY(store_items(txn, growth, PDB_TABLE_SYMBOLS, partition->id, &partition->symbols,
                        growth->index->hashes.count, err));
    return store_items(txn, growth, PDB_TABLE_NODES, partition->id, &partition->nodes,
                       growth->index->calls.count, err);
}
