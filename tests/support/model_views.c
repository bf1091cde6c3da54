/* The model's views. Each walks every picked sample and adds its value to the rows it belongs in.
 */
#include <math.h>
#include <stdlib.h>

#include "tests/support/model.h"

/* One side of an answer being worked out. */
struct tally {
    const struct model_query *query;
    const struct model_set *set;
    struct model_answer *answer;
    const char *side; /* "baseline" or "new"; NULL for one set */
};

static double *find(const struct model_answer *answer, const char *row, const char *field)
{
    for (size_t i = 0; i < answer->count; i++)
        if (same(answer->at[i].field, field) && same(answer->at[i].row, row))
            return &answer->at[i].value;
    return NULL;
}

double model_figure(const struct model_answer *answer, const char *row, const char *field)
{
    const double *value = find(answer, row, field);
    return value ? *value : 0;
}

static void add(struct model_answer *answer, const char *row, const char *field, double value)
{
    double *sum = find(answer, row, field);
    if (sum)
        *sum += value;
    else
        PDB_PUSH(arena, *answer, (struct model_figure){row, field, value});
}

/* A NaN is a figure that is not compared. */
static double percent(double part, double whole)
{
    return whole > 1e-9 ? 100 * part / whole : NAN;
}

static void add_measure(const struct tally *tally, const char *row, const char *measure,
                        double value)
{
    value /= tally->set->divisor;
    double share = percent(value, tally->set->total);
    add(tally->answer, row, tally->side ? TEXT("%s_%s", tally->side, measure) : measure, value);
    if (!tally->side)
        add(tally->answer, row, TEXT("%s_percent", measure), share);
    else if (same(measure, tally->query->by_total ? "total" : "self"))
        add(tally->answer, row, TEXT("%s_percent", tally->side), share);
}

static bool is_subject(const struct model_query *query, const struct model_frame *frame)
{
    return model_frame_matches(query, frame, query->pattern);
}

/* The row that frame `i` counts towards, or NULL; and whether the sample is that row's own. */
static const char *row_of_frame(const struct model_query *query, const struct model_sample *sample,
                                size_t i, bool *own)
{
    const struct model_frame *frame = &sample->frames[i];
    const char *name = model_frame_name(query, frame);
    *own = i + 1 == sample->depth;
    if (same(query->view, "callers")) {
        *own = i + 2 == sample->depth;
        return i + 1 < sample->depth && is_subject(query, frame + 1) ? name : NULL;
    }
    if (same(query->view, "callees"))
        return i && is_subject(query, frame - 1) ? name : NULL;
    if (!same(query->view, "lines"))
        return name;
    int line = query->sides == 2 ? frame->line - frame->start_line : frame->line;
    return is_subject(query, frame) ? TEXT("%s/%d/%s", frame->file, line, name) : NULL;
}

static void tally_functions(const struct tally *tally, const struct model_pick *pick)
{
    struct pdb_strs counted = {0};
    for (size_t i = 0; i < pick->sample.depth; i++) {
        bool own;
        const char *row = row_of_frame(tally->query, &pick->sample, i, &own);
        if (row && own)
            add_measure(tally, row, "self", pick->value);
        if (row && !pdb_strs_has(&counted, pdb_str_of(row))) {
            add_measure(tally, row, "total", pick->value);
            PDB_PUSH(arena, counted, pdb_str_of(row));
        }
    }
}

static void tally_path(const struct tally *tally, const struct model_pick *pick)
{
    const char *path = "(root)";
    add_measure(tally, path, "total", pick->value);
    for (size_t i = 0; i < pick->sample.depth; i++) {
        path = TEXT("%s;%s", path, model_frame_name(tally->query, &pick->sample.frames[i]));
        add_measure(tally, path, "total", pick->value);
    }
    add_measure(tally, path, "self", pick->value);
}

static const char *on_side(const struct tally *tally, const char *row)
{
    return tally->side ? TEXT("%s/%s", tally->side, row) : row;
}

