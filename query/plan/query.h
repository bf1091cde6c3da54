/* query/plan/query.h: one statement on its way through the engine. Only query/ includes this. */
#ifndef PDB_QUERY_PLAN_QUERY_H
#define PDB_QUERY_PLAN_QUERY_H

#include "query/engine.h"
#include "query/select/select.h"
#include "query/stats/verdict/judge.h"
#include "query/tree/stored_trees.h"

struct pdb_query {
    struct pdb_arena *arena; /* the result's: whatever goes into that is copied here */
    struct pdb_arena *work;  /* ends with the query */
    const struct pdb_engine *engine;
    const struct pdb_statement *statement; /* its view is never DEFAULT */
    struct pdb_frame_pattern *patterns;    /* one for each stage, then the view's */
    struct pdb_result *result;
    int64_t clock; /* when the latest step of --explain ended */

    size_t side_count;
    struct pdb_txn *txns[PDB_SIDES];
    struct pdb_selection selections[PDB_SIDES];
    /* Members match the selections' profiles one for one. Unset unless there is a single type. */
    struct pdb_side sides[PDB_SIDES];
    struct pdb_type type; /* fractional if any profile's is */
    int64_t tick; /* if counts were taken at several periods: the one they are converted to */
    struct pdb_judgement *judgement; /* NULL unless a diff is being tested */
};

/* sides.c */

/* Runs the selectors. */
enum pdb_status pdb_query_select(struct pdb_query *query, struct pdb_error *err);
/* Settles the type, and fills in `sides` and the result's sets. Only a listing may be left with an
 * empty side or with mixed types. */
enum pdb_status pdb_query_settle(struct pdb_query *query, struct pdb_error *err);
bool pdb_view_is_listing(enum pdb_view_kind view);
/* What brings the profile's values to the query's scale: a whole count among fractional ones. */
int64_t pdb_query_multiplier(const struct pdb_query *query, const struct pdb_chosen *chosen);

/* load.c */

struct pdb_load {
    struct pdb_strs labels; /* split the slices by these */
    bool for_checks;        /* and by the sample labels with few values; `staged` is not inverted */
    /* Each dataset is made if its pointer is set on entry; it may then be replaced. */
    struct pdb_dataset *whole, *staged, *fine;
    enum pdb_grain fine_grain;
};

/* Sums the members by their replicates. */
enum pdb_status pdb_query_load(struct pdb_query *query, struct pdb_load *load,
                               struct pdb_error *err);

/* answer.c */

/* Runs a settled query's view into its result. */
enum pdb_status pdb_query_answer(struct pdb_query *query, struct pdb_error *err);

/* engine.c */

/* Ends a step of --explain. */
void pdb_query_step(struct pdb_query *query, const char *name, const char *format, ...)
    PDB_PRINTF(3, 4);
void pdb_query_warn(struct pdb_query *query, struct pdb_str warning);

/* each.c */

/* Answers a settled query once for each value of its `each` label. */
enum pdb_status pdb_query_each(struct pdb_query *query, struct pdb_error *err);

#endif
