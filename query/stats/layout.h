/* query/stats/layout.h: how samples are pooled for testing, and what each pool is measured by. */
#ifndef PDB_STATS_LAYOUT_H
#define PDB_STATS_LAYOUT_H

#include "query/stats/replicates.h"

/* One replicate's samples in one stratum: one value of the `within` label. */
struct pdb_bin {
    uint32_t side, replicate, stratum; /* the replicate is counted through both sides */
    uint32_t group;                    /* a side's bins in one group are expected to cost alike */
    double weight;                     /* takes its values to the baseline's scale */
    double exposure;                   /* its costs are expected to be in proportion to this */
};

struct pdb_layout {
    const struct pdb_replication *replication;
    PDB_VEC(struct pdb_bin) bins; /* by replicate, then stratum */
    size_t groups;
    const uint32_t *bin_of_slice;
    /* The exposure is a weighted cost, part of `whole`; otherwise it is time, profiles or the like.
     */
    bool by_cost;
    double whole[PDB_SIDES];
};

/* One bin for each replicate. The new side's have `weight`. */
struct pdb_layout pdb_layout_plain(struct pdb_arena *arena,
                                   const struct pdb_replication *replication,
                                   const double *exposure, double weight);

/* The values of one label, in a dataset that it splits. Threads give way to their pools. */
struct pdb_strata {
    struct pdb_str label;
    struct pdb_strs values; /* sorted; the first is always the empty one, for no label */
    uint32_t *of_slice;
    bool on_profiles; /* the samples add no value to those of the profiles */
};

struct pdb_strata pdb_strata_of(struct pdb_arena *arena, const struct pdb_dataset *dataset,
                                const struct pdb_side *sides, struct pdb_str label);
uint32_t pdb_stratum_of_member(const struct pdb_strata *strata, const struct pdb_member *member);

/* Indexes, gathered by key. Those with key k are `at[start[k]]` up to `at[start[k + 1]]`. */
struct pdb_gathered {
    uint32_t *at, *start;
};

/* Indexes keep their order. One with the key PDB_NONE is left out. */
struct pdb_gathered pdb_gather(struct pdb_arena *arena, const uint32_t *keys, size_t count,
                               size_t key_count);

#endif
