/* The steps in their order: replicates, the tests, the checks, the decision and its wording. */
#include "query/stats/verdict/judgement.h"

#include <math.h>

#include "query/stats/math/constants.h"
#include "query/stats/tests/moves.h"

static void set_check(struct pdb_judgement *judgement, enum pdb_check_name name,
                      struct pdb_check check)
{
    static const char *const names[PDB_CHECKS] = {"declared", "service",  "mix",    "load",
                                                  "drift",    "sampling", "balance"};
    check.name = names[name];
    judgement->trust->checks.at[name] = check;
}

static bool failed(const struct pdb_judgement *judgement, enum pdb_check_name name)
{
    return judgement->trust->checks.at[name].status == PDB_CHECK_FAIL;
}

double pdb_detectable_percent(const struct pdb_settings *settings, double otherwise)
{
    return settings->has_detectable ? settings->detectable_percent
           : otherwise > 0          ? otherwise
                                    : PDB_DEFAULT_DETECTABLE_PERCENT;
}

static struct pdb_terms terms_of(const struct pdb_judgement *judgement)
{
    const struct pdb_comparison *comparison = &judgement->comparison;
    const struct pdb_settings *settings = comparison->settings;
    const struct pdb_scaling *scaling = &judgement->scaling;
    const struct pdb_side_sums *sides = judgement->replicates.sides;
    struct pdb_str family = comparison->type->family;
    double floor = settings->has_floor ? settings->floor_percent : PDB_DEFAULT_FLOOR_PERCENT;
    double detectable = pdb_detectable_percent(settings, comparison->detectable_percent);
    /* Against an empty baseline, sizes are told by the new side. */
    double whole = fabs(sides[0].total ? sides[0].total : sides[PDB_NEW].total * scaling->factor);
    return (struct pdb_terms){
        .scaling = scaling,
        .work_known = judgement->equal_work || scaling->counts_work || !pdb_scales_by_cost(scaling),
        .whole = whole,
        .floor = whole * floor / 100,
        .default_floor = whole * PDB_DEFAULT_FLOOR_PERCENT / 100,
        .detectable = whole * detectable / 100,
        .least = whole * fmin(fmin(floor, detectable), PDB_DEFAULT_FLOOR_PERCENT) / 100,
        .caution =
            fmax(fmax(comparison->caution, 1), (double)comparison->parts / PDB_PARTS_A_VERDICT),
        .risk = PDB_INTERVAL_TAIL / fmax(comparison->caution, 1),
        .waits = pdb_str_is(family, "mutex") || pdb_str_is(family, "block"),
        .stop = comparison->stop,
    };
}

/* `findings` is NULL if the diff was refused. */
static void conclude(struct pdb_judgement *judgement, const struct pdb_findings *findings)
{
    struct pdb_arena *arena = judgement->arena;
    const struct pdb_replicates *replicates = &judgement->replicates;
    struct pdb_evidence *evidence = &judgement->evidence;
    set_check(judgement, PDB_DRIFT,
              pdb_check_drift(arena, replicates, &judgement->terms, findings));
    set_check(judgement, PDB_SAMPLING,
              pdb_check_sampling(arena, replicates, judgement->comparison.type,
                                 replicates->measured && evidence->found));
    set_check(judgement, PDB_BALANCE, pdb_check_balance(arena, replicates));
    evidence->other_service = failed(judgement, PDB_SERVICE);
    evidence->other_workload = failed(judgement, PDB_DECLARED);
    evidence->other_mix = failed(judgement, PDB_MIX);
    evidence->other_load = failed(judgement, PDB_LOAD);
    struct pdb_decision decision = pdb_decide(evidence);
    judgement->trust->verdict = decision.verdict;
    pdb_word_verdict(judgement, decision);
}

