/* query/plan/query.h: one statement on its way through the engine. Only query/ includes this. */
#ifndef PDB_QUERY_PLAN_QUERY_H
#define PDB_QUERY_PLAN_QUERY_H

#include "query/plan/options.h"
#include "query/select/select.h"
#include "query/stats/verdict/judge.h"
#include "query/tree/build_dataset.h"

struct pdb_query {
    struct pdb_arena *arena; /* the result's: whatever goes into that is copied here */
    struct pdb_arena *work;  /* ends with the query */
    const struct pdb_engine *engine;
    const struct pdb_statement *statement; /* its view is never DEFAULT */
    struct pdb_frame_pattern *patterns;    /* one for each stage, then the view's */
    struct pdb_result *result;
    int64_t clock; /* when the latest step of --explain ended */

    size_t side_count;
    struct pdb_snapshot *snapshots[PDB_SIDES];
    struct pdb_selection selections[PDB_SIDES];
    struct pdb_selection clocks[PDB_SIDES]; /* see quiet.h */
    /* Members match the selections' `chosen` one for one. Unset unless there is a single type. */
    struct pdb_side sides[PDB_SIDES];
    struct pdb_type type; /* fractional if any profile's is */
    int64_t tick;     /* if counts were taken at several periods: the one they are converted to */
    bool spans_types; /* the view takes each type in turn, so none is settled on */
    struct pdb_judgement *judgement; /* NULL unless a diff is being tested */
};

/* Ends a step of --explain. */
void pdb_query_step(struct pdb_query *query, const char *name, const char *format, ...)
    PDB_PRINTF(3, 4);
void pdb_query_warn(struct pdb_query *query, struct pdb_str warning);

bool pdb_view_is_listing(enum pdb_view_kind view);
/* What a sum over that many profiles is divided by. */
double pdb_divisor(const struct pdb_query *query, size_t profiles);
struct pdb_amount pdb_amount_of(int64_t sum, double divisor);

static inline bool pdb_takes_mean(const struct pdb_query *query)
{
    return query->type.gauge && !query->engine->raw_sums;
}

#endif
