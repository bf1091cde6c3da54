/* Text, numbers and JSON values for output. */
#include <math.h>
#include <stdlib.h>

#include "db/text/json_write.h"
#include "db/text/number.h"
#include "db/text/units.h"
#include "db/text/utf8.h"
#include "tests/support/unit.h"

#define assert_writes(text, function, ...)     \
    do {                                       \
        struct pdb_buf buf = {.arena = arena}; \
        function(&buf, __VA_ARGS__);           \
        assert_str(pdb_buf_view(&buf), text);  \
    } while (0)

static void json_strings_take_any_bytes(void **state)
{
    (void)state;
    assert_writes("\"\"", pdb_put_json_string, (struct pdb_str){0});
    assert_writes("\"a\\\"\\\\\\n\\u0000\\u001b\\u007f\"", pdb_put_json_string,
                  PDB_STR("a\"\\\n\0\x1b\x7f"));
    assert_writes("\"é日😀\\u2028\"", pdb_put_json_string, PDB_STR("é日😀\xe2\x80\xa8"));
    /* A stray byte, an overlong NUL, a surrogate and a cut character. */
    assert_writes("\"\\\\xff\\\\xc0\\\\x80\\\\xed\\\\xa0\\\\x80\\\\xe6\\\\x97\"",
                  pdb_put_json_string, PDB_STR("\xff\xc0\x80\xed\xa0\x80\xe6\x97"));
}

static void json_numbers_are_short(void **state)
{
    (void)state;
    assert_writes("-9223372036854775808", pdb_put_integer, INT64_MIN);
    assert_writes("0", pdb_put_json_number, -0.0);
    assert_writes("0.3", pdb_put_json_number, 0.1 + 0.2);
    assert_writes("-0.000125", pdb_put_json_number, -0.000125);
    assert_writes("123456789.123456", pdb_put_json_number, 123456789.123456);
    assert_writes("9007199254740992", pdb_put_json_number, 0x1p53);
    assert_writes("1e+300", pdb_put_json_number, 1e300);
    assert_writes("2.5e-09", pdb_put_json_number, 2.5e-9);
    assert_writes("10", pdb_put_json_rounded, 9.9996, 4);
    assert_writes("null", pdb_put_json_number, NAN);
    assert_writes("null", pdb_put_json_number, -INFINITY);
}

static void json_numbers_read_back(void **state)
{
    (void)state;
    uint64_t seed = 1;
    for (int i = 0; i < 20000; i++) {
        struct pdb_buf buf = {.arena = arena};
        double value = ldexp((double)random_below(&seed, 1ULL << 53) - 0x1p52,
                             (int)random_below(&seed, 110) - 90);
        pdb_put_json_number(&buf, value);
        assert_true(fabs(strtod(buf.ptr, NULL) - value) <= 1e-14 * fabs(value));
    }
}

static void hidden_characters_are_spelt_out(void **state)
{
    (void)state;
    assert_str(pdb_printable(arena, PDB_STR("a\n\0\x1b[1m\xff\xc2\x9b\xe2\x80\xa8日")),
               "a\\n\\x00\\x1b[1m\\xff\\u009b\\u2028日");
}

static void text_is_measured_in_columns(void **state)
{
    (void)state;
    struct pdb_str text = PDB_STR("e\xcc\x81日本x");
    assert_int_equal(pdb_text_width(text), 6);
    assert_str(pdb_text_head(text, 4), "e\xcc\x81日");
    assert_str(pdb_text_tail(text, 4), "本x");
    /* By Unicode's tables: U+2705 is wide, and Thai's U+0E31 is a combining mark. */
    assert_int_equal(pdb_text_width(PDB_STR("\u2705")), 2);
    assert_int_equal(pdb_text_width(PDB_STR("\u0e01\u0e31")), 1);
}

static void a_decimal_is_the_whole_text(void **state)
{
    (void)state;
    static const char *const others[] = {"",   ".",    "-",   "1e",  "1,5",  " 1",
                                         "1 ", "0x10", "inf", "nan", "1e400"};
    assert_true(pdb_parse_decimal(PDB_STR("-1.5e2")) == -150);
    assert_true(pdb_parse_decimal(PDB_STR("+6.")) == 6);
    assert_true(pdb_parse_decimal((struct pdb_str){".255", 3}) == 0.25);
    assert_true(isnan(pdb_parse_decimal(PDB_STR("1\0"))));
    for (size_t i = 0; i < PDB_COUNT(others); i++)
        assert_true(isnan(pdb_parse_decimal(pdb_str_of(others[i]))));
}

static void amounts_have_human_units(void **state)
{
    (void)state;
    assert_writes("15.9 s", pdb_put_amount, 15880e6, PDB_STR("nanoseconds"));
    assert_writes("-10 ms", pdb_put_amount, -1e7, PDB_STR("nanoseconds"));
    assert_writes("2.5 h", pdb_put_amount, 9000e9, PDB_STR("nanoseconds"));
    assert_writes("1.5 MiB", pdb_put_amount, 1572864, PDB_STR("bytes"));
    assert_writes("0 B", pdb_put_amount, 0, PDB_STR("bytes"));
    assert_writes("1,234,567", pdb_put_amount, 1234567, PDB_STR("count"));
    assert_writes("12 cycles", pdb_put_amount, 12, PDB_STR("cycles"));
    assert_writes("0.0", pdb_put_grouped, -0.01, 1);
    assert_str(pdb_plural(arena, 1, "profile"), "1 profile");
    assert_str(pdb_plural(arena, 1200, "batch"), "1,200 batches");
}

static void a_table_shares_one_unit(void **state)
{
    (void)state;
    struct pdb_display_unit unit = pdb_display_unit(PDB_STR("nanoseconds"), 16924e6);
    assert_writes("16,924 ms", pdb_put_in_unit, 16924e6, &unit);
    assert_writes("1,036 ms", pdb_put_in_unit, 1036e6, &unit);
    assert_writes("0.04 ms", pdb_put_in_unit, 42000, &unit);
    assert_writes("0 ms", pdb_put_in_unit, 0, &unit);
    unit = pdb_display_unit(PDB_STR("bytes"), 300 << 20);
    assert_writes("1.5 MiB", pdb_put_in_unit, 3 << 19, &unit);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(json_strings_take_any_bytes), TEST(json_numbers_are_short),
        TEST(json_numbers_read_back),      TEST(hidden_characters_are_spelt_out),
        TEST(text_is_measured_in_columns), TEST(amounts_have_human_units),
        TEST(a_table_shares_one_unit),     TEST(a_decimal_is_the_whole_text),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
