/* db/clickhouse/tables/entry.h: a row of `profiles`: one version of a profile's figures. */
#ifndef PDB_CLICKHOUSE_TABLES_ENTRY_H
#define PDB_CLICKHOUSE_TABLES_ENTRY_H

#include "db/clickhouse/tables/view.h"
#include "db/store/parts/counted.h"

/* Where a profile's rows are, in `profiles` and in `vectors`. */
struct ch_key {
    uint64_t pool, series;
    int64_t time;
};

#define CH_KEY_NAMES "hour, pool, series, time"
#define CH_KEY_COLUMNS "hour UInt64, pool UInt64, series UInt64, time Int64"

static inline void ch_put_key(struct pdb_buf *row, struct ch_key key)
{
    CH_PUT(row, key.time / PDB_HOUR, key.pool, key.series, key.time);
}

/* About what an entry takes on disk. ClickHouse knows only the size of whole parts. */
enum { CH_ENTRY_BYTES = 5 };

struct ch_entry {
    struct ch_key key;
    struct pdb_id id;
    uint64_t version; /* see view.h */
    int64_t duration;
    uint64_t digest;
    uint64_t vector; /* the samples that queries see; 0 once retention has taken them */
    size_t entries;  /* in that */
    size_t types;
    struct pdb_measure *measures;
    /* For a snapshot, and otherwise zeros: */
    uint64_t chain;
    uint64_t raw; /* the vector of its samples as they came */
    struct pdb_counted counted;
};

struct ch_entries {
    struct ch_entry *at;
    size_t count, capacity;
};

static inline bool ch_is_removed(const struct ch_entry *entry)
{
    return (entry->version & CH_REMOVED) == CH_REMOVED;
}

void ch_put_entry(struct pdb_buf *rows, const struct ch_entry *entry);
/* `from` is what follows FROM, and has the columns of `profiles`. They come in the table's order.
 */
enum pdb_status ch_read_entries(struct ch_call *call, const char *from, struct ch_entries *out,
                                struct pdb_error *err);
/* That order, as bytes that compare alike. */
struct pdb_str ch_entry_place(struct pdb_buf *scratch, const struct ch_entry *entry);

#endif
