/* query/stats/tests/survey.h: the terms on which costs are compared, and a cost's test on those
 * terms. */
#ifndef PDB_QUERY_STATS_TESTS_SURVEY_H
#define PDB_QUERY_STATS_TESTS_SURVEY_H

#include "query/stats/tests/yardstick.h"

struct pdb_terms {
    const struct pdb_scaling *scaling;
    bool work_known;
    bool total_aside; /* by `scale share` or `within` */
    double whole;     /* the baseline's cost, of which the next four are parts */
    double floor, default_floor, detectable;
    double least;   /* a cost is tested if its two sides together reach this */
    double caution; /* divides the rates of false alarms */
    double risk;    /* that a rise which is ruled out is there after all */
    bool waits;     /* the cost is contention, which does not keep step with load */
    const struct pdb_stop *stop;
};

struct pdb_survey {
    struct pdb_terms terms;
    struct pdb_bins bins;
    struct pdb_rulers rulers;
};

/* Whether unchanged code's cost moved beyond noise. */
bool pdb_load_moved(const struct pdb_survey *survey);
/* The ruler by which `delta` is told. */
const struct pdb_ruler *pdb_shown_ruler(const struct pdb_survey *survey);
struct pdb_weighed pdb_weigh_by(struct pdb_arena *arena, const struct pdb_ruler *ruler,
                                const struct pdb_dataset *dataset);

static inline bool pdb_reaches(double amount, double least)
{
    return amount != 0 && (amount < 0 ? -amount : amount) >= least;
}

struct pdb_assessment {
    /* By the shown ruler, the yardstick and the basis. The second is the first if there is none. */
    const struct pdb_estimate *shown, *relative, *absolute;
    double q;        /* NaN if noise is unknown */
    bool real;       /* beyond noise, and the floor */
    bool stands_out; /* real, and did not move as unchanged code did */
};

/* Some keys of a grouping, tested. */
struct pdb_tests {
    uint32_t *column_of; /* by key; PDB_NONE if it was too small */
    PDB_VEC(uint32_t) keys;
    struct pdb_matrix matrix;
    struct pdb_assessment *at; /* by column */
};

static inline const struct pdb_assessment *pdb_test_of(const struct pdb_tests *tests, size_t key)
{
    return tests->column_of[key] == PDB_NONE ? NULL : &tests->at[tests->column_of[key]];
}

/* Unless the columns are units or the work is known, `absolute` is not needed, and is `shown`. */
struct pdb_assessment *pdb_assess(struct pdb_arena *arena, const struct pdb_survey *survey,
                                  struct pdb_matrix matrix, bool of_units);

/* Tests the keys that are large enough by `costs`, which are weighed. `columns` has no keys yet. */
enum pdb_status pdb_test_keys(struct pdb_arena *arena, const struct pdb_survey *survey,
                              const struct pdb_dataset *dataset, const struct pdb_weighed *weighed,
                              const struct pdb_cost *costs, struct pdb_columns columns,
                              struct pdb_tests *out, struct pdb_error *err);

#endif
