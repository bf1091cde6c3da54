/* Folded stacks, and what every format shares: packing, encodings, detection and limits. */
#include <zstd.h>

#include "db/formats/common/text.h"
#include "db/formats/common/unpack.h"
#include "tests/support/profiles.h"
#include "tests/support/unit.h"

static const char clean[] = "main;work 3\nmain;rest 4\n";

static struct pdb_profile read_text(const char *text)
{
    return profile_of(pdb_str_of(text));
}

static const char *stacks_of(struct pdb_str bytes)
{
    struct pdb_profile profile = profile_of(bytes);
    return stacks_text(&profile);
}

static enum pdb_status read_with(struct pdb_str bytes, struct pdb_read_options options,
                                 struct pdb_profile *profile)
{
    return pdb_read_memory(arena, bytes, &options, profile, &error);
}

static struct pdb_str gzipped(struct pdb_str bytes)
{
    struct pdb_buf out = {.arena = arena};
    pdb_put_gzip(&out, bytes);
    return pdb_buf_view(&out);
}

static struct pdb_str in_zstd(struct pdb_str bytes)
{
    size_t room = ZSTD_compressBound(bytes.len);
    char *packed = pdb_alloc(arena, room, 1);
    return (struct pdb_str){packed, ZSTD_compress(packed, room, bytes.ptr, bytes.len, 1)};
}

static struct pdb_str joined(struct pdb_str a, struct pdb_str b)
{
    struct pdb_buf out = {.arena = arena};
    pdb_buf_str(&out, a);
    pdb_buf_str(&out, b);
    return pdb_buf_view(&out);
}

static struct pdb_str repeated(const char *text, size_t times)
{
    struct pdb_buf out = {.arena = arena};
    while (times--)
        pdb_buf_text(&out, text);
    return pdb_buf_view(&out);
}

static void stacks_are_merged_and_names_kept(void **state)
{
    (void)state;
    struct pdb_profile profile =
        read_text("a;f(int, char) 2_[k] 1\n 4\n{main};b 5\na;f(int, char) 2_[k] 2\n#<C>;x -1");
    assert_string_equal(stacks_text(&profile),
                        "a;f(int, char) 2_[k] 3\n 4\n{main};b 5\n#<C>;x -1\n");
    assert_contains(whole_text(&profile), "process_cpu:samples:count:: period 0 events 0\n");
    assert_int_equal(profile.notes.count, 0);
}

static void any_way_of_saving_gives_the_same(void **state)
{
    (void)state;
    static const char *const forms[] = {
        "main;work 3\r\nmain;rest 4",
        "main;work 3\rmain;rest 4\r",
        "\xef\xbb\xbfmain;work 3\n\xef\xbb\xbfmain;rest 4\n\x1a",
        "\n# made: 12\n\n  main;work\t3 \t\n\n\nmain; rest;  4\n# total 7\n",
        "main;work                3\nmain;rest                4\n",
        "main;work 3.\nmain;rest +0.4e1\n",
    };
    for (size_t i = 0; i < PDB_COUNT(forms); i++) {
        struct pdb_profile profile = read_text(forms[i]);
        assert_string_equal(stacks_text(&profile), clean);
        assert_int_equal(profile.notes.count, 0);
    }
    assert_string_equal(stacks_of(PDB_STR("\xff\xfe"
                                          "a\0;\0\x3d\xd8\x25\xdd \0"
                                          "1\0")),
                        "a;🔥 1\n");
    assert_string_equal(stacks_of(PDB_STR("a;b            70000\n")), "a;b 70000\n");
    assert_string_equal(stacks_of(PDB_STR("\xfe\xff\0a\0;\0\xe9\0 \0"
                                          "1")),
                        "a;é 1\n");
    assert_string_equal(stacks_of(PDB_STR("\xff\xfe\0\0"
                                          "a\0\0\0 \0\0\0"
                                          "1\0\0\0")),
                        "a 1\n");
    assert_contains(refusal_of(PDB_STR("\xff\xfe"
                                       "a\0 \0"
                                       "1"),
                               PDB_BAD_INPUT),
                    "cut off");
    /* Half of a surrogate pair. */
    assert_contains(refusal_of(PDB_STR("\xfe\xff\0a\xd8\x3d\0 \0\x31"), PDB_BAD_INPUT),
                    "the UTF-16BE text is invalid at byte 4");
}

