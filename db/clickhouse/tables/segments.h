/* db/clickhouse/tables/segments.h: the trees of functions that roll-ups point into, one for each
 * day and service. Their nodes have small numbers, so a roll-up is a sixth of the size that it
 * would be with hashes.
 *
 * A tree grows by *segments*. Each names the one that it goes on from, and is named by a hash of
 * that and of itself. So servers that add to a tree at once only fork it, and no number changes its
 * meaning. */
#ifndef PDB_CLICKHOUSE_TABLES_SEGMENTS_H
#define PDB_CLICKHOUSE_TABLES_SEGMENTS_H

#include "db/clickhouse/tables/tree.h"

/* The segments that have been read. Start with the first two. */
struct ch_forest {
    struct pdb_arena *arena;
    struct ch_view *view;
    PDB_VEC(struct ch_segment) segments;
    struct pdb_map ids;
};

/* A tree that has the segment `id`, and as many later ones as can be; NULL if it is missing. */
enum pdb_status ch_tree_with(struct ch_forest *forest, int64_t day, uint64_t service, uint64_t id,
                             struct ch_tree **out, struct pdb_error *err);

/* A tree that is being added to. */
struct ch_growth {
    struct ch_forest *forest;
    int64_t day;
    uint64_t service;
    struct ch_tree *tree;
    uint64_t id; /* of its last segment; 0 if it has none */

    /* Private. */
    size_t saved_nodes, saved_symbols;
    struct pdb_map children;
    struct pdb_intern symbols;
    struct pdb_buf scratch;
    PDB_VEC(uint32_t) climb;
};

/* Goes on from the largest tree of that day and service. */
enum pdb_status ch_start_growth(struct ch_forest *forest, int64_t day, uint64_t service,
                                struct ch_growth *out, struct pdb_error *err);
/* The node with the same functions as one of another tree, which may be grafted onto no third. */
uint32_t ch_graft(struct ch_growth *growth, struct ch_tree *from, uint32_t node);
/* Stores what is new, as a segment. */
enum pdb_status ch_save_growth(struct ch_growth *growth, struct pdb_error *err);

#endif