static const char *group_of(const struct tally *tally, const struct model_profile *profile,
                            const struct model_sample *sample)
{
    const struct model_query *query = tally->query;
    const char *row = NULL;
    if (query->step)
        row = TEXT("%lld", (long long)(profile->time / query->step * query->step));
    for (size_t i = 0; i < query->label_count; i++) {
        const char *value = model_value(profile, sample, query->labels[i]);
        row = row ? TEXT("%s/%s", row, value) : value;
    }
    return on_side(tally, row);
}

static void tally_sum(const struct tally *tally, const struct model_pick *pick)
{
    const char *row = group_of(tally, pick->profile, &pick->sample);
    double value = pick->value / tally->set->divisor;
    add(tally->answer, row, "total", value);
    add(tally->answer, row, "total_percent", percent(value, tally->set->total));
}

/* Whether the profile is one that a row of a series is over: it is in the same step, and its own
 * labels do not put it in another row. */
static bool shares_row(const struct tally *tally, const struct model_profile *profile,
                       const struct model_pick *pick)
{
    const struct model_query *query = tally->query;
    if (profile->time / query->step != pick->profile->time / query->step)
        return false;
    return !query->label_count || same(model_value(profile, NULL, query->labels[0]),
                                       model_value(pick->profile, NULL, query->labels[0]));
}

static void tally_series(const struct tally *tally, const struct model_pick *pick)
{
    const struct model_set *set = tally->set;
    const char *row = group_of(tally, pick->profile, &pick->sample);
    int64_t step = tally->query->step;
    double profiles = 0, whole = 0;
    for (size_t i = 0; i < set->profiles.count; i++)
        profiles += shares_row(tally, set->profiles.at[i], pick);
    for (size_t i = 0; i < set->picks.count; i++)
        if (set->picks.at[i].profile->time / step == pick->profile->time / step)
            whole += set->picks.at[i].value;
    double total = set->gauge ? pick->value / profiles : pick->value;
    add(tally->answer, row, "total", total);
    if (set->gauge) /* rates are checked against hand sums, in test_rates.py */
        add(tally->answer, row, "value", total);
    add(tally->answer, row, "percent", percent(pick->value, whole));
    /* Which profiles a value of a sample label has is left open. */
    const char *label = tally->query->label_count ? tally->query->labels[0] : "";
    if (!find(tally->answer, row, "profiles"))
        add(tally->answer, row, "profiles",
            same(label, "endpoint") || same(label, "bytes") ? NAN : profiles);
}

/* Adds 1 to the figure, once for each different `witness`. */
static void count_once(const struct tally *tally, struct pdb_strs *seen, const char *row,
                       const char *field, const char *witness)
{
    struct pdb_str pair = pdb_format(arena, "%s\n%s", row, witness);
    if (pdb_strs_has(seen, pair))
        return;
    PDB_PUSH(arena, *seen, pair);
    add(tally->answer, on_side(tally, row), field, 1);
}

static void list_labels(const struct tally *tally, struct pdb_strs *seen,
                        const struct model_profile *profile, const struct model_sample *sample)
{
    const struct model_labels *labels = sample ? &sample->labels : &profile->labels;
    for (size_t i = 0; i < labels->count; i++) {
        const char *name = labels->names[i], *value = model_value(profile, sample, name);
        if (same(tally->query->view, "labels"))
            count_once(tally, seen, name, "values", value);
        else if (same(name, tally->query->labels[0]))
            count_once(tally, seen, value, "profiles", profile->id);
    }
}

static void list_types(const struct tally *tally, const struct model_profile *profile,
                       const char *wanted)
{
    for (const struct model_type *type = profile->types; type < profile->types + 2; type++) {
        const char *row = TEXT("%s/%s/%s/%s", type->name, type->family, type->unit,
                               type->gauge ? "gauge" : "delta");
        if (!wanted || same(wanted, type->name) ||
            same(wanted, TEXT("%s:%s", type->family, type->name)))
            add(tally->answer, on_side(tally, row), "profiles", 1);
    }
}

