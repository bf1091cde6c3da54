/* First every table is scanned. Then each thing is checked against what it refers to, and what it
 * refers to is counted. Whatever the tables hold beyond those counts belongs to nothing. */
#include "db/lmdb/upkeep/verify.h"

#include "db/base/hash.h"
#include "db/lmdb/kv/checksum.h"
#include "db/lmdb/kv/long_value.h"
#include "db/lmdb/tables/builds.h"
#include "db/lmdb/tables/entry.h"
#include "db/lmdb/tables/notes.h"
#include "db/lmdb/tables/paths.h"
#include "db/lmdb/tables/series.h"
#include "db/lmdb/tables/unpack.h"
#include "db/lmdb/upkeep/salvage.h"
#include "db/lmdb/upkeep/scan.h"
#include "db/lmdb/upkeep/verify_roll_up.h"

struct tree {
    struct pdb_partition partition;
    bool whole;
    size_t profiles; /* met so far */
    uint32_t id;     /* of the partition, or of a line tree in it */
    size_t counted;  /* the profiles that it says it has */
};

struct check {
    struct pdb_arena *arena;
    struct pdb_salvage salvage;
    struct pdb_txn *txn;
    struct pdb_counters counters;
    struct pdb_keys keys[PDB_TABLES]; /* of the tables in `passes` */
    /* In the unit of tally(). */
    size_t held[PDB_TABLES], claimed[PDB_TABLES];
    size_t records;
    PDB_VEC(struct tree) trees;
    struct pdb_map trees_by_id;
    size_t partitions;
    struct pdb_arena *numbering;     /* holds `numbers` */
    struct pdb_line_numbers numbers; /* of the latest profile's line tree */

    /* What the present step is about. */
    enum pdb_table table;
    struct pdb_key key;
    struct pdb_str subject;
};

static uint32_t id_of(struct pdb_key key)
{
    struct pdb_reader in = pdb_reader_of(pdb_key_bytes(&key));
    return (uint32_t)pdb_read_big(&in, 4);
}

static enum pdb_status require(bool sound, const char *problem, struct pdb_error *err)
{
    return sound ? PDB_OK : pdb_fail(err, PDB_CORRUPT, "%s", problem);
}

static enum pdb_status check_counters(struct pdb_arena *scratch, void *context,
                                      struct pdb_error *err)
{
    struct check *check = context;
    (void)scratch;
    return pdb_read_counters(check->txn, &check->counters, err);
}

static void add_tree(struct check *check, struct tree tree)
{
    PDB_PUSH(check->arena, check->trees, tree);
    *pdb_map_slot(check->arena, &check->trees_by_id, tree.id) = (uint32_t)check->trees.count - 1;
}

/* Reading the paths to all its lines finds any that lacks its parent. */
static enum pdb_status check_line_tree(struct pdb_arena *scratch, struct check *check,
                                       struct pdb_error *err)
{
    uint32_t partition = id_of(check->key);
    uint32_t id = id_of(pdb_key_from(pdb_str_slice(pdb_key_bytes(&check->key), 4, check->key.len)));
    struct pdb_line_numbers numbers;
    struct pdb_paths paths;
    check->subject = pdb_format(scratch, "lines %u of tree %u", id, partition);
    PDB_TRY(pdb_number_lines(scratch, check->txn, partition, id, &numbers, err));
    uint32_t *all = PDB_RAW_ARRAY(scratch, uint32_t, numbers.tree.count);
    for (uint32_t i = 0; i < numbers.tree.count; i++)
        all[i] = i + 1;
    PDB_TRY(pdb_paths_to(scratch, check->txn, partition, &numbers, all, numbers.tree.count, &paths,
                         err));
    add_tree(check, (struct tree){.whole = true, .id = id, .counted = numbers.tree.profiles});
    check->claimed[PDB_TABLE_NODES] += (numbers.tree.count + PDB_BLOCK_LINES - 1) / PDB_BLOCK_LINES;
    return require(id < check->counters.partitions, "its id is not given out yet", err);
}

