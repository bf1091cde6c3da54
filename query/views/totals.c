/* The views of totals: sum by, and series. */
#include "query/views/totals.h"

#include <math.h>
#include <stdlib.h>

#include "db/text/units.h"
#include "query/plan/sides.h"
#include "query/select/cadence.h"
#include "query/views/cells.h"
#include "query/views/rates.h"
#include "query/views/tally.h"
#include "query/views/views.h"

enum { MAX_STEPS = 100000, AUTOMATIC_STEPS = 120, MANY_PROFILES = 2000 };

static int compare_sums(const void *a, const void *b, void *unused)
{
    const struct pdb_tally *x = a, *y = b;
    (void)unused;
    if (x->side != y->side)
        return PDB_ORDER(x->side, y->side);
    if (llabs(x->total) != llabs(y->total))
        return PDB_ORDER(llabs(y->total), llabs(x->total));
    return pdb_labels_compare(x->labels, y->labels);
}

static void show_sides(struct pdb_query *query, const struct pdb_tallies *tallies)
{
    union pdb_cell *side = pdb_add_side_field(query);
    for (size_t row = 0; row < tallies->count; row++)
        pdb_put_side(side, row, tallies->at[row].side);
}

static void show_labels(struct pdb_query *query, const struct pdb_tallies *tallies)
{
    const struct pdb_strs *labels = &query->statement->view.labels;
    for (size_t i = 0; i < labels->count; i++) {
        union pdb_cell *cells = pdb_add_label_field(query, labels->at[i]);
        for (size_t row = 0; row < tallies->count; row++)
            cells[row].text =
                pdb_keep_label_value(query, pdb_labels_get(tallies->at[row].labels, labels->at[i]));
    }
}

enum pdb_status pdb_view_sum(struct pdb_query *query, struct pdb_error *err)
{
    struct pdb_tallies tallies;
    size_t kept = 0;
    for (size_t side = 0; side < query->side_count; side++)
        for (size_t i = 0; i < query->sides[side].count; i++)
            query->sides[side].members[i].replicate = 0;
    PDB_TRY(pdb_tally(query, &query->statement->view.labels, &tallies, err));
    for (size_t i = 0; i < tallies.count; i++)
        if (tallies.at[i].total)
            tallies.at[kept++] = tallies.at[i];
    tallies.count = kept;
    pdb_sort(tallies.at, tallies.count, sizeof *tallies.at, compare_sums, NULL);

    PDB_TRY(pdb_set_rows(query, tallies.count, err));
    show_sides(query, &tallies);
    show_labels(query, &tallies);
    union pdb_cell *total = pdb_add_field(query, "total", PDB_FIELD_AMOUNT);
    union pdb_cell *percent = pdb_add_field(query, "total_percent", PDB_FIELD_PERCENT);
    for (size_t row = 0; row < tallies.count; row++) {
        const struct pdb_side *side = &query->sides[tallies.at[row].side];
        total[row] = pdb_amount_cell(query, tallies.at[row].total, side->divisor);
        percent[row].real = pdb_share(tallies.at[row].total, side->total);
    }
    return PDB_OK;
}

/* A step that holds profiles, with their figures before any stage. */
struct step {
    int64_t time, total;
    size_t unlabelled; /* those that leave the label of `by` to their samples */
};

/* The longest span that a side's chart covers. */
static uint64_t chart_span(const struct pdb_query *query)
{
    uint64_t longest = 0;
    for (size_t side = 0; side < query->side_count; side++) {
        int64_t span = query->sides[side].last - query->sides[side].members[0].time;
        longest = PDB_MAX(longest, (uint64_t)span);
    }
    return longest;
}

/* A chosen step is no shorter than the profiles or the gaps between them, so that none is empty. */
int64_t pdb_series_step(const struct pdb_query *query)
{
    static const int seconds[] = {1,   2,    5,    10,   15,    30,    60,    120,   300,   600,
                                  900, 1800, 3600, 7200, 10800, 21600, 43200, 86400, 604800};
    if (query->statement->view.step)
        return query->statement->view.step;
    uint64_t least = chart_span(query) / AUTOMATIC_STEPS;
    double durations = 0;
    for (size_t i = 0; i < query->sides[0].count; i++)
        durations += query->sides[0].members[i].duration;
    double gap = (double)pdb_cadence_of(&query->selections[0]).gap;
    if (2 * gap > (double)chart_span(query)) /* one gap is no schedule */
        gap = 0;
    /* Captures overrun a little. */
    double usual = 0.9 * fmax(durations / (double)query->sides[0].profiles, gap);
    for (size_t i = 0; i < PDB_COUNT(seconds); i++) {
        int64_t step = seconds[i] * PDB_SECOND;
        if ((uint64_t)step >= least && (double)step >= usual)
            return step;
    }
    return 30 * PDB_DAY;
}

