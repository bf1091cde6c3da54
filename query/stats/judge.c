#include "query/stats/judgement.h"

#include <math.h>

#include "query/stats/distributions.h"

static void start_trust(struct pdb_judgement *judgement)
{
    static const char *const names[PDB_CHECKS] = {"declared", "service",  "mix",    "load",
                                                  "drift",    "sampling", "balance"};
    const struct pdb_side *sides = judgement->comparison.sides;
    struct pdb_trust *trust = judgement->trust;
    *trust = (struct pdb_trust){
        .detectable_percent = NAN,
        .scale_mode = judgement->scaling.name,
        .factor = NAN,
        .basis = judgement->scaling.basis_name,
        .relative = NAN,
        .low = NAN,
        .high = NAN,
        .replicate_unit = judgement->replication.unit,
        .replicates = {sides[PDB_BASELINE].replicates, sides[PDB_NEW].replicates},
    };
    for (size_t i = 0; i < PDB_CHECKS; i++)
        PDB_PUSH(judgement->arena, trust->checks,
                 (struct pdb_check){names[i], PDB_CHECK_UNKNOWN,
                                    PDB_STR("Not checked, since no diff was built.")});
    judgement->checks = trust->checks.at;
}

enum pdb_status pdb_judge_begin(struct pdb_arena *arena, const struct pdb_comparison *comparison,
                                struct pdb_trust *trust, bool *refused, struct pdb_judgement **out,
                                struct pdb_error *err)
{
    struct pdb_judgement *judgement = *out = PDB_NEW(arena, struct pdb_judgement);
    *judgement = (struct pdb_judgement){.arena = arena, .comparison = *comparison, .trust = trust};
    judgement->replication = pdb_replicate(arena, comparison->sides);
    PDB_TRY(pdb_scaling_read(arena, comparison, &judgement->scaling, err));
    start_trust(judgement);
    pdb_check_declared(judgement);
    pdb_check_service(judgement);
    pdb_check_balance(judgement);
    *refused = judgement->checks[PDB_DECLARED].status == PDB_CHECK_FAIL;
    if (*refused) {
        pdb_check_drift(judgement);
        pdb_check_sampling(judgement);
        pdb_give_verdict(judgement);
    }
    return PDB_OK;
}

/* Also says what unchanged code is expected to cost. */
static void measure_overall(struct pdb_judgement *judgement)
{
    const struct pdb_replication *replication = &judgement->replication;
    double *totals = PDB_ARRAY(judgement->arena, double, replication->count),
           basis[PDB_SIDES] = {0};
    judgement->basis = PDB_ARRAY(judgement->arena, double, replication->count);
    for (size_t s = 0; s < PDB_SIDES; s++)
        for (size_t i = 0; i < replication->sides[s].count; i++) {
            const struct pdb_member *member = &replication->sides[s].members[i];
            size_t replicate = pdb_replicate_index(replication, s, member->replicate);
            totals[replicate] += (double)member->total;
            judgement->basis[replicate] += judgement->scaling.basis[s][i];
            basis[s] += judgement->scaling.basis[s][i];
        }
    judgement->overall = pdb_compare_rates(judgement->arena, replication, totals, judgement->basis);
    judgement->trust->relative = judgement->overall.relative;
    judgement->trust->low = judgement->overall.low;
    judgement->trust->high = judgement->overall.high;

    /* Unless the work is known to be equal, a few percent more or less load is no surprise. */
    double error = judgement->overall.error;
    judgement->request.ratio = basis[PDB_NEW] / basis[PDB_BASELINE];
    judgement->request.slack =
        hypot(isnan(error) ? 0.05 : error, judgement->equal_work ? 0.01 : 0.05);
}

/* Where most code moved alike, the load differs, and a search inside one label value should expect
 * that of its unchanged code too. */
