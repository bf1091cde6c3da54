/* From the sides' members to their sums and paths: cover, sum, name. */
#include "db/base/parallel.h"
#include "db/text/units.h"
#include "query/tree/build_dataset.h"

struct loader {
    struct pdb_query *query;
    struct pdb_arena *arena;
    struct pdb_pieces pieces[PDB_SIDES];
    struct pdb_set_table table;
    struct pdb_dataset_builder builder;
};

/* Roll-ups know nothing of single profiles, or of where they ran. */
static bool needs_profiles(const struct pdb_strs *labels)
{
    for (size_t i = 0; i < labels->count; i++)
        if (pdb_is_instance_label(labels->at[i]) ||
            pdb_label_reach(labels->at[i]) != PDB_REACH_STORED)
            return true;
    return false;
}

static enum pdb_status plan_side(struct loader *loader, size_t side, const struct pdb_strs *labels,
                                 struct pdb_error *err)
{
    const struct pdb_query *query = loader->query;
    const struct pdb_selection *selection = &query->selections[side];
    size_t count = selection->profiles.count, idle = selection->idle.count;
    struct pdb_pick *picks = PDB_RAW_ARRAY(loader->arena, struct pdb_pick, count + idle);
    struct pdb_strs needed = {0};
    for (size_t i = 0; i < count + idle; i++) {
        const struct pdb_chosen *chosen =
            i < count ? &selection->profiles.at[i] : &selection->idle.at[i - count];
        picks[i] = (struct pdb_pick){chosen->entry, chosen->type, PDB_NONE};
        if (i < count)
            picks[i].bin = query->sides[side].members[i].replicate * PDB_SIDES + (uint32_t)side;
    }
    for (size_t i = 0; i < labels->count; i++)
        PDB_PUSH(loader->arena, needed, labels->at[i]);
    for (size_t i = 0; i < selection->tested.count; i++)
        PDB_PUSH(loader->arena, needed, selection->tested.at[i]);
    bool raw = query->engine->no_roll_ups || query->tick || needs_profiles(labels);
    return pdb_plan(loader->arena, selection->txn, picks, count + idle, &needed, !raw,
                    &loader->pieces[side], err);
}

static enum pdb_status aim_pieces(struct loader *loader, size_t side, struct pdb_error *err)
{
    const struct pdb_selection *selection = &loader->query->selections[side];
    for (size_t i = 0; i < loader->pieces[side].count; i++) {
        struct pdb_piece *piece = &loader->pieces[side].at[i];
        struct pdb_chosen chosen = {.entry = piece->pick.entry, .type = piece->pick.type};
        const bool *groups;
        if (piece->pick.bin == PDB_NONE)
            continue;
        PDB_TRY(pdb_matching_groups(selection, chosen.entry->series, &piece->head, &groups, err));
        struct pdb_labels labels =
            pdb_entry_labels(loader->arena, chosen.entry, chosen.type, &loader->table.names);
        piece->targets =
            pdb_label_sets_of(loader->arena, &loader->table, &labels, &piece->head, groups);
        piece->multiplier = pdb_query_multiplier(loader->query, &chosen);
    }
    return PDB_OK;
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

static int compare_partitions(const void *a, const void *b, void *unused)
{
    (void)unused;
    return PDB_ORDER(((const struct pdb_sum *)a)->partition,
                     ((const struct pdb_sum *)b)->partition);
}

/* Stored trees are read a few at a time, one for each core. */
struct round {
    struct pdb_arena *arena, *names;
    struct pdb_txn *txn;
    struct pdb_sums sums[PDB_MAX_WORKERS]; /* each of one partition */
    struct pdb_paths paths[PDB_MAX_WORKERS];
};

static enum pdb_status read_tree(void *context, size_t index, size_t worker, struct pdb_error *err)
{
    struct round *round = context;
    (void)worker;
    return pdb_read_paths(pdb_arena_child(round->arena), pdb_arena_child(round->names), round->txn,
                          &round->sums[index], &round->paths[index], err);
}

static enum pdb_status name_sums(struct loader *loader, struct pdb_txn *txn, struct pdb_sums sums,
                                 struct pdb_error *err)
{
    struct pdb_query *query = loader->query;
    size_t trees = 0, cores = pdb_worker_count();
    pdb_sort(sums.at, sums.count, sizeof *sums.at, compare_partitions, NULL);
    for (size_t end = 0, count; end < sums.count; trees += count) {
        struct round round = {pdb_arena_child(loader->arena), loader->arena, txn};
        for (count = 0; count < cores && end < sums.count; count++) {
            size_t first = end;
            while (end < sums.count && sums.at[end].partition == sums.at[first].partition)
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

static enum pdb_status read_pieces(struct loader *loader, struct pdb_txn *txn,
                                   struct pdb_pieces *pieces, struct pdb_error *err)
{
    struct pdb_query *query = loader->query;
    struct pdb_sums sums = {0};
    size_t roll_ups = 0, bytes = 0;
    PDB_TRY(pdb_sum(loader->arena, txn, pieces, query->engine->stop, &sums, err));
    for (size_t i = 0; i < pieces->count; i++) {
        roll_ups += pieces->at[i].profiles > 1;
        bytes += pieces->at[i].blob.head_size + pieces->at[i].blob.body_size;
    }
    pdb_query_step(query, "merge", "%s and %s, %s",
                   pdb_plural(query->work, roll_ups, "roll-up").ptr,
                   pdb_plural(query->work, pieces->count - roll_ups, "single profile").ptr,
                   pdb_amount_text(query->work, (double)bytes, PDB_STR("bytes")).ptr);
    return name_sums(loader, txn, sums, err);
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
    struct pdb_strs *names = &loader->table.names, many = {0};
    struct pdb_pieces *first = &loader->pieces[0], *second = &loader->pieces[1];
    for (size_t side = 0; side < query->side_count; side++)
        PDB_TRY(plan_side(loader, side, &load->labels, err));
    if (load->for_checks)
        pdb_sort_sample_labels(loader->arena, loader->pieces, query->side_count, names, &many);
    for (size_t i = 0; i < load->labels.count; i++)
        PDB_PUSH(loader->arena, *names, load->labels.at[i]);
    pdb_strs_sort_unique(names);
    for (size_t side = 0; side < query->side_count; side++)
        PDB_TRY(aim_pieces(loader, side, err));
    pdb_query_step(query, "plan", "%s",
                   pdb_plural(query->work, loader->table.sets.count, "label set").ptr);

    /* Sides from one store share its trees. */
    while (query->txns[0] == query->txns[1] && second->count)
        PDB_PUSH(loader->arena, *first, second->at[--second->count]);
    PDB_TRY(read_pieces(loader, query->txns[0], first, err));
    if (second->count)
        PDB_TRY(read_pieces(loader, query->txns[1], second, err));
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
        .with_lines = load->fine || statement->settings.frames == PDB_FRAMES_LINE,
    };
    PDB_TRY(read_sides(&loader, load, err));
    PDB_TRY(pdb_dataset_builder_finish(&loader.builder, query, load, err));
    const struct pdb_tree *tree = load->staged ? &load->staged->tree : &load->fine->tree;
    pdb_query_step(query, "fold", "%s, %s", pdb_plural(query->work, tree->count, "call path").ptr,
                   pdb_plural(query->work, tree->functions, "frame").ptr);
    return PDB_OK;
}
