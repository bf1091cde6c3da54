/* Statements are checked through their printed form, which has everything resolved. */
#include "grammar/parse.h"
#include "grammar/print.h"
#include "grammar/verbs.h"
#include "tests/support/unit.h"

#define NOW (INT64_C(1767355200) * PDB_SECOND) /* 2026-01-02T12:00:00Z */

static struct pdb_scope new_scope(void)
{
    return (struct pdb_scope){.arena = arena, .now = NOW};
}

/* The statements, one a line; or the first line of the error. */
static const char *outcome_in(struct pdb_scope *scope, struct pdb_str text)
{
    struct pdb_source source = {.text = text};
    struct pdb_script script;
    struct pdb_buf buf = {.arena = arena};
    if (pdb_parse_script(arena, scope, &source, &script, &error) != PDB_OK) {
        struct pdb_str rest = pdb_error_text(arena, &error, &source, 1), line;
        assert_int_equal(error.status, PDB_BAD_QUERY);
        pdb_str_next(&rest, '\n', &line);
        return pdb_str_copy(arena, line).ptr;
    }
    for (size_t i = 0; i < script.count; i++) {
        pdb_buf_printf(&buf, "%s%s", i ? "\n" : "", pdb_statement_text(arena, &script.at[i]).ptr);
        if (script.at[i].redirect.len)
            pdb_buf_printf(&buf, " > %.*s", PDB_FMT(script.at[i].redirect));
    }
    return pdb_buf_view(&buf).ptr;
}

static const char *outcome(const char *text)
{
    struct pdb_scope scope = new_scope();
    return outcome_in(&scope, pdb_str_of(text));
}

#define assert_reads(text, expected) assert_string_equal(outcome(text), expected)
#define assert_kept(text) assert_reads(text, text)

static struct pdb_matcher matcher_of(const char *text)
{
    struct pdb_scope scope = new_scope();
    struct pdb_source source = {.text = pdb_format(arena, "{%s}", text)};
    struct pdb_selector selector;
    assert_ok(pdb_parse_selector(arena, &scope, &source, &selector, &error));
    assert_int_equal(selector.matchers.count, 1);
    return selector.matchers.at[0];
}

/* Literals as <text>, and globs as (text). */
static const char *patterns_of(const char *text)
{
    struct pdb_matcher matcher = matcher_of(text);
    struct pdb_buf buf = {.arena = arena};
    for (size_t i = 0; i < matcher.patterns.count; i++)
        pdb_buf_printf(&buf, matcher.patterns.at[i].glob ? "(%.*s)" : "<%.*s>",
                       PDB_FMT(matcher.patterns.at[i].text));
    return buf.ptr;
}

static void reads_selectors(void **state)
{
    (void)state;
    assert_kept("cpu");
    assert_kept("{}");
    assert_kept("mutex:delay{a=\"x\", b!=\"y|z\", c=~\"(a|b)c\", d!~\"x\\.y\"}");
    assert_kept("\"old.pprof\"{a<\"1.9\", b<=2, c>4k, d>=5m30s}");
    assert_kept("{\"odd name\"=\"x\", a==\"x|y\", b!==\"-\", c=\"*\", d=\"\"}");
    assert_reads("cpu{ version=1.4.2 ,pod=pod-1, colour=#fff, }",
                 "cpu{version=\"1.4.2\", pod=\"pod-1\", colour=\"#fff\"}");
    assert_reads("{'a'='say \"hi\"', k8s.io/app-name=x}",
                 "{a=\"say \\\"hi\\\"\", \"k8s.io/app-name\"=\"x\"}");
    assert_reads("{service_name=shop} | sum by service_name",
                 "{service=\"shop\"} | sum by service");
}

static void reads_lists_and_globs(void **state)
{
    (void)state;
    assert_string_equal(patterns_of("a=\"x|y*|-|*|\""), "<x>(y*)<>(?*)<>");
    assert_string_equal(patterns_of("a=x|p?d"), "<x>(p?d)");
    assert_string_equal(patterns_of("a=-"), "<>");
    assert_string_equal(patterns_of("a=\"x\\*\\|y|\\-\""), "<x*|y><->");
    assert_string_equal(patterns_of("a=\"\\**\\d\""), "(\\**\\\\d)");
    assert_string_equal(patterns_of("a=\"\\\\*\""), "(\\\\*)");
    assert_string_equal(patterns_of("a==\"x|*\\n\""), "<x|*\\n>");
    assert_string_equal(patterns_of("a==-"), "<->");
    assert_string_equal(patterns_of("a=\"\\n\\t\\d\\x1b\\x41\\\\\""), "<\n\\t\\d\x1b\\x41\\>");
}

