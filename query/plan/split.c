#include "query/plan/split.h"

#include "db/base/parallel.h"
#include "db/text/units.h"
#include "query/plan/crowds.h"
#include "query/select/cadence.h"
#include "query/select/counters.h"
#include "query/select/quiet.h"
#include "query/select/sample.h"
#include "query/stats/math/constants.h"
#include "query/stats/replicates/replicates.h"

/* Up to the first, single profiles cost nothing to speak of, and show copies. Where the answer
 * rests on each profile's place in its schedule, which buckets only sum up, they are worth the
 * second. */
enum { FEW_PROFILES = 2000, MANY_PROFILES = 100000 };

/* Intervals for each batch of profiles, so that batches come out about equal. */
enum { INTERVALS_A_BATCH = 2 };

static size_t limit_of(const struct pdb_query *query, size_t usual)
{
    return query->engine->most_listed ? query->engine->most_listed : usual;
}

enum pdb_status pdb_query_split(struct pdb_query *query, size_t side, int64_t width,
                                struct pdb_error *err)
{
    struct pdb_selection *selection = &query->selections[side];
    /* The outline is of all samples, and nothing has been added to it or taken away. */
    if (!selection->outline || width != selection->width || pdb_selection_tests_samples(selection))
        PDB_TRY(pdb_selection_split(selection, (struct pdb_split){width}, err));
    selection->outline = false;
    if (pdb_view_is_listing(query->statement->view.kind))
        return PDB_OK;
    PDB_TRY(pdb_set_bases_aside(selection, err));
    if (query->statement->view.kind == PDB_VIEW_SERIES || pdb_lacks_durations(selection))
        PDB_TRY(pdb_measure_gaps(selection, err));
    PDB_TRY(pdb_add_quiet_profiles(selection, &query->clocks[side], err));
    pdb_set_spans(selection);
    return PDB_OK;
}

static bool is_worth_listing(const struct pdb_query *query, size_t side)
{
    const struct pdb_statement *statement = query->statement;
    const struct pdb_selection *selection = &query->selections[side],
                               *clocks = &query->clocks[side];
    enum pdb_view_kind view = statement->view.kind;
    struct pdb_str within = statement->settings.within;
    bool listing = pdb_view_is_listing(view);
    if (!listing && (pdb_tell_profiles_apart(&statement->view.labels) ||
                     pdb_tell_profiles_apart(&(struct pdb_strs){&within, 1})))
        return true;
    bool by_schedule = view == PDB_VIEW_SERIES || clocks->profiles ||
                       (statement->diff && !listing && pdb_lacks_durations(selection));
    return PDB_MAX(selection->profiles, clocks->profiles) <=
           limit_of(query, by_schedule ? MANY_PROFILES : FEW_PROFILES);
}

static bool needs_replicates(const struct pdb_query *query)
{
    const struct pdb_statement *statement = query->statement;
    return statement->diff && !statement->settings.each.len && !statement->settings.sample &&
           !query->engine->untested && !pdb_view_is_listing(statement->view.kind);
}

/* If profiles fill the selector's times, this will suit the replicates, and save a second pass. */
static int64_t outline_width(const struct pdb_query *query, const struct pdb_subset *subset)
{
    double span = (double)subset->to - (double)subset->from;
    for (size_t i = PDB_BUCKET_WIDTHS; needs_replicates(query) && i-- > 0;)
        if (span >= PDB_MIN_BUCKETS * (double)pdb_bucket_widths[i].width)
            return pdb_bucket_widths[i].width;
    return PDB_DAY;
}

static enum pdb_status outline_side(struct pdb_query *query, size_t side, struct pdb_error *err)
{
    struct pdb_selection *selection = &query->selections[side], *clocks = &query->clocks[side];
    PDB_TRY(pdb_selection_outline(selection, outline_width(query, &selection->subset), err));
    if (pdb_view_is_listing(query->statement->view.kind) || query->engine->raw_sums)
        return PDB_OK;
    PDB_TRY(pdb_find_clocks(selection, clocks, err));
    return pdb_selection_outline(clocks, PDB_DAY, err);
}

static int64_t span_of(const struct pdb_selection *selection)
{
    return selection->profiles
               ? pdb_selection_last(selection) - selection->chosen.at[0].bucket->first
               : 0;
}

/* Those that hold a profile; or, where the buckets are wider, that may. */
static size_t count_intervals(const struct pdb_selection *selection, int64_t width)
{
    int64_t count = 0, next = 0;
    for (size_t i = 0; i < selection->chosen.count; i++) {
        const struct pdb_bucket *bucket = selection->chosen.at[i].bucket;
        int64_t end = PDB_MAX(bucket->last / width + 1, next);
        count += end - PDB_MAX(bucket->first / width, next);
        next = end;
    }
    return (size_t)count;
}

