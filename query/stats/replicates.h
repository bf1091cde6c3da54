/* query/stats/replicates.h: what noise is measured between: instances, profiles or spans of time.
 */
#ifndef PDB_STATS_REPLICATES_H
#define PDB_STATS_REPLICATES_H

#include "query/dataset.h"

/* With fewer distinct profiles on a side, only counting noise is known. */
enum { PDB_MIN_PROFILES = 3 };
/* Sides on different instances need this many between them to tell code from machine. */
enum { PDB_MIN_INSTANCES = 6 };

/* Arrays "by replicate" hold the baseline's, then the new side's. */
struct pdb_replication {
    const struct pdb_side *sides;
    struct pdb_str unit;         /* "instance", "profile", "15m", "batch" */
    size_t count;                /* on both sides */
    size_t distinct[PDB_SIDES];  /* profiles, counting copies once */
    size_t instances[PDB_SIDES]; /* 0 if no profile has an instance label */
    bool apart;                  /* the sides name their instances, and share none */
    bool in_time_order;
    bool measured;            /* there are enough profiles to measure noise */
    double events[PDB_SIDES]; /* 0 if unknown */
    /* The counting variance of a sum, divided by that sum: what one independent observation is
     * worth. 0 on both sides unless it is known on both. */
    double grain[PDB_SIDES];
};

/* Sets every member's `replicate` and each side's `replicates`. */
struct pdb_replication pdb_replicate(struct pdb_arena *arena, struct pdb_side *sides);

/* Whether a difference between the sides may as well be one between their machines. */
static inline bool pdb_too_few_instances(const struct pdb_replication *replication)
{
    const size_t *instances = replication->instances;
    return replication->apart && instances[PDB_BASELINE] + instances[PDB_NEW] < PDB_MIN_INSTANCES;
}

static inline size_t pdb_replicate_index(const struct pdb_replication *replication, size_t side,
                                         size_t replicate)
{
    return (side == PDB_NEW ? replication->sides[PDB_BASELINE].replicates : 0) + replicate;
}

/* The widths of bucket that roll-ups can serve, narrowest first. */
enum { PDB_BUCKET_WIDTHS = 5 };
extern const struct pdb_bucket_width {
    const char *name;
    int64_t width;
} pdb_bucket_widths[PDB_BUCKET_WIDTHS];

/* Makes each UTC-aligned bucket that holds a profile a replicate, and gives their number. */
size_t pdb_replicate_by_time(struct pdb_side *side, int64_t width);

#endif
