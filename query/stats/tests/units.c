#include "query/stats/tests/units.h"

#include <math.h>

#include "query/stats/math/constants.h"
#include "query/stats/replicates/lore.h"

uint32_t *pdb_nearest_callers(struct pdb_arena *arena, const struct pdb_tree *tree,
                              const bool *passed)
{
    uint32_t *nearest = PDB_RAW_ARRAY(arena, uint32_t, tree->count);
    nearest[0] = (uint32_t)tree->functions;
    for (size_t node = 1; node < tree->count; node++)
        nearest[node] =
            passed[tree->function[node]] ? nearest[tree->parent[node]] : tree->function[node];
    return nearest;
}

uint32_t *pdb_owners(struct pdb_arena *arena, const struct pdb_tree *tree)
{
    bool *runtime = PDB_RAW_ARRAY(arena, bool, tree->functions);
    for (size_t function = 0; function < tree->functions; function++)
        runtime[function] = pdb_is_runtime(tree->frames[function].name);
    return pdb_nearest_callers(arena, tree, runtime);
}

/* Every lock's delay ends in one function, and so does every parked thread. */
static void split_runtime(struct pdb_arena *arena, struct pdb_units *units)
{
    const struct pdb_tree *tree = &units->dataset->tree;
    const uint32_t *owners = NULL;
    double sizes[PDB_SIDES] = {0};
    for (size_t function = 0; function < tree->functions; function++)
        for (size_t s = 0; s < PDB_SIDES; s++)
            sizes[s] += fabs((double)units->costs[function].self[s]);
    for (uint32_t function = 0; function < tree->functions; function++) {
        const int64_t *self = units->costs[function].self;
        if (!(fmax((double)self[0] / sizes[0], (double)self[1] / sizes[1]) >= PDB_RUNTIME_SPLIT) ||
            !pdb_is_runtime(tree->frames[function].name))
            continue;
        owners = owners ? owners : pdb_owners(arena, tree);
        units->plain = false;
        for (size_t node = 1; node < tree->count; node++)
            if (tree->function[node] == function && owners[node] < tree->functions)
                units->of_node[node] = pdb_unit_key(units, PDB_UNIT_RUNTIME, owners[node]);
    }
}

struct pdb_units pdb_units_of(struct pdb_arena *arena, const struct pdb_dataset *dataset)
{
    const struct pdb_tree *tree = &dataset->tree;
    struct pdb_units units = {
        .dataset = dataset,
        .costs = pdb_costs_by_key(arena, tree, dataset->self, pdb_by_function(tree)),
        .of_node = pdb_copy(arena, tree->function, tree->count, sizeof *tree->function),
        .count = (tree->functions + 1) * PDB_UNIT_KINDS,
        .joined = PDB_RAW_ARRAY(arena, uint32_t, tree->functions),
        .plain = true,
    };
    memset(units.joined, 0xff, tree->functions * sizeof *units.joined);
    units.of_node[0] = (uint32_t)tree->functions;
    split_runtime(arena, &units);
    return units;
}
