/* Properties of the printer and the parser together, on seeded random input. */
#include "grammar/print.h"
#include "db/text/utf8.h"
#include "grammar/editing/cursor.h"
#include "tests/support/unit.h"

static uint64_t seed;

#define BELOW(bound) random_below(&seed, bound)
#define PICK(array) (array)[BELOW(PDB_COUNT(array))]

/* Never empty, and dense in what needs escaping. */
static struct pdb_str awkward_text(void)
{
    static const char *const pieces[] = {
        "a",    "n",      "x1b", "x41", "\\", "\\", "\"", "'", "|",    "*",        "?",
        "-",    " ",      "\n",  "\t",  "#",  "$v", "}",  ",", "\xff", "\xc3\xa9", "\xe2\x80\xae",
        "diff", "second", "by",  "1",   "."};
    struct pdb_buf buf = {.arena = arena};
    for (size_t count = 1 + BELOW(4); count > 0; count--) {
        if (BELOW(30))
            pdb_buf_text(&buf, PICK(pieces));
        else
            pdb_buf_char(&buf, '\0');
    }
    return pdb_buf_view(&buf);
}

static struct pdb_pattern random_pattern(void)
{
    if (BELOW(3))
        return (struct pdb_pattern){BELOW(8) ? awkward_text() : PDB_STR("")};
    struct pdb_str plain = awkward_text();
    struct pdb_buf glob = {.arena = arena};
    size_t wild = BELOW(plain.len + 1);
    for (size_t i = 0; i <= plain.len; i++) {
        if (i == wild)
            pdb_buf_text(&glob, BELOW(2) ? "*" : "?");
        if (i < plain.len && plain.ptr[i] && strchr("\\*?", plain.ptr[i]))
            pdb_buf_char(&glob, '\\');
        if (i < plain.len)
            pdb_buf_char(&glob, plain.ptr[i]);
    }
    return (struct pdb_pattern){pdb_buf_view(&glob), true};
}

static int64_t random_time(void)
{
    return (int64_t)(BELOW(INT64_MAX) / 2) - INT64_MAX / 4;
}

static struct pdb_matcher random_matcher(void)
{
    static const char *const regexes[] = {"a|b", "\\.\\d+", "\"'", "\\\\n", "\\n", "\\x1b\\x2e"};
    struct pdb_matcher matcher = {awkward_text(), (enum pdb_match_op)BELOW(6)};
    matcher.negated = matcher.op <= PDB_MATCH_REGEX && BELOW(2);
    size_t items = matcher.op == PDB_MATCH_ANY ? 1 + BELOW(3) : 1;
    if (matcher.op == PDB_MATCH_REGEX) {
        matcher.text = pdb_str_of(PICK(regexes));
    } else if (!BELOW(6)) {
        matcher.label = PDB_STR("timestamp");
        while (items--)
            PDB_PUSH(arena, matcher.times, random_time());
    } else if (matcher.op == PDB_MATCH_ANY) {
        while (items--)
            PDB_PUSH(arena, matcher.patterns, random_pattern());
    } else if (BELOW(2)) {
        matcher.text = awkward_text();
    } else {
        matcher.numeric = true;
        matcher.number = (double)random_time() / (double)(1 + BELOW(INT64_MAX));
    }
    return matcher;
}

static struct pdb_selector random_selector(void)
{
    static const char *const types[] = {"", "cpu", "mutex:delay", "top"};
    struct pdb_selector selector = {pdb_str_of(PICK(types))};
    if (!selector.type.len && BELOW(2))
        selector.path = pdb_format(arena, "f%s", awkward_text().ptr);
    for (size_t count = BELOW(4); count > 0; count--)
        PDB_PUSH(arena, selector.matchers, random_matcher());
    if (BELOW(2)) {
        selector.ranged = true;
        selector.from = random_time();
        selector.to = selector.from + 1 + (int64_t)BELOW(PDB_DAY);
    }
    return selector;
}

