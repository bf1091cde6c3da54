#include "db/lmdb/write/stack_index.h"

#include "db/lmdb/kv/long_value.h"

/* Indexes that are not in use are dropped above this many bytes. */
#define KEPT_BYTES ((size_t)96 << 20)
#define MAX_IDS ((size_t)INT32_MAX)

/* 96 bits of a hash stand for its stack or symbol. With ten million in a partition, the chance
 * that any two collide is under 1e-15. */
struct slot {
    uint64_t low;
    uint32_t high;
    uint32_t id; /* plus 1, so that 0 is empty */
};

struct index {
    struct slot *slots;
    size_t count, capacity;
};

struct stack_index {
    struct pdb_arena *arena;
    struct stack_index *older;
    uint32_t partition;
    uint64_t tail; /* of the tree that it was made for */
    struct index nodes, symbols;
};

struct pdb_stack_indexes {
    struct pdb_arena *arena;
    struct stack_index *latest;
};

/* What one profile adds to the table of nodes or of symbols. */
struct addition {
    struct pdb_buf bytes;
    PDB_VEC(size_t) ends; /* of each item */
};

struct growth {
    struct pdb_arena *arena;
    struct stack_index *tree;
    const struct pdb_prepared_samples *samples;
    struct addition nodes, symbols;
    PDB_VEC(struct pdb_hash128) prefixes;
};

static struct slot *probe(const struct index *index, uint64_t low, uint32_t high)
{
    for (size_t at = low;; at++) {
        struct slot *slot = &index->slots[at & (index->capacity - 1)];
        if (!slot->id || (slot->low == low && slot->high == high))
            return slot;
    }
}

/* The id, or PDB_NONE. */
static uint32_t look_up(const struct index *index, struct pdb_hash128 hash)
{
    return probe(index, hash.low, (uint32_t)hash.high)->id - 1;
}

static void make_room(struct pdb_arena *arena, struct index *index, size_t count)
{
    if (count < index->capacity / 4 * 3)
        return;
    struct index grown = {.count = index->count, .capacity = 64};
    while (count >= grown.capacity / 4 * 3)
        grown.capacity *= 2;
    grown.slots = PDB_ARRAY(arena, struct slot, grown.capacity);
    for (size_t i = 0; i < index->capacity; i++)
        if (index->slots[i].id)
            *probe(&grown, index->slots[i].low, index->slots[i].high) = index->slots[i];
    pdb_resize(arena, index->slots, index->capacity, 0, sizeof *index->slots);
    *index = grown;
}

/* Gives the hash the next id. */
static uint32_t insert(struct pdb_arena *arena, struct index *index, struct pdb_hash128 hash)
{
    make_room(arena, index, index->count + 1);
    *probe(index, hash.low, (uint32_t)hash.high) =
        (struct slot){hash.low, (uint32_t)hash.high, (uint32_t)++index->count};
    return (uint32_t)index->count - 1;
}

static enum pdb_status load_symbols(struct pdb_arena *scratch, struct pdb_txn *txn,
                                    const struct pdb_partition *partition, struct stack_index *tree,
                                    struct pdb_hash128 *hashes, struct pdb_error *err)
{
    struct pdb_frame block[PDB_BLOCK_SYMBOLS];
    struct pdb_buf buf = {.arena = scratch};
    struct pdb_arena *strings = pdb_arena_child(scratch);
    make_room(tree->arena, &tree->symbols, partition->symbols);
    for (size_t id = 0; id < partition->symbols; id++) {
        if (id % PDB_BLOCK_SYMBOLS == 0) {
            pdb_arena_reset(strings);
            PDB_TRY(pdb_symbol_block(strings, txn, partition, id / PDB_BLOCK_SYMBOLS, block, err));
        }
        hashes[id] = pdb_hash_symbol(&buf, &block[id % PDB_BLOCK_SYMBOLS]);
        insert(tree->arena, &tree->symbols, hashes[id]);
    }
    return PDB_OK;
}

