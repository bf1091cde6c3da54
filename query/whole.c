#include "query/whole.h"

#include "grammar/print.h"
#include "query/select/advice.h"

/* Whether one says how many there were of what the other weighs. */
static bool are_twins(const struct pdb_type *a, const struct pdb_type *b)
{
    return pdb_str_equal(a->family, b->family) && a->gauge == b->gauge &&
           pdb_str_is(a->unit, "count") != pdb_str_is(b->unit, "count");
}

/* A type of the profile that the selector leaves out, or NULL. */
static const struct pdb_type *left_out(const struct pdb_stream *stream)
{
    const struct pdb_series *series = stream->series;
    for (size_t type = 0; type < series->types.count; type++) {
        size_t twins = 0, chosen_twins = 0;
        for (size_t other = 0; !stream->allowed[type] && other < series->types.count; other++) {
            bool twin = are_twins(&series->types.at[type], &series->types.at[other]);
            twins += twin;
            chosen_twins += twin && stream->allowed[other];
        }
        if (!stream->allowed[type] && (!twins || chosen_twins < twins))
            return &series->types.at[type];
    }
    return NULL;
}

/* Names one of the bucket's profiles that it matches only part of. */
static enum pdb_status refuse_partial(struct pdb_selection selection,
                                      const struct pdb_bucket *bucket, struct pdb_error *err)
{
    selection.subset.streams.at += bucket->stream - selection.subset.streams.at;
    selection.subset.streams.count = 1;
    selection.subset.from = bucket->first;
    selection.subset.to = bucket->last + 1;
    PDB_TRY(pdb_selection_split(&selection, (struct pdb_split){.skip_idle = true}, err));
    for (size_t i = selection.chosen.count; i-- > 0;)
        bucket = selection.chosen.at[i].bucket->partial ? selection.chosen.at[i].bucket : bucket;
    return pdb_fail(err, PDB_BAD_QUERY,
                    "only whole profiles can be picked, and the selector matches only part of "
                    "profile %s: use labels of profiles, not of samples",
                    pdb_id_text(selection.arena, bucket->largest.id).ptr);
}

static enum pdb_status require_whole(const struct pdb_selection *selection, struct pdb_error *err)
{
    for (size_t i = 0; i < selection->chosen.count; i++) {
        const struct pdb_bucket *bucket = selection->chosen.at[i].bucket;
        const struct pdb_type *type = left_out(bucket->stream);
        if (type)
            return pdb_fail(err, PDB_BAD_QUERY,
                            "only whole profiles can be picked, and profile %s holds %.*s too: "
                            "name no type, or a family as in {__name__=\"%.*s\"}",
                            pdb_id_text(selection->arena, bucket->largest.id).ptr,
                            PDB_FMT(type->name), PDB_FMT(type->family));
        if (bucket->partial)
            return refuse_partial(*selection, bucket, err);
    }
    return PDB_OK;
}

static enum pdb_status check_labels(const struct pdb_selection *selection, bool removing,
                                    struct pdb_strs *warnings, struct pdb_error *err)
{
    const struct pdb_selector *selector = selection->selector;
    for (size_t i = 0; i < selector->matchers.count; i++) {
        struct pdb_label_advice advice;
        PDB_TRY(pdb_advise_on_label(selection, 1, selector->matchers.at[i].label, &advice, err));
        if (removing && advice.mistyped && selection->profiles)
            return pdb_fail(err, PDB_BAD_QUERY,
                            "%.*s As written, %s spares no profile, so nothing was removed",
                            PDB_FMT(advice.warning),
                            pdb_matcher_text(selection->arena, &selector->matchers.at[i]).ptr);
        if (advice.warning.len)
            PDB_PUSH(selection->arena, *warnings, advice.warning);
    }
    return PDB_OK;
}

/* The subset keeps only what was checked, so that later arrivals of other kinds are not in it. */
static void describe(const struct pdb_selection *selection, struct pdb_whole *out)
{
    struct pdb_arena *arena = selection->arena;
    const struct pdb_subset *subset = &selection->subset;
    bool *met = PDB_ARRAY(arena, bool, subset->streams.count);
    out->subset = *subset;
    memset(&out->subset.streams, 0, sizeof out->subset.streams);
    for (size_t i = 0; i < selection->chosen.count; i++) {
        const struct pdb_bucket *bucket = selection->chosen.at[i].bucket;
        struct pdb_str service =
            pdb_labels_get(&bucket->stream->series->labels, PDB_STR("service"));
        out->bytes += bucket->bytes;
        if (met[bucket->stream - subset->streams.at])
            continue;
        met[bucket->stream - subset->streams.at] = true;
        PDB_PUSH(arena, out->subset.streams, *bucket->stream);
        if (service.len)
            PDB_PUSH(arena, out->services, service);
    }
    pdb_strs_sort_unique(&out->services);
    out->profiles = selection->profiles;
    if (!out->profiles)
        return;
    out->subset.from = out->oldest = selection->chosen.at[0].bucket->first;
    out->newest = pdb_selection_last(selection);
    out->subset.to = out->newest + 1;
}

enum pdb_status pdb_select_whole(struct pdb_arena *arena, struct pdb_store *store,
                                 const struct pdb_selector *selector, bool removing,
                                 struct pdb_whole *out, struct pdb_error *err)
{
    struct pdb_arena *reading = pdb_arena_child(arena);
    struct pdb_snapshot *snapshot;
    struct pdb_selection selection;
    *out = (struct pdb_whole){.oldest = PDB_NO_TIME, .newest = PDB_NO_TIME};
    PDB_TRY(pdb_snapshot(reading, store, &snapshot, err));
    PDB_TRY(pdb_select(arena, snapshot, selector, &selection, err));
    PDB_TRY(check_labels(&selection, removing, &out->warnings, err));
    PDB_TRY(require_whole(&selection, err));
    describe(&selection, out);
    pdb_arena_free(reading);
    return PDB_OK;
}
