/* query/select/cadence.h: where a selection's profiles came from, how often, and how long each
 * stands for.
 */
#ifndef PDB_QUERY_SELECT_CADENCE_H
#define PDB_QUERY_SELECT_CADENCE_H

#include "query/select/select.h"

/* Profiles with the same labels. */
struct pdb_sender {
    const struct pdb_labels *labels;
    int64_t first, last; /* when those start */
    int64_t gap;         /* the usual one between them, or else between others'; 0 if unknown */
};

/* A time in which a source was profiled, whether or not any sample matched: one bucket. */
struct pdb_watch {
    int64_t time, last; /* when its profiles start */
    int64_t span;       /* how long the last lasts, or else its source's gap; 0 if unknown */
    double covered;     /* by all of them together */
    bool vague;         /* it has only some of the profiles from `time` to `last`: see quiet.h */
    uint32_t source;
    uint32_t index; /* in the selection's `chosen`; PDB_NONE for an idle one */
    const struct pdb_bucket *bucket;
};

struct pdb_cadence {
    PDB_VEC(struct pdb_sender) sources; /* by `first` */
    PDB_VEC(struct pdb_watch) watches;  /* by time */
    int64_t last;                       /* when the last profile starts */
    int64_t gap;                        /* the usual one over all sources; 0 if unknown */
};

/* Buckets show only a mean gap, which every lost profile would lengthen. So this lists a few dozen
 * profiles of each source, if the selection is in buckets. The others need it to know any gap. */
enum pdb_status pdb_measure_gaps(struct pdb_selection *selection, struct pdb_error *err);
/* Gives the profiles with these labels the gap that they have in `from`. */
void pdb_borrow_gap(struct pdb_selection *selection, const struct pdb_selection *from,
                    const struct pdb_labels *labels);
/* Whether any profile needs a gap to stand for its duration. */
bool pdb_lacks_durations(const struct pdb_selection *selection);

struct pdb_cadence pdb_cadence_of(const struct pdb_selection *selection);
/* Fills in the `span` of the selection's profiles. */
void pdb_set_spans(struct pdb_selection *selection);

#endif
