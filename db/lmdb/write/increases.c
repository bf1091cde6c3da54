#include "db/lmdb/write/increases.h"

#include <math.h>

#include "db/base/bytes.h"
#include "db/base/order.h"
#include "db/lmdb/tables/entry.h"
#include "db/lmdb/tables/series.h"
#include "db/lmdb/write/subtract.h"
#include "db/model/prepare.h"

/* A climb shows one process if separate runs would give it less than once in so many tries. */
#define ODDS 1000.0
/* So many climbs for each fall show one process that restarts, at better odds than those. */
#define CLIMBS_PER_RESTART 8
/* How long a process is remembered after its snapshots have gone, by the times of others that go.
 */
#define MEMORY (32 * PDB_DAY)

struct loaded {
    struct pdb_arena *arena;
    const struct pdb_entry *entry;
    struct pdb_raw raw;
};

struct chain {
    struct pdb_arena *arena, *scratch;
    struct pdb_txn *txn;
    bool names_process;
    struct pdb_entries entries; /* in order; if `names_process`, perhaps only the later ones */
    struct pdb_map fresh;       /* by the start of an id: an index into `snapshots` */
    struct pdb_prepared **snapshots;
    struct loaded loaded[2]; /* the one used last is first */
};

/* What a chain's snapshots say of where they came from. */
struct evidence {
    bool told[PDB_COUNTINGS], continued;
    bool fell; /* other than at what is known to be a restart */
    size_t count, climbs, falls;
    double log_odds;
};

static bool names_process(const struct pdb_labels *labels)
{
    static const char *const names[] = {"instance", "pod", "pod_id", "pid"};
    for (size_t i = 0; i < PDB_COUNT(names); i++)
        if (pdb_labels_get(labels, pdb_str_of(names[i])).len)
            return true;
    return false;
}

static bool stands_apart(const struct pdb_entry *entry)
{
    return entry->counted->told == PDB_SEPARATE_RUNS;
}

/* An empty block profile passes for a mutex profile, and must not pass for a restart as well. */
static bool is_passed_over(const struct pdb_entry *entry)
{
    return stands_apart(entry) || (entry->counted->fell && !entry->counted->size);
}

static uint32_t fresh_index(const struct chain *chain, const struct pdb_entry *entry)
{
    return pdb_map_get(&chain->fresh, pdb_load64(entry->id.bytes));
}

/* `stale` says that it has been compared anew, and is yet to be counted. */
static void weigh(struct evidence *evidence, const struct pdb_entry *entry, bool stale)
{
    const struct pdb_counted *counted = entry->counted;
    evidence->told[counted->told] = true;
    if (stands_apart(entry))
        return;
    evidence->count++;
    evidence->fell |= counted->fell && (stale || !counted->continued);
    evidence->falls += counted->fell && counted->size;
    evidence->climbs += !counted->fell && counted->risen;
    evidence->continued |= counted->continued;
    /* A stack is highest in the last of n runs once in n times. A slow run raises many stacks at
     * once, so the others count for half. */
    if (counted->risen)
        evidence->log_odds += (double)(counted->risen + 1) / 2 * log((double)evidence->count);
}

/* PDB_UNTOLD if it is ambiguous. */
static enum pdb_counting judge(const struct chain *chain, const struct evidence *evidence)
{
    if (chain->names_process || evidence->told[PDB_ONE_PROCESS])
        return PDB_ONE_PROCESS;
    if (evidence->climbs >= CLIMBS_PER_RESTART * PDB_MAX(evidence->falls, 1))
        return PDB_ONE_PROCESS;
    if (evidence->fell)
        return PDB_SEPARATE_RUNS;
    if (evidence->continued || evidence->log_odds > log(ODDS))
        return PDB_ONE_PROCESS;
    bool settled = evidence->told[PDB_SEPARATE_RUNS] || evidence->count < 2;
    return settled ? PDB_SEPARATE_RUNS : PDB_UNTOLD;
}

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

