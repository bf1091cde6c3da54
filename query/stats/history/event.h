/* query/stats/history/event.h: what a history is found to hold. */
#ifndef PDB_QUERY_STATS_HISTORY_EVENT_H
#define PDB_QUERY_STATS_HISTORY_EVENT_H

#include "query/stats/history/history.h"

enum pdb_event_kind { PDB_EVENT_STEP, PDB_EVENT_LEAK, PDB_EVENT_OVERALL };

struct pdb_event {
    enum pdb_event_kind kind;
    uint32_t function; /* for OVERALL: the one that has nearly all the cost, or PDB_NONE */
    bool crept;        /* a STEP that took the whole time; its sides are a day each */
    bool subtree;      /* with all that it calls */
    /* Points. It was steady over [from, at), and again over [settled, to). A leak starts at `at`.
     */
    size_t from, at, settled, to;
    double before, after;     /* parts of the earlier total, at the earlier load */
    double whole;             /* that total, for each profile */
    double jump;              /* the size of the step by its series alone, likewise */
    double shares[PDB_SIDES]; /* of the total on each side */
    double q;
    bool stayed, work_known;
    double rate;           /* of a leak, for each second of a process */
    size_t lives;          /* of processes, that show it */
    struct pdb_str within; /* the label whose mix moved at the same time, or empty */
    const double *values;  /* by point, on any scale, for a chart */
};

static inline size_t pdb_event_start(const struct pdb_event *event)
{
    return event->crept ? event->from : event->at;
}

struct pdb_events {
    struct pdb_event *at;
    size_t count, capacity;
};

/* leaks.c: adds the functions in which a gauge keeps climbing. */
enum pdb_status pdb_find_leaks(const struct pdb_history *history, struct pdb_events *out,
                               struct pdb_error *err);

/* shifts.c: adds the rises of functions and subtrees, and of everything at a deploy. With `all`,
 * also the falls, and a rise of everything at any time. */
enum pdb_status pdb_find_shifts(const struct pdb_history *history, bool all, struct pdb_events *out,
                                struct pdb_error *err);

#endif
