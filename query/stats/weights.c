#include "query/stats/weights.h"

#include <math.h>

#include "db/base/hash.h"

struct inputs {
    const struct pdb_replication *replication;
    const struct pdb_scaling *scaling;
    const struct pdb_dataset *dataset;
};

static void sum_strata(const struct inputs *in, struct pdb_weights *out)
{
    const struct pdb_side *sides = in->replication->sides;
    for (size_t i = 0; i < in->dataset->slices.count; i++) {
        struct pdb_stratum *stratum = &out->by_stratum[out->strata.of_slice[i]];
        stratum->total[in->dataset->slices.at[i].side] += (double)out->reference.total[i];
        stratum->unchanged[in->dataset->slices.at[i].side] += (double)out->reference.unchanged[i];
    }
    for (size_t s = 0; s < PDB_SIDES; s++)
        for (size_t i = 0; i < sides[s].count; i++) {
            struct pdb_stratum *stratum =
                &out->by_stratum[pdb_stratum_of_member(&out->strata, &sides[s].members[i])];
            stratum->profiles[s]++;
            stratum->basis[s] += in->scaling->basis[s][i];
        }
}

/* What makes a stratum's two sides comparable: their ratio is its weight, up to a constant. */
static const double *yardstick(const struct pdb_weights *weights, const struct pdb_scaling *scaling,
                               const struct pdb_stratum *stratum)
{
    if (scaling->by_cost && scaling->mode == PDB_SCALE_SHARE)
        return stratum->total;
    return scaling->by_cost || !weights->strata.on_profiles ? stratum->unchanged : stratum->basis;
}

static void weigh_strata(const struct inputs *in, struct pdb_weights *out)
{
    const struct pdb_scaling *scaling = in->scaling;
    /* The sizes of both sides, the new one's as if no code had changed. */
    double size[PDB_SIDES] = {0}, cost[PDB_SIDES] = {0}, ratio = 0;
    for (size_t v = 0; v < out->strata.values.count; v++) {
        struct pdb_stratum *stratum = &out->by_stratum[v];
        const double *by = yardstick(out, scaling, stratum);
        stratum->shared = by[PDB_BASELINE] > 0 && by[PDB_NEW] > 0;
        for (size_t s = 0; s < PDB_SIDES; s++) {
            cost[s] += fabs(stratum->total[s]);
            out->covered[s] += stratum->shared ? fabs(stratum->total[s]) : 0;
            size[s] += by == stratum->basis ? by[s] : 0;
        }
        if (!stratum->shared)
            continue;
        out->shared++;
        stratum->weight[PDB_BASELINE] = 1;
        stratum->weight[PDB_NEW] = ratio = by[PDB_BASELINE] / by[PDB_NEW];
        if (by != stratum->basis) {
            size[PDB_BASELINE] += stratum->total[PDB_BASELINE];
            size[PDB_NEW] += stratum->total[PDB_BASELINE] / ratio;
        }
    }
    for (size_t s = 0; s < PDB_SIDES; s++)
        out->covered[s] = cost[s] > 0 ? out->covered[s] / cost[s] : 1;

    bool single = out->strata.values.count == 1;
    double overall = single ? ratio : size[PDB_BASELINE] / size[PDB_NEW];
    out->factor = scaling->by_cost && out->shared ? overall : scaling->factor;
    for (size_t v = 0; v < out->strata.values.count && !scaling->by_cost; v++) {
        double *weight = &out->by_stratum[v].weight[PDB_NEW];
        *weight = out->by_stratum[v].shared ? *weight / overall * out->factor : 0;
    }
}

static int by_place(const void *a, const void *b, void *context)
{
    (void)context;
    const struct pdb_bin *x = a, *y = b;
    return x->replicate != y->replicate ? PDB_ORDER(x->replicate, y->replicate)
                                        : PDB_ORDER(x->stratum, y->stratum);
}

/* Finds a bin by its place, adding it if it is new. */
struct binner {
    struct pdb_arena *arena;
    struct pdb_weights *weights;
    struct pdb_map places;
};

static uint32_t *place_of(struct binner *binner, uint32_t replicate, uint32_t stratum)
{
    return pdb_map_slot(binner->arena, &binner->places, (uint64_t)replicate << 32 | stratum);
}

static struct pdb_bin *bin_at(struct binner *binner, size_t side, size_t replicate,
                              uint32_t stratum)
{
    struct pdb_layout *layout = &binner->weights->layout;
    uint32_t index = (uint32_t)pdb_replicate_index(layout->replication, side, replicate);
    uint32_t *place = place_of(binner, index, stratum);
    if (*place == PDB_NONE) {
        *place = (uint32_t)layout->bins.count;
        struct pdb_bin bin = {(uint32_t)side, index, stratum, layout->groups > 1 ? stratum : 0,
                              binner->weights->by_stratum[stratum].weight[side]};
        PDB_PUSH(binner->arena, layout->bins, bin);
    }
    return &layout->bins.at[*place];
}

static void add_exposures(const struct inputs *in, struct binner *binner)
{
    struct pdb_weights *out = binner->weights;
    const struct pdb_side *sides = in->replication->sides;
    bool share = in->scaling->mode == PDB_SCALE_SHARE;
    for (size_t i = 0; i < in->dataset->slices.count; i++) {
        const struct pdb_slice *slice = &in->dataset->slices.at[i];
        struct pdb_bin *bin =
            bin_at(binner, slice->side, slice->replicate, out->strata.of_slice[i]);
        int64_t exposure = share ? out->reference.total[i] : out->reference.unchanged[i];
        bin->exposure += in->scaling->by_cost ? bin->weight * (double)exposure : 0;
        out->layout.whole[slice->side] += bin->weight * (double)out->reference.total[i];
    }
    for (size_t s = 0; s < PDB_SIDES && !in->scaling->by_cost; s++)
        for (size_t i = 0; i < sides[s].count; i++) {
            const struct pdb_member *member = &sides[s].members[i];
            struct pdb_bin *bin =
                bin_at(binner, s, member->replicate, pdb_stratum_of_member(&out->strata, member));
            double weight = out->strata.on_profiles ? bin->weight : 1;
            bin->exposure += weight * in->scaling->basis[s][i];
        }
}