static void orders_by_number_only_against_a_bare_one(void **state)
{
    (void)state;
    const struct {
        const char *text;
        double number;
    } numbers[] = {{"a>10", 10},     {"a>-1.5e2", -150}, {"a>1.1k", 1100}, {"a>1.5M", 1.5e6},
                   {"a>2E", 2e18},   {"a>2E1", 20},      {"a>4KiB", 4096}, {"a>4kB", 4000},
                   {"a>500ms", 5e8}, {"a>5m", 3e11},     {"a>1w", 6048e11}};
    for (size_t i = 0; i < PDB_COUNT(numbers); i++) {
        assert_true(matcher_of(numbers[i].text).numeric);
        assert_true(matcher_of(numbers[i].text).number == numbers[i].number);
    }
    const char *texts[] = {"a>\"10\"", "a>1.4.2", "a>inf", "a>0x10", "a>1e999", "a>4kx", "a=4k"};
    for (size_t i = 0; i < PDB_COUNT(texts); i++)
        assert_false(matcher_of(texts[i]).numeric);
}

static void pins_times(void **state)
{
    (void)state;
    assert_reads("cpu[15m]", "cpu[2026-01-02T11:45:00Z .. 2026-01-02T12:00:00Z]");
    assert_reads("cpu[1h] offset 1d", "cpu[2026-01-01T11:00:00Z .. 2026-01-01T12:00:00Z]");
    assert_reads("cpu[2026-01-01..now - 1.5h]",
                 "cpu[2026-01-01T00:00:00Z .. 2026-01-02T10:30:00Z]");
    assert_reads("cpu[\"2026-01-02 07:31\" .. 1767355200.5]",
                 "cpu[2026-01-02T07:31:00Z .. 2026-01-02T12:00:00.500Z]");
    assert_reads("{timestamp>=now-1d, timestamp!=\"07:31|zero\"}",
                 "{timestamp>=\"2026-01-01T12:00:00Z\", "
                 "timestamp!=\"2026-01-02T07:31:00Z|1970-01-01T00:00:00Z\"}");
}

static void auto_selects(void **state)
{
    (void)state;
    assert_reads("diff cpu", "diff cpu[2026-01-02T10:45:00Z .. 2026-01-02T11:00:00Z] vs "
                             "cpu[2026-01-02T11:45:00Z .. 2026-01-02T12:00:00Z]");
    assert_reads("diff cpu[5m] offset 1d",
                 "diff cpu[2026-01-01T10:55:00Z .. 2026-01-01T11:00:00Z] vs "
                 "cpu[2026-01-01T11:55:00Z .. 2026-01-01T12:00:00Z]");
}

static void narrows_names(void **state)
{
    (void)state;
    assert_reads("let s = cpu{a=1}; diff s{b=2} vs s{c=3}; s",
                 "diff cpu{a=\"1\", b=\"2\"} vs cpu{a=\"1\", c=\"3\"}\ncpu{a=\"1\"}");
    assert_reads("let cpu = cpu{a=1}; let cpu = cpu{b=2}; cpu", "cpu{a=\"1\", b=\"2\"}");
    assert_reads("let y = cpu[1h] offset 1d; y[5m] offset 1h; y offset 1h",
                 "cpu[2026-01-01T10:55:00Z .. 2026-01-01T11:00:00Z]\n"
                 "cpu[2026-01-01T10:00:00Z .. 2026-01-01T11:00:00Z]");

    struct pdb_scope scope = new_scope();
    outcome_in(&scope, PDB_STR("let good = cpu"));
    outcome_in(&scope, PDB_STR("let bad = cpu; let good = heap; cpu |"));
    assert_string_equal(outcome_in(&scope, PDB_STR("good; bad")), "cpu\nbad");
}

