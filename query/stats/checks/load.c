/* The `load` check: whether code that did not change costs what it did. */
#include "query/stats/checks/checks.h"

#include <math.h>

#include "db/text/units.h"
#include "query/stats/math/constants.h"

static const char *sizes_text(struct pdb_arena *arena, const struct pdb_side_sums *sides)
{
    struct pdb_buf text = {.arena = arena};
    for (const struct pdb_side_sums *side = sides; side < sides + PDB_SIDES; side++) {
        pdb_buf_text(&text, side == sides ? "The baseline has " : "; the new side ");
        if (side->events > 0)
            pdb_buf_printf(
                &text, "%s in ",
                pdb_plural(arena, (uint64_t)fmin(round(side->events), 1e19), "sample").ptr);
        pdb_buf_str(&text, pdb_plural(arena, side->profiles, "profile"));
        if (side->seconds > 0) {
            pdb_buf_text(&text, " lasting ");
            pdb_put_amount(&text, side->seconds * PDB_SECOND, PDB_STR("nanoseconds"));
        }
    }
    pdb_buf_char(&text, '.');
    return text.ptr;
}

static bool is_beyond(double ratio, double limit)
{
    return ratio > 1 + limit || ratio < 1 / (1 + limit);
}

static struct pdb_check failure(struct pdb_arena *arena, const struct pdb_survey *survey,
                                const char *moved, bool saturated)
{
    const struct pdb_side_sums *sides = survey->bins.replicates->sides;
    double lengths =
        sides[PDB_NEW].seconds / sides[PDB_BASELINE].seconds * survey->terms.scaling->even;
    bool by_length =
        lengths > 0 && !is_beyond((1 + survey->rulers.load.relative) / lengths, PDB_LOAD_LIMIT / 2);
    struct pdb_check check = pdb_check_of(
        arena, PDB_CHECK_FAIL, "%s: these sides ran under different load, or %s.%s %s", moved,
        survey->rulers.lone ? "it changed" : "everything changed alike",
        saturated ? " The total stayed the same, as it does when a saturated program runs for a "
                    "fixed time; then `| scale per LABEL`, with a count of the work, is right."
                  : "",
        sizes_text(arena, sides));
    check.stage = survey->rulers.lone ? PDB_STR("scale per profile") : PDB_STR("scale share");
    check.fix = pdb_format(
        arena,
        "Recapture under equal load%s.%s If the work was equal, `| scale per profile` counts this "
        "as a change.",
        survey->rulers.lone ? "" : ", or compare shares with `| scale share`",
        by_length ? " The profiles differ as much in length, which `| scale per second` allows for."
                  : "");
    return check;
}

struct pdb_check pdb_check_load(struct pdb_arena *arena, const struct pdb_survey *survey,
                                double overall, bool mix_differs, bool fixed_time)
{
    const struct pdb_total *load = &survey->rulers.load;
    const struct pdb_scaling *scaling = survey->terms.scaling;
    const char *sizes = sizes_text(arena, survey->bins.replicates->sides);
    if (mix_differs || !survey->rulers.has_yardstick ||
        (survey->terms.waits && survey->rulers.lone))
        return pdb_check_of(
            arena, PDB_CHECK_UNKNOWN, "Load cannot be compared %s. %s",
            mix_differs ? "while the mix differs" : "with no unchanged code to go by", sizes);
    const char *amount = pdb_ratio_text(arena, load->relative);
    const char *moved =
        pdb_format(arena, "%s costs %s %s %.*s",
                   survey->rulers.lone ? "The one function to go by" : "Unchanged code", amount,
                   load->relative < 0 ? "less" : "more", PDB_FMT(scaling->basis_name))
            .ptr;
    if (isnan(load->p))
        return pdb_check_of(
            arena, PDB_CHECK_UNKNOWN,
            "%s, but there are too few profiles or instances to tell that from noise. %s", moved,
            sizes);
    if (!pdb_load_moved(survey))
        return pdb_check_of(arena, PDB_CHECK_OK, "%s, which is %s. %s", moved,
                            load->p < PDB_BEYOND_NOISE / survey->terms.caution
                                ? "too little to matter"
                                : "within noise",
                            sizes);
    if (scaling->mode != PDB_SCALE_AUTO)
        return pdb_check_of(arena, PDB_CHECK_WAIVED, "%s; `scale %.*s` decides what that means. %s",
                            moved, PDB_FMT(scaling->name), sizes);
    /* In a fixed time, a program makes up for a slower part by doing less of all the rest. */
    if (survey->terms.work_known || fixed_time)
        return pdb_check_of(
            arena, PDB_CHECK_WAIVED, "%s. The %s, so this is not load. %s", moved,
            fixed_time ? "program ran for a fixed time" : "work is known to be equal", sizes);
    double nearest =
        pdb_total_bound(load, PDB_INTERVAL_TAIL, load->delta > 0 ? -1 : 1) / load->cost[0];
    if (fabs(load->relative) > PDB_LOAD_LIMIT && is_beyond(1 + nearest, PDB_LOAD_LIMIT / 2))
        return failure(arena, survey, moved,
                       survey->bins.strata == 1 && !is_beyond(1 + overall, PDB_LOAD_SLACK));
    return (struct pdb_check){
        .status = PDB_CHECK_WARN,
        pdb_format(arena, "Per profile, everything moved by %s%s: load, or a uniform change. %s",
                   load->relative < 0 ? "-" : "+", amount, sizes),
        PDB_STR("If the work was equal, `| scale per profile` counts this as a change."),
        PDB_STR("scale per profile")};
}
