/* Answers, statistics included, are the same to the byte with and without roll-ups, and on one
 * thread or many, while late profiles keep arriving. */
#include "tests/support/unit.h"

#include <stdlib.h>

#include "db/base/parallel.h"
#include "db/formats/common/builder.h"
#include "db/open.h"
#include "grammar/parse.h"
#include "query/engine.h"
#include "query/render/render.h"
#include "tests/support/numbered.h"

#define START (INT64_C(1767304800) * PDB_SECOND) /* two hours before a midnight */
enum { MINUTES = 240, FUNCTIONS = 12 };

struct world {
    uint64_t seed;
    struct pdb_store *store;
    struct pdb_id first;
    size_t answered, rolled_up;
};

static size_t below(struct world *world, size_t bound)
{
    return random_below(&world->seed, bound);
}

#define ONE_OF(world, ...)                                                                         \
    ((const char *const[]){__VA_ARGS__})[below(world, sizeof((const char *const[]){__VA_ARGS__}) / \
                                                          sizeof(const char *))]

static uint32_t random_labels(struct world *world, struct pdb_builder *builder)
{
    struct pdb_label labels[] = {
        {PDB_STR("endpoint"), pdb_str_of(ONE_OF(world, "a", "a", "b", "c", ""))},
        {PDB_STR("tenant"), pdb_str_of(below(world, 60) ? "common" : "rare")},
        {PDB_STR("span_id"), pdb_format(builder->arena, "%zx", below(world, 100))},
        {PDB_STR("tid"), pdb_str_of(ONE_OF(world, "1", "2"))},
    };
    uint32_t set;
    assert_ok(pdb_builder_labels(builder, labels, PDB_COUNT(labels), &set, &error));
    return set;
}

static void add_sample(struct world *world, struct pdb_builder *builder, bool late)
{
    uint32_t stack[5], sample;
    size_t depth = below(world, PDB_COUNT(stack) + 1), function = 0;
    for (size_t i = 0; i < depth; i++) {
        function = (function * 3 + below(world, 3)) % FUNCTIONS;
        if (below(world, 100) == 0) /* so rare that a whole function may be zero in one type */
            function += FUNCTIONS * below(world, 20);
        struct pdb_frame frame = {pdb_format(builder->arena, "f%zu", function), PDB_STR("f.c"),
                                  .line = (int32_t)below(world, 2) + 1};
        assert_ok(pdb_builder_frame(builder, frame, &stack[i], &error));
    }
    int64_t ticks = (int64_t)(1 + below(world, 9)) * (late && function == 1 ? 2 : 1);
    assert_ok(
        pdb_builder_sample(builder, stack, depth, random_labels(world, builder), &sample, &error));
    assert_ok(pdb_builder_add(builder, sample, 0, ticks * 10, &error));
    assert_ok(pdb_builder_add(builder, sample, 1, ticks, &error));
    assert_ok(pdb_builder_add(builder, sample, 2, (int64_t)below(world, 5) - 2, &error));
}

static void prepare(struct world *world, struct pdb_arena *scratch, struct pdb_prepared *out)
{
    static const char *const types[] = {"cpu", "samples", "inuse"};
    struct pdb_builder *builder = PDB_NEW(scratch, struct pdb_builder);
    struct pdb_origin *origin = PDB_NEW(scratch, struct pdb_origin);
    size_t second = below(world, (size_t)MINUTES * 60);
    if (below(world, 4) == 0) /* three minutes are busy enough for roll-ups of their own */
        second = (size_t)(89 + 8 * below(world, 3)) * 60 + second % 60;
    pdb_builder_start(builder, scratch, scratch, (struct pdb_limits){0});
    for (size_t i = 0; i < PDB_COUNT(types); i++) {
        struct pdb_type type = {PDB_STR("test"), pdb_str_of(types[i]), PDB_STR("count"),
                                .gauge = i == 2};
        uint32_t column;
        assert_ok(pdb_builder_column(builder, type, &column, &error));
    }
    for (size_t left = below(world, below(world, 20) ? 30 : 300); left > 0; left--)
        add_sample(world, builder, second > (size_t)MINUTES * 30);
    builder->profile.columns.at[0].events = pdb_column_total(&builder->profile, 1);
    builder->profile.duration = 10 * PDB_SECOND;
    origin->time = START + (int64_t)second * PDB_SECOND;
    pdb_labels_set(scratch, &origin->labels, PDB_STR("service"), PDB_STR("shop"));
    pdb_labels_set(scratch, &origin->labels, PDB_STR("region"),
                   pdb_str_of(ONE_OF(world, "eu", "eu", "us")));
    pdb_labels_set(scratch, &origin->labels, PDB_STR("pod"),
                   pdb_format(scratch, "p%zu", below(world, 6)));
    assert_ok(pdb_prepare(scratch, &builder->profile, origin, out, &error));
}

static void ingest(struct world *world, size_t count)
{
    struct pdb_arena *scratch = pdb_arena_child(arena);
    struct pdb_prepared **batch = PDB_ARRAY(scratch, struct pdb_prepared *, count);
    for (size_t i = 0; i < count; i++) {
        batch[i] = PDB_NEW(scratch, struct pdb_prepared);
        prepare(world, scratch, batch[i]);
    }
    assert_ok(pdb_store_write(world->store, batch, count, &error));
    if (!world->answered)
        world->first = batch[0]->id;
    pdb_arena_free(scratch);
}

