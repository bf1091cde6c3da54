/* db/lmdb/read.h: all that a query asks of a store: matching profiles, their sample labels, summed
 * vectors, and the paths and frames behind those. It is kept narrow so that another store could
 * stand behind it. Strings last as long as the arena and the snapshot, which threads may share. */
#ifndef PDB_LMDB_READ_H
#define PDB_LMDB_READ_H

#include "db/lmdb/write.h"
#include "db/sparse/sparse.h"

struct pdb_txn;

/* The snapshot ends with `arena`. A thread holds one snapshot of a store at a time. */
enum pdb_status pdb_snapshot(struct pdb_arena *arena, struct pdb_store *store, struct pdb_txn **out,
                             struct pdb_error *err);

/* What profiles with the same labels and types have in common. */
struct pdb_series {
    uint32_t id;
    uint64_t pool; /* equal for series that differ only in where they ran, or in their builds */
    struct pdb_labels labels;
    PDB_VEC(struct pdb_type) types;
    size_t default_type;
    struct pdb_strs build_ids;
    struct pdb_strs sample_labels; /* their names; none is also in `labels` */
    bool of_snapshots;             /* see increases.h */
};

struct pdb_series_ids {
    uint32_t *at;
    size_t count, capacity;
};

/* The label must have one of these values, none of them empty. */
struct pdb_hint {
    struct pdb_str label;
    struct pdb_strs values;
};

struct pdb_hints {
    struct pdb_hint *at;
    size_t count;
    int64_t from, to; /* a profile must start in [from, to) */
};

/* Every series that could meet all the hints, in rising order, and perhaps some that do not. With
 * NULL for those, all. */
enum pdb_status pdb_find_series(struct pdb_arena *arena, struct pdb_txn *txn,
                                const struct pdb_hints *hints, struct pdb_series_ids *out,
                                struct pdb_error *err);
enum pdb_status pdb_read_series(struct pdb_arena *arena, struct pdb_txn *txn, uint32_t id,
                                struct pdb_series **out, struct pdb_error *err);
/* Whether any profile or sample has a label of this name. */
enum pdb_status pdb_label_exists(struct pdb_arena *arena, struct pdb_txn *txn, struct pdb_str name,
                                 bool *exists, struct pdb_error *err);

/* One type's figures in one profile. */
struct pdb_measure {
    int64_t total;
    int64_t magnitude; /* the sum of absolute values, which bounds every other sum */
    int64_t events, period;
};

/* Where the samples of a profile or a roll-up are. */
struct pdb_blob {
    uint64_t id;
    uint32_t partition;
    size_t head_size, body_size;
};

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

struct pdb_entries {
    struct pdb_entry *at;
    size_t count, capacity;
};

/* Appends the series' profiles that start in [from, to), oldest first. */
enum pdb_status pdb_list_profiles(struct pdb_arena *arena, struct pdb_txn *txn,
                                  const struct pdb_series *series, int64_t from, int64_t to,
                                  struct pdb_entries *out, struct pdb_error *err);

/* Samples are kept in groups, one for each set of sample labels. A head describes those. */
struct pdb_head_label {
    struct pdb_str name;
    struct pdb_str *values; /* from 1; 0 is the empty string, for samples that lack the label */
    size_t count;           /* with the empty string; so 1 if a roll-up or summary left it out */
};

struct pdb_head {
    struct pdb_head_label *labels; /* sorted by name */
    size_t label_count, type_count, group_count;
    uint32_t *values; /* [group * label_count + label]: an index into the label's values */
    size_t *starts;   /* [group], and one more: where its entries are in the vector */
    int64_t *units;   /* [type]: what its values are multiples of; 0 if all are 0 */
    int64_t *totals;  /* [group * type_count + type] */
};

enum pdb_status pdb_read_head(struct pdb_arena *arena, struct pdb_txn *txn,
                              const struct pdb_blob *blob, struct pdb_head *out,
                              struct pdb_error *err);
/* The profile's summary if that keeps the `needed` labels (NULL: all), else the profile's own. */
enum pdb_status pdb_read_smallest_head(struct pdb_arena *arena, struct pdb_txn *txn,
                                       const struct pdb_entry *entry, const struct pdb_strs *needed,
                                       struct pdb_blob *blob, struct pdb_head *head,
                                       struct pdb_error *err);
/* Whether it has left out none of `labels` (NULL: none at all). */
bool pdb_head_keeps(const struct pdb_head *head, const struct pdb_strs *labels);
/* The label's index, or PDB_NONE. */
uint32_t pdb_head_find(const struct pdb_head *head, struct pdb_str name);
/* The group's value of the label with that index; empty for PDB_NONE. */
struct pdb_str pdb_head_value(const struct pdb_head *head, size_t group, uint32_t label);
/* All of a group's. The strings are borrowed. */
struct pdb_labels pdb_head_labels(struct pdb_arena *arena, const struct pdb_head *head,
                                  size_t group);

/* A profile to be summed. Only profiles of one bin are added together. */
struct pdb_pick {
    const struct pdb_entry *entry;
    uint32_t type;
    uint32_t bin; /* PDB_NONE if the caller will take none of its samples: it suits any bin */
};

/* A profile, or a roll-up that stands for several. */
struct pdb_piece {
    struct pdb_pick pick; /* one of them */
    size_t profiles;
    struct pdb_blob blob;
    struct pdb_head head;
    /* For the caller to fill in: */
    uint32_t *targets; /* by group: which sum of the bin it joins, or PDB_NONE */
    int64_t multiplier;
};

struct pdb_pieces {
    struct pdb_piece *at;
    size_t count, capacity;
};

/* Covers the picks with as few and as small pieces as it can, and appends those to `out`. Each
 * that has a bin keeps the sample labels in `needed`. An entry with no blob needs none. */
enum pdb_status pdb_plan(struct pdb_arena *arena, struct pdb_txn *txn, const struct pdb_pick *picks,
                         size_t count, const struct pdb_strs *needed, bool roll_ups,
                         struct pdb_pieces *out, struct pdb_error *err);

struct pdb_sum {
    uint32_t bin, target, partition;
    struct pdb_sparse vector; /* by node of the partition */
};

struct pdb_sums {
    struct pdb_sum *at;
    size_t count, capacity;
};

/* Adds the pieces up on all cores, reordering them. Several sums may have the same bin, target and
 * partition. The caller has checked, by magnitudes, that nothing can overflow. */
enum pdb_status pdb_sum(struct pdb_arena *arena, struct pdb_txn *txn, struct pdb_pieces *pieces,
                        const struct pdb_stop *stop, struct pdb_sums *out, struct pdb_error *err);
size_t pdb_sums_entries(const struct pdb_sums *sums);

/* Node 0 is the root; a parent's id is below its children's. */
struct pdb_node {
    uint32_t parent, symbol;
    int32_t line;
    bool inlined;
};

/* The part of a partition's tree that some vectors touch. */
struct pdb_paths {
    size_t node_count, symbol_count; /* of the whole partition */
    size_t count;                    /* touched nodes and their ancestors, the root aside */
    uint32_t *ids;                   /* rising */
    struct pdb_node *nodes;          /* one for each of `ids` */
    struct pdb_frame *symbols;       /* without line and inlining; only those in use are filled */
};

/* There is a sum or more, all of one partition. The symbols' strings go in `names`. */
enum pdb_status pdb_read_paths(struct pdb_arena *arena, struct pdb_arena *names,
                               struct pdb_txn *txn, const struct pdb_sums *sums,
                               struct pdb_paths *out, struct pdb_error *err);

#endif
