/* db/lmdb/kv/long_value.h: a value of any length, cut into records whose keys are a prefix and an
 * index.
 *
 * LMDB rounds a value of over 2 KB up to whole pages, and needs adjacent free pages for one of over
 * a page. So it is cut into pieces that fill one page each, and the rest into small ones that share
 * pages. Little is wasted, and any freed page can be used again. */
#ifndef PDB_LMDB_KV_LONG_VALUE_H
#define PDB_LMDB_KV_LONG_VALUE_H

#include "db/lmdb/kv/table.h"

/* Replaces whatever was under `prefix`. */
enum pdb_status pdb_long_value_put(struct pdb_txn *txn, enum pdb_table table, struct pdb_key prefix,
                                   struct pdb_str value, struct pdb_error *err);
/* For a prefix above all others in its table. */
enum pdb_status pdb_long_value_append(struct pdb_txn *txn, enum pdb_table table,
                                      struct pdb_key prefix, struct pdb_str value,
                                      struct pdb_error *err);

/* Joins the pieces in `arena`. If damage has hidden the last ones, only the caller can tell. */
enum pdb_status pdb_long_value_get(struct pdb_arena *arena, struct pdb_txn *txn,
                                   enum pdb_table table, struct pdb_key prefix,
                                   struct pdb_str *value, struct pdb_error *err);

/* Whether two keys are those of pieces of one value. */
bool pdb_long_value_together(struct pdb_str key, struct pdb_str other);

#endif
