/* query/select/quiet.h: some agents push locks, exceptions or allocations only for the minutes that
 * had any. The CPU profiles beside those show that the other minutes were watched, and had none. */
#ifndef PDB_QUERY_SELECT_QUIET_H
#define PDB_QUERY_SELECT_QUIET_H

#include "query/select/select.h"

/* Starts a selection of those CPU profiles, given a `selection` with buckets of all its samples. It
 * has no streams if no minute can be lacking. */
enum pdb_status pdb_find_clocks(const struct pdb_selection *selection, struct pdb_selection *out,
                                struct pdb_error *err);
/* Splits `clocks` as `selection` is, and adds a profile with no samples for each such minute. */
enum pdb_status pdb_add_quiet_profiles(struct pdb_selection *selection,
                                       struct pdb_selection *clocks, struct pdb_error *err);

#endif
