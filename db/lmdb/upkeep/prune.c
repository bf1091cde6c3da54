#include "db/lmdb/upkeep/prune.h"

#include "db/base/hash.h"
#include "db/base/order.h"
#include "db/lmdb/kv/long_value.h"
#include "db/lmdb/tables/blob.h"
#include "db/lmdb/tables/entry.h"
#include "db/lmdb/tables/lines.h"
#include "db/lmdb/tables/roll_up.h"
#include "db/store/parts/vector.h"

enum { INDEX_BYTES = 200 }; /* about what one profile takes in the indexes */

struct member {
    const struct pdb_series *series;
    uint64_t service;
};

struct members {
    struct member *at;
    size_t count, capacity;
};

struct tree {
    struct pdb_arena *arena, *scratch;
    struct pdb_txn *txn;
    struct pdb_partition partition;
    struct pdb_entries entries; /* oldest first */
    struct pdb_node *nodes;
    struct pdb_str *symbols; /* as stored */
    bool *used_nodes, *used_symbols;
    struct pdb_line_trees line_trees;
    uint32_t *variants; /* by node: how many it has in all of those */
};

/* No index leads from a partition to its profiles, so they are sought by service and time. */
static enum pdb_status list_series(struct pdb_arena *arena, struct pdb_txn *txn, int64_t first_day,
                                   int64_t last_day, struct members *out, struct pdb_error *err)
{
    struct pdb_series_ids ids;
    struct pdb_hints hints = {.from = first_day * PDB_DAY,
                              .to = (last_day + PDB_PARTITION_DAYS) * PDB_DAY};
    PDB_TRY(pdb_find_series(arena, txn, &hints, &ids, err));
    for (size_t i = 0; i < ids.count; i++) {
        struct pdb_series *series;
        PDB_TRY(pdb_read_series(arena, txn, ids.at[i], &series, err));
        struct pdb_str service = pdb_labels_get(&series->labels, PDB_STR("service"));
        PDB_PUSH(arena, *out, (struct member){series, pdb_hash(service, 0)});
    }
    return PDB_OK;
}

static uint64_t time_of(const void *entry)
{
    return (uint64_t)((const struct pdb_entry *)entry)->time;
}

static enum pdb_status list_entries(struct tree *tree, const struct members *members,
                                    struct pdb_error *err)
{
    struct pdb_entries *entries = &tree->entries;
    int64_t from = tree->partition.first_day * PDB_DAY;
    for (size_t i = 0; i < members->count; i++) {
        size_t kept = entries->count;
        if (members->at[i].service != tree->partition.service)
            continue;
        PDB_TRY(pdb_list_profiles(tree->arena, tree->txn, members->at[i].series, from,
                                  from + PDB_PARTITION_DAYS * PDB_DAY, entries, err));
        for (size_t k = kept; k < entries->count; k++)
            if (entries->at[k].blob.partition == tree->partition.id)
                entries->at[kept++] = entries->at[k];
        entries->count = kept;
    }
    if (entries->count != tree->partition.profiles)
        return pdb_damaged(tree->txn, PDB_TABLE_PARTITIONS, "miscounts its profiles", err);
    pdb_sort_by(tree->arena, entries->at, entries->count, sizeof *entries->at, time_of);
    return PDB_OK;
}

static enum pdb_status read_symbols(struct tree *tree, struct pdb_error *err)
{
    struct pdb_frame block[PDB_BLOCK_SYMBOLS];
    struct pdb_buf bytes = {.arena = tree->arena};
    tree->symbols = PDB_RAW_ARRAY(tree->arena, struct pdb_str, tree->partition.symbols);
    for (size_t id = 0; id < tree->partition.symbols; id++) {
        if (id % PDB_BLOCK_SYMBOLS == 0) {
            pdb_arena_reset(tree->scratch);
            PDB_TRY(pdb_symbol_block(tree->scratch, tree->txn, &tree->partition,
                                     id / PDB_BLOCK_SYMBOLS, block, err));
        }
        bytes.len = 0;
        pdb_put_function(&bytes, &block[id % PDB_BLOCK_SYMBOLS]);
        tree->symbols[id] = pdb_str_copy(tree->arena, pdb_buf_view(&bytes));
    }
    return PDB_OK;
}

