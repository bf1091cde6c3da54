/* The formats that show stacks: folded, pprof and SVG. */
#include <stdlib.h>

#include "tests/support/results.h"

static struct pdb_result tree(void)
{
    return result_of(PDB_VIEW_TREE, "depth,other,name,self,total,total_percent\n"
                                    "0,0,(root),10,100,100\n"
                                    "1,0,main,0,90,90\n"
                                    "2,0,a,40,40,40\n"
                                    "2,0,b,50,50,50");
}

/* Each side is 100 ms, and each of the four leaves is a quarter of both together. */
static struct pdb_result diff(void)
{
    return result_of(PDB_VIEW_TREE,
                     "depth,other,name,baseline_self,baseline_total,new_self,new_total,"
                     "baseline_percent,new_percent,delta,relative,q,change\n"
                     "0,0,(root),0,100,0,100,100,100,0,0,,none\n"
                     "1,0,came,0,0,50,50,0,50,50,,0.01,new\n"
                     "1,0,noisy,30,30,20,20,30,20,-10,-0.33333333,0.6,none\n"
                     "1,0,slow,20,20,30,30,20,30,10,0.5,0.01,grew\n"
                     "1,0,went,50,50,0,0,50,0,-50,-1,0.01,gone");
}

static struct pdb_profile read_back(const char *format, const struct pdb_result *result)
{
    struct pdb_profile profile;
    assert_ok(pdb_read_memory(arena, render(format, result), &(struct pdb_read_options){0},
                              &profile, &error));
    return profile;
}

/* A line for each sample: its frames, label names and value. */
static struct pdb_str samples_of(const struct pdb_profile *profile)
{
    struct pdb_buf out = {.arena = arena};
    for (size_t i = 0; i < profile->samples.count; i++) {
        struct pdb_sample sample = profile->samples.at[i];
        const struct pdb_labels *labels = &profile->label_sets.at[sample.label_set];
        for (size_t j = sample.start; j < sample.start + sample.depth; j++)
            pdb_buf_printf(&out, "%.*s/", PDB_FMT(profile->frames.at[profile->stacks.at[j]].name));
        for (size_t j = 0; j < labels->count; j++)
            pdb_buf_printf(&out, " %.*s", PDB_FMT(labels->at[j].name));
        pdb_buf_printf(&out, " %g\n", (double)profile->columns.at[0].values[i] / PDB_MILLISECOND);
    }
    return pdb_buf_view(&out);
}

static void folded_has_a_count_for_each_side(void **state)
{
    (void)state;
    struct pdb_result result = tree();
    assert_str(render("folded", &result), " 10000000\nmain;a 40000000\nmain;b 50000000\n");
    result = diff();
    assert_str(render("folded", &result), "came 0 50000000\nnoisy 30000000 20000000\n"
                                          "slow 20000000 30000000\nwent 50000000 0\n");
}

static void folded_reads_back_whatever_the_names(void **state)
{
    (void)state;
    struct pdb_result result = tree();
    set_text(&result, "name", 1, PDB_STR("#private"));
    set_text(&result, "name", 2, PDB_STR("[T; 4]\nx"));
    struct pdb_profile profile = read_back("folded", &result);
    assert_str(samples_of(&profile), " 10\n\\x23private/[T: 4]\\nx/ 40\n\\x23private/b/ 50\n");

    result = result_of(PDB_VIEW_TREE, "depth,other,name,self,total\n0,0,(root),0,3\n1,0,main,0,3\n"
                                      "2,0,worker 1,1,1\n2,0,worker 2,2,2");
    profile = read_back("folded", &result);
    assert_str(samples_of(&profile), "main/worker 1/ 1\nmain/worker 2/ 2\n");
}

