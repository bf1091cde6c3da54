#include "db/lmdb/write/increases.h"

#include "db/base/bytes.h"
#include "db/base/order.h"
#include "db/lmdb/tables/entry.h"
#include "db/lmdb/tables/series.h"
#include "db/lmdb/write/subtract.h"
#include "db/model/prepare.h"

struct loaded {
    struct pdb_arena *arena;
    const struct pdb_entry *entry;
    struct pdb_raw raw;
};

struct chain {
    struct pdb_chain base;
    struct pdb_arena *arena;
    struct pdb_txn *txn;
    struct pdb_entries entries;
    struct loaded loaded[2]; /* the one used last is first */
};

/* `*out` lasts until two others have been loaded. */
static enum pdb_status load(struct chain *chain, const struct pdb_entry *entry, struct pdb_raw *out,
                            struct pdb_error *err)
{
    struct loaded *slot = &chain->loaded[0];
    if (slot->entry != entry) {
        struct loaded older = chain->loaded[1];
        chain->loaded[1] = *slot;
        *slot = older;
    }
    if (slot->entry != entry) {
        pdb_arena_reset(slot->arena);
        slot->entry = entry;
        PDB_TRY(pdb_read_raw(slot->arena, chain->txn, entry, &slot->raw, err));
    }
    *out = slot->raw;
    return PDB_OK;
}

static enum pdb_status subtract(struct pdb_chain *base, const struct pdb_link *later,
                                const struct pdb_link *earlier, struct pdb_increase *out,
                                struct pdb_error *err)
{
    struct chain *chain = (struct chain *)base;
    const struct pdb_entry *entry = later->own;
    struct pdb_raw before, after;
    PDB_TRY(load(chain, earlier->own, &before, err));
    PDB_TRY(load(chain, entry, &after, err));
    return pdb_subtract(base->scratch, chain->txn, entry->series, &after, &before, out, err);
}

static enum pdb_status rewrite(struct pdb_chain *base, const struct pdb_link *link,
                               const struct pdb_increase *increase, struct pdb_error *err)
{
    struct chain *chain = (struct chain *)base;
    struct pdb_raw raw;
    PDB_TRY(load(chain, link->own, &raw, err));
    return pdb_count_as(base->scratch, chain->txn, link->own, &raw, increase, err);
}

static enum pdb_status save(struct pdb_chain *base, const struct pdb_link *link,
                            struct pdb_error *err)
{
    return pdb_entry_put(base->scratch, ((struct chain *)base)->txn, link->own, err);
}

/* Where the labels settle whose the snapshots are, one from before the earliest news is enough. */
static enum pdb_status list_chain(struct chain *chain, uint64_t term, int64_t earliest,
                                  struct pdb_error *err)
{
    struct pdb_entries *entries = &chain->entries;
    struct pdb_series_ids ids = {0};
    PDB_TRY(pdb_series_of_term(chain->arena, chain->txn, term, &ids, err));
    struct pdb_series **series = PDB_ARRAY(chain->arena, struct pdb_series *, ids.count);
    for (size_t i = 0; i < ids.count; i++)
        PDB_TRY(pdb_read_series(chain->arena, chain->txn, ids.at[i], &series[i], err));
    bool enough = false;
    for (int64_t to = INT64_MAX, reach = PDB_MINUTE; to > 0 && !enough; reach *= 8) {
        int64_t from = chain->base.names_process && reach < PDB_DAY * 365 ? earliest - reach : 0;
        for (size_t i = 0; i < ids.count; i++)
            if (series[i]->of_snapshots) /* else its term has collided */
                PDB_TRY(
                    pdb_list_profiles(chain->arena, chain->txn, series[i], from, to, entries, err));
        for (size_t i = 0; i < entries->count; i++)
            enough |= entries->at[i].time < earliest && !pdb_is_passed_over(entries->at[i].counted);
        to = from;
    }
    chain->base.partial = chain->base.names_process && enough;
    return PDB_OK;
}

static uint64_t chain_of(const void *snapshot)
{
    return (*(struct pdb_prepared *const *)snapshot)->samples->chain;
}

