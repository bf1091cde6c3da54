/* The tables of frames: top, callers, callees and lines, and the evidence for source and commits.
 */
#include <math.h>
#include <stdlib.h>

#include "db/base/bytes.h"
#include "query/views/cells.h"
#include "query/views/costs.h"
#include "query/views/suspects.h"
#include "query/views/views.h"

struct table {
    struct pdb_costs costs;
    const struct pdb_frame *frames; /* by key */
    bool with_lines;
    const uint32_t *order; /* by row: its key, once it is shown */
};

static bool is_real_change(const struct pdb_change *change)
{
    return change->kind != PDB_CHANGE_NONE && change->kind != PDB_CHANGE_MOVED;
}

static int larger_first(int64_t a, int64_t b)
{
    return PDB_ORDER(llabs(b), llabs(a));
}

/* A diff of self costs, and a function that has none on either side. */
static bool compares_nothing(const struct pdb_costs *costs, uint32_t key)
{
    return costs->changes && !costs->by_total && !costs->self[PDB_BASELINE][key] &&
           !costs->self[PDB_NEW][key];
}

static int compare_costs(const struct pdb_costs *costs, uint32_t a, uint32_t b)
{
    if (costs->changes) {
        const struct pdb_change *x = &costs->changes[a], *y = &costs->changes[b];
        const int64_t *before = (costs->by_total ? costs->total : costs->self)[PDB_BASELINE];
        int order = PDB_ORDER(is_real_change(y), is_real_change(x));
        if (!order)
            order = PDB_ORDER(fabs(y->delta), fabs(x->delta));
        return order ? order : larger_first(before[a], before[b]);
    }
    int by_self = larger_first(costs->self[0][a], costs->self[0][b]);
    int by_total = larger_first(costs->total[0][a], costs->total[0][b]);
    if (costs->by_total)
        return by_total ? by_total : by_self;
    return by_self ? by_self : by_total;
}

static int compare_keys(const void *a, const void *b, void *context)
{
    const struct table *table = context;
    const struct pdb_frame *x = &table->frames[*(const uint32_t *)a];
    const struct pdb_frame *y = &table->frames[*(const uint32_t *)b];
    int order = compare_costs(&table->costs, *(const uint32_t *)a, *(const uint32_t *)b);
    if (!order)
        order = pdb_str_compare(x->name, y->name);
    if (!order)
        order = pdb_str_compare(x->file, y->file);
    return order ? order : PDB_ORDER(x->line, y->line);
}

static bool has_cost(const struct pdb_query *query, const struct pdb_costs *costs, uint32_t key)
{
    /* Data keeps such a row for its totals, but text would show only zeros. */
    if (query->engine->shape == PDB_SHAPE_TEXT && compares_nothing(costs, key))
        return false;
    for (size_t side = 0; side < query->side_count; side++)
        if (costs->self[side][key] || costs->total[side][key])
            return true;
    return false;
}

static void show_places(struct pdb_query *query, const struct table *table, const uint32_t *keys)
{
    union pdb_cell *file = pdb_add_field(query, "file", PDB_FIELD_TEXT);
    union pdb_cell *line = pdb_add_field(query, "line", PDB_FIELD_NUMBER);
    for (size_t row = 0; row < query->result->rows; row++) {
        file[row].text = pdb_keep(query, table->frames[keys[row]].file);
        line[row].integer = table->frames[keys[row]].line;
    }
}

/* Puts the first `limit` keys in order. Most of the others cost one comparison with the last. */
static void sort_leading(struct table *table, uint32_t *keys, size_t count, size_t limit)
{
    size_t kept = limit && limit < count / 4 ? limit : count;
    pdb_sort(keys, kept, sizeof *keys, compare_keys, table);
    for (size_t next = kept; next < count; next++) {
        if (compare_keys(&keys[next], &keys[limit - 1], table) < 0)
            keys[kept++] = keys[next];
        if (kept == 2 * limit || next + 1 == count) {
            pdb_sort(keys, kept, sizeof *keys, compare_keys, table);
            kept = limit;
        }
    }
}

static enum pdb_status show(struct pdb_query *query, struct table *table, size_t limit,
                            struct pdb_error *err)
{
    uint32_t *keys = PDB_RAW_ARRAY(query->work, uint32_t, table->costs.count);
    size_t count = 0;
    for (uint32_t key = 0; key < table->costs.count; key++)
        if (has_cost(query, &table->costs, key) && pdb_costs_wanted(query, &table->costs, key))
            keys[count++] = key;
    sort_leading(table, keys, count, limit);
    PDB_TRY(pdb_set_rows(query, limit ? PDB_MIN(limit, count) : count, err));
    table->order = keys;
    query->result->rows_cut = count - query->result->rows;
    if (table->with_lines)
        show_places(query, table, keys);
    union pdb_cell *name = pdb_add_field(query, "name", PDB_FIELD_TEXT);
    for (size_t row = 0; row < query->result->rows; row++)
        name[row].text = pdb_keep(query, table->frames[keys[row]].name);
    pdb_costs_show(query, &table->costs, keys);
    return PDB_OK;
}

