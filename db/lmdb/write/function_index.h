/* db/lmdb/write/function_index.h: the writer's index of a partition's tree of functions, and what
 * it adds to that. */
#ifndef PDB_LMDB_WRITE_FUNCTION_INDEX_H
#define PDB_LMDB_WRITE_FUNCTION_INDEX_H

#include "db/lmdb/tables/partition.h"
#include "db/lmdb/write/hash_index.h"

struct pdb_call {
    uint32_t parent, symbol;
};

struct pdb_function_index {
    struct pdb_arena *arena;
    struct pdb_hash_index symbols;
    PDB_VEC(struct pdb_hash128) hashes; /* by symbol */
    struct pdb_map children;            /* from a call to its node */
    PDB_VEC(struct pdb_call) calls;     /* by node; set only for those in `children` */
};

/* Indexes the whole tree, or with `only`, just what that profile has of it. The second is one pass
 * that hashes little, and is many times quicker for a large tree. */
enum pdb_status pdb_index_functions(struct pdb_arena *arena, struct pdb_txn *txn,
                                    const struct pdb_partition *partition,
                                    const struct pdb_prepared_samples *only,
                                    struct pdb_function_index *out, struct pdb_error *err);

/* One profile on its way into the tree. Start with the first three. */
struct pdb_growth {
    struct pdb_arena *arena;
    struct pdb_function_index *index;
    const struct pdb_prepared_samples *samples;
    uint32_t *symbols;             /* by frame, plus 1; 0 until it is needed */
    PDB_VEC(uint32_t) new_symbols; /* a frame for each */
};

/* The node that a frame leads to. The first adds it if need be; the second gives PDB_NONE. */
uint32_t pdb_grow_call(struct pdb_growth *growth, uint32_t parent, uint32_t frame);
uint32_t pdb_find_call(const struct pdb_growth *growth, uint32_t parent, uint32_t frame);
/* The node of each sample. */
uint32_t *pdb_grow_stacks(struct pdb_growth *growth);
/* Stores what was added, and raises the counts in `partition`, which the caller saves. */
enum pdb_status pdb_store_growth(struct pdb_txn *txn, const struct pdb_growth *growth,
                                 struct pdb_partition *partition, struct pdb_error *err);

#endif
