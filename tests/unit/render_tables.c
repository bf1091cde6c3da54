/* The formats that show any view: text, JSON, CSV and Markdown. */
#include "db/text/utf8.h"
#include "query/render/data/json.h"
#include "tests/support/results.h"

static struct pdb_result top(void)
{
    return result_of(PDB_VIEW_TOP, "name,self,total,self_percent,total_percent\n"
                                   "slow,1036,15880,6.5,100\n"
                                   "日本,4,4,0.025,0.025");
}

static struct pdb_result diff(void)
{
    return result_of(PDB_VIEW_TOP, "name,baseline_self,new_self,baseline_percent,new_percent,delta,"
                                   "relative,low,high,q,change\n"
                                   "slow,1036,2216,6.5,13.1,1180,1.138996,1000,1360,0.001,grew\n"
                                   "fast,50,0,0.3,0,-50,-1,-60,-40,0.001,gone\n"
                                   "rest,400,390,2.5,2.3,-10,-0.025,,,,none");
}

static void formats_are_found_by_name_and_extension(void **state)
{
    (void)state;
    assert_string_equal(pdb_renderer_for_path(PDB_STR("a/b.pb.gz"))->name, "pprof");
    assert_string_equal(pdb_renderer_for_path(PDB_STR("REPORT.MD"))->name, "markdown");
    assert_null(pdb_renderer_for_path(PDB_STR("svg")));
    assert_null(pdb_renderer_named(PDB_STR("xml")));
}

static void text_aligns_one_set(void **state)
{
    (void)state;
    struct pdb_result result = top();
    result.rows_cut = 1200;
    PDB_PUSH(arena, result.steps, (struct pdb_step){"merge", 1250000, PDB_STR("10 profiles")});
    assert_str(render("text", &result),
               "cpu{v=\"1\"}: 10 profiles, 15,880 ms of cpu, 1970-01-01 00:00:00 to 01:00:00 UTC\n"
               "\n"
               "    self  self%      total  total%  name\n"
               "1,036 ms   6.5%  15,880 ms  100.0%  slow\n"
               "    4 ms  <0.1%       4 ms   <0.1%  日本\n"
               "1,200 more rows; `top N` shows more.\n"
               "\n"
               "merge      1.25 ms  10 profiles\n");
}

static void text_leads_with_the_verdict(void **state)
{
    (void)state;
    struct pdb_result result = diff();
    struct pdb_str text = render("text", &result);
    assert_true(pdb_str_starts(
        text,
        "Regressed: slow grew.\n"
        "Overall: 15,880 ms -> 16,924 ms, +6.6% per profile (95% interval -5.0% to +18.0%).\n"
        "baseline  cpu{v=\"1\"}: 10 profiles, 15,880 ms of cpu, 1970-01-01 00:00:00 to 01:00:00 "
        "UTC\n"
        "new       cpu{v=\"2\"}: 10 profiles, 16,924 ms of cpu, 1970-01-01 00:00:00 to 01:00:00 UTC"
        "; compared as recorded\n"
        "Caution: It moved. Add `| within endpoint`.\n\n"
        "base self  new self      delta  relative      95% interval  change  name\n"
        " 1,036 ms  2,216 ms  +1,180 ms   +113.9%  +1,000 to +1,360  grew    slow\n"
        "    50 ms      0 ms     -50 ms   -100.0%        -60 to -40  gone    fast\n"
        "   400 ms    390 ms     -10 ms     -2.5%                 -          rest\n"));
    assert_lacks(text, "\033");
}

static void text_colours_only_real_changes(void **state)
{
    (void)state;
    struct pdb_result result = diff();
    struct pdb_str text = render_with("text", &result, (struct pdb_render_options){.colour = true});
    assert_holds(text, "\033[31mslow\033[0m\n");
    assert_holds(text, "\033[94mfast\033[0m\n");
    assert_holds(text, " rest\n");
    text =
        render_with("text", &result, (struct pdb_render_options){true, 0, true, PDB_PALETTE_GREEN});
    assert_holds(text, "\033[32mrest\033[0m\n");
}

static void text_fits_the_terminal_only_if_there_is_one(void **state)
{
    (void)state;
    const char *name =
        "example.com/very/long/path/of/a/package/名前名前名前名前/inner.(*Cart).Price";
    struct pdb_result result = diff();
    set_text(&result, "name", 0, pdb_str_of(name));
    assert_holds(render("text", &result), name);
    for (size_t width = 1; width < 170; width++) {
        struct pdb_str rest = render_with("text", &result,
                                          (struct pdb_render_options){.width = width}),
                       line;
        assert_holds(rest, ").Price\n");
        while (width >= 60 && pdb_str_next(&rest, '\n', &line))
            assert_in_range(pdb_text_width(line), 0, width);
    }
}

