/* The checks that only warn: `drift`, `sampling` and `balance`. */
#include "query/stats/checks/checks.h"

#include <math.h>

#include "db/text/units.h"
#include "query/stats/math/constants.h"
#include "query/stats/math/distributions.h"

static const char *const side_names[PDB_SIDES] = {"baseline", "new side"};

/* Adds a warning to those that the check has. */
static void caution(struct pdb_arena *arena, struct pdb_check *check, const char *fix,
                    struct pdb_str detail)
{
    bool first = check->status != PDB_CHECK_WARN;
    check->status = PDB_CHECK_WARN;
    check->detail = first ? detail : pdb_format(arena, "%s %s", check->detail.ptr, detail.ptr);
    if (first || !pdb_str_contains(check->fix, fix))
        check->fix = first ? pdb_str_of(fix) : pdb_format(arena, "%s %s", check->fix.ptr, fix);
}

static const char *span_text(struct pdb_arena *arena, double span)
{
    if (span >= 2.0 * PDB_DAY)
        return pdb_plural(arena, (uint64_t)llround(span / PDB_DAY), "day").ptr;
    return pdb_amount_text(arena, span, PDB_STR("nanoseconds")).ptr;
}

/* How far cost moves from a side's start to its end, against its mean; 0 if within noise. */
static double trend_of(struct pdb_arena *arena, const struct pdb_replicates *replicates, size_t s)
{
    enum { MOST_POINTS = 12, LEAST_POINTS = 5 };
    const struct pdb_side_sums *side = &replicates->sides[s];
    size_t n = PDB_MIN(side->replicates, MOST_POINTS);
    if (n < LEAST_POINTS || side->instances || side->first == side->last)
        return 0;
    double *cost = PDB_ARRAY(arena, double, n), *basis = PDB_ARRAY(arena, double, n);
    for (size_t i = 0; i < replicates->portions.count; i++) {
        const struct pdb_portion *portion = &replicates->portions.at[i];
        if (portion->side == s) {
            cost[portion->replicate * n / side->replicates] += portion->total;
            basis[portion->replicate * n / side->replicates] += portion->basis;
        }
    }
    double mean = 0, xx = 0, xy = 0, yy = 0;
    for (size_t i = 0; i < n; i++)
        mean += cost[i] / basis[i] / (double)n;
    for (size_t i = 0; i < n; i++) {
        double x = (double)i / (double)(n - 1) - 0.5, y = cost[i] / basis[i] - mean;
        xx += x * x;
        xy += x * y;
        yy += y * y;
    }
    double slope = xy / xx, df = (double)n - 2;
    if (!(mean > 0) || !isfinite(mean) || fabs(slope) < PDB_TREND_LIMIT * mean)
        return 0;
    double t = slope / sqrt(fmax(0, yy - slope * xy) / df / xx);
    return pdb_t_tail(t, df) < PDB_BEYOND_NOISE / 2 ? slope / mean : 0;
}

/* The function whose cost wanders most within a side, by an amount that counts; or NULL. */
static const struct pdb_frame *wanderer(const struct pdb_findings *findings, double floor, size_t s)
{
    const struct pdb_frame *found = NULL;
    double most = PDB_WANDER_LIMIT;
    for (size_t i = 0; findings && i < findings->tests.keys.count; i++) {
        const struct pdb_tree *tree = &findings->units.dataset->tree;
        const struct pdb_estimate *estimate = findings->tests.at[i].relative;
        uint32_t function = pdb_unit_function(&findings->units, findings->tests.keys.at[i]);
        double swing = 8 * estimate->error[s] * sqrt(estimate->size[s] * estimate->wander[s]);
        if (function < tree->functions && estimate->wander[s] > most && swing >= floor) {
            found = &tree->frames[function];
            most = estimate->wander[s];
        }
    }
    return found;
}

struct pdb_check pdb_check_drift(struct pdb_arena *arena, const struct pdb_replicates *replicates,
                                 const struct pdb_terms *terms, const struct pdb_findings *findings)
{
    const struct pdb_side_sums *sides = replicates->sides;
    double gap = fmax((double)sides[0].first - (double)sides[1].last,
                      (double)sides[1].first - (double)sides[0].last);
    struct pdb_check check =
        gap > 0
            ? pdb_check_of(arena, PDB_CHECK_OK, "The sides are %s apart, and show no trend.",
                           span_text(arena, gap))
            : pdb_check_of(arena, PDB_CHECK_OK, "The sides overlap in time, and show no trend.");
    if (gap > (double)(PDB_FAR_APART_HOURS * PDB_HOUR))
        caution(arena, &check, "Capture the sides close together, or interleave them.",
                pdb_format(
                    arena,
                    "The sides are %s apart, so data, machines and traffic may have changed too.",
                    span_text(arena, gap)));
    const char *steadier =
        "Narrow the range to a steady stretch; `| series` and `| changes` show one.";
    for (size_t s = 0; s < PDB_SIDES; s++) {
        double trend = trend_of(arena, replicates, s);
        const struct pdb_frame *function = wanderer(findings, terms->floor, s);
        if (trend != 0)
            caution(arena, &check, steadier,
                    pdb_format(arena,
                               "The %s is trending: its cost %.*s %s by %s from start to end.",
                               side_names[s], PDB_FMT(terms->scaling->basis_name),
                               trend > 0 ? "rises" : "falls", pdb_ratio_text(arena, trend)));
        else if (function)
            caution(arena, &check, steadier,
                    pdb_format(arena, "The %s is not steady: the cost of %.*s shifts over time.",
                               side_names[s], PDB_FMT(function->name)));
    }
    return check;
}

