/* query/stats/costs.h: both sides' self and total costs by key, from one walk over the tree. */
#ifndef PDB_STATS_COSTS_H
#define PDB_STATS_COSTS_H

#include "query/dataset.h"

/* Self values by node. Times `unit`, both sides are on the baseline's scale. */
struct pdb_weighed {
    const struct pdb_tree *tree;
    const int64_t *self[PDB_SIDES];
    double unit[PDB_SIDES];
};

static inline const int64_t *pdb_cost_of(const struct pdb_cost *cost, bool by_total)
{
    return by_total ? cost->total : cost->self;
}

/* New less baseline. What is only rounding is 0. */
double pdb_difference(double baseline, double new);
double pdb_delta(const struct pdb_weighed *weighed, const int64_t *sums);
/* Both sides together, without their signs. */
double pdb_size(const struct pdb_weighed *weighed, const int64_t *sums);

static inline struct pdb_grouping pdb_by_function(const struct pdb_tree *tree)
{
    return (struct pdb_grouping){tree->function, tree->functions};
}

/* An order of functions that does not depend on the order of ingest. */
int pdb_function_compare(const struct pdb_tree *tree, uint32_t a, uint32_t b);

/* Adds samples to `costs`, at a price that follows the nodes given and not the size of the tree. */
struct pdb_ledger {
    const struct pdb_tree *tree;
    const uint32_t *keys;
    struct pdb_cost *costs; /* by key */
    uint32_t *open;         /* by key: how often it is on the path to `at` */
    uint32_t at;
    int64_t sum[PDB_SIDES]; /* of all that was added */
};

/* Starts from a copy of `costs`. */
struct pdb_ledger pdb_ledger_new(struct pdb_arena *arena, const struct pdb_tree *tree,
                                 struct pdb_grouping grouping, const struct pdb_cost *costs);
/* Nodes must come in ascending order. Negative values take samples away. */
void pdb_ledger_add(struct pdb_ledger *ledger, uint32_t node, int64_t baseline, int64_t new);
/* Brings the totals up to date. Adding may then start again from any node. */
void pdb_ledger_finish(struct pdb_ledger *ledger);

/* By key, for every sample. */
struct pdb_cost *pdb_weighed_costs(struct pdb_arena *arena, const struct pdb_weighed *weighed,
                                   struct pdb_grouping grouping);

/* A set of samples, summed by the function that they end in. */
struct pdb_leaves {
    const struct pdb_tree *tree;
    struct pdb_leaf {
        int64_t self[PDB_SIDES];
        bool listed;
    } * by_function;
    uint32_t *listed;
    size_t count;
    int64_t sum[PDB_SIDES];
};

struct pdb_leaves pdb_leaves_new(struct pdb_arena *arena, const struct pdb_tree *tree);
void pdb_leaves_clear(struct pdb_leaves *leaves);
/* Adds the subtree of `top`, less the nodes that are marked in `skip` (which may be NULL). */
void pdb_leaves_add(struct pdb_leaves *leaves, const struct pdb_weighed *weighed, uint32_t top,
                    const uint8_t *skip);
/* Whether the change in these samples is only a change of callers: the functions that they end in
 * show less than half of it in their own `costs`. Functions marked in `unchanged` (which may be
 * NULL) are taken to show none. */
bool pdb_leaves_only_moved(const struct pdb_leaves *leaves, const struct pdb_weighed *weighed,
                           const struct pdb_cost *costs, const bool *unchanged);

#endif
