/* query/select/streams.h: a selector as a subset, which a store can apply. */
#ifndef PDB_QUERY_SELECT_STREAMS_H
#define PDB_QUERY_SELECT_STREAMS_H

#include "db/store/store.h"
#include "query/select/match.h"

/* Finds the series whose labels and types match; a stream's type is the default if the selector
 * names none, else the first allowed. The selector's `path` is not looked at: the caller opens the
 * right snapshot. The subset lasts as long as the arena and the selector. */
enum pdb_status pdb_find_subset(struct pdb_arena *arena, struct pdb_snapshot *snapshot,
                                const struct pdb_selector *selector, struct pdb_subset *out,
                                struct pdb_error *err);

#endif
