#include "tests/support/profiles.h"
#include "tests/support/unit.h"

#define FRAMES                                  \
    "\t            1142 work+0x19 (/bin/app)\n" \
    "\t            116b main+0x1f (/bin/app)\n"
#define HEADER "app 7 10.000000: 5 cycles: \n"

static struct pdb_profile read_text(const char *text)
{
    return profile_of(pdb_str_of(text));
}

static void assert_stacks(const char *text, const char *expected)
{
    struct pdb_profile profile = read_text(text);
    assert_string_equal(stacks_text(&profile), expected);
}

static void every_choice_of_header_fields_is_read(void **state)
{
    (void)state;
    static const char *const cases[][3] = {
        {"app 7/8 [001] 10.5:       1000 cycles:u: ", "{comm=app,pid=7,tid=8} 2000", "cycles:u"},
        {"FS Broker 59  75/76  2.949428: 3 cycles: ", "{comm=FS Broker 59,pid=75,tid=76} 6",
         "cycles"},
        {"Jit pool\t25 [004] 11.24664:\t\t10 task-clock:", "{comm=Jit pool,tid=25} 20",
         "task-clock"},
        {"dd 29776 cpu-clock: ", "{comm=dd,tid=29776} 2", "cpu-clock"},
        {"tmux: server    12 cycles: ", "{comm=tmux: server,tid=12} 2", "cycles"},
        {"Worker 1 17777       5000 cycles: ", "{comm=Worker 1,tid=17777} 10000", "cycles"},
        {"app     7 U      2.997039:   10 cycles:                0", "{comm=app,tid=7} 20",
         "cycles"},
        {"app 7 [000] 1.5: sched:sched_switch: prev_pid=7 ==> next_prio=120", "{comm=app,tid=7} 2",
         "sched:sched_switch"},
        {":-1 -1/-1 [000] 1.5: cycles: ", "{comm=:-1,pid=-1,tid=-1} 2", "cycles"},
        {"app 7 [-01] 1.5: cycles: ", "{comm=app,tid=7} 2", "cycles"},
        {"pool [1] 17777 cycles: ", "{comm=pool [1],tid=17777} 2", "cycles"},
        {"app  2.776716:    50 ", "{comm=app} 100", "events"},
        {"app 7 [001] 2026-12-25 07:10:00.873862  2.5: 5 cycles: ", "{comm=app,tid=7} 10",
         "cycles"},
        {"app 7  2.776716: ", "{comm=app,tid=7} 2", "samples"},
        {"worker 1/2 17777 cycles: ", "{comm=worker 1/2,tid=17777} 2", "cycles"},
        {"worker 1/2  1363.628122:          5 cycles: ", "{comm=worker 1/2} 10", "cycles"},
        {"worker 1/2 cycles: ", "{comm=worker 1/2} 2", "cycles"},
        {"pool 12 ", "{comm=pool 12} 2", "samples"},
        {"pool 12  1363.628122: ", "{comm=pool 12} 2", "samples"},
        {"#1 worker  1363.628122: cycles: ", "{comm=#1 worker} 2", "cycles"},
        {"# w 2 ", "{comm=# w 2} 2", "samples"},
        {"#w 17777 ", "{comm=#w,tid=17777} 2", "samples"},
        {"cycles: ", " 2", "cycles"},
        {"app 17777 ", "{comm=app,tid=17777} 2", "samples"},
        {"", " 2", "samples"},
    };
    for (size_t i = 0; i < PDB_COUNT(cases); i++) {
        struct pdb_profile profile =
            profile_of(pdb_format(arena, "%s\n" FRAMES "\n%s\n" FRAMES, cases[i][0], cases[i][0]));
        assert_string_equal(stacks_text(&profile),
                            pdb_format(arena, "main;work%s\n", cases[i][1]).ptr);
        assert_str(profile.columns.at[0].type.name, cases[i][2]);
        assert_int_equal(profile.columns.at[0].events, 2);
        assert_int_equal(profile.notes.count, 0);
    }
}

static void a_name_is_no_id_where_other_samples_have_none(void **state)
{
    (void)state;
    struct pdb_profile profile = profile_of(PDB_STR("worker 1/2 86400.000001: cycles:\n" FRAMES
                                                    "\napp 86400.000002: cycles:\n" FRAMES));
    assert_string_equal(stacks_text(&profile),
                        "main;work{comm=worker 1/2} 1\nmain;work{comm=app} 1\n");
}

