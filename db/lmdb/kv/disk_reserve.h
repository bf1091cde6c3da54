/* db/lmdb/kv/disk_reserve.h: disk space. LMDB copies the pages that it changes, so even removing
 * takes room, and people remove when the disk is full. So the data file always owns some more than
 * its data need.
 */
#ifndef PDB_LMDB_KV_DISK_RESERVE_H
#define PDB_LMDB_KV_DISK_RESERVE_H

#include "db/lmdb/kv/table.h"

/* Before a commit: fails unless the reserve is there afterwards, as free pages or as blocks past
 * the end of the file. */
enum pdb_status pdb_disk_reserve_keep(struct pdb_txn *txn, struct pdb_error *err);

#endif
