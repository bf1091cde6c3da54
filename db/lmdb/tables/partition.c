#include "db/lmdb/tables/partition.h"

#include "db/base/hash.h"
#include "db/lmdb/kv/long_value.h"

/* A partition takes the following days too, so that a query over weeks names one tree and not one a
 * day. It stops once it has grown to several times the size of its first busy day. */
enum { FEW_PROFILES = 256, MOST_GROWTH = 3 };

struct pdb_key pdb_day_key(uint64_t service, int64_t day)
{
    return pdb_key_with(pdb_key_of(service, 8), (uint64_t)day, 4);
}

struct pdb_key pdb_block_key(uint32_t partition, size_t block)
{
    return pdb_key_with(pdb_key_of(partition, 4), block, 4);
}

enum pdb_status pdb_partition_get(struct pdb_txn *txn, uint32_t id, struct pdb_partition *out,
                                  struct pdb_error *err)
{
    struct pdb_str record;
    PDB_TRY(pdb_get(txn, PDB_TABLE_PARTITIONS, pdb_key_of(id, 4), &record, err));
    struct pdb_reader in = pdb_reader_of(record);
    out->id = id;
    out->service = pdb_read_big(&in, 8);
    out->first_day = (int64_t)pdb_read_varint(&in);
    out->profiles = pdb_read_varint(&in);
    out->nodes = pdb_read_varint(&in);
    out->symbols = pdb_read_varint(&in);
    /* Format 1 has no such field. Its trees are mostly lines, so they take no more busy days. */
    out->first_nodes = pdb_reader_left(&in) ? pdb_read_varint(&in) : 1;
    return in.failed ? pdb_damaged(txn, PDB_TABLE_PARTITIONS, "is malformed", err) : PDB_OK;
}

enum pdb_status pdb_partition_put(struct pdb_arena *arena, struct pdb_txn *txn,
                                  const struct pdb_partition *partition, struct pdb_error *err)
{
    struct pdb_buf buf = {.arena = arena};
    pdb_put_big(&buf, partition->service, 8);
    pdb_put_varint(&buf, (uint64_t)partition->first_day);
    pdb_put_varint(&buf, partition->profiles);
    pdb_put_varint(&buf, partition->nodes);
    pdb_put_varint(&buf, partition->symbols);
    pdb_put_varint(&buf, partition->first_nodes);
    return pdb_put(txn, PDB_TABLE_PARTITIONS, pdb_key_of(partition->id, 4), pdb_buf_view(&buf),
                   err);
}

static enum pdb_status add_partition(struct pdb_arena *arena, struct pdb_txn *txn, uint64_t service,
                                     int64_t day, struct pdb_partition *out, struct pdb_error *err)
{
    struct pdb_buf root = {.arena = arena};
    uint32_t id = (uint32_t)pdb_txn_counters(txn)->partitions++;
    *out = (struct pdb_partition){.id = id, .service = service, .first_day = day, .nodes = 1};
    pdb_put_node(&root, (struct pdb_node){0});
    PDB_TRY(pdb_put(txn, PDB_TABLE_NODES, pdb_block_key(id, 0), pdb_buf_view(&root), err));
    return pdb_partition_put(arena, txn, out, err);
}

enum pdb_status pdb_partition_choose(struct pdb_arena *arena, struct pdb_txn *txn,
                                     struct pdb_str service, int64_t time,
                                     struct pdb_partition *out, struct pdb_error *err)
{
    uint64_t hash = pdb_hash(service, 0);
    int64_t day = time / PDB_DAY, earliest = PDB_MAX(day - PDB_PARTITION_DAYS + 1, 0);
    struct pdb_key key = pdb_day_key(hash, day);
    struct pdb_records days = {0};
    bool found = false;
    PDB_TRY(pdb_range(arena, txn, PDB_TABLE_DAYS, pdb_day_key(hash, earliest), key, &days, err));
    if (days.count) {
        struct pdb_record latest = days.at[days.count - 1];
        struct pdb_reader in = pdb_reader_of(latest.value);
        PDB_TRY(pdb_partition_get(txn, (uint32_t)pdb_read_varint(&in), out, err));
        if (pdb_str_equal(latest.key, (struct pdb_str){key.bytes, key.len}))
            return PDB_OK;
        if (!out->first_nodes && out->profiles >= FEW_PROFILES)
            out->first_nodes = out->nodes;
        found = out->first_day >= earliest &&
                (out->profiles < FEW_PROFILES || out->nodes <= MOST_GROWTH * out->first_nodes);
    }
    if (!found)
        PDB_TRY(add_partition(arena, txn, hash, day, out, err));
    struct pdb_buf id = {.arena = arena};
    pdb_put_varint(&id, out->id);
    return pdb_put(txn, PDB_TABLE_DAYS, key, pdb_buf_view(&id), err);
}

