/* db/lmdb/upkeep/scan.h: every record of a table, damaged or not. For one thread. */
#ifndef PDB_LMDB_UPKEEP_SCAN_H
#define PDB_LMDB_UPKEEP_SCAN_H

#include "db/lmdb/kv/txn.h"

struct pdb_scan;

/* The scan ends with `arena`, which must end before the snapshot. */
enum pdb_status pdb_scan_start(struct pdb_arena *arena, struct pdb_txn *snapshot,
                               enum pdb_table table, struct pdb_scan **out, struct pdb_error *err);
/* `out->key.ptr` is NULL after the last record, and `out->value.ptr` is NULL for one that fails its
 * checksum. Records that are out of order, or more or fewer than LMDB has counted, are an error.
 * The format record is passed over. */
enum pdb_status pdb_scan_next(struct pdb_scan *scan, struct pdb_record *out, struct pdb_error *err);

#endif
