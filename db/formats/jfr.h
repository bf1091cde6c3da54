/* db/formats/jfr.h: JFR as Pyroscope's Java agent uploads it. Point `jfr_agent` in the read options
 * at one of these, and the profile comes out with Pyroscope's types:
 *   - execution samples are `cpu`, in nanoseconds, and those of sleeping threads are left out;
 *   - samples carry the labels of their context, and no `thread` or `state`;
 *   - the profile has the label `jfr_event`, and only the types that occur, so perhaps none. */
#ifndef PDB_FORMATS_JFR_H
#define PDB_FORMATS_JFR_H

#include "db/base/labels.h"

/* The labels of the events that have this `contextId`. */
struct pdb_jfr_context {
    uint64_t id;
    struct pdb_labels labels;
};

struct pdb_jfr_agent {
    int64_t period; /* nanoseconds for each cpu or wall sample; with 0, both stay counts */
    PDB_VEC(struct pdb_jfr_context) contexts; /* in any order; may be empty */
};

#endif
