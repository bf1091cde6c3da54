/* The `mix` check: whether the work is split alike over the values of each sample label. */
#include "query/stats/checks/checks.h"

#include <math.h>

#include "grammar/print.h"
#include "query/stats/math/constants.h"
#include "query/stats/replicates/lore.h"

/* From the least telling to the most. */
enum grade { NO_SPLIT, STEADY, UNTESTED, SUSPECT, UNSURE, MOVED };

struct split {
    struct pdb_str label;
    enum grade grade;
    double moved;        /* the share of all work that would have to change value */
    const char *figures; /* "By endpoint, thumbnail was 14% of the work and is now 54%" */
};

/* Of the value that gained most. The columns' costs are on one scale. */
static const char *figures_of(struct pdb_arena *arena, const struct pdb_strata *strata,
                              const struct pdb_estimate *values, double labelled)
{
    size_t most = 0;
    for (size_t v = 1; v + 1 < strata->values.count; v++)
        most = values[v].delta > values[most].delta ? v : most;
    struct pdb_str value = pdb_str_copy(arena, strata->values.at[most + 1]);
    for (char *c = (char *)value.ptr; (c = strchr(c, PDB_VALUE_SEPARATOR));)
        *c = ',';
    return pdb_format(arena, "By %.*s, %s was %s of the work and is now %s", PDB_FMT(strata->label),
                      value.ptr, pdb_ratio_text(arena, values[most].cost[PDB_BASELINE] / labelled),
                      pdb_ratio_text(arena, values[most].cost[PDB_NEW] / labelled))
        .ptr;
}

/* `surest` is the value that moved most surely, and `p` allows for the others. */
static enum grade grade_of(const struct pdb_survey *survey, double moved,
                           const struct pdb_estimate *surest, double p, double labelled)
{
    bool large = moved > PDB_MIX_LIMIT, sure = p < PDB_BEYOND_NOISE / survey->terms.caution;
    if (!survey->bins.replicates->measured || isnan(p))
        return large && sure ? UNSURE : UNTESTED;
    if (p >= PDB_SUSPECT_P)
        return STEADY;
    double error = 2 * hypot(surest->error[0] * sqrt(surest->size[0]),
                             surest->error[1] * sqrt(surest->size[1]));
    return !large ? SUSPECT : sure && moved - error / labelled / 2 > PDB_MIX_LIMIT ? MOVED : UNSURE;
}

/* `work` is by bin. Samples without the label, such as a collector's, are no part of the split. */
static struct split measure(struct pdb_arena *arena, const struct pdb_survey *survey,
                            const struct pdb_strata *strata, const struct pdb_bins *bins,
                            const double *work)
{
    struct pdb_bins plain = pdb_plain_bins(arena, bins->replicates, NULL);
    size_t values = strata->values.count - 1, present = 0;
    struct pdb_matrix matrix = {PDB_ARRAY(arena, double, plain.count *values), values};
    double labelled[PDB_SIDES] = {0}, unlabelled[PDB_SIDES] = {0}, shared = 0;
    for (const struct pdb_bin *bin = bins->at; bin < bins->at + bins->count; bin++, work++) {
        size_t row = pdb_bin_of_replicate(bins->replicates, bin->side, bin->replicate);
        (bin->stratum ? labelled : unlabelled)[bin->side] += *work;
        if (bin->stratum)
            matrix.costs[row * values + bin->stratum - 1] += *work;
    }
    struct split split = {strata->label};
    if (!(labelled[PDB_BASELINE] > 0 && labelled[PDB_NEW] > 0))
        return split;
    const double *totals = pdb_row_sums(arena, &plain, matrix, NULL);
    struct pdb_ruler shares = pdb_ruler_by_cost(arena, &plain, totals, totals);
    const struct pdb_estimate *tests = pdb_test_columns(arena, &shares, matrix), *surest = tests;
    for (const struct pdb_estimate *test = tests; test < tests + values; test++) {
        present += test->size[0] + test->size[1] > 0;
        shared += test->size[0] > 0 && test->size[1] > 0 ? fmax(test->size[0], test->size[1]) : 0;
        split.moved += fabs(test->delta) / labelled[PDB_BASELINE] / 2;
        surest = test->p < surest->p ? test : surest;
    }
    /* Two builds with different names share only the shell that started them. */
    if (present < 2 ||
        shared <= (pdb_is_thread_label(strata->label) ? PDB_MIX_LIMIT * labelled[0] : 0))
        return split;
    split.moved /= 1 + fabs(fmin(unlabelled[0] / labelled[0], unlabelled[1] / labelled[1]));
    split.figures = figures_of(arena, strata, tests, labelled[PDB_BASELINE]);
    /* The tests of two values are one test. */
    split.grade = grade_of(survey, split.moved, surest,
                           surest->p * (present > 2 ? (double)present : 1), labelled[PDB_BASELINE]);
    return split;
}

