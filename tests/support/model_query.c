/* Random statements, each as text for the real parser and as a description for the model. */
#include "tests/support/model.h"

#define NOON_SECONDS 1767268800.0

static const struct model_matcher matchers[] = {
    {"service", "=", "shop"},
    {"service_name", "!=", "mail"},
    {"region", "=", "eu|us"},
    {"region", "!=", "us|asia"},
    {"region", "==", "eu|us"},
    {"region", "!==", "eu"},
    {"region", "=", "*"},
    {"region", "=", "-"},
    {"region", "!=", "-"},
    {"region", "=", ""},
    {"region", "=~", "(e|u)(u|s)"},
    {"region", "!~", "e"},
    {"region", "<", "us"},
    {"version", "=", "1.4.2", .bare = true},
    {"version", "=", "1.?"},
    {"version", "!=", "1.1*|1.4.2"},
    {"version", "!=", "*"},
    {"version", ">", "1.9"},
    {"version", "<=", "1.9"},
    {"pod", "!=", "pod-1", .bare = true},
    {"pod", ">=", "pod-2"},
    {"pod", "=~", "pod-1.?"},
    {"requests", ">", "0.2k", .bare = true, .number = 200},
    {"requests", "<=", "250", .bare = true, .number = 250},
    {"endpoint", "=", "cart"},
    {"endpoint", "=", "batch|search"},
    {"endpoint", "!=", "search"},
    {"endpoint", "=", "sea*"},
    {"endpoint", "=", "*"},
    {"endpoint", "=", "-"},
    {"endpoint", "==", "search2"},
    {"endpoint", "=~", "search|c.*"},
    {"endpoint", "=~", "search|c.*", .parameter = "choice"},
    {"endpoint", "!=", "cart", .parameter = "plain"},
    {"bytes", "<", "4k", .bare = true, .number = 4000, .parameter = "size"},
    {"endpoint", "!~", ".*a.*"},
    {"endpoint", "<", "search"},
    {"bytes", ">", "4k", .bare = true, .number = 4000},
    {"bytes", "<", "4096", .bare = true, .number = 4096},
    {"bytes", ">=", "4096"},
    {"bytes", "=", "512", .bare = true},
    {"unknown", "!=", "x"},
    {"build_ids", "=", "b1"},
    {"build_ids", "=", "b2|b3"},
    {"timestamp", ">=", "2026-01-01T12:00Z", .number = NOON_SECONDS},
    {"timestamp", "<", "now-26h", .number = NOON_SECONDS + 12 * 3600},
};

static const char *const patterns[] = {
    "walk", "^main$", "zip", "main.(*Cart).Price", "serve|sys_", "^s", "e$", "absent",
};
static const char *const group_labels[] = {"version", "pod", "region", "endpoint", "bytes"};

static void add_matchers(uint64_t *seed, const struct model_world *world,
                         struct model_selector *selector, const char *first, struct pdb_buf *text)
{
    pdb_buf_printf(text, "{%s", first);
    for (size_t left = random_below(seed, 3); left; left--) {
        struct model_matcher matcher = PICK(seed, matchers);
        if (ONE_IN(seed, 30))
            matcher = (struct model_matcher){"id", ONE_IN(seed, 2) ? "=" : "!=",
                                             world->profiles[random_below(seed, world->count)].id};
        selector->matchers[selector->count++] = matcher;
        const char *value = matcher.parameter ? TEXT("$%s", matcher.parameter)
                            : matcher.bare    ? matcher.value
                                              : TEXT("\"%s\"", matcher.value);
        pdb_buf_printf(text, "%s%s%s%s", matcher.label, matcher.op, value,
                       left > 1 || ONE_IN(seed, 8) ? ", " : "");
    }
    pdb_buf_char(text, '}');
}

