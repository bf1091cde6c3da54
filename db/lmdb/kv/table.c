#include "db/lmdb/kv/table.h"

#include "db/lmdb/kv/env.h"

const char *pdb_table_name(enum pdb_table table)
{
    static const char *const names[PDB_TABLES] = {
        "meta",  "series",  "postings", "profiles", "ids",      "partitions", "days",
        "nodes", "symbols", "heads",    "bodies",   "roll_ups", "pending"};
    return names[table];
}

struct pdb_key pdb_key_with(struct pdb_key key, uint64_t number, size_t width)
{
    while (width--)
        key.bytes[key.len++] = (char)(number >> 8 * width);
    return key;
}

struct pdb_key pdb_key_of(uint64_t number, size_t width)
{
    return pdb_key_with((struct pdb_key){0}, number, width);
}

struct pdb_key pdb_key_from(struct pdb_str bytes)
{
    struct pdb_key key = {.len = PDB_MIN(bytes.len, sizeof key.bytes)};
    memcpy(key.bytes, bytes.ptr, key.len);
    return key;
}

enum pdb_status pdb_damaged(const struct pdb_txn *txn, enum pdb_table table, const char *problem,
                            struct pdb_error *err)
{
    return pdb_fail(err, PDB_CORRUPT,
                    "the database %s is damaged: a record of the table '%s' %s; run `profdb "
                    "verify`",
                    txn->store->name, pdb_table_name(table), problem);
}

enum pdb_status pdb_table_usage(struct pdb_txn *txn, enum pdb_table table, struct pdb_usage *out,
                                struct pdb_error *err)
{
    MDB_stat stat = {0};
    int code = PDB_IN_PAGES(txn->store, mdb_stat(txn->lmdb, txn->store->tables[table], &stat));
    size_t pages = stat.ms_branch_pages + stat.ms_leaf_pages + stat.ms_overflow_pages;
    *out = (struct pdb_usage){stat.ms_entries, pages * stat.ms_psize};
    return code ? pdb_env_fail(txn->store, code, err) : PDB_OK;
}

enum pdb_status pdb_used_bytes(struct pdb_txn *txn, size_t *out, struct pdb_error *err)
{
    *out = 0;
    for (enum pdb_table table = 0; table < PDB_TABLES; table++) {
        struct pdb_usage usage;
        PDB_TRY(pdb_table_usage(txn, table, &usage, err));
        *out += usage.bytes;
    }
    return PDB_OK;
}
