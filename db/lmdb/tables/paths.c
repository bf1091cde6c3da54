#include "db/lmdb/tables/paths.h"

#include "db/base/parallel.h"

struct walk {
    struct pdb_arena *arena, *names;
    struct pdb_txn *txn;
    struct pdb_partition partition;
    bool *wanted;        /* by node */
    const char **blocks; /* NULL where no node is wanted */
    bool *symbol_blocks; /* whether each is wanted */
    size_t count;
};

/* Children come after their parents, so one pass backwards reaches every ancestor. */
static enum pdb_status want_ancestors(struct walk *walk, size_t block, struct pdb_error *err)
{
    size_t first = block * PDB_BLOCK_NODES, count = 0;
    size_t size = PDB_MIN(PDB_BLOCK_NODES, walk->partition.nodes - first);
    bool *wanted = walk->wanted, *symbol_blocks = walk->symbol_blocks;
    if (!memchr(wanted + first, true, size))
        return PDB_OK;
    PDB_TRY(pdb_node_block(walk->txn, &walk->partition, block, &walk->blocks[block], err));
    const char *nodes = walk->blocks[block];
    for (size_t i = size; i-- > !first;) {
        struct pdb_node node = pdb_node_in(nodes, i);
        bool here = wanted[first + i];
        /* Only stores: reading a flag back would make each node wait for the one before. */
        wanted[here ? node.parent : 0] = true;
        symbol_blocks[here ? node.symbol / PDB_BLOCK_SYMBOLS + 1 : 0] = true;
        count += here;
    }
    walk->count += count;
    return PDB_OK;
}

static void copy_nodes(const struct walk *walk, size_t block, struct pdb_paths *out)
{
    size_t first = block * PDB_BLOCK_NODES, count = out->count;
    size_t size = PDB_MIN(PDB_BLOCK_NODES, walk->partition.nodes - first);
    const char *nodes = walk->blocks[block];
    for (size_t i = !first; i < size; i++) {
        out->ids[count] = (uint32_t)(first + i);
        out->nodes[count] = pdb_node_in(nodes, i);
        count += walk->wanted[first + i];
    }
    out->count = count;
}

static enum pdb_status start_walk(struct walk *walk, uint32_t partition, struct pdb_error *err)
{
    PDB_TRY(pdb_partition_get(walk->txn, partition, &walk->partition, err));
    walk->wanted = PDB_ARRAY(walk->arena, bool, walk->partition.nodes);
    return PDB_OK;
}

static enum pdb_status finish_walk(struct walk *walk, struct pdb_paths *out, struct pdb_error *err)
{
    size_t nodes = walk->partition.nodes, symbols = walk->partition.symbols;
    size_t blocks = (nodes + PDB_BLOCK_NODES - 1) / PDB_BLOCK_NODES;
    size_t symbol_blocks = (symbols + PDB_BLOCK_SYMBOLS - 1) / PDB_BLOCK_SYMBOLS;
    walk->blocks = PDB_ARRAY(walk->arena, const char *, blocks);
    walk->symbol_blocks = PDB_ARRAY(walk->arena, bool, symbol_blocks + 1);
    for (size_t block = blocks; block-- > 0;)
        PDB_TRY(want_ancestors(walk, block, err));

    /* One spare slot lets copy_nodes() write before it knows whether a node is wanted. */
    *out = (struct pdb_paths){
        .node_count = nodes,
        .symbol_count = symbols,
        .ids = PDB_RAW_ARRAY(walk->arena, uint32_t, walk->count + 1),
        .nodes = PDB_RAW_ARRAY(walk->arena, struct pdb_node, walk->count + 1),
        .symbols = PDB_RAW_ARRAY(walk->arena, struct pdb_frame, symbols),
    };
    for (size_t block = 0; block < blocks; block++)
        if (walk->blocks[block])
            copy_nodes(walk, block, out);
    for (size_t block = 0; block < symbol_blocks; block++) {
        size_t first = block * PDB_BLOCK_SYMBOLS;
        if (!walk->symbol_blocks[block + 1])
            continue;
        PDB_TRY(pdb_symbol_block(walk->names, walk->txn, &walk->partition, block,
                                 out->symbols + first, err));
        for (size_t i = first; i < PDB_MIN(first + PDB_BLOCK_SYMBOLS, symbols); i++)
            out->has_offsets |= out->symbols[i].offset != 0;
    }
    return PDB_OK;
}

