#include "query/views/suspects.h"

#include <math.h>

#include "query/views/costs.h"

enum { MOST_RISES = 64 };
/* Where nothing else tells a caller from its callee, the nearer is likelier. */
#define PER_CALL 0.9
/* Code that a new call has only now reached may have been as slow all along. */
#define UNDER_A_NEW_CALL 0.6
#define LEAST_STRENGTH 0.2

/* A function's own cost that grew, or that of all that it calls too. */
struct rise {
    uint32_t function;
    double growth, after;
};

struct search {
    struct pdb_arena *arena;
    const struct pdb_tree *tree;
    /* By node. */
    double *delta, *after; /* of its self cost */
    double *surge;         /* the part of its caller's calls to its function that is growth */
    bool *newly_reached;
    uint32_t *rise_of; /* or PDB_NONE */
    PDB_VEC(struct rise) rises;
};

static bool has_grown(const struct pdb_change *change)
{
    return change->kind == PDB_CHANGE_GREW || change->kind == PDB_CHANGE_NEW;
}

static enum pdb_status costs_by(struct pdb_query *query, const struct pdb_dataset *data,
                                struct pdb_grouping grouping, bool by_total, struct pdb_costs *out,
                                struct pdb_error *err)
{
    struct pdb_rows rows = {PDB_ROWS_OTHER, data, grouping, by_total, true};
    return pdb_costs_of(query, &rows, out, err);
}

static enum pdb_status weigh_nodes(struct pdb_query *query, const struct pdb_dataset *data,
                                   struct search *search, struct pdb_error *err)
{
    const struct pdb_tree *tree = search->tree;
    uint32_t *nodes = PDB_RAW_ARRAY(search->arena, uint32_t, tree->count);
    uint32_t *calls = PDB_RAW_ARRAY(search->arena, uint32_t, tree->count), call_count = 0;
    struct pdb_map ids = {0};
    nodes[0] = calls[0] = PDB_NONE;
    for (uint32_t node = 1; node < tree->count; node++) {
        uint64_t pair = (uint64_t)tree->function[tree->parent[node]] << 32 | tree->function[node];
        uint32_t *id = pdb_map_slot(search->arena, &ids, pair);
        calls[node] = *id = *id == PDB_NONE ? call_count++ : *id;
        nodes[node] = node;
    }
    struct pdb_costs own, by_call;
    PDB_TRY(costs_by(query, data, (struct pdb_grouping){nodes, tree->count}, false, &own, err));
    PDB_TRY(costs_by(query, data, (struct pdb_grouping){calls, call_count}, true, &by_call, err));
    double divisor = query->sides[PDB_BASELINE].divisor;
    for (size_t node = 1; node < tree->count; node++) {
        double before = fabs((double)by_call.total[PDB_BASELINE][calls[node]]) / divisor;
        double growth = by_call.changes[calls[node]].delta;
        search->delta[node] = own.changes[node].delta;
        search->after[node] = (double)own.self[PDB_BASELINE][node] / divisor + search->delta[node];
        search->surge[node] = growth > 0 ? growth / (before + growth) : 0;
        search->newly_reached[node] = before == 0 || search->newly_reached[tree->parent[node]];
    }
    return PDB_OK;
}

/* Makes a rise of the function's nodes that belong to none yet, if they grew by over `least`. */
static void add_rise(struct search *search, uint32_t function, bool subtree, double least)
{
    const struct pdb_tree *tree = search->tree;
    struct rise rise = {function};
    uint32_t id = (uint32_t)search->rises.count;
    pdb_tick(tree->count);
    for (uint32_t node = 1, end = 0; node < tree->count; node++) {
        if (tree->function[node] == function && node >= end)
            end = subtree ? tree->end[node] : node + 1;
        if (node >= end || search->rise_of[node] != PDB_NONE)
            continue;
        search->rise_of[node] = id;
        rise.growth += search->delta[node];
        rise.after += search->after[node];
    }
    if (rise.growth > least)
        PDB_PUSH(search->arena, search->rises, rise);
    else
        for (size_t node = 1; node < tree->count; node++)
            search->rise_of[node] = search->rise_of[node] == id ? PDB_NONE : search->rise_of[node];
}

struct ranking {
    const struct pdb_costs *costs;
    const struct pdb_frame *frames;
};

/* Own costs by their growth, and totals from the innermost outwards. */
static int in_turn(const void *a, const void *b, void *context)
{
    const struct ranking *ranking = context;
    const struct pdb_costs *costs = ranking->costs;
    uint32_t x = *(const uint32_t *)a, y = *(const uint32_t *)b;
    int order = costs->by_total ? PDB_ORDER(costs->total[PDB_NEW][x], costs->total[PDB_NEW][y]) : 0;
    order = order ? order : PDB_ORDER(costs->changes[y].delta, costs->changes[x].delta);
    return order ? order : pdb_str_compare(ranking->frames[x].name, ranking->frames[y].name);
}

