#include "query/recount.h"

#include "db/base/hash.h"
#include "db/lmdb/tables/series.h"
#include "db/lmdb/tables/unpack.h"
#include "query/select/select.h"

struct copy {
    struct pdb_arena *arena;
    struct pdb_txn *txn;
    const struct pdb_engine *engine;
    struct pdb_map ids, chains; /* those taken so far */
    PDB_VEC(const struct pdb_entry *) entries;
};

static bool counts_otherwise(const struct pdb_selection *selection, enum pdb_counting counting)
{
    for (size_t i = 0; i < selection->profiles.count; i++) {
        const struct pdb_chosen *chosen = &selection->profiles.at[i];
        const struct pdb_counted *counted = chosen->entry->counted;
        if (counted && !pdb_chosen_type(chosen)->gauge &&
            (counted->ambiguous || counted->continued != (counting == PDB_ONE_PROCESS)))
            return true;
    }
    return false;
}

static bool is_new(struct copy *copy, struct pdb_map *seen, uint64_t key)
{
    uint32_t *slot = pdb_map_slot(copy->arena, seen, key), old = *slot;
    *slot = 0;
    return old == PDB_NONE;
}

static void take(struct copy *copy, const struct pdb_entry *entry)
{
    if (is_new(copy, &copy->ids, pdb_load64(entry->id.bytes)))
        PDB_PUSH(copy->arena, copy->entries, entry);
}

/* A snapshot counts from the one before, and is not lone if there is one after. */
static enum pdb_status take_chain(struct copy *copy, uint64_t term, int64_t first, int64_t last,
                                  struct pdb_error *err)
{
    struct pdb_series_ids ids = {0};
    PDB_TRY(pdb_series_of_term(copy->arena, copy->txn, term, &ids, err));
    for (size_t i = 0; i < ids.count; i++) {
        struct pdb_series *series;
        struct pdb_entries all = {0};
        PDB_TRY(pdb_read_series(copy->arena, copy->txn, ids.at[i], &series, err));
        PDB_TRY(pdb_list_profiles(copy->arena, copy->txn, series, 0, INT64_MAX, &all, err));
        for (size_t k = 0; k < all.count; k++)
            if ((k + 1 == all.count || all.at[k + 1].time >= first) &&
                (k == 0 || all.at[k - 1].time <= last))
                take(copy, &all.at[k]);
    }
    return PDB_OK;
}

static enum pdb_status take_selection(struct copy *copy, const struct pdb_selection *selection,
                                      struct pdb_error *err)
{
    const struct pdb_chosen *profiles = selection->profiles.at;
    size_t count = selection->profiles.count;
    for (size_t i = 0; i < count; i++) {
        const struct pdb_entry *entry = profiles[i].entry;
        uint64_t chain = entry->counted ? pdb_chain_term(copy->arena, entry->series) : 0;
        take(copy, entry);
        if (chain && is_new(copy, &copy->chains, chain))
            PDB_TRY(take_chain(copy, chain, entry->time, profiles[count - 1].entry->time, err));
    }
    for (size_t i = 0; i < selection->idle.count; i++)
        take(copy, selection->idle.at[i].entry);
    return PDB_OK;
}

static enum pdb_status copy_entries(const struct copy *copy, struct pdb_store *store,
                                    struct pdb_error *err)
{
    struct pdb_arena *scratch = pdb_arena_child(copy->arena);
    struct pdb_origin origin = {.time = PDB_NO_TIME};
    for (size_t i = 0; i < copy->entries.count; i++) {
        struct pdb_profile profile;
        struct pdb_prepared prepared, *batch = &prepared;
        PDB_TRY(pdb_stop_check(copy->engine->stop, err));
        PDB_TRY(pdb_unpack_profile(scratch, copy->txn, copy->entries.at[i], &profile, err));
        profile.counting = copy->engine->counting;
        PDB_TRY(pdb_prepare(scratch, &profile, &origin, &prepared, err));
        prepared.id = copy->entries.at[i]->id;
        PDB_TRY(pdb_store_write(store, &batch, 1, err));
        pdb_arena_reset(scratch);
    }
    return PDB_OK;
}

enum pdb_status pdb_recount(struct pdb_arena *arena, const struct pdb_engine *engine,
                            const struct pdb_selector *selector, struct pdb_store **out,
                            struct pdb_error *err)
{
    struct copy copy = {.arena = pdb_arena_child(arena), .engine = engine};
    struct pdb_selection selection;
    *out = engine->store;
    PDB_TRY(pdb_snapshot(copy.arena, engine->store, &copy.txn, err));
    PDB_TRY(pdb_select(copy.arena, copy.txn, selector, engine->stop, &selection, err));
    if (counts_otherwise(&selection, engine->counting)) {
        PDB_TRY(take_selection(&copy, &selection, err));
        PDB_TRY(pdb_store_open_scratch(arena, out, err));
        PDB_TRY(copy_entries(&copy, *out, err));
    }
    pdb_arena_free(copy.arena);
    return PDB_OK;
}
