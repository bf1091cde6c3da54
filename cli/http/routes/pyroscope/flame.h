/* cli/http/routes/pyroscope/flame.h: a `tree` result in the forms that Pyroscope's clients draw
 * from. */
#ifndef PDB_HTTP_ROUTES_PYROSCOPE_FLAME_H
#define PDB_HTTP_ROUTES_PYROSCOPE_FLAME_H

#include "pyroscope.pb-c.h"
#include "query/render/common/rows.h"

struct flame_node {
    struct pdb_str name;
    uint32_t parent, depth;
    int64_t self[PDB_SIDES], total[PDB_SIDES];
};

/* In pre-order, with the root first. Clients find a node's parent by which span holds it, so values
 * are whole and never negative, and each total is exactly its node's self and children. */
struct flame {
    struct flame_node *at;
    size_t count;
    size_t sides;
};

/* `outline` is NULL for no data. Its sides become those from `first_side` on. */
enum pdb_status flame_of(struct pdb_arena *arena, const struct pdb_outline *outline, size_t sides,
                         size_t first_side, struct flame *out, struct pdb_error *err);

/* Four numbers a node in each level; seven in a diff. */
Wire__FlameGraph *flame_graph(struct pdb_arena *arena, const struct flame *flame);
/* Each node's name, self value and number of children. Empty for no data. */
struct pdb_str flame_tree_bytes(struct pdb_arena *arena, const struct flame *flame);

#endif
