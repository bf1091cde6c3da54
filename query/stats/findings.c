#include "query/stats/findings.h"

#include <math.h>

#include "query/stats/distributions.h"
#include "query/stats/relatives.h"

/* Subtrees are many and overlap, so a change spread over one must be surer, and a good part either
 * of the subtree or of everything. */
#define SPREAD_Q 0.005
#define SPREAD_OF_OWN 0.10
#define SPREAD_OF_WHOLE 0.05

/* The search for changes spread over a function's callees, among the samples not yet explained. */
struct spread {
    const struct pdb_trial *trial;
    struct pdb_findings *findings;
    uint8_t *explained; /* by node */
    struct pdb_cost *costs;
    struct pdb_tests tests;
};

static void leave_out_explained(struct pdb_arena *arena, struct spread *spread)
{
    const struct pdb_findings *findings = spread->findings;
    const struct pdb_weighed *weighed = &spread->trial->weighed;
    const struct pdb_tree *tree = weighed->tree;
    bool *explained = PDB_RAW_ARRAY(arena, bool, tree->functions);
    for (size_t function = 0; function < tree->functions; function++)
        explained[function] =
            findings->cancelled[function] ||
            pdb_is_real(spread->trial, pdb_estimate_of(&findings->tests, function));
    struct pdb_ledger ledger = pdb_ledger_new(arena, tree, pdb_by_function(tree), findings->costs);
    spread->explained = PDB_ARRAY(arena, uint8_t, tree->count);
    for (uint32_t node = 1; node < tree->count; node++)
        if (explained[tree->function[node]]) {
            spread->explained[node] = true;
            pdb_ledger_add(&ledger, node, -weighed->self[PDB_BASELINE][node],
                           -weighed->self[PDB_NEW][node]);
        }
    pdb_ledger_finish(&ledger);
    spread->costs = ledger.costs;
}

/* Whether the sums alone allow a spread change. Mostly none do, which saves the test. */
static bool could_be_spread(const struct spread *spread, size_t function)
{
    const struct pdb_trial *trial = spread->trial;
    const struct pdb_cost *cost = &spread->costs[function];
    double delta = fabs(pdb_delta(&trial->weighed, cost->total));
    double own = (pdb_size(&trial->weighed, cost->total) - delta) / 2;
    return pdb_reaches_floor(trial, delta) &&
           delta >= fmin(SPREAD_OF_OWN * own, SPREAD_OF_WHOLE * trial->whole) &&
           (cost->total[PDB_BASELINE] != cost->self[PDB_BASELINE] ||
            cost->total[PDB_NEW] != cost->self[PDB_NEW]);
}

static int by_evidence(const void *a, const void *b, void *context)
{
    const struct spread *spread = context;
    uint32_t f = *(const uint32_t *)a, g = *(const uint32_t *)b;
    const struct pdb_estimate *x = pdb_estimate_of(&spread->tests, f);
    const struct pdb_estimate *y = pdb_estimate_of(&spread->tests, g);
    double tx = x->delta * x->delta / x->variance, ty = y->delta * y->delta / y->variance;
    return tx != ty ? PDB_ORDER(ty, tx) : pdb_function_compare(spread->trial->weighed.tree, f, g);
}

/* Changes that are part of the yardstick make all else seem to move the other way. This is by how
 * much, as a ratio of both sides' cost together. */
static double echo_of_findings(const struct spread *spread)
{
    const struct pdb_layout *layout = spread->trial->layout;
    const struct pdb_findings *findings = spread->findings;
    double delta = 0, size = 0, exposure = 0;
    for (size_t i = 0; i < findings->real.count; i++) {
        delta += findings->real.at[i].delta;
        size +=
            pdb_size(&spread->trial->weighed, findings->costs[findings->real.at[i].function].self);
    }
    for (size_t b = 0; b < layout->bins.count; b++)
        exposure += layout->bins.at[b].exposure;
    double inside = size - (layout->whole[PDB_BASELINE] + layout->whole[PDB_NEW] - exposure);
    if (!layout->by_cost || size == 0 || inside <= 0 || inside >= exposure)
        return 0;
    return -delta * inside / size / (exposure - inside);
}

/* Takes the candidates surest first. Each explains its samples, so a caller counts no more than
 * what is left of it. */
