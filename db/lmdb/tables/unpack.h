/* db/lmdb/tables/unpack.h: stored samples back into plain arrays, and into a profile. */
#ifndef PDB_LMDB_TABLES_UNPACK_H
#define PDB_LMDB_TABLES_UNPACK_H

#include "db/lmdb/tables/entry.h"
#include "db/lmdb/tables/lines.h"

struct pdb_unpacked {
    struct pdb_head head;
    size_t count;
    uint32_t *nodes;    /* by entry */
    uint32_t *variants; /* by entry; NULL if the blob has no lines */
    int64_t **values;   /* [type][entry] */
};

/* Checks that the nodes are in the partition, and that the values add up to the head's totals. */
enum pdb_status pdb_unpack_blob(struct pdb_arena *arena, struct pdb_txn *txn,
                                const struct pdb_blob *blob, size_t types, struct pdb_unpacked *out,
                                struct pdb_error *err);

/* Gives each entry's number in its line tree, and checks that it has one. */
enum pdb_status pdb_number_entries(struct pdb_arena *arena, struct pdb_txn *txn,
                                   const struct pdb_line_numbers *numbers,
                                   const struct pdb_unpacked *samples, uint32_t **out,
                                   struct pdb_error *err);
/* The whole stacks of a blob's entries, with lines, and each entry's node among them. */
enum pdb_status pdb_unpack_paths(struct pdb_arena *arena, struct pdb_txn *txn,
                                 const struct pdb_blob *blob, const struct pdb_unpacked *samples,
                                 struct pdb_paths *paths, uint32_t **nodes, struct pdb_error *err);

/* A profile that gives the same answers when it is stored again. It borrows nothing. */
enum pdb_status pdb_unpack_profile(struct pdb_arena *arena, struct pdb_txn *txn,
                                   const struct pdb_entry *entry, struct pdb_profile *out,
                                   struct pdb_error *err);

/* Adds to an unpacked snapshot what it needs to count the same without the one before it. */
enum pdb_status pdb_unpack_cut_off(struct pdb_arena *arena, struct pdb_txn *txn,
                                   const struct pdb_entry *entry, struct pdb_profile *out,
                                   struct pdb_error *err);

#endif
