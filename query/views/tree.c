/* The call tree, trimmed last and on both sides together. */
#include <math.h>

#include "db/model/function.h"
#include "query/tree/invert.h"
#include "query/views/cells.h"
#include "query/views/costs.h"
#include "query/views/views.h"

enum { DEFAULT_NODES = 16384, TEXT_NODES = 60 };

struct row {
    uint32_t node; /* PDB_NONE for what was cut from the parent */
    uint32_t parent, depth;
};

struct trimmer {
    struct pdb_arena *arena;
    const struct pdb_tree *tree;
    double *weights;  /* by node; never above the parent's, and 0 if there is nothing to show */
    double threshold; /* nodes above it stay */
    size_t ties;      /* and so many that are at it */
    PDB_VEC(struct row) rows;
    PDB_VEC(struct row) waiting; /* a stack */
    uint32_t *keys;              /* by node: its row, or the row that it was cut into */
    size_t cut;
};

/* The larger of a subtree's shares of the two sides. Sizes are added, so nothing cancels. */
static double *weigh(struct pdb_query *query, const struct pdb_dataset *data)
{
    const struct pdb_tree *tree = &data->tree;
    double *weights = PDB_ARRAY(query->work, double, tree->count);
    int64_t *sizes = PDB_RAW_ARRAY(query->work, int64_t, tree->count);
    for (size_t side = 0; side < query->side_count; side++) {
        for (size_t node = 0; node < tree->count; node++)
            sizes[node] = PDB_MAX(data->self[side][node], -data->self[side][node]);
        for (size_t node = tree->count - 1; node > 0; node--)
            sizes[tree->parent[node]] += sizes[node];
        double scale = sizes[0] ? 1 / (double)sizes[0] : 0;
        for (size_t node = 0; node < tree->count; node++)
            weights[node] = PDB_MAX(weights[node], (double)sizes[node] * scale);
    }
    pdb_resize(query->work, sizes, tree->count, 0, sizeof *sizes);
    return weights;
}

/* Finds the `wanted`th largest weight, a digit of its bits at a time: positive doubles sort as
 * their bits do. */
static void find_threshold(struct trimmer *trimmer, size_t wanted)
{
    enum { BITS = 8, DIGITS = 1 << BITS };
    size_t count = trimmer->tree->count - 1;
    uint64_t *left = pdb_copy(trimmer->arena, trimmer->weights + 1, count, sizeof *left);
    for (int shift = 64 - BITS; shift >= 0; shift -= BITS) {
        size_t tally[DIGITS] = {0}, digit = DIGITS - 1, kept = 0;
        for (size_t i = 0; i < count; i++)
            tally[(left[i] >> shift) % DIGITS]++;
        for (; tally[digit] < wanted; digit--)
            wanted -= tally[digit];
        for (size_t i = 0; i < count; i++) {
            uint64_t bits = left[kept] = left[i];
            kept += (bits >> shift) % DIGITS == digit;
        }
        count = kept;
    }
    memcpy(&trimmer->threshold, left, sizeof trimmer->threshold);
    trimmer->ties = trimmer->threshold > 0 ? wanted : 0;
}

static int compare_frames(const struct pdb_frame *a, const struct pdb_frame *b)
{
    int order = pdb_str_compare(a->name, b->name);
    if (!order)
        order = pdb_str_compare(a->file, b->file);
    return order ? order : PDB_ORDER(a->line, b->line);
}

/* Backwards, since they are taken off a stack. */
static int compare_waiting(const void *a, const void *b, void *context)
{
    const struct pdb_tree *tree = context;
    return compare_frames(&tree->frames[tree->function[((const struct row *)b)->node]],
                          &tree->frames[tree->function[((const struct row *)a)->node]]);
}

static void add_node(struct trimmer *trimmer, struct row row)
{
    const struct pdb_tree *tree = trimmer->tree;
    uint32_t id = trimmer->keys[row.node] = (uint32_t)trimmer->rows.count;
    PDB_PUSH(trimmer->arena, trimmer->rows, row);
    PDB_PUSH(trimmer->arena, trimmer->waiting, (struct row){PDB_NONE, id, row.depth + 1});
    size_t first = trimmer->waiting.count;
    for (uint32_t child = row.node + 1; child < tree->end[row.node]; child = tree->end[child])
        if (trimmer->weights[child] > 0 && trimmer->weights[child] >= trimmer->threshold)
            PDB_PUSH(trimmer->arena, trimmer->waiting, (struct row){child, id, row.depth + 1});
    pdb_sort(trimmer->waiting.at + first, trimmer->waiting.count - first, sizeof row,
             compare_waiting, (void *)tree);
}

