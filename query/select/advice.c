#include "query/select/advice.h"

#include "db/text/nearest.h"
#include "db/text/units.h"
#include "grammar/print.h"
#include "query/select/label_counts.h"
#include "query/select/types.h"

enum { VALUES_SHOWN = 8, LONGEST_VALUE = 60, MOST_VALUES = 10000 };

static enum pdb_status label_exists(const struct pdb_selection *selection, struct pdb_str label,
                                    bool *exists, struct pdb_error *err)
{
    struct pdb_snapshot *snapshot = selection->snapshot;
    struct pdb_hints hints = {&(struct pdb_hint){label}, 1, 0, INT64_MAX, .most = 1};
    struct pdb_series_list found;
    PDB_TRY(snapshot->ops->series(selection->arena, snapshot, &hints, &found, err));
    *exists = found.count > 0;
    return PDB_OK;
}

static enum pdb_status offer_labels(const struct pdb_selection *selection,
                                    struct pdb_nearest *nearest, struct pdb_error *err)
{
    struct pdb_snapshot *snapshot = selection->snapshot;
    struct pdb_series_list all;
    PDB_TRY(snapshot->ops->series(selection->arena, snapshot, &(struct pdb_hints){.to = INT64_MAX},
                                  &all, err));
    for (size_t i = 0; i < all.count; i++) {
        for (size_t j = 0; j < all.at[i]->labels.count; j++)
            pdb_nearest_offer(nearest, all.at[i]->labels.at[j].name);
        for (size_t j = 0; j < all.at[i]->sample_labels.count; j++)
            pdb_nearest_offer(nearest, all.at[i]->sample_labels.at[j]);
    }
    return PDB_OK;
}

enum pdb_status pdb_advise_on_label(const struct pdb_selection *selections, size_t count,
                                    struct pdb_str label, struct pdb_label_advice *out,
                                    struct pdb_error *err)
{
    struct pdb_arena *arena = selections->arena;
    struct pdb_nearest nearest = {.word = label};
    bool exists = pdb_label_reach(label) != PDB_REACH_STORED;
    *out = (struct pdb_label_advice){PDB_STR("")};
    for (size_t i = 0; i < count && !exists; i++)
        PDB_TRY(label_exists(&selections[i], label, &exists, err));
    if (exists)
        return PDB_OK;
    for (size_t i = 0; i < count; i++)
        PDB_TRY(offer_labels(&selections[i], &nearest, err));

    struct pdb_buf buf = {.arena = arena};
    pdb_buf_printf(&buf, "no profile has a label '%.*s'", PDB_FMT(label));
    if (pdb_nearest_is_close(&nearest))
        pdb_buf_printf(&buf, "; did you mean '%.*s'?", PDB_FMT(nearest.best));
    else if (nearest.best.len)
        pdb_buf_printf(&buf, "; the nearest is '%.*s'", PDB_FMT(nearest.best));
    *out = (struct pdb_label_advice){pdb_buf_view(&buf), pdb_nearest_is_close(&nearest)};
    return PDB_OK;
}

static void tell_types(struct pdb_buf *buf, const struct pdb_selection *before, struct pdb_str type)
{
    struct pdb_type_counts types = {0};
    struct pdb_nearest nearest = {.word = type};
    pdb_count_types(before, true, &types);
    for (size_t i = 0; i < types.count; i++)
        pdb_nearest_offer(&nearest, pdb_type_spelling(buf->arena, &types, i));
    pdb_buf_printf(buf, "there is no type '%.*s'", PDB_FMT(type));
    if (pdb_nearest_is_close(&nearest))
        pdb_buf_printf(buf, " (did you mean '%.*s'?)", PDB_FMT(nearest.best));
    pdb_buf_printf(buf, "; the types are %s", pdb_type_choices(buf->arena, &types).ptr);
}

