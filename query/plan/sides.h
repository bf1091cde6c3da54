/* query/plan/sides.h: from selections to the sides of a merge or a diff. */
#ifndef PDB_QUERY_PLAN_SIDES_H
#define PDB_QUERY_PLAN_SIDES_H

#include "query/plan/query.h"

/* Settles the type, and fills in `sides` and the result's sets. Only a listing may be left with an
 * empty side; it and a search for steps may have mixed types. */
enum pdb_status pdb_query_settle(struct pdb_query *query, struct pdb_error *err);
/* For a settled query: a side that is in buckets gets members that lie in intervals of `width`. */
enum pdb_status pdb_query_regroup(struct pdb_query *query, size_t side, int64_t width,
                                  struct pdb_error *err);

/* What brings the profile's values to the query's scale: a whole count among fractional ones. */
int64_t pdb_query_multiplier(const struct pdb_query *query, const struct pdb_chosen *chosen);
/* The side's members, each to the bin `replicate * PDB_SIDES + side`, with the built-in labels
 * among `labels`. For a store's `sum` they must be `stored`: with the idle ones, and no quiet ones.
 */
struct pdb_picks pdb_query_picks(const struct pdb_query *query, size_t side,
                                 const struct pdb_strs *labels, bool stored);

#endif
