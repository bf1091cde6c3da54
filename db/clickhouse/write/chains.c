#include "db/clickhouse/write/chains.h"

#include "db/base/order.h"
#include "db/store/parts/chain.h"

struct member {
    struct ch_entry entry;
    struct pdb_str stored; /* its row as it was read; empty if it is new */
    bool fresh;
    struct ch_vector *raw;     /* once it has been read */
    struct ch_vector *counted; /* if that is to be written */
};

struct chain {
    struct pdb_chain base;
    struct ch_call *call;
    struct ch_arrival *arrivals;
    size_t count;
    int64_t earliest; /* of those */
    bool listed;
    PDB_VEC(struct member) members;
};

struct chains {
    struct ch_call *call;
    PDB_VEC(struct chain) list;
    struct pdb_map ids;
};

static const struct pdb_series *series_of(const struct chain *chain)
{
    return &chain->arrivals->prepared->samples->series;
}

static struct pdb_str row_of(struct pdb_arena *arena, const struct ch_entry *entry)
{
    struct pdb_buf row = {.arena = arena};
    ch_put_entry(&row, entry);
    return pdb_buf_view(&row);
}

static void add_listed(struct chain *chain, const struct ch_entry *entry)
{
    struct pdb_arena *arena = chain->call->arena;
    if (entry->types != series_of(chain)->types.count)
        return;
    if (!ch_is_removed(entry)) {
        PDB_PUSH(arena, chain->members, (struct member){*entry, row_of(arena, entry)});
        chain->base.partial |= chain->base.names_process && entry->key.time < chain->earliest &&
                               !pdb_is_passed_over(&entry->counted);
    } else if (pdb_is_remembered(&entry->counted, chain->base.names_process)) {
        chain->base.removed = PDB_MAX(chain->base.removed, entry->key.time);
    }
}

/* Lists the chains that are not yet, from `reach` before their earliest arrival. */
static enum pdb_status list_within(struct chains *chains, int64_t reach, struct pdb_error *err)
{
    struct ch_call *call = chains->call;
    struct pdb_buf keys = {.arena = call->arena};
    struct ch_entries entries;
    int64_t first = INT64_MAX;
    for (struct chain *at = chains->list.at; at < chains->list.at + chains->list.count; at++) {
        if (at->listed)
            continue;
        int64_t from = at->base.names_process ? PDB_MAX(at->earliest - reach, 0) : 0;
        CH_PUT(&keys, at->arrivals->entry.key.pool, at->arrivals->entry.chain, from);
        first = PDB_MIN(first, from);
        at->members.count = 0;
    }
    if (!keys.len)
        return PDB_OK;
    const char *table = ch_table(call, "owner UInt64, wanted UInt64, reach Int64", &keys);
    const char *where =
        CH_SQL(call, "%s AND pool IN (SELECT owner FROM %s) AND chain IN (SELECT wanted FROM %s)",
               ch_between(call, first, INT64_MAX), table, table);
    PDB_TRY(
        ch_read_entries(call,
                        CH_SQL(call, "%s AS p JOIN %s AS c ON chain = wanted WHERE time >= reach",
                               ch_latest(call, where), table),
                        &entries, err));
    for (size_t i = 0; i < entries.count; i++)
        if (pdb_map_get(&chains->ids, entries.at[i].chain) != PDB_NONE)
            add_listed(&chains->list.at[pdb_map_get(&chains->ids, entries.at[i].chain)],
                       &entries.at[i]);
    for (struct chain *at = chains->list.at; at < chains->list.at + chains->list.count; at++)
        at->listed = at->base.partial || !at->base.names_process;
    return PDB_OK;
}

static struct member *find_member(const struct chain *chain, struct pdb_id id)
{
    for (size_t i = chain->members.count; i-- > 0;)
        if (!pdb_id_compare(chain->members.at[i].entry.id, id))
            return &chain->members.at[i];
    return NULL;
}

