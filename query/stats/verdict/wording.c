/* The verdict in sentences. They are often all that is read, and they decide nothing. */
#include "query/stats/verdict/judgement.h"

#include <ctype.h>
#include <math.h>

#include "db/text/units.h"
#include "grammar/literal.h"
#include "query/stats/math/constants.h"
#include "query/stats/math/distributions.h"
#include "query/stats/replicates/lore.h"

enum { NAMED = 3 };

struct writer {
    const struct pdb_judgement *judgement;
    const struct pdb_tree *tree;
    struct pdb_buf text, next; /* what is known, and what to do about it */
};

#define SAY(writer, ...) pdb_buf_printf(&(writer)->text, __VA_ARGS__)
#define ADVISE(writer, ...) pdb_buf_printf(&(writer)->next, __VA_ARGS__)

static const char *of_baseline(const struct writer *w, double delta)
{
    double whole = w->judgement->terms.whole;
    return pdb_ratio_text(w->text.arena, whole > 0 ? delta / whole : 0);
}

/* "7.4% of the baseline total", "35x the baseline total" */
static const char *of_total(const struct writer *w, double delta)
{
    const char *size = of_baseline(w, delta);
    return pdb_format(w->text.arena, "%s%s the baseline total", size,
                      strchr(size, '%') ? " of" : "")
        .ptr;
}

static const char *name_of(const struct writer *w, uint32_t function)
{
    return pdb_str_copy(w->text.arena, w->tree->frames[function].name).ptr;
}

/* Among a unit's samples, the function of `by_node` with most of its change, and its part in it. */
static uint32_t chief_of(const struct writer *w, uint32_t key, const uint32_t *by_node,
                         double *part)
{
    const struct pdb_weighed *weighed = &w->judgement->weighed;
    struct pdb_cost *costs = PDB_ARRAY(w->text.arena, struct pdb_cost, w->tree->functions + 1),
                    all = {0};
    for (size_t node = 1; node < w->tree->count; node++)
        for (size_t s = 0; s < PDB_SIDES && w->judgement->findings.units.of_node[node] == key;
             s++) {
            costs[by_node[node]].self[s] += weighed->self[s][node];
            all.self[s] += weighed->self[s][node];
        }
    uint32_t chief = PDB_NONE;
    *part = 0;
    for (uint32_t f = 0; f < w->tree->functions; f++) {
        double own = pdb_delta(weighed, costs[f].self) / pdb_delta(weighed, all.self);
        if (own > *part ||
            (own > 0 && own == *part && pdb_function_compare(w->tree, f, chief) < 0)) {
            chief = f;
            *part = own;
        }
    }
    return chief;
}

/* Time in a lock, an allocator or a parked thread is told by the nearest caller outside them. */
static void put_unit(struct writer *w, uint32_t key)
{
    const struct pdb_units *units = &w->judgement->findings.units;
    enum pdb_unit_kind kind = pdb_unit_kind(units, key);
    uint32_t function = pdb_unit_function(units, key), other;
    double part;
    if (function == w->tree->functions) {
        SAY(w, kind == PDB_UNIT_SELF ? "the cost with no stack"
                                     : "the code whose names differ from run to run");
    } else if (kind == PDB_UNIT_RUNTIME &&
               (other = chief_of(w, key, w->tree->function, &part)) != PDB_NONE) {
        SAY(w, "%s, in %s,", name_of(w, function), name_of(w, other));
    } else if (pdb_is_runtime(w->tree->frames[function].name) &&
               (other = chief_of(w, key, pdb_owners(w->text.arena, w->tree), &part)) != PDB_NONE) {
        if (part > 0.5)
            SAY(w, "%s, in %s,", name_of(w, other), name_of(w, function));
        else
            SAY(w, "%s, most of all under %s,", name_of(w, function), name_of(w, other));
    } else {
        SAY(w, "%s%s", name_of(w, function),
            kind == PDB_UNIT_PASSING   ? ", in callees whose names differ from run to run,"
            : kind == PDB_UNIT_SUBTREE ? ", with its callees,"
            : units->joined[function] != PDB_NONE ? ", with related functions,"
                                                  : "");
    }
}

