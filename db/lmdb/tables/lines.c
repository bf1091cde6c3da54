#include "db/lmdb/tables/lines.h"

#include "db/lmdb/kv/long_value.h"
#include "db/sparse/packed.h"

/* A block is one packed run for each. */
enum { NODE, PARENT_VARIANT, LINE, START, COLUMNS };

static struct pdb_key key_of(uint32_t partition, uint32_t id)
{
    return pdb_key_with(pdb_key_of(partition, 4), id, 4);
}

static enum pdb_status decode(struct pdb_txn *txn, struct pdb_record record,
                              struct pdb_line_tree *out, struct pdb_error *err)
{
    struct pdb_reader key = pdb_reader_of(record.key), in = pdb_reader_of(record.value);
    out->partition = (uint32_t)pdb_read_big(&key, 4);
    out->id = (uint32_t)pdb_read_big(&key, 4);
    out->profiles = pdb_read_varint(&in);
    out->count = pdb_read_varint(&in);
    out->first = (int64_t)pdb_read_varint(&in);
    out->last = (int64_t)pdb_read_varint(&in);
    if (in.failed || out->count > INT32_MAX)
        return pdb_damaged(txn, PDB_TABLE_PARTITIONS, "is malformed", err);
    return PDB_OK;
}

enum pdb_status pdb_line_tree_find(struct pdb_txn *txn, uint32_t partition, uint32_t id,
                                   struct pdb_line_tree *out, struct pdb_error *err)
{
    struct pdb_key key = key_of(partition, id);
    struct pdb_record record = {pdb_key_bytes(&key)};
    *out = (struct pdb_line_tree){0};
    PDB_TRY(pdb_lookup(txn, PDB_TABLE_PARTITIONS, key, &record.value, err));
    return record.value.ptr ? decode(txn, record, out, err) : PDB_OK;
}

enum pdb_status pdb_line_tree_get(struct pdb_txn *txn, uint32_t partition, uint32_t id,
                                  struct pdb_line_tree *out, struct pdb_error *err)
{
    PDB_TRY(pdb_line_tree_find(txn, partition, id, out, err));
    return out->id ? PDB_OK : pdb_damaged(txn, PDB_TABLE_PARTITIONS, "is missing", err);
}

enum pdb_status pdb_line_tree_put(struct pdb_arena *arena, struct pdb_txn *txn,
                                  const struct pdb_line_tree *tree, struct pdb_error *err)
{
    struct pdb_buf buf = {.arena = arena};
    pdb_put_varint(&buf, tree->profiles);
    pdb_put_varint(&buf, tree->count);
    pdb_put_varint(&buf, (uint64_t)tree->first);
    pdb_put_varint(&buf, (uint64_t)tree->last);
    return pdb_put(txn, PDB_TABLE_PARTITIONS, key_of(tree->partition, tree->id), pdb_buf_view(&buf),
                   err);
}

enum pdb_status pdb_line_tree_drop(struct pdb_txn *txn, const struct pdb_line_tree *tree,
                                   struct pdb_error *err)
{
    PDB_TRY(pdb_delete(txn, PDB_TABLE_NODES, pdb_key_of(tree->id, 4), err));
    return pdb_delete(txn, PDB_TABLE_PARTITIONS, key_of(tree->partition, tree->id), err);
}

enum pdb_status pdb_line_trees_of(struct pdb_arena *arena, struct pdb_txn *txn, uint32_t partition,
                                  struct pdb_line_trees *out, struct pdb_error *err)
{
    struct pdb_records records = {0};
    PDB_TRY(pdb_range(arena, txn, PDB_TABLE_PARTITIONS, key_of(partition, 0),
                      pdb_key_of(partition, 4), &records, err));
    *out = (struct pdb_line_trees){PDB_RAW_ARRAY(arena, struct pdb_line_tree, records.count),
                                   records.count, records.count};
    for (size_t i = 0; i < records.count; i++)
        PDB_TRY(decode(txn, records.at[i], &out->at[i], err));
    return PDB_OK;
}

struct block {
    struct pdb_arena *arena; /* of its bytes */
    size_t count;
    struct pdb_packed runs[COLUMNS];
    uint64_t numbers[COLUMNS][PDB_BLOCK_LINES];
};

static struct block *new_block(struct pdb_arena *scratch)
{
    struct block *block = PDB_RAW_ARRAY(scratch, struct block, 1);
    block->arena = pdb_arena_child(scratch);
    block->count = 0;
    return block;
}

static void unpack(struct block *block, size_t first_column, size_t end_column)
{
    for (size_t column = first_column; column < end_column; column++)
        pdb_unpack(&block->runs[column], pdb_packed_blocks(block->count), 1,
                   block->numbers[column]);
}

/* Unpacks only its nodes. */
static enum pdb_status open_block(struct pdb_txn *txn, const struct pdb_line_tree *tree,
                                  size_t index, size_t nodes, struct block *block,
                                  struct pdb_error *err)
{
    struct pdb_str bytes;
    pdb_arena_reset(block->arena);
    block->count = PDB_MIN(tree->count - index * PDB_BLOCK_LINES, PDB_BLOCK_LINES);
    PDB_TRY(pdb_long_value_get(block->arena, txn, PDB_TABLE_NODES, pdb_block_key(tree->id, index),
                               &bytes, err));
    struct pdb_reader in = pdb_reader_of(bytes);
    bool sound = true;
    for (size_t column = 0; column < COLUMNS; column++)
        sound &= pdb_packed_open(pdb_read_str(&in), block->count, &block->runs[column]);
    if (sound)
        unpack(block, NODE, NODE + 1);
    uint64_t most = 0;
    for (size_t i = 0; sound && i < block->count; i++)
        most = PDB_MAX(most, block->numbers[NODE][i] - 1);
    if (!sound || most >= nodes - 1)
        return pdb_damaged(txn, PDB_TABLE_NODES, "is malformed", err);
    return PDB_OK;
}

