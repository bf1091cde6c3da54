/* query/plan/crowds.h: a diff whose replicates are intervals of time has no use for
 * instance labels, so it can take a large fleet's pods as *crowds* (db/store/subset.h). The answer
 * is the same, and far fewer buckets cross the network. */
#ifndef PDB_QUERY_PLAN_CROWDS_H
#define PDB_QUERY_PLAN_CROWDS_H

#include "query/plan/query.h"

/* For selections that have been started. False, and changes nothing, if the statement needs
 * instances, or there are too few to matter. */
bool pdb_form_crowds(struct pdb_query *query);
void pdb_disband_crowds(struct pdb_query *query);

/* True only if some instance has profiles on both sides, so that instances will not be the
 * replicates. It asks about a few. */
enum pdb_status pdb_sides_share_instance(const struct pdb_query *query, bool *out,
                                         struct pdb_error *err);

#endif