/* "a grew by 7.4% of the baseline total, b shrank by 1.0% and 2 more changed". It starts with the
 * largest change in the `direction` of the verdict. */
static void put_findings(struct writer *w, double direction, size_t most)
{
    const struct pdb_findings *findings = &w->judgement->findings;
    size_t count = findings->named.count, lead = 0;
    for (size_t i = count; i-- > 0;)
        lead = findings->named.at[i].delta * direction > 0 ? i : lead;
    for (size_t i = 0; i < PDB_MIN(count, most); i++) {
        const struct pdb_finding *finding = &findings->named.at[i == 0 ? lead : i - (i <= lead)];
        const double *size = pdb_test_of(&findings->tests, finding->key)->shown->size;
        uint32_t function = pdb_unit_function(&findings->units, finding->key);
        bool came_or_went = function < w->tree->functions && (!size[0] || !size[1]) &&
                            !findings->units.costs[function].total[finding->delta < 0];
        SAY(w, "%s", i == 0 ? "" : i + 1 == count ? " and " : ", ");
        put_unit(w, finding->key);
        SAY(w, " %s %s",
            came_or_went ? (finding->delta > 0 ? "is new and adds" : "is gone and saves")
                         : (finding->delta > 0 ? "grew by" : "shrank by"),
            (i == 0 ? of_total : of_baseline)(w, finding->delta));
    }
    if (count > most)
        SAY(w, " and %zu more changed", count - most);
}

static double named_sum(const struct pdb_findings *findings)
{
    double sum = 0;
    for (size_t i = 0; i < findings->named.count; i++)
        sum += findings->named.at[i].delta;
    return sum;
}

/* After a reason that the diff cannot be trusted. */
static void put_also(struct writer *w, size_t most)
{
    if (w->judgement->findings.named.count == 0)
        return;
    SAY(w, " As far as these profiles show, ");
    put_findings(w, 1, most);
    SAY(w, ".");
}

static void put_unnamed(struct writer *w)
{
    const double *part = w->judgement->unnamed.part;
    SAY(w,
        "%s of the baseline and %s of the new side is in code with no names, so no function is "
        "judged.",
        pdb_ratio_text(w->text.arena, part[PDB_BASELINE]),
        pdb_ratio_text(w->text.arena, part[PDB_NEW]));
    const char *advice = w->judgement->unnamed.advice;
    ADVISE(w, "%c%s. `| frames module` compares whole binaries.", toupper((unsigned char)*advice),
           advice + 1);
}

static void put_total(struct writer *w)
{
    const struct pdb_judgement *judgement = w->judgement;
    double total = judgement->evidence.total;
    size_t count = judgement->findings.named.count;
    bool explained = named_sum(&judgement->findings) / total > 0.5;
    if (judgement->replicates.sides[PDB_BASELINE].total == 0)
        SAY(w, "the baseline cost nothing, so shares are of the new side; ");
    if (judgement->blind) {
        SAY(w, "the cost rose by %s, but ", of_total(w, total));
        put_unnamed(w);
        return;
    }
    if (!explained)
        SAY(w, "the cost %s by %s, %s", total > 0 ? "rose" : "fell", of_total(w, total),
            count ? "much of it spread over many functions; " : "and no function stands out");
    put_findings(w, total, NAMED);
    if (explained && count > 1)
        SAY(w, "; the total %s by %s", total > 0 ? "rose" : "fell", of_baseline(w, total));
    SAY(w, ".");
}

static void put_functions(struct writer *w, enum pdb_verdict verdict)
{
    const struct pdb_findings *findings = &w->judgement->findings;
    double sum = named_sum(findings), least_q = findings->named.count ? 1 : 0;
    for (size_t i = 0; i < findings->named.count; i++)
        least_q = fmin(least_q, findings->named.at[i].q);
    const struct pdb_total *load = &w->judgement->survey->rulers.load;
    bool rest = findings->rest_counts || w->judgement->evidence.rest_rose;
    put_findings(w, verdict == PDB_VERDICT_MIXED ? 0 : findings->net, NAMED);
    if (rest && (verdict == PDB_VERDICT_MIXED || sum * findings->net <= 0))
        SAY(w, "%s the code costs %s %s %.*s",
            findings->named.count ? ", and the rest of" : "nearly all",
            pdb_ratio_text(w->text.arena, load->relative), load->delta > 0 ? "more" : "less",
            PDB_FMT(w->judgement->scaling.basis_name));
    else if (verdict == PDB_VERDICT_MIXED)
        SAY(w, findings->net == 0 ? ", and these cancel" : ", but the total rose");
    else if (findings->named.count > 1 && sum * findings->net > 0)
        SAY(w, "; in all, %s %s", of_baseline(w, sum), sum > 0 ? "more" : "less");
    SAY(w, ".%s",
        least_q >= PDB_SURE_Q ? " That is only just beyond noise: more runs would confirm it."
                              : "");
}