static void tally_profile(const struct tally *tally, struct pdb_strs *seen,
                          const struct model_profile *profile)
{
    const char *view = tally->query->view;
    if (same(view, "profiles"))
        add(tally->answer, on_side(tally, TEXT("%s/%lld", profile->id, (long long)profile->time)),
            "duration", (double)profile->duration);
    else if (same(view, "types"))
        list_types(tally, profile, tally->query->selectors[0].type);
    else if (same(view, "labels") || same(view, "values"))
        list_labels(tally, seen, profile, NULL);
}

static void tally_pick(const struct tally *tally, struct pdb_strs *seen,
                       const struct model_pick *pick)
{
    const char *view = tally->query->view;
    const struct model_profile *profile = pick->profile;
    if (same(view, "tree"))
        tally_path(tally, pick);
    else if (same(view, "sum"))
        tally_sum(tally, pick);
    else if (same(view, "series"))
        tally_series(tally, pick);
    else if (same(view, "profiles"))
        add(tally->answer, on_side(tally, TEXT("%s/%lld", profile->id, (long long)profile->time)),
            "total", pick->value);
    else if (same(view, "labels") || same(view, "values"))
        list_labels(tally, seen, profile, &pick->sample);
    else if (!same(view, "types"))
        tally_functions(tally, pick);
}

static void add_differences(const struct model_query *query, struct model_answer *answer,
                            double factor)
{
    const char *measure = query->by_total ? "total" : "self";
    for (size_t i = 0, count = answer->count; i < count; i++) {
        const char *row = answer->at[i].row;
        if (!strstr(answer->at[i].field, "_total") || find(answer, row, "delta"))
            continue;
        double before = model_figure(answer, row, TEXT("baseline_%s", measure));
        double delta = model_figure(answer, row, TEXT("new_%s", measure)) * factor - before;
        add(answer, row, "delta", delta);
        add(answer, row, "relative", fabs(before) > 1e-9 ? delta / fabs(before) : NAN);
        add(answer, row, "delta_points",
            model_figure(answer, row, "new_percent") -
                model_figure(answer, row, "baseline_percent"));
    }
}

struct model_answer model_answer(const struct model_query *query, const struct model_set *sets,
                                 double factor)
{
    struct model_answer answer = {0};
    for (size_t side = 0; side < query->sides; side++) {
        const struct model_set *set = &sets[side];
        struct tally tally = {query, set, &answer};
        struct pdb_strs seen = {0};
        if (query->sides == 2)
            tally.side = side ? "new" : "baseline";
        for (size_t i = 0; i < set->profiles.count; i++)
            tally_profile(&tally, &seen, set->profiles.at[i]);
        for (size_t i = 0; i < set->picks.count; i++)
            if (!set->picks.at[i].dropped)
                tally_pick(&tally, &seen, &set->picks.at[i]);
    }
    if (query->sides == 2)
        add_differences(query, &answer, factor);
    for (size_t i = 0; i < answer.count; i++)
        if (same(answer.at[i].field, "delta_points") && !(sets[0].total > 0 && sets[1].total > 0))
            answer.at[i].value = NAN;
    return answer;
}

/* What a side is divided by, under a `per` scale. */
static double basis_of(const char *scale, const struct model_set *set)
{
    double sum = 0;
    for (size_t i = 0; i < set->profiles.count; i++) {
        const struct model_profile *profile = set->profiles.at[i];
        if (same(scale, "per second"))
            sum += (double)profile->duration;
        else if (same(scale, "per requests"))
            sum += strtod(model_label(&profile->labels, "requests"), NULL);
        else
            sum += 1;
    }
    return sum / set->divisor;
}

double model_factor(const struct model_query *query, const struct model_set *sets)
{
    const char *scale = query->scale;
    if (same(scale, "absolute") || (same(scale, "auto") && sets[0].gauge))
        return 1;
    if (same(scale, "auto"))
        return NAN;
    if (same(scale, "share"))
        return sets[0].total > 0 && sets[1].total > 0 ? sets[0].total / sets[1].total : NAN;
    if (strncmp(scale, "per ", 4) == 0)
        return basis_of(scale, &sets[0]) / basis_of(scale, &sets[1]);
    return strtod(scale, NULL);
}
