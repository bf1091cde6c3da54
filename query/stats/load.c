/* The `load` check: whether code that did not change costs what it did in each profile. */
#include "query/stats/judgement.h"

#include <math.h>

#include "db/base/units.h"

/* Each stratum's unchanged code stands for the whole stratum as it was on the baseline. Strata that
 * are whole profiles are also brought to the baseline's numbers. */
static struct pdb_rate_change measure(struct pdb_judgement *judgement,
                                      const struct pdb_weights *weights)
{
    const struct pdb_replication *replication = &judgement->replication;
    const struct pdb_strata *strata = &weights->strata;
    double *costs = PDB_ARRAY(judgement->arena, double, replication->count);
    double *profiles = PDB_ARRAY(judgement->arena, double, replication->count);
    double *counted[PDB_SIDES]; /* by stratum: what one of its profiles counts for */
    for (size_t s = 0; s < PDB_SIDES; s++) {
        const struct pdb_side *side = &replication->sides[s];
        counted[s] = PDB_RAW_ARRAY(judgement->arena, double, strata->values.count);
        for (size_t v = 0; v < strata->values.count; v++) {
            const struct pdb_stratum *stratum = &weights->by_stratum[v];
            counted[s][v] = !strata->on_profiles ? 1
                            : stratum->shared
                                ? stratum->profiles[PDB_BASELINE] / stratum->profiles[s]
                                : 0;
        }
        for (size_t i = 0; i < side->count; i++)
            profiles[pdb_replicate_index(replication, s, side->members[i].replicate)] +=
                counted[s][pdb_stratum_of_member(strata, &side->members[i])];
    }
    for (size_t i = 0; i < judgement->whole->slices.count; i++) {
        const struct pdb_slice *slice = &judgement->whole->slices.at[i];
        const struct pdb_stratum *stratum = &weights->by_stratum[strata->of_slice[i]];
        double unchanged = stratum->unchanged[PDB_BASELINE];
        double whole = unchanged > 0 && strata->values.count > 1
                           ? stratum->total[PDB_BASELINE] / unchanged
                           : 1;
        costs[pdb_replicate_index(replication, slice->side, slice->replicate)] +=
            (double)weights->reference.unchanged[i] * whole *
            counted[slice->side][strata->of_slice[i]];
    }
    return pdb_compare_rates(judgement->arena, replication, costs, profiles);
}

/* 0 unless every profile has one. */
static double duration_of(const struct pdb_side *side)
{
    double sum = 0;
    for (size_t i = 0; i < side->count; i++) {
        if (side->members[i].duration <= 0)
            return 0;
        sum += (double)side->members[i].duration;
    }
    return sum;
}

static const char *sizes_text(struct pdb_judgement *judgement)
{
    struct pdb_arena *arena = judgement->arena;
    struct pdb_buf text = {.arena = arena};
    for (size_t s = 0; s < PDB_SIDES; s++) {
        const struct pdb_side *side = &judgement->replication.sides[s];
        double events = judgement->replication.events[s], duration = duration_of(side);
        pdb_buf_text(&text, s == PDB_BASELINE ? "The baseline has " : "; the new side ");
        if (events > 0 || side->total == 0)
            pdb_buf_str(&text, pdb_plural(arena, (uint64_t)fmin(round(events), 1e19), "sample"));
        else
            pdb_buf_text(&text, "an unknown number of samples");
        pdb_buf_printf(&text, " in %s ", pdb_plural(arena, side->count, "profile").ptr);
        pdb_buf_text(&text, duration > 0 ? "lasting " : "of unknown duration");
        if (duration > 0)
            pdb_put_amount(&text, duration, PDB_STR("nanoseconds"));
    }
    pdb_buf_char(&text, '.');
    return text.ptr;
}

static bool is_beyond(double ratio, double limit)
{
    return ratio > limit || ratio < 1 / limit;
}

/* In a fixed time, a saturated program makes up for a slower part by doing less of all the rest. */
static bool seems_saturated(const struct pdb_judgement *judgement,
                            const struct pdb_weights *weights)
{
    return weights->strata.values.count == 1 && !is_beyond(1 + judgement->overall.relative, 1.05);
}