static void put_selector(struct world *world, struct pdb_buf *text, const char *type,
                         const char *matchers, size_t from, size_t to)
{
    pdb_buf_printf(text, "%s{%s}[", type, matchers);
    pdb_put_time(text, START + (int64_t)from * PDB_MINUTE);
    pdb_buf_text(text, " .. ");
    pdb_put_time(text,
                 START + (int64_t)(to - (below(world, 3) ? 0 : below(world, 20))) * PDB_MINUTE);
    pdb_buf_text(text, "]");
}

static struct pdb_str random_statement(struct world *world)
{
    struct pdb_buf text = {.arena = arena};
    const char *type = ONE_OF(world, "cpu", "cpu", "samples", "inuse");
    const char *matchers = ONE_OF(world, "", "", "region=eu", "endpoint=a", "endpoint!=b",
                                  "tenant=rare", "span_id=\"1*\"", "tid=1", "pod!=p0");
    size_t from = below(world, 2) ? 0 : below(world, 60), middle = 90 + 15 * below(world, 3);
    bool diff = below(world, 3);
    pdb_buf_text(&text, diff ? "diff " : "");
    put_selector(world, &text, type, matchers, from, diff ? middle : MINUTES);
    if (diff) {
        pdb_buf_text(&text, " vs ");
        put_selector(world, &text, type, matchers, middle, MINUTES);
        pdb_buf_text(&text, ONE_OF(world, "", "", "| within endpoint", "| within pod",
                                   "| within region", "| scale share"));
    }
    pdb_buf_text(&text, ONE_OF(world, "", "", "| focus f1", "| hide f2 | invert", "| frames line",
                               "| each region", "| sample 200"));
    pdb_buf_text(&text, ONE_OF(world, "| top", "| top by total", "| tree 25", "| tree",
                               "| callers f1", "| lines f1", "| ignore f3 | sum by endpoint",
                               "| ignore f3 | sum by span_id", "| ignore f3 | series 1h by pod",
                               "| ignore f3 | series 1h by region", diff ? "" : "| changes"));
    return pdb_buf_view(&text);
}

/* The result as JSON, or the error. */
static const char *answer(struct world *world, const struct pdb_statement *statement, bool roll_ups,
                          const char *threads)
{
    struct pdb_engine engine = {.store = world->store, .no_roll_ups = !roll_ups, .explain = true};
    struct pdb_buf out = {.arena = arena};
    struct pdb_result result;
    setenv("PROFDB_THREADS", threads, 1);
    pdb_split_finely(roll_ups);
    if (pdb_run(arena, &engine, statement, &result, &error) != PDB_OK)
        return pdb_format(arena, "%s", error.message).ptr;
    for (size_t i = 0; i < result.steps.count; i++) {
        bool used = strcmp(result.steps.at[i].name, "merge") == 0 &&
                    !pdb_str_starts(result.steps.at[i].detail, "0 roll-ups");
        assert_true(roll_ups || !used);
        world->rolled_up += used;
    }
    world->answered += roll_ups;
    result.steps.count = 0;
    assert_ok(pdb_renderer_named(PDB_STR("json"))
                  ->render(&result, &(struct pdb_render_options){0}, &out, &error));
    return out.ptr;
}

static void compare_answers(struct world *world)
{
    struct pdb_source source = {.text = random_statement(world)};
    struct pdb_scope scope = {.arena = arena};
    struct pdb_script script = {0};
    assert_ok(pdb_parse_script(arena, &scope, &source, &script, &error));
    const char *plain = answer(world, script.at, false, "1");
    const char *fast = answer(world, script.at, true, ONE_OF(world, "1", "2", "5"));
    if (strcmp(plain, fast) != 0)
        fail_msg("%s\n%.3000s\n%.3000s", source.text.ptr, plain, fast);
}

static void roll_ups_and_threads_change_no_answer(void **state)
{
    struct world world = {.seed = 7};
    enum { ROUNDS = 6, STATEMENTS = 25 };
    (void)state;
    assert_ok(pdb_store_open(arena, temporary_folder(), PDB_OPEN_CREATE, &world.store, &error));
    for (int round = 0; round < ROUNDS; round++) {
        ingest(&world, round == 0 ? 600 : round == 2 ? 100 : 3);
        if (round == 3)
            assert_int_equal(delete_by_id(world.store, world.first), 1);
        if (round % 2 == 0) /* in between, late profiles are in none */
            assert_ok(world.store->upkeep->roll_up(world.store, START + PDB_DAY, NULL, &error));
        for (int i = 0; i < STATEMENTS; i++)
            compare_answers(&world);
    }
    assert_in_range(world.answered, ROUNDS * STATEMENTS * 9 / 10, ROUNDS * STATEMENTS);
    assert_in_range(world.rolled_up, ROUNDS * STATEMENTS / 5, SIZE_MAX);
}

int main(void)
{
    const struct CMUnitTest tests[] = {TEST(roll_ups_and_threads_change_no_answer)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
