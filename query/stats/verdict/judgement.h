/* query/stats/verdict/judgement.h: what judging has found, for the wording and the rows to read. */
#ifndef PDB_QUERY_STATS_VERDICT_JUDGEMENT_H
#define PDB_QUERY_STATS_VERDICT_JUDGEMENT_H

#include "query/stats/checks/checks.h"
#include "query/stats/verdict/decide.h"
#include "query/stats/verdict/judge.h"
#include "query/tree/unnamed.h"

struct pdb_judgement {
    struct pdb_arena *arena;
    struct pdb_comparison comparison;
    struct pdb_trust *trust;
    struct pdb_replicates replicates;
    struct pdb_scaling scaling;
    struct pdb_terms terms;
    bool equal_work; /* every profile has the same workload.hash */

    /* The rest is not set if the diff was refused. It is of the staged samples. */
    bool staged; /* there are stack stages */
    const struct pdb_survey *survey;
    struct pdb_findings findings;
    struct pdb_total total;
    struct pdb_doubt doubt; /* the total's, or the findings' if that is larger */
    struct pdb_doubt late;
    struct pdb_weighed weighed;   /* by the shown ruler */
    const struct pdb_cost *costs; /* by function, weighed */
    bool *relinked;               /* by function: its cost came through other callers */
    struct pdb_str within;        /* the label that the sides are compared within, or empty */
    const char *mix_figures;      /* if that check failed */
    struct pdb_unnamed unnamed;
    bool blind; /* too much has no names, so no function is judged */
    struct pdb_evidence evidence;
};

/* obstacles.c. `whole` is of the samples before any stage. */
bool pdb_runs_for_fixed_time(const struct pdb_judgement *judgement,
                             const struct pdb_dataset *whole);
bool pdb_has_negative_costs(const struct pdb_dataset *data);
/* Sets `unnamed` and `blind`, and if so drops the findings. */
void pdb_mind_unnamed(struct pdb_judgement *judgement, const struct pdb_dataset *whole,
                      const struct pdb_dataset *staged);
enum pdb_obstacle pdb_obstacle_of(const struct pdb_judgement *judgement,
                                  const struct pdb_findings *whole, bool negative);
/* The largest rise at the end of the new side that is no finding; its `delta` is 0 if there is
 * none. */
struct pdb_doubt pdb_late_rise(const struct pdb_judgement *judgement);

/* wording.c: fills in the sentences of `trust`. */
void pdb_word_verdict(const struct pdb_judgement *judgement, struct pdb_decision decision);

#endif
