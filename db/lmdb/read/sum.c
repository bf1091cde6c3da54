/* From picks to sums: plan each pool's day, sort the groups into label sets, and add. */
#include "db/base/parallel.h"
#include "db/lmdb/read/plan.h"
#include "db/lmdb/read/read.h"
#include "db/lmdb/read/visit.h"
#include "db/lmdb/tables/roll_up.h"
#include "db/store/parts/head_labels.h"
#include "db/text/units.h"

struct summing {
    struct pdb_arena *arena, *work;
    struct pdb_txn *txn;
    const struct pdb_sum_request *request;
    struct pdb_summed *out;
    struct pdb_set_table of_profiles; /* the requested labels, as the picks have them */
    struct pdb_pieces pieces;
    size_t *ends; /* by list: where its pieces end */

    struct pdb_destination *destinations; /* for each pick of the day, and beside it an idle one */
    PDB_VEC(struct pdb_claim) claims;
};

static enum pdb_status claim(void *context, size_t index, bool picked,
                             const struct pdb_entry *entry, struct pdb_error *err)
{
    struct summing *summing = context;
    (void)err;
    PDB_PUSH(summing->work, summing->claims,
             pdb_claim_of(entry, &summing->destinations[2 * index + !picked]));
    return PDB_OK;
}

static void set_destinations(struct summing *summing, const struct pdb_pick **picks, size_t count)
{
    struct pdb_destination *to = PDB_RAW_ARRAY(summing->work, struct pdb_destination, 2 * count);
    summing->destinations = to;
    for (size_t i = 0; i < count; i++, to += 2) {
        const struct pdb_stream *stream = picks[i]->bucket->stream;
        uint32_t set = pdb_label_set_of(summing->work, &summing->of_profiles, &picks[i]->labels);
        to[0] = (struct pdb_destination){
            stream->series,       stream->type,      picks[i]->bin,          set,
            picks[i]->multiplier, &picks[i]->labels, summing->request->lines};
        to[1] = (struct pdb_destination){stream->series, stream->type, PDB_NONE};
    }
}

/* One claim for the picks of a run, from `*at` on. False if they go to different places. */
static bool claim_run(const struct summing *summing, const struct pdb_pick_visit *day, size_t *at,
                      struct pdb_claim *out)
{
    const struct pdb_bucket *first = day->picks[*at]->bucket;
    bool together = true;
    *out = (struct pdb_claim){&summing->destinations[2 * *at], first->stream->series, first->first};
    do {
        const struct pdb_bucket *bucket = day->picks[*at]->bucket;
        const struct pdb_destination *to = &summing->destinations[2 * *at];
        together &= pdb_go_together(out->to, to);
        out->to = out->to->bin == PDB_NONE ? to : out->to;
        out->time = PDB_MIN(out->time, bucket->first);
        out->last = PDB_MAX(out->last, bucket->last);
        out->profiles += bucket->profiles;
        out->blob.id = PDB_MAX(out->blob.id, bucket->serial);
    } while (++*at < day->count && pdb_share_run(first, day->picks[*at]->bucket));
    return together;
}

/* Takes out the picks that roll-ups serve whole, so that their profiles are never listed. */
static enum pdb_status plan_runs(struct summing *summing, struct pdb_pick_visit *day,
                                 const struct pdb_strs *needed, struct pdb_error *err)
{
    bool *served = PDB_ARRAY(summing->work, bool, day->count);
    size_t kept = 0;
    set_destinations(summing, day->picks, day->count);
    summing->claims.count = 0;
    for (size_t at = 0; at < day->count;) {
        struct pdb_claim run;
        if (!claim_run(summing, day, &at, &run))
            continue;
        PDB_PUSH(summing->work, summing->claims, run);
        served[(run.to - summing->destinations) / 2] = true;
    }
    PDB_TRY(pdb_plan_roll_ups(summing->work, summing->txn, summing->claims.at,
                              &summing->claims.count, needed, &summing->pieces, err));
    for (size_t i = 0; i < summing->claims.count; i++)
        served[(summing->claims.at[i].to - summing->destinations) / 2] = false;
    for (size_t at = 0, end = 0; at < day->count; at = end) {
        bool any = served[end++];
        while (end < day->count && pdb_share_run(day->picks[at]->bucket, day->picks[end]->bucket))
            any |= served[end++];
        for (size_t i = at; !any && i < end; i++)
            day->picks[kept++] = day->picks[i];
    }
    day->count = kept;
    return PDB_OK;
}