static void text_draws_a_tree_with_the_largest_first(void **state)
{
    (void)state;
    struct pdb_result result =
        result_of(PDB_VIEW_TREE, "depth,other,name,self,total,total_percent\n"
                                 "0,0,(root),0,100,100\n"
                                 "1,0,a,15,15,15\n"
                                 "1,0,b,10,50,50\n"
                                 "2,0,c,40,40,40\n"
                                 "1,1,(other),35,35,35");
    assert_holds(render("text", &result), " 0 ms  100 ms  100.0%  ██████████  (root)\n"
                                          "10 ms   50 ms   50.0%  █████       ├ b\n"
                                          "40 ms   40 ms   40.0%  ████        │ └ c\n"
                                          "15 ms   15 ms   15.0%  █▌          ├ a\n"
                                          "35 ms   35 ms   35.0%  ███▌        └ (other)\n");
}

static void text_charts_a_series_and_leaves_gaps(void **state)
{
    (void)state;
    struct pdb_result result =
        result_of(PDB_VIEW_SERIES, "time,pod,value\n0,a,80\n0,b,0\n60,b,40\n180,a,20");
    result.step = PDB_MINUTE;
    assert_holds(render("text", &result), "a │███      ▂▂▂\n"
                                          "b │▁▁▁▄▄▄\n"
                                          "Heights run from 0 ns/s to 80 ms/s.\n"
                                          "4 steps of 1m, from 1970-01-01 00:00:00 UTC.\n");
    result = result_of(PDB_VIEW_SERIES, "time,value\n0,80\n60,15");
    result.step = PDB_MINUTE;
    assert_holds(render("text", &result), "80 ms/s ┤███\n");
    assert_holds(render("text", &result), "        │███▄▄▄\n 0 ns/s ┤██████\n");
}

static void json_has_the_header_and_the_rows(void **state)
{
    (void)state;
    struct pdb_result result = result_of(PDB_VIEW_TREE, "parent,other,name,total,total_percent\n"
                                                        ",0,(root),1,33.333333333333336");
    PDB_PUSH(arena, result.warnings, PDB_STR("careful"));
    assert_str(render("json", &result),
               "{\"view\":\"tree\",\"statement\":\"cpu{v=\\\"1\\\"}\",\"type\":\"cpu\","
               "\"unit\":\"nanoseconds\",\"kind\":\"delta\",\"set\":{\"selector\":"
               "\"cpu{v=\\\"1\\\"}\",\"from\":\"1970-01-01T00:00:00Z\",\"to\":"
               "\"1970-01-01T01:00:00Z\",\"profiles\":10,\"total\":15880000000},\"rows\":[{"
               "\"parent\":null,\"other\":false,\"name\":\"(root)\",\"total\":1000000,"
               "\"total_percent\":33.3333333333}],\"warnings\":[\"careful\"]}\n");
}

static void json_says_how_far_to_trust_a_diff(void **state)
{
    (void)state;
    struct pdb_result result = diff();
    assert_holds(render("json", &result),
                 "\"verdict\":\"regressed\",\"summary\":\"Regressed: slow grew.\","
                 "\"compared\":\"as recorded\","
                 "\"detectable_percent\":7.1,\"ruled_out_percent\":18,"
                 "\"scale\":{\"mode\":\"auto\",\"factor\":1},"
                 "\"overall\":{\"basis\":\"per profile\",\"relative\":0.066,\"low\":-0.05,"
                 "\"high\":0.18},\"replicates\":{\"unit\":\"profile\",\"baseline\":10,\"new\":10},"
                 "\"checks\":[{\"name\":\"load\",\"status\":\"ok\",\"detail\":\"Even.\","
                 "\"fix\":null},{\"name\":\"mix\",\"status\":\"warn\",\"detail\":\"It moved.\","
                 "\"fix\":\"Add `| within endpoint`.\",\"stage\":\"within endpoint\"}],");
    assert_holds(render("json", &result), "\"low\":null,\"high\":null,\"q\":null");
}

static void json_errors_have_a_place_or_nulls(void **state)
{
    (void)state;
    struct pdb_buf out = {.arena = arena};
    pdb_put_json_error(&out, PDB_STR("a"), 1, 7);
    pdb_put_json_error(&out, PDB_STR("b"), 0, 0);
    assert_str(pdb_buf_view(&out), "{\"error\":{\"message\":\"a\",\"line\":1,\"column\":7}}"
                                   "{\"error\":{\"message\":\"b\",\"line\":null,\"column\":null}}");
}

