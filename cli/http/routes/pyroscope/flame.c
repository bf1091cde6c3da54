#include "cli/http/routes/pyroscope/flame.h"

#include <math.h>

#include "cli/http/routes/wire/message.h"
#include "db/base/bytes.h"
#include "db/base/hash.h"

/* What rounding takes from one row is carried to the next. Rows are in pre-order, so every total
 * stays within 1 of the truth. */
static int64_t drawn_value(const struct pdb_field *self, size_t row, double *carry)
{
    if (!self->real)
        return PDB_MAX(self->cells[row].integer, 0);
    double exact = fmin(fmax(self->cells[row].real, 0), 0x1p62) + *carry;
    double whole = floor(exact + 0.5);
    *carry = exact - whole;
    return (int64_t)whole;
}

static bool is_empty(const struct flame_node *node)
{
    return node->total[PDB_BASELINE] == 0 && node->total[PDB_NEW] == 0;
}

/* False if the two sides' totals together pass 64 bits. */
static bool add_up(struct flame *flame)
{
    int64_t all = 0;
    for (size_t i = flame->count; i-- > 0;) {
        struct flame_node *node = &flame->at[i];
        for (size_t side = 0; side < flame->sides; side++) {
            if (__builtin_add_overflow(all, node->self[side], &all))
                return false;
            node->total[side] += node->self[side];
            if (i > 0)
                flame->at[node->parent].total[side] += node->total[side];
        }
    }
    return true;
}

enum pdb_status flame_of(struct pdb_arena *arena, const struct pdb_outline *outline, size_t sides,
                         size_t first_side, struct flame *out, struct pdb_error *err)
{
    size_t rows = outline ? outline->result->rows : 0;
    *out = (struct flame){PDB_ARRAY(arena, struct flame_node, rows + 1), PDB_MAX(rows, 1), sides};
    double carries[PDB_SIDES] = {0};
    for (size_t row = 0; row < rows; row++) {
        struct flame_node *node = &out->at[row];
        node->name = outline->other->cells[row].integer ? PDB_STR("other")
                                                        : pdb_cell_text(outline->name, row);
        node->parent = outline->parent[row];
        node->depth = outline->depth[row];
        for (size_t side = 0; side < outline->sides; side++)
            node->self[first_side + side] = drawn_value(outline->self[side], row, &carries[side]);
    }
    out->at[0].name = PDB_STR("total");
    return add_up(out) ? PDB_OK : pdb_fail(err, PDB_LIMIT, "the total passes 64 bits");
}

struct level {
    PDB_VEC(int64_t) values;
    int64_t end[PDB_SIDES];  /* of the last node put in this level */
    int64_t next[PDB_SIDES]; /* where that node's next child starts */
};

static void place(struct pdb_arena *arena, const struct flame_node *node, size_t side,
                  struct level *levels)
{
    struct level *level = &levels[node->depth];
    int64_t x = 0;
    if (node->depth > 0) {
        x = level[-1].next[side];
        level[-1].next[side] += node->total[side];
    }
    PDB_PUSH(arena, level->values, x - level->end[side]);
    PDB_PUSH(arena, level->values, node->total[side]);
    PDB_PUSH(arena, level->values, node->self[side]);
    level->end[side] = x + node->total[side];
    level->next[side] = x + node->self[side];
}

static void set_levels(struct pdb_arena *arena, Wire__FlameGraph *graph, const struct level *levels,
                       size_t count)
{
    graph->n_levels = count;
    graph->levels = PDB_ARRAY(arena, Wire__Level *, count);
    for (size_t depth = 0; depth < count; depth++) {
        graph->levels[depth] = message_new(arena, &wire__level__descriptor);
        graph->levels[depth]->n_values = levels[depth].values.count;
        graph->levels[depth]->values = levels[depth].values.at;
    }
}

Wire__FlameGraph *flame_graph(struct pdb_arena *arena, const struct flame *flame)
{
    Wire__FlameGraph *graph = message_new(arena, &wire__flame_graph__descriptor);
    PDB_VEC(struct level) levels = {0};
    struct pdb_intern names = {0};
    for (size_t i = 0; i < flame->count; i++) {
        const struct flame_node *node = &flame->at[i];
        if (i > 0 && is_empty(node))
            continue;
        if (node->depth == levels.count)
            PDB_PUSH(arena, levels, (struct level){0});
        for (size_t side = 0; side < flame->sides; side++) {
            place(arena, node, side, levels.at);
            graph->max_self = PDB_MAX(graph->max_self, node->self[side]);
        }
        PDB_PUSH(arena, levels.at[node->depth].values, pdb_intern(arena, &names, node->name));
    }
    set_levels(arena, graph, levels.at, levels.count);
    graph->n_names = names.keys.count;
    graph->names = PDB_ARRAY(arena, char *, names.keys.count);
    for (size_t i = 0; i < names.keys.count; i++)
        graph->names[i] = message_text(arena, names.keys.at[i]);

    const int64_t *totals = flame->at[0].total;
    graph->total = totals[PDB_BASELINE] + totals[PDB_NEW];
    if (flame->sides == PDB_SIDES) {
        graph->leftticks = totals[PDB_BASELINE];
        graph->rightticks = totals[PDB_NEW];
    }
    return graph;
}

struct pdb_str flame_tree_bytes(struct pdb_arena *arena, const struct flame *flame)
{
    uint32_t *children = PDB_ARRAY(arena, uint32_t, flame->count);
    for (size_t i = 1; i < flame->count; i++)
        children[flame->at[i].parent] += !is_empty(&flame->at[i]);
    struct pdb_buf bytes = {.arena = arena};
    for (size_t i = 0; i < flame->count; i++) {
        if (is_empty(&flame->at[i]))
            continue;
        pdb_put_str(&bytes, i > 0 ? flame->at[i].name : PDB_STR(""));
        pdb_put_varint(&bytes, (uint64_t)flame->at[i].self[0]);
        pdb_put_varint(&bytes, children[i]);
    }
    return pdb_buf_view(&bytes);
}
