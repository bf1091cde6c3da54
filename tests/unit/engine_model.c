/* Runs random statements on random profiles through the real parser, store and engine, and compares
 * every figure, statistics aside, with the naive model's. MODEL_WORLDS=N tries more. */
#include <math.h>
#include <stdlib.h>

#include "db/open.h"
#include "grammar/parse.h"
#include "query/engine.h"
#include "query/render/common/rows.h"
#include "tests/support/model.h"

enum { WORLDS = 20, STATEMENTS = 60 };

struct trial {
    uint64_t world_number;
    const struct model_world *world;
    struct pdb_engine engine;
    struct model_query query;
    const char *script;
    struct pdb_result result;
    struct pdb_result sampled; /* the profiles that `sample` takes */
    size_t figures;            /* compared so far, and not zero */
};

#define expect(trial, condition, ...)                                                 \
    do {                                                                              \
        if (!(condition))                                                             \
            fail_msg("world %d: %s\n%s", (int)(trial)->world_number, (trial)->script, \
                     TEXT(__VA_ARGS__));                                              \
    } while (0)

static bool is_one_of(const char *word, const char *words)
{
    return strstr(TEXT(" %s ", words), TEXT(" %s ", word));
}

static void expect_figure(struct trial *trial, const char *row, const char *field, double real,
                          double model)
{
    /* Sums of cpu are in the billions, and a mean or a scaled difference of them is inexact. */
    bool large = pdb_str_is(trial->result.type.unit, "nanoseconds") && !strstr(field, "percent") &&
                 !same(field, "relative") && !same(field, "factor");
    double slack = (large ? 1e-4 : 1e-8) + 1e-10 * fabs(model);
    /* Shares are withheld where values cancel, which the scripts test. */
    if (isnan(real) && trial->world->negatives &&
        (strstr(field, "percent") || strstr(field, "points")))
        return;
    expect(trial, isnan(model) || fabs(real - model) <= slack || (isnan(real) && model == 0),
           "%s of \"%s\" is %.12g, but %.12g in the model", field, row, real, model);
    trial->figures += fabs(model) > 0;
}

static void bind_parameters(const struct model_selector *selector, struct pdb_scope *scope)
{
    for (const struct model_matcher *at = selector->matchers;
         at < selector->matchers + selector->count; at++)
        if (at->parameter)
            assert_int_equal(
                pdb_scope_bind(scope, pdb_str_of(at->parameter), pdb_str_of(at->value), &error),
                PDB_OK);
}

static enum pdb_status run(struct trial *trial, const char *view)
{
    struct pdb_scope scope = {.arena = arena, .now = MODEL_NOW};
    struct pdb_script script;
    for (size_t side = 0; side < trial->query.sides; side++)
        bind_parameters(&trial->query.selectors[side], &scope);
    trial->script = TEXT("%s%s | %s", trial->query.source, trial->query.settings, view);
    struct pdb_source source = {.text = pdb_str_of(trial->script)};
    expect(trial, pdb_parse_script(arena, &scope, &source, &script, &error) == PDB_OK, "%s",
           error.message);
    return pdb_run(arena, &trial->engine, &script.at[0], &trial->result, &error);
}

static const char *text_at(const struct pdb_result *result, const char *field, size_t row)
{
    return pdb_str_copy(arena, pdb_cell_text(pdb_result_field(result, field), row)).ptr;
}

/* The model's name for a row that is not in a tree. */
static const char *row_name(const struct trial *trial, size_t row)
{
    const struct pdb_result *result = &trial->result;
    const char *name = pdb_result_field(result, "side") ? text_at(result, "side", row) : NULL;
    for (size_t i = trial->query.each != NULL; i < result->fields.count; i++) {
        const struct pdb_field *field = &result->fields.at[i];
        const char *part, *title = pdb_str_copy(arena, field->name).ptr;
        if (field->kind == PDB_FIELD_TIME || same(title, "line"))
            part = TEXT("%lld", (long long)(same(title, "line") && result->diff
                                                ? field->cells[row].integer % 10
                                                : field->cells[row].integer));
        else if (field->kind == PDB_FIELD_TEXT && !is_one_of(title, "side change verdict"))
            part = pdb_str_copy(arena, pdb_cell_text(field, row)).ptr;
        else
            continue;
        name = name ? TEXT("%s/%s", name, part) : part;
    }
    return name;
}