enum pdb_status pdb_view_top(struct pdb_query *query, const struct pdb_dataset *data, size_t limit,
                             struct pdb_error *err)
{
    struct table table = {.frames = data->tree.frames};
    struct pdb_rows rows = {PDB_ROWS_FUNCTIONS,
                            data,
                            {data->tree.function, data->tree.functions},
                            query->statement->view.by_total};
    PDB_TRY(pdb_costs_of(query, &rows, &table.costs, err));
    return show(query, &table, limit, err);
}

/* The name that `frames` gives, in a tree that is folded for `callers` or `callees`. */
static struct pdb_str shown_name(const struct pdb_query *query, const struct pdb_frame *frame)
{
    return query->statement->settings.frames == PDB_FRAMES_FUNCTION ? frame->name : frame->file;
}

/* By function: whether the view's pattern matches it. */
static enum pdb_status match_functions(struct pdb_query *query, const struct pdb_tree *tree,
                                       bool by_shown_name, bool **out, struct pdb_error *err)
{
    struct pdb_frame_pattern *pattern = &query->patterns[query->statement->stages.count];
    *out = PDB_ARRAY(query->work, bool, tree->functions);
    for (size_t i = 0; i < tree->functions; i++) {
        PDB_TRY(pdb_stop_check(query->engine->stop, err));
        PDB_TRY(pdb_frame_pattern_match(pattern, tree->frames[i].name, &(*out)[i], err));
        if (!(*out)[i] && by_shown_name)
            PDB_TRY(pdb_frame_pattern_match(pattern, shown_name(query, &tree->frames[i]),
                                            &(*out)[i], err));
    }
    return PDB_OK;
}

/* A neighbour's cost is that of the calls between it and the matching functions. */
enum pdb_status pdb_view_neighbours(struct pdb_query *query, const struct pdb_dataset *data,
                                    struct pdb_error *err)
{
    const struct pdb_tree *tree = &data->tree;
    bool callers = query->statement->view.kind == PDB_VIEW_CALLERS, *matched;
    uint32_t *keys = PDB_RAW_ARRAY(query->work, uint32_t, tree->count);
    uint32_t *row_of = PDB_RAW_ARRAY(query->work, uint32_t, tree->functions);
    struct pdb_frame *shown = PDB_ARRAY(query->work, struct pdb_frame, tree->functions);
    struct pdb_intern names = {0};
    PDB_TRY(match_functions(query, tree, query->statement->settings.frames != PDB_FRAMES_FUNCTION,
                            &matched, err));
    for (size_t i = 0; i < tree->functions; i++) {
        struct pdb_str name = shown_name(query, &tree->frames[i]);
        row_of[i] = pdb_intern(query->work, &names, name);
        shown[row_of[i]].name = name;
    }
    keys[0] = PDB_NONE;
    for (size_t node = 1; node < tree->count; node++) {
        uint32_t callee = tree->function[node], caller = tree->function[tree->parent[node]];
        bool wanted = caller != PDB_NONE && matched[callers ? callee : caller];
        keys[node] = wanted ? row_of[callers ? caller : callee] : PDB_NONE;
    }
    struct table table = {.frames = shown};
    struct pdb_rows rows = {PDB_ROWS_OTHER, data, {keys, names.keys.count}, true};
    PDB_TRY(pdb_costs_of(query, &rows, &table.costs, err));
    return show(query, &table, 0, err);
}

/* Two builds number the same line differently, and keep the same file in different folders. */
static uint32_t line_key(struct pdb_query *query, const struct pdb_frame *frame,
                         struct pdb_intern *keys)
{
    bool diff = query->statement->diff;
    struct pdb_buf key = {.arena = query->work};
    pdb_put_str(&key, frame->name);
    pdb_put_str(&key, diff ? pdb_str_basename(frame->file) : frame->file);
    pdb_put_varint(&key, frame->line != 0);
    pdb_put_signed(&key, frame->line - (int64_t)(diff && frame->line ? frame->start_line : 0));
    return pdb_intern(query->work, keys, pdb_buf_view(&key));
}

/* Each row shows its costliest frame on the last of the first `sides` that has one. */
static struct pdb_frame *choose_places(struct pdb_query *query, const struct pdb_dataset *data,
                                       const uint32_t *keys, size_t count, size_t sides)
{
    const struct pdb_tree *tree = &data->tree;
    struct pdb_frame *places = PDB_ARRAY(query->work, struct pdb_frame, count);
    for (size_t side = 0; side < sides; side++) {
        int64_t *most = PDB_ARRAY(query->work, int64_t, count);
        const int64_t *totals = pdb_subtree_sums(query->work, tree, data->self[side]);
        for (size_t node = 1; node < tree->count; node++) {
            int64_t cost = PDB_MAX(llabs(totals[node]), llabs(data->self[side][node]));
            if (keys[node] != PDB_NONE && cost > most[keys[node]]) {
                most[keys[node]] = cost;
                places[keys[node]] = tree->frames[tree->function[node]];
            }
        }
    }
    return places;
}

