/* The verdict, and the sentence that says it. */
#include "query/stats/judgement.h"

#include <math.h>

#include "db/base/units.h"
#include "query/signs.h"
#include "query/stats/overlap.h"

enum { NAMED = 3 };
/* `within` must leave at least this much of each side to speak for it. */
#define LEAST_COVERED 0.5
/* A function with a q value below this is named, though it was not found to have changed. */
#define BORDERLINE_Q 0.1
/* A comparison that is sure to show only changes of this percentage is called weak. */
#define WEAK_PERCENT 25

static const char *of_baseline(const struct pdb_judgement *judgement, double delta)
{
    double whole = judgement->outcome->trial.whole;
    return pdb_ratio_text(judgement->arena, whole > 0 ? delta / whole : 0);
}

static struct pdb_str name_of(const struct pdb_judgement *judgement, uint32_t function)
{
    return judgement->staged->tree.frames[function].name;
}

static void put_finding(struct pdb_buf *text, const struct pdb_judgement *judgement,
                        const struct pdb_finding *finding)
{
    const struct pdb_cost *cost = &judgement->outcome->findings.costs[finding->function];
    double own = pdb_delta(&judgement->outcome->trial.weighed, cost->self);
    bool alone = finding->spread || fabs(own - finding->delta) <= 0.1 * fabs(finding->delta);
    const char *verb = finding->delta > 0 ? "grew by" : "shrank by";
    if (alone && (!cost->total[PDB_BASELINE] || !cost->total[PDB_NEW]))
        verb = finding->delta > 0 ? "is new and adds" : "is gone and saves";
    const char *company = finding->spread ? ", with its callees," : ", with related functions,";
    pdb_buf_printf(text, "%.*s%s %s %s", PDB_FMT(name_of(judgement, finding->function)),
                   alone && !finding->spread ? "" : company, verb,
                   of_baseline(judgement, finding->delta));
}

/* The sentence starts with the largest change that bears its verdict out. */
static size_t leading_finding(const struct pdb_outcome *outcome)
{
    for (size_t i = 0; outcome->verdict != PDB_VERDICT_MIXED && i < outcome->findings.real.count;
         i++)
        if (outcome->findings.real.at[i].delta * outcome->net > 0)
            return i;
    return 0;
}

/* "a grew by 7.4% of the baseline, b shrank by 1.0% and 2 more changed" */
static void put_findings(struct pdb_buf *text, const struct pdb_judgement *judgement)
{
    const struct pdb_findings *findings = &judgement->outcome->findings;
    size_t count = findings->real.count, named = PDB_MIN(count, NAMED);
    size_t lead = leading_finding(judgement->outcome);
    for (size_t i = 0; i < named; i++) {
        pdb_buf_text(text, i == 0 ? "" : i + 1 == count ? " and " : ", ");
        put_finding(text, judgement, &findings->real.at[i == 0 ? lead : i - (i <= lead)]);
        pdb_buf_text(text, i == 0 ? " of the baseline total" : "");
    }
    if (count > named)
        pdb_buf_printf(text, " and %zu more changed", count - named);
}

static void put_change(struct pdb_buf *text, const struct pdb_judgement *judgement)
{
    const struct pdb_outcome *outcome = judgement->outcome;
    size_t count = outcome->findings.real.count;
    double named = 0;
    for (size_t i = 0; i < count; i++)
        named += outcome->findings.real.at[i].delta;
    if (outcome->uniform != 0 && !(named / outcome->uniform > 0.5)) {
        pdb_buf_printf(
            text, "the cost %s by %s of the baseline total, %s",
            outcome->uniform > 0 ? "rose" : "fell", of_baseline(judgement, outcome->uniform),
            count ? "much of it spread over many functions; " : "and no function stands out");
        put_findings(text, judgement);
    } else {
        put_findings(text, judgement);
        if (outcome->verdict == PDB_VERDICT_MIXED)
            pdb_buf_text(text, ", and these cancel");
        else if (count > 1)
            pdb_buf_printf(text, "; in all, %s %s", of_baseline(judgement, outcome->net),
                           outcome->net > 0 ? "more" : "less");
    }
    pdb_buf_char(text, '.');
}

