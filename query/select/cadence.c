#include "query/select/cadence.h"

#include "db/base/hash.h"
#include "db/base/order.h"

struct gaps {
    int64_t *at;
    size_t count, capacity;
};

struct survey {
    struct pdb_arena *arena;
    struct pdb_cadence *out;
    struct pdb_map by_series, by_labels;
    PDB_VEC(struct gaps) gaps; /* by source */
};

static uint32_t source_of(struct survey *survey, const struct pdb_bucket *bucket)
{
    const struct pdb_series *series = bucket->stream->series;
    uint32_t *known = pdb_map_slot(survey->arena, &survey->by_series, (uintptr_t)series);
    if (*known != PDB_NONE)
        return *known;
    uint32_t *id =
        pdb_map_slot(survey->arena, &survey->by_labels, pdb_hash_labels(&series->labels, NULL));
    if (*id == PDB_NONE) {
        *id = (uint32_t)survey->out->sources.count;
        PDB_PUSH(survey->arena, survey->out->sources,
                 (struct pdb_sender){&series->labels, bucket->first, bucket->first});
        PDB_PUSH(survey->arena, survey->gaps, (struct gaps){0});
    }
    return *known = *id;
}

static int64_t usual_duration(const struct pdb_bucket *bucket)
{
    return bucket->profiles == 1 ? bucket->end - bucket->first
                                 : (int64_t)(bucket->duration / (double)bucket->profiles);
}

/* In order of time. Until the gaps are known, -1 marks a span that one will fill, and `covered` is
 * in gaps. */
static void add_watch(struct survey *survey, const struct pdb_bucket *bucket, uint32_t index)
{
    uint32_t id = source_of(survey, bucket);
    struct pdb_sender *source = &survey->out->sources.at[id];
    int64_t gap = bucket->single ? bucket->first - source->last
                                 : bucket->gaps / (int64_t)PDB_MAX(bucket->rounds, 1);
    if (gap >= PDB_LEAST_GAP)
        PDB_PUSH(survey->arena, survey->gaps.at[id], gap);
    source->last = PDB_MAX(source->last, bucket->last);
    survey->out->last = PDB_MAX(survey->out->last, bucket->last);
    struct pdb_watch watch = {bucket->first, bucket->last, -1, (double)bucket->rounds, id, index};
    /* A snapshot that counts whole covers the life of its process, however often others came. */
    if (bucket->duration || bucket->stream->series->of_snapshots) {
        watch.span = usual_duration(bucket);
        watch.covered = bucket->covered;
    }
    PDB_PUSH(survey->arena, survey->out->watches, watch);
}

static uint64_t gap_of(const void *gap)
{
    return (uint64_t) * (const int64_t *)gap;
}

static int64_t median(struct pdb_arena *arena, struct gaps gaps)
{
    pdb_sort_by(arena, gaps.at, gaps.count, sizeof *gaps.at, gap_of);
    return gaps.count ? gaps.at[(gaps.count - 1) / 2] : 0;
}

static void settle_gaps(struct survey *survey)
{
    struct pdb_cadence *out = survey->out;
    struct gaps usual = {0};
    for (size_t i = 0; i < out->sources.count; i++) {
        out->sources.at[i].gap = median(survey->arena, survey->gaps.at[i]);
        if (out->sources.at[i].gap)
            PDB_PUSH(survey->arena, usual, out->sources.at[i].gap);
    }
    out->gap = median(survey->arena, usual);
    for (size_t i = 0; i < out->sources.count; i++)
        if (!out->sources.at[i].gap)
            out->sources.at[i].gap = out->gap;
    for (size_t i = 0; i < out->watches.count; i++) {
        struct pdb_watch *watch = &out->watches.at[i];
        if (watch->span >= 0)
            continue;
        watch->span = out->sources.at[watch->source].gap;
        watch->covered *= (double)watch->span;
    }
}

struct pdb_cadence pdb_cadence_of(const struct pdb_selection *selection)
{
    struct pdb_cadence cadence = {0};
    struct survey survey = {selection->arena, &cadence};
    const struct pdb_chosen *chosen = selection->chosen.at;
    const struct pdb_bucket **idle = selection->idle.at;
    size_t count = selection->chosen.count, idle_count = selection->idle.count;
    PDB_RESERVE(survey.arena, cadence.watches, count + idle_count);
    for (uint32_t i = 0, k = 0; i < count || k < idle_count;) {
        if (i == count || (k < idle_count && idle[k]->first < chosen[i].bucket->first)) {
            add_watch(&survey, idle[k++], PDB_NONE);
        } else {
            add_watch(&survey, chosen[i].bucket, i);
            i++;
        }
    }
    settle_gaps(&survey);
    return cadence;
}

void pdb_set_spans(struct pdb_selection *selection)
{
    struct pdb_chosen *chosen = selection->chosen.at;
    bool lacking = false;
    for (size_t i = 0; i < selection->chosen.count; i++) {
        chosen[i].span = usual_duration(chosen[i].bucket);
        lacking |= !chosen[i].span && !pdb_chosen_type(&chosen[i])->gauge;
    }
    if (!lacking)
        return;
    struct pdb_cadence cadence = pdb_cadence_of(selection);
    for (size_t i = 0; i < cadence.watches.count; i++)
        if (cadence.watches.at[i].index != PDB_NONE)
            chosen[cadence.watches.at[i].index].span = cadence.watches.at[i].span;
}