static void a_title_that_cannot_be_a_stack_is_passed_over(void **state)
{
    (void)state;
    static const char *const titles[] = {"CPU profile\n", "Profile of build 42:\n\n",
                                         "py-spy> Stopped; wrote 7 samples.\n"};
    for (size_t i = 0; i < PDB_COUNT(titles); i++) {
        struct pdb_profile profile = profile_of(joined(pdb_str_of(titles[i]), pdb_str_of(clean)));
        assert_string_equal(stacks_text(&profile), clean);
        assert_contains(profile.notes.at[0].ptr, "passed over line 1, above the data");
    }
}

static void a_line_that_reads_as_a_stack_is_one(void **state)
{
    (void)state;
    static const char *const texts[] = {
        "initWithFrame: 500\nmain;a 10\nsetX:y: 5\n",
        "main;a 1\nWaiting for IO 5\nOut of work 2\n",
        "Garbage Collection 50\n",
        "Waiting for IO 5\nmain;work 3\n",
        "idle 2\nend of frame 3\n",
        "thread 1 10\nthread 2 20\n",
        "pool;Worker 1 10\nmain;b 3 4\npool;Worker 2 5\n",
        "a;worker 1 2\na;c 3\n",
    };
    for (size_t i = 0; i < PDB_COUNT(texts); i++) {
        struct pdb_profile profile = read_text(texts[i]);
        assert_string_equal(stacks_text(&profile), texts[i]);
    }
    assert_string_equal(stacks_of(PDB_STR("Title\nidle in GC 5\n\nmain;a 1")),
                        "idle in GC 5\nmain;a 1\n");
    assert_string_equal(stacks_of(PDB_STR("a;w 1 2\na;w 1 3\n")), "a;w 1 5\n");
}

static void a_stack_that_could_be_a_remark_is_kept_with_a_note(void **state)
{
    (void)state;
    struct pdb_profile profile = read_text("main;work 3\nmain;rest 4\ntotal 7\n");
    assert_string_equal(stacks_text(&profile), "main;work 3\nmain;rest 4\ntotal 7\n");
    assert_contains(profile.notes.at[0].ptr, "line 3 was read as a stack");
    profile = read_text("Profile of build 42\nmain;work 3\n");
    assert_contains(profile.notes.at[0].ptr, "if it is a title");
    profile = read_text("#1_worker;a 3\n# main;b 4\n#version 2\n");
    assert_string_equal(stacks_text(&profile), "#1_worker;a 3\n");
    assert_contains(profile.notes.at[0].ptr, "stacks that start with #");
    assert_contains(profile.notes.at[1].ptr, "taken for comments");
    assert_string_equal(stacks_of(PDB_STR("#idle; 5\n")), "#idle 5\n");
}

/* The frames of a stack are given with bars between. */
static void splits_as(const char *frames)
{
    char *line = pdb_copy(arena, frames, strlen(frames) + 1, 1);
    for (char *bar; (bar = strchr(line, '|'));)
        *bar = ';';
    struct pdb_profile profile = profile_of(pdb_format(arena, "%s 1\n%s 2\n", line, line));
    struct pdb_buf found = {.arena = arena};
    for (size_t i = 0; i < profile.stacks.count; i++)
        pdb_buf_printf(&found, "%s%s", i ? "|" : "",
                       profile.frames.at[profile.stacks.at[i]].name.ptr);
    assert_string_equal(found.ptr, frames);
    assert_int_equal(profile.columns.at[0].values[0], 3);
}

static void a_name_may_hold_semicolons_and_newlines(void **state)
{
    (void)state;
    splits_as("java|Lcom/acme/App;::run|LMain;::get->La/B$1;::c_[j]|Lio/Net;.read|write");
    splits_as("a/B.f(Ljava/lang/String;I[La/C;)V|a/B.g()La/C;|a/B.h(J)[La/C;_[j]|a.i()La/C;");
    splits_as("main|<[u8; 32] as Hash>::hash|drop<[[T; 2]; N]>|Sum[struct { a int; b int }]|end");
    splits_as("a.g()La/C;:12|[Ljava/lang/Object;_[i]|Lock|_start");
    splits_as("main|::new|Loop|.init|f(Lane|g)|a[|b]|h(Lock|It)");
    splits_as(
        "process 7:\"python -c import a; n = 1\n\n# b\n  f(\"x\")\"|process 8:\"a\nb\"|f (a.py:1)");
    splits_as("process 7:\"sh -c a\nb\"");
    assert_contains(refusal_of(PDB_STR("process 7:\"a\";f\nprocess 7:\"a\";g 1\n"), PDB_BAD_INPUT),
                    "line 2: the stack that starts \"process 7:\"a\";f\" has not ended");
}