/* Comes after the parent's other children, so those that have no row yet are the ones cut. */
static void add_other(struct trimmer *trimmer, struct row row)
{
    const struct pdb_tree *tree = trimmer->tree;
    uint32_t parent = trimmer->rows.at[row.parent].node;
    bool any = false;
    for (uint32_t child = parent + 1; child < tree->end[parent]; child = tree->end[child]) {
        if (trimmer->keys[child] == PDB_NONE && trimmer->weights[child] > 0) {
            trimmer->keys[child] = (uint32_t)trimmer->rows.count;
            any = true;
        }
    }
    if (any)
        PDB_PUSH(trimmer->arena, trimmer->rows, row);
}

/* Ties are settled in the order of names, so the order of ingest has no say. */
static void trim(struct trimmer *trimmer, size_t limit)
{
    size_t count = trimmer->tree->count;
    trimmer->keys = PDB_RAW_ARRAY(trimmer->arena, uint32_t, count);
    memset(trimmer->keys, 0xff, count * sizeof *trimmer->keys);
    if (limit == 1)
        trimmer->threshold = INFINITY;
    else if (limit && limit < count)
        find_threshold(trimmer, limit - 1);
    for (size_t node = 1; node < count; node++)
        trimmer->cut += trimmer->weights[node] > 0;

    add_node(trimmer, (struct row){0, PDB_NONE, 0});
    while (trimmer->waiting.count) {
        struct row row = trimmer->waiting.at[--trimmer->waiting.count];
        if (row.node == PDB_NONE) {
            add_other(trimmer, row);
            continue;
        }
        bool tied = trimmer->weights[row.node] == trimmer->threshold;
        if (tied && !trimmer->ties)
            continue;
        trimmer->ties -= tied;
        trimmer->cut--;
        add_node(trimmer, row);
    }
}

static size_t node_limit(const struct pdb_query *query)
{
    enum pdb_shape shape = query->engine->shape;
    if (query->statement->view.limit || shape == PDB_SHAPE_STACKS || shape == PDB_SHAPE_RAW)
        return query->statement->view.limit;
    return shape == PDB_SHAPE_TEXT ? TEXT_NODES : DEFAULT_NODES;
}

static enum pdb_status measure(struct pdb_query *query, const struct pdb_dataset *data,
                               const struct trimmer *trimmer, struct pdb_costs *costs,
                               struct pdb_error *err)
{
    enum pdb_shape shape = query->engine->shape;
    struct pdb_rows rows = {PDB_ROWS_PATHS, data, {trimmer->keys, trimmer->rows.count}, true};
    rows.untested = (shape == PDB_SHAPE_STACKS || shape == PDB_SHAPE_RAW) &&
                    query->statement->settings.only == PDB_ONLY_ALL;
    if (shape == PDB_SHAPE_RAW)
        rows.kind = PDB_ROWS_OTHER; /* its frames are finer than the staged tree's */
    *costs = (struct pdb_costs){.count = trimmer->rows.count};
    for (size_t side = 0; side < query->side_count; side++) {
        int64_t *subtrees = pdb_subtree_sums(query->work, &data->tree, data->self[side]);
        costs->total[side] = pdb_sum_by_key(query->work, &data->tree, rows.grouping, subtrees);
        costs->self[side] = PDB_RAW_ARRAY(query->work, int64_t, costs->count);
        for (size_t key = 0; key < costs->count; key++) {
            uint32_t node = trimmer->rows.at[key].node;
            costs->self[side][key] =
                node == PDB_NONE ? costs->total[side][key] : data->self[side][node];
        }
        pdb_resize(query->work, subtrees, data->tree.count, 0, sizeof *subtrees);
    }
    return pdb_costs_compare(query, &rows, costs, err);
}

/* Lists the rows that `only` keeps, with their ancestors. */
static size_t filter(struct pdb_query *query, const struct trimmer *trimmer,
                     const struct pdb_costs *costs, uint32_t *keys)
{
    bool *kept = PDB_ARRAY(query->work, bool, costs->count);
    size_t count = 0;
    kept[0] = true;
    for (uint32_t key = (uint32_t)costs->count - 1; key > 0; key--)
        if (kept[key] || pdb_costs_wanted(query, costs, key))
            kept[key] = kept[trimmer->rows.at[key].parent] = true;
    for (uint32_t key = 0; key < costs->count; key++)
        if (kept[key])
            keys[count++] = key;
    return count;
}

static int compare_places(const void *a, const void *b, void *unused)
{
    (void)unused;
    return PDB_ORDER(*(const uint32_t *)a, *(const uint32_t *)b);
}

/* Heaviest first, which puts a row after its parent. */
static int compare_weights(const void *a, const void *b, void *context)
{
    const struct trimmer *trimmer = context;
    uint32_t x = trimmer->rows.at[*(const uint32_t *)a].node;
    uint32_t y = trimmer->rows.at[*(const uint32_t *)b].node;
    int order =
        PDB_ORDER(y == PDB_NONE ? 0 : trimmer->weights[y], x == PDB_NONE ? 0 : trimmer->weights[x]);
    return order ? order : compare_places(a, b, NULL);
}

