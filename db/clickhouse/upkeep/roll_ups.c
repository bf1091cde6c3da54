/* Building roll-ups: each is an ordinary sum, so the wider ones are made of the narrower. */
#include <inttypes.h>

#include "db/clickhouse/read/read.h"
#include "db/clickhouse/tables/records.h"
#include "db/clickhouse/tables/series.h"
#include "db/clickhouse/upkeep/upkeep.h"

/* A profile's time is its start, so it comes a capture's length later. */
#define LATENESS (2 * PDB_MINUTE)

enum { WINDOWS_A_SUM = 8 };
/* Each type lengthens the statement, and ClickHouse takes 128 KiB. */
enum { MOST_TYPES = 256 };

/* One pool's day. */
struct builder {
    struct pdb_arena *arena;
    struct ch_view *view;
    struct pdb_subset subset;
    size_t types;
    struct ch_trees trees;
    struct ch_growth growth;
};

static struct pdb_samples gather(struct pdb_arena *arena, struct builder *builder,
                                 const struct pdb_summed *summed, uint32_t bin)
{
    const struct pdb_sum *sums = summed->sums.at;
    size_t types = builder->types, count = 0, at = 0;
    for (size_t i = 0; i < summed->sums.count; i += types)
        count += sums[i].bin == bin ? sums[i].vector.count : 0;
    uint32_t *nodes = PDB_RAW_ARRAY(arena, uint32_t, count),
             *sets = PDB_RAW_ARRAY(arena, uint32_t, count);
    int64_t **values = PDB_RAW_ARRAY(arena, int64_t *, types);
    for (size_t type = 0; type < types; type++)
        values[type] = PDB_RAW_ARRAY(arena, int64_t, count);
    for (size_t i = 0; i < summed->sums.count; i += types) {
        if (sums[i].bin != bin)
            continue;
        for (size_t type = 0; type < types; type++)
            pdb_sparse_unpack(&sums[i + type].vector, nodes + at, values[type] + at);
        for (size_t end = at + sums[i].vector.count; at < end; at++) {
            nodes[at] =
                ch_graft(&builder->growth, builder->view->trees.at[sums[i].tree], nodes[at]);
            sets[at] = sums[i].label_set;
        }
    }
    return (struct pdb_samples){count,
                                types,
                                nodes,
                                sets,
                                (const int64_t *const *)values,
                                summed->sets.sets.at,
                                summed->many_valued};
}

/* Each window is a bin. */
static enum pdb_status sum_windows(struct pdb_arena *arena, struct builder *builder,
                                   struct ch_roll_up *roll_ups, size_t count,
                                   struct pdb_summed *out, struct pdb_error *err)
{
    int64_t width = roll_ups->window.width;
    struct pdb_picks picks = {&builder->subset};
    struct pdb_buckets buckets;
    builder->subset.from = roll_ups->window.start;
    builder->subset.to = roll_ups[count - 1].window.start + width;
    PDB_TRY(ch_buckets(arena, builder->view, &builder->subset, (struct pdb_split){width}, &buckets,
                       err));
    for (const struct pdb_bucket *at = buckets.at; at != buckets.at + buckets.count; at++) {
        for (uint32_t bin = 0; bin < count; bin++) {
            if (roll_ups[bin].window.start != at->start)
                continue;
            roll_ups[bin].profiles += at->profiles;
            roll_ups[bin].members += at->serial;
            PDB_PUSH(arena, picks, (struct pdb_pick){at, bin, 1});
        }
    }
    struct pdb_sum_request request = {&picks, 1, .few_valued = true};
    return ch_sum(arena, &builder->trees, &request, builder->types, out, err);
}

/* They are of one width, in order. */
static enum pdb_status build_some(struct pdb_arena *arena, struct builder *builder,
                                  const struct ch_due *dues, size_t count, struct pdb_error *err)
{
    struct ch_call call = ch_call_in(arena, &builder->view->call);
    struct ch_roll_up roll_ups[WINDOWS_A_SUM];
    struct pdb_summed summed;
    struct pdb_buf rows = {.arena = arena};
    for (size_t i = 0; i < count; i++)
        roll_ups[i] = (struct ch_roll_up){dues[i].window};
    PDB_TRY(sum_windows(arena, builder, roll_ups, count, &summed, err));
    for (uint32_t bin = 0; bin < count; bin++) {
        struct pdb_arena *scratch = pdb_arena_child(arena);
        struct pdb_samples samples = gather(scratch, builder, &summed, bin);
        pdb_vector_encode(arena, &samples, &roll_ups[bin].head, &roll_ups[bin].body);
        pdb_arena_free(scratch);
    }
    PDB_TRY(ch_save_growth(&builder->growth, err));
    for (size_t i = 0; i < count; i++) {
        roll_ups[i].tree = builder->growth.id;
        ch_put_roll_up(&rows, &roll_ups[i]);
    }
    return ch_insert(&call, CH_ROLL_UPS, &rows, err);
}

