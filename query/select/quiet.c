#include "query/select/quiet.h"

#include <math.h>
#include <stdlib.h>

#include "db/base/hash.h"
#include "query/select/cadence.h"

/* CPU or wall profiles. */
struct witness {
    const struct pdb_bucket *bucket;
    int64_t span;    /* of each */
    int64_t reach;   /* how far from their start another's may be, and still be of the same time */
    size_t unpaired; /* with none of the selection */
    double rounds, covered; /* what those add to the others, which may be of replicas */
};

/* Those of one instance, by time. */
struct witnesses {
    struct witness *at;
    size_t count, capacity;
};

/* What all instances of one program push of the selected type. */
struct agent {
    const struct pdb_stream *example;
    size_t tried, paired; /* profiles */
    bool sends_empty;
};

struct search {
    struct pdb_arena *arena;
    const struct pdb_selection *clocks;
    struct pdb_map agent_ids, instance_ids;
    PDB_VEC(struct agent) agents;
    PDB_VEC(struct witnesses) instances;
};

static bool tells_instance(struct pdb_str name)
{
    return !pdb_str_is(name, "jfr_event");
}

static bool tells_agent(struct pdb_str name)
{
    return tells_instance(name) && !pdb_is_instance_label(name);
}

static bool is_clock(const struct pdb_type *type)
{
    return pdb_str_is(type->family, "process_cpu") || pdb_str_is(type->family, "wall");
}

/* Where a matcher picks samples, a profile with none of them is no replicate either. */
static bool may_lack_minutes(const struct pdb_selection *selection)
{
    for (size_t i = 0; i < selection->chosen.count; i++) {
        const struct pdb_stream *stream = selection->chosen.at[i].bucket->stream;
        if (pdb_stream_type(stream)->gauge || is_clock(pdb_stream_type(stream)) ||
            stream->series->of_snapshots || pdb_tests_samples(&selection->subset, stream->series))
            return false;
    }
    return selection->profiles > 0;
}

/* The same selector, for the clocks' types. */
static struct pdb_selector clock_selector(struct pdb_arena *arena, const struct pdb_selector *own)
{
    struct pdb_selector selector = *own;
    struct pdb_matcher clocks = {.label = PDB_STR("__name__")};
    PDB_PUSH(arena, clocks.patterns, (struct pdb_pattern){PDB_STR("process_cpu")});
    PDB_PUSH(arena, clocks.patterns, (struct pdb_pattern){PDB_STR("wall")});
    selector.type = PDB_STR("");
    memset(&selector.matchers, 0, sizeof selector.matchers);
    PDB_PUSH(arena, selector.matchers, clocks);
    for (size_t i = 0; i < own->matchers.count; i++)
        if (pdb_label_reach(own->matchers.at[i].label) != PDB_REACH_TYPE)
            PDB_PUSH(arena, selector.matchers, own->matchers.at[i]);
    return selector;
}

enum pdb_status pdb_find_clocks(const struct pdb_selection *selection, struct pdb_selection *out,
                                struct pdb_error *err)
{
    struct pdb_arena *arena = selection->arena;
    *out = (struct pdb_selection){arena, selection->snapshot};
    if (!may_lack_minutes(selection))
        return PDB_OK;
    struct pdb_selector selector = clock_selector(arena, selection->selector);
    return pdb_selection_start(arena, selection->snapshot,
                               pdb_copy(arena, &selector, 1, sizeof selector), out, err);
}

static uint64_t key_of(const struct pdb_bucket *bucket, bool (*tells)(struct pdb_str name))
{
    return pdb_hash_labels(&bucket->stream->series->labels, tells);
}

/* Whether their profiles may cover the same times. */
static bool coincide(const struct witness *witness, const struct pdb_bucket *bucket)
{
    double duration = witness->bucket->duration / (double)witness->bucket->profiles;
    return llabs(bucket->start - witness->bucket->start) <= witness->reach &&
           (!duration ||
            fabs(bucket->duration / (double)bucket->profiles - duration) <= duration / 2);
}

/* A CPU and a wall profile of the same time are one witness. */
static void add_witness(struct search *search, const struct pdb_chosen *chosen)
{
    const struct pdb_bucket *bucket = chosen->bucket;
    uint32_t *id =
        pdb_map_slot(search->arena, &search->instance_ids, key_of(bucket, tells_instance));
    if (*id == PDB_NONE) {
        *id = (uint32_t)search->instances.count;
        PDB_PUSH(search->arena, search->instances, (struct witnesses){0});
    }
    struct witnesses *list = &search->instances.at[*id];
    const struct witness *last = list->count ? &list->at[list->count - 1] : NULL;
    if (!last || last->bucket->stream->series->pool == bucket->stream->series->pool ||
        !coincide(last, bucket))
        PDB_PUSH(search->arena, *list,
                 (struct witness){bucket, chosen->span, bucket->single ? chosen->span / 2 : 0,
                                  bucket->profiles, (double)bucket->rounds, bucket->covered});
}

/* Replicas with the same labels each take a witness of their own. Gives the first, or NULL. */
static const struct witness *pair(struct search *search, const struct pdb_bucket *bucket)
{
    uint32_t id = pdb_map_get(&search->instance_ids, key_of(bucket, tells_instance));
    if (id == PDB_NONE)
        return NULL;
    const struct witnesses *list = &search->instances.at[id];
    size_t first = 0, left = bucket->profiles;
    for (size_t end = list->count; first < end;) {
        size_t middle = (first + end) / 2;
        if (list->at[middle].bucket->start < bucket->start - list->at[middle].reach)
            first = middle + 1;
        else
            end = middle;
    }
    size_t at = first;
    for (; at < list->count && left && coincide(&list->at[at], bucket); at++) {
        size_t taken = PDB_MIN(left, list->at[at].unpaired);
        double share = (double)taken / (double)bucket->profiles;
        list->at[at].unpaired -= taken;
        list->at[at].rounds -= (double)bucket->rounds * share;
        list->at[at].covered -= bucket->covered * share;
        left -= taken;
    }
    return at > first ? &list->at[first] : NULL;
}

