#include "query/stats/tests/findings.h"

#include <math.h>

#include "query/stats/math/constants.h"
#include "query/stats/math/distributions.h"

static int compare_units(const struct pdb_units *units, uint32_t a, uint32_t b)
{
    int order = pdb_function_compare(&units->dataset->tree, pdb_unit_function(units, a),
                                     pdb_unit_function(units, b));
    return order ? order : PDB_ORDER(a, b);
}

struct sizes {
    const struct pdb_units *units;
    double *by_key;
};

static int by_size(const void *a, const void *b, void *context)
{
    const struct sizes *sizes = context;
    uint32_t x = *(const uint32_t *)a, y = *(const uint32_t *)b;
    int order = PDB_ORDER(sizes->by_key[y], sizes->by_key[x]);
    return order ? order : compare_units(sizes->units, x, y);
}

/* The factor is not known yet, so a unit is tested if it is large enough by either likely one. */
static struct pdb_tests choose_units(struct pdb_arena *arena, const struct pdb_survey *survey,
                                     const struct pdb_units *units, size_t *large)
{
    struct pdb_tests tests = {PDB_RAW_ARRAY(arena, uint32_t, units->count)};
    struct pdb_arena *scratch = pdb_arena_child(arena);
    const struct pdb_side_sums *sides = survey->bins.replicates->sides;
    double by_share = sides[PDB_NEW].total > 0 ? sides[0].total / sides[PDB_NEW].total : 0;
    double factor = fmax(survey->terms.scaling->factor, by_share);
    struct pdb_grouping grouping = {units->of_node, units->count};
    const int64_t *a =
        pdb_sum_by_key(scratch, &units->dataset->tree, grouping, units->dataset->self[0]);
    const int64_t *b =
        pdb_sum_by_key(scratch, &units->dataset->tree, grouping, units->dataset->self[1]);
    struct sizes sizes = {units, PDB_RAW_ARRAY(scratch, double, units->count)};
    *large = 0;
    for (uint32_t key = 0; key < units->count; key++) {
        tests.column_of[key] = PDB_NONE;
        sizes.by_key[key] = fabs((double)a[key]) + fabs((double)b[key]) * factor;
        *large += pdb_reaches(sizes.by_key[key], survey->terms.default_floor);
        if (pdb_reaches(sizes.by_key[key], survey->terms.least))
            PDB_PUSH(arena, tests.keys, key);
    }
    pdb_sort(tests.keys.at, tests.keys.count, sizeof *tests.keys.at, by_size, &sizes);
    for (uint32_t i = 0; i < tests.keys.count; i++)
        tests.column_of[tests.keys.at[i]] = i;
    pdb_arena_free(scratch);
    return tests;
}

/* The first `count` units, and the rest shared out among `lanes` more columns. */
static struct pdb_columns columns_of(struct pdb_arena *arena, const struct pdb_findings *findings,
                                     size_t count, size_t lanes)
{
    const struct pdb_units *units = &findings->units;
    const uint32_t *column_of = findings->tests.column_of;
    uint32_t *of_key = PDB_RAW_ARRAY(arena, uint32_t, units->count);
    for (size_t key = 0; key < units->count; key++)
        of_key[key] = column_of[key] < count ? column_of[key] : (uint32_t)(count + key % lanes);
    return (struct pdb_columns){{units->of_node, units->count}, of_key, count + lanes};
}

/* The first `count` units, and the rest. */
static enum pdb_status tally(struct pdb_arena *arena, const struct pdb_findings *findings,
                             size_t count, const struct pdb_bins *bins, const struct pdb_stop *stop,
                             struct pdb_matrix *out, struct pdb_error *err)
{
    const struct pdb_dataset *dataset = findings->units.dataset;
    if (findings->by_slice) {
        *out = pdb_bin_slices(arena, dataset, bins, findings->by_slice,
                              findings->tests.keys.count + PDB_LANES, count);
        return PDB_OK;
    }
    struct pdb_columns columns = columns_of(arena, findings, count, 1);
    return pdb_tally_bins(arena, dataset, bins, &columns, stop, out, err);
}

