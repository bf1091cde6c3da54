#include "query/select/cadence.h"

#include "db/base/hash.h"
#include "db/base/order.h"

/* Profiles closer than this are replicas of one round, or files that were copied together. */
#define LEAST_GAP (900 * PDB_MILLISECOND)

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

static uint32_t source_of(struct survey *survey, const struct pdb_entry *entry)
{
    const struct pdb_series *series = entry->series;
    uint32_t *known = pdb_map_slot(survey->arena, &survey->by_series, (uintptr_t)series);
    if (*known != PDB_NONE)
        return *known;
    uint32_t *id =
        pdb_map_slot(survey->arena, &survey->by_labels, pdb_hash_labels(&series->labels, NULL));
    if (*id == PDB_NONE) {
        *id = (uint32_t)survey->out->sources.count;
        PDB_PUSH(survey->arena, survey->out->sources,
                 (struct pdb_source){&series->labels, entry->time, entry->time});
        PDB_PUSH(survey->arena, survey->gaps, (struct gaps){0});
    }
    return *known = *id;
}

/* In order of time. Until the gaps are known, -1 marks a span that one will fill. */
static void add_watch(struct survey *survey, const struct pdb_entry *entry, uint32_t index)
{
    uint32_t id = source_of(survey, entry);
    struct pdb_source *source = &survey->out->sources.at[id];
    if (entry->time - source->last >= LEAST_GAP)
        PDB_PUSH(survey->arena, survey->gaps.at[id], entry->time - source->last);
    source->last = entry->time;
    /* A snapshot that counts whole covers the life of its process, however often others came. */
    int64_t span = entry->duration || entry->counted ? entry->duration : -1;
    PDB_PUSH(survey->arena, survey->out->watches, (struct pdb_watch){entry->time, span, id, index});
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
    for (size_t i = 0; i < out->watches.count; i++)
        if (out->watches.at[i].span < 0)
            out->watches.at[i].span = out->sources.at[out->watches.at[i].source].gap;
}

struct pdb_cadence pdb_cadence_of(const struct pdb_selection *selection)
{
    struct pdb_cadence cadence = {0};
    struct survey survey = {selection->arena, &cadence};
    const struct pdb_chosen *profiles = selection->profiles.at, *idle = selection->idle.at;
    size_t count = selection->profiles.count, idle_count = selection->idle.count;
    struct pdb_keyed *items = PDB_RAW_ARRAY(survey.arena, struct pdb_keyed, idle_count);
    for (size_t i = 0; i < idle_count; i++)
        items[i] = (struct pdb_keyed){(uint64_t)idle[i].entry->time, i};
    const struct pdb_keyed *order = pdb_order(survey.arena, items, idle_count);
    PDB_RESERVE(survey.arena, cadence.watches, count + idle_count);
    for (uint32_t i = 0, k = 0; i < count || k < idle_count;) {
        if (i == count || (k < idle_count && (int64_t)order[k].key < profiles[i].entry->time)) {
            add_watch(&survey, idle[order[k++].index].entry, PDB_NONE);
        } else {
            add_watch(&survey, profiles[i].entry, i);
            i++;
        }
    }
    settle_gaps(&survey);
    return cadence;
}

void pdb_set_spans(struct pdb_selection *selection)
{
    struct pdb_chosen *profiles = selection->profiles.at;
    bool lacking = false;
    for (size_t i = 0; i < selection->profiles.count; i++) {
        profiles[i].span = profiles[i].entry->duration;
        lacking |= !profiles[i].span && !pdb_chosen_type(&profiles[i])->gauge;
    }
    if (!lacking)
        return;
    struct pdb_cadence cadence = pdb_cadence_of(selection);
    for (size_t i = 0; i < cadence.watches.count; i++)
        if (cadence.watches.at[i].index != PDB_NONE)
            profiles[cadence.watches.at[i].index].span = cadence.watches.at[i].span;
}
