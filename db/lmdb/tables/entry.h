/* db/lmdb/tables/entry.h: the profile index, by series and time, and by id. */
#ifndef PDB_LMDB_TABLES_ENTRY_H
#define PDB_LMDB_TABLES_ENTRY_H

#include "db/lmdb/tables/blob.h"
#include "db/lmdb/tables/series.h"
#include "db/store/parts/counted.h"

struct pdb_entry {
    const struct pdb_series *series;
    struct pdb_id id;
    int64_t time, duration;
    uint64_t digest; /* of the samples alone */
    struct pdb_blob blob;
    struct pdb_blob summary;            /* see summary.h; all zero if it has none */
    const struct pdb_measure *measures; /* by type */
    struct pdb_counted *counted; /* NULL unless it is a snapshot. The figures above follow it */
    struct pdb_blob raw; /* a snapshot's samples as they came; all zero if it counts whole */
};

/* The samples as they came. */
static inline const struct pdb_blob *pdb_raw_blob(const struct pdb_entry *entry)
{
    return entry->raw.head_size ? &entry->raw : &entry->blob;
}

/* All of a profile's blobs have the same line tree. */
static inline void pdb_entry_set_lines(struct pdb_entry *entry, uint32_t lines)
{
    entry->blob.lines = entry->summary.lines = entry->raw.lines = lines;
}

struct pdb_entries {
    struct pdb_entry *at;
    size_t count, capacity;
};

/* Appends the series' profiles that start in [from, to), oldest first. */
enum pdb_status pdb_list_profiles(struct pdb_arena *arena, struct pdb_txn *txn,
                                  const struct pdb_series *series, int64_t from, int64_t to,
                                  struct pdb_entries *out, struct pdb_error *err);

/* Calls `visit` for each of them instead, holding few at a time. The entry is then gone. */
typedef enum pdb_status pdb_entry_visitor(void *context, const struct pdb_entry *entry,
                                          struct pdb_error *err);
enum pdb_status pdb_visit_profiles(struct pdb_arena *arena, struct pdb_txn *txn,
                                   const struct pdb_series *series, int64_t from, int64_t to,
                                   pdb_entry_visitor *visit, void *context, struct pdb_error *err);
/* The same for one profile, by its time and the id of its blob. */
enum pdb_status pdb_visit_profile(struct pdb_arena *arena, struct pdb_txn *txn,
                                  const struct pdb_series *series, int64_t time, uint64_t blob,
                                  pdb_entry_visitor *visit, void *context, struct pdb_error *err);

struct pdb_key pdb_entry_key(const struct pdb_entry *entry);
struct pdb_key pdb_id_key(struct pdb_id id);

/* Stores the samples, which have `set_count` sets of labels, and sets `blob` and `summary`. */
enum pdb_status pdb_entry_write_samples(struct pdb_arena *arena, struct pdb_txn *txn,
                                        uint32_t partition, uint32_t lines,
                                        const struct pdb_samples *samples, size_t set_count,
                                        struct pdb_entry *entry, struct pdb_error *err);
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
