#include "query/stats/costs.h"

#include <math.h>

double pdb_difference(double baseline, double new)
{
    return fabs(new - baseline) <= 1e-14 * fabs(baseline) ? 0 : new - baseline;
}

double pdb_delta(const struct pdb_weighed *weighed, const int64_t *sums)
{
    return pdb_difference((double)sums[PDB_BASELINE] * weighed->unit[PDB_BASELINE],
                          (double)sums[PDB_NEW] * weighed->unit[PDB_NEW]);
}

double pdb_size(const struct pdb_weighed *weighed, const int64_t *sums)
{
    return fabs((double)sums[PDB_BASELINE] * weighed->unit[PDB_BASELINE]) +
           fabs((double)sums[PDB_NEW] * weighed->unit[PDB_NEW]);
}

int pdb_function_compare(const struct pdb_tree *tree, uint32_t a, uint32_t b)
{
    const struct pdb_frame *x = &tree->frames[a], *y = &tree->frames[b];
    int order = pdb_str_compare(x->name, y->name);
    order = order ? order : pdb_str_compare(x->file, y->file);
    return order ? order : PDB_ORDER(x->line, y->line);
}

struct pdb_ledger pdb_ledger_new(struct pdb_arena *arena, const struct pdb_tree *tree,
                                 struct pdb_grouping grouping, const struct pdb_cost *costs)
{
    return (struct pdb_ledger){
        .tree = tree,
        .keys = grouping.keys,
        .costs = pdb_copy(arena, costs, grouping.count, sizeof *costs),
        .open = PDB_ARRAY(arena, uint32_t, grouping.count),
        .at = PDB_NONE,
    };
}

/* A key's total is what the running sum gains while the key is on the path. Half way, it may
 * wrap. */
static inline void cross(struct pdb_ledger *ledger, uint32_t node, bool entering)
{
    uint32_t key = ledger->keys[node];
    if (key == PDB_NONE || (entering ? ledger->open[key]++ : --ledger->open[key]) != 0)
        return;
    for (size_t s = 0; s < PDB_SIDES; s++) {
        uint64_t total = (uint64_t)ledger->costs[key].total[s], sum = (uint64_t)ledger->sum[s];
        ledger->costs[key].total[s] = (int64_t)(entering ? total - sum : total + sum);
    }
}

static inline uint32_t parent_of(const struct pdb_tree *tree, uint32_t node)
{
    return node ? tree->parent[node] : PDB_NONE;
}

void pdb_ledger_add(struct pdb_ledger *ledger, uint32_t node, int64_t baseline, int64_t new)
{
    const struct pdb_tree *tree = ledger->tree;
    uint32_t common = ledger->at;
    for (; common != PDB_NONE && tree->end[common] <= node; common = tree->parent[common])
        cross(ledger, common, false);
    for (uint32_t step = node; step != common; step = parent_of(tree, step))
        cross(ledger, step, true);
    ledger->at = node;
    ledger->sum[PDB_BASELINE] += baseline;
    ledger->sum[PDB_NEW] += new;
    if (ledger->keys[node] != PDB_NONE) {
        ledger->costs[ledger->keys[node]].self[PDB_BASELINE] += baseline;
        ledger->costs[ledger->keys[node]].self[PDB_NEW] += new;
    }
}

void pdb_ledger_finish(struct pdb_ledger *ledger)
{
    for (; ledger->at != PDB_NONE; ledger->at = parent_of(ledger->tree, ledger->at))
        cross(ledger, ledger->at, false);
}

struct pdb_cost *pdb_weighed_costs(struct pdb_arena *arena, const struct pdb_weighed *weighed,
                                   struct pdb_grouping grouping)
{
    return pdb_costs_by_key(arena, weighed->tree, (int64_t *const *)weighed->self, grouping);
}

struct pdb_leaves pdb_leaves_new(struct pdb_arena *arena, const struct pdb_tree *tree)
{
    return (struct pdb_leaves){
        .tree = tree,
        .by_function = PDB_ARRAY(arena, struct pdb_leaf, tree->functions),
        .listed = PDB_RAW_ARRAY(arena, uint32_t, tree->functions),
    };
}

void pdb_leaves_clear(struct pdb_leaves *leaves)
{
    while (leaves->count > 0)
        leaves->by_function[leaves->listed[--leaves->count]] = (struct pdb_leaf){0};
    leaves->sum[PDB_BASELINE] = leaves->sum[PDB_NEW] = 0;
}

void pdb_leaves_add(struct pdb_leaves *leaves, const struct pdb_weighed *weighed, uint32_t top,
                    const uint8_t *skip)
{
    const struct pdb_tree *tree = leaves->tree;
    for (uint32_t node = PDB_MAX(top, 1); node < tree->end[top]; node++) {
        if (skip && skip[node])
            continue;
        struct pdb_leaf *leaf = &leaves->by_function[tree->function[node]];
        if (!leaf->listed)
            leaves->listed[leaves->count++] = tree->function[node];
        leaf->listed = true;
        for (size_t s = 0; s < PDB_SIDES; s++) {
            leaf->self[s] += weighed->self[s][node];
            leaves->sum[s] += weighed->self[s][node];
        }
    }
}

/* The slope of each function's whole change on its change here: 1 for real cost, 0 for a move. */
bool pdb_leaves_only_moved(const struct pdb_leaves *leaves, const struct pdb_weighed *weighed,
                           const struct pdb_cost *costs, const bool *unchanged)
{
    double shown = 0, expected = 0;
    for (size_t i = 0; i < leaves->count; i++) {
        uint32_t function = leaves->listed[i];
        double here = pdb_delta(weighed, leaves->by_function[function].self);
        double size = pdb_size(weighed, costs[function].self);
        if (size == 0)
            continue;
        expected += here * here / size;
        if (!unchanged || !unchanged[function])
            shown += here * pdb_delta(weighed, costs[function].self) / size;
    }
    /* Just under a half, so that the order of adding cannot decide an exact tie. */
    return shown < 0.4999 * expected;
}
