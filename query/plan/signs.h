/* query/plan/signs.h: a total in which values cancel is no whole to take shares of. */
#ifndef PDB_QUERY_PLAN_SIGNS_H
#define PDB_QUERY_PLAN_SIGNS_H

#include "query/plan/query.h"

/* Values of the rarer sign matter once they are this much of all, by size. Below it, no share is
 * overstated by more than a ninth. */
#define PDB_SIGNS_MATTER 0.05

/* For a query that has been answered. If the values of a side cancel, as those of a `pprof
 * -diff_base` file do, makes every share in the result null, and warns. */
void pdb_mind_signs(struct pdb_query *query);

#endif