static void lay_out(struct pdb_arena *arena, const struct inputs *in, struct pdb_weights *out)
{
    struct pdb_layout *layout = &out->layout;
    /* A profile's duration or count cannot be shared out among the labels of its samples. */
    bool grouped = in->scaling->by_cost || out->strata.on_profiles;
    *layout = (struct pdb_layout){.replication = in->replication,
                                  .groups = grouped ? out->strata.values.count : 1,
                                  .by_cost = in->scaling->by_cost};
    struct binner binner = {arena, out};
    add_exposures(in, &binner);
    pdb_sort(layout->bins.at, layout->bins.count, sizeof *layout->bins.at, by_place, NULL);
    for (uint32_t b = 0; b < layout->bins.count; b++)
        *place_of(&binner, layout->bins.at[b].replicate, layout->bins.at[b].stratum) = b;
    uint32_t *bin_of_slice = PDB_RAW_ARRAY(arena, uint32_t, in->dataset->slices.count);
    for (size_t i = 0; i < in->dataset->slices.count; i++) {
        const struct pdb_slice *slice = &in->dataset->slices.at[i];
        struct pdb_bin *bin =
            bin_at(&binner, slice->side, slice->replicate, out->strata.of_slice[i]);
        bin_of_slice[i] = (uint32_t)(bin - layout->bins.at);
    }
    layout->bin_of_slice = bin_of_slice;
}

struct pdb_weights pdb_weights(struct pdb_arena *arena, const struct pdb_replication *replication,
                               const struct pdb_scaling *scaling, const struct pdb_dataset *dataset,
                               struct pdb_strata strata, struct pdb_reference reference)
{
    struct inputs in = {replication, scaling, dataset};
    struct pdb_weights out = {
        .strata = strata,
        .reference = reference,
        .by_stratum = PDB_ARRAY(arena, struct pdb_stratum, strata.values.count),
    };
    sum_strata(&in, &out);
    weigh_strata(&in, &out);
    lay_out(arena, &in, &out);
    return out;
}

/* Adds a stratum's weighted sums to `weighted`. `sums` is zero before and after. */
static void add_stratum(struct pdb_slices slices, const uint32_t *node_of_slot,
                        const double *weight, int64_t *const *sums, double *const *weighted)
{
    pdb_tally_nodes(slices, node_of_slot, sums);
    for (size_t at = 0; at < slices.count; at++) {
        const struct pdb_slice *slice = pdb_slice_at(slices, at);
        size_t side = slice->side, slot = slice->first_slot, count;
        struct pdb_chunks chunks;
        for (pdb_chunks_start(&chunks, &slice->entries); (count = pdb_next_steps(&chunks));) {
            for (size_t i = 0; i < count; i++) {
                uint32_t node = node_of_slot[slot += chunks.steps[i]];
                weighted[side][node] += (double)sums[side][node] * weight[side];
                sums[side][node] = 0;
            }
        }
    }
}

/* To integers again, as fine as they can be, so that sums do not depend on the order of nodes. */
static double to_fixed_point(const double *values, size_t count, int64_t *out)
{
    double largest = 0;
    for (size_t i = 0; i < count; i++)
        largest = fmax(largest, fabs(values[i]));
    double unit = largest > 0 ? ldexp(1, ilogb(largest * (double)count) - 60) : 1;
    for (size_t i = 0; i < count; i++)
        out[i] = llrint(values[i] / unit);
    return unit;
}

struct pdb_weighed pdb_weigh(struct pdb_arena *arena, const struct pdb_weights *weights,
                             const struct pdb_dataset *dataset)
{
    const struct pdb_tree *tree = &dataset->tree;
    const struct pdb_strata *strata = &weights->strata;
    struct pdb_weighed out = {
        tree, {dataset->self[PDB_BASELINE], dataset->self[PDB_NEW]}, {1, weights->factor}};
    if (strata->values.count == 1)
        return out;

    struct pdb_arena *scratch = pdb_arena_child(arena);
    struct pdb_gathered slices =
        pdb_gather(scratch, strata->of_slice, dataset->slices.count, strata->values.count);
    /* What is dropped goes to a spare node. */
    const uint32_t *node_of_slot = pdb_by_slot(scratch, dataset, NULL, (uint32_t)tree->count);
    int64_t *sums[PDB_SIDES];
    double *weighted[PDB_SIDES];
    for (size_t s = 0; s < PDB_SIDES; s++) {
        out.self[s] = sums[s] = PDB_ARRAY(arena, int64_t, tree->count + 1);
        weighted[s] = PDB_ARRAY(scratch, double, tree->count + 1);
    }
    for (size_t v = 0; v < strata->values.count; v++)
        add_stratum(pdb_slices_of(dataset, slices, v), node_of_slot, weights->by_stratum[v].weight,
                    sums, weighted);
    for (size_t s = 0; s < PDB_SIDES; s++)
        out.unit[s] = to_fixed_point(weighted[s], tree->count, sums[s]);
    pdb_arena_free(scratch);
    return out;
}
