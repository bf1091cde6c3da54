/* A large selection reaches the engine as buckets, and a small one profile by profile. The answers
 * are the same, statistics included, but where `struct leeway` says. FLEET_SEEDS=N tries more. */
#include <math.h>
#include <stdlib.h>

#include "db/open.h"
#include "db/text/json.h"
#include "grammar/parse.h"
#include "query/engine.h"
#include "query/render/render.h"
#include "tests/support/fleets.h"

#define TEXT(...) (pdb_format(arena, __VA_ARGS__).ptr)

/* After each fleet: how far a rate in `series` may be off. Buckets do not show quite how profiles
 * overlap, and the usual gap is taken from some of them. */
static const struct trial {
    struct fleet fleet;
    double rates;
} trials[] = {
    {{"steady", 3, 120, 600, 10, .jitter = 300, .locks = true, .heap = true}},
    {{"continuous", 3, 150, 10, 10, .jitter = 100, .staggered = true, .locks = true}, 0.01},
    {{"deployed", 5, 60, 120, 10, .life = 30, .heap = true}},
    {{"churning", 4, 100, 900, 30, .life = 14, .lost = 10, .staggered = true, .locks = true}},
    {{"churning-heap", 4, 60, 900, 30, .life = 14, .lost = 10, .staggered = true, .heap = true},
     0.3},
    {{"untimed", 3, 120, 120, 0, .staggered = true, .locks = true}},
    {{"untimed-lossy", 3, 120, 120, 0, .jitter = 2000, .lost = 8, .locks = true}, 0.02},
    {{"replicas", 3, 120, 15, 15, .jitter = 400, .replicas = true, .locks = true}, 0.04},
    {{"replicas-resting", 3, 120, 60, 10, .jitter = 400, .replicas = true, .locks = true}, 0.05},
    {{"replicas-in-turn", 3, 120, 15, 15, .jitter = 400, .replicas = true, .staggered = true},
     0.03},
    {{"replicas-untimed", 3, 120, 60, 0, .jitter = 400, .replicas = true}, 0.01},
    {{"brief", 6, 60, 5, 5, .staggered = true}},
    {{"daily", 2, 60, 43200, 30, .jitter = 5000, .heap = true}},
    {{"copied", 2, 100, 60, 10, .variants = 1}},
    {{"half-copied", 2, 100, 60, 10, .variants = 25}},
    {{"replayed", 2, 200, 60, 10, .variants = 100, .unchanged = true}},
};

/* @ is the type and service, with its brace still open. */
static const char *const statements[] = {
    "@} | top",
    "@, endpoint=a} | tree",
    "@, tenant=rare} | top",
    "@} | sum by pod, endpoint",
    "@} | sum by timestamp",
    "@} | each version | top",
    "@} | each tenant | sample 20 | top",
    "@} | sample 50 | top",
    "@, tenant=rare} | sample 7 | profiles",
    "@, tenant=rare} | sample 500 | series 1h",
    "@} | profiles 20",
    "@, tenant=rare} | profiles 5",
    "@} | values pod",
    "@} | values tenant",
    "@} | values timestamp",
    "@, tenant=rare} | labels",
    "@} | types",
    "@} | series",
    "@} | series 5m",
    "@} | series 1h by pod",
    "@} | series 1d by endpoint",
    "@, tenant=rare} | series 1h",
    "@} | focus f1 | series 17m",
    "@} | changes",
    "@, endpoint=a} | changes",
    "diff @, version=1} vs @, version=2}",
    "diff @, version=1} vs @, version=2} | within endpoint | tree",
    "diff @, version=1} vs @, version=2} | scale per second",
    "diff @, version=1} vs @, version=2} | each endpoint",
    "diff @, version=1} vs @, version=2} | sample 40",
    "diff @, version=1} vs @, version=2} | sum by pod",
    "diff @, version=1} vs @, version=2} | series 1h",
    "diff @, version=1, tenant=rare} vs @, version=2, tenant=rare}",
    "diff @, version=1, tenant=rare, endpoint=a} vs @, version=2, tenant=rare} | series 1h",
    "diff @, pod=\"p0*\"} vs @, pod=\"p1*\"}",
    "diff @, endpoint=a} vs @, endpoint=b}",
    "diff @} vs @, version=2}",
    "diff @} vs @}",
    "diff @}[2026-01-01T22:03:07 .. 2026-01-01T23:47] vs @}[2026-01-01T22:11:31 .. 2026-01-03]",
};

struct leeway {
    const char *statement;
    double rates;
    bool spans;   /* those that stand for missing durations are as far off as rates */
    bool batches; /* they end at the edge of a bucket, so their noise is another sample of it */
    bool copies; /* buckets hide most, so that counting noise seems less by the root of their number
                  */
    bool edges;  /* which of several replicas was quiet is unknown, and so when the first began */
    bool seconds; /* within a few minutes, `changes` goes by seconds and not by single times */
};

static double number_of(const struct pdb_json *value)
{
    return strtod(pdb_str_copy(arena, pdb_json_string(value)).ptr, NULL);
}