static const char *sample_of(const char *comm, bool chainless)
{
    const char *frames = chainless ? "     563000d2b191 work+0x38 (/bin/app)" : "\n" FRAMES;
    return pdb_format(arena, "%*s     7  2.000000:          5 cycles: %s\n", chainless ? 16 : 0,
                      comm, frames)
        .ptr;
}

static void a_thread_may_have_any_name(void **state)
{
    (void)state;
    static const char *const names[] = {"# x",     "#1",    "py 3.11: io", "1.5:",     "|1 x",
                                        "ilen: x", "w [1]", "0x1/0x2",     "echoed\n", "add\n"};
    for (size_t i = 0; i < 2 * PDB_COUNT(names); i++) {
        const char *stack = i % 2 ? "work" : "main;work";
        const char *odd = sample_of(names[i / 2], i % 2);
        const char *plain = sample_of("app", i % 2);
        struct pdb_str name = pdb_str_trim(pdb_str_of(names[i / 2]));
        struct pdb_profile profile = profile_of(pdb_format(arena, "%s%s%s", odd, plain, odd));
        assert_string_equal(stacks_text(&profile),
                            pdb_format(arena, "%s{comm=%.*s,tid=7} 10\n%s{comm=app,tid=7} 5\n",
                                       stack, PDB_FMT(name), stack)
                                .ptr);
        assert_int_equal(profile.notes.count, 0);
    }
}

static void a_newline_inside_a_name_is_noted(void **state)
{
    (void)state;
    struct pdb_profile profile = read_text(HEADER FRAMES "\nmy\n" HEADER FRAMES);
    assert_string_equal(stacks_text(&profile),
                        "main;work{comm=app,tid=7} 5\nmain;work{comm=my\napp,tid=7} 5\n");
    assert_contains(profile.notes.at[0].ptr, "start of the comm below them: 1, from line 5");
}

static void a_sample_can_be_commented_out(void **state)
{
    (void)state;
    assert_stacks(HEADER FRAMES "\n#" HEADER "#\t            1142 f (/bin/app)\n\n# " HEADER,
                  "main;work{comm=app,tid=7} 5\n");
}

static void each_event_is_a_type(void **state)
{
    (void)state;
    struct pdb_profile profile = read_text("a 1 1.0: 7 page-faults:\n\n"
                                           "a 1 1.25: 100 cpu-clock:u:\n" FRAMES "\n"
                                           "a 1 3.5: 100 cpu-clock:u:\n" FRAMES "\n"
                                           "a 1 3.0: 2 page-faults:\n" FRAMES);
    assert_contains(whole_text(&profile),
                    "duration 2500000000 default 1\n"
                    "perf:page-faults:count:page-faults:count period 0 events 2\n"
                    "process_cpu:cpu-clock:u:nanoseconds:cpu:nanoseconds period 100 events 2\n");
    assert_string_equal(stacks_text(&profile),
                        "{comm=a,tid=1} 7 0\nmain;work{comm=a,tid=1} 2 200\n");
    assert_true(profile.time == PDB_NO_TIME);
}

static void a_frame_on_the_header_stands_only_alone(void **state)
{
    (void)state;
    assert_stacks(
        "              dd 7 1.0: 1 cycles:      7fa68b1f2d84 read+0x4 (/lib/c.so)\n"
        "              dd 7 1.1: 2 cycles:      561d5c26a010 data (/bin/dd) ffffffff8187cfb8 "
        "load+0x228 ([kernel.kallsyms])\n",
        "read{comm=dd,tid=7} 1\nload{comm=dd,tid=7} 2\n");
    assert_stacks("a 7 1.0: 1 page-faults:     561d5c26a010 data (/bin/app)\n" FRAMES,
                  "main;work{comm=a,tid=7} 1\n");
}

static void a_path_is_not_taken_for_a_branch(void **state)
{
    (void)state;
    assert_stacks(HEADER "\t              10 f (/P/X/A/1.so)\n", "f{comm=app,tid=7} 5\n");
}

static void a_frame_alone_can_show_a_header(void **state)
{
    (void)state;
    assert_stacks("7/8 K      ffffffff816f1f42 fixup+0x2c2 ([kernel.kallsyms])\n",
                  "fixup{pid=7,tid=8} 1\n");
}

