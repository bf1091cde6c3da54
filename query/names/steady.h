/* query/names/steady.h: takes out of a name the parts that a build or a run makes up. */
#ifndef PDB_QUERY_NAMES_STEADY_H
#define PDB_QUERY_NAMES_STEADY_H

#include "db/base/str.h"

/* One pass, which allocates only if something but the end of `name` changes. May be empty. */
struct pdb_str pdb_steady_name(struct pdb_arena *arena, struct pdb_str name);

#endif