static void csv_keeps_negative_numbers_and_leaves_nulls_empty(void **state)
{
    (void)state;
    struct pdb_result result = result_of(PDB_VIEW_TOP, "name,self,q\n-[A b],-1,\n @x,0,0.5");
    assert_str(render("csv", &result), "name,self,q\r\n'-[A b],-1000000,\r\n' @x,0,0.5\r\n");
}

static void markdown_is_a_report(void **state)
{
    (void)state;
    struct pdb_result result = diff();
    struct pdb_str text = render("markdown", &result);
    assert_true(pdb_str_starts(text, "### Profile diff: regressed\n\nRegressed: slow grew.\n\n"));
    assert_holds(text, "Caution: It moved. Add <code>\\| within endpoint</code>.\n\n| base self |");
    assert_lacks(text, "load");
    assert_holds(text, "| +1,000 to +1,360 | **grew** | `slow` |\n");
    assert_holds(text, "- New `cpu{v=\"2\"}`: 10 profiles, 16,924 ms of cpu");
}

static void markdown_mentions_and_links_nothing(void **state)
{
    (void)state;
    struct pdb_result result = diff();
    result.trust.summary =
        PDB_STR("At 07:31:00 owner=@ann, GH-7 and a/b#12 grew: :tada: www.a.example.");
    result.trust.checks.at[1].detail = PDB_STR("See https://a.example/x|y` or me@a.example");
    struct pdb_str text = render("markdown", &result);
    assert_holds(text,
                 "At 07:31:00 `owner=@ann`, `GH-7` and `a/b#12` grew: `:tada:` `www.a.example`.\n");
    assert_holds(text, "See <code>https<!---->://a.example/x\\|y\\`</code> or `me@a.example` ");
}

static void names_are_only_text(void **state)
{
    (void)state;
    struct pdb_result result = top();
    set_text(&result, "name", 0, AWKWARD_NAME);
    assert_holds(render("text", &result), "  =<script>&a|b;\"c\",`d`\\x1b[2J\\x00\\n\\xff\n");
    assert_holds(render("json", &result),
                 "\"=<script>&a|b;\\\"c\\\",`d`\\u001b[2J\\u0000\\n\\\\xff\"");
    assert_holds(render("csv", &result),
                 "\n\"'=<script>&a|b;\"\"c\"\",`d`\\x1b[2J\\x00\\n\\xff\",1036000000,");
    assert_holds(render("markdown", &result), "| <code>=&lt;script>&amp;a\\|b;\"c\",\\`d\\`"
                                              "&#92;x1b\\[2J&#92;x00&#92;n&#92;xff</code> |\n");
}

static void so_is_every_string_of_the_header(void **state)
{
    (void)state;
    static const char *const formats[] = {"text", "json", "markdown"};
    struct pdb_result result = diff();
    struct pdb_trust *trust = &result.trust;
    result.statement = result.type.name = result.type.unit = result.sets[0].selector = AWKWARD_NAME;
    trust->summary = trust->next = trust->compared = trust->basis = trust->scale_mode =
        AWKWARD_NAME;
    trust->checks.at[1].detail = trust->checks.at[1].fix = AWKWARD_NAME;
    PDB_PUSH(arena, result.warnings, AWKWARD_NAME);
    for (size_t i = 0; i < PDB_COUNT(formats); i++) {
        struct pdb_str rest = render(formats[i], &result), line;
        while (pdb_str_next(&rest, '\n', &line))
            assert_int_equal(pdb_printable(arena, line).len, line.len);
    }
    assert_lacks(render("markdown", &result), "<script");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(formats_are_found_by_name_and_extension),
        TEST(text_aligns_one_set),
        TEST(text_leads_with_the_verdict),
        TEST(text_colours_only_real_changes),
        TEST(text_fits_the_terminal_only_if_there_is_one),
        TEST(text_draws_a_tree_with_the_largest_first),
        TEST(text_charts_a_series_and_leaves_gaps),
        TEST(json_has_the_header_and_the_rows),
        TEST(json_says_how_far_to_trust_a_diff),
        TEST(json_errors_have_a_place_or_nulls),
        TEST(csv_keeps_negative_numbers_and_leaves_nulls_empty),
        TEST(markdown_is_a_report),
        TEST(markdown_mentions_and_links_nothing),
        TEST(names_are_only_text),
        TEST(so_is_every_string_of_the_header),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
