/* db/lmdb/kv/checksum.h: what follows each value, so that damage shows. LMDB checks nothing itself.
 *
 * A checksum covers the table, the key and the value. But a damaged page can also hide records
 * whole. So where nothing else says which records a range should hold, the table is *linked*: each
 * record ends in a hash of the next key, and the last in one of the first. */
#ifndef PDB_LMDB_KV_CHECKSUM_H
#define PDB_LMDB_KV_CHECKSUM_H

#include "db/lmdb/kv/table.h"

enum { PDB_CHECKSUM_SIZE = 4, PDB_LINK_SIZE = 4 };

bool pdb_is_linked(enum pdb_table table);
size_t pdb_trailer_size(enum pdb_table table);

/* Writes the value and its trailer. `link` is left out unless the table is linked. */
void pdb_add_trailer(enum pdb_table table, struct pdb_record record, uint32_t link, char *into);
/* Checks the checksum of a value as LMDB holds it, and takes the trailer off. */
enum pdb_status pdb_check_trailer(const struct pdb_txn *txn, enum pdb_table table,
                                  struct pdb_record *record, struct pdb_error *err);

uint32_t pdb_link_to(enum pdb_table table, struct pdb_str key);
/* The link of a record that has had its trailer checked. */
uint32_t pdb_link_of(struct pdb_record record);

#endif
