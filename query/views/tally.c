#include "query/views/tally.h"

#include "query/plan/load.h"
#include "query/plan/sides.h"

bool pdb_drops_samples(const struct pdb_statement *statement)
{
    for (size_t i = 0; i < statement->stages.count; i++) {
        enum pdb_stage_kind kind = statement->stages.at[i].kind;
        if (kind == PDB_STAGE_FOCUS || kind == PDB_STAGE_IGNORE || kind == PDB_STAGE_ROOT)
            return true;
    }
    return false;
}

static enum pdb_status recount_from_samples(struct pdb_query *query, struct pdb_totals *totals,
                                            struct pdb_error *err)
{
    struct pdb_dataset data;
    struct pdb_load load = {.labels = totals->sets.names, .staged = &data};
    PDB_TRY(pdb_query_load(query, &load, err));
    for (size_t i = 0; i < totals->rows.count; i++)
        totals->rows.at[i].total = 0;
    const uint32_t *kept = PDB_ARRAY(query->work, uint32_t, data.tree.count);
    const uint32_t *dropped = pdb_by_slot(query->work, &data, kept, 1);
    for (size_t i = 0; i < data.slices.count; i++) {
        const struct pdb_slice *slice = &data.slices.at[i];
        uint32_t set =
            pdb_label_set_of(query->work, &totals->sets, &data.label_sets.at[slice->label_set]);
        int64_t sums[2] = {0};
        pdb_add_slice(slice, dropped, sums);
        pdb_totals_add(
            query->work, totals,
            (struct pdb_total){slice->replicate * PDB_SIDES + slice->side, set, sums[0]});
    }
    return PDB_OK;
}

enum pdb_status pdb_tally(struct pdb_query *query, const struct pdb_strs *labels,
                          struct pdb_tallies *out, struct pdb_error *err)
{
    struct pdb_totals totals = {.sets.names = *labels};
    *out = (struct pdb_tallies){0};
    for (size_t side = 0; side < query->side_count; side++) {
        struct pdb_picks picks = pdb_query_picks(query, side, labels, false);
        PDB_TRY(pdb_selection_totals(&query->selections[side], &picks, &totals, err));
    }
    if (pdb_drops_samples(query->statement))
        PDB_TRY(recount_from_samples(query, &totals, err));
    for (size_t i = 0; i < totals.rows.count; i++) {
        const struct pdb_total *row = &totals.rows.at[i];
        PDB_PUSH(query->work, *out,
                 (struct pdb_tally){row->bin % PDB_SIDES, row->bin / PDB_SIDES,
                                    &totals.sets.sets.at[row->label_set], row->total, row->profiles,
                                    row->by_sample});
    }
    return PDB_OK;
}