/* A matcher on samples may leave few profiles of many. */
static enum pdb_status split_side(struct pdb_query *query, size_t side, int64_t width,
                                  struct pdb_error *err)
{
    struct pdb_selection *selection = &query->selections[side];
    if (!selection->width)
        return PDB_OK;
    PDB_TRY(pdb_query_split(query, side, width, err));
    if (selection->profiles > PDB_MAX(limit_of(query, FEW_PROFILES), PDB_MAX_PROFILES))
        return PDB_OK;
    return pdb_selection_sample(selection, selection->profiles, err);
}

static int64_t batch_width(const struct pdb_query *query, const struct pdb_selection *selection)
{
    int64_t most = PDB_MAX(span_of(selection) / INTERVALS_A_BATCH / PDB_MAX_PROFILES, 1);
    if (selection->profiles <= limit_of(query, MANY_PROFILES))
        return 0;
    for (size_t i = PDB_BUCKET_WIDTHS; i-- > 0;)
        if (pdb_bucket_widths[i].width <= most)
            return pdb_bucket_widths[i].width;
    return most;
}

/* Whether the sides last long enough to have enough intervals of that width. */
static bool could_fill(const struct pdb_selection *sides, int64_t width)
{
    return PDB_MIN(span_of(&sides[0]), span_of(&sides[1])) / width + 2 >= PDB_MIN_BUCKETS;
}

/* Follows pdb_replicate(): the widest intervals of which both sides have enough, or else batches.
 */
static enum pdb_status split_for_replicates(struct pdb_query *query, struct pdb_error *err)
{
    struct pdb_selection *sides = query->selections;
    for (size_t i = PDB_BUCKET_WIDTHS; i-- > 0;) {
        int64_t width = pdb_bucket_widths[i].width;
        bool enough = could_fill(sides, width);
        for (size_t side = 0; side < PDB_SIDES && enough; side++) {
            PDB_TRY(split_side(query, side, width, err));
            enough = count_intervals(&sides[side], width) >= PDB_MIN_BUCKETS;
        }
        if (enough)
            return PDB_OK;
    }
    for (size_t side = 0; side < PDB_SIDES; side++)
        PDB_TRY(split_side(query, side, batch_width(query, &sides[side]), err));
    return PDB_OK;
}

/* Whether its buckets are all that will be needed of it, whatever its series. */
static bool does_without_series(const struct pdb_query *query, size_t side)
{
    return !is_worth_listing(query, side) && !pdb_lacks_durations(&query->selections[side]) &&
           !query->clocks[side].subset.streams.count;
}

/* The same way as without crowds, which it leaves as soon as those will not do. */
static enum pdb_status split_crowds(struct pdb_query *query, bool *done, struct pdb_error *err)
{
    struct pdb_selection *sides = query->selections;
    *done = false;
    for (size_t side = 0; side < PDB_SIDES; side++) {
        PDB_TRY(outline_side(query, side, err));
        if (!does_without_series(query, side))
            return PDB_OK;
    }
    for (size_t i = PDB_BUCKET_WIDTHS; i-- > 0;) {
        int64_t width = pdb_bucket_widths[i].width;
        bool enough = could_fill(sides, width);
        for (size_t side = 0; side < PDB_SIDES && enough; side++) {
            PDB_TRY(pdb_query_split(query, side, width, err));
            if (!does_without_series(query, side))
                return PDB_OK;
            enough = count_intervals(&sides[side], width) >= PDB_MIN_BUCKETS;
        }
        if (enough)
            return pdb_sides_share_instance(query, done, err);
    }
    return PDB_OK;
}

/* Side by side, where they would only wait their turn. Each selection has an arena of its own. */
static enum pdb_status for_each_side(struct pdb_query *query, pdb_task *task, struct pdb_error *err)
{
    if (query->snapshots[0]->remote && query->snapshots[query->side_count - 1]->remote)
        return pdb_parallel(query->side_count, task, query, err);
    for (size_t side = 0; side < query->side_count; side++)
        PDB_TRY(task(query, side, 0, err));
    return PDB_OK;
}

static enum pdb_status start_side(void *context, size_t side, size_t worker, struct pdb_error *err)
{
    struct pdb_query *query = context;
    (void)worker;
    return pdb_selection_start(pdb_arena_child(query->work), query->snapshots[side],
                               &query->statement->sides[side], &query->selections[side], err);
}

static enum pdb_status outline_or_list(void *query, size_t side, size_t worker,
                                       struct pdb_error *err)
{
    (void)worker;
    PDB_TRY(outline_side(query, side, err));
    return is_worth_listing(query, side) ? pdb_query_split(query, side, 0, err) : PDB_OK;
}

