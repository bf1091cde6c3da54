/* query/counters.h: what a query must know of snapshots. The store has subtracted them already. */
#ifndef PDB_QUERY_COUNTERS_H
#define PDB_QUERY_COUNTERS_H

#include "query/select.h"

/* Leaves out the snapshots that are only a base for the type selected, and so no replicate. Fails
 * if there are no others, or if it is ambiguous how some count. */
enum pdb_status pdb_set_bases_aside(struct pdb_selection *selection, struct pdb_error *err);

#endif
