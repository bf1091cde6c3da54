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
    int64_t span;       /* the duration of one, or else its source's gap; 0 if unknown */
    double covered;     /* by all of them together */
    uint32_t source;
    uint32_t index; /* in the selection's `chosen`; PDB_NONE for an idle one */
};

struct pdb_cadence {
    PDB_VEC(struct pdb_sender) sources; /* by `first` */
    PDB_VEC(struct pdb_watch) watches;  /* by time */
    int64_t last;                       /* when the last profile starts */
    int64_t gap;                        /* the usual one over all sources; 0 if unknown */
};

struct pdb_cadence pdb_cadence_of(const struct pdb_selection *selection);
/* Fills in the `span` of the selection's profiles. */
void pdb_set_spans(struct pdb_selection *selection);

#endif