static enum pdb_status load(struct pdb_txn *txn, const struct pdb_partition *partition,
                            struct stack_index *tree, struct pdb_error *err)
{
    struct pdb_arena *scratch = pdb_arena_child(tree->arena);
    struct pdb_hash128 *symbols = PDB_RAW_ARRAY(scratch, struct pdb_hash128, partition->symbols);
    struct pdb_hash128 *stacks = PDB_RAW_ARRAY(scratch, struct pdb_hash128, partition->nodes);
    const char *block = NULL;
    PDB_TRY(load_symbols(scratch, txn, partition, tree, symbols, err));
    make_room(tree->arena, &tree->nodes, partition->nodes);
    stacks[0] = PDB_EMPTY_STACK;
    for (size_t id = 1; id < partition->nodes; id++) {
        if (!block || id % PDB_BLOCK_NODES == 0)
            PDB_TRY(pdb_node_block(txn, partition, id / PDB_BLOCK_NODES, &block, err));
        struct pdb_node node = pdb_node_in(block, id % PDB_BLOCK_NODES);
        stacks[id] = pdb_hash_call(stacks[node.parent],
                                   pdb_hash_frame(symbols[node.symbol], node.line, node.inlined));
    }
    for (size_t id = 0; id < partition->nodes; id++)
        insert(tree->arena, &tree->nodes, stacks[id]);
    pdb_arena_free(scratch);
    return PDB_OK;
}

struct pdb_stack_indexes *pdb_stack_indexes_new(struct pdb_arena *arena)
{
    struct pdb_stack_indexes *indexes = PDB_NEW(arena, struct pdb_stack_indexes);
    indexes->arena = pdb_arena_child(arena);
    return indexes;
}

void pdb_stack_indexes_forget(struct pdb_stack_indexes *indexes)
{
    pdb_arena_reset(indexes->arena);
    indexes->latest = NULL;
}

/* Unlinks and gives the partition's index, and drops the oldest others that pass the budget. */
static struct stack_index *take(struct pdb_stack_indexes *indexes, uint32_t partition)
{
    struct stack_index *found = NULL;
    size_t bytes = 0;
    for (struct stack_index **link = &indexes->latest, *tree; (tree = *link);) {
        bytes += pdb_arena_size(tree->arena);
        if (tree->partition != partition && bytes <= KEPT_BYTES) {
            link = &tree->older;
            continue;
        }
        *link = tree->older;
        if (tree->partition == partition)
            found = tree;
        else
            pdb_arena_free(tree->arena);
    }
    return found;
}

/* A hash of the newest nodes and symbols. It tells a tree from another of the same id and size,
 * as after another database has been copied over this one. */
static enum pdb_status hash_tail(struct pdb_arena *arena, struct pdb_txn *txn,
                                 const struct pdb_partition *partition, uint64_t *out,
                                 struct pdb_error *err)
{
    struct pdb_str nodes, symbols = PDB_STR("");
    struct pdb_key key = pdb_block_key(partition->id, (partition->nodes - 1) / PDB_BLOCK_NODES);
    PDB_TRY(pdb_get(txn, PDB_TABLE_NODES, key, &nodes, err));
    key = pdb_block_key(partition->id, (partition->symbols - 1) / PDB_BLOCK_SYMBOLS);
    if (partition->symbols)
        PDB_TRY(pdb_long_value_get(arena, txn, PDB_TABLE_SYMBOLS, key, &symbols, err));
    *out = pdb_hash(nodes, pdb_hash(symbols, 0));
    return PDB_OK;
}

static enum pdb_status find_index(struct pdb_arena *scratch, struct pdb_txn *txn,
                                  struct pdb_stack_indexes *indexes,
                                  const struct pdb_partition *partition, struct pdb_error *err)
{
    uint64_t tail;
    PDB_TRY(hash_tail(scratch, txn, partition, &tail, err));
    struct stack_index *tree = take(indexes, partition->id);
    /* Another process may have changed it. */
    if (tree && (tree->nodes.count != partition->nodes || tree->tail != tail)) {
        pdb_arena_free(tree->arena);
        tree = NULL;
    }
    if (!tree) {
        struct pdb_arena *arena = pdb_arena_child(indexes->arena);
        tree = PDB_NEW(arena, struct stack_index);
        *tree = (struct stack_index){.arena = arena, .partition = partition->id, .tail = tail};
        PDB_TRY(load(txn, partition, tree, err));
    }
    tree->older = indexes->latest;
    indexes->latest = tree;
    return PDB_OK;
}

static uint32_t intern_symbol(struct growth *growth, uint32_t frame)
{
    struct stack_index *tree = growth->tree;
    struct pdb_hash128 hash = growth->samples->symbols[frame];
    uint32_t id = look_up(&tree->symbols, hash);
    if (id != PDB_NONE)
        return id;
    pdb_put_symbol(&growth->symbols.bytes, &growth->samples->profile->frames.at[frame]);
    PDB_PUSH(growth->arena, growth->symbols.ends, growth->symbols.bytes.len);
    return insert(tree->arena, &tree->symbols, hash);
}

