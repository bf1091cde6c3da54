#include "db/lmdb/write/roll_up_build.h"

#include "db/lmdb/read/plan.h"
#include "db/store/parts/head_labels.h"

struct build {
    struct pdb_arena *arena;
    struct pdb_txn *txn;
    struct pdb_entries entries;
    struct pdb_destination to;
    struct pdb_pieces pieces;
    struct pdb_strs kept, left_out; /* sample labels */
    const struct pdb_labels *sets;
};

enum pdb_status pdb_window_series(struct pdb_arena *arena, struct pdb_txn *txn,
                                  struct pdb_window window, struct pdb_series_ids *out,
                                  struct pdb_error *err)
{
    if (window.level != PDB_BY_SERIES)
        return pdb_series_of_day(arena, txn, window.owner, window.start, out, err);
    PDB_PUSH(arena, *out, (uint32_t)window.owner);
    return PDB_OK;
}

enum pdb_status pdb_window_profiles(struct pdb_arena *arena, struct pdb_txn *txn,
                                    struct pdb_window window, const struct pdb_series_ids *series,
                                    struct pdb_entries *out, struct pdb_error *err)
{
    struct pdb_series_ids all = {0};
    int64_t end = window.start + pdb_window_width(window.level);
    if (!series) {
        PDB_TRY(pdb_window_series(arena, txn, window, &all, err));
        series = &all;
    }
    for (size_t i = 0; i < series->count; i++) {
        struct pdb_series *one;
        PDB_TRY(pdb_read_series(arena, txn, series->at[i], &one, err));
        if (pdb_window_of(one, window.start, window.level).owner == window.owner)
            PDB_TRY(pdb_list_profiles(arena, txn, one, window.start, end, out, err));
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
        piece->targets = pdb_label_sets_of(build->arena, build->arena, &table,
                                           &(struct pdb_labels){0}, &piece->head, NULL);
    }
    build->sets = table.sets.at;
}

static void unpack_sums(const struct pdb_sums *sums, uint32_t *nodes, uint32_t *label_sets,
                        int64_t *values)
{
    for (size_t i = 0, at = 0; i < sums->count; i++) {
        pdb_sparse_unpack(&sums->at[i].vector, nodes + at, values + at);
        for (size_t end = at + sums->at[i].vector.count; at < end; at++)
            label_sets[at] = sums->at[i].label_set;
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

static enum pdb_status plan_window(struct build *build, struct pdb_error *err)
{
    const struct pdb_entry *entries = build->entries.at;
    struct pdb_claim *claims = PDB_RAW_ARRAY(build->arena, struct pdb_claim, build->entries.count);
    const struct pdb_strs none = {0};
    build->to = (struct pdb_destination){entries->series, .multiplier = 1};
    for (size_t i = 0; i < build->entries.count; i++)
        claims[i] = pdb_claim_of(&entries[i], &build->to);
    return pdb_plan(build->arena, build->txn, claims, build->entries.count, &none, &build->pieces,
                    err);
}

static enum pdb_status sum_window(struct build *build, struct pdb_samples *out,
                                  struct pdb_error *err)
{
    size_t types = build->to.series->types.count;
    struct pdb_sums *sums = PDB_ARRAY(build->arena, struct pdb_sums, types);
    struct pdb_pieces *pieces = &build->pieces;
    PDB_TRY(pdb_read_heads(build->arena, build->txn, pieces->at, pieces->count,
                           &(struct pdb_strs){0}, err));
    pdb_sort_sample_labels(build->arena, pieces, &build->kept, &build->left_out);
    assign_targets(build);
    for (; build->to.type < types; build->to.type++)
        PDB_TRY(pdb_add_pieces(build->arena, build->txn, pieces, &sums[build->to.type], err));
    *out = join_types(build, sums, types);
    return PDB_OK;
}

static size_t bytes_of(const struct pdb_pieces *pieces)
{
    size_t bytes = 0;
    for (size_t i = 0; i < pieces->count; i++)
        bytes += pieces->at[i].blob.body_size;
    return bytes;
}

enum pdb_status pdb_roll_up_build(struct pdb_arena *arena, struct pdb_txn *txn, unsigned level,
                                  const struct pdb_entries *entries, struct pdb_rolled *out,
                                  struct pdb_error *err)
{
    struct build build = {.arena = pdb_arena_child(arena), .txn = txn, .entries = *entries};
    bool wide = level > PDB_BY_HOUR;
    *out = (struct pdb_rolled){0};
    if (entries->count > 1 && sums_fit(entries))
        PDB_TRY(plan_window(&build, err));
    if (build.pieces.count > wide) {
        struct pdb_samples samples;
        PDB_TRY(sum_window(&build, &samples, err));
        pdb_vector_encode(arena, &samples, &out->head, &out->body);
        out->profiles = !wide || 2 * out->body.len < bytes_of(&build.pieces) ? entries->count : 0;
        out->partition = entries->at[0].blob.partition; /* one service, one day */
    }
    pdb_arena_free(build.arena);
    return PDB_OK;
}