static void set_counted(struct member *member, struct ch_vector *vector)
{
    member->counted = vector == member->raw ? NULL : vector;
    member->entry.vector = vector->id;
    member->entry.entries = vector->count;
}

static void count_as_exported(struct chain *chain, struct member *member,
                              const struct pdb_prepared *prepared)
{
    struct pdb_arena *arena = chain->call->arena;
    const int64_t *const *values =
        pdb_exported_values(arena, prepared->samples, member->entry.measures);
    set_counted(member, ch_vector_of(arena, prepared, values));
}

static void add_arrival(struct chain *chain, const struct ch_arrival *arrival)
{
    struct member *known = find_member(chain, arrival->entry.id);
    if (known)
        known->fresh |= pdb_retell(&known->entry.counted, arrival->prepared->profile->counting);
    if (known || !arrival->vector)
        return;
    struct member member = {arrival->entry, .fresh = true, .raw = arrival->vector};
    member.entry.counted =
        pdb_start_counting(arrival->prepared, chain->base.removed, &member.entry.duration);
    if (member.entry.counted.as == PDB_AS_INCREASE)
        count_as_exported(chain, &member, arrival->prepared);
    PDB_PUSH(chain->call->arena, chain->members, member);
}

static enum pdb_status read_raw(struct ch_call *call, struct member *const *members, size_t count,
                                struct pdb_error *err)
{
    struct ch_wanted_vector *wanted = PDB_RAW_ARRAY(call->arena, struct ch_wanted_vector, count);
    for (size_t i = 0; i < count; i++)
        wanted[i] = (struct ch_wanted_vector){&members[i]->entry, members[i]->entry.raw};
    PDB_TRY(ch_read_vectors(call, wanted, count, err));
    for (size_t i = 0; i < count; i++)
        if (!(members[i]->raw = wanted[i].vector))
            return ch_damaged(call, "the samples of a snapshot are missing; run `profdb verify`",
                              err);
    return PDB_OK;
}

/* Mostly each new snapshot needs only the one before it, and one statement reads those. */
static enum pdb_status read_ahead(struct chains *chains, struct pdb_error *err)
{
    PDB_VEC(struct member *) wanted = {0};
    for (const struct chain *chain = chains->list.at; chain < chains->list.at + chains->list.count;
         chain++) {
        struct member *before = NULL;
        bool any = false;
        for (struct member *at = chain->members.at; at != chain->members.at + chain->members.count;
             at++) {
            any |= at->fresh;
            if (!at->raw && at->entry.key.time <= chain->earliest &&
                !pdb_is_passed_over(&at->entry.counted) &&
                (!before || at->entry.key.time > before->entry.key.time))
                before = at;
        }
        if (any && before)
            PDB_PUSH(chains->call->arena, wanted, before);
    }
    return read_raw(chains->call, wanted.at, wanted.count, err);
}

static enum pdb_status subtract(struct pdb_chain *base, const struct pdb_link *later,
                                const struct pdb_link *earlier, struct pdb_increase *out,
                                struct pdb_error *err)
{
    struct chain *chain = (struct chain *)base;
    struct member *after = later->own, *before = earlier->own;
    PDB_TRY(read_raw(chain->call, &after, !after->raw, err));
    PDB_TRY(read_raw(chain->call, &before, !before->raw, err));
    *out = pdb_subtract_values(
        base->scratch, series_of(chain), after->raw->values, after->raw->count, before->raw->values,
        ch_vector_places(base->scratch, before->raw, after->raw), before->raw->count);
    return PDB_OK;
}

static enum pdb_status rewrite(struct pdb_chain *base, const struct pdb_link *link,
                               const struct pdb_increase *increase, struct pdb_error *err)
{
    struct chain *chain = (struct chain *)base;
    struct member *member = link->own;
    enum pdb_counted_as as = link->counted->as;
    PDB_TRY(read_raw(chain->call, &member, !member->raw, err));
    struct ch_vector *raw = member->raw;
    const int64_t *const *values =
        pdb_counted_values(base->scratch, series_of(chain), as, raw->values, raw->count, increase,
                           member->entry.measures);
    set_counted(member, as == PDB_AS_WHOLE
                            ? raw
                            : ch_vector_with(chain->call->arena, link->id, raw, values));
    return PDB_OK;
}

