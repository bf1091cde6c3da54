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

void pdb_values_add(struct pdb_arena *arena, struct pdb_values *values,
                    struct pdb_value_counts *label, struct pdb_str list, size_t profiles)
{
    struct pdb_str value;
    label->sometimes_missing |= !list.len;
    while (list.len && pdb_str_next(&list, PDB_VALUE_SEPARATOR, &value)) {
        if (values->distinct_only)
            *pdb_map_slot(arena, &label->ids.by_hash, pdb_hash(value, 0)) = 0;
        else
            count_value(arena, label, value, profiles, values->turn);
    }
    label->distinct = values->distinct_only ? label->ids.by_hash.count : label->values.count;
    values->full |= values->most && label->distinct > values->most;
}
