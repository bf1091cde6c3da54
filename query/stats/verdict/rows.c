/* The change in each row of a view. */
#include "query/stats/verdict/judgement.h"

#include <math.h>

#include "query/stats/math/constants.h"
#include "query/stats/tests/moves.h"

struct table {
    const struct pdb_judgement *judgement;
    const struct pdb_rows *rows;
    bool judged;    /* its tree is the one that the verdict is of */
    bool functions; /* and its keys are that tree's functions */
    struct pdb_weighed weighed;
    const struct pdb_cost *costs; /* by key, weighed */
    struct pdb_change *changes;
};

static const int64_t *sums_of(const struct table *table, size_t key)
{
    return table->rows->by_total ? table->costs[key].total : table->costs[key].self;
}

static void add_test(struct table *table, size_t key, const struct pdb_assessment *test)
{
    struct pdb_change *change = &table->changes[key];
    const int64_t *total = table->costs[key].total;
    double divisor = table->judgement->replicates.sides[PDB_BASELINE].divisor;
    change->low = pdb_estimate_bound(test->shown, PDB_INTERVAL_TAIL, -1) / divisor;
    change->high = pdb_estimate_bound(test->shown, PDB_INTERVAL_TAIL, 1) / divisor;
    change->q = test->q;
    if (test->real && change->delta > 0)
        change->kind = total[PDB_BASELINE] ? PDB_CHANGE_GREW : PDB_CHANGE_NEW;
    else if (test->real)
        change->kind = total[PDB_NEW] ? PDB_CHANGE_SHRANK : PDB_CHANGE_GONE;
}

/* The verdict's own test, where a function is a unit by itself. */
static const struct pdb_assessment *unit_test(const struct table *table, size_t key)
{
    const struct pdb_findings *findings = &table->judgement->findings;
    const struct pdb_assessment *test =
        table->functions && !table->rows->by_total ? pdb_test_of(&findings->tests, key) : NULL;
    double delta = pdb_delta(&table->weighed, sums_of(table, key));
    return test && fabs(test->shown->delta - delta) <=
                       1e-9 * pdb_size(&table->weighed, sums_of(table, key))
               ? test
               : NULL;
}

static void mark_moved(struct pdb_arena *arena, struct table *table)
{
    const struct pdb_judgement *judgement = table->judgement;
    const struct pdb_rows *rows = table->rows;
    double floor = judgement->terms.floor, largest;
    bool *traded = PDB_RAW_ARRAY(arena, bool, rows->dataset->tree.functions);
    for (uint32_t function = 0; function < rows->dataset->tree.functions; function++)
        traded[function] = pdb_traded(&judgement->findings, function);
    struct pdb_leaves leaves = {0};
    for (size_t key = 0; key < rows->grouping.count; key++) {
        enum pdb_change_kind *kind = &table->changes[key].kind;
        const int64_t *sums = sums_of(table, key);
        bool moved = table->functions && *kind == PDB_CHANGE_NONE && judgement->relinked[key] &&
                     pdb_reaches(pdb_size(&table->weighed, sums), floor);
        moved |= table->functions && !rows->by_total && traded[key] &&
                 pdb_reaches(pdb_delta(&table->weighed, sums), floor);
        /* Most of everything cannot have come from elsewhere, and is slow to look through. */
        bool everything =
            table->changes[key].delta > 0 && (double)sums[0] * table->weighed.unit[0] >
                                                 (1 - PDB_LEAST_YARDSTICK) * judgement->terms.whole;
        if (rows->by_total && *kind != PDB_CHANGE_NONE && !everything) {
            if (!leaves.weighed)
                leaves = pdb_leaves_of(arena, &table->weighed, judgement->costs, rows->grouping);
            leaves.unchanged = traded;
            moved = pdb_only_moved(&leaves, key, &largest);
        }
        *kind = moved ? PDB_CHANGE_MOVED : *kind;
    }
}

static enum pdb_status test_rows(struct pdb_arena *arena, struct table *table,
                                 struct pdb_error *err)
{
    const struct pdb_rows *rows = table->rows;
    const struct pdb_judgement *judgement = table->judgement;
    struct pdb_tests tests = {0};
    if (!table->functions || rows->by_total || !judgement->findings.units.plain)
        PDB_TRY(pdb_test_keys(
            arena, judgement->survey, rows->dataset, &table->weighed, table->costs,
            (struct pdb_columns){rows->grouping, .by_total = rows->by_total}, &tests, err));
    for (size_t key = 0; key < rows->grouping.count; key++) {
        const struct pdb_assessment *test = unit_test(table, key);
        test = !test && tests.column_of ? pdb_test_of(&tests, key) : test;
        if (test)
            add_test(table, key, test);
    }
    if (table->judged)
        mark_moved(arena, table);
    return PDB_OK;
}

const struct pdb_cost *pdb_judged_costs(const struct pdb_judgement *judgement,
                                        const struct pdb_rows *rows)
{
    const struct pdb_units *units = &judgement->findings.units;
    return rows->kind == PDB_ROWS_FUNCTIONS && rows->dataset == units->dataset ? units->costs
                                                                               : NULL;
}

enum pdb_status pdb_judge_rows(struct pdb_judgement *judgement, const struct pdb_rows *rows,
                               struct pdb_change **out, struct pdb_error *err)
{
    *out = PDB_RAW_ARRAY(judgement->arena, struct pdb_change, rows->grouping.count);
    struct pdb_arena *scratch = pdb_arena_child(judgement->arena);
    struct table table = {judgement, rows, rows->dataset == judgement->findings.units.dataset,
                          .changes = *out};
    table.functions = table.judged && rows->kind == PDB_ROWS_FUNCTIONS;
    table.weighed = table.judged
                        ? judgement->weighed
                        : pdb_weigh_by(scratch, pdb_shown_ruler(judgement->survey), rows->dataset);
    table.costs = table.functions ? judgement->costs
                                  : pdb_costs_by_key(scratch, &rows->dataset->tree,
                                                     table.weighed.self, rows->grouping);
    double divisor = judgement->replicates.sides[PDB_BASELINE].divisor;
    for (size_t key = 0; key < rows->grouping.count; key++) {
        const int64_t *sums = sums_of(&table, key);
        table.changes[key] = pdb_untested_change((double)sums[0] * table.weighed.unit[0],
                                                 (double)sums[1] * table.weighed.unit[1]);
        table.changes[key].delta /= divisor;
    }
    if (!rows->untested && !judgement->blind)
        PDB_TRY(test_rows(scratch, &table, err));
    pdb_arena_free(scratch);
    return PDB_OK;
}

struct pdb_change pdb_untested_change(double baseline, double new)
{
    return (struct pdb_change){pdb_difference(baseline, new), pdb_relative(baseline, new), NAN, NAN,
                               NAN};
}
