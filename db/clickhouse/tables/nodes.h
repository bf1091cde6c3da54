/* db/clickhouse/tables/nodes.h: the call trees that `vectors` point into, one for each day and
 * build (series.h). A node is its parent's hash and its frame's, and its own hash follows from
 * those two. So any writer makes the same rows, and a row that has changed can only be missed. */
#ifndef PDB_CLICKHOUSE_TABLES_NODES_H
#define PDB_CLICKHOUSE_TABLES_NODES_H

#include "db/clickhouse/tables/tree.h"

void ch_put_frame(struct pdb_buf *rows, int64_t day, uint64_t build, uint64_t hash,
                  const struct pdb_frame *frame);

static inline uint64_t ch_hash_call(uint64_t parent, uint64_t frame)
{
    return pdb_hash_call((struct pdb_hash128){parent}, (struct pdb_hash128){frame}).low;
}

struct ch_build_day {
    int64_t day;
    uint64_t build;
};

/* Some days and builds. Zeroed is none. */
struct ch_builds {
    struct pdb_map known;
    PDB_VEC(struct ch_build_day) list;
};

void ch_builds_add(struct pdb_arena *arena, struct ch_builds *builds,
                   const struct pdb_series *series, int64_t time);

/* Their trees as one. Start with the first two. */
struct ch_stacks {
    struct pdb_arena *arena;
    struct ch_view *view;
    struct ch_tree *tree;
    struct pdb_map nodes; /* by hash */
    struct pdb_map loaded;
};

/* Unless it has them all, it reads these builds' trees in place of those that it had. */
enum pdb_status ch_load_stacks(struct ch_stacks *stacks, const struct ch_builds *builds,
                               struct pdb_error *err);

#endif
