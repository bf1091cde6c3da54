#include "db/store/parts/head_labels.h"

struct pdb_label_tally {
    struct pdb_intern values;
    bool many;
};

static void count_values(struct pdb_arena *arena, const struct pdb_head_label *label,
                         struct pdb_label_tally *counted)
{
    counted->many |= label->count == 1; /* it has been left out already */
    for (size_t i = 1; i < label->count && !counted->many; i++)
        counted->many = pdb_intern(arena, &counted->values, label->values[i]) >= PDB_FEW_VALUES;
}

void pdb_census_add(struct pdb_arena *arena, struct pdb_label_census *census,
                    const struct pdb_head *head)
{
    for (size_t label = 0; label < head->label_count; label++) {
        struct pdb_str name = head->labels[label].name;
        uint32_t id = pdb_intern(arena, &census->names, name);
        if (id >= census->tallies.count)
            PDB_PUSH(arena, census->tallies,
                     (struct pdb_label_tally){.many = pdb_is_instance_label(name)});
        count_values(arena, &head->labels[label], &census->tallies.at[id]);
    }
}

void pdb_census_sort(struct pdb_arena *arena, const struct pdb_label_census *census,
                     struct pdb_strs *few, struct pdb_strs *many)
{
    for (size_t id = 0; id < census->tallies.count; id++) {
        struct pdb_strs *list = census->tallies.at[id].many ? many : few;
        PDB_PUSH(arena, *list, census->names.keys.at[id]);
    }
    pdb_strs_sort_unique(few);
}

uint32_t *pdb_label_sets_of(struct pdb_arena *arena, struct pdb_arena *scratch,
                            struct pdb_set_table *table, const struct pdb_labels *labels,
                            const struct pdb_head *head, const bool *wanted)
{
    size_t count = table->names.count;
    uint32_t *ids = PDB_RAW_ARRAY(scratch, uint32_t, head->group_count + count);
    uint32_t *in_head = ids + head->group_count;
    for (size_t i = 0; i < count; i++)
        in_head[i] = pdb_head_find(head, table->names.at[i]);
    table->key.arena = arena;
    for (size_t group = 0; group < head->group_count; group++) {
        ids[group] = PDB_NONE;
        if (wanted && !wanted[group])
            continue;
        table->key.len = 0;
        for (size_t i = 0; i < count; i++)
            pdb_put_str(&table->key, in_head[i] == PDB_NONE
                                         ? pdb_labels_get(labels, table->names.at[i])
                                         : pdb_head_value(head, group, in_head[i]));
        ids[group] = pdb_label_set_of_key(arena, table);
    }
    return ids;
}

static enum pdb_status test_groups(struct pdb_arena *arena, const struct pdb_sample_test *test,
                                   const struct pdb_head *head, bool *groups, struct pdb_error *err)
{
    uint32_t label = pdb_head_find(head, test->label);
    size_t count = label == PDB_NONE ? 1 : head->labels[label].count;
    bool *passed = PDB_RAW_ARRAY(arena, bool, count);
    for (size_t i = 0; i < count; i++)
        PDB_TRY(test->passes(test->context, i ? head->labels[label].values[i] : PDB_STR(""),
                             &passed[i], err));
    for (size_t group = 0; group < head->group_count; group++)
        groups[group] &=
            passed[label == PDB_NONE ? 0 : head->values[group * head->label_count + label]];
    return PDB_OK;
}

enum pdb_status pdb_matching_groups(struct pdb_arena *arena, const struct pdb_subset *subset,
                                    const struct pdb_series *series, const struct pdb_head *head,
                                    const bool **out, struct pdb_error *err)
{
    bool *groups = PDB_RAW_ARRAY(arena, bool, head->group_count);
    memset(groups, true, head->group_count);
    for (size_t i = 0; i < subset->sample_tests.count; i++) {
        const struct pdb_sample_test *test = &subset->sample_tests.at[i];
        if (!pdb_labels_get(&series->labels, test->label).len)
            PDB_TRY(test_groups(arena, test, head, groups, err));
    }
    *out = groups;
    return PDB_OK;
}

struct pdb_strs pdb_needed_labels(struct pdb_arena *arena, const struct pdb_subset *subset,
                                  const struct pdb_strs *labels)
{
    struct pdb_strs needed = {0};
    for (size_t i = 0; i < labels->count; i++)
        PDB_PUSH(arena, needed, labels->at[i]);
    for (size_t i = 0; i < subset->sample_tests.count; i++)
        PDB_PUSH(arena, needed, subset->sample_tests.at[i].label);
    return needed;
}
