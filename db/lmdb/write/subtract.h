/* db/lmdb/write/subtract.h: the samples of a stored snapshot, less those of another. increases.h
 * says when. */
#ifndef PDB_LMDB_WRITE_SUBTRACT_H
#define PDB_LMDB_WRITE_SUBTRACT_H

#include "db/lmdb/tables/unpack.h"
#include "db/store/parts/chain.h"

/* A snapshot's samples as its file had them. */
struct pdb_raw {
    struct pdb_blob blob;
    struct pdb_unpacked samples;
};

enum pdb_status pdb_read_raw(struct pdb_arena *arena, struct pdb_txn *txn,
                             const struct pdb_entry *entry, struct pdb_raw *out,
                             struct pdb_error *err);

enum pdb_status pdb_subtract(struct pdb_arena *arena, struct pdb_txn *txn,
                             const struct pdb_series *series, const struct pdb_raw *later,
                             const struct pdb_raw *earlier, struct pdb_increase *out,
                             struct pdb_error *err);

/* Replaces the samples that queries see of a snapshot by those that it now counts for, and updates
 * `entry`, which the caller saves. */
enum pdb_status pdb_count_as(struct pdb_arena *arena, struct pdb_txn *txn, struct pdb_entry *entry,
                             const struct pdb_raw *raw, const struct pdb_increase *increase,
                             struct pdb_error *err);

#endif