enum pdb_status pdb_tally_units(struct pdb_arena *arena, const struct pdb_findings *findings,
                                const struct pdb_bins *bins, const struct pdb_stop *stop,
                                struct pdb_matrix *out, struct pdb_error *err)
{
    return tally(arena, findings, findings->large, bins, stop, out, err);
}

static enum pdb_status test_units(struct pdb_arena *arena, struct pdb_survey *survey,
                                  bool sets_rulers, struct pdb_findings *out, struct pdb_error *err)
{
    const struct pdb_terms *terms = &survey->terms;
    struct pdb_tests *tests = &out->tests;
    *tests = choose_units(arena, survey, &out->units, &out->large);
    out->weighed.tree = NULL;
    struct pdb_columns columns = columns_of(arena, out, tests->keys.count, PDB_LANES);
    PDB_TRY(
        pdb_tally_slices(arena, out->units.dataset, &columns, terms->stop, &out->by_slice, err));
    PDB_TRY(tally(arena, out, tests->keys.count, &survey->bins, terms->stop, &tests->matrix, err));
    struct pdb_matrix large = tests->matrix;
    if (sets_rulers && out->large < tests->keys.count)
        PDB_TRY(pdb_tally_units(arena, out, &survey->bins, terms->stop, &large, err));
    if (sets_rulers)
        survey->rulers =
            pdb_rulers_of(arena, &survey->bins, large, terms->scaling, terms->work_known);
    tests->at = pdb_assess(arena, survey, tests->matrix, true);
    return PDB_OK;
}

static int by_delta(const void *a, const void *b, void *context)
{
    const struct pdb_finding *x = a, *y = b;
    int order = PDB_ORDER(fabs(y->delta), fabs(x->delta));
    return order ? order : compare_units(context, x->key, y->key);
}

struct sum {
    double net, reach; /* of its 95% interval, towards zero */
    bool grew, shrank;
};

static void add(struct sum *sum, double delta, double nearest)
{
    sum->net += delta;
    sum->reach = hypot(sum->reach, nearest - delta);
    sum->grew |= delta > 0;
    sum->shrank |= delta < 0;
}

/* Units that only moved with all the rest are not named, unless there is no rest. They count where
 * the work is known, and never under `share`, in which one change moves every other share. */
static void add_up(struct pdb_arena *arena, const struct pdb_survey *survey,
                   struct pdb_findings *out)
{
    const struct pdb_terms *terms = &survey->terms;
    const struct pdb_total *load = &survey->rulers.load;
    bool by_basis = pdb_shown_ruler(survey) == &survey->rulers.basis, lone = survey->rulers.lone;
    bool uniform = by_basis && !lone &&
                   (pdb_load_moved(survey) || terms->scaling->factor != terms->scaling->even);
    struct sum sum = {0};
    double rest = 0;
    for (size_t i = 0; i < out->tests.matrix.columns; i++) {
        const struct pdb_assessment *test = &out->tests.at[i];
        if (i == out->tests.keys.count ||
            !(test->stands_out || (test->real && by_basis && !uniform))) {
            rest += test->shown->delta;
            continue;
        }
        PDB_PUSH(arena, out->named,
                 (struct pdb_finding){out->tests.keys.at[i], test->shown->delta, test->q});
        const struct pdb_estimate *own = test->stands_out && !(by_basis && pdb_load_moved(survey))
                                             ? test->relative
                                             : test->shown;
        if (test->stands_out || terms->work_known || (terms->waits && lone))
            add(&sum, own->delta,
                pdb_estimate_bound(own, PDB_INTERVAL_TAIL, own->delta > 0 ? -1 : 1));
    }
    out->rest_counts = uniform && pdb_load_moved(survey) && pdb_reaches(rest, terms->floor);
    if (out->rest_counts)
        add(&sum, rest,
            rest / load->delta *
                pdb_total_bound(load, PDB_INTERVAL_TAIL, load->delta > 0 ? -1 : 1));
    out->any = sum.grew || sum.shrank;
    out->net = sum.grew && sum.shrank && !pdb_reaches(sum.net, fmax(terms->floor, sum.reach))
                   ? 0
                   : sum.net;
    pdb_sort(out->named.at, out->named.count, sizeof *out->named.at, by_delta, &out->units);
}

