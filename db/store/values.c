#include "db/store/values.h"

struct pdb_value_counts *pdb_values_of(struct pdb_arena *arena, struct pdb_values *values,
                                       struct pdb_str name)
{
    uint32_t id = pdb_intern(arena, &values->ids, name);
    if (id == values->labels.count)
        PDB_PUSH(arena, values->labels, (struct pdb_value_counts){values->ids.keys.at[id]});
    return &values->labels.at[id];
}

static void count_value(struct pdb_arena *arena, struct pdb_value_counts *label,
                        struct pdb_str value, size_t profiles, uint64_t turn)
{
    uint32_t id = pdb_intern(arena, &label->ids, value);
    if (id == label->values.count)
        PDB_PUSH(arena, label->values, (struct pdb_value_count){label->ids.keys.at[id]});
    struct pdb_value_count *count = &label->values.at[id];
    count->profiles += count->turn != turn ? profiles : 0;
    count->turn = turn;
}

static int compare_values(const void *a, const void *b, void *unused)
{
    (void)unused;
    return pdb_str_compare_natural(((const struct pdb_value_count *)a)->value,
                                   ((const struct pdb_value_count *)b)->value);
}

void pdb_values_sort(struct pdb_value_counts *label)
{
    pdb_sort(label->values.at, label->values.count, sizeof *label->values.at, compare_values, NULL);
}

static void keep_first(struct pdb_arena *arena, struct pdb_value_counts *label, size_t count)
{
    pdb_values_sort(label);
    label->values.count = count;
    label->last_kept = label->values.at[count - 1].value;
    label->ids = (struct pdb_intern){0};
    for (size_t i = 0; i < count; i++)
        pdb_intern(arena, &label->ids, label->values.at[i].value);
}

size_t pdb_values_distinct(struct pdb_value_counts *label)
{
    return PDB_MAX(pdb_distinct_count(&label->hashes), label->values.count);
}

void pdb_values_add(struct pdb_arena *arena, struct pdb_values *values,
                    struct pdb_value_counts *label, struct pdb_str list, size_t profiles)
{
    struct pdb_str value;
    label->sometimes_missing |= !list.len;
    while (list.len && pdb_str_next(&list, PDB_VALUE_SEPARATOR, &value)) {
        if (values->distinct_only || values->first)
            pdb_distinct_add(arena, &label->hashes, pdb_hash(value, 0));
        if (values->distinct_only ||
            (label->last_kept.len && pdb_str_compare_natural(value, label->last_kept) > 0))
            continue;
        count_value(arena, label, value, profiles, values->turn);
        if (values->first && label->values.count > 4 * values->first)
            keep_first(arena, label, values->first);
    }
    values->full |= values->most && pdb_values_distinct(label) > values->most;
}