static void tell_values(struct pdb_buf *buf, const struct pdb_matcher *matcher,
                        struct pdb_value_counts *counted)
{
    if (counted->values.count >
        MOST_VALUES) { /* ids: neither examples nor a near miss would help */
        pdb_buf_printf(buf, "; there %.*s has over %s", PDB_FMT(matcher->label),
                       pdb_plural(buf->arena, MOST_VALUES, "other value").ptr);
        return;
    }
    pdb_values_sort(counted);
    size_t shown = PDB_MIN(counted->values.count, VALUES_SHOWN);
    pdb_buf_printf(buf, "; there %.*s is ", PDB_FMT(matcher->label));
    for (size_t i = 0; i < shown; i++) {
        struct pdb_str value = counted->values.at[i].value;
        const char *joint = i + 1 == counted->values.count ? " or " : ", ";
        pdb_buf_printf(buf, "%s\"%.*s\"", i ? joint : "", (int)PDB_MIN(value.len, LONGEST_VALUE),
                       value.ptr);
    }
    if (shown < counted->values.count)
        pdb_buf_printf(buf, " or one of %zu more", counted->values.count - shown);
    if (matcher->patterns.count != 1 || matcher->negated)
        return;
    struct pdb_nearest nearest = {.word = matcher->patterns.at[0].text};
    for (size_t i = 0; i < counted->values.count; i++)
        pdb_nearest_offer(&nearest, counted->values.at[i].value);
    if (pdb_nearest_is_close(&nearest) && nearest.distance < nearest.word.len)
        pdb_buf_printf(buf, " (did you mean \"%.*s\"?)", PDB_FMT(nearest.best));
}

static enum pdb_status tell_matcher(struct pdb_buf *buf, struct pdb_selection *before,
                                    const struct pdb_matcher *matcher, struct pdb_error *err)
{
    struct pdb_value_counts counted;
    struct pdb_label_advice advice;
    pdb_buf_printf(buf, "%s leaves none of %s", pdb_matcher_text(buf->arena, matcher).ptr,
                   pdb_plural(buf->arena, before->profiles, "profile").ptr);
    if (pdb_label_reach(matcher->label) == PDB_REACH_TIME)
        return PDB_OK;
    PDB_TRY(pdb_advise_on_label(before, 1, matcher->label, &advice, err));
    PDB_TRY(
        pdb_count_values(before, (struct pdb_values){matcher->label, MOST_VALUES}, &counted, err));
    if (advice.warning.len)
        pdb_buf_printf(buf, " (%s)", advice.warning.ptr);
    else if (!counted.values.count)
        pdb_buf_printf(buf, ", as they have no label '%.*s'", PDB_FMT(matcher->label));
    else
        tell_values(buf, matcher, &counted);
    return PDB_OK;
}

static void tell_span(struct pdb_buf *buf, const struct pdb_selection *before)
{
    pdb_buf_text(buf, ". The data runs from ");
    pdb_put_time(buf, pdb_time_floor(before->chosen.at[0].bucket->first, PDB_SECOND));
    pdb_buf_text(buf, " to ");
    pdb_put_time(buf, pdb_time_floor(pdb_selection_last(before), PDB_SECOND));
}

/* Adds the type, each matcher and the range in turn, until nothing is left. */
static enum pdb_status tell_cause(struct pdb_buf *buf, const struct pdb_selection *selection,
                                  struct pdb_span *place, struct pdb_error *err)
{
    const struct pdb_selector *whole = selection->selector;
    struct pdb_selector part = {.matchers.at = whole->matchers.at};
    struct pdb_selection before, after;
    PDB_TRY(pdb_select(buf->arena, selection->snapshot, &part, &before, err));
    if (!before.profiles) {
        pdb_buf_text(buf, whole->path.len ? "there is no profile there" : "the database is empty");
        return PDB_OK;
    }
    part.type = whole->type;
    for (; part.matchers.count <= whole->matchers.count; part.matchers.count++) {
        PDB_TRY(pdb_select(buf->arena, selection->snapshot, &part, &after, err));
        if (!after.profiles)
            break;
        before = after;
    }
    if (part.matchers.count == 0) {
        tell_types(buf, &before, whole->type);
    } else if (part.matchers.count <= whole->matchers.count) {
        const struct pdb_matcher *matcher = &whole->matchers.at[part.matchers.count - 1];
        PDB_TRY(tell_matcher(buf, &before, matcher, err));
        if (matcher->span.length)
            *place = matcher->span;
    } else {
        pdb_buf_printf(buf, "the time range leaves none of %s",
                       pdb_plural(buf->arena, before.profiles, "profile").ptr);
    }
    tell_span(buf, &before);
    return PDB_OK;
}

enum pdb_status pdb_explain_empty(const struct pdb_selection *selection, const char *subject,
                                  struct pdb_error *err)
{
    struct pdb_buf cause = {.arena = selection->arena};
    struct pdb_span place = selection->selector->span;
    PDB_TRY(tell_cause(&cause, selection, &place, err));
    pdb_fail(err, PDB_NO_MATCH, "%s%.200s matches nothing: %s", subject,
             pdb_selector_text(selection->arena, selection->selector).ptr, cause.ptr);
    return place.length ? pdb_error_place(err, place.offset, place.length) : PDB_NO_MATCH;
}