static void fields_after_the_frames_are_no_part_of_them(void **state)
{
    (void)state;
    static const char *const trailers[] = {
        " N/A 2M",
        "       147168540 4K 4K",
        "               0",
        "\n\twork+22:\n\t000055a80f2a017f\tinsn: 48 83 c0 01   \t# PRED\n",
        "work+0x16(/bin/app)/main+0x1(/bin/app)/P/-/-/0/ f(int, int)+0x1/g+0x2/M/-/-/3/ ",
        " ilen: 3 insn: 48 29 da",
        " ABI:2    AX:0x1c1    SP:0x7ffd572d5c80 ",
        " 0x401142/0x40116b/P/-/-/0  0x40116b/0x401142/M/-/-/3 ",
        "\n|12       return a ? b: c;"};
    for (size_t i = 0; i < PDB_COUNT(trailers); i++) {
        const char *after = trailers[i];
        assert_stacks(
            pdb_format(arena, HEADER FRAMES "%s\n" HEADER FRAMES "%s\n", after, after).ptr,
            "main;work{comm=app,tid=7} 10\n");
        for (int module = 0; module < 2; module++)
            assert_stacks(pdb_format(arena,
                                     "app 7 1.0: 5 cycles:      563000d2b191 work+0x38%s%s\n",
                                     module ? " (/bin/app)" : "", after)
                              .ptr,
                          "work{comm=app,tid=7} 5\n");
    }
    assert_stacks(
        "app 7 1.0: 5 cycles:      563000d2b191 work+0x38 (/bin/app)\n  w.c:6 insn: 48 01 c2\n",
        "work{comm=app,tid=7} 5\n");
}

static void the_text_of_a_tracepoint_may_have_lines(void **state)
{
    (void)state;
#define WRITE "app 7 [000] 1.5: syscalls:sys_enter_write: buf=x\n200 OK\n\nadd it"
    struct pdb_profile profile = read_text(WRITE "\n" FRAMES "\n" WRITE "\n\n" FRAMES);
    assert_string_equal(stacks_text(&profile), "main;work{comm=app,tid=7} 2\n");
    assert_int_equal(profile.notes.count, 1);
    assert_contains(profile.notes.at[0].ptr, "text of a tracepoint: 4, from line 2");
    assert_stacks(WRITE "     7fb396677a70 write (/lib/c.so)\n" WRITE
                        "\n     7fb396677a70 write (/lib/c.so)\n" WRITE "\n",
                  "write{comm=app,tid=7} 2\n{comm=app,tid=7} 1\n");
    assert_contains(refusal_of(PDB_STR(WRITE "\n" FRAMES "words\n"), PDB_BAD_INPUT), "line 7:");

#define SIMPLEPERF \
    "app\t7/8 [000] 1.5: 1 sys:read:\n" FRAMES "\ttracing data:\n\t\tfd : 3\n\t\tname : \n\n"
    profile = read_text(SIMPLEPERF SIMPLEPERF);
    assert_string_equal(stacks_text(&profile), "main;work{comm=app,pid=7,tid=8} 2\n");
    assert_int_equal(profile.notes.count, 0);
}

static void a_file_with_no_frames_says_how_to_get_them(void **state)
{
    (void)state;
    struct pdb_profile profile = read_text("app 7/8 [000] 1.5: sched:sched_wakeup: pid=9\n");
    assert_contains(profile.notes.at[0].ptr, "no sample has a frame");
}

static void stacks_printed_root_first_are_pointed_out(void **state)
{
    (void)state;
#define IN_KERNEL "\tffffffff8100013e entry_SYSCALL_64+0x76 ([kernel.kallsyms])\n"
#define AT_START "\t           88915 start_thread+0x305 (/lib/libc.so.6)\n"
    assert_int_equal(read_text(HEADER IN_KERNEL FRAMES AT_START).notes.count, 0);
    assert_contains(read_text(HEADER FRAMES IN_KERNEL).notes.at[0].ptr, "upside down");
    assert_contains(read_text(HEADER AT_START FRAMES).notes.at[0].ptr, "upside down");
}

static void code_and_prose_are_not_samples(void **state)
{
    (void)state;
    refusal_of(PDB_STR("            try:\n                e = next(x)\n"), PDB_NOT_PROFILE);
    refusal_of(PDB_STR("out:\n\ta = b+0x10;\n\tx();\n\ty();\n\tz();\n}\n"), PDB_NOT_PROFILE);
}