static const char **name_rows(const struct trial *trial, size_t from, size_t to)
{
    const struct pdb_result *result = &trial->result;
    const struct pdb_field *parents = pdb_result_field(result, "parent");
    const char **names = PDB_ARRAY(arena, const char *, result->rows);
    for (size_t row = from; row < to; row++) {
        if (!parents) {
            names[row] = row_name(trial, row);
        } else if (row == from) {
            names[row] = text_at(result, "name", row);
        } else {
            size_t parent = from + (size_t)parents->cells[row].integer;
            expect(trial, parent < row, "row %zu comes before its parent", row);
            names[row] = TEXT("%s;%s", names[parent], text_at(result, "name", row));
        }
    }
    return names;
}

static size_t count_named(const char **names, size_t from, size_t to, const char *name)
{
    size_t count = 0;
    for (size_t row = from; row < to; row++)
        count += same(names[row], name);
    return count;
}

/* An (other) row holds its parent's children that have no row. */
static double cut_figure(const struct model_answer *answer, const char **names, size_t from,
                         size_t to, const char *other, const char *field)
{
    size_t prefix = strlen(other) - strlen("(other)");
    double sum = 0;
    for (const struct model_figure *at = answer->at; at != answer->at + answer->count; at++)
        if (same(at->field, field) && strncmp(at->row, other, prefix) == 0 &&
            !strchr(at->row + prefix, ';') && !count_named(names, from, to, at->row))
            sum += at->value;
    return sum;
}

static bool is_compared(const struct pdb_field *field, const char *title, bool other)
{
    if (field->kind < PDB_FIELD_DURATION || is_one_of(title, "id parent depth line low high q"))
        return false;
    return !other || !(strstr(title, "self") || same(title, "relative"));
}

static void compare_rows(struct trial *trial, const struct model_answer *answer, const char **names,
                         size_t from, size_t to)
{
    for (size_t i = 0; i < trial->result.fields.count; i++) {
        const struct pdb_field *field = &trial->result.fields.at[i];
        const char *title = pdb_str_copy(arena, field->name).ptr;
        for (size_t row = from; row < to; row++) {
            bool other = pdb_str_ends(pdb_str_of(names[row]), ";(other)");
            if (!is_compared(field, title, other) || field->kind == PDB_FIELD_RATE)
                continue;
            double model = other ? cut_figure(answer, names, from, to, names[row], title)
                                 : model_figure(answer, names[row], title);
            /* A series also counts the profiles of a row that the stages emptied. */
            if (model || !trial->query.step || !same(title, "profiles"))
                expect_figure(trial, names[row], title, pdb_cell_number(field, row), model);
        }
    }
    for (size_t row = from; row < to; row++)
        expect(trial, count_named(names, from, to, names[row]) == 1, "\"%s\" repeats", names[row]);
}

/* A row may be missing only if it is all zeros, or if N or `only` left it out. */
static void check_missing(struct trial *trial, const struct model_answer *answer,
                          const char **names, size_t from, size_t to)
{
    const struct model_query *query = &trial->query;
    bool top = same(query->view, "top"), cut = trial->result.rows_cut > 0;
    const char *measure = query->by_total ? "total" : "self";
    expect(trial, !top || to - from <= query->limit, "there are more than N rows");
    expect(trial, !cut || query->limit < 100, "rows were cut");
    for (const struct model_figure *at = answer->at; at != answer->at + answer->count; at++) {
        bool counts = !query->step || !same(at->field, "profiles");
        if (!(fabs(at->value) > 1e-4) || !counts || count_named(names, from, to, at->row))
            continue;
        expect(trial, query->only || (cut && (!top || to - from == query->limit)),
               "\"%s\" is missing", at->row);
        if (top && query->sides == 1 && same(at->field, measure))
            expect(trial,
                   fabs(at->value) <= fabs(model_figure(answer, names[to - 1], measure)) + 1e-6,
                   "\"%s\" is larger than the last row", at->row);
    }
}

static bool passes_only(const struct trial *trial, size_t row)
{
    const char *only = trial->query.only;
    return is_one_of(text_at(&trial->result, "change", row), same(only, "grew") ? "grew new"
                                                             : same(only, "shrank")
                                                                 ? "shrank gone"
                                                                 : "grew new shrank gone");
}