/* A new range replaces the one there, and offsets add up. */
static void add_times(uint64_t *seed, struct model_selector *selector, int64_t *offset,
                      struct pdb_buf *text)
{
    static const int64_t edges[] = {0, 15, 30, 23 * 60 + 45, 24 * 60, 25 * 60 + 20, 50 * 60};
    if (ONE_IN(seed, 6)) {
        int64_t hours = 1 + (int64_t)random_below(seed, 50);
        selector->ranged = true;
        selector->from = MODEL_NOW - hours * PDB_HOUR;
        selector->to = MODEL_NOW;
        pdb_buf_printf(text, "[%dh]", (int)hours);
    } else if (ONE_IN(seed, 5)) {
        size_t first = random_below(seed, 4), last = 4 + random_below(seed, 3);
        selector->ranged = true;
        selector->from = MODEL_START + edges[first] * PDB_MINUTE;
        selector->to = MODEL_START + edges[last] * PDB_MINUTE;
        pdb_buf_printf(text, "[%s .. %lld]", pdb_time_text(arena, selector->from).ptr,
                       (long long)(selector->to / PDB_SECOND));
    }
    if (selector->ranged && ONE_IN(seed, 3)) {
        int minutes = ONE_IN(seed, 2) ? 20 : 24 * 60;
        *offset += minutes * PDB_MINUTE;
        pdb_buf_printf(text, " offset %dm", minutes);
    }
}

/* Any `let` that it needs goes in `lets`. */
static const char *random_selector(uint64_t *seed, const struct model_world *world,
                                   struct model_selector *selector, struct pdb_buf *lets)
{
    struct pdb_buf text = {.arena = arena};
    int64_t offset = 0;
    const char *type = selector->type ? selector->type : "";
    bool files = ONE_IN(seed, 4);
    pdb_buf_text(&text, files ? TEXT("\"%s\"", world->folder) : type);
    add_matchers(seed, world, selector, files && *type ? TEXT("event_type=\"%s\",", type) : "",
                 &text);
    add_times(seed, selector, &offset, &text);
    if (ONE_IN(seed, 4)) {
        const char *name = TEXT("set%zu", lets->len);
        pdb_buf_printf(lets, "let %s = %s\n", name, text.ptr);
        text.len = 0;
        pdb_buf_text(&text, name);
        add_matchers(seed, world, selector, "", &text);
        add_times(seed, selector, &offset, &text);
    }
    selector->from -= offset;
    selector->to -= offset;
    return text.ptr;
}

static void add_source(uint64_t *seed, const struct model_world *world, struct model_query *query,
                       const char *type)
{
    struct pdb_buf script = {.arena = arena};
    struct model_selector *sides = query->selectors;
    sides[0].type = sides[1].type = type;
    const char *first = random_selector(seed, world, &sides[0], &script);
    if (query->sides == 1) {
        pdb_buf_text(&script, first);
    } else if (sides[0].ranged && ONE_IN(seed, 3)) {
        sides[1] = sides[0];
        sides[0].from -= PDB_HOUR;
        sides[0].to -= PDB_HOUR;
        pdb_buf_printf(&script, "diff %s", first);
    } else {
        const char *second = random_selector(seed, world, &sides[1], &script);
        pdb_buf_printf(&script, "diff %s vs %s", first, second);
    }
    query->source = script.ptr;
}

static void add_stages(uint64_t *seed, struct model_query *query, struct pdb_buf *text)
{
    static const char *const names[] = {"focus", "ignore", "hide", "root", "invert", "rename"};
    static const struct model_stage renames[] = {
        {"rename", "^zip.*", "walk"}, {"rename", "^s(.)", "$1_"}, {"rename", "^main$", "start"}};
    for (size_t left = random_below(seed, 4); left; left--) {
        struct model_stage stage = {PICK(seed, names), PICK(seed, patterns)};
        if (same(stage.name, "rename") && !same(query->frames, "function"))
            continue;
        if (same(stage.name, "rename"))
            stage = PICK(seed, renames);
        query->stages[query->stage_count++] = stage;
        pdb_buf_printf(text, " | %s", stage.name);
        if (!same(stage.name, "invert"))
            pdb_buf_printf(text, " \"%s\"", stage.pattern);
        if (stage.replacement)
            pdb_buf_printf(text, " to \"%s\"", stage.replacement);
    }
}

static void add_function_settings(uint64_t *seed, struct model_query *query, struct pdb_buf *text)
{
    static const char *const frames[] = {"line", "file", "module"};
    static const char *const filters[] = {"grew", "shrank", "changed"};
    if (!same(query->view, "lines") && ONE_IN(seed, 4))
        pdb_buf_printf(text, " | frames %s", query->frames = PICK(seed, frames));
    if (query->sides == 2 && ONE_IN(seed, 4))
        query->only = PICK(seed, filters);
}

