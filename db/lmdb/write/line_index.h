/* db/lmdb/write/line_index.h: the writer's index of a line tree, from the hash of a whole stack to
 * its node and variant. A stack that is known takes one lookup, however deep it is. */
#ifndef PDB_LMDB_WRITE_LINE_INDEX_H
#define PDB_LMDB_WRITE_LINE_INDEX_H

#include "db/lmdb/tables/lines.h"
#include "db/lmdb/write/function_index.h"

struct pdb_variant {
    uint32_t node, number;
};

struct pdb_line_index {
    struct pdb_arena *arena;
    uint32_t id;  /* of the tree */
    size_t count; /* that the tree had, to tell whether another process has added to it */
    struct pdb_hash_index stacks;
    PDB_VEC(struct pdb_variant) variants; /* by id in `stacks` */
    PDB_VEC(uint32_t) counts;             /* by node: its variants */
};

/* Indexes the variants of the nodes that are `wanted` (NULL: all), among which is each one's
 * parent. */
enum pdb_status pdb_index_lines(struct pdb_arena *arena, struct pdb_txn *txn,
                                const struct pdb_function_index *functions,
                                const struct pdb_line_tree *tree, const bool *wanted,
                                struct pdb_line_index *out, struct pdb_error *err);

/* Of a sample of the profile's stacks, the share that the tree has with other lines. */
double pdb_share_moved(const struct pdb_line_index *index, const struct pdb_growth *growth);

/* Fills in each sample's node and variant, and gives the lines that are new. */
struct pdb_lines pdb_grow_lines(struct pdb_line_index *index, struct pdb_growth *growth,
                                uint32_t *nodes, uint32_t *variants);

#endif
