#include "db/lmdb/tables/notes.h"

#include "db/base/bytes.h"
#include "db/base/hash.h"
#include "db/lmdb/kv/env.h"
#include "db/lmdb/kv/long_value.h"

#define PREFIX "note"

static struct pdb_key key_of(struct pdb_str key)
{
    struct pdb_hash128 hash = pdb_hash128(key, 0);
    return pdb_key_with(pdb_key_with(pdb_key_from(PDB_STR(PREFIX)), hash.high, 8), hash.low, 8);
}

static int by_key(const void *a, const void *b, void *unused)
{
    (void)unused;
    return pdb_str_compare(((const struct pdb_note *)a)->key, ((const struct pdb_note *)b)->key);
}

enum pdb_status pdb_lmdb_notes(struct pdb_arena *arena, struct pdb_txn *txn, struct pdb_notes *out,
                               struct pdb_error *err)
{
    struct pdb_key prefix = pdb_key_from(PDB_STR(PREFIX));
    struct pdb_records pieces = {0};
    *out = (struct pdb_notes){0};
    PDB_TRY(pdb_range(arena, txn, PDB_TABLE_META, prefix, prefix, &pieces, err));
    for (size_t i = 0; i < pieces.count;) {
        struct pdb_buf whole = {.arena = arena};
        struct pdb_str first = pieces.at[i].key;
        do
            pdb_buf_str(&whole, pieces.at[i++].value);
        while (i < pieces.count && pdb_long_value_together(pieces.at[i].key, first));
        struct pdb_reader in = pdb_reader_of(pdb_buf_view(&whole));
        struct pdb_str key = pdb_read_str(&in), value = pdb_read_str(&in);
        if (in.failed || pdb_reader_left(&in))
            return pdb_damaged(txn, PDB_TABLE_META, "is malformed", err);
        PDB_PUSH(arena, *out, (struct pdb_note){key, value});
    }
    pdb_sort(out->at, out->count, sizeof *out->at, by_key, NULL);
    return PDB_OK;
}

static enum pdb_status put(struct pdb_arena *arena, struct pdb_txn *txn, void *context,
                           struct pdb_error *err)
{
    const struct pdb_note *note = context;
    struct pdb_buf whole = {.arena = arena};
    pdb_put_str(&whole, note->key);
    pdb_put_str(&whole, note->value);
    PDB_TRY(pdb_env_raise_format(txn, err));
    return pdb_long_value_put(txn, PDB_TABLE_META, key_of(note->key), pdb_buf_view(&whole), err);
}

static enum pdb_status drop(struct pdb_arena *arena, struct pdb_txn *txn, void *context,
                            struct pdb_error *err)
{
    const struct pdb_note *note = context;
    (void)arena;
    return pdb_delete(txn, PDB_TABLE_META, key_of(note->key), err);
}

enum pdb_status pdb_lmdb_set_note(struct pdb_lmdb *store, struct pdb_note note,
                                  struct pdb_error *err)
{
    bool lacked_room;
    return note.value.len ? pdb_txn_write(store, put, &note, err)
                          : pdb_txn_remove(store, drop, &note, &lacked_room, err);
}
