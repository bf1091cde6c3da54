/* query/select/latest.h: the values that @latest and @previous stand for. */
#ifndef PDB_QUERY_SELECT_LATEST_H
#define PDB_QUERY_SELECT_LATEST_H

#include "query/select/streams.h"

/* Replaces `*selector`, if it has such matchers, by a copy that has their values. PDB_NO_MATCH if
 * a label has too few. */
enum pdb_status pdb_resolve_latest(struct pdb_arena *arena, struct pdb_snapshot *snapshot,
                                   const struct pdb_selector **selector, struct pdb_error *err);

#endif
