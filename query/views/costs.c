#include "query/views/costs.h"

#include "query/views/cells.h"

static const int64_t *compared(const struct pdb_costs *costs, size_t side)
{
    return costs->by_total ? costs->total[side] : costs->self[side];
}

enum pdb_status pdb_costs_compare(struct pdb_query *query, const struct pdb_rows *rows,
                                  struct pdb_costs *costs, struct pdb_error *err)
{
    costs->by_total = query->result->by_total = rows->by_total;
    if (query->judgement)
        return pdb_judge_rows(query->judgement, rows, &costs->changes, err);
    if (!query->statement->diff)
        return PDB_OK;
    costs->changes = PDB_RAW_ARRAY(query->work, struct pdb_change, costs->count);
    for (size_t key = 0; key < costs->count; key++)
        costs->changes[key] = pdb_untested_change(
            (double)compared(costs, PDB_BASELINE)[key] / query->sides[0].divisor,
            (double)compared(costs, PDB_NEW)[key] / query->sides[1].divisor);
    return PDB_OK;
}

enum pdb_status pdb_costs_of(struct pdb_query *query, const struct pdb_rows *rows,
                             struct pdb_costs *out, struct pdb_error *err)
{
    const struct pdb_cost *costs =
        query->judgement ? pdb_judged_costs(query->judgement, rows) : NULL;
    if (!costs)
        costs = pdb_costs_by_key(query->work, &rows->dataset->tree, rows->dataset->self,
                                 rows->grouping);
    *out = (struct pdb_costs){.count = rows->grouping.count};
    for (size_t side = 0; side < query->side_count; side++) {
        out->self[side] = PDB_RAW_ARRAY(query->work, int64_t, out->count);
        out->total[side] = PDB_RAW_ARRAY(query->work, int64_t, out->count);
        for (size_t key = 0; key < out->count; key++) {
            out->self[side][key] = costs[key].self[side];
            out->total[side][key] = costs[key].total[side];
        }
    }
    return pdb_costs_compare(query, rows, out, err);
}

bool pdb_costs_wanted(const struct pdb_query *query, const struct pdb_costs *costs, uint32_t key)
{
    enum pdb_only only = query->statement->settings.only;
    if (!costs->changes || only == PDB_ONLY_ALL)
        return true;
    enum pdb_change_kind kind = costs->changes[key].kind;
    return (only != PDB_ONLY_SHRANK && (kind == PDB_CHANGE_GREW || kind == PDB_CHANGE_NEW)) ||
           (only != PDB_ONLY_GREW && (kind == PDB_CHANGE_SHRANK || kind == PDB_CHANGE_GONE));
}

static void show_amounts(struct pdb_query *query, const char *name, size_t side,
                         const int64_t *sums, const uint32_t *keys)
{
    union pdb_cell *cells = pdb_add_field(query, name, PDB_FIELD_AMOUNT);
    for (size_t row = 0; row < query->result->rows; row++)
        cells[row] = pdb_amount_cell(query, sums[keys[row]], query->sides[side].divisor);
}

static const union pdb_cell *show_shares(struct pdb_query *query, const char *name, size_t side,
                                         const int64_t *sums, const uint32_t *keys)
{
    union pdb_cell *cells = pdb_add_field(query, name, PDB_FIELD_PERCENT);
    for (size_t row = 0; row < query->result->rows; row++)
        cells[row].real = pdb_share(sums[keys[row]], query->sides[side].total);
    return cells;
}

static union pdb_cell *add_real_amounts(struct pdb_query *query, const char *name)
{
    return pdb_result_add_field(query->arena, query->result, pdb_str_of(name), PDB_FIELD_AMOUNT,
                                true);
}

static void show_changes(struct pdb_query *query, const struct pdb_costs *costs,
                         const uint32_t *keys)
{
    static const struct pdb_str kinds[] = {{"none", 4}, {"grew", 4}, {"shrank", 6},
                                           {"new", 3},  {"gone", 4}, {"moved", 5}};
    const union pdb_cell *before =
        show_shares(query, "baseline_percent", PDB_BASELINE, compared(costs, PDB_BASELINE), keys);
    const union pdb_cell *after =
        show_shares(query, "new_percent", PDB_NEW, compared(costs, PDB_NEW), keys);
    union pdb_cell *points = pdb_add_field(query, "delta_points", PDB_FIELD_PERCENT);
    union pdb_cell *delta = add_real_amounts(query, "delta");
    union pdb_cell *relative = pdb_add_field(query, "relative", PDB_FIELD_RATIO);
    union pdb_cell *low = add_real_amounts(query, "low");
    union pdb_cell *high = add_real_amounts(query, "high");
    union pdb_cell *q = pdb_add_field(query, "q", PDB_FIELD_RATIO);
    union pdb_cell *kind = pdb_add_field(query, "change", PDB_FIELD_TEXT);
    for (size_t row = 0; row < query->result->rows; row++) {
        const struct pdb_change *change = &costs->changes[keys[row]];
        points[row].real = after[row].real - before[row].real;
        delta[row].real = change->delta;
        relative[row].real = change->relative;
        low[row].real = change->low;
        high[row].real = change->high;
        q[row].real = change->q;
        kind[row].text = &kinds[change->kind];
    }
}

void pdb_costs_show(struct pdb_query *query, const struct pdb_costs *costs, const uint32_t *keys)
{
    if (!costs->changes) {
        show_amounts(query, "self", 0, costs->self[0], keys);
        show_amounts(query, "total", 0, costs->total[0], keys);
        show_shares(query, "self_percent", 0, costs->self[0], keys);
        show_shares(query, "total_percent", 0, costs->total[0], keys);
        return;
    }
    show_amounts(query, "baseline_self", PDB_BASELINE, costs->self[PDB_BASELINE], keys);
    show_amounts(query, "baseline_total", PDB_BASELINE, costs->total[PDB_BASELINE], keys);
    show_amounts(query, "new_self", PDB_NEW, costs->self[PDB_NEW], keys);
    show_amounts(query, "new_total", PDB_NEW, costs->total[PDB_NEW], keys);
    show_changes(query, costs, keys);
}