/* What it takes to find each side's line in its own revision. */
static void show_sites(struct pdb_query *query, const struct table *table,
                       const struct pdb_frame *baseline)
{
    size_t rows = query->result->rows;
    union pdb_cell *start = pdb_add_field(query, "start_line", PDB_FIELD_NUMBER);
    for (size_t row = 0; row < rows; row++)
        start[row].integer = table->frames[table->order[row]].start_line;
    if (!query->statement->diff)
        return;
    union pdb_cell *file = pdb_add_field(query, "baseline_file", PDB_FIELD_TEXT);
    union pdb_cell *line = pdb_add_field(query, "baseline_line", PDB_FIELD_NUMBER);
    start = pdb_add_field(query, "baseline_start_line", PDB_FIELD_NUMBER);
    for (size_t row = 0; row < rows; row++) {
        const struct pdb_frame *frame = &baseline[table->order[row]];
        file[row].text = pdb_keep(query, frame->file);
        line[row].integer = frame->line;
        start[row].integer = frame->start_line;
    }
}

static enum pdb_status show_lines(struct pdb_query *query, const struct pdb_dataset *data,
                                  const bool *wanted, struct pdb_error *err)
{
    const struct pdb_tree *tree = &data->tree;
    enum pdb_view_kind view = query->statement->view.kind;
    uint32_t *of_frame = PDB_RAW_ARRAY(query->work, uint32_t, tree->functions);
    uint32_t *keys = PDB_RAW_ARRAY(query->work, uint32_t, tree->count);
    struct pdb_intern lines = {0};
    for (size_t i = 0; i < tree->functions; i++)
        of_frame[i] = wanted[i] ? line_key(query, &tree->frames[i], &lines) : PDB_NONE;
    keys[0] = PDB_NONE;
    for (size_t node = 1; node < tree->count; node++)
        keys[node] = of_frame[tree->function[node]];

    size_t count = lines.keys.count;
    struct table table = {.frames = choose_places(query, data, keys, count, query->side_count),
                          .with_lines = true};
    struct pdb_rows rows = {PDB_ROWS_OTHER, data, {keys, count}, true, view == PDB_VIEW_COMMITS};
    PDB_TRY(pdb_costs_of(query, &rows, &table.costs, err));
    PDB_TRY(show(query, &table, 0, err));
    if (pdb_view_needs_git(view))
        show_sites(query, &table, choose_places(query, data, keys, count, 1));
    return PDB_OK;
}

enum pdb_status pdb_view_lines(struct pdb_query *query, const struct pdb_dataset *data,
                               struct pdb_error *err)
{
    bool *matched;
    PDB_TRY(match_functions(query, &data->tree, false, &matched, err));
    return show_lines(query, data, matched, err);
}

static void show_suspicion(struct pdb_query *query, const struct pdb_suspects *suspects)
{
    const union pdb_cell *name = pdb_result_field(query->result, "name")->cells;
    union pdb_cell *callee = pdb_add_field(query, "callee", PDB_FIELD_TEXT);
    union pdb_cell *growth = pdb_add_field(query, "growth", PDB_FIELD_RATIO);
    union pdb_cell *credit = pdb_add_field(query, "credit", PDB_FIELD_RATIO);
    union pdb_cell *strength = pdb_add_field(query, "strength", PDB_FIELD_RATIO);
    for (size_t row = 0; row < query->result->rows; row++) {
        const struct pdb_suspect *suspect =
            &suspects->at[pdb_intern_find(&suspects->names, *name[row].text)];
        callee[row].text = pdb_keep(query, suspect->callee);
        growth[row].real = suspect->growth;
        credit[row].real = suspect->credit;
        strength[row].real = suspect->strength;
    }
}

enum pdb_status pdb_view_suspects(struct pdb_query *query, const struct pdb_dataset *lines,
                                  const struct pdb_dataset *functions, struct pdb_error *err)
{
    struct pdb_suspects suspects;
    bool *named = NULL, *wanted = PDB_ARRAY(query->work, bool, lines->tree.functions);
    if (query->statement->view.pattern.len)
        PDB_TRY(match_functions(query, &functions->tree, false, &named, err));
    PDB_TRY(pdb_find_suspects(query, functions, named, &suspects, err));
    for (size_t i = 0; i < lines->tree.functions; i++)
        wanted[i] = pdb_intern_find(&suspects.names, lines->tree.frames[i].name) != PDB_NONE;
    PDB_TRY(show_lines(query, lines, wanted, err));
    show_suspicion(query, &suspects);
    return PDB_OK;
}
