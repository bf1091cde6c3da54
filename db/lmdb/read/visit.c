#include "db/lmdb/read/visit.h"

#include <math.h>

#include "db/lmdb/tables/summary.h"
#include "db/store/parts/head_labels.h"

static enum pdb_status admits(const struct pdb_subset *subset, const struct pdb_entry *entry,
                              bool *passed, struct pdb_error *err)
{
    const struct pdb_profile_test *test = &subset->profile_test;
    *passed = true;
    return test->passes ? test->passes(test->context, entry->id, entry->time, passed, err) : PDB_OK;
}

enum pdb_status pdb_read_groups(struct pdb_arena *arena, struct pdb_txn *txn,
                                const struct pdb_subset *subset, const struct pdb_entry *entry,
                                const struct pdb_strs *needed, struct pdb_head *head,
                                const bool **groups, struct pdb_error *err)
{
    struct pdb_blob blob = entry->blob;
    PDB_TRY(pdb_read_smallest_head(arena, txn, &entry->summary, needed, &blob, head, err));
    return pdb_matching_groups(arena, subset, entry->series, head, groups, err);
}

struct subset_walk {
    struct pdb_arena *scratch; /* for one profile's head */
    struct pdb_txn *txn;
    const struct pdb_subset *subset;
    struct pdb_strs tested;
    pdb_match_visitor *visit;
    void *context;
    const struct pdb_stream *stream;
    bool by_sample;
};

/* Absolute values are stored only for the whole profile, so a part gets its share of them by the
 * totals of the groups. */
static enum pdb_status match_samples(const struct subset_walk *walk, struct pdb_match *match,
                                     struct pdb_error *err)
{
    const struct pdb_measure *measure = &match->entry->measures[walk->stream->type];
    struct pdb_head head;
    const bool *groups;
    double all = 0, matching = 0;
    pdb_arena_reset(walk->scratch);
    PDB_TRY(pdb_read_groups(walk->scratch, walk->txn, walk->subset, match->entry, &walk->tested,
                            &head, &groups, err));
    match->idle = true;
    match->total = 0;
    for (size_t group = 0; group < head.group_count; group++) {
        int64_t total = head.totals[group * head.type_count + walk->stream->type];
        all += fabs((double)total);
        matching += groups[group] ? fabs((double)total) : 0;
        match->total += groups[group] ? total : 0;
        match->idle &= !groups[group];
        match->partial |= !groups[group];
    }
    match->size = measure->magnitude == measure->total
                      ? (double)match->total
                      : (double)measure->magnitude * (all > 0 ? matching / all : 1);
    return PDB_OK;
}

static enum pdb_status match_entry(void *context, const struct pdb_entry *entry,
                                   struct pdb_error *err)
{
    const struct subset_walk *walk = context;
    const struct pdb_measure *measure = &entry->measures[walk->stream->type];
    struct pdb_match match = {walk->stream, entry, .total = measure->total,
                              .size = (double)measure->magnitude};
    bool passed;
    PDB_TRY(admits(walk->subset, entry, &passed, err));
    if (!passed)
        return PDB_OK;
    if (walk->by_sample)
        PDB_TRY(match_samples(walk, &match, err));
    return walk->visit(walk->context, &match, err);
}

enum pdb_status pdb_visit_subset(struct pdb_arena *arena, struct pdb_txn *txn,
                                 const struct pdb_subset *subset, pdb_match_visitor *visit,
                                 void *context, struct pdb_error *err)
{
    struct pdb_arena *work = pdb_arena_child(arena), *listing = pdb_arena_child(work);
    struct subset_walk walk = {pdb_arena_child(work),
                               txn,
                               subset,
                               pdb_needed_labels(work, subset, &(struct pdb_strs){0}),
                               visit,
                               context};
    for (size_t i = 0; i < subset->streams.count; i++) {
        walk.stream = &subset->streams.at[i];
        walk.by_sample = pdb_tests_samples(subset, walk.stream->series);
        PDB_TRY(pdb_visit_profiles(listing, txn, walk.stream->series, subset->from, subset->to,
                                   match_entry, &walk, err));
    }
    pdb_arena_free(work);
    return PDB_OK;
}

