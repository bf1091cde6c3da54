#include "query/plan/sides.h"

#include <math.h>

#include "db/base/divisor.h"
#include "db/text/units.h"
#include "grammar/print.h"
#include "query/plan/split.h"
#include "query/select/advice.h"
#include "query/select/counters.h"
#include "query/select/types.h"

static enum pdb_status refuse_mixed_types(const struct pdb_query *query,
                                          const struct pdb_type_counts *types,
                                          struct pdb_error *err)
{
    const struct pdb_selector *selector = &query->statement->sides[0];
    const char *choices = pdb_type_choices(query->work, types).ptr;
    struct pdb_type_counts own[PDB_SIDES] = {0};
    for (size_t side = 0; side < query->side_count; side++)
        pdb_count_types(&query->selections[side], false, &own[side]);
    if (pdb_names_type(query->selections[0].selector) && own[0].count == 1 && own[1].count == 1) {
        pdb_fail(
            err, PDB_BAD_QUERY,
            "the sides have different types, which cannot be compared: %s. Name the same on both",
            choices);
    } else if (pdb_names_type(query->selections[0].selector)) {
        pdb_fail(err, PDB_BAD_QUERY,
                 "several types match, and they cannot be added or compared: %s. Name one of them",
                 choices);
    } else {
        struct pdb_type_counts all = {0};
        for (size_t side = 0; side < query->side_count; side++)
            pdb_count_types(&query->selections[side], true, &all);
        pdb_fail(err, PDB_BAD_QUERY,
                 "the profiles have different default types (%s). Name one in the selector or "
                 "with --type: %s",
                 choices, pdb_type_choices(query->work, &all).ptr);
    }
    return selector->span.length
               ? pdb_error_place(err, selector->span.offset, selector->span.length)
               : PDB_BAD_QUERY;
}

/* The time that one count stands for; 0 if that is unknown, or the values are no counts of ticks.
 */
static int64_t tick_of(const struct pdb_chosen *chosen)
{
    const struct pdb_type *type = pdb_chosen_type(chosen);
    bool ticks = (pdb_str_is(type->name, "samples") || pdb_str_is(type->name, "sample")) &&
                 (pdb_str_is(type->unit, "count") || pdb_str_is(type->unit, "samples")) &&
                 pdb_str_is(type->period_unit, "nanoseconds");
    return ticks ? chosen->bucket->period : 0;
}

/* Counts taken at different rates are converted to the highest. */
static void settle_tick(struct pdb_query *query)
{
    int64_t least = INT64_MAX, most = 0;
    uint64_t common = 0;
    for (size_t side = 0; side < query->side_count; side++) {
        const struct pdb_selection *selection = &query->selections[side];
        for (size_t i = 0; i < selection->chosen.count; i++) {
            int64_t tick = tick_of(&selection->chosen.at[i]);
            least = tick > 0 ? PDB_MIN(least, tick) : least;
            most = PDB_MAX(most, tick);
            common = pdb_common_divisor(common, (uint64_t)tick);
        }
    }
    if (least >= most || query->engine->raw_sums)
        return;
    query->tick = query->result->period = least;
    query->type.fractional |= common != (uint64_t)least;
    const char *shortest = pdb_amount_text(query->work, (double)least, PDB_STR("nanoseconds")).ptr;
    const char *longest = pdb_amount_text(query->work, (double)most, PDB_STR("nanoseconds")).ptr;
    pdb_query_warn(query, pdb_format(query->work,
                                     "these profiles have sampling periods from %s to %s, so their "
                                     "counts are converted to samples of %s",
                                     shortest, longest, shortest));
}

static void adopt_type(struct pdb_query *query, const struct pdb_type *type)
{
    struct pdb_result *result = query->result;
    bool first = true;
    query->type = *type;
    for (size_t side = 0; side < query->side_count; side++) {
        const struct pdb_selection *selection = &query->selections[side];
        for (size_t i = 0; i < selection->chosen.count; i++, first = false) {
            const struct pdb_chosen *chosen = &selection->chosen.at[i];
            int64_t period = chosen->bucket->period;
            query->type.fractional |= pdb_chosen_type(chosen)->fractional;
            result->period = first || period == result->period ? period : 0;
        }
    }
    if (result->period == 0)
        settle_tick(query);
    result->type = query->type;
    struct pdb_str *texts[] = {&result->type.family, &result->type.name, &result->type.unit,
                               &result->type.period_type, &result->type.period_unit};
    for (size_t i = 0; i < PDB_COUNT(texts); i++)
        *texts[i] = pdb_str_copy(query->arena, *texts[i]);
}

int64_t pdb_query_multiplier(const struct pdb_query *query, const struct pdb_chosen *chosen)
{
    int64_t scale =
        query->type.fractional && !pdb_chosen_type(chosen)->fractional ? PDB_FRACTION_SCALE : 1;
    int64_t tick = query->tick ? tick_of(chosen) : 0;
    return tick > 0 ? llround(fmin((double)scale * (double)tick / (double)query->tick, 0x1p62))
                    : scale;
}

struct pdb_picks pdb_query_picks(const struct pdb_query *query, size_t side,
                                 const struct pdb_strs *labels, bool stored)
{
    const struct pdb_selection *selection = &query->selections[side];
    struct pdb_picks picks = {&selection->subset};
    PDB_RESERVE(query->work, picks, selection->chosen.count + selection->idle.count);
    for (size_t i = 0; i < selection->chosen.count; i++) {
        const struct pdb_chosen *chosen = &selection->chosen.at[i];
        const struct pdb_bucket *bucket = chosen->bucket;
        if (!stored || !chosen->quiet)
            picks.at[picks.count++] = (struct pdb_pick){
                bucket, query->sides[side].members[i].replicate * PDB_SIDES + (uint32_t)side,
                pdb_query_multiplier(query, chosen),
                pdb_bucket_labels(query->work, bucket, bucket->stream->type, labels)};
    }
    for (size_t i = 0; stored && i < selection->idle.count; i++)
        picks.at[picks.count++] = (struct pdb_pick){selection->idle.at[i], PDB_NONE};
    return picks;
}

