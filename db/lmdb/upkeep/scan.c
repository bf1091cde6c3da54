#include "db/lmdb/upkeep/scan.h"

#include "db/lmdb/kv/checksum.h"
#include "db/lmdb/kv/cursor.h"

struct pdb_scan {
    struct pdb_txn *txn;
    enum pdb_table table;
    MDB_cursor *cursor;
    size_t seen, expected;
    struct pdb_str last; /* the key of the latest whole record */
};

static void close_cursor(void *scan)
{
    mdb_cursor_close(((struct pdb_scan *)scan)->cursor);
}

enum pdb_status pdb_scan_start(struct pdb_arena *arena, struct pdb_txn *snapshot,
                               enum pdb_table table, struct pdb_scan **out, struct pdb_error *err)
{
    struct pdb_scan *scan = *out = PDB_NEW(arena, struct pdb_scan);
    struct pdb_usage usage;
    PDB_TRY(pdb_table_usage(snapshot, table, &usage, err));
    *scan = (struct pdb_scan){.txn = snapshot, .table = table, .expected = usage.records};
    pdb_arena_defer(arena, close_cursor, scan);
    return PDB_OK;
}

static enum pdb_status step(struct pdb_scan *scan, struct pdb_record *out, struct pdb_error *err)
{
    int code = pdb_cursor_get(scan->txn, scan->table, &scan->cursor, (MDB_val){0},
                              scan->seen ? MDB_NEXT : MDB_FIRST, out);
    if (code == MDB_NOTFOUND)
        return scan->seen == scan->expected
                   ? PDB_OK
                   : pdb_damaged(scan->txn, scan->table, "is missing", err);
    if (code)
        return pdb_env_fail(scan->txn->store, code, err);
    if (++scan->seen > scan->expected)
        return pdb_damaged(scan->txn, scan->table, "was never counted", err);
    return PDB_OK;
}

enum pdb_status pdb_scan_next(struct pdb_scan *scan, struct pdb_record *out, struct pdb_error *err)
{
    do
        PDB_TRY(step(scan, out, err));
    while (scan->table == PDB_TABLE_META && pdb_str_is(out->key, "format"));
    if (!out->key.ptr)
        return PDB_OK;
    if (pdb_check_trailer(scan->txn, scan->table, out, err) != PDB_OK) {
        out->value = (struct pdb_str){0};
        return PDB_OK;
    }
    if (scan->last.ptr && pdb_str_compare(scan->last, out->key) >= 0)
        return pdb_damaged(scan->txn, scan->table, "is out of order", err);
    scan->last = out->key;
    return PDB_OK;
}