static uint64_t kind_of(const struct pdb_pick *pick)
{
    return pdb_bucket_kind(pick->bucket);
}

static int compare_picks(const void *a, const void *b, void *unused)
{
    const struct pdb_pick *p = *(const struct pdb_pick *const *)a;
    const struct pdb_pick *q = *(const struct pdb_pick *const *)b;
    const struct pdb_bucket *x = p->bucket, *y = q->bucket;
    const struct pdb_series *s = x->stream->series, *t = y->stream->series;
    (void)unused;
    if (s->pool != t->pool)
        return PDB_ORDER(s->pool, t->pool);
    if (x->start / PDB_DAY != y->start / PDB_DAY)
        return PDB_ORDER(x->start, y->start);
    if (s->id != t->id)
        return PDB_ORDER(s->id, t->id);
    if (x->start != y->start)
        return PDB_ORDER(x->start, y->start);
    return kind_of(p) != kind_of(q) ? PDB_ORDER(kind_of(p), kind_of(q))
                                    : PDB_ORDER(x->idle, y->idle);
}

const struct pdb_pick **pdb_order_picks(struct pdb_arena *arena, const struct pdb_picks *picks)
{
    const struct pdb_pick **order = PDB_RAW_ARRAY(arena, const struct pdb_pick *, picks->count);
    for (size_t i = 0; i < picks->count; i++)
        order[i] = &picks->at[i];
    pdb_sort(order, picks->count, sizeof *order, compare_picks, NULL);
    return order;
}

/* The picks of one stream and interval, whose profiles are read together. */
struct run {
    const struct pdb_pick_visit *visit;
    size_t first, end;
};

static enum pdb_status find_pick(void *context, const struct pdb_entry *entry,
                                 struct pdb_error *err)
{
    const struct run *run = context;
    const struct pdb_pick **picks = run->visit->picks;
    const struct pdb_stream *stream = picks[run->first]->bucket->stream;
    uint64_t kind = pdb_kind_of(entry->measures[stream->type].period, entry->duration > 0,
                                pdb_is_base(stream, entry));
    size_t at = run->first;
    for (size_t end = run->end - 1; at < end;) {
        size_t middle = (at + end) / 2;
        if (kind_of(picks[middle]) < kind)
            at = middle + 1;
        else
            end = middle;
    }
    bool passed;
    PDB_TRY(admits(run->visit->subset, entry, &passed, err));
    if (!passed)
        return PDB_OK;
    return run->visit->visit(run->visit->context, at,
                             kind_of(picks[at]) == kind && picks[at]->bin != PDB_NONE, entry, err);
}

enum pdb_status pdb_visit_picks(struct pdb_arena *arena, struct pdb_txn *txn,
                                const struct pdb_pick_visit *visit, struct pdb_error *err)
{
    struct pdb_arena *scratch = pdb_arena_child(arena);
    for (struct run run = {visit}; run.first < visit->count; run.first = run.end) {
        const struct pdb_bucket *bucket = visit->picks[run.first]->bucket;
        int64_t first = bucket->first, last = bucket->last;
        for (run.end++;
             run.end < visit->count && pdb_share_run(bucket, visit->picks[run.end]->bucket);
             run.end++) {
            first = PDB_MIN(first, visit->picks[run.end]->bucket->first);
            last = PDB_MAX(last, visit->picks[run.end]->bucket->last);
        }
        int64_t from = PDB_MAX(first, visit->from), to = PDB_MIN(last + 1, visit->to);
        if (!bucket->single)
            PDB_TRY(pdb_visit_profiles(scratch, txn, bucket->stream->series, from, to, find_pick,
                                       &run, err));
        else if (from < to)
            PDB_TRY(pdb_visit_profile(scratch, txn, bucket->stream->series, first, bucket->serial,
                                      find_pick, &run, err));
    }
    pdb_arena_free(scratch);
    return PDB_OK;
}
