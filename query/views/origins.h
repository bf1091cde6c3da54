/* query/views/origins.h: which services and revisions a side's profiles came from. */
#ifndef PDB_VIEWS_ORIGINS_H
#define PDB_VIEWS_ORIGINS_H

#include "query/plan/query.h"

/* It lives as long as the result. Of values that are equally common, the newer comes first. */
struct pdb_origins *pdb_origins_of(struct pdb_query *query, const struct pdb_side *side);

#endif
