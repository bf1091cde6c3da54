#include "query/plan/signs.h"

#include <math.h>

#include "query/plan/sides.h"
#include "query/stats/math/constants.h"

static bool values_cancel(const struct pdb_query *query, size_t side)
{
    const struct pdb_selection *selection = &query->selections[side];
    double size = 0;
    for (size_t i = 0; i < selection->chosen.count; i++) {
        const struct pdb_chosen *chosen = &selection->chosen.at[i];
        size += chosen->bucket->size * (double)pdb_query_multiplier(query, chosen);
    }
    double rarer = (size - fabs((double)query->sides[side].total)) / 2;
    return rarer > PDB_SIGNS_MATTER * size;
}

static void withhold_shares(struct pdb_result *result)
{
    for (size_t i = 0; i < result->fields.count; i++) {
        struct pdb_field *field = &result->fields.at[i];
        for (size_t row = 0; field->kind == PDB_FIELD_PERCENT && row < result->rows; row++)
            field->cells[row].real = NAN;
    }
}

void pdb_mind_signs(struct pdb_query *query)
{
    struct pdb_result *result = query->result;
    if (!query->type.name.len || pdb_view_is_listing(result->view) || result->refused)
        return;
    for (size_t side = 0; side < query->side_count; side++) {
        if (!values_cancel(query, side))
            continue;
        withhold_shares(result);
        if (result->table)
            withhold_shares(result->table);
        pdb_query_warn(query, pdb_format(query->work,
                                         "positive and negative values cancel in the total of "
                                         "%.200s, so no shares are given",
                                         result->sets[side].selector.ptr));
    }
}