/* A function has a symbol for each line that it has started on. */
static uint32_t symbol_at(struct pdb_arena *arena, struct pdb_paths *paths, size_t *room,
                          struct pdb_map *known, uint32_t symbol, int32_t start_line)
{
    if (!start_line)
        return symbol;
    uint32_t *id = pdb_map_slot(arena, known, (uint64_t)symbol << 32 | (uint32_t)start_line);
    if (*id != PDB_NONE)
        return *id;
    if (paths->symbol_count == *room)
        paths->symbols =
            pdb_vec_grow(arena, paths->symbols, room, *room + 1, sizeof *paths->symbols);
    paths->symbols[paths->symbol_count] = paths->symbols[symbol];
    paths->symbols[paths->symbol_count].start_line = start_line;
    return *id = (uint32_t)paths->symbol_count++;
}

/* By number: the variants of the function nodes in `paths`. */
static enum pdb_status read_variants(struct pdb_arena *arena, const struct walk *walk,
                                     const struct pdb_line_numbers *numbers,
                                     struct pdb_paths *paths, struct pdb_node **out,
                                     struct pdb_error *err)
{
    struct pdb_node *nodes = *out = PDB_RAW_ARRAY(arena, struct pdb_node, numbers->tree.count + 1);
    uint32_t *places = PDB_RAW_ARRAY(arena, uint32_t, numbers->nodes); /* in `paths` */
    uint32_t *next = pdb_copy(arena, numbers->starts, numbers->nodes, sizeof *next);
    size_t room = paths->symbol_count;
    struct pdb_map symbols = {0};
    struct pdb_lines lines;
    for (uint32_t i = 0; i < paths->count; i++)
        places[paths->ids[i]] = i;
    PDB_TRY(pdb_lines_read(arena, walk->txn, &numbers->tree, numbers->nodes, walk->wanted, &lines,
                           err));
    for (size_t i = 0; i < lines.count; i++) {
        struct pdb_line line = lines.at[i];
        struct pdb_node function = paths->nodes[places[line.node]];
        uint32_t parent = pdb_line_number(numbers, function.parent, line.parent_variant);
        if (parent == PDB_NONE)
            return pdb_damaged(walk->txn, PDB_TABLE_NODES, "is malformed", err);
        uint32_t symbol =
            symbol_at(walk->arena, paths, &room, &symbols, function.symbol, line.start_line);
        nodes[next[line.node]++] = (struct pdb_node){parent, symbol, line.line, line.inlined};
    }
    return PDB_OK;
}

/* `wanted` is by number, and is spoilt. */
static enum pdb_status walk_lines(struct walk *walk, const struct pdb_line_numbers *numbers,
                                  bool *wanted, struct pdb_paths *out, struct pdb_error *err)
{
    struct pdb_arena *scratch = pdb_arena_child(walk->arena);
    size_t count = numbers->tree.count + 1, kept = 0;
    struct pdb_node *nodes;
    for (size_t node = 0, number = 0; node < numbers->nodes; node++)
        for (; number < numbers->starts[node + 1]; number++)
            walk->wanted[node] |= wanted[number];
    PDB_TRY(finish_walk(walk, out, err));
    PDB_TRY(read_variants(scratch, walk, numbers, out, &nodes, err));
    for (size_t number = count; number-- > 1;) {
        if (wanted[number])
            wanted[nodes[number].parent] = true;
        kept += wanted[number];
    }
    out->ids = pdb_resize(walk->arena, out->ids, out->count + 1, kept + 1, sizeof *out->ids);
    out->nodes = pdb_resize(walk->arena, out->nodes, out->count + 1, kept + 1, sizeof *out->nodes);
    out->node_count = count;
    out->count = 0;
    for (uint32_t number = 1; number < count; number++) {
        if (!wanted[number])
            continue;
        out->ids[out->count] = number;
        out->nodes[out->count++] = nodes[number];
    }
    pdb_arena_free(scratch);
    return PDB_OK;
}

