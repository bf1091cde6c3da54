/* query/select/cadence.h: where a selection's profiles came from, how often, and how long each
 * stands for.
 */
#ifndef PDB_QUERY_SELECT_CADENCE_H
#define PDB_QUERY_SELECT_CADENCE_H

#include "query/select/select.h"

/* Profiles with the same labels. */
struct pdb_source {
    const struct pdb_labels *labels;
    int64_t first, last; /* when those start */
    int64_t gap;         /* the usual one between them, or else between others'; 0 if unknown */
};

/* A time in which a source was profiled, whether or not any sample matched. */
struct pdb_watch {
    int64_t time;
    int64_t span; /* its duration, or else its source's gap; 0 if unknown */
    uint32_t source;
    uint32_t index; /* in the selection's `profiles`; PDB_NONE for an idle one */
};

struct pdb_cadence {
    PDB_VEC(struct pdb_source) sources; /* by `first` */
    PDB_VEC(struct pdb_watch) watches;  /* by time */
    int64_t gap;                        /* the usual one over all sources; 0 if unknown */
};

struct pdb_cadence pdb_cadence_of(const struct pdb_selection *selection);
/* Fills in the `span` of the selection's profiles. */
void pdb_set_spans(struct pdb_selection *selection);

#endif