static enum pdb_status build_day(struct pdb_arena *arena, struct ch_view *view,
                                 const struct ch_due *dues, size_t count, struct pdb_error *err)
{
    struct ch_call call = ch_call_in(arena, &view->call);
    struct builder builder = {arena, view, .trees = ch_trees_in(arena, view)};
    struct pdb_series_list series;
    int64_t day = dues->window.start / PDB_DAY;
    PDB_TRY(ch_read_series(
        &call, CH_SQL(&call, "day = %" PRId64 " AND pool = %" PRIu64, day, dues->window.pool),
        &series, err));
    if (!series.count) /* the day has been dropped meanwhile */
        return PDB_OK;
    builder.types = series.at[0]->types.count;
    if (builder.types > MOST_TYPES)
        return PDB_OK;
    for (size_t i = 0; i < series.count; i++)
        PDB_PUSH(arena, builder.subset.streams, (struct pdb_stream){series.at[i]});
    PDB_TRY(ch_start_growth(&builder.trees.of_roll_ups, day, ch_service_key(series.at[0]),
                            &builder.growth, err));
    struct pdb_arena *scratch = pdb_arena_child(arena);
    for (size_t first = 0, end = 0; first < count; first = end, pdb_arena_reset(scratch)) {
        while (end < count && end - first < WINDOWS_A_SUM &&
               dues[end].window.width == dues[first].window.width)
            end++;
        PDB_TRY(build_some(scratch, &builder, dues + first, end - first, err));
    }
    return PDB_OK;
}

static uint64_t day_of(const struct ch_due *due, uint64_t salt)
{
    return pdb_mix(ch_window_key(ch_window_at(PDB_DAY, due->window.pool, due->window.start)) +
                   salt);
}

static int compare_dues(const void *a, const void *b, void *salt)
{
    const struct ch_due *x = a, *y = b;
    uint64_t one = day_of(x, *(uint64_t *)salt), other = day_of(y, *(uint64_t *)salt);
    if (one != other)
        return PDB_ORDER(one, other);
    return x->window.width != y->window.width ? PDB_ORDER(x->window.width, y->window.width)
                                              : PDB_ORDER(x->window.start, y->window.start);
}

/* Empties those that are to have none, and leaves the others. */
static enum pdb_status clear_stale(struct ch_call *call, struct ch_dues *dues,
                                   struct pdb_error *err)
{
    struct pdb_buf rows = {.arena = call->arena};
    size_t kept = 0;
    for (size_t i = 0; i < dues->count; i++) {
        if (dues->at[i].empty)
            ch_put_roll_up(&rows, &(struct ch_roll_up){dues->at[i].window});
        else
            dues->at[kept++] = dues->at[i];
    }
    dues->count = kept;
    return ch_insert(call, CH_ROLL_UPS, &rows, err);
}

/* Each server takes the pools in an order of its own. A sum finds a roll-up that another has just
 * built, so several that start together mostly share the work. */
enum pdb_status ch_build_roll_ups(struct pdb_arena *arena, struct ch_view *view, int64_t now,
                                  struct pdb_error *err)
{
    struct pdb_arena *scratch = pdb_arena_child(arena);
    struct ch_dues dues;
    int64_t state[2], closed = PDB_MAX(now - LATENESS, 0);
    uint64_t salt = (uint64_t)pdb_now();
    struct ch_call call = ch_call_in(arena, &view->call);
    PDB_TRY(ch_read_state(&call, "rolled", state, PDB_COUNT(state), err));
    PDB_TRY(ch_find_due(&call, (struct ch_progress){state[0], state[1]}, closed, &dues, err));
    PDB_TRY(clear_stale(&call, &dues, err));
    pdb_sort(dues.at, dues.count, sizeof *dues.at, compare_dues, &salt);
    for (size_t first = 0, end = 0; first < dues.count; first = end, pdb_arena_reset(scratch)) {
        while (end < dues.count && day_of(&dues.at[end], 0) == day_of(&dues.at[first], 0))
            end++;
        PDB_TRY(build_day(scratch, view, dues.at + first, end - first, err));
    }
    return dues.looked ? ch_set_state(&call, "rolled", (int64_t[]){view->horizon, closed}, 2, err)
                       : PDB_OK;
}
