/* query/stats/tests/moves.h: tells cost that came through other callers from cost that changed. */
#ifndef PDB_QUERY_STATS_TESTS_MOVES_H
#define PDB_QUERY_STATS_TESTS_MOVES_H

#include "query/stats/tests/survey.h"

/* The samples under each key of a grouping, by the function that they end in. */
struct pdb_leaves {
    const struct pdb_weighed *weighed;
    const struct pdb_cost *costs; /* by function, weighed */
    const bool *unchanged;        /* by function: taken to show no change; or NULL */
    struct pdb_gathered nodes;    /* by key */
    struct pdb_leaf *by_function;
    uint32_t *listed;
};

struct pdb_leaves pdb_leaves_of(struct pdb_arena *arena, const struct pdb_weighed *weighed,
                                const struct pdb_cost *costs, struct pdb_grouping grouping);

/* Whether the change under a key is only one of callers: the functions that its samples end in show
 * less than half of it in their own costs. `*largest` gets the largest part that one has in it. */
bool pdb_only_moved(const struct pdb_leaves *leaves, size_t key, double *largest);

/* By function: whether its cost through one caller changed, and its other callers made up. */
enum pdb_status pdb_find_relinked(struct pdb_arena *arena, const struct pdb_survey *survey,
                                  const struct pdb_dataset *dataset,
                                  const struct pdb_weighed *weighed, const struct pdb_cost *costs,
                                  bool **out, struct pdb_error *err);

#endif
