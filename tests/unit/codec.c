#include "db/text/codec.h"

#include <float.h>
#include <math.h>

#include "tests/support/unit.h"

struct record {
    PDB_VEC(int64_t) integers;
    PDB_VEC(double) reals;
    struct pdb_strs texts;
    enum { RED, GREEN } colour;
};

static enum pdb_status code_record(struct pdb_codec *codec, struct record *record)
{
    pdb_code_object(codec, NULL);
    PDB_CODE_VEC(codec, "integers", record->integers, pdb_code_integer);
    PDB_CODE_VEC(codec, "reals", record->reals, pdb_code_real);
    PDB_CODE_VEC(codec, "texts", record->texts, pdb_code_repeating_text);
    PDB_CODE_ENUM(codec, "colour", "red green", &record->colour);
    pdb_code_end(codec);
    return pdb_codec_finish(codec, &error);
}

static void extremes_come_back_bit_for_bit(void **state)
{
    (void)state;
    int64_t integers[] = {INT64_MIN, INT64_MIN + 1, INT64_MAX, 0};
    double reals[] = {NAN, INFINITY, -INFINITY, -0.0, DBL_TRUE_MIN, DBL_MAX, 0.1 + 0.2};
    struct pdb_str texts[] = {PDB_STR(""), PDB_STR("\\xff\""), PDB_STR("\xff\0"),
                              PDB_STR("\xff\0")};
    struct record written = {{integers, 4}, {reals, 7}, {texts, 4}, GREEN}, read = {0};
    struct pdb_buf out = {.arena = arena};
    assert_ok(code_record(pdb_codec_writer(&out), &written));
    assert_string_equal(out.ptr, "{\"integers\":[null,-9223372036854775807,9223372036854775807,0],"
                                 "\"reals\":[null,1e999,-1e999,-0,4.9406564584124654e-324,"
                                 "1.7976931348623157e+308,0.30000000000000004],"
                                 "\"texts\":[\"\",\"\\\\xff\\\"\",{\"base64\":\"/wA=\"},2],"
                                 "\"colour\":\"green\"}");
    assert_ok(code_record(pdb_codec_reader(arena, pdb_buf_view(&out)), &read));
    assert_memory_equal(read.integers.at, integers, sizeof integers);
    assert_memory_equal(read.reals.at, reals, sizeof reals);
    assert_true(pdb_strs_equal(&read.texts, &written.texts));
    assert_int_equal(read.colour, GREEN);
}

static void the_first_misfit_is_named(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"[]", "the message is"},
        {"{\"integers\":[1", "line 1, column 15: the JSON is cut short"},
        {"{\"integers\":[9223372036854775808]}", "integers is"},
        {"{\"integers\":[],\"reals\":[true]}", "reals is"},
        {"{\"integers\":[],\"reals\":[],\"texts\":[\"a\",1]}", "texts is"},
        {"{\"integers\":[],\"reals\":[],\"texts\":[{\"base64\":\"!\"}]}", "texts is"},
        {"{\"integers\":[],\"reals\":[],\"texts\":[],\"colour\":\"blue\"}", "colour is"},
    };
    for (size_t i = 0; i < PDB_COUNT(cases); i++) {
        struct pdb_codec *reader = pdb_codec_reader(arena, pdb_str_of(cases[i][0]));
        assert_int_equal(code_record(reader, &(struct record){0}), PDB_BAD_INPUT);
        assert_true(pdb_str_starts(pdb_str_of(error.message), cases[i][1]));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {TEST(extremes_come_back_bit_for_bit),
                                       TEST(the_first_misfit_is_named)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
