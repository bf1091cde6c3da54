#include "cli/source/evidence.h"

#include <math.h>

double cli_number_in(const struct pdb_result *result, const char *name, size_t row)
{
    const struct pdb_field *field = pdb_result_field(result, name);
    return field ? pdb_cell_number(field, row) : NAN;
}

union pdb_cell cli_text_cell(struct pdb_arena *arena, struct pdb_str text)
{
    return (union pdb_cell){.text = text.ptr ? pdb_copy(arena, &text, 1, sizeof text) : NULL};
}

static size_t line_in(const struct pdb_result *result, const char *name, size_t row)
{
    double line = cli_number_in(result, name, row);
    return line > 0 && line <= INT32_MAX ? (size_t)line : 0;
}

static void add_cost(struct pdb_arena *arena, const struct pdb_result *result, size_t row,
                     size_t side, struct cli_side_code *code)
{
    bool baseline = result->diff && side == PDB_BASELINE;
    const char *total = !result->diff ? "total" : baseline ? "baseline_total" : "new_total";
    const char *self = !result->diff ? "self" : baseline ? "baseline_self" : "new_self";
    struct cli_cost cost = {row, pdb_text_in(result, baseline ? "baseline_file" : "file", row),
                            line_in(result, baseline ? "baseline_line" : "line", row),
                            cli_number_in(result, total, row)};
    if (cost.total == 0 && cli_number_in(result, self, row) == 0)
        return;
    if (result->diff) {
        struct pdb_marker marker = pdb_marker_of(result, 0, 0, false);
        cost.total = pdb_compared_cost(&marker, side, row);
    }
    PDB_PUSH(arena, code->costs, cost);
}

static void sight(const struct pdb_result *result, struct pdb_str name, size_t side,
                  struct cli_side_code *code)
{
    const struct cli_cost *costs = code->costs.at, *most = costs;
    struct cli_range *sampled = &code->sighting.sampled;
    if (!code->costs.count)
        return;
    for (size_t i = 0; i < code->costs.count; i++)
        most = fabs(costs[i].total) > fabs(most->total) ? &costs[i] : most;
    const char *start = result->diff && side == PDB_BASELINE ? "baseline_start_line" : "start_line";
    code->sighting = (struct cli_sighting){name, most->path, line_in(result, start, most->row)};
    for (size_t i = 0; i < code->costs.count; i++)
        if (costs[i].line && pdb_str_equal(costs[i].path, most->path)) {
            sampled->first = PDB_MIN(sampled->first ? sampled->first : SIZE_MAX, costs[i].line);
            sampled->last = PDB_MAX(sampled->last, costs[i].line);
        }
}

struct cli_functions cli_functions_of(struct pdb_arena *arena, const struct cli_evidence *evidence)
{
    struct cli_functions functions = {0};
    struct pdb_intern names = {0};
    for (size_t row = evidence->from; row < evidence->to; row++) {
        struct pdb_str name = pdb_text_in(evidence->result, "name", row);
        uint32_t id = pdb_intern(arena, &names, name);
        if (id == functions.count)
            PDB_PUSH(arena, functions, (struct cli_function){name, row});
        for (size_t side = 0; side < evidence->sides; side++)
            add_cost(arena, evidence->result, row, side, &functions.at[id].sides[side]);
    }
    for (size_t i = 0; i < functions.count; i++)
        for (size_t side = 0; side < evidence->sides; side++)
            sight(evidence->result, functions.at[i].name, side, &functions.at[i].sides[side]);
    return functions;
}

enum pdb_status cli_place_function(const struct cli_evidence *evidence,
                                   struct cli_function *function, struct pdb_error *err)
{
    for (size_t side = 0; side < evidence->sides && evidence->git; side++) {
        struct cli_side_code *code = &function->sides[side];
        if (!code->costs.count)
            code->sighting =
                (struct cli_sighting){function->name, function->sides[!side].sighting.path};
        PDB_TRY(cli_locate(evidence->git, evidence->revisions[side].commit, &code->sighting,
                           &code->place, err));
    }
    return PDB_OK;
}

size_t cli_index_of(const struct cli_side_code *code, const struct cli_cost *cost)
{
    struct cli_range range = code->place.range;
    bool inside = code->place.file && cost->line >= range.first && cost->line <= range.last &&
                  pdb_str_equal(cost->path, code->sighting.path);
    return inside ? cost->line - range.first : SIZE_MAX;
}