static const char *periods_text(struct pdb_arena *arena, const struct pdb_side_sums *side,
                                struct pdb_str unit)
{
    const char *least = pdb_amount_text(arena, (double)side->least_period, unit).ptr;
    const char *most = pdb_amount_text(arena, (double)side->most_period, unit).ptr;
    return side->most_period > side->least_period ? pdb_format(arena, "%s to %s", least, most).ptr
                                                  : least;
}

static bool differ(int64_t a, int64_t b)
{
    return a > 0 && b > 0 && fabs(log((double)a / (double)b)) > PDB_PERIOD_LIMIT;
}

struct pdb_check pdb_check_sampling(struct pdb_arena *arena,
                                    const struct pdb_replicates *replicates,
                                    const struct pdb_type *type, bool found)
{
    const struct pdb_side_sums *a = &replicates->sides[PDB_BASELINE], *b = a + 1;
    const char *counts =
        pdb_format(arena, "The baseline has %s and the new side %s",
                   pdb_plural(arena, (uint64_t)fmin(round(a->events), 1e19), "sample").ptr,
                   pdb_count_text(arena, (uint64_t)fmin(round(b->events), 1e19)).ptr)
            .ptr;
    struct pdb_check check =
        a->grain > 0 ? pdb_check_of(arena, PDB_CHECK_OK, "%s.", counts)
                     : pdb_check_of(arena, PDB_CHECK_UNKNOWN,
                                    "These profiles do not say how many samples they rest on, so "
                                    "noise is known only from how much they vary.");
    if (differ(a->least_period, b->least_period) || differ(a->most_period, b->most_period))
        caution(arena, &check, "Record both sides at one sampling rate.",
                pdb_format(arena,
                           "The sampling period is %s on the baseline and %s on the new side.",
                           periods_text(arena, a, type->period_unit),
                           periods_text(arena, b, type->period_unit)));
    if (a->grain > 0 && fmin(a->events, b->events) < PDB_FEW_EVENTS)
        caution(arena, &check, "Record for longer, more often, or at a higher rate.",
                pdb_format(
                    arena, "%s: %s.", counts,
                    found ? "enough for the change that was found, but smaller ones may be hidden"
                          : "too few to show any but large changes"));
    return check;
}

static bool is_uneven(size_t a, size_t b)
{
    return a > 2 * b || b > 2 * a;
}

struct pdb_check pdb_check_balance(struct pdb_arena *arena, const struct pdb_replicates *replicates)
{
    const struct pdb_side_sums *a = &replicates->sides[PDB_BASELINE], *b = a + 1;
    struct pdb_buf counts = {.arena = arena};
    for (const struct pdb_side_sums *side = a; side <= b; side++) {
        pdb_buf_printf(&counts, side == a ? "The baseline has %s" : " and the new side %s",
                       pdb_plural(arena, side->profiles, "profile").ptr);
        if (side->instances)
            pdb_buf_printf(&counts, " from %s", pdb_plural(arena, side->instances, "instance").ptr);
    }
    struct pdb_check check = pdb_check_of(arena, PDB_CHECK_OK, "%s.", counts.ptr);
    if (a->instances && a->instances + b->instances < PDB_FEW_INSTANCES)
        caution(arena, &check,
                "Use six instances or more between the sides, or run both on the same ones.",
                pdb_format(arena,
                           "%s. They share no instance, and with so few only a large change can be "
                           "told from a difference between machines.",
                           counts.ptr));
    else if (is_uneven(a->profiles, b->profiles) || is_uneven(a->instances, b->instances))
        caution(arena, &check, "Give the smaller side more profiles or instances.",
                pdb_format(arena,
                           "%s: an uneven split, whose smaller side limits what can be found.",
                           counts.ptr));
    if (replicates->shared)
        caution(arena, &check, "Select each profile on one side only.",
                pdb_format(arena, "The sides share %s, which hides change.",
                           pdb_plural(arena, replicates->shared, "profile").ptr));
    return check;
}
