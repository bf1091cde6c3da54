/* query/stats/tests/units.h: the parts into which the verdict divides the samples. A unit is a
 * function's self cost, unless the samples are better told another way. No sample is in two. */
#ifndef PDB_QUERY_STATS_TESTS_UNITS_H
#define PDB_QUERY_STATS_TESTS_UNITS_H

#include "query/stats/tests/survey.h"

enum pdb_unit_kind {
    PDB_UNIT_SELF,    /* with functions that were renamed to it, inlined into it or cut from it */
    PDB_UNIT_RUNTIME, /* what it spends in a runtime's function that all code ends in */
    PDB_UNIT_PASSING, /* its callees whose names differ from run to run */
    PDB_UNIT_SUBTREE, /* all under it that no other finding explains */
    PDB_UNIT_KINDS,
};

/* The function `tree->functions` stands for the root, whose self cost is the empty stacks. */
struct pdb_units {
    const struct pdb_dataset *dataset;
    const struct pdb_cost *costs; /* by function, as sampled */
    uint32_t *of_node;
    size_t count;
    uint32_t *joined; /* by function: the unit that it shares with a relative, or PDB_NONE */
    bool plain;       /* each function is a unit, and its number is the key */
};

static inline uint32_t pdb_unit_key(const struct pdb_units *units, enum pdb_unit_kind kind,
                                    uint32_t function)
{
    return (uint32_t)(function + kind * (units->count / PDB_UNIT_KINDS));
}

static inline enum pdb_unit_kind pdb_unit_kind(const struct pdb_units *units, uint32_t key)
{
    return (enum pdb_unit_kind)(key / (units->count / PDB_UNIT_KINDS));
}

static inline uint32_t pdb_unit_function(const struct pdb_units *units, uint32_t key)
{
    return (uint32_t)(key % (units->count / PDB_UNIT_KINDS));
}

struct pdb_units pdb_units_of(struct pdb_arena *arena, const struct pdb_dataset *dataset);

/* By node: its function or else its nearest caller that is not `passed`, which is by function. */
uint32_t *pdb_nearest_callers(struct pdb_arena *arena, const struct pdb_tree *tree,
                              const bool *passed);
/* Those, for the nearest caller outside the runtime. */
uint32_t *pdb_owners(struct pdb_arena *arena, const struct pdb_tree *tree);

/* relatives.c: joins functions that came or went to those that they are evidently part of. `tests`
 * is of the units as they are. False if there were none. */
bool pdb_join_relatives(struct pdb_arena *arena, const struct pdb_survey *survey,
                        const struct pdb_tests *tests, struct pdb_units *units);

/* subtrees.c: makes a unit of the surest change that is spread over a function's callees.
 * `weighed` is by the yardstick. */
enum pdb_status pdb_join_subtree(struct pdb_arena *arena, const struct pdb_survey *survey,
                                 const struct pdb_tests *tests, const struct pdb_weighed *weighed,
                                 struct pdb_units *units, bool *found, struct pdb_error *err);

#endif
