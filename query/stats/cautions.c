/* The checks that only warn: `drift`, `sampling` and `balance`. */
#include "query/stats/judgement.h"

#include <math.h>

#include "db/base/units.h"
#include "query/stats/distributions.h"

enum { FEW_EVENTS = 1000, TREND_POINTS = 12 };
/* A day and a little, so that the same time yesterday passes. */
#define FAR_APART (25 * PDB_HOUR)
/* Chance alone gives a function this much wander once in 10,000 times. */
#define WANDER_LIMIT 7
#define TREND_LIMIT 0.15

static const char *const side_names[PDB_SIDES] = {"baseline", "new side"};

/* A check's warnings so far. */
struct cautions {
    struct pdb_buf detail, fix;
};

static struct cautions no_cautions(struct pdb_arena *arena)
{
    return (struct cautions){{.arena = arena}, {.arena = arena}};
}

static PDB_PRINTF(3, 4) void caution(struct cautions *cautions, const char *fix, const char *format,
                                     ...)
{
    pdb_buf_text(&cautions->detail, cautions->detail.len ? " " : "");
    va_list args;
    va_start(args, format);
    pdb_buf_vprintf(&cautions->detail, format, args);
    va_end(args);
    if (!pdb_str_contains(pdb_buf_view(&cautions->fix), fix))
        pdb_buf_printf(&cautions->fix, "%s%s", cautions->fix.len ? " " : "", fix);
}

/* False if there are none. */
static bool warn(struct pdb_judgement *judgement, enum pdb_check_name name,
                 const struct cautions *cautions)
{
    if (cautions->detail.len == 0)
        return false;
    pdb_say(judgement, name, PDB_CHECK_WARN, "%s", cautions->detail.ptr);
    judgement->checks[name].fix = pdb_buf_view(&cautions->fix);
    return true;
}

/* From the last start on one side to the first on the other; 0 if they overlap. */
static double gap_between(const struct pdb_side *sides)
{
    double gap = 0;
    for (size_t s = 0; s < PDB_SIDES; s++)
        gap = fmax(gap, (double)sides[!s].members[0].time -
                            (double)sides[s].members[sides[s].count - 1].time);
    return gap;
}

static const char *span_text(struct pdb_arena *arena, double span)
{
    if (span >= 2.0 * PDB_DAY)
        return pdb_plural(arena, (uint64_t)llround(span / PDB_DAY), "day").ptr;
    return pdb_amount_text(arena, span, PDB_STR("nanoseconds")).ptr;
}

/* How far cost moves from a side's start to its end, against its mean; 0 if within noise. */
static double trend_of(const struct pdb_side *side, const double *basis)
{
    size_t n = PDB_MIN(side->count, TREND_POINTS);
    if (n < 5 || side->members[0].time == side->members[side->count - 1].time)
        return 0;
    double cost[TREND_POINTS] = {0}, exposure[TREND_POINTS] = {0};
    for (size_t i = 0; i < side->count; i++) {
        cost[i * n / side->count] += (double)side->members[i].total;
        exposure[i * n / side->count] += basis[i];
    }
    double mean = 0, xx = 0, xy = 0, yy = 0;
    for (size_t i = 0; i < n; i++)
        mean += cost[i] / exposure[i] / (double)n;
    for (size_t i = 0; i < n; i++) {
        double x = (double)i / (double)(n - 1) - 0.5, y = cost[i] / exposure[i] - mean;
        xx += x * x;
        xy += x * y;
        yy += y * y;
    }
    double slope = xy / xx, df = (double)n - 2;
    if (!(mean > 0) || !isfinite(mean) || fabs(slope) < TREND_LIMIT * mean)
        return 0;
    double t = slope / sqrt(fmax(0, yy - slope * xy) / df / xx);
    return pdb_t_tail(t, df) < PDB_BEYOND_NOISE / 4 ? slope / mean : 0;
}

/* The function whose cost wanders most within a side, by an amount that counts; or PDB_NONE. */
static uint32_t wanderer(const struct pdb_outcome *outcome, size_t side)
{
    const struct pdb_tree *tree = outcome->trial.weighed.tree;
    uint32_t found = PDB_NONE;
    double most = WANDER_LIMIT;
    for (uint32_t function = 0; function < tree->functions; function++) {
        const struct pdb_estimate *estimate = pdb_estimate_of(&outcome->findings.tests, function);
        if (!estimate || estimate->wander[side] < most ||
            !pdb_reaches_floor(&outcome->trial,
                               4 * sqrt(estimate->variance * estimate->wander[side])))
            continue;
        if (found == PDB_NONE || estimate->wander[side] > most ||
            pdb_function_compare(tree, function, found) < 0)
            found = function;
        most = estimate->wander[side];
    }
    return found;
}

