/* query/stats/findings.h: which functions really changed, and which only moved. */
#ifndef PDB_STATS_FINDINGS_H
#define PDB_STATS_FINDINGS_H

#include "query/stats/trial.h"

/* One real change. No sample counts in two. */
struct pdb_finding {
    uint32_t function; /* of several that changed together, the one that changed most */
    double delta, variance;
    bool spread; /* over the function's callees, none of which changed enough alone */
};

struct pdb_findings {
    const struct pdb_cost *costs;     /* by function, as are the next three */
    struct pdb_tests tests;           /* of self costs */
    bool *cancelled;                  /* its own cost went to or came from a relative */
    bool *relinked;                   /* its cost came through other callers */
    PDB_VEC(struct pdb_finding) real; /* the largest first */
};

/* `costs` is by function. */
enum pdb_status pdb_findings_of(struct pdb_arena *arena, const struct pdb_trial *trial,
                                const struct pdb_cost *costs, struct pdb_findings *out,
                                struct pdb_error *err);

/* The smallest change in any one function that would be found four times in five. NaN if there are
 * functions that could not be tested. `uniform` is the same for a function that is everything. */
double pdb_detectable(const struct pdb_trial *trial, const struct pdb_findings *findings,
                      double uniform);

#endif
