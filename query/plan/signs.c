#include "query/plan/signs.h"

#include <math.h>

/* The absolute values of a profile's selected samples, added up. That is stored only for the whole
 * profile, so a part of one is given its share by the totals of its groups. */
static double size_of(const struct pdb_chosen *chosen)
{
    const struct pdb_measure *measure = &chosen->entry->measures[chosen->type];
    if (measure->magnitude == measure->total)
        return (double)chosen->total;
    double all = 0, selected = 0;
    for (size_t group = 0; chosen->groups && group < chosen->head->group_count; group++) {
        double size =
            fabs((double)chosen->head->totals[group * chosen->head->type_count + chosen->type]);
        all += size;
        selected += chosen->groups[group] ? size : 0;
    }
    return (double)measure->magnitude * (all > 0 ? selected / all : 1);
}

static bool values_cancel(const struct pdb_query *query, size_t side)
{
    const struct pdb_selection *selection = &query->selections[side];
    double size = 0;
    for (size_t i = 0; i < selection->profiles.count; i++) {
        const struct pdb_chosen *chosen = &selection->profiles.at[i];
        size += size_of(chosen) * (double)pdb_query_multiplier(query, chosen);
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
    if (pdb_view_is_listing(result->view) || result->refused)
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