enum pdb_status pdb_partition_drop(struct pdb_arena *arena, struct pdb_txn *txn,
                                   const struct pdb_partition *partition, uint32_t heir,
                                   struct pdb_error *err)
{
    struct pdb_key key = pdb_key_of(partition->id, 4);
    struct pdb_buf id = {.arena = arena};
    pdb_put_varint(&id, heir);
    for (int64_t day = 0; day < PDB_PARTITION_DAYS; day++) {
        struct pdb_key day_key = pdb_day_key(partition->service, partition->first_day + day);
        struct pdb_str value;
        PDB_TRY(pdb_lookup(txn, PDB_TABLE_DAYS, day_key, &value, err));
        struct pdb_reader in = pdb_reader_of(value);
        if (value.ptr && pdb_read_varint(&in) == partition->id)
            PDB_TRY(heir == PDB_NONE
                        ? pdb_delete(txn, PDB_TABLE_DAYS, day_key, err)
                        : pdb_put(txn, PDB_TABLE_DAYS, day_key, pdb_buf_view(&id), err));
    }
    PDB_TRY(pdb_delete(txn, PDB_TABLE_NODES, key, err));
    PDB_TRY(pdb_delete(txn, PDB_TABLE_SYMBOLS, key, err));
    return pdb_delete(txn, PDB_TABLE_PARTITIONS, key, err);
}

void pdb_put_node(struct pdb_buf *buf, struct pdb_node node)
{
    uint32_t words[] = {htole32(node.parent), htole32(node.symbol << 1 | node.inlined),
                        htole32((uint32_t)node.line)};
    pdb_buf_add(buf, words, sizeof words);
}

enum pdb_status pdb_node_block(struct pdb_txn *txn, const struct pdb_partition *partition,
                               size_t block, const char **out, struct pdb_error *err)
{
    struct pdb_str bytes;
    size_t first = block * PDB_BLOCK_NODES,
           end = PDB_MIN(first + PDB_BLOCK_NODES, partition->nodes);
    PDB_TRY(pdb_get(txn, PDB_TABLE_NODES, pdb_block_key(partition->id, block), &bytes, err));
    bool sound = bytes.len == (end - first) * PDB_NODE_SIZE;
    for (size_t id = first ? first : 1; sound && id < end; id++) {
        struct pdb_node node = pdb_node_in(bytes.ptr, id - first);
        sound = node.parent < id && node.symbol < partition->symbols;
    }
    *out = bytes.ptr;
    return sound ? PDB_OK : pdb_damaged(txn, PDB_TABLE_NODES, "is malformed", err);
}

enum pdb_status pdb_symbol_block(struct pdb_arena *arena, struct pdb_txn *txn,
                                 const struct pdb_partition *partition, size_t block,
                                 struct pdb_frame *out, struct pdb_error *err)
{
    struct pdb_str bytes;
    size_t count = PDB_MIN(partition->symbols - block * PDB_BLOCK_SYMBOLS, PDB_BLOCK_SYMBOLS);
    PDB_TRY(pdb_long_value_get(arena, txn, PDB_TABLE_SYMBOLS, pdb_block_key(partition->id, block),
                               &bytes, err));
    struct pdb_reader in = pdb_reader_of(bytes);
    for (size_t i = 0; i < count; i++)
        out[i] = pdb_read_function(&in);
    return in.failed ? pdb_damaged(txn, PDB_TABLE_SYMBOLS, "is malformed", err) : PDB_OK;
}
