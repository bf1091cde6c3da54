/* Whole profiles, a batch at a time. */
#include "db/clickhouse/read/read.h"
#include "db/clickhouse/read/subset.h"
#include "db/clickhouse/tables/series.h"
#include "db/clickhouse/tables/vector.h"
#include "db/store/parts/assemble.h"

enum { BATCH_PROFILES = 512, BATCH_ENTRIES = 1 << 20 };

struct reader {
    struct pdb_arena *arena;
    struct ch_call call;
    struct pdb_reading *reading;
    struct ch_entries entries;
    struct pdb_series_list series;
    struct pdb_map series_ids; /* by key */
    struct pdb_map snapshots;  /* those that are read, by series and time */
    struct ch_stacks stacks;
    size_t end;                /* of the entries that this call may look at */
    struct pdb_listed *listed; /* by entry */
};

static uint64_t moment_of(uint64_t series, int64_t time)
{
    return series + pdb_mix((uint64_t)time);
}

static enum pdb_status list_profiles(struct reader *reader, struct pdb_error *err)
{
    struct ch_call *call = &reader->call;
    const struct pdb_subset *subset = reader->reading->subset;
    const char *from = ch_live(call, "1");
    if (subset) {
        struct ch_subset selected;
        PDB_TRY(ch_start_subset(call, subset, &selected, err));
        PDB_TRY(ch_match_profiles(call, &selected, &from, err));
        from = CH_SQL(call, "%s WHERE NOT idle", from);
        for (size_t i = 0; i < subset->streams.count; i++)
            PDB_PUSH(call->arena, reader->series, subset->streams.at[i].series);
    } else {
        PDB_TRY(ch_read_series(call, "1", &reader->series, err));
    }
    PDB_TRY(ch_read_entries(call, from, &reader->entries, err));
    for (uint32_t i = 0; i < reader->series.count; i++)
        *pdb_map_slot(call->arena, &reader->series_ids,
                      ch_series_key(call->arena, reader->series.at[i])) = i;
    for (const struct ch_entry *at = reader->entries.at;
         at != reader->entries.at + reader->entries.count; at++)
        if (at->chain)
            pdb_map_add(call->arena, &reader->snapshots, moment_of(at->key.series, at->key.time));
    return PDB_OK;
}

static const struct pdb_series *series_of(const struct reader *reader, const struct ch_entry *entry)
{
    uint32_t id = pdb_map_get(&reader->series_ids, entry->key.series);
    return id != PDB_NONE && reader->series.at[id]->types.count == entry->types
               ? reader->series.at[id]
               : NULL;
}

/* Whether it counts from a snapshot that is not read with it. */
static bool is_cut_off(const struct reader *reader, const struct ch_entry *entry)
{
    return pdb_follows_another(&entry->counted) &&
           pdb_map_get(&reader->snapshots, moment_of(entry->key.series, entry->counted.since)) ==
               PDB_NONE;
}

static void add_increases(struct pdb_arena *arena, const struct ch_vector *raw,
                          const struct ch_vector *risen, struct pdb_profile *profile)
{
    const uint32_t *places = ch_vector_places(arena, raw, risen);
    for (size_t type = 0; type < raw->types; type++) {
        int64_t *increases = PDB_RAW_ARRAY(arena, int64_t, raw->count + 1);
        for (size_t i = 0; i < raw->count; i++)
            increases[i] = places[i] == PDB_NONE ? 0 : risen->values[type][places[i]];
        profile->columns.at[type].increases = increases;
    }
}

