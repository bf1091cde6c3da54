/* query/stats/search.h: takes apart a set of samples, most changed function first, until what is
 * left has the same make-up on both sides. It looks only at the sides' sums. */
#ifndef PDB_STATS_SEARCH_H
#define PDB_STATS_SEARCH_H

#include "query/stats/costs.h"
#include "query/stats/tally.h"

struct pdb_search {
    const struct pdb_tree *tree;
    const int64_t *self[PDB_SIDES];
    const struct pdb_cost *costs; /* by function */
    double grain[PDB_SIDES];      /* see struct pdb_replication; never 0 */
    double roughness;             /* relative noise that is assumed beyond counting */
    double least_z;
    /* Unchanged code is expected to cost `ratio` times as much on the new side, give or take
     * `slack` in the log. */
    double ratio, slack;
};

/* Part 0 is what is left. The others are numbered in the order in which they were set aside. */
struct pdb_parts {
    uint8_t *of_node;
    size_t count;
    int64_t sums[PDB_MAX_PARTS][PDB_SIDES];
    bool one_function[PDB_MAX_PARTS]; /* nearly all of the part is one function's own cost */
};

/* If `earlier` is given, all but its part `start` is set aside first. */
struct pdb_parts pdb_search(struct pdb_arena *arena, const struct pdb_search *search,
                            const struct pdb_parts *earlier, size_t start);

/* How odd it would be, as a negative log likelihood, if code with these `sums` had not changed. */
double pdb_search_misfit(const struct pdb_search *search, const int64_t *sums);

#endif
