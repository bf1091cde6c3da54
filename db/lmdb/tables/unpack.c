#include "db/lmdb/tables/unpack.h"

#include "db/base/hash.h"
#include "db/lmdb/tables/blob.h"
#include "db/lmdb/tables/partition.h"
#include "db/lmdb/tables/paths.h"
#include "db/store/parts/assemble.h"

/* The steps were added up over all groups, but each group's start from 0. */
static bool rebase_nodes(const struct pdb_head *head, uint32_t *nodes, size_t node_count)
{
    uint32_t reached = 0;
    for (size_t group = 0, i = 0; group < head->group_count; group++) {
        for (uint32_t base = reached, last = 0; i < head->starts[group + 1]; last = nodes[i++]) {
            reached = nodes[i];
            nodes[i] -= base;
            if (nodes[i] < last || nodes[i] >= node_count)
                return false;
        }
    }
    return true;
}

/* In one go, as groups are often tiny. */
static bool unpack_type(struct pdb_arena *arena, struct pdb_str body, size_t type,
                        size_t node_count, struct pdb_unpacked *out)
{
    const struct pdb_head *head = &out->head;
    struct pdb_sparse entries;
    if (!pdb_vector_open(head, body, type, &entries) ||
        (type == 0 && !pdb_sparse_is_below(&entries, SIZE_MAX)))
        return false;
    uint32_t *nodes = PDB_RAW_ARRAY(arena, uint32_t, out->count);
    int64_t *values = out->values[type] = PDB_RAW_ARRAY(arena, int64_t, out->count);
    pdb_sparse_unpack(&entries, nodes, values);
    for (size_t group = 0, i = 0; group < head->group_count; group++) {
        uint64_t total = 0;
        for (; i < head->starts[group + 1]; i++)
            total += (uint64_t)values[i];
        if ((int64_t)total != head->totals[group * head->type_count + type])
            return false;
    }
    if (type > 0)
        return true;
    out->nodes = nodes;
    return rebase_nodes(head, nodes, node_count);
}

static bool unpack_variants(struct pdb_arena *arena, struct pdb_str body, struct pdb_unpacked *out)
{
    uint64_t *wide = PDB_RAW_ARRAY(arena, uint64_t, out->count + PDB_PACKED_BLOCK);
    out->variants = PDB_RAW_ARRAY(arena, uint32_t, out->count + 1);
    if (!pdb_vector_variants(&out->head, body, wide))
        return false;
    for (size_t i = 0; i < out->count; i++)
        out->variants[i] = (uint32_t)PDB_MIN(wide[i], PDB_NONE);
    return true;
}

enum pdb_status pdb_unpack_blob(struct pdb_arena *arena, struct pdb_txn *txn,
                                const struct pdb_blob *blob, size_t types, struct pdb_unpacked *out,
                                struct pdb_error *err)
{
    struct pdb_partition partition;
    char *body = pdb_alloc_raw(arena, blob->body_size + PDB_BLOB_PADDING, 1);
    *out = (struct pdb_unpacked){.values = PDB_RAW_ARRAY(arena, int64_t *, types)};
    PDB_TRY(pdb_partition_get(txn, blob->partition, &partition, err));
    PDB_TRY(pdb_read_head(arena, txn, blob, &out->head, err));
    PDB_TRY(pdb_blob_read(arena, txn, PDB_TABLE_BODIES, blob, &(struct pdb_records){0}, body, err));
    if (out->head.type_count != types)
        return pdb_damaged(txn, PDB_TABLE_HEADS, "does not fit its series", err);
    out->count = out->head.starts[out->head.group_count];
    for (size_t type = 0; type < types; type++)
        if (!unpack_type(arena, (struct pdb_str){body, blob->body_size}, type, partition.nodes,
                         out))
            return pdb_damaged(txn, PDB_TABLE_BODIES, "does not fit its head or its tree", err);
    if (blob->lines && !unpack_variants(arena, (struct pdb_str){body, blob->body_size}, out))
        return pdb_damaged(txn, PDB_TABLE_BODIES, "is malformed", err);
    return PDB_OK;
}

enum pdb_status pdb_number_entries(struct pdb_arena *arena, struct pdb_txn *txn,
                                   const struct pdb_line_numbers *numbers,
                                   const struct pdb_unpacked *samples, uint32_t **out,
                                   struct pdb_error *err)
{
    *out = PDB_RAW_ARRAY(arena, uint32_t, samples->count);
    for (size_t i = 0; i < samples->count; i++) {
        (*out)[i] = pdb_line_number(numbers, samples->nodes[i], samples->variants[i]);
        if ((*out)[i] == PDB_NONE)
            return pdb_damaged(txn, PDB_TABLE_BODIES, "points outside its tree", err);
    }
    return PDB_OK;
}

