#include "query/select/latest.h"

#include "grammar/print.h"

struct debut {
    struct pdb_str value;
    int64_t first, last;
};

/* Of two that came together, the newer is the one that stayed. */
static int newest_first(const void *a, const void *b, void *unused)
{
    const struct debut *x = a, *y = b;
    (void)unused;
    return x->first != y->first ? PDB_ORDER(y->first, x->first)
           : x->last != y->last ? PDB_ORDER(y->last, x->last)
                                : pdb_str_compare_natural(y->value, x->value);
}

static bool is_on_samples(const struct pdb_subset *subset, struct pdb_str label)
{
    for (size_t i = 0; i < subset->streams.count; i++)
        if (pdb_strs_has(&subset->streams.at[i].series->sample_labels, label))
            return true;
    return false;
}

/* A row for each bucket and value of the label. Only a sample label needs the store. */
static enum pdb_status list_values(struct pdb_arena *arena, struct pdb_snapshot *snapshot,
                                   const struct pdb_subset *subset, struct pdb_buckets buckets,
                                   struct pdb_totals *out, struct pdb_error *err)
{
    struct pdb_picks picks = {subset};
    bool on_samples = is_on_samples(subset, out->sets.names.at[0]);
    for (uint32_t i = 0; i < buckets.count; i++) {
        const struct pdb_bucket *at = &buckets.at[i];
        struct pdb_labels labels = pdb_bucket_labels(arena, at, at->stream->type, &out->sets.names);
        if (on_samples)
            PDB_PUSH(arena, picks, (struct pdb_pick){at, i, 1, labels});
        else
            pdb_totals_add(arena, out,
                           (struct pdb_total){i, pdb_label_set_of(arena, &out->sets, &labels)});
    }
    return on_samples ? snapshot->ops->totals(arena, snapshot, &picks, out, err) : PDB_OK;
}

static enum pdb_status resolve(struct pdb_arena *arena, const struct pdb_selector *others,
                               struct pdb_buckets buckets, const struct pdb_totals *totals,
                               struct pdb_matcher *matcher, struct pdb_error *err)
{
    struct pdb_intern values = {0};
    PDB_VEC(struct debut) debuts = {0};
    for (size_t i = 0; i < totals->rows.count; i++) {
        const struct pdb_bucket *at = &buckets.at[totals->rows.at[i].bin];
        struct pdb_str value =
            pdb_labels_get(&totals->sets.sets.at[totals->rows.at[i].label_set], matcher->label);
        if (!value.len)
            continue;
        uint32_t id = pdb_intern(arena, &values, value);
        if (id == debuts.count)
            PDB_PUSH(arena, debuts, (struct debut){value, at->first});
        debuts.at[id].first = PDB_MIN(debuts.at[id].first, at->first);
        debuts.at[id].last = PDB_MAX(debuts.at[id].last, at->last);
    }
    if (debuts.count < matcher->newest)
        return pdb_fail(err, PDB_NO_MATCH, "%.200s: the profiles of %.200s have %s of that label",
                        pdb_matcher_text(arena, matcher).ptr, pdb_selector_text(arena, others).ptr,
                        debuts.count ? "only one value" : "no value");
    pdb_sort(debuts.at, debuts.count, sizeof *debuts.at, newest_first, NULL);
    memset(&matcher->patterns, 0, sizeof matcher->patterns);
    PDB_PUSH(arena, matcher->patterns, (struct pdb_pattern){debuts.at[matcher->newest - 1].value});
    matcher->newest = 0;
    return PDB_OK;
}

enum pdb_status pdb_resolve_latest(struct pdb_arena *arena, struct pdb_snapshot *snapshot,
                                   const struct pdb_selector **selector, struct pdb_error *err)
{
    struct pdb_selector others = **selector;
    size_t count = others.matchers.count;
    memset(&others.matchers, 0, sizeof others.matchers);
    for (const struct pdb_matcher *at = (*selector)->matchers.at;
         at < (*selector)->matchers.at + count; at++)
        if (!at->newest)
            PDB_PUSH(arena, others.matchers, *at);
    if (others.matchers.count == count)
        return PDB_OK;
    struct pdb_subset *subset = PDB_NEW(arena, struct pdb_subset);
    struct pdb_buckets buckets;
    PDB_TRY(pdb_find_subset(arena, snapshot, &others, subset, err));
    struct pdb_split split = {PDB_DAY, .skip_idle = true};
    for (const struct pdb_matcher *at = (*selector)->matchers.at;
         at < (*selector)->matchers.at + count; at++)
        if (at->newest &&
            (pdb_label_reach(at->label) == PDB_REACH_ID || is_on_samples(subset, at->label)))
            split.width = 0;
    PDB_TRY(snapshot->ops->buckets(arena, snapshot, subset, split, &buckets, err));
    struct pdb_selector *resolved = pdb_copy(arena, *selector, 1, sizeof *resolved);
    resolved->matchers.capacity = count;
    resolved->matchers.at =
        pdb_copy(arena, resolved->matchers.at, count, sizeof *resolved->matchers.at);
    for (struct pdb_matcher *at = resolved->matchers.at; at < resolved->matchers.at + count; at++) {
        struct pdb_totals totals = {.sets.names = {&at->label, 1}};
        if (!at->newest)
            continue;
        PDB_TRY(list_values(arena, snapshot, subset, buckets, &totals, err));
        PDB_TRY(resolve(arena, &others, buckets, &totals, at, err));
    }
    *selector = resolved;
    return PDB_OK;
}
