/* query/names.h: display names, which stay the same between builds and runs. */
#ifndef PDB_QUERY_NAMES_H
#define PDB_QUERY_NAMES_H

#include "db/base/str.h"

/* Demangles `raw` and removes hashes, lambda numbers, addresses, clone suffixes and the like.
 * The result may be part of `raw`, and is empty only if that is. Safe on any thread. */
struct pdb_str pdb_clean_name(struct pdb_arena *arena, struct pdb_str raw);

#endif