static size_t count_passing(const struct trial *trial)
{
    size_t count = 0;
    for (size_t row = 0; row < trial->result.rows; row++)
        count += passes_only(trial, row);
    return count;
}

/* A tree also keeps its root and the callers of what passes, which N may then leave childless. */
static bool may_be_a_caller(const struct pdb_result *result, size_t row)
{
    const struct pdb_field *depth = pdb_result_field(result, "depth");
    return depth &&
           (result->rows_cut || depth->cells[row].integer == 0 ||
            (row + 1 < result->rows && depth->cells[row + 1].integer > depth->cells[row].integer));
}

/* Which rows changed is for the statistics to say. `only` must keep just those. */
static void check_only(struct trial *trial)
{
    const struct model_query *query = &trial->query;
    for (size_t row = 0; row < trial->result.rows; row++)
        expect(trial, passes_only(trial, row) || may_be_a_caller(&trial->result, row),
               "row %zu is kept", row);
    size_t kept = count_passing(trial);
    if (trial->result.rows_cut)
        return;
    assert_ok(run(trial, same(query->view, "tree") ? "tree"
                         : same(query->view, "top")
                             ? TEXT("top 5000 by %s", query->by_total ? "total" : "self")
                             : query->view_text));
    expect(trial, kept == count_passing(trial), "`only %s` keeps %zu of %zu", query->only, kept,
           count_passing(trial));
}

/* Compares rows [from, to) and their header with the model's answer for `selectors`. */
static void compare(struct trial *trial, const struct model_selector *selectors,
                    const struct pdb_set *real_sets, const struct pdb_trust *trust, size_t from,
                    size_t to)
{
    const struct model_query *query = &trial->query;
    struct model_set sets[2];
    for (size_t side = 0; side < query->sides; side++) {
        sets[side] = model_select(trial->world, &selectors[side]);
        expect_figure(trial, "set", "profiles", (double)real_sets[side].profiles,
                      (double)sets[side].profiles.count);
        if (selectors[side].type && real_sets[side].has_total)
            expect_figure(trial, "set", "total", pdb_amount_number(real_sets[side].total),
                          sets[side].total);
        model_apply_stages(query, &sets[side]);
    }
    if (trust->verdict != PDB_VERDICT_NONE)
        expect_figure(trial, "scale", "factor", trust->factor, model_factor(query, sets));
    struct model_answer answer = model_answer(query, sets, trust->factor);
    const char **names = name_rows(trial, from, to);
    compare_rows(trial, &answer, names, from, to);
    check_missing(trial, &answer, names, from, to);
}

/* Which profiles `sample` takes is the engine's choice. It must take the same for every view.
 * `value` is that of `each`, or NULL. */
static void apply_sample(struct trial *trial, const char *value, struct model_selector *selectors)
{
    const struct pdb_result *sampled = &trial->sampled;
    for (size_t side = 0; trial->query.sample && side < trial->query.sides; side++) {
        size_t matched = model_select(trial->world, &selectors[side]).profiles.count;
        bool *chosen = PDB_ARRAY(arena, bool, trial->world->count);
        for (size_t row = 0; row < sampled->rows; row++) {
            if (same(text_at(sampled, "side", row), "new") != side ||
                (value && !pdb_str_is(pdb_cell_text(sampled->fields.at, row), value)))
                continue;
            for (size_t i = 0; i < trial->world->count; i++)
                chosen[i] |= same(text_at(sampled, "id", row), trial->world->profiles[i].id);
        }
        selectors[side].chosen = chosen;
        expect_figure(trial, "sample", "profiles",
                      (double)model_select(trial->world, &selectors[side]).profiles.count,
                      (double)PDB_MIN(matched, trial->query.sample));
    }
}

static void narrow(const struct model_query *query, const char *value, struct model_selector *out)
{
    for (size_t side = 0; side < query->sides; side++) {
        out[side] = query->selectors[side];
        out[side].matchers[out[side].count++] = (struct model_matcher){query->each, "==", value};
    }
}

static bool is_any_side_empty(const struct trial *trial, const struct model_selector *selectors)
{
    for (size_t side = 0; side < trial->query.sides; side++)
        if (!model_select(trial->world, &selectors[side]).profiles.count)
            return true;
    return false;
}