static void expect_load(struct pdb_judgement *judgement, const struct pdb_reference *reference)
{
    const struct pdb_dataset *whole = judgement->whole;
    double unchanged[PDB_SIDES] = {0}, total[PDB_SIDES] = {0};
    for (size_t i = 0; i < whole->slices.count; i++) {
        unchanged[whole->slices.at[i].side] += (double)reference->unchanged[i];
        total[whole->slices.at[i].side] += (double)reference->total[i];
    }
    double ratio = unchanged[PDB_NEW] / unchanged[PDB_BASELINE];
    if (unchanged[PDB_BASELINE] > fabs(total[PDB_BASELINE]) / 2 &&
        unchanged[PDB_NEW] > fabs(total[PDB_NEW]) / 2 &&
        fabs(log(ratio / judgement->request.ratio)) > 2 * judgement->request.slack)
        judgement->request.ratio = ratio;
}

/* The change in the staged total, where the scale lets a change in everything count. */
static enum pdb_status test_uniform(struct pdb_judgement *judgement, struct pdb_outcome *outcome,
                                    struct pdb_error *err)
{
    struct pdb_arena *arena = judgement->arena;
    const struct pdb_dataset *staged = judgement->staged;
    const struct pdb_layout *layout = &outcome->weights.layout;
    if (layout->by_cost && !judgement->equal_work)
        return PDB_OK;
    int64_t *totals = outcome->weights.reference.total;
    if (staged != judgement->whole) {
        PDB_TRY(pdb_tally_parts(arena, pdb_all_slices(staged), NULL, 1, &totals, err));
        pdb_merge_repeats(staged, totals);
    }
    double *costs = PDB_ARRAY(arena, double, layout->bins.count + layout->replication->count);
    double delta, p, baseline = 0;
    for (size_t i = 0; i < staged->slices.count; i++) {
        const struct pdb_bin *bin = &layout->bins.at[layout->bin_of_slice[i]];
        baseline += bin->side == PDB_BASELINE ? (double)totals[i] : 0;
        if (layout->by_cost)
            costs[bin->replicate] += (double)totals[i];
        else
            costs[layout->bin_of_slice[i]] += (double)totals[i] * bin->weight;
    }
    if (layout->by_cost) {
        struct pdb_rate_change change =
            pdb_compare_rates(arena, layout->replication, costs, judgement->basis);
        delta = change.relative * baseline;
        p = change.p;
    } else {
        const struct pdb_estimate *estimate = pdb_compare(arena, layout, costs, 1, 1);
        delta = estimate->delta;
        p = estimate->p;
    }
    if (p < PDB_BEYOND_NOISE && pdb_reaches_floor(&outcome->trial, delta))
        outcome->uniform = delta;
    return PDB_OK;
}

static void add_up(struct pdb_outcome *outcome)
{
    double variance = 0;
    outcome->net = 0;
    bool grew = false, shrank = false;
    for (size_t i = 0; i < outcome->findings.real.count; i++) {
        const struct pdb_finding *finding = &outcome->findings.real.at[i];
        outcome->net += finding->delta;
        variance += finding->variance;
        grew |= finding->delta > 0;
        shrank |= finding->delta < 0;
    }
    bool cancel = grew && shrank &&
                  (!pdb_reaches_floor(&outcome->trial, outcome->net) ||
                   fabs(outcome->net) < 2 * sqrt(variance));
    if (outcome->uniform != 0)
        outcome->net = outcome->uniform;
    else if (cancel || (!grew && !shrank)) {
        outcome->verdict = cancel ? PDB_VERDICT_MIXED : PDB_VERDICT_UNCHANGED;
        return;
    }
    outcome->verdict = outcome->net > 0 ? PDB_VERDICT_REGRESSED : PDB_VERDICT_IMPROVED;
}

