/* query/stats/checks/checks.h: whether the two sides can be compared at all. */
#ifndef PDB_QUERY_STATS_CHECKS_CHECKS_H
#define PDB_QUERY_STATS_CHECKS_CHECKS_H

#include "query/result/result.h"
#include "query/stats/tests/findings.h"

/* In the order in which results list them. */
enum pdb_check_name {
    PDB_DECLARED,
    PDB_SERVICE,
    PDB_MIX,
    PDB_LOAD,
    PDB_DRIFT,
    PDB_SAMPLING,
    PDB_BALANCE,
    PDB_CHECKS,
};

/* One with no name, fix or stage. */
struct pdb_check pdb_check_of(struct pdb_arena *arena, enum pdb_check_status status,
                              const char *format, ...) PDB_PRINTF(3, 4);
/* "7.4%", "14%", "0.25%", "35x": of a ratio, without its sign. */
const char *pdb_ratio_text(struct pdb_arena *arena, double ratio);

/* declared.c. `*equal_work` says that every profile has the same workload.hash. */
struct pdb_check pdb_check_declared(struct pdb_arena *arena,
                                    const struct pdb_replicates *replicates, bool force,
                                    bool *equal_work);
struct pdb_check pdb_check_service(struct pdb_arena *arena, const struct pdb_replicates *replicates,
                                   bool force);

/* mix.c */
struct pdb_mix {
    struct pdb_check check;
    const char *figures; /* where it fails: "By endpoint, search was 14% of the work and ..." */
    /* A label whose split seems to have moved, but not so as to fail; or empty. */
    struct pdb_str suspect;
    struct pdb_check reweighted; /* the check, if the sides are then compared within that */
};

/* `whole` is of the samples before any stage. `within` has no label unless that was asked for. */
enum pdb_status pdb_check_mix(struct pdb_arena *arena, const struct pdb_survey *survey,
                              const struct pdb_findings *whole, const struct pdb_strata *within,
                              const struct pdb_type *type, bool equal_work, struct pdb_mix *out,
                              struct pdb_error *err);

/* load.c. `overall` is the change in the whole total. */
struct pdb_check pdb_check_load(struct pdb_arena *arena, const struct pdb_survey *survey,
                                double overall, bool mix_differs, bool fixed_time);

/* cautions.c: these only warn. `findings` may be NULL. */
struct pdb_check pdb_check_drift(struct pdb_arena *arena, const struct pdb_replicates *replicates,
                                 const struct pdb_terms *terms,
                                 const struct pdb_findings *findings);
struct pdb_check pdb_check_sampling(struct pdb_arena *arena,
                                    const struct pdb_replicates *replicates,
                                    const struct pdb_type *type, bool found);
struct pdb_check pdb_check_balance(struct pdb_arena *arena,
                                   const struct pdb_replicates *replicates);

#endif