static enum pdb_status check_partition(struct pdb_arena *scratch, void *context,
                                       struct pdb_error *err)
{
    struct check *check = context;
    struct pdb_partition partition;
    struct pdb_frame symbols[PDB_BLOCK_SYMBOLS];
    const char *nodes;
    if (pdb_is_line_tree_key(pdb_key_bytes(&check->key)))
        return check_line_tree(scratch, check, err);
    check->partitions++;
    check->subject = pdb_format(scratch, "tree %u", id_of(check->key));
    PDB_TRY(pdb_partition_get(check->txn, id_of(check->key), &partition, err));
    add_tree(check, (struct tree){partition, .id = partition.id, .counted = partition.profiles});
    for (size_t block = 0; block * PDB_BLOCK_NODES < partition.nodes; block++) {
        PDB_TRY(pdb_node_block(check->txn, &partition, block, &nodes, err));
        check->claimed[PDB_TABLE_NODES]++;
    }
    for (size_t block = 0; block * PDB_BLOCK_SYMBOLS < partition.symbols; block++) {
        PDB_TRY(pdb_symbol_block(scratch, check->txn, &partition, block, symbols, err));
        check->claimed[PDB_TABLE_SYMBOLS]++;
    }
    check->trees.at[check->trees.count - 1].whole = true;
    return require(partition.id < check->counters.partitions, "its id is not given out yet", err);
}

static struct tree *find_tree(const struct check *check, uint64_t id)
{
    uint32_t index = pdb_map_get(&check->trees_by_id, id);
    return index == PDB_NONE ? NULL : &check->trees.at[index];
}

/* `*out` is NULL if that tree is not there. */
static enum pdb_status tree_of_day(const struct check *check, struct pdb_key day, struct tree **out,
                                   struct pdb_error *err)
{
    struct pdb_str value;
    PDB_TRY(pdb_get(check->txn, PDB_TABLE_DAYS, day, &value, err));
    struct pdb_reader in = pdb_reader_of(value);
    *out = find_tree(check, pdb_read_varint(&in));
    return PDB_OK;
}

static enum pdb_status check_day(struct pdb_arena *scratch, void *context, struct pdb_error *err)
{
    struct check *check = context;
    struct tree *tree;
    (void)scratch;
    check->subject = PDB_STR("the index of days");
    PDB_TRY(tree_of_day(check, check->key, &tree, err));
    return require(tree, "it names a tree that is missing", err);
}

static enum pdb_status check_series(struct pdb_arena *scratch, void *context, struct pdb_error *err)
{
    struct check *check = context;
    struct pdb_series *series;
    struct pdb_str unused;
    int64_t time;
    check->subject = pdb_format(scratch, "series %u", id_of(check->key));
    PDB_TRY(pdb_read_series(scratch, check->txn, id_of(check->key), &series, err));
    struct pdb_index_terms terms = pdb_series_terms(scratch, series);
    struct pdb_map distinct = {0};
    PDB_TRY(pdb_next_profile(check->txn, series->id, 0, &time, err));
    PDB_TRY(require(time != INT64_MAX, "it has no profiles", err));
    while (time >= 0 && time < PDB_LAST_TIME) {
        PDB_PUSH(scratch, terms, pdb_day_term(series->pool, time));
        PDB_TRY(pdb_next_profile(check->txn, series->id, pdb_time_floor(time, PDB_DAY) + PDB_DAY,
                                 &time, err));
    }
    for (size_t i = 0; i < terms.count; i++) {
        PDB_TRY(pdb_get(check->txn, PDB_TABLE_POSTINGS, pdb_posting_key(terms.at[i], series->id),
                        &unused, err));
        *pdb_map_slot(scratch, &distinct, terms.at[i]) = 0;
    }
    check->claimed[PDB_TABLE_POSTINGS] += distinct.count;
    return require(series->id < check->counters.series, "its id is not given out yet", err);
}

static enum pdb_status claim_blob(struct check *check, const struct pdb_blob *blob,
                                  struct pdb_error *err)
{
    check->claimed[PDB_TABLE_HEADS] += blob->head_size;
    check->claimed[PDB_TABLE_BODIES] += blob->body_size;
    return require(blob->id < check->counters.blobs, "its samples' id is not given out yet", err);
}

