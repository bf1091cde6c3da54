/* SelectSeries. Points lie at start + k * step, and each sums the profiles in (t - step, t]. */
#include <math.h>

#include "cli/http/routes/pyroscope/labels.h"
#include "cli/http/routes/pyroscope/pyroscope.h"
#include "cli/http/routes/pyroscope/selector.h"
#include "cli/http/routes/pyroscope/tenants.h"
#include "cli/http/routes/pyroscope/totals.h"
#include "cli/http/routes/wire/connect.h"

/* In milliseconds: far beyond any time that can be stored, and safe to add up. */
#define FARTHEST (INT64_C(1) << 53)

struct grid {
    const Wire__SeriesRequest *ask;
    int64_t step;
};

struct ranked {
    const struct pdb_labels *labels;
    double total;
    PDB_VEC(Wire__Point *) points;
};

static int64_t point_of(const struct grid *grid, int64_t time)
{
    return grid->ask->start + pdb_time_floor(time - grid->ask->start + grid->step - 1, grid->step);
}

static enum pdb_status check(struct http_request *request, const Wire__SeriesRequest *ask,
                             struct pdb_error *err)
{
    if (!(ask->step >= 0.001 && ask->step * 1000 <= (double)FARTHEST))
        return pdb_fail(err, PDB_BAD_QUERY, "step is in seconds, and must be 0.001 or more");
    if (ask->start < -FARTHEST || ask->start > FARTHEST)
        return pdb_fail(err, PDB_BAD_QUERY, "start is in Unix milliseconds");
    if (ask->stack_trace_selector && ask->stack_trace_selector->n_call_site > 0)
        return http_refuse(request, 501, err, "a series of one call site is not implemented");
    if (ask->exemplar_type == WIRE__EXEMPLAR_TYPE__EXEMPLAR_TYPE_SPAN)
        return http_refuse(request, 501, err, "span exemplars are not implemented");
    return PDB_OK;
}

static enum pdb_status select_totals(struct http_request *request, const struct grid *grid,
                                     struct pyroscope_totals *out, struct pdb_error *err)
{
    const Wire__SeriesRequest *ask = grid->ask;
    struct pdb_selector selector = {0};
    pyroscope_select_tenants(request, &selector);
    PDB_TRY(pyroscope_add_type(request->work, &selector, pdb_str_of(ask->profile_typeid), err));
    PDB_TRY(pyroscope_add_matchers(request->work, &selector, pdb_str_of(ask->label_selector), err));
    PDB_TRY(pyroscope_check_range(ask->start, ask->end, err));
    int64_t span = pdb_time_floor(PDB_MIN(ask->end, FARTHEST) - ask->start, grid->step);
    pyroscope_set_range(&selector, ask->start - grid->step + 1, ask->start + span);
    struct pdb_strs names = message_strings(request->work, ask->group_by, ask->n_group_by);
    return pyroscope_sum_series(request, &selector, &names, ask->start + 1, grid->step, out, err);
}

static int by_series_and_time(const void *left, const void *right, void *context)
{
    (void)context;
    const struct pyroscope_total *a = left, *b = right;
    if (a->series != b->series)
        return PDB_ORDER(a->series, b->series);
    return a->time != b->time ? PDB_ORDER(a->time, b->time)
                              : memcmp(&a->profile, &b->profile, sizeof a->profile);
}

static int by_falling_total(const void *left, const void *right, void *context)
{
    (void)context;
    const struct ranked *a = left, *b = right;
    return a->total != b->total ? PDB_ORDER(b->total, a->total)
                                : pdb_labels_compare(a->labels, b->labels);
}

static void add_exemplar(struct pdb_arena *arena, Wire__Point *point,
                         const struct pyroscope_total *total)
{
    const char *id = pdb_id_text(arena, total->profile).ptr;
    Wire__Exemplar *exemplar = message_new(arena, &wire__exemplar__descriptor);
    exemplar->timestamp = total->time;
    exemplar->value = llround(total->largest);
    exemplar->profile_id = (char *)pdb_format(arena, "%.8s-%.4s-%.4s-%.4s-%.12s", id, id + 8,
                                              id + 12, id + 16, id + 20)
                               .ptr;
    point->n_exemplars = 1;
    point->exemplars = pdb_copy(arena, &exemplar, 1, sizeof exemplar);
}

static Wire__Point *make_point(struct pdb_arena *arena, const struct grid *grid,
                               const struct pyroscope_total *totals, size_t count)
{
    Wire__Point *point = message_new(arena, &wire__point__descriptor);
    const struct pyroscope_total *largest = totals;
    size_t profiles = 0;
    point->timestamp = point_of(grid, totals->time);
    for (size_t i = 0; i < count; i++) {
        point->value += totals[i].value;
        profiles += totals[i].profiles;
        largest = totals[i].largest > largest->largest ? &totals[i] : largest;
    }
    if (grid->ask->aggregation == WIRE__AGGREGATION__TIME_SERIES_AGGREGATION_TYPE_AVERAGE)
        point->value /= (double)profiles;
    if (grid->ask->exemplar_type == WIRE__EXEMPLAR_TYPE__EXEMPLAR_TYPE_INDIVIDUAL)
        add_exemplar(arena, point, largest);
    return point;
}

static struct ranked *rank_series(struct pdb_arena *arena, const struct grid *grid,
                                  struct pyroscope_totals *found)
{
    struct ranked *series = PDB_ARRAY(arena, struct ranked, found->series.count);
    struct pyroscope_total *totals = found->totals.at;
    pdb_sort(totals, found->totals.count, sizeof *totals, by_series_and_time, NULL);
    for (size_t first = 0, end = 0; first < found->totals.count; first = end) {
        while (end < found->totals.count && totals[end].series == totals[first].series &&
               totals[end].time <= point_of(grid, totals[first].time))
            end++;
        Wire__Point *point = make_point(arena, grid, &totals[first], end - first);
        series[totals[first].series].total += point->value;
        PDB_PUSH(arena, series[totals[first].series].points, point);
    }
    for (size_t i = 0; i < found->series.count; i++)
        series[i].labels = &found->series.at[i];
    pdb_sort(series, found->series.count, sizeof *series, by_falling_total, NULL);
    return series;
}

enum pdb_status pyroscope_select_series(struct http_request *request, struct pdb_error *err)
{
    struct pdb_arena *arena = request->work;
    const Wire__SeriesRequest *ask;
    PDB_TRY(connect_read(request, &wire__series_request__descriptor, &ask, err));
    PDB_TRY(check(request, ask, err));
    struct grid grid = {ask, llround(ask->step * 1000)};
    struct pyroscope_totals found;
    PDB_TRY(select_totals(request, &grid, &found, err));
    const struct ranked *ranked = rank_series(arena, &grid, &found);

    Wire__SeriesResponse answer = WIRE__SERIES_RESPONSE__INIT;
    answer.n_series = PDB_MIN(found.series.count, ask->limit > 0 ? (size_t)ask->limit : SIZE_MAX);
    answer.series = PDB_ARRAY(arena, Wire__Series *, answer.n_series);
    for (size_t i = 0; i < answer.n_series; i++) {
        Wire__Series *series = answer.series[i] = message_new(arena, &wire__series__descriptor);
        series->n_labels = ranked[i].labels->count;
        series->labels = pyroscope_label_pairs(arena, ranked[i].labels);
        series->n_points = ranked[i].points.count;
        series->points = ranked[i].points.at;
    }
    return connect_reply(request, &answer.base);
}
