/* Sums the profiles of one bucket into a vector like a profile's own. */
#include "db/lmdb/roll_up.h"
#include "db/lmdb/tables/label_sets.h"
#include "db/lmdb/tables/series.h"
#include "db/lmdb/tables/vector.h"

struct build {
    struct pdb_arena *arena;
    struct pdb_txn *txn;
    struct pdb_entries entries;
    struct pdb_pieces pieces;
    struct pdb_strs kept, left_out; /* sample labels */
    const struct pdb_labels *sets;
};

enum pdb_status pdb_bucket_profiles(struct pdb_arena *arena, struct pdb_txn *txn,
                                    struct pdb_bucket bucket, const struct pdb_series_ids *series,
                                    struct pdb_entries *out, struct pdb_error *err)
{
    struct pdb_series_ids all = {0};
    int64_t end = bucket.start + pdb_bucket_width(bucket.level);
    if (!series) {
        PDB_TRY(pdb_series_of_day(arena, txn, bucket.pool, bucket.start, &all, err));
        series = &all;
    }
    for (size_t i = 0; i < series->count; i++) {
        struct pdb_series *one;
        PDB_TRY(pdb_read_series(arena, txn, series->at[i], &one, err));
        if (one->pool == bucket.pool)
            PDB_TRY(pdb_list_profiles(arena, txn, one, bucket.start, end, out, err));
    }
    return PDB_OK;
}

static bool sums_fit(const struct pdb_entries *entries)
{
    for (size_t type = 0; type < entries->at[0].series->types.count; type++) {
        int64_t sum = 0;
        for (size_t i = 0; i < entries->count; i++)
            if (__builtin_add_overflow(sum, entries->at[i].measures[type].magnitude, &sum))
                return false;
    }
    return true;
}

static void assign_targets(struct build *build)
{
    struct pdb_set_table table = {.names = build->kept};
    for (size_t i = 0; i < build->pieces.count; i++) {
        struct pdb_piece *piece = &build->pieces.at[i];
        piece->multiplier = 1;
        piece->targets =
            pdb_label_sets_of(build->arena, &table, &(struct pdb_labels){0}, &piece->head, NULL);
    }
    build->sets = table.sets.at;
}

static void unpack_sums(const struct pdb_sums *sums, uint32_t *nodes, uint32_t *label_sets,
                        int64_t *values)
{
    for (size_t i = 0, at = 0; i < sums->count; i++) {
        pdb_sparse_unpack(&sums->at[i].vector, nodes + at, values + at);
        for (size_t end = at + sums->at[i].vector.count; at < end; at++)
            label_sets[at] = sums->at[i].target;
    }
}

/* Each type is summed alone. Mostly it has the first type's entries, and joins those, which are in
 * order already. Otherwise its entries become samples that are zero in the other types. */
static struct pdb_samples join_types(struct build *build, const struct pdb_sums *sums, size_t types)
{
    size_t room = 0, count = 0, first = pdb_sums_entries(sums);
    for (size_t type = 0; type < types; type++)
        room += pdb_sums_entries(&sums[type]);
    uint32_t *nodes = PDB_RAW_ARRAY(build->arena, uint32_t, room);
    uint32_t *label_sets = PDB_RAW_ARRAY(build->arena, uint32_t, room);
    const int64_t **values = PDB_RAW_ARRAY(build->arena, const int64_t *, types);
    for (size_t type = 0; type < types; type++) {
        size_t size = pdb_sums_entries(&sums[type]);
        int64_t *column = PDB_ARRAY(build->arena, int64_t, room);
        values[type] = column;
        unpack_sums(&sums[type], nodes + count, label_sets + count, column + count);
        if (type == 0 || size != first || memcmp(nodes, nodes + count, size * sizeof *nodes) != 0 ||
            memcmp(label_sets, label_sets + count, size * sizeof *label_sets) != 0) {
            count += size;
            continue;
        }
        memcpy(column, column + count, size * sizeof *column);
        memset(column + count, 0, size * sizeof *column);
    }
    return (struct pdb_samples){count,  types,       nodes,          label_sets,
                                values, build->sets, build->left_out};
}

static enum pdb_status sum_bucket(struct build *build, struct pdb_samples *out,
                                  struct pdb_error *err)
{
    size_t count = build->entries.count, types = build->entries.at[0].series->types.count;
    struct pdb_pick *picks = PDB_ARRAY(build->arena, struct pdb_pick, count);
    struct pdb_sums *sums = PDB_ARRAY(build->arena, struct pdb_sums, types);
    for (size_t i = 0; i < count; i++)
        picks[i].entry = &build->entries.at[i];
    PDB_TRY(pdb_plan(build->arena, build->txn, picks, count, &(struct pdb_strs){0}, true,
                     &build->pieces, err));
    pdb_sort_sample_labels(build->arena, &build->pieces, 1, &build->kept, &build->left_out);
    assign_targets(build);
    for (size_t type = 0; type < types; type++) {
        for (size_t i = 0; i < build->pieces.count; i++)
            build->pieces.at[i].pick.type = (uint32_t)type;
        PDB_TRY(pdb_sum(build->arena, build->txn, &build->pieces, NULL, &sums[type], err));
    }
    *out = join_types(build, sums, types);
    return PDB_OK;
}

enum pdb_status pdb_roll_up_build(struct pdb_arena *arena, struct pdb_txn *txn,
                                  const struct pdb_entries *entries, struct pdb_rolled *out,
                                  struct pdb_error *err)
{
    struct build build = {.arena = pdb_arena_child(arena), .txn = txn, .entries = *entries};
    *out = (struct pdb_rolled){0};
    if (entries->count > 1 && sums_fit(entries)) {
        struct pdb_samples samples;
        PDB_TRY(sum_bucket(&build, &samples, err));
        pdb_vector_encode(arena, &samples, &out->head, &out->body);
        out->profiles = build.entries.count;
        out->partition = build.entries.at[0].blob.partition; /* one service, one day */
    }
    pdb_arena_free(build.arena);
    return PDB_OK;
}