/* Also checks that its entries have variants in the line tree. */
static enum pdb_status unpack(struct pdb_arena *scratch, struct check *check,
                              const struct pdb_blob *blob, size_t types, struct pdb_unpacked *out,
                              struct pdb_error *err)
{
    const struct pdb_line_tree *known = &check->numbers.tree;
    struct pdb_line_numbers fresh;
    uint32_t *numbers;
    PDB_TRY(pdb_unpack_blob(scratch, check->txn, blob, types, out, err));
    if (blob->lines && (blob->lines != known->id || blob->partition != known->partition)) {
        check->numbers.tree.id = 0;
        pdb_arena_reset(check->numbering);
        PDB_TRY(pdb_number_lines(check->numbering, check->txn, blob->partition, blob->lines, &fresh,
                                 err));
        check->numbers = fresh;
    }
    return blob->lines
               ? pdb_number_entries(scratch, check->txn, &check->numbers, out, &numbers, err)
               : PDB_OK;
}

static enum pdb_status check_samples(struct pdb_arena *scratch, struct check *check,
                                     const struct pdb_entry *entry, struct pdb_error *err)
{
    struct pdb_unpacked samples;
    size_t types = entry->series->types.count;
    PDB_TRY(unpack(scratch, check, &entry->blob, types, &samples, err));
    for (size_t type = 0; type < types; type++) {
        uint64_t total = 0;
        for (size_t group = 0; group < samples.head.group_count; group++)
            total += (uint64_t)samples.head.totals[group * types + type];
        PDB_TRY(require((int64_t)total == entry->measures[type].total,
                        "its samples do not add up to its total", err));
    }
    if (entry->summary.head_size) {
        PDB_TRY(pdb_verify_summary(scratch, check->txn, entry, &samples, err));
        PDB_TRY(claim_blob(check, &entry->summary, err));
    }
    if (pdb_raw_blob(entry) != &entry->blob) {
        PDB_TRY(unpack(scratch, check, pdb_raw_blob(entry), types, &samples, err));
        PDB_TRY(claim_blob(check, pdb_raw_blob(entry), err));
    }
    return claim_blob(check, &entry->blob, err);
}

static enum pdb_status check_profile(struct pdb_arena *scratch, void *context,
                                     struct pdb_error *err)
{
    struct check *check = context;
    struct pdb_entry entry;
    struct pdb_str key;
    check->subject = pdb_key_subject(scratch, check->key);
    PDB_TRY(pdb_entry_get(scratch, check->txn, check->key, &entry, err));
    check->subject = pdb_entry_subject(scratch, &entry);
    PDB_TRY(check_samples(scratch, check, &entry, err));

    struct tree *tree = find_tree(check, entry.blob.partition), *of_day;
    if (!tree)
        return require(false, "its tree is missing", err);
    tree->profiles++;
    struct tree *lines = entry.blob.lines ? find_tree(check, entry.blob.lines) : tree;
    if (lines && lines != tree)
        lines->profiles++;
    if (!tree->whole || !lines) /* it may not need the damaged part */
        PDB_TRY(pdb_unpack_profile(scratch, check->txn, &entry, &(struct pdb_profile){0}, err));
    struct pdb_key day = pdb_day_key(tree->partition.service, entry.time / PDB_DAY);
    PDB_TRY(tree_of_day(check, day, &of_day, err));
    PDB_TRY(require(of_day == tree, "its day has another tree", err));

    PDB_TRY(pdb_get(check->txn, PDB_TABLE_IDS, pdb_id_key(entry.id), &key, err));
    check->claimed[PDB_TABLE_IDS]++;
    return require(pdb_str_equal(key, pdb_key_bytes(&check->key)), "its id leads elsewhere", err);
}

