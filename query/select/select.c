#include "query/select/select.h"

#include "db/base/order.h"
#include "query/select/types.h"

static enum pdb_status allows_type(const struct pdb_selection *selection,
                                   const struct pdb_type *type, bool *allowed,
                                   struct pdb_error *err)
{
    *allowed =
        !selection->selector->type.len || pdb_type_is_called(type, selection->selector->type);
    for (size_t i = 0; i < selection->tests.count && *allowed; i++) {
        const struct pdb_test *test = &selection->tests.at[i];
        if (test->reach != PDB_REACH_TYPE)
            continue;
        struct pdb_str value = pdb_type_label(selection->arena, type, test->matcher->label);
        PDB_TRY(pdb_test_value(test, value, allowed, err));
        if (*allowed != test->matcher->negated || !pdb_str_is(test->matcher->label, "event_type"))
            continue;
        /* event_type also takes the longer spelling that tells families apart. */
        const struct pdb_matcher *matcher = test->matcher;
        for (size_t j = 0; j < matcher->patterns.count; j++)
            if (pdb_type_is_called(type, matcher->patterns.at[j].text))
                *allowed = !matcher->negated;
    }
    return PDB_OK;
}

/* Leaves `chosen->type` as PDB_NONE if the series has no type that the selector allows. */
static enum pdb_status choose_type(const struct pdb_selection *selection,
                                   const struct pdb_series *series, struct pdb_chosen *chosen,
                                   struct pdb_error *err)
{
    bool *allowed = PDB_ARRAY(selection->arena, bool, series->types.count);
    *chosen = (struct pdb_chosen){.types = allowed, .type = PDB_NONE};
    for (size_t type = series->types.count; type-- > 0;) {
        PDB_TRY(allows_type(selection, &series->types.at[type], &allowed[type], err));
        if (allowed[type])
            chosen->type = (uint32_t)type;
    }
    if (!selection->names_type && allowed[series->default_type])
        chosen->type = (uint32_t)series->default_type;
    return PDB_OK;
}

/* `*by_sample` says that some matcher is left for the samples to decide. */
static enum pdb_status test_series(const struct pdb_selection *selection,
                                   const struct pdb_series *series, bool *passed, bool *by_sample,
                                   struct pdb_error *err)
{
    *passed = true;
    *by_sample = false;
    for (size_t i = 0; i < selection->tests.count && *passed; i++) {
        const struct pdb_test *test = &selection->tests.at[i];
        struct pdb_str label = test->matcher->label;
        if (test->reach != PDB_REACH_STORED && test->reach != PDB_REACH_BUILDS)
            continue;
        if (pdb_strs_has(&series->sample_labels, label)) {
            *by_sample = true;
            continue;
        }
        struct pdb_labels labels = pdb_entry_labels(selection->arena, &(struct pdb_entry){series},
                                                    0, &(struct pdb_strs){&label, 1});
        PDB_TRY(pdb_test_value(test, pdb_labels_get(&labels, label), passed, err));
    }
    return PDB_OK;
}

static enum pdb_status test_entry(const struct pdb_selection *selection,
                                  const struct pdb_entry *entry, bool *passed,
                                  struct pdb_error *err)
{
    *passed = true;
    for (size_t i = 0; i < selection->tests.count && *passed; i++) {
        const struct pdb_test *test = &selection->tests.at[i];
        if (test->reach == PDB_REACH_TIME)
            *passed = pdb_test_time(test, entry->time);
        else if (test->reach == PDB_REACH_ID)
            PDB_TRY(pdb_test_value(test, pdb_id_text(selection->arena, entry->id), passed, err));
    }
    return PDB_OK;
}

static enum pdb_status test_groups(struct pdb_arena *arena, const struct pdb_test *test,
                                   const struct pdb_head *head, bool *groups, struct pdb_error *err)
{
    uint32_t label = pdb_head_find(head, test->matcher->label);
    size_t count = label == PDB_NONE ? 1 : head->labels[label].count;
    bool *passed = PDB_RAW_ARRAY(arena, bool, count);
    for (size_t i = 0; i < count; i++)
        PDB_TRY(
            pdb_test_value(test, i ? head->labels[label].values[i] : PDB_STR(""), &passed[i], err));
    for (size_t group = 0; group < head->group_count; group++)
        groups[group] &=
            passed[label == PDB_NONE ? 0 : head->values[group * head->label_count + label]];
    return PDB_OK;
}