enum pdb_status pdb_unpack_paths(struct pdb_arena *arena, struct pdb_txn *txn,
                                 const struct pdb_blob *blob, const struct pdb_unpacked *samples,
                                 struct pdb_paths *paths, uint32_t **nodes, struct pdb_error *err)
{
    struct pdb_line_numbers numbers;
    *nodes = samples->nodes;
    if (blob->lines) {
        PDB_TRY(pdb_number_lines(arena, txn, blob->partition, blob->lines, &numbers, err));
        PDB_TRY(pdb_number_entries(arena, txn, &numbers, samples, nodes, err));
    }
    return pdb_paths_to(arena, txn, blob->partition, blob->lines ? &numbers : NULL, *nodes,
                        samples->count, paths, err);
}

enum pdb_status pdb_unpack_profile(struct pdb_arena *arena, struct pdb_txn *txn,
                                   const struct pdb_entry *entry, struct pdb_profile *out,
                                   struct pdb_error *err)
{
    struct pdb_unpacked samples;
    struct pdb_paths paths;
    uint32_t *nodes;
    PDB_TRY(pdb_unpack_blob(arena, txn, pdb_raw_blob(entry), entry->series->types.count, &samples,
                            err));
    struct pdb_arena *scratch = pdb_arena_child(arena);
    PDB_TRY(pdb_unpack_paths(scratch, txn, &entry->blob, &samples, &paths, &nodes, err));
    struct pdb_labels *labels = PDB_RAW_ARRAY(scratch, struct pdb_labels, samples.head.group_count);
    for (size_t group = 0; group < samples.head.group_count; group++)
        labels[group] = pdb_head_labels(arena, &samples.head, group);
    struct pdb_kept kept = {entry->series,
                            entry->time,
                            entry->duration,
                            entry->measures,
                            entry->counted,
                            samples.count,
                            samples.head.group_count,
                            samples.head.starts,
                            labels,
                            nodes,
                            samples.values};
    pdb_assemble(arena, &kept, &paths, out);
    pdb_arena_free(scratch);
    return PDB_OK;
}

static uint64_t key_of_entry(const struct pdb_unpacked *samples, size_t entry, uint64_t labels)
{
    uint64_t variant = samples->variants ? samples->variants[entry] : 0;
    return labels ^ pdb_mix(variant << 32 | samples->nodes[entry]);
}

/* By entry: a hash of its labels and stack. */
static uint64_t *key_entries(struct pdb_arena *arena, const struct pdb_unpacked *samples)
{
    uint64_t *keys = PDB_RAW_ARRAY(arena, uint64_t, samples->count);
    for (size_t group = 0, i = 0; group < samples->head.group_count; group++) {
        struct pdb_labels labels = pdb_head_labels(arena, &samples->head, group);
        for (uint64_t hash = pdb_hash_labels(&labels, NULL); i < samples->head.starts[group + 1];
             i++)
            keys[i] = key_of_entry(samples, i, hash);
    }
    return keys;
}

enum pdb_status pdb_unpack_cut_off(struct pdb_arena *arena, struct pdb_txn *txn,
                                   const struct pdb_entry *entry, struct pdb_profile *out,
                                   struct pdb_error *err)
{
    size_t types = out->columns.count;
    struct pdb_unpacked raw, risen;
    struct pdb_map places = {0};
    pdb_cut_off(out, entry->counted);
    if (entry->counted->as != PDB_AS_INCREASE)
        return PDB_OK;
    PDB_TRY(pdb_unpack_blob(arena, txn, pdb_raw_blob(entry), types, &raw, err));
    PDB_TRY(pdb_unpack_blob(arena, txn, &entry->blob, types, &risen, err));
    const uint64_t *raw_keys = key_entries(arena, &raw), *risen_keys = key_entries(arena, &risen);
    for (uint32_t i = 0; i < risen.count; i++)
        *pdb_map_slot(arena, &places, risen_keys[i]) = i;
    for (size_t type = 0; type < types; type++) {
        int64_t *increases = PDB_RAW_ARRAY(arena, int64_t, raw.count + 1);
        for (size_t i = 0; i < raw.count; i++) {
            uint32_t place = pdb_map_get(&places, raw_keys[i]);
            increases[i] = place == PDB_NONE ? 0 : risen.values[type][place];
        }
        out->columns.at[type].increases = increases;
    }
    return PDB_OK;
}
