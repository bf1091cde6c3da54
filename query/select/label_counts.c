#include "query/select/label_counts.h"

#include "query/select/sample.h"

static int compare_names(const void *a, const void *b, void *unused)
{
    (void)unused;
    return pdb_str_compare_natural(((const struct pdb_value_counts *)a)->name,
                                   ((const struct pdb_value_counts *)b)->name);
}

static void count_on_profiles(struct pdb_arena *arena, const struct pdb_bucket *bucket,
                              struct pdb_values *values)
{
    const struct pdb_stream *stream = bucket->stream;
    bool by_type = pdb_label_reach(values->name) == PDB_REACH_TYPE;
    values->turn++;
    for (size_t type = 0; type < stream->series->types.count; type++) {
        if (by_type ? !stream->allowed[type] : type != stream->type)
            continue;
        struct pdb_labels labels =
            pdb_bucket_labels(arena, bucket, type, &(struct pdb_strs){&values->name, 1});
        pdb_values_add(arena, values, values->labels.at, pdb_labels_get(&labels, values->name),
                       bucket->profiles);
    }
}

enum pdb_status pdb_count_values(const struct pdb_selection *selection, struct pdb_values wanted,
                                 struct pdb_value_counts *out, struct pdb_error *err)
{
    struct pdb_arena *arena = selection->arena;
    struct pdb_values values = wanted;
    struct pdb_str label = wanted.name;
    size_t most = wanted.most;
    struct pdb_picks by_sample = {&selection->subset};
    struct pdb_selection own = *selection;
    if (own.width && pdb_tell_profiles_apart(&(struct pdb_strs){&label, 1}))
        PDB_TRY(pdb_selection_sample(
            &own, most && pdb_str_is(label, "id") ? most + 1 : own.profiles, err));
    pdb_values_of(arena, &values, label);
    for (size_t i = 0; i < own.chosen.count && !values.full; i++) {
        const struct pdb_bucket *bucket = own.chosen.at[i].bucket;
        if (pdb_strs_has(&bucket->stream->series->sample_labels, label))
            PDB_PUSH(arena, by_sample, (struct pdb_pick){bucket});
        else
            count_on_profiles(arena, bucket, &values);
    }
    if (by_sample.count)
        PDB_TRY(own.snapshot->ops->values(arena, own.snapshot, &by_sample, &values, err));
    *out = values.labels.at[0];
    return PDB_OK;
}

enum pdb_status pdb_count_labels(const struct pdb_selection *selection, bool names_only,
                                 struct pdb_values *out, struct pdb_error *err)
{
    struct pdb_arena *arena = selection->arena;
    struct pdb_picks by_sample = {&selection->subset};
    size_t kept = 0;
    *out = (struct pdb_values){.distinct_only = true};
    for (size_t i = 0; i < selection->chosen.count; i++) {
        const struct pdb_bucket *bucket = selection->chosen.at[i].bucket;
        const struct pdb_series *series = bucket->stream->series;
        for (size_t j = 0; j < series->labels.count; j++)
            pdb_values_add(arena, out, pdb_values_of(arena, out, series->labels.at[j].name),
                           series->labels.at[j].value, bucket->profiles);
        for (size_t j = 0; j < series->sample_labels.count; j++)
            pdb_values_of(arena, out, series->sample_labels.at[j]);
        if (!names_only && series->sample_labels.count)
            PDB_PUSH(arena, by_sample, (struct pdb_pick){bucket});
    }
    if (by_sample.count)
        PDB_TRY(selection->snapshot->ops->values(arena, selection->snapshot, &by_sample, out, err));
    for (size_t i = 0; i < out->labels.count; i++)
        if (names_only || pdb_values_distinct(&out->labels.at[i]))
            out->labels.at[kept++] = out->labels.at[i];
    out->labels.count = kept;
    pdb_sort(out->labels.at, kept, sizeof *out->labels.at, compare_names, NULL);
    return PDB_OK;
}
