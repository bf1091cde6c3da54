#include "db/lmdb/write/subtract.h"

#include "db/lmdb/tables/blob.h"
#include "db/lmdb/tables/entry.h"
#include "db/lmdb/tables/paths.h"
#include "db/lmdb/tables/roll_up.h"
#include "db/lmdb/tables/summary.h"
#include "db/model/prepare.h"

enum pdb_status pdb_read_raw(struct pdb_arena *arena, struct pdb_txn *txn,
                             const struct pdb_entry *entry, struct pdb_raw *out,
                             struct pdb_error *err)
{
    out->blob = *pdb_raw_blob(entry);
    return pdb_unpack_blob(arena, txn, pdb_raw_blob(entry), entry->series->types.count,
                           &out->samples, err);
}

/* By entry. */
static enum pdb_status hash_stacks(struct pdb_arena *arena, struct pdb_txn *txn,
                                   const struct pdb_raw *raw, uint64_t *out, struct pdb_error *err)
{
    struct pdb_paths paths;
    struct pdb_buf scratch = {.arena = arena};
    uint32_t *nodes;
    PDB_TRY(pdb_unpack_paths(arena, txn, &raw->blob, &raw->samples, &paths, &nodes, err));
    struct pdb_hash128 *stacks = PDB_ARRAY(arena, struct pdb_hash128, paths.node_count);
    for (size_t i = 0; i < paths.count; i++) {
        struct pdb_node node = paths.nodes[i];
        struct pdb_hash128 symbol = pdb_hash_symbol(&scratch, &paths.symbols[node.symbol]);
        stacks[paths.ids[i]] =
            pdb_hash_call(stacks[node.parent], pdb_hash_frame(symbol, node.line, node.inlined));
    }
    for (size_t i = 0; i < raw->samples.count; i++)
        out[i] = stacks[nodes[i]].low;
    return PDB_OK;
}

static uint64_t hash_group(const struct pdb_head *head, size_t group)
{
    uint64_t hash = 0;
    for (uint32_t label = 0; label < head->label_count; label++) {
        struct pdb_str value = pdb_head_value(head, group, label);
        if (value.len)
            hash = pdb_hash(value, pdb_hash(head->labels[label].name, hash));
    }
    return hash;
}

/* By entry: what stands for its labels and stack, in both snapshots. Nodes serve within a tree. */
static enum pdb_status make_keys(struct pdb_arena *arena, struct pdb_txn *txn,
                                 const struct pdb_raw *raw, bool one_tree, uint64_t **out,
                                 struct pdb_error *err)
{
    const struct pdb_unpacked *samples = &raw->samples;
    uint64_t *keys = *out = PDB_RAW_ARRAY(arena, uint64_t, samples->count);
    if (!one_tree)
        PDB_TRY(hash_stacks(arena, txn, raw, keys, err));
    for (size_t i = 0; one_tree && i < samples->count; i++)
        keys[i] =
            (uint64_t)(samples->variants ? samples->variants[i] : 0) << 32 | samples->nodes[i];
    for (size_t group = 0; group < samples->head.group_count; group++) {
        uint64_t labels = hash_group(&samples->head, group);
        for (size_t i = samples->head.starts[group]; i < samples->head.starts[group + 1]; i++)
            keys[i] += labels;
    }
    return PDB_OK;
}

/* For each entry of `earlier`: that of `later` with the same labels and stack, or PDB_NONE. */
static enum pdb_status match(struct pdb_arena *arena, struct pdb_txn *txn,
                             const struct pdb_raw *later, const struct pdb_raw *earlier,
                             uint32_t *out, struct pdb_error *err)
{
    bool one_tree = later->blob.partition == earlier->blob.partition &&
                    later->blob.lines == earlier->blob.lines;
    uint64_t *keys, *wanted;
    struct pdb_map places = {0};
    PDB_TRY(make_keys(arena, txn, later, one_tree, &keys, err));
    PDB_TRY(make_keys(arena, txn, earlier, one_tree, &wanted, err));
    /* Both are mostly in one order, so only those that are out of step need looking up. */
    size_t count = earlier->samples.count, next = 0;
    for (uint32_t i = 0; i < later->samples.count; i++) {
        if (next < count && wanted[next] == keys[i])
            out[next++] = i;
        else
            *pdb_map_slot(arena, &places, keys[i]) = i;
    }
    for (; next < count; next++)
        out[next] = pdb_map_get(&places, wanted[next]);
    return PDB_OK;
}

