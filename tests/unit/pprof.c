/* Messages are spelled out with profile.proto's own field numbers, apart from the writer. */
#include "db/formats/common/builder.h"
#include "db/formats/pprof/protobuf.h"
#include "db/model/types.h"
#include "tests/support/profiles.h"
#include "tests/support/unit.h"

static struct pdb_str join(const struct pdb_str *parts, size_t count)
{
    struct pdb_buf out = {.arena = arena};
    for (size_t i = 0; i < count; i++)
        pdb_buf_str(&out, parts[i]);
    return pdb_buf_view(&out);
}

static struct pdb_str number(unsigned field, int64_t value)
{
    struct pdb_buf out = {.arena = arena};
    pdb_put_varint(&out, field << 3);
    pdb_put_varint(&out, (uint64_t)value);
    return pdb_buf_view(&out);
}

static struct pdb_str bytes(unsigned field, struct pdb_str content)
{
    struct pdb_buf out = {.arena = arena};
    pdb_put_bytes_field(&out, field, content);
    return pdb_buf_view(&out);
}

#define JOIN(...) \
    join((struct pdb_str[]){__VA_ARGS__}, PDB_COUNT(((struct pdb_str[]){__VA_ARGS__})))
#define MESSAGE(field, ...) bytes(field, JOIN(__VA_ARGS__))

/* The string table, from words with commas between. */
static struct pdb_str strings(const char *list)
{
    struct pdb_buf out = {.arena = arena};
    for (struct pdb_str rest = pdb_str_of(list), word; pdb_str_next(&rest, ',', &word);)
        pdb_put_bytes_field(&out, 6, word);
    return pdb_buf_view(&out);
}

static struct pdb_str pair(unsigned field, int64_t first, int64_t second)
{
    return MESSAGE(field, number(1, first), number(2, second));
}

/* Two types and one sample in one function; strings 1 to 5 name those. */
static struct pdb_str small(const char *list, int64_t first, int64_t second)
{
    return JOIN(pair(1, 1, 2), pair(1, 3, 4),
                MESSAGE(2, number(1, 1), number(2, first), number(2, second)),
                MESSAGE(4, number(1, 1), pair(4, 1, 0)), pair(5, 1, 5), strings(list));
}

static struct pdb_str small_cpu(void)
{
    return small(",samples,count,cpu,nanoseconds,main", 3, 30);
}

static const char *text_of(struct pdb_str message)
{
    struct pdb_profile profile = profile_of(message);
    return whole_text(&profile);
}

static void fields_are_read_in_any_order(void **state)
{
    (void)state;
    struct pdb_str message = JOIN(
        number(9, 1767225600 * PDB_SECOND), number(99, 1),
        strings(",wall,microseconds,outer,inner,a.go,/bin/app,abc,k,v,bytes,samples,count"),
        MESSAGE(2, bytes(1, PDB_STR("\x07")), number(1, 900), number(2, -5),
                bytes(2, PDB_STR("\2")), pair(3, 8, 9), MESSAGE(3, number(1, 10), number(3, 64)),
                pair(3, 8, 7)),
        MESSAGE(2, number(2, 1), number(2, 1)),
        MESSAGE(4, number(1, 900), number(2, 4), number(3, 0x10), pair(4, 2, 21), pair(4, 50, 12)),
        MESSAGE(4, number(1, 7), number(2, 4), number(3, 0xbeef)),
        MESSAGE(5, number(1, 50), number(2, 3), number(4, 5), number(5, 10)),
        MESSAGE(5, number(1, 2), number(3, 4)),
        MESSAGE(3, number(1, 4), number(5, 6), number(6, 7)), pair(1, 1, 2), pair(1, 11, 12),
        pair(11, 1, 2), number(12, 10), number(10, 5), number(14, 1));
    assert_string_equal(text_of(message),
                        "time 1767225600000000000 duration 5 default 0\n"
                        "build abc\n"
                        "wall:wall:nanoseconds:wall:nanoseconds period 10000 events 3\n"
                        "wall:samples:count:wall:nanoseconds period 10000 events 3\n"
                        "outer</bin/app a.go:10:12>;inner_[i]</bin/app :0:21>;beef</bin/app :0:0>"
                        "{bytes=64,k=v\x1f"
                        "abc} -5000 2\n"
                        " 1000 1\n");
}

