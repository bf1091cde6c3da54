#include "query/stats/replicates/tally.h"

#include <math.h>

#include "db/base/hash.h"
#include "db/base/parallel.h"

/* Adding to one place over and over stalls the processor, so a busy sum is kept in several. */
enum { LANES = 4 };

/* The tree, with all but the wanted keys taken out. The first LANES twigs hold what no column
 * wants, and a twig comes after its parent. */
struct twig {
    uint32_t parent, column;
};

struct tally {
    struct pdb_arena *arena;
    const struct pdb_dataset *dataset;
    const struct pdb_stop *stop;
    struct pdb_gathered slices; /* by bin */
    PDB_VEC(struct twig) twigs;
    uint32_t *twig_of; /* by node */
    const uint32_t *twig_of_slot;
    size_t columns;
    int64_t *sums[PDB_MAX_WORKERS]; /* by twig, then by column */
    double *out;
};

static uint32_t column_of(const struct pdb_columns *columns, size_t node)
{
    uint32_t key = columns->grouping.keys[node];
    return key == PDB_NONE ? PDB_NONE : columns->of_key[key];
}

static void plan_self(struct tally *tally, const struct pdb_columns *columns)
{
    for (uint32_t column = 0; column < columns->count; column++)
        PDB_PUSH(tally->arena, tally->twigs, (struct twig){0, column});
    for (size_t node = 0, count = tally->dataset->tree.count; node < count; node++) {
        uint32_t column = column_of(columns, node);
        tally->twig_of[node] = column == PDB_NONE ? node % LANES : LANES + column;
    }
}

static void plan_totals(struct tally *tally, const struct pdb_columns *columns)
{
    const struct pdb_tree *tree = &tally->dataset->tree;
    uint32_t *open_until = PDB_ARRAY(tally->arena, uint32_t, columns->count);
    struct pdb_map children = {0};
    for (size_t node = 0; node < tree->count; node++) {
        uint32_t twig = node ? tally->twig_of[tree->parent[node]] : 0;
        uint32_t column = column_of(columns, node);
        if (column != PDB_NONE && node >= open_until[column]) {
            open_until[column] = tree->end[node];
            uint32_t parent = twig < LANES ? 0 : twig;
            uint32_t *child =
                pdb_map_slot(tally->arena, &children, (uint64_t)parent << 32 | column);
            if (*child == PDB_NONE) {
                *child = (uint32_t)tally->twigs.count;
                PDB_PUSH(tally->arena, tally->twigs, (struct twig){parent, column});
            }
            twig = *child;
        }
        tally->twig_of[node] = twig < LANES ? node % LANES : twig;
    }
}

static enum pdb_status tally_bin(void *context, size_t bin, size_t worker, struct pdb_error *err)
{
    struct tally *tally = context;
    PDB_TRY(pdb_stop_check(tally->stop, err));
    size_t twigs = tally->twigs.count;
    if (!tally->sums[worker])
        tally->sums[worker] =
            PDB_RAW_ARRAY(pdb_arena_child(tally->arena), int64_t, twigs + tally->columns);
    int64_t *restrict sums = tally->sums[worker];
    memset(sums, 0, (twigs + tally->columns) * sizeof *sums);

    for (size_t at = tally->slices.start[bin]; at < tally->slices.start[bin + 1]; at++)
        pdb_add_slice(&tally->dataset->slices.at[tally->slices.at[at]], tally->twig_of_slot, sums);
    for (size_t twig = twigs; twig-- > LANES;) {
        sums[tally->twigs.at[twig].parent] += sums[twig];
        sums[twigs + tally->twigs.at[twig].column] += sums[twig];
    }
    for (size_t column = 0; column < tally->columns; column++)
        tally->out[bin * tally->columns + column] = (double)sums[twigs + column];
    return PDB_OK;
}

