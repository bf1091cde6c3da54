/* db/lmdb/upkeep/prune.h: giving back the part of a call tree that its remaining profiles do not
 * use. Under a limit on size the tree of the present day can be most of the database. */
#ifndef PDB_LMDB_UPKEEP_PRUNE_H
#define PDB_LMDB_UPKEEP_PRUNE_H

#include "db/lmdb/kv/txn.h"

/* In bytes. */
struct pdb_tree_weight {
    uint32_t partition;
    size_t tree;    /* all its nodes and symbols */
    size_t live;    /* those that its profiles use */
    size_t recent;  /* those that the newest quarter of them use */
    size_t samples; /* what else pruning would write again */
};

struct pdb_tree_weights {
    struct pdb_tree_weight *at;
    size_t count, capacity;
};

/* Weighs the trees that were begun by the day of `time`, by reading all their profiles. It gives
 * none if together they have under `least` bytes. */
enum pdb_status pdb_weigh_trees(struct pdb_arena *arena, struct pdb_txn *txn, int64_t time,
                                size_t least, const struct pdb_stop *stop,
                                struct pdb_tree_weights *out, struct pdb_error *err);

/* In one transaction, moves the partition's profiles to a new one that has only what they use. That
 * takes room for `live` and `samples`. The calling thread must hold no snapshot. */
enum pdb_status pdb_lmdb_prune(struct pdb_lmdb *store, uint32_t partition, bool *lacked_room,
                               struct pdb_error *err);

#endif
