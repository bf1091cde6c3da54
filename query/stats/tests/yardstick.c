#include "query/stats/tests/yardstick.h"

#include <math.h>

#include "query/stats/math/constants.h"

typedef double pair[PDB_SIDES];

static pair *sum_by_stratum(struct pdb_arena *arena, const struct pdb_bins *bins,
                            const double *values)
{
    pair *sums = PDB_ARRAY(arena, pair, bins->strata);
    for (size_t b = 0; b < bins->count; b++)
        sums[bins->at[b].stratum][bins->at[b].side] += values[b];
    return sums;
}

/* Turns sums into the weights that make them equal. A stratum on one side only gets none. */
static pair *equalise(pair *sums, size_t strata, double times)
{
    for (size_t v = 0; v < strata; v++) {
        bool shared = sums[v][PDB_BASELINE] > 0 && sums[v][PDB_NEW] > 0;
        sums[v][PDB_NEW] = shared ? sums[v][PDB_BASELINE] / sums[v][PDB_NEW] * times : 0;
        sums[v][PDB_BASELINE] = shared;
    }
    return sums;
}

struct pdb_ruler pdb_ruler_by_cost(struct pdb_arena *arena, const struct pdb_bins *bins,
                                   const double *costs, const double *totals)
{
    pair *weights = equalise(sum_by_stratum(arena, bins, costs), bins->strata, 1), sizes = {0};
    struct pdb_ruler ruler = {bins, weights, costs, weights[0][PDB_NEW], .by_cost = true};
    for (size_t b = 0; b < bins->count; b++) {
        const double *weight = weights[bins->at[b].stratum];
        ruler.beside[bins->at[b].side] += (totals[b] - costs[b]) * weight[bins->at[b].side];
        if (bins->at[b].side == PDB_BASELINE && weight[PDB_NEW] > 0) {
            sizes[PDB_BASELINE] += totals[b];
            sizes[PDB_NEW] += totals[b] / weight[PDB_NEW]; /* as if no code had changed */
        }
    }
    ruler.factor = bins->strata > 1 ? sizes[PDB_BASELINE] / sizes[PDB_NEW] : ruler.factor;
    return ruler;
}

struct pdb_ruler pdb_ruler_by_basis(struct pdb_arena *arena, const struct pdb_bins *bins,
                                    const struct pdb_scaling *scaling, double factor)
{
    double *basis = PDB_RAW_ARRAY(arena, double, bins->count);
    for (size_t b = 0; b < bins->count; b++)
        basis[b] = bins->at[b].basis;
    pair *weights = sum_by_stratum(arena, bins, basis);
    if (bins->on_profiles && bins->strata > 1)
        return (struct pdb_ruler){bins, equalise(weights, bins->strata, factor / scaling->even),
                                  basis, factor};
    for (size_t v = 0; v < bins->strata; v++) {
        weights[v][PDB_BASELINE] = 1;
        weights[v][PDB_NEW] = factor;
    }
    return (struct pdb_ruler){bins, weights, basis, factor};
}

double *pdb_row_sums(struct pdb_arena *arena, const struct pdb_bins *bins, struct pdb_matrix matrix,
                     const bool *wanted)
{
    double *sums = PDB_ARRAY(arena, double, bins->count);
    for (size_t b = 0; b < bins->count; b++)
        for (size_t i = 0; i < matrix.columns; i++)
            sums[b] += !wanted || wanted[i] ? matrix.costs[b * matrix.columns + i] : 0;
    return sums;
}

/* The search in one stratum, whose sides have been brought to one total. */
struct search {
    const struct pdb_estimate *columns;
    size_t count;
    double steady, slack; /* the ratio if the load did not move, and how far its log may be off */
    double limit;         /* of straying */
    double bonus, drift;
};

/* One answer to "which code stood still?" */
struct reading {
    bool *agrees; /* by column */
    double ratio; /* makes its new cost the baseline's; NaN if there is no such reading */
    double part;  /* of the cost, on the side where it has more */
};

/* By how many of its usual standard errors a column strays from a ratio. */
static double straying(const struct pdb_estimate *column, double ratio)
{
    double gap = sqrt(column->cost[PDB_NEW] * ratio) - sqrt(column->cost[PDB_BASELINE]);
    const double *usual = column->usual;
    return fabs(gap) / sqrt(usual[0] * usual[0] + usual[1] * usual[1] * ratio);
}

/* Takes in the columns that agree with the ratio, then their own ratio, until it rests. A column
 * that is part of the ratio has drawn it nearer, and is held to a tighter limit. */
static void settle(const struct search *search, struct reading *reading)
{
    double held = 0, before = 0;
    for (int rounds = 0; reading->ratio != before && rounds < 10; rounds++) {
        pdb_tick(20 * search->count);
        pair sums = {0};
        double total = 0;
        before = reading->ratio;
        for (size_t i = 0; i < search->count; i++) {
            const struct pdb_estimate *at = &search->columns[i];
            double part = held && reading->agrees[i] ? at->cost[PDB_BASELINE] / held : 0;
            reading->agrees[i] =
                straying(at, before) <= search->limit * sqrt(1 - fmin(part, PDB_DOMINANT));
            total += at->cost[PDB_BASELINE];
            for (size_t s = 0; s < PDB_SIDES && reading->agrees[i]; s++)
                sums[s] += at->cost[s];
        }
        held = sums[PDB_BASELINE];
        reading->ratio = sums[0] > 0 && sums[1] > 0 ? sums[PDB_BASELINE] / sums[PDB_NEW] : NAN;
        reading->part = fmax(sums[PDB_BASELINE], sums[PDB_NEW]) / total;
    }
}

