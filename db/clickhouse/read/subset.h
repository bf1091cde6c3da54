/* db/clickhouse/read/subset.h: a subset, in SQL. Its tests are run here, on the values that
 * ClickHouse lists, and go back as the sets that passed. */
#ifndef PDB_CLICKHOUSE_READ_SUBSET_H
#define PDB_CLICKHOUSE_READ_SUBSET_H

#include "db/clickhouse/tables/entry.h"

struct ch_subset {
    const struct pdb_subset *subset;
    uint64_t *keys; /* by stream: of its series */
    struct pdb_map
        owners; /* by the stream of a bucket: the first of the subset's that it stands for */
    const char *
        streams; /* a table of `series`, `stream`, `owner`, `type` (from 1), `gauge` and `tested` */
    const char
        *range; /* a condition on the keys of `profiles` or `vectors`: its series and times */
    const char *admitted; /* a condition on `profiles`: the profile test */
};

static inline const struct pdb_stream *ch_bucket_stream(const struct pdb_stream *stream)
{
    return stream->crowd ? stream->crowd : stream;
}

enum pdb_status ch_start_subset(struct ch_call *call, const struct pdb_subset *subset,
                                struct ch_subset *out, struct pdb_error *err);
/* A table expression of its rows of `profiles` that also meet `where`, a condition on their keys.
 */
const char *ch_profiles_of(const struct ch_call *call, const struct ch_subset *subset,
                           const char *where);

/* A condition on `vectors`, for the rows that meet `where`: whether the samples pass the tests.
 * NULL if none of those applies. */
enum pdb_status ch_test_samples(struct ch_call *call, const struct ch_subset *subset,
                                const char *where, const char **out, struct pdb_error *err);

/* A table expression of its profiles, with the columns of `profiles` and `streams`, and these of
 * what matches: `idle`, `partial`, `total` and `size`, as in a bucket. */
enum pdb_status ch_match_profiles(struct ch_call *call, const struct ch_subset *subset,
                                  const char **out, struct pdb_error *err);

#endif
