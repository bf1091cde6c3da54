/* Recordings are written here field by field. Real ones are read by the corpus and interop tests.
 */
#include "db/formats/jfr/jfr.h"
#include "db/base/bytes.h"
#include "db/base/hash.h"
#include "db/formats/common/builder.h"
#include "tests/support/profiles.h"
#include "tests/support/unit.h"

enum {
    LONG = 2,
    STRING,
    SYMBOL,
    CLASS,
    METHOD,
    FRAME,
    TRACE,
    THREAD,
    STATE,
    NEST,
    EXECUTION,
    SETTING,
    WALL,
    MONITOR,
    PARK,
    ALLOC,
    LOST,
    SPANNED,
    BIRTH,
    TOTAL,
    TYPES
};
enum { SLEEPING = 1, RUNNABLE, ON_CPU };
enum { TICKS_PER_SECOND = 2000, START = 1767225600 };

/* A name, then fields as NAME:TYPE, where '*' before the type is a key and '[' an array. */
static const char *const layouts[TYPES] = {
    [LONG] = "long",
    [STRING] = "java.lang.String",
    [SYMBOL] = "jdk.types.Symbol string:3",
    [CLASS] = "java.lang.Class name:*4",
    [METHOD] = "jdk.types.Method type:*5 name:*4 descriptor:*4",
    [FRAME] = "jdk.types.StackFrame method:*6 lineNumber:2 type:*4",
    [TRACE] = "jdk.types.StackTrace truncated:2 frames:[7",
    [THREAD] = "java.lang.Thread javaName:3 javaThreadId:2",
    [STATE] = "jdk.types.ThreadState name:3",
    [NEST] = "test.HoldsItself inner:11",
    [EXECUTION] = "jdk.ExecutionSample stackTrace:*8 sampledThread:*9 state:*10 contextId:2",
    [SETTING] = "jdk.ActiveSetting id:2 name:3 value:3",
    [WALL] = "profiler.WallClockSample stackTrace:*8 samples:2 state:*10",
    [MONITOR] = "jdk.JavaMonitorEnter stackTrace:*8 duration:2",
    [PARK] = "jdk.ThreadPark stackTrace:*8 duration:2",
    [ALLOC] = "jdk.ObjectAllocationSample stackTrace:*8 weight:2 eventThread:*9 startTime:2",
    [LOST] = "jdk.CPUTimeSamplesLost lostSamples:2",
    [SPANNED] = "profiler.Malloc stackTrace:*8 contextId:2 spanId:2 spanName:2 traceIdLo:2",
    [BIRTH] = "jdk.ThreadStart thread:*9 parentThread:*9",
    [TOTAL] = "jdk.ThreadAllocationStatistics thread:*9 allocated:2",
};

#define NUMBERS(buf, ...) \
    put_numbers(buf, (const uint64_t[]){__VA_ARGS__}, PDB_COUNT(((const uint64_t[]){__VA_ARGS__})))
#define EVENT(buf, ...)                         \
    do {                                        \
        struct pdb_buf body = {.arena = arena}; \
        NUMBERS(&body, __VA_ARGS__);            \
        put_event(buf, &body);                  \
    } while (0)
/* Takes all nine bytes. */
#define WIDE_KEY UINT64_C(0xfedcba9876543210)

static void put_numbers(struct pdb_buf *buf, const uint64_t *numbers, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        uint64_t number = numbers[i];
        for (int bytes = 0; bytes < 8 && number >= 0x80; bytes++, number >>= 7)
            pdb_buf_char(buf, (char)(number | 0x80));
        pdb_buf_char(buf, (char)number);
    }
}

static void put_string(struct pdb_buf *buf, const char *text)
{
    NUMBERS(buf, 3, strlen(text));
    pdb_buf_text(buf, text);
}

/* The size is padded to two bytes, as writers do. */
static void put_event(struct pdb_buf *buf, const struct pdb_buf *body)
{
    pdb_buf_char(buf, (char)((body->len + 2) | 0x80));
    pdb_buf_char(buf, (char)((body->len + 2) >> 7));
    pdb_buf_str(buf, pdb_buf_view(body));
}

static void put_setting_of(struct pdb_buf *buf, int type, const char *name, const char *value)
{
    struct pdb_buf body = {.arena = arena};
    NUMBERS(&body, SETTING, type);
    put_string(&body, name);
    put_string(&body, value);
    put_event(buf, &body);
}

