/* db/clickhouse/tables/tree.h: a call tree in memory, whose nodes have small numbers. */
#ifndef PDB_CLICKHOUSE_TABLES_TREE_H
#define PDB_CLICKHOUSE_TABLES_TREE_H

#include "db/clickhouse/tables/view.h"

struct ch_tree {
    struct pdb_arena *arena; /* its own */
    size_t number;           /* in its view, and so in sums */
    PDB_VEC(struct pdb_node) nodes;
    PDB_VEC(struct pdb_frame) symbols;
    uint32_t *grafted; /* see segments.h */
};

/* With only a root. */
struct ch_tree *ch_tree_new(struct pdb_arena *arena, struct ch_view *view);

/* The nodes that are `marked`, and their ancestors, which it marks too. With `names`, the symbols'
 * strings are copied there. */
struct pdb_paths ch_tree_paths(struct pdb_arena *arena, struct pdb_arena *names,
                               const struct ch_tree *tree, bool *marked);

#endif
