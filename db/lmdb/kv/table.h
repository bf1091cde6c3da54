/* db/lmdb/kv/table.h: the store's tables, and their records within a transaction. Each value is
 * given a trailer as it is written and checked as it is read (checksum.h). docs/format.md describes
 * the tables.
 */
#ifndef PDB_LMDB_KV_TABLE_H
#define PDB_LMDB_KV_TABLE_H

#include "db/lmdb/kv/open.h"

struct pdb_txn;

enum pdb_table {
    PDB_TABLE_META,       /* the format record, the counters, builds.h and notes.h */
    PDB_TABLE_SERIES,     /* series.h */
    PDB_TABLE_POSTINGS,   /* series.h */
    PDB_TABLE_PROFILES,   /* entry.h */
    PDB_TABLE_IDS,        /* entry.h */
    PDB_TABLE_PARTITIONS, /* partition.h */
    PDB_TABLE_DAYS,       /* partition.h */
    PDB_TABLE_NODES,      /* partition.h */
    PDB_TABLE_SYMBOLS,    /* partition.h */
    PDB_TABLE_HEADS,      /* blob.h */
    PDB_TABLE_BODIES,     /* blob.h */
    PDB_TABLE_ROLL_UPS,   /* roll_up.h */
    PDB_TABLE_PENDING,    /* roll_up.h */
    PDB_TABLES,
};

const char *pdb_table_name(enum pdb_table table);

/* Keys are big-endian numbers end to end, so that they sort as those do. */
struct pdb_key {
    char bytes[32];
    size_t len;
};

struct pdb_key pdb_key_of(uint64_t number, size_t width);
struct pdb_key pdb_key_with(struct pdb_key key, uint64_t number, size_t width);
struct pdb_key pdb_key_from(struct pdb_str bytes);

static inline struct pdb_str pdb_key_bytes(const struct pdb_key *key)
{
    return (struct pdb_str){key->bytes, key->len};
}

/* Values are borrowed: valid until the transaction ends or next writes. */
struct pdb_record {
    struct pdb_str key, value;
};

struct pdb_records {
    struct pdb_record *at;
    size_t count, capacity;
};

/* `value->ptr` is NULL if the key is absent. */
enum pdb_status pdb_lookup(struct pdb_txn *txn, enum pdb_table table, struct pdb_key key,
                           struct pdb_str *value, struct pdb_error *err);
/* For a key that another record refers to: its absence is damage. */
enum pdb_status pdb_get(struct pdb_txn *txn, enum pdb_table table, struct pdb_key key,
                        struct pdb_str *value, struct pdb_error *err);
/* Replaces `out` with the records from `first` to the last whose key starts with `last`. */
enum pdb_status pdb_range(struct pdb_arena *arena, struct pdb_txn *txn, enum pdb_table table,
                          struct pdb_key first, struct pdb_key last, struct pdb_records *out,
                          struct pdb_error *err);
/* The same, but only as many as `out` has room for. */
enum pdb_status pdb_range_start(struct pdb_txn *txn, enum pdb_table table, struct pdb_key first,
                                struct pdb_key last, struct pdb_records *out,
                                struct pdb_error *err);

/* The first record whose key is not below `first`. `out->key.ptr` is NULL if there is none. */
enum pdb_status pdb_first(struct pdb_txn *txn, enum pdb_table table, struct pdb_key first,
                          struct pdb_record *out, struct pdb_error *err);

/* `value` must not be borrowed from the transaction. */
enum pdb_status pdb_put(struct pdb_txn *txn, enum pdb_table table, struct pdb_key key,
                        struct pdb_str value, struct pdb_error *err);
/* For a key above all others in its table: the pages are left full. */
enum pdb_status pdb_append(struct pdb_txn *txn, enum pdb_table table, struct pdb_key key,
                           struct pdb_str value, struct pdb_error *err);
/* Removes every record whose key starts with `prefix`. */
enum pdb_status pdb_delete(struct pdb_txn *txn, enum pdb_table table, struct pdb_key prefix,
                           struct pdb_error *err);

struct pdb_usage {
    size_t records, bytes; /* the bytes are those of whole pages */
};

/* In a write, these follow what it has done so far. */
enum pdb_status pdb_table_usage(struct pdb_txn *txn, enum pdb_table table, struct pdb_usage *out,
                                struct pdb_error *err);
enum pdb_status pdb_used_bytes(struct pdb_txn *txn, size_t *out, struct pdb_error *err);

/* PDB_CORRUPT, for a record of `table` that `problem` describes: "is missing". */
enum pdb_status pdb_damaged(const struct pdb_txn *txn, enum pdb_table table, const char *problem,
                            struct pdb_error *err);

#endif