/* A function starts a little before its lines, so the distance takes fewer bits. */
static void put_line(struct block *block, struct pdb_line line)
{
    uint64_t start = line.start_line ? pdb_zigzag((int64_t)line.line - line.start_line) + 1 : 0;
    block->numbers[NODE][block->count] = line.node;
    block->numbers[PARENT_VARIANT][block->count] = line.parent_variant;
    block->numbers[LINE][block->count] = (uint32_t)line.line;
    block->numbers[START][block->count++] = start << 1 | line.inlined;
}

static struct pdb_line line_in(const struct block *block, size_t i)
{
    uint64_t line = block->numbers[LINE][i], start = block->numbers[START][i];
    return (struct pdb_line){
        (uint32_t)block->numbers[NODE][i], (uint32_t)block->numbers[PARENT_VARIANT][i],
        (int32_t)line, start > 1 ? (int32_t)(line - (uint64_t)pdb_unzigzag((start >> 1) - 1)) : 0,
        start & 1};
}

static enum pdb_status store_block(struct pdb_txn *txn, struct pdb_key key, struct block *block,
                                   struct pdb_error *err)
{
    struct pdb_buf bytes = {.arena = block->arena}, run = {.arena = block->arena};
    for (size_t column = 0; column < COLUMNS; column++) {
        run.len = 0;
        pdb_put_packed(&run, block->numbers[column], block->count);
        pdb_put_str(&bytes, pdb_buf_view(&run));
    }
    PDB_TRY(pdb_long_value_put(txn, PDB_TABLE_NODES, key, pdb_buf_view(&bytes), err));
    pdb_arena_reset(block->arena);
    block->count = 0;
    return PDB_OK;
}

enum pdb_status pdb_lines_append(struct pdb_arena *arena, struct pdb_txn *txn,
                                 struct pdb_line_tree *tree, const struct pdb_lines *lines,
                                 struct pdb_error *err)
{
    if (!lines->count)
        return PDB_OK;
    struct pdb_arena *scratch = pdb_arena_child(arena);
    struct block *block = new_block(scratch);
    if (tree->count % PDB_BLOCK_LINES) {
        PDB_TRY(open_block(txn, tree, tree->count / PDB_BLOCK_LINES, UINT32_MAX, block, err));
        unpack(block, NODE + 1, COLUMNS);
    }
    for (size_t i = 0; i < lines->count; i++) {
        size_t index = tree->count++ / PDB_BLOCK_LINES;
        put_line(block, lines->at[i]);
        if (block->count == PDB_BLOCK_LINES || i + 1 == lines->count)
            PDB_TRY(store_block(txn, pdb_block_key(tree->id, index), block, err));
    }
    pdb_arena_free(scratch);
    return PDB_OK;
}

enum pdb_status pdb_lines_read(struct pdb_arena *arena, struct pdb_txn *txn,
                               const struct pdb_line_tree *tree, size_t nodes, const bool *wanted,
                               struct pdb_lines *out, struct pdb_error *err)
{
    struct pdb_arena *scratch = pdb_arena_child(arena);
    struct block *block = new_block(scratch);
    uint16_t *listed = PDB_RAW_ARRAY(scratch, uint16_t, PDB_BLOCK_LINES);
    *out = (struct pdb_lines){0};
    for (size_t index = 0; index * PDB_BLOCK_LINES < tree->count; index++) {
        size_t count = 0;
        PDB_TRY(open_block(txn, tree, index, nodes, block, err));
        for (size_t i = 0; i < block->count; i++) {
            listed[count] = (uint16_t)i;
            count += !wanted || wanted[block->numbers[NODE][i]];
        }
        if (count)
            unpack(block, NODE + 1, COLUMNS);
        PDB_RESERVE(arena, *out, count);
        for (size_t i = 0; i < count; i++)
            out->at[out->count++] = line_in(block, listed[i]);
    }
    pdb_arena_free(scratch);
    return PDB_OK;
}

enum pdb_status pdb_number_lines(struct pdb_arena *arena, struct pdb_txn *txn, uint32_t partition,
                                 uint32_t id, struct pdb_line_numbers *out, struct pdb_error *err)
{
    struct pdb_arena *scratch = pdb_arena_child(arena);
    struct block *block = new_block(scratch);
    struct pdb_partition functions;
    PDB_TRY(pdb_partition_get(txn, partition, &functions, err));
    PDB_TRY(pdb_line_tree_get(txn, partition, id, &out->tree, err));
    uint32_t *starts = out->starts = PDB_ARRAY(arena, uint32_t, functions.nodes + 1);
    out->nodes = functions.nodes;
    starts[1] = 1;
    for (size_t index = 0; index * PDB_BLOCK_LINES < out->tree.count; index++) {
        PDB_TRY(open_block(txn, &out->tree, index, out->nodes, block, err));
        for (size_t i = 0; i < block->count; i++)
            starts[block->numbers[NODE][i] + 1]++;
    }
    for (size_t node = 0; node < out->nodes; node++)
        starts[node + 1] += starts[node];
    pdb_arena_free(scratch);
    return PDB_OK;
}