static enum pdb_status check_roll_up(struct pdb_arena *scratch, void *context,
                                     struct pdb_error *err)
{
    struct check *check = context;
    struct pdb_window window = pdb_window_from_key(pdb_key_bytes(&check->key));
    struct pdb_roll_up roll_up;
    check->subject = pdb_format(scratch, "roll-up of %s from %s",
                                pdb_duration_text(scratch, pdb_window_width(window.level)).ptr,
                                pdb_time_text(scratch, window.start).ptr);
    PDB_TRY(pdb_roll_up_find(check->txn, window, &roll_up, err));
    PDB_TRY(pdb_verify_roll_up(scratch, check->txn, window, &roll_up, err));
    return claim_blob(check, &roll_up.blob, err);
}

static enum pdb_status check_builds(struct pdb_arena *scratch, void *context, struct pdb_error *err)
{
    struct check *check = context;
    struct pdb_arena *one = pdb_arena_child(scratch);
    struct pdb_strs builds;
    struct pdb_symbol_table table;
    check->subject = PDB_STR("the list of builds");
    PDB_TRY(pdb_lmdb_builds(scratch, check->txn, &builds, err));
    for (size_t i = 0; i < builds.count; i++, pdb_arena_reset(one)) {
        check->subject = pdb_format(scratch, "symbols of build %s", builds.at[i].ptr);
        PDB_TRY(pdb_lmdb_symbols(one, check->txn, builds.at[i], &table, err));
    }
    return PDB_OK;
}

static enum pdb_status check_notes(struct pdb_arena *scratch, void *context, struct pdb_error *err)
{
    const struct check *check = context;
    struct pdb_notes notes;
    return pdb_lmdb_notes(scratch, check->txn, &notes, err);
}

/* In order. Each step runs once for each key of its table. */
static const struct pass {
    enum pdb_table table;
    pdb_salvage_step *step;
} passes[] = {
    {PDB_TABLE_PARTITIONS, check_partition}, {PDB_TABLE_DAYS, check_day},
    {PDB_TABLE_SERIES, check_series},        {PDB_TABLE_PROFILES, check_profile},
    {PDB_TABLE_ROLL_UPS, check_roll_up},
};

static bool has_pass(enum pdb_table table)
{
    for (size_t i = 0; i < PDB_COUNT(passes); i++)
        if (passes[i].table == table)
            return true;
    return false;
}

/* What a record adds to the count of its table. A value that is cut counts once, or by its bytes.
 */
static size_t tally(enum pdb_table table, struct pdb_record record, struct pdb_str key_before)
{
    if (table == PDB_TABLE_HEADS || table == PDB_TABLE_BODIES)
        return record.value.len;
    bool of_lines = table == PDB_TABLE_NODES && record.key.len > pdb_block_key(0, 0).len;
    if (table == PDB_TABLE_SERIES || table == PDB_TABLE_SYMBOLS || of_lines)
        return !pdb_long_value_together(record.key, key_before);
    return 1;
}

static enum pdb_status check_table(struct pdb_arena *scratch, void *context, struct pdb_error *err)
{
    struct check *check = context;
    enum pdb_table table = check->table;
    size_t broken = 0, hidden = 0;
    struct pdb_str key_before = {0};
    struct pdb_scan *scan;
    check->subject = pdb_format(scratch, "table '%s'", pdb_table_name(table));
    PDB_TRY(pdb_scan_start(scratch, check->txn, table, &scan, err));
    for (struct pdb_record record;;) {
        struct pdb_str found;
        PDB_TRY(pdb_scan_next(scan, &record, err));
        if (!record.key.ptr)
            break;
        check->records++;
        broken += !record.value.ptr;
        if (!record.value.ptr)
            continue;
        /* A scan follows the leaves alone; a lookup also needs the pages above them. */
        PDB_TRY(pdb_lookup(check->txn, table, pdb_key_from(record.key), &found, err));
        hidden += found.ptr != record.value.ptr;
        size_t amount = tally(table, record, key_before);
        key_before = record.key;
        check->held[table] += amount;
        if (has_pass(table) && amount)
            PDB_PUSH(check->arena, check->keys[table], pdb_key_from(record.key));
    }
    if (broken)
        return pdb_fail(err, PDB_CORRUPT, "the checksum fails on %zu of its records", broken);
    PDB_TRY(require(!hidden, "it has records that a lookup cannot find", err));
    struct pdb_key all = {0}; /* reading a range checks its links */
    return pdb_is_linked(table)
               ? pdb_range(scratch, check->txn, table, all, all, &(struct pdb_records){0}, err)
               : PDB_OK;
}

