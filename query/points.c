#include "query/points.h"

#include "query/select/select.h"

static struct pdb_strs splitting_labels(const struct pdb_selection *selection,
                                        const struct pdb_point_request *request)
{
    struct pdb_intern met = {0};
    struct pdb_strs names = {0};
    for (size_t i = 0; i < selection->subset.streams.count; i++) {
        const struct pdb_series *series = selection->subset.streams.at[i].series;
        for (size_t k = 0; k < series->labels.count; k++)
            pdb_intern(selection->arena, &met, series->labels.at[k].name);
        for (size_t k = 0; k < series->sample_labels.count; k++)
            pdb_intern(selection->arena, &met, series->sample_labels.at[k]);
    }
    for (size_t i = 0; i < met.keys.count; i++)
        if (request->splits(request->context, met.keys.at[i]))
            PDB_PUSH(selection->arena, names, met.keys.at[i]);
    return names;
}

/* Equal for streams with the same types, of which the same are wanted. */
static uint64_t types_of(struct pdb_arena *arena, const struct pdb_stream *stream)
{
    struct pdb_series bare = {.types = stream->series->types};
    return pdb_hash((struct pdb_str){(const char *)stream->allowed, bare.types.count},
                    pdb_series_chain(arena, &bare) + stream->type);
}

/* A bin is an interval and a list of types. */
struct bins {
    struct pdb_map ids;
    PDB_VEC(const struct pdb_stream *) streams;
    PDB_VEC(int64_t) magnitudes;
};

static enum pdb_status pick_all(const struct pdb_selection *selection, bool every_type,
                                struct bins *bins, struct pdb_picks *out, struct pdb_error *err)
{
    struct pdb_arena *arena = selection->arena;
    const struct pdb_subset *subset = out->subset = &selection->subset;
    uint64_t *types = PDB_RAW_ARRAY(arena, uint64_t, subset->streams.count);
    for (size_t i = 0; i < subset->streams.count; i++)
        types[i] = types_of(arena, &subset->streams.at[i]);
    for (size_t i = 0; i < selection->chosen.count; i++) {
        const struct pdb_bucket *bucket = selection->chosen.at[i].bucket;
        uint64_t key =
            types[bucket->stream - subset->streams.at] + pdb_mix((uint64_t)bucket->start);
        uint32_t *bin = pdb_map_slot(arena, &bins->ids, key);
        if (*bin == PDB_NONE) {
            *bin = (uint32_t)bins->streams.count;
            PDB_PUSH(arena, bins->streams, bucket->stream);
            PDB_PUSH(arena, bins->magnitudes, 0);
        }
        int64_t *sum = &bins->magnitudes.at[*bin];
        if (!every_type &&
            (bucket->overflows || __builtin_add_overflow(*sum, bucket->magnitude, sum)))
            return pdb_fail(err, PDB_LIMIT,
                            "the values of one step add up to more than 64 bits can hold");
        PDB_PUSH(arena, *out,
                 (struct pdb_pick){bucket, *bin, !every_type, bucket->stream->series->labels});
    }
    return PDB_OK;
}

enum pdb_status pdb_find_points(struct pdb_arena *arena, struct pdb_store *store,
                                const struct pdb_point_request *request, struct pdb_points *out,
                                struct pdb_error *err)
{
    struct pdb_arena *reading = pdb_arena_child(arena);
    struct pdb_snapshot *snapshot;
    struct pdb_selection selection;
    struct pdb_picks picks = {0};
    struct bins bins = {0};
    PDB_TRY(pdb_snapshot(reading, store, &snapshot, err));
    PDB_TRY(pdb_selection_start(arena, snapshot, request->selector, &selection, err));
    PDB_TRY(pdb_selection_split(&selection, request->split, err));
    PDB_TRY(pick_all(&selection, request->every_type, &bins, &picks, err));
    struct pdb_totals totals = {{splitting_labels(&selection, request)}, request->most_sets};
    PDB_TRY(pdb_selection_totals(&selection, &picks, &totals, err));
    pdb_arena_free(reading);
    *out = (struct pdb_points){.sets = totals.sets.sets.count};
    for (size_t i = 0; i < totals.rows.count; i++) {
        const struct pdb_total *row = &totals.rows.at[i];
        const struct pdb_stream *stream = bins.streams.at[row->bin];
        for (size_t type = 0; type < stream->series->types.count; type++)
            if (request->every_type ? stream->allowed[type] : type == stream->type)
                PDB_PUSH(arena, *out,
                         (struct pdb_point){&stream->series->types.at[type],
                                            &totals.sets.sets.at[row->label_set], *row});
    }
    return PDB_OK;
}

/* Widens `span` by one stream's profiles that start in [from, to). */
static enum pdb_status widen(const struct pdb_selection *selection, size_t stream, int64_t from,
                             int64_t to, struct pdb_time_span *span, struct pdb_error *err)
{
    struct pdb_arena *scratch = pdb_arena_child(selection->arena);
    struct pdb_subset subset = selection->subset;
    struct pdb_split whole = {PDB_LAST_TIME, .skip_idle = true};
    struct pdb_buckets buckets;
    subset.streams.at += stream;
    subset.streams.count = 1;
    subset.from = PDB_MAX(subset.from, from);
    subset.to = PDB_MIN(subset.to, to);
    PDB_TRY(selection->snapshot->ops->buckets(scratch, selection->snapshot, &subset, whole,
                                              &buckets, err));
    for (size_t i = 0; i < buckets.count; i++) {
        span->oldest = PDB_MIN(span->oldest, buckets.at[i].first);
        span->newest = PDB_MAX(span->newest, buckets.at[i].last);
    }
    pdb_arena_free(scratch);
    return PDB_OK;
}

/* Only the times beyond the span so far are asked for. Series tend to come in order of age, so
 * looking for the oldest from the front and the newest from the back leaves few profiles to read.
 */
enum pdb_status pdb_find_time_span(struct pdb_arena *arena, struct pdb_store *store,
                                   const struct pdb_selector *selector, struct pdb_time_span *out,
                                   struct pdb_error *err)
{
    struct pdb_arena *work = pdb_arena_child(arena);
    struct pdb_snapshot *snapshot;
    struct pdb_selection selection;
    PDB_TRY(pdb_snapshot(work, store, &snapshot, err));
    PDB_TRY(pdb_selection_start(work, snapshot, selector, &selection, err));
    *out = (struct pdb_time_span){INT64_MAX, -1};
    for (size_t i = 0, count = selection.subset.streams.count; i < count; i++) {
        PDB_TRY(widen(&selection, i, 0, out->oldest, out, err));
        PDB_TRY(widen(&selection, count - 1 - i, out->newest + 1, INT64_MAX, out, err));
    }
    pdb_arena_free(work);
    return PDB_OK;
}
