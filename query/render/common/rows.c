#include "query/render/common/rows.h"

#include <math.h>

#include "grammar/print.h"

/* A smaller relative change is never marked. */
#define SMALLEST_MARKED 0.001

struct pdb_str pdb_cell_text(const struct pdb_field *field, size_t row)
{
    return field && field->cells[row].text ? *field->cells[row].text : PDB_STR("");
}

struct pdb_str pdb_text_in(const struct pdb_result *result, const char *name, size_t row)
{
    return pdb_cell_text(pdb_result_field(result, name), row);
}

static void link_rows(struct pdb_arena *arena, struct pdb_outline *outline)
{
    size_t rows = outline->result->rows;
    const struct pdb_field *depth = pdb_result_field(outline->result, "depth");
    uint32_t *latest_at = PDB_RAW_ARRAY(arena, uint32_t, rows); /* by depth */
    outline->parent = PDB_RAW_ARRAY(arena, uint32_t, rows);
    outline->depth = PDB_RAW_ARRAY(arena, uint32_t, rows);
    outline->end = PDB_RAW_ARRAY(arena, uint32_t, rows);
    for (uint32_t row = 0; row < rows; row++) {
        uint32_t level = (uint32_t)depth->cells[row].integer;
        latest_at[level] = row;
        outline->depth[row] = level;
        outline->parent[row] = level ? latest_at[level - 1] : PDB_NONE;
        outline->end[row] = row + 1;
    }
    for (size_t row = rows; row--;) {
        uint32_t parent = outline->parent[row];
        if (parent != PDB_NONE)
            outline->end[parent] = PDB_MAX(outline->end[parent], outline->end[row]);
    }
}

enum pdb_status pdb_outline_of(struct pdb_arena *arena, const struct pdb_result *result,
                               const char *format, struct pdb_outline *out, struct pdb_error *err)
{
    if (result->view != PDB_VIEW_TREE)
        return pdb_fail(err, PDB_BAD_QUERY,
                        "%s shows call stacks, and `%s` has none: leave the view out, or choose "
                        "text, json, csv or markdown",
                        format, pdb_view_name(result->view));
    *out = (struct pdb_outline){
        .result = result,
        .sides = result->diff ? PDB_SIDES : 1,
        .name = pdb_result_field(result, "name"),
        .other = pdb_result_field(result, "other"),
        .self = {pdb_result_field(result, result->diff ? "baseline_self" : "self"),
                 pdb_result_field(result, "new_self")},
        .total = {pdb_result_field(result, result->diff ? "baseline_total" : "total"),
                  pdb_result_field(result, "new_total")},
        .each = result->each.len ? result->fields.at : NULL,
    };
    link_rows(arena, out);
    return PDB_OK;
}

const struct pdb_part *pdb_outline_part(const struct pdb_outline *outline, size_t root)
{
    const struct pdb_result *result = outline->result;
    for (size_t i = 0; i < result->parts.count; i++)
        if (pdb_str_equal(result->parts.at[i].value, pdb_cell_text(outline->each, root)))
            return &result->parts.at[i];
    return NULL;
}

double *pdb_outline_weights(struct pdb_arena *arena, const struct pdb_outline *outline)
{
    const struct pdb_result *result = outline->result;
    struct pdb_marker marker = pdb_marker_of(result, 0, 0, false);
    double *weights = PDB_ARRAY(arena, double, result->rows);
    double *callees = PDB_ARRAY(arena, double, result->rows *PDB_SIDES);
    for (size_t row = result->rows; row--;) {
        uint32_t parent = outline->parent[row];
        double totals = 0;
        for (size_t side = 0; side < outline->sides; side++) {
            double total = result->diff ? pdb_compared_cost(&marker, side, row)
                                        : pdb_cell_number(outline->total[side], row);
            if (pdb_cell_number(outline->self[side], row))
                weights[row] += fabs(total - callees[row * PDB_SIDES + side]);
            if (parent != PDB_NONE)
                callees[(size_t)parent * PDB_SIDES + side] += total;
            totals += fabs(total);
        }
        weights[row] = fmax(weights[row], totals);
        if (parent != PDB_NONE)
            weights[parent] += weights[row];
    }
    return weights;
}

struct pdb_marker pdb_marker_of(const struct pdb_result *result, size_t from, size_t to,
                                bool mark_noise)
{
    bool totals = result->by_total || result->view == PDB_VIEW_TREE;
    struct pdb_marker marker = {
        .change = pdb_result_field(result, "change"),
        .delta = pdb_result_field(result, "delta"),
        .relative = pdb_result_field(result, "relative"),
        .q = pdb_result_field(result, "q"),
        .values = {pdb_result_field(result, totals ? "baseline_total" : "baseline_self"),
                   pdb_result_field(result, totals ? "new_total" : "new_self")},
    };
    for (size_t row = from; row < to && !marker.tested; row++)
        marker.tested = !pdb_cell_is_null(marker.q, row);
    marker.raw = mark_noise || !marker.tested;
    return marker;
}

/* No one factor gives it, but `delta` and `relative` do. page/results.js does the same. */
double pdb_compared_cost(const struct pdb_marker *marker, size_t side, size_t row)
{
    double recorded = pdb_cell_number(marker->values[PDB_BASELINE], row);
    double delta = pdb_cell_number(marker->delta, row);
    double relative = pdb_cell_number(marker->relative, row);
    double baseline = isnan(relative) ? 0
                      : relative      ? copysign(delta / relative, recorded)
                                      : recorded;
    if (side == PDB_BASELINE)
        return baseline;
    return fabs(baseline + delta) > 1e-9 * fabs(baseline) ? baseline + delta : 0;
}

enum pdb_mark pdb_one_sided_mark(const struct pdb_marker *marker, size_t row)
{
    bool before = pdb_cell_number(marker->values[PDB_BASELINE], row) != 0;
    bool after = pdb_cell_number(marker->values[PDB_NEW], row) != 0;
    return before == after ? PDB_MARK_NONE : after ? PDB_MARK_NEW : PDB_MARK_GONE;
}

static enum pdb_mark raw_mark(const struct pdb_marker *marker, size_t row)
{
    enum pdb_mark one_sided = pdb_one_sided_mark(marker, row);
    if (one_sided != PDB_MARK_NONE)
        return one_sided;
    if (!(fabs(pdb_cell_number(marker->relative, row)) >= SMALLEST_MARKED))
        return PDB_MARK_NONE;
    return pdb_cell_number(marker->delta, row) > 0 ? PDB_MARK_GREW : PDB_MARK_SHRANK;
}

enum pdb_mark pdb_mark_of(const struct pdb_marker *marker, size_t row)
{
    struct pdb_str change = pdb_cell_text(marker->change, row);
    if (pdb_str_is(change, "moved"))
        return PDB_MARK_MOVED;
    bool found = change.len && !pdb_str_is(change, "none");
    return found || marker->raw ? raw_mark(marker, row) : PDB_MARK_NONE;
}
