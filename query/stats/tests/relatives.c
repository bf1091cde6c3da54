/* Functions that came or went: passing names, renames and inlining. Like cost is no evidence. */
#include "query/stats/tests/units.h"

#include <math.h>

#include "query/stats/math/constants.h"
#include "query/stats/replicates/lore.h"

struct kin {
    struct pdb_arena *arena;
    const struct pdb_survey *survey;
    const struct pdb_tests *tests;
    struct pdb_units *units;
    const struct pdb_tree *tree;
    bool *loose;             /* by function: on one side only, and not yet joined */
    const uint32_t *anchors; /* by node: the nearest caller that both sides have */
    double factor;
    bool changed;
};

/* Of a function on one side only: its cost there, negative if that is the baseline. */
static double signed_cost(const struct kin *kin, const int64_t *sums)
{
    return (double)sums[PDB_NEW] * kin->factor - (double)sums[PDB_BASELINE];
}

static void move_node(struct kin *kin, size_t node, uint32_t key)
{
    kin->units->of_node[node] = key;
    kin->units->plain = false;
    kin->changed = true;
}

/* Whether most replicates of its side lack it. */
static bool is_passing(const struct kin *kin, uint32_t function)
{
    const struct pdb_bins *bins = &kin->survey->bins;
    struct pdb_matrix matrix = kin->tests->matrix;
    size_t seen = 0, side = kin->units->costs[function].total[PDB_NEW] != 0;
    uint32_t last = PDB_NONE;
    for (size_t b = 0; b < bins->count; b++)
        if (matrix.costs[b * matrix.columns + kin->tests->column_of[function]] != 0) {
            seen += bins->at[b].replicate != last;
            last = bins->at[b].replicate;
        }
    return 2 * seen < bins->replicates->sides[side].replicates;
}

/* A caller's passing callees are one unit, with those that are too small to tell. */
static void join_passing(struct kin *kin)
{
    const struct pdb_tree *tree = kin->tree;
    bool *passing = PDB_ARRAY(kin->arena, bool, tree->functions);
    bool *pooled = PDB_ARRAY(kin->arena, bool, tree->functions + 1);
    for (uint32_t f = 0; f < tree->functions; f++)
        passing[f] = kin->loose[f] && pdb_test_of(kin->tests, f) && is_passing(kin, f);
    for (size_t node = 1; node < tree->count; node++)
        pooled[kin->anchors[node]] |= passing[tree->function[node]];
    for (size_t node = 1; node < tree->count; node++) {
        uint32_t f = tree->function[node], anchor = kin->anchors[node];
        if (pooled[anchor] && kin->loose[f] && (passing[f] || !pdb_test_of(kin->tests, f)))
            move_node(kin, node, pdb_unit_key(kin->units, PDB_UNIT_PASSING, anchor));
    }
    for (uint32_t f = 0; f < tree->functions; f++)
        kin->loose[f] &= !passing[f];
}

/* Where a function mostly is: its caller, and its costliest callee that both sides have. */
struct place {
    uint32_t caller, callee;
    double called, calling;
};

/* Ties go by name, since the order of nodes is that of ingest. */
static void prefer(const struct pdb_tree *tree, uint32_t *held, double *most, uint32_t function,
                   double cost)
{
    if (cost > *most ||
        (cost > 0 && cost == *most && pdb_function_compare(tree, function, *held) < 0)) {
        *held = function;
        *most = cost;
    }
}

static struct place *places_of(const struct kin *kin)
{
    const struct pdb_tree *tree = kin->tree;
    struct place *places = PDB_ARRAY(kin->arena, struct place, tree->functions);
    const int64_t *a = pdb_subtree_sums(kin->arena, tree, kin->units->dataset->self[PDB_BASELINE]);
    const int64_t *b = pdb_subtree_sums(kin->arena, tree, kin->units->dataset->self[PDB_NEW]);
    for (size_t node = 1; node < tree->count; node++) {
        uint32_t f = tree->function[node], parent = tree->function[tree->parent[node]];
        double cost = fabs((double)a[node]) + fabs((double)b[node]);
        if (kin->loose[f])
            prefer(tree, &places[f].caller, &places[f].called, kin->anchors[node], cost);
        else if (parent != PDB_NONE && kin->loose[parent] && !pdb_is_runtime(tree->frames[f].name))
            prefer(tree, &places[parent].callee, &places[parent].calling, f, cost);
    }
    return places;
}