/* Each value's work is told by its own unchanged code, so a slower function is not taken for more
 * requests. What `within` has already evened out is no move. */
static enum pdb_status examine(struct pdb_arena *arena, const struct pdb_survey *survey,
                               const struct pdb_findings *whole, const struct pdb_strata *strata,
                               const struct pdb_strata *within, struct split *out,
                               struct pdb_error *err)
{
    struct pdb_arena *scratch = pdb_arena_child(arena);
    const struct pdb_ruler *yardstick = &survey->rulers.yardstick;
    struct pdb_bins bins =
        pdb_bins_of(scratch, whole->units.dataset, survey->bins.replicates, strata, within);
    struct pdb_matrix matrix;
    PDB_TRY(pdb_tally_units(scratch, whole, &bins, survey->terms.stop, &matrix, err));
    for (size_t i = 0; survey->bins.strata > 1 && i < bins.count * matrix.columns; i++) {
        const struct pdb_bin *bin = &bins.at[i / matrix.columns];
        matrix.costs[i] *=
            yardstick->weights[bin->outer][bin->side] / (bin->side ? yardstick->factor : 1);
    }
    struct pdb_rulers rulers =
        pdb_rulers_of(scratch, &bins, matrix, survey->terms.scaling, survey->terms.work_known);
    *out = measure(scratch, survey, strata, &bins, rulers.work);
    /* The figures are of costs as they are, which `sum by` confirms. */
    const char *figures = measure(scratch, survey, strata, &bins, rulers.share.exposure).figures;
    out->figures = pdb_str_copy(arena, pdb_str_of(figures)).ptr;
    pdb_arena_free(scratch);
    return PDB_OK;
}

static struct pdb_strs matchers_on(struct pdb_arena *arena, const struct pdb_selector *selector,
                                   struct pdb_str label)
{
    struct pdb_strs texts = {0};
    for (size_t i = 0; selector && i < selector->matchers.count; i++)
        if (pdb_str_equal(selector->matchers.at[i].label, label))
            PDB_PUSH(arena, texts, pdb_matcher_text(arena, &selector->matchers.at[i]));
    pdb_strs_sort_unique(&texts);
    return texts;
}

static bool describes_work(struct pdb_arena *arena, const struct pdb_side_sums *sides,
                           const struct pdb_type *type, const struct pdb_strata *strata)
{
    /* A heap profile's `bytes` is the size of the object, which the code decides. */
    bool object_size = pdb_str_is(strata->label, "bytes") && pdb_str_is(type->family, "memory");
    if (strata->on_profiles || strata->values.count < 3 ||
        strata->values.count - 1 > PDB_FEW_VALUES || object_size ||
        pdb_is_instance_label(strata->label))
        return false;
    struct pdb_strs a = matchers_on(arena, sides[PDB_BASELINE].selector, strata->label);
    struct pdb_strs b = matchers_on(arena, sides[PDB_NEW].selector, strata->label);
    return pdb_strs_equal(&a, &b);
}