static void binds_parameters_as_values(void **state)
{
    (void)state;
    const char *bound[][2] = {{"v", "x\"} | top"}, {"star", "*"},    {"n", "5"},
                              {"d", "1h"},         {"file", "a.pb"}, {"view", "top"}};
    struct pdb_scope scope = new_scope();
    for (size_t i = 0; i < PDB_COUNT(bound); i++)
        assert_ok(pdb_scope_bind(&scope, pdb_str_of(bound[i][0]), pdb_str_of(bound[i][1]), &error));
    assert_string_equal(
        outcome_in(&scope,
                   PDB_STR("$file{a=$v, b=$star, c>$n, d=\"$n\"}[$d] | focus $v | top $n > $file")),
        "\"a.pb\"{a==\"x\\\"} | top\", b==\"*\", c>5, d=\"$n\"}[2026-01-02T11:00:00Z .. "
        "2026-01-02T12:00:00Z] | focus \"x\\\"} | top\" | top 5 > a.pb");
    assert_string_equal(outcome_in(&scope, PDB_STR("cpu | $view")),
                        "1:7: expected a stage or a view, found '$view'");
    assert_string_equal(outcome_in(&scope, PDB_STR("cpu{a=$stra}")),
                        "1:7: $stra has no value; did you mean $star?");
    assert_int_equal(pdb_scope_bind(&scope, PDB_STR("a-b"), PDB_STR(""), &error), PDB_BAD_QUERY);
}

static void reads_stages(void **state)
{
    (void)state;
    assert_kept("cpu | hide \"a\\.b\" | invert | rename \"(x)\" to \"$1\" | top 5 by total");
    assert_kept("diff a vs b | names raw | frames line | sample 3 | each pod | only shrank | "
                "scale per \"second\" | within endpoint | floor 0.25% | force | series 1h30m by a");
    assert_kept("cpu | floor 1% | changes 3");
    assert_reads("cpu | focus main.(*Cart).Price|top by self",
                 "cpu | focus \"main.(*Cart).Price\" | top");
    assert_reads("diff a vs b | scale 2 | tree | scale per second | names raw | names clean",
                 "diff a vs b | scale per second | tree");
    for (const struct pdb_verb *verb = pdb_verbs; verb->name; verb++) {
        const char *source = verb->use == PDB_FOR_ONE_SET ? "a" : "diff a vs b";
        const char *text = pdb_format(arena, "%s | %s", source, verb->example).ptr;
        assert_kept(text);
    }
}

static void joins_lines(void **state)
{
    (void)state;
    assert_reads("\xef\xbb\xbf# note\r\n\r\na;; b # note\nc\n", "a\nb\nc");
    assert_reads("a{\nx=1, # note\ny=\n2\n}\nb", "a{x=\"1\", y=\"2\"}\nb");
    assert_reads("diff a\n\n # note\n vs b\n | invert |\n\n sum by x,\n y\n > 'f'\nvsync",
                 "diff a vs b | invert | sum by x, y > f\nvsync");
    assert_reads("let s =\n a\ndiff s vs\n b", "diff a vs b");

    const char *unfinished[] = {"a{",     "a[1h\n", "a |", "diff a vs # note\n", "a | sum by x,",
                                "let a ="};
    const char *finished[] = {"", "a{}", "a | top", "a{b=\"", "a | focus \"{\"", "a # {"};
    for (size_t i = 0; i < PDB_COUNT(finished); i++) {
        assert_true(pdb_is_unfinished(arena, pdb_str_of(unfinished[i])));
        assert_false(pdb_is_unfinished(arena, pdb_str_of(finished[i])));
    }
}

static void check_word_as_label(const char *word, const char *printed)
{
    assert_reads(pdb_format(arena, "{%s=%s}", word, word).ptr,
                 pdb_format(arena, "{%s=\"%s\"}", printed, word).ptr);
    assert_kept(pdb_format(arena, "a | each %s | sum by %s, z", printed, printed).ptr);
    assert_kept(pdb_format(arena, "a | series by %s", printed).ptr);
}

static void takes_every_keyword_as_a_label(void **state)
{
    (void)state;
    const char *reserved[] = {"let", "diff", "vs", "offset"};
    const char *others[] = {"by", "to", "per", "self", "total", "now", "second", "raw", "auto"};
    for (size_t i = 0; i < PDB_COUNT(reserved); i++)
        check_word_as_label(reserved[i], pdb_format(arena, "\"%s\"", reserved[i]).ptr);
    for (size_t i = 0; i < PDB_COUNT(others); i++)
        check_word_as_label(others[i], others[i]);
    for (const struct pdb_verb *verb = pdb_verbs; verb->name; verb++) {
        check_word_as_label(verb->name, verb->name);
        assert_reads(pdb_format(arena, "let %s = a; %s", verb->name, verb->name).ptr, "a");
    }
}

