/* db/base: arenas, strings, tables, packing, regexes and the parallel loop. */
#include "tests/support/unit.h"

#include "db/base/clock.h"
#include "db/base/hash.h"
#include "db/base/parallel.h"
#include "db/model/labels.h"
#include "db/text/nearest.h"
#include "db/text/regex.h"

static void count_release(void *count)
{
    ++*(int *)count;
}

static enum pdb_status allocate_much(void *context, struct pdb_error *err)
{
    struct pdb_arena *child = pdb_arena_child(arena);
    (void)err;
    pdb_arena_defer(child, count_release, context);
    pdb_alloc(child, SIZE_MAX / 2, 4);
    return PDB_OK;
}

static void exhausted_memory_is_an_error_and_releases_what_was_held(void **state)
{
    int releases = 0;
    (void)state;
    assert_int_equal(pdb_guard(allocate_much, &releases, &error), PDB_NO_MEMORY);
    assert_int_equal(releases, 0);
    pdb_arena_reset(arena);
    assert_int_equal(releases, 1);
}

static void arrays_keep_their_items_as_they_grow(void **state)
{
    PDB_VEC(size_t) first = {0};
    PDB_VEC(size_t) second = {0};
    (void)state;
    for (size_t i = 0; i < 100000; i++) {
        PDB_PUSH(arena, first, i);
        PDB_PUSH(arena, second, 2 * i);
    }
    for (size_t i = 0; i < 100000; i++)
        assert_int_equal(first.at[i] + second.at[i], 3 * i);
}

static void natural_order_reads_numbers(void **state)
{
    static const char *const rising[] = {
        "", "1.9", "1.10", "1.10.1", "2", "a01", "a1", "a1b", "a2", "a99999999999999999999999"};
    (void)state;
    for (size_t i = 0; i < PDB_COUNT(rising); i++) {
        for (size_t j = 0; j < PDB_COUNT(rising); j++) {
            int order = pdb_str_compare_natural(pdb_str_of(rising[i]), pdb_str_of(rising[j]));
            assert_int_equal(PDB_ORDER(order, 0), PDB_ORDER(i, j));
        }
    }
}

static void interning_numbers_strings_in_order_of_arrival(void **state)
{
    struct pdb_intern table = {0};
    (void)state;
    for (int round = 0; round < 2; round++)
        for (uint32_t i = 0; i < 5000; i++)
            assert_int_equal(pdb_intern(arena, &table, pdb_format(arena, "name %u", i)), i);
    assert_int_equal(pdb_intern_find(&table, PDB_STR("name 77")), 77);
    assert_int_equal(pdb_intern_find(&table, PDB_STR("name 77\0")), PDB_NONE);
}

static void labels_stay_sorted_and_an_empty_value_removes(void **state)
{
    struct pdb_labels labels = {0};
    (void)state;
    pdb_labels_set(arena, &labels, PDB_STR("b"), PDB_STR("1"));
    pdb_labels_set(arena, &labels, PDB_STR("c"), PDB_STR("2"));
    pdb_labels_set(arena, &labels, PDB_STR("a"), PDB_STR("3"));
    pdb_labels_set(arena, &labels, PDB_STR("b"), PDB_STR("4"));
    pdb_labels_set(arena, &labels, PDB_STR("c"), PDB_STR(""));
    assert_int_equal(labels.count, 2);
    assert_str(labels.at[0].name, "a");
    assert_str(labels.at[1].value, "4");
}

static void times_and_durations_print_exactly(void **state)
{
    (void)state;
    assert_str(pdb_time_text(arena, 1767225600 * PDB_SECOND), "2026-01-01T00:00:00Z");
    assert_str(pdb_time_text(arena, -PDB_MILLISECOND), "1969-12-31T23:59:59.999Z");
    assert_str(pdb_duration_text(arena, 90 * PDB_MINUTE + 5), "1h30m5ns");
    assert_str(pdb_duration_text(arena, 0), "0s");
}

static void the_nearest_name_allows_for_swaps_and_case(void **state)
{
    struct pdb_nearest nearest = {.word = PDB_STR("Endpiont")};
    (void)state;
    pdb_nearest_offer(&nearest, PDB_STR("service"));
    assert_false(pdb_nearest_is_close(&nearest));
    pdb_nearest_offer(&nearest, PDB_STR("endpoint"));
    assert_str(nearest.best, "endpoint");
    assert_int_equal(nearest.distance, 1);
}

static const char *replaced(const char *pattern, const char *text, const char *replacement)
{
    struct pdb_regex *regex;
    struct pdb_buf out = {.arena = arena};
    assert_ok(pdb_regex_compile(arena, pdb_str_of(pattern), false, &regex, &error));
    assert_ok(pdb_regex_replace(regex, pdb_str_of(text), pdb_str_of(replacement), &out, &error));
    return pdb_buf_view(&out).ptr;
}

/* The answers are Go's regexp.ReplaceAllString. */
static void replacing_follows_go(void **state)
{
    (void)state;
    assert_string_equal(replaced("(a+)(x)?", "baab a", "<${1}$2$$>"), "b<aa$>b <a$>");
    assert_string_equal(replaced(".*", "abc", "x"), "x");
    assert_string_equal(replaced("b*", "abc", "-"), "-a-c-");
    assert_string_equal(replaced("^", "abc", "p."), "p.abc");
}

static void a_regex_that_explodes_is_refused(void **state)
{
    struct pdb_regex *regex;
    bool matched;
    (void)state;
    assert_ok(pdb_regex_compile(arena, PDB_STR("^(a+)+$"), false, &regex, &error));
    assert_int_equal(
        pdb_regex_match(regex, PDB_STR("aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaab"), &matched, &error),
        PDB_BAD_QUERY);
    assert_ok(pdb_regex_compile(arena, PDB_STR("a|b"), true, &regex, &error));
    assert_ok(pdb_regex_match(regex, PDB_STR("ab"), &matched, &error));
    assert_false(matched);
}

static enum pdb_status mark(void *context, size_t index, size_t worker, struct pdb_error *err)
{
    (void)worker;
    ((int *)context)[index]++;
    return index % 500 == 499 ? pdb_fail(err, PDB_IO, "task %zu", index) : PDB_OK;
}

static void a_parallel_loop_runs_each_task_once_and_gives_the_first_error(void **state)
{
    int runs[2000] = {0};
    (void)state;
    assert_int_equal(pdb_parallel(PDB_COUNT(runs), mark, runs, &error), PDB_IO);
    assert_string_equal(error.message, "task 499");
    for (size_t i = 0; i < 500; i++)
        assert_int_equal(runs[i], 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(exhausted_memory_is_an_error_and_releases_what_was_held),
        TEST(arrays_keep_their_items_as_they_grow),
        TEST(natural_order_reads_numbers),
        TEST(interning_numbers_strings_in_order_of_arrival),
        TEST(labels_stay_sorted_and_an_empty_value_removes),
        TEST(times_and_durations_print_exactly),
        TEST(the_nearest_name_allows_for_swaps_and_case),
        TEST(replacing_follows_go),
        TEST(a_regex_that_explodes_is_refused),
        TEST(a_parallel_loop_runs_each_task_once_and_gives_the_first_error),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
