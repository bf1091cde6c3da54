#include "query/stats/scale.h"

#include <math.h>
#include <stdlib.h>

static const char *const side_names[PDB_SIDES] = {"baseline", "new side"};

static enum pdb_status read_label(struct pdb_arena *arena, const struct pdb_member *member,
                                  struct pdb_str label, double *out, struct pdb_error *err)
{
    struct pdb_str text = pdb_str_copy(arena, pdb_labels_get(member->labels, label));
    if (text.len == 0)
        return pdb_fail(err, PDB_BAD_QUERY, "has no profile label %.*s", PDB_FMT(label));
    char *end;
    *out = strtod(text.ptr, &end);
    if (end != text.ptr + text.len || !isfinite(*out) || *out < 0)
        return pdb_fail(err, PDB_BAD_QUERY, "has %.*s=\"%.*s\", which is not a number of 0 or more",
                        PDB_FMT(label), PDB_FMT(text));
    return PDB_OK;
}

static enum pdb_status read_basis(struct pdb_arena *arena, const struct pdb_settings *settings,
                                  const struct pdb_member *member, double *out,
                                  struct pdb_error *err)
{
    if (settings->scale == PDB_SCALE_PER_LABEL)
        return read_label(arena, member, settings->scale_label, out, err);
    *out = settings->scale == PDB_SCALE_PER_SECOND ? (double)member->duration / PDB_SECOND : 1;
    return *out > 0 ? PDB_OK : pdb_fail(err, PDB_BAD_QUERY, "has no duration");
}

static struct pdb_str name_of(struct pdb_arena *arena, enum pdb_scale mode,
                              const struct pdb_settings *settings)
{
    static const char *const names[] = {
        [PDB_SCALE_AUTO] = "auto",
        [PDB_SCALE_SHARE] = "share",
        [PDB_SCALE_ABSOLUTE] = "absolute",
        [PDB_SCALE_PER_SECOND] = "per second",
        [PDB_SCALE_PER_PROFILE] = "per profile",
    };
    if (mode == PDB_SCALE_PER_LABEL)
        return pdb_format(arena, "per %.*s", PDB_FMT(settings->scale_label));
    if (mode == PDB_SCALE_NUMBER)
        return pdb_format(arena, "%.15g", settings->scale_number);
    return pdb_str_of(names[mode]);
}

static void find_factor(const struct pdb_comparison *comparison, const double *basis,
                        struct pdb_scaling *out)
{
    const struct pdb_side *baseline = &comparison->sides[PDB_BASELINE];
    const struct pdb_side *new = &comparison->sides[PDB_NEW];
    double as_shown = baseline->divisor / new->divisor;
    switch (out->mode) {
    case PDB_SCALE_AUTO:
    case PDB_SCALE_SHARE:
        /* Totals of zero, or of opposite signs, have no shares to compare. */
        out->by_cost = baseline->total > 0 && new->total > 0;
        out->factor = out->by_cost || (baseline->total < 0 && new->total < 0)
                          ? (double)baseline->total / (double)new->total
                          : as_shown;
        break;
    case PDB_SCALE_ABSOLUTE:
    case PDB_SCALE_NUMBER:
        out->number = out->mode == PDB_SCALE_NUMBER ? comparison->settings->scale_number : 1;
        out->factor = as_shown * out->number;
        break;
    default:
        out->factor = basis[PDB_BASELINE] / basis[PDB_NEW];
    }
}

enum pdb_status pdb_scaling_read(struct pdb_arena *arena, const struct pdb_comparison *comparison,
                                 struct pdb_scaling *out, struct pdb_error *err)
{
    const struct pdb_settings *settings = comparison->settings;
    *out = (struct pdb_scaling){.mode = settings->scale};
    if (out->mode == PDB_SCALE_AUTO && comparison->type->gauge)
        out->mode = PDB_SCALE_ABSOLUTE;
    out->name = name_of(arena, out->mode, settings);
    bool has_basis = out->mode == PDB_SCALE_PER_SECOND || out->mode == PDB_SCALE_PER_LABEL;
    out->basis_name = has_basis ? out->name : PDB_STR("per profile");

    double sums[PDB_SIDES] = {0};
    for (size_t s = 0; s < PDB_SIDES; s++) {
        const struct pdb_side *side = &comparison->sides[s];
        out->basis[s] = PDB_RAW_ARRAY(arena, double, side->count);
        for (size_t i = 0; i < side->count; i++) {
            if (read_basis(arena, settings, &side->members[i], &out->basis[s][i], err) != PDB_OK)
                return pdb_fail(err, PDB_BAD_QUERY, "cannot scale %.*s: the %s's profile of %s %s",
                                PDB_FMT(out->name), side_names[s],
                                pdb_time_text(arena, side->members[i].time).ptr,
                                pdb_str_copy(arena, pdb_str_of(err->message)).ptr);
            sums[s] += out->basis[s][i];
        }
        if (!(sums[s] > 0) || !isfinite(sums[s]))
            return pdb_fail(err, PDB_BAD_QUERY, "cannot scale %.*s: it adds up to %g on the %s",
                            PDB_FMT(out->name), sums[s], side_names[s]);
    }
    find_factor(comparison, sums, out);
    return PDB_OK;
}

double pdb_shown_factor(const struct pdb_scaling *scaling, const struct pdb_side *sides,
                        double factor)
{
    double as_shown = sides[PDB_BASELINE].divisor / sides[PDB_NEW].divisor;
    return scaling->number != 0 ? scaling->number : factor / as_shown;
}
