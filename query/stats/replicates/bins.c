#include "query/stats/replicates/bins.h"

#include <stdlib.h>

#include "db/base/hash.h"
#include "query/stats/replicates/lore.h"

static int by_value(const void *a, const void *b)
{
    return pdb_str_compare_natural(*(const struct pdb_str *)a, *(const struct pdb_str *)b);
}

static uint32_t stratum_of(const struct pdb_strata *strata, struct pdb_str value)
{
    const struct pdb_str *values = strata->values.at;
    const struct pdb_str *found =
        bsearch(&value, values, strata->values.count, sizeof value, by_value);
    return found ? (uint32_t)(found - values) : 0;
}

struct pdb_strata pdb_strata_of(struct pdb_arena *arena, const struct pdb_dataset *dataset,
                                const struct pdb_replicates *replicates, struct pdb_str label)
{
    struct pdb_strata strata = {.label = label};
    struct pdb_intern values = {0};
    pdb_intern(arena, &values, PDB_STR(""));
    for (size_t i = 0; label.len && i < replicates->portions.count; i++)
        pdb_intern(arena, &values, pdb_labels_get(replicates->portions.at[i].labels, label));
    size_t on_profiles = values.keys.count;
    /* Which thread of a pool did the work is chance. A profile's own label is taken as given. */
    bool pooled = on_profiles == 1 && pdb_is_thread_label(label);
    struct pdb_str *of_set = PDB_RAW_ARRAY(arena, struct pdb_str, dataset->label_sets.count);
    for (size_t i = 0; i < dataset->label_sets.count; i++) {
        struct pdb_str value = pdb_labels_get(&dataset->label_sets.at[i], label);
        of_set[i] = pooled ? pdb_thread_pool(arena, value) : value;
        pdb_intern(arena, &values, of_set[i]);
    }
    strata.on_profiles = values.keys.count == on_profiles;
    strata.values = values.keys;
    pdb_strs_sort_unique(&strata.values);
    strata.of_slice = PDB_RAW_ARRAY(arena, uint32_t, dataset->slices.count);
    for (size_t i = 0; i < dataset->slices.count; i++)
        strata.of_slice[i] = stratum_of(&strata, of_set[dataset->slices.at[i].label_set]);
    return strata;
}

/* A slice or a portion, on its way to a bin. */
struct claim {
    struct pdb_bin bin;
    uint32_t index; /* slices first */
};

static int compare_bins(const struct pdb_bin *x, const struct pdb_bin *y)
{
    return x->side != y->side             ? PDB_ORDER(x->side, y->side)
           : x->replicate != y->replicate ? PDB_ORDER(x->replicate, y->replicate)
           : x->stratum != y->stratum     ? PDB_ORDER(x->stratum, y->stratum)
                                          : PDB_ORDER(x->outer, y->outer);
}

static int by_bin(const void *a, const void *b, void *context)
{
    (void)context;
    const struct claim *x = a, *y = b;
    int order = compare_bins(&x->bin, &y->bin);
    return order ? order : PDB_ORDER(x->index, y->index);
}

struct pdb_bins pdb_bins_of(struct pdb_arena *arena, const struct pdb_dataset *dataset,
                            const struct pdb_replicates *replicates,
                            const struct pdb_strata *strata, const struct pdb_strata *outer)
{
    uint32_t slices = (uint32_t)dataset->slices.count;
    size_t count = slices + replicates->portions.count;
    struct pdb_arena *scratch = pdb_arena_child(arena);
    struct claim *claims = PDB_RAW_ARRAY(scratch, struct claim, count);
    for (uint32_t i = 0; i < slices; i++)
        claims[i] = (struct claim){{dataset->slices.at[i].side, dataset->slices.at[i].replicate,
                                    strata->of_slice[i], outer ? outer->of_slice[i] : 0},
                                   i};
    for (uint32_t i = slices; i < count; i++) {
        const struct pdb_portion *portion = &replicates->portions.at[i - slices];
        uint32_t stratum = stratum_of(strata, pdb_labels_get(portion->labels, strata->label));
        claims[i] =
            (struct claim){{portion->side, portion->replicate, stratum, 0, portion->basis}, i};
    }
    pdb_sort(claims, count, sizeof *claims, by_bin, NULL);

    uint32_t *of_slice = PDB_RAW_ARRAY(arena, uint32_t, slices);
    struct pdb_bins bins = {replicates, .strata = strata->values.count,
                            .on_profiles = strata->on_profiles, .of_slice = of_slice};
    for (const struct claim *claim = claims; claim < claims + count; claim++) {
        if (claim == claims || compare_bins(&claim->bin, &claim[-1].bin) != 0)
            PDB_PUSH(arena, bins, claim->bin);
        else
            bins.at[bins.count - 1].basis += claim->bin.basis;
        if (claim->index < slices)
            of_slice[claim->index] = (uint32_t)bins.count - 1;
    }
    pdb_arena_free(scratch);
    return bins;
}

struct pdb_bins pdb_plain_bins(struct pdb_arena *arena, const struct pdb_replicates *replicates,
                               double **totals)
{
    struct pdb_bins bins = {replicates, .strata = 1, .on_profiles = true};
    for (uint32_t s = 0; s < PDB_SIDES; s++)
        for (uint32_t r = 0; r < replicates->sides[s].replicates; r++)
            PDB_PUSH(arena, bins, (struct pdb_bin){s, r});
    double *sums = PDB_ARRAY(arena, double, bins.count);
    for (size_t i = 0; i < replicates->portions.count; i++) {
        const struct pdb_portion *portion = &replicates->portions.at[i];
        size_t bin = pdb_bin_of_replicate(replicates, portion->side, portion->replicate);
        bins.at[bin].basis += portion->basis;
        sums[bin] += portion->total;
    }
    if (totals)
        *totals = sums;
    return bins;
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
