/* db/lmdb/tables/series.h: the table of series, and the inverted index over it. */
#ifndef PDB_LMDB_TABLES_SERIES_H
#define PDB_LMDB_TABLES_SERIES_H

#include "db/lmdb/kv/txn.h"
#include "db/store/parts/terms.h"

struct pdb_series_ids {
    uint32_t *at;
    size_t count, capacity;
};

/* In rising order: every series that could meet the hints (NULL: all), and perhaps some others. */
enum pdb_status pdb_find_series(struct pdb_arena *arena, struct pdb_txn *txn,
                                const struct pdb_hints *hints, struct pdb_series_ids *out,
                                struct pdb_error *err);
/* It borrows nothing from the transaction. */
enum pdb_status pdb_read_series(struct pdb_arena *arena, struct pdb_txn *txn, uint32_t id,
                                struct pdb_series **out, struct pdb_error *err);

/* Gives `series` its id, storing it if it is new. */
enum pdb_status pdb_series_intern(struct pdb_arena *arena, struct pdb_txn *txn,
                                  struct pdb_series *series, struct pdb_error *err);

/* The index also lists a series under each day on which it has a profile. */
uint64_t pdb_day_term(uint64_t pool, int64_t time);
enum pdb_status pdb_series_note_day(struct pdb_txn *txn, const struct pdb_series *series,
                                    int64_t time, struct pdb_error *err);
/* Appends the pool's series that have a profile on that day, and perhaps some others. */
enum pdb_status pdb_series_of_day(struct pdb_arena *arena, struct pdb_txn *txn, uint64_t pool,
                                  int64_t time, struct pdb_series_ids *out, struct pdb_error *err);

/* The terms under which the index lists a series, its days aside. */
struct pdb_index_terms pdb_series_terms(struct pdb_arena *arena, const struct pdb_series *series);
/* Appends those that are listed under one term. */
enum pdb_status pdb_series_of_term(struct pdb_arena *arena, struct pdb_txn *txn, uint64_t term,
                                   struct pdb_series_ids *out, struct pdb_error *err);
struct pdb_key pdb_posting_key(uint64_t term, uint32_t series);

#endif
