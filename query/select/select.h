/* query/select/select.h: the profiles that a selector picks, as buckets that are as coarse as the
 * question allows. */
#ifndef PDB_QUERY_SELECT_SELECT_H
#define PDB_QUERY_SELECT_SELECT_H

#include "query/select/streams.h"

struct pdb_chosen {
    struct pdb_bucket *bucket;
    int64_t span; /* the time that each of its profiles stands for; see cadence.h */
    bool quiet;   /* it is in no store; see quiet.h */
};

/* The usual gap between profiles, by the hash of their labels. */
struct pdb_gaps {
    struct pdb_map ids;
    PDB_VEC(int64_t) values;
};

struct pdb_selection {
    struct pdb_arena *arena;
    struct pdb_snapshot *snapshot;
    const struct pdb_selector *selector;
    struct pdb_subset subset;
    int64_t width;       /* of the buckets' intervals; 0 if each is a single profile */
    int64_t singly_from; /* if not 0: the start of an interval, from which each is one anyway */
    bool outline;        /* the buckets are wide, and of all samples */
    bool lacks_idle;     /* it was listed from buckets, without those */
    /* Profiles with a matching sample, or with no sample at all if an unlabelled one would match.
     * By time, then id. */
    PDB_VEC(struct pdb_chosen) chosen;
    PDB_VEC(const struct pdb_bucket *) idle; /* those that match but for their samples, by time */
    size_t profiles;                         /* in `chosen` */
    size_t bases;                            /* snapshots that were set aside: see counters.h */
    struct pdb_gaps gaps;                    /* where buckets hide them: see cadence.h */
};

/* Finds the subset, and no buckets yet. */
enum pdb_status pdb_selection_start(struct pdb_arena *arena, struct pdb_snapshot *snapshot,
                                    const struct pdb_selector *selector, struct pdb_selection *out,
                                    struct pdb_error *err);
/* Asks the store for buckets, in place of those that it has. */
enum pdb_status pdb_selection_split(struct pdb_selection *selection, struct pdb_split split,
                                    struct pdb_error *err);
/* The same by days, with no regard to matchers on samples. It reads no sample, and so is cheap. */
enum pdb_status pdb_selection_outline(struct pdb_selection *selection, int64_t width,
                                      struct pdb_error *err);
/* Starts one, and splits it by days. */
enum pdb_status pdb_select(struct pdb_arena *arena, struct pdb_snapshot *snapshot,
                           const struct pdb_selector *selector, struct pdb_selection *out,
                           struct pdb_error *err);
/* For after a change to `chosen`: puts it in order, and counts its profiles. */
void pdb_selection_settle(struct pdb_selection *selection);
/* For pdb_sort(). */
int pdb_chosen_by_id(const void *a, const void *b, void *unused);

/* Makes single profiles of the newest `count`, or more. It must have been split by days. */
enum pdb_status pdb_selection_list_newest(struct pdb_selection *selection, size_t count,
                                          struct pdb_error *err);

/* Whether a matcher picks among the samples of some series. */
bool pdb_selection_tests_samples(const struct pdb_selection *selection);
/* When the last profile starts. There must be one. */
int64_t pdb_selection_last(const struct pdb_selection *selection);
/* Adds the picks' totals. The store is asked only where a label is on samples. */
enum pdb_status pdb_selection_totals(const struct pdb_selection *selection,
                                     const struct pdb_picks *picks, struct pdb_totals *out,
                                     struct pdb_error *err);

static inline const struct pdb_type *pdb_chosen_type(const struct pdb_chosen *chosen)
{
    return pdb_stream_type(chosen->bucket->stream);
}

#endif
