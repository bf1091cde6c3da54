#include "db/lmdb/kv/long_value.h"

#include "db/lmdb/kv/checksum.h"
#include "db/sparse/packed.h"

enum {
    WHOLE_PAGE = 4096 - 16 - PDB_CHECKSUM_SIZE, /* LMDB's page header takes 16 bytes */
    SMALL_PIECE = 484,                          /* eight of these fill a page */
    INDEX_WIDTH = 4,
};

typedef enum pdb_status putter(struct pdb_txn *txn, enum pdb_table table, struct pdb_key key,
                               struct pdb_str value, struct pdb_error *err);

static enum pdb_status put_pieces(putter *put, struct pdb_txn *txn, enum pdb_table table,
                                  struct pdb_key prefix, struct pdb_str value,
                                  struct pdb_error *err)
{
    for (size_t at = 0, index = 0; at < value.len; index++) {
        size_t left = value.len - at;
        size_t size = PDB_MIN(left, left > WHOLE_PAGE - SMALL_PIECE ? WHOLE_PAGE : SMALL_PIECE);
        PDB_TRY(put(txn, table, pdb_key_with(prefix, index, INDEX_WIDTH),
                    pdb_str_slice(value, at, at + size), err));
        at += size;
    }
    return PDB_OK;
}

enum pdb_status pdb_long_value_put(struct pdb_txn *txn, enum pdb_table table, struct pdb_key prefix,
                                   struct pdb_str value, struct pdb_error *err)
{
    PDB_TRY(pdb_delete(txn, table, prefix, err));
    return put_pieces(pdb_put, txn, table, prefix, value, err);
}

enum pdb_status pdb_long_value_append(struct pdb_txn *txn, enum pdb_table table,
                                      struct pdb_key prefix, struct pdb_str value,
                                      struct pdb_error *err)
{
    return put_pieces(pdb_append, txn, table, prefix, value, err);
}

enum pdb_status pdb_long_value_get(struct pdb_arena *arena, struct pdb_txn *txn,
                                   enum pdb_table table, struct pdb_key prefix,
                                   struct pdb_str *value, struct pdb_error *err)
{
    struct pdb_records pieces = {0};
    size_t size = 0;
    PDB_TRY(pdb_range(arena, txn, table, prefix, prefix, &pieces, err));
    bool whole = pieces.count > 0;
    for (size_t i = 0; i < pieces.count; i++) {
        struct pdb_key key = pdb_key_with(prefix, i, INDEX_WIDTH);
        whole &= pdb_str_equal(pieces.at[i].key, pdb_key_bytes(&key));
        size += pieces.at[i].value.len;
    }
    if (!whole)
        return pdb_damaged(txn, table, "is missing", err);
    char *joined = pdb_alloc_raw(arena, size + PDB_PACKED_PADDING, 1);
    memset(joined + size, 0, PDB_PACKED_PADDING);
    *value = (struct pdb_str){joined, size};
    for (size_t i = 0; i < pieces.count; i++)
        joined = mempcpy(joined, pieces.at[i].value.ptr, pieces.at[i].value.len);
    return PDB_OK;
}

bool pdb_long_value_together(struct pdb_str key, struct pdb_str other)
{
    return key.len == other.len && key.len >= INDEX_WIDTH &&
           memcmp(key.ptr, other.ptr, key.len - INDEX_WIDTH) == 0;
}
