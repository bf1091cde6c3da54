/* db/lmdb/upkeep/verify_roll_up.h: a roll-up against its profiles, by other means than built it. */
#ifndef PDB_LMDB_UPKEEP_VERIFY_ROLL_UP_H
#define PDB_LMDB_UPKEEP_VERIFY_ROLL_UP_H

#include "db/lmdb/tables/roll_up.h"
#include "db/lmdb/tables/unpack.h"

/* PDB_CORRUPT unless it is their sum. */
enum pdb_status pdb_verify_roll_up(struct pdb_arena *arena, struct pdb_txn *txn,
                                   struct pdb_window window, const struct pdb_roll_up *roll_up,
                                   struct pdb_error *err);
/* Likewise for a profile's summary, against its unpacked `samples`. */
enum pdb_status pdb_verify_summary(struct pdb_arena *arena, struct pdb_txn *txn,
                                   const struct pdb_entry *entry,
                                   const struct pdb_unpacked *samples, struct pdb_error *err);

#endif