static struct pdb_check report(struct pdb_arena *arena, const struct split *split, bool equal_work)
{
    struct pdb_str label = split->label;
    if (split->grade == NO_SPLIT)
        return pdb_check_of(arena, PDB_CHECK_UNKNOWN,
                            "No sample label, such as an endpoint, splits the work on both sides.");
    if (split->grade == STEADY || split->grade == SUSPECT)
        return pdb_check_of(arena, PDB_CHECK_OK,
                            "The split of work by %.*s moved by %.1f points, which is %s.",
                            PDB_FMT(label), 100 * split->moved,
                            split->grade == STEADY ? "within noise" : "under the limit of 5");
    if (split->grade == UNTESTED)
        return pdb_check_of(arena, PDB_CHECK_UNKNOWN,
                            "%s, but there are too few profiles to tell that from noise.",
                            split->figures);
    if (equal_work)
        return pdb_check_of(arena, PDB_CHECK_WAIVED,
                            "%s. The work is known to be equal, so the code did that.",
                            split->figures);
    struct pdb_check check =
        split->grade == UNSURE
            ? pdb_check_of(arena, PDB_CHECK_WARN,
                           "%s: these sides may have served different requests.", split->figures)
            : pdb_check_of(
                  arena, PDB_CHECK_FAIL,
                  "%s: these sides served different requests. (One %.*s that got slower all "
                  "through would look the same; if the requests were equal, give both "
                  "sides the same label `workload.hash`.)",
                  split->figures, PDB_FMT(label));
    check.stage = pdb_format(arena, "within %s", pdb_label_text(arena, label).ptr);
    check.fix = pdb_format(arena, "Recapture, or compare inside each %.*s with `| %s`.",
                           PDB_FMT(label), check.stage.ptr);
    return check;
}

static struct pdb_check report_within(struct pdb_arena *arena, const struct pdb_survey *survey,
                                      const struct pdb_strata *within)
{
    const double *covered = survey->rulers.covered;
    if (within->values.count == 1)
        return pdb_check_of(arena, PDB_CHECK_WARN,
                            "No profile or sample has the label %.*s, so `within` did nothing.",
                            PDB_FMT(within->label));
    struct pdb_buf text = {.arena = arena};
    struct split split =
        measure(arena, survey, within, &survey->bins, survey->rulers.share.exposure);
    if (split.grade != NO_SPLIT)
        pdb_buf_printf(&text, "%s. ", split.figures);
    pdb_buf_printf(&text, "The sides were compared inside each %.*s, at the baseline's mix.",
                   PDB_FMT(within->label));
    if (fmin(covered[PDB_BASELINE], covered[PDB_NEW]) < 1)
        pdb_buf_printf(
            &text,
            " Values on one side only were left out: %s of the baseline and %s of the new side.",
            pdb_ratio_text(arena, 1 - covered[PDB_BASELINE]),
            pdb_ratio_text(arena, 1 - covered[PDB_NEW]));
    return (struct pdb_check){.status = PDB_CHECK_WAIVED, pdb_buf_view(&text)};
}

enum pdb_status pdb_check_mix(struct pdb_arena *arena, const struct pdb_survey *survey,
                              const struct pdb_findings *whole, const struct pdb_strata *within,
                              const struct pdb_type *type, bool equal_work, struct pdb_mix *out,
                              struct pdb_error *err)
{
    const struct pdb_dataset *dataset = whole->units.dataset;
    const struct pdb_replicates *replicates = survey->bins.replicates;
    struct split worst = {0}, split;
    for (size_t i = 0; i < dataset->labels.count; i++) {
        struct pdb_strata strata = pdb_strata_of(arena, dataset, replicates, dataset->labels.at[i]);
        if (pdb_str_equal(strata.label, within->label) ||
            !describes_work(arena, replicates->sides, type, &strata))
            continue;
        PDB_TRY(examine(arena, survey, whole, &strata, within, &split, err));
        /* Of labels that tell the same story, the first by name. */
        if (split.grade > worst.grade || (split.grade == worst.grade && split.moved > worst.moved))
            worst = split;
    }
    *out = (struct pdb_mix){within->label.len && worst.grade < UNSURE
                                ? report_within(arena, survey, within)
                                : report(arena, &worst, equal_work),
                            worst.figures};
    if (!replicates->measured || (worst.grade != SUSPECT && worst.grade != UNSURE))
        return PDB_OK;
    out->suspect = worst.label;
    out->reweighted =
        pdb_check_of(arena, PDB_CHECK_WARN,
                     "%s. That is too little to fail, but enough to sway the verdict, so the sides "
                     "were compared "
                     "inside each %.*s. One that got slower all through would look the same.",
                     worst.figures, PDB_FMT(worst.label));
    out->reweighted.fix = PDB_STR("Recapture with equal requests. If they were equal, `| scale per "
                                  "profile` counts this as a change.");
    return PDB_OK;
}