static void put_nothing_found(struct writer *w)
{
    const struct pdb_terms *terms = &w->judgement->terms;
    SAY(w, "no function changed beyond noise");
    if (terms->floor > terms->default_floor)
        SAY(w, " and by the floor of %s", of_baseline(w, terms->floor));
}

/* None before words such as "over". */
static const char *sign_of(double value, const char *size)
{
    return !isdigit((unsigned char)*size) ? "" : value < 0 ? "-" : "+";
}

/* What was found, or that nothing was, and how far the total may have moved. */
static void put_what_is_known(struct writer *w)
{
    const struct pdb_judgement *judgement = w->judgement;
    double low = pdb_total_bound(&judgement->total, PDB_INTERVAL_TAIL, -1);
    double high = pdb_total_bound(&judgement->total, PDB_INTERVAL_TAIL, 1);
    if (judgement->findings.named.count)
        put_findings(w, 1, NAMED);
    else
        put_nothing_found(w);
    if (!isnan(low) && !judgement->evidence.total_aside)
        SAY(w, ", and the total is within %s%s to %s%s", sign_of(low, of_baseline(w, low)),
            of_baseline(w, low), sign_of(high, of_baseline(w, high)), of_baseline(w, high));
    SAY(w, ".");
}

static void put_borderline(struct writer *w)
{
    const struct pdb_tests *tests = &w->judgement->findings.tests;
    size_t largest = SIZE_MAX;
    double most = 0;
    for (size_t i = 0; i < tests->keys.count; i++) {
        double delta = tests->at[i].shown->delta;
        if (!tests->at[i].real &&
            (tests->at[i].q < PDB_BORDERLINE_Q || (tests->at[i].shown->p < PDB_SUSPECT_P &&
                                                   2 * delta > w->judgement->terms.detectable)) &&
            pdb_reaches(delta, w->judgement->terms.floor) && fabs(delta) > fabs(most)) {
            largest = i;
            most = delta;
        }
    }
    if (largest == SIZE_MAX)
        return;
    SAY(w, " But ");
    put_unit(w, tests->keys.at[largest]);
    SAY(w, " may have %s by %s.", most > 0 ? "grown" : "shrunk", of_baseline(w, most));
}

static void put_moves(struct writer *w)
{
    const struct pdb_judgement *judgement = w->judgement;
    uint32_t largest = PDB_NONE;
    size_t count = 0;
    double most = 0;
    for (uint32_t f = 0; f < w->tree->functions; f++) {
        double size = pdb_size(&judgement->weighed, judgement->costs[f].self);
        if (!(judgement->relinked[f] || pdb_traded(&judgement->findings, f)) ||
            !pdb_reaches(size, judgement->terms.floor))
            continue;
        if (count++ == 0 || size > most ||
            (size == most && pdb_function_compare(w->tree, f, largest) < 0)) {
            largest = f;
            most = size;
        }
    }
    if (count > 1)
        SAY(w, " The cost of %s and %s only moved.", name_of(w, largest),
            pdb_plural(w->text.arena, count - 1, "other function").ptr);
    else if (count)
        SAY(w, " The cost of %s only moved.", name_of(w, largest));
}