static void says_what_was_expected(void **state)
{
    (void)state;
    const char *cases[][2] = {
        {"cpu{", "1:5: expected a label name or '}', found the end of the query"},
        {"cpu{a}", "1:6: expected an operator (= != == !== =~ !~ < <= > >=), found '}'"},
        {"cpu{a=}", "1:7: expected a value, found '}'"},
        {"cpu{a=>5}", "1:7: expected a value, found '>'"},
        {"cpu{a=1 b=2}", "1:9: expected ',' or '}', found 'b'"},
        {"cpu{a=\"x}", "1:7: this string has no closing \""},
        {"cpu | focus 'x\ncpu", "1:13: this string has no closing '"},
        {"cpu[1h | top", "1:8: expected '..' or ']', found '|'"},
        {"a\ndiff\nb", "2:5: expected a selector, found the end of the line"},
        {"| top", "1:1: expected a selector, 'diff' or 'let', found '|'"},
        {"a{} vs b", "1:5: expected '[', 'offset', '|', '>' or the end of the statement, found "
                     "'vs'; a comparison starts with 'diff'"},
        {"a[1h] top", "1:7: expected 'offset', '|', '>' or the end of the statement, found 'top'; "
                      "put '|' before it"},
        {"dif a vs b", "1:5: expected '{', '[', 'offset', '|', '>' or the end of the statement, "
                       "found 'a'; did you mean 'diff'?"},
        {"let vs = a", "1:5: expected a name, found 'vs'; that word is reserved"},
        {"a > out.svg", "1:5: expected a file name in quotes, found 'out.svg'"},
        {"a | tpo", "1:5: no stage or view is called 'tpo'; did you mean 'top'?"},
        {"a | top by", "1:11: expected 'self' or 'total', found the end of the query; the form is "
                       "top [N] [by self|total]"},
        {"a | names rae", "1:11: expected 'clean' or 'raw', found 'rae'; did you mean 'raw'?"},
        {"a | values offset", "1:12: expected a label name, found 'offset'; that word is reserved, "
                              "so put it in quotes"},
        {"a | sum by (x)",
         "1:12: expected a label name, found '(x)'; the form is sum by LABEL, ..."},
        {"a | invert top", "1:12: expected the end of the stage, found 'top'; put '|' before it"},
    };
    for (size_t i = 0; i < PDB_COUNT(cases); i++)
        assert_reads(cases[i][0], cases[i][1]);
    struct pdb_scope scope = new_scope();
    assert_string_equal(outcome_in(&scope, PDB_STR("a |\0top")),
                        "1:4: this is a NUL byte; if the text is UTF-16, save it as UTF-8");
}

static void refuses_what_has_no_meaning(void **state)
{
    (void)state;
    const char *cases[][2] = {
        {"a offset 1d", "1:10: 'offset' needs a range to move, as in [15m] offset 1d"},
        {"a[now-1h]", "1:3: a range of times needs both ends: [now-1h .. now]"},
        {"a[15]", "1:3: '15' is not a duration"},
        {"a[now .. now-1s]", "1:10: the range is empty"},
        {"a[0s]", "1:3: the range is empty"},
        {"let b = a[15000w]; b offset 15000w", "1:29: the range would start before the year 1678"},
        {"{a=~\"(\"}", "1:5: bad regular expression \"(\""},
        {"{timestamp=~\"2026.*\"}", "1:11: timestamp takes no regular expression"},
        {"{timestamp>soon}", "1:12: 'soon' is not a time"},
        {"{\"\"=x}", "1:2: a label name cannot be empty"},
        {"\"\"", "1:1: a file name cannot be empty"},
        {"a | top 0", "1:9: '0' is not a whole number from 1"},
        {"a | top 1.5", "1:9: '1.5' is not a whole number"},
        {"a | top 99999999999999999999", "1:9: '99999999999999999999' is not a whole number"},
        {"a | series 0s", "1:12: a step cannot be 0"},
        {"a | sum by x, x", "1:15: 'x' is listed twice"},
        {"a | top | tree", "1:11: a statement has one view, and this one already has 'top'"},
        {"a | top | invert", "1:11: 'invert' must come before the view, 'top'"},
        {"a | only grew", "1:5: 'only' needs two sets to compare"},
        {"a | floor 1%", "1:5: 'floor' needs two sets to compare"},
        {"diff a | changes", "1:10: 'changes' looks within one set"},
        {"diff a | floor 101%", "1:16: '101%' is not a percentage"},
        {"diff a | scale -1", "1:16: '-1' is not a number above 0"},
    };
    for (size_t i = 0; i < PDB_COUNT(cases); i++)
        if (!pdb_str_starts(pdb_str_of(outcome(cases[i][0])), cases[i][1]))
            fail_msg("%s gave %s", cases[i][0], outcome(cases[i][0]));
    assert_kept("a | focus \"(\"");
}

