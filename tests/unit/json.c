#include "db/text/json.h"
#include "tests/support/unit.h"

enum { DEPTH = 3 };

static const struct pdb_json *parse(const char *text)
{
    const struct pdb_json *root;
    assert_ok(pdb_json_parse(arena, pdb_str_of(text), DEPTH, &root, &error));
    return root;
}

static void refused(const char *text, enum pdb_status status, const char *message)
{
    const struct pdb_json *root;
    assert_int_equal(pdb_json_parse(arena, pdb_str_of(text), DEPTH, &root, &error), status);
    assert_string_equal(error.message, message);
}

static void builds_a_tree(void **state)
{
    (void)state;
    const struct pdb_json *root =
        parse("{\"a\": 1, \"list\": [true, {}, 1.50], \"n\": null, \"a\": 2}");
    assert_str(pdb_json_string(pdb_json_get(root, "a")), "2");
    const struct pdb_json *list = pdb_json_get(root, "list");
    assert_int_equal(pdb_json_length(list), 3);
    assert_true(pdb_json_is(&list->items[0], PDB_JSON_TRUE));
    assert_true(pdb_json_is(&list->items[1], PDB_JSON_OBJECT));
    assert_str(pdb_json_string(&list->items[2]), "1.50");
    assert_null(pdb_json_get(root, "n"));
    assert_null(pdb_json_get(pdb_json_get(root, "missing"), "a"));
    assert_int_equal(pdb_json_length(root), 0);
    assert_str(pdb_json_string(parse("12")), "12");
}

static void strings_hold_any_bytes(void **state)
{
    (void)state;
    const struct pdb_json *list = parse("[\"a\\u0000\\n\", \"\\ud83d\\ude00\", \"\xff\", \"\"]");
    assert_true(pdb_str_equal(pdb_json_string(&list->items[0]), PDB_STR("a\0\n")));
    assert_str(pdb_json_string(&list->items[1]), "\xf0\x9f\x98\x80");
    assert_str(pdb_json_string(&list->items[2]), "\xff");
    assert_str(pdb_json_string(&list->items[3]), "");
}

static void errors_give_the_place(void **state)
{
    (void)state;
    refused("{\n \"a\": [1,\n  2", PDB_BAD_INPUT, "line 3, column 4: the JSON is cut short");
    refused("", PDB_BAD_INPUT, "line 1, column 1: the JSON is cut short");
    refused("{}\n{}", PDB_BAD_INPUT, "line 2, column 1: bad JSON: more text follows its end");
    refused("[1, ?]", PDB_BAD_INPUT, "line 1, column 5: bad JSON: invalid char in json text");
    refused("[[[[]]]]", PDB_LIMIT, "line 1, column 4: JSON is nested more than 3 deep");
}

static void scales(const char *text, int exponent, int64_t expected)
{
    int64_t value;
    assert_true(pdb_json_scaled(parse(text), exponent, &value));
    assert_int_equal(value, expected);
}

static void numbers_are_exact(void **state)
{
    (void)state;
    scales("1767225600.123456789", 9, INT64_C(1767225600123456789));
    scales("9223372036854775807", 0, INT64_MAX);
    scales("-9223372036854775808", 0, INT64_MIN);
    scales("-9223372036854775807.5", 0, INT64_MIN);
    scales("-2.5", 0, -3);
    scales("0.49", 0, 0);
    scales("5e-1", 0, 1);
    scales("1.25E+2", 1, 1250);
    scales("0e99999999999999999999", 0, 0);
    scales("1e-99999999999999999999", 9, 0);
    scales("\"42\"", 0, 42);
    int64_t value = 7;
    const char *bad[] = {"9223372036854775808",
                         "-9223372036854775809",
                         "1e19",
                         "1.5",
                         "1e-1",
                         "\"4x\"",
                         "\"\"",
                         "null"};
    for (size_t i = 0; i < PDB_COUNT(bad); i++)
        assert_false(pdb_json_integer(parse(bad[i]), &value));
    assert_int_equal(value, 7);
    assert_true(pdb_json_integer(parse("1.20e3"), &value));
    assert_int_equal(value, 1200);
}

int main(void)
{
    const struct CMUnitTest tests[] = {TEST(builds_a_tree), TEST(strings_hold_any_bytes),
                                       TEST(errors_give_the_place), TEST(numbers_are_exact)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