static void a_bad_line_is_named(void **state)
{
    (void)state;
    assert_contains(refusal_of(PDB_STR("Title\na;b 1\n\na;c\n"), PDB_BAD_INPUT),
                    "line 4: \"a;c\" does not end in a blank and a count");
    assert_contains(refusal_of(PDB_STR("a;c\na;b 1\n"), PDB_BAD_INPUT), "line 1:");
    assert_contains(refusal_of(PDB_STR("a;b 1,5\na;c 1,234\n"), PDB_BAD_INPUT),
                    "line 1: the count \"1,5\" is not a plain number");
    assert_contains(refusal_of(PDB_STR("a;b 9223372036854775807\na;c 1\n"), PDB_BAD_INPUT),
                    "line 2: the values of samples add up to more than 64 bits");
    assert_contains(refusal_of(PDB_STR("a 1\nb 2\nc 3\nd 4\ne 5\nEND\n"), PDB_NOT_PROFILE),
                    "line 6:");
    assert_contains(refusal_of(PDB_STR("a;b 1e99\n"), PDB_BAD_INPUT), "64 bits");
}

static void a_table_of_stacks_is_refused(void **state)
{
    (void)state;
    static const char *const texts[] = {
        "\"main;f(int, int) 3\"\r\n",        "main;a 3;;\r\nmain;b 4;;\r\n",
        "stack,count\nmain;a,3\nmain;b,4\n", "main;a;3\nmain;b;4\n",
        "main\ta\t3\nmain\tb 4\t\nidle 5\n", "main;a\u00a03\n",
        "      3 main;a\n     14 main;b\n",
    };
    for (size_t i = 0; i < PDB_COUNT(texts); i++)
        assert_contains(refusal_of(pdb_str_of(texts[i]), PDB_NOT_PROFILE), "such as main;work 3");
    assert_contains(refusal_of(PDB_STR("a;b\t1\n\"a;f(x, y)\"\t2\n"), PDB_BAD_INPUT),
                    "spreadsheet");
    assert_contains(refusal_of(PDB_STR("a;b 1\n\"a;f(x, y) 2\"\n"), PDB_BAD_INPUT), "line 2:");
    assert_contains(refusal_of(PDB_STR("idle 1,234\na;b 1\n"), PDB_BAD_INPUT), "line 1: the count");
    assert_string_equal(stacks_of(PDB_STR("\"main\";run \"x\" 1\n")), "\"main\";run \"x\" 1\n");
    assert_string_equal(stacks_of(PDB_STR("a\t1\t2\nb\t3\t4\n")), "a 2\nb 4\n");
}

static void two_readings_are_both_named(void **state)
{
    (void)state;
    static const char text[] = "a;b 1 2\na;c 3 0\n 4 5\n";
    struct pdb_profile profile = read_text(text);
    assert_string_equal(stacks_text(&profile), "a;b 2\na;c 0\n 5\n");
    assert_contains(profile.notes.at[0].ptr, "--input-format differential");
    assert_contains(profile.notes.at[0].ptr, "--input-format folded");
    struct pdb_read_options differential = {"differential"};
    assert_ok(read_with(pdb_str_of(text), differential, &profile));
    assert_string_equal(stacks_text(&profile), "a;b 2\na;c 0\n 5\n");
    assert_int_equal(profile.notes.count, 0);
    assert_ok(read_with(pdb_str_of(text), (struct pdb_read_options){"folded"}, &profile));
    assert_string_equal(stacks_text(&profile), "a;b 1 2\na;c 3 0\n4 5\n");
    assert_int_equal(read_with(pdb_str_of(clean), differential, &profile), PDB_BAD_INPUT);

    /* The line that settles it may come long after the head. */
    struct pdb_buf workers = {.arena = arena};
    for (int i = 0; i <= 20000; i++)
        pdb_buf_printf(&workers, "pool%d;worker %d 1\n", i % 20000, i);
    assert_string_equal(stacks_of(pdb_buf_view(&workers)), workers.ptr);
}

