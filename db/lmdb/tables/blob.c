#include "db/lmdb/tables/blob.h"

#include "db/lmdb/kv/long_value.h"

enum { ID_WIDTH = 6 };

enum pdb_status pdb_blob_write(struct pdb_txn *txn, uint32_t partition, struct pdb_str head,
                               struct pdb_str body, struct pdb_blob *out, struct pdb_error *err)
{
    *out = (struct pdb_blob){pdb_txn_counters(txn)->blobs++, partition, 0, head.len, body.len};
    PDB_TRY(pdb_long_value_append(txn, PDB_TABLE_HEADS, pdb_key_of(out->id, ID_WIDTH), head, err));
    return pdb_long_value_append(txn, PDB_TABLE_BODIES, pdb_key_of(out->id, ID_WIDTH), body, err);
}

enum pdb_status pdb_blob_read(struct pdb_arena *arena, struct pdb_txn *txn, enum pdb_table table,
                              const struct pdb_blob *blob, struct pdb_records *scratch, char *into,
                              struct pdb_error *err)
{
    struct pdb_key key = pdb_key_of(blob->id, ID_WIDTH);
    size_t size = table == PDB_TABLE_HEADS ? blob->head_size : blob->body_size, at = 0;
    PDB_TRY(pdb_range(arena, txn, table, key, key, scratch, err));
    for (size_t i = 0; i < scratch->count; i++) {
        struct pdb_record record = scratch->at[i];
        if (record.value.len > size - at || memcmp(record.key.ptr, key.bytes, ID_WIDTH) != 0)
            return pdb_damaged(txn, table, "is out of place", err);
        memcpy(into + at, record.value.ptr, record.value.len);
        at += record.value.len;
    }
    memset(into + size, 0, PDB_BLOB_PADDING);
    return at == size ? PDB_OK : pdb_damaged(txn, table, "is missing", err);
}

enum pdb_status pdb_blob_replace_body(struct pdb_txn *txn, struct pdb_blob *blob,
                                      struct pdb_str body, struct pdb_error *err)
{
    blob->body_size = body.len;
    return pdb_long_value_put(txn, PDB_TABLE_BODIES, pdb_key_of(blob->id, ID_WIDTH), body, err);
}

enum pdb_status pdb_blob_delete(struct pdb_txn *txn, const struct pdb_blob *blob,
                                struct pdb_error *err)
{
    PDB_TRY(pdb_delete(txn, PDB_TABLE_HEADS, pdb_key_of(blob->id, ID_WIDTH), err));
    return pdb_delete(txn, PDB_TABLE_BODIES, pdb_key_of(blob->id, ID_WIDTH), err);
}

void pdb_put_blob(struct pdb_buf *buf, const struct pdb_blob *blob)
{
    pdb_put_varint(buf, blob->id);
    pdb_put_varint(buf, blob->partition);
    pdb_put_varint(buf, blob->head_size);
    pdb_put_varint(buf, blob->body_size);
}

struct pdb_blob pdb_read_blob(struct pdb_reader *in)
{
    struct pdb_blob blob = {0};
    blob.id = pdb_read_varint(in);
    blob.partition = (uint32_t)pdb_read_varint(in);
    blob.head_size = pdb_read_varint(in);
    blob.body_size = pdb_read_varint(in);
    return blob;
}

enum pdb_status pdb_read_head(struct pdb_arena *arena, struct pdb_txn *txn,
                              const struct pdb_blob *blob, struct pdb_head *out,
                              struct pdb_error *err)
{
    struct pdb_records scratch = {0};
    char *bytes = pdb_alloc_raw(arena, blob->head_size + PDB_BLOB_PADDING, 1);
    PDB_TRY(pdb_blob_read(arena, txn, PDB_TABLE_HEADS, blob, &scratch, bytes, err));
    if (!pdb_head_decode(arena, (struct pdb_str){bytes, blob->head_size}, out))
        return pdb_damaged(txn, PDB_TABLE_HEADS, "is malformed", err);
    return PDB_OK;
}
