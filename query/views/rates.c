#include "query/views/rates.h"

#include <math.h>
#include <stdlib.h>

#include "db/base/order.h"
#include "query/select/cadence.h"

/* A profile is on schedule up to this many usual gaps after the one before. */
#define LATE 1.5
#define ALIKE 1.02

/* A stretch, while its time is added up. */
struct draft {
    uint32_t step; /* PDB_NONE until it has a member */
    int64_t start, from, until;
    int64_t first; /* of the time that no earlier stretch has covered */
    double covered, longest, weight;
};

struct lane {
    uint32_t draft; /* the latest, or PDB_NONE */
    struct pdb_watch last;
    int64_t end; /* of the time profiled so far */
};

/* The sources with the same service and instance labels. Runs in one place are one instance. */
struct instance {
    uint64_t service;
    int64_t first, last, span; /* when its profiles start, and how long the last one is */
    bool goes_on;              /* to the end of the selection */
    uint32_t lane;             /* the number of the first instance in it */
    uint32_t ended_before;     /* the next one of its service that may be followed, or PDB_NONE */
};

struct instances {
    struct instance *at; /* by `first` */
    size_t count, capacity;
    uint32_t *of_source;
};

static bool tells_service(struct pdb_str name)
{
    return pdb_str_is(name, "service");
}

/* Such as `region` or `k8s_pod_name`: no process is in two of them. */
static bool names_place(struct pdb_str name)
{
    static const char places[] =
        "pod instance replica container host node zone region cluster namespace";
    for (struct pdb_str word; pdb_str_next(&name, '_', &word);)
        if (pdb_is_among(word, places))
            return true;
    return false;
}

static bool tells_instance(struct pdb_str name)
{
    return tells_service(name) || names_place(name) ||
           (pdb_is_instance_label(name) && !pdb_str_is(name, "run"));
}

/* Each value of the label `by` has its own, as if it had been selected alone. */
static struct instances list_instances(struct pdb_arena *arena, const struct pdb_cadence *cadence,
                                       struct pdb_str by)
{
    struct instances out = {.of_source = PDB_RAW_ARRAY(arena, uint32_t, cadence->sources.count)};
    struct pdb_map ids = {0};
    for (size_t i = 0; i < cadence->sources.count; i++) {
        const struct pdb_sender *source = &cadence->sources.at[i];
        uint64_t value = pdb_hash(pdb_labels_get(source->labels, by), 0);
        uint32_t *id =
            pdb_map_slot(arena, &ids, value ^ pdb_hash_labels(source->labels, tells_instance));
        if (*id == PDB_NONE) {
            *id = (uint32_t)out.count;
            uint64_t service = value ^ pdb_hash_labels(source->labels, tells_service);
            PDB_PUSH(arena, out, (struct instance){service, source->first});
        }
        out.of_source[i] = *id;
    }
    for (size_t i = 0; i < cadence->watches.count; i++) {
        const struct pdb_watch *watch = &cadence->watches.at[i];
        struct instance *instance = &out.at[out.of_source[watch->source]];
        int64_t left = cadence->last - watch->last;
        if (watch->last < instance->last)
            continue;
        instance->last = watch->last;
        instance->span = watch->span;
        instance->goes_on =
            (double)left < PDB_APART * (double)cadence->sources.at[watch->source].gap;
    }
    return out;
}

/* From when another may follow it: at a deploy the two overlap for a while. One profile does not
 * show that an instance has ended. */
static uint64_t end_of(const struct instance *instance, int64_t width)
{
    int64_t life = instance->last - instance->first;
    if (!life || instance->goes_on)
        return UINT64_MAX;
    return (uint64_t)(instance->last - PDB_MIN(width / 2, life / 4)) + (uint64_t)instance->span;
}

/* Of the latest to have ended, takes the one that did so nearest to `time` off the list. */
static uint32_t take_nearest(struct instance *instances, uint32_t *link, int64_t time)
{
    enum { MOST_TRIED = 64 };
    uint32_t *best = link;
    for (int tried = 0; *link != PDB_NONE && tried < MOST_TRIED; tried++) {
        if (llabs(instances[*link].last - time) < llabs(instances[*best].last - time))
            best = link;
        link = &instances[*link].ended_before;
    }
    uint32_t taken = *best;
    if (taken != PDB_NONE)
        *best = instances[taken].ended_before;
    return taken;
}