/* A column speaks for a reading as far as it fits that better than the rival. It counts by the
 * fourth root of its size, so that many which moved alike outweigh one large one, and for more if
 * the load stood still. */
static double support(const struct search *search, const struct reading *reading,
                      const struct reading *rival)
{
    double sum = 0, z = log(reading->ratio / search->steady) / search->slack;
    for (const struct pdb_estimate *at = search->columns; at < search->columns + search->count;
         at++) {
        double own = straying(at, reading->ratio), other = straying(at, rival->ratio);
        sum += fmax(0, exp(-own * own / 4) - exp(-other * other / 4)) *
               sqrt(sqrt(at->size[0] + at->size[1]));
    }
    return sum * (1 + search->bonus / pow(1 + z * z / 4, 2));
}

static struct reading best_reading(struct pdb_arena *arena, const struct search *search)
{
    struct reading best = {PDB_ARRAY(arena, bool, search->count), NAN};
    struct reading next = {PDB_ARRAY(arena, bool, search->count)};
    for (size_t i = 0; i < search->count; i++) {
        const double *cost = search->columns[i].cost;
        if ((i >= PDB_READINGS && i + 1 < search->count) || !(cost[0] > 0 && cost[1] > 0) ||
            straying(&search->columns[i], best.ratio) < 1)
            continue;
        next.ratio = cost[PDB_BASELINE] / cost[PDB_NEW];
        settle(search, &next);
        if (isnan(next.ratio) || next.part < PDB_LEAST_YARDSTICK ||
            (!isnan(best.ratio) && support(search, &next, &best) <= support(search, &best, &next)))
            continue;
        struct reading beaten = best;
        best = next;
        next = beaten;
    }
    return best;
}

/* Searches the bins `rows`, or all if that is NULL, as one stratum. Ratios are of sampled costs. */
static struct reading search_in(struct pdb_arena *arena, const struct pdb_bins *all,
                                struct pdb_matrix matrix, const uint32_t *rows, size_t count,
                                struct search search)
{
    struct pdb_arena *scratch = pdb_arena_child(arena);
    struct pdb_bins bins = {all->replicates, .strata = 1, .on_profiles = true};
    struct pdb_matrix part = {PDB_RAW_ARRAY(scratch, double, count *matrix.columns),
                              matrix.columns};
    for (size_t i = 0; i < count; i++) {
        size_t row = rows ? rows[i] : i;
        PDB_PUSH(scratch, bins, (struct pdb_bin){all->at[row].side, all->at[row].replicate});
        memcpy(&part.costs[i * part.columns], &matrix.costs[row * part.columns],
               part.columns * sizeof *part.costs);
    }
    const double *totals = pdb_row_sums(scratch, &bins, part, NULL);
    struct pdb_ruler shares = pdb_ruler_by_cost(scratch, &bins, totals, totals);
    struct reading reading = {.ratio = NAN};
    shares.drift = search.drift;
    if (shares.factor > 0) {
        search.columns = pdb_test_columns(scratch, &shares, part);
        search.steady /= shares.factor;
        reading = best_reading(arena, &search);
        reading.ratio *= shares.factor;
    }
    pdb_arena_free(scratch);
    reading.agrees = isnan(reading.ratio) ? NULL : reading.agrees;
    return reading;
}

/* By bin. A stratum in which nothing agrees is its own yardstick. */
static double *search_strata(struct pdb_arena *arena, const struct pdb_ruler *even,
                             struct pdb_matrix matrix, struct search search)
{
    const struct pdb_bins *bins = even->bins;
    uint32_t *strata = PDB_RAW_ARRAY(arena, uint32_t, bins->count);
    for (size_t b = 0; b < bins->count; b++)
        strata[b] = bins->at[b].stratum;
    struct pdb_gathered rows = pdb_gather(arena, strata, bins->count, bins->strata);
    double *unchanged = PDB_ARRAY(arena, double, bins->count), steady = search.steady;
    search.limit = PDB_STRATUM_AGREE_Z;
    search.bonus = PDB_STRATUM_BONUS;
    for (size_t v = 0; v < bins->strata; v++) {
        const uint32_t *own = &rows.at[rows.start[v]];
        size_t count = rows.start[v + 1] - rows.start[v];
        search.steady = steady * even->weights[v][PDB_NEW] / even->factor;
        const bool *agrees = search_in(arena, bins, matrix, own, count, search).agrees;
        for (size_t at = 0; at < count; at++)
            for (size_t i = 0; i < matrix.columns; i++)
                unchanged[own[at]] +=
                    !agrees || agrees[i] ? matrix.costs[own[at] * matrix.columns + i] : 0;
    }
    return unchanged;
}

