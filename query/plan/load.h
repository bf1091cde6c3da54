/* query/plan/load.h: from the sides' members to their sums and paths. */
#ifndef PDB_QUERY_PLAN_LOAD_H
#define PDB_QUERY_PLAN_LOAD_H

#include "query/plan/query.h"

/* Sums the members by their replicates. */
enum pdb_status pdb_query_load(struct pdb_query *query, struct pdb_load *load,
                               struct pdb_error *err);

#endif
