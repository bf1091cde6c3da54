/* Changes that are spread over a function's callees, none of which changed enough alone. */
#include "query/stats/tests/units.h"

#include <math.h>

#include "query/stats/math/constants.h"
#include "query/stats/tests/moves.h"

struct search {
    const struct pdb_survey *survey;
    struct pdb_weighed open; /* the samples that no finding explains */
    bool *explained;         /* by node */
    const struct pdb_cost *costs;
    struct pdb_tests tests;
};

static void leave_out_explained(struct pdb_arena *arena, const struct pdb_tests *tests,
                                const struct pdb_units *units, struct search *search)
{
    const struct pdb_tree *tree = search->open.tree;
    bool *done = PDB_ARRAY(arena, bool, units->count), any = false;
    for (size_t i = 0; i < tests->keys.count; i++) {
        uint32_t key = tests->keys.at[i];
        any |= done[key] = tests->at[i].stands_out ||
                           pdb_unit_kind(units, key) == PDB_UNIT_SUBTREE ||
                           (key < tree->functions && units->joined[key] != PDB_NONE);
    }
    search->explained = PDB_ARRAY(arena, bool, tree->count);
    for (size_t s = 0; s < PDB_SIDES && any; s++) {
        int64_t *self = pdb_copy(arena, search->open.self[s], tree->count, sizeof *self);
        for (size_t node = 0; node < tree->count; node++) {
            search->explained[node] = done[units->of_node[node]];
            self[node] = search->explained[node] ? 0 : self[node];
        }
        search->open.self[s] = self;
    }
    search->costs = search->open.self[PDB_NEW] == units->dataset->self[PDB_NEW]
                        ? units->costs
                        : pdb_costs_by_key(arena, tree, search->open.self, pdb_by_function(tree));
}

/* Whether the sums alone allow it. Mostly none do, which saves the test. */
static bool is_large_enough(const struct search *search, size_t function)
{
    const struct pdb_terms *terms = &search->survey->terms;
    const struct pdb_cost *cost = &search->costs[function];
    double delta = fabs(pdb_delta(&search->open, cost->total));
    double smaller = (pdb_size(&search->open, cost->total) - delta) / 2;
    return pdb_reaches(delta, fmax(terms->floor, terms->default_floor)) &&
           memcmp(cost->self, cost->total, sizeof cost->self) != 0 &&
           delta >= fmin(PDB_SUBTREE_OF_OWN * smaller, PDB_SUBTREE_OF_WHOLE * terms->whole);
}

/* Of callers with the same samples the innermost comes first, as it is later in the tree. */
static int by_evidence(const void *a, const void *b, void *context)
{
    const struct search *search = context;
    const uint32_t *x = a, *y = b;
    double p = pdb_test_of(&search->tests, x[0])->relative->p;
    double q = pdb_test_of(&search->tests, y[0])->relative->p;
    return p != q         ? PDB_ORDER(p, q)
           : x[1] != y[1] ? PDB_ORDER(y[1], x[1])
                          : pdb_function_compare(search->open.tree, x[0], y[0]);
}

static uint32_t surest(struct pdb_arena *arena, struct search *search)
{
    const struct pdb_tree *tree = search->open.tree;
    uint32_t *depths = PDB_ARRAY(arena, uint32_t, tree->count);
    uint32_t *deepest = PDB_ARRAY(arena, uint32_t, tree->functions);
    for (size_t node = 1; node < tree->count; node++) {
        depths[node] = depths[tree->parent[node]] + 1;
        deepest[tree->function[node]] = PDB_MAX(deepest[tree->function[node]], depths[node]);
    }
    PDB_VEC(uint32_t) found = {0}; /* each function, then its depth */
    for (size_t i = 0; i < search->tests.keys.count; i++) {
        uint32_t function = search->tests.keys.at[i];
        if (search->tests.at[i].stands_out && is_large_enough(search, function) &&
            search->tests.at[i].relative->q < PDB_SUBTREE_Q / search->survey->terms.caution) {
            PDB_PUSH(arena, found, function);
            PDB_PUSH(arena, found, deepest[function]);
        }
    }
    if (found.count == 0)
        return PDB_NONE;
    pdb_sort(found.at, found.count / 2, 2 * sizeof *found.at, by_evidence, search);
    struct pdb_leaves leaves =
        pdb_leaves_of(arena, &search->open, search->costs, pdb_by_function(tree));
    const struct pdb_estimate *first = NULL, *chosen = NULL;
    uint32_t function = PDB_NONE;
    for (size_t i = 0; i < found.count; i += 2) {
        const struct pdb_estimate *next = pdb_test_of(&search->tests, found.at[i])->relative;
        double largest;
        if (first && (next->delta / first->delta < PDB_SUBTREE_INNER ||
                      next->size[0] + next->size[1] >= chosen->size[0] + chosen->size[1]))
            continue;
        if (pdb_only_moved(&leaves, found.at[i], &largest) || largest > PDB_SUBTREE_ONE)
            continue;
        first = first ? first : next;
        chosen = next;
        function = found.at[i];
    }
    return function;
}

enum pdb_status pdb_join_subtree(struct pdb_arena *arena, const struct pdb_survey *survey,
                                 const struct pdb_tests *tests, const struct pdb_weighed *weighed,
                                 struct pdb_units *units, bool *found, struct pdb_error *err)
{
    const struct pdb_tree *tree = &units->dataset->tree;
    *found = false;
    struct pdb_arena *scratch = pdb_arena_child(arena);
    struct search search = {survey, *weighed};
    leave_out_explained(scratch, tests, units, &search);
    uint32_t function = 0;
    while (function < tree->functions && !is_large_enough(&search, function))
        function++;
    if (function < tree->functions) {
        struct pdb_columns columns = {pdb_by_function(tree), .by_total = true,
                                      .skip = search.explained};
        PDB_TRY(pdb_test_keys(scratch, survey, units->dataset, &search.open, search.costs, columns,
                              &search.tests, err));
        function = surest(scratch, &search);
        *found = function != PDB_NONE;
    }
    for (uint32_t node = 1, until = 0; *found && node < tree->count; node++) {
        until = tree->function[node] == function ? PDB_MAX(until, tree->end[node]) : until;
        if (node < until && !search.explained[node])
            units->of_node[node] = pdb_unit_key(units, PDB_UNIT_SUBTREE, function);
    }
    units->plain &= !*found;
    pdb_arena_free(scratch);
    return PDB_OK;
}