static void choose_lanes(struct pdb_arena *arena, const struct instances *instances, int64_t width)
{
    struct pdb_keyed *ends = PDB_RAW_ARRAY(arena, struct pdb_keyed, instances->count);
    struct pdb_map services = {0};
    uint32_t *latest = PDB_RAW_ARRAY(arena, uint32_t, instances->count); /* at a service's first */
    for (uint32_t i = 0; i < instances->count; i++) {
        uint32_t *first = pdb_map_slot(arena, &services, instances->at[i].service);
        *first = PDB_MIN(*first, i);
        latest[i] = PDB_NONE;
        ends[i] = (struct pdb_keyed){end_of(&instances->at[i], width), i};
    }
    ends = pdb_order(arena, ends, instances->count);
    for (uint32_t i = 0; i < instances->count; i++) {
        struct instance *instance = &instances->at[i];
        for (; ends->key <= (uint64_t)instance->first; ends++) {
            struct instance *ended = &instances->at[ends->index];
            uint32_t *top = &latest[pdb_map_get(&services, ended->service)];
            ended->ended_before = *top;
            *top = (uint32_t)ends->index;
        }
        uint32_t *top = &latest[pdb_map_get(&services, instance->service)];
        uint32_t before = take_nearest(instances->at, top, instance->first);
        instance->lane = before == PDB_NONE ? i : instances->at[before].lane;
    }
}

struct drafts {
    struct draft *at;
    size_t count, capacity;
};

static bool is_apart(const struct lane *lane, const struct pdb_watch *watch)
{
    return (double)(watch->time - lane->last.last) >=
           PDB_APART * (double)PDB_MIN(watch->span, lane->last.span);
}

/* Replicas with the same labels overlap, and the time that they share counts once. Within a series
 * the store has seen to that; buckets of several series can share no more than there is. */
static double time_added(const struct lane *lane, const struct draft *draft,
                         const struct pdb_watch *watch)
{
    int64_t end = watch->last + watch->span;
    bool apart = is_apart(lane, watch);
    if (watch->time == watch->last && watch->time >= lane->last.last && !lane->last.vague)
        return (double)(apart ? watch->span : PDB_MAX(end - lane->end, 0));
    double room = (double)(PDB_MAX(end, lane->end) - draft->first) - draft->covered;
    return apart ? watch->covered : fmin(watch->covered, fmax(room, 0));
}

static void stand_for(struct draft *draft, int64_t from, int64_t until)
{
    draft->from = draft->until ? PDB_MIN(draft->from, from) : from;
    draft->until = PDB_MAX(draft->until, until);
}

/* A range cuts through schedules: an instance that was not due at its edge was running there. */
static void reach_edges(struct draft *draft, const struct pdb_cadence *cadence,
                        const struct instance *instance, const struct pdb_watch *watch,
                        int64_t width)
{
    int64_t first = cadence->watches.at[0].time;
    int64_t last = cadence->last;
    double gap = (double)cadence->sources.at[watch->source].gap;
    if (instance->first == instance->last)
        return;
    if (watch->time == instance->first && first < draft->start &&
        (double)(watch->time - first) < PDB_APART * gap)
        stand_for(draft, pdb_time_floor(first, width), draft->start);
    if (watch->last == instance->last && instance->goes_on && last - draft->start >= width)
        stand_for(draft, draft->start, last + 1);
}

