/* db/lmdb/read/read.h: the operations of db/store/store.h that read. */
#ifndef PDB_LMDB_READ_READ_H
#define PDB_LMDB_READ_READ_H

#include "db/lmdb/kv/txn.h"

enum pdb_status pdb_lmdb_buckets(struct pdb_arena *arena, struct pdb_txn *txn,
                                 const struct pdb_subset *subset, struct pdb_split split,
                                 struct pdb_buckets *out, struct pdb_error *err);
enum pdb_status pdb_lmdb_values(struct pdb_arena *arena, struct pdb_txn *txn,
                                const struct pdb_picks *picks, struct pdb_values *out,
                                struct pdb_error *err);
enum pdb_status pdb_lmdb_totals(struct pdb_arena *arena, struct pdb_txn *txn,
                                const struct pdb_picks *picks, struct pdb_totals *out,
                                struct pdb_error *err);
enum pdb_status pdb_lmdb_sum(struct pdb_arena *arena, struct pdb_txn *txn,
                             const struct pdb_sum_request *request, struct pdb_summed *out,
                             struct pdb_error *err);

#endif