static void put_setting(struct pdb_buf *buf, const char *name, const char *value)
{
    put_setting_of(buf, EXECUTION, name, value);
}

static struct pdb_intern words;

static uint32_t word(const char *text)
{
    return pdb_intern(arena, &words, pdb_str_of(text));
}

static void put_class(struct pdb_buf *tree, int id)
{
    char *rest = strcpy(pdb_alloc(arena, strlen(layouts[id]) + 1, 1), layouts[id]);
    size_t fields = 0;
    for (const char *at = rest; *at; at++)
        fields += *at == ':';
    uint32_t name = word(strsep(&rest, " "));
    NUMBERS(tree, word("class"), 2, word("name"), name, word("id"),
            word(pdb_format(arena, "%d", id).ptr), fields);
    while (rest) {
        name = word(strsep(&rest, ":"));
        const char *type = strsep(&rest, " ");
        NUMBERS(tree, word("field"), 4, word("name"), name, word("class"),
                word(type + strspn(type, "*[")), word("constantPool"),
                word(*type == '*' ? "true" : "false"), word("dimension"),
                word(*type == '[' ? "1" : "0"), 0);
    }
}

static void put_metadata(struct pdb_buf *buf)
{
    struct pdb_buf tree = {.arena = arena}, body = {.arena = arena};
    words = (struct pdb_intern){0};
    NUMBERS(&tree, word("root"), 0, 1, word("metadata"), 0, TYPES - LONG);
    for (int id = TYPES - 1; id >= LONG; id--)
        put_class(&tree, id);
    NUMBERS(&body, 0, 0, 0, 0, words.keys.count);
    for (size_t i = 0; i < words.keys.count; i++)
        put_string(&body, words.keys.at[i].ptr);
    pdb_buf_str(&body, pdb_buf_view(&tree));
    put_event(buf, &body);
}

/* Trace 1 is main, and WIDE_KEY is main, price (inlined) and a native function. */
static void put_pools(struct pdb_buf *buf)
{
    static const char *const symbols[] = {"shop/Cart", "main", "price",  "libc.so",
                                          "write",     "()L;", "Inlined"};
    struct pdb_buf body = {.arena = arena};
    NUMBERS(&body, 1, 0, 0, 0, 0, 7);
    NUMBERS(&body, TRACE, 2, 1, 0, 1, 1, 10, 0, WIDE_KEY, 1, 3, 3, -1, 0, 2, 20, 7, 1, 11, 0);
    NUMBERS(&body, METHOD, 3, 1, 1, 2, 0, 2, 1, 3, 0, 3, 2, 5, 6);
    NUMBERS(&body, CLASS, 2, 1, 1, 2, 4);
    /* Thread 1 is named by key, in Latin-1, and thread 2 in UTF-16. */
    NUMBERS(&body, THREAD, 2, 1, 2, 9, 101, 2, 4, 3, 'w', 0xd83d, 0xde00, 102);
    NUMBERS(&body, STRING, 1, 9, 5, 1);
    pdb_buf_char(&body, '\xe9');
    NUMBERS(&body, STATE, 3, SLEEPING);
    put_string(&body, "STATE_SLEEPING");
    NUMBERS(&body, RUNNABLE);
    put_string(&body, "STATE_RUNNABLE");
    NUMBERS(&body, ON_CPU);
    put_string(&body, "STATE_DEFAULT");
    NUMBERS(&body, SYMBOL, PDB_COUNT(symbols));
    for (size_t i = 0; i < PDB_COUNT(symbols); i++) {
        NUMBERS(&body, i + 1);
        put_string(&body, symbols[i]);
    }
    put_event(buf, &body);
}

static struct pdb_str chunk_of(const struct pdb_buf *events)
{
    enum { HEADER = 68 };
    struct pdb_buf rest = {.arena = arena}, chunk = {.arena = arena};
    put_metadata(&rest);
    pdb_buf_str(&rest, pdb_buf_view(events));
    size_t pools = HEADER + rest.len;
    put_pools(&rest);
    pdb_buf_add(&chunk, "FLR\0\0\2\0\1", 8);
    uint64_t fields[] = {HEADER + rest.len, pools, HEADER,          START * PDB_SECOND,
                         PDB_SECOND,        0,     TICKS_PER_SECOND};
    for (size_t i = 0; i < PDB_COUNT(fields); i++)
        pdb_put_big(&chunk, fields[i], 8);
    pdb_put_big(&chunk, 1, 4);
    pdb_buf_str(&chunk, pdb_buf_view(&rest));
    return pdb_buf_view(&chunk);
}

