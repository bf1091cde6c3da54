#include "db/lmdb/upkeep/survey.h"

#include "db/base/hash.h"
#include "db/lmdb/kv/env.h"
#include "db/lmdb/tables/entry.h"
#include "db/lmdb/tables/partition.h"

struct tally {
    struct pdb_arena *arena, *work;
    struct pdb_txn *txn;
    struct pdb_survey *out;
    struct pdb_map services, labels; /* by a hash of the name: the index in `out` */
    struct pdb_map values, trees;    /* those met so far */
};

static bool is_new(struct pdb_arena *arena, struct pdb_map *seen, uint64_t key)
{
    uint32_t *slot = pdb_map_slot(arena, seen, key);
    bool fresh = *slot == PDB_NONE;
    *slot = 0;
    return fresh;
}

static struct pdb_service_share *find_service(struct tally *tally, struct pdb_str name)
{
    uint32_t *slot = pdb_map_slot(tally->work, &tally->services, pdb_hash(name, 0));
    if (*slot == PDB_NONE) {
        *slot = (uint32_t)tally->out->services.count;
        PDB_PUSH(tally->arena, tally->out->services,
                 (struct pdb_service_share){pdb_str_copy(tally->arena, name)});
    }
    return &tally->out->services.at[*slot];
}

static struct pdb_label_share *count_values(struct tally *tally, struct pdb_str name,
                                            bool on_samples, const struct pdb_str *values,
                                            size_t count)
{
    uint64_t hash = pdb_hash(name, on_samples);
    uint32_t *slot = pdb_map_slot(tally->work, &tally->labels, hash);
    if (*slot == PDB_NONE) {
        *slot = (uint32_t)tally->out->labels.count;
        PDB_PUSH(tally->arena, tally->out->labels,
                 (struct pdb_label_share){pdb_str_copy(tally->arena, name), on_samples});
    }
    struct pdb_label_share *label = &tally->out->labels.at[*slot];
    for (size_t i = 0; i < count; i++)
        label->values += is_new(tally->work, &tally->values, pdb_hash(values[i], hash));
    return label;
}

static enum pdb_status count_profile(struct pdb_arena *scratch, struct tally *tally,
                                     const struct pdb_entry *entry,
                                     struct pdb_service_share *service, struct pdb_error *err)
{
    struct pdb_survey *out = tally->out;
    out->oldest = out->oldest == PDB_NO_TIME ? entry->time : PDB_MIN(out->oldest, entry->time);
    out->newest = PDB_MAX(out->newest, entry->time);
    service->profiles++;
    service->sample_bytes += entry->blob.head_size + entry->blob.body_size;
    service->sample_bytes += entry->summary.head_size + entry->summary.body_size;
    if (is_new(tally->work, &tally->trees, entry->blob.partition)) {
        struct pdb_partition partition;
        PDB_TRY(pdb_partition_get(tally->txn, entry->blob.partition, &partition, err));
        service->nodes += partition.nodes - 1;
        out->trees++;
    }
    struct pdb_head head = {0};
    if (entry->series->sample_labels.count)
        PDB_TRY(pdb_read_head(scratch, tally->txn, &entry->blob, &head, err));
    for (size_t i = 0; i < head.label_count; i++)
        count_values(tally, head.labels[i].name, true, head.labels[i].values + 1,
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
    for (size_t i = 0; i < series->labels.count; i++)
        count_values(tally, series->labels.at[i].name, false, &series->labels.at[i].value, 1)
            ->series++;
    for (size_t i = 0; i < series->sample_labels.count; i++)
        count_values(tally, series->sample_labels.at[i], true, NULL, 0)->series++;
    struct pdb_service_share *service =
        find_service(tally, pdb_labels_get(&series->labels, PDB_STR("service")));
    service->series++;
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
    struct pdb_survey *out = tally->out;
    for (enum pdb_table table = 0; table < PDB_TABLES; table++) {
        struct pdb_usage usage;
        PDB_TRY(pdb_table_usage(tally->txn, table, &usage, err));
        PDB_PUSH(tally->arena, out->tables,
                 (struct pdb_space){pdb_str_of(pdb_table_name(table)), usage.records, usage.bytes});
    }
    for (const struct part *part = parts; part < parts + PDB_COUNT(parts); part++) {
        struct pdb_space space = {pdb_str_of(part->name)};
        for (enum pdb_table table = part->first; table <= part->last; table++) {
            space.records += out->tables.at[table].records;
            space.bytes += out->tables.at[table].bytes;
        }
        PDB_PUSH(tally->arena, out->parts, space);
    }
    out->profiles = out->tables.at[PDB_TABLE_PROFILES].records;
    out->roll_ups = out->tables.at[PDB_TABLE_ROLL_UPS].records;
    return PDB_OK;
}

static enum pdb_status count_all(struct tally *tally, struct pdb_lmdb *store, struct pdb_error *err)
{
    struct pdb_series_ids ids;
    PDB_TRY(pdb_txn_read(tally->work, store, &tally->txn, err));
    PDB_TRY(pdb_used_bytes(tally->txn, &tally->out->used_bytes, err));
    tally->out->file_bytes = pdb_env_file_size(store);
    PDB_TRY(count_tables(tally, err));
    PDB_TRY(pdb_find_series(tally->work, tally->txn, NULL, &ids, err));
    tally->out->series = ids.count;
    struct pdb_arena *scratch = pdb_arena_child(tally->work);
    for (size_t i = 0; i < ids.count; i++, pdb_arena_reset(scratch))
        PDB_TRY(count_series(scratch, tally, ids.at[i], err));
    return PDB_OK;
}

static int compare_services(const void *a, const void *b, void *unused)
{
    const struct pdb_service_share *x = a, *y = b;
    int order = PDB_ORDER(y->sample_bytes + y->nodes * PDB_NODE_SIZE,
                          x->sample_bytes + x->nodes * PDB_NODE_SIZE);
    (void)unused;
    return order ? order : pdb_str_compare(x->name, y->name);
}

static int compare_labels(const void *a, const void *b, void *unused)
{
    const struct pdb_label_share *x = a, *y = b;
    (void)unused;
    return x->values != y->values ? PDB_ORDER(y->values, x->values)
                                  : pdb_str_compare(x->name, y->name);
}

enum pdb_status pdb_survey(struct pdb_arena *arena, struct pdb_lmdb *store, struct pdb_survey *out,
                           struct pdb_error *err)
{
    struct tally tally = {.arena = arena, .work = pdb_arena_child(arena), .out = out};
    *out = (struct pdb_survey){.oldest = PDB_NO_TIME, .newest = PDB_NO_TIME};
    enum pdb_status status = count_all(&tally, store, err);
    pdb_arena_free(tally.work);
    pdb_sort(out->services.at, out->services.count, sizeof *out->services.at, compare_services,
             NULL);
    pdb_sort(out->labels.at, out->labels.count, sizeof *out->labels.at, compare_labels, NULL);
    return status;
}