static bool is_lone(const struct pdb_bins *bins, struct pdb_matrix matrix, const bool *agrees,
                    const double *sums)
{
    for (size_t i = 0; i + 1 < matrix.columns; i++) {
        pair own = {0};
        for (size_t b = 0; b < bins->count && agrees[i]; b++)
            own[bins->at[b].side] += matrix.costs[b * matrix.columns + i];
        if (fmax(own[0] / sums[0], own[1] / sums[1]) > 1 - PDB_LEAST_YARDSTICK)
            return true;
    }
    return false;
}

/* What follows from the strata's totals and their unchanged costs. */
static void sum_up(struct pdb_arena *arena, const struct pdb_ruler *even, struct pdb_rulers *out)
{
    const struct pdb_bins *bins = even->bins;
    const struct pdb_ruler *yardstick = &out->yardstick;
    pair *totals = sum_by_stratum(arena, bins, out->share.exposure), all = {0}, kept = {0};
    pair *unchanged = sum_by_stratum(arena, bins, yardstick->exposure);
    out->work = PDB_RAW_ARRAY(arena, double, bins->count);
    for (size_t b = 0; b < bins->count; b++) {
        size_t v = bins->at[b].stratum;
        out->work[b] =
            yardstick->exposure[b] * (unchanged[v][0] > 0 ? totals[v][0] / unchanged[v][0] : 1);
    }
    double *shared = PDB_RAW_ARRAY(arena, double, bins->count);
    for (size_t b = 0; b < bins->count; b++) /* a value on one side only is no load */
        shared[b] =
            bins->strata == 1 || yardstick->weights[bins->at[b].stratum][0] > 0 ? out->work[b] : 0;
    out->load = pdb_test_total(arena, even, shared);
    for (size_t v = 0; v < bins->strata; v++)
        for (size_t s = 0; s < PDB_SIDES; s++) {
            all[s] += fabs(totals[v][s]);
            kept[s] += fabs(totals[v][s]) * (yardstick->weights[v][s] > 0 || bins->strata == 1);
            /* A basis says nothing of a sample label's values, so the yardstick sets their mix. */
            if (!bins->on_profiles && out->has_shares)
                out->basis.weights[v][s] *= yardstick->weights[v][s] / (s ? yardstick->factor : 1);
        }
    for (size_t s = 0; s < PDB_SIDES; s++)
        out->covered[s] = all[s] > 0 ? kept[s] / all[s] : 1;
}

static void find_yardstick(struct pdb_arena *arena, const struct pdb_ruler *even,
                           struct pdb_matrix matrix, struct search search, struct pdb_rulers *out)
{
    const struct pdb_bins *bins = even->bins;
    struct reading whole = search_in(arena, bins, matrix, NULL, bins->count, search);
    /* Where most code moved alike the load differs, which each stratum should expect. */
    search.steady =
        whole.agrees && whole.part > 0.5 && !bins->on_profiles ? whole.ratio : search.steady;
    const double *unchanged = bins->strata > 1 ? search_strata(arena, even, matrix, search)
                                               : pdb_row_sums(arena, bins, matrix, whole.agrees);
    out->yardstick = pdb_ruler_by_cost(arena, bins, unchanged, out->share.exposure);
    out->yardstick.drift = out->share.drift = out->basis.drift = search.drift;
    out->has_yardstick = bins->strata > 1 ? out->has_shares : whole.agrees != NULL;
    out->lone = !out->has_yardstick ||
                (bins->strata == 1 &&
                 is_lone(bins, matrix, whole.agrees, sum_by_stratum(arena, bins, unchanged)[0]));
}

struct pdb_rulers pdb_rulers_of(struct pdb_arena *arena, const struct pdb_bins *bins,
                                struct pdb_matrix matrix, const struct pdb_scaling *scaling,
                                bool work_known)
{
    const double *totals = pdb_row_sums(arena, bins, matrix, NULL);
    struct pdb_ruler even = pdb_ruler_by_basis(arena, bins, scaling, scaling->even);
    struct pdb_rulers out = {.share = pdb_ruler_by_cost(arena, bins, totals, totals),
                             .basis = pdb_ruler_by_basis(arena, bins, scaling, scaling->factor)};
    out.has_shares = out.share.factor > 0;
    double error = pdb_test_total(arena, &even, totals).error;
    struct search search = {
        .count = matrix.columns,
        .steady = scaling->even,
        .slack = hypot(isnan(error) ? PDB_LOAD_SLACK : error,
                       work_known ? PDB_WORK_SLACK : PDB_LOAD_SLACK),
        .limit = PDB_AGREE_Z,
        .bonus = PDB_STEADY_BONUS,
    };
    find_yardstick(arena, &even, matrix, search, &out);
    if (out.has_yardstick)
        search.drift =
            pdb_drift_of(pdb_test_columns(arena, &out.yardstick, matrix), matrix.columns);
    if (search.drift > 0)
        find_yardstick(arena, &even, matrix, search, &out);
    sum_up(arena, &even, &out);
    return out;
}