enum pdb_status pdb_matching_groups(const struct pdb_selection *selection,
                                    const struct pdb_series *series, const struct pdb_head *head,
                                    const bool **out, struct pdb_error *err)
{
    bool *groups = PDB_RAW_ARRAY(selection->arena, bool, head->group_count);
    memset(groups, true, head->group_count);
    for (size_t i = 0; i < selection->tests.count; i++) {
        const struct pdb_test *test = &selection->tests.at[i];
        if (test->reach == PDB_REACH_STORED &&
            !pdb_labels_get(&series->labels, test->matcher->label).len)
            PDB_TRY(test_groups(selection->arena, test, head, groups, err));
    }
    *out = groups;
    return PDB_OK;
}

enum pdb_status pdb_chosen_groups(const struct pdb_selection *selection, struct pdb_chosen *chosen,
                                  const struct pdb_strs *labels, struct pdb_error *err)
{
    if (chosen->head && pdb_head_keeps(chosen->head, labels))
        return PDB_OK;
    struct pdb_head *head = PDB_NEW(selection->arena, struct pdb_head);
    struct pdb_blob blob;
    PDB_TRY(pdb_read_smallest_head(selection->arena, selection->txn, chosen->entry,
                                   labels ? &selection->tested : NULL, &blob, head, err));
    if (!pdb_head_keeps(head, labels))
        PDB_TRY(pdb_read_head(selection->arena, selection->txn, &chosen->entry->blob, head, err));
    chosen->head = head;
    return pdb_matching_groups(selection, chosen->entry->series, head, &chosen->groups, err);
}

static enum pdb_status add_by_samples(struct pdb_selection *selection, struct pdb_chosen chosen,
                                      struct pdb_error *err)
{
    bool any = false;
    /* A search for one span meets many large heads, and need not keep those that lack it. */
    struct pdb_selection reading = *selection;
    if (chosen.entry->summary.head_size)
        reading.arena = pdb_arena_child(selection->arena);
    PDB_TRY(pdb_chosen_groups(&reading, &chosen, &selection->tested, err));
    chosen.total = 0;
    for (size_t group = 0; group < chosen.head->group_count; group++) {
        any |= chosen.groups[group];
        if (chosen.groups[group])
            chosen.total += chosen.head->totals[group * chosen.head->type_count + chosen.type];
    }
    if (any) {
        PDB_PUSH(selection->arena, selection->profiles, chosen);
        return PDB_OK;
    }
    if (reading.arena != selection->arena)
        pdb_arena_free(reading.arena);
    PDB_PUSH(
        selection->arena, selection->idle,
        (struct pdb_chosen){.entry = chosen.entry, .types = chosen.types, .type = chosen.type});
    return PDB_OK;
}

static enum pdb_status add_series(struct pdb_selection *selection, uint32_t id, int64_t from,
                                  int64_t to, struct pdb_error *err)
{
    struct pdb_series *series;
    struct pdb_entries entries = {0};
    struct pdb_chosen chosen;
    bool passed, by_sample;
    PDB_TRY(pdb_read_series(selection->arena, selection->txn, id, &series, err));
    PDB_TRY(choose_type(selection, series, &chosen, err));
    PDB_TRY(test_series(selection, series, &passed, &by_sample, err));
    if (!passed || chosen.type == PDB_NONE)
        return PDB_OK;
    PDB_TRY(pdb_list_profiles(selection->arena, selection->txn, series, from, to, &entries, err));
    for (size_t i = 0; i < entries.count; i++) {
        chosen.entry = &entries.at[i];
        chosen.total = chosen.entry->measures[chosen.type].total;
        PDB_TRY(test_entry(selection, chosen.entry, &passed, err));
        if (passed && by_sample)
            PDB_TRY(add_by_samples(selection, chosen, err));
        else if (passed)
            PDB_PUSH(selection->arena, selection->profiles, chosen);
    }
    return PDB_OK;
}