static struct pdb_settings random_settings(bool diff)
{
    struct pdb_settings settings = {BELOW(2), (enum pdb_frames)BELOW(4), BELOW(3)};
    settings.each = BELOW(2) ? awkward_text() : PDB_STR("");
    if (!diff)
        return settings;
    settings.only = (enum pdb_only)BELOW(4);
    settings.scale = (enum pdb_scale)BELOW(7);
    settings.scale_label = settings.scale == PDB_SCALE_PER_LABEL ? awkward_text() : PDB_STR("");
    settings.scale_number =
        settings.scale == PDB_SCALE_NUMBER ? 7e3 / (double)(1 + BELOW(1 << 30)) : 0;
    settings.within = BELOW(2) ? awkward_text() : PDB_STR("");
    settings.has_floor = BELOW(2);
    settings.floor_percent = settings.has_floor ? (double)BELOW(301) / 3 : 0;
    settings.has_detectable = BELOW(2);
    settings.detectable_percent = settings.has_detectable ? (double)BELOW(301) / 3 : 0;
    settings.force = BELOW(2);
    return settings;
}

static struct pdb_view random_view(void)
{
    struct pdb_view view = {(enum pdb_view_kind)BELOW(PDB_VIEW_VALUES + 1)};
    enum pdb_view_kind kind = view.kind;
    if (kind == PDB_VIEW_TOP || kind == PDB_VIEW_TREE || kind == PDB_VIEW_CHANGES ||
        kind == PDB_VIEW_PROFILES)
        view.limit = BELOW(3);
    view.by_total = kind == PDB_VIEW_TOP && BELOW(2);
    if (kind == PDB_VIEW_CALLERS || kind == PDB_VIEW_CALLEES || kind == PDB_VIEW_LINES)
        view.pattern = awkward_text();
    if (kind == PDB_VIEW_SUM || kind == PDB_VIEW_VALUES || (kind == PDB_VIEW_SERIES && BELOW(2)))
        PDB_PUSH(arena, view.labels, awkward_text());
    if (kind == PDB_VIEW_SUM && BELOW(2))
        PDB_PUSH(arena, view.labels, PDB_STR("z"));
    view.step = kind == PDB_VIEW_SERIES && BELOW(2) ? (int64_t)BELOW(9 * PDB_DAY) : 0;
    return view;
}

static struct pdb_statement random_statement(void)
{
    struct pdb_statement statement = {.view = random_view()};
    statement.diff = statement.view.kind != PDB_VIEW_CHANGES && BELOW(2);
    statement.settings = random_settings(statement.diff);
    for (size_t side = 0; side <= statement.diff; side++)
        statement.sides[side] = random_selector();
    for (size_t count = BELOW(3); count > 0; count--) {
        struct pdb_stage stage = {(enum pdb_stage_kind)BELOW(PDB_STAGE_RENAME + 1)};
        stage.pattern = stage.kind != PDB_STAGE_INVERT ? awkward_text() : PDB_STR("");
        stage.replacement = stage.kind == PDB_STAGE_RENAME ? awkward_text() : PDB_STR("");
        PDB_PUSH(arena, statement.stages, stage);
    }
    return statement;
}

#define SAME(field) (a->field == b->field)
#define SAME_TEXT(field) pdb_str_equal(a->field, b->field)

static bool same_matcher(const struct pdb_matcher *a, const struct pdb_matcher *b)
{
    bool same = SAME_TEXT(label) && SAME(op) && SAME(negated) && SAME(times.count);
    for (size_t i = 0; same && i < a->times.count; i++)
        same = SAME(times.at[i]);
    if (a->times.count)
        return same;
    same = same && SAME(numeric) && SAME(number) && (a->numeric || SAME_TEXT(text)) &&
           SAME(patterns.count);
    for (size_t i = 0; same && i < a->patterns.count; i++)
        same = SAME_TEXT(patterns.at[i].text) && SAME(patterns.at[i].glob);
    return same;
}

static bool same_selector(const struct pdb_selector *a, const struct pdb_selector *b)
{
    bool same = SAME_TEXT(type) && SAME_TEXT(path) && SAME(ranged) && SAME(from) && SAME(to) &&
                SAME(matchers.count);
    for (size_t i = 0; same && i < a->matchers.count; i++)
        same = same_matcher(&a->matchers.at[i], &b->matchers.at[i]);
    return same;
}

static bool same_settings(const struct pdb_settings *a, const struct pdb_settings *b)
{
    return SAME(raw_names) && SAME(frames) && SAME(sample) && SAME_TEXT(each) && SAME(only) &&
           SAME(scale) && SAME_TEXT(scale_label) && SAME(scale_number) && SAME_TEXT(within) &&
           SAME(has_floor) && SAME(floor_percent) && SAME(has_detectable) &&
           SAME(detectable_percent) && SAME(force);
}