static void strict_reading_guesses_at_nothing(void **state)
{
    (void)state;
    struct pdb_read_options options = {"folded", .strict = PDB_STRICT_COUNTS};
    struct pdb_profile profile;
    assert_ok(read_with(PDB_STR("# a 1 2\r\n\nLb;::c 3 900000\n"), options, &profile));
    assert_string_equal(stacks_text(&profile), "# a 1 2\nLb;::c 3 900000\n");
    assert_int_equal(profile.samples.at[1].depth, 2);
    assert_int_equal(profile.columns.at[0].events, 900002);
    assert_int_equal(profile.notes.count, 0);
    assert_int_equal(read_with(PDB_STR("Title\na;b 1\n"), options, &profile), PDB_BAD_INPUT);
    assert_int_equal(read_with(PDB_STR("a;b 1\na;c 1.5\n"), options, &profile), PDB_BAD_INPUT);
    assert_contains(error.message, "line 2:");
    options.strict = PDB_STRICT_LINES;
    assert_ok(read_with(PDB_STR("a;b 7\na;b 7\n"), options, &profile));
    assert_string_equal(stacks_text(&profile), "a;b 7 2\n");
}

static void a_fraction_scales_the_whole_column(void **state)
{
    (void)state;
    struct pdb_profile profile = read_text("a;b 2\na;c 0.1234567\na;b 1\n");
    assert_string_equal(stacks_text(&profile), "a;b 3000000\na;c 123457\n");
    assert_contains(whole_text(&profile), " fractional period 0 events 0\n");
}

static void events_are_counts_unless_those_are_weights(void **state)
{
    (void)state;
    assert_int_equal(read_text(clean).columns.at[0].events, 7);
    assert_int_equal(read_text("a;b 83412907\na;c 1\n").columns.at[0].events, 0);
    struct pdb_profile austin = read_text("# austin: 3\na;b 105\n");
    assert_int_equal(austin.columns.at[0].events, 0);
    assert_contains(austin.notes.at[0].ptr, "--as wall:microseconds");
    assert_int_equal(profile_of(repeated("a;b 20202020\na;c 30303030\n", 4)).columns.at[0].events,
                     20);
}

static void options_say_what_counts_mean(void **state)
{
    (void)state;
    struct pdb_profile profile;
    assert_ok(read_with(pdb_str_of(clean), (struct pdb_read_options){.hz = 100}, &profile));
    assert_string_equal(stacks_text(&profile), "main;work 30000000\nmain;rest 40000000\n");
    assert_contains(whole_text(&profile),
                    "process_cpu:cpu:nanoseconds:cpu:nanoseconds period 10000000 events 7\n");
    struct pdb_read_options wall = {.as_type = PDB_STR("wall"), .as_unit = PDB_STR("ms")};
    assert_ok(read_with(PDB_STR("a;b 1.5"), wall, &profile));
    assert_contains(whole_text(&profile), "wall:wall:nanoseconds:: period 0 events 0\n");
    assert_string_equal(stacks_text(&profile), "a;b 1500000\n");
    struct pdb_read_options heap = {.as_type = PDB_STR("inuse_space"), .as_unit = PDB_STR("bytes")};
    assert_ok(read_with(pdb_str_of(clean), heap, &profile));
    assert_contains(whole_text(&profile), "memory:inuse_space:bytes:: gauge period 0 events 0\n");
    assert_ok(
        read_with(PDB_STR("just some words 3"), (struct pdb_read_options){"folded"}, &profile));
    assert_string_equal(stacks_text(&profile), "just some words 3\n");
}

static void every_member_and_frame_is_unpacked(void **state)
{
    (void)state;
    struct pdb_str first = PDB_STR("main;work 3\nmain;r"), second = PDB_STR("est 4\n");
    assert_string_equal(stacks_of(joined(gzipped(first), gzipped(second))), clean);
    assert_string_equal(stacks_of(joined(in_zstd(first), in_zstd(second))), clean);
    assert_string_equal(stacks_of(in_zstd(gzipped(pdb_str_of(clean)))), clean);
    assert_string_equal(stacks_of(joined(gzipped(pdb_str_of(clean)), PDB_STR("\0\0\0\0"))), clean);
    /* From `zstd --long=30` in a pipe: a window of 1 GiB, and one raw block. */
    assert_string_equal(stacks_of(PDB_STR("\x28\xb5\x2f\xfd\0\xa0\x31\0\0a;b 1\n")), "a;b 1\n");
    /* Longer than any buffer, so lines and characters straddle refills. */
    assert_string_equal(stacks_of(in_zstd(repeated("main;work 3\n", 100000))),
                        "main;work 300000\n");
}

