#include "query/stats/tests/spread.h"

#include <math.h>

#include "db/base/stop.h"
#include "query/stats/math/constants.h"

static double weight_of(const struct pdb_ruler *ruler, size_t bin)
{
    return ruler->weights[ruler->bins->at[bin].stratum][ruler->bins->at[bin].side];
}

/* A basis cannot be shared out among the labels of samples, so it keeps their weights out. */
static double exposure_of(const struct pdb_ruler *ruler, size_t bin)
{
    bool by_stratum = ruler->by_cost || ruler->bins->on_profiles;
    return ruler->exposure[bin] * (by_stratum ? fabs(weight_of(ruler, bin)) : 1);
}

/* Adds to the sum of the bin's replicate. Bins must come in order. */
static void add_bin(double *sums, const struct pdb_bin *bins, size_t bin, size_t *points,
                    double value)
{
    if (*points == 0 || bins[bin].replicate != bins[bin - 1].replicate)
        sums[(*points)++] = 0;
    sums[*points - 1] += value;
}

/* The sum of squares, after adding up each of `parts` runs of neighbours. */
static double squares(const double *values, size_t count, size_t parts)
{
    double total = 0;
    for (size_t part = 0, i = 0; part < parts; part++) {
        double sum = 0;
        for (; i < (part + 1) * count / parts; i++)
            sum += values[i];
        total += sum * sum;
    }
    return total;
}

static void count_freedom(const struct pdb_ruler *ruler, size_t s, double filled,
                          struct pdb_design_side *side)
{
    const struct pdb_replicates *replicates = ruler->bins->replicates;
    double squared = side->exposure * side->exposure, strata = 0;
    side->concentration = squares(side->residuals, side->points, side->points) / squared;
    for (size_t v = 0; v < ruler->bins->strata; v++)
        strata += side->stratum_exposure[v] != 0;
    /* The rates use up one degree of freedom if every replicate has every stratum, and one each if
     * a replicate has but one. */
    double effective = 1 / side->concentration;
    double fitted = fmax(1, strata * (double)side->points / filled);
    side->grouped = strata > 1 && fitted <= fmax(1, effective / 2) + 1e-9;
    side->df = effective - (side->grouped ? fitted : 1);
    if (!replicates->measured || side->df < 0.25)
        side->df = 0;
    side->copies = fmax(1, (double)side->points / (double)replicates->sides[s].distinct);
    double stretches = squares(side->residuals, side->points, PDB_STRETCHES) / squared;
    if (replicates->in_time_order && side->df >= 3 * PDB_STRETCHES - 1.5 && stretches < 0.5)
        side->stretch_concentration = stretches;
}

struct pdb_design pdb_design_of(struct pdb_arena *arena, const struct pdb_ruler *ruler)
{
    const struct pdb_bins *bins = ruler->bins;
    struct pdb_design design = {ruler, .paired = bins->replicates->paired};
    for (size_t s = 0, bin = 0; s < PDB_SIDES; s++) {
        struct pdb_design_side *side = &design.sides[s];
        double filled = 0;
        *side = (struct pdb_design_side){
            .first = bin,
            .stratum_exposure = PDB_ARRAY(arena, double, bins->strata),
            .stratum_cost = PDB_ARRAY(arena, double, bins->strata),
            .residuals = PDB_RAW_ARRAY(arena, double, bins->count),
            .expected = PDB_RAW_ARRAY(arena, double, bins->count),
            .concentration = 1,
            .copies = 1,
        };
        for (; bin < bins->count && bins->at[bin].side == s; bin++) {
            double exposure = exposure_of(ruler, bin);
            add_bin(side->residuals, bins->at, bin, &side->points, exposure);
            side->exposure += exposure;
            side->stratum_exposure[bins->at[bin].stratum] += exposure;
            side->weight += weight_of(ruler, bin) * exposure;
            filled += exposure != 0;
        }
        side->end = bin;
        side->weight = side->exposure > 0 && side->weight > 0 ? side->weight / side->exposure : 1;
        if (side->exposure > 0)
            count_freedom(ruler, s, filled, side);
        design.paired &= side->points == bins->replicates->sides[s].replicates && side->df > 0;
    }
    return design;
}

