/* query/stats/tests/findings.h: the question "where?": which units changed, and how far the others
 * may have. */
#ifndef PDB_QUERY_STATS_TESTS_FINDINGS_H
#define PDB_QUERY_STATS_TESTS_FINDINGS_H

#include "query/stats/tests/units.h"

struct pdb_finding {
    uint32_t key; /* of a unit */
    double delta, q;
};

/* A rise that cannot be ruled out. */
struct pdb_doubt {
    uint32_t key; /* of a unit; PDB_NONE for the total */
    double delta, most, df;
};

struct pdb_findings {
    struct pdb_units units;
    struct pdb_tests tests; /* of units, the largest first; the matrix's last column is the rest */
    size_t large; /* so many reach the default floor; the factor and the checks go by those alone */
    int64_t *by_slice;          /* their costs, and the rest in PDB_LANES more columns; or NULL */
    struct pdb_weighed weighed; /* by the yardstick; no `tree` if that was not needed */
    PDB_VEC(struct pdb_finding) named; /* the largest first */
    bool any;                          /* that count, and may not be mere load */
    bool rest_counts;                  /* so do the other units together, which moved alike */
    double net;                        /* of those; 0 if they cancel */
    struct pdb_doubt doubt;            /* the largest among the units that are not named as grown */
    double detectable; /* the change in the noisiest unit that is found four times in five */
};

/* A matrix of the large units, for any bins. */
enum pdb_status pdb_tally_units(struct pdb_arena *arena, const struct pdb_findings *findings,
                                const struct pdb_bins *bins, const struct pdb_stop *stop,
                                struct pdb_matrix *out, struct pdb_error *err);

/* With `sets_rulers`, the survey's rulers come from this dataset. */
enum pdb_status pdb_find(struct pdb_arena *arena, struct pdb_survey *survey,
                         const struct pdb_dataset *dataset, bool sets_rulers,
                         struct pdb_findings *out, struct pdb_error *err);

/* The same, on another survey's terms, with the units that it led to. */
enum pdb_status pdb_find_again(struct pdb_arena *arena, struct pdb_survey *survey,
                               const struct pdb_units *units, bool sets_rulers,
                               struct pdb_findings *out, struct pdb_error *err);

/* Whether the function traded its cost with a relative, and together they did not change. */
bool pdb_traded(const struct pdb_findings *findings, uint32_t function);

#endif
