#include "tests/support/json_text.h"
#include "tests/support/profiles.h"
#include "tests/support/unit.h"

#define EVENT(type, frame, at) "{'type':'" #type "','frame':" #frame ",'at':" #at "}"

static struct pdb_str file_of(const char *profiles)
{
    const char *frames = "{'name':'a','file':null},{'name':'b','file':'b.py','line':3},"
                         "{'name':'b','file':'b.py','line':4},"
                         "{'name':'(anonymous)','file':'/x/c.js','line':5,'col':6}";
    return json_of(
        pdb_format(arena, "{'profiles':[%s],'shared':{'frames':[%s]}}", profiles, frames).ptr);
}

static void refused(const char *profiles, const char *message)
{
    assert_string_equal(refusal_of(file_of(profiles), PDB_BAD_INPUT), message);
}

static void threads_become_labels(void **state)
{
    (void)state;
    struct pdb_profile profile = profile_of(file_of(
        "{'type':'sampled','name':'one','unit':'seconds','startValue':1,'endValue':3,"
        " 'samples':[[0,1],[],[0,1]],'weights':[0.01,0.01,1e-2]},"
        "{'type':'sampled','name':'two','unit':'milliseconds','samples':[[0,3]],'weights':[10]}"));
    assert_string_equal(stacks_text(&profile), "a;b{thread=one} 20000000\n{thread=one} 10000000\n"
                                               "a;(anonymous) c.js:5:6{thread=two} 10000000\n");
    assert_str(profile.columns.at[0].type.name, "samples");
    assert_str(profile.columns.at[0].type.unit, "nanoseconds");
    assert_int_equal(profile.columns.at[0].events, 4);
    assert_int_equal(profile.duration, 2 * PDB_SECOND);
}

static void units_are_never_added_together(void **state)
{
    (void)state;
    struct pdb_profile profile = profile_of(
        file_of("{'type':'sampled','unit':'bytes','samples':[[0],[0]],'weights':[1e15,1]},"
                "{'type':'sampled','unit':'none','samples':[[0],[0]],'weights':[0.25,1]}"));
    assert_int_equal(profile.columns.count, 2);
    assert_str(profile.columns.at[0].type.family, "memory");
    assert_int_equal(profile.columns.at[0].values[0], INT64_C(1000000000000001));
    assert_true(profile.columns.at[1].type.fractional);
    assert_int_equal(profile.columns.at[1].values[0], 1250000);
    assert_int_equal(profile.columns.at[1].events, 0); /* uneven weights may be sums */
}

static void gaps_go_to_the_open_stack(void **state)
{
    (void)state;
    struct pdb_profile profile = profile_of(file_of(
        "{'type':'evented','unit':'none','events':[" EVENT(O, 0, 1) "," EVENT(O, 1, 3) "," EVENT(
            C, 1, 7) "," EVENT(C, 0, 8) "," EVENT(O, 0, 20) "," EVENT(C, 0, 30) "]}"));
    assert_string_equal(stacks_text(&profile), "a 13\na;b 4\n");
    assert_int_equal(profile.columns.at[0].events, 0);
}

static void bad_files_name_the_place(void **state)
{
    (void)state;
    refused("{'type':'sampled','samples':[[0],[4]],'weights':[1,1]}",
            "profiles[0]: samples[1]: there is no frame 4 among the 4 shared");
    refused("{'type':'sampled','samples':[[0]],'weights':[]}",
            "profiles[0]: it has 1 samples but 0 weights");
    refused("{'type':'sampled','samples':[[0]],'weights':[1e99]}",
            "profiles[0]: samples[0]: its weight is not a number, or is too large");
    refused("{'type':'evented','events':[" EVENT(O, 0, 1) "," EVENT(C, 1, 2) "]}",
            "profiles[0]: events[1]: it closes a frame that is not the innermost one open");
    refused("{'type':'evented','events':[" EVENT(O, 0, 2) "," EVENT(C, 0, 1) "]}",
            "profiles[0]: events[1]: it is earlier than the event before");
    refused("{'type':'evented','events':[" EVENT(O, 0, 1) "]}",
            "profiles[0]: its events end with a frame still open");
    refused("{'type':'traced'}", "profiles[0]: its type is neither \"sampled\" nor \"evented\"");
    assert_contains(refusal_of(file_of("{'unit':'furlongs'}"), PDB_BAD_INPUT), "its unit is not");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(threads_become_labels), TEST(units_are_never_added_together),
        TEST(gaps_go_to_the_open_stack), TEST(bad_files_name_the_place)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
