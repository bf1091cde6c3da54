/* query/stats/history/shares.h: the series in which steps and creeps are sought. */
#ifndef PDB_QUERY_STATS_HISTORY_SHARES_H
#define PDB_QUERY_STATS_HISTORY_SHARES_H

#include "query/stats/history/event.h"
#include "query/stats/history/moment.h"

/* A column whose share has a trend. */
struct pdb_creep {
    size_t column;
    double rise, q;
};

struct pdb_shares {
    PDB_VEC(uint32_t) functions; /* by column */
    struct pdb_matrix matrix;
    PDB_VEC(struct pdb_creep) creeps;
};

/* The logs of a cost for each unit of work, second or profile. */
struct pdb_level {
    const double *values;
    struct pdb_level_steps steps;
};

struct pdb_search {
    const struct pdb_history *history;
    struct pdb_arena *arena;
    bool all;
    struct pdb_shares columns[2]; /* self costs, and totals */
    double tests;                 /* the columns that are large enough to have stepped */
    PDB_VEC(struct pdb_moment) moments;
    double *totals, *steady;      /* by point: all cost, and that of the code that never moved */
    struct pdb_level whole, load; /* of those two */
};

/* Fills in `columns` and `tests`. */
enum pdb_status pdb_read_shares(struct pdb_search *search, struct pdb_error *err);
/* A column's roots of its share of `against`, on which scale counting noise has one size. */
double *pdb_roots_of(struct pdb_arena *arena, const struct pdb_search *search,
                     struct pdb_matrix matrix, size_t column, const double *against);

/* An event of no function, and one with a column's costs as the verdict weighed them. */
struct pdb_event pdb_event_at(const struct pdb_search *search, const struct pdb_moment *moment);
struct pdb_event pdb_event_of(const struct pdb_search *search, const struct pdb_moment *moment,
                              bool subtree, size_t column);
void pdb_set_shares(const struct pdb_search *search, struct pdb_matrix matrix, size_t column,
                    struct pdb_event *event);

/* creeps.c: adds those of the columns' `creeps` that the verdict bears out. */
enum pdb_status pdb_add_creeps(const struct pdb_search *search, struct pdb_events *out,
                               struct pdb_error *err);

#endif