static const char *types_of(const struct pdb_profile *profile)
{
    struct pdb_buf text = {.arena = arena};
    for (size_t i = 0; i < profile->columns.count; i++) {
        const struct pdb_type *type = &profile->columns.at[i].type;
        pdb_buf_printf(&text, "%s%.*s:%.*s ", i == profile->default_column ? "*" : "",
                       PDB_FMT(type->family), PDB_FMT(type->name));
    }
    return pdb_buf_view(&text).ptr;
}

static struct pdb_buf three_samples(void)
{
    struct pdb_buf events = {.arena = arena};
    EVENT(&events, EXECUTION, WIDE_KEY, 1, 0, 5);
    EVENT(&events, EXECUTION, 1, 2, RUNNABLE, 5);
    EVENT(&events, 999, 1, 2, 3);
    EVENT(&events, EXECUTION, 77, 0, 0, 6);
    return events;
}

static void execution_samples_of_two_chunks(void **state)
{
    (void)state;
    struct pdb_buf events = three_samples(), file = {.arena = arena};
    struct pdb_str plain = chunk_of(&events);
    put_setting(&events, "period", "20 ms");
    pdb_buf_str(&file, chunk_of(&events));
    pdb_buf_str(&file, plain);
    struct pdb_profile profile = profile_of(pdb_buf_view(&file));
    assert_string_equal(stacks_text(&profile),
                        "shop.Cart.main;shop.Cart.price_[i];write{thread=\xc3\xa9} 2\n"
                        "shop.Cart.main{state=STATE_RUNNABLE,thread=w\xf0\x9f\x98\x80} 2\n"
                        " 2\n");
    assert_string_equal(types_of(&profile), "*process_cpu:samples ");
    assert_int_equal(profile.columns.at[0].period, 20 * PDB_MILLISECOND);
    assert_int_equal(profile.columns.at[0].events, 6);
    assert_str(profile.frames.at[0].module, "libc.so");
    assert_int_equal(profile.frames.at[0].line, 0);
    assert_int_equal(profile.frames.at[1].line, 20);
    assert_int_equal(profile.time, START * PDB_SECOND);
    assert_int_equal(profile.duration, PDB_SECOND); /* both cover the same second */
    assert_contains(profile.notes.at[0].ptr, "2 of 6 samples lack their outermost frames");
}

static void put_later(struct pdb_buf *file, struct pdb_str chunk, int seconds)
{
    enum { START_AT = 32 };
    pdb_buf_str(file, pdb_str_slice(chunk, 0, START_AT));
    pdb_put_big(file, (START + seconds) * PDB_SECOND, 8);
    pdb_buf_str(file, pdb_str_slice(chunk, START_AT + 8, chunk.len));
}

static void a_gap_between_chunks_is_no_part_of_the_duration(void **state)
{
    (void)state;
    struct pdb_buf events = three_samples(), file = {.arena = arena};
    struct pdb_str chunk = chunk_of(&events);
    pdb_buf_str(&file, chunk);
    put_later(&file, chunk, 60);
    assert_int_equal(profile_of(pdb_buf_view(&file)).duration, 2 * PDB_SECOND);
}

static void lost_samples_are_counted_in_a_note(void **state)
{
    (void)state;
    struct pdb_buf events = {.arena = arena};
    EVENT(&events, EXECUTION, 1, 2, RUNNABLE, 5);
    EVENT(&events, LOST, 3);
    EVENT(&events, LOST, 4);
    assert_contains(profile_of(chunk_of(&events)).notes.at[0].ptr, "lost 7 CPU-time samples");
}

static void other_events_have_their_own_types(void **state)
{
    (void)state;
    struct pdb_buf events = {.arena = arena};
    put_setting(&events, "wall", "1000");
    EVENT(&events, MONITOR, 1, 1);
    EVENT(&events, MONITOR, 1, 3);
    EVENT(&events, PARK, 1, TICKS_PER_SECOND);
    EVENT(&events, ALLOC, 1, 4096, 0, 0);
    EVENT(&events, ALLOC, 1, 4096, 0, 0);
    EVENT(&events, WALL, 1, 7, 0);
    struct pdb_profile profile = profile_of(chunk_of(&events));
    assert_string_equal(types_of(&profile),
                        "mutex:contentions mutex:delay block:contentions block:delay "
                        "memory:alloc_sample_objects memory:alloc_sample_bytes "
                        "*wall:wall wall:wall_samples process_cpu:samples ");
    assert_string_equal(stacks_text(&profile),
                        "shop.Cart.main 2 2000000 1 1000000000 2 8192 7000 7 0\n");
}