/* A unit's rise is measured against the rest of the yardstick, so `*times` undoes what it lifts
 * that by. One that leaves too little of a rest is taken as the total is or, if that is set aside,
 * measured against all else. */
static const struct pdb_estimate *own_rise(const struct pdb_survey *survey,
                                           const struct pdb_assessment *test, double *times)
{
    bool aside = survey->terms.total_aside;
    const struct pdb_estimate *own =
        aside && test->shown->part >= PDB_DOMINANT ? test->shown : test->relative;
    bool by_rest = survey->rulers.has_yardstick && (own->part < PDB_DOMINANT || aside);
    *times = by_rest && own->part < 1 ? 1 / fmax(1 - own->part, PDB_LEAST_YARDSTICK) : 1;
    return by_rest ? own : test->absolute;
}

static void weigh_doubts(const struct pdb_survey *survey, struct pdb_findings *out)
{
    const struct pdb_terms *terms = &survey->terms;
    double tests = (double)out->tests.matrix.columns;
    out->doubt = (struct pdb_doubt){PDB_NONE, .most = -INFINITY};
    for (size_t i = 0; i < out->tests.keys.count; i++) {
        const struct pdb_assessment *test = &out->tests.at[i];
        double times;
        const struct pdb_estimate *own = own_rise(survey, test, &times);
        double t = isnan(own->df) ? NAN : pdb_t_critical(PDB_REAL_Q / tests, own->df);
        double step = (t + PDB_POWER_Z) * hypot(fmax(own->error[0], own->counting[0]),
                                                fmax(own->error[1], own->counting[1]));
        double root = sqrt(fmin(own->size[PDB_BASELINE], own->size[PDB_NEW]));
        out->detectable = fmax(out->detectable, step * (2 * root + step) * times);
        if (test->real && test->shown->delta > 0 && (test->stands_out || !terms->total_aside))
            continue;
        if (terms->work_known && !terms->total_aside) {
            own = test->absolute;
            times = 1;
        }
        double most = pdb_estimate_bound(own, terms->risk, 1) * times;
        if (!(most <= out->doubt.most) && !isnan(out->doubt.most))
            out->doubt =
                (struct pdb_doubt){out->tests.keys.at[i], own->delta * times, most, own->df};
    }
}

enum pdb_status pdb_find(struct pdb_arena *arena, struct pdb_survey *survey,
                         const struct pdb_dataset *dataset, bool sets_rulers,
                         struct pdb_findings *out, struct pdb_error *err)
{
    *out = (struct pdb_findings){.units = pdb_units_of(arena, dataset)};
    PDB_TRY(test_units(arena, survey, sets_rulers, out, err));
    if (pdb_join_relatives(arena, survey, &out->tests, &out->units))
        PDB_TRY(test_units(arena, survey, sets_rulers, out, err));
    bool found = survey->bins.replicates->measured && survey->rulers.has_yardstick;
    for (size_t round = 0; found && round < PDB_MAX_SUBTREES; round++) {
        out->weighed = pdb_weigh_by(arena, &survey->rulers.yardstick, dataset);
        PDB_TRY(
            pdb_join_subtree(arena, survey, &out->tests, &out->weighed, &out->units, &found, err));
        if (found)
            PDB_TRY(test_units(arena, survey, sets_rulers, out, err));
        found &= survey->rulers.has_yardstick;
    }
    add_up(arena, survey, out);
    weigh_doubts(survey, out);
    return PDB_OK;
}

enum pdb_status pdb_find_again(struct pdb_arena *arena, struct pdb_survey *survey,
                               const struct pdb_units *units, bool sets_rulers,
                               struct pdb_findings *out, struct pdb_error *err)
{
    *out = (struct pdb_findings){.units = *units};
    PDB_TRY(test_units(arena, survey, sets_rulers, out, err));
    add_up(arena, survey, out);
    weigh_doubts(survey, out);
    return PDB_OK;
}

bool pdb_traded(const struct pdb_findings *findings, uint32_t function)
{
    uint32_t key = findings->units.joined[function];
    const struct pdb_assessment *test = key == PDB_NONE ? NULL : pdb_test_of(&findings->tests, key);
    return test && !test->real;
}
