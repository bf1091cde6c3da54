#include "tests/support/json_text.h"
#include "tests/support/profiles.h"
#include "tests/support/unit.h"

#define NODE(id, name, more) "{'id':" #id ",'callFrame':{'functionName':'" name "'}" more "}"
#define CHILDREN(...) ",'children':[" #__VA_ARGS__ "]"
#define TREE                                                                                    \
    "'nodes':[" NODE(1, "(root)", CHILDREN(7, 3)) "," NODE(                                     \
        7, "main", CHILDREN(9) ",'hitCount':4") "," NODE(9, "work",                             \
                                                         ",'hitCount':5") "," NODE(3, "(idle)", \
                                                                                   "") "]"

static struct pdb_profile read_text(const char *text)
{
    return profile_of(json_of(text));
}

static void refused(const char *text, const char *message)
{
    assert_string_equal(refusal_of(json_of(text), PDB_BAD_INPUT), message);
}

static void samples_and_their_time(void **state)
{
    (void)state;
    /* The samples are at 10, 30, 25, 60 and 61 microseconds. */
    struct pdb_profile profile = read_text("{'samples':[9,7,3,9,1],'startTime':500,'endTime':570,"
                                           "'timeDeltas':[10,20,-5,35,1]," TREE "}");
    assert_string_equal(stacks_text(&profile),
                        "main;work 2 40000\nmain 1 20000\n(idle) 1 0\n 1 1000\n");
    assert_str(profile.columns.at[profile.default_column].type.name, "samples");
    assert_str(profile.columns.at[1].type.name, "wall");
    assert_int_equal(profile.columns.at[1].events, 5);
    assert_int_equal(profile.duration, 70000);
    assert_true(profile.time == PDB_NO_TIME);
}

static void hit_counts_serve_without_samples(void **state)
{
    (void)state;
    struct pdb_profile profile = read_text("{'profile':{" TREE ",'startTime':1767225600000001}}");
    assert_string_equal(stacks_text(&profile), "main 4\nmain;work 5\n");
    assert_int_equal(profile.columns.at[0].events, 9);
    assert_int_equal(profile.time, INT64_C(1767225600000001000));
}

static void nodes_may_name_their_parent(void **state)
{
    (void)state;
    struct pdb_profile profile = read_text("{'nodes':[" NODE(2, "b", ",'parent':1") "," NODE(
        1, "a", "") "],'samples':[2,2],'timeDeltas':[1]}");
    assert_string_equal(stacks_text(&profile), "a;b 2\n");
    assert_contains(profile.notes.at[0].ptr, "2 samples but 1 timeDeltas");
}

static void the_old_form(void **state)
{
    (void)state;
    const char *head = "{'head':{'functionName':'node','id':0,'children':[{'functionName':'a',"
                       "'id':0,'children':[{'functionName':'b','id':2,'lineNumber':'7'}]}]},"
                       "'startTime':'1.5','endTime':2,";
    struct pdb_profile profile =
        read_text(pdb_format(arena, "%s'samples':[2,2],'timestamps':[10,13,20]}", head).ptr);
    assert_string_equal(stacks_text(&profile), "node;a;b 2 10000\n");
    assert_int_equal(profile.frames.at[2].start_line, 7);
    assert_int_equal(profile.duration, 500 * PDB_MILLISECOND);
    profile = read_text(pdb_format(arena, "%s'samples':[2,2],'timestamps':[13,20]}", head).ptr);
    assert_string_equal(stacks_text(&profile), "node;a;b 2 14000\n");
    refused(pdb_format(arena, "%s'samples':[0]}", head).ptr,
            "samples[0]: more than one node has the id 0");
}

static void anonymous_at(const char *url, const char *name)
{
    struct pdb_profile profile = read_text(
        pdb_format(arena,
                   "{'nodes':[{'id':1,'hitCount':1,'callFrame':{'functionName':'','url':'%s',"
                   "'lineNumber':11,'columnNumber':4}}]}",
                   url)
            .ptr);
    assert_str(profile.frames.at[0].name, name);
}

static void anonymous_functions_are_told_apart(void **state)
{
    (void)state;
    anonymous_at("file:///build/41/cart.js", "(anonymous) cart.js:12:5");
    anonymous_at("https://example.com/cart.js?v=a/b", "(anonymous) cart.js:12:5");
    anonymous_at("C:\\\\app\\\\cart.js", "(anonymous) cart.js:12:5");
    anonymous_at("/app/node_modules/a/node_modules/b/index.js", "(anonymous) b/index.js:12:5");
    anonymous_at("node:internal/fs/utils", "(anonymous) node:internal/fs/utils:12:5");
    anonymous_at("", "(anonymous) :12:5");
}

