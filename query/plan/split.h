/* query/plan/split.h: runs a query's selectors, and chooses how finely to see what they pick.
 *
 * A small selection is listed profile by profile. A large one comes as buckets, as wide as its
 * replicates or steps, so that the work follows the number of series and not of profiles. */
#ifndef PDB_QUERY_PLAN_SPLIT_H
#define PDB_QUERY_PLAN_SPLIT_H

#include "query/plan/query.h"

enum pdb_status pdb_query_select(struct pdb_query *query, struct pdb_error *err);
/* Splits one side anew, by intervals of that width. */
enum pdb_status pdb_query_split(struct pdb_query *query, size_t side, int64_t width,
                                struct pdb_error *err);
/* How many profiles of the new side the baseline has too, where a side is in buckets. */
enum pdb_status pdb_count_shared(const struct pdb_query *query, size_t *out, struct pdb_error *err);

#endif
