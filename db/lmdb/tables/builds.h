/* db/lmdb/tables/builds.h: the table of symbols of each build, as db/store/store.h has them. They
 * are records of `meta`, which a database of any format has. */
#ifndef PDB_LMDB_TABLES_BUILDS_H
#define PDB_LMDB_TABLES_BUILDS_H

#include "db/lmdb/kv/txn.h"

enum pdb_status pdb_lmdb_symbols(struct pdb_arena *arena, struct pdb_txn *txn,
                                 struct pdb_str build_id, struct pdb_symbol_table *out,
                                 struct pdb_error *err);
enum pdb_status pdb_lmdb_builds(struct pdb_arena *arena, struct pdb_txn *txn, struct pdb_strs *out,
                                struct pdb_error *err);
enum pdb_status pdb_lmdb_set_symbols(struct pdb_lmdb *store, struct pdb_str build_id,
                                     const struct pdb_symbol_table *table, bool *changed,
                                     struct pdb_error *err);

#endif
