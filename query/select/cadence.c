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
    return bucket->first == bucket->last && bucket->profiles == 1
               ? bucket->end - bucket->first
               : (int64_t)(bucket->duration / (double)bucket->profiles);
}

/* In order of time. Until the gaps are known, -1 marks a span that one will fill, and `covered` is
 * in gaps. */
static void add_watch(struct survey *survey, const struct pdb_bucket *bucket, uint32_t index,
                      bool quiet)
{
    uint32_t id = source_of(survey, bucket);
    struct pdb_sender *source = &survey->out->sources.at[id];
    int64_t gap = bucket->first - source->last;
    if (bucket->single && gap >= PDB_LEAST_GAP)
        PDB_PUSH(survey->arena, survey->gaps.at[id], gap);
    source->last = PDB_MAX(source->last, bucket->last);
    survey->out->last = PDB_MAX(survey->out->last, bucket->last);
    struct pdb_watch watch = {bucket->first,
                              bucket->last,
                              -1,
                              (double)bucket->rounds,
                              quiet && bucket->first < bucket->last,
                              id,
                              index,
                              bucket};
    /* A snapshot that counts whole covers the life of its process, however often others came. */
    if (bucket->duration || bucket->stream->series->of_snapshots) {
        watch.span = watch.vague ? usual_duration(bucket) : bucket->end - bucket->last;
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

static int64_t measured_gap(const struct pdb_selection *selection, const struct pdb_labels *labels)
{
    uint32_t id = pdb_map_get(&selection->gaps.ids, pdb_hash_labels(labels, NULL));
    return id == PDB_NONE ? 0 : selection->gaps.values.at[id];
}

static void settle_gaps(struct survey *survey, const struct pdb_selection *selection)
{
    struct pdb_cadence *out = survey->out;
    struct gaps usual = {0};
    for (size_t i = 0; i < out->sources.count; i++) {
        out->sources.at[i].gap = selection->width
                                     ? measured_gap(selection, out->sources.at[i].labels)
                                     : median(survey->arena, survey->gaps.at[i]);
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
            add_watch(&survey, idle[k++], PDB_NONE, false);
        } else {
            add_watch(&survey, chosen[i].bucket, i, chosen[i].quiet);
            i++;
        }
    }
    settle_gaps(&survey, selection);
    return cadence;
}

static void set_gap(struct pdb_selection *selection, const struct pdb_labels *labels, int64_t gap)
{
    struct pdb_gaps *gaps = &selection->gaps;
    *pdb_map_slot(selection->arena, &gaps->ids, pdb_hash_labels(labels, NULL)) =
        (uint32_t)gaps->values.count;
    PDB_PUSH(selection->arena, gaps->values, gap);
}

void pdb_borrow_gap(struct pdb_selection *selection, const struct pdb_selection *from,
                    const struct pdb_labels *labels)
{
    set_gap(selection, labels, measured_gap(from, labels));
}

/* A source's streams, and where half of its rounds are behind it. */
struct probe {
    struct pdb_subset subset;
    size_t rounds, passed;
    int64_t middle;
    int64_t low, high; /* listing it over these times would cost at most twice what it needs */
};

static struct probe *plan_probes(const struct pdb_selection *selection,
                                 const struct pdb_cadence *cadence)
{
    struct pdb_arena *arena = selection->arena;
    struct probe *probes = PDB_ARRAY(arena, struct probe, cadence->sources.count);
    bool *met = PDB_ARRAY(arena, bool, selection->subset.streams.count);
    for (size_t i = 0; i < cadence->watches.count; i++) {
        const struct pdb_bucket *bucket = cadence->watches.at[i].bucket;
        struct probe *probe = &probes[cadence->watches.at[i].source];
        probe->rounds += bucket->rounds;
        if (!met[bucket->stream - selection->subset.streams.at])
            PDB_PUSH(arena, probe->subset.streams, *bucket->stream);
        met[bucket->stream - selection->subset.streams.at] = true;
    }
    for (size_t i = 0; i < cadence->watches.count; i++) {
        const struct pdb_bucket *bucket = cadence->watches.at[i].bucket;
        struct probe *probe = &probes[cadence->watches.at[i].source];
        if (2 * probe->passed <= probe->rounds)
            probe->middle = bucket->first;
        probe->passed += bucket->rounds;
    }
    return probes;
}

static void set_reach(struct probe *probe, const struct pdb_sender *source)
{
    enum { EACH_WAY = 32 };
    int64_t middle = probe->middle, reach = source->last - source->first;
    if (probe->rounds > EACH_WAY)
        reach = reach / (int64_t)probe->rounds * EACH_WAY;
    probe->subset.from = middle - PDB_MIN(reach, middle - source->first);
    probe->subset.to = middle + PDB_MIN(reach, source->last - middle) + 1;
    probe->low = (middle - source->first) / 2 > reach ? middle - 2 * reach : 0;
    probe->high = (source->last - middle) / 2 > reach ? middle + 2 * reach : INT64_MAX;
}

/* Sources with like times are listed together, as each question may cross a network. */
static bool join_probe(struct pdb_arena *arena, struct probe *probe, const struct probe *more)
{
    enum { MOST_STREAMS = 256 };
    int64_t from = PDB_MIN(probe->subset.from, more->subset.from),
            to = PDB_MAX(probe->subset.to, more->subset.to);
    int64_t low = PDB_MAX(probe->low, more->low), high = PDB_MIN(probe->high, more->high);
    if (from < low || to > high || probe->subset.streams.count >= MOST_STREAMS)
        return false;
    for (size_t i = 0; i < more->subset.streams.count; i++)
        PDB_PUSH(arena, probe->subset.streams, more->subset.streams.at[i]);
    probe->subset.from = from;
    probe->subset.to = to;
    probe->low = low;
    probe->high = high;
    return true;
}

static uint64_t middle_of(const void *probe)
{
    return (uint64_t)((const struct probe *)probe)->middle;
}

enum pdb_status pdb_measure_gaps(struct pdb_selection *selection, struct pdb_error *err)
{
    if (!selection->width)
        return PDB_OK;
    struct pdb_arena *work = pdb_arena_child(selection->arena), *scratch = pdb_arena_child(work);
    struct pdb_selection whole = *selection;
    whole.arena = work;
    struct pdb_cadence cadence = pdb_cadence_of(&whole);
    struct probe *probes = plan_probes(&whole, &cadence);
    size_t count = cadence.sources.count;
    for (size_t i = 0; i < count; i++)
        set_reach(&probes[i], &cadence.sources.at[i]);
    pdb_sort_by(work, probes, count, sizeof *probes, middle_of);
    for (size_t first = 0, end = 1; first < count; first = end++, pdb_arena_reset(scratch)) {
        while (end < count && join_probe(work, &probes[first], &probes[end]))
            end++;
        struct pdb_selection part = {scratch, selection->snapshot, .subset = probes[first].subset};
        part.subset.profile_test = selection->subset.profile_test;
        PDB_TRY(pdb_selection_split(&part, (struct pdb_split){0}, err));
        struct pdb_cadence found = pdb_cadence_of(&part);
        for (size_t i = 0; i < found.sources.count; i++)
            set_gap(selection, found.sources.at[i].labels, found.sources.at[i].gap);
    }
    pdb_arena_free(work);
    return PDB_OK;
}

bool pdb_lacks_durations(const struct pdb_selection *selection)
{
    for (size_t i = 0; i < selection->chosen.count; i++) {
        const struct pdb_chosen *chosen = &selection->chosen.at[i];
        if (!chosen->bucket->duration && !pdb_chosen_type(chosen)->gauge)
            return true;
    }
    return false;
}

void pdb_set_spans(struct pdb_selection *selection)
{
    struct pdb_chosen *chosen = selection->chosen.at;
    for (size_t i = 0; i < selection->chosen.count; i++)
        chosen[i].span = usual_duration(chosen[i].bucket);
    if (!pdb_lacks_durations(selection))
        return;
    struct pdb_cadence cadence = pdb_cadence_of(selection);
    for (size_t i = 0; i < cadence.watches.count; i++)
        if (cadence.watches.at[i].index != PDB_NONE && !cadence.watches.at[i].bucket->duration)
            chosen[cadence.watches.at[i].index].span = cadence.watches.at[i].span;
}
