/* db/lmdb/tables/unpack.h: stored samples back into plain arrays, and into a profile. */
#ifndef PDB_LMDB_TABLES_UNPACK_H
#define PDB_LMDB_TABLES_UNPACK_H

#include "db/lmdb/tables/entry.h"

struct pdb_unpacked {
    struct pdb_head head;
    size_t count;
    uint32_t *nodes;  /* by entry */
    int64_t **values; /* [type][entry] */
};

/* Checks that the nodes are in the partition, and that the values add up to the head's totals. */
enum pdb_status pdb_unpack_blob(struct pdb_arena *arena, struct pdb_txn *txn,
                                const struct pdb_blob *blob, size_t types, struct pdb_unpacked *out,
                                struct pdb_error *err);

/* A profile that gives the same answers when it is stored again. It borrows nothing. */
enum pdb_status pdb_unpack_profile(struct pdb_arena *arena, struct pdb_txn *txn,
                                   const struct pdb_entry *entry, struct pdb_profile *out,
                                   struct pdb_error *err);

#endif