/* False if the tree lacks a stack. */
static bool assemble(struct pdb_arena *scratch, const struct reader *reader,
                     const struct ch_entry *entry, const struct ch_vector *raw,
                     struct pdb_stored *out)
{
    const struct ch_tree *tree = reader->stacks.tree;
    bool *marked = PDB_ARRAY(scratch, bool, tree->nodes.count);
    uint32_t *nodes = PDB_RAW_ARRAY(scratch, uint32_t, raw->count);
    struct pdb_labels *labels = PDB_RAW_ARRAY(scratch, struct pdb_labels, raw->group_count);
    int64_t **values = PDB_RAW_ARRAY(scratch, int64_t *, raw->types);
    for (size_t i = 0; i < raw->count; i++) {
        nodes[i] = pdb_map_get(&reader->stacks.nodes, raw->stacks[i]);
        if (nodes[i] == PDB_NONE)
            return false;
        marked[nodes[i]] = true;
    }
    for (size_t group = 0; group < raw->group_count; group++)
        labels[group] = pdb_labels_copy(out->arena, &raw->labels[group]);
    for (size_t type = 0; type < raw->types; type++)
        values[type] = pdb_copy(out->arena, raw->values[type], raw->count, sizeof **values);
    struct pdb_paths paths = ch_tree_paths(scratch, NULL, tree, marked);
    struct pdb_kept kept = {series_of(reader, entry),
                            entry->key.time,
                            entry->duration,
                            entry->measures,
                            entry->chain ? &entry->counted : NULL,
                            raw->count,
                            raw->group_count,
                            raw->starts,
                            labels,
                            nodes,
                            values};
    pdb_assemble(out->arena, &kept, &paths, &out->profile);
    return true;
}

/* `vectors` are its samples as they came, and as they count. */
static enum pdb_status give(struct reader *reader, const struct ch_wanted_vector *vectors,
                            struct pdb_error *err)
{
    const struct ch_entry *entry = vectors->entry;
    struct pdb_arena *scratch = pdb_arena_child(reader->call.arena);
    struct pdb_stored stored = {pdb_arena_child(reader->arena), entry->id};
    const char *fault = !series_of(reader, entry) ? "its series is missing"
                        : !vectors[0].vector || !vectors[1].vector
                            ? "its samples are missing or wrong"
                        : !assemble(scratch, reader, entry, vectors[0].vector, &stored)
                            ? "its call tree lacks nodes"
                            : NULL;
    pdb_arena_free(scratch);
    if (fault) {
        PDB_PUSH(reader->arena, reader->reading->damage,
                 pdb_format(reader->arena, "profile %s at %s: %s",
                            pdb_id_text(stored.arena, entry->id).ptr,
                            pdb_time_text(stored.arena, entry->key.time).ptr, fault));
        pdb_arena_free(stored.arena);
        return PDB_OK;
    }
    if (is_cut_off(reader, entry)) {
        pdb_cut_off(&stored.profile, &entry->counted);
        if (entry->counted.as == PDB_AS_INCREASE)
            add_increases(stored.arena, vectors[0].vector, vectors[1].vector, &stored.profile);
    }
    return reader->reading->take(reader->reading->context, stored, err);
}

static enum pdb_status read_batch(struct pdb_arena *arena, struct reader *reader,
                                  struct pdb_error *err)
{
    struct pdb_reading *reading = reader->reading;
    struct ch_call call = ch_call_in(arena, &reader->call);
    PDB_VEC(struct ch_wanted_vector) wanted = {0};
    struct ch_builds builds = {0};
    size_t end = reading->done, entries = 0;
    for (; end < reader->end && wanted.count / 2 < BATCH_PROFILES && entries < BATCH_ENTRIES;
         end++) {
        const struct ch_entry *entry = &reader->entries.at[end];
        if (reader->listed && reader->listed[end].held)
            continue;
        PDB_PUSH(arena, wanted,
                 (struct ch_wanted_vector){entry, entry->chain ? entry->raw : entry->vector});
        PDB_PUSH(arena, wanted, (struct ch_wanted_vector){entry, entry->vector});
        if (series_of(reader, entry))
            ch_builds_add(arena, &builds, series_of(reader, entry), entry->key.time);
        entries += entry->entries;
    }
    PDB_TRY(ch_read_vectors(&call, wanted.at, wanted.count, err));
    PDB_TRY(ch_load_stacks(&reader->stacks, &builds, err));
    for (size_t i = 0; i < wanted.count && !reading->paused; i += 2) {
        reading->done = (size_t)(wanted.at[i].entry - reader->entries.at) + 1;
        PDB_TRY(give(reader, &wanted.at[i], err));
    }
    if (!reading->paused)
        reading->done = end;
    return PDB_OK;
}