static enum pdb_status find_outcome(struct pdb_judgement *judgement,
                                    const struct pdb_weights *weights, struct pdb_outcome **out,
                                    struct pdb_error *err)
{
    struct pdb_arena *arena = judgement->arena;
    const struct pdb_dataset *staged = judgement->staged;
    const struct pdb_side *sides = judgement->comparison.sides;
    const struct pdb_settings *settings = judgement->comparison.settings;
    struct pdb_outcome *outcome = *out = PDB_NEW(arena, struct pdb_outcome);
    outcome->weights = *weights;
    /* Against an empty baseline, sizes are told by the new side. */
    double whole = fabs(sides[PDB_BASELINE].total ? (double)sides[PDB_BASELINE].total
                                                  : (double)sides[PDB_NEW].total * weights->factor);
    double floor = settings->has_floor ? settings->floor_percent : PDB_DEFAULT_FLOOR_PERCENT;
    outcome->trial = (struct pdb_trial){
        .dataset = staged,
        .layout = &outcome->weights.layout,
        .weighed = pdb_weigh(arena, weights, staged),
        .whole = whole,
        .floor = whole * floor / 100,
        .stop = judgement->comparison.stop,
    };
    const struct pdb_cost *costs =
        outcome->trial.weighed.self[PDB_NEW] == judgement->whole->self[PDB_NEW] &&
                staged == judgement->whole
            ? judgement->request.costs
            : pdb_weighed_costs(arena, &outcome->trial.weighed, pdb_by_function(&staged->tree));
    PDB_TRY(pdb_findings_of(arena, &outcome->trial, costs, &outcome->findings, err));
    PDB_TRY(test_uniform(judgement, outcome, err));
    add_up(outcome);
    return PDB_OK;
}

static enum pdb_status find_weights(struct pdb_judgement *judgement, struct pdb_weights *out,
                                    struct pdb_error *err)
{
    struct pdb_arena *arena = judgement->arena;
    const struct pdb_dataset *whole = judgement->whole;
    struct pdb_weighed unweighted = {&whole->tree,
                                     {whole->self[PDB_BASELINE], whole->self[PDB_NEW]}};
    struct pdb_reference_request *request = &judgement->request;
    request->replication = &judgement->replication;
    request->dataset = whole;
    request->costs = pdb_weighed_costs(arena, &unweighted, pdb_by_function(&whole->tree));
    request->equal_work = judgement->equal_work;
    request->stop = judgement->comparison.stop;

    struct pdb_str label = judgement->comparison.settings->within;
    struct pdb_strata strata = pdb_strata_of(arena, whole, judgement->comparison.sides, label);
    struct pdb_reference reference;
    PDB_TRY(pdb_find_reference(arena, request, &reference, err));
    expect_load(judgement, &reference);
    if (strata.values.count > 1)
        PDB_TRY(pdb_find_references(arena, request, &strata, &reference, err));
    *out =
        pdb_weights(arena, &judgement->replication, &judgement->scaling, whole, strata, reference);
    if (out->shared == 0 && strata.values.count > 1)
        return pdb_fail(err, PDB_BAD_QUERY,
                        "cannot compare within %.*s: no value of it is on both sides",
                        PDB_FMT(label));
    return PDB_OK;
}

static bool has_finding(const struct pdb_findings *findings, const struct pdb_finding *like)
{
    for (size_t i = 0; i < findings->real.count; i++)
        if (findings->real.at[i].function == like->function)
            return findings->real.at[i].delta * like->delta > 0;
    return false;
}

/* Under `share`, one change moves every other share the other way. Those rows are marked, but they
 * are a change spread evenly over the rest, and must not cancel it. `auto` tells which they are. */
static enum pdb_status drop_echoes(struct pdb_judgement *judgement, struct pdb_error *err)
{
    struct pdb_outcome *outcome = judgement->outcome, *by_auto;
    if (judgement->scaling.mode != PDB_SCALE_SHARE || outcome->findings.real.count == 0 ||
        outcome->weights.reference.contested)
        return PDB_OK;
    struct pdb_scaling scaling = judgement->scaling;
    scaling.mode = PDB_SCALE_AUTO;
    struct pdb_weights weights =
        pdb_weights(judgement->arena, &judgement->replication, &scaling, judgement->whole,
                    outcome->weights.strata, outcome->weights.reference);
    PDB_TRY(find_outcome(judgement, &weights, &by_auto, err));
    if (by_auto->verdict != PDB_VERDICT_REGRESSED && by_auto->verdict != PDB_VERDICT_IMPROVED)
        return PDB_OK;
    size_t kept = 0;
    for (size_t i = 0; i < outcome->findings.real.count; i++) {
        struct pdb_finding finding = outcome->findings.real.at[i];
        if (finding.delta * by_auto->net > 0 || has_finding(&by_auto->findings, &finding))
            outcome->findings.real.at[kept++] = finding;
    }
    if (kept > 0) {
        outcome->findings.real.count = kept;
        add_up(outcome);
    }
    return PDB_OK;
}