static enum pdb_status check_steps(const struct pdb_query *query, int64_t step,
                                   struct pdb_error *err)
{
    uint64_t span = chart_span(query);
    for (size_t side = 0; side < query->side_count && query->statement->view.step; side++) {
        const struct pdb_selector *selector = query->sides[side].selector;
        if (selector->ranged)
            span = PDB_MAX(span, (uint64_t)selector->to - (uint64_t)selector->from);
    }
    if (span / (uint64_t)step <= MAX_STEPS)
        return PDB_OK;
    return pdb_fail(err, PDB_BAD_QUERY,
                    "that series would have %s, and the limit is %s: use a longer step or a "
                    "shorter range",
                    pdb_plural(query->work, span / (uint64_t)step, "step").ptr,
                    pdb_count_text(query->work, MAX_STEPS).ptr);
}

static struct pdb_str label_of_series(const struct pdb_query *query)
{
    const struct pdb_strs *labels = &query->statement->view.labels;
    return labels->count ? labels->at[0] : PDB_STR("");
}

static struct step *assign_steps(struct pdb_query *query, struct pdb_side *side, int64_t width)
{
    struct pdb_str label = label_of_series(query);
    PDB_VEC(struct step) steps = {0};
    for (struct pdb_member *member = side->members; member < side->members + side->count;
         member++) {
        int64_t time = pdb_time_floor(member->time, width);
        if (!steps.count || steps.at[steps.count - 1].time != time)
            PDB_PUSH(query->work, steps, (struct step){time});
        member->replicate = (uint32_t)steps.count - 1;
        steps.at[member->replicate].total += member->total;
        steps.at[member->replicate].unlabelled +=
            pdb_labels_get(member->labels, label).len ? 0 : member->profiles;
    }
    side->replicates = steps.count;
    return steps.at;
}

/* The tallies of one step and label value, added up. Their replicate is the step. */
struct point {
    struct pdb_tally tally;
    double rate; /* NaN if the time is unknown for all of them */
};

struct chart {
    struct pdb_query *query;
    struct step *steps[PDB_SIDES];
    size_t step_counts[PDB_SIDES];
    struct pdb_stretch *stretches[PDB_SIDES]; /* NULL for a gauge, whose replicates are its steps */
    PDB_VEC(struct point) points;
    struct pdb_map point_ids;
};

static uint64_t point_key(const struct pdb_tally *tally, size_t step)
{
    return pdb_mix((uintptr_t)tally->labels) + step * PDB_SIDES + tally->side;
}

static void add_rate(struct point *point, double rate)
{
    if (!isnan(rate))
        point->rate = isnan(point->rate) ? rate : point->rate + rate;
}

static void add_point(struct chart *chart, const struct pdb_tally *tally)
{
    struct pdb_stretch stretch = chart->stretches[tally->side]
                                     ? chart->stretches[tally->side][tally->replicate]
                                     : (struct pdb_stretch){tally->replicate, 1};
    uint32_t *id =
        pdb_map_slot(chart->query->work, &chart->point_ids, point_key(tally, stretch.step));
    if (*id == PDB_NONE) {
        *id = (uint32_t)chart->points.count;
        PDB_PUSH(chart->query->work, chart->points,
                 (struct point){{tally->side, stretch.step, tally->labels}, NAN});
    }
    struct point *point = &chart->points.at[*id];
    point->tally.total += tally->total;
    point->tally.profiles += tally->profiles;
    point->tally.by_sample |= tally->by_sample;
    add_rate(point, (double)tally->total * stretch.per_second);
}

/* An instance that was between two profiles was still running. */
static void carry_over(struct chart *chart, const struct pdb_tally *tally)
{
    const struct pdb_stretch *stretch = &chart->stretches[tally->side][tally->replicate];
    const struct step *steps = chart->steps[tally->side];
    size_t step = stretch->step;
    while (stretch->until && step > 0 && steps[step - 1].time >= stretch->from)
        step--;
    for (; step < chart->step_counts[tally->side] && steps[step].time < stretch->until; step++) {
        uint32_t id = pdb_map_get(&chart->point_ids, point_key(tally, step));
        if (id != PDB_NONE && step != stretch->step)
            add_rate(&chart->points.at[id], (double)tally->total * stretch->per_second);
    }
}

