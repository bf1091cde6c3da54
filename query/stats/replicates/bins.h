/* query/stats/replicates/bins.h: the rows of a matrix of costs: replicates, split by the values of
 * a label. */
#ifndef PDB_QUERY_STATS_REPLICATES_BINS_H
#define PDB_QUERY_STATS_REPLICATES_BINS_H

#include "query/stats/replicates/replicates.h"

/* The values of one label, in a dataset that it splits. Threads give way to their pools. */
struct pdb_strata {
    struct pdb_str label;
    struct pdb_strs values; /* sorted; the first is always the empty one, for no label */
    uint32_t *of_slice;
    bool on_profiles; /* the samples add no value to those of the profiles */
};

/* An empty label gives one stratum. */
struct pdb_strata pdb_strata_of(struct pdb_arena *arena, const struct pdb_dataset *dataset,
                                const struct pdb_replicates *replicates, struct pdb_str label);

struct pdb_bin {
    uint32_t side, replicate, stratum;
    uint32_t outer; /* its stratum of a second label */
    double basis;   /* of its profiles; with a sample label, the first stratum has it all */
};

struct pdb_bins {
    const struct pdb_replicates *replicates;
    struct pdb_bin *at; /* in the order of their fields */
    size_t count, capacity;
    size_t strata;
    bool on_profiles;
    const uint32_t *of_slice;
};

/* `outer` may be NULL. */
struct pdb_bins pdb_bins_of(struct pdb_arena *arena, const struct pdb_dataset *dataset,
                            const struct pdb_replicates *replicates,
                            const struct pdb_strata *strata, const struct pdb_strata *outer);
/* One bin for each replicate, with no slices. `totals`, if not NULL, gets their costs. */
struct pdb_bins pdb_plain_bins(struct pdb_arena *arena, const struct pdb_replicates *replicates,
                               double **totals);

/* Among the plain bins. */
static inline size_t pdb_bin_of_replicate(const struct pdb_replicates *replicates, size_t side,
                                          size_t replicate)
{
    return (side == PDB_NEW ? replicates->sides[PDB_BASELINE].replicates : 0) + replicate;
}

/* Indexes, gathered by key. Those with key k are `at[start[k]]` up to `at[start[k + 1]]`. */
struct pdb_gathered {
    uint32_t *at, *start;
};

/* Indexes keep their order. One with the key PDB_NONE is left out. */
struct pdb_gathered pdb_gather(struct pdb_arena *arena, const uint32_t *keys, size_t count,
                               size_t key_count);

#endif
