/* Chooses between roll-ups and the profiles themselves. */
#include "db/base/order.h"
#include "db/base/parallel.h"
#include "db/lmdb/roll_up.h"

enum { HEADS_PER_TASK = 256 };

struct plan {
    struct pdb_arena *arena;
    struct pdb_txn *txn;
    const struct pdb_strs *needed;
    struct pdb_pieces *out;
    size_t first; /* the first piece that this call adds */
};

static uint64_t time_of(const void *pick)
{
    return (uint64_t)((const struct pdb_pick *)pick)->entry->time;
}

static uint64_t pool_of(const void *pick)
{
    return ((const struct pdb_pick *)pick)->entry->series->pool;
}

/* How many of the picks share the first one's bucket. */
static size_t bucket_size(const struct pdb_pick *picks, size_t count, unsigned level)
{
    struct pdb_bucket bucket = pdb_bucket_of(picks[0].entry, level);
    int64_t end = bucket.start + pdb_bucket_width(level);
    size_t size = 1;
    while (size < count && picks[size].entry->series->pool == bucket.pool &&
           picks[size].entry->time < end)
        size++;
    return size;
}

/* A pick that can speak for the roll-up's profiles. NULL unless all of those are picked, and go to
 * the same sum. */
static const struct pdb_pick *spokesman(const struct pdb_pick *picks, size_t count,
                                        const struct pdb_roll_up *roll_up)
{
    const struct pdb_pick *chosen = NULL;
    size_t members = 0;
    for (const struct pdb_pick *pick = picks; pick < picks + count; pick++) {
        if (!pdb_roll_up_holds(roll_up, pick->entry))
            continue;
        if (chosen && pick->type != chosen->type)
            return NULL;
        if (!chosen || chosen->bin == PDB_NONE)
            chosen = pick;
        if (pick->bin != PDB_NONE && pick->bin != chosen->bin)
            return NULL;
        members++;
    }
    return members == roll_up->profiles ? chosen : NULL;
}

/* `*used` is the roll-up if it became a piece, and otherwise holds nothing. */
static enum pdb_status try_roll_up(struct plan *plan, const struct pdb_pick *picks, size_t count,
                                   unsigned level, struct pdb_roll_up *used, struct pdb_error *err)
{
    struct pdb_roll_up roll_up;
    *used = (struct pdb_roll_up){0};
    if (count < pdb_bucket_least_profiles(level))
        return PDB_OK;
    PDB_TRY(pdb_roll_up_find(plan->txn, pdb_bucket_of(picks->entry, level), &roll_up, err));
    const struct pdb_pick *pick = spokesman(picks, count, &roll_up);
    if (!pick)
        return PDB_OK;
    struct pdb_piece piece = {.pick = *pick, .profiles = roll_up.profiles, .blob = roll_up.blob};
    PDB_TRY(pdb_read_head(plan->arena, plan->txn, &piece.blob, &piece.head, err));
    if (pdb_head_keeps(&piece.head, plan->needed)) {
        PDB_PUSH(plan->arena, *plan->out, piece);
        *used = roll_up;
    }
    return PDB_OK;
}

/* Takes the picks that this level's roll-ups plan out of the list. */
static enum pdb_status plan_level(struct plan *plan, struct pdb_pick *picks, size_t *count,
                                  unsigned level, struct pdb_error *err)
{
    size_t left = 0;
    for (size_t at = 0, size; at < *count; at += size) {
        struct pdb_roll_up used;
        size = bucket_size(picks + at, *count - at, level);
        PDB_TRY(try_roll_up(plan, picks + at, size, level, &used, err));
        for (size_t i = at; i < at + size; i++)
            if (!pdb_roll_up_holds(&used, picks[i].entry))
                picks[left++] = picks[i];
    }
    *count = left;
    return PDB_OK;
}

static enum pdb_status read_heads(void *context, size_t index, size_t worker, struct pdb_error *err)
{
    const struct plan *plan = context;
    struct pdb_arena *arena = pdb_arena_child(plan->arena);
    size_t first = plan->first + index * HEADS_PER_TASK;
    struct pdb_arena *reading = pdb_arena_child(arena);
    struct pdb_txn *txn = pdb_snapshot_twin(reading, plan->txn);
    (void)worker;
    for (size_t i = first; i < PDB_MIN(first + HEADS_PER_TASK, plan->out->count); i++) {
        struct pdb_piece *piece = &plan->out->at[i];
        const struct pdb_strs none = {0},
                              *needed = piece->pick.bin == PDB_NONE ? &none : plan->needed;
        PDB_TRY(pdb_read_smallest_head(arena, txn, piece->pick.entry, needed, &piece->blob,
                                       &piece->head, err));
    }
    pdb_arena_free(reading);
    return PDB_OK;
}

enum pdb_status pdb_plan(struct pdb_arena *arena, struct pdb_txn *txn, const struct pdb_pick *picks,
                         size_t count, const struct pdb_strs *needed, bool roll_ups,
                         struct pdb_pieces *out, struct pdb_error *err)
{
    struct plan plan = {arena, txn, needed, out};
    struct pdb_pick *left = PDB_RAW_ARRAY(arena, struct pdb_pick, count);
    size_t given = count;
    count = 0;
    for (size_t i = 0; i < given; i++)
        if (picks[i].entry->blob.head_size)
            left[count++] = picks[i];
    if (roll_ups) {
        pdb_sort_by(arena, left, count, sizeof *left, time_of);
        pdb_sort_by(arena, left, count, sizeof *left, pool_of);
        for (unsigned level = PDB_ROLL_UP_LEVELS; level-- > 0;)
            PDB_TRY(plan_level(&plan, left, &count, level, err));
    }
    plan.first = out->count;
    PDB_RESERVE(arena, *out, count);
    for (size_t i = 0; i < count; i++)
        out->at[out->count++] = (struct pdb_piece){.pick = left[i], .profiles = 1};
    return pdb_parallel((count + HEADS_PER_TASK - 1) / HEADS_PER_TASK, read_heads, &plan, err);
}