/* Hangs the stack's unknown end under its longest known prefix. */
static uint32_t add_stack(struct growth *growth, struct pdb_sample sample)
{
    const struct pdb_profile *profile = growth->samples->profile;
    const uint32_t *stack = profile->stacks.at + sample.start;
    struct stack_index *tree = growth->tree;
    PDB_RESERVE(growth->arena, growth->prefixes, sample.depth + 1);
    struct pdb_hash128 *prefixes = growth->prefixes.at; /* by length */
    prefixes[0] = sample.above ? growth->samples->stacks[sample.above - 1] : PDB_EMPTY_STACK;
    for (size_t level = 0; level < sample.depth; level++) {
        const struct pdb_frame *frame = &profile->frames.at[stack[level]];
        struct pdb_hash128 symbol = growth->samples->symbols[stack[level]];
        prefixes[level + 1] =
            pdb_hash_call(prefixes[level], pdb_hash_frame(symbol, frame->line, frame->inlined));
    }

    size_t known = sample.depth;
    uint32_t node;
    while ((node = look_up(&tree->nodes, prefixes[known])) == PDB_NONE)
        known--;
    for (size_t level = known; level < sample.depth; level++) {
        const struct pdb_frame *frame = &profile->frames.at[stack[level]];
        uint32_t symbol = intern_symbol(growth, stack[level]);
        pdb_put_node(&growth->nodes.bytes,
                     (struct pdb_node){node, symbol, frame->line, frame->inlined});
        PDB_PUSH(growth->arena, growth->nodes.ends, growth->nodes.bytes.len);
        node = insert(tree->arena, &tree->nodes, prefixes[level + 1]);
    }
    return node;
}

/* Tops up the last block, then starts new ones. `*count` is the number of items stored. */
static enum pdb_status store_addition(struct pdb_txn *txn, enum pdb_table table, uint32_t partition,
                                      size_t per_block, const struct addition *addition,
                                      size_t *count, struct pdb_error *err)
{
    struct pdb_buf block = {.arena = addition->bytes.arena};
    bool cut = table == PDB_TABLE_SYMBOLS; /* a block of nodes always fits in a page */
    for (size_t done = 0, at = 0; done < addition->ends.count;) {
        struct pdb_key key = pdb_block_key(partition, *count / per_block);
        struct pdb_str old = {0};
        size_t items = PDB_MIN(per_block - *count % per_block, addition->ends.count - done);
        size_t end = addition->ends.at[done + items - 1];
        if (*count % per_block)
            PDB_TRY(cut ? pdb_long_value_get(block.arena, txn, table, key, &old, err)
                        : pdb_get(txn, table, key, &old, err));
        block.len = 0;
        pdb_buf_str(&block, old);
        pdb_buf_add(&block, addition->bytes.ptr + at, end - at);
        PDB_TRY((cut ? pdb_long_value_put : pdb_put)(txn, table, key, pdb_buf_view(&block), err));
        *count += items;
        done += items;
        at = end;
    }
    return PDB_OK;
}

enum pdb_status pdb_index_stacks(struct pdb_arena *arena, struct pdb_txn *txn,
                                 struct pdb_stack_indexes *indexes, struct pdb_partition *partition,
                                 const struct pdb_prepared_samples *samples, uint32_t **nodes,
                                 struct pdb_error *err)
{
    const struct pdb_profile *profile = samples->profile;
    size_t count = profile->samples.count;
    PDB_TRY(find_index(arena, txn, indexes, partition, err));
    struct growth growth = {arena, indexes->latest, samples, {{arena}}, {{arena}}};
    const struct index *index = &growth.tree->nodes;

    /* Lookups that do not depend on one another overlap their cache misses. */
    uint32_t *found = *nodes = PDB_RAW_ARRAY(arena, uint32_t, count);
    for (size_t i = 0; i < count; i++) {
        if (i + 8 < count)
            __builtin_prefetch(&index->slots[samples->stacks[i + 8].low & (index->capacity - 1)]);
        found[i] = look_up(index, samples->stacks[i]);
    }
    for (size_t i = 0; i < count; i++) {
        if (found[i] != PDB_NONE)
            continue;
        if (index->count + profile->samples.at[i].depth > MAX_IDS)
            return pdb_fail(err, PDB_LIMIT, "one service has over 2 billion call paths in a day");
        found[i] = add_stack(&growth, profile->samples.at[i]);
    }
    if (!growth.nodes.ends.count)
        return PDB_OK;
    PDB_TRY(store_addition(txn, PDB_TABLE_SYMBOLS, partition->id, PDB_BLOCK_SYMBOLS,
                           &growth.symbols, &partition->symbols, err));
    PDB_TRY(store_addition(txn, PDB_TABLE_NODES, partition->id, PDB_BLOCK_NODES, &growth.nodes,
                           &partition->nodes, err));
    return hash_tail(arena, txn, partition, &growth.tree->tail, err);
}