/* The values of the `each` label that every side has. */
static struct pdb_strs shared_values(const struct trial *trial)
{
    struct model_set set = model_select(trial->world, &trial->query.selectors[0]);
    struct pdb_strs values = {0}, shared = {0};
    for (size_t i = 0; i < set.picks.count; i++) {
        const struct model_pick *pick = &set.picks.at[i];
        PDB_PUSH(arena, values,
                 pdb_str_of(model_value(pick->profile, &pick->sample, trial->query.each)));
    }
    pdb_strs_sort_unique(&values);
    for (size_t i = 0; i < values.count; i++) {
        struct model_selector selectors[2];
        narrow(&trial->query, values.at[i].ptr, selectors);
        if (values.at[i].len && !is_any_side_empty(trial, selectors))
            PDB_PUSH(arena, shared, values.at[i]);
    }
    return shared;
}

static void compare_parts(struct trial *trial)
{
    const struct pdb_result *result = &trial->result;
    struct pdb_strs shared = shared_values(trial);
    size_t to = 0, found = 0;
    for (size_t i = 0; i < result->parts.count; i++) {
        const struct pdb_part *part = &result->parts.at[i];
        struct model_selector selectors[2];
        size_t from = to;
        while (to < result->rows &&
               pdb_str_equal(pdb_cell_text(result->fields.at, to), part->value))
            to++;
        const char *value = pdb_str_copy(arena, part->value).ptr;
        narrow(&trial->query, value, selectors);
        apply_sample(trial, value, selectors);
        compare(trial, selectors, part->sets, &part->trust, from, to);
        found += pdb_strs_has(&shared, part->value);
    }
    expect(trial, to == result->rows, "row %zu is in no part", to);
    expect(trial, found == shared.count, "%zu of %zu values were run", found, shared.count);
}

static void try_statement(struct trial *trial, uint64_t *seed)
{
    const struct model_query *query = &trial->query;
    trial->query = model_query(seed, trial->world);
    if (query->sample && run(trial, "profiles") == PDB_OK)
        trial->sampled = trial->result;
    enum pdb_status status =
        run(trial,
            query->only ? TEXT("%s | only %s", query->view_text, query->only) : query->view_text);
    if (status == PDB_OK && !query->each)
        apply_sample(trial, NULL, trial->query.selectors);
    bool listing = is_one_of(query->view, "profiles types labels values");
    if (!listing && is_any_side_empty(trial, query->selectors))
        expect(trial, status == PDB_NO_MATCH, "a side is empty, but the status is %d", status);
    else if (status == PDB_NO_MATCH && query->each)
        expect(trial, !shared_values(trial).count, "%s", error.message);
    else if (status != PDB_OK)
        expect(trial, false, "%s", error.message);
    else if (query->each)
        compare_parts(trial);
    else
        compare(trial, query->selectors, trial->result.sets, &trial->result.trust, 0,
                trial->result.rows);
    if (status == PDB_OK && query->only)
        check_only(trial);
}

static size_t try_world(uint64_t number)
{
    struct pdb_arena *whole_test = arena, *world_arena = arena = pdb_arena_child(whole_test);
    struct trial trial = {number};
    uint64_t seed = number;
    assert_ok(pdb_store_open_scratch(arena, &trial.engine.store, &error));
    trial.engine.most_listed = number % 2; /* every other world is seen as buckets */
    trial.engine.files = pdb_files_new(arena, NULL);
    trial.world = model_world(&seed, trial.engine.store, temporary_folder());
    arena = pdb_arena_child(world_arena);
    for (int i = 0; i < STATEMENTS; i++) {
        try_statement(&trial, &seed);
        pdb_arena_reset(arena);
    }
    pdb_arena_free(world_arena);
    arena = whole_test;
    return trial.figures;
}

static void the_engine_agrees_with_the_model(void **state)
{
    (void)state;
    const char *asked = getenv("MODEL_WORLDS");
    size_t worlds = asked ? strtoul(asked, NULL, 10) : WORLDS, figures = 0;
    for (uint64_t number = 1; number <= worlds; number++)
        figures += try_world(number);
    /* Agreeing that everything is empty would prove nothing. */
    assert_true(figures > 10 * STATEMENTS * worlds);
}

int main(void)
{
    const struct CMUnitTest tests[] = {TEST(the_engine_agrees_with_the_model)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