static void put_promise(struct writer *w)
{
    const struct pdb_judgement *judgement = w->judgement;
    const struct pdb_terms *terms = &judgement->terms;
    put_nothing_found(w);
    SAY(w, ". A rise of over %s of the baseline total is ruled out in any one",
        of_baseline(w, fmax(judgement->evidence.most, terms->least)));
    if (judgement->evidence.total_aside)
        SAY(w, "; the total was set aside.");
    else
        SAY(w, ", and in %s %.*s.", judgement->staged ? "all that the stages leave" : "the total",
            PDB_FMT(judgement->scaling.basis_name));
    if (judgement->evidence.total != 0 && !judgement->evidence.total_aside)
        SAY(w, " The total %s by %s, which may be load.",
            judgement->evidence.total > 0 ? "rose" : "fell",
            of_baseline(w, judgement->evidence.total));
    put_borderline(w);
    put_moves(w);
}

/* Enough that the rise is ruled out, or else shown, if the estimate stays where it is. */
static void put_more(struct writer *w)
{
    const struct pdb_judgement *judgement = w->judgement;
    const struct pdb_doubt *doubt = &judgement->doubt;
    const struct pdb_side_sums *sides = judgement->replicates.sides;
    double detectable = judgement->terms.detectable;
    double room = fmax(fabs(detectable - fmax(doubt->delta, 0)), detectable / 3);
    double tail = 2 * judgement->terms.risk;
    double times = pow((doubt->most - doubt->delta) / room * pdb_t_critical(tail, INFINITY) /
                           pdb_t_critical(tail, doubt->df),
                       2);
    size_t a = sides[0].instances ? sides[0].instances : sides[0].profiles;
    size_t b = sides[1].instances ? sides[1].instances : sides[1].profiles;
    double have = 2 / (1 / (double)a + 1 / (double)b);
    double more = fmin(fmax(ceil(have * times) + 2 - (double)PDB_MIN(a, b), 2), 1e9);
    ADVISE(w, "About %s a side would settle it",
           pdb_plural(w->text.arena, (uint64_t)more,
                      sides[0].instances ? "more instance" : "more profile")
               .ptr);
    ADVISE(w, doubt->key == PDB_NONE && !judgement->survey->rulers.lone
                  ? "; `| scale share` judges the functions alone."
                  : ".");
}

static void put_doubt(struct writer *w)
{
    const struct pdb_judgement *judgement = w->judgement;
    const struct pdb_doubt *doubt = &judgement->doubt;
    const struct pdb_terms *terms = &judgement->terms;
    put_what_is_known(w);
    put_borderline(w);
    SAY(w, " A rise of %s is not ruled out", of_baseline(w, terms->detectable));
    if (isnan(doubt->most)) {
        SAY(w, ", since one %s a side does not show how they vary.",
            judgement->replicates.sides[0].instances ? "instance" : "large profile");
        ADVISE(w, "Use more of them%s.",
               doubt->key == PDB_NONE ? ", or judge the functions alone with `| scale share`" : "");
        return;
    }
    if (doubt->key != PDB_NONE) {
        SAY(w, " in ");
        put_unit(w, doubt->key);
        w->text.len -= w->text.ptr[w->text.len - 1] == ',';
    }
    SAY(w, ".");
    if (terms->floor >= terms->detectable)
        ADVISE(w,
               "That is no more than the floor: raise it with `| detectable`, or lower `| floor`.");
    else
        put_more(w);
    put_moves(w);
}

static void put_no_samples(struct writer *w, bool new_side_only)
{
    SAY(w, new_side_only ? "the new side has no samples." : "no samples are left on either side.");
    ADVISE(w, new_side_only ? "Check how it was recorded." : "Check the selectors and stages.");
}