static void put_moves(struct pdb_buf *text, const struct pdb_judgement *judgement)
{
    const struct pdb_findings *findings = &judgement->outcome->findings;
    const struct pdb_trial *trial = &judgement->outcome->trial;
    uint32_t largest = PDB_NONE;
    size_t count = 0;
    double most = 0;
    for (uint32_t function = 0; function < trial->weighed.tree->functions; function++) {
        double size = pdb_size(&trial->weighed, findings->costs[function].self);
        if (!(findings->cancelled[function] || findings->relinked[function]) ||
            !pdb_reaches_floor(trial, size))
            continue;
        if (count++ == 0 || size > most ||
            (size == most && pdb_function_compare(trial->weighed.tree, function, largest) < 0)) {
            largest = function;
            most = size;
        }
    }
    if (count == 0)
        return;
    pdb_buf_printf(text, " The cost of %.*s", PDB_FMT(name_of(judgement, largest)));
    if (count > 1)
        pdb_buf_printf(text, " and %s", pdb_plural(text->arena, count - 1, "other function").ptr);
    pdb_buf_text(text, " only moved.");
}

static void put_borderline(struct pdb_buf *text, const struct pdb_judgement *judgement)
{
    const struct pdb_outcome *outcome = judgement->outcome;
    const struct pdb_tree *tree = outcome->trial.weighed.tree;
    uint32_t largest = PDB_NONE;
    double most = 0;
    for (uint32_t function = 0; function < tree->functions; function++) {
        const struct pdb_estimate *estimate = pdb_estimate_of(&outcome->findings.tests, function);
        if (!estimate || !(estimate->q < BORDERLINE_Q) || outcome->findings.cancelled[function] ||
            !pdb_reaches_floor(&outcome->trial, estimate->delta) ||
            fabs(estimate->delta) < fabs(most))
            continue;
        if (fabs(estimate->delta) > fabs(most) ||
            pdb_function_compare(tree, function, largest) < 0) {
            largest = function;
            most = estimate->delta;
        }
    }
    if (largest != PDB_NONE)
        pdb_buf_printf(text, " But %.*s may have %s by %s: more runs would settle it.",
                       PDB_FMT(name_of(judgement, largest)), most > 0 ? "grown" : "shrunk",
                       of_baseline(judgement, most));
}

/* They belong to no function, so no test has looked at them. */
static void put_empty_stacks(struct pdb_buf *text, const struct pdb_judgement *judgement)
{
    const struct pdb_trial *trial = &judgement->outcome->trial;
    const int64_t sums[] = {trial->weighed.self[PDB_BASELINE][0], trial->weighed.self[PDB_NEW][0]};
    double delta = pdb_delta(&trial->weighed, sums);
    if (100 * fabs(delta) > judgement->trust->detectable_percent * trial->whole)
        pdb_buf_printf(text, " But the cost with no stack, which is not tested, %s by %s.",
                       delta > 0 ? "rose" : "fell", of_baseline(judgement, delta));
}

/* Whether a change that is spread evenly over everything is a real one. */
static bool totals_count(const struct pdb_judgement *judgement)
{
    return judgement->equal_work || !judgement->scaling.by_cost;
}

static void put_unchanged(struct pdb_buf *text, const struct pdb_judgement *judgement)
{
    double detectable = judgement->trust->detectable_percent;
    const struct pdb_settings *settings = judgement->comparison.settings;
    pdb_buf_text(text, "no function changed beyond noise");
    if (settings->has_floor && settings->floor_percent > PDB_DEFAULT_FLOOR_PERCENT)
        pdb_buf_printf(text, " and by the floor of %g%%", settings->floor_percent);
    pdb_buf_printf(text,
                   "%s change of %s of the baseline total in any one would have been detected.",
                   detectable < WEAK_PERCENT ? ". A" : ", but this is weak evidence. Only a",
                   pdb_ratio_text(text->arena, detectable / 100));
    put_borderline(text, judgement);
    put_empty_stacks(text, judgement);
    put_moves(text, judgement);
    const struct pdb_rate_change *overall = &judgement->overall;
    if (totals_count(judgement) && judgement->staged == judgement->whole && overall->p < 0.05 &&
        overall->p >= PDB_BEYOND_NOISE)
        pdb_buf_text(text, " The overall change is borderline: more runs would settle it.");
}

/* Whether the verdict rests only on functions that just passed the test. */
static bool is_narrow(const struct pdb_outcome *outcome)
{
    for (size_t i = 0; i < outcome->findings.real.count; i++) {
        const struct pdb_finding *finding = &outcome->findings.real.at[i];
        const struct pdb_estimate *estimate =
            pdb_estimate_of(&outcome->findings.tests, finding->function);
        if (finding->spread || (estimate && estimate->q < PDB_BEYOND_NOISE))
            return false;
    }
    return outcome->uniform == 0;
}

