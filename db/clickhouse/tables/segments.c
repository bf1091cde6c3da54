#include "db/clickhouse/tables/segments.h"

#include <inttypes.h>

#include "db/model/function.h"

struct ch_segment {
    uint64_t id, base; /* the base is 0 for the first */
    int64_t day;
    uint64_t service;
    size_t nodes; /* of the tree up to its end */
    struct pdb_str body;
    struct ch_tree *tree; /* one that has it, once that is built */
};

static uint64_t id_of(const struct ch_segment *segment)
{
    uint64_t place = pdb_mix(segment->service + (uint64_t)segment->day);
    return pdb_hash(segment->body, segment->base ^ place) | 1;
}

static struct ch_segment *find(const struct ch_forest *forest, uint64_t id)
{
    uint32_t index = pdb_map_get(&forest->ids, id);
    return index == PDB_NONE ? NULL : &forest->segments.at[index];
}

static void plant(struct ch_forest *forest, struct ch_segment segment)
{
    if (find(forest, segment.id))
        return;
    *pdb_map_slot(forest->arena, &forest->ids, segment.id) = (uint32_t)forest->segments.count;
    PDB_PUSH(forest->arena, forest->segments, segment);
}

/* The two numbers after a body are the padding that unpacking needs. */
static enum pdb_status read_segments(struct ch_forest *forest, int64_t day, uint64_t service,
                                     struct pdb_error *err)
{
    struct ch_call call = ch_call_in(forest->arena, &forest->view->call);
    struct ch_rows rows;
    PDB_TRY(ch_select_bulky(&call, "String, UInt64, UInt64",
                            CH_SQL(&call,
                                   "SELECT body, base, nodes FROM trees "
                                   "WHERE day = %" PRId64 " AND service = %" PRIu64,
                                   day, service),
                            &rows, err));
    while (ch_next(&rows)) {
        struct ch_segment segment = {.day = day, service, .body = pdb_read_str(&rows.in)};
        segment.base = ch_get(&rows.in);
        segment.nodes = ch_get(&rows.in);
        segment.id = id_of(&segment);
        plant(forest, segment);
    }
    return ch_end(&call, &rows, err);
}

static uint64_t *read_packed(struct pdb_arena *arena, struct pdb_reader *in, size_t count)
{
    struct pdb_packed packed;
    if (!pdb_packed_open(pdb_read_str(in), count, &packed))
        return NULL;
    uint64_t *numbers = PDB_RAW_ARRAY(arena, uint64_t, count + PDB_PACKED_BLOCK);
    pdb_unpack(&packed, pdb_packed_blocks(count), 1, numbers);
    return numbers;
}

static bool add_segment(struct pdb_arena *scratch, struct ch_tree *tree,
                        const struct ch_segment *segment)
{
    struct pdb_reader in = pdb_reader_of(segment->body);
    size_t count = segment->nodes - tree->nodes.count;
    for (size_t left = pdb_read_count(&in); left > 0; left--)
        PDB_PUSH(tree->arena, tree->symbols, pdb_read_function(&in));
    const uint64_t *steps = read_packed(scratch, &in, count),
                   *symbols = read_packed(scratch, &in, count);
    if (!steps || !symbols || in.failed)
        return false;
    PDB_RESERVE(tree->arena, tree->nodes, count);
    for (size_t i = 0; i < count; i++) {
        size_t id = tree->nodes.count++;
        if (!steps[i] || steps[i] > id || symbols[i] >= tree->symbols.count)
            return false;
        tree->nodes.at[id] = (struct pdb_node){(uint32_t)(id - steps[i]), (uint32_t)symbols[i]};
    }
    return true;
}

/* Whether all before `last` are there, and `id` is among them or is 0. */
static bool goes_through(const struct ch_forest *forest, const struct ch_segment *last, uint64_t id)
{
    bool met = !id;
    for (; last; last = find(forest, last->base)) {
        met |= last->id == id;
        if (!last->base)
            return met;
    }
    return false;
}

static struct ch_segment *largest_with(const struct ch_forest *forest, int64_t day,
                                       uint64_t service, uint64_t id)
{
    struct ch_segment *best = NULL;
    for (size_t i = forest->segments.count; i-- > 0;) {
        struct ch_segment *at = &forest->segments.at[i];
        if (at->day == day && at->service == service && (!best || at->nodes > best->nodes) &&
            goes_through(forest, at, id))
            best = at;
    }
    return best;
}

static enum pdb_status build(struct ch_forest *forest, struct ch_segment *last,
                             struct ch_tree **out, struct pdb_error *err)
{
    struct ch_tree *tree = *out = ch_tree_new(forest->arena, forest->view);
    struct pdb_arena *scratch = pdb_arena_child(forest->arena);
    PDB_VEC(struct ch_segment *) chain = {0};
    for (; last; last = find(forest, last->base))
        PDB_PUSH(scratch, chain, last);
    while (chain.count) {
        struct ch_segment *segment = chain.at[--chain.count];
        if (!add_segment(scratch, tree, segment))
            return ch_damaged(&forest->view->call, "the tree of a roll-up is malformed", err);
        segment->tree = segment->tree ? segment->tree : tree;
    }
    pdb_arena_free(scratch);
    return PDB_OK;
}

