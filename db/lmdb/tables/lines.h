/* db/lmdb/tables/lines.h: the lines beneath a partition's functions.
 *
 * A *line tree* is a list of the *variants* of function nodes: each is a node with a line, below
 * one variant of the node's parent. A node's variants are numbered as they come, and a profile's
 * entry has a node and such a number. So a query about functions reads none of this, and a deploy
 * that moves most lines starts a new line tree, which goes with its last profile. */
#ifndef PDB_LMDB_TABLES_LINES_H
#define PDB_LMDB_TABLES_LINES_H

#include "db/lmdb/tables/partition.h"

enum {
    PDB_BLOCK_LINES =
        8192,          /* more would waste fewer pages, but a write packs the last block anew */
    PDB_LINE_SIZE = 4, /* about */
};

struct pdb_line_tree {
    uint32_t partition;
    uint32_t id; /* never 0; from the same counter as partitions' */
    size_t profiles, count;
    int64_t first, last; /* when its profiles have started */
};

struct pdb_line_trees {
    struct pdb_line_tree *at;
    size_t count, capacity;
};

/* The root has one variant, which is not stored. */
struct pdb_line {
    uint32_t node, parent_variant;
    int32_t line, start_line;
    bool inlined;
};

struct pdb_lines {
    struct pdb_line *at;
    size_t count, capacity;
};

/* Whether a key of the table of partitions is a line tree's. */
static inline bool pdb_is_line_tree_key(struct pdb_str key)
{
    return key.len > 4;
}

enum pdb_status pdb_line_tree_get(struct pdb_txn *txn, uint32_t partition, uint32_t id,
                                  struct pdb_line_tree *out, struct pdb_error *err);
/* The same for one that may have gone: `out->id` is then 0. */
enum pdb_status pdb_line_tree_find(struct pdb_txn *txn, uint32_t partition, uint32_t id,
                                   struct pdb_line_tree *out, struct pdb_error *err);
enum pdb_status pdb_line_tree_put(struct pdb_arena *arena, struct pdb_txn *txn,
                                  const struct pdb_line_tree *tree, struct pdb_error *err);
enum pdb_status pdb_line_tree_drop(struct pdb_txn *txn, const struct pdb_line_tree *tree,
                                   struct pdb_error *err);
enum pdb_status pdb_line_trees_of(struct pdb_arena *arena, struct pdb_txn *txn, uint32_t partition,
                                  struct pdb_line_trees *out, struct pdb_error *err);

/* Raises the tree's count, which the caller saves. */
enum pdb_status pdb_lines_append(struct pdb_arena *arena, struct pdb_txn *txn,
                                 struct pdb_line_tree *tree, const struct pdb_lines *lines,
                                 struct pdb_error *err);
/* In the order that they were stored, those whose node is `wanted` (NULL: all). Their nodes are
 * known to be below `nodes`, and not the root. */
enum pdb_status pdb_lines_read(struct pdb_arena *arena, struct pdb_txn *txn,
                               const struct pdb_line_tree *tree, size_t nodes, const bool *wanted,
                               struct pdb_lines *out, struct pdb_error *err);

/* A line tree numbered as one tree: variant v of node n is `starts[n] + v`. So a parent is below
 * its children, and entries keep their order. It holds for one snapshot. */
struct pdb_line_numbers {
    struct pdb_line_tree tree;
    size_t nodes;     /* of the partition */
    uint32_t *starts; /* by node, and one more */
};

enum pdb_status pdb_number_lines(struct pdb_arena *arena, struct pdb_txn *txn, uint32_t partition,
                                 uint32_t id, struct pdb_line_numbers *out, struct pdb_error *err);

/* PDB_NONE if there is no such variant. */
static inline uint32_t pdb_line_number(const struct pdb_line_numbers *numbers, uint32_t node,
                                       uint64_t variant)
{
    const uint32_t *starts = numbers->starts + node;
    return variant < starts[1] - starts[0] ? starts[0] + (uint32_t)variant : PDB_NONE;
}

#endif
