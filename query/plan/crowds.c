#include "query/plan/crowds.h"

enum { FEWEST_STREAMS = 64, MOST_ASKED = 16 };

static bool needs_instances(const struct pdb_statement *statement)
{
    enum pdb_view_kind view = statement->view.kind;
    return view == PDB_VIEW_SUM || view == PDB_VIEW_SERIES ||
           pdb_is_instance_label(statement->settings.within) ||
           pdb_is_instance_label(statement->settings.scale_label);
}

/* By a hash of those labels of its series for which `counts` is true: a stream. */
static struct pdb_map index_streams(struct pdb_arena *arena, const struct pdb_subset *subset,
                                    bool (*counts)(struct pdb_str name))
{
    struct pdb_map streams = {0};
    for (uint32_t i = 0; i < subset->streams.count; i++)
        *pdb_map_slot(arena, &streams,
                      pdb_hash_labels(&subset->streams.at[i].series->labels, counts)) = i;
    return streams;
}

/* Profiles that are on both sides are found by their series. */
static bool may_overlap(const struct pdb_query *query)
{
    const struct pdb_subset *baseline = &query->selections[PDB_BASELINE].subset,
                            *new = &query->selections[PDB_NEW].subset;
    if (baseline->to <= new->from || new->to <= baseline->from)
        return false;
    struct pdb_map known = index_streams(query->work, baseline, NULL);
    for (size_t i = 0; i < new->streams.count; i++)
        if (pdb_map_get(&known, pdb_hash_labels(&new->streams.at[i].series->labels, NULL)) !=
            PDB_NONE)
            return true;
    return false;
}

static struct pdb_series without_instance(struct pdb_arena *arena, struct pdb_series series)
{
    struct pdb_labels all = series.labels;
    series.labels = (struct pdb_labels){0};
    for (size_t i = 0; i < all.count; i++)
        if (!pdb_is_instance_label(all.at[i].name))
            PDB_PUSH(arena, series.labels, all.at[i]);
    return series;
}

static void form_side(struct pdb_arena *arena, struct pdb_subset *subset)
{
    struct pdb_map firsts = {0};
    for (uint32_t i = 0; i < subset->streams.count; i++) {
        struct pdb_stream *stream = &subset->streams.at[i];
        struct pdb_series series = without_instance(arena, *stream->series);
        uint32_t *first =
            pdb_map_slot(arena, &firsts, pdb_hash(pdb_series_encode(arena, &series), stream->type));
        if (*first != PDB_NONE) {
            stream->crowd = subset->streams.at[*first].crowd;
            continue;
        }
        *first = i;
        struct pdb_stream crowd = {pdb_copy(arena, &series, 1, sizeof series), stream->type,
                                   stream->allowed};
        stream->crowd = pdb_copy(arena, &crowd, 1, sizeof crowd);
    }
}

bool pdb_form_crowds(struct pdb_query *query)
{
    for (size_t side = 0; side < PDB_SIDES; side++)
        if (!query->snapshots[side]->remote ||
            query->selections[side].subset.streams.count < FEWEST_STREAMS)
            return false;
    if (needs_instances(query->statement) || may_overlap(query))
        return false;
    for (size_t side = 0; side < PDB_SIDES; side++)
        form_side(query->work, &query->selections[side].subset);
    return true;
}

void pdb_disband_crowds(struct pdb_query *query)
{
    for (size_t side = 0; side < PDB_SIDES; side++)
        for (size_t i = 0; i < query->selections[side].subset.streams.count; i++)
            query->selections[side].subset.streams.at[i].crowd = NULL;
}

static void ask_about(struct pdb_arena *arena, struct pdb_subset *asked, struct pdb_stream stream)
{
    stream.crowd = NULL;
    PDB_PUSH(arena, asked->streams, stream);
}

/* Pairs of streams with the same instance labels. One with a `run` may be of a pair of runs. */
static void choose_pairs(const struct pdb_query *query, struct pdb_subset *asked)
{
    const struct pdb_subset *baseline = &query->selections[PDB_BASELINE].subset,
                            *new = &query->selections[PDB_NEW].subset;
    struct pdb_map known = index_streams(query->work, baseline, pdb_is_instance_label);
    for (size_t i = 0; i < new->streams.count && asked->streams.count < MOST_ASKED; i++) {
        const struct pdb_labels *labels = &new->streams.at[i].series->labels;
        uint32_t *twin =
            pdb_map_slot(query->work, &known, pdb_hash_labels(labels, pdb_is_instance_label));
        if (*twin < baseline->streams.count && !pdb_labels_get(labels, PDB_STR("run")).len) {
            ask_about(query->work, &asked[PDB_BASELINE], baseline->streams.at[*twin]);
            ask_about(query->work, &asked[PDB_NEW], new->streams.at[i]);
        }
        *twin = PDB_NONE - 1; /* a subset has each stream once */
    }
}

enum pdb_status pdb_sides_share_instance(const struct pdb_query *query, bool *out,
                                         struct pdb_error *err)
{
    struct pdb_subset asked[PDB_SIDES];
    bool met[PDB_SIDES][MOST_ASKED] = {0};
    for (size_t side = 0; side < PDB_SIDES; side++) {
        asked[side] = query->selections[side].subset;
        memset(&asked[side].streams, 0, sizeof asked[side].streams);
    }
    choose_pairs(query, asked);
    for (size_t side = 0; side < PDB_SIDES; side++) {
        struct pdb_snapshot *snapshot = query->snapshots[side];
        struct pdb_buckets found;
        PDB_TRY(snapshot->ops->buckets(query->work, snapshot, &asked[side],
                                       (struct pdb_split){PDB_LAST_TIME, .skip_idle = true}, &found,
                                       err));
        for (size_t i = 0; i < found.count; i++)
            met[side][found.at[i].stream - asked[side].streams.at] |= !found.at[i].base;
    }
    *out = false;
    for (size_t i = 0; i < MOST_ASKED; i++)
        *out |= met[PDB_BASELINE][i] && met[PDB_NEW][i];
    return PDB_OK;
}
