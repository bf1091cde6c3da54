/* query/render/data/pprof.h: a `tree` result as a profile, the step before it is written as pprof.
 */
#ifndef PDB_QUERY_RENDER_DATA_PPROF_H
#define PDB_QUERY_RENDER_DATA_PPROF_H

#include "query/result/result.h"

/* The profile borrows from `result`. Any other view is PDB_BAD_QUERY. */
enum pdb_status pdb_profile_of_tree(struct pdb_arena *arena, const struct pdb_result *result,
                                    struct pdb_profile *out, struct pdb_error *err);

#endif
