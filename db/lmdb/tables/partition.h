/* db/lmdb/tables/partition.h: one service's tree of functions over a span of days, with the symbols
 * that it uses. Lines are kept beneath it (lines.h), so that deploys share it; only the nodes that
 * format 1 wrote have their own.
 *
 * New code adds nodes for ever; partitions bound that. Each stands alone, so it can be dropped
 * whole once its last profile has gone. Nodes and symbols are only ever appended. */
#ifndef PDB_LMDB_TABLES_PARTITION_H
#define PDB_LMDB_TABLES_PARTITION_H

#include "db/lmdb/kv/txn.h"

enum {
    PDB_NODE_SIZE = 12,
    PDB_BLOCK_NODES = 339, /* fills one page */
    PDB_BLOCK_SYMBOLS = 64,
    PDB_PARTITION_DAYS = 32, /* the most that one spans */
};

struct pdb_partition {
    uint32_t id;
    uint64_t service; /* a hash of its name */
    int64_t first_day;
    size_t profiles;
    size_t nodes, symbols; /* node 0 counts, and is stored as zeros */
    size_t first_nodes;    /* how many it had at the end of its first busy day; or 0 */
};

enum pdb_status pdb_partition_get(struct pdb_txn *txn, uint32_t id, struct pdb_partition *out,
                                  struct pdb_error *err);
enum pdb_status pdb_partition_put(struct pdb_arena *arena, struct pdb_txn *txn,
                                  const struct pdb_partition *partition, struct pdb_error *err);
/* The partition that takes the service's profiles of that day, made if there is none. */
enum pdb_status pdb_partition_choose(struct pdb_arena *arena, struct pdb_txn *txn,
                                     struct pdb_str service, int64_t time,
                                     struct pdb_partition *out, struct pdb_error *err);
/* Removes it, and hands its days to the partition `heir` unless that is PDB_NONE. */
enum pdb_status pdb_partition_drop(struct pdb_arena *arena, struct pdb_txn *txn,
                                   const struct pdb_partition *partition, uint32_t heir,
                                   struct pdb_error *err);

struct pdb_key pdb_day_key(uint64_t service, int64_t day);
struct pdb_key pdb_block_key(uint32_t partition, size_t block);

/* The nodes of one block, borrowed from the map. Parents and symbols are known to be in range. */
enum pdb_status pdb_node_block(struct pdb_txn *txn, const struct pdb_partition *partition,
                               size_t block, const char **out, struct pdb_error *err);
/* Fills `out` with the symbols of one block. Their strings are in `arena`. */
enum pdb_status pdb_symbol_block(struct pdb_arena *arena, struct pdb_txn *txn,
                                 const struct pdb_partition *partition, size_t block,
                                 struct pdb_frame *out, struct pdb_error *err);

/* `index` counts from the start of the block. */
static inline struct pdb_node pdb_node_in(const char *block, size_t index)
{
    const char *at = block + index * PDB_NODE_SIZE;
    uint32_t symbol = pdb_load32(at + 4);
    return (struct pdb_node){pdb_load32(at), symbol >> 1, (int32_t)pdb_load32(at + 8), symbol & 1};
}

void pdb_put_node(struct pdb_buf *buf, struct pdb_node node);

#endif