static enum pdb_status count_variants(struct tree *tree, struct pdb_error *err)
{
    tree->variants = PDB_ARRAY(tree->arena, uint32_t, tree->partition.nodes);
    PDB_TRY(pdb_line_trees_of(tree->arena, tree->txn, tree->partition.id, &tree->line_trees, err));
    for (size_t i = 0; i < tree->line_trees.count; i++) {
        struct pdb_lines lines;
        pdb_arena_reset(tree->scratch);
        PDB_TRY(pdb_lines_read(tree->scratch, tree->txn, &tree->line_trees.at[i],
                               tree->partition.nodes, NULL, &lines, err));
        for (size_t k = 0; k < lines.count; k++)
            tree->variants[lines.at[k].node]++;
    }
    return PDB_OK;
}

static enum pdb_status read_tree(struct pdb_arena *arena, struct pdb_txn *txn,
                                 const struct pdb_partition *partition,
                                 const struct members *members, struct tree *tree,
                                 struct pdb_error *err)
{
    const char *block = NULL;
    *tree = (struct tree){arena, pdb_arena_child(arena), txn, *partition};
    tree->nodes = PDB_RAW_ARRAY(arena, struct pdb_node, partition->nodes);
    tree->used_nodes = PDB_ARRAY(arena, bool, partition->nodes);
    tree->used_symbols = PDB_ARRAY(arena, bool, partition->symbols);
    for (size_t id = 0; id < partition->nodes; id++) {
        if (id % PDB_BLOCK_NODES == 0)
            PDB_TRY(pdb_node_block(txn, partition, id / PDB_BLOCK_NODES, &block, err));
        tree->nodes[id] = pdb_node_in(block, id % PDB_BLOCK_NODES);
    }
    PDB_TRY(read_symbols(tree, err));
    PDB_TRY(count_variants(tree, err));
    return list_entries(tree, members, err);
}

struct vector {
    struct pdb_str body;
    struct pdb_head head;
    uint32_t *nodes; /* by entry */
};

/* It lasts until the next is read. */
static enum pdb_status read_vector(struct tree *tree, const struct pdb_blob *blob,
                                   struct vector *out, struct pdb_error *err)
{
    struct pdb_arena *arena = tree->scratch;
    pdb_arena_reset(arena);
    char *body = pdb_alloc_raw(arena, blob->body_size + PDB_BLOB_PADDING, 1);
    out->body = (struct pdb_str){body, blob->body_size};
    PDB_TRY(pdb_read_head(arena, tree->txn, blob, &out->head, err));
    PDB_TRY(pdb_blob_read(arena, tree->txn, PDB_TABLE_BODIES, blob, &(struct pdb_records){0}, body,
                          err));
    out->nodes = pdb_vector_nodes(arena, &out->head, out->body, tree->partition.nodes);
    return out->nodes ? PDB_OK : pdb_damaged(tree->txn, PDB_TABLE_BODIES, "is malformed", err);
}

/* Marks what profiles [first, end) use, and gives the bytes of all that is marked by then. A
 * summary or an increase uses no node that its profile does not. */
static enum pdb_status mark(struct tree *tree, size_t first, size_t end,
                            const struct pdb_stop *stop, size_t *bytes, struct pdb_error *err)
{
    for (size_t i = first; i < end; i++) {
        struct vector vector;
        PDB_TRY(pdb_stop_check(stop, err));
        PDB_TRY(read_vector(tree, pdb_raw_blob(&tree->entries.at[i]), &vector, err));
        for (size_t k = 0; k < vector.head.starts[vector.head.group_count]; k++)
            tree->used_nodes[vector.nodes[k]] = true;
    }
    *bytes = PDB_NODE_SIZE;
    for (size_t id = tree->partition.nodes - 1; id > 0; id--) {
        if (!tree->used_nodes[id])
            continue;
        tree->used_nodes[tree->nodes[id].parent] = true;
        tree->used_symbols[tree->nodes[id].symbol] = true;
        *bytes += PDB_NODE_SIZE + (size_t)tree->variants[id] * PDB_LINE_SIZE;
    }
    for (size_t id = 0; id < tree->partition.symbols; id++)
        *bytes += tree->used_symbols[id] ? tree->symbols[id].len : 0;
    return PDB_OK;
}