enum pdb_status pdb_judge_begin(struct pdb_arena *arena, const struct pdb_comparison *comparison,
                                struct pdb_trust *trust, bool *refused, struct pdb_judgement **out,
                                struct pdb_error *err)
{
    const struct pdb_settings *settings = comparison->settings;
    struct pdb_judgement *judgement = *out = PDB_NEW(arena, struct pdb_judgement);
    *judgement =
        (struct pdb_judgement){arena, *comparison, trust,
                               pdb_replicate(arena, comparison->sides, comparison->type->gauge)};
    struct pdb_replicates *replicates = &judgement->replicates;
    PDB_TRY(pdb_scaling_read(arena, settings, comparison->type->gauge, replicates,
                             &judgement->scaling, err));
    *trust = pdb_no_trust();
    trust->scale_mode = judgement->scaling.name;
    trust->basis = judgement->scaling.basis_name;
    trust->replicate_unit = replicates->unit;
    for (size_t s = 0; s < PDB_SIDES; s++)
        trust->replicates[s] = replicates->sides[s].replicates;
    for (enum pdb_check_name name = 0; name < PDB_CHECKS; name++) {
        PDB_PUSH(arena, trust->checks, (struct pdb_check){0});
        set_check(judgement, name,
                  pdb_check_of(arena, PDB_CHECK_UNKNOWN, "Not checked, since no diff was built."));
    }
    set_check(judgement, PDB_DECLARED,
              pdb_check_declared(arena, replicates, settings->force, &judgement->equal_work));
    set_check(judgement, PDB_SERVICE, pdb_check_service(arena, replicates, settings->force));
    judgement->terms = terms_of(judgement);
    *refused = failed(judgement, PDB_DECLARED);
    if (*refused)
        conclude(judgement, NULL);
    return PDB_OK;
}

/* A survey of the whole samples, and the findings in the staged ones. */
struct outcome {
    struct pdb_strata strata;
    struct pdb_survey survey;
    struct pdb_findings whole, staged;
};

static struct outcome *outcome_within(const struct pdb_judgement *judgement,
                                      const struct pdb_dataset *whole, struct pdb_str label)
{
    struct pdb_arena *arena = judgement->arena;
    struct outcome *out = PDB_NEW(arena, struct outcome);
    out->strata = pdb_strata_of(arena, whole, &judgement->replicates, label);
    out->survey.terms = judgement->terms;
    out->survey.bins = pdb_bins_of(arena, whole, &judgement->replicates, &out->strata, NULL);
    return out;
}

static enum pdb_status look(const struct pdb_judgement *judgement, const struct pdb_dataset *whole,
                            const struct pdb_dataset *staged, struct outcome *out,
                            struct pdb_error *err)
{
    bool split = out->strata.values.count > 1;
    out->survey.terms.total_aside = judgement->scaling.mode == PDB_SCALE_SHARE || split;
    PDB_TRY(pdb_find(judgement->arena, &out->survey, whole, true, &out->whole, err));
    if (split && !out->survey.rulers.has_shares)
        return pdb_fail(err, PDB_BAD_QUERY,
                        "cannot compare within %.*s: no value of it is on both sides",
                        PDB_FMT(out->strata.label));
    out->staged = out->whole;
    return staged == whole
               ? PDB_OK
               : pdb_find(judgement->arena, &out->survey, staged, false, &out->staged, err);
}

static int direction_of(const struct pdb_findings *findings)
{
    return !findings->any ? 0 : findings->net > 0 ? 1 : findings->net < 0 ? -1 : 2;
}

/* A small move in the mix passes the check, yet makes every function under one value look changed.
 * So findings that do not survive `within` give way to those that do. */
static enum pdb_status guard_against_mix(const struct pdb_judgement *judgement, struct pdb_mix *mix,
                                         struct outcome **outcome, struct pdb_error *err)
{
    const struct outcome *plain = *outcome;
    if (!mix->suspect.len || !plain->staged.any || plain->survey.terms.total_aside ||
        judgement->terms.work_known)
        return PDB_OK;
    struct outcome *within = outcome_within(judgement, plain->whole.units.dataset, mix->suspect);
    PDB_TRY(pdb_find_again(judgement->arena, &within->survey, &plain->whole.units, true,
                           &within->whole, err));
    within->staged = within->whole;
    if (plain->staged.units.dataset != plain->whole.units.dataset)
        PDB_TRY(pdb_find_again(judgement->arena, &within->survey, &plain->staged.units, false,
                               &within->staged, err));
    if (direction_of(&within->staged) != direction_of(&plain->staged)) {
        *outcome = within;
        mix->check = mix->reweighted;
    }
    return PDB_OK;
}