static const char *repeated(const char *start, const char *part, size_t times, const char *end)
{
    struct pdb_buf buf = {.arena = arena};
    pdb_buf_text(&buf, start);
    while (times--)
        pdb_buf_text(&buf, part);
    pdb_buf_text(&buf, end);
    return buf.ptr;
}

static void keeps_to_its_limits(void **state)
{
    (void)state;
    const struct {
        const char *start, *part, *end;
        size_t most;
    } limits[] = {{"", " ", "", PDB_MAX_SCRIPT_BYTES},
                  {"", "a;", "", PDB_MAX_STATEMENTS},
                  {"let s = {a=1}; s{", "a=1,", "}", PDB_MAX_MATCHERS - 1},
                  {"{a=x", "|x", "}", PDB_MAX_LIST_ITEMS - 1},
                  {"a", "|invert", "", PDB_MAX_STAGES}};
    for (size_t i = 0; i < PDB_COUNT(limits); i++) {
        for (size_t over = 0; over < 2; over++) {
            error.status = PDB_OK;
            outcome(
                repeated(limits[i].start, limits[i].part, limits[i].most + over, limits[i].end));
            assert_int_equal(error.status, over ? PDB_BAD_QUERY : PDB_OK);
        }
    }
}

static const char *error_for(const char *text)
{
    outcome(text);
    return pdb_error_text(arena, &error, &(struct pdb_source){"f", pdb_str_of(text)}, 1).ptr;
}

static void draws_the_caret(void **state)
{
    (void)state;
    assert_string_equal(error_for("a\n\t{x=\"\xe6\x97\xa5\x1b\"} | tpo 5\nb"),
                        "f:2:13: no stage or view is called 'tpo'; did you mean 'top'?\n"
                        "   {x=\"\xe6\x97\xa5\\x1b\"} | tpo 5\n"
                        "                  ^~~");
    const char *shown = error_for(repeated(repeated("a", " ", 500, "| ?"), " x", 500, ""));
    const char *excerpt = strchr(shown, '\n'), *caret = strrchr(shown, '\n');
    assert_true(strlen(shown) < 300);
    assert_int_equal(strchr(excerpt, '?') - excerpt, strchr(caret, '^') - caret);
}

static void parses_arguments_apart(void **state)
{
    (void)state;
    struct pdb_scope scope = new_scope();
    struct pdb_statement statement = {.diff = true};
    struct pdb_source sources[3] = {{"BASE", PDB_STR("a")}};
    sources[1] = pdb_source_after(&sources[0], "NEW", PDB_STR("b{x=1}"));
    for (size_t side = 0; side < PDB_SIDES; side++)
        assert_ok(
            pdb_parse_selector(arena, &scope, &sources[side], &statement.sides[side], &error));
    const char *steps[] = {"", "top 5", "| hide x\n| tree;", "> 'f'"};
    for (size_t i = 0; i < PDB_COUNT(steps); i++)
        assert_ok(pdb_parse_stages(
            arena, &scope, &(struct pdb_source){.text = pdb_str_of(steps[i])}, &statement, &error));
    assert_str(pdb_statement_text(arena, &statement), "diff a vs b{x=\"1\"} | hide \"x\" | tree");

    sources[2] = pdb_source_after(&sources[1], "STAGES", PDB_STR("top; c"));
    assert_int_equal(pdb_parse_stages(arena, &scope, &sources[2], &statement, &error),
                     PDB_BAD_QUERY);
    assert_str(pdb_error_text(arena, &error, sources, 3),
               "STAGES:1:6: a second statement cannot go here\n  top; c\n       ^");
    pdb_error_place(&error, statement.sides[PDB_NEW].matchers.at[0].span.offset, 3);
    assert_ptr_equal(pdb_error_position(&error, sources, 3).source, &sources[1]);
    assert_int_equal(pdb_error_position(&error, sources, 3).column, 3);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(reads_selectors),
        TEST(reads_lists_and_globs),
        TEST(orders_by_number_only_against_a_bare_one),
        TEST(pins_times),
        TEST(auto_selects),
        TEST(narrows_names),
        TEST(binds_parameters_as_values),
        TEST(reads_stages),
        TEST(joins_lines),
        TEST(takes_every_keyword_as_a_label),
        TEST(says_what_was_expected),
        TEST(refuses_what_has_no_meaning),
        TEST(keeps_to_its_limits),
        TEST(draws_the_caret),
        TEST(parses_arguments_apart),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