static enum pdb_status weigh(struct tree *tree, const struct pdb_stop *stop,
                             struct pdb_tree_weight *out, struct pdb_error *err)
{
    size_t count = tree->entries.count, older = count * 3 / 4;
    *out = (struct pdb_tree_weight){tree->partition.id, tree->partition.nodes * PDB_NODE_SIZE};
    for (size_t id = 0; id < tree->partition.symbols; id++)
        out->tree += tree->symbols[id].len;
    for (size_t i = 0; i < tree->line_trees.count; i++)
        out->tree += tree->line_trees.at[i].count * PDB_LINE_SIZE;
    for (const struct pdb_entry *entry = tree->entries.at; count--; entry++)
        out->samples +=
            entry->blob.body_size + entry->summary.body_size + INDEX_BYTES + entry->raw.body_size;
    PDB_TRY(mark(tree, older, tree->entries.count, stop, &out->recent, err));
    return mark(tree, 0, older, stop, &out->live, err);
}

struct partitions {
    struct pdb_partition *at;
    size_t count, capacity;
    size_t bytes; /* taking all symbols to be of one size */
    int64_t first_day;
};

static enum pdb_status list_partitions(struct pdb_arena *arena, struct pdb_txn *txn,
                                       int64_t last_day, struct partitions *out,
                                       struct pdb_error *err)
{
    struct pdb_records records = {0};
    struct pdb_usage symbols;
    struct pdb_key all = {0};
    size_t ours = 0, everyones = 1;
    *out = (struct partitions){.first_day = last_day};
    PDB_TRY(pdb_table_usage(txn, PDB_TABLE_SYMBOLS, &symbols, err));
    PDB_TRY(pdb_range(arena, txn, PDB_TABLE_PARTITIONS, all, all, &records, err));
    for (size_t i = 0; i < records.count; i++) {
        struct pdb_reader key = pdb_reader_of(records.at[i].key);
        struct pdb_partition partition;
        if (pdb_is_line_tree_key(records.at[i].key))
            continue;
        PDB_TRY(pdb_partition_get(txn, (uint32_t)pdb_read_big(&key, 4), &partition, err));
        everyones += partition.symbols;
        if (partition.first_day > last_day)
            continue;
        PDB_PUSH(arena, *out, partition);
        out->first_day = PDB_MIN(out->first_day, partition.first_day);
        out->bytes += partition.nodes * PDB_NODE_SIZE;
        ours += partition.symbols;
    }
    out->bytes += symbols.bytes / everyones * ours;
    return PDB_OK;
}

enum pdb_status pdb_weigh_trees(struct pdb_arena *arena, struct pdb_txn *txn, int64_t time,
                                size_t least, const struct pdb_stop *stop,
                                struct pdb_tree_weights *out, struct pdb_error *err)
{
    struct pdb_arena *scratch = pdb_arena_child(arena), *one = pdb_arena_child(scratch);
    struct partitions partitions;
    struct members members = {0};
    *out = (struct pdb_tree_weights){0};
    PDB_TRY(list_partitions(scratch, txn, time / PDB_DAY, &partitions, err));
    if (partitions.bytes < least)
        partitions.count = 0;
    else
        PDB_TRY(list_series(scratch, txn, partitions.first_day, time / PDB_DAY, &members, err));
    for (size_t i = 0; i < partitions.count; i++, pdb_arena_reset(one)) {
        struct tree tree;
        struct pdb_tree_weight weight;
        PDB_TRY(read_tree(one, txn, &partitions.at[i], &members, &tree, err));
        PDB_TRY(weigh(&tree, stop, &weight, err));
        PDB_PUSH(arena, *out, weight);
    }
    pdb_arena_free(scratch);
    return PDB_OK;
}

