/* The `mix` check: whether the work is split alike over the values of each sample label. */
#include "query/stats/judgement.h"

#include <math.h>

#include "db/base/units.h"
#include "grammar/print.h"
#include "query/stats/threads.h"

/* The split must move by this share of the work for the check to fail. */
#define MIX_LIMIT 0.05
/* Below this p value a move is worth guarding against, though it may be noise. */
#define SUSPECT_P 0.05

struct split {
    struct pdb_strata strata;
    struct pdb_reference reference;
    double *shares[PDB_SIDES]; /* by value, of the labelled work */
    double moved;              /* the share of all work that would have to change value */
    double p;                  /* allowing for the number of values; NaN if noise is unknown */
    double error;              /* of the share that moved most surely */
    double least_unchanged;    /* the smallest part of a value that its reference covers */
    bool comparable;           /* it has two values or more, and one on both sides */
};

static double weight_of(const struct pdb_judgement *judgement, const struct pdb_weights *weights,
                        size_t slice)
{
    if (!weights)
        return 1;
    return weights->by_stratum[weights->strata.of_slice[slice]]
               .weight[judgement->whole->slices.at[slice].side] /
           (judgement->whole->slices.at[slice].side == PDB_NEW ? weights->factor : 1);
}

/* By replicate and value: the work done, as if no code had changed. That is the cost of the value's
 * unchanged code, scaled up to what the whole value cost on the baseline. */
static double *work_done(struct pdb_arena *arena, const struct pdb_judgement *judgement,
                         const struct pdb_weights *weights, struct split *split)
{
    const struct pdb_dataset *dataset = judgement->whole;
    size_t values = split->strata.values.count;
    double *total = PDB_ARRAY(arena, double, values), *unchanged = PDB_ARRAY(arena, double, values);
    for (size_t i = 0; i < dataset->slices.count && dataset->slices.at[i].side == PDB_BASELINE;
         i++) {
        total[split->strata.of_slice[i]] += (double)split->reference.total[i];
        unchanged[split->strata.of_slice[i]] += (double)split->reference.unchanged[i];
    }
    split->least_unchanged = 1;
    for (size_t v = 1; v < values; v++)
        split->least_unchanged =
            fmin(split->least_unchanged, total[v] > 0 ? unchanged[v] / total[v] : 0);

    double *work = PDB_ARRAY(arena, double, judgement->replication.count *values);
    for (size_t i = 0; i < dataset->slices.count; i++) {
        const struct pdb_slice *slice = &dataset->slices.at[i];
        size_t v = split->strata.of_slice[i];
        size_t replicate =
            pdb_replicate_index(&judgement->replication, slice->side, slice->replicate);
        work[replicate * values + v] += (double)split->reference.unchanged[i] *
                                        (unchanged[v] > 0 ? total[v] / unchanged[v] : 1) *
                                        weight_of(judgement, weights, i);
    }
    return work;
}

/* Samples without the label, such as a collector's, are no part of the split. */
static void measure(const struct pdb_judgement *judgement, const struct pdb_weights *weights,
                    struct split *split)
{
    struct pdb_arena *arena = judgement->arena, *scratch = pdb_arena_child(arena);
    const struct pdb_replication *replication = &judgement->replication;
    size_t values = split->strata.values.count, present = 0;
    double shared = 0;
    double *work = work_done(scratch, judgement, weights, split);
    double *exposure = PDB_ARRAY(scratch, double, replication->count);
    double labelled[PDB_SIDES] = {0}, unlabelled[PDB_SIDES] = {0};
    for (size_t s = 0; s < PDB_SIDES; s++)
        split->shares[s] = PDB_ARRAY(arena, double, values);
    for (size_t r = 0; r < replication->count; r++) {
        size_t s = r >= replication->sides[PDB_BASELINE].replicates;
        unlabelled[s] += fabs(work[r * values]);
        work[r * values] = 0;
        for (size_t v = 1; v < values; v++) {
            exposure[r] += work[r * values + v];
            split->shares[s][v] += work[r * values + v];
        }
        labelled[s] += exposure[r];
    }
    split->moved = 0;
    for (size_t v = 1; v < values && labelled[PDB_BASELINE] > 0 && labelled[PDB_NEW] > 0; v++) {
        double baseline = split->shares[PDB_BASELINE][v] /= labelled[PDB_BASELINE];
        double new = split->shares[PDB_NEW][v] /= labelled[PDB_NEW];
        present += baseline != 0 || new != 0;
        shared += baseline != 0 && new != 0 ? fmax(fabs(baseline), fabs(new)) : 0;
        split->moved += fabs(new - baseline) / 2;
    }
    /* Two builds with different names share only the shell that started them. */
    double least_shared = pdb_is_thread_label(split->strata.label) ? MIX_LIMIT : 0;
    split->comparable = present >= 2 && shared > least_shared;
    split->p = NAN;
    if (split->comparable) {
        split->moved /= 1 + fmin(unlabelled[PDB_BASELINE] / labelled[PDB_BASELINE],
                                 unlabelled[PDB_NEW] / labelled[PDB_NEW]);
        const struct pdb_estimate *tests =
            pdb_compare_shares(scratch, replication, work, values, exposure, NULL);
        /* The tests of two values are one test. */
        for (size_t v = 1; v < values; v++) {
            double p = tests[v].p * (present > 2 ? (double)present : 1);
            if (p >= split->p)
                continue;
            split->p = p;
            split->error = sqrt(tests[v].variance) / labelled[PDB_BASELINE];
        }
    }
    pdb_arena_free(scratch);
}