static void measure_overall(struct pdb_judgement *judgement)
{
    struct pdb_arena *arena = judgement->arena;
    double *totals;
    struct pdb_bins bins = pdb_plain_bins(arena, &judgement->replicates, &totals);
    struct pdb_ruler even =
        pdb_ruler_by_basis(arena, &bins, &judgement->scaling, judgement->scaling.even);
    struct pdb_total overall = pdb_test_total(arena, &even, totals);
    double baseline = overall.cost[PDB_BASELINE] != 0 ? fabs(overall.cost[PDB_BASELINE]) : NAN;
    judgement->trust->relative = overall.relative;
    judgement->trust->low = pdb_total_bound(&overall, PDB_INTERVAL_TAIL, -1) / baseline;
    judgement->trust->high = pdb_total_bound(&overall, PDB_INTERVAL_TAIL, 1) / baseline;
}

/* The question "how much?", of the staged samples. */
static void measure_total(struct pdb_judgement *judgement, const struct outcome *outcome)
{
    const struct pdb_survey *survey = &outcome->survey;
    const struct pdb_terms *terms = &survey->terms;
    const double *totals =
        pdb_row_sums(judgement->arena, &survey->bins, outcome->staged.tests.matrix, NULL);
    struct pdb_total total = pdb_test_total(judgement->arena, &survey->rulers.basis, totals);
    bool moved =
        total.p < PDB_BEYOND_NOISE / terms->caution && pdb_reaches(total.delta, terms->floor);
    judgement->total = total;
    judgement->evidence.total = moved ? total.delta : 0;
    judgement->evidence.total_aside = terms->total_aside;
    judgement->doubt = (struct pdb_doubt){
        PDB_NONE, total.delta,
        terms->total_aside ? -INFINITY : pdb_total_bound(&total, terms->risk, 1), total.df};
}

/* With the work unknown, a function that shrank could hide a rise in all the rest. */
static void measure_rest(struct pdb_judgement *judgement, const struct outcome *outcome)
{
    const struct pdb_survey *survey = &outcome->survey;
    const struct pdb_total *load = &survey->rulers.load;
    if (survey->terms.total_aside || survey->terms.work_known || judgement->staged ||
        !pdb_load_moved(survey) || !(load->delta > 0 && load->cost[PDB_BASELINE] > 0))
        return;
    double part = 1 - survey->rulers.yardstick.beside[PDB_BASELINE] / load->cost[PDB_BASELINE];
    double most = part * pdb_total_bound(load, survey->terms.risk, 1);
    judgement->evidence.rest_rose = true;
    if (most > judgement->doubt.most)
        judgement->doubt = (struct pdb_doubt){PDB_NONE, part * load->delta, most, load->df};
}

static enum pdb_status adopt(struct pdb_judgement *judgement, const struct outcome *outcome,
                             struct pdb_error *err)
{
    struct pdb_arena *arena = judgement->arena;
    const struct pdb_findings *findings = &outcome->staged;
    const struct pdb_dataset *staged = findings->units.dataset;
    const struct pdb_ruler *shown = pdb_shown_ruler(&outcome->survey);
    const struct pdb_side_sums *sides = judgement->replicates.sides;
    const struct pdb_terms *terms = &judgement->terms;
    judgement->survey = &outcome->survey;
    judgement->within = outcome->strata.label;
    judgement->findings = *findings;
    if (!isnan(judgement->doubt.most) && !(findings->doubt.most <= judgement->doubt.most))
        judgement->doubt = findings->doubt;
    struct pdb_evidence *evidence = &judgement->evidence;
    evidence->work_known = terms->work_known;
    evidence->found = findings->any;
    evidence->net = findings->net;
    evidence->most = judgement->doubt.most;
    evidence->detectable = terms->detectable;
    evidence->shares_profiles =
        (double)judgement->replicates.shared >
        PDB_MOST_SHARED * (double)PDB_MIN(sides[0].profiles, sides[1].profiles);

