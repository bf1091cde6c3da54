#include "db/lmdb/write/remove.h"

#include "db/lmdb/tables/blob.h"
#include "db/lmdb/tables/entry.h"
#include "db/lmdb/tables/lines.h"
#include "db/lmdb/tables/roll_up.h"
#include "db/lmdb/tables/series.h"
#include "db/lmdb/write/increases.h"

static enum pdb_status leave_partition(struct pdb_arena *arena, struct pdb_txn *txn, uint32_t id,
                                       struct pdb_error *err)
{
    struct pdb_partition partition;
    PDB_TRY(pdb_partition_get(txn, id, &partition, err));
    return --partition.profiles ? pdb_partition_put(arena, txn, &partition, err)
                                : pdb_partition_drop(arena, txn, &partition, PDB_NONE, err);
}

static enum pdb_status leave_lines(struct pdb_arena *arena, struct pdb_txn *txn,
                                   const struct pdb_blob *blob, struct pdb_error *err)
{
    struct pdb_line_tree tree;
    PDB_TRY(pdb_line_tree_get(txn, blob->partition, blob->lines, &tree, err));
    return --tree.profiles ? pdb_line_tree_put(arena, txn, &tree, err)
                           : pdb_line_tree_drop(txn, &tree, err);
}

static enum pdb_status leave_series(struct pdb_arena *arena, struct pdb_txn *txn,
                                    const struct pdb_entry *entry, struct pdb_error *err)
{
    uint32_t id = entry->series->id;
    int64_t day = pdb_time_floor(entry->time, PDB_DAY), next;
    PDB_TRY(pdb_next_profile(txn, id, day, &next, err));
    if (next < day + PDB_DAY)
        return PDB_OK;
    PDB_TRY(pdb_delete(txn, PDB_TABLE_POSTINGS,
                       pdb_posting_key(pdb_day_term(entry->series->pool, day), id), err));
    PDB_TRY(pdb_next_profile(txn, id, 0, &next, err));
    if (next != INT64_MAX)
        return PDB_OK;
    struct pdb_index_terms terms = pdb_series_terms(arena, entry->series);
    for (size_t i = 0; i < terms.count; i++)
        PDB_TRY(pdb_delete(txn, PDB_TABLE_POSTINGS, pdb_posting_key(terms.at[i], id), err));
    return pdb_delete(txn, PDB_TABLE_SERIES, pdb_key_of(id, 4), err);
}

enum pdb_status pdb_remove_entry(struct pdb_arena *arena, struct pdb_txn *txn,
                                 const struct pdb_entry *entry, struct pdb_error *err)
{
    PDB_TRY(pdb_roll_ups_drop(arena, txn, entry, err));
    PDB_TRY(pdb_blob_delete(txn, &entry->blob, err));
    if (entry->summary.head_size)
        PDB_TRY(pdb_blob_delete(txn, &entry->summary, err));
    if (pdb_raw_blob(entry) != &entry->blob)
        PDB_TRY(pdb_blob_delete(txn, pdb_raw_blob(entry), err));
    PDB_TRY(pdb_delete(txn, PDB_TABLE_IDS, pdb_id_key(entry->id), err));
    PDB_TRY(pdb_delete(txn, PDB_TABLE_PROFILES, pdb_entry_key(entry), err));
    if (entry->counted)
        PDB_TRY(pdb_remember_process(arena, txn, entry, err));
    if (entry->blob.lines)
        PDB_TRY(leave_lines(arena, txn, &entry->blob, err));
    PDB_TRY(leave_partition(arena, txn, entry->blob.partition, err));
    return leave_series(arena, txn, entry, err);
}

enum pdb_status pdb_remove_in_parts(struct pdb_lmdb *store, pdb_write_body *body, const void *list,
                                    size_t count, size_t *removed, struct pdb_error *err)
{
    for (size_t done = 0, size = count; done < count;) {
        struct pdb_removal part = {list, done, PDB_MIN(done + size, count)};
        bool lacked_room;
        enum pdb_status status = pdb_txn_remove(store, body, &part, &lacked_room, err);
        if (status == PDB_OK) {
            *removed += part.removed;
            done = part.end;
        } else if (lacked_room && part.end - done > 1) {
            size = (part.end - done) / 2;
        } else {
            return status;
        }
    }
    return PDB_OK;
}

static enum pdb_status delete_part(struct pdb_arena *arena, struct pdb_txn *txn, void *context,
                                   struct pdb_error *err)
{
    struct pdb_removal *part = context;
    const struct pdb_doomed *profiles = part->list;
    struct pdb_arena *scratch = pdb_arena_child(arena);
    part->removed = 0;
    for (size_t i = part->first; i < part->end; i++) {
        struct pdb_str key;
        struct pdb_entry entry;
        PDB_TRY(pdb_lookup(txn, PDB_TABLE_IDS, pdb_id_key(profiles[i].id), &key, err));
        if (!key.ptr)
            continue;
        PDB_TRY(pdb_entry_get(scratch, txn, pdb_key_from(key), &entry, err));
        PDB_TRY(pdb_remove_entry(scratch, txn, &entry, err));
        part->removed++;
        pdb_arena_reset(scratch);
    }
    return PDB_OK;
}

enum pdb_status pdb_remove_profiles(struct pdb_lmdb *store, const struct pdb_doomed *profiles,
                                    size_t count, bool in_parts, struct pdb_removed *out,
                                    struct pdb_error *err)
{
    struct pdb_removal all = {profiles, 0, count};
    if (in_parts)
        return pdb_remove_in_parts(store, delete_part, profiles, count, &out->profiles, err);
    PDB_TRY(pdb_txn_remove(store, delete_part, &all, &out->lacked_room, err));
    out->profiles = all.removed;
    return PDB_OK;
}
