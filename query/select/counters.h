/* query/select/counters.h: what a query must know of snapshots. The store has subtracted them
 * already. */
#ifndef PDB_QUERY_SELECT_COUNTERS_H
#define PDB_QUERY_SELECT_COUNTERS_H

#include "query/select/select.h"

/* Leaves out the snapshots that are only a base for the type selected, and so no replicate. Fails
 * if it is ambiguous how some count. */
enum pdb_status pdb_set_bases_aside(struct pdb_selection *selection, struct pdb_error *err);

/* PDB_NO_MATCH, for a selection that this has left empty. */
enum pdb_status pdb_explain_only_bases(const struct pdb_selection *selection,
                                       struct pdb_error *err);

#endif