static void put_obstacle(struct writer *w)
{
    const struct pdb_judgement *judgement = w->judgement;
    const struct pdb_side_sums *a = &judgement->replicates.sides[PDB_BASELINE], *b = a + 1;
    const double *covered = judgement->survey->rulers.covered;
    switch (judgement->evidence.obstacle) {
    case PDB_NO_NAMES:
        put_unnamed(w);
        break;
    case PDB_TOO_FEW_PROFILES:
        SAY(w, "with %s against %zu, the noise between runs is unknown, so the table %s.",
            pdb_plural(w->text.arena, a->distinct,
                       a->distinct < a->profiles || b->distinct < b->profiles ? "distinct profile"
                                                                              : "profile")
                .ptr,
            b->distinct,
            a->grain > 0 ? "allows for counting noise only" : "marks whatever reaches the floor");
        ADVISE(w, "Record at least %d on each side; 5 or more is better.", PDB_MIN_PROFILES);
        break;
    case PDB_NEGATIVE_COSTS:
        SAY(w, "a side has negative costs, as a diff has, so its total is no measure of its work.");
        ADVISE(w, "Compare the profiles that it came from, or use `| scale per profile`.");
        break;
    case PDB_LITTLE_COVERED:
        SAY(w, "the values of %.*s that both sides have hold only %s of one side's cost.",
            PDB_FMT(judgement->comparison.settings->within),
            pdb_ratio_text(w->text.arena, fmin(covered[0], covered[1])));
        ADVISE(w, "Select the same values on both sides, or drop `within`.");
        break;
    case PDB_LITTLE_IN_COMMON:
        SAY(w, "the sides have little code in common, so none of it shows how to scale them.");
        ADVISE(w,
               "Pair their names with `| rename`, or compare totals with `| scale per profile`.");
        break;
    case PDB_ONE_SHARE:
        SAY(w, "one function has all of a side's cost, so shares can show no change.");
        ADVISE(w, "Compare costs with `| scale per profile`.");
        break;
    default:
        put_no_samples(w, a->total != 0 && b->total == 0);
    }
}

/* A check that failed is its own reason, and has its own fix. */
static void put_check(struct writer *w, enum pdb_check_name name)
{
    const struct pdb_check *check = &w->judgement->trust->checks.at[name];
    SAY(w, "%c%s", tolower((unsigned char)*check->detail.ptr), check->detail.ptr + 1);
    pdb_buf_str(&w->next, check->fix);
}

static void put_ground(struct writer *w, struct pdb_decision decision)
{
    const struct pdb_judgement *judgement = w->judgement;
    switch (decision.ground) {
    case PDB_BY_SERVICE:
        put_check(w, PDB_SERVICE);
        break;
    case PDB_BY_WORKLOAD:
        put_check(w, PDB_DECLARED);
        SAY(w, " No diff was built.");
        break;
    case PDB_BY_MIX:
        SAY(w, "the sides did a different mix of work. %s.", judgement->mix_figures);
        put_also(w, 1);
        pdb_buf_str(&w->next, judgement->trust->checks.at[PDB_MIX].fix);
        break;
    case PDB_BY_OBSTACLE:
        put_obstacle(w);
        break;
    case PDB_BY_TOTAL:
        put_total(w);
        break;
    case PDB_BY_LOAD:
        SAY(w, "the cost of %s %s by %s per profile: the load differs, or the program does.",
            judgement->survey->rulers.lone ? "the one function to go by" : "nearly all the code",
            judgement->survey->rulers.load.delta > 0 ? "rose" : "fell",
            pdb_ratio_text(w->text.arena, judgement->survey->rulers.load.relative));
        put_also(w, NAMED);
        ADVISE(w, "If the work was equal, say so with `| scale per profile`%s.",
               judgement->survey->rulers.lone ? "" : "; if not, use `| scale share`");
        break;
    case PDB_BY_FUNCTIONS:
        put_functions(w, decision.verdict);
        break;
    case PDB_BY_FIXED_TIME:
        SAY(w,
            "the program runs for a fixed time, so a slower one would cost the same and do less.");
        ADVISE(w, "Add a count of each run's work as the label `work`, or fix the amount of work.");
        put_also(w, NAMED);
        break;
    case PDB_BY_UNEXPLAINED_RISE:
        SAY(w, "%s rose by %s per profile, which is more load or a slower program.",
            judgement->evidence.total > 0 ? "the total" : "the cost of most code",
            judgement->evidence.total > 0
                ? of_baseline(w, judgement->evidence.total)
                : pdb_ratio_text(w->text.arena, judgement->survey->rulers.load.relative));
        put_also(w, NAMED);
        ADVISE(w, "To tell, give each profile a count of its work as the label `work`; if the work "
                  "was equal, use `| scale per profile`.");
        break;
    case PDB_BY_SHARED_PROFILES:
        SAY(w, "a profile that is compared with itself shows no change.");
        ADVISE(w, "Select each profile on one side only.");
        put_also(w, NAMED);
        break;
    case PDB_BY_LATE_RISE:
        SAY(w, "at the end of the new side, ");
        if (judgement->late.key == PDB_NONE)
            SAY(w, "the total");
        else
            put_unit(w, judgement->late.key);
        SAY(w, " is up by %s, which the mean hides.", of_total(w, judgement->late.delta));
        ADVISE(w, "`| changes` on the new side shows since when: compare from there.");
        break;
    case PDB_BY_DOUBT:
        put_doubt(w);
        break;
    case PDB_BY_PROMISE:
        put_promise(w);
        break;
    }
}