/* A few stretches can agree by chance where many neighbours plainly follow each other. */
static void measure_wander(const struct pdb_design_side *side, double sum_of_squares,
                           struct pdb_spread *out)
{
    double steps = 0;
    for (size_t i = 1; i < side->points; i++)
        steps += pow(side->residuals[i] - side->residuals[i - 1], 2);
    out->follows = 1 - steps / sum_of_squares / 2;
    if (side->stretch_concentration == 0)
        return;
    double beyond_chance = out->follows - 2 / sqrt((double)side->points);
    out->wander = fmax(squares(side->residuals, side->points, PDB_STRETCHES) /
                           (1 - side->stretch_concentration) / out->variance,
                       beyond_chance > 0 ? (1 + beyond_chance) / (1 - beyond_chance) : 0);
}

/* The variance of a ratio estimate: residuals are what each replicate costs beyond its share. */
static struct pdb_spread spread_of(const struct pdb_ruler *ruler,
                                   const struct pdb_design_side *side, const double *costs,
                                   size_t stride, bool logs)
{
    const struct pdb_bin *bins = ruler->bins->at;
    struct pdb_spread out = {.df = side->df / side->copies};
    memset(side->stratum_cost, 0, ruler->bins->strata * sizeof *side->stratum_cost);
    for (size_t b = side->first; b < side->end; b++) {
        double weight = weight_of(ruler, b), cost = costs[b * stride] * weight;
        out.cost += cost;
        out.size += fabs(cost);
        out.weight += fabs(cost) * weight;
        side->stratum_cost[bins[b].stratum] += cost;
    }
    out.weight = out.size > 0 ? out.weight / out.size : side->weight;
    if (side->df == 0)
        return out;

    for (size_t b = side->first, points = 0, again = 0; b < side->end; b++) {
        double cost = side->grouped ? side->stratum_cost[bins[b].stratum] : out.cost;
        double exposure = side->grouped ? side->stratum_exposure[bins[b].stratum] : side->exposure;
        double expected = exposure != 0 ? cost * (exposure_of(ruler, b) / exposure) : 0;
        add_bin(side->residuals, bins, b, &points,
                costs[b * stride] * weight_of(ruler, b) - expected);
        add_bin(side->expected, bins, b, &again, expected);
    }
    out.everywhere = side->points >= PDB_MIN_PROFILES;
    for (size_t i = 0; i < side->points; i++)
        out.everywhere &= side->residuals[i] > -0.999 * side->expected[i];
    /* On a scale of logs, a replicate far under the mean is further off than its difference says.
     */
    for (size_t i = 0; logs && i < side->points; i++)
        if (side->residuals[i] < 0 && side->expected[i] > 0)
            side->residuals[i] =
                side->expected[i] * log1p(fmax(side->residuals[i] / side->expected[i], -0.75));
    double sum = squares(side->residuals, side->points, side->points);
    if (sum <= 1e-24 * out.size * out.size)
        return out; /* only rounding */
    out.variance = sum / (side->concentration * side->df);
    if (ruler->bins->replicates->in_time_order && side->points >= PDB_LEAST_IN_ORDER)
        measure_wander(side, sum, &out);
    out.variance *= side->copies;
    return out;
}

void pdb_spreads(const struct pdb_design *design, const double *costs, size_t stride, bool logs,
                 struct pdb_spread *out)
{
    pdb_tick(10 * design->ruler->bins->count);
    for (size_t s = 0; s < PDB_SIDES; s++)
        out[s] = spread_of(design->ruler, &design->sides[s], costs, stride, logs);
    if (!design->paired || out[PDB_BASELINE].size == 0 || out[PDB_NEW].size == 0)
        return;
    double scale = pow(out[PDB_BASELINE].size / out[PDB_NEW].size, logs ? 1 : 0.5), apart = 0,
           together = 0;
    for (size_t i = 0; i < design->sides[PDB_NEW].points; i++) {
        double a = design->sides[PDB_BASELINE].residuals[i];
        double b = design->sides[PDB_NEW].residuals[i] * scale;
        apart += a * a + b * b;
        together += (b - a) * (b - a);
    }
    for (size_t s = 0; s < PDB_SIDES; s++) {
        out[s].variance *= apart > 0 ? together / apart : 0;
        out[s].df /= 2;
    }
}
