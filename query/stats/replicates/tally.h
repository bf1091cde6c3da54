/* query/stats/replicates/tally.h: the passes over a dataset's entries. They add integers, on all
 * cores. */
#ifndef PDB_QUERY_STATS_REPLICATES_TALLY_H
#define PDB_QUERY_STATS_REPLICATES_TALLY_H

#include "db/base/stop.h"
#include "query/stats/replicates/bins.h"

/* Adding to one place over and over stalls the processor, so a busy sum is kept in several. */
enum { PDB_LANES = 4 };

/* Which costs are wanted: those of some keys of a grouping, each in a column. */
struct pdb_columns {
    struct pdb_grouping grouping;
    const uint32_t *of_key; /* PDB_NONE for a key that is not wanted */
    size_t count;
    bool by_total;
    const bool *skip; /* by node: samples to leave out; or NULL */
};

/* A row for each bin, as sampled. */
struct pdb_matrix {
    double *costs;
    size_t columns;
};

/* Only the bins' count and slices are read. */
enum pdb_status pdb_tally_bins(struct pdb_arena *arena, const struct pdb_dataset *dataset,
                               const struct pdb_bins *bins, const struct pdb_columns *columns,
                               const struct pdb_stop *stop, struct pdb_matrix *out,
                               struct pdb_error *err);

/* The same with a row for each slice, in integers. From these any bins follow with no second pass.
 * `*out` is NULL if they would be too many to be worth it. */
enum pdb_status pdb_tally_slices(struct pdb_arena *arena, const struct pdb_dataset *dataset,
                                 const struct pdb_columns *columns, const struct pdb_stop *stop,
                                 int64_t **out, struct pdb_error *err);
/* Of rows that are `width` wide, it keeps the first `count` columns, and the sum of the rest. */
struct pdb_matrix pdb_bin_slices(struct pdb_arena *arena, const struct pdb_dataset *dataset,
                                 const struct pdb_bins *bins, const int64_t *rows, size_t width,
                                 size_t count);

static inline struct pdb_grouping pdb_by_function(const struct pdb_tree *tree)
{
    return (struct pdb_grouping){tree->function, tree->functions};
}

/* An order that does not depend on the order of ingest. The root, `tree->functions`, is last. */
int pdb_function_compare(const struct pdb_tree *tree, uint32_t a, uint32_t b);

#endif