static struct pdb_member member_of(const struct pdb_chosen *chosen, int64_t multiplier)
{
    const struct pdb_bucket *bucket = chosen->bucket;
    double scale = (double)multiplier;
    return (struct pdb_member){
        .labels = &bucket->stream->series->labels,
        .profiles = bucket->profiles,
        .time = bucket->first,
        .last = bucket->last,
        .period = bucket->period,
        .duration = bucket->duration,
        .span = chosen->span,
        .total = bucket->total * multiplier,
        .spread = bucket->spread * scale,
        .events = bucket->events,
        .variance = bucket->variance * scale * scale,
        .uncounted = bucket->uncounted,
        .digests = {bucket->least_digest, bucket->most_digest},
    };
}

static enum pdb_status build_side(struct pdb_query *query, size_t index, struct pdb_error *err)
{
    const struct pdb_selection *selection = &query->selections[index];
    struct pdb_side *side = &query->sides[index];
    int64_t magnitude = 0;
    *side = (struct pdb_side){
        .selector = selection->selector,
        .members = PDB_RAW_ARRAY(query->work, struct pdb_member, selection->chosen.count),
        .count = selection->chosen.count,
        .profiles = selection->profiles,
        .width = selection->width,
        .last = pdb_selection_last(selection),
        .replicates = 1,
        .divisor = pdb_divisor(query, selection->profiles),
    };
    for (size_t i = 0; i < side->count; i++) {
        const struct pdb_chosen *chosen = &selection->chosen.at[i];
        int64_t multiplier = pdb_query_multiplier(query, chosen), scaled;
        if (chosen->bucket->overflows ||
            __builtin_mul_overflow(chosen->bucket->magnitude, multiplier, &scaled) ||
            __builtin_add_overflow(magnitude, scaled, &magnitude))
            return pdb_fail(err, PDB_LIMIT,
                            "the values of %.200s add up to more than 64 bits can hold: select "
                            "fewer profiles",
                            query->result->sets[index].selector.ptr);
        side->members[i] = member_of(chosen, multiplier);
        side->total += side->members[i].total;
    }
    query->result->sets[index].has_total = true;
    query->result->sets[index].total = pdb_amount_of(side->total, side->divisor);
    return PDB_OK;
}

enum pdb_status pdb_query_regroup(struct pdb_query *query, size_t side, int64_t width,
                                  struct pdb_error *err)
{
    if (!query->selections[side].width && !query->selections[side].lacks_idle)
        return PDB_OK;
    PDB_TRY(pdb_query_split(query, side, width, err));
    return build_side(query, side, err);
}

static struct pdb_set describe(struct pdb_arena *arena, const struct pdb_selection *selection)
{
    const struct pdb_selector *selector = selection->selector;
    struct pdb_set set = {pdb_selector_text(arena, selector), PDB_NO_TIME, PDB_NO_TIME,
                          selection->profiles};
    for (size_t i = 0; i < selection->chosen.count; i++) {
        const struct pdb_bucket *bucket = selection->chosen.at[i].bucket;
        set.from = i ? set.from : bucket->first;
        set.to = PDB_MAX(set.to, bucket->end);
    }
    if (selector->ranged) {
        set.from = selector->from;
        set.to = selector->to;
    }
    return set;
}

/* An empty listing is an answer, but a person wants to know why. */
static enum pdb_status warn_of_empty(struct pdb_query *query, const struct pdb_selection *selection,
                                     const char *subject, struct pdb_error *err)
{
    if (pdb_explain_empty(selection, subject, err) != PDB_NO_MATCH)
        return err->status;
    pdb_query_warn(query, pdb_str_of(err->message));
    return PDB_OK;
}

/* `changes` has one more field for them, but the parts of `each` must all have the same. */
static bool takes_mixed_types(const struct pdb_query *query)
{
    enum pdb_view_kind view = query->statement->view.kind;
    return view == PDB_VIEW_REGRESSIONS || (view == PDB_VIEW_CHANGES && !query->engine->parts);
}

enum pdb_status pdb_query_settle(struct pdb_query *query, struct pdb_error *err)
{
    static const char *const subjects[] = {"the baseline ", "the new side "};
    bool listing = pdb_view_is_listing(query->statement->view.kind);
    struct pdb_type_counts types = {0};
    for (size_t side = 0; side < query->side_count; side++) {
        const struct pdb_selection *selection = &query->selections[side];
        const char *subject = query->statement->diff ? subjects[side] : "";
        if (!selection->profiles && selection->bases)
            return pdb_explain_only_bases(selection, err);
        if (!selection->profiles && !listing)
            return pdb_explain_empty(selection, subject, err);
        if (!selection->profiles && query->engine->shape == PDB_SHAPE_TEXT)
            PDB_TRY(warn_of_empty(query, selection, subject, err));
        query->result->sets[side] = describe(query->arena, selection);
        pdb_count_types(selection, false, &types);
    }
    if (types.count != 1 || query->spans_types)
        return listing || takes_mixed_types(query) ? PDB_OK
                                                   : refuse_mixed_types(query, &types, err);
    adopt_type(query, types.at[0].type);
    for (size_t side = 0; side < query->side_count; side++) {
        enum pdb_status status = build_side(query, side, err);
        if (status != PDB_OK && !listing) /* a listing can do without the total */
            return status;
    }
    return PDB_OK;
}