/* How the rows take the new side. */
static struct pdb_str compared_text(const struct pdb_judgement *judgement)
{
    struct pdb_arena *arena = judgement->arena;
    const struct pdb_survey *survey = judgement->survey;
    const struct pdb_ruler *ruler = pdb_shown_ruler(survey);
    double factor = judgement->trust->factor;
    if (survey->bins.strata > 1)
        return pdb_format(arena, "as reweighted to the baseline's mix of %.*s",
                          PDB_FMT(judgement->within));
    if (fabs(factor - 1) < 1e-9)
        return PDB_STR("as recorded");
    const char *reason =
        judgement->scaling.number        ? "the factor given"
        : ruler == &survey->rulers.share ? "to the baseline's total"
        : ruler == &survey->rulers.yardstick
            ? "to match the unchanged code"
            : pdb_format(arena, "to compare cost %.*s", PDB_FMT(judgement->scaling.basis_name)).ptr;
    return pdb_format(arena, "as scaled by %.*g, %s", factor < 1e4 ? 4 : 12, factor, reason);
}

/* What follows up the largest growth; empty if no function is named. */
static struct pdb_str follow_up(const struct writer *w)
{
    const struct pdb_findings *findings = &w->judgement->findings;
    for (size_t i = 0; i < findings->named.count; i++) {
        uint32_t key = findings->named.at[i].key;
        uint32_t function = pdb_unit_function(&findings->units, key);
        if (findings->named.at[i].delta <= 0 || function == w->tree->functions)
            continue;
        struct pdb_buf name = {.arena = w->text.arena};
        pdb_put_quoted(&name, w->tree->frames[function].name, PDB_QUOTING_TEXT);
        return pdb_format(name.arena, "`| focus %s | tree` shows the paths that grew.", name.ptr);
    }
    return PDB_STR("");
}

void pdb_word_verdict(const struct pdb_judgement *judgement, struct pdb_decision decision)
{
    struct writer w = {judgement,
                       judgement->weighed.tree,
                       {.arena = judgement->arena},
                       {.arena = judgement->arena}};
    const struct pdb_replicates *replicates = &judgement->replicates;
    struct pdb_trust *trust = judgement->trust;
    const char *name = pdb_verdict_words(decision.verdict);
    SAY(&w, "%c%s: ", name[0] - 'a' + 'A', name + 1);
    put_ground(&w, decision);
    bool passes = decision.verdict == PDB_VERDICT_IMPROVED || decision.verdict == PDB_VERDICT_MIXED;
    if (passes && judgement->evidence.total_aside && decision.ground != PDB_BY_TOTAL)
        SAY(&w, " The total was set aside.");
    if (decision.ground == PDB_BY_FUNCTIONS && judgement->survey->rulers.lone &&
        !judgement->terms.work_known && judgement->terms.waits)
        SAY(&w, " That is per profile: no other code shows whether the load was equal.");
    size_t instances =
        replicates->sides[PDB_BASELINE].instances + replicates->sides[PDB_NEW].instances;
    if (decision.ground == PDB_BY_FUNCTIONS && instances && instances < PDB_FEW_INSTANCES)
        SAY(&w,
            " The sides ran on different instances, too few to be sure of code against machine.");
    if (replicates->shared)
        SAY(&w, " The sides share %s.",
            pdb_plural(judgement->arena, replicates->shared, "profile").ptr);
    if (w.next.len)
        SAY(&w, " %s", w.next.ptr);
    trust->summary = pdb_buf_view(&w.text);
    trust->next = decision.verdict == PDB_VERDICT_REGRESSED ? follow_up(&w) : pdb_buf_view(&w.next);
    if (judgement->survey)
        trust->compared = compared_text(judgement);
}