/* Whether the index can serve the matcher: it lists plain values, none of them empty. */
static bool make_hint(struct pdb_arena *arena, const struct pdb_test *test, struct pdb_hint *hint)
{
    const struct pdb_matcher *matcher = test->matcher;
    *hint = (struct pdb_hint){.label = matcher->label};
    if (test->reach != PDB_REACH_STORED || matcher->op != PDB_MATCH_ANY || matcher->negated)
        return false;
    for (size_t i = 0; i < matcher->patterns.count; i++) {
        if (matcher->patterns.at[i].glob || !matcher->patterns.at[i].text.len)
            return false;
        PDB_PUSH(arena, hint->values, matcher->patterns.at[i].text);
    }
    return true;
}

static void narrow_range(const struct pdb_test *test, int64_t *from, int64_t *to)
{
    const struct pdb_matcher *matcher = test->matcher;
    if (test->reach != PDB_REACH_TIME || matcher->op == PDB_MATCH_ANY || !matcher->times.count)
        return;
    int64_t bound = matcher->times.at[0];
    if (matcher->op == PDB_MATCH_GREATER || matcher->op == PDB_MATCH_GREATER_EQUAL)
        *from = PDB_MAX(*from, bound);
    else if (bound < *to)
        *to = bound + 1;
}

static int compare_ids(const void *a, const void *b, void *unused)
{
    const struct pdb_entry *x = ((const struct pdb_chosen *)a)->entry;
    const struct pdb_entry *y = ((const struct pdb_chosen *)b)->entry;
    (void)unused;
    return memcmp(x->id.bytes, y->id.bytes, sizeof x->id.bytes);
}

static uint64_t time_of(const void *chosen)
{
    return (uint64_t)((const struct pdb_chosen *)chosen)->entry->time;
}

void pdb_selection_sort(struct pdb_selection *selection)
{
    struct pdb_chosen *profiles = selection->profiles.at;
    size_t count = selection->profiles.count;
    pdb_sort_by(selection->arena, profiles, count, sizeof *profiles, time_of);
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && time_of(&profiles[end]) == time_of(&profiles[first]))
            end++;
        pdb_sort(profiles + first, end - first, sizeof *profiles, compare_ids, NULL);
    }
}

enum pdb_status pdb_select(struct pdb_arena *arena, struct pdb_txn *txn,
                           const struct pdb_selector *selector, const struct pdb_stop *stop,
                           struct pdb_selection *out, struct pdb_error *err)
{
    struct pdb_hint *hints = PDB_ARRAY(arena, struct pdb_hint, selector->matchers.count);
    struct pdb_series_ids ids;
    size_t hint_count = 0;
    int64_t from = selector->ranged ? selector->from : 0;
    int64_t to = selector->ranged ? selector->to : INT64_MAX;
    *out = (struct pdb_selection){arena, txn, selector, .names_type = pdb_names_type(selector)};
    for (size_t i = 0; i < selector->matchers.count; i++) {
        struct pdb_test test;
        PDB_TRY(pdb_test_compile(arena, &selector->matchers.at[i], &test, err));
        PDB_PUSH(arena, out->tests, test);
        PDB_PUSH(arena, out->tested, test.matcher->label);
        hint_count += make_hint(arena, &test, &hints[hint_count]);
        narrow_range(&test, &from, &to);
    }
    PDB_TRY(
        pdb_find_series(arena, txn, &(struct pdb_hints){hints, hint_count, from, to}, &ids, err));
    for (size_t i = 0; i < ids.count; i++) {
        PDB_TRY(pdb_stop_check(stop, err));
        PDB_TRY(add_series(out, ids.at[i], from, to, err));
    }
    pdb_selection_sort(out);
    return PDB_OK;
}

/* An id is a hash, so the lowest ids are a fair sample. */
void pdb_selection_sample(struct pdb_selection *selection, size_t count)
{
    struct pdb_chosen *profiles = selection->profiles.at;
    if (selection->profiles.count <= count)
        return;
    pdb_sort(profiles, selection->profiles.count, sizeof *profiles, compare_ids, NULL);
    selection->profiles.count = count;
    selection->idle.count = 0;
    pdb_selection_sort(selection);
}
