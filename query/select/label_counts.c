#include "query/select/label_counts.h"

static void count_value(struct pdb_arena *arena, struct pdb_value_counts *label,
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

static void count_groups(struct pdb_arena *arena, struct pdb_value_counts *label,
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

enum pdb_status pdb_count_values(struct pdb_selection *selection, struct pdb_str label, size_t most,
                                 struct pdb_value_counts *out, struct pdb_error *err)
{
    struct pdb_arena *arena = selection->arena;
    bool by_type = pdb_label_reach(label) == PDB_REACH_TYPE;
    *out = (struct pdb_value_counts){.name = label};
    for (size_t i = 0; i < selection->profiles.count && out->values.count <= most; i++) {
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
    return PDB_OK;
}

void pdb_sort_values(struct pdb_value_counts *label)
{
    pdb_sort(label->values.at, label->values.count, sizeof *label->values.at, compare_texts, NULL);
}

static struct pdb_map *values_of(struct pdb_arena *arena, struct pdb_label_counts *counted,
                                 struct pdb_str name)
{
    uint32_t id = pdb_intern(arena, &counted->ids, name);
    if (id >= counted->labels.count)
        PDB_PUSH(arena, counted->labels, (struct pdb_label_count){name});
    return &counted->labels.at[id].values;
}

static void note_value(struct pdb_arena *arena, struct pdb_map *seen, struct pdb_str values)
{
    struct pdb_str value;
    while (values.len && pdb_str_next(&values, PDB_VALUE_SEPARATOR, &value))
        *pdb_map_slot(arena, seen, pdb_hash(value, 0)) = 0;
}

/* The head is not kept: with a span id on every sample, heads are most of the database. */
static enum pdb_status note_samples(const struct pdb_selection *selection, struct pdb_chosen chosen,
                                    struct pdb_label_counts *counted, struct pdb_error *err)
{
    const struct pdb_strs *names = &chosen.entry->series->sample_labels;
    struct pdb_selection brief = *selection;
    brief.arena = pdb_arena_child(selection->arena);
    PDB_TRY(pdb_chosen_groups(&brief, &chosen, NULL, err));
    for (size_t i = 0; i < names->count; i++) {
        struct pdb_map *seen = values_of(selection->arena, counted, names->at[i]);
        uint32_t index = pdb_head_find(chosen.head, names->at[i]);
        for (size_t group = 0; group < chosen.head->group_count; group++)
            if (chosen.groups[group])
                note_value(selection->arena, seen, pdb_head_value(chosen.head, group, index));
    }
    pdb_arena_free(brief.arena);
    return PDB_OK;
}

enum pdb_status pdb_count_labels(const struct pdb_selection *selection, bool names_only,
                                 const struct pdb_stop *stop, struct pdb_label_counts *out,
                                 struct pdb_error *err)
{
    struct pdb_arena *arena = selection->arena;
    size_t kept = 0;
    *out = (struct pdb_label_counts){0};
    for (size_t i = 0; i < selection->profiles.count; i++) {
        const struct pdb_chosen *chosen = &selection->profiles.at[i];
        const struct pdb_series *series = chosen->entry->series;
        PDB_TRY(pdb_stop_check(stop, err));
        for (size_t j = 0; j < series->labels.count; j++)
            note_value(arena, values_of(arena, out, series->labels.at[j].name),
                       series->labels.at[j].value);
        for (size_t j = 0; names_only && j < series->sample_labels.count; j++)
            values_of(arena, out, series->sample_labels.at[j]);
        if (!names_only && series->sample_labels.count)
            PDB_TRY(note_samples(selection, *chosen, out, err));
    }
    for (size_t i = 0; i < out->labels.count; i++)
        if (names_only || out->labels.at[i].values.count)
            out->labels.at[kept++] = out->labels.at[i];
    out->labels.count = kept;
    pdb_sort(out->labels.at, kept, sizeof *out->labels.at, compare_texts, NULL);
    return PDB_OK;
}
