#include "query/tree/build_dataset.h"

#include "db/base/parallel.h"

void pdb_dataset_builder_add(struct pdb_dataset_builder *builder, const struct pdb_paths *paths,
                             const struct pdb_sums *sums)
{
    struct pdb_arena *arena = builder->arena;
    uint32_t first = (uint32_t)builder->slot_bound;
    if ((builder->slot_bound += paths->node_count) >= PDB_NONE)
        pdb_out_of_memory();
    pdb_stored_trees_add(&builder->stored, paths);

    PDB_RESERVE(arena, builder->slots, paths->count + 1);
    if (first)
        PDB_PUSH(arena, builder->roots, first);
    else
        PDB_PUSH(arena, builder->slots, 0);
    for (size_t i = 0; i < paths->count; i++)
        builder->slots.at[builder->slots.count + i] = first + paths->ids[i];
    builder->slots.count += paths->count;

    for (const struct pdb_sum *sum = sums->at; sum < sums->at + sums->count; sum++)
        PDB_PUSH(arena, builder->common.slices,
                 (struct pdb_slice){sum->bin % PDB_SIDES, sum->bin / PDB_SIDES, sum->label_set,
                                    first, sum->vector});
}

enum { FINE, STAGED, WHOLE, KINDS };

struct finish {
    const struct pdb_dataset_builder *builder;
    const struct pdb_staging *staging;
    struct pdb_dataset *datasets[KINDS]; /* NULL where none is wanted */
    enum pdb_grain fine_grain;
    bool upright; /* the staged dataset is for a verdict, which `invert` must not change */
    size_t nodes; /* of the stored trees */
    int64_t *self[PDB_SIDES]; /* by slot */
    struct pdb_arena *scratch;
};

/* By node of the stored trees. */
static bool *find_sampled(const struct finish *finish, struct pdb_arena *arena)
{
    const struct pdb_dataset *common = &finish->builder->common;
    bool *marks = PDB_ARRAY(arena, bool, common->slots.bound);
    bool *sampled = PDB_ARRAY(arena, bool, finish->nodes);
    for (size_t i = 0; i < common->slices.count; i++)
        pdb_sparse_mark(&common->slices.at[i].entries, marks + common->slices.at[i].first_slot);
    for (size_t i = 0; i < common->slots.count; i++)
        sampled[i < finish->nodes ? i : 0] |= marks[common->slots.ids[i]];
    return sampled;
}

/* Likewise, for those that cost anything on one side. */
static bool *find_costly(const struct finish *finish, size_t side)
{
    const struct pdb_slots slots = finish->builder->common.slots;
    bool *costly = PDB_ARRAY(finish->scratch, bool, finish->nodes);
    for (size_t i = 0; i < finish->nodes; i++)
        costly[i] = finish->self[side][slots.ids[i]] != 0;
    return costly;
}

static void name_functions(const struct finish *finish, struct pdb_stored_trees *stored, bool lone)
{
    uint8_t *sides = stored->namer && finish->staging->statement->diff
                         ? pdb_functions_sides(stored->namer)
                         : NULL;
    for (size_t side = 0; sides && side < PDB_SIDES; side++)
        pdb_stored_trees_mark(stored, find_costly(finish, side), side, sides);
    pdb_stored_trees_name(stored, lone);
}

static void adopt(const struct finish *finish, struct pdb_arena *arena, struct pdb_folding folding,
                  struct pdb_dataset *out)
{
    size_t slots = finish->nodes + finish->builder->roots.count;
    uint32_t *nodes = pdb_resize(arena, folding.nodes, finish->nodes, slots, sizeof *nodes);
    for (size_t root = finish->nodes; root < slots; root++)
        nodes[root] = nodes[0];
    *out = finish->builder->common;
    out->tree = folding.tree;
    out->slots.nodes = nodes;
}

/* Both in one task, since a pattern serves one thread at a time. */
static enum pdb_status fold_staged(const struct finish *finish, struct pdb_stored_trees *stored,
                                   struct pdb_error *err)
{
    struct pdb_staging staging = *finish->staging;
    if (pdb_inversions(staging.statement))
        staging.sampled = find_sampled(finish, stored->arena);
    for (size_t kind = FINE; kind <= STAGED; kind++) {
        struct pdb_folding folding;
        if (!finish->datasets[kind])
            continue;
        staging.upright = kind == STAGED && finish->upright;
        PDB_TRY(pdb_fold_staged(
            stored, &staging, kind == FINE ? finish->fine_grain : PDB_GRAIN_SHOWN, &folding, err));
        adopt(finish, stored->arena, folding, finish->datasets[kind]);
    }
    return PDB_OK;
}