static void damaged_packing_is_refused(void **state)
{
    (void)state;
    const struct pdb_str packed[] = {gzipped(pdb_str_of(clean)), in_zstd(pdb_str_of(clean))};
    for (size_t i = 0; i < PDB_COUNT(packed); i++) {
        for (size_t size = 4; size < packed[i].len; size++)
            assert_contains(refusal_of(pdb_str_slice(packed[i], 0, size), PDB_BAD_INPUT),
                            "cut off");
        assert_contains(refusal_of(joined(packed[i], PDB_STR("trailing junk")), PDB_BAD_INPUT),
                        "damaged");
    }
}

static void strays_are_not_profiles(void **state)
{
    (void)state;
    static const char *const strays[] = {
        "",
        "# Profiles\n\nTaken on the second of May 2026\nSee the ticket; ask around.\n",
        "Each line looks like\n\n    main;work 3\n",
        "# Notes\nEach line looks like\n```\nmain;work 3\n```\n",
        "Copyright:\n 2010 The authors (see below)\nLicense: MIT\n",
        "Changes:\n\tadded a flag\n\tfixed a bug\n",
        "int main(void) {\n    for (i = 0;i < 9;i++)\n        x += 1;\n    return 0;\n}\n",
        "{\n  \"name\": \"a;b\",\n  \"version\": 3\n}\n",
        "name;count\nfirst;1\n",
        "name;time\nfirst;1,5\nsecond;2,5\n",
        "12345\n",
        ";;; cart.el\n;;; Since 2001\n;;; Commentary:\n;;; Code:\n(provide 'cart)\n",
        "#\n    87.50%  app\n9 main;work\n1 main;rest\n",
        "#!/bin/sh\nperf record -g ./app;sleep 5\n",
        "enum {\n\tANY\t= 0,\n\tTUNNEL\t= 1,\n};\n",
        "# HELP up Is it up\n# TYPE up gauge\nup 1\n",
        "<svg xmlns=\"http://www.w3.org/2000/svg\"/>",
    };
    for (size_t i = 0; i < PDB_COUNT(strays); i++)
        assert_contains(refusal_of(pdb_str_of(strays[i]), PDB_NOT_PROFILE), "not a profile");
    refusal_of(PDB_STR("\0\0\0\1Bud1\0\0\x10\0\0\0\x08\0"), PDB_NOT_PROFILE);
    refusal_of(gzipped(PDB_STR("Read me first.\n")), PDB_NOT_PROFILE);
}

static void unsupported_files_are_named(void **state)
{
    (void)state;
    static const char *const unsupported[][2] = {
        {"goroutine profile: total 4\n", "?debug=1"},
        {"heap profile: 1: 2 [3: 4] @ heap/1048576\n", "?debug=1"},
        {"--- mutex:\ncycles/second=1\n", "?debug=1"},
        {"version: 1\ncreator: callgrind\nevents: Ir\nfn=main\n16 20\n", "callgrind"},
        {"\n<!DOCTYPE html>\n<title>Error 502\n", "HTML page"},
        {"{\"dhatFileVersion\": 2}", "DHAT"},
        {"404 page not found\n", "web server"},
        {"version https://git-lfs.github.com/spec/v1\nsize 12\n", "git lfs pull"},
        {"--- Execution profile ---\nTotal samples : 687\n", "-o collapsed"},
        {"Sampling at 49 Hertz\n\n    f\n    -      app (7)\n        3\n", "record with -f"},
        {"Tracing off-CPU time\n    f\n    -      app (7)\n        3\n", "record with -f"},
        {"{\"mode\":\"cpu\",\"missed_samples\":0}", "stackprof --stackcollapse"},
        {"# austin: 3.7.0\n# mode: full\nP1;T1;a.py:f:1 25,0,286\n", "without -f"},
    };
    for (size_t i = 0; i < PDB_COUNT(unsupported); i++)
        assert_contains(refusal_of(pdb_str_of(unsupported[i][0]), PDB_BAD_INPUT),
                        unsupported[i][1]);
    assert_contains(refusal_of(PDB_STR("\xff\xfe\x1f\0\xef\0\b\0\0\0\0\0"), PDB_BAD_INPUT),
                    "PowerShell");
    assert_string_equal(stacks_of(PDB_STR("<module>;flamegraph 1")), "<module>;flamegraph 1\n");
}

