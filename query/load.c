/* From the sides' members to datasets: cover, sum, name, fold. */
#include "db/base/parallel.h"
#include "db/base/units.h"
#include "query/query.h"

/* A stored tree's touched nodes, which are in the forest from `first` on. */
struct planting {
    const uint32_t *ids;
    size_t count, first;
    uint32_t *places; /* by stored id: scratch, for where each node has gone */
};

struct placed_sum {
    struct pdb_slice slice;
    const uint32_t *places; /* its planting's */
};

struct loader {
    struct pdb_query *query;
    struct pdb_arena *arena;
    struct pdb_pieces pieces[PDB_SIDES];
    struct pdb_set_table table;
    struct pdb_labels *sets; /* sorted */
    struct pdb_forest forest;
    PDB_VEC(struct planting) plantings;
    PDB_VEC(struct placed_sum) sums;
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

static enum pdb_status cover_side(struct loader *loader, size_t side, const struct pdb_strs *labels,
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
    bool raw = query->engine->no_roll_ups || needs_profiles(labels);
    return pdb_cover(loader->arena, selection->txn, picks, count + idle, &needed, !raw,
                     &loader->pieces[side], err);
}

static enum pdb_status aim_pieces(struct loader *loader, size_t side, struct pdb_error *err)
{
    const struct pdb_selection *selection = &loader->query->selections[side];
    for (size_t i = 0; i < loader->pieces[side].count; i++) {
        struct pdb_piece *piece = &loader->pieces[side].at[i];
        struct pdb_chosen chosen = {.entry = piece->pick.entry, .type = piece->pick.type};
        const bool *groups;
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
    loader->sets = PDB_RAW_ARRAY(loader->arena, struct pdb_labels, count);
    for (uint32_t i = 0; i < count; i++)
        order[i] = i;
    pdb_sort(order, count, sizeof *order, compare_sets, loader->table.sets.at);
    for (uint32_t i = 0; i < count; i++) {
        rank[order[i]] = i;
        loader->sets[i] = loader->table.sets.at[order[i]];
    }
    for (size_t i = 0; i < loader->sums.count; i++)
        loader->sums.at[i].slice.label_set = rank[loader->sums.at[i].slice.label_set];
}

static int compare_partitions(const void *a, const void *b, void *unused)
{
    (void)unused;
    return PDB_ORDER(((const struct pdb_sum *)a)->partition,
                     ((const struct pdb_sum *)b)->partition);
}

/* The sums all belong to one partition. */
static enum pdb_status plant(struct loader *loader, struct pdb_txn *txn,
                             const struct pdb_sums *sums, struct pdb_error *err)
{
    struct pdb_arena *scratch = pdb_arena_child(loader->arena);
    struct pdb_paths paths;
    PDB_TRY(pdb_stop_check(loader->query->engine->stop, err));
    PDB_TRY(pdb_read_paths(scratch, loader->arena, txn, sums, &paths, err));
    uint32_t *places = pdb_forest_add(&loader->forest, &paths);
    PDB_PUSH(loader->arena, loader->plantings,
             (struct planting){pdb_copy(loader->arena, paths.ids, paths.count, sizeof *paths.ids),
                               paths.count, loader->forest.calls.parent.count - paths.count,
                               places});
    pdb_arena_free(scratch);
    for (const struct pdb_sum *sum = sums->at; sum < sums->at + sums->count; sum++) {
        struct pdb_slice slice = {sum->bin % PDB_SIDES, sum->bin / PDB_SIDES, sum->target,
                                  sum->count,           sum->nodes,           sum->values};
        PDB_PUSH(loader->arena, loader->sums, (struct placed_sum){slice, places});
    }
    return PDB_OK;
}

static enum pdb_status read_pieces(struct loader *loader, struct pdb_txn *txn,
                                   struct pdb_pieces *pieces, struct pdb_error *err)
{
    struct pdb_query *query = loader->query;
    struct pdb_sums sums = {0};
    size_t roll_ups = 0, bytes = 0, trees = 0;
    PDB_TRY(pdb_sum(loader->arena, txn, pieces, query->engine->stop, &sums, err));
    for (size_t i = 0; i < pieces->count; i++) {
        roll_ups += pieces->at[i].profiles > 1;
        bytes += pieces->at[i].blob.head_size + pieces->at[i].blob.body_size;
    }
    pdb_query_step(query, "merge", "%s and %s, %s",
                   pdb_plural(query->work, roll_ups, "roll-up").ptr,
                   pdb_plural(query->work, pieces->count - roll_ups, "single profile").ptr,
                   pdb_amount_text(query->work, (double)bytes, PDB_STR("bytes")).ptr);