static void types_imply_family_kind_and_events(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {",samples,count,cpu,nanoseconds,f", "process_cpu:cpu:nanoseconds:: period 0 events 3\n"},
        {",alloc_space,bytes,inuse_space,bytes,f",
         "memory:alloc_space:bytes:: period 0 events 0\n"
         "memory:inuse_space:bytes:: gauge period 0 events 0"},
        {",contentions,count,delay,nanoseconds,sync.(*Mutex).Unlock", "mutex:delay:"},
        {",contentions,count,delay,nanoseconds,sync.(*Mutex).Lock", "block:delay:"},
        {",contentions,count,delay,nanoseconds,runtime.chanrecv1", "block:delay:"},
        {",cycles_sample,count,cycles_event,count,f", ":cycles_event:count:: period 0 events 3"},
        {",cpu,count,cpu,count,f", "process_cpu:cpu_2:count"},
    };
    for (size_t i = 0; i < PDB_COUNT(cases); i++)
        assert_contains(text_of(small(cases[i][0], 3, 30)), cases[i][1]);
    struct pdb_str period = JOIN(pair(11, 3, 4), number(12, 10));
    assert_contains(text_of(JOIN(small(",a,b,cpu,ms,f", 1, 30), period)), "events 3\n");
    assert_contains(text_of(JOIN(small(",a,b,cpu,ms,f", 1, 31), period)), "events 0\nf");

    const struct pdb_str names[] = {PDB_STR("contentions"), PDB_STR("delay")};
    const struct pdb_str shown[] = {PDB_STR(""), PDB_STR("block_duration")};
    assert_str(pdb_family_of(names, shown, 2), "block");
}

static void implausible_times_are_mended_or_dropped(void **state)
{
    (void)state;
    for (int64_t scale = 1; scale < PDB_SECOND; scale *= 1000) {
        struct pdb_profile profile = profile_of(JOIN(small_cpu(), number(9, 1700000000 * scale)));
        assert_int_equal(profile.time, 1700000000 * PDB_SECOND);
        assert_contains(profile.notes.at[0].ptr, "2023-11-14T22:13:20Z; --time");
    }
    const int64_t hopeless[] = {15 * PDB_SECOND, -1, INT64_MAX};
    for (size_t i = 0; i < PDB_COUNT(hopeless); i++) {
        struct pdb_profile profile = profile_of(JOIN(small_cpu(), number(9, hopeless[i])));
        assert_true(profile.time == PDB_NO_TIME);
        assert_contains(profile.notes.at[0].ptr, "implausible");
    }
    struct pdb_profile upload;
    struct pdb_read_options options = {.uploaded = true};
    assert_ok(pdb_read_memory(arena, JOIN(small_cpu(), number(9, 1)), &options, &upload, &error));
    assert_contains(upload.notes.at[0].ptr, "; time= in /api/ingest sets one");
}

/* One sample, whose functions have these names, root first. */
static const char *pruned(const char *drop, const char *keep, const char *names)
{
    struct pdb_buf code = {.arena = arena}, locations = {.arena = arena};
    int depth = 1;
    for (const char *at = names; *at; at++)
        depth += *at == ',';
    for (int id = depth; id > 0; id--) {
        pdb_buf_str(&code, JOIN(MESSAGE(4, number(1, id), pair(4, id, 0)), pair(5, id, 4 + id)));
        pdb_buf_str(&locations, number(1, id));
    }
    struct pdb_profile profile =
        profile_of(JOIN(pair(1, 1, 2), MESSAGE(2, pdb_buf_view(&locations), number(2, 1)),
                        pdb_buf_view(&code), number(7, 3), number(8, 4),
                        strings(pdb_format(arena, ",a,b,%s,%s,%s", drop, keep, names).ptr)));
    return profile.notes.count ? profile.notes.at[0].ptr : stacks_text(&profile);
}

static void drop_frames_cuts_a_match_and_all_it_calls(void **state)
{
    (void)state;
    assert_string_equal(pruned("mall.*|new", "", "main,renew,malloc,brk"), "main;renew 1\n");
    assert_string_equal(pruned("mall.*", "mallet", "main,mallet,malloc"), "main;mallet 1\n");
    assert_string_equal(pruned("new", "", "new,new,main,new(long),brk"), "new;new;main 1\n");
    assert_string_equal(pruned("A::operator\\(\\)", "", "main,A::operator()(int)"), "main 1\n");
    assert_contains(pruned("(", "", "main"), "drop_frames is not applied: bad regular expression");
}

