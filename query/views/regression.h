/* query/views/regression.h: one row of `regressions`, in figures and in words. */
#ifndef PDB_VIEWS_REGRESSION_H
#define PDB_VIEWS_REGRESSION_H

#include "query/views/subjects.h"

struct pdb_regression {
    enum pdb_event_kind kind;
    /* An empty text is null. */
    struct pdb_str service, type, name, from_version, to_version, statement, unit, detail, chart;
    int64_t time;
    int64_t earliest, latest; /* between which it may have started */
    double before, after, cost_percent, q;
    int rank;      /* of its type, among those that may show one cause; the lowest is shown */
    bool is_older; /* as its subject */
};

/* Its texts are in `arena`. */
struct pdb_regression pdb_regression_of(struct pdb_arena *arena, const struct pdb_subject *subject,
                                        const struct pdb_event *event);

#endif