static enum pdb_status compare(struct chain *chain, struct pdb_entry *entry,
                               const struct pdb_entry *previous, struct pdb_increase *out,
                               struct pdb_error *err)
{
    struct pdb_raw earlier, later;
    *out = (struct pdb_increase){0};
    if (previous) {
        PDB_TRY(load(chain, previous, &earlier, err));
        PDB_TRY(load(chain, entry, &later, err));
        PDB_TRY(
            pdb_subtract(chain->scratch, chain->txn, entry->series, &later, &earlier, out, err));
    }
    int64_t since = previous ? previous->time : PDB_NO_TIME, removed = PDB_NO_TIME;
    if (out->fell && (chain->names_process || entry->counted->told || previous->counted->told))
        PDB_TRY(pdb_recall_process(chain->scratch, chain->txn, entry, &removed, err));
    if (removed > since) /* the restart may have been before that one */
        *out = (struct pdb_increase){0};
    entry->counted->since = PDB_MAX(since, removed);
    entry->counted->fell = out->fell;
    entry->counted->risen = out->risen;
    return PDB_OK;
}

/* For a snapshot of one process. */
static enum pdb_counted_as due(const struct pdb_counted *counted, bool lone,
                               const struct pdb_increase *increase)
{
    if (counted->since == PDB_NO_TIME)
        return lone && !counted->continued ? PDB_AS_WHOLE : PDB_AS_BASE;
    if (counted->fell)
        return counted->size ? PDB_AS_WHOLE : PDB_AS_BASE;
    bool known = increase ? increase->values != NULL : counted->as == PDB_AS_INCREASE;
    return known ? PDB_AS_INCREASE : PDB_AS_BASE;
}

/* `increase` is NULL unless the snapshot has just been compared. */
static enum pdb_status recount(struct chain *chain, struct pdb_entry *entry,
                               enum pdb_counting verdict, bool lone,
                               const struct pdb_increase *increase, struct pdb_error *err)
{
    struct pdb_counted *counted = entry->counted, old = *counted;
    bool linked = verdict == PDB_ONE_PROCESS;
    enum pdb_counted_as as = linked ? due(counted, lone, increase) : PDB_AS_WHOLE;
    bool rewrite = as != counted->as || (as == PDB_AS_INCREASE && increase);
    if (rewrite) {
        struct pdb_raw raw;
        PDB_TRY(load(chain, entry, &raw, err));
        PDB_TRY(pdb_count_as(chain->scratch, chain->txn, entry, as, &raw, increase, err));
    }
    bool spans = linked && as != PDB_AS_BASE && counted->since != PDB_NO_TIME;
    entry->duration = spans ? entry->time - counted->since : 0;
    counted->continued = spans || as != PDB_AS_WHOLE;
    counted->ambiguous = verdict == PDB_UNTOLD;
    if (rewrite || increase || old.continued != counted->continued ||
        old.ambiguous != counted->ambiguous)
        PDB_TRY(pdb_entry_put(chain->scratch, chain->txn, entry, err));
    pdb_arena_reset(chain->scratch);
    return PDB_OK;
}

/* Whether another snapshot now comes before it. If the one that did has been removed, it keeps its
 * increase. `passed` is when the first was taken of those that were passed over after `previous`.
 */
static bool is_stale(const struct chain *chain, const struct pdb_entry *entry,
                     const struct pdb_entry *previous, int64_t passed)
{
    int64_t since = entry->counted->since;
    if (passed <= since)
        return true;
    return previous && (previous->time > since ||
                        (previous->time == since && fresh_index(chain, previous) != PDB_NONE));
}

/* Counts by the evidence so far, which mostly spares count_all() a second subtraction. */
static enum pdb_status compare_stale(struct chain *chain, struct evidence *evidence,
                                     struct pdb_error *err)
{
    const struct pdb_entry *previous = NULL;
    int64_t passed = INT64_MAX;
    for (size_t i = 0; i < chain->entries.count; i++) {
        struct pdb_entry *entry = &chain->entries.at[i];
        struct pdb_increase increase;
        bool stale = !stands_apart(entry) && is_stale(chain, entry, previous, passed);
        if (stale)
            PDB_TRY(compare(chain, entry, previous, &increase, err));
        weigh(evidence, entry, stale);
        if (stale)
            PDB_TRY(recount(chain, entry, judge(chain, evidence), false, &increase, err));
        passed = is_passed_over(entry) ? PDB_MIN(passed, entry->time) : INT64_MAX;
        previous = is_passed_over(entry) ? previous : entry;
    }
    return PDB_OK;
}

