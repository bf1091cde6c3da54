/* A cost that creeps up for days has no moment, so its first day is judged against its last. */
#include "query/stats/history/causes.h"
#include "query/stats/history/shares.h"

/* The first day and the last, if there is as much between them. */
static bool find_ends(const struct pdb_history *history, struct pdb_moment *moment)
{
    const int64_t *times = history->timeline.times;
    size_t count = history->points.count;
    *moment =
        (struct pdb_moment){0, PDB_STEP_MARGIN, count - PDB_STEP_MARGIN, count, .decides = true};
    if (times[count - 1] / 3 - times[0] / 3 < PDB_DAY)
        return false;
    while (times[moment->at] - times[0] < PDB_DAY)
        moment->at++;
    while (times[count - 1] - times[moment->settled - 1] < PDB_DAY)
        moment->settled--;
    return moment->at < moment->settled;
}

static void try_creep(const struct pdb_search *search, const struct pdb_moment *moment,
                      bool subtree, const struct pdb_creep *creep, struct pdb_events *out)
{
    const struct pdb_history *history = search->history;
    const struct pdb_shares *own = &search->columns[subtree];
    struct pdb_event event = pdb_event_of(search, moment, subtree, creep->column);
    struct pdb_point first = pdb_points_sum(history, 0, moment->at);
    struct pdb_point last = pdb_points_sum(history, moment->settled, moment->to);
    pdb_set_shares(search, own->matrix, creep->column, &event);
    event.jump = event.after - event.before;
    event.q = fmax(creep->q, moment->rows[subtree][event.function].q);
    event.stayed = event.crept = true;
    /* Not only its share rose, as it would if the load were ebbing; and not by a step. */
    bool grew =
        event.shares[PDB_NEW] * last.total / last.profiles >
        (1 + PDB_LEAST_CREEP / 2) * event.shares[PDB_BASELINE] * first.total / first.profiles;
    if (!grew ||
        creep->rise < PDB_SUBTREE_INNER * (event.shares[PDB_NEW] - event.shares[PDB_BASELINE]) ||
        event.jump < fmax(history->floor, PDB_LEAST_CREEP * event.before) ||
        event.q >= PDB_REGRESSION_Q)
        return;
    double *values =
        pdb_roots_of(history->arena, search, own->matrix, creep->column, search->totals);
    for (size_t i = 0; i < history->points.count; i++)
        values[i] *= values[i];
    event.values = values;
    PDB_PUSH(search->arena, *out, event);
}

/* A gauge that creeps is a leak. */
enum pdb_status pdb_add_creeps(const struct pdb_search *search, struct pdb_events *out,
                               struct pdb_error *err)
{
    const struct pdb_history *history = search->history;
    struct pdb_moment moment;
    struct pdb_events creeps = {0};
    if (history->type->gauge ||
        !(search->columns[0].creeps.count + search->columns[1].creeps.count) ||
        !find_ends(history, &moment))
        return PDB_OK;
    PDB_TRY(pdb_judge_moment(search->arena, history, &moment, err));
    for (size_t subtree = 0; subtree < 2; subtree++)
        for (size_t i = 0; i < search->columns[subtree].creeps.count; i++)
            try_creep(search, &moment, subtree, &search->columns[subtree].creeps.at[i], &creeps);
    pdb_keep_causes(search->arena, history, &moment, 1, &creeps);
    for (size_t i = 0; i < creeps.count; i++)
        PDB_PUSH(history->arena, *out, creeps.at[i]);
    return PDB_OK;
}