/* Gives each item that is used its new id, in the same order, and counts them. */
static uint32_t *renumber(struct pdb_arena *arena, const bool *used, size_t *count)
{
    uint32_t *ids = PDB_RAW_ARRAY(arena, uint32_t, *count), next = 0;
    for (size_t id = 0; id < *count; id++)
        ids[id] = used[id] ? next++ : PDB_NONE;
    *count = next;
    return ids;
}

static enum pdb_status write_symbols(const struct tree *tree, const struct pdb_partition *fresh,
                                     const uint32_t *ids, struct pdb_error *err)
{
    struct pdb_buf block = {.arena = tree->arena};
    for (size_t old = 0; old < tree->partition.symbols; old++) {
        if (ids[old] == PDB_NONE)
            continue;
        pdb_buf_str(&block, tree->symbols[old]);
        if ((ids[old] + 1) % PDB_BLOCK_SYMBOLS && ids[old] + 1 < fresh->symbols)
            continue;
        struct pdb_key key = pdb_block_key(fresh->id, ids[old] / PDB_BLOCK_SYMBOLS);
        PDB_TRY(
            pdb_long_value_append(tree->txn, PDB_TABLE_SYMBOLS, key, pdb_buf_view(&block), err));
        block.len = 0;
    }
    return PDB_OK;
}

static enum pdb_status write_nodes(const struct tree *tree, const struct pdb_partition *fresh,
                                   const uint32_t *ids, const uint32_t *symbols,
                                   struct pdb_error *err)
{
    struct pdb_buf block = {.arena = tree->arena};
    for (size_t old = 0; old < tree->partition.nodes; old++) {
        struct pdb_node node = tree->nodes[old];
        if (ids[old] == PDB_NONE)
            continue;
        if (old > 0)
            node =
                (struct pdb_node){ids[node.parent], symbols[node.symbol], node.line, node.inlined};
        pdb_put_node(&block, node);
        if ((ids[old] + 1) % PDB_BLOCK_NODES && ids[old] + 1 < fresh->nodes)
            continue;
        struct pdb_key key = pdb_block_key(fresh->id, ids[old] / PDB_BLOCK_NODES);
        PDB_TRY(pdb_append(tree->txn, PDB_TABLE_NODES, key, pdb_buf_view(&block), err));
        block.len = 0;
    }
    return PDB_OK;
}

static enum pdb_status move_blob(struct tree *tree, uint32_t partition, const uint32_t *ids,
                                 struct pdb_blob *blob, struct pdb_error *err)
{
    struct vector vector;
    PDB_TRY(read_vector(tree, blob, &vector, err));
    for (size_t i = 0; i < vector.head.starts[vector.head.group_count]; i++)
        vector.nodes[i] = ids[vector.nodes[i]];
    struct pdb_str body =
        pdb_vector_with_nodes(tree->scratch, &vector.head, vector.body, vector.nodes);
    blob->partition = partition;
    return pdb_blob_replace_body(tree->txn, blob, body, err);
}

/* A node keeps all its variants or none, so they keep their numbers. `heirs` gets the new ids. */
static enum pdb_status move_lines(struct tree *tree, uint32_t partition, const uint32_t *ids,
                                  struct pdb_map *heirs, struct pdb_error *err)
{
    for (size_t i = 0; i < tree->line_trees.count; i++) {
        const struct pdb_line_tree *old = &tree->line_trees.at[i];
        struct pdb_line_tree fresh = {
            partition,     (uint32_t)pdb_txn_counters(tree->txn)->partitions++,
            old->profiles, 0,
            old->first,    old->last};
        struct pdb_lines lines;
        pdb_arena_reset(tree->scratch);
        PDB_TRY(pdb_lines_read(tree->scratch, tree->txn, old, tree->partition.nodes,
                               tree->used_nodes, &lines, err));
        for (size_t k = 0; k < lines.count; k++)
            lines.at[k].node = ids[lines.at[k].node];
        PDB_TRY(pdb_lines_append(tree->scratch, tree->txn, &fresh, &lines, err));
        PDB_TRY(pdb_line_tree_put(tree->scratch, tree->txn, &fresh, err));
        PDB_TRY(pdb_line_tree_drop(tree->txn, old, err));
        *pdb_map_slot(tree->arena, heirs, old->id) = fresh.id;
    }
    return PDB_OK;
}

