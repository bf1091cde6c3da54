#include "query/stats/layout.h"

#include "db/base/hash.h"
#include "query/stats/threads.h"

struct pdb_layout pdb_layout_plain(struct pdb_arena *arena,
                                   const struct pdb_replication *replication,
                                   const double *exposure, double weight)
{
    struct pdb_layout layout = {.replication = replication, .groups = 1};
    PDB_RESERVE(arena, layout.bins, replication->count);
    for (uint32_t i = 0; i < replication->count; i++) {
        bool new = i >= replication->sides[PDB_BASELINE].replicates;
        layout.bins.at[layout.bins.count++] = (struct pdb_bin){
            .side = new, .replicate = i, .weight = new ? weight : 1, .exposure = exposure[i]};
    }
    return layout;
}

static uint32_t stratum_of(const struct pdb_strata *strata, struct pdb_str value)
{
    size_t low = 0, high = strata->values.count - 1;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (pdb_str_compare_natural(strata->values.at[middle], value) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return (uint32_t)low;
}

uint32_t pdb_stratum_of_member(const struct pdb_strata *strata, const struct pdb_member *member)
{
    return stratum_of(strata, pdb_labels_get(member->labels, strata->label));
}

struct pdb_strata pdb_strata_of(struct pdb_arena *arena, const struct pdb_dataset *dataset,
                                const struct pdb_side *sides, struct pdb_str label)
{
    struct pdb_strata strata = {.label = label};
    struct pdb_intern values = {0};
    pdb_intern(arena, &values, PDB_STR(""));
    for (size_t s = 0; s < PDB_SIDES; s++)
        for (size_t i = 0; label.len && i < sides[s].count; i++)
            if (i == 0 || sides[s].members[i].labels != sides[s].members[i - 1].labels)
                pdb_intern(arena, &values, pdb_labels_get(sides[s].members[i].labels, label));
    size_t on_profiles = values.keys.count;
    /* Which thread of a pool did the work is chance. A profile's own label is taken as given. */
    bool pooled = on_profiles == 1 && pdb_is_thread_label(label);
    struct pdb_str *set_values = PDB_RAW_ARRAY(arena, struct pdb_str, dataset->label_sets.count);
    for (size_t i = 0; i < dataset->label_sets.count; i++) {
        struct pdb_str value = pdb_labels_get(&dataset->label_sets.at[i], label);
        set_values[i] = pooled ? pdb_thread_pool(arena, value) : value;
        pdb_intern(arena, &values, set_values[i]);
    }
    strata.on_profiles = values.keys.count == on_profiles;
    strata.values = values.keys;
    pdb_strs_sort_unique(&strata.values);

    uint32_t *of_set = PDB_RAW_ARRAY(arena, uint32_t, dataset->label_sets.count);
    for (size_t i = 0; i < dataset->label_sets.count; i++)
        of_set[i] = stratum_of(&strata, set_values[i]);
    strata.of_slice = PDB_RAW_ARRAY(arena, uint32_t, dataset->slices.count);
    for (size_t i = 0; i < dataset->slices.count; i++)
        strata.of_slice[i] = of_set[dataset->slices.at[i].label_set];
    return strata;
}

struct pdb_gathered pdb_gather(struct pdb_arena *arena, const uint32_t *keys, size_t count,
                               size_t key_count)
{
    uint32_t *start = PDB_ARRAY(arena, uint32_t, key_count + 2);
    for (size_t i = 0; i < count; i++)
        if (keys[i] != PDB_NONE)
            start[keys[i] + 2]++;
    for (size_t key = 0; key < key_count; key++)
        start[key + 2] += start[key + 1];
    uint32_t *at = PDB_RAW_ARRAY(arena, uint32_t, start[key_count + 1]);
    for (size_t i = 0; i < count; i++)
        if (keys[i] != PDB_NONE)
            at[start[keys[i] + 1]++] = (uint32_t)i;
    return (struct pdb_gathered){at, start};
}
