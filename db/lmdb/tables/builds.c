#include "db/lmdb/tables/builds.h"

#include "db/base/hash.h"
#include "db/lmdb/kv/env.h"
#include "db/lmdb/kv/long_value.h"

/* A short record lists each build, so that listing them reads no table. */
#define LISTED "build"
#define PIECES "code"

static struct pdb_key key_of(struct pdb_arena *arena, const char *kind, struct pdb_str build_id)
{
    struct pdb_hash128 hash = pdb_hash128(pdb_build_key(arena, build_id), 0);
    return pdb_key_with(pdb_key_with(pdb_key_from(pdb_str_of(kind)), hash.high, 8), hash.low, 8);
}

enum pdb_status pdb_lmdb_symbols(struct pdb_arena *arena, struct pdb_txn *txn,
                                 struct pdb_str build_id, struct pdb_symbol_table *out,
                                 struct pdb_error *err)
{
    struct pdb_str listed, bytes;
    *out = (struct pdb_symbol_table){0};
    PDB_TRY(pdb_lookup(txn, PDB_TABLE_META, key_of(arena, LISTED, build_id), &listed, err));
    if (!listed.ptr)
        return PDB_OK;
    PDB_TRY(pdb_long_value_get(arena, txn, PDB_TABLE_META, key_of(arena, PIECES, build_id), &bytes,
                               err));
    return pdb_symbols_decode(arena, bytes, out, err) == PDB_OK
               ? PDB_OK
               : pdb_damaged(txn, PDB_TABLE_META, "is malformed", err);
}

enum pdb_status pdb_lmdb_builds(struct pdb_arena *arena, struct pdb_txn *txn, struct pdb_strs *out,
                                struct pdb_error *err)
{
    struct pdb_key prefix = pdb_key_from(PDB_STR(LISTED));
    struct pdb_records records = {0};
    *out = (struct pdb_strs){0};
    PDB_TRY(pdb_range(arena, txn, PDB_TABLE_META, prefix, prefix, &records, err));
    for (size_t i = 0; i < records.count; i++)
        PDB_PUSH(arena, *out, pdb_str_copy(arena, records.at[i].value));
    return PDB_OK;
}

struct change {
    struct pdb_str build_id;
    const struct pdb_symbol_table *table;
    bool *made;
};

static enum pdb_status add(struct pdb_arena *arena, struct pdb_txn *txn, void *context,
                           struct pdb_error *err)
{
    const struct change *change = context;
    struct pdb_symbol_table table;
    PDB_TRY(pdb_lmdb_symbols(arena, txn, change->build_id, &table, err));
    *change->made = !table.build_id.len || pdb_symbols_merge(&table, change->table);
    if (!*change->made)
        return PDB_OK;
    if (!table.build_id.len)
        table = *change->table;
    PDB_TRY(pdb_env_raise_format(txn, err));
    PDB_TRY(
        pdb_put(txn, PDB_TABLE_META, key_of(arena, LISTED, table.build_id), table.build_id, err));
    return pdb_long_value_put(txn, PDB_TABLE_META, key_of(arena, PIECES, table.build_id),
                              pdb_symbols_encode(arena, &table), err);
}

static enum pdb_status drop(struct pdb_arena *arena, struct pdb_txn *txn, void *context,
                            struct pdb_error *err)
{
    const struct change *change = context;
    struct pdb_key key = key_of(arena, LISTED, change->build_id);
    struct pdb_str listed;
    PDB_TRY(pdb_lookup(txn, PDB_TABLE_META, key, &listed, err));
    *change->made = listed.ptr != NULL;
    PDB_TRY(pdb_delete(txn, PDB_TABLE_META, key, err));
    return pdb_delete(txn, PDB_TABLE_META, key_of(arena, PIECES, change->build_id), err);
}

enum pdb_status pdb_lmdb_set_symbols(struct pdb_lmdb *store, struct pdb_str build_id,
                                     const struct pdb_symbol_table *table, bool *changed,
                                     struct pdb_error *err)
{
    struct change change = {build_id, table, changed};
    bool lacked_room;
    return table ? pdb_txn_write(store, add, &change, err)
                 : pdb_txn_remove(store, drop, &change, &lacked_room, err);
}
