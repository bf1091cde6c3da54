/* query/stats/replicates/replicates.h: what noise is measured between, and each one's sums. This is
 * the only step that sees members. */
#ifndef PDB_QUERY_STATS_REPLICATES_REPLICATES_H
#define PDB_QUERY_STATS_REPLICATES_REPLICATES_H

#include "query/tree/dataset.h"

/* The profiles of one series in one replicate. */
struct pdb_portion {
    const struct pdb_labels *labels;
    uint32_t side, replicate;
    double profiles, total;
    double seconds; /* NaN if one of them has no span */
    int64_t time;   /* of that one, else of the first */
    double basis;   /* what the scale divides by; set by pdb_scaling_read() */
};

struct pdb_side_sums {
    const struct pdb_selector *selector;
    size_t replicates, profiles;
    size_t distinct;  /* profiles, counting copies once */
    size_t instances; /* 0 unless the sides share none */
    double total, seconds, divisor;
    double events; /* 0 if unknown */
    /* The counting variance of a sum, divided by that sum: what one independent observation is
     * worth. 0 on both sides unless it is known on both. */
    double grain;
    int64_t first, last;               /* times */
    int64_t least_period, most_period; /* 0 if none is known */
};

struct pdb_replicates {
    struct pdb_side_sums sides[PDB_SIDES];
    PDB_VEC(struct pdb_portion) portions;
    struct pdb_str unit; /* "profile", "instance", "15m", "batch" */
    bool paired;         /* replicate i of each side belongs to round i */
    bool in_time_order;
    bool measured; /* there are enough profiles to measure noise */
    size_t shared; /* profiles that are on both sides, or copied to them */
};

/* Sets every member's `replicate` and each side's `replicates`. */
struct pdb_replicates pdb_replicate(struct pdb_arena *arena, struct pdb_side *sides, bool gauge);

/* The widths of bucket that roll-ups can serve, narrowest first. */
enum { PDB_BUCKET_WIDTHS = 5 };
extern const struct pdb_bucket_width {
    const char *name;
    int64_t width;
} pdb_bucket_widths[PDB_BUCKET_WIDTHS];

/* Makes each UTC-aligned bucket that holds a profile a replicate, and gives their number. */
size_t pdb_replicate_by_time(struct pdb_side *side, int64_t width);

#endif