static struct draft *extend(struct pdb_arena *arena, struct drafts *drafts, struct lane *lane,
                            const struct pdb_watch *watch, int64_t gap, int64_t width)
{
    int64_t start = pdb_time_floor(watch->time, width);
    struct draft *draft = lane->draft == PDB_NONE ? NULL : &drafts->at[lane->draft];
    if (!draft || draft->start != start) {
        if (draft)
            draft->until = PDB_MIN(draft->until, start);
        if (draft && start - draft->start > width &&
            (double)(watch->time - lane->last.last) <= LATE * (double)gap)
            stand_for(draft, draft->start, start);
        lane->draft = (uint32_t)drafts->count;
        PDB_PUSH(arena, *drafts,
                 (struct draft){PDB_NONE, start,
                                .first = is_apart(lane, watch) ? watch->time : lane->end});
        draft = &drafts->at[lane->draft];
    }
    draft->covered += time_added(lane, draft, watch);
    draft->longest = fmax(draft->longest, (double)watch->span);
    lane->end = PDB_MAX(lane->end, watch->last + watch->span);
    if (watch->last >= lane->last.last)
        lane->last = *watch;
    if (lane->end - start - width > width / 2) /* it lasts through most of the next step */
        stand_for(draft, start, lane->end - width / 2);
    return draft;
}

/* Gives each member its draft. Profiles of unknown span have a lane of their own, the last. */
static struct drafts make_drafts(struct pdb_arena *arena, const struct pdb_cadence *cadence,
                                 struct pdb_side *side, struct pdb_str by, int64_t width)
{
    struct instances instances = list_instances(arena, cadence, by);
    size_t unknown = instances.count;
    choose_lanes(arena, &instances, width);
    struct lane *lanes = PDB_RAW_ARRAY(arena, struct lane, unknown + 1);
    struct drafts drafts = {0};
    for (size_t i = 0; i <= unknown; i++)
        lanes[i] = (struct lane){PDB_NONE};
    for (size_t i = 0; i < cadence->watches.count; i++) {
        const struct pdb_watch *watch = &cadence->watches.at[i];
        const struct instance *instance = &instances.at[instances.of_source[watch->source]];
        struct lane *lane = &lanes[watch->span ? instance->lane : unknown];
        struct draft *draft =
            extend(arena, &drafts, lane, watch, cadence->sources.at[watch->source].gap, width);
        reach_edges(draft, cadence, instance, watch, width);
        if (watch->index == PDB_NONE)
            continue;
        struct pdb_member *member = &side->members[watch->index];
        draft->step = member->replicate;
        draft->weight += fabs((double)member->total);
        member->replicate = lane->draft;
    }
    return drafts;
}

struct pdb_stretch *pdb_assign_stretches(const struct pdb_selection *selection,
                                         struct pdb_side *side, struct pdb_str by, int64_t width,
                                         bool merge)
{
    struct pdb_arena *arena = selection->arena;
    struct pdb_cadence cadence = pdb_cadence_of(selection);
    double *firsts = PDB_ARRAY(arena, double, side->replicates); /* by step */
    struct drafts drafts = make_drafts(arena, &cadence, side, by, width);
    struct pdb_stretch *stretches = PDB_RAW_ARRAY(arena, struct pdb_stretch, drafts.count);
    double *weights = PDB_ARRAY(arena, double, drafts.count);
    uint32_t *ids = PDB_RAW_ARRAY(arena, uint32_t, drafts.count), count = 0;
    struct pdb_map alike = {0};
    for (size_t i = 0; i < drafts.count; i++) {
        const struct draft *draft = &drafts.at[i];
        if (draft->step == PDB_NONE)
            continue;
        double rate = draft->longest ? PDB_SECOND / fmax(draft->covered, draft->longest) : NAN;
        uint32_t own = PDB_NONE, *id = &own;
        if (merge && !draft->until && !isnan(rate)) {
            firsts[draft->step] = firsts[draft->step] ? firsts[draft->step] : rate;
            uint32_t kind = (uint32_t)lround(log(rate / firsts[draft->step]) / log(ALIKE));
            id = pdb_map_slot(arena, &alike, (uint64_t)draft->step << 32 | kind);
        }
        if (*id == PDB_NONE)
            stretches[ *id = count++] =
                (struct pdb_stretch){draft->step, rate, draft->from, draft->until};
        ids[i] = *id;
        /* The mean by cost keeps the rate of the whole exact. */
        weights[*id] += draft->weight;
        if (draft->weight > 0)
            stretches[*id].per_second +=
                (rate - stretches[*id].per_second) * draft->weight / weights[*id];
    }
    for (size_t i = 0; i < side->count; i++)
        side->members[i].replicate = ids[side->members[i].replicate];
    side->replicates = count;
    return stretches;
}