static void find_strays(struct check *check)
{
    static const enum pdb_table owned[] = {PDB_TABLE_POSTINGS, PDB_TABLE_IDS,   PDB_TABLE_NODES,
                                           PDB_TABLE_SYMBOLS,  PDB_TABLE_HEADS, PDB_TABLE_BODIES};
    struct pdb_salvage *salvage = &check->salvage;
    for (size_t i = 0; i < PDB_COUNT(owned); i++)
        if (check->held[owned[i]] != check->claimed[owned[i]])
            PDB_PUSH(salvage->arena, salvage->damage,
                     pdb_format(salvage->arena, "table '%s': it has records that belong to nothing",
                                pdb_table_name(owned[i])));
    for (size_t i = 0; i < check->trees.count; i++) {
        const struct tree *tree = &check->trees.at[i];
        if (!tree->profiles || tree->profiles != tree->counted)
            PDB_PUSH(salvage->arena, salvage->damage,
                     pdb_format(salvage->arena, "tree %u: it counts %zu profiles, and has %zu",
                                tree->id, tree->counted, tree->profiles));
    }
}

static enum pdb_status check_tables(struct check *check, struct pdb_error *err)
{
    struct pdb_salvage *salvage = &check->salvage;
    for (check->table = 0; check->table < PDB_TABLES; check->table++) {
        size_t known = salvage->damage.count;
        PDB_TRY(pdb_salvage(salvage, &check->subject, check_table, check, err));
        if (check->table != PDB_TABLE_PROFILES || salvage->damage.count == known)
            continue;
        /* The other index can name the profiles that this one has lost. */
        struct pdb_salvage quiet = {check->arena, check->txn};
        PDB_TRY(pdb_salvage_profiles(check->arena, &quiet, &check->keys[PDB_TABLE_PROFILES], err));
    }
    return PDB_OK;
}

static enum pdb_status check_all(struct check *check, struct pdb_lmdb *store, struct pdb_error *err)
{
    struct pdb_salvage *salvage = &check->salvage;
    PDB_TRY(pdb_txn_read(check->arena, store, &check->txn, err));
    salvage->txn = check->txn;
    check->numbering = pdb_arena_child(check->arena);
    check->counters = (struct pdb_counters){UINT64_MAX, UINT64_MAX, UINT64_MAX, UINT64_MAX};
    PDB_TRY(pdb_salvage(salvage, &PDB_STR("the counters"), check_counters, check, err));
    PDB_TRY(check_tables(check, err));
    PDB_TRY(pdb_salvage(salvage, &check->subject, check_builds, check, err));
    PDB_TRY(pdb_salvage(salvage, &PDB_STR("the notes"), check_notes, check, err));
    for (const struct pass *pass = passes; pass < passes + PDB_COUNT(passes); pass++) {
        for (size_t i = 0; i < check->keys[pass->table].count; i++) {
            check->key = check->keys[pass->table].at[i];
            PDB_TRY(pdb_salvage(salvage, &check->subject, pass->step, check, err));
        }
    }
    if (!salvage->damage.count) /* otherwise the counts are short */
        find_strays(check);
    return PDB_OK;
}

enum pdb_status pdb_verify(struct pdb_arena *arena, struct pdb_lmdb *store,
                           struct pdb_verified *out, struct pdb_error *err)
{
    struct check check = {pdb_arena_child(arena), {.arena = arena}};
    enum pdb_status status = check_all(&check, store, err);
    *out = (struct pdb_verified){
        .records = check.records,
        .profiles = check.keys[PDB_TABLE_PROFILES].count,
        .series = check.keys[PDB_TABLE_SERIES].count,
        .trees = check.partitions,
        .roll_ups = check.keys[PDB_TABLE_ROLL_UPS].count,
        .damage = check.salvage.damage,
    };
    pdb_arena_free(check.arena);
    return status;
}
