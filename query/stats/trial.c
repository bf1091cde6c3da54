#include "query/stats/trial.h"

#include <math.h>

bool pdb_is_real(const struct pdb_trial *trial, const struct pdb_estimate *estimate)
{
    return estimate && pdb_reaches_floor(trial, estimate->delta) &&
           (isnan(estimate->q) || estimate->q < PDB_REAL_Q);
}

enum pdb_status pdb_test_keys(struct pdb_arena *arena, const struct pdb_trial *trial,
                              struct pdb_grouping grouping, const struct pdb_cost *costs,
                              bool by_total, const uint8_t *skip, struct pdb_tests *out,
                              struct pdb_error *err)
{
    *out = (struct pdb_tests){.column_of = PDB_RAW_ARRAY(arena, uint32_t, grouping.count)};
    for (size_t key = 0; key < grouping.count; key++) {
        double size = pdb_size(&trial->weighed, pdb_cost_of(&costs[key], by_total));
        out->column_of[key] = pdb_reaches_floor(trial, size) ? (uint32_t)out->count++ : PDB_NONE;
    }
    struct pdb_arena *scratch = pdb_arena_child(arena);
    struct pdb_columns columns = {grouping, out->column_of, out->count, by_total, skip};
    double *tally;
    PDB_TRY(
        pdb_tally_bins(scratch, trial->dataset, trial->layout, &columns, trial->stop, &tally, err));
    out->estimates = pdb_compare(arena, trial->layout, tally, out->count, out->count);
    pdb_arena_free(scratch);
    return PDB_OK;
}

struct pdb_gathered pdb_outermost_nodes(struct pdb_arena *arena, const struct pdb_tree *tree,
                                        struct pdb_grouping grouping, const bool *wanted)
{
    PDB_VEC(uint32_t) nodes = {0}, keys = {0};
    uint32_t *open_until = PDB_ARRAY(arena, uint32_t, grouping.count);
    for (uint32_t node = 0; node < tree->count; node++) {
        uint32_t key = grouping.keys[node];
        if (key == PDB_NONE || !wanted[key] || node < open_until[key])
            continue;
        open_until[key] = tree->end[node];
        PDB_PUSH(arena, nodes, node);
        PDB_PUSH(arena, keys, key);
    }
    struct pdb_gathered gathered = pdb_gather(arena, keys.at, keys.count, grouping.count);
    for (size_t i = 0; i < nodes.count; i++)
        gathered.at[i] = nodes.at[gathered.at[i]];
    return gathered;
}
