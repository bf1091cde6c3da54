#include "db/lmdb/upkeep/survey.h"

#include "db/base/hash.h"
#include "db/lmdb/kv/env.h"
#include "db/lmdb/tables/entry.h"
#include "db/lmdb/tables/partition.h"
#include "db/store/parts/surveyor.h"

struct tally {
    struct pdb_surveyor shares;
    struct pdb_txn *txn;
    struct pdb_map trees; /* those met so far */
};

static enum pdb_status count_profile(struct pdb_arena *scratch, struct tally *tally,
                                     const struct pdb_entry *entry,
                                     struct pdb_service_share *service, struct pdb_error *err)
{
    struct pdb_survey *out = tally->shares.out;
    out->oldest = out->oldest == PDB_NO_TIME ? entry->time : PDB_MIN(out->oldest, entry->time);
    out->newest = PDB_MAX(out->newest, entry->time);
    service->profiles++;
    service->sample_bytes += entry->blob.head_size + entry->blob.body_size;
    service->sample_bytes += entry->summary.head_size + entry->summary.body_size;
    if (pdb_map_add(tally->shares.work, &tally->trees, entry->blob.partition)) {
        struct pdb_partition partition;
        PDB_TRY(pdb_partition_get(tally->txn, entry->blob.partition, &partition, err));
        service->nodes += partition.nodes - 1;
        out->trees++;
    }
    struct pdb_head head = {0};
    if (entry->series->sample_labels.count)
        PDB_TRY(pdb_read_head(scratch, tally->txn, &entry->blob, &head, err));
    for (size_t i = 0; i < head.label_count; i++)
        pdb_survey_values(&tally->shares, head.labels[i].name, true, head.labels[i].values + 1,
                          head.labels[i].count - 1);
    return PDB_OK;
}

static enum pdb_status count_series(struct pdb_arena *arena, struct tally *tally, uint32_t id,
                                    struct pdb_error *err)
{
    struct pdb_series *series;
    struct pdb_entries entries = {0};
    PDB_TRY(pdb_read_series(arena, tally->txn, id, &series, err));
    PDB_TRY(pdb_list_profiles(arena, tally->txn, series, 0, INT64_MAX, &entries, err));
    struct pdb_service_share *service = pdb_survey_series(&tally->shares, series);
    struct pdb_arena *scratch = pdb_arena_child(arena);
    for (size_t i = 0; i < entries.count; i++, pdb_arena_reset(scratch))
        PDB_TRY(count_profile(scratch, tally, &entries.at[i], service, err));
    return PDB_OK;
}

/* The tables, as a user would sort them. */
static const struct part {
    const char *name;
    enum pdb_table first, last;
} parts[] = {
    {"samples and roll-ups", PDB_TABLE_HEADS, PDB_TABLE_PENDING},
    {"call trees", PDB_TABLE_PARTITIONS, PDB_TABLE_NODES},
    {"symbols", PDB_TABLE_SYMBOLS, PDB_TABLE_SYMBOLS},
    {"index of profiles", PDB_TABLE_PROFILES, PDB_TABLE_IDS},
    {"series and labels", PDB_TABLE_SERIES, PDB_TABLE_POSTINGS},
    {"added symbols, and counters", PDB_TABLE_META, PDB_TABLE_META},
};

static enum pdb_status count_tables(struct tally *tally, struct pdb_error *err)
{
    struct pdb_survey *out = tally->shares.out;
    for (enum pdb_table table = 0; table < PDB_TABLES; table++) {
        struct pdb_usage usage;
        PDB_TRY(pdb_table_usage(tally->txn, table, &usage, err));
        PDB_PUSH(tally->shares.arena, out->tables,
                 (struct pdb_space){pdb_str_of(pdb_table_name(table)), usage.records, usage.bytes});
    }
    for (const struct part *part = parts; part < parts + PDB_COUNT(parts); part++) {
        struct pdb_space space = {pdb_str_of(part->name)};
        for (enum pdb_table table = part->first; table <= part->last; table++) {
            space.records += out->tables.at[table].records;
            space.bytes += out->tables.at[table].bytes;
        }
        PDB_PUSH(tally->shares.arena, out->parts, space);
    }
    out->profiles = out->tables.at[PDB_TABLE_PROFILES].records;
    out->roll_ups = out->tables.at[PDB_TABLE_ROLL_UPS].records;
    return PDB_OK;
}

static enum pdb_status count_all(struct tally *tally, struct pdb_lmdb *store, struct pdb_error *err)
{
    struct pdb_series_ids ids;
    PDB_TRY(pdb_txn_read(tally->shares.work, store, &tally->txn, err));
    PDB_TRY(pdb_used_bytes(tally->txn, &tally->shares.out->used_bytes, err));
    tally->shares.out->file_bytes = pdb_env_file_size(store);
    PDB_TRY(count_tables(tally, err));
    PDB_TRY(pdb_find_series(tally->shares.work, tally->txn, NULL, &ids, err));
    tally->shares.out->series = ids.count;
    struct pdb_arena *scratch = pdb_arena_child(tally->shares.work);
    for (size_t i = 0; i < ids.count; i++, pdb_arena_reset(scratch))
        PDB_TRY(count_series(scratch, tally, ids.at[i], err));
    return PDB_OK;
}

enum pdb_status pdb_survey(struct pdb_arena *arena, struct pdb_lmdb *store, struct pdb_survey *out,
                           struct pdb_error *err)
{
    struct tally tally = {{arena, pdb_arena_child(arena), out}};
    *out = (struct pdb_survey){.oldest = PDB_NO_TIME, .newest = PDB_NO_TIME};
    enum pdb_status status = count_all(&tally, store, err);
    pdb_arena_free(tally.shares.work);
    pdb_survey_sort(out);
    return status;
}
