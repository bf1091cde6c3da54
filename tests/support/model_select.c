/* The model's selectors and stack stages. */
#include <fnmatch.h>
#include <math.h>
#include <regex.h>
#include <stdlib.h>

#include "tests/support/model.h"

const char *model_search(const char *pattern, const char *text, const char *replacement)
{
    regex_t regex;
    regmatch_t groups[2];
    if (regcomp(&regex, pattern, REG_EXTENDED) != 0)
        return NULL;
    bool found = regexec(&regex, text, 2, groups, 0) == 0;
    regfree(&regex);
    if (!found || !replacement)
        return found ? text : NULL;
    if (strncmp(replacement, "$1", 2) == 0)
        replacement = TEXT("%.*s%s", groups[1].rm_eo - groups[1].rm_so, text + groups[1].rm_so,
                           replacement + 2);
    return TEXT("%.*s%s%s", groups[0].rm_so, text, replacement, text + groups[0].rm_eo);
}

const char *model_value(const struct model_profile *profile, const struct model_sample *sample,
                        const char *label)
{
    if (same(label, "id") || same(label, "build_ids"))
        return same(label, "id") ? profile->id : profile->build_id;
    const char *value =
        model_label(&profile->labels, same(label, "service_name") ? "service" : label);
    return *value || !sample ? value : model_label(&sample->labels, label);
}

static bool is_in_list(const char *list, const char *value)
{
    if (same(list, "*") || same(list, "-"))
        return same(list, "*") == (*value != '\0');
    for (char *rest = (char *)TEXT("%s", list), *item; (item = strsep(&rest, "|"));)
        if (fnmatch(item, value, 0) == 0)
            return true;
    return false;
}

static bool is_in_order(const char *op, double difference)
{
    return difference == 0 ? op[1] == '=' : (difference < 0) == (op[0] == '<');
}

static bool matches(const struct model_matcher *matcher, const struct model_profile *profile,
                    const struct model_sample *sample)
{
    const char *op = matcher->op, *value = model_value(profile, sample, matcher->label);
    bool wanted = op[0] != '!';
    if (same(matcher->label, "timestamp"))
        return is_in_order(op, floor((double)profile->time / PDB_SECOND) - matcher->number);
    if (op[0] == '<' || op[0] == '>')
        return *value && is_in_order(op, matcher->bare ? strtod(value, NULL) - matcher->number
                                                       : strverscmp(value, matcher->value));
    if (op[1] == '~')
        return (model_search(TEXT("^(%s)$", matcher->value), value, NULL) != NULL) == wanted;
    if (same(op, "==") || same(op, "!=="))
        return same(value, matcher->value) == wanted;
    return is_in_list(matcher->value, value) == wanted;
}

static bool matches_all(const struct model_selector *selector, const struct model_profile *profile,
                        const struct model_sample *sample)
{
    for (size_t i = 0; i < selector->count; i++)
        if (!matches(&selector->matchers[i], profile, sample))
            return false;
    return true;
}

/* -1 if the profile lacks the type. */
static int column_of(const struct model_profile *profile, const char *name)
{
    for (int i = 0; i < 2; i++) {
        const struct model_type *type = &profile->types[i];
        if (!name || same(name, type->name) || same(name, TEXT("%s:%s", type->family, type->name)))
            return i;
    }
    return -1;
}

static void select_from(struct model_set *set, const struct model_selector *selector,
                        const struct model_profile *profile, int column)
{
    size_t stored = 0, before = set->picks.count;
    for (size_t i = 0; i < profile->count; i++) {
        const struct model_sample *sample = &profile->samples[i];
        if (!sample->values[0] && !sample->values[1])
            continue;
        stored++;
        if (matches_all(selector, profile, sample))
            PDB_PUSH(arena, set->picks,
                     (struct model_pick){profile, *sample, sample->values[column]});
    }
    if (stored ? set->picks.count > before : matches_all(selector, profile, NULL))
        PDB_PUSH(arena, set->profiles, profile);
    set->gauge = profile->types[column].gauge;
}

struct model_set model_select(const struct model_world *world,
                              const struct model_selector *selector)
{
    struct model_set set = {0};
    for (size_t i = 0; i < world->count; i++) {
        const struct model_profile *profile = &world->profiles[i];
        int column = column_of(profile, selector->type);
        bool in_range = profile->time >= selector->from && profile->time < selector->to;
        if (column >= 0 && (!selector->ranged || in_range) &&
            (!selector->chosen || selector->chosen[i]))
            select_from(&set, selector, profile, column);
    }
    set.divisor = set.gauge && set.profiles.count ? (double)set.profiles.count : 1;
    for (size_t i = 0; i < set.picks.count; i++)
        set.total += set.picks.at[i].value;
    set.total /= set.divisor;
    return set;
}

const char *model_frame_name(const struct model_query *query, const struct model_frame *frame)
{
    if (same(query->frames, "line"))
        return TEXT("%s %s:%d", frame->clean, frame->file, frame->line);
    if (same(query->frames, "function"))
        return frame->clean;
    return same(query->frames, "file") ? frame->file : frame->module;
}

static bool name_matches(const char *pattern, const char *name)
{
    return same(pattern, name) || model_search(pattern, name, NULL);
}

bool model_frame_matches(const struct model_query *query, const struct model_frame *frame,
                         const char *pattern)
{
    const char *shown = model_frame_name(query, frame);
    return name_matches(pattern, frame->clean) ||
           (shown != frame->clean && name_matches(pattern, shown));
}

static void apply_stage(const struct model_query *query, const struct model_stage *stage,
                        struct model_pick *pick)
{
    const struct model_sample old = pick->sample;
    bool seen = false;
    pick->sample.depth = 0;
    for (size_t i = 0; i < old.depth; i++) {
        struct model_frame frame = old.frames[same(stage->name, "invert") ? old.depth - 1 - i : i];
        bool hit =
            !same(stage->name, "invert") && model_frame_matches(query, &frame, stage->pattern);
        seen |= hit;
        if (same(stage->name, "rename") && hit)
            frame.clean = model_search(stage->pattern, frame.clean, stage->replacement);
        if (same(stage->name, "hide") ? !hit : !same(stage->name, "root") || seen)
            pick->sample.frames[pick->sample.depth++] = frame;
    }
    if (same(stage->name, "focus") || same(stage->name, "root"))
        pick->dropped |= !seen;
    if (same(stage->name, "ignore"))
        pick->dropped |= seen;
}

void model_apply_stages(const struct model_query *query, struct model_set *set)
{
    for (struct model_pick *pick = set->picks.at; pick != set->picks.at + set->picks.count;
         pick++) {
        for (size_t i = 0; query->raw_names && i < pick->sample.depth; i++)
            pick->sample.frames[i].clean = pick->sample.frames[i].raw;
        for (size_t i = 0; i < query->stage_count && !pick->dropped; i++)
            apply_stage(query, &query->stages[i], pick);
    }
}