/* Where the profiles' lengths account for the shift, the fix is to divide by them. */
static void suggest_scale(struct pdb_judgement *judgement, double ratio)
{
    const struct pdb_side *sides = judgement->replication.sides;
    struct pdb_check *check = &judgement->checks[PDB_LOAD];
    double lengths = duration_of(&sides[PDB_NEW]) / (double)sides[PDB_NEW].count /
                     (duration_of(&sides[PDB_BASELINE]) / (double)sides[PDB_BASELINE].count);
    bool by_length = lengths > 0 && isfinite(lengths) && !is_beyond(ratio / lengths, 1.1);
    check->stage = PDB_STR("scale share");
    check->fix = pdb_format(
        judgement->arena,
        "Recapture under equal load, or compare shares with `| scale share`.%s If the work was "
        "equal, `| scale per profile` counts this as a change.",
        by_length ? " The profiles differ as much in length, which `| scale per second` allows for."
                  : "");
}

void pdb_check_load(struct pdb_judgement *judgement, const struct pdb_weights *weights)
{
    struct pdb_arena *arena = judgement->arena;
    const char *sizes = sizes_text(judgement);
    struct pdb_rate_change change = measure(judgement, weights);
    if (judgement->checks[PDB_MIX].status == PDB_CHECK_FAIL || isnan(change.relative)) {
        pdb_say(judgement, PDB_LOAD, PDB_CHECK_UNKNOWN, "Load cannot be compared %s. %s",
                isnan(change.relative) ? "with a baseline that costs nothing"
                                       : "while the mix differs",
                sizes);
        return;
    }
    const char *amount = pdb_ratio_text(arena, change.relative);
    const char *moved = pdb_format(arena, "Unchanged code costs %s %s per profile", amount,
                                   change.relative < 0 ? "less" : "more")
                            .ptr;
    if (isnan(change.p)) {
        pdb_say(judgement, PDB_LOAD, PDB_CHECK_UNKNOWN,
                "%s, but there are too few profiles to tell that from noise. %s", moved, sizes);
        return;
    }
    bool large = fabs(change.relative) > PDB_LOAD_LIMIT;
    double nearest = change.relative > 0 ? change.low : change.high;
    bool real = change.p < PDB_BEYOND_NOISE || (large && change.p < 0.05);
    bool fails = large && real && is_beyond(1 + nearest, 1.1);
    if (!real || fabs(change.relative) < PDB_DEFAULT_FLOOR_PERCENT / 100) {
        pdb_say(judgement, PDB_LOAD, PDB_CHECK_OK, "%s, which is %s. %s", moved,
                real ? "too little to matter" : "within noise", sizes);
    } else if (judgement->scaling.mode != PDB_SCALE_AUTO) {
        pdb_say(judgement, PDB_LOAD, PDB_CHECK_WAIVED,
                "%s; `scale %.*s` decides what that means. %s", moved,
                PDB_FMT(judgement->scaling.name), sizes);
    } else if (judgement->equal_work) {
        pdb_say(judgement, PDB_LOAD, PDB_CHECK_WAIVED,
                "%s. The work is known to be equal, so this is not load. %s", moved, sizes);
    } else if (fails) {
        pdb_say(judgement, PDB_LOAD, PDB_CHECK_FAIL,
                "%s: these sides ran under different load, or everything changed alike.%s %s",
                moved,
                seems_saturated(judgement, weights)
                    ? " The total stayed the same, as it does when a saturated program runs for a "
                      "fixed time; then `| scale per LABEL`, with a count of the work, is right."
                    : "",
                sizes);
        suggest_scale(judgement, 1 + change.relative);
    } else {
        pdb_say(judgement, PDB_LOAD, PDB_CHECK_WARN,
                "Per profile, everything moved by %s%s: load, or a uniform change. %s",
                change.relative < 0 ? "-" : "+", amount, sizes);
        judgement->checks[PDB_LOAD].fix =
            PDB_STR("If the work was equal, `| scale per profile` counts this as a change.");
        judgement->checks[PDB_LOAD].stage = PDB_STR("scale per profile");
    }
}