static void samples_of_a_counter_are_not_cpu_samples(void **state)
{
    (void)state;
    static const char *const sampled[] = {"cpu", "page-faults"};
    struct pdb_buf file = {.arena = arena};
    for (size_t i = 0; i < PDB_COUNT(sampled); i++) {
        struct pdb_buf events = three_samples();
        put_setting(&events, "event", sampled[i]);
        pdb_buf_str(&file, chunk_of(&events));
        struct pdb_profile alone = profile_of(chunk_of(&events));
        assert_string_equal(types_of(&alone),
                            i ? "*page-faults:samples " : "*process_cpu:samples ");
    }
    struct pdb_profile both = profile_of(pdb_buf_view(&file));
    assert_int_equal(both.columns.count, 2);
    assert_int_equal(both.columns.at[0].events, 3);
}

static void the_jvms_utf8_becomes_the_standard_one(void **state)
{
    (void)state;
    struct pdb_buf events = three_samples();
    put_setting(&events, "event", "\xed\x95\x9c.f\xed\xa0\xbd\xed\xb8\x80");
    assert_str(profile_of(chunk_of(&events)).columns.at[0].type.family, "\ud55c.f\U0001f600");
}

static void an_event_that_never_came_counts_as_zero(void **state)
{
    (void)state;
    struct pdb_buf events = three_samples();
    put_setting_of(&events, MONITOR, "enabled", "true");
    put_setting_of(&events, PARK, "enabled", "false");
    struct pdb_profile profile = profile_of(chunk_of(&events));
    assert_string_equal(types_of(&profile), "*process_cpu:samples mutex:contentions mutex:delay ");
    assert_int_equal(pdb_column_total(&profile, 2), 0);
    events.len = 0;
    put_setting_of(&events, MONITOR, "enabled", "true");
    profile = profile_of(chunk_of(&events));
    assert_string_equal(types_of(&profile), "mutex:contentions *mutex:delay process_cpu:samples ");
    assert_int_equal(profile.notes.count, 0);
}

static int64_t allocated_in(struct pdb_str file)
{
    struct pdb_profile profile = profile_of(file);
    return pdb_column_total(&profile, profile.default_column);
}

static void a_first_allocation_sample_leaves_out_the_past(void **state)
{
    (void)state;
    struct pdb_buf events = {.arena = arena};
    EVENT(&events, ALLOC, 1, 10, 1, 2);
    EVENT(&events, ALLOC, 1, 9000, 1, 1); /* the earliest, though not the first written */
    EVENT(&events, ALLOC, 1, 30, 1, 3);
    EVENT(&events, ALLOC, 1, 500, 2, 4);
    struct pdb_str chunk = chunk_of(&events);
    assert_int_equal(allocated_in(chunk), 20 + 10 + 30);

    for (int seconds = 1; seconds <= 2; seconds++) { /* the next chunk, then another recording */
        struct pdb_buf file = {.arena = arena};
        pdb_buf_str(&file, chunk);
        put_later(&file, chunk, seconds);
        assert_int_equal(allocated_in(pdb_buf_view(&file)), 60 + (seconds == 1 ? 9540 : 60));
    }
    EVENT(&events, BIRTH, 1, 0);
    EVENT(&events, BIRTH, 2, 1);
    assert_int_equal(allocated_in(chunk_of(&events)), 60 + 500);
    EVENT(&events, TOTAL, 1, 9040); /* at the chunk's end */
    assert_int_equal(allocated_in(chunk_of(&events)), 60 + 500);
    EVENT(&events, TOTAL, 1, 8000); /* at its start */
    assert_int_equal(allocated_in(chunk_of(&events)), 1000 + 10 + 30 + 500);
    assert_int_equal(profile_of(chunk_of(&events)).notes.count, 0);

    events.len = 0; /* an earlier recording sampled the thread last */
    EVENT(&events, TOTAL, 1, 8000);
    EVENT(&events, ALLOC, 1, 3000, 1, 1);
    EVENT(&events, TOTAL, 1, 8700);
    assert_int_equal(allocated_in(chunk_of(&events)), 700);

    events.len = 0;
    EVENT(&events, ALLOC, 1, 5 << 20, 1, 1);
    assert_contains(profile_of(chunk_of(&events)).notes.at[0].ptr, "leaves out 5 MiB");
}

