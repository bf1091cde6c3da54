/* query/views/subjects.h: searching the histories in a selection of several services or types. */
#ifndef PDB_VIEWS_SUBJECTS_H
#define PDB_VIEWS_SUBJECTS_H

#include "query/plan/query.h"
#include "query/stats/changes.h"

/* One type, perhaps of one service. All of it but the names ends with the visit. */
struct pdb_subject {
    struct pdb_query *query;
    struct pdb_str service, type;
    struct pdb_history history;
    struct pdb_events events; /* none if the history is too short */
    struct pdb_str failure;   /* why it could not be read, or empty */
    bool is_older;            /* it is the one before again, less the versions that hid another */
};

typedef void pdb_visit(void *context, const struct pdb_subject *subject);

/* Visits each type, and for PDB_REGRESSIONS each service apart and with all its types. Those
 * come in any order and on any thread, though one at a time. */
enum pdb_status pdb_visit_subjects(struct pdb_query *query, enum pdb_wanted wanted,
                                   pdb_visit *visit, void *context, struct pdb_error *err);

/* The query that shows an event, in the subject's arena. */
struct pdb_str pdb_event_statement(const struct pdb_subject *subject,
                                   const struct pdb_event *event);

#endif
