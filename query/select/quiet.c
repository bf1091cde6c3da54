#include "query/select/quiet.h"

#include <stdlib.h>

#include "db/base/hash.h"
#include "query/select/cadence.h"

/* A CPU or wall profile. */
struct witness {
    const struct pdb_entry *entry;
    int64_t span;
    bool paired; /* with one of the selection, of the same time */
};

/* Those of one instance, by time. */
struct witnesses {
    struct witness *at;
    size_t count, capacity;
};

/* What all instances of one program push of the selected type. */
struct agent {
    const struct pdb_chosen *example;
    size_t profiles, paired;
    bool sends_empty;
};

struct search {
    struct pdb_arena *arena;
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
    for (size_t i = 0; i < selection->profiles.count; i++) {
        const struct pdb_chosen *chosen = &selection->profiles.at[i];
        if (pdb_chosen_type(chosen)->gauge || is_clock(pdb_chosen_type(chosen)) ||
            chosen->entry->counted || chosen->head)
            return false;
    }
    return selection->profiles.count > 0;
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

/* Whether two profiles may cover the same time. */
static bool coincide(const struct witness *witness, const struct pdb_entry *entry)
{
    int64_t duration = witness->entry->duration;
    return llabs(entry->time - witness->entry->time) <= witness->span / 2 &&
           (!duration || llabs(entry->duration - duration) <= duration / 2);
}

/* A CPU and a wall profile of the same time are one witness. */
static void add_witness(struct search *search, const struct pdb_chosen *chosen)
{
    uint64_t key = pdb_hash_labels(&chosen->entry->series->labels, tells_instance);
    uint32_t *id = pdb_map_slot(search->arena, &search->instance_ids, key);
    if (*id == PDB_NONE) {
        *id = (uint32_t)search->instances.count;
        PDB_PUSH(search->arena, search->instances, (struct witnesses){0});
    }
    struct witnesses *list = &search->instances.at[*id];
    const struct witness *last = list->count ? &list->at[list->count - 1] : NULL;
    if (!last || last->entry->series->pool == chosen->entry->series->pool ||
        !coincide(last, chosen->entry))
        PDB_PUSH(search->arena, *list, (struct witness){chosen->entry, chosen->span});
}

/* Replicas with the same labels each take a witness of their own. */
static bool pair(struct search *search, const struct pdb_entry *entry)
{
    uint32_t id =
        pdb_map_get(&search->instance_ids, pdb_hash_labels(&entry->series->labels, tells_instance));
    if (id == PDB_NONE)
        return false;
    const struct witnesses *list = &search->instances.at[id];
    size_t first = 0;
    for (size_t end = list->count; first < end;) {
        size_t middle = (first + end) / 2;
        if (list->at[middle].entry->time < entry->time - list->at[middle].span / 2)
            first = middle + 1;
        else
            end = middle;
    }
    bool found = false;
    for (size_t i = first; i < list->count && coincide(&list->at[i], entry); i++) {
        found = true;
        if (!list->at[i].paired)
            return list->at[i].paired = true;
    }
    return found;
}

static void add_to_agent(struct search *search, const struct pdb_chosen *chosen)
{
    uint64_t key = pdb_hash_labels(&chosen->entry->series->labels, tells_agent);
    uint32_t *id = pdb_map_slot(search->arena, &search->agent_ids, key);
    if (*id == PDB_NONE) {
        *id = (uint32_t)search->agents.count;
        PDB_PUSH(search->arena, search->agents,
                 (struct agent){pdb_copy(search->arena, chosen, 1, sizeof *chosen)});
    }
    struct agent *agent = &search->agents.at[*id];
    agent->profiles++;
    agent->paired += pair(search, chosen->entry);
    agent->sends_empty |= !chosen->entry->measures[chosen->type].magnitude;
}

/* The selected type is in a profile of its own, of the instance that the witness is of. */
static void add_quiet(struct pdb_selection *selection, const struct pdb_chosen *example,
                      const struct witnesses *list)
{
    static const struct pdb_head no_samples;
    struct pdb_arena *arena = selection->arena;
    struct pdb_series *series = pdb_copy(arena, example->entry->series, 1, sizeof *series);
    const struct pdb_measure *zeros = PDB_ARRAY(arena, struct pdb_measure, series->types.count);
    series->labels = list->at[0].entry->series->labels;
    memset(&series->sample_labels, 0, sizeof series->sample_labels);
    for (const struct witness *witness = list->at; witness < list->at + list->count; witness++) {
        if (witness->paired)
            continue;
        struct pdb_entry *entry = PDB_NEW(arena, struct pdb_entry);
        *entry = (struct pdb_entry){series,
                                    witness->entry->id,
                                    witness->entry->time,
                                    witness->entry->duration,
                                    witness->entry->digest,
                                    .measures = zeros};
        PDB_PUSH(arena, selection->profiles,
                 (struct pdb_chosen){entry, example->types, example->type, .head = &no_samples});
    }
}

enum pdb_status pdb_add_quiet_profiles(struct pdb_selection *selection, const struct pdb_stop *stop,
                                       struct pdb_error *err)
{
    if (!may_lack_minutes(selection))
        return PDB_OK;
    struct search search = {selection->arena};
    struct pdb_selector selector = clock_selector(search.arena, selection->selector);
    struct pdb_selection clocks;
    size_t count = selection->profiles.count;
    PDB_TRY(pdb_select(search.arena, selection->txn, &selector, stop, &clocks, err));
    if (!clocks.profiles.count)
        return PDB_OK;
    pdb_set_spans(&clocks);
    for (size_t i = 0; i < clocks.profiles.count; i++)
        add_witness(&search, &clocks.profiles.at[i]);
    for (size_t i = 0; i < count; i++)
        add_to_agent(&search, &selection->profiles.at[i]);
    for (size_t i = 0; i < search.instances.count; i++) {
        const struct witnesses *list = &search.instances.at[i];
        uint32_t id = pdb_map_get(&search.agent_ids,
                                  pdb_hash_labels(&list->at[0].entry->series->labels, tells_agent));
        const struct agent *agent = id == PDB_NONE ? NULL : &search.agents.at[id];
        /* Profiles that keep no step with the clock's were taken on a schedule of their own. */
        if (agent && !agent->sends_empty && agent->paired > agent->profiles / 2)
            add_quiet(selection, agent->example, list);
    }
    if (selection->profiles.count > count)
        pdb_selection_sort(selection);
    return PDB_OK;
}
