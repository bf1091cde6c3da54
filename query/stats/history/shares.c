#include "query/stats/history/shares.h"

#include <math.h>

/* Those that about reach the floor, lately or over the whole time. Any change may be brief. */
enum pdb_status pdb_read_shares(struct pdb_search *search, struct pdb_error *err)
{
    const struct pdb_history *history = search->history;
    const struct pdb_tree *tree = &history->dataset->tree;
    size_t count = history->points.count, late = count - PDB_STEP_MARGIN;
    int64_t *self[] = {history->dataset->self[0],
                       pdb_points_self(search->arena, history, late, count)};
    const struct pdb_cost *costs =
        pdb_costs_by_key(search->arena, tree, self, pdb_by_function(tree));
    double floor = fmax(history->floor, 1e-6), whole = pdb_points_sum(history, 0, count).total;
    double least[] = {floor * whole / (search->all ? 20 : 1),
                      floor * pdb_points_sum(history, late, count).total * 0.75};
    for (size_t subtree = 0; subtree < 2; subtree++) {
        struct pdb_shares *own = &search->columns[subtree];
        uint32_t *column_of = PDB_RAW_ARRAY(search->arena, uint32_t, tree->functions);
        for (uint32_t f = 0; f < tree->functions; f++) {
            const int64_t *cost = subtree ? costs[f].total : costs[f].self;
            bool wanted = ((double)cost[0] >= least[0] || (double)cost[1] >= least[1]) &&
                          !(subtree && cost[0] == costs[f].self[0]);
            column_of[f] = wanted ? (uint32_t)own->functions.count : PDB_NONE;
            search->tests +=
                wanted && ((double)cost[1] >= least[1] || (double)cost[0] >= floor * whole);
            if (wanted)
                PDB_PUSH(search->arena, own->functions, f);
        }
        struct pdb_columns columns = {pdb_by_function(tree), column_of, own->functions.count,
                                      subtree};
        PDB_TRY(pdb_tally_points(history, &columns, &own->matrix, err));
    }
    search->tests = fmax(search->tests, 1);
    return PDB_OK;
}

double *pdb_roots_of(struct pdb_arena *arena, const struct pdb_search *search,
                     struct pdb_matrix matrix, size_t column, const double *against)
{
    double *roots = PDB_RAW_ARRAY(arena, double, search->history->points.count);
    for (size_t i = 0; i < search->history->points.count; i++)
        roots[i] = sqrt(fmax(matrix.costs[i * matrix.columns + column], 0) / against[i]);
    return roots;
}

struct pdb_event pdb_event_at(const struct pdb_search *search, const struct pdb_moment *moment)
{
    struct pdb_point before = pdb_points_sum(search->history, moment->from, moment->at);
    return (struct pdb_event){.function = PDB_NONE,
                              .from = moment->from,
                              moment->at,
                              moment->settled,
                              moment->to,
                              .whole = before.total / before.profiles,
                              .within = moment->within};
}

static double share_over(const struct pdb_search *search, struct pdb_matrix matrix, size_t column,
                         size_t from, size_t to)
{
    double cost = 0;
    for (size_t i = from; i < to; i++)
        cost += matrix.costs[i * matrix.columns + column];
    return cost / pdb_points_sum(search->history, from, to).total;
}

void pdb_set_shares(const struct pdb_search *search, struct pdb_matrix matrix, size_t column,
                    struct pdb_event *event)
{
    event->shares[PDB_BASELINE] = share_over(search, matrix, column, event->from, event->at);
    event->shares[PDB_NEW] = share_over(search, matrix, column, event->settled, event->to);
}

struct pdb_event pdb_event_of(const struct pdb_search *search, const struct pdb_moment *moment,
                              bool subtree, size_t column)
{
    struct pdb_event event = pdb_event_at(search, moment);
    event.function = search->columns[subtree].functions.at[column];
    event.subtree = subtree;
    event.before = pdb_moment_cost(moment, event.function, subtree, PDB_BASELINE) / moment->whole;
    event.after = pdb_moment_cost(moment, event.function, subtree, PDB_NEW) / moment->whole;
    return event;
}