/* To share an interval is not yet to keep step, so the store is asked about one profile's time. */
static enum pdb_status keeps_step(const struct search *search, const struct witness *witness,
                                  int64_t time, bool *out, struct pdb_error *err)
{
    struct pdb_snapshot *snapshot = search->clocks->snapshot;
    struct pdb_subset subset = search->clocks->subset;
    struct pdb_buckets near;
    subset.streams.at += witness->bucket->stream - subset.streams.at;
    subset.streams.count = 1;
    subset.from = time - witness->span / 2;
    subset.to = time + PDB_MIN(witness->span / 2, PDB_DAY) + 1;
    PDB_TRY(snapshot->ops->buckets(search->arena, snapshot, &subset, (struct pdb_split){PDB_DAY},
                                   &near, err));
    *out = near.count > 0;
    return PDB_OK;
}

static enum pdb_status add_to_agent(struct search *search, const struct pdb_bucket *bucket,
                                    struct pdb_error *err)
{
    enum { MOST_ASKED = 15 };
    uint32_t *id = pdb_map_slot(search->arena, &search->agent_ids, key_of(bucket, tells_agent));
    if (*id == PDB_NONE) {
        *id = (uint32_t)search->agents.count;
        PDB_PUSH(search->arena, search->agents, (struct agent){bucket->stream});
    }
    struct agent *agent = &search->agents.at[*id];
    const struct witness *witness = pair(search, bucket);
    bool paired = witness != NULL;
    agent->sends_empty |= bucket->empty > 0;
    if (!bucket->single && agent->tried >= MOST_ASKED)
        return PDB_OK;
    if (!bucket->single && witness)
        PDB_TRY(keeps_step(search, witness, bucket->last, &paired, err));
    agent->tried++;
    agent->paired += paired;
    return PDB_OK;
}

/* The unpaired share of the witness's time, with nothing in it. Which of several profiles those are
 * is unknown, so it has the times of them all. */
static struct pdb_bucket quiet_bucket(const struct pdb_stream *stream,
                                      const struct witness *witness)
{
    const struct pdb_bucket *clock = witness->bucket;
    double share = (double)witness->unpaired / (double)clock->profiles;
    return (struct pdb_bucket){
        .stream = stream,
        .start = clock->start,
        .single = clock->single,
        .profiles = witness->unpaired,
        .empty = witness->unpaired,
        .first = clock->first,
        .last = clock->last,
        .end = clock->end,
        .duration = clock->duration * share,
        .rounds = (size_t)lround(fmax(witness->rounds, 0)),
        .covered = fmax(witness->covered, 0),
        .least_digest = clock->least_digest,
        .most_digest = clock->least_digest,
        .largest = {clock->largest.id, clock->first},
    };
}

/* The selected type is in a profile of its own, of the instance that the witness is of. */
static void add_quiet(struct pdb_selection *selection, const struct pdb_selection *clocks,
                      const struct pdb_stream *example, const struct witnesses *list)
{
    struct pdb_arena *arena = selection->arena;
    struct pdb_stream *stream = pdb_copy(arena, example, 1, sizeof *stream);
    struct pdb_series *series = pdb_copy(arena, example->series, 1, sizeof *series);
    series->labels = list->at[0].bucket->stream->series->labels;
    memset(&series->sample_labels, 0, sizeof series->sample_labels);
    stream->series = series;
    pdb_borrow_gap(selection, clocks, &series->labels);
    for (const struct witness *witness = list->at; witness < list->at + list->count; witness++) {
        if (!witness->unpaired)
            continue;
        struct pdb_bucket bucket = quiet_bucket(stream, witness);
        PDB_PUSH(arena, selection->chosen,
                 (struct pdb_chosen){pdb_copy(arena, &bucket, 1, sizeof bucket), .quiet = true});
    }
}

enum pdb_status pdb_add_quiet_profiles(struct pdb_selection *selection,
                                       struct pdb_selection *clocks, struct pdb_error *err)
{
    struct search search = {selection->arena, clocks};
    if (!clocks->subset.streams.count)
        return PDB_OK;
    PDB_TRY(pdb_selection_split(clocks, (struct pdb_split){selection->width}, err));
    PDB_TRY(pdb_measure_gaps(clocks, err));
    pdb_set_spans(clocks);
    for (size_t i = 0; i < clocks->chosen.count; i++)
        add_witness(&search, &clocks->chosen.at[i]);
    for (size_t i = 0; i < selection->chosen.count; i++)
        PDB_TRY(add_to_agent(&search, selection->chosen.at[i].bucket, err));
    for (size_t i = 0; i < search.instances.count; i++) {
        const struct witnesses *list = &search.instances.at[i];
        uint32_t id = pdb_map_get(&search.agent_ids, key_of(list->at[0].bucket, tells_agent));
        const struct agent *agent = id == PDB_NONE ? NULL : &search.agents.at[id];
        /* Profiles that keep no step with the clock's were taken on a schedule of their own. */
        if (agent && !agent->sends_empty && agent->paired > agent->tried / 2)
            add_quiet(selection, clocks, agent->example, list);
    }
    pdb_selection_settle(selection);
    return PDB_OK;
}