/* Leaves the `limit` heaviest of the listed rows at the front, in pre-order. */
static size_t keep_heaviest(struct trimmer *trimmer, uint32_t *keys, size_t count, size_t limit)
{
    if (!limit || count <= limit)
        return count;
    pdb_sort(keys, count, sizeof *keys, compare_weights, trimmer);
    pdb_sort(keys, limit, sizeof *keys, compare_places, NULL);
    return limit;
}

/* A copy of a row's frame that lives as long as the result; `kept` has those made so far. */
static const struct pdb_frame *frame_of(struct pdb_query *query, const struct pdb_tree *tree,
                                        uint32_t node, struct pdb_frame **kept)
{
    static const struct pdb_frame root = {{"(root)", 6}}, other = {{"(other)", 7}};
    if (node == 0 || node == PDB_NONE)
        return node ? &other : &root;
    uint32_t function = tree->function[node];
    if (!kept[function]) {
        kept[function] = PDB_NEW(query->arena, struct pdb_frame);
        *kept[function] = pdb_frame_copy(query->arena, tree->frames[function]);
    }
    return kept[function];
}

static void show_paths(struct pdb_query *query, const struct trimmer *trimmer, const uint32_t *keys)
{
    struct pdb_result *result = query->result;
    uint32_t *ids = PDB_RAW_ARRAY(query->work, uint32_t, trimmer->rows.count);
    struct pdb_frame **kept = PDB_ARRAY(query->work, struct pdb_frame *, trimmer->tree->functions);
    union pdb_cell *id = pdb_add_field(query, "id", PDB_FIELD_NUMBER);
    union pdb_cell *parent = pdb_add_field(query, "parent", PDB_FIELD_NUMBER);
    union pdb_cell *depth = pdb_add_field(query, "depth", PDB_FIELD_NUMBER);
    union pdb_cell *other = pdb_add_field(query, "other", PDB_FIELD_FLAG);
    union pdb_cell *name = pdb_add_field(query, "name", PDB_FIELD_TEXT);
    if (query->engine->shape == PDB_SHAPE_RAW)
        result->frames = PDB_RAW_ARRAY(query->arena, struct pdb_frame, result->rows);
    for (size_t i = 0; i < result->rows; i++) {
        struct row row = trimmer->rows.at[keys[i]];
        const struct pdb_frame *frame = frame_of(query, trimmer->tree, row.node, kept);
        id[i].integer = ids[keys[i]] = (uint32_t)i;
        parent[i].integer = i ? ids[row.parent] : PDB_NULL_INTEGER;
        depth[i].integer = row.depth;
        other[i].integer = row.node == PDB_NONE;
        name[i].text = &frame->name;
        if (result->frames)
            result->frames[i] = *frame;
    }
}

bool pdb_tree_inverts(const struct pdb_query *query)
{
    const struct pdb_statement *statement = query->statement;
    enum pdb_shape shape = query->engine->shape;
    return statement->view.kind == PDB_VIEW_TREE && statement->stages.count &&
           statement->stages.at[statement->stages.count - 1].kind == PDB_STAGE_INVERT &&
           node_limit(query) && shape != PDB_SHAPE_RAW && shape != PDB_SHAPE_PAGE;
}

enum pdb_status pdb_view_tree(struct pdb_query *query, const struct pdb_dataset *data,
                              struct pdb_error *err)
{
    struct pdb_costs costs;
    size_t limit = node_limit(query);
    /* `only` comes before N, so it looks through more paths than will be shown. */
    bool filtered = query->statement->settings.only != PDB_ONLY_ALL;
    size_t wanted = filtered && limit ? PDB_MAX(limit, DEFAULT_NODES) : limit, left_out = 0;
    struct pdb_dataset inverted;
    if (pdb_tree_inverts(query)) {
        inverted = pdb_invert_heaviest(query->work, data, wanted, &left_out);
        data = &inverted;
    }
    struct trimmer trimmer = {query->work, &data->tree, weigh(query, data), .cut = left_out};
    trim(&trimmer, wanted);
    PDB_TRY(measure(query, data, &trimmer, &costs, err));
    uint32_t *keys = PDB_RAW_ARRAY(query->work, uint32_t, costs.count);
    size_t count = filter(query, &trimmer, &costs, keys);
    size_t shown = filtered ? keep_heaviest(&trimmer, keys, count, limit) : count;
    PDB_TRY(pdb_set_rows(query, shown, err));
    query->result->rows_cut = filtered ? count - shown : trimmer.cut;
    show_paths(query, &trimmer, keys);
    pdb_costs_show(query, &costs, keys);
    return PDB_OK;
}
