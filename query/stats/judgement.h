/* query/stats/judgement.h: what judging has found, for the wording and the rows to read. */
#ifndef PDB_STATS_JUDGEMENT_H
#define PDB_STATS_JUDGEMENT_H

#include "query/stats/checks.h"
#include "query/stats/decide.h"
#include "query/stats/judge.h"

struct pdb_judgement {
    struct pdb_arena *arena;
    struct pdb_comparison comparison;
    struct pdb_trust *trust;
    struct pdb_replicates replicates;
    struct pdb_scaling scaling;
    struct pdb_terms terms;
    bool equal_work; /* every profile has the same workload.hash */

    /* The rest is not set if the diff was refused. It is of the staged samples. */
    const struct pdb_survey *survey;
    struct pdb_findings findings;
    struct pdb_total total;
    struct pdb_doubt doubt;       /* the total's, or the findings' if that is larger */
    struct pdb_weighed weighed;   /* by the shown ruler */
    const struct pdb_cost *costs; /* by function, weighed */
    bool *relinked;               /* by function: its cost came through other callers */
    struct pdb_evidence evidence;
};

/* wording.c: the verdict in a few sentences. */
struct pdb_str pdb_word_verdict(const struct pdb_judgement *judgement,
                                struct pdb_decision decision);

#endif
