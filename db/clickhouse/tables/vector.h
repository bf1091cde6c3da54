/* db/clickhouse/tables/vector.h: a profile's samples, as a row of `vectors` for each set of sample
 * labels. A stack is known by its hash. Values are divided by their greatest common divisor, and
 * types whose values are then equal share one run of them. */
#ifndef PDB_CLICKHOUSE_TABLES_VECTOR_H
#define PDB_CLICKHOUSE_TABLES_VECTOR_H

#include "db/clickhouse/tables/entry.h"

struct ch_vector {
    uint64_t id; /* a hash of the rest and of the profile's id */
    size_t count, types, group_count;
    size_t *starts;            /* by group, and one more */
    struct pdb_labels *labels; /* by group */
    uint64_t *stacks;          /* by entry; rising in each group */
    int64_t **values;          /* [type][entry] */
};

/* Of a prepared profile's stacks and labels, with these values by type and sample. */
struct ch_vector *ch_vector_of(struct pdb_arena *arena, const struct pdb_prepared *prepared,
                               const int64_t *const *values);
/* The same entries with other values, less those that are then zeros. */
struct ch_vector *ch_vector_with(struct pdb_arena *arena, struct pdb_id profile,
                                 const struct ch_vector *vector, const int64_t *const *values);
/* For each entry of `some`: that of `other` with the same labels and stack, or PDB_NONE. */
uint32_t *ch_vector_places(struct pdb_arena *arena, const struct ch_vector *some,
                           const struct ch_vector *other);

#define CH_VECTORS \
    "vectors (" CH_KEY_NAMES ", vector, part, labels, totals, units, runs, stacks, amounts)"
void ch_put_vector(struct pdb_buf *rows, struct ch_key key, const struct ch_vector *vector);

struct ch_wanted_vector {
    const struct ch_entry *entry;
    uint64_t id;
    struct ch_vector *vector; /* NULL if its rows are missing or wrong */
};

/* Fills in `vector`. */
enum pdb_status ch_read_vectors(struct ch_call *call, struct ch_wanted_vector *wanted, size_t count,
                                struct pdb_error *err);

#endif
