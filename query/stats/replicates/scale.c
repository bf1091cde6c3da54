#include "query/stats/replicates/scale.h"

#include <math.h>

#include "db/text/number.h"

static const char *const side_names[PDB_SIDES] = {"baseline", "new side"};

/* NaN unless the label is a number of 0 or more. */
static double number_in(const struct pdb_labels *labels, struct pdb_str name)
{
    double number = (double)pdb_parse_decimal(pdb_labels_get(labels, name));
    return number >= 0 ? number : NAN;
}

static bool all_count_work(const struct pdb_replicates *replicates)
{
    for (size_t i = 0; i < replicates->portions.count; i++)
        if (isnan(number_in(replicates->portions.at[i].labels, PDB_STR("work"))))
            return false;
    return true;
}

static struct pdb_str name_of(struct pdb_arena *arena, enum pdb_scale mode, struct pdb_str label,
                              double number)
{
    static const char *const names[] = {
        [PDB_SCALE_AUTO] = "auto",
        [PDB_SCALE_SHARE] = "share",
        [PDB_SCALE_ABSOLUTE] = "absolute",
        [PDB_SCALE_PER_SECOND] = "per second",
        [PDB_SCALE_PER_PROFILE] = "per profile",
    };
    if (mode == PDB_SCALE_PER_LABEL)
        return pdb_format(arena, "per %.*s", PDB_FMT(label));
    return mode == PDB_SCALE_NUMBER ? pdb_format(arena, "%.15g", number) : pdb_str_of(names[mode]);
}

static enum pdb_status refuse(struct pdb_arena *arena, const struct pdb_scaling *scaling,
                              const struct pdb_portion *portion, struct pdb_str label,
                              struct pdb_error *err)
{
    struct pdb_str value = pdb_labels_get(portion->labels, label);
    struct pdb_str fault =
        !scaling->counts_work ? PDB_STR("no duration")
        : value.len == 0      ? pdb_format(arena, "no profile label %.*s", PDB_FMT(label))
                         : pdb_format(arena, "%.*s=\"%.*s\", which is not a number of 0 or more",
                                      PDB_FMT(label), PDB_FMT(value));
    return pdb_fail(err, PDB_BAD_QUERY, "cannot scale %.*s: the %s's profile of %s has %s",
                    PDB_FMT(scaling->basis_name), side_names[portion->side],
                    pdb_time_text(arena, pdb_time_floor(portion->time, PDB_SECOND)).ptr, fault.ptr);
}

enum pdb_status pdb_scaling_read(struct pdb_arena *arena, const struct pdb_settings *settings,
                                 bool gauge, struct pdb_replicates *replicates,
                                 struct pdb_scaling *out, struct pdb_error *err)
{
    *out = (struct pdb_scaling){.mode = settings->scale};
    bool by_work = pdb_scales_by_cost(out) && !gauge && all_count_work(replicates);
    struct pdb_str label = by_work ? PDB_STR("work") : settings->scale_label;
    if (out->mode == PDB_SCALE_AUTO)
        out->mode = gauge ? PDB_SCALE_ABSOLUTE : by_work ? PDB_SCALE_PER_LABEL : PDB_SCALE_AUTO;
    out->counts_work = by_work || out->mode == PDB_SCALE_PER_LABEL;
    enum pdb_scale basis = out->counts_work                    ? PDB_SCALE_PER_LABEL
                           : out->mode == PDB_SCALE_PER_SECOND ? PDB_SCALE_PER_SECOND
                                                               : PDB_SCALE_PER_PROFILE;
    out->name = name_of(arena, out->mode, label, settings->scale_number);
    out->basis_name = name_of(arena, basis, label, 0);

    double sums[PDB_SIDES] = {0};
    for (size_t i = 0; i < replicates->portions.count; i++) {
        struct pdb_portion *portion = &replicates->portions.at[i];
        portion->basis = basis == PDB_SCALE_PER_SECOND ? portion->seconds : portion->profiles;
        portion->basis *= out->counts_work ? number_in(portion->labels, label) : 1;
        if (isnan(portion->basis))
            return refuse(arena, out, portion, label, err);
        sums[portion->side] += portion->basis;
    }
    for (size_t s = 0; s < PDB_SIDES; s++)
        if (!(sums[s] > 0) || !isfinite(sums[s]))
            return pdb_fail(err, PDB_BAD_QUERY, "cannot scale %.*s: it adds up to %g on the %s",
                            PDB_FMT(out->basis_name), sums[s], side_names[s]);
    out->factor = out->even = sums[PDB_BASELINE] / sums[PDB_NEW];
    if (out->mode == PDB_SCALE_ABSOLUTE || out->mode == PDB_SCALE_NUMBER) {
        out->number = out->mode == PDB_SCALE_NUMBER ? settings->scale_number : 1;
        out->factor = out->number * replicates->sides[PDB_BASELINE].divisor /
                      replicates->sides[PDB_NEW].divisor;
    }
    return PDB_OK;
}