static void what_lies_beside_profiles_is_named_as_a_stray(void **state)
{
    (void)state;
    static const char *const strays[][2] = {
        {"goroutine 1 [running]:\nmain.main()\n", "?debug=2"},
        {"<?xml version=\"1.0\"?>\n<svg><!-- Flame graph --></svg>", "flame graph"},
        {"PeriodType: cpu nanoseconds\nSamples:\n 1 10000000: 1 2\n", "pprof -proto"},
        {"Type: cpu\n-----------+--------------\n  10ms   main\n", "pprof -proto"},
        {" Version: 2.1\n Chunks: 1\n Event Type Count\n jdk.ThreadPark 9 80\n", "jfr tool"},
        {"jdk.ExecutionSample {\n  startTime = 09:46:50\n}\n", "jfr tool"},
        {"Statistical profiling result from v8.log\n", "--cpu-prof"},
        {"real 0.50\nuser 0.30\nsys 0.01\n", "output of time"},
        {"mode: set\nshop/cart.go:10.10,12.2 1 0\n", "coverage"},
    };
    for (size_t i = 0; i < PDB_COUNT(strays); i++)
        assert_contains(refusal_of(pdb_str_of(strays[i][0]), PDB_NOT_PROFILE), strays[i][1]);
}

static void json_may_follow_a_title(void **state)
{
    (void)state;
    struct pdb_profile profile =
        read_text("Wrote 1 profile\n{\"shared\": {\"frames\": [{\"name\": \"a\"}]}, \"profiles\": "
                  "[{\"type\": "
                  "\"sampled\", \"unit\": \"none\", \"samples\": [[0]], \"weights\": [2]}]}");
    assert_string_equal(stacks_text(&profile), "a 2\n");
    assert_contains(profile.notes.at[0].ptr, "line 1");
}

static void check_limit(struct pdb_str bytes, struct pdb_limits past, struct pdb_limits within,
                        const char *flag)
{
    struct pdb_profile profile;
    assert_int_equal(read_with(bytes, (struct pdb_read_options){.limits = past}, &profile),
                     PDB_LIMIT);
    assert_contains(error.message, flag);
    assert_ok(read_with(bytes, (struct pdb_read_options){.limits = within}, &profile));
}

static void limits_are_exact_and_name_their_flags(void **state)
{
    (void)state;
    check_limit(PDB_STR("a;b;c 1"), (struct pdb_limits){.depth = 2},
                (struct pdb_limits){.depth = 3}, "--max-depth");
    check_limit(PDB_STR("a;twelve_bytes 1"), (struct pdb_limits){.name = 11},
                (struct pdb_limits){.name = 12}, "--max-name");
    struct pdb_str text = repeated("a;b 1\n", 50000);
    const struct pdb_str forms[] = {text, gzipped(text), in_zstd(text)};
    for (size_t i = 0; i < PDB_COUNT(forms); i++)
        check_limit(forms[i], (struct pdb_limits){.size = 299999},
                    (struct pdb_limits){.size = 300000}, "--max-unpacked");
}

static void a_line_of_any_length_meets_a_limit(void **state)
{
    (void)state;
    size_t size = PDB_LONGEST_HEAD + 100;
    char *text = memset(pdb_alloc_raw(arena, size, 1), 'x', size);
    memcpy(text, "# remark\n", 9);
    memcpy(text + size - 3, " 1\n", 3);
    assert_contains(refusal_of((struct pdb_str){text, size}, PDB_LIMIT), "line 2: a name is over");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(stacks_are_merged_and_names_kept),
        TEST(any_way_of_saving_gives_the_same),
        TEST(a_title_that_cannot_be_a_stack_is_passed_over),
        TEST(a_line_that_reads_as_a_stack_is_one),
        TEST(a_stack_that_could_be_a_remark_is_kept_with_a_note),
        TEST(a_name_may_hold_semicolons_and_newlines),
        TEST(a_bad_line_is_named),
        TEST(a_table_of_stacks_is_refused),
        TEST(two_readings_are_both_named),
        TEST(strict_reading_guesses_at_nothing),
        TEST(a_fraction_scales_the_whole_column),
        TEST(events_are_counts_unless_those_are_weights),
        TEST(options_say_what_counts_mean),
        TEST(every_member_and_frame_is_unpacked),
        TEST(damaged_packing_is_refused),
        TEST(strays_are_not_profiles),
        TEST(unsupported_files_are_named),
        TEST(what_lies_beside_profiles_is_named_as_a_stray),
        TEST(json_may_follow_a_title),
        TEST(limits_are_exact_and_name_their_flags),
        TEST(a_line_of_any_length_meets_a_limit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
