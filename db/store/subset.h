/* db/store/subset.h: a set of profiles and samples, in terms that any store can apply. */
#ifndef PDB_STORE_SUBSET_H
#define PDB_STORE_SUBSET_H

#include "db/model/id.h"
#include "db/model/series.h"

/* The label must have one of these values, none of them empty; with no values, any. It may be a
 * label of the series or of some sample. */
struct pdb_hint {
    struct pdb_str label;
    struct pdb_strs values;
};

struct pdb_hints {
    struct pdb_hint *at;
    size_t count;
    int64_t from, to; /* a profile must start in [from, to) */
    size_t most;      /* if not 0, a store may stop once it has found so many */
};

struct pdb_series_list {
    const struct pdb_series **at;
    size_t count, capacity;
};

/* One type of one series. */
struct pdb_stream {
    const struct pdb_series *series;
    uint32_t type;
    const bool *allowed; /* by type: which others the selector allows. Stores do not read it */
    /* If not NULL: a stream like this one without its instance labels, which a store that
     * is `remote` gives as the stream of its buckets. Streams with one crowd then share buckets,
     * so a thousand pods cost no more than ten. */
    const struct pdb_stream *crowd;
};

/* Matching stays with the caller, so that patterns mean the same in every store. A store asks
 * about each value that it meets, on the calling thread. A list of values
 * (PDB_VALUE_SEPARATOR) is asked about as one.
 *
 * A test applies to the series that have the label on their samples, and a sample that lacks it has
 * the empty value. The caller leaves any other series out, unless its own value, or the empty one,
 * would pass. */
struct pdb_sample_test {
    struct pdb_str label;
    enum pdb_status (*passes)(const void *context, struct pdb_str value, bool *passed,
                              struct pdb_error *err);
    const void *context;
};

/* Likewise. A store may have to look at every profile to apply one. */
struct pdb_profile_test {
    enum pdb_status (*passes)(const void *context, struct pdb_id id, int64_t time, bool *passed,
                              struct pdb_error *err);
    const void *context;
};

struct pdb_subset {
    PDB_VEC(struct pdb_stream) streams; /* each of another series */
    int64_t from, to;                   /* the profiles that start in [from, to) */
    PDB_VEC(struct pdb_sample_test) sample_tests;
    struct pdb_profile_test profile_test; /* `passes` is NULL for none */
};

/* Whether any of the sample tests applies to the series. */
static inline bool pdb_tests_samples(const struct pdb_subset *subset,
                                     const struct pdb_series *series)
{
    for (size_t i = 0; i < subset->sample_tests.count; i++)
        if (pdb_strs_has(&series->sample_labels, subset->sample_tests.at[i].label))
            return true;
    return false;
}

static inline const struct pdb_type *pdb_stream_type(const struct pdb_stream *stream)
{
    return &stream->series->types.at[stream->type];
}

#endif