static int compare_points(const void *a, const void *b, void *unused)
{
    const struct pdb_tally *x = a, *y = b;
    (void)unused;
    if (x->side != y->side)
        return PDB_ORDER(x->side, y->side);
    return x->replicate != y->replicate ? PDB_ORDER(x->replicate, y->replicate)
                                        : pdb_labels_compare(x->labels, y->labels);
}

static enum pdb_status gather_points(struct chart *chart, struct pdb_error *err)
{
    struct pdb_query *query = chart->query;
    struct pdb_tallies tallies;
    PDB_TRY(pdb_tally(query, &query->statement->view.labels, &tallies, err));
    for (size_t i = 0; i < tallies.count; i++)
        add_point(chart, &tallies.at[i]);
    for (size_t i = 0; i < tallies.count && !query->type.gauge; i++) {
        PDB_TRY(pdb_stop_check(query->engine->stop, err));
        carry_over(chart, &tallies.at[i]);
    }
    pdb_sort(chart->points.at, chart->points.count, sizeof *chart->points.at, compare_points, NULL);
    return PDB_OK;
}

/* What a gauge's point is the mean of. A profile with no sample of that value counts as 0, unless
 * its own label puts it in another row. */
static size_t profiles_behind(const struct pdb_query *query, const struct pdb_tally *tally,
                              const struct step *step)
{
    struct pdb_str label = label_of_series(query);
    bool of_samples = tally->by_sample || (pdb_label_reach(label) == PDB_REACH_STORED &&
                                           !pdb_labels_get(tally->labels, label).len);
    return of_samples ? PDB_MAX(step->unlabelled, tally->profiles) : tally->profiles;
}

static void show_points(const struct chart *chart)
{
    struct pdb_query *query = chart->query;
    struct pdb_tallies rows = {0}, *tallies = &rows;
    bool gauge = query->type.gauge;
    for (size_t row = 0; row < chart->points.count; row++)
        PDB_PUSH(query->work, rows, chart->points.at[row].tally);
    show_sides(query, tallies);
    union pdb_cell *time = pdb_add_field(query, "time", PDB_FIELD_TIME);
    show_labels(query, tallies);
    union pdb_cell *value = pdb_result_add_field(query->arena, query->result, PDB_STR("value"),
                                                 gauge ? PDB_FIELD_AMOUNT : PDB_FIELD_RATE, true);
    union pdb_cell *total = pdb_add_field(query, "total", PDB_FIELD_AMOUNT);
    union pdb_cell *percent = pdb_add_field(query, "percent", PDB_FIELD_PERCENT);
    union pdb_cell *profiles = pdb_add_field(query, "profiles", PDB_FIELD_NUMBER);
    for (size_t row = 0; row < tallies->count; row++) {
        const struct pdb_tally *tally = &tallies->at[row];
        const struct step *step = &chart->steps[tally->side][tally->replicate];
        double divisor = pdb_divisor(query, profiles_behind(query, tally, step));
        time[row].integer = step->time;
        value[row].real = chart->points.at[row].rate / divisor;
        total[row] = pdb_amount_cell(query, tally->total, divisor);
        percent[row].real = pdb_share(tally->total, step->total);
        profiles[row].integer = (int64_t)tally->profiles;
    }
}

enum pdb_status pdb_view_series(struct pdb_query *query, struct pdb_error *err)
{
    const struct pdb_view *view = &query->statement->view;
    if (!query->result->step)
        query->result->step = pdb_series_step(query);
    int64_t width = query->result->step;
    struct chart chart = {query};
    PDB_TRY(check_steps(query, width, err));
    for (size_t i = 0; i < query->side_count; i++) {
        struct pdb_side *side = &query->sides[i];
        PDB_TRY(pdb_query_regroup(query, i, width, err));
        chart.steps[i] = assign_steps(query, side, width);
        chart.step_counts[i] = side->replicates;
        /* Merging keeps a total's rate exact, and is worth 2% of a part's where it spares samples.
         */
        bool merge = side->profiles > MANY_PROFILES &&
                     (!view->labels.count || pdb_drops_samples(query->statement));
        if (!query->type.gauge)
            chart.stretches[i] = pdb_assign_stretches(&query->selections[i], side,
                                                      label_of_series(query), width, merge);
    }
    PDB_TRY(gather_points(&chart, err));
    PDB_TRY(pdb_set_rows(query, chart.points.count, err));
    show_points(&chart);
    return PDB_OK;
}