/* Leaves a large side as its outline, unless it needs replicates. */
static enum pdb_status split_sides(struct pdb_query *query, struct pdb_error *err)
{
    if (needs_replicates(query) && pdb_form_crowds(query)) {
        bool done;
        PDB_TRY(split_crowds(query, &done, err));
        if (done)
            return PDB_OK;
        pdb_disband_crowds(query);
    }
    PDB_TRY(for_each_side(query, outline_or_list, err));
    bool wide = query->selections[0].width || query->selections[1].width;
    return needs_replicates(query) && wide ? split_for_replicates(query, err) : PDB_OK;
}

/* Past the limit on rows, the view refuses, and needs none. */
static enum pdb_status list_shown(const struct pdb_query *query, struct pdb_selection *selection,
                                  struct pdb_error *err)
{
    size_t limit = query->statement->view.limit, most = query->engine->max_rows;
    size_t count = limit ? PDB_MIN(limit, selection->profiles) : selection->profiles;
    return most && count > most ? PDB_OK : pdb_selection_list_newest(selection, count, err);
}

enum pdb_status pdb_query_select(struct pdb_query *query, struct pdb_error *err)
{
    const struct pdb_statement *statement = query->statement;
    /* Each part takes its own sample. One taken here would hide values from `each`. */
    bool whole = !statement->settings.each.len, sampled = whole && statement->settings.sample;
    size_t profiles = 0;
    PDB_TRY(for_each_side(query, start_side, err));
    PDB_TRY(split_sides(query, err));
    for (size_t side = 0; side < query->side_count; side++) {
        struct pdb_selection *selection = &query->selections[side];
        if (selection->outline)
            PDB_TRY(pdb_query_split(query, side, selection->width, err));
        if (sampled)
            PDB_TRY(pdb_selection_sample(selection, statement->settings.sample, err));
        if (whole && statement->view.kind == PDB_VIEW_PROFILES)
            PDB_TRY(list_shown(query, selection, err));
        profiles += selection->profiles;
    }
    pdb_query_step(query, "select", "%s", pdb_plural(query->work, profiles, "profile").ptr);
    return PDB_OK;
}

static uint64_t labels_of(const struct pdb_stream *stream)
{
    return pdb_hash_labels(&stream->series->labels, NULL);
}

/* The part of `own` that has the labels of some series of `other`, and lies within its times. */
static enum pdb_status split_overlap(const struct pdb_selection *own,
                                     const struct pdb_selection *other, struct pdb_buckets *out,
                                     struct pdb_error *err)
{
    struct pdb_subset subset = own->subset;
    struct pdb_map labels = {0};
    subset.from = PDB_MAX(own->chosen.at[0].bucket->first, other->chosen.at[0].bucket->first);
    subset.to = PDB_MIN(pdb_selection_last(own), pdb_selection_last(other)) + 1;
    memset(&subset.streams, 0, sizeof subset.streams);
    for (size_t i = 0; i < other->subset.streams.count; i++)
        *pdb_map_slot(own->arena, &labels, labels_of(&other->subset.streams.at[i])) = 0;
    for (size_t i = 0; i < own->subset.streams.count && subset.from < subset.to; i++)
        if (pdb_map_get(&labels, labels_of(&own->subset.streams.at[i])) != PDB_NONE)
            PDB_PUSH(own->arena, subset.streams, own->subset.streams.at[i]);
    struct pdb_split split = {own->width && other->width ? PDB_HOUR : 0, .skip_idle = true};
    return own->snapshot->ops->buckets(own->arena, own->snapshot, &subset, split, out, err);
}

/* Selectors may pick other samples of one profile, so the total is part of it. */
static uint64_t identity_of(const struct pdb_bucket *bucket)
{
    return pdb_mix(bucket->digests ^ pdb_mix((uint64_t)bucket->total)) ^ (uint64_t)bucket->first ^
           labels_of(bucket->stream);
}

enum pdb_status pdb_count_shared(const struct pdb_query *query, size_t *out, struct pdb_error *err)
{
    const struct pdb_selection *sides = query->selections;
    struct pdb_buckets baseline, new;
    struct pdb_map known = {0};
    *out = 0;
    if (!sides[PDB_BASELINE].width && !sides[PDB_NEW].width)
        return PDB_OK;
    PDB_TRY(split_overlap(&sides[PDB_BASELINE], &sides[PDB_NEW], &baseline, err));
    PDB_TRY(split_overlap(&sides[PDB_NEW], &sides[PDB_BASELINE], &new, err));
    for (size_t i = 0; i < baseline.count; i++)
        *pdb_map_slot(query->work, &known, identity_of(&baseline.at[i])) = 0;
    for (size_t i = 0; i < new.count; i++)
        if (new.at[i].total && pdb_map_get(&known, identity_of(&new.at[i])) != PDB_NONE)
            *out += new.at[i].profiles - new.at[i].empty;
    return PDB_OK;
}
