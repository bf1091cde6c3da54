/* Making up questions, about the labels and times that profiles.c uses. */
#include "tests/store/model.h"

static const char *const names[] = {"service", "pod", "region",  "endpoint",
                                    "tenant",  "pid", "span_id", "unheard_of"};

/* Whether the value is or holds the text. */
static enum pdb_status holds(const void *text, struct pdb_str value, bool *passed,
                             struct pdb_error *err)
{
    (void)err;
    *passed = pdb_str_contains(value, text);
    return PDB_OK;
}

static enum pdb_status lacks(const void *text, struct pdb_str value, bool *passed,
                             struct pdb_error *err)
{
    (void)err;
    *passed = !pdb_str_contains(value, text);
    return PDB_OK;
}

static enum pdb_status spares_few(const void *unused, struct pdb_id id, int64_t time, bool *passed,
                                  struct pdb_error *err)
{
    (void)unused, (void)err;
    *passed = (id.bytes[15] + time / PDB_SECOND) % 8 != 0;
    return PDB_OK;
}

static struct pdb_sample_test random_test(uint64_t *seed)
{
    static const char *const choices[][2] = {{"endpoint", "a"},      {"endpoint", "b"},
                                             {"endpoint", "a\037b"}, {"tenant", "rare"},
                                             {"span_id", "1"},       {"pid", "1"}};
    const char *const *choice = PICK(seed, choices);
    return (struct pdb_sample_test){pdb_str_of(choice[0]), ONE_IN(seed, 2) ? holds : lacks,
                                    choice[1]};
}

/* A test of a label that is not on the series' samples is the caller's to apply. */
static bool may_match(const struct pdb_subset *subset, const struct pdb_series *series)
{
    bool passed = true;
    for (size_t i = 0; passed && i < subset->sample_tests.count; i++) {
        const struct pdb_sample_test *test = &subset->sample_tests.at[i];
        if (!pdb_strs_has(&series->sample_labels, test->label))
            assert_ok(test->passes(test->context, pdb_labels_get(&series->labels, test->label),
                                   &passed, &error));
    }
    return passed;
}

static void choose_range(uint64_t *seed, int64_t *from, int64_t *to)
{
    static const int64_t units[] = {PDB_DAY, 6 * PDB_HOUR, PDB_HOUR, 5 * PDB_MINUTE,
                                    10 * PDB_SECOND};
    int64_t unit = PICK(seed, units), busiest = START + PDB_DAY + (unit > PDB_HOUR ? 0 : PDB_HOUR);
    *from = ONE_IN(seed, 3) ? 0 : busiest - unit * (int64_t)random_below(seed, 4) + ONE_IN(seed, 5);
    *to = ONE_IN(seed, 3) ? INT64_MAX
                          : busiest + unit * (int64_t)random_below(seed, 4) + ONE_IN(seed, 5);
}

struct pdb_subset whole_subset(struct pdb_snapshot *snapshot)
{
    struct pdb_subset subset = {.to = INT64_MAX};
    struct pdb_series_list all;
    assert_ok(
        snapshot->ops->series(arena, snapshot, &(struct pdb_hints){.to = INT64_MAX}, &all, &error));
    for (size_t i = 0; i < all.count; i++)
        PDB_PUSH(arena, subset.streams, (struct pdb_stream){all.at[i]});
    return subset;
}

struct pdb_subset *random_subset(uint64_t *seed, struct pdb_snapshot *snapshot)
{
    struct pdb_subset all = whole_subset(snapshot), *subset = PDB_NEW(arena, struct pdb_subset);
    uint64_t type = random_below(seed, 6), salt = random_below(seed, UINT32_MAX);
    bool some_series = ONE_IN(seed, 4), mixed_types = ONE_IN(seed, 6);
    choose_range(seed, &subset->from, &subset->to);
    for (int i = 0; i < 2 && ONE_IN(seed, 2); i++)
        PDB_PUSH(arena, subset->sample_tests, random_test(seed));
    subset->profile_test.passes = ONE_IN(seed, 6) ? spares_few : NULL;
    for (size_t i = 0; i < all.streams.count; i++) {
        const struct pdb_series *series = all.streams.at[i].series;
        uint64_t luck = pdb_hash(series_text(series), salt); /* the same in any store's order */
        if (may_match(subset, series) && (!some_series || luck >> 62))
            PDB_PUSH(arena, subset->streams,
                     (struct pdb_stream){
                         series, (uint32_t)((mixed_types ? luck : type) % series->types.count)});
    }
    return subset;
}

struct pdb_split random_split(uint64_t *seed)
{
    static const int64_t widths[] = {0,
                                     0,
                                     PDB_MINUTE,
                                     7 * PDB_MINUTE,
                                     15 * PDB_MINUTE,
                                     PDB_HOUR,
                                     PDB_HOUR,
                                     6 * PDB_HOUR,
                                     PDB_DAY,
                                     PDB_DAY,
                                     7 * PDB_DAY,
                                     PDB_LAST_TIME};
    int64_t width = PICK(seed, widths), origins[] = {0, 0, 0, 0, 1, width / 3, width};
    int64_t origin = PICK(seed, origins);
    return (struct pdb_split){width, width ? origin : 0, ONE_IN(seed, 4)};
}

struct pdb_hints random_hints(uint64_t *seed)
{
    static const char *const values[] = {"shop", "bank", "p0", "p2", "us", "a", "b", "rare", "1"};
    struct pdb_hints hints = {PDB_ARRAY(arena, struct pdb_hint, 2), random_below(seed, 3)};
    for (size_t i = 0; i < hints.count; i++) {
        hints.at[i].label = pdb_str_of(PICK(seed, names));
        for (size_t left = random_below(seed, 2) * 4; left > 0; left--)
            PDB_PUSH(arena, hints.at[i].values, pdb_str_of(PICK(seed, values)));
    }
    choose_range(seed, &hints.from, &hints.to);
    hints.most = ONE_IN(seed, 5) ? 3 : 0;
    return hints;
}

struct pdb_strs random_names(uint64_t *seed)
{
    struct pdb_strs list = {0};
    for (size_t left = random_below(seed, 3); left > 0; left--)
        PDB_PUSH(arena, list, pdb_str_of(PICK(seed, names)));
    pdb_strs_sort_unique(&list);
    return list;
}