static void means_keep_their_total(void **state)
{
    (void)state;
    struct pdb_result result = tree();
    struct pdb_field *self = &result.fields.at[3];
    self->real = true;
    for (size_t row = 0; row < result.rows; row++)
        self->cells[row].real = 0.25;
    assert_holds(render("folded", &result), "\nmain 0.25\n");
    struct pdb_profile profile = read_back("pprof", &result);
    assert_int_equal(profile.samples.count, 1);
    assert_int_equal(profile.columns.at[0].values[0], 1);
}

static void a_pprof_diff_negates_and_labels_the_baseline(void **state)
{
    (void)state;
    struct pdb_result result = diff();
    struct pdb_profile profile = read_back("pprof", &result);
    assert_str(samples_of(&profile), "noisy/ pprof::base -30\nslow/ pprof::base -20\n"
                                     "went/ pprof::base -50\ncame/ 50\nnoisy/ 20\nslow/ 30\n");
    assert_str(profile.columns.at[0].type.unit, "nanoseconds");
}

static void other_views_are_refused(void **state)
{
    (void)state;
    static const char *const formats[] = {"folded", "pprof", "svg"};
    struct pdb_result result = result_of(PDB_VIEW_SERIES, "time,value");
    for (size_t i = 0; i < PDB_COUNT(formats); i++) {
        struct pdb_buf out = {.arena = arena};
        const struct pdb_renderer *renderer = pdb_renderer_named(pdb_str_of(formats[i]));
        assert_int_equal(renderer->render(&result, &(struct pdb_render_options){0}, &out, &error),
                         PDB_BAD_QUERY);
        assert_holds(pdb_str_of(error.message), "`series` has none");
    }
}

/* The text after `attribute="`, in the rectangle of the frame called `name`. */
static const char *attribute_of(struct pdb_str svg, const char *name, const char *attribute)
{
    const char *frame = strstr(svg.ptr, pdb_format(arena, "<g><title>%s\n", name).ptr);
    assert_non_null(frame);
    return strstr(frame, pdb_format(arena, " %s=\"", attribute).ptr) + strlen(attribute) + 3;
}

static long fill_of(struct pdb_str svg, const char *name)
{
    return strtol(attribute_of(svg, name, "fill") + 1, NULL, 16);
}

/* 0 for red, 1 for green, 2 for blue. */
static int strongest(long colour)
{
    long red = colour >> 16, green = colour >> 8 & 0xff, blue = colour & 0xff;
    return red > green && red > blue ? 0 : green > blue ? 1 : 2;
}

static void a_path_that_vanished_keeps_its_width(void **state)
{
    (void)state;
    struct pdb_result result = diff();
    struct pdb_str svg = render("svg", &result);
    /* The graph is 1,168 wide, from 16, and a frame leaves a gap of 1. */
    assert_int_equal(strtol(attribute_of(svg, "went", "x"), NULL, 10), 16 + 3 * 292);
    assert_int_equal(strtol(attribute_of(svg, "went", "width"), NULL, 10), 291);
    /* The new side is scaled by 3. */
    result =
        result_of(PDB_VIEW_TREE, "depth,other,name,baseline_self,baseline_total,new_self,new_total,"
                                 "baseline_percent,new_percent,delta,relative,q,change\n"
                                 "0,0,(root),0,100,0,100,100,100,200,2,,none\n"
                                 "1,0,rest,50,50,100,100,50,100,250,5,0.01,grew\n"
                                 "1,0,went,50,50,0,0,50,0,-50,-1,0.01,gone");
    assert_int_equal(strtol(attribute_of(render("svg", &result), "went", "width"), NULL, 10), 145);
}

static void negative_values_stay_inside_the_picture(void **state)
{
    (void)state;
    struct pdb_result result =
        result_of(PDB_VIEW_TREE, "depth,other,name,self,total,total_percent\n"
                                 "0,0,(root),0,0,\n1,0,a,-5,-5,\n1,0,b,5,5,");
    assert_int_equal(strtol(attribute_of(render("svg", &result), "b", "x"), NULL, 10), 600);
}