static void add_settings(uint64_t *seed, struct model_query *query, struct pdb_buf *text)
{
    static const char *const scales[] = {"share",       "absolute",   "2.5",
                                         "per profile", "per second", "per requests"};
    const char *type = query->selectors[0].type;
    if ((query->raw_names = ONE_IN(seed, 4)))
        pdb_buf_text(text, " | names clean | names raw");
    if (query->sides == 2 && !ONE_IN(seed, 4)) {
        bool gauge = type && same(type, "inuse_space");
        query->scale = scales[random_below(seed, gauge ? 4 : PDB_COUNT(scales))];
        pdb_buf_printf(text, " | scale %s", query->scale);
    }
    if (type && ONE_IN(seed, 6))
        pdb_buf_printf(text, " | each %s", query->each = PICK(seed, group_labels));
    if (type && ONE_IN(seed, query->each ? 3 : 8))
        pdb_buf_printf(text, " | sample %zu", query->sample = 1 + random_below(seed, 6));
}

static void add_labels(uint64_t *seed, struct model_query *query, size_t count)
{
    size_t first = random_below(seed, PDB_COUNT(group_labels));
    for (size_t i = first; query->label_count < count; i++) {
        const char *label = group_labels[i % PDB_COUNT(group_labels)];
        if (!query->each || !same(label, query->each))
            query->labels[query->label_count++] = label;
    }
}

static const char *random_arguments(uint64_t *seed, struct model_query *query)
{
    static const int minutes[] = {10, 15, 60, 24 * 60};
    const char *view = query->view;
    if (same(view, "top") || same(view, "tree")) {
        query->limit = ONE_IN(seed, 3) ? 2 + random_below(seed, 12) : 5000;
        query->by_total = same(view, "tree") || ONE_IN(seed, 3);
        return TEXT("%zu%s", query->limit, same(view, "top") && query->by_total ? " by total" : "");
    }
    if (same(view, "callers") || same(view, "callees") || same(view, "lines")) {
        query->by_total = true;
        return TEXT("\"%s\"", query->pattern = PICK(seed, patterns));
    }
    if (same(view, "series")) {
        query->step = PICK(seed, minutes) * PDB_MINUTE;
        add_labels(seed, query, random_below(seed, 2));
        return TEXT("%dm%s", (int)(query->step / PDB_MINUTE),
                    query->label_count ? TEXT(" by %s", query->labels[0]) : "");
    }
    if (same(view, "sum")) {
        add_labels(seed, query, 1 + random_below(seed, 2));
        return TEXT("by %s%s", query->labels[0],
                    query->label_count > 1 ? TEXT(", %s", query->labels[1]) : "");
    }
    add_labels(seed, query, same(view, "values"));
    return query->label_count ? query->labels[0] : "";
}

struct model_query model_query(uint64_t *seed, const struct model_world *world)
{
    enum { OF_FUNCTIONS = 7, OF_STACKS = 9, OF_ONE_TYPE = 10 };
    static const char *const views[] = {
        "top", "top",    "tree",     "tree",  "callers", "callees", "lines",
        "sum", "series", "profiles", "types", "labels",  "values",
    };
    static const char *const types[] = {"cpu", "process_cpu:samples", "alloc_space", "inuse_space"};
    size_t view = random_below(seed, PDB_COUNT(views));
    struct model_query query = {
        .sides = 1 + ONE_IN(seed, 2), .frames = "function", .scale = "auto", .view = views[view]};
    struct pdb_buf settings = {.arena = arena};
    add_source(seed, world, &query,
               view >= OF_ONE_TYPE && ONE_IN(seed, 2) ? NULL : PICK(seed, types));
    if (view < OF_FUNCTIONS)
        add_function_settings(seed, &query, &settings);
    if (view < OF_STACKS)
        add_stages(seed, &query, &settings);
    add_settings(seed, &query, &settings);
    query.settings = pdb_buf_view(&settings).ptr;
    query.view_text = TEXT("%s %s", query.view, random_arguments(seed, &query));
    return query;
}
