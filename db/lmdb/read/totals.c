/* Totals and values by sample label, from the heads of the profiles. */
#include "db/lmdb/read/read.h"
#include "db/lmdb/read/visit.h"
#include "db/store/parts/head_labels.h"

struct reading {
    struct pdb_arena *arena, *work, *scratch; /* the last is for one profile */
    struct pdb_txn *txn;
    struct pdb_pick_visit walk;
    const struct pdb_strs *needed; /* NULL for all labels */
    struct pdb_head head;
    const bool *groups;

    struct pdb_values *values;
    struct pdb_totals *totals;
    PDB_VEC(struct pdb_total) of_set; /* one profile's */
};

static enum pdb_status read_groups(struct reading *reading, const struct pdb_entry *entry,
                                   struct pdb_error *err)
{
    pdb_arena_reset(reading->scratch);
    return pdb_read_groups(reading->scratch, reading->txn, reading->walk.subset, entry,
                           reading->needed, &reading->head, &reading->groups, err);
}

static enum pdb_status read_picks(struct reading *reading, const struct pdb_picks *picks,
                                  const struct pdb_strs *labels, struct pdb_error *err)
{
    struct pdb_arena *work = reading->work = pdb_arena_child(reading->arena);
    struct pdb_strs needed =
        labels ? pdb_needed_labels(work, picks->subset, labels) : (struct pdb_strs){0};
    reading->scratch = pdb_arena_child(work);
    reading->needed = labels ? &needed : NULL;
    reading->walk =
        (struct pdb_pick_visit){picks->subset, pdb_order_picks(work, picks), picks->count, 0,
                                INT64_MAX,     reading->walk.visit,          reading};
    enum pdb_status status = pdb_visit_picks(work, reading->txn, &reading->walk, err);
    reading->needed = NULL;
    pdb_arena_free(work);
    return status;
}

static void count_label(const struct reading *reading, struct pdb_str name)
{
    struct pdb_value_counts *label = pdb_values_of(reading->arena, reading->values, name);
    uint32_t index = pdb_head_find(&reading->head, name);
    for (size_t group = 0; group < reading->head.group_count; group++)
        if (reading->groups[group])
            pdb_values_add(reading->arena, reading->values, label,
                           pdb_head_value(&reading->head, group, index), 1);
}

static enum pdb_status count_values(void *context, size_t index, bool picked,
                                    const struct pdb_entry *entry, struct pdb_error *err)
{
    struct reading *reading = context;
    struct pdb_values *values = reading->values;
    struct pdb_strs names = entry->series->sample_labels;
    (void)index;
    if (values->name.len)
        names = (struct pdb_strs){&values->name, pdb_strs_has(&names, values->name)};
    if (!picked || !names.count || values->full)
        return PDB_OK;
    PDB_TRY(read_groups(reading, entry, err));
    values->turn++;
    for (size_t i = 0; i < names.count; i++)
        count_label(reading, names.at[i]);
    return PDB_OK;
}

enum pdb_status pdb_lmdb_values(struct pdb_arena *arena, struct pdb_txn *txn,
                                const struct pdb_picks *picks, struct pdb_values *out,
                                struct pdb_error *err)
{
    struct reading reading = {arena, .txn = txn, .walk.visit = count_values, .values = out};
    return read_picks(&reading, picks, out->name.len ? &(struct pdb_strs){&out->name, 1} : NULL,
                      err);
}

/* The groups of one label set are added up first, so that the profile counts once for it. */
static void add_groups(struct reading *reading, const struct pdb_pick *pick,
                       const struct pdb_entry *entry, const uint32_t *sets)
{
    const struct pdb_head *head = &reading->head;
    const int64_t *totals = head->totals + pick->bucket->stream->type;
    bool by_sample = pdb_strs_meet(&entry->series->sample_labels, &reading->totals->sets.names);
    while (reading->of_set.count < reading->totals->sets.sets.count)
        PDB_PUSH(reading->work, reading->of_set, (struct pdb_total){0});
    for (size_t group = 0; group < head->group_count; group++) {
        if (sets[group] == PDB_NONE)
            continue;
        reading->of_set.at[sets[group]].total +=
            totals[group * head->type_count] * pick->multiplier;
        reading->of_set.at[sets[group]].profiles = 1;
    }
    for (size_t group = 0; group < head->group_count; group++) {
        if (sets[group] == PDB_NONE || !reading->of_set.at[sets[group]].profiles)
            continue;
        int64_t total = reading->of_set.at[sets[group]].total;
        reading->of_set.at[sets[group]] = (struct pdb_total){0};
        pdb_totals_add(
            reading->arena, reading->totals,
            (struct pdb_total){
                pick->bin, sets[group], total, 1, by_sample, {entry->id, entry->time, total}});
    }
}

static enum pdb_status add_totals(void *context, size_t index, bool picked,
                                  const struct pdb_entry *entry, struct pdb_error *err)
{
    struct reading *reading = context;
    const struct pdb_pick *pick = reading->walk.picks[index];
    if (!picked || pdb_totals_are_full(reading->totals))
        return PDB_OK;
    PDB_TRY(read_groups(reading, entry, err));
    add_groups(reading, pick, entry,
               pdb_label_sets_of(reading->arena, reading->scratch, &reading->totals->sets,
                                 &pick->labels, &reading->head, reading->groups));
    return PDB_OK;
}

enum pdb_status pdb_lmdb_totals(struct pdb_arena *arena, struct pdb_txn *txn,
                                const struct pdb_picks *picks, struct pdb_totals *out,
                                struct pdb_error *err)
{
    struct reading reading = {arena, .txn = txn, .walk.visit = add_totals, .totals = out};
    return read_picks(&reading, picks, &out->sets.names, err);
}