static bool seems_renamed(const struct kin *kin, const struct place *places, uint32_t from,
                          uint32_t to)
{
    const struct place *a = &places[from], *b = &places[to];
    return a->caller == b->caller &&
           ((a->calling > PDB_SAME_CALLEE * a->called && b->calling > PDB_SAME_CALLEE * b->called &&
             a->callee == b->callee) ||
            pdb_names_are_alike(kin->tree->frames[from].name, kin->tree->frames[to].name));
}

/* The largest first, so that each takes the partner nearest its size. */
static void join_renamed(struct kin *kin)
{
    const struct pdb_tree *tree = kin->tree;
    PDB_VEC(uint32_t) sides[PDB_SIDES] = {0};
    for (size_t i = 0; i < PDB_MIN(kin->tests->keys.count, 1000); i++) {
        uint32_t f = kin->tests->keys.at[i];
        if (f < tree->functions && kin->loose[f])
            PDB_PUSH(kin->arena, sides[kin->units->costs[f].total[PDB_NEW] != 0], f);
    }
    if (!sides[PDB_BASELINE].count || !sides[PDB_NEW].count)
        return;
    const struct place *places = places_of(kin);
    uint32_t *joined = kin->units->joined;
    for (size_t i = 0; i < sides[PDB_BASELINE].count; i++)
        for (size_t j = 0; j < sides[PDB_NEW].count; j++) {
            uint32_t from = sides[PDB_BASELINE].at[i], to = sides[PDB_NEW].at[j];
            if (kin->loose[from] && kin->loose[to] && seems_renamed(kin, places, from, to)) {
                joined[from] = joined[to] = to;
                kin->loose[from] = kin->loose[to] = false;
            }
        }
    for (size_t node = 1; node < tree->count; node++)
        if (kin->units->of_node[node] == tree->function[node] &&
            joined[tree->function[node]] != PDB_NONE)
            move_node(kin, node, joined[tree->function[node]]);
}

/* A caller's own cost must have moved beyond doubt, by what its callees lost or gained. */
static bool makes_up_for(const struct kin *kin, uint32_t caller, double callees)
{
    const struct pdb_assessment *test = pdb_test_of(kin->tests, caller);
    return test && !(test->relative->p >= PDB_SUSPECT_P) &&
           pdb_reaches(callees, kin->survey->terms.floor) &&
           fabs(test->relative->delta + callees) < PDB_INLINE_SLACK * fabs(callees);
}

static void join_inlined(struct kin *kin)
{
    const struct pdb_tree *tree = kin->tree;
    struct pdb_units *units = kin->units;
    struct pdb_cost *callees = PDB_ARRAY(kin->arena, struct pdb_cost, tree->functions + 1);
    for (size_t node = 1; node < tree->count; node++)
        for (size_t s = 0; s < PDB_SIDES && kin->loose[tree->function[node]]; s++)
            callees[kin->anchors[node]].self[s] += units->dataset->self[s][node];
    for (size_t node = 1; node < tree->count; node++) {
        uint32_t f = tree->function[node], caller = kin->anchors[node];
        if (!kin->loose[f] || caller == tree->functions || units->of_node[node] != f)
            continue;
        size_t side = units->costs[f].total[PDB_NEW] != 0;
        int64_t sums[PDB_SIDES] = {0};
        sums[side] = callees[caller].self[side];
        if (makes_up_for(kin, caller, signed_cost(kin, sums))) {
            units->joined[caller] = caller;
            if (units->joined[f] == PDB_NONE ||
                pdb_function_compare(tree, caller, units->joined[f]) < 0)
                units->joined[f] = caller;
            move_node(kin, node, caller);
        }
    }
}

bool pdb_join_relatives(struct pdb_arena *arena, const struct pdb_survey *survey,
                        const struct pdb_tests *tests, struct pdb_units *units)
{
    const struct pdb_rulers *rulers = &survey->rulers;
    struct kin kin = {pdb_arena_child(arena), survey, tests, units, &units->dataset->tree};
    kin.factor = rulers->has_yardstick ? rulers->yardstick.factor : rulers->basis.factor;
    kin.loose = PDB_RAW_ARRAY(kin.arena, bool, kin.tree->functions);
    bool any = false;
    for (size_t f = 0; f < kin.tree->functions; f++) {
        kin.loose[f] = !units->costs[f].total[PDB_BASELINE] != !units->costs[f].total[PDB_NEW];
        any |= kin.loose[f] && pdb_test_of(tests, f);
    }
    if (any) {
        kin.anchors = pdb_nearest_callers(kin.arena, kin.tree, kin.loose);
        join_passing(&kin);
        join_renamed(&kin);
        join_inlined(&kin);
    }
    pdb_arena_free(kin.arena);
    return kin.changed;
}