/* What speaks against a change that was found. The sentence is often all that is read. */
static void put_doubts(struct pdb_buf *text, const struct pdb_judgement *judgement)
{
    const struct pdb_rate_change *overall = &judgement->overall;
    if (is_narrow(judgement->outcome))
        pdb_buf_text(text, " That is only just beyond noise: more runs would confirm it.");
    if (pdb_too_few_instances(&judgement->replication))
        pdb_buf_text(text, " The sides ran on different instances, too few to tell code from "
                           "machine.");
    if (judgement->equal_work && judgement->staged == judgement->whole && overall->p < 0.05 &&
        judgement->outcome->verdict != PDB_VERDICT_MIXED &&
        overall->relative * judgement->outcome->net < 0)
        pdb_buf_printf(text, " But the total may have %s by %s: more runs would settle it.",
                       overall->relative > 0 ? "risen" : "fallen",
                       pdb_ratio_text(text->arena, overall->relative));
}

static bool put_too_few(struct pdb_buf *text, const struct pdb_judgement *judgement)
{
    const struct pdb_replication *replication = &judgement->replication;
    if (replication->measured)
        return false;
    bool copies = replication->distinct[PDB_BASELINE] < replication->sides[PDB_BASELINE].count ||
                  replication->distinct[PDB_NEW] < replication->sides[PDB_NEW].count;
    pdb_buf_printf(text,
                   "with %s against %zu, the noise between runs is unknown, so the table %s. "
                   "Record at least %d on each side; 5 or more is better.",
                   pdb_plural(text->arena, replication->distinct[PDB_BASELINE],
                              copies ? "distinct profile" : "profile")
                       .ptr,
                   replication->distinct[PDB_NEW],
                   replication->grain[PDB_BASELINE] > 0 ? "allows for counting noise only"
                                                        : "marks whatever reaches the floor",
                   PDB_MIN_PROFILES);
    return true;
}

static bool is_empty(const struct pdb_outcome *outcome)
{
    const struct pdb_weighed *weighed = &outcome->trial.weighed;
    for (size_t node = 0; node < weighed->tree->count; node++)
        if (weighed->self[PDB_BASELINE][node] || weighed->self[PDB_NEW][node])
            return false;
    return true;
}

/* Under `auto`, "this part grew" and "all else shrank" can fit equally well. Only a total that
 * moved the same way settles it. */
static bool is_contested(const struct pdb_judgement *judgement)
{
    const struct pdb_outcome *outcome = judgement->outcome;
    bool confirmed = judgement->overall.p < 0.05 && judgement->overall.relative * outcome->net > 0;
    return judgement->scaling.mode == PDB_SCALE_AUTO && outcome->weights.reference.contested &&
           outcome->findings.real.count > 0 && outcome->uniform == 0 && !confirmed;
}

static bool has_negative_costs(const struct pdb_dataset *data)
{
    for (size_t side = 0; side < PDB_SIDES; side++) {
        double size = 0, negative = 0;
        for (size_t node = 0; node < data->tree.count; node++) {
            double value = (double)data->self[side][node];
            size += fabs(value);
            negative -= value < 0 ? value : 0;
        }
        if (negative > PDB_SIGNS_MATTER * size)
            return true;
    }
    return false;
}

/* These figures are all ratios of totals. */
static void withhold_ratios(struct pdb_judgement *judgement)
{
    static const enum pdb_check_name checks[] = {PDB_MIX, PDB_LOAD};
    judgement->trust->relative = judgement->trust->low = judgement->trust->high = NAN;
    for (size_t i = 0; i < PDB_COUNT(checks); i++) {
        pdb_say(judgement, checks[i], PDB_CHECK_UNKNOWN,
                "Not checked, since a side has negative costs.");
        judgement->checks[checks[i]].fix = judgement->checks[checks[i]].stage = PDB_STR("");
    }
}

/* Why the scale has nothing to go by, and what to do about it. False if it has. */
static bool put_no_yardstick(struct pdb_buf *text, const struct pdb_judgement *judgement,
                             bool negative)
{
    enum pdb_scale mode = judgement->scaling.mode;
    if (negative && (mode == PDB_SCALE_AUTO || mode == PDB_SCALE_SHARE))
        pdb_buf_text(text, "a side has negative costs, as a diff has, so its total is no measure "
                           "of its work. Compare the profiles that it came from, or use `| scale "
                           "per profile`.");
    else if (!totals_count(judgement) && pdb_sides_are_unrelated(judgement))
        pdb_buf_text(text, "the sides have little code in common, so none of it shows how to scale "
                           "them. Pair their names with `| rename`, or compare totals with `| "
                           "scale per profile`.");
    else
        return false;
    return true;
}