static enum pdb_status count_chain(struct pdb_arena *arena, struct pdb_txn *txn,
                                   struct pdb_prepared **snapshots, size_t count,
                                   struct pdb_error *err)
{
    struct chain chain = {{pdb_arena_child(arena), pdb_names_process(&snapshots[0]->labels),
                           .subtract = subtract, .rewrite = rewrite, .save = save},
                          arena,
                          txn,
                          .loaded = {{pdb_arena_child(arena)}, {pdb_arena_child(arena)}}};
    struct pdb_map fresh = {0}; /* by the start of an id: an index into `snapshots` */
    int64_t earliest = INT64_MAX;
    for (uint32_t i = 0; i < count; i++) {
        *pdb_map_slot(arena, &fresh, pdb_load64(snapshots[i]->id.bytes)) = i;
        earliest = PDB_MIN(earliest, snapshots[i]->time);
    }
    PDB_TRY(pdb_recall_process(txn, chain_of(snapshots), &chain.base.removed, err));
    PDB_TRY(list_chain(&chain, chain_of(snapshots), earliest, err));
    struct pdb_entry *entries = chain.entries.at, *end = entries + chain.entries.count;
    for (struct pdb_entry *at = entries; at < end; at++)
        PDB_PUSH(arena, chain.base.links,
                 (struct pdb_link){at->id, at->time, &at->duration, at->counted,
                                   pdb_map_get(&fresh, pdb_load64(at->id.bytes)) != PDB_NONE, at});
    PDB_TRY(pdb_count_chain(&chain.base, err));
    for (const struct pdb_entry *at = entries; at < end; at++) {
        uint32_t index = pdb_map_get(&fresh, pdb_load64(at->id.bytes));
        if (index != PDB_NONE)
            snapshots[index]->ambiguous = at->counted->ambiguous;
    }
    return PDB_OK;
}

enum pdb_status pdb_count_increases(struct pdb_arena *arena, struct pdb_txn *txn,
                                    struct pdb_prepared **snapshots, size_t count,
                                    struct pdb_error *err)
{
    struct pdb_arena *scratch = pdb_arena_child(arena);
    pdb_sort_by(arena, snapshots, count, sizeof(void *), chain_of);
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && chain_of(&snapshots[end]) == chain_of(&snapshots[first]))
            end++;
        PDB_TRY(count_chain(scratch, txn, snapshots + first, end - first, err));
        pdb_arena_reset(scratch);
    }
    return PDB_OK;
}

/* These keys sort after all others of their table. */
static struct pdb_key process_key(uint64_t chain)
{
    return pdb_key_with(pdb_key_from(PDB_STR("process")), chain, 8);
}

static int64_t time_in(struct pdb_str value)
{
    struct pdb_reader in = pdb_reader_of(value);
    return (int64_t)pdb_read_varint(&in);
}

/* Keys are hashes, so the next few are a fair sample, and the old ones never pile up. */
static enum pdb_status forget_neighbours(struct pdb_txn *txn, struct pdb_key key, int64_t before,
                                         struct pdb_error *err)
{
    enum { NEIGHBOURS = 3 };
    for (int i = 0; i < NEIGHBOURS; i++) {
        struct pdb_record next;
        PDB_TRY(pdb_first(txn, PDB_TABLE_META, pdb_key_with(key, 0, 1), &next, err));
        if (!next.key.ptr)
            break;
        key = pdb_key_from(next.key);
        if (time_in(next.value) < before)
            PDB_TRY(pdb_delete(txn, PDB_TABLE_META, key, err));
    }
    return PDB_OK;
}

enum pdb_status pdb_remember_process(struct pdb_arena *arena, struct pdb_txn *txn,
                                     const struct pdb_entry *entry, struct pdb_error *err)
{
    int64_t next;
    PDB_TRY(pdb_next_profile(txn, entry->series->id, entry->time, &next, err));
    if (next != INT64_MAX ||
        !pdb_is_remembered(entry->counted, pdb_names_process(&entry->series->labels)))
        return PDB_OK;
    struct pdb_key key = process_key(pdb_series_chain(arena, entry->series));
    struct pdb_buf time = {.arena = arena};
    pdb_put_varint(&time, (uint64_t)entry->time);
    PDB_TRY(forget_neighbours(txn, key, entry->time - PDB_PROCESS_MEMORY, err));
    return pdb_put(txn, PDB_TABLE_META, key, pdb_buf_view(&time), err);
}

enum pdb_status pdb_recall_process(struct pdb_txn *txn, uint64_t chain, int64_t *out,
                                   struct pdb_error *err)
{
    struct pdb_str value;
    PDB_TRY(pdb_lookup(txn, PDB_TABLE_META, process_key(chain), &value, err));
    *out = value.ptr ? time_in(value) : PDB_NO_TIME;
    return PDB_OK;
}
