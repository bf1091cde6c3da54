#include "db/lmdb/read/plan.h"

#include "db/base/order.h"
#include "db/base/parallel.h"
#include "db/lmdb/tables/roll_up.h"
#include "db/lmdb/tables/summary.h"
#include "db/store/parts/head_labels.h"

enum { HEADS_PER_TASK = 256 };

struct plan {
    struct pdb_arena *arena;
    struct pdb_txn *txn;
    const struct pdb_strs *needed;
    struct pdb_pieces *out;
};

static uint64_t time_of(const void *claim)
{
    return (uint64_t)((const struct pdb_claim *)claim)->time;
}

static uint64_t series_of(const void *claim)
{
    return ((const struct pdb_claim *)claim)->series->id;
}

static int64_t window_end(const struct pdb_claim *claim, unsigned level)
{
    return pdb_window_of(claim->series, claim->time, level).start + pdb_window_width(level);
}

/* How many of the claims share the first one's window. */
static size_t window_size(const struct pdb_claim *claims, size_t count, unsigned level)
{
    int64_t end = window_end(claims, level);
    size_t size = 1;
    while (size < count && claims[size].time < end &&
           (level != PDB_BY_SERIES || series_of(&claims[size]) == series_of(claims)))
        size++;
    return size;
}

static bool is_held(const struct pdb_roll_up *roll_up, int64_t end, const struct pdb_claim *claim)
{
    return pdb_roll_up_holds(roll_up, &claim->blob) && claim->last < end;
}

/* NULL unless all the roll-up's profiles are claimed, and go together. */
static const struct pdb_destination *destination_of(const struct pdb_roll_up *roll_up, int64_t end,
                                                    const struct pdb_claim *claims, size_t count)
{
    const struct pdb_destination *to = NULL;
    size_t members = 0;
    for (const struct pdb_claim *claim = claims; claim < claims + count; claim++) {
        if (!is_held(roll_up, end, claim))
            continue;
        to = to ? pdb_joint_destination(to, claim->to) : claim->to;
        if (claim->blob.lines || !to)
            return NULL;
        members += claim->profiles;
    }
    return members == roll_up->profiles ? to : NULL;
}

static size_t profiles_of(const struct pdb_claim *claims, size_t count)
{
    size_t profiles = 0;
    for (size_t i = 0; i < count; i++)
        profiles += claims[i].profiles;
    return profiles;
}

/* `*used` is the roll-up if it became a piece, and otherwise holds nothing. */
static enum pdb_status try_roll_up(struct plan *plan, const struct pdb_claim *claims, size_t count,
                                   unsigned level, struct pdb_roll_up *used, struct pdb_error *err)
{
    struct pdb_roll_up roll_up;
    *used = (struct pdb_roll_up){0};
    if (profiles_of(claims, count) < pdb_window_least_profiles(level))
        return PDB_OK;
    PDB_TRY(pdb_roll_up_find(plan->txn, pdb_window_of(claims->series, claims->time, level),
                             &roll_up, err));
    struct pdb_piece piece = {destination_of(&roll_up, window_end(claims, level), claims, count),
                              roll_up.profiles, roll_up.blob};
    if (!piece.to)
        return PDB_OK;
    PDB_TRY(pdb_read_head(plan->arena, plan->txn, &piece.blob, &piece.head, err));
    if (pdb_head_keeps(&piece.head, plan->needed)) {
        PDB_PUSH(plan->arena, *plan->out, piece);
        *used = roll_up;
    }
    return PDB_OK;
}

/* Takes the claims that this level's roll-ups serve out of the list. */
static enum pdb_status plan_level(struct plan *plan, struct pdb_claim *claims, size_t *count,
                                  unsigned level, struct pdb_error *err)
{
    size_t left = 0;
    for (size_t at = 0, size; at < *count; at += size) {
        struct pdb_roll_up used;
        int64_t end = window_end(claims + at, level);
        size = window_size(claims + at, *count - at, level);
        PDB_TRY(try_roll_up(plan, claims + at, size, level, &used, err));
        for (size_t i = at; i < at + size; i++)
            if (!is_held(&used, end, &claims[i]))
                claims[left++] = claims[i];
    }
    *count = left;
    return PDB_OK;
}

enum pdb_status pdb_plan_roll_ups(struct pdb_arena *arena, struct pdb_txn *txn,
                                  struct pdb_claim *claims, size_t *count,
                                  const struct pdb_strs *needed, struct pdb_pieces *out,
                                  struct pdb_error *err)
{
    struct plan plan = {arena, txn, needed, out};
    pdb_sort_by(arena, claims, *count, sizeof *claims, time_of);
    for (unsigned level = PDB_BY_SERIES; level-- > 0;)
        PDB_TRY(plan_level(&plan, claims, count, level, err));
    if (profiles_of(claims, *count) < pdb_window_least_profiles(PDB_BY_SERIES))
        return PDB_OK;
    pdb_sort_by(arena, claims, *count, sizeof *claims, series_of);
    return plan_level(&plan, claims, count, PDB_BY_SERIES, err);
}

enum pdb_status pdb_plan(struct pdb_arena *arena, struct pdb_txn *txn, struct pdb_claim *claims,
                         size_t count, const struct pdb_strs *needed, struct pdb_pieces *out,
                         struct pdb_error *err)
{
    if (needed)
        PDB_TRY(pdb_plan_roll_ups(arena, txn, claims, &count, needed, out, err));
    for (const struct pdb_claim *claim = claims; claim < claims + count; claim++)
        PDB_PUSH(arena, *out, (struct pdb_piece){claim->to, 1, claim->blob, claim->summary});
    return PDB_OK;
}

static enum pdb_status read_some_heads(void *context, size_t index, size_t worker,
                                       struct pdb_error *err)
{
    const struct plan *plan = context;
    struct pdb_arena *arena = pdb_arena_child(plan->arena);
    size_t first = index * HEADS_PER_TASK;
    struct pdb_arena *reading = pdb_arena_child(arena);
    struct pdb_txn *txn = pdb_snapshot_twin(reading, plan->txn);
    (void)worker;
    for (size_t i = first; i < PDB_MIN(first + HEADS_PER_TASK, plan->out->count); i++) {
        struct pdb_piece *piece = &plan->out->at[i];
        const struct pdb_strs none = {0},
                              *needed = piece->to->bin == PDB_NONE ? &none : plan->needed;
        if (piece->profiles == 1)
            PDB_TRY(pdb_read_smallest_head(arena, txn, &piece->summary, needed, &piece->blob,
                                           &piece->head, err));
    }
    pdb_arena_free(reading);
    return PDB_OK;
}

enum pdb_status pdb_read_heads(struct pdb_arena *arena, struct pdb_txn *txn,
                               struct pdb_piece *pieces, size_t count,
                               const struct pdb_strs *needed, struct pdb_error *err)
{
    struct plan plan = {arena, txn, needed, &(struct pdb_pieces){pieces, count}};
    return pdb_parallel((count + HEADS_PER_TASK - 1) / HEADS_PER_TASK, read_some_heads, &plan, err);
}

void pdb_sort_sample_labels(struct pdb_arena *arena, const struct pdb_pieces *pieces,
                            struct pdb_strs *few, struct pdb_strs *many)
{
    struct pdb_label_census census = {0};
    for (size_t i = 0; i < pieces->count; i++)
        pdb_census_add(arena, &census, &pieces->at[i].head);
    pdb_census_sort(arena, &census, few, many);
}
