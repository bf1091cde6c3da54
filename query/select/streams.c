#include "query/select/streams.h"

#include "query/select/type_names.h"

struct search {
    struct pdb_arena *arena;
    const struct pdb_selector *selector;
    PDB_VEC(struct pdb_test) tests;
};

static enum pdb_status allows_type(const struct search *search, const struct pdb_type *type,
                                   bool *allowed, struct pdb_error *err)
{
    *allowed = !search->selector->type.len || pdb_type_is_called(type, search->selector->type);
    for (size_t i = 0; i < search->tests.count && *allowed; i++) {
        const struct pdb_test *test = &search->tests.at[i];
        if (test->reach != PDB_REACH_TYPE)
            continue;
        struct pdb_str value = pdb_type_label(search->arena, type, test->matcher->label);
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

/* Leaves `stream->type` as PDB_NONE if the series has no type that the selector allows. */
static enum pdb_status choose_type(const struct search *search, struct pdb_stream *stream,
                                   struct pdb_error *err)
{
    const struct pdb_series *series = stream->series;
    bool *allowed = PDB_ARRAY(search->arena, bool, series->types.count);
    *stream = (struct pdb_stream){series, PDB_NONE, allowed};
    for (size_t type = series->types.count; type-- > 0;) {
        PDB_TRY(allows_type(search, &series->types.at[type], &allowed[type], err));
        if (allowed[type])
            stream->type = (uint32_t)type;
    }
    if (!pdb_names_type(search->selector) && allowed[series->default_type])
        stream->type = (uint32_t)series->default_type;
    return PDB_OK;
}

/* A matcher on one of its sample labels is left for the samples to decide. */
static enum pdb_status test_series(const struct search *search, const struct pdb_stream *stream,
                                   bool *passed, struct pdb_error *err)
{
    *passed = true;
    for (size_t i = 0; i < search->tests.count && *passed; i++) {
        const struct pdb_test *test = &search->tests.at[i];
        struct pdb_str label = test->matcher->label;
        if ((test->reach != PDB_REACH_STORED && test->reach != PDB_REACH_BUILDS) ||
            pdb_strs_has(&stream->series->sample_labels, label))
            continue;
        struct pdb_labels labels = pdb_bucket_labels(search->arena, &(struct pdb_bucket){stream}, 0,
                                                     &(struct pdb_strs){&label, 1});
        PDB_TRY(pdb_test_value(test, pdb_labels_get(&labels, label), passed, err));
    }
    return PDB_OK;
}

static enum pdb_status test_sample(const void *test, struct pdb_str value, bool *passed,
                                   struct pdb_error *err)
{
    return pdb_test_value(test, value, passed, err);
}

static enum pdb_status test_profile(const void *context, struct pdb_id id, int64_t time,
                                    bool *passed, struct pdb_error *err)
{
    const struct search *search = context;
    char digits[PDB_ID_DIGITS];
    *passed = true;
    for (size_t i = 0; i < search->tests.count && *passed; i++) {
        const struct pdb_test *test = &search->tests.at[i];
        if (test->reach == PDB_REACH_TIME)
            *passed = pdb_test_time(test, time);
        else if (test->reach == PDB_REACH_ID)
            PDB_TRY(pdb_test_value(test, pdb_id_digits(digits, id), passed, err));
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

/* False if the matcher is no bound on time. */
static bool narrow_range(const struct pdb_test *test, struct pdb_subset *subset)
{
    const struct pdb_matcher *matcher = test->matcher;
    if (test->reach != PDB_REACH_TIME || matcher->op == PDB_MATCH_ANY || !matcher->times.count)
        return false;
    int64_t bound = PDB_MIN(matcher->times.at[0], PDB_LAST_TIME);
    bound += matcher->op == PDB_MATCH_GREATER || matcher->op == PDB_MATCH_LESS_EQUAL;
    if (matcher->op == PDB_MATCH_GREATER || matcher->op == PDB_MATCH_GREATER_EQUAL)
        subset->from = PDB_MAX(subset->from, bound);
    else
        subset->to = PDB_MIN(subset->to, bound);
    return true;
}

static enum pdb_status compile_tests(struct search *search, struct pdb_hints *hints,
                                     struct pdb_subset *out, struct pdb_error *err)
{
    size_t count = search->selector->matchers.count;
    search->tests.at = PDB_RAW_ARRAY(search->arena, struct pdb_test, count);
    *hints = (struct pdb_hints){PDB_RAW_ARRAY(search->arena, struct pdb_hint, count)};
    for (size_t i = 0; i < count; i++) {
        struct pdb_test *test = &search->tests.at[search->tests.count++];
        PDB_TRY(pdb_test_compile(search->arena, &search->selector->matchers.at[i], test, err));
        hints->count += make_hint(search->arena, test, &hints->at[hints->count]);
        if (test->reach == PDB_REACH_STORED)
            PDB_PUSH(search->arena, out->sample_tests,
                     (struct pdb_sample_test){test->matcher->label, test_sample, test});
        else if (test->reach == PDB_REACH_ID ||
                 (test->reach == PDB_REACH_TIME && !narrow_range(test, out)))
            out->profile_test = (struct pdb_profile_test){test_profile, search};
    }
    hints->from = out->from;
    hints->to = out->to;
    return PDB_OK;
}

enum pdb_status pdb_find_subset(struct pdb_arena *arena, struct pdb_snapshot *snapshot,
                                const struct pdb_selector *selector, struct pdb_subset *out,
                                struct pdb_error *err)
{
    struct search *search = PDB_NEW(arena, struct search);
    struct pdb_hints hints;
    struct pdb_series_list found;
    *search = (struct search){arena, selector};
    *out = (struct pdb_subset){.from = selector->ranged ? selector->from : 0,
                               .to = selector->ranged ? selector->to : INT64_MAX};
    PDB_TRY(compile_tests(search, &hints, out, err));
    PDB_TRY(snapshot->ops->series(arena, snapshot, &hints, &found, err));
    for (size_t i = 0; i < found.count; i++) {
        struct pdb_stream stream = {found.at[i]};
        bool passed;
        PDB_TRY(choose_type(search, &stream, err));
        PDB_TRY(test_series(search, &stream, &passed, err));
        if (passed && stream.type != PDB_NONE)
            PDB_PUSH(arena, out->streams, stream);
    }
    return PDB_OK;
}