/* No function can be set against another, so the totals alone decide. */
static enum pdb_verdict put_totals(struct pdb_buf *text, const struct pdb_judgement *judgement)
{
    double change = judgement->outcome->uniform;
    pdb_buf_text(text, "the sides have little code in common, and ");
    if (change == 0) {
        pdb_buf_text(text, "their totals differ by less than noise or the floor.");
        return PDB_VERDICT_MIXED;
    }
    pdb_buf_printf(text, "the cost %s by %s of the baseline total.", change > 0 ? "rose" : "fell",
                   of_baseline(judgement, change));
    return change > 0 ? PDB_VERDICT_REGRESSED : PDB_VERDICT_IMPROVED;
}

/* Why no conclusion can be drawn, and what to do about it. False if one can. */
static bool put_inconclusive(struct pdb_buf *text, const struct pdb_judgement *judgement)
{
    struct pdb_arena *arena = judgement->arena;
    const struct pdb_weights *weights = &judgement->outcome->weights;
    double detectable = judgement->trust->detectable_percent;
    double demanded = judgement->comparison.detectable_percent;
    double covered = fmin(weights->covered[PDB_BASELINE], weights->covered[PDB_NEW]);
    if (covered < LEAST_COVERED) {
        pdb_buf_printf(text,
                       "the values of %.*s that both sides have hold only %s of one side's cost. "
                       "Select the same values on both sides, or drop `within`.",
                       PDB_FMT(weights->strata.label), pdb_ratio_text(arena, covered));
    } else if (is_empty(judgement->outcome)) {
        pdb_buf_text(text, "no samples are left on either side. Check the selectors and stages.");
    } else if (isnan(detectable)) {
        pdb_buf_text(text, "nearly all the cost is in one replicate on each side, so noise cannot "
                           "be measured. Record more profiles of like size.");
    } else if (is_contested(judgement)) {
        pdb_buf_text(text, "either ");
        put_findings(text, judgement);
        pdb_buf_text(text, ", or everything else moved the other way. Say what was equal, with "
                           "`| scale per profile` or `| scale per LABEL`.");
    } else if (demanded > 0 && detectable > demanded) {
        double more = detectable * detectable / (demanded * demanded);
        pdb_buf_printf(
            text,
            "only a change of %s of the baseline total is sure to show, and %g%% was demanded. ",
            pdb_ratio_text(arena, detectable / 100), demanded);
        if (demanded < 100 * judgement->outcome->trial.floor / judgement->outcome->trial.whole)
            pdb_buf_printf(text, "That is under the floor: lower it with `| floor %g%%`.",
                           demanded);
        else
            pdb_buf_printf(text, "Record about %.*f times as much.", more < 9.95, fmax(more, 1.1));
        if (judgement->outcome->verdict != PDB_VERDICT_UNCHANGED) {
            pdb_buf_text(text, " Even so, ");
            put_change(text, judgement);
        }
    } else {
        return false;
    }
    return true;
}

static enum pdb_verdict decide(struct pdb_buf *text, const struct pdb_judgement *judgement,
                               bool negative)
{
    static const char *const reasons[PDB_CHECKS] = {
        [PDB_DECLARED] = "the sides declare different workloads, so no diff was built.",
        [PDB_MIX] =
            "the sides did a different mix of work, so this diff says little about the code.",
        [PDB_LOAD] = "the sides ran under different load, so this diff says little about the code.",
    };
    if (judgement->checks[PDB_SERVICE].status == PDB_CHECK_FAIL) {
        pdb_buf_text(text, "the sides are different services, so a difference is no regression.");
        return PDB_VERDICT_COMPARISON;
    }
    for (size_t i = 0; i < PDB_CHECKS; i++)
        if (judgement->checks[i].status == PDB_CHECK_FAIL) {
            pdb_buf_text(text, reasons[i]);
            return PDB_VERDICT_MISMATCH;
        }
    if (put_too_few(text, judgement) || put_no_yardstick(text, judgement, negative) ||
        put_inconclusive(text, judgement))
        return PDB_VERDICT_INCONCLUSIVE;
    if (pdb_sides_are_unrelated(judgement))
        return put_totals(text, judgement);
    if (judgement->outcome->verdict == PDB_VERDICT_UNCHANGED) {
        put_unchanged(text, judgement);
    } else {
        put_change(text, judgement);
        put_doubts(text, judgement);
    }
    return judgement->outcome->verdict;
}

void pdb_give_verdict(struct pdb_judgement *judgement)
{
    struct pdb_buf reason = {.arena = judgement->arena};
    bool negative = judgement->outcome && has_negative_costs(judgement->whole);
    if (negative)
        withhold_ratios(judgement);
    judgement->trust->verdict = decide(&reason, judgement, negative);
    const char *name = pdb_verdict_name(judgement->trust->verdict);
    judgement->trust->summary =
        pdb_format(judgement->arena, "%c%s: %s", name[0] - 'a' + 'A', name + 1, reason.ptr);
}
