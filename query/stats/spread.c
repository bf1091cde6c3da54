#include "query/stats/spread.h"

#include <math.h>

/* Sums of squares of a quantity that is added up by replicate, and by stretch. */
struct squares {
    double replicate, replicates, stretches[PDB_STRETCHES];
};

static void add_bin(struct squares *squares, const struct pdb_side_layout *side, size_t b,
                    double value)
{
    const struct pdb_bin *bins = side->layout->bins.at;
    squares->replicate += value;
    if (b + 1 < side->end && bins[b + 1].replicate == bins[b].replicate)
        return;
    size_t first = bins[side->first].replicate, count = bins[side->end - 1].replicate - first + 1;
    squares->replicates += squares->replicate * squares->replicate;
    squares->stretches[(bins[b].replicate - first) * PDB_STRETCHES / count] += squares->replicate;
    squares->replicate = 0;
}

static double stretch_squares(const struct squares *squares)
{
    double sum = 0;
    for (size_t i = 0; i < PDB_STRETCHES; i++)
        sum += squares->stretches[i] * squares->stretches[i];
    return sum;
}

/* How many degrees of freedom the groups' rates use up: one if every replicate has every group,
 * and one for each group if each replicate has one. */
static double rates_fitted(const struct pdb_side_layout *side)
{
    double groups = 0, replicates = 0, bins = 0;
    uint32_t last = PDB_NONE;
    for (size_t b = side->first; b < side->end; b++) {
        const struct pdb_bin *bin = &side->layout->bins.at[b];
        if (bin->exposure == 0)
            continue;
        bins++;
        replicates += bin->replicate != last;
        last = bin->replicate;
    }
    for (size_t group = 0; group < side->layout->groups; group++)
        groups += side->group_exposure[group] != 0;
    return bins > 0 ? fmax(1, groups * replicates / bins) : 1;
}

static void count_freedom(struct pdb_side_layout *side)
{
    const struct pdb_replication *replication = side->layout->replication;
    double effective = 1 / side->concentration, fitted = rates_fitted(side);
    double distinct = (double)replication->distinct[side->side];
    side->grouped = fitted > 1 ? fitted <= effective / 2 + 1e-9 : side->layout->groups > 1;
    side->df = effective - (side->grouped ? fitted : 1);
    if (!replication->measured || side->df < 0.25)
        side->df = 0;
    side->copies = fmax(1, (double)replication->sides[side->side].replicates / distinct);
}

struct pdb_side_layout pdb_side_layout(struct pdb_arena *arena, const struct pdb_layout *layout,
                                       size_t side)
{
    struct pdb_side_layout out = {
        .layout = layout,
        .side = side,
        .group_exposure = PDB_ARRAY(arena, double, layout->groups),
        .group_cost = PDB_ARRAY(arena, double, layout->groups),
    };
    const struct pdb_bin *bins = layout->bins.at;
    while (out.first < layout->bins.count && bins[out.first].side < side)
        out.first++;
    for (out.end = out.first; out.end < layout->bins.count && bins[out.end].side == side;)
        out.end++;

    struct squares squares = {0};
    for (size_t b = out.first; b < out.end; b++) {
        out.exposure += bins[b].exposure;
        out.group_exposure[bins[b].group] += bins[b].exposure;
        out.weight += bins[b].weight * bins[b].exposure;
        add_bin(&squares, &out, b, bins[b].exposure);
    }
    if (!(out.exposure > 0)) {
        out.concentration = out.copies = out.weight = 1;
        return out;
    }
    out.weight = fabs(out.weight) / out.exposure;
    out.concentration = squares.replicates / (out.exposure * out.exposure);
    count_freedom(&out);
    double stretches = stretch_squares(&squares) / (out.exposure * out.exposure);
    if (layout->replication->in_time_order && out.df >= 2 * PDB_STRETCHES - 1.5 && stretches < 0.5)
        out.stretch_concentration = stretches;
    return out;
}

/* The variance of a ratio estimate: residuals are what each replicate costs beyond its share. */
struct pdb_spread pdb_spread(const struct pdb_side_layout *side, const double *costs, size_t stride)
{
    const struct pdb_bin *bins = side->layout->bins.at;
    struct pdb_spread out = {0};
    memset(side->group_cost, 0, side->layout->groups * sizeof *side->group_cost);
    for (size_t b = side->first; b < side->end; b++) {
        double cost = costs[b * stride];
        out.cost += cost;
        out.size += fabs(cost);
        out.weight += fabs(cost) * bins[b].weight;
        side->group_cost[bins[b].group] += cost;
    }
    out.weight = out.size > 0 ? out.weight / out.size : side->weight;
    if (side->df == 0)
        return out;

    struct squares squares = {0};
    for (size_t b = side->first; b < side->end; b++) {
        double cost = side->grouped ? side->group_cost[bins[b].group] : out.cost;
        double exposure = side->grouped ? side->group_exposure[bins[b].group] : side->exposure;
        double expected = exposure != 0 ? cost * (bins[b].exposure / exposure) : 0;
        add_bin(&squares, side, b, costs[b * stride] - expected);
    }
    if (squares.replicates <= 1e-24 * out.size * out.size)
        return out; /* only rounding */
    out.variance = squares.replicates / (side->concentration * side->df);
    if (side->stretch_concentration > 0)
        out.wander = stretch_squares(&squares) / (1 - side->stretch_concentration) / out.variance;
    out.variance *= side->copies;
    return out;
}