static enum pdb_status plan_day(struct summing *summing, struct pdb_pick_visit day,
                                const struct pdb_strs *needed, struct pdb_error *err)
{
    int64_t first = INT64_MAX, last = 0;
    size_t profiles = 0;
    if (!summing->request->no_roll_ups && !summing->request->lines)
        PDB_TRY(plan_runs(summing, &day, needed, err));
    for (size_t i = 0; i < day.count; i++) {
        first = PDB_MIN(first, day.picks[i]->bucket->first);
        last = PDB_MAX(last, day.picks[i]->bucket->last);
        profiles += day.picks[i]->bucket->profiles;
    }
    /* A busy day is planned an hour at a time, so that few profiles are held at once. */
    bool busy = profiles > pdb_task_size(PDB_MOST_ROLLED) && last - first < PDB_DAY;
    set_destinations(summing, day.picks, day.count);
    for (day.from = first; day.from <= last; day.from = day.to) {
        day.to = busy ? pdb_time_floor(day.from, PDB_HOUR) + PDB_HOUR : last + 1;
        summing->claims.count = 0;
        PDB_TRY(pdb_visit_picks(summing->work, summing->txn, &day, err));
        PDB_TRY(pdb_plan(summing->work, summing->txn, summing->claims.at, summing->claims.count,
                         summing->request->no_roll_ups ? NULL : needed, &summing->pieces, err));
    }
    return PDB_OK;
}

static bool share_day(const struct pdb_bucket *a, const struct pdb_bucket *b)
{
    return a->stream->series->pool == b->stream->series->pool &&
           a->start / PDB_DAY == b->start / PDB_DAY;
}

static enum pdb_status plan_list(struct summing *summing, const struct pdb_picks *list,
                                 struct pdb_error *err)
{
    const struct pdb_pick **picks = pdb_order_picks(summing->work, list);
    struct pdb_strs needed =
        pdb_needed_labels(summing->work, list->subset, &summing->request->labels);
    size_t planned = summing->pieces.count;
    for (size_t first = 0, end = 0; first < list->count; first = end) {
        while (end < list->count && share_day(picks[first]->bucket, picks[end]->bucket))
            end++;
        struct pdb_pick_visit day = {list->subset, picks + first, end - first, .visit = claim,
                                     .context = summing};
        PDB_TRY(plan_day(summing, day, &needed, err));
    }
    if (summing->pieces.count == planned)
        return PDB_OK;
    return pdb_read_heads(summing->work, summing->txn, summing->pieces.at + planned,
                          summing->pieces.count - planned, &needed, err);
}

static enum pdb_status aim_pieces(struct summing *summing, struct pdb_error *err)
{
    const struct pdb_sum_request *request = summing->request;
    struct pdb_set_table *sets = &summing->out->sets;
    if (request->few_valued)
        pdb_sort_sample_labels(summing->arena, &summing->pieces, &sets->names,
                               &summing->out->many_valued);
    for (size_t i = 0; i < request->labels.count; i++)
        PDB_PUSH(summing->arena, sets->names, request->labels.at[i]);
    pdb_strs_sort_unique(&sets->names);
    for (size_t i = 0, list = 0; i < summing->pieces.count; i++) {
        struct pdb_piece *piece = &summing->pieces.at[i];
        const bool *groups;
        while (i >= summing->ends[list])
            list++;
        if (piece->to->bin == PDB_NONE)
            continue;
        PDB_TRY(pdb_matching_groups(summing->work, request->lists[list].subset, piece->to->series,
                                    &piece->head, &groups, err));
        piece->targets = pdb_label_sets_of(summing->arena, summing->work, sets, piece->to->labels,
                                           &piece->head, groups);
    }
    return PDB_OK;
}

static const char *describe(struct pdb_arena *arena, const struct pdb_pieces *pieces)
{
    size_t roll_ups = 0, bytes = 0;
    for (size_t i = 0; i < pieces->count; i++) {
        roll_ups += pieces->at[i].profiles > 1;
        bytes += pieces->at[i].blob.head_size + pieces->at[i].blob.body_size;
    }
    return pdb_format(arena, "%s and %s, %s", pdb_plural(arena, roll_ups, "roll-up").ptr,
                      pdb_plural(arena, pieces->count - roll_ups, "single profile").ptr,
                      pdb_amount_text(arena, (double)bytes, PDB_STR("bytes")).ptr)
        .ptr;
}

enum pdb_status pdb_lmdb_sum(struct pdb_arena *arena, struct pdb_txn *txn,
                             const struct pdb_sum_request *request, struct pdb_summed *out,
                             struct pdb_error *err)
{
    struct pdb_arena *work = pdb_arena_child(arena);
    struct summing summing = {arena,
                              work,
                              txn,
                              request,
                              out,
                              {request->labels},
                              .ends = PDB_ARRAY(work, size_t, request->list_count)};
    *out = (struct pdb_summed){0};
    for (size_t list = 0; list < request->list_count; list++) {
        PDB_TRY(plan_list(&summing, &request->lists[list], err));
        summing.ends[list] = summing.pieces.count;
    }
    PDB_TRY(aim_pieces(&summing, err));
    if (request->step)
        request->step(request->context, "plan",
                      pdb_plural(work, out->sets.sets.count, "label set").ptr);
    PDB_TRY(pdb_add_pieces(arena, txn, &summing.pieces, &out->sums, err));
    if (request->step)
        request->step(request->context, "merge", describe(work, &summing.pieces));
    pdb_arena_free(work);
    return PDB_OK;
}