    pdb_sort(sums.at, sums.count, sizeof *sums.at, compare_partitions, NULL);
    for (size_t first = 0, end = 0; first < sums.count; first = end, trees++) {
        while (end < sums.count && sums.at[end].partition == sums.at[first].partition)
            end++;
        PDB_TRY(plant(loader, txn, &(struct pdb_sums){sums.at + first, end - first}, err));
    }
    pdb_query_step(query, "name", "%s in %s",
                   pdb_plural(query->work, loader->forest.calls.parent.count, "node").ptr,
                   pdb_plural(query->work, trees, "stored tree").ptr);
    return PDB_OK;
}

static int compare_slices(const void *a, const void *b, void *unused)
{
    const struct pdb_slice *x = a, *y = b; /* the first member of a placed_sum */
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
        PDB_TRY(cover_side(loader, side, &load->labels, err));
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
    pdb_sort(loader->sums.at, loader->sums.count, sizeof *loader->sums.at, compare_slices, NULL);
    return PDB_OK;
}

/* Makes `places` lead from stored ids straight to `nodes` of the forest's, or to the forest's
 * own if that is NULL. Entries outnumber nodes, so one lookup less for each pays. */
static void aim_places(const struct loader *loader, const uint32_t *nodes)
{
    for (size_t i = 0; i < loader->plantings.count; i++) {
        const struct planting tree = loader->plantings.at[i];
        tree.places[0] = nodes ? nodes[0] : 0;
        for (size_t j = 0; j < tree.count; j++)
            tree.places[tree.ids[j]] = nodes ? nodes[tree.first + j] : (uint32_t)(tree.first + j);
    }
}

struct placing {
    const struct loader *loader;
    struct pdb_dataset *dataset;
};

/* `to` may be the sum's own memory. Branching on a dropped node is faster than not: otherwise each
 * store would wait for the lookup before it. */
static void place_slice(struct placed_sum from, struct pdb_slice *to, int64_t *self)
{
    uint32_t *nodes = to->nodes;
    int64_t *values = to->values;
    size_t kept = 0;
    for (size_t entry = 0; entry < from.slice.count; entry++) {
        uint32_t node = from.places[from.slice.nodes[entry]];
        if (node == PDB_NONE)
            continue;
        self[node] += values[kept] = from.slice.values[entry];
        nodes[kept++] = node;
    }
    to->count = kept;
}

static enum pdb_status place_side(void *context, size_t side, size_t worker, struct pdb_error *err)
{
    const struct placing *placing = context;
    struct pdb_dataset *dataset = placing->dataset;
    (void)worker, (void)err;
    for (size_t i = 0; i < placing->loader->sums.count; i++)
        if (placing->loader->sums.at[i].slice.side == side)
            place_slice(placing->loader->sums.at[i], &dataset->slices.at[i], dataset->self[side]);
    return PDB_OK;
}

/* The `last` dataset takes over the sums' own memory. */
static enum pdb_status make_dataset(struct loader *loader, const struct pdb_folding *folding,
                                    bool last, struct pdb_dataset *out, struct pdb_error *err)
{
    struct pdb_arena *arena = loader->arena;
    *out = (struct pdb_dataset){.tree = folding->tree, .labels = loader->table.names};
    out->label_sets.at = loader->sets;
    out->label_sets.count = loader->table.sets.count;
    for (size_t i = 0; i < loader->sums.count; i++) {
        struct pdb_slice slice = loader->sums.at[i].slice;
        if (!last) {
            slice.nodes = PDB_RAW_ARRAY(arena, uint32_t, slice.count);
            slice.values = PDB_RAW_ARRAY(arena, int64_t, slice.count);
        }
        PDB_PUSH(arena, out->slices, slice);
    }
    for (size_t side = 0; side < loader->query->side_count; side++)
        out->self[side] = PDB_ARRAY(arena, int64_t, out->tree.count);
    aim_places(loader, folding->nodes);
    return pdb_parallel(loader->query->side_count, place_side, &(struct placing){loader, out}, err);
}

static bool *find_sampled(const struct loader *loader)
{
    bool *sampled = PDB_ARRAY(loader->arena, bool, loader->forest.calls.parent.count + 1);
    aim_places(loader, NULL);
    for (size_t i = 0; i < loader->sums.count; i++) {
        const struct placed_sum *sum = &loader->sums.at[i];
        for (size_t entry = 0; entry < sum->slice.count; entry++)
            sampled[sum->places[sum->slice.nodes[entry]]] = true;
    }
    return sampled;
}

static enum pdb_status make_staged(struct loader *loader, enum pdb_grain grain, bool last,
                                   struct pdb_dataset *out, struct pdb_error *err)
{
    const struct pdb_query *query = loader->query;
    struct pdb_staging staging = {query->statement, query->patterns, NULL, query->engine->stop};
    struct pdb_folding folding;
    for (size_t i = 0; i < query->statement->stages.count && !staging.sampled; i++)
        if (query->statement->stages.at[i].kind == PDB_STAGE_INVERT)
            staging.sampled = find_sampled(loader);
    PDB_TRY(pdb_fold_staged(&loader->forest, &staging, grain, &folding, err));
    return make_dataset(loader, &folding, last, out, err);
}

enum pdb_status pdb_query_load(struct pdb_query *query, struct pdb_load *load,
                               struct pdb_error *err)
{
    const struct pdb_statement *statement = query->statement;
    struct loader loader = {.query = query, .arena = query->work};
    loader.forest = (struct pdb_forest){
        .arena = query->work,
        .raw_names = statement->settings.raw_names,
        .with_lines = load->fine || statement->settings.frames == PDB_FRAMES_LINE,
    };
    PDB_TRY(read_sides(&loader, load, err));

    bool plain = !statement->stages.count && statement->settings.frames == PDB_FRAMES_FUNCTION;
    if (plain && load->staged)
        load->whole = load->staged;
    if (load->fine)
        PDB_TRY(
            make_staged(&loader, load->fine_grain, !load->whole && !load->staged, load->fine, err));
    if (load->staged && !plain)
        PDB_TRY(make_staged(&loader, PDB_GRAIN_SHOWN, !load->whole, load->staged, err));
    if (load->whole) {
        struct pdb_folding folding = pdb_fold_functions(&loader.forest);
        PDB_TRY(make_dataset(&loader, &folding, true, load->whole, err));
    }
    const struct pdb_tree *tree = load->staged ? &load->staged->tree : &load->fine->tree;
    pdb_query_step(query, "fold", "%s, %s", pdb_plural(query->work, tree->count, "call path").ptr,
                   pdb_plural(query->work, tree->functions, "frame").ptr);
    return PDB_OK;
}