static struct pdb_buf samples_in_each_state(const char *event)
{
    struct pdb_buf events = {.arena = arena};
    put_setting(&events, "event", event);
    put_setting(&events, "interval", "10");
    for (int i = 0; i < 7; i++)
        EVENT(&events, EXECUTION, 1, 0, i < 4 ? SLEEPING : i < 6 ? RUNNABLE : ON_CPU, 0);
    return events;
}

static const char *totals_of(const struct pdb_buf *events, const struct pdb_jfr_agent *agent)
{
    struct pdb_profile profile;
    struct pdb_buf text = {.arena = arena};
    assert_ok(pdb_read_memory(arena, chunk_of(events),
                              &(struct pdb_read_options){.jfr_agent = agent}, &profile, &error));
    for (size_t i = 0; i < profile.columns.count; i++)
        pdb_buf_printf(&text, "%.*s=%d ", PDB_FMT(profile.columns.at[i].type.name),
                       (int)pdb_column_total(&profile, i));
    return text.ptr;
}

static void only_running_threads_are_cpu_samples(void **state)
{
    (void)state;
    struct pdb_buf events = samples_in_each_state("wall");
    assert_string_equal(totals_of(&events, NULL), "wall=70 wall_samples=7 samples=3 ");
    events = samples_in_each_state("itimer");
    assert_string_equal(totals_of(&events, NULL), "samples=3 ");
    put_setting(&events, "wall", "100");
    assert_string_equal(totals_of(&events, NULL), "wall=600 wall_samples=6 samples=1 ");
}

static void an_upload_has_its_contexts_and_spans(void **state)
{
    (void)state;
    struct pdb_buf events = {.arena = arena};
    put_setting(&events, "event", "itimer");
    EVENT(&events, SPANNED, 1, 5, 0, 0, 0);
    EVENT(&events, SPANNED, 1, 5, WIDE_KEY, 8, 0);
    EVENT(&events, SPANNED, 1, 6, 0xab, 9, 0xc);
    struct pdb_jfr_agent agent = {0};
    struct pdb_labels context = {0};
    pdb_labels_set(arena, &context, PDB_STR("route"), PDB_STR("cart"));
    pdb_labels_set(arena, &context, PDB_STR("span_name"), PDB_STR("outer"));
    PDB_PUSH(arena, agent.contexts, context);
    PDB_PUSH(arena, agent.strings, PDB_STR("GET"));
    *pdb_map_slot(arena, &agent.context_by_id, 5) = 0;
    *pdb_map_slot(arena, &agent.string_by_id, 8) = 0;
    struct pdb_read_options options = {.jfr_agent = &agent};
    struct pdb_profile profile;
    assert_ok(pdb_read_memory(arena, chunk_of(&events), &options, &profile, &error));
    assert_string_equal(
        stacks_text(&profile),
        "shop.Cart.main{route=cart,span_name=outer} 1 0\n"
        "shop.Cart.main{route=cart,span_id=fedcba9876543210,span_name=GET} 1 0\n"
        "shop.Cart.main{span_id=00000000000000ab,trace_id=0000000000000000000000000000000c} 1 0\n");
    assert_str(pdb_labels_get(&profile.labels, PDB_STR("jfr_event")), "itimer");
}

static void an_upload_is_weighed_by_the_files_intervals(void **state)
{
    (void)state;
    const struct pdb_jfr_agent agent = {.period = 1000};
    struct pdb_buf events = three_samples();
    assert_string_equal(totals_of(&events, &agent), "cpu=3000 ");
    put_setting(&events, "interval", "10");
    assert_string_equal(totals_of(&events, &agent), "cpu=30 ");

    for (int apart = 0; apart < 2; apart++) {
        events.len = 0;
        put_setting(&events, "event", apart ? "itimer" : "wall");
        put_setting(&events, "enabled", "true");
        put_setting(&events, "interval", "10");
        if (apart)
            put_setting(&events, "wall", "100");
        EVENT(&events, WALL, 1, 2, RUNNABLE);
        EVENT(&events, WALL, 1, 5, SLEEPING);
        assert_string_equal(totals_of(&events, &agent),
                            apart ? "wall=700 cpu=0 " : "cpu=20 wall=70 ");
    }
}

