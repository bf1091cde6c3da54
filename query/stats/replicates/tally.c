#include "query/stats/replicates/tally.h"

#include "db/base/hash.h"
#include "db/base/parallel.h"

enum { LANES = PDB_LANES, ENTRIES_A_CELL = 4, ABREAST = 4 };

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
    size_t columns, bins;
    size_t abreast; /* bins that share a pass over the twigs; each place has a sum for each */
    int64_t *sums[PDB_MAX_WORKERS]; /* by twig, then by column */
    double *out;
    int64_t *exact; /* in its place */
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

/* Adds each twig to its parent and its column, and clears it. */
static void fold_twigs(const struct twig *twigs, size_t count, int64_t *sums)
{
    for (size_t twig = count; twig-- > LANES;) {
        int64_t own = sums[twig];
        sums[twig] = 0;
        sums[twigs[twig].parent] += own;
        sums[count + twigs[twig].column] += own;
    }
}

typedef int64_t two_sums __attribute__((vector_size(16), may_alias));

static void fold_twigs_abreast(const struct twig *twigs, size_t count, two_sums (*sums)[2])
{
    for (size_t twig = count; twig-- > LANES;) {
        two_sums first = sums[twig][0], second = sums[twig][1];
        two_sums *parent = sums[twigs[twig].parent], *column = sums[count + twigs[twig].column];
        sums[twig][0] = sums[twig][1] = (two_sums){0};
        parent[0] += first;
        parent[1] += second;
        column[0] += first;
        column[1] += second;
    }
}

static enum pdb_status tally_batch(void *context, size_t batch, size_t worker,
                                   struct pdb_error *err)
{
    struct tally *tally = context;
    PDB_TRY(pdb_stop_check(tally->stop, err));
    size_t abreast = tally->abreast, first = batch * abreast, twigs = tally->twigs.count;
    size_t end = PDB_MIN(first + abreast, tally->bins);
    if (!tally->sums[worker])
        tally->sums[worker] =
            PDB_ARRAY(pdb_arena_child(tally->arena), int64_t, (twigs + tally->columns) * abreast);
    int64_t *sums = tally->sums[worker], *columns = sums + twigs * abreast;
    for (size_t bin = first; bin < end; bin++)
        for (size_t at = tally->slices.start[bin]; at < tally->slices.start[bin + 1]; at++)
            pdb_add_slice(&tally->dataset->slices.at[tally->slices.at[at]], tally->twig_of_slot,
                          sums + (bin - first));
    if (abreast == ABREAST)
        fold_twigs_abreast(tally->twigs.at, twigs, (void *)sums);
    else
        fold_twigs(tally->twigs.at, twigs, sums);
    memset(sums, 0, LANES * abreast * sizeof *sums);
    for (size_t bin = first; bin < end; bin++)
        for (size_t column = 0; column < tally->columns; column++) {
            int64_t sum = columns[column * abreast + bin - first];
            if (tally->exact)
                tally->exact[bin * tally->columns + column] = sum;
            else
                tally->out[bin * tally->columns + column] = (double)sum;
        }
    memset(columns, 0, tally->columns * abreast * sizeof *columns);
    return PDB_OK;
}

/* `tally` has its dataset, its stop and a place for the answer. */
static enum pdb_status run_tally(struct pdb_arena *arena, struct tally tally,
                                 const uint32_t *bin_of_slice, size_t bins,
                                 const struct pdb_columns *columns, struct pdb_error *err)
{
    const struct pdb_dataset *dataset = tally.dataset;
    struct pdb_arena *scratch = tally.arena = pdb_arena_child(arena);
    size_t nodes = dataset->tree.count;
    tally.slices = pdb_gather(scratch, bin_of_slice, dataset->slices.count, bins);
    tally.twig_of = PDB_RAW_ARRAY(scratch, uint32_t, nodes);
    tally.columns = columns->count;
    for (size_t lane = 0; lane < LANES; lane++)
        PDB_PUSH(scratch, tally.twigs, (struct twig){0});
    if (columns->by_total)
        plan_totals(&tally, columns);
    else
        plan_self(&tally, columns);
    for (size_t node = 0; columns->skip && node < nodes; node++)
        if (columns->skip[node])
            tally.twig_of[node] = node % LANES;
    size_t entries = pdb_dataset_entries(dataset);
    tally.bins = bins;
    tally.abreast = entries < bins * tally.twigs.count / 2 ? ABREAST : 1;
    for (size_t node = 0; tally.abreast > 1 && node < nodes; node++)
        tally.twig_of[node] *= ABREAST;
    tally.twig_of_slot = pdb_by_slot(scratch, dataset, tally.twig_of, 0);
    PDB_TRY(pdb_parallel_if_many(entries, (bins + tally.abreast - 1) / tally.abreast, tally_batch,
                                 &tally, err));
    pdb_arena_free(scratch);
    return PDB_OK;
}

enum pdb_status pdb_tally_bins(struct pdb_arena *arena, const struct pdb_dataset *dataset,
                               const struct pdb_bins *bins, const struct pdb_columns *columns,
                               const struct pdb_stop *stop, struct pdb_matrix *out,
                               struct pdb_error *err)
{
    size_t cells = bins->count * columns->count;
    *out = (struct pdb_matrix){PDB_RAW_ARRAY(arena, double, cells), columns->count};
    struct tally tally = {.dataset = dataset, .stop = stop, .out = out->costs};
    return cells ? run_tally(arena, tally, bins->of_slice, bins->count, columns, err) : PDB_OK;
}

enum pdb_status pdb_tally_slices(struct pdb_arena *arena, const struct pdb_dataset *dataset,
                                 const struct pdb_columns *columns, const struct pdb_stop *stop,
                                 int64_t **out, struct pdb_error *err)
{
    size_t slices = dataset->slices.count, cells = slices * columns->count;
    *out = NULL;
    if (!cells || cells > pdb_dataset_entries(dataset) / pdb_task_size(ENTRIES_A_CELL))
        return PDB_OK;
    uint32_t *own = PDB_RAW_ARRAY(arena, uint32_t, slices);
    for (uint32_t i = 0; i < slices; i++)
        own[i] = i;
    *out = PDB_RAW_ARRAY(arena, int64_t, cells);
    return run_tally(arena, (struct tally){.dataset = dataset, .stop = stop, .exact = *out}, own,
                     slices, columns, err);
}

struct pdb_matrix pdb_bin_slices(struct pdb_arena *arena, const struct pdb_dataset *dataset,
                                 const struct pdb_bins *bins, const int64_t *rows, size_t width,
                                 size_t count)
{
    struct pdb_matrix out = {PDB_RAW_ARRAY(arena, double, bins->count *(count + 1)), count + 1};
    struct pdb_gathered slices =
        pdb_gather(arena, bins->of_slice, dataset->slices.count, bins->count);
    int64_t *sums = PDB_RAW_ARRAY(arena, int64_t, out.columns);
    for (size_t bin = 0; bin < bins->count; bin++) {
        memset(sums, 0, out.columns * sizeof *sums);
        for (size_t at = slices.start[bin]; at < slices.start[bin + 1]; at++)
            for (size_t column = 0; column < width; column++)
                sums[PDB_MIN(column, count)] += rows[slices.at[at] * width + column];
        for (size_t column = 0; column < out.columns; column++)
            out.costs[bin * out.columns + column] = (double)sums[column];
    }
    return out;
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
