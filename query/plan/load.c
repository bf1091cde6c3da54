#include "query/plan/load.h"

#include "db/base/parallel.h"
#include "db/text/units.h"
#include "query/plan/sides.h"
#include "query/tree/symbolize.h"
#include "query/tree/unnamed.h"

struct loader {
    struct pdb_query *query;
    struct pdb_arena *arena;
    struct pdb_summed summed[PDB_SIDES]; /* by store. Sides from one store share its trees */
    size_t stores;
    struct pdb_set_table table;
    struct pdb_dataset_builder builder;
};

static void end_step(void *query, const char *name, const char *detail)
{
    pdb_query_step(query, name, "%s", detail);
}

/* One store cannot know that a label of its profiles is on the samples of the other. */
static void add_labels_of_other(const struct pdb_query *query, size_t side, struct pdb_strs *labels)
{
    const struct pdb_subset *own = &query->selections[side].subset;
    const struct pdb_subset *other = &query->selections[1 - side].subset;
    struct pdb_intern names = {0};
    for (size_t i = 0; i < other->streams.count; i++)
        for (size_t k = 0; k < other->streams.at[i].series->sample_labels.count; k++)
            pdb_intern(query->work, &names, other->streams.at[i].series->sample_labels.at[k]);
    for (size_t k = 0; k < names.keys.count; k++)
        for (size_t i = 0; i < own->streams.count && !pdb_strs_has(labels, names.keys.at[k]); i++)
            if (pdb_labels_get(&own->streams.at[i].series->labels, names.keys.at[k]).len &&
                !pdb_is_instance_label(names.keys.at[k]))
                PDB_PUSH(query->work, *labels, names.keys.at[k]);
}

static enum pdb_status sum_store(struct loader *loader, size_t store, const struct pdb_load *load,
                                 struct pdb_error *err)
{
    struct pdb_query *query = loader->query;
    struct pdb_snapshot *snapshot = query->snapshots[store];
    struct pdb_picks lists[PDB_SIDES];
    struct pdb_sum_request request = {lists,
                                      .few_valued = load->for_checks,
                                      .lines = loader->builder.stored.with_lines,
                                      .no_roll_ups = query->engine->no_roll_ups,
                                      .step = end_step,
                                      .context = query};
    for (size_t i = 0; i < load->labels.count; i++)
        PDB_PUSH(query->work, request.labels, load->labels.at[i]);
    if (loader->stores > 1 && load->for_checks)
        add_labels_of_other(query, store, &request.labels);
    for (size_t side = 0; side < query->side_count; side++)
        if (query->snapshots[side] == snapshot)
            lists[request.list_count++] = pdb_query_picks(query, side, &load->labels, true);
    return snapshot->ops->sum(query->work, snapshot, &request, &loader->summed[store], err);
}

static bool has_few_values(const struct loader *loader, struct pdb_str name)
{
    struct pdb_intern values = {0};
    pdb_intern(loader->arena, &values, PDB_STR(""));
    for (const struct pdb_summed *at = loader->summed; at < loader->summed + loader->stores; at++) {
        if (pdb_strs_has(&at->many_valued, name))
            return false;
        for (size_t i = 0; i < at->sets.sets.count; i++)
            pdb_intern(loader->arena, &values, pdb_labels_get(&at->sets.sets.at[i], name));
    }
    return values.keys.count <= 1 + PDB_FEW_VALUES;
}

/* Numbers the label sets of two stores alike, by the labels that have few values in both. */
static void join_label_sets(struct loader *loader, const struct pdb_load *load)
{
    struct pdb_summed *summed = loader->summed;
    for (size_t store = 0; store < PDB_SIDES; store++) {
        for (size_t i = 0; i < summed[store].sets.names.count; i++) {
            struct pdb_str name = summed[store].sets.names.at[i];
            if (pdb_strs_has(&load->labels, name) || has_few_values(loader, name))
                PDB_PUSH(loader->arena, loader->table.names, name);
        }
    }
    pdb_strs_sort_unique(&loader->table.names);
    for (size_t store = 0; store < PDB_SIDES; store++) {
        const struct pdb_set_table *own = &summed[store].sets;
        uint32_t *ids = PDB_RAW_ARRAY(loader->arena, uint32_t, own->sets.count);
        for (size_t i = 0; i < own->sets.count; i++)
            ids[i] = pdb_label_set_of(loader->arena, &loader->table, &own->sets.at[i]);
        for (size_t i = 0; i < summed[store].sums.count; i++)
            summed[store].sums.at[i].label_set = ids[summed[store].sums.at[i].label_set];
    }
}

static int compare_sets(const void *a, const void *b, void *sets)
{
    return pdb_labels_compare((struct pdb_labels *)sets + *(const uint32_t *)a,
                              (struct pdb_labels *)sets + *(const uint32_t *)b);
}

/* The order of meeting them depends on the roll-ups, and no answer may. */
static void sort_label_sets(struct loader *loader)
{
    size_t count = loader->table.sets.count;
    uint32_t *order = PDB_RAW_ARRAY(loader->arena, uint32_t, count);
    uint32_t *rank = PDB_RAW_ARRAY(loader->arena, uint32_t, count);
    struct pdb_dataset *common = &loader->builder.common;
    common->labels = loader->table.names;
    for (uint32_t i = 0; i < count; i++)
        order[i] = i;
    pdb_sort(order, count, sizeof *order, compare_sets, loader->table.sets.at);
    for (uint32_t i = 0; i < count; i++) {
        rank[order[i]] = i;
        PDB_PUSH(loader->arena, common->label_sets, loader->table.sets.at[order[i]]);
    }
    for (size_t i = 0; i < common->slices.count; i++)
        common->slices.at[i].label_set = rank[common->slices.at[i].label_set];
}

