/* query/plan/signs.h: a total in which values cancel is no whole to take shares of. */
#ifndef PDB_QUERY_PLAN_SIGNS_H
#define PDB_QUERY_PLAN_SIGNS_H

#include "query/plan/query.h"

/* For a query that has been answered. If the values of a side cancel, as those of a `pprof
 * -diff_base` file do, makes every share in the result null, and warns. */
void pdb_mind_signs(struct pdb_query *query);

#endif
