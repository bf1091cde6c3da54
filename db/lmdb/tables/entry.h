/* db/lmdb/tables/entry.h: the profile index, by series and time, and by id. read.h has the reading
 * side. */
#ifndef PDB_LMDB_TABLES_ENTRY_H
#define PDB_LMDB_TABLES_ENTRY_H

#include "db/lmdb/kv/txn.h"
#include "db/lmdb/tables/vector.h"

/* Stored times are in [0, PDB_LAST_TIME), which leaves room to add to them. */
#define PDB_LAST_TIME (INT64_C(84006) * PDB_DAY) /* the year 2200 */

struct pdb_key pdb_entry_key(const struct pdb_entry *entry);
struct pdb_key pdb_id_key(struct pdb_id id);

/* Stores the samples, which have `set_count` sets of labels, and sets `blob` and `summary`. */
enum pdb_status pdb_entry_write_samples(struct pdb_arena *arena, struct pdb_txn *txn,
                                        uint32_t partition, const struct pdb_samples *samples,
                                        size_t set_count, struct pdb_entry *entry,
                                        struct pdb_error *err);
enum pdb_status pdb_entry_put(struct pdb_arena *arena, struct pdb_txn *txn,
                              const struct pdb_entry *entry, struct pdb_error *err);
/* The profile under that key of the index, with its series. */
enum pdb_status pdb_entry_get(struct pdb_arena *arena, struct pdb_txn *txn, struct pdb_key key,
                              struct pdb_entry *out, struct pdb_error *err);
/* Counts a series' profiles that start in [from, to). */
enum pdb_status pdb_count_profiles(struct pdb_arena *arena, struct pdb_txn *txn, uint32_t series,
                                   int64_t from, int64_t to, size_t *count, struct pdb_error *err);
/* When the series' first profile from `from` on starts; INT64_MAX if it has none. */
enum pdb_status pdb_next_profile(struct pdb_txn *txn, uint32_t series, int64_t from, int64_t *time,
                                 struct pdb_error *err);

#endif