static int compare_trees(const void *a, const void *b, void *unused)
{
    (void)unused;
    return PDB_ORDER(((const struct pdb_sum *)a)->tree, ((const struct pdb_sum *)b)->tree);
}

/* Stored trees are read a few at a time, one for each core. */
struct round {
    struct pdb_arena *arena, *names;
    struct pdb_snapshot *snapshot, **sides;
    struct pdb_sums sums[PDB_MAX_WORKERS]; /* each of one tree */
    struct pdb_paths paths[PDB_MAX_WORKERS];
};

static enum pdb_status read_tree(void *context, size_t index, size_t worker, struct pdb_error *err)
{
    struct round *round = context;
    (void)worker;
    struct pdb_arena *arena = pdb_arena_child(round->arena), *names = pdb_arena_child(round->names);
    PDB_TRY(round->snapshot->ops->paths(arena, names, round->snapshot, &round->sums[index],
                                        &round->paths[index], err));
    return pdb_symbolize(arena, names, round->sides, &round->sums[index], &round->paths[index],
                         err);
}

static enum pdb_status name_sums(struct loader *loader, struct pdb_snapshot *snapshot,
                                 struct pdb_sums sums, struct pdb_error *err)
{
    struct pdb_query *query = loader->query;
    size_t trees = 0, cores = pdb_worker_count();
    pdb_sort(sums.at, sums.count, sizeof *sums.at, compare_trees, NULL);
    for (size_t end = 0, count; end < sums.count; trees += count) {
        struct round round = {pdb_arena_child(loader->arena), loader->arena, snapshot,
                              query->snapshots};
        for (count = 0; count < cores && end < sums.count; count++) {
            size_t first = end;
            while (end < sums.count && sums.at[end].tree == sums.at[first].tree)
                end++;
            round.sums[count] = (struct pdb_sums){sums.at + first, end - first};
        }
        PDB_TRY(pdb_stop_check(query->engine->stop, err));
        PDB_TRY(pdb_parallel(count, read_tree, &round, err));
        for (size_t i = 0; i < count; i++)
            pdb_dataset_builder_add(&loader->builder, &round.paths[i], &round.sums[i]);
        pdb_arena_free(round.arena);
    }
    pdb_query_step(query, "name", "%s in %s",
                   pdb_plural(query->work, loader->builder.slots.count, "node").ptr,
                   pdb_plural(query->work, trees, "stored tree").ptr);
    return PDB_OK;
}

static int compare_slices(const void *a, const void *b, void *unused)
{
    const struct pdb_slice *x = a, *y = b;
    (void)unused;
    if (x->side != y->side)
        return PDB_ORDER(x->side, y->side);
    return x->replicate != y->replicate ? PDB_ORDER(x->replicate, y->replicate)
                                        : PDB_ORDER(x->label_set, y->label_set);
}

static enum pdb_status read_sides(struct loader *loader, const struct pdb_load *load,
                                  struct pdb_error *err)
{
    struct pdb_query *query = loader->query;
    loader->stores = query->side_count > 1 && query->snapshots[0] != query->snapshots[1] ? 2 : 1;
    for (size_t store = 0; store < loader->stores; store++)
        PDB_TRY(sum_store(loader, store, load, err));
    if (loader->stores > 1)
        join_label_sets(loader, load);
    else
        loader->table = loader->summed[0].sets;
    for (size_t store = 0; store < loader->stores; store++)
        PDB_TRY(name_sums(loader, query->snapshots[store], loader->summed[store].sums, err));
    sort_label_sets(loader);
    struct pdb_dataset *common = &loader->builder.common;
    pdb_sort(common->slices.at, common->slices.count, sizeof *common->slices.at, compare_slices,
             NULL);
    return PDB_OK;
}

enum pdb_status pdb_query_load(struct pdb_query *query, struct pdb_load *load,
                               struct pdb_error *err)
{
    const struct pdb_statement *statement = query->statement;
    struct loader loader = {.query = query, .arena = query->work, .builder.arena = query->work};
    loader.builder.stored = (struct pdb_stored_trees){
        .arena = query->work,
        .raw_names = statement->settings.raw_names,
        .with_lines = (load->fine && load->fine_grain >= PDB_GRAIN_LINES) ||
                      statement->settings.frames == PDB_FRAMES_LINE,
    };
    PDB_TRY(read_sides(&loader, load, err));
    struct pdb_statement applied = *statement;
    applied.stages.count -= load->but_last_stage;
    struct pdb_staging staging = {&applied, query->patterns, NULL, query->engine->stop};
    bool lone = query->sides[0].profiles == 1 && query->sides[query->side_count - 1].profiles == 1;
    PDB_TRY(pdb_dataset_builder_finish(&loader.builder, &staging, lone, load, err));
    if (load->staged)
        pdb_mark_unnamed(query->work, &loader.builder.stored, load->staged);
    if (load->whole && load->whole != load->staged)
        pdb_mark_unnamed(query->work, &loader.builder.stored, load->whole);
    const struct pdb_tree *tree = load->staged ? &load->staged->tree : &load->fine->tree;
    pdb_query_step(query, "fold", "%s, %s", pdb_plural(query->work, tree->count, "call path").ptr,
                   pdb_plural(query->work, tree->functions, "frame").ptr);
    return PDB_OK;
}