enum pdb_status pdb_tally_bins(struct pdb_arena *arena, const struct pdb_dataset *dataset,
                               const struct pdb_bins *bins, const struct pdb_columns *columns,
                               const struct pdb_stop *stop, struct pdb_matrix *out,
                               struct pdb_error *err)
{
    size_t nodes = dataset->tree.count, cells = bins->count * columns->count, entries = 0;
    *out = (struct pdb_matrix){PDB_RAW_ARRAY(arena, double, cells), columns->count};
    if (columns->count == 0)
        return PDB_OK;
    struct pdb_arena *scratch = pdb_arena_child(arena);
    struct tally tally = {
        .arena = scratch,
        .dataset = dataset,
        .stop = stop,
        .slices = pdb_gather(scratch, bins->of_slice, dataset->slices.count, bins->count),
        .twig_of = PDB_RAW_ARRAY(scratch, uint32_t, nodes),
        .columns = columns->count,
        .out = out->costs,
    };
    for (size_t lane = 0; lane < LANES; lane++)
        PDB_PUSH(scratch, tally.twigs, (struct twig){0});
    if (columns->by_total)
        plan_totals(&tally, columns);
    else
        plan_self(&tally, columns);
    for (size_t node = 0; columns->skip && node < nodes; node++)
        if (columns->skip[node])
            tally.twig_of[node] = node % LANES;
    tally.twig_of_slot = pdb_by_slot(scratch, dataset, tally.twig_of, 0);
    for (size_t i = 0; i < dataset->slices.count; i++)
        entries += dataset->slices.at[i].entries.count;
    PDB_TRY(pdb_parallel_if_many(entries, bins->count, tally_bin, &tally, err));
    pdb_arena_free(scratch);
    return PDB_OK;
}

/* Moves the sums at the slice's nodes to `weighted`, and leaves them zero. */
static void move_sums(const struct pdb_slice *slice, const uint32_t *node_of_slot, double weight,
                      int64_t *sums, double *weighted)
{
    size_t slot = slice->first_slot, count;
    struct pdb_chunks chunks;
    for (pdb_chunks_start(&chunks, &slice->entries); (count = pdb_next_steps(&chunks));)
        for (size_t i = 0; i < count; i++) {
            uint32_t node = node_of_slot[slot += chunks.steps[i]];
            weighted[node] += (double)sums[node] * weight;
            sums[node] = 0;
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

struct pdb_weighed pdb_weigh(struct pdb_arena *arena, const struct pdb_dataset *dataset,
                             const struct pdb_bins *bins, const double (*weights)[PDB_SIDES])
{
    const struct pdb_tree *tree = &dataset->tree;
    struct pdb_weighed out = {tree, {dataset->self[0], dataset->self[1]}, {1, weights[0][PDB_NEW]}};
    if (bins->strata == 1)
        return out;

    struct pdb_arena *scratch = pdb_arena_child(arena);
    const struct pdb_slice *slices = dataset->slices.at;
    uint32_t *keys = PDB_RAW_ARRAY(scratch, uint32_t, dataset->slices.count);
    for (size_t i = 0; i < dataset->slices.count; i++)
        keys[i] = bins->at[bins->of_slice[i]].stratum * PDB_SIDES + slices[i].side;
    struct pdb_gathered by =
        pdb_gather(scratch, keys, dataset->slices.count, bins->strata * PDB_SIDES);
    /* What is dropped goes to a spare node. */
    const uint32_t *node_of_slot = pdb_by_slot(scratch, dataset, NULL, (uint32_t)tree->count);
    for (size_t s = 0; s < PDB_SIDES; s++) {
        int64_t *sums = out.self[s] = PDB_ARRAY(arena, int64_t, tree->count + 1);
        double *weighted = PDB_ARRAY(scratch, double, tree->count + 1);
        for (size_t v = 0, key = s; v < bins->strata; v++, key += PDB_SIDES) {
            for (size_t at = by.start[key]; at < by.start[key + 1]; at++)
                pdb_add_slice(&slices[by.at[at]], node_of_slot, sums);
            for (size_t at = by.start[key]; at < by.start[key + 1]; at++)
                move_sums(&slices[by.at[at]], node_of_slot, weights[v][s], sums, weighted);
        }
        out.unit[s] = to_fixed_point(weighted, tree->count, sums);
    }
    pdb_arena_free(scratch);
    return out;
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

int pdb_function_compare(const struct pdb_tree *tree, uint32_t a, uint32_t b)
{
    if (a == tree->functions || b == tree->functions)
        return PDB_ORDER(a, b);
    const struct pdb_frame *x = &tree->frames[a], *y = &tree->frames[b];
    int order = pdb_str_compare(x->name, y->name);
    order = order ? order : pdb_str_compare(x->file, y->file);
    return order ? order : PDB_ORDER(x->line, y->line);
}