static enum pdb_status count_all(struct chain *chain, const struct evidence *evidence,
                                 struct pdb_error *err)
{
    const struct pdb_entry *previous = NULL;
    for (size_t i = 0; i < chain->entries.count; i++) {
        struct pdb_entry *entry = &chain->entries.at[i];
        struct pdb_counted *counted = entry->counted;
        struct pdb_increase increase;
        enum pdb_counting verdict =
            stands_apart(entry) ? PDB_SEPARATE_RUNS : judge(chain, evidence);
        if (evidence->told[PDB_ONE_PROCESS] && !chain->names_process && !counted->told) {
            counted->told = PDB_ONE_PROCESS; /* the one that was told may be removed */
            PDB_TRY(pdb_entry_put(chain->scratch, chain->txn, entry, err));
        }
        bool joins =
            verdict == PDB_ONE_PROCESS && previous && counted->as == PDB_AS_WHOLE && !counted->fell;
        if (joins)
            PDB_TRY(compare(chain, entry, previous, &increase, err));
        PDB_TRY(recount(chain, entry, verdict, evidence->count < 2, joins ? &increase : NULL, err));
        if (fresh_index(chain, entry) != PDB_NONE)
            chain->snapshots[fresh_index(chain, entry)]->ambiguous = counted->ambiguous;
        previous = is_passed_over(entry) ? previous : entry;
    }
    return PDB_OK;
}

/* `--time` can give many one time. Counters only climb, so their size orders those. */
static int compare_entries(const void *a, const void *b, void *unused)
{
    const struct pdb_entry *x = a, *y = b;
    (void)unused;
    if (x->time != y->time)
        return PDB_ORDER(x->time, y->time);
    if (x->counted->size != y->counted->size)
        return PDB_ORDER(x->counted->size, y->counted->size);
    return memcmp(x->id.bytes, y->id.bytes, sizeof x->id.bytes);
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
        int64_t from = chain->names_process && reach < PDB_DAY * 365 ? earliest - reach : 0;
        for (size_t i = 0; i < ids.count; i++)
            if (series[i]->of_snapshots) /* else its term has collided */
                PDB_TRY(
                    pdb_list_profiles(chain->arena, chain->txn, series[i], from, to, entries, err));
        for (size_t i = 0; i < entries->count; i++)
            enough |= entries->at[i].time < earliest && !is_passed_over(&entries->at[i]);
        to = from;
    }
    pdb_sort(entries->at, entries->count, sizeof *entries->at, compare_entries, NULL);
    while (chain->names_process && enough && is_passed_over(entries->at))
        *entries = (struct pdb_entries){entries->at + 1, entries->count - 1};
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
    struct chain chain = {arena,
                          pdb_arena_child(arena),
                          txn,
                          names_process(&snapshots[0]->labels),
                          .snapshots = snapshots,
                          .loaded = {{pdb_arena_child(arena)}, {pdb_arena_child(arena)}}};
    struct evidence evidence = {0};
    int64_t earliest = INT64_MAX;
    for (uint32_t i = 0; i < count; i++) {
        *pdb_map_slot(arena, &chain.fresh, pdb_load64(snapshots[i]->id.bytes)) = i;
        earliest = PDB_MIN(earliest, snapshots[i]->time);
    }
    PDB_TRY(list_chain(&chain, chain_of(snapshots), earliest, err));
    PDB_TRY(compare_stale(&chain, &evidence, err));
    return count_all(&chain, &evidence, err);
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
static struct pdb_key process_key(struct pdb_arena *arena, const struct pdb_series *series)
{
    return pdb_key_with(pdb_key_from(PDB_STR("process")), pdb_series_chain(arena, series), 8);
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
    const struct pdb_counted *counted = entry->counted;
    int64_t next;
    PDB_TRY(pdb_next_profile(txn, entry->series->id, entry->time, &next, err));
    if (next != INT64_MAX || is_passed_over(entry) ||
        !(counted->continued || counted->told || names_process(&entry->series->labels)))
        return PDB_OK;
    struct pdb_key key = process_key(arena, entry->series);
    struct pdb_buf time = {.arena = arena};
    pdb_put_varint(&time, (uint64_t)entry->time);
    PDB_TRY(forget_neighbours(txn, key, entry->time - MEMORY, err));
    return pdb_put(txn, PDB_TABLE_META, key, pdb_buf_view(&time), err);
}

enum pdb_status pdb_recall_process(struct pdb_arena *arena, struct pdb_txn *txn,
                                   const struct pdb_entry *entry, int64_t *out,
                                   struct pdb_error *err)
{
    struct pdb_str value;
    PDB_TRY(pdb_lookup(txn, PDB_TABLE_META, process_key(arena, entry->series), &value, err));
    *out = value.ptr && time_in(value) < entry->time ? time_in(value) : PDB_NO_TIME;
    return PDB_OK;
}