static void damage_is_named(void **state)
{
    (void)state;
    struct pdb_buf events = {.arena = arena};
    struct pdb_str whole = chunk_of(&events);
    assert_contains(refusal_of(pdb_str_slice(whole, 0, 100), PDB_BAD_INPUT),
                    "JFR chunk 1, at byte 0: it is cut short");
    EVENT(&events, EXECUTION, 1);
    assert_contains(refusal_of(chunk_of(&events), PDB_BAD_INPUT),
                    "the jdk.ExecutionSample at offset");
    events.len = 0;
    NUMBERS(&events, 0, EXECUTION);
    assert_contains(refusal_of(chunk_of(&events), PDB_BAD_INPUT), "has an impossible size");
    events.len = 0;
    EVENT(&events, 1, 0, 0, 0, 0, 1, NEST, 1, 1, 0);
    assert_contains(refusal_of(chunk_of(&events), PDB_BAD_INPUT), "the constant pool at offset");
    events.len = 0;
    EVENT(&events, 1, 0, 0, 0, 0, 1, TRACE, 1, 1, 0, UINT32_MAX);
    assert_contains(refusal_of(chunk_of(&events), PDB_BAD_INPUT), "the constant pool at offset");

    events = three_samples();
    struct pdb_read_options options = {.limits.depth = 2};
    struct pdb_profile profile;
    assert_int_equal(pdb_read_memory(arena, chunk_of(&events), &options, &profile, &error),
                     PDB_LIMIT);
}

static void a_live_recording_is_read_as_far_as_it_is_finished(void **state)
{
    (void)state;
    enum { METADATA_AT = 24, STATE_AT = 64 };
    struct pdb_buf events = three_samples(), file = {.arena = arena};
    struct pdb_str whole = chunk_of(&events);
    pdb_buf_str(&file, whole);
    pdb_buf_str(&file, pdb_str_slice(whole, 0, 100));
    assert_contains(refusal_of(pdb_buf_view(&file), PDB_BAD_INPUT), "it is cut short");

    memset(file.ptr + whole.len + METADATA_AT, 0, 8);
    struct pdb_profile profile = profile_of(pdb_buf_view(&file));
    assert_int_equal(pdb_column_total(&profile, 0), 3);
    assert_contains(profile.notes.at[0].ptr, "still being written, so its last 100 of");
    assert_contains(refusal_of((struct pdb_str){file.ptr + whole.len, 100}, PDB_BAD_INPUT),
                    "never finished");

    /* The JDK's events since its last flush. */
    memset(file.ptr + whole.len, 7, 100);
    assert_contains(refusal_of(pdb_buf_view(&file), PDB_BAD_INPUT), "JFR chunk 2");
    file.ptr[STATE_AT] = 2;
    profile = profile_of(pdb_buf_view(&file));
    assert_int_equal(pdb_column_total(&profile, 0), 3);
    assert_contains(profile.notes.at[0].ptr, "still being written");
}

/* Most changes to one byte leave a file that can be read; none may crash, hang or invent samples.
 */
static void any_byte_may_be_wrong(void **state)
{
    (void)state;
    struct pdb_buf events = three_samples();
    struct pdb_str whole = chunk_of(&events);
    struct pdb_read_options options = {.format = "jfr"};
    uint64_t seed = 1;
    for (size_t round = 0; round < 2 * whole.len; round++) {
        struct pdb_arena *scratch = pdb_arena_child(arena);
        char *bytes = pdb_copy(scratch, whole.ptr, whole.len, 1);
        bytes[round / 2] = (char)random_below(&seed, round % 2 ? 256 : TYPES);
        struct pdb_profile profile;
        if (pdb_read_memory(scratch, (struct pdb_str){bytes, whole.len}, &options, &profile,
                            &error))
            assert_int_equal(error.status, PDB_BAD_INPUT);
        else
            assert_in_range(profile.samples.count, 0, 4);
        pdb_arena_free(scratch);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(execution_samples_of_two_chunks),
        TEST(a_gap_between_chunks_is_no_part_of_the_duration),
        TEST(lost_samples_are_counted_in_a_note),
        TEST(other_events_have_their_own_types),
        TEST(samples_of_a_counter_are_not_cpu_samples),
        TEST(the_jvms_utf8_becomes_the_standard_one),
        TEST(an_event_that_never_came_counts_as_zero),
        TEST(a_first_allocation_sample_leaves_out_the_past),
        TEST(only_running_threads_are_cpu_samples),
        TEST(an_upload_has_its_contexts_and_spans),
        TEST(an_upload_is_weighed_by_the_files_intervals),
        TEST(damage_is_named),
        TEST(a_live_recording_is_read_as_far_as_it_is_finished),
        TEST(any_byte_may_be_wrong),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
