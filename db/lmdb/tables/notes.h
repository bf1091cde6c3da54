/* db/lmdb/tables/notes.h: notes, as db/store/store.h has them. They are records of `meta`. */
#ifndef PDB_LMDB_TABLES_NOTES_H
#define PDB_LMDB_TABLES_NOTES_H

#include "db/lmdb/kv/txn.h"

enum pdb_status pdb_lmdb_notes(struct pdb_arena *arena, struct pdb_txn *txn, struct pdb_notes *out,
                               struct pdb_error *err);
enum pdb_status pdb_lmdb_set_note(struct pdb_lmdb *store, struct pdb_note note,
                                  struct pdb_error *err);

#endif
