#include "query/recount.h"

#include "db/open.h"
#include "db/symbols/wanted.h"
#include "query/select/select.h"

struct copy {
    const struct pdb_selection *selection;
    enum pdb_counting counting;
    struct pdb_store *store;
    struct pdb_map chains; /* those taken so far */
    struct pdb_wanted unnamed;
};

static bool counts_otherwise(const struct pdb_selection *selection, enum pdb_counting counting)
{
    for (size_t i = 0; i < selection->chosen.count; i++) {
        const struct pdb_bucket *bucket = selection->chosen.at[i].bucket;
        size_t continued = counting == PDB_ONE_PROCESS ? bucket->profiles : 0;
        if (bucket->stream->series->of_snapshots && !pdb_stream_type(bucket->stream)->gauge &&
            (bucket->ambiguous || bucket->continued != continued))
            return true;
    }
    return false;
}

static enum pdb_status store_again(void *context, struct pdb_stored stored, struct pdb_error *err)
{
    struct copy *copy = context;
    struct pdb_origin origin = {.time = PDB_NO_TIME};
    struct pdb_prepared prepared, *batch = &prepared;
    stored.profile.counting = copy->counting;
    PDB_TRY(pdb_prepare(stored.arena, &stored.profile, &origin, &prepared, err));
    prepared.id = stored.id;
    PDB_TRY(pdb_store_write(copy->store, &batch, 1, err));
    pdb_want_all(copy->selection->arena, &copy->unnamed, &stored.profile);
    pdb_arena_free(stored.arena);
    return PDB_OK;
}

static enum pdb_status take(struct copy *copy, const struct pdb_subset *subset,
                            struct pdb_error *err)
{
    struct pdb_snapshot *snapshot = copy->selection->snapshot;
    struct pdb_reading reading = {subset, .take = store_again, .context = copy};
    PDB_TRY(snapshot->ops->read(copy->selection->arena, snapshot, &reading, err));
    if (reading.damage.count)
        return pdb_fail(err, PDB_CORRUPT, "the database is damaged: %.*s; run `profdb verify`",
                        PDB_FMT(reading.damage.at[0]));
    return PDB_OK;
}

/* A snapshot counts from the one before, and is not lone if there is one after. */
static enum pdb_status take_with_neighbours(struct copy *copy, const struct pdb_series *series,
                                            struct pdb_error *err)
{
    const struct pdb_selection *selection = copy->selection;
    struct pdb_snapshot *snapshot = selection->snapshot;
    int64_t first = selection->chosen.at[0].bucket->first, last = pdb_selection_last(selection);
    struct pdb_subset subset = {{&(struct pdb_stream){series}, 1}, 0, first};
    struct pdb_split whole = {PDB_LAST_TIME};
    struct pdb_buckets before, after;
    PDB_TRY(snapshot->ops->buckets(selection->arena, snapshot, &subset, whole, &before, err));
    subset.from = last + 1;
    subset.to = INT64_MAX;
    PDB_TRY(snapshot->ops->buckets(selection->arena, snapshot, &subset, whole, &after, err));
    subset.from = before.count ? 0 : first;
    for (size_t i = 0; i < before.count; i++)
        subset.from = PDB_MAX(subset.from, before.at[i].last);
    for (size_t i = 0; i < after.count; i++)
        subset.to = PDB_MIN(subset.to, after.at[i].first + 1);
    return take(copy, &subset, err);
}

static enum pdb_status take_chain(struct copy *copy, const struct pdb_series *member,
                                  struct pdb_error *err)
{
    struct pdb_arena *arena = copy->selection->arena;
    struct pdb_snapshot *snapshot = copy->selection->snapshot;
    uint64_t chain = pdb_series_chain(arena, member);
    uint32_t *taken = pdb_map_slot(arena, &copy->chains, chain);
    if (*taken != PDB_NONE)
        return PDB_OK;
    *taken = 0;
    struct pdb_hints hints = {PDB_ARRAY(arena, struct pdb_hint, member->labels.count),
                              member->labels.count, 0, INT64_MAX};
    struct pdb_series_list found;
    for (size_t i = 0; i < hints.count; i++)
        hints.at[i] =
            (struct pdb_hint){member->labels.at[i].name, {&member->labels.at[i].value, 1}};
    PDB_TRY(snapshot->ops->series(arena, snapshot, &hints, &found, err));
    for (size_t i = 0; i < found.count; i++)
        if (found.at[i]->of_snapshots && pdb_series_chain(arena, found.at[i]) == chain)
            PDB_TRY(take_with_neighbours(copy, found.at[i], err));
    return PDB_OK;
}

static enum pdb_status take_symbols(const struct copy *copy, struct pdb_error *err)
{
    struct pdb_snapshot *snapshot = copy->selection->snapshot;
    struct pdb_arena *scratch = pdb_arena_child(copy->selection->arena);
    for (size_t i = 0; i < copy->unnamed.builds.count; i++, pdb_arena_reset(scratch)) {
        struct pdb_symbol_table table;
        bool changed;
        PDB_TRY(
            snapshot->ops->symbols(scratch, snapshot, copy->unnamed.ids.keys.at[i], &table, err));
        if (table.build_id.len)
            PDB_TRY(
                copy->store->ops->set_symbols(copy->store, table.build_id, &table, &changed, err));
    }
    return PDB_OK;
}

/* With the idle profiles, which tell the schedule. */
static enum pdb_status take_selection(struct copy *copy, struct pdb_error *err)
{
    const struct pdb_subset *all = &copy->selection->subset;
    struct pdb_subset others = {.from = all->from, all->to, .profile_test = all->profile_test};
    for (size_t i = 0; i < all->streams.count; i++) {
        if (all->streams.at[i].series->of_snapshots)
            PDB_TRY(take_chain(copy, all->streams.at[i].series, err));
        else
            PDB_PUSH(copy->selection->arena, others.streams, all->streams.at[i]);
    }
    PDB_TRY(take(copy, &others, err));
    return take_symbols(copy, err);
}

enum pdb_status pdb_recount(struct pdb_arena *arena, const struct pdb_engine *engine,
                            const struct pdb_selector *selector, struct pdb_store **out,
                            struct pdb_error *err)
{
    struct pdb_arena *work = pdb_arena_child(arena);
    struct pdb_snapshot *snapshot;
    struct pdb_selection selection;
    *out = engine->store;
    PDB_TRY(pdb_snapshot(work, engine->store, &snapshot, err));
    PDB_TRY(pdb_select(work, snapshot, selector, &selection, err));
    if (counts_otherwise(&selection, engine->counting)) {
        PDB_TRY(pdb_store_open_scratch(arena, out, err));
        PDB_TRY(take_selection(&(struct copy){&selection, engine->counting, *out}, err));
    }
    pdb_arena_free(work);
    return PDB_OK;
}
