/* query/stats/verdict/judge.h: what the engine asks of the statistics, in the order of asking. */
#ifndef PDB_QUERY_STATS_VERDICT_JUDGE_H
#define PDB_QUERY_STATS_VERDICT_JUDGE_H

#include "db/base/stop.h"
#include "query/result/result.h"
#include "query/tree/dataset.h"

struct pdb_comparison {
    struct pdb_side *sides; /* two, each with a profile or more */
    const struct pdb_type *type;
    const struct pdb_settings *settings;
    double detectable_percent; /* unless the settings have one; 0 for the default */
    double caution;            /* divides the error rates; 0 is 1 */
    size_t parts;              /* of `each`, which share a rate of false alarms; or 0 */
    const struct pdb_stop *stop;
};

/* The rise that a pass must rule out. `otherwise` is as in a comparison. */
double pdb_detectable_percent(const struct pdb_settings *settings, double otherwise);

struct pdb_judgement;

/* Before any sample is read: assigns every member its replicate, and runs the checks that need only
 * labels. `*refused` says that the sides declare different workloads; `trust` is then complete.
 * Otherwise the later calls complete it. A scale that the profiles cannot give is an error. */
enum pdb_status pdb_judge_begin(struct pdb_arena *arena, const struct pdb_comparison *comparison,
                                struct pdb_trust *trust, bool *refused, struct pdb_judgement **out,
                                struct pdb_error *err);

/* Finds the factor and runs the checks on `whole`, whose frames are functions. Then gives the
 * verdict on `staged`, which is what stack stages and `frames` leave; it may be `whole` itself.
 * Both have the same slices and label sets, though a staged slice may have fewer entries. */
enum pdb_status pdb_judge(struct pdb_judgement *judgement, const struct pdb_dataset *whole,
                          const struct pdb_dataset *staged, struct pdb_error *err);

enum pdb_change_kind {
    PDB_CHANGE_NONE,
    PDB_CHANGE_GREW,
    PDB_CHANGE_SHRANK,
    PDB_CHANGE_NEW,
    PDB_CHANGE_GONE,
    PDB_CHANGE_MOVED,
};

/* In the unit of the result, so after each side's divisor. A NaN is null. */
struct pdb_change {
    double delta, relative, low, high, q;
    enum pdb_change_kind kind;
};

/* Only `delta` and `relative`. */
struct pdb_change pdb_untested_change(double baseline, double new);

enum pdb_rows_kind {
    PDB_ROWS_FUNCTIONS, /* the keys are the staged tree's functions */
    PDB_ROWS_PATHS,     /* the rows of `tree`: each key is a node, or a node's trimmed children */
    PDB_ROWS_OTHER,     /* callers, callees, lines */
};

struct pdb_rows {
    enum pdb_rows_kind kind;
    const struct pdb_dataset *dataset; /* the staged one, or the same samples with finer frames */
    struct pdb_grouping grouping;
    bool by_total; /* compare totals, not self values */
    bool untested; /* only `delta` and `relative` are wanted */
};

/* The rows' costs as they were sampled, if judging has worked them out already; else NULL. */
const struct pdb_cost *pdb_judged_costs(const struct pdb_judgement *judgement,
                                        const struct pdb_rows *rows);
/* The change of each key. */
enum pdb_status pdb_judge_rows(struct pdb_judgement *judgement, const struct pdb_rows *rows,
                               struct pdb_change **out, struct pdb_error *err);

#endif
