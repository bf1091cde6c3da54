/* query/select/whole_profiles.h: a selection as whole profiles, for deleting or exporting them. */
#ifndef PDB_QUERY_SELECT_WHOLE_PROFILES_H
#define PDB_QUERY_SELECT_WHOLE_PROFILES_H

#include "query/select/select.h"

/* Oldest first. Fails with PDB_BAD_QUERY if the selector leaves out some of a profile's samples or
 * types. A type and its count, such as `cpu` and `samples`, go together. */
enum pdb_status pdb_whole_profiles(struct pdb_selection *selection, struct pdb_entries *out,
                                   struct pdb_error *err);

#endif
