/* query/stats/tally.h: the passes over a dataset's entries. They add integers, on all cores. */
#ifndef PDB_STATS_TALLY_H
#define PDB_STATS_TALLY_H

#include "db/base/stop.h"
#include "query/stats/layout.h"

/* Which costs are wanted: those of some keys of a grouping, each in a column. */
struct pdb_columns {
    struct pdb_grouping grouping;
    const uint32_t *of_key; /* PDB_NONE for a key that is not wanted */
    size_t count;
    bool by_total;
    const uint8_t *skip; /* by node: samples to leave out; or NULL */
};

/* A row of weighted costs for each of the layout's bins. Only its weights and slices are read. */
enum pdb_status pdb_tally_bins(struct pdb_arena *arena, const struct pdb_dataset *dataset,
                               const struct pdb_layout *layout, const struct pdb_columns *columns,
                               const struct pdb_stop *stop, double **out, struct pdb_error *err);

/* Some of a dataset's slices. */
struct pdb_slices {
    const struct pdb_dataset *dataset;
    const uint32_t *at; /* NULL for all */
    size_t count;
};

static inline struct pdb_slices pdb_all_slices(const struct pdb_dataset *dataset)
{
    return (struct pdb_slices){dataset, NULL, dataset->slices.count};
}

static inline struct pdb_slices pdb_slices_of(const struct pdb_dataset *dataset,
                                              struct pdb_gathered gathered, size_t key)
{
    return (struct pdb_slices){dataset, &gathered.at[gathered.start[key]],
                               gathered.start[key + 1] - gathered.start[key]};
}

static inline size_t pdb_slice_index(struct pdb_slices slices, size_t i)
{
    return slices.at ? slices.at[i] : i;
}

static inline const struct pdb_slice *pdb_slice_at(struct pdb_slices slices, size_t i)
{
    return &slices.dataset->slices.at[pdb_slice_index(slices, i)];
}

enum { PDB_MAX_PARTS = 32 };

/* A row of `parts` sums for each slice. `part_of` is by node, and may be NULL for one part. */
enum pdb_status pdb_tally_parts(struct pdb_arena *arena, struct pdb_slices slices,
                                const uint8_t *part_of, size_t parts, int64_t **out,
                                struct pdb_error *err);

/* Gives the first of several slices with the same keys all their `sums`, and the others 0. After
 * that, adding them in floating point does not depend on how the samples were cut up. */
void pdb_merge_repeats(const struct pdb_dataset *dataset, int64_t *sums);

/* Adds the slices to `self`, which is by side and then by the node that pdb_by_slot() gave. */
void pdb_tally_nodes(struct pdb_slices slices, const uint32_t *node_of_slot, int64_t *const *self);

#endif
