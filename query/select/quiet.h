/* query/select/quiet.h: some agents push locks, exceptions or allocations only for the minutes that
 * had any. The CPU profiles beside those show that the other minutes were watched, and had none. */
#ifndef PDB_QUERY_SELECT_QUIET_H
#define PDB_QUERY_SELECT_QUIET_H

#include "query/select/select.h"

/* Adds a profile with no samples for each such minute. Its entry has no blob. */
enum pdb_status pdb_add_quiet_profiles(struct pdb_selection *selection, const struct pdb_stop *stop,
                                       struct pdb_error *err);

#endif
