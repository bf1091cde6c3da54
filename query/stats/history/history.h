/* query/stats/history/history.h: one long selection as a row of points in time.
 *
 * A point is a bucket of time in one version. While versions run side by side, the newest speaks
 * for the service, so a roll-out is a sharp step. */
#ifndef PDB_QUERY_STATS_HISTORY_HISTORY_H
#define PDB_QUERY_STATS_HISTORY_HISTORY_H

#include "query/stats/math/steps.h"
#include "query/stats/replicates/tally.h"

/* The labels that may tell of a deploy, best first, and then NULL. */
extern const char *const pdb_version_labels[];

/* The runs of `ab` and `bench` have this label, and are no part of their service's history. */
#define PDB_EXPERIMENT PDB_STR("experiment")

struct pdb_point {
    int64_t time, last; /* when its profiles start */
    struct pdb_str version;
    double total, profiles, events;
    double seconds;   /* 0 if some profile has no span */
    double work;      /* by the label `work`; NaN if some profile lacks it */
    double instances; /* that ran at once, of any version */
};

/* What is summed as one: a point or, of a gauge, one series' part of it. */
struct pdb_cell_of_time {
    uint32_t point, series; /* series 0 is all that are not followed one by one */
    double total, profiles;
};

struct pdb_history {
    struct pdb_arena *arena;
    const struct pdb_type *type;
    struct pdb_str version_label; /* empty if there is none */
    /* If older versions have long run unseen and still do: all that are newer than the busiest. */
    struct pdb_strs hiding;
    PDB_VEC(struct pdb_point) points;
    PDB_VEC(struct pdb_cell_of_time)
    cells;                        /* by replicate; one more replicate has what is left out */
    struct pdb_timeline timeline; /* unset if there are too few points */
    double grain;                 /* see struct pdb_side_sums */
    /* For the caller to set, once it has loaded the side. */
    const struct pdb_dataset *dataset;
    double quantum; /* what one sample of a heap, or one goroutine, stands for; else 0 */
    double floor;   /* of 1 */
    const struct pdb_stop *stop;
};

/* How finely the side's members should be split; 0 for single profiles. `*singly_from` is when
 * a young version needs single profiles from, or 0. */
int64_t pdb_history_width(struct pdb_arena *arena, const struct pdb_side *side,
                          int64_t *singly_from);
/* Before any sample is read: makes the history's cells the side's replicates. */
struct pdb_history pdb_history_plan(struct pdb_arena *arena, struct pdb_side *side,
                                    const struct pdb_type *type);

static inline bool pdb_history_is_long_enough(const struct pdb_history *history)
{
    return history->points.count >= 2 * PDB_STEP_MARGIN;
}

/* The point of a slice, or PDB_NONE. */
uint32_t pdb_point_of(const struct pdb_history *history, const struct pdb_slice *slice);
/* Adds up the points [from, to). `instances` is their mean. */
struct pdb_point pdb_points_sum(const struct pdb_history *history, size_t from, size_t to);
/* A round time at which the point starts, and the one before has ended. It may be the count. */
int64_t pdb_point_start(const struct pdb_history *history, size_t point);
/* A row for each point. */
enum pdb_status pdb_tally_points(const struct pdb_history *history,
                                 const struct pdb_columns *columns, struct pdb_matrix *out,
                                 struct pdb_error *err);
/* By node: the self costs of the points [from, to). */
int64_t *pdb_points_self(struct pdb_arena *arena, const struct pdb_history *history, size_t from,
                         size_t to);

#endif