static void the_other_kind_of_core_is_pointed_out(void **state)
{
    (void)state;
    struct pdb_profile profile = read_text("a 1 1.0: 7 cpu_core/cycles/P:\n" FRAMES
                                           "\na 1 2.0: 7 cpu_atom/cycles/P:\n" FRAMES);
    assert_int_equal(profile.notes.count, 1);
    assert_contains(profile.notes.at[0].ptr, "leaves out the cores counted in cpu_atom/cycles/P");
}

static void symbols_and_modules_are_told_apart(void **state)
{
    (void)state;
    struct pdb_profile profile =
        read_text(HEADER "\t10 f(int) (anonymous) x+0x1 (/opt/a (old)/b.so (deleted))\n"
                         "\t20 P::operator->+0x2 (/tmp/perf-7.map)\n"
                         "\t30 [unknown] (/lib/c.so+0x30)\n"
                         "\t31  (/lib/c.so)\n"
                         "40 [unknown] ([unknown])\n");
    assert_contains(
        whole_text(&profile),
        "\n40< :0:0>;31</lib/c.so :0:0>;30</lib/c.so :0:0>;P::operator-></tmp/perf-7.map "
        ":0:0>;f(int) (anonymous) x</opt/a (old)/b.so :0:0>{");
}

static void inlining_and_source_lines_are_kept(void **state)
{
    (void)state;
    assert_stacks(HEADER "\t10 alias (inlined)\n\t20 inner (inlined)\n\t20 outer (/bin/app)\n"
                         "\t30 La;::x->Lb;::y->Lc;::z+0x4 (/tmp/perf-7.map)\n",
                  "La;::x;Lb;::y_[i];Lc;::z_[i];outer;inner_[i];alias{comm=app,tid=7} 5\n");
    struct pdb_profile profile = read_text(HEADER "\t            1142 inner+0x19\n"
                                                  "  w.c:2 (inlined)\n"
                                                  "\t            1142 work+0x19 (/bin/w)\n"
                                                  "  w.c:3\n"
                                                  "\t            2000 start (/lib/c.so)\n"
                                                  "  c.so[2000]\n"
                                                  "\t            3000 boot (/lib/c.so)\n"
                                                  "  ??:0\n");
    assert_contains(whole_text(&profile), "\nboot</lib/c.so :0:0>;start</lib/c.so :0:0>;"
                                          "work</bin/w w.c:0:3>;inner_[i]</bin/w w.c:0:2>{");
}

static void what_surrounds_samples_changes_nothing(void **state)
{
    (void)state;
    struct pdb_profile profile =
        read_text("Results:\n# ====\n"
                  "app 7 0.000000: PERF_RECORD_COMM exec: app:7/7\n" HEADER FRAMES "\n"
                  "Warning:\nProcessed 9 events and lost 1 chunks!\n"
                  "app 7 10.000000: PERF_RECORD_EXIT(7:7):(1:1)\n"
                  "app 7 10.000000: 5 cycles:\r\n\r\n"
                  "    1142 work+0x19 (/bin/app) \r\n"
                  "#remark\n"
                  "    116b main+0x1f (/bin/app)");
    assert_string_equal(stacks_text(&profile), "main;work{comm=app,tid=7} 10\n");
    assert_int_equal(profile.notes.count, 2);
    assert_contains(profile.notes.at[1].ptr, "warnings: 2, from line 8");
}

static void damage_is_refused_with_its_line(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"\nsome words\n", "line 5: \"some words\" is neither"},
        {"\napp 7 10.100000:    50", "line 5:"},
        {"\ndd 29", "line 5:"},
        {"\t            2000 sta", "line 4: the last frame has no module"},
        {"\t            2000 start (/lib/c", "line 4: the last frame has no module"},
    };
    for (size_t i = 0; i < PDB_COUNT(cases); i++)
        assert_contains(
            refusal_of(pdb_format(arena, HEADER FRAMES "%s", cases[i][0]), PDB_BAD_INPUT),
            cases[i][1]);
    assert_contains(refusal_of(PDB_STR("# ========\n# perf version : 6.1\n#\n"), PDB_BAD_INPUT),
                    "holds no samples");
    refusal_of(PDB_STR("A sample looks like this:\n```\n" HEADER FRAMES "```\n"), PDB_NOT_PROFILE);
}