static void noise_is_white_unless_asked_for(void **state)
{
    (void)state;
    struct pdb_result result = diff();
    struct pdb_str svg = render("svg", &result);
    assert_int_equal(fill_of(svg, "noisy"), 0xffffff);
    assert_int_equal(strongest(fill_of(svg, "slow")), 0);
    assert_holds(svg, pdb_format(arena, "rx=\"3\" fill=\"#%06lx\"", fill_of(svg, "went")).ptr);
    assert_int_not_equal(fill_of(svg, "came"), fill_of(svg, "went"));

    struct pdb_render_options options = {.colour_noise = true};
    assert_int_equal(strongest(fill_of(render_with("svg", &result, options), "noisy")), 2);
    assert_int_equal(fill_of(render_with("svg", &result, options), "(root)"), 0xffffff);
    options.palette = PDB_PALETTE_GREEN;
    assert_int_equal(strongest(fill_of(render_with("svg", &result, options), "noisy")), 1);
}

static void one_sided_frames_are_striped_and_paler_within_noise(void **state)
{
    (void)state;
    struct pdb_result result = diff();
    long strong = fill_of(render("svg", &result), "went");
    for (size_t row = 0; row < result.rows; row++)
        pdb_result_field(&result, "change")->cells[row] =
            pdb_result_field(&result, "change")->cells[0];
    struct pdb_str svg = render("svg", &result);
    assert_int_equal(fill_of(svg, "slow"), 0xffffff);
    assert_in_range(fill_of(svg, "went"), strong + 1, 0xfffffe);
    assert_holds(svg, "width=\"291\" height=\"17\" rx=\"2\" fill=\"url(#gone)\"");
}

static void an_untested_diff_is_coloured_and_says_so(void **state)
{
    (void)state;
    struct pdb_result result = diff();
    assert_lacks(render("svg", &result), "Nothing could be tested");
    for (size_t row = 0; row < result.rows; row++)
        pdb_result_field(&result, "q")->cells[row].real = strtod("nan", NULL);
    struct pdb_str svg = render("svg", &result);
    assert_int_equal(strongest(fill_of(svg, "noisy")), 2);
    assert_holds(svg, "Nothing could be tested");
}

static void a_picture_explains_itself(void **state)
{
    (void)state;
    static const char *const parts[] = {
        "cpu{v=\"1\"}: 10 profiles",
        "cpu{v=\"2\"}: 10 profiles",
        "compared as recorded",
        ">regressed<",
        "Check mix (warn)",
        "only in baseline",
        "within noise",
        "Width is",
    };
    struct pdb_result result = diff();
    for (size_t i = 0; i < PDB_COUNT(parts); i++)
        assert_holds(render("svg", &result), parts[i]);
}

static void names_are_only_text(void **state)
{
    (void)state;
    struct pdb_result result = diff();
    set_text(&result, "name", 1, AWKWARD_NAME);
    result.statement = result.type.name = result.sets[1].selector = AWKWARD_NAME;
    result.trust.summary = result.trust.checks.at[1].fix = AWKWARD_NAME;
    struct pdb_str svg = render("svg", &result);
    assert_holds(svg, "<title>=&lt;script&gt;&amp;a|b;\"c\",`d`\\x1b[2J\\x00\\n\\xff\n");
    assert_lacks(svg, "<script");
    assert_lacks(svg, "\x1b");
    assert_int_equal(strlen(svg.ptr), svg.len);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(folded_has_a_count_for_each_side),
        TEST(folded_reads_back_whatever_the_names),
        TEST(means_keep_their_total),
        TEST(a_pprof_diff_negates_and_labels_the_baseline),
        TEST(other_views_are_refused),
        TEST(a_path_that_vanished_keeps_its_width),
        TEST(negative_values_stay_inside_the_picture),
        TEST(noise_is_white_unless_asked_for),
        TEST(one_sided_frames_are_striped_and_paler_within_noise),
        TEST(an_untested_diff_is_coloured_and_says_so),
        TEST(a_picture_explains_itself),
        TEST(names_are_only_text),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
