/* query/stats/trial.h: tests the costs of a grouping's keys: functions, call paths or other rows.
 */
#ifndef PDB_STATS_TRIAL_H
#define PDB_STATS_TRIAL_H

#include "query/stats/judge.h"
#include "query/stats/noise.h"
#include "query/stats/weights.h"

/* A change is real below this false-discovery rate, if it reaches the floor. */
#define PDB_REAL_Q 0.05

/* A dataset, ready for testing. */
struct pdb_trial {
    const struct pdb_dataset *dataset;
    const struct pdb_layout *layout;
    struct pdb_weighed weighed;
    double whole, floor; /* the whole baseline, and the smallest change that counts */
    const struct pdb_stop *stop;
};

struct pdb_tests {
    uint32_t *column_of; /* by key; PDB_NONE if it was not tested */
    struct pdb_estimate *estimates;
    size_t count;
};

static inline bool pdb_reaches_floor(const struct pdb_trial *trial, double delta)
{
    return delta != 0 && (delta < 0 ? -delta : delta) >= trial->floor * (1 - 1e-12);
}

/* NULL if the key was not tested. */
static inline const struct pdb_estimate *pdb_estimate_of(const struct pdb_tests *tests, size_t key)
{
    return tests->column_of[key] == PDB_NONE ? NULL : &tests->estimates[tests->column_of[key]];
}

/* Where nothing is known of the noise, the floor alone decides. `estimate` may be NULL. */
bool pdb_is_real(const struct pdb_trial *trial, const struct pdb_estimate *estimate);

/* Tests the keys whose two sides together reach the floor: no other can have changed by as much.
 * `costs` is by key. Samples of the nodes marked in `skip`, which may be NULL, are not in them. */
enum pdb_status pdb_test_keys(struct pdb_arena *arena, const struct pdb_trial *trial,
                              struct pdb_grouping grouping, const struct pdb_cost *costs,
                              bool by_total, const uint8_t *skip, struct pdb_tests *out,
                              struct pdb_error *err);

/* The outermost nodes of each key that is marked in `wanted`. */
struct pdb_gathered pdb_outermost_nodes(struct pdb_arena *arena, const struct pdb_tree *tree,
                                        struct pdb_grouping grouping, const bool *wanted);

#endif
