/* db/lmdb/tables/paths.h: the part of a tree that some samples touch, with its symbols. */
#ifndef PDB_LMDB_TABLES_PATHS_H
#define PDB_LMDB_TABLES_PATHS_H

#include "db/lmdb/tables/lines.h"

/* The name of a tree in a sum. With `lines` 0 it is the partition's own. */
static inline uint64_t pdb_tree_name(uint32_t partition, uint32_t lines)
{
    return (uint64_t)partition << 32 | lines;
}

/* There is a sum or more, all of one tree. The symbols' strings go in `names`. */
enum pdb_status pdb_read_paths(struct pdb_arena *arena, struct pdb_arena *names,
                               struct pdb_txn *txn, const struct pdb_sums *sums,
                               struct pdb_paths *out, struct pdb_error *err);

/* For nodes of the partition or, with `lines`, numbers of that line tree. They must be in range. */
enum pdb_status pdb_paths_to(struct pdb_arena *arena, struct pdb_txn *txn, uint32_t partition,
                             const struct pdb_line_numbers *lines, const uint32_t *nodes,
                             size_t count, struct pdb_paths *out, struct pdb_error *err);

#endif
