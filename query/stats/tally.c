#include "query/stats/tally.h"

#include "db/base/hash.h"
#include "db/base/parallel.h"

/* Adding to one place over and over stalls the processor, so a busy sum is kept in several. */
enum { LANES = 4 };

static enum pdb_status run(struct pdb_slices slices, size_t count, pdb_task *task, void *context,
                           struct pdb_error *err)
{
    size_t entries = 0;
    for (size_t i = 0; i < slices.count; i++)
        entries += pdb_slice_at(slices, i)->entries.count;
    return pdb_parallel_if_many(entries, count, task, context, err);
}

/* The tree, with all but the wanted keys taken out. The first LANES twigs hold what no column
 * wants, and a twig comes after its parent. */
struct twig {
    uint32_t parent, column;
};

struct tally {
    struct pdb_arena *arena;
    const struct pdb_dataset *dataset;
    const struct pdb_layout *layout;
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
        tally->out[bin * tally->columns + column] =
            (double)sums[twigs + column] * tally->layout->bins.at[bin].weight;
    return PDB_OK;
}

enum pdb_status pdb_tally_bins(struct pdb_arena *arena, const struct pdb_dataset *dataset,
                               const struct pdb_layout *layout, const struct pdb_columns *columns,
                               const struct pdb_stop *stop, double **out, struct pdb_error *err)
{
    size_t bins = layout->bins.count, nodes = dataset->tree.count;
    *out = PDB_RAW_ARRAY(arena, double, bins * columns->count);
    if (columns->count == 0)
        return PDB_OK;
    struct pdb_arena *scratch = pdb_arena_child(arena);
    struct tally tally = {
        .arena = scratch,
        .dataset = dataset,
        .layout = layout,
        .stop = stop,
        .slices = pdb_gather(scratch, layout->bin_of_slice, dataset->slices.count, bins),
        .twig_of = PDB_RAW_ARRAY(scratch, uint32_t, nodes),
        .columns = columns->count,
        .out = *out,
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
    PDB_TRY(run(pdb_all_slices(dataset), bins, tally_bin, &tally, err));
    pdb_arena_free(scratch);
    return PDB_OK;
}

struct parts {
    struct pdb_slices slices;
    const uint8_t *of_slot; /* `count` for what is dropped */
    size_t count;
    int64_t *out;
};

static enum pdb_status tally_slice(void *context, size_t index, size_t worker,
                                   struct pdb_error *err)
{
    (void)worker, (void)err;
    const struct parts *parts = context;
    const struct pdb_slice *slice = pdb_slice_at(parts->slices, index);
    const uint8_t *part_of = parts->of_slot + slice->first_slot;
    int64_t sums[PDB_MAX_PARTS + 1][LANES] = {{0}};
    struct pdb_chunks chunks;
    size_t count;
    for (pdb_chunks_start(&chunks, &slice->entries); (count = pdb_next_chunk(&chunks));)
        for (size_t i = 0; i < count; i++)
            sums[*(part_of += chunks.steps[i])][i % LANES] += chunks.values[i];
    for (size_t part = 0; part < parts->count; part++)
        for (size_t lane = 0; lane < LANES; lane++)
            parts->out[index * parts->count + part] += sums[part][lane];
    return PDB_OK;
}

enum pdb_status pdb_tally_parts(struct pdb_arena *arena, struct pdb_slices slices,
                                const uint8_t *part_of, size_t parts, int64_t **out,
                                struct pdb_error *err)
{
    const struct pdb_slots slots = slices.dataset->slots;
    *out = PDB_ARRAY(arena, int64_t, slices.count * parts);
    uint8_t *of_slot = PDB_RAW_ARRAY(arena, uint8_t, slots.bound);
    for (size_t i = 0; i < slots.count; i++) {
        uint32_t node = slots.nodes[i];
        of_slot[slots.ids[i]] = node == PDB_NONE ? (uint8_t)parts : part_of ? part_of[node] : 0;
    }
    PDB_TRY(
        run(slices, slices.count, tally_slice, &(struct parts){slices, of_slot, parts, *out}, err));
    pdb_resize(arena, of_slot, slots.bound, 0, sizeof *of_slot);
    return PDB_OK;
}

void pdb_merge_repeats(const struct pdb_dataset *dataset, int64_t *sums)
{
    for (size_t i = dataset->slices.count; i-- > 1;) {
        const struct pdb_slice *slice = &dataset->slices.at[i], *before = slice - 1;
        if (slice->side == before->side && slice->replicate == before->replicate &&
            slice->label_set == before->label_set) {
            sums[i - 1] += sums[i];
            sums[i] = 0;
        }
    }
}

void pdb_tally_nodes(struct pdb_slices slices, const uint32_t *node_of_slot, int64_t *const *self)
{
    for (size_t at = 0; at < slices.count; at++)
        pdb_add_slice(pdb_slice_at(slices, at), node_of_slot, self[pdb_slice_at(slices, at)->side]);
}