enum pdb_status pdb_paths_to(struct pdb_arena *arena, struct pdb_txn *txn, uint32_t partition,
                             const struct pdb_line_numbers *lines, const uint32_t *nodes,
                             size_t count, struct pdb_paths *out, struct pdb_error *err)
{
    struct walk walk = {arena, arena, txn};
    PDB_TRY(start_walk(&walk, partition, err));
    bool *wanted = lines ? PDB_ARRAY(arena, bool, lines->tree.count + 1) : walk.wanted;
    for (size_t i = 0; i < count; i++)
        wanted[nodes[i]] = true;
    return lines ? walk_lines(&walk, lines, wanted, out, err) : finish_walk(&walk, out, err);
}

/* Workers mark nodes apart, since they would fight over shared cache lines. */
struct marking {
    struct pdb_arena *scratch;
    const struct pdb_sums *sums;
    size_t nodes;
    bool *marks[PDB_MAX_WORKERS];
};

static enum pdb_status mark_sum(void *context, size_t index, size_t worker, struct pdb_error *err)
{
    struct marking *marking = context;
    if (!marking->marks[worker])
        marking->marks[worker] = PDB_ARRAY(pdb_arena_child(marking->scratch), bool, marking->nodes);
    (void)err;
    pdb_sparse_mark(&marking->sums->at[index].vector, marking->marks[worker]);
    return PDB_OK;
}

static void join_marks(bool *restrict into, const bool *restrict marks, size_t count)
{
    size_t node = 0;
    for (uint64_t ours, theirs; node + sizeof ours <= count; node += sizeof ours) {
        memcpy(&ours, into + node, sizeof ours);
        memcpy(&theirs, marks + node, sizeof theirs);
        ours |= theirs;
        memcpy(into + node, &ours, sizeof ours);
    }
    for (; node < count; node++)
        into[node] |= marks[node];
}

enum pdb_status pdb_read_paths(struct pdb_arena *arena, struct pdb_arena *names,
                               struct pdb_txn *txn, const struct pdb_sums *sums,
                               struct pdb_paths *out, struct pdb_error *err)
{
    struct walk walk = {arena, names, txn};
    struct pdb_arena *scratch = pdb_arena_child(arena);
    uint32_t partition = (uint32_t)(sums->at[0].tree >> 32), lines = (uint32_t)sums->at[0].tree;
    struct pdb_line_numbers numbers;
    PDB_TRY(start_walk(&walk, partition, err));
    struct marking marking = {scratch, sums, walk.partition.nodes, {walk.wanted}};
    if (lines) {
        PDB_TRY(pdb_number_lines(scratch, txn, partition, lines, &numbers, err));
        marking.nodes = numbers.tree.count + 1;
        marking.marks[0] = PDB_ARRAY(scratch, bool, marking.nodes);
    }
    PDB_TRY(pdb_parallel_if_many(pdb_sums_entries(sums), sums->count, mark_sum, &marking, err));
    for (size_t worker = 1; worker < PDB_MAX_WORKERS; worker++)
        if (marking.marks[worker])
            join_marks(marking.marks[0], marking.marks[worker], marking.nodes);
    PDB_TRY(lines ? walk_lines(&walk, &numbers, marking.marks[0], out, err)
                  : finish_walk(&walk, out, err));
    pdb_arena_free(scratch);
    return PDB_OK;
}
