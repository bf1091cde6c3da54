/* db/lmdb/tables/entry.h: the profile index, by series and time, and by id. */
#ifndef PDB_LMDB_TABLES_ENTRY_H
#define PDB_LMDB_TABLES_ENTRY_H

#include "db/lmdb/tables/series.h"
#include "db/lmdb/tables/vector.h"

/* The numbers are stored. */
enum pdb_counted_as {
    PDB_AS_WHOLE,
    PDB_AS_BASE, /* only its gauges count */
    PDB_AS_INCREASE,
};

/* How a snapshot of counters counts. Its entry's figures and samples are those that result. */
struct pdb_counted {
    enum pdb_counted_as as;
    enum pdb_counting told;
    bool continued; /* it is known to be one of several from its process */
    bool ambiguous; /* it counts whole, but may be of one process with others */
    int64_t size;   /* the total of its last counter, as it came */
    /* Against the snapshot before it, even if that has since been removed: */
    int64_t since; /* the time of that; PDB_NO_TIME if there was none */
    bool fell;
    size_t risen;        /* stacks */
    struct pdb_blob raw; /* its samples as they came; all zero if it counts whole */
};

struct pdb_entry {
    const struct pdb_series *series;
    struct pdb_id id;
    int64_t time, duration;
    uint64_t digest; /* of the samples alone */
    struct pdb_blob blob;
    struct pdb_blob summary;            /* see summary.h; all zero if it has none */
    const struct pdb_measure *measures; /* by type */
    struct pdb_counted *counted;        /* NULL unless it is a snapshot */
};

/* The samples as they came. */
static inline const struct pdb_blob *pdb_raw_blob(const struct pdb_entry *entry)
{
    return entry->counted && entry->counted->raw.head_size ? &entry->counted->raw : &entry->blob;
}

/* All of a profile's blobs have the same line tree. */
static inline void pdb_entry_set_lines(struct pdb_entry *entry, uint32_t lines)
{
    entry->blob.lines = entry->summary.lines = lines;
    if (entry->counted)
        entry->counted->raw.lines = lines;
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