static void cpu_time_is_the_default_among_several_profilers_types(void **state)
{
    (void)state;
    struct pdb_str dotnet = small(",cpu,nanoseconds,lock_time,nanoseconds,f", 5, 0);
    assert_int_equal(profile_of(dotnet).default_column, 0);
    assert_int_equal(profile_of(JOIN(dotnet, number(14, 3))).default_column, 1);
    assert_int_equal(profile_of(small(",cpu,nanoseconds,wall,ms,f", 5, 0)).default_column, 1);
}

static enum pdb_status read_labelled(int names, int sets, struct pdb_limits limits)
{
    struct pdb_buf more = {.arena = arena};
    for (int i = 0; i < names; i++)
        pdb_buf_str(&more, strings(pdb_format(arena, "k%d", i).ptr));
    for (int i = 0; i < sets; i++)
        pdb_buf_str(&more, MESSAGE(2, number(2, 1), number(2, 1),
                                   MESSAGE(3, number(1, 6 + i % names), number(3, 1 + i))));
    return pdb_read_memory(arena, JOIN(small_cpu(), pdb_buf_view(&more)),
                           &(struct pdb_read_options){.limits = limits}, &(struct pdb_profile){0},
                           &error);
}

static void label_names_are_limited_over_the_whole_file(void **state)
{
    (void)state;
    assert_ok(read_labelled(256, 256, (struct pdb_limits){0}));
    assert_int_equal(read_labelled(257, 257, (struct pdb_limits){0}), PDB_LIMIT);
    assert_contains(error.message, "limit of 256 label names; raise that with --max-labels");
    assert_ok(read_labelled(257, 257, (struct pdb_limits){.labels = 257}));
    /* The store keeps a cell for each name in each set. */
    assert_ok(read_labelled(2, 900, (struct pdb_limits){.size = 1 << 20}));
    assert_int_equal(read_labelled(200, 900, (struct pdb_limits){.size = 1 << 20}), PDB_LIMIT);
    assert_contains(error.message, "distinct sets of sample labels");
}

static void damage_is_named_and_placed(void **state)
{
    (void)state;
    const struct {
        struct pdb_str extra;
        const char *message;
    } cases[] = {
        {MESSAGE(2, number(1, 2)), "pprof sample 2, at byte 80: it refers to location 2"},
        {MESSAGE(2, number(2, 1)), "it has 1 values for 2 sample types"},
        {MESSAGE(4, number(1, 2), pair(4, 9, 0)), "function 9, which the file lacks"},
        {pair(5, 2, 6), "string 6 of 6"},
        {MESSAGE(2, number(2, INT64_MAX), number(2, 0)), "more than 64 bits"},
        {number(2, 1), "field 2 has the wrong wire type"},
        {small_cpu(), "joined end to end"},
    };
    for (size_t i = 0; i < PDB_COUNT(cases); i++)
        assert_contains(refusal_of(JOIN(small_cpu(), cases[i].extra), PDB_BAD_INPUT),
                        cases[i].message);
    for (size_t size = pair(1, 1, 2).len; size < small_cpu().len; size++)
        assert_contains(refusal_of(pdb_str_slice(small_cpu(), 0, size), PDB_BAD_INPUT), "cut off");
}

static void limits_apply(void **state)
{
    (void)state;
    struct pdb_str message = JOIN(small_cpu(), MESSAGE(2, number(1, 1), number(1, 1), number(2, 1),
                                                       number(2, 1), pair(3, 1, 2), pair(3, 2, 1)));
    const struct {
        struct pdb_limits limits;
        const char *flag;
    } cases[] = {{{.depth = 1}, "--max-depth"},
                 {{.labels = 1}, "--max-labels"},
                 {{.name = 10}, "--max-name"},
                 {{.size = 50}, "--max-unpacked"}};
    for (size_t i = 0; i < PDB_COUNT(cases); i++) {
        struct pdb_read_options options = {.limits = cases[i].limits};
        struct pdb_profile profile;
        assert_int_equal(pdb_read_memory(arena, message, &options, &profile, &error), PDB_LIMIT);
        assert_contains(error.message, cases[i].flag);
    }
}

static struct pdb_str random_text(uint64_t *seed)
{
    static const char *const texts[] = {"", "a", "bytes", "64", "007", "é %41\n", "x;y"};
    return pdb_str_of(texts[random_below(seed, PDB_COUNT(texts))]);
}

