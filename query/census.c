#include "query/census.h"

static void count_value(struct pdb_arena *arena, struct pdb_label_census *label,
                        struct pdb_str values, const struct pdb_chosen *chosen)
{
    struct pdb_str value;
    label->sometimes_missing |= !values.len;
    while (values.len && pdb_str_next(&values, PDB_VALUE_SEPARATOR, &value)) {
        uint32_t id = pdb_intern(arena, &label->ids, value);
        if (id >= label->values.count)
            PDB_PUSH(arena, label->values, (struct pdb_value_count){label->ids.keys.at[id]});
        label->values.at[id].profiles += label->values.at[id].last != chosen;
        label->values.at[id].last = chosen;
    }
}

static void count_groups(struct pdb_arena *arena, struct pdb_label_census *label,
                         const struct pdb_chosen *chosen)
{
    uint32_t index = pdb_head_find(chosen->head, label->name);
    for (size_t group = 0; group < chosen->head->group_count; group++)
        if (chosen->groups[group])
            count_value(arena, label, pdb_head_value(chosen->head, group, index), chosen);
}

/* Both kinds of item start with their text. */
static int compare_texts(const void *a, const void *b, void *unused)
{
    (void)unused;
    return pdb_str_compare_natural(*(const struct pdb_str *)a, *(const struct pdb_str *)b);
}

enum pdb_status pdb_count_values(struct pdb_selection *selection, struct pdb_str label,
                                 struct pdb_label_census *out, struct pdb_error *err)
{
    struct pdb_arena *arena = selection->arena;
    bool by_type = pdb_label_reach(label) == PDB_REACH_TYPE;
    *out = (struct pdb_label_census){.name = label};
    for (size_t i = 0; i < selection->profiles.count; i++) {
        struct pdb_chosen *chosen = &selection->profiles.at[i];
        const struct pdb_series *series = chosen->entry->series;
        if (pdb_strs_has(&series->sample_labels, label)) {
            PDB_TRY(pdb_chosen_groups(selection, chosen, &(struct pdb_strs){&label, 1}, err));
            count_groups(arena, out, chosen);
            continue;
        }
        for (size_t type = 0; type < series->types.count; type++) {
            if (by_type ? !chosen->types[type] : type != chosen->type)
                continue;
            struct pdb_labels labels =
                pdb_entry_labels(arena, chosen->entry, type, &(struct pdb_strs){&label, 1});
            count_value(arena, out, pdb_labels_get(&labels, label), chosen);
        }
    }
    pdb_sort(out->values.at, out->values.count, sizeof *out->values.at, compare_texts, NULL);
    return PDB_OK;
}

static struct pdb_label_census *label_named(struct pdb_arena *arena, struct pdb_census *census,
                                            struct pdb_str name)
{
    uint32_t id = pdb_intern(arena, &census->ids, name);
    if (id >= census->labels.count)
        PDB_PUSH(arena, census->labels, (struct pdb_label_census){name});
    return &census->labels.at[id];
}

enum pdb_status pdb_count_labels(struct pdb_selection *selection, struct pdb_census *out,
                                 struct pdb_error *err)
{
    struct pdb_arena *arena = selection->arena;
    size_t kept = 0;
    *out = (struct pdb_census){0};
    for (size_t i = 0; i < selection->profiles.count; i++) {
        struct pdb_chosen *chosen = &selection->profiles.at[i];
        const struct pdb_series *series = chosen->entry->series;
        for (size_t j = 0; j < series->labels.count; j++)
            count_value(arena, label_named(arena, out, series->labels.at[j].name),
                        series->labels.at[j].value, chosen);
        if (series->sample_labels.count)
            PDB_TRY(pdb_chosen_groups(selection, chosen, NULL, err));
        for (size_t j = 0; j < series->sample_labels.count; j++)
            count_groups(arena, label_named(arena, out, series->sample_labels.at[j]), chosen);
    }
    for (size_t i = 0; i < out->labels.count; i++) {
        struct pdb_label_census *label = &out->labels.at[i];
        pdb_sort(label->values.at, label->values.count, sizeof *label->values.at, compare_texts,
                 NULL);
        if (label->values.count)
            out->labels.at[kept++] = *label;
    }
    out->labels.count = kept;
    pdb_sort(out->labels.at, kept, sizeof *out->labels.at, compare_texts, NULL);
    return PDB_OK;
}
