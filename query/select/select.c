#include "query/select/select.h"

#include "db/base/order.h"
#include "query/select/latest.h"

enum pdb_status pdb_selection_start(struct pdb_arena *arena, struct pdb_snapshot *snapshot,
                                    const struct pdb_selector *selector, struct pdb_selection *out,
                                    struct pdb_error *err)
{
    *out = (struct pdb_selection){arena, snapshot, selector};
    PDB_TRY(pdb_resolve_latest(arena, snapshot, &out->selector, err));
    return pdb_find_subset(arena, snapshot, out->selector, &out->subset, err);
}

int pdb_chosen_by_id(const void *a, const void *b, void *unused)
{
    (void)unused;
    return pdb_id_compare(((const struct pdb_chosen *)a)->bucket->largest.id,
                          ((const struct pdb_chosen *)b)->bucket->largest.id);
}

static uint64_t time_of(const void *chosen)
{
    return (uint64_t)((const struct pdb_chosen *)chosen)->bucket->first;
}

static uint64_t time_of_idle(const void *idle)
{
    return (uint64_t)(*(const struct pdb_bucket *const *)idle)->first;
}

void pdb_selection_settle(struct pdb_selection *selection)
{
    struct pdb_chosen *chosen = selection->chosen.at;
    size_t count = selection->chosen.count;
    pdb_sort_by(selection->arena, chosen, count, sizeof *chosen, time_of);
    selection->profiles = 0;
    for (size_t first = 0, end = 0; first < count; first = end) {
        for (; end < count && time_of(&chosen[end]) == time_of(&chosen[first]); end++)
            selection->profiles += chosen[end].bucket->profiles;
        pdb_sort(chosen + first, end - first, sizeof *chosen, pdb_chosen_by_id, NULL);
    }
}

/* Splits the time from `from` on anew. No bucket may reach across it. */
static enum pdb_status split_from(struct pdb_selection *selection, int64_t from,
                                  struct pdb_split split, struct pdb_error *err)
{
    struct pdb_arena *arena = selection->arena;
    struct pdb_snapshot *snapshot = selection->snapshot;
    struct pdb_subset subset = selection->subset;
    struct pdb_buckets buckets;
    subset.from = PDB_MAX(subset.from, from);
    PDB_TRY(snapshot->ops->buckets(arena, snapshot, &subset, split, &buckets, err));
    while (selection->chosen.count &&
           selection->chosen.at[selection->chosen.count - 1].bucket->first >= from)
        selection->chosen.count--;
    while (selection->idle.count && selection->idle.at[selection->idle.count - 1]->first >= from)
        selection->idle.count--;
    for (size_t i = 0; i < buckets.count; i++) {
        if (buckets.at[i].idle)
            PDB_PUSH(arena, selection->idle, &buckets.at[i]);
        else
            PDB_PUSH(arena, selection->chosen, (struct pdb_chosen){&buckets.at[i]});
    }
    pdb_sort_by(arena, selection->idle.at, selection->idle.count, sizeof *selection->idle.at,
                time_of_idle);
    pdb_selection_settle(selection);
    return PDB_OK;
}

enum pdb_status pdb_selection_split(struct pdb_selection *selection, struct pdb_split split,
                                    struct pdb_error *err)
{
    selection->width = split.width;
    selection->bases = 0;
    selection->lacks_idle = false;
    PDB_TRY(split_from(selection, 0, split, err));
    return split.width && selection->singly_from
               ? split_from(selection, selection->singly_from, (struct pdb_split){0}, err)
               : PDB_OK;
}

enum pdb_status pdb_selection_outline(struct pdb_selection *selection, int64_t width,
                                      struct pdb_error *err)
{
    size_t tests = selection->subset.sample_tests.count;
    selection->subset.sample_tests.count = 0;
    PDB_TRY(pdb_selection_split(selection, (struct pdb_split){width}, err));
    selection->subset.sample_tests.count = tests;
    selection->outline = true;
    return PDB_OK;
}

enum pdb_status pdb_select(struct pdb_arena *arena, struct pdb_snapshot *snapshot,
                           const struct pdb_selector *selector, struct pdb_selection *out,
                           struct pdb_error *err)
{
    PDB_TRY(pdb_selection_start(arena, snapshot, selector, out, err));
    return pdb_selection_split(out, (struct pdb_split){PDB_DAY}, err);
}

enum pdb_status pdb_selection_list_newest(struct pdb_selection *selection, size_t count,
                                          struct pdb_error *err)
{
    static const int64_t widths[] = {PDB_HOUR, PDB_MINUTE, 0};
    for (size_t i = 0; i < PDB_COUNT(widths) && selection->width && selection->profiles; i++) {
        size_t at = selection->chosen.count;
        for (size_t found = 0; at > 0 && found < count;)
            found += selection->chosen.at[--at].bucket->profiles;
        PDB_TRY(split_from(selection, selection->chosen.at[at].bucket->start,
                           (struct pdb_split){widths[i]}, err));
    }
    return PDB_OK;
}

bool pdb_selection_tests_samples(const struct pdb_selection *selection)
{
    const struct pdb_subset *subset = &selection->subset;
    for (size_t i = 0; i < subset->streams.count; i++)
        if (pdb_tests_samples(subset, subset->streams.at[i].series))
            return true;
    return false;
}

int64_t pdb_selection_last(const struct pdb_selection *selection)
{
    int64_t last = 0;
    for (size_t i = 0; i < selection->chosen.count; i++)
        last = PDB_MAX(last, selection->chosen.at[i].bucket->last);
    return last;
}

enum pdb_status pdb_selection_totals(const struct pdb_selection *selection,
                                     const struct pdb_picks *picks, struct pdb_totals *out,
                                     struct pdb_error *err)
{
    struct pdb_arena *arena = selection->arena;
    struct pdb_picks by_sample = {picks->subset};
    for (size_t i = 0; i < picks->count && !pdb_totals_are_full(out); i++) {
        const struct pdb_pick *pick = &picks->at[i];
        const struct pdb_bucket *bucket = pick->bucket;
        if (pdb_strs_meet(&bucket->stream->series->sample_labels, &out->sets.names)) {
            PDB_PUSH(arena, by_sample, *pick);
            continue;
        }
        struct pdb_total total = {pick->bin, pdb_label_set_of(arena, &out->sets, &pick->labels),
                                  bucket->total * pick->multiplier, bucket->profiles,
                                  .largest = bucket->largest};
        total.largest.total *= pick->multiplier;
        pdb_totals_add(arena, out, total);
    }
    if (!by_sample.count)
        return PDB_OK;
    return selection->snapshot->ops->totals(arena, selection->snapshot, &by_sample, out, err);
}