static bool same_statement(const struct pdb_statement *a, const struct pdb_statement *b)
{
    bool same = SAME(diff) && same_selector(&a->sides[0], &b->sides[0]) &&
                same_selector(&a->sides[1], &b->sides[1]) &&
                same_settings(&a->settings, &b->settings) && SAME(stages.count) &&
                SAME(view.kind) && SAME(view.limit) && SAME(view.by_total) &&
                SAME_TEXT(view.pattern) && SAME(view.step) && SAME(view.labels.count);
    for (size_t i = 0; same && i < a->stages.count; i++)
        same = SAME(stages.at[i].kind) && SAME_TEXT(stages.at[i].pattern) &&
               SAME_TEXT(stages.at[i].replacement);
    for (size_t i = 0; same && i < a->view.labels.count; i++)
        same = SAME_TEXT(view.labels.at[i]);
    return same;
}

static void printed_text_parses_to_the_same_tree(void **state)
{
    (void)state;
    struct pdb_scope scope = {.arena = arena};
    for (uint64_t round = 1; round <= 3000; round++) {
        seed = round;
        struct pdb_statement statement = random_statement();
        struct pdb_source source = {.text = pdb_statement_text(arena, &statement)};
        struct pdb_script script;
        assert_int_equal(pdb_printable(arena, source.text).len, source.text.len);
        if (pdb_parse_script(arena, &scope, &source, &script, &error) != PDB_OK)
            fail_msg("%s", pdb_error_text(arena, &error, &source, 1).ptr);
        if (script.count != 1 || !same_statement(&statement, &script.at[0]))
            fail_msg("%s\nread back as\n%s", source.text.ptr,
                     pdb_statement_text(arena, script.at).ptr);
    }
}

static struct pdb_str damaged(struct pdb_str text)
{
    static const char *const pieces[] = {
        "{",    "}", "[",  "]",         "|",        ",",  "=", ";", "\n", "\"",
        " vs ", ">", "..", " let a = ", " offset ", "$v", "#", " ", "",   "=~"};
    struct pdb_buf buf = {.arena = arena};
    size_t from = BELOW(text.len + 1), skipped = BELOW(6);
    pdb_buf_str(&buf, pdb_str_slice(text, 0, from));
    pdb_buf_text(&buf, PICK(pieces));
    pdb_buf_str(&buf, pdb_str_slice(text, PDB_MIN(from + skipped, text.len), text.len));
    return pdb_buf_view(&buf);
}

/* Under a sanitizer this also finds reads out of bounds. */
static void damaged_text_gets_a_placed_error(void **state)
{
    (void)state;
    size_t errors = 0;
    for (uint64_t round = 1; round <= 3000; round++) {
        seed = round;
        struct pdb_scope scope = {.arena = arena};
        struct pdb_statement statement = random_statement();
        struct pdb_source source = {.text =
                                        damaged(damaged(pdb_statement_text(arena, &statement)))};
        struct pdb_script script;
        struct pdb_str typed = pdb_str_slice(source.text, 0, BELOW(source.text.len + 1));
        assert_true(pdb_cursor_after(arena, &scope, typed).from <= typed.len);
        if (pdb_parse_script(arena, &scope, &source, &script, &error) == PDB_OK)
            continue;
        errors++;
        assert_non_null(pdb_error_position(&error, &source, 1).source);
        assert_true(error.message[0] != ',');
        assert_non_null(strchr(strrchr(pdb_error_text(arena, &error, &source, 1).ptr, '\n'), '^'));
    }
    assert_in_range(errors, 1000, 2999);
}

static void writes_an_odd_type_as_a_matcher(void **state)
{
    (void)state;
    struct pdb_selector odd = {.type = PDB_STR("cpu-clock:u")};
    struct pdb_selector of_file = {.type = PDB_STR("cpu"), .path = PDB_STR("a.pprof")};
    assert_str(pdb_selector_text(arena, &odd), "{event_type=\"cpu-clock:u\"}");
    assert_str(pdb_selector_text(arena, &of_file), "\"a.pprof\"{event_type=\"cpu\"}");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(printed_text_parses_to_the_same_tree),
        TEST(damaged_text_gets_a_placed_error),
        TEST(writes_an_odd_type_as_a_matcher),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
