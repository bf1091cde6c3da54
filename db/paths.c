/* Reads the part of a partition's tree that a query has touched. */
#include "db/partition.h"

struct walk {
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
    size_t first = block * PDB_BLOCK_NODES;
    size_t end = PDB_MIN(first + PDB_BLOCK_NODES, walk->partition.nodes), count = 0;
    if (!memchr(walk->wanted + first, true, end - first))
        return PDB_OK;
    PDB_TRY(pdb_node_block(walk->txn, &walk->partition, block, &walk->blocks[block], err));
    for (size_t id = end - 1; id >= first && id > 0; id--) {
        struct pdb_node node = pdb_node_at(walk->blocks[block], id);
        bool wanted = walk->wanted[id];
        walk->wanted[node.parent] |= wanted;
        walk->symbol_blocks[node.symbol / PDB_BLOCK_SYMBOLS] |= wanted;
        count += wanted;
    }
    walk->count += count;
    return PDB_OK;
}

static void copy_nodes(const struct walk *walk, size_t block, struct pdb_paths *out)
{
    size_t first = block * PDB_BLOCK_NODES, count = out->count;
    size_t end = PDB_MIN(first + PDB_BLOCK_NODES, walk->partition.nodes);
    for (size_t id = first ? first : 1; id < end; id++) {
        out->ids[count] = (uint32_t)id;
        out->nodes[count] = pdb_node_at(walk->blocks[block], id);
        count += walk->wanted[id];
    }
    out->count = count;
}

enum pdb_status pdb_read_paths(struct pdb_arena *arena, struct pdb_arena *names,
                               struct pdb_txn *txn, const struct pdb_sums *sums,
                               struct pdb_paths *out, struct pdb_error *err)
{
    struct walk walk = {.txn = txn};
    PDB_TRY(pdb_partition_get(txn, sums->at[0].partition, &walk.partition, err));
    size_t nodes = walk.partition.nodes, symbols = walk.partition.symbols;
    size_t blocks = (nodes + PDB_BLOCK_NODES - 1) / PDB_BLOCK_NODES;
    size_t symbol_blocks = (symbols + PDB_BLOCK_SYMBOLS - 1) / PDB_BLOCK_SYMBOLS;
    bool *wanted = walk.wanted = PDB_ARRAY(arena, bool, nodes);
    walk.blocks = PDB_ARRAY(arena, const char *, blocks);
    walk.symbol_blocks = PDB_ARRAY(arena, bool, symbol_blocks);

    for (size_t i = 0; i < sums->count; i++) {
        const struct pdb_sum sum = sums->at[i];
        for (size_t entry = 0; entry < sum.count; entry++)
            wanted[sum.nodes[entry]] = true;
    }
    for (size_t block = blocks; block-- > 0;)
        PDB_TRY(want_ancestors(&walk, block, err));

    /* One spare slot lets copy_nodes() write before it knows whether a node is wanted. */
    *out = (struct pdb_paths){
        .node_count = nodes,
        .symbol_count = symbols,
        .ids = PDB_RAW_ARRAY(arena, uint32_t, walk.count + 1),
        .nodes = PDB_RAW_ARRAY(arena, struct pdb_node, walk.count + 1),
        .symbols = PDB_RAW_ARRAY(arena, struct pdb_frame, symbols),
    };
    for (size_t block = 0; block < blocks; block++)
        if (walk.blocks[block])
            copy_nodes(&walk, block, out);
    for (size_t block = 0; block < symbol_blocks; block++)
        if (walk.symbol_blocks[block])
            PDB_TRY(pdb_symbol_block(names, txn, &walk.partition, block,
                                     out->symbols + block * PDB_BLOCK_SYMBOLS, err));
    return PDB_OK;
}