static bool is_one_of(const char *key, const char *keys)
{
    return strstr(TEXT(" %s ", keys), TEXT(" %s ", key));
}

/* `parent` is the listed answer's object that holds the number. */
static double slack_of(const struct leeway *leeway, const struct pdb_json *parent, const char *key,
                       double size)
{
    bool interval = is_one_of(key, "low high");
    double width = number_of(pdb_json_get(parent, "high")) - number_of(pdb_json_get(parent, "low"));
    if (is_one_of(key, "q") && (leeway->batches || leeway->copies || leeway->seconds))
        return INFINITY; /* `change` says whether it is small enough */
    if ((leeway->batches || leeway->copies) &&
        (interval || is_one_of(key, "detectable_percent ruled_out_percent")))
        return 0.35 * (interval ? width : size);
    if (leeway->batches && is_one_of(key, "baseline new")) /* how many there are */
        return 0.35 * size;
    if (leeway->spans && is_one_of(key, "relative low high"))
        return leeway->rates * (1 + size);
    return (is_one_of(key, "value") ? leeway->rates : 0) * size;
}

static const char *without_figures(struct pdb_str text)
{
    struct pdb_buf words = {.arena = arena};
    for (size_t i = 0; i < text.len; i++)
        if (!pdb_is_digit(text.ptr[i]) && text.ptr[i] != '.')
            pdb_buf_char(&words, text.ptr[i]);
    return pdb_buf_view(&words).ptr;
}

static bool are_alike(const struct leeway *leeway, const struct pdb_json *parent, const char *key,
                      const struct pdb_json *listed, const struct pdb_json *bucketed)
{
    struct pdb_str a = pdb_json_string(listed), b = pdb_json_string(bucketed);
    if (listed->kind != bucketed->kind || listed->kind > PDB_JSON_STRING)
        return listed->kind == bucketed->kind && listed->count == bucketed->count;
    if (pdb_str_equal(a, b))
        return true;
    if (listed->kind == PDB_JSON_NUMBER) {
        double size = fabs(number_of(listed));
        return fabs(number_of(listed) - number_of(bucketed)) <=
               1e-7 * size + slack_of(leeway, parent, key, size);
    }
    if (leeway->edges && is_one_of(key, "from to"))
        return strncmp(a.ptr, b.ptr, strlen("2026-01-01T22:00:00")) == 0;
    return (leeway->batches || leeway->copies || leeway->spans || leeway->edges) &&
           is_one_of(key, "summary detail") && strcmp(without_figures(a), without_figures(b)) == 0;
}

static void compare(const struct leeway *leeway, const struct pdb_json *parent, const char *key,
                    const struct pdb_json *listed, const struct pdb_json *bucketed)
{
    if (!are_alike(leeway, parent, key, listed, bucketed))
        fail_msg("%s\n%s is \"%.*s\" when listed, but \"%.*s\" in buckets", leeway->statement, key,
                 PDB_FMT(pdb_json_string(listed)), PDB_FMT(pdb_json_string(bucketed)));
    for (size_t i = 0; i < pdb_json_length(listed); i++)
        compare(leeway, listed, key, &listed->items[i], &bucketed->items[i]);
    for (size_t i = 0; listed->kind == PDB_JSON_OBJECT && i < listed->count; i++) {
        const struct pdb_json_member *member = &listed->members[i];
        compare(leeway, listed, pdb_str_copy(arena, pdb_json_string(&member->key)).ptr,
                &member->value, &bucketed->members[i].value);
    }
}

/* The result as JSON, or the error as a string. */
static const struct pdb_json *answer(struct pdb_engine engine, const char *text, size_t most_listed)
{
    struct pdb_source source = {.text = pdb_str_of(text)};
    struct pdb_scope scope = {.arena = arena};
    struct pdb_script script = {0};
    struct pdb_buf out = {.arena = arena};
    struct pdb_result result;
    const struct pdb_json *json;
    engine.most_listed = most_listed;
    assert_ok(pdb_parse_script(arena, &scope, &source, &script, &error));
    if (pdb_run(arena, &engine, script.at, &result, &error) != PDB_OK) {
        struct pdb_json refusal = {PDB_JSON_STRING, (uint32_t)strlen(error.message),
                                   .text = TEXT("%s", error.message)};
        return pdb_copy(arena, &refusal, 1, sizeof refusal);
    }
    assert_ok(pdb_renderer_named(PDB_STR("json"))
                  ->render(&result, &(struct pdb_render_options){0}, &out, &error));
    assert_ok(pdb_json_parse(arena, pdb_buf_view(&out), 16, &json, &error));
    return json;
}

static struct pdb_str unit_of(const struct pdb_json *result)
{
    const struct pdb_json *parts = pdb_json_get(result, "each");
    const struct pdb_json *first = pdb_json_length(parts) ? parts->items : result;
    return pdb_json_string(pdb_json_get(pdb_json_get(first, "replicates"), "unit"));
}