static enum pdb_status sift_entries(struct reader *reader, struct pdb_error *err)
{
    struct pdb_sieve sieve = reader->reading->sieve;
    size_t first = reader->reading->done;
    reader->listed = PDB_RAW_ARRAY(reader->call.arena, struct pdb_listed, reader->end);
    for (size_t i = first; i < reader->end; i++) {
        const struct ch_entry *entry = &reader->entries.at[i];
        reader->listed[i] = (struct pdb_listed){entry->id, entry->key.time, entry->counted.told};
    }
    return sieve.sift(sieve.context,
                      (struct pdb_listing){reader->listed + first, reader->end - first}, err);
}

enum pdb_status ch_read(struct pdb_arena *arena, struct ch_view *view, struct pdb_reading *reading,
                        struct pdb_error *err)
{
    struct pdb_arena *work = pdb_arena_child(arena), *scratch = pdb_arena_child(work);
    struct reader reader = {arena, ch_call_in(work, &view->call), reading, .stacks = {work, view}};
    struct pdb_buf place = {.arena = work};
    PDB_TRY(list_profiles(&reader, err));
    const struct ch_entry *entries = reader.entries.at;
    reading->paused = false;
    reading->damage = (struct pdb_strs){0};
    reading->total = reader.entries.count;
    for (reading->done = 0; reading->done < reading->total; reading->done++)
        if (pdb_str_compare(ch_entry_place(&place, &entries[reading->done]), reading->after) > 0)
            break;
    reader.end = pdb_reading_end(reading);
    if (reading->sieve.sift && reading->done < reader.end)
        PDB_TRY(sift_entries(&reader, err));
    for (; reading->done < reader.end && !reading->paused; pdb_arena_reset(scratch))
        PDB_TRY(read_batch(scratch, &reader, err));
    reading->paused |= reading->done < reading->total;
    if (reading->done)
        reading->after = pdb_str_copy(arena, ch_entry_place(&place, &entries[reading->done - 1]));
    pdb_arena_free(work);
    return PDB_OK;
}

enum pdb_status ch_holds(struct pdb_arena *arena, const struct ch_view *view,
                         struct pdb_listing listing, struct pdb_error *err)
{
    struct ch_call call = ch_call_in(arena, &view->call);
    struct pdb_buf rows = {.arena = arena};
    struct ch_entries found = {0};
    struct pdb_intern ids = {0};
    for (size_t i = 0; i < listing.count; i++) {
        ch_put(&rows, (uint64_t)(listing.at[i].time / PDB_HOUR));
        pdb_buf_str(&rows, pdb_id_bytes(&listing.at[i].id));
    }
    const char *where = CH_SQL(&call, "(hour, id) IN %s",
                               ch_table(&call, "hour UInt64, id FixedString(16)", &rows));
    if (listing.count)
        PDB_TRY(ch_read_entries(&call, ch_live(&call, where), &found, err));
    enum pdb_counting *told = PDB_RAW_ARRAY(arena, enum pdb_counting, found.count);
    for (size_t i = 0; i < found.count; i++)
        told[pdb_intern(arena, &ids, pdb_id_bytes(&found.at[i].id))] = found.at[i].counted.told;
    for (size_t i = 0; i < listing.count; i++) {
        struct pdb_listed *asked = &listing.at[i];
        uint32_t id = pdb_intern_find(&ids, pdb_id_bytes(&asked->id));
        asked->held = id != PDB_NONE && (!asked->told || told[id] == asked->told);
    }
    return PDB_OK;
}
