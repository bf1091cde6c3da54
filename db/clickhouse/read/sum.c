/* From picks to sums: roll-ups where they serve, and ClickHouse's sums of the rest. */
#include "db/clickhouse/read/add_singles.h"
#include "db/clickhouse/read/plan.h"
#include "db/clickhouse/read/read.h"
#include "db/clickhouse/tables/series.h"
#include "db/text/units.h"

struct list {
    const struct pdb_picks *picks;
    struct ch_call call;
    struct ch_claims claims;
    struct ch_pieces pieces;
    struct ch_singles singles;
    uint64_t total; /* of what has been added, modulo 2^64 */
};

struct summing {
    struct pdb_arena *arena, *work;
    struct ch_trees *trees;
    const struct pdb_sum_request *request;
    size_t types;
    struct list *lists, *end;
    struct pdb_summed *out;
};

static enum pdb_status plan_list(const struct summing *summing, struct list *list,
                                 struct pdb_error *err)
{
    const struct pdb_sum_request *request = summing->request;
    struct pdb_strs needed =
        pdb_needed_labels(summing->work, list->picks->subset, &request->labels);
    list->call = ch_call_in(summing->work, &summing->trees->of_roll_ups.view->call);
    PDB_TRY(ch_claim(&list->call, list->picks, &(struct pdb_set_table){request->labels},
                     &list->claims, err));
    if (!request->no_roll_ups && !request->lines)
        PDB_TRY(ch_plan(summing->arena, &list->claims, &needed, &list->pieces, err));
    return ch_start_singles(&list->claims, &list->singles, err);
}

static enum pdb_status choose_labels(const struct summing *summing, struct pdb_error *err)
{
    const struct pdb_sum_request *request = summing->request;
    struct pdb_strs *names = &summing->out->sets.names;
    struct pdb_label_census census = {0};
    for (const struct list *list = summing->lists; request->few_valued && list < summing->end;
         list++) {
        for (size_t i = 0; i < list->pieces.count; i++)
            pdb_census_add(summing->arena, &census, &list->pieces.at[i].head);
        PDB_TRY(ch_count_labels(summing->arena, &list->singles, &census, err));
    }
    pdb_census_sort(summing->arena, &census, names, &summing->out->many_valued);
    for (size_t i = 0; i < request->labels.count; i++)
        PDB_PUSH(summing->arena, *names, request->labels.at[i]);
    pdb_strs_sort_unique(names);
    return PDB_OK;
}

/* False if it does not fit its head or its tree. `sets` is by group. */
static bool add_groups(const struct summing *summing, struct list *list,
                       const struct ch_piece *piece, const struct ch_tree *tree,
                       const uint32_t *sets)
{
    const struct pdb_head *head = &piece->head;
    const struct pdb_destination *to = piece->to;
    size_t columns = PDB_MAX(summing->types, 1);
    struct pdb_sparse *rest = PDB_RAW_ARRAY(summing->work, struct pdb_sparse, columns);
    for (size_t i = 0; i < columns; i++)
        if (!pdb_vector_open(head, piece->roll_up.body, to->type + i, &rest[i]))
            return false;
    for (size_t group = 0; group < head->group_count; group++) {
        for (size_t i = 0; i < columns; i++) {
            struct pdb_sparse part =
                pdb_sparse_split(&rest[i], head->starts[group + 1] - head->starts[group]);
            if (sets[group] == PDB_NONE || (!part.multiplier && !summing->types))
                continue;
            if (i == 0 && !pdb_sparse_is_below(&part, tree->nodes.count))
                return false;
            part.multiplier *= to->multiplier;
            PDB_PUSH(summing->arena, summing->out->sums,
                     (struct pdb_sum){to->bin, sets[group], tree->number, part});
        }
        if (sets[group] != PDB_NONE)
            list->total += (uint64_t)head->totals[group * head->type_count + to->type] *
                           (uint64_t)to->multiplier;
    }
    return true;
}

static enum pdb_status add_piece(const struct summing *summing, struct list *list,
                                 const struct ch_piece *piece, struct pdb_error *err)
{
    const struct pdb_series *series = piece->to->series;
    struct ch_tree *tree;
    const bool *groups;
    PDB_TRY(ch_tree_with(&summing->trees->of_roll_ups, piece->roll_up.window.start / PDB_DAY,
                         ch_service_key(series), piece->roll_up.tree, &tree, err));
    PDB_TRY(pdb_matching_groups(summing->work, list->picks->subset, series, &piece->head, &groups,
                                err));
    const uint32_t *sets = pdb_label_sets_of(summing->arena, summing->work, &summing->out->sets,
                                             piece->to->labels, &piece->head, groups);
    if (!tree || !add_groups(summing, list, piece, tree, sets))
        return ch_damaged(&list->call, "a roll-up does not fit its tree; run `profdb verify`", err);
    return PDB_OK;
}

static enum pdb_status add_lists(const struct summing *summing, struct pdb_error *err)
{
    struct ch_stacks *stacks = &summing->trees->of_profiles;
    struct ch_builds builds = {0};
    for (const struct list *list = summing->lists; list < summing->end; list++)
        for (size_t i = 0; i < list->claims.count; i++)
            ch_builds_add(summing->work, &builds, ch_series_of(&list->claims.at[i]),
                          list->claims.at[i].first);
    PDB_TRY(ch_load_stacks(stacks, &builds, err));
    for (struct list *list = summing->lists; list < summing->end; list++) {
        for (size_t i = 0; i < list->pieces.count; i++)
            PDB_TRY(add_piece(summing, list, &list->pieces.at[i], err));
        if (list->claims.count)
            PDB_TRY(ch_add_singles(summing->arena, &list->singles, stacks, summing->types,
                                   summing->out, &list->total, err));
        PDB_TRY(ch_check_total(&list->call, list->picks, list->total, err));
    }
    return PDB_OK;
}

static const char *describe(const struct summing *summing)
{
    size_t roll_ups = 0, singles = 0;
    for (const struct list *list = summing->lists; list < summing->end; list++) {
        roll_ups += list->pieces.count;
        singles += list->claims.count;
    }
    return pdb_format(summing->work, "%s and %s",
                      pdb_plural(summing->work, roll_ups, "roll-up").ptr,
                      pdb_plural(summing->work, singles, "single profile").ptr)
        .ptr;
}

enum pdb_status ch_sum(struct pdb_arena *arena, struct ch_trees *trees,
                       const struct pdb_sum_request *request, size_t types, struct pdb_summed *out,
                       struct pdb_error *err)
{
    struct pdb_arena *work = pdb_arena_child(arena);
    struct list *lists = PDB_ARRAY(work, struct list, request->list_count);
    struct summing summing = {
        arena, work, trees, request, types, lists, lists + request->list_count, out};
    *out = (struct pdb_summed){0};
    for (size_t i = 0; i < request->list_count; i++) {
        lists[i].picks = &request->lists[i];
        PDB_TRY(plan_list(&summing, &lists[i], err));
    }
    PDB_TRY(choose_labels(&summing, err));
    if (request->step)
        request->step(request->context, "plan",
                      pdb_plural(work, out->sets.names.count, "label").ptr);
    PDB_TRY(add_lists(&summing, err));
    if (request->step)
        request->step(request->context, "merge", describe(&summing));
    pdb_arena_free(work);
    return PDB_OK;
}