static uint32_t random_frame(struct pdb_builder *builder, uint64_t *seed)
{
    struct pdb_frame frame = {.name = random_text(seed), .inlined = random_below(seed, 2)};
    frame.file = random_text(seed);
    frame.module = random_below(seed, 4) ? PDB_STR("m") : random_text(seed);
    frame.line = (int32_t)random_below(seed, 3) - 1;
    frame.start_line = (int32_t)random_below(seed, 2);
    frame.address = frame.name.len ? 0 : UINT64_MAX - random_below(seed, 3);
    uint32_t id;
    assert_ok(pdb_builder_frame(builder, frame, &id, &error));
    return id;
}

static void add_random_sample(struct pdb_builder *builder, uint64_t *seed)
{
    uint32_t frames[5], label_set, sample;
    size_t depth = random_below(seed, 6);
    for (size_t i = 0; i < depth; i++)
        frames[i] = random_frame(builder, seed);
    struct pdb_label labels[3];
    for (size_t i = 0; i < PDB_COUNT(labels); i++)
        labels[i] = (struct pdb_label){random_text(seed), random_text(seed)};
    assert_ok(pdb_builder_labels(builder, labels, PDB_COUNT(labels), &label_set, &error));
    assert_ok(pdb_builder_sample(builder, frames, depth, label_set, &sample, &error));
    for (uint32_t i = 0; i < builder->profile.columns.count; i++)
        assert_ok(pdb_builder_add(builder, sample, i, (int64_t)random_below(seed, 9) - 2, &error));
}

static struct pdb_profile random_profile(uint64_t *seed)
{
    struct pdb_builder builder;
    struct pdb_profile *profile = &builder.profile;
    pdb_builder_start(&builder, arena, arena, (struct pdb_limits){0});
    for (int i = 0; i < 3; i++) {
        struct pdb_type type = {random_text(seed), PDB_STR("delay"), PDB_STR("nanoseconds")};
        type.period_type = random_text(seed);
        type.gauge = random_below(seed, 2);
        type.fractional = random_below(seed, 2);
        uint32_t column;
        assert_ok(pdb_builder_column(&builder, type, &column, &error));
        profile->columns.at[column].events = (int64_t)random_below(seed, 3);
        profile->columns.at[column].period = (int64_t)random_below(seed, 3);
    }
    for (uint64_t left = random_below(seed, 8); left; left--)
        add_random_sample(&builder, seed);
    const int64_t times[] = {PDB_NO_TIME, 0, 1700000000, 1700000000 * PDB_SECOND};
    profile->time = times[random_below(seed, PDB_COUNT(times))];
    profile->duration = (int64_t)random_below(seed, 2);
    profile->default_column = random_below(seed, profile->columns.count);
    pdb_labels_set(arena, &profile->labels, PDB_STR("a b"), random_text(seed));
    PDB_PUSH(arena, profile->build_ids, PDB_STR("abc123"));
    return *profile;
}

static void any_profile_survives_being_written(void **state)
{
    (void)state;
    for (uint64_t round = 0, seed = 1; round < 200; round++) {
        struct pdb_profile profile = random_profile(&seed);
        struct pdb_buf written = {.arena = arena};
        pdb_write_pprof(&profile, round % 2, &written);
        assert_string_equal(text_of(pdb_buf_view(&written)), whole_text(&profile));
    }
}

/* As when pprof merges two exported files. */
static void comments_that_no_longer_fit_are_ignored(void **state)
{
    (void)state;
    struct pdb_str message =
        JOIN(small(",a,b,cpu,count,f,#profdb label pod x,#profdb label pod y,#profdb label app z,"
                   "#profdb type 1 cpu count own delta whole   0 5 15",
                   1, 30),
             bytes(13, PDB_STR("\6\7\x08\x09")));
    assert_contains(text_of(message), "{app=z}time");
    assert_contains(text_of(message), "own:cpu:count:: period 0 events 0\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(fields_are_read_in_any_order),
        TEST(types_imply_family_kind_and_events),
        TEST(implausible_times_are_mended_or_dropped),
        TEST(drop_frames_cuts_a_match_and_all_it_calls),
        TEST(cpu_time_is_the_default_among_several_profilers_types),
        TEST(label_names_are_limited_over_the_whole_file),
        TEST(damage_is_named_and_placed),
        TEST(limits_apply),
        TEST(any_profile_survives_being_written),
        TEST(comments_that_no_longer_fit_are_ignored),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
