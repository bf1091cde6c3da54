#include "query/stats/tests/moves.h"

#include <math.h>

#include "db/base/hash.h"
#include "query/stats/math/constants.h"

struct pdb_leaf {
    int64_t self[PDB_SIDES];
    bool listed;
};

struct pdb_leaves pdb_leaves_of(struct pdb_arena *arena, const struct pdb_weighed *weighed,
                                const struct pdb_cost *costs, struct pdb_grouping grouping)
{
    const struct pdb_tree *tree = weighed->tree;
    return (struct pdb_leaves){
        .weighed = weighed,
        .costs = costs,
        .nodes = pdb_gather(arena, grouping.keys, tree->count, grouping.count),
        .by_function = PDB_ARRAY(arena, struct pdb_leaf, tree->functions),
        .listed = PDB_RAW_ARRAY(arena, uint32_t, tree->functions),
    };
}

static size_t list_leaves(const struct pdb_leaves *leaves, size_t key, int64_t *sums)
{
    const struct pdb_tree *tree = leaves->weighed->tree;
    size_t count = 0;
    uint32_t node = 1;
    for (size_t at = leaves->nodes.start[key]; at < leaves->nodes.start[key + 1]; at++)
        for (node = PDB_MAX(node, leaves->nodes.at[at]); node < tree->end[leaves->nodes.at[at]];
             node++) {
            struct pdb_leaf *leaf = &leaves->by_function[tree->function[node]];
            pdb_tick(2);
            if (!leaf->listed)
                leaves->listed[count++] = tree->function[node];
            leaf->listed = true;
            for (size_t s = 0; s < PDB_SIDES; s++) {
                leaf->self[s] += leaves->weighed->self[s][node];
                sums[s] += leaves->weighed->self[s][node];
            }
        }
    return count;
}

/* The slope of each function's whole change on its change here: 1 for real cost, 0 for a move. */
bool pdb_only_moved(const struct pdb_leaves *leaves, size_t key, double *largest)
{
    const struct pdb_weighed *weighed = leaves->weighed;
    int64_t sums[PDB_SIDES] = {0};
    size_t count = list_leaves(leaves, key, sums);
    double shown = 0, expected = 0, delta = pdb_delta(weighed, sums);
    *largest = 0;
    for (const uint32_t *function = leaves->listed; function < leaves->listed + count; function++) {
        const int64_t *own = leaves->costs[*function].self;
        double here = pdb_delta(weighed, leaves->by_function[*function].self);
        leaves->by_function[*function] = (struct pdb_leaf){0};
        if (here == 0 || pdb_size(weighed, own) == 0)
            continue;
        *largest = fmax(*largest, here / delta);
        expected += here * here / pdb_size(weighed, own);
        if (!leaves->unchanged || !leaves->unchanged[*function])
            shown += here * pdb_delta(weighed, own) / pdb_size(weighed, own);
    }
    /* Just under a half, so that the order of adding cannot decide an exact tie. */
    return shown < 0.4999 * expected;
}

/* Keys the nodes by their call, if both its ends are large enough to matter. */
static struct pdb_grouping by_call(struct pdb_arena *arena, const struct pdb_weighed *weighed,
                                   const struct pdb_cost *costs, double floor, uint32_t **callees)
{
    const struct pdb_tree *tree = weighed->tree;
    /* A caller must reach the floor once, and a callee twice: through it, and through others. */
    uint8_t *floors = PDB_RAW_ARRAY(arena, uint8_t, tree->functions);
    for (size_t function = 0; function < tree->functions; function++) {
        double size = pdb_size(weighed, costs[function].total);
        floors[function] = pdb_reaches(size, floor) + pdb_reaches(size / 2, floor);
    }
    uint32_t *calls = PDB_RAW_ARRAY(arena, uint32_t, tree->count);
    uint32_t *listed = PDB_RAW_ARRAY(arena, uint32_t, tree->count), *last = listed;
    memset(calls, 0xff, tree->count * sizeof *calls);
    for (uint32_t node = 1; node < tree->count; node++) { /* a branch here could not be foreseen */
        uint32_t callee = tree->function[node], caller = tree->function[tree->parent[node]];
        *last = node;
        last += (floors[callee] == 2) & (caller != callee) &
                (floors[caller == PDB_NONE ? callee : caller] != 0);
    }
    struct pdb_map known = {0};
    *callees = PDB_RAW_ARRAY(arena, uint32_t, (size_t)(last - listed));
    for (; listed < last; listed++) {
        uint32_t callee = tree->function[*listed], caller = tree->function[tree->parent[*listed]];
        uint32_t next = (uint32_t)known.count;
        uint32_t *call = pdb_map_slot(arena, &known, (uint64_t)caller << 32 | callee);
        calls[*listed] = *call = *call == PDB_NONE ? next : *call;
        (*callees)[*call] = callee;
    }
    return (struct pdb_grouping){calls, known.count};
}

enum pdb_status pdb_find_relinked(struct pdb_arena *arena, const struct pdb_survey *survey,
                                  const struct pdb_dataset *dataset,
                                  const struct pdb_weighed *weighed, const struct pdb_cost *costs,
                                  bool **out, struct pdb_error *err)
{
    *out = PDB_ARRAY(arena, bool, dataset->tree.functions);
    struct pdb_arena *scratch = pdb_arena_child(arena);
    double floor = fmax(survey->terms.floor, survey->terms.default_floor);
    uint32_t *callees;
    struct pdb_columns calls = {by_call(scratch, weighed, costs, floor, &callees),
                                .by_total = true};
    const struct pdb_cost *through =
        pdb_costs_by_key(scratch, weighed->tree, weighed->self, calls.grouping);
    struct pdb_tests tests = {0};
    for (size_t call = 0; call < calls.grouping.count; call++) {
        double delta = pdb_delta(weighed, through[call].total);
        double others = pdb_delta(weighed, costs[callees[call]].total) - delta;
        if (!pdb_reaches(delta, floor) || !pdb_reaches(others, floor) || -others / delta < 0.5 ||
            fabs(delta) < PDB_RELINKED * pdb_size(weighed, through[call].total))
            continue;
        if (!tests.column_of)
            PDB_TRY(pdb_test_keys(scratch, survey, dataset, weighed, through, calls, &tests, err));
        (*out)[callees[call]] |= pdb_test_of(&tests, call)->real;
    }
    pdb_arena_free(scratch);
    return PDB_OK;
}
