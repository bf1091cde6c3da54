/* query/tree/symbolize.h: stored frames with no name get theirs from the symbols of their build.
 * That is done on reading, so no stored profile ever changes. */
#ifndef PDB_QUERY_TREE_SYMBOLIZE_H
#define PDB_QUERY_TREE_SYMBOLIZE_H

#include "db/store/store.h"
#include "grammar/ast.h"

/* Changes `paths` and the `sums` that they are of, since inlining makes several nodes of one. The
 * symbols may be in either side's snapshot; the second may be NULL. The strings and the vectors go
 * in `lasting`. Several threads may call this at once. */
enum pdb_status pdb_symbolize(struct pdb_arena *arena, struct pdb_arena *lasting,
                              struct pdb_snapshot *const snapshots[PDB_SIDES],
                              struct pdb_sums *sums, struct pdb_paths *paths,
                              struct pdb_error *err);

#endif
