#include "query/stats/replicates/weigh.h"

#include <math.h>

#include "db/base/parallel.h"

/* Weights become integers, so that no sum depends on the order of adding. */
__extension__ typedef __int128 wide;

struct weighing {
    struct pdb_arena *arena;
    const struct pdb_dataset *dataset;
    const struct pdb_bins *bins;
    const double (*weights)[PDB_SIDES];
    struct pdb_weighed out;
};

static void add_weighted(const struct pdb_slice *slice, int64_t weight, wide *sums)
{
    struct pdb_chunks chunks;
    size_t count;
    sums += slice->first_slot;
    for (pdb_chunks_start(&chunks, &slice->entries); (count = pdb_next_chunk(&chunks));) {
        pdb_fetch_chunk(&chunks, count, sums, sizeof *sums);
        for (size_t i = 0; i < count; i++)
            *(sums += chunks.steps[i]) += (wide)chunks.values[i] * weight;
    }
}

/* As fine as 64 bits allow, with room to add them all. Gives by how many bits they were shifted. */
static int narrow(const wide *sums, size_t count, int64_t *out)
{
    wide all = 0;
    int shift = 0;
    for (size_t i = 0; i < count; i++)
        all += sums[i] < 0 ? -sums[i] : sums[i];
    while (all >> shift >> 60)
        shift++;
    for (size_t i = 0; i < count; i++)
        out[i] = (int64_t)((sums[i] + ((wide)1 << shift >> 1)) >> shift);
    return shift;
}

static enum pdb_status weigh_side(void *context, size_t side, size_t worker, struct pdb_error *err)
{
    struct weighing *weighing = context;
    const struct pdb_dataset *dataset = weighing->dataset;
    const struct pdb_bins *bins = weighing->bins;
    const struct pdb_slots slots = dataset->slots;
    struct pdb_arena *arena = pdb_arena_child(weighing->arena), *scratch = pdb_arena_child(arena);
    wide *by_slot = PDB_ARRAY(scratch, wide, slots.bound);
    wide *by_node = PDB_ARRAY(scratch, wide, dataset->tree.count);
    double largest = 0;
    (void)worker, (void)err;
    for (size_t v = 0; v < bins->strata; v++)
        largest = fmax(largest, fabs(weighing->weights[v][side]));
    double unit = largest > 0 ? ldexp(1, ilogb(largest) - 61) : 1;
    for (size_t i = 0; i < dataset->slices.count; i++) {
        double weight = weighing->weights[bins->at[bins->of_slice[i]].stratum][side];
        if (dataset->slices.at[i].side == side)
            add_weighted(&dataset->slices.at[i], llrint(weight / unit), by_slot);
    }
    for (size_t i = 0; i < slots.count; i++)
        if (slots.nodes[i] != PDB_NONE)
            by_node[slots.nodes[i]] += by_slot[slots.ids[i]];
    int64_t *self = weighing->out.self[side] = PDB_RAW_ARRAY(arena, int64_t, dataset->tree.count);
    weighing->out.unit[side] = ldexp(unit, narrow(by_node, dataset->tree.count, self));
    pdb_arena_free(scratch);
    return PDB_OK;
}

struct pdb_weighed pdb_weigh(struct pdb_arena *arena, const struct pdb_dataset *dataset,
                             const struct pdb_bins *bins, const double (*weights)[PDB_SIDES])
{
    struct weighing weighing = {
        arena,
        dataset,
        bins,
        weights,
        {&dataset->tree, {dataset->self[0], dataset->self[1]}, {1, weights[0][PDB_NEW]}}};
    struct pdb_error err;
    if (bins->strata > 1 && pdb_parallel_if_many(dataset->slots.count, PDB_SIDES, weigh_side,
                                                 &weighing, &err) != PDB_OK)
        pdb_raise(err.status, err.message);
    return weighing.out;
}

double pdb_difference(double baseline, double new)
{
    return fabs(new - baseline) <= 1e-14 * fabs(baseline) ? 0 : new - baseline;
}

double pdb_relative(double baseline, double new)
{
    return baseline != 0 ? pdb_difference(baseline, new) / fabs(baseline) : NAN;
}

double pdb_delta(const struct pdb_weighed *weighed, const int64_t *sums)
{
    return pdb_difference((double)sums[PDB_BASELINE] * weighed->unit[PDB_BASELINE],
                          (double)sums[PDB_NEW] * weighed->unit[PDB_NEW]);
}

double pdb_size(const struct pdb_weighed *weighed, const int64_t *sums)
{
    return fabs((double)sums[PDB_BASELINE] * weighed->unit[PDB_BASELINE]) +
           fabs((double)sums[PDB_NEW] * weighed->unit[PDB_NEW]);
}