void pdb_check_drift(struct pdb_judgement *judgement)
{
    struct pdb_arena *arena = judgement->arena;
    const struct pdb_side *sides = judgement->comparison.sides;
    struct cautions cautions = no_cautions(arena);
    double gap = gap_between(sides);
    if (gap > (double)FAR_APART)
        caution(&cautions, "Capture the sides close together, or interleave them.",
                "The sides are %s apart, so data, machines and traffic may have changed too.",
                span_text(arena, gap));
    const char *steadier =
        "Narrow the range to a steady stretch; `| series` and `| changes` show one.";
    for (size_t s = 0; s < PDB_SIDES; s++) {
        double trend = trend_of(&sides[s], judgement->scaling.basis[s]);
        uint32_t function = judgement->outcome ? wanderer(judgement->outcome, s) : PDB_NONE;
        if (trend != 0)
            caution(&cautions, steadier,
                    "The %s is trending: its cost %.*s %s by %s from start to end.", side_names[s],
                    PDB_FMT(judgement->scaling.basis_name), trend > 0 ? "rises" : "falls",
                    pdb_ratio_text(arena, trend));
        else if (function != PDB_NONE)
            caution(&cautions, steadier, "The %s is not steady: the cost of %.*s shifts over time.",
                    side_names[s], PDB_FMT(judgement->staged->tree.frames[function].name));
    }
    if (warn(judgement, PDB_DRIFT, &cautions))
        return;
    if (gap > 0)
        pdb_say(judgement, PDB_DRIFT, PDB_CHECK_OK, "The sides are %s apart, and show no trend.",
                span_text(arena, gap));
    else
        pdb_say(judgement, PDB_DRIFT, PDB_CHECK_OK,
                "The sides overlap in time, and show no trend.");
}

/* The range of the periods that are known; {0, 0} if none is. */
struct periods {
    int64_t least, most;
};

static struct periods periods_of(const struct pdb_side *side)
{
    struct periods periods = {0};
    for (size_t i = 0; i < side->count; i++) {
        int64_t period = side->members[i].period;
        if (period > 0 && (periods.least == 0 || period < periods.least))
            periods.least = period;
        periods.most = PDB_MAX(periods.most, period);
    }
    return periods;
}

static const char *periods_text(struct pdb_judgement *judgement, struct periods periods)
{
    struct pdb_buf text = {.arena = judgement->arena};
    pdb_put_amount(&text, (double)periods.least, judgement->comparison.type->period_unit);
    if (periods.most > periods.least) {
        pdb_buf_text(&text, " to ");
        pdb_put_amount(&text, (double)periods.most, judgement->comparison.type->period_unit);
    }
    return text.ptr;
}

static bool differ(int64_t a, int64_t b)
{
    return a > 0 && b > 0 && fabs(log((double)a / (double)b)) > 0.05;
}

void pdb_check_sampling(struct pdb_judgement *judgement)
{
    struct pdb_arena *arena = judgement->arena;
    const struct pdb_replication *replication = &judgement->replication;
    struct cautions cautions = no_cautions(arena);
    struct periods baseline = periods_of(&replication->sides[PDB_BASELINE]);
    struct periods new = periods_of(&replication->sides[PDB_NEW]);
    if (differ(baseline.least, new.least) || differ(baseline.most, new.most))
        caution(&cautions, "Record both sides at one sampling rate.",
                "The sampling period is %s on the baseline and %s on the new side.",
                periods_text(judgement, baseline), periods_text(judgement, new));

    bool counted = replication->grain[PDB_BASELINE] > 0;
    const double *events = replication->events;
    const char *counts =
        pdb_format(
            arena, "The baseline has %s and the new side %s",
            pdb_plural(arena, (uint64_t)fmin(round(events[PDB_BASELINE]), 1e19), "sample").ptr,
            pdb_count_text(arena, (uint64_t)fmin(round(events[PDB_NEW]), 1e19)).ptr)
            .ptr;
    const struct pdb_outcome *outcome = judgement->outcome;
    bool found = replication->measured && outcome && outcome->verdict != PDB_VERDICT_UNCHANGED;
    if (counted && fmin(events[PDB_BASELINE], events[PDB_NEW]) < FEW_EVENTS)
        caution(&cautions, "Record for longer, more often, or at a higher rate.", "%s: %s.", counts,
                found ? "enough for the change that was found, but smaller ones may be hidden"
                      : "too few to show any but large changes");
    if (warn(judgement, PDB_SAMPLING, &cautions))
        return;
    if (counted)
        pdb_say(judgement, PDB_SAMPLING, PDB_CHECK_OK, "%s.", counts);
    else
        pdb_say(judgement, PDB_SAMPLING, PDB_CHECK_UNKNOWN,
                "These profiles do not say how many samples they rest on, so noise is known only "
                "from the spread between replicates.");
}

static bool is_uneven(size_t a, size_t b)
{
    return a > 2 * b || b > 2 * a;
}

void pdb_check_balance(struct pdb_judgement *judgement)
{
    struct pdb_arena *arena = judgement->arena;
    const struct pdb_replication *replication = &judgement->replication;
    const struct pdb_side *sides = replication->sides;
    const size_t *instances = replication->instances;
    struct cautions cautions = no_cautions(arena);
    struct pdb_buf counts = {.arena = arena};
    for (size_t s = 0; s < PDB_SIDES; s++) {
        pdb_buf_printf(&counts, s == PDB_BASELINE ? "The baseline has %s" : " and the new side %s",
                       pdb_plural(arena, sides[s].count, "profile").ptr);
        if (instances[s] && replication->apart)
            pdb_buf_printf(&counts, " from %s", pdb_plural(arena, instances[s], "instance").ptr);
    }
    if (pdb_too_few_instances(replication))
        caution(
            &cautions, "Use six instances or more between the sides, or run both on the same ones.",
            "%s. They share no instance, and have too few to tell code from machine.", counts.ptr);
    else if (is_uneven(sides[PDB_BASELINE].count, sides[PDB_NEW].count) ||
             (replication->apart && is_uneven(instances[PDB_BASELINE], instances[PDB_NEW])))
        caution(&cautions, "Give the smaller side more profiles or instances.",
                "%s: an uneven split, whose smaller side limits what can be found.", counts.ptr);
    if (!warn(judgement, PDB_BALANCE, &cautions))
        pdb_say(judgement, PDB_BALANCE, PDB_CHECK_OK, "%s.", counts.ptr);
}