static void a_first_comm_may_start_as_a_comment_does(void **state)
{
    (void)state;
    assert_stacks("#1 w 7 1.0: 5 cycles:\n    7f0000 first+0x1 (/bin/app)\n\n" HEADER FRAMES,
                  "first{comm=#1 w,tid=7} 5\nmain;work{comm=app,tid=7} 5\n");
}

static void a_metric_is_no_sample(void **state)
{
    (void)state;
    assert_stacks(HEADER FRAMES
                  "\napp 7 10.000000: \tmetric:     0.93  insn per cycle\n" HEADER FRAMES,
                  "main;work{comm=app,tid=7} 10\n");
    assert_stacks("app 17777 cycles: \n" FRAMES "\napp 17777 \tmetric:     0.93  insn per cycle\n",
                  "main;work{comm=app,tid=17777} 1\n");
}

static void unnamed_events_are_not_added_together(void **state)
{
    (void)state;
#define UNNAMED "app 7 1.0: %d\n" FRAMES "\n"
    struct pdb_buf two = {.arena = arena}, one = {.arena = arena};
    for (int i = 0; i < 40; i++) {
        pdb_buf_printf(&two, UNNAMED UNNAMED, 250000, i);
        pdb_buf_printf(&one, UNNAMED UNNAMED, 250000 + i, 1);
    }
    assert_contains(refusal_of(pdb_buf_view(&two), PDB_BAD_INPUT), "perf script -F +event");
    assert_contains(read_text(one.ptr).notes.at[0].ptr, "it names no event");
    static const char header[] =
        "# event : name = cycles, , id\n# event : name = %s, , id\n" UNNAMED;
    assert_contains(refusal_of(pdb_format(arena, header, "instructions", 5), PDB_BAD_INPUT),
                    "header lists several events");
    assert_int_equal(profile_of(pdb_format(arena, header, "dummy:HG", 5)).notes.count, 0);
}

static void stacks_at_perfs_limit_are_noted(void **state)
{
    (void)state;
    struct pdb_buf text = {.arena = arena};
    pdb_buf_text(&text, HEADER FRAMES "\n" HEADER "\t              10 inner (inlined)\n");
    for (int depth = 1; depth <= 128; depth++) {
        pdb_buf_text(&text, "\t              10 walk (/bin/app)\n");
        struct pdb_profile profile = read_text(text.ptr);
        assert_int_equal(profile.notes.count, depth == 127);
        if (depth == 127)
            assert_contains(profile.notes.at[0].ptr,
                            "1 of 2 stacks are cut off at perf's limit of 127");
    }
}

static void uploads_never_run_perf(void **state)
{
    (void)state;
    struct pdb_profile profile;
    struct pdb_read_options options = {.uploaded = true};
    assert_int_equal(pdb_read_memory(arena, PDB_STR("PERFILE2h\0\0\0"), &options, &profile, &error),
                     PDB_BAD_INPUT);
    assert_contains(error.message, "cannot be uploaded; where it was recorded, run: perf script");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(every_choice_of_header_fields_is_read),
        TEST(a_name_is_no_id_where_other_samples_have_none),
        TEST(a_thread_may_have_any_name),
        TEST(a_newline_inside_a_name_is_noted),
        TEST(a_sample_can_be_commented_out),
        TEST(each_event_is_a_type),
        TEST(a_frame_on_the_header_stands_only_alone),
        TEST(symbols_and_modules_are_told_apart),
        TEST(inlining_and_source_lines_are_kept),
        TEST(what_surrounds_samples_changes_nothing),
        TEST(damage_is_refused_with_its_line),
        TEST(a_first_comm_may_start_as_a_comment_does),
        TEST(a_metric_is_no_sample),
        TEST(unnamed_events_are_not_added_together),
        TEST(stacks_at_perfs_limit_are_noted),
        TEST(uploads_never_run_perf),
        TEST(fields_after_the_frames_are_no_part_of_them),
        TEST(the_text_of_a_tracepoint_may_have_lines),
        TEST(a_file_with_no_frames_says_how_to_get_them),
        TEST(stacks_printed_root_first_are_pointed_out),
        TEST(code_and_prose_are_not_samples),
        TEST(a_frame_alone_can_show_a_header),
        TEST(a_path_is_not_taken_for_a_branch),
        TEST(the_other_kind_of_core_is_pointed_out),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
