#include "query/stats/changes.h"

#include <math.h>

#include "query/stats/history/causes.h"
#include "query/stats/replicates/lore.h"

static int by_size(const void *a, const void *b, void *context)
{
    const struct pdb_event *x = a, *y = b;
    const struct pdb_tree *tree = context;
    uint32_t root = (uint32_t)tree->functions;
    int order = PDB_ORDER(fabs(y->after - y->before), fabs(x->after - x->before));
    order = order ? order : PDB_ORDER(x->at, y->at);
    return order
               ? order
               : pdb_function_compare(tree, PDB_MIN(x->function, root), PDB_MIN(y->function, root));
}

static bool calls(const struct pdb_tree *tree, uint32_t caller, uint32_t callee)
{
    for (uint32_t node = 1, until = 0; node < tree->count; node++) {
        until = tree->function[node] == caller ? PDB_MAX(until, tree->end[node]) : until;
        if (node < until && tree->function[node] == callee)
            return true;
    }
    return false;
}

/* A leak that restarts and climbs again also looks like steps, in its function and its callers. */
static bool is_part_of_leak(const struct pdb_tree *tree, const struct pdb_event *event,
                            const struct pdb_events *leaks)
{
    for (const struct pdb_event *leak = leaks->at; leak < leaks->at + leaks->count; leak++)
        if (event->kind == PDB_EVENT_STEP && event->at + PDB_STEP_MARGIN >= leak->at &&
            (calls(tree, event->function, leak->function) ||
             calls(tree, leak->function, event->function)))
            return true;
    return false;
}

/* A heap is sampled by its bytes. What a process holds keeps its samples from one profile to the
 * next, so only more processes tell more of it. */
static bool is_within_sampling(const struct pdb_history *history, const struct pdb_event *event)
{
    if (history->quantum == 0)
        return false;
    struct pdb_point a = pdb_points_sum(history, event->from, event->at);
    struct pdb_point b = pdb_points_sum(history, event->settled, event->to);
    bool gauge = history->type->gauge;
    double variance = event->before / (gauge ? a.instances : a.profiles) +
                      event->after / (gauge ? b.instances : b.profiles);
    return fabs(event->after - event->before) <
           (gauge ? PDB_HELD_Z : PDB_ALLOCATED_Z) *
               sqrt(variance * history->quantum / event->whole);
}

static bool has_step_too(const struct pdb_tree *tree, const struct pdb_event *creep,
                         const struct pdb_events *shifts)
{
    for (const struct pdb_event *at = shifts->at; at < shifts->at + shifts->count; at++)
        if (creep->crept && !at->crept && at->kind == PDB_EVENT_STEP && at->stayed &&
            at->q < PDB_REGRESSION_Q && at->after - at->before > creep->jump / 2 &&
            (calls(tree, creep->function, at->function) ||
             calls(tree, at->function, creep->function)))
            return true;
    return false;
}

/* Every lock's delay ends in one function, which leaves nothing to name or to measure by. */
static const struct pdb_history *by_owners_if_need_be(const struct pdb_history *history)
{
    const struct pdb_tree *tree = &history->dataset->tree;
    const int64_t *self =
        pdb_sum_by_key(history->arena, tree, pdb_by_function(tree), history->dataset->self[0]);
    double all = 0, runtime = 0;
    for (size_t f = 0; f < tree->functions; f++)
        all += fabs((double)self[f]);
    for (size_t f = 0; f < tree->functions; f++)
        if ((double)self[f] > all / 100 && pdb_is_runtime(tree->frames[f].name))
            runtime += (double)self[f];
    if (runtime <= (1 - PDB_LEAST_STEADY) * all)
        return history;
    struct pdb_history *owned = pdb_copy(history->arena, history, 1, sizeof *history);
    struct pdb_dataset *dataset = pdb_copy(history->arena, history->dataset, 1, sizeof *dataset);
    dataset->tree = pdb_tree_of_owners(history->arena, *tree);
    owned->dataset = dataset;
    return owned;
}

enum pdb_status pdb_changes_find(const struct pdb_history *history, enum pdb_wanted wanted,
                                 struct pdb_events *out, struct pdb_error *err)
{
    const struct pdb_tree *tree = &history->dataset->tree;
    struct pdb_events leaks = {0}, shifts = {0};
    if (history->type->gauge)
        PDB_TRY(pdb_find_leaks(history, &leaks, err));
    PDB_TRY(
        pdb_find_shifts(by_owners_if_need_be(history), wanted == PDB_ALL_CHANGES, &shifts, err));
    *out = leaks;
    for (const struct pdb_event *at = shifts.at; at < shifts.at + shifts.count; at++)
        if ((wanted == PDB_ALL_CHANGES || (at->stayed && at->q < PDB_REGRESSION_Q)) &&
            !is_within_sampling(history, at) && !is_part_of_leak(tree, at, &leaks) &&
            !has_step_too(tree, at, &shifts))
            PDB_PUSH(history->arena, *out, *at);
    pdb_sort(out->at, out->count, sizeof *out->at, by_size, (void *)tree);
    return PDB_OK;
}