static void bad_files_name_the_place(void **state)
{
    (void)state;
    refused("Warning\n\n{" TREE ",\n?}", "line 4, column 1: bad JSON: invalid char in json text");
    refused("{" TREE ",'samples':[9,8]}", "samples[1]: no node has the id 8");
    refused("{" TREE ",'samples':[9],'timeDeltas':[1e30]}", "timeDeltas[0]: expected microseconds");
    refused("{'nodes':[" NODE(1, "a", CHILDREN(2)) "," NODE(2, "b", CHILDREN(1)) "],'samples':[1]}",
            "nodes[0]: its callers form a cycle");
    refused("{'nodes':[" NODE(1, "a", CHILDREN(2)) "," NODE(2, "b", CHILDREN(2)) "]}",
            "nodes[1]: nodes[1] has two parents");
    refused("{'nodes':[" NODE(1, "a", ",'hitCount':-1") "]}", "nodes[0]: hitCount is not a count");
    assert_contains(refusal_of(json_of("{" TREE ",'samples':[9,"), PDB_BAD_INPUT), "cut short");
    assert_contains(
        refusal_of(json_of("{'head':{'functionName':'a','selfTime':5}}"), PDB_BAD_INPUT),
        "selfTime");
    refusal_of(json_of("{'nodes':[{'id':1}],'edges':[]}"), PDB_NOT_PROFILE);
}

static void past(struct pdb_limits limits, const char *text, const char *flag)
{
    struct pdb_profile profile;
    struct pdb_read_options options = {.limits = limits};
    assert_int_equal(pdb_read_memory(arena, json_of(text), &options, &profile, &error), PDB_LIMIT);
    assert_contains(error.message, flag);
}

static void limits_hold(void **state)
{
    (void)state;
    past((struct pdb_limits){.depth = 1}, "{" TREE "}", "--max-depth");
    past((struct pdb_limits){.name = 3}, "{" TREE "}", "--max-name");
    past((struct pdb_limits){.json_depth = 3}, "{" TREE "}", "--max-json-depth");
}

static void position_ticks_share_a_node_among_its_lines(void **state)
{
    (void)state;
    struct pdb_profile profile =
        read_text("{'nodes':[{'id':1,'callFrame':{'functionName':'f','url':'a.js','lineNumber':9},"
                  "'positionTicks':[{'line':12,'ticks':6},{'line':15,'ticks':2}]}],"
                  "'samples':[1,1,1,1],'timeDeltas':[1,2,2,3]}");
    assert_contains(whole_text(&profile), "\nf< a.js:10:12> 3 6000\nf< a.js:10:15> 1 2000\n");
}

static void a_deep_recursion_takes_linear_room(void **state)
{
    (void)state;
    enum { DEPTH = 1000 };
    struct pdb_buf chain = {.arena = arena}, stack = {.arena = arena}, stacks = {.arena = arena};
    pdb_buf_text(&chain, "{'nodes':[" NODE(0, "(root)", ""));
    for (int i = 1; i <= DEPTH; i++) {
        pdb_buf_printf(&chain, ",{'id':%d,'parent':%d,'hitCount':%d,'functionName':'f%d'}", i,
                       i - 1, i, i % 7);
        pdb_buf_printf(&stack, "%sf%d", i > 1 ? ";" : "", i % 7);
        pdb_buf_printf(&stacks, "%s %d\n", stack.ptr, i);
    }
    pdb_buf_text(&chain, "]}");
    struct pdb_profile profile = read_text(chain.ptr);
    assert_string_equal(stacks_text(&profile), stacks.ptr);
    assert_true(profile.stacks.count < 40 * DEPTH);
    past((struct pdb_limits){.depth = DEPTH - 1}, chain.ptr, "--max-depth");
}

static void the_inspectors_whole_answer_is_read(void **state)
{
    (void)state;
    struct pdb_profile profile = profile_of(
        json_of("{'id':3,'result':{'profile':{'nodes':[{'id':1,'callFrame':{'functionName':'a'}}],"
                "'samples':[1,1],'timeDeltas':[1,2]}}}"));
    assert_string_equal(stacks_text(&profile), "a 2 3000\n");
    /* Coverage reports have the same keys. */
    refusal_of(json_of("{'result':[{'functions':[{'functionName':'a'}]}]}"), PDB_NOT_PROFILE);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(the_inspectors_whole_answer_is_read),
        TEST(samples_and_their_time),
        TEST(hit_counts_serve_without_samples),
        TEST(nodes_may_name_their_parent),
        TEST(the_old_form),
        TEST(anonymous_functions_are_told_apart),
        TEST(bad_files_name_the_place),
        TEST(limits_hold),
        TEST(position_ticks_share_a_node_among_its_lines),
        TEST(a_deep_recursion_takes_linear_room),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
