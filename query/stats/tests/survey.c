#include "query/stats/tests/survey.h"

#include <math.h>

#include "query/stats/math/constants.h"

bool pdb_load_moved(const struct pdb_survey *survey)
{
    const struct pdb_total *load = &survey->rulers.load;
    return load->p < PDB_BEYOND_NOISE / survey->terms.caution &&
           !(fabs(load->relative) < PDB_DEFAULT_FLOOR_PERCENT / 100);
}

/* `auto` never scales away the only thing there is, nor a change in work that is known to be equal.
 */
const struct pdb_ruler *pdb_shown_ruler(const struct pdb_survey *survey)
{
    const struct pdb_rulers *rulers = &survey->rulers;
    enum pdb_scale mode = survey->terms.scaling->mode;
    if (mode == PDB_SCALE_SHARE && rulers->has_shares)
        return &rulers->share;
    bool real = survey->terms.work_known && pdb_load_moved(survey);
    return mode == PDB_SCALE_AUTO && !rulers->lone && !real ? &rulers->yardstick : &rulers->basis;
}

struct pdb_weighed pdb_weigh_by(struct pdb_arena *arena, const struct pdb_ruler *ruler,
                                const struct pdb_dataset *dataset)
{
    return pdb_weigh(arena, dataset, ruler->bins, (const double(*)[PDB_SIDES])ruler->weights);
}

/* Against unchanged code a cost is free of the machine's noise, so that test is the keen one. But
 * where its own cost is what counts, that must bear out what its share says. */
static void conclude(const struct pdb_survey *survey, const struct pdb_ruler *shown,
                     struct pdb_assessment *out)
{
    const struct pdb_terms *terms = &survey->terms;
    const struct pdb_estimate *relative = out->relative, *own = out->absolute;
    bool own_counts = terms->work_known || shown == &survey->rulers.basis;
    bool borne_out = survey->rulers.has_yardstick && relative->delta * out->shown->delta > 0 &&
                     (!own_counts || own->delta / relative->delta >= PDB_BORNE_OUT);
    out->q = out->shown->q;
    if (borne_out)
        out->q = fmin(out->q, relative->q);
    else if (own_counts && shown != &survey->rulers.basis)
        out->q = own->delta * out->shown->delta > 0 || isnan(out->q) ? fmax(out->q, own->q) : 1;
    double limit = PDB_REAL_Q / terms->caution;
    out->real = !(out->q >= limit) && pdb_reaches(out->shown->delta, terms->floor);
    out->stands_out = out->real && borne_out && !(relative->q >= limit) &&
                      pdb_reaches(relative->delta, terms->floor);
}

struct pdb_assessment *pdb_assess(struct pdb_arena *arena, const struct pdb_survey *survey,
                                  struct pdb_matrix matrix, bool of_units)
{
    const struct pdb_rulers *rulers = &survey->rulers;
    const struct pdb_ruler *ruler = pdb_shown_ruler(survey);
    const struct pdb_estimate *shown = pdb_test_columns(arena, ruler, matrix);
    const struct pdb_estimate *relative = ruler == &rulers->yardstick || !rulers->has_yardstick
                                              ? shown
                                              : pdb_test_columns(arena, &rulers->yardstick, matrix);
    const struct pdb_estimate *absolute = ruler == &rulers->basis ? shown
                                          : of_units || survey->terms.work_known
                                              ? pdb_test_columns(arena, &rulers->basis, matrix)
                                              : shown;
    struct pdb_assessment *out = PDB_RAW_ARRAY(arena, struct pdb_assessment, matrix.columns);
    for (size_t i = 0; i < matrix.columns; i++) {
        out[i] = (struct pdb_assessment){&shown[i], &relative[i], &absolute[i]};
        conclude(survey, ruler, &out[i]);
    }
    return out;
}

enum pdb_status pdb_test_keys(struct pdb_arena *arena, const struct pdb_survey *survey,
                              const struct pdb_dataset *dataset, const struct pdb_weighed *weighed,
                              const struct pdb_cost *costs, struct pdb_columns columns,
                              struct pdb_tests *out, struct pdb_error *err)
{
    *out = (struct pdb_tests){PDB_RAW_ARRAY(arena, uint32_t, columns.grouping.count)};
    for (uint32_t key = 0; key < columns.grouping.count; key++) {
        double size = pdb_size(weighed, columns.by_total ? costs[key].total : costs[key].self);
        bool wanted = pdb_reaches(size, survey->terms.least);
        out->column_of[key] = wanted ? (uint32_t)out->keys.count : PDB_NONE;
        if (wanted)
            PDB_PUSH(arena, out->keys, key);
    }
    columns.of_key = out->column_of;
    columns.count = out->keys.count;
    PDB_TRY(pdb_tally_bins(arena, dataset, &survey->bins, &columns, survey->terms.stop,
                           &out->matrix, err));
    out->at = pdb_assess(arena, survey, out->matrix, false);
    return PDB_OK;
}