/* Rows are compared at the end instead, as a snapshot may be counted anew and come out the same. */
static enum pdb_status save(struct pdb_chain *base, const struct pdb_link *link,
                            struct pdb_error *err)
{
    (void)base, (void)link, (void)err;
    return PDB_OK;
}

static enum pdb_status count_chain(struct chain *chain, struct ch_rows_due *out,
                                   struct pdb_error *err)
{
    struct pdb_arena *arena = chain->call->arena;
    struct member *members = chain->members.at,
                  *end = members ? members + chain->members.count : NULL;
    for (struct member *at = members; at != end; at++)
        PDB_PUSH(arena, chain->base.links,
                 (struct pdb_link){at->entry.id, at->entry.key.time, &at->entry.duration,
                                   &at->entry.counted, at->fresh, at});
    PDB_TRY(pdb_count_chain(&chain->base, err));
    for (struct member *at = members; at != end; at++) {
        if (pdb_str_equal(row_of(chain->base.scratch, &at->entry), at->stored))
            continue;
        at->entry.version += at->stored.len > 0;
        if (at->counted)
            ch_put_vector(&out->vectors, at->entry.key, at->counted);
        ch_put_entry(&out->profiles, &at->entry);
    }
    for (size_t i = 0; i < chain->count; i++) {
        const struct member *member = find_member(chain, chain->arrivals[i].entry.id);
        chain->arrivals[i].prepared->ambiguous = member && member->entry.counted.ambiguous;
    }
    return PDB_OK;
}

static uint64_t chain_of(const void *arrival)
{
    return ((const struct ch_arrival *)arrival)->entry.chain;
}

static struct chains group(struct ch_call *call, struct ch_arrival *arrivals, size_t count)
{
    struct chains chains = {call};
    struct pdb_arena *scratch = pdb_arena_child(call->arena);
    pdb_sort_by(call->arena, arrivals, count, sizeof *arrivals, chain_of);
    for (struct ch_arrival *at = arrivals; at != arrivals + count; at++) {
        if (at == arrivals || chain_of(at) != chain_of(at - 1)) {
            *pdb_map_slot(call->arena, &chains.ids, chain_of(at)) = (uint32_t)chains.list.count;
            struct pdb_chain base = {scratch,
                                     pdb_names_process(&at->prepared->labels),
                                     PDB_NO_TIME,
                                     .subtract = subtract,
                                     .rewrite = rewrite,
                                     .save = save};
            PDB_PUSH(call->arena, chains.list, (struct chain){base, call, at, 0, INT64_MAX});
        }
        struct chain *chain = &chains.list.at[chains.list.count - 1];
        chain->count++;
        chain->earliest = PDB_MIN(chain->earliest, at->entry.key.time);
    }
    return chains;
}

enum pdb_status ch_count_chains(struct ch_call *call, struct ch_arrival *arrivals, size_t count,
                                bool again, struct ch_rows_due *out, struct pdb_error *err)
{
    /* The first also takes in what a writer that was killed has left uncounted. */
    static const int64_t reaches[] = {5 * PDB_MINUTE, 3 * PDB_HOUR, PDB_LAST_TIME};
    if (!count)
        return PDB_OK;
    struct chains chains = group(call, arrivals, count);
    for (size_t i = 0; i < PDB_COUNT(reaches); i++)
        PDB_TRY(list_within(&chains, reaches[i], err));
    for (struct chain *at = chains.list.at; !again && at < chains.list.at + chains.list.count; at++)
        for (size_t i = 0; i < at->count; i++)
            add_arrival(at, &at->arrivals[i]);
    PDB_TRY(read_ahead(&chains, err));
    for (size_t i = 0; i < chains.list.count; i++)
        PDB_TRY(count_chain(&chains.list.at[i], out, err));
    return PDB_OK;
}
