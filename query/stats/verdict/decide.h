/* query/stats/verdict/decide.h: from the evidence to the verdict. */
#ifndef PDB_QUERY_STATS_VERDICT_DECIDE_H
#define PDB_QUERY_STATS_VERDICT_DECIDE_H

#include "query/result/result.h"

/* Why nothing can be concluded, whatever the tests say. */
enum pdb_obstacle {
    PDB_NO_OBSTACLE,
    PDB_NO_NAMES,
    PDB_TOO_FEW_PROFILES,
    PDB_NEGATIVE_COSTS,
    PDB_LITTLE_COVERED, /* by `within` */
    PDB_NO_SAMPLES,
    PDB_LITTLE_IN_COMMON,
    PDB_ONE_SHARE, /* `scale share`, and one function has all the cost */
};

struct pdb_evidence {
    bool other_service, other_workload, other_mix, other_load; /* checks that failed */
    enum pdb_obstacle obstacle;
    bool work_known, total_aside, fixed_time, shares_profiles;
    double total;      /* its change if that is beyond noise and the floor, else 0 */
    bool rest_rose;    /* unchanged code did, with the work unknown */
    bool late_rise;    /* at the end of the new side */
    bool found;        /* some functions changed, */
    double net;        /* by this much in all; 0 if they cancel */
    double most;       /* the largest rise that is not ruled out; NaN if there is no telling */
    double detectable; /* what a pass must rule out */
};

/* The rule that gave the verdict. */
enum pdb_ground {
    PDB_BY_SERVICE,
    PDB_BY_WORKLOAD,
    PDB_BY_MIX,
    PDB_BY_OBSTACLE,
    PDB_BY_TOTAL,
    PDB_BY_LOAD,
    PDB_BY_FUNCTIONS,
    PDB_BY_FIXED_TIME,
    PDB_BY_UNEXPLAINED_RISE,
    PDB_BY_SHARED_PROFILES,
    PDB_BY_LATE_RISE,
    PDB_BY_DOUBT,
    PDB_BY_PROMISE,
};

struct pdb_decision {
    enum pdb_verdict verdict;
    enum pdb_ground ground;
};

struct pdb_decision pdb_decide(const struct pdb_evidence *evidence);

#endif