    struct pdb_trust *trust = judgement->trust;
    trust->factor = judgement->scaling.number
                        ? judgement->scaling.number
                        : shown->factor * sides[PDB_NEW].divisor / sides[0].divisor;
    if (judgement->replicates.measured && terms->whole > 0) {
        trust->detectable_percent = 100 * fmax(findings->detectable, terms->floor) / terms->whole;
        trust->ruled_out_percent =
            isnan(evidence->most) ? NAN : 100 * fmax(evidence->most, terms->least) / terms->whole;
    }
    judgement->weighed = findings->weighed.tree && shown == &outcome->survey.rulers.yardstick
                             ? findings->weighed
                             : pdb_weigh_by(arena, shown, staged);
    judgement->costs = judgement->weighed.self[PDB_NEW] == staged->self[PDB_NEW]
                           ? findings->units.costs
                           : pdb_costs_by_key(arena, &staged->tree, judgement->weighed.self,
                                              pdb_by_function(&staged->tree));
    return pdb_find_relinked(arena, judgement->survey, staged, &judgement->weighed,
                             judgement->costs, &judgement->relinked, err);
}

enum pdb_status pdb_judge(struct pdb_judgement *judgement, const struct pdb_dataset *whole,
                          const struct pdb_dataset *staged, struct pdb_error *err)
{
    struct pdb_arena *arena = judgement->arena;
    struct pdb_trust *trust = judgement->trust;
    judgement->staged = staged != whole;
    bool fixed_time = pdb_runs_for_fixed_time(judgement, whole);
    judgement->terms.work_known &= !(fixed_time && pdb_scales_by_cost(&judgement->scaling));
    struct outcome *outcome =
        outcome_within(judgement, whole, judgement->comparison.settings->within);
    struct pdb_mix mix;
    PDB_TRY(look(judgement, whole, staged, outcome, err));
    measure_overall(judgement);
    measure_total(judgement, outcome);
    judgement->evidence.fixed_time = fixed_time && !judgement->evidence.total_aside;
    PDB_TRY(pdb_check_mix(arena, &outcome->survey, &outcome->whole, &outcome->strata,
                          judgement->comparison.type, judgement->equal_work, &mix, err));
    PDB_TRY(guard_against_mix(judgement, &mix, &outcome, err));
    measure_rest(judgement, outcome);
    PDB_TRY(adopt(judgement, outcome, err));
    set_check(judgement, PDB_MIX, mix.check);
    judgement->mix_figures = mix.figures;
    set_check(judgement, PDB_LOAD,
              pdb_check_load(arena, &outcome->survey, trust->relative, failed(judgement, PDB_MIX),
                             fixed_time));
    pdb_mind_unnamed(judgement, whole, staged);
    if (judgement->blind)
        set_check(judgement, PDB_LOAD,
                  pdb_check_of(arena, PDB_CHECK_UNKNOWN,
                               "Not checked, since too much of the code has no names."));
    bool negative = pdb_has_negative_costs(whole);
    if (negative) { /* these are all ratios of totals */
        trust->relative = trust->low = trust->high = NAN;
        for (enum pdb_check_name name = PDB_MIX; name <= PDB_LOAD; name++)
            set_check(judgement, name,
                      pdb_check_of(arena, PDB_CHECK_UNKNOWN,
                                   "Not checked, since a side has negative costs."));
    }
    judgement->late = pdb_late_rise(judgement);
    judgement->evidence.late_rise = judgement->late.delta > 0;
    judgement->evidence.obstacle = pdb_obstacle_of(judgement, &outcome->whole, negative);
    conclude(judgement, &judgement->findings);
    return PDB_OK;
}
