/* query/each.h: `each LABEL`: the statement once for each value, and the results end to end. */
#ifndef PDB_QUERY_EACH_H
#define PDB_QUERY_EACH_H

#include "query/plan/query.h"

/* For a settled query. */
enum pdb_status pdb_query_each(struct pdb_query *query, struct pdb_error *err);

#endif