/* Searching inside every value is the slow part. It is spared where no reading shows a move, or
 * where the search over all values has already explained a small one. */
static enum pdb_status examine(struct pdb_judgement *judgement, const struct pdb_weights *weights,
                               struct split *split, struct pdb_error *err)
{
    struct split raw = *split;
    raw.reference = (struct pdb_reference){weights->reference.total, weights->reference.total};
    measure(judgement, weights, &raw);
    split->reference = weights->reference;
    measure(judgement, weights, split);
    bool steady = !(split->p < SUSPECT_P) && split->moved < MIX_LIMIT && raw.moved < MIX_LIMIT;
    if (!raw.comparable || (steady && !(raw.p < SUSPECT_P))) {
        *split = raw;
    } else if (!steady || split->least_unchanged < 0.6) {
        PDB_TRY(pdb_find_references(judgement->arena, &judgement->request, &split->strata,
                                    &split->reference, err));
        measure(judgement, weights, split);
    }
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

static bool describes_work(struct pdb_judgement *judgement, const struct pdb_strata *strata)
{
    /* A heap profile's `bytes` is the size of the object, which the code decides. */
    bool object_size = pdb_str_is(strata->label, "bytes") &&
                       pdb_str_is(judgement->comparison.type->family, "memory");
    if (strata->on_profiles || strata->values.count - 1 > PDB_FEW_VALUES || object_size ||
        pdb_is_instance_label(strata->label))
        return false;
    const struct pdb_side *sides = judgement->comparison.sides;
    struct pdb_strs a = matchers_on(judgement->arena, sides[PDB_BASELINE].selector, strata->label);
    struct pdb_strs b = matchers_on(judgement->arena, sides[PDB_NEW].selector, strata->label);
    return pdb_strs_equal(&a, &b);
}

/* "thumbnail was 14% of the work and is now 54%", of the value that gained most. */
static struct pdb_str figures_of(struct pdb_arena *arena, const struct split *split)
{
    const double *baseline = split->shares[PDB_BASELINE], *new = split->shares[PDB_NEW];
    size_t most = 1;
    for (size_t v = 2; v < split->strata.values.count; v++)
        if (new[v] - baseline[v] > new[most] - baseline[most])
            most = v;
    struct pdb_str value = pdb_str_copy(arena, split->strata.values.at[most]);
    for (char *c = (char *)value.ptr; (c = strchr(c, PDB_VALUE_SEPARATOR));)
        *c = ',';
    return pdb_format(arena, "By %.*s, %s was %s of the work and is now %s",
                      PDB_FMT(split->strata.label), value.ptr,
                      pdb_ratio_text(arena, baseline[most]), pdb_ratio_text(arena, new[most]));
}

static void suggest_within(struct pdb_judgement *judgement, struct pdb_str label)
{
    struct pdb_arena *arena = judgement->arena;
    struct pdb_check *check = &judgement->checks[PDB_MIX];
    check->stage = pdb_format(arena, "within %s", pdb_label_text(arena, label).ptr);
    check->fix = pdb_format(arena, "Recapture, or compare inside each %.*s with `| %s`.",
                            PDB_FMT(label), check->stage.ptr);
}

void pdb_report_reweighting(struct pdb_judgement *judgement, const struct pdb_suspect *suspect)
{
    struct pdb_str label = suspect->strata.label;
    pdb_say(judgement, PDB_MIX, PDB_CHECK_WARN,
            "%s. That is too little to fail, but enough to sway the verdict, so the sides were "
            "compared inside each %.*s. One that got slower all through would look the same.",
            suspect->figures.ptr, PDB_FMT(label));
    judgement->checks[PDB_MIX].fix = PDB_STR(
        "Recapture with equal requests. If they were equal, `| scale per profile` counts this as "
        "a change.");
}

/* From the least telling to the most. */
enum grade { NO_SPLIT, STEADY, UNTESTED, SUSPECT, UNSURE, MOVED };

static enum grade grade_of(const struct pdb_judgement *judgement, const struct split *split)
{
    bool large = split->moved > MIX_LIMIT;
    if (!split->comparable)
        return NO_SPLIT;
    if (!judgement->replication.measured || isnan(split->p))
        return large && split->p < PDB_BEYOND_NOISE ? UNSURE : UNTESTED;
    if (split->p >= SUSPECT_P)
        return STEADY;
    bool sure = split->p < PDB_BEYOND_NOISE && split->moved - split->error / 2 > MIX_LIMIT;
    return !large ? SUSPECT : sure ? MOVED : UNSURE;
}

static void report(struct pdb_judgement *judgement, const struct split *split, enum grade grade)
{
    struct pdb_str label = split->strata.label;
    if (grade == NO_SPLIT) {
        pdb_say(judgement, PDB_MIX, PDB_CHECK_UNKNOWN,
                "No sample label, such as an endpoint, splits the work on both sides.");
        return;
    }
    const char *figures = figures_of(judgement->arena, split).ptr;
    if (grade == STEADY || grade == SUSPECT) {
        pdb_say(judgement, PDB_MIX, PDB_CHECK_OK,
                "The split of work by %.*s moved by %.1f points, which is %s.", PDB_FMT(label),
                100 * split->moved, grade == STEADY ? "within noise" : "under the limit of 5");
    } else if (grade == UNTESTED) {
        pdb_say(judgement, PDB_MIX, PDB_CHECK_UNKNOWN,
                "%s, but there are too few profiles to tell that from noise.", figures);
    } else if (judgement->equal_work) {
        pdb_say(judgement, PDB_MIX, PDB_CHECK_WAIVED,
                "%s. The work is known to be equal, so the code did that.", figures);
    } else if (grade == UNSURE) {
        pdb_say(judgement, PDB_MIX, PDB_CHECK_WARN,
                "%s: these sides may have served different requests.", figures);
        suggest_within(judgement, label);
    } else {
        pdb_say(judgement, PDB_MIX, PDB_CHECK_FAIL,
                "%s: these sides served different requests. (One %.*s that got slower all through "
                "would look the same; if the requests were equal, give both sides the same label "
                "`workload.hash`.)",
                figures, PDB_FMT(label));
        suggest_within(judgement, label);
    }
}

/* Says what `within` did, unless another label has more to say. */
static void report_within(struct pdb_judgement *judgement, const struct pdb_weights *weights,
                          enum grade others)
{
    struct pdb_arena *arena = judgement->arena;
    struct pdb_str label = weights->strata.label;
    if (weights->strata.values.count == 1) {
        if (others < UNSURE)
            pdb_say(judgement, PDB_MIX, PDB_CHECK_WARN,
                    "No profile or sample has the label %.*s, so `within` did nothing.",
                    PDB_FMT(label));
        return;
    }
    if (others >= UNSURE)
        return;
    struct pdb_buf text = {.arena = arena};
    struct split split = {weights->strata, weights->reference};
    measure(judgement, NULL, &split);
    if (split.comparable)
        pdb_buf_printf(&text, "%s. ", figures_of(arena, &split).ptr);
    pdb_buf_printf(&text, "The sides were compared inside each %.*s, at the baseline's mix.",
                   PDB_FMT(label));
    if (fmin(weights->covered[PDB_BASELINE], weights->covered[PDB_NEW]) < 1)
        pdb_buf_printf(&text,
                       " Values on one side only were left out: %s of the baseline and %s of the "
                       "new side.",
                       pdb_ratio_text(arena, 1 - weights->covered[PDB_BASELINE]),
                       pdb_ratio_text(arena, 1 - weights->covered[PDB_NEW]));
    pdb_say(judgement, PDB_MIX, PDB_CHECK_WAIVED, "%s", text.ptr);
}

enum pdb_status pdb_check_mix(struct pdb_judgement *judgement, const struct pdb_weights *weights,
                              struct pdb_suspect *suspect, struct pdb_error *err)
{
    const struct pdb_dataset *dataset = judgement->whole;
    struct split worst = {0};
    enum grade worst_grade = NO_SPLIT;
    for (size_t i = 0; i < dataset->labels.count; i++) {
        struct pdb_str label = dataset->labels.at[i];
        struct split split = {
            pdb_strata_of(judgement->arena, dataset, judgement->comparison.sides, label)};
        if (pdb_str_equal(label, weights->strata.label) ||
            !describes_work(judgement, &split.strata))
            continue;
        PDB_TRY(examine(judgement, weights, &split, err));
        enum grade grade = grade_of(judgement, &split);
        /* Of labels that tell the same story, the first by name. */
        int order = grade != worst_grade ? PDB_ORDER(grade, worst_grade)
                                         : PDB_ORDER(split.moved, worst.moved);
        if (order > 0 || (order == 0 && pdb_str_compare(label, worst.strata.label) < 0)) {
            worst = split;
            worst_grade = grade;
        }
    }
    report(judgement, &worst, worst_grade);
    if (weights->strata.label.len)
        report_within(judgement, weights, worst_grade);
    *suspect = (struct pdb_suspect){0};
    if (judgement->replication.measured && (worst_grade == SUSPECT || worst_grade == UNSURE))
        *suspect = (struct pdb_suspect){worst.strata, figures_of(judgement->arena, &worst)};
    return PDB_OK;
}
