/* db/lmdb/tables/blob.h: the head and the body of a vector (vector.h), each cut into records
 * (long_value.h). */
#ifndef PDB_LMDB_TABLES_BLOB_H
#define PDB_LMDB_TABLES_BLOB_H

#include "db/base/bytes.h"
#include "db/lmdb/kv/txn.h"
#include "db/store/parts/vector.h"

/* Zero bytes that follow what is read, so that a decoder may load whole words. */
enum { PDB_BLOB_PADDING = PDB_PACKED_PADDING };

/* Where the samples of a profile or a roll-up are. */
struct pdb_blob {
    uint64_t id;
    uint32_t partition;
    uint32_t lines; /* its variants' line tree, or 0. Stored in the profile's record */
    size_t head_size, body_size;
};

enum pdb_status pdb_blob_write(struct pdb_txn *txn, uint32_t partition, struct pdb_str head,
                               struct pdb_str body, struct pdb_blob *out, struct pdb_error *err);
/* `table` is PDB_TABLE_HEADS or PDB_TABLE_BODIES. `into` has room for the size and the padding.
 * `scratch` only saves allocations from one call to the next. */
enum pdb_status pdb_blob_read(struct pdb_arena *arena, struct pdb_txn *txn, enum pdb_table table,
                              const struct pdb_blob *blob, struct pdb_records *scratch, char *into,
                              struct pdb_error *err);
enum pdb_status pdb_read_head(struct pdb_arena *arena, struct pdb_txn *txn,
                              const struct pdb_blob *blob, struct pdb_head *out,
                              struct pdb_error *err);
enum pdb_status pdb_blob_replace_body(struct pdb_txn *txn, struct pdb_blob *blob,
                                      struct pdb_str body, struct pdb_error *err);
enum pdb_status pdb_blob_delete(struct pdb_txn *txn, const struct pdb_blob *blob,
                                struct pdb_error *err);

/* A reference to a blob, inside another record. */
void pdb_put_blob(struct pdb_buf *buf, const struct pdb_blob *blob);
struct pdb_blob pdb_read_blob(struct pdb_reader *in);

#endif
