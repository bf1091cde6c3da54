#include "query/views/tally.h"

struct counter {
    struct pdb_query *query;
    struct pdb_set_table table;
    struct pdb_map ids; /* of tallies, by side, replicate and label set */
    struct pdb_tallies *out;
    PDB_VEC(uint32_t) sets;                  /* by tally */
    PDB_VEC(const struct pdb_chosen *) last; /* by tally: the latest profile counted */
};

/* For labels that do not vary within a profile. */
static const struct pdb_head one_group = {.group_count = 1};

static uint32_t tally_of(struct counter *counter, uint32_t side, uint32_t replicate, uint32_t set)
{
    struct pdb_arena *arena = counter->query->work;
    uint32_t *id =
        pdb_map_slot(arena, &counter->ids, ((uint64_t)replicate * PDB_SIDES + side) << 32 | set);
    if (*id == PDB_NONE) {
        *id = (uint32_t)counter->out->count;
        PDB_PUSH(arena, *counter->out, (struct pdb_tally){side, replicate});
        PDB_PUSH(arena, counter->sets, set);
        PDB_PUSH(arena, counter->last, NULL);
    }
    return *id;
}

static bool splits_samples(const struct pdb_series *series, const struct pdb_strs *labels)
{
    for (size_t i = 0; i < labels->count; i++)
        if (pdb_strs_has(&series->sample_labels, labels->at[i]))
            return true;
    return false;
}

static enum pdb_status count_profile(struct counter *counter, uint32_t side, size_t index,
                                     struct pdb_error *err)
{
    struct pdb_query *query = counter->query;
    struct pdb_chosen *chosen = &query->selections[side].profiles.at[index];
    const struct pdb_strs *names = &counter->table.names;
    bool split = splits_samples(chosen->entry->series, names);
    if (split)
        PDB_TRY(pdb_chosen_groups(&query->selections[side], chosen, names, err));
    const struct pdb_head *head = split ? chosen->head : &one_group;
    struct pdb_labels labels = pdb_entry_labels(query->work, chosen->entry, chosen->type, names);
    const uint32_t *sets = pdb_label_sets_of(query->work, &counter->table, &labels, head,
                                             split ? chosen->groups : NULL);
    for (size_t group = 0; group < head->group_count; group++) {
        if (sets[group] == PDB_NONE)
            continue;
        uint32_t id =
            tally_of(counter, side, query->sides[side].members[index].replicate, sets[group]);
        struct pdb_tally *tally = &counter->out->at[id];
        tally->total +=
            pdb_query_multiplier(query, chosen) *
            (split ? head->totals[group * head->type_count + chosen->type] : chosen->total);
        tally->profiles += counter->last.at[id] != chosen;
        tally->by_sample |= split;
        counter->last.at[id] = chosen;
    }
    return PDB_OK;
}

bool pdb_drops_samples(const struct pdb_statement *statement)
{
    for (size_t i = 0; i < statement->stages.count; i++) {
        enum pdb_stage_kind kind = statement->stages.at[i].kind;
        if (kind == PDB_STAGE_FOCUS || kind == PDB_STAGE_IGNORE || kind == PDB_STAGE_ROOT)
            return true;
    }
    return false;
}

static enum pdb_status recount_from_samples(struct counter *counter, struct pdb_error *err)
{
    struct pdb_dataset data;
    struct pdb_load load = {.labels = counter->table.names, .staged = &data};
    PDB_TRY(pdb_query_load(counter->query, &load, err));
    for (size_t i = 0; i < counter->out->count; i++)
        counter->out->at[i].total = 0;
    const uint32_t *kept = PDB_ARRAY(counter->query->work, uint32_t, data.tree.count);
    const uint32_t *dropped = pdb_by_slot(counter->query->work, &data, kept, 1);
    for (size_t i = 0; i < data.slices.count; i++) {
        const struct pdb_slice *slice = &data.slices.at[i];
        uint32_t set = pdb_label_set_of(counter->query->work, &counter->table,
                                        &data.label_sets.at[slice->label_set]);
        uint32_t id = tally_of(counter, slice->side, slice->replicate, set);
        int64_t sums[2] = {0};
        pdb_add_slice(slice, dropped, sums);
        counter->out->at[id].total += sums[0];
    }
    return PDB_OK;
}

enum pdb_status pdb_tally(struct pdb_query *query, const struct pdb_strs *labels,
                          struct pdb_tallies *out, struct pdb_error *err)
{
    struct counter counter = {.query = query, .table.names = *labels, .out = out};
    *out = (struct pdb_tallies){0};
    for (uint32_t side = 0; side < query->side_count; side++) {
        for (size_t i = 0; i < query->sides[side].count; i++) {
            PDB_TRY(pdb_stop_check(query->engine->stop, err));
            PDB_TRY(count_profile(&counter, side, i, err));
        }
    }
    if (pdb_drops_samples(query->statement))
        PDB_TRY(recount_from_samples(&counter, err));
    for (size_t i = 0; i < out->count; i++)
        out->at[i].labels = &counter.table.sets.at[counter.sets.at[i]];
    return PDB_OK;
}