static void claim(struct pdb_arena *arena, struct pdb_arena *scratch, struct spread *spread,
                  const bool *wanted, const uint32_t *candidates, size_t count)
{
    const struct pdb_weighed *weighed = &spread->trial->weighed;
    const struct pdb_tree *tree = weighed->tree;
    struct pdb_gathered nodes = pdb_outermost_nodes(scratch, tree, pdb_by_function(tree), wanted);
    struct pdb_leaves leaves = pdb_leaves_new(scratch, tree);
    double echo = echo_of_findings(spread);
    for (size_t i = 0; i < count; i++) {
        uint32_t function = candidates[i];
        const struct pdb_estimate *estimate = pdb_estimate_of(&spread->tests, function);
        pdb_leaves_clear(&leaves);
        for (size_t at = nodes.start[function]; at < nodes.start[function + 1]; at++)
            pdb_leaves_add(&leaves, weighed, nodes.at[at], spread->explained);
        double delta = pdb_delta(weighed, leaves.sum);
        if (!pdb_reaches_floor(spread->trial, delta) || delta / estimate->delta < 0.5 ||
            echo * pdb_size(weighed, leaves.sum) / delta > 0.5 ||
            pdb_leaves_only_moved(&leaves, weighed, spread->costs, NULL))
            continue;
        PDB_PUSH(arena, spread->findings->real,
                 (struct pdb_finding){function, delta, estimate->variance, .spread = true});
        for (size_t at = nodes.start[function]; at < nodes.start[function + 1]; at++)
            memset(&spread->explained[nodes.at[at]], true, tree->end[nodes.at[at]] - nodes.at[at]);
    }
}

static enum pdb_status find_spread(struct pdb_arena *arena, struct pdb_arena *scratch,
                                   struct spread *spread, struct pdb_error *err)
{
    const struct pdb_tree *tree = spread->trial->weighed.tree;
    leave_out_explained(scratch, spread);
    bool *wanted = PDB_RAW_ARRAY(scratch, bool, tree->functions), any = false;
    for (size_t function = 0; function < tree->functions; function++)
        any |= wanted[function] = could_be_spread(spread, function);
    if (!any)
        return PDB_OK;
    PDB_TRY(pdb_test_keys(scratch, spread->trial, pdb_by_function(tree), spread->costs, true,
                          spread->explained, &spread->tests, err));
    PDB_VEC(uint32_t) candidates = {0};
    for (uint32_t function = 0; function < tree->functions; function++) {
        const struct pdb_estimate *estimate = pdb_estimate_of(&spread->tests, function);
        wanted[function] = wanted[function] && estimate && estimate->q < SPREAD_Q;
        if (wanted[function])
            PDB_PUSH(scratch, candidates, function);
    }
    pdb_sort(candidates.at, candidates.count, sizeof *candidates.at, by_evidence, spread);
    claim(arena, scratch, spread, wanted, candidates.at, candidates.count);
    return PDB_OK;
}

static int by_size(const void *a, const void *b, void *context)
{
    const struct pdb_finding *x = a, *y = b;
    return fabs(x->delta) != fabs(y->delta)
               ? PDB_ORDER(fabs(y->delta), fabs(x->delta))
               : pdb_function_compare(context, x->function, y->function);
}

enum pdb_status pdb_findings_of(struct pdb_arena *arena, const struct pdb_trial *trial,
                                const struct pdb_cost *costs, struct pdb_findings *out,
                                struct pdb_error *err)
{
    const struct pdb_tree *tree = trial->weighed.tree;
    *out = (struct pdb_findings){.costs = costs};
    PDB_TRY(
        pdb_test_keys(arena, trial, pdb_by_function(tree), costs, false, NULL, &out->tests, err));
    pdb_cancel_relatives(arena, trial, out);
    out->relinked = pdb_find_relinked(arena, trial, out);
    struct pdb_arena *scratch = pdb_arena_child(arena);
    PDB_TRY(find_spread(arena, scratch, &(struct spread){trial, out}, err));
    pdb_arena_free(scratch);
    pdb_sort(out->real.at, out->real.count, sizeof *out->real.at, by_size, (void *)tree);
    return PDB_OK;
}

double pdb_detectable(const struct pdb_trial *trial, const struct pdb_findings *findings,
                      double uniform)
{
    const double power = 0.84; /* the normal quantile of four in five */
    const struct pdb_tests *tests = &findings->tests;
    double worst = trial->floor, usual_df = 0;
    /* An estimate that fell back on its own few replicates would otherwise be doubted twice. */
    for (size_t i = 0; i < tests->count; i++)
        usual_df += fmin(tests->estimates[i].df, (double)trial->layout->replication->count) /
                    (double)tests->count;
    for (size_t i = 0; i < tests->count; i++) {
        const struct pdb_estimate *estimate = &tests->estimates[i];
        if (isnan(estimate->variance))
            return NAN;
        double cost = (fabs(estimate->cost[PDB_BASELINE]) + fabs(estimate->cost[PDB_NEW])) / 2;
        /* A function that is part of its own yardstick hides that part of its change. */
        const double *whole = trial->layout->whole;
        double others = trial->layout->by_cost ? 1 - 2 * cost / (whole[0] + whole[1]) : 1;
        if (others < 0.02) {
            worst = fmax(worst, uniform);
            continue;
        }
        double t = pdb_t_critical(PDB_REAL_Q / (double)tests->count, fmax(estimate->df, usual_df));
        double reach = (t + power) * sqrt(estimate->variance) / others;
        /* A function that grows gets noisier: this solves D = reach * sqrt(1 + D / 2 cost). */
        double half = cost > 0 ? reach * reach / (4 * cost) : 0;
        worst = fmax(worst, half + hypot(half, reach));
    }
    return worst;
}