static enum pdb_status add_rises(struct pdb_query *query, const struct pdb_dataset *data,
                                 const bool *named, bool subtrees, struct search *search,
                                 struct pdb_error *err)
{
    const struct pdb_tree *tree = search->tree;
    struct pdb_rows rows = {
        PDB_ROWS_FUNCTIONS, data, {tree->function, tree->functions}, subtrees, named != NULL};
    struct pdb_costs costs;
    PDB_VEC(uint32_t) grown = {0};
    PDB_TRY(pdb_costs_of(query, &rows, &costs, err));
    for (uint32_t i = 0; i < tree->functions; i++)
        if (named ? named[i] && costs.changes[i].delta > 0 : has_grown(&costs.changes[i]))
            PDB_PUSH(search->arena, grown, i);
    pdb_sort(grown.at, grown.count, sizeof *grown.at, in_turn,
             &(struct ranking){&costs, tree->frames});
    /* A total is a rise of its own only if those inside it leave most of it unexplained. */
    for (size_t i = 0; i < grown.count && search->rises.count < MOST_RISES; i++)
        add_rise(search, grown.at[i], subtrees, costs.changes[grown.at[i]].delta / 2);
    return PDB_OK;
}

/* By function, for one rise. */
struct share {
    double credit;
    double gains, new_gains; /* of its nodes that grew; and of those, under a new call */
};

static struct share *share_out(struct pdb_arena *arena, const struct search *search, uint32_t id)
{
    const struct pdb_tree *tree = search->tree;
    const struct rise *rise = &search->rises.at[id];
    double surge = rise->growth / fmax(rise->after, rise->growth);
    struct share *shares = PDB_ARRAY(arena, struct share, tree->functions);
    /* By node: the growth beneath it, and the same with less weight for each call on the way. */
    double *beneath = PDB_ARRAY(arena, double, tree->count);
    double *near = PDB_ARRAY(arena, double, tree->count);
    for (size_t node = tree->count; node-- > 1;) {
        struct share *share = &shares[tree->function[node]];
        uint32_t parent = tree->parent[node];
        double own = search->rise_of[node] == id ? search->delta[node] : 0;
        beneath[node] += own;
        near[node] += own;
        share->credit += own;
        share->gains += fmax(beneath[node], 0);
        share->new_gains += search->newly_reached[node] ? fmax(beneath[node], 0) : 0;
        beneath[parent] += beneath[node];
        near[parent] += PER_CALL * near[node];
        if (parent)
            shares[tree->function[parent]].credit +=
                PER_CALL * near[node] * fmin(search->surge[node] / surge, 1);
    }
    return shares;
}

static void credit_rise(const struct search *search, uint32_t id, struct pdb_suspect *suspects)
{
    struct pdb_arena *scratch = pdb_arena_child(search->arena);
    const struct rise *rise = &search->rises.at[id];
    const struct share *shares = share_out(scratch, search, id);
    for (size_t i = 0; i < search->tree->functions; i++) {
        const struct share *share = &shares[i];
        if (share->gains <= 0 || share->credit <= 0)
            continue;
        /* Recursion counts a rise more than once. */
        double credit = fmin(share->credit, rise->growth) *
                        (1 - (1 - UNDER_A_NEW_CALL) * share->new_gains / share->gains);
        suspects[i].credit += credit;
        suspects[i].strength = fmax(suspects[i].strength, credit / rise->growth);
    }
    pdb_arena_free(scratch);
}

static void name_callees(const struct search *search, struct pdb_suspect *suspects)
{
    const struct pdb_tree *tree = search->tree;
    double *beneath = PDB_ARRAY(search->arena, double, tree->count);
    double *most = PDB_ARRAY(search->arena, double, tree->functions);
    for (size_t node = tree->count; node-- > 1;) {
        uint32_t parent = tree->parent[node], caller = tree->function[parent];
        beneath[node] += search->rise_of[node] == PDB_NONE ? 0 : search->delta[node];
        beneath[parent] += beneath[node];
        if (!parent || caller == tree->function[node] || beneath[node] <= most[caller])
            continue;
        most[caller] = beneath[node];
        suspects[caller].callee = tree->frames[tree->function[node]].name;
    }
    for (size_t i = 0; i < search->rises.count; i++)
        suspects[search->rises.at[i].function].callee = PDB_STR("");
}

enum pdb_status pdb_find_suspects(struct pdb_query *query, const struct pdb_dataset *data,
                                  const bool *named, struct pdb_suspects *out,
                                  struct pdb_error *err)
{
    struct pdb_arena *arena = query->work;
    const struct pdb_tree *tree = &data->tree;
    struct search search = {arena,
                            tree,
                            PDB_ARRAY(arena, double, tree->count),
                            PDB_ARRAY(arena, double, tree->count),
                            PDB_ARRAY(arena, double, tree->count),
                            PDB_ARRAY(arena, bool, tree->count),
                            PDB_RAW_ARRAY(arena, uint32_t, tree->count)};
    memset(search.rise_of, 0xff, tree->count * sizeof *search.rise_of);
    PDB_TRY(weigh_nodes(query, data, &search, err));
    if (!named)
        PDB_TRY(add_rises(query, data, NULL, false, &search, err));
    PDB_TRY(add_rises(query, data, named, true, &search, err));

    struct pdb_suspect *all = PDB_ARRAY(arena, struct pdb_suspect, tree->functions);
    for (uint32_t id = 0; id < search.rises.count; id++)
        credit_rise(&search, id, all);
    name_callees(&search, all);
    struct pdb_costs totals;
    PDB_TRY(costs_by(query, data, (struct pdb_grouping){tree->function, tree->functions}, true,
                     &totals, err));
    for (size_t i = 0; i < tree->functions; i++)
        all[i].growth = totals.changes[i].delta;
    *out = (struct pdb_suspects){.at = all};
    for (size_t i = 0; i < tree->functions; i++)
        if (all[i].strength >= LEAST_STRENGTH)
            all[pdb_intern(arena, &out->names, tree->frames[i].name)] = all[i];
    return PDB_OK;
}
