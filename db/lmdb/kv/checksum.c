#include "db/lmdb/kv/checksum.h"

#include "db/base/bytes.h"
#include "db/base/hash.h"
#include "db/lmdb/kv/env.h"

bool pdb_is_linked(enum pdb_table table)
{
    return table == PDB_TABLE_POSTINGS || table == PDB_TABLE_PROFILES || table == PDB_TABLE_DAYS;
}

size_t pdb_trailer_size(enum pdb_table table)
{
    return PDB_CHECKSUM_SIZE + (pdb_is_linked(table) ? PDB_LINK_SIZE : 0);
}

static uint32_t checksum(enum pdb_table table, struct pdb_record record)
{
    return (uint32_t)pdb_hash(record.value, pdb_hash(record.key, table));
}

void pdb_add_trailer(enum pdb_table table, struct pdb_record record, uint32_t link, char *into)
{
    uint32_t words[] = {htole32(checksum(table, record)), htole32(link)};
    if (record.value.len)
        memcpy(into, record.value.ptr, record.value.len);
    memcpy(into + record.value.len, words, pdb_trailer_size(table));
}

/* It reads all of the record and its trailer, so whoever reads those later meets no fault. */
static bool is_whole(enum pdb_table table, struct pdb_record record)
{
    const char *trailer = record.value.ptr + record.value.len;
    (void)((const volatile char *)trailer)[pdb_trailer_size(table) - 1];
    return pdb_load32(trailer) == checksum(table, record);
}

enum pdb_status pdb_check_trailer(const struct pdb_txn *txn, enum pdb_table table,
                                  struct pdb_record *record, struct pdb_error *err)
{
    struct pdb_str *value = &record->value;
    if (value->len < pdb_trailer_size(table) || value->len > txn->map_size)
        return pdb_damaged(txn, table, "has an impossible size", err);
    value->len -= pdb_trailer_size(table);
    if (!PDB_IN_PAGES(txn->store, is_whole(table, *record)))
        return pdb_damaged(txn, table, "fails its checksum", err);
    return PDB_OK;
}

uint32_t pdb_link_to(enum pdb_table table, struct pdb_str key)
{
    return (uint32_t)pdb_hash(key, table);
}

uint32_t pdb_link_of(struct pdb_record record)
{
    return pdb_load32(record.value.ptr + record.value.len + PDB_CHECKSUM_SIZE);
}
