/* query/stats/changes.h: steps in the shares of functions, over one long selection. */
#ifndef PDB_STATS_CHANGES_H
#define PDB_STATS_CHANGES_H

#include "db/base/stop.h"
#include "query/tree/dataset.h"

struct pdb_share_step {
    uint32_t function;
    int64_t from, time, to; /* it was steady over [from, time), and again over [time, to) */
    double before_percent, after_percent, q;
};

struct pdb_share_steps {
    struct pdb_share_step *at; /* the largest first */
    size_t count, capacity;
};

/* Before any sample is read: makes the side's replicates its buckets of time. */
void pdb_changes_plan(struct pdb_side *side);

/* Shares are of the side's whole total. What limits the search is added to `warnings`. */
enum pdb_status pdb_changes_find(struct pdb_arena *arena, const struct pdb_side *side,
                                 const struct pdb_dataset *staged, double floor_percent,
                                 const struct pdb_stop *stop, struct pdb_share_steps *out,
                                 struct pdb_strs *warnings, struct pdb_error *err);

#endif
