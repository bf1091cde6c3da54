/* db/clickhouse/read/read.h: the operations that read, as db/store/store.h has them. */
#ifndef PDB_CLICKHOUSE_READ_READ_H
#define PDB_CLICKHOUSE_READ_READ_H

#include "db/clickhouse/tables/nodes.h"
#include "db/clickhouse/tables/segments.h"

/* A bucket's `serial` is the sum of its profiles' vector ids. */
enum pdb_status ch_buckets(struct pdb_arena *arena, const struct ch_view *view,
                           const struct pdb_subset *subset, struct pdb_split split,
                           struct pdb_buckets *out, struct pdb_error *err);
enum pdb_status ch_values(struct pdb_arena *arena, const struct ch_view *view,
                          const struct pdb_picks *picks, struct pdb_values *out,
                          struct pdb_error *err);
enum pdb_status ch_totals(struct pdb_arena *arena, const struct ch_view *view,
                          const struct pdb_picks *picks, struct pdb_totals *out,
                          struct pdb_error *err);
enum pdb_status ch_read(struct pdb_arena *arena, struct ch_view *view, struct pdb_reading *reading,
                        struct pdb_error *err);
enum pdb_status ch_holds(struct pdb_arena *arena, const struct ch_view *view,
                         struct pdb_listing listing, struct pdb_error *err);

/* The trees that sums point into. Several sums of one view may share them. */
struct ch_trees {
    struct ch_forest of_roll_ups;
    struct ch_stacks of_profiles;
};

static inline struct ch_trees ch_trees_in(struct pdb_arena *arena, struct ch_view *view)
{
    return (struct ch_trees){{arena, view}, {arena, view}};
}

/* With `types`, every stream has so many and picks the first. Each sum then comes once for each
 * type, in a row, with the same nodes. */
enum pdb_status ch_sum(struct pdb_arena *arena, struct ch_trees *trees,
                       const struct pdb_sum_request *request, size_t types, struct pdb_summed *out,
                       struct pdb_error *err);

#endif