/* A small move in the mix passes the check, yet makes every function under one value look changed.
 * So a verdict that does not survive `within` gives way to the one that does. */
static enum pdb_status guard_against_mix(struct pdb_judgement *judgement,
                                         const struct pdb_suspect *suspect, struct pdb_error *err)
{
    if (!suspect->strata.label.len || judgement->comparison.settings->within.len ||
        judgement->scaling.mode != PDB_SCALE_AUTO || judgement->equal_work ||
        judgement->outcome->verdict == PDB_VERDICT_UNCHANGED)
        return PDB_OK;
    struct pdb_reference reference;
    PDB_TRY(pdb_find_references(judgement->arena, &judgement->request, &suspect->strata, &reference,
                                err));
    struct pdb_weights weights =
        pdb_weights(judgement->arena, &judgement->replication, &judgement->scaling,
                    judgement->whole, suspect->strata, reference);
    struct pdb_outcome *within;
    PDB_TRY(find_outcome(judgement, &weights, &within, err));
    if (within->verdict != judgement->outcome->verdict) {
        judgement->outcome = within;
        pdb_report_reweighting(judgement, suspect);
    }
    return PDB_OK;
}

static double detectable_percent(const struct pdb_judgement *judgement)
{
    const struct pdb_outcome *outcome = judgement->outcome;
    const struct pdb_rate_change *overall = &judgement->overall;
    if (!judgement->replication.measured || outcome->trial.whole == 0)
        return NAN;
    /* A change in everything is left to the overall test, or else to the load check. */
    double uniform = judgement->equal_work ? 0 : PDB_LOAD_LIMIT;
    if (!isnan(overall->p))
        uniform =
            fmax(uniform, (pdb_t_critical(PDB_BEYOND_NOISE, overall->df) + 0.84) * overall->error);
    double whole = outcome->trial.whole;
    return 100 * pdb_detectable(&outcome->trial, &outcome->findings, uniform * whole) / whole;
}

enum pdb_status pdb_judge(struct pdb_judgement *judgement, const struct pdb_dataset *whole,
                          const struct pdb_dataset *staged, struct pdb_error *err)
{
    judgement->whole = whole;
    judgement->staged = staged;
    measure_overall(judgement);
    struct pdb_weights weights;
    struct pdb_suspect suspect;
    PDB_TRY(find_weights(judgement, &weights, err));
    PDB_TRY(pdb_check_mix(judgement, &weights, &suspect, err));
    PDB_TRY(find_outcome(judgement, &weights, &judgement->outcome, err));
    PDB_TRY(drop_echoes(judgement, err));
    PDB_TRY(guard_against_mix(judgement, &suspect, err));
    pdb_check_load(judgement, &judgement->outcome->weights);
    pdb_check_drift(judgement);
    pdb_check_sampling(judgement);

    const struct pdb_side *sides = judgement->comparison.sides;
    judgement->trust->factor =
        pdb_shown_factor(&judgement->scaling, sides, judgement->outcome->weights.factor);
    judgement->trust->detectable_percent = detectable_percent(judgement);
    pdb_give_verdict(judgement);
    return PDB_OK;
}

const struct pdb_cost *pdb_judged_costs(const struct pdb_judgement *judgement,
                                        const struct pdb_rows *rows)
{
    const struct pdb_outcome *outcome = judgement->outcome;
    if (rows->kind != PDB_ROWS_FUNCTIONS)
        return NULL;
    if (rows->dataset == judgement->whole)
        return judgement->request.costs;
    bool as_sampled = outcome->trial.weighed.self[PDB_NEW] == rows->dataset->self[PDB_NEW];
    return as_sampled ? outcome->findings.costs : NULL;
}