/* What the tests have reached, since to agree on refusals would prove nothing. */
struct reach {
    size_t asked, answered;
    struct pdb_intern units;
};

static void try_statement(const struct pdb_engine *engine, const struct trial *trial,
                          const char *text, struct reach *reach)
{
    const struct fleet *fleet = &trial->fleet;
    const struct pdb_json *listed = answer(*engine, text, SIZE_MAX);
    const struct pdb_json *bucketed = answer(*engine, text, 1);
    bool quiet = strstr(text, "delay{");
    struct leeway leeway = {
        text,
        trial->rates,
        .spans = !fleet->duration && fleet->jitter,
        .batches = pdb_str_is(unit_of(listed), "batch"),
        .copies = fleet->variants > 1,
        .edges = quiet && fleet->replicas,
        .seconds = fleet->rounds * fleet->gap < 600 && strstr(text, "changes"),
    };
    reach->asked++;
    reach->answered += listed->kind == PDB_JSON_OBJECT;
    pdb_intern(arena, &reach->units, unit_of(listed));
    if (quiet && strstr(text, "sample") && listed->kind == PDB_JSON_OBJECT) {
        /* Quiet minutes in buckets have no ids, so the sample is another one, of the same size. */
        const char *set = pdb_json_get(listed, "set") ? "set" : "new";
        listed = pdb_json_get(pdb_json_get(listed, set), "profiles");
        bucketed = pdb_json_get(pdb_json_get(bucketed, set), "profiles");
        assert_true(listed && bucketed);
    }
    compare(&leeway, NULL, "the answer", listed, bucketed);
}

static void try_type(const struct pdb_engine *engine, const struct trial *trial, const char *type,
                     struct reach *reach)
{
    for (size_t i = 0; i < PDB_COUNT(statements); i++) {
        struct pdb_buf text = {.arena = arena};
        for (const char *at = statements[i]; *at; at++)
            if (*at == '@')
                pdb_buf_printf(&text, "%s{service=\"%s\"", type, trial->fleet.service);
            else
                pdb_buf_char(&text, *at);
        try_statement(engine, trial, text.ptr, reach);
    }
}

static struct pdb_engine engine_for(const struct trial *trial, uint64_t seed, const char *folder)
{
    struct pdb_engine engine = {.files = pdb_files_new(arena, NULL)};
    assert_ok(pdb_store_open_scratch(arena, &engine.store, &error));
    write_fleet(&seed, &trial->fleet, engine.store, folder);
    return engine;
}

static void try_fleets(uint64_t seed)
{
    static const char *const units[] = {"profile", "instance", "batch", "1m", "15m", "1h", "1d"};
    struct reach reach = {0};
    for (const struct trial *trial = trials; trial < trials + PDB_COUNT(trials); trial++) {
        struct pdb_engine engine = engine_for(trial, seed, NULL);
        try_type(&engine, trial, "cpu", &reach);
        if (trial->fleet.locks)
            try_type(&engine, trial, "delay", &reach);
        if (trial->fleet.heap) {
            try_type(&engine, trial, "alloc_space", &reach);
            try_type(&engine, trial, "inuse_space", &reach);
        }
    }
    assert_true(reach.answered > reach.asked * 3 / 4);
    for (size_t i = 0; i < PDB_COUNT(units); i++)
        assert_int_not_equal(pdb_intern_find(&reach.units, pdb_str_of(units[i])), PDB_NONE);
}

static void buckets_change_no_answer(void **state)
{
    const char *asked = getenv("FLEET_SEEDS");
    (void)state;
    for (uint64_t seed = 1; seed <= (asked ? strtoul(asked, NULL, 10) : 1); seed++) {
        try_fleets(seed);
        pdb_arena_reset(arena);
    }
}

/* Files are read into a store of their own, and so are snapshots that are to be counted anew. */
static void nor_do_they_across_two_stores(void **state)
{
    const struct trial trial = {{"shop", 3, 60, 600, 10, .jitter = 300, .heap = true}};
    const char *folder = temporary_folder();
    struct pdb_engine engine = engine_for(&trial, 1, folder);
    struct reach reach = {0};
    const char *texts[] = {
        TEXT("diff \"%s\"{version=1} vs cpu{version=2}", folder),
        TEXT("diff cpu{version=1} vs \"%s\"{version=2} | series 1h", folder),
        TEXT("diff \"%s\" vs cpu{version=2}", folder),
        "diff alloc_space{version=1} vs alloc_space{version=2}",
        "alloc_space[2026-01-01T23:00 .. 2026-01-02T01:00] | sum by pod",
    };
    (void)state;
    engine.counting = PDB_SEPARATE_RUNS;
    for (size_t i = 0; i < PDB_COUNT(texts); i++)
        try_statement(&engine, &trial, texts[i], &reach);
    assert_int_equal(reach.answered, reach.asked);
}

int main(void)
{
    const struct CMUnitTest tests[] = {TEST(buckets_change_no_answer),
                                       TEST(nor_do_they_across_two_stores)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