enum pdb_status ch_tree_with(struct ch_forest *forest, int64_t day, uint64_t service, uint64_t id,
                             struct ch_tree **out, struct pdb_error *err)
{
    if (!find(forest, id))
        PDB_TRY(read_segments(forest, day, service, err));
    *out = find(forest, id) ? find(forest, id)->tree : NULL;
    struct ch_segment *last = *out ? NULL : largest_with(forest, day, service, id);
    return last ? build(forest, last, out, err) : PDB_OK;
}

static uint32_t symbol_of(struct ch_growth *growth, struct pdb_frame frame)
{
    struct pdb_frame function = pdb_function_of(frame);
    growth->scratch.len = 0;
    pdb_put_function(&growth->scratch, &function);
    return pdb_intern(growth->tree->arena, &growth->symbols, pdb_buf_view(&growth->scratch));
}

static uint32_t *child_of(struct ch_growth *growth, struct pdb_node node)
{
    return pdb_map_slot(growth->tree->arena, &growth->children,
                        (uint64_t)node.parent << 32 | node.symbol);
}

enum pdb_status ch_start_growth(struct ch_forest *forest, int64_t day, uint64_t service,
                                struct ch_growth *out, struct pdb_error *err)
{
    PDB_TRY(read_segments(forest, day, service, err));
    struct ch_segment *last = largest_with(forest, day, service, 0);
    *out = (struct ch_growth){forest, day, service, .id = last ? last->id : 0};
    PDB_TRY(build(forest, last, &out->tree, err));
    const struct ch_tree *tree = out->tree;
    out->scratch.arena = tree->arena;
    for (; out->saved_symbols < tree->symbols.count; out->saved_symbols++)
        symbol_of(out, tree->symbols.at[out->saved_symbols]);
    for (out->saved_nodes = 1; out->saved_nodes < tree->nodes.count; out->saved_nodes++)
        *child_of(out, tree->nodes.at[out->saved_nodes]) = (uint32_t)out->saved_nodes;
    return PDB_OK;
}

static uint32_t add_call(struct ch_growth *growth, uint32_t parent, struct pdb_frame frame)
{
    struct ch_tree *tree = growth->tree;
    struct pdb_node node = {parent, symbol_of(growth, frame)};
    if (node.symbol == tree->symbols.count) {
        struct pdb_reader in = pdb_reader_of(growth->symbols.keys.at[node.symbol]);
        PDB_PUSH(tree->arena, tree->symbols, pdb_read_function(&in));
    }
    uint32_t *id = child_of(growth, node);
    if (*id == PDB_NONE) {
        *id = (uint32_t)tree->nodes.count;
        PDB_PUSH(tree->arena, tree->nodes, node);
    }
    return *id;
}

uint32_t ch_graft(struct ch_growth *growth, struct ch_tree *from, uint32_t node)
{
    if (from == growth->tree)
        return node;
    if (!from->grafted) /* by node; 0 if it is yet to be, or is the root */
        from->grafted = PDB_ARRAY(from->arena, uint32_t, from->nodes.count);
    for (uint32_t at = node; at && !from->grafted[at]; at = from->nodes.at[at].parent)
        PDB_PUSH(growth->tree->arena, growth->climb, at);
    while (growth->climb.count) {
        uint32_t at = growth->climb.at[--growth->climb.count];
        struct pdb_node own = from->nodes.at[at];
        from->grafted[at] =
            add_call(growth, from->grafted[own.parent], from->symbols.at[own.symbol]);
    }
    return from->grafted[node];
}

static struct pdb_str encode_new(struct pdb_arena *arena, const struct ch_growth *growth)
{
    const struct ch_tree *tree = growth->tree;
    size_t first = growth->saved_nodes, count = tree->nodes.count - first;
    uint64_t *numbers = PDB_RAW_ARRAY(arena, uint64_t, 2 * count);
    struct pdb_buf body = {.arena = arena};
    pdb_put_varint(&body, tree->symbols.count - growth->saved_symbols);
    for (size_t i = growth->saved_symbols; i < tree->symbols.count; i++)
        pdb_buf_str(&body, growth->symbols.keys.at[i]);
    for (size_t i = 0; i < count; i++) {
        numbers[i] = first + i - tree->nodes.at[first + i].parent;
        numbers[count + i] = tree->nodes.at[first + i].symbol;
    }
    for (size_t run = 0; run < 2; run++) {
        struct pdb_buf packed = {.arena = arena};
        pdb_put_packed(&packed, numbers + run * count, count);
        pdb_put_str(&body, pdb_buf_view(&packed));
    }
    pdb_buf_reserve(&body, PDB_PACKED_PADDING);
    return pdb_buf_view(&body);
}

enum pdb_status ch_save_growth(struct ch_growth *growth, struct pdb_error *err)
{
    struct ch_forest *forest = growth->forest;
    struct ch_tree *tree = growth->tree;
    if (growth->id && growth->saved_nodes == tree->nodes.count)
        return PDB_OK;
    struct ch_call call = ch_call_in(forest->arena, &forest->view->call);
    struct ch_segment segment = {0,
                                 growth->id,
                                 growth->day,
                                 growth->service,
                                 tree->nodes.count,
                                 encode_new(forest->arena, growth),
                                 tree};
    struct pdb_buf row = {.arena = forest->arena};
    growth->id = segment.id = id_of(&segment);
    growth->saved_nodes = tree->nodes.count;
    growth->saved_symbols = tree->symbols.count;
    plant(forest, segment);
    CH_PUT(&row, segment.day, segment.service, segment.id, segment.base, segment.nodes);
    pdb_put_str(&row, segment.body);
    return ch_insert(&call, "trees", &row, err);
}
