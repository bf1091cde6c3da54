/* The change in each row of a view. */
#include "query/stats/judgement.h"

#include <math.h>

#include "query/stats/distributions.h"
#include "query/stats/overlap.h"

struct table {
    const struct pdb_rows *rows;
    struct pdb_trial trial;
    const struct pdb_findings *findings; /* NULL if the rows have finer frames than those */
    const struct pdb_cost *costs;
    struct pdb_change *changes;
    bool unrelated; /* the sides are, so nothing has merely moved */
};

static enum pdb_change_kind kind_of(const struct pdb_cost *cost, double delta)
{
    if (delta > 0)
        return cost->total[PDB_BASELINE] ? PDB_CHANGE_GREW : PDB_CHANGE_NEW;
    return cost->total[PDB_NEW] ? PDB_CHANGE_SHRANK : PDB_CHANGE_GONE;
}

static void add_tests(struct table *table, const struct pdb_tests *tests, double divisor)
{
    for (size_t key = 0; key < table->rows->grouping.count; key++) {
        const struct pdb_estimate *estimate = pdb_estimate_of(tests, key);
        struct pdb_change *change = &table->changes[key];
        if (pdb_is_real(&table->trial, estimate))
            change->kind = kind_of(&table->costs[key], estimate->delta);
        if (!estimate || isnan(estimate->p))
            continue;
        double reach = pdb_t_critical(0.05, estimate->df) * sqrt(estimate->variance) / divisor;
        change->low = change->delta - reach;
        change->high = change->delta + reach;
        change->q = estimate->q;
    }
}

/* A total has only moved if the functions that its samples end in cost what they did. */
static void mark_moved_totals(struct pdb_arena *arena, struct table *table)
{
    const struct pdb_weighed *weighed = &table->trial.weighed;
    struct pdb_grouping grouping = table->rows->grouping;
    bool *changed = PDB_RAW_ARRAY(arena, bool, grouping.count);
    for (size_t key = 0; key < grouping.count; key++)
        changed[key] = table->changes[key].kind != PDB_CHANGE_NONE;
    struct pdb_gathered nodes = pdb_outermost_nodes(arena, weighed->tree, grouping, changed);
    struct pdb_leaves leaves = pdb_leaves_new(arena, weighed->tree);
    for (size_t key = 0; key < grouping.count; key++) {
        /* Most of everything cannot have come from elsewhere, and is slow to look through. */
        const int64_t *total = table->costs[key].total;
        if (!changed[key] || ((double)total[PDB_BASELINE] * weighed->unit[PDB_BASELINE] >
                                  0.98 * table->trial.whole &&
                              table->changes[key].delta > 0))
            continue;
        pdb_leaves_clear(&leaves);
        for (size_t at = nodes.start[key]; at < nodes.start[key + 1]; at++)
            pdb_leaves_add(&leaves, weighed, nodes.at[at], NULL);
        if (pdb_leaves_only_moved(&leaves, weighed, table->findings->costs,
                                  table->findings->cancelled))
            table->changes[key].kind = PDB_CHANGE_MOVED;
    }
}

static void mark_moved_functions(struct table *table)
{
    const struct pdb_findings *findings = table->findings;
    for (size_t function = 0; function < table->rows->grouping.count; function++) {
        const int64_t *sums = pdb_cost_of(&table->costs[function], table->rows->by_total);
        enum pdb_change_kind *kind = &table->changes[function].kind;
        bool cancelled = findings->cancelled[function] && !table->rows->by_total &&
                         pdb_reaches_floor(&table->trial, pdb_delta(&table->trial.weighed, sums));
        bool relinked = findings->relinked[function] && *kind == PDB_CHANGE_NONE &&
                        pdb_reaches_floor(&table->trial, pdb_size(&table->trial.weighed, sums));
        if (cancelled || relinked)
            *kind = PDB_CHANGE_MOVED;
    }
}

static enum pdb_status test_rows(struct pdb_arena *arena, struct table *table, double divisor,
                                 struct pdb_error *err)
{
    const struct pdb_rows *rows = table->rows;
    bool functions = rows->kind == PDB_ROWS_FUNCTIONS && table->findings;
    struct pdb_tests tests;
    if (functions && !rows->by_total)
        tests = table->findings->tests;
    else
        PDB_TRY(pdb_test_keys(arena, &table->trial, rows->grouping, table->costs, rows->by_total,
                              NULL, &tests, err));
    add_tests(table, &tests, divisor);
    if (table->unrelated)
        return PDB_OK;
    if (rows->by_total && table->findings)
        mark_moved_totals(arena, table);
    if (functions)
        mark_moved_functions(table);
    return PDB_OK;
}

enum pdb_status pdb_judge_rows(struct pdb_judgement *judgement, const struct pdb_rows *rows,
                               struct pdb_change **out, struct pdb_error *err)
{
    const struct pdb_outcome *outcome = judgement->outcome;
    *out = PDB_RAW_ARRAY(judgement->arena, struct pdb_change, rows->grouping.count);
    struct pdb_arena *scratch = pdb_arena_child(judgement->arena);
    struct table table = {.rows = rows, .trial = outcome->trial, .changes = *out};
    if (rows->dataset == judgement->staged) {
        table.findings = &outcome->findings;
    } else {
        table.trial.dataset = rows->dataset;
        table.trial.weighed = pdb_weigh(scratch, &outcome->weights, rows->dataset);
    }
    const struct pdb_weighed *weighed = &table.trial.weighed;
    table.costs = rows->kind == PDB_ROWS_FUNCTIONS && table.findings
                      ? table.findings->costs
                      : pdb_weighed_costs(scratch, weighed, rows->grouping);

    double divisor = judgement->comparison.sides[PDB_BASELINE].divisor;
    for (size_t key = 0; key < rows->grouping.count; key++) {
        const int64_t *sums = pdb_cost_of(&table.costs[key], rows->by_total);
        double delta = pdb_delta(weighed, sums);
        double baseline = (double)sums[PDB_BASELINE] * weighed->unit[PDB_BASELINE];
        /* Growth from a negative baseline must not read as a fall. */
        table.changes[key] = (struct pdb_change){
            delta / divisor, baseline != 0 ? delta / fabs(baseline) : NAN, NAN, NAN, NAN};
    }
    if (!rows->untested) {
        table.unrelated = pdb_sides_are_unrelated(judgement);
        PDB_TRY(test_rows(scratch, &table, divisor, err));
    }
    pdb_arena_free(scratch);
    return PDB_OK;
}
