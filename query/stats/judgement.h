/* query/stats/judgement.h: what the checks and the verdict share. Nothing outside stats/ sees it.
 */
#ifndef PDB_STATS_JUDGEMENT_H
#define PDB_STATS_JUDGEMENT_H

#include "query/stats/findings.h"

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

/* The staged samples, compared under one set of weights. */
struct pdb_outcome {
    struct pdb_weights weights;
    struct pdb_trial trial;
    struct pdb_findings findings;
    double uniform;           /* the change in their total, if that counts and is real; else 0 */
    double net;               /* of all real changes */
    enum pdb_verdict verdict; /* unchanged, mixed, improved or regressed */
};

struct pdb_judgement {
    struct pdb_arena *arena;
    struct pdb_comparison comparison;
    struct pdb_trust *trust;
    struct pdb_check *checks; /* the trust's, by enum pdb_check_name */
    struct pdb_replication replication;
    struct pdb_scaling scaling;
    bool equal_work; /* every profile has the same workload.hash */
    double *basis;   /* by replicate */
    struct pdb_rate_change overall;

    const struct pdb_dataset *whole, *staged;
    struct pdb_reference_request request; /* for `whole` */
    struct pdb_outcome *outcome;
};

void pdb_say(struct pdb_judgement *judgement, enum pdb_check_name name,
             enum pdb_check_status status, const char *format, ...) PDB_PRINTF(4, 5);
/* "7.4%", "14%", "0.25%": of a ratio, without its sign. */
const char *pdb_ratio_text(struct pdb_arena *arena, double ratio);

/* declared.c: these need only the profiles' labels. */
void pdb_check_declared(struct pdb_judgement *judgement);
void pdb_check_service(struct pdb_judgement *judgement);

/* cautions.c: these only warn. Drift and sampling also look at the outcome, if there is one. */
void pdb_check_drift(struct pdb_judgement *judgement);
void pdb_check_sampling(struct pdb_judgement *judgement);
void pdb_check_balance(struct pdb_judgement *judgement);

/* mix.c. A split that seems to have moved, but not so as to fail. */
struct pdb_suspect {
    struct pdb_strata strata; /* with no label if there is none */
    struct pdb_str figures;
};

enum pdb_status pdb_check_mix(struct pdb_judgement *judgement, const struct pdb_weights *weights,
                              struct pdb_suspect *suspect, struct pdb_error *err);
/* Says that the comparison was made inside each value of the suspect label. */
void pdb_report_reweighting(struct pdb_judgement *judgement, const struct pdb_suspect *suspect);

/* load.c: after the mix check. */
void pdb_check_load(struct pdb_judgement *judgement, const struct pdb_weights *weights);
/* The cost of unchanged code must move by more than this for the check to fail. */
#define PDB_LOAD_LIMIT 0.2

/* verdict.c: sets the verdict and its sentence. There is no outcome if the diff was refused. */
void pdb_give_verdict(struct pdb_judgement *judgement);

#endif