static enum pdb_status add_side(void *context, size_t side, size_t worker, struct pdb_error *err)
{
    struct finish *finish = context;
    (void)worker, (void)err;
    const struct pdb_dataset *common = &finish->builder->common;
    int64_t *self = PDB_ARRAY(pdb_arena_child(finish->scratch), int64_t, common->slots.bound);
    for (size_t i = 0; i < common->slices.count; i++)
        if (common->slices.at[i].side == side)
            pdb_sparse_add(&common->slices.at[i].entries, self + common->slices.at[i].first_slot);
    finish->self[side] = self;
    return PDB_OK;
}

enum { FOLD_STAGED, FOLD_WHOLE, FOLDS };

static enum pdb_status fold(void *context, size_t task, size_t worker, struct pdb_error *err)
{
    struct finish *finish = context;
    struct pdb_stored_trees stored = finish->builder->stored;
    (void)worker;
    stored.arena = pdb_arena_child(finish->builder->arena);
    if (task == FOLD_STAGED)
        return fold_staged(finish, &stored, err);
    if (finish->datasets[WHOLE])
        adopt(finish, stored.arena, pdb_fold_functions(&stored), finish->datasets[WHOLE]);
    return PDB_OK;
}

static enum pdb_status place_side(void *context, size_t side, size_t worker, struct pdb_error *err)
{
    const struct finish *finish = context;
    struct pdb_arena *arena = pdb_arena_child(finish->builder->arena);
    (void)worker, (void)err;
    for (size_t kind = 0; kind < KINDS; kind++) {
        struct pdb_dataset *dataset = finish->datasets[kind];
        if (!dataset)
            continue;
        const struct pdb_slots slots = dataset->slots;
        const int64_t *from = finish->self[side];
        int64_t *self = dataset->self[side] = PDB_ARRAY(arena, int64_t, dataset->tree.count);
        for (size_t i = 0; i < slots.count; i++)
            if (slots.nodes[i] != PDB_NONE)
                self[slots.nodes[i]] += from[slots.ids[i]];
    }
    return PDB_OK;
}

enum pdb_status pdb_dataset_builder_finish(struct pdb_dataset_builder *builder,
                                           const struct pdb_staging *staging, bool lone,
                                           struct pdb_load *load, struct pdb_error *err)
{
    const struct pdb_statement *statement = staging->statement;
    bool plain = statement->stages.count == (load->for_checks ? pdb_inversions(statement) : 0) &&
                 statement->settings.frames == PDB_FRAMES_FUNCTION;
    if (plain && load->staged)
        load->whole = load->staged;
    if (!builder->slots.count) /* nothing was read, but there is always a root */
        PDB_PUSH(builder->arena, builder->slots, (uint32_t)builder->slot_bound++);
    struct finish finish = {
        .builder = builder,
        .staging = staging,
        .datasets = {load->fine, plain ? NULL : load->staged, load->whole},
        .fine_grain = load->fine_grain,
        .upright = load->for_checks,
        .nodes = builder->slots.count,
        .scratch = pdb_arena_child(builder->arena),
    };
    for (size_t i = 0; i < builder->roots.count; i++)
        PDB_PUSH(builder->arena, builder->slots, builder->roots.at[i]);
    builder->common.slots =
        (struct pdb_slots){builder->slot_bound, builder->slots.count, builder->slots.at};

    size_t entries = pdb_dataset_entries(&builder->common), sides = statement->diff ? PDB_SIDES : 1;
    PDB_TRY(pdb_parallel_if_many(entries, sides, add_side, &finish, err));
    name_functions(&finish, &builder->stored, lone);
    PDB_TRY(pdb_parallel_if_many(finish.nodes, FOLDS, fold, &finish, err));
    PDB_TRY(pdb_parallel_if_many(finish.nodes, sides, place_side, &finish, err));
    pdb_arena_free(finish.scratch);
    return PDB_OK;
}