enum pdb_status pdb_subtract(struct pdb_arena *arena, struct pdb_txn *txn,
                             const struct pdb_series *series, const struct pdb_raw *later,
                             const struct pdb_raw *earlier, struct pdb_increase *out,
                             struct pdb_error *err)
{
    uint32_t *places = PDB_RAW_ARRAY(arena, uint32_t, earlier->samples.count);
    PDB_TRY(match(arena, txn, later, earlier, places, err));
    *out = pdb_subtract_values(arena, series, later->samples.values, later->samples.count,
                               earlier->samples.values, places, earlier->samples.count);
    return PDB_OK;
}

/* Most stacks have not moved, and leaving them out here spares the encoder. */
static enum pdb_status write_values(struct pdb_arena *arena, struct pdb_txn *txn,
                                    const struct pdb_raw *raw, const int64_t *const *values,
                                    struct pdb_entry *entry, struct pdb_error *err)
{
    const struct pdb_head *head = &raw->samples.head;
    size_t most = raw->samples.count, types = head->type_count, count = 0;
    PDB_VEC(struct pdb_labels) sets = {0};
    uint32_t *nodes = PDB_RAW_ARRAY(arena, uint32_t, most);
    uint32_t *variants = raw->samples.variants ? PDB_RAW_ARRAY(arena, uint32_t, most + 1) : NULL;
    uint32_t *set_ids = PDB_RAW_ARRAY(arena, uint32_t, most);
    int64_t **kept = PDB_RAW_ARRAY(arena, int64_t *, types);
    for (size_t type = 0; type < types; type++)
        kept[type] = PDB_RAW_ARRAY(arena, int64_t, most);
    for (size_t group = 0, i = 0; group < head->group_count; group++) {
        size_t first = count;
        for (; i < head->starts[group + 1]; i++) {
            int64_t any = 0;
            for (size_t type = 0; type < types; type++)
                any |= kept[type][count] = values[type][i];
            nodes[count] = raw->samples.nodes[i];
            if (variants)
                variants[count] = raw->samples.variants[i];
            set_ids[count] = (uint32_t)sets.count;
            count += any != 0;
        }
        if (count > first)
            PDB_PUSH(arena, sets, pdb_head_labels(arena, head, group));
    }
    struct pdb_samples samples = {
        count, types, nodes, set_ids, (const int64_t *const *)kept, sets.at, .variants = variants};
    return pdb_entry_write_samples(arena, txn, raw->blob.partition, raw->blob.lines, &samples,
                                   sets.count, entry, err);
}

/* Takes the entry out of the index, and drops all its vectors but the raw one, if that is needed.
 */
static enum pdb_status withdraw(struct pdb_arena *arena, struct pdb_txn *txn,
                                struct pdb_entry *entry, bool keep_raw, struct pdb_error *err)
{
    struct pdb_blob raw = *pdb_raw_blob(entry);
    PDB_TRY(pdb_roll_ups_drop(arena, txn, entry, err));
    PDB_TRY(pdb_delete(txn, PDB_TABLE_PROFILES, pdb_entry_key(entry), err));
    if (entry->summary.head_size)
        PDB_TRY(pdb_blob_delete(txn, &entry->summary, err));
    if (entry->blob.id != raw.id)
        PDB_TRY(pdb_blob_delete(txn, &entry->blob, err));
    entry->raw = keep_raw ? raw : (struct pdb_blob){0};
    return keep_raw ? PDB_OK : pdb_blob_delete(txn, &raw, err);
}

enum pdb_status pdb_count_as(struct pdb_arena *arena, struct pdb_txn *txn, struct pdb_entry *entry,
                             const struct pdb_raw *raw, const struct pdb_increase *increase,
                             struct pdb_error *err)
{
    enum pdb_counted_as as = entry->counted->as;
    const int64_t *const *values =
        pdb_counted_values(arena, entry->series, as, raw->samples.values, raw->samples.count,
                           increase, (struct pdb_measure *)entry->measures);
    PDB_TRY(withdraw(arena, txn, entry, as != PDB_AS_WHOLE, err));
    return write_values(arena, txn, raw, values, entry, err);
}