/* The tree gets a new id, so that no writer trusts its index of the old one (stack_index.h). */
static enum pdb_status move(struct tree *tree, struct pdb_error *err)
{
    struct pdb_partition fresh = tree->partition;
    fresh.id = (uint32_t)pdb_txn_counters(tree->txn)->partitions++;
    tree->used_nodes[0] = true;
    const uint32_t *nodes = renumber(tree->arena, tree->used_nodes, &fresh.nodes);
    const uint32_t *symbols = renumber(tree->arena, tree->used_symbols, &fresh.symbols);
    PDB_TRY(write_symbols(tree, &fresh, symbols, err));
    PDB_TRY(write_nodes(tree, &fresh, nodes, symbols, err));
    PDB_TRY(pdb_partition_put(tree->arena, tree->txn, &fresh, err));
    struct pdb_map heirs = {0};
    PDB_TRY(move_lines(tree, fresh.id, nodes, &heirs, err));
    for (size_t i = 0; i < tree->entries.count; i++) {
        struct pdb_entry *entry = &tree->entries.at[i];
        PDB_TRY(move_blob(tree, fresh.id, nodes, &entry->blob, err));
        if (entry->summary.head_size)
            PDB_TRY(move_blob(tree, fresh.id, nodes, &entry->summary, err));
        if (pdb_raw_blob(entry) != &entry->blob)
            PDB_TRY(move_blob(tree, fresh.id, nodes, &entry->raw, err));
        if (entry->blob.lines)
            pdb_entry_set_lines(entry, pdb_map_get(&heirs, entry->blob.lines));
        PDB_TRY(pdb_entry_put(tree->scratch, tree->txn, entry, err));
        PDB_TRY(pdb_roll_ups_drop(tree->scratch, tree->txn, entry, err));
    }
    return pdb_partition_drop(tree->arena, tree->txn, &tree->partition, fresh.id, err);
}

static enum pdb_status prune(struct pdb_arena *arena, struct pdb_txn *txn, void *context,
                             struct pdb_error *err)
{
    uint32_t id = *(const uint32_t *)context;
    struct pdb_partition partition;
    struct members members = {0};
    struct tree tree;
    struct pdb_str present;
    size_t bytes;
    PDB_TRY(pdb_lookup(txn, PDB_TABLE_PARTITIONS, pdb_key_of(id, 4), &present, err));
    if (!present.ptr) /* another process has been quicker */
        return PDB_OK;
    PDB_TRY(pdb_partition_get(txn, id, &partition, err));
    PDB_TRY(list_series(arena, txn, partition.first_day, partition.first_day, &members, err));
    PDB_TRY(read_tree(arena, txn, &partition, &members, &tree, err));
    PDB_TRY(mark(&tree, 0, tree.entries.count, NULL, &bytes, err));
    return move(&tree, err);
}

enum pdb_status pdb_lmdb_prune(struct pdb_lmdb *store, uint32_t partition, bool *lacked_room,
                               struct pdb_error *err)
{
    /* LMDB reuses the pages that a commit frees only after the next one. */
    PDB_TRY(pdb_txn_remove(store, NULL, NULL, lacked_room, err));
    PDB_TRY(pdb_txn_remove(store, prune, &partition, lacked_room, err));
    return pdb_txn_remove(store, NULL, NULL, lacked_room, err);
}
