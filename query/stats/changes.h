/* query/stats/changes.h: what happened over one long selection. `changes` and `regressions` are two
 * cuts of the same search. */
#ifndef PDB_STATS_CHANGES_H
#define PDB_STATS_CHANGES_H

#include "query/stats/history/event.h"

enum pdb_wanted {
    PDB_ALL_CHANGES,
    PDB_REGRESSIONS, /* rises that stayed, held to a stricter rate of false alarms */
};

/* The history must be long enough, and loaded. The largest come first. */
enum pdb_status pdb_changes_find(const struct pdb_history *history, enum pdb_wanted wanted,
                                 struct pdb_events *out, struct pdb_error *err);

#endif
