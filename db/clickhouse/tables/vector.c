#include "db/clickhouse/tables/vector.h"

#include <stdlib.h>

#include "db/base/divisor.h"
#include "db/base/order.h"

static struct ch_vector *new_vector(struct pdb_arena *arena, size_t entries, size_t groups,
                                    size_t types)
{
    struct ch_vector *vector = PDB_NEW(arena, struct ch_vector);
    *vector = (struct ch_vector){
        .types = types,
        .starts = PDB_ARRAY(arena, size_t, groups + 1),
        .labels = PDB_RAW_ARRAY(arena, struct pdb_labels, groups),
        .stacks = PDB_RAW_ARRAY(arena, uint64_t, entries),
        .values = PDB_RAW_ARRAY(arena, int64_t *, types),
    };
    for (size_t type = 0; type < types; type++)
        vector->values[type] = PDB_RAW_ARRAY(arena, int64_t, entries);
    return vector;
}

/* Keeps the entry whose values have been put in the next place, unless they are zeros. */
static void keep_entry(struct ch_vector *vector, uint64_t stack)
{
    int64_t any = 0;
    for (size_t type = 0; type < vector->types; type++)
        any |= vector->values[type][vector->count];
    vector->stacks[vector->count] = stack;
    vector->count += any != 0;
}

static void end_group(struct ch_vector *vector, struct pdb_labels labels)
{
    if (vector->count == vector->starts[vector->group_count])
        return;
    vector->labels[vector->group_count++] = labels;
    vector->starts[vector->group_count] = vector->count;
}

static uint64_t identify(const struct ch_vector *vector, struct pdb_id profile)
{
    uint64_t hash = pdb_hash(pdb_id_bytes(&profile), 0);
    for (size_t group = 0, i = 0; group < vector->group_count; group++) {
        uint64_t sum = pdb_hash_labels(&vector->labels[group], NULL);
        for (; i < vector->starts[group + 1]; i++) {
            uint64_t entry = vector->stacks[i];
            for (size_t type = 0; type < vector->types; type++)
                entry = pdb_mix(entry + (uint64_t)vector->values[type][i]);
            sum += entry;
        }
        hash = pdb_mix(hash + sum);
    }
    return hash | 1;
}

static int compare_sets(const void *a, const void *b, void *sets)
{
    return pdb_labels_compare((struct pdb_labels *)sets + *(const uint32_t *)a,
                              (struct pdb_labels *)sets + *(const uint32_t *)b);
}

/* By labels, then by stack, so that the rows do not depend on the order of the file. */
static const struct pdb_keyed *sort_samples(struct pdb_arena *arena,
                                            const struct pdb_prepared_samples *samples)
{
    size_t count = samples->profile->samples.count, sets = samples->sets.count;
    uint32_t *order = PDB_RAW_ARRAY(arena, uint32_t, 2 * sets), *ranks = order + sets;
    struct pdb_keyed *items = PDB_RAW_ARRAY(arena, struct pdb_keyed, count);
    for (uint32_t set = 0; set < sets; set++)
        order[set] = set;
    pdb_sort(order, sets, sizeof *order, compare_sets, samples->sets.at);
    for (uint32_t rank = 0; rank < sets; rank++)
        ranks[order[rank]] = rank;
    for (size_t i = 0; i < count; i++)
        items[i] = (struct pdb_keyed){samples->stacks[i].low, i};
    items = pdb_order(arena, items, count);
    for (size_t i = 0; i < count; i++)
        items[i].key = ranks[samples->label_sets[items[i].index]];
    return pdb_order(arena, items, count);
}

struct ch_vector *ch_vector_of(struct pdb_arena *arena, const struct pdb_prepared *prepared,
                               const int64_t *const *values)
{
    const struct pdb_prepared_samples *samples = prepared->samples;
    size_t count = samples->profile->samples.count, types = samples->series.types.count;
    struct ch_vector *vector = new_vector(arena, count, samples->sets.count, types);
    struct pdb_arena *scratch = pdb_arena_child(arena);
    const struct pdb_keyed *sorted = sort_samples(scratch, samples);
    for (size_t first = 0, end = 0; first < count; first = end) {
        uint64_t stack = samples->stacks[sorted[first].index].low;
        while (end < count && sorted[end].key == sorted[first].key &&
               samples->stacks[sorted[end].index].low == stack)
            end++;
        for (size_t type = 0; type < types; type++) {
            int64_t sum = 0;
            for (size_t i = first; i < end; i++)
                sum += values[type][sorted[i].index];
            vector->values[type][vector->count] = sum;
        }
        keep_entry(vector, stack);
        if (end == count || sorted[end].key != sorted[first].key)
            end_group(vector, samples->sets.at[samples->label_sets[sorted[first].index]]);
    }
    pdb_arena_free(scratch);
    vector->id = identify(vector, prepared->id);
    return vector;
}

struct ch_vector *ch_vector_with(struct pdb_arena *arena, struct pdb_id profile,
                                 const struct ch_vector *vector, const int64_t *const *values)
{
    struct ch_vector *out = new_vector(arena, vector->count, vector->group_count, vector->types);
    for (size_t group = 0, i = 0; group < vector->group_count; group++) {
        for (; i < vector->starts[group + 1]; i++) {
            for (size_t type = 0; type < vector->types; type++)
                out->values[type][out->count] = values[type][i];
            keep_entry(out, vector->stacks[i]);
        }
        end_group(out, vector->labels[group]);
    }
    out->id = identify(out, profile);
    return out;
}

uint32_t *ch_vector_places(struct pdb_arena *arena, const struct ch_vector *some,
                           const struct ch_vector *other)
{
    uint32_t *places = PDB_RAW_ARRAY(arena, uint32_t, some->count);
    for (size_t group = 0, twin = 0; group < some->group_count; group++) {
        int order = 1;
        while (twin < other->group_count &&
               (order = pdb_labels_compare(&other->labels[twin], &some->labels[group])) < 0)
            twin++;
        size_t at = other->starts[twin], end = order == 0 ? other->starts[twin + 1] : at;
        for (size_t i = some->starts[group]; i < some->starts[group + 1]; i++) {
            while (at < end && other->stacks[at] < some->stacks[i])
                at++;
            places[i] = at < end && other->stacks[at] == some->stacks[i] ? (uint32_t)at : PDB_NONE;
        }
    }
    return places;
}

struct runs {
    int64_t *units;  /* by type; 0 if all its values are */
    uint64_t *which; /* by type, from 1 as in SQL */
    PDB_VEC(int64_t *) amounts;
};

static void add_type(struct pdb_arena *arena, struct runs *runs, const struct ch_vector *vector,
                     size_t type)
{
    const int64_t *values = vector->values[type];
    uint64_t unit = 0;
    size_t run = 0;
    for (size_t i = 0; i < vector->count && unit != 1; i++)
        unit = pdb_common_divisor(unit, (uint64_t)llabs(values[i]));
    int64_t *amounts = PDB_RAW_ARRAY(arena, int64_t, vector->count);
    for (size_t i = 0; unit && i < vector->count; i++)
        amounts[i] = values[i] / (int64_t)unit;
    while (unit && run < runs->amounts.count &&
           memcmp(runs->amounts.at[run], amounts, vector->count * sizeof *amounts) != 0)
        run++;
    if (unit && run == runs->amounts.count)
        PDB_PUSH(arena, runs->amounts, amounts);
    runs->units[type] = (int64_t)unit;
    runs->which[type] = run + 1;
}

static void put_group(struct pdb_buf *rows, const struct ch_vector *vector, const struct runs *runs,
                      size_t group)
{
    const struct pdb_labels *labels = &vector->labels[group];
    size_t first = vector->starts[group], end = vector->starts[group + 1];
    CH_PUT(rows, vector->id, group);
    pdb_put_varint(rows, labels->count);
    for (size_t i = 0; i < labels->count; i++) {
        pdb_put_str(rows, labels->at[i].name);
        pdb_put_str(rows, labels->at[i].value);
    }
    pdb_put_varint(rows, vector->types);
    for (size_t type = 0; type < vector->types; type++) {
        int64_t total = 0;
        for (size_t i = first; i < end; i++)
            total += vector->values[type][i];
        ch_put(rows, (uint64_t)total);
    }
    ch_put_array(rows, runs->units, vector->types);
    ch_put_array(rows, runs->which, vector->types);
    ch_put_array(rows, vector->stacks + first, end - first);
    pdb_put_varint(rows, runs->amounts.count);
    for (size_t run = 0; run < runs->amounts.count; run++)
        ch_put_array(rows, runs->amounts.at[run] + first, end - first);
}

void ch_put_vector(struct pdb_buf *rows, struct ch_key key, const struct ch_vector *vector)
{
    struct pdb_arena *scratch = pdb_arena_child(rows->arena);
    struct runs runs = {PDB_RAW_ARRAY(scratch, int64_t, vector->types),
                        PDB_RAW_ARRAY(scratch, uint64_t, vector->types)};
    for (size_t type = 0; type < vector->types; type++)
        add_type(scratch, &runs, vector, type);
    for (size_t group = 0; group < vector->group_count; group++) {
        ch_put_key(rows, key);
        put_group(rows, vector, &runs, group);
    }
    pdb_arena_free(scratch);
}

/* One row, as it lies in a reply. */
struct part {
    uint64_t vector, number;
    struct pdb_labels labels;
    struct ch_array stacks;
    PDB_VEC(struct ch_array) values; /* by type */
};

static struct part read_part(struct pdb_arena *arena, struct pdb_reader *in)
{
    struct part part = {.vector = ch_get(in)};
    part.number = ch_get(in);
    part.labels = ch_get_labels(arena, in);
    part.stacks = ch_get_array(in);
    for (size_t left = pdb_read_count(in); left > 0; left--)
        PDB_PUSH(arena, part.values, ch_get_array(in));
    return part;
}

static int compare_parts(const void *a, const void *b, void *unused)
{
    const struct part *x = a, *y = b;
    (void)unused;
    return x->vector != y->vector ? PDB_ORDER(x->vector, y->vector)
                                  : PDB_ORDER(x->number, y->number);
}

/* NULL unless they give the vector's id. */
static struct ch_vector *join_parts(struct pdb_arena *arena, const struct ch_wanted_vector *wanted,
                                    const struct part *parts, size_t count)
{
    size_t entries = 0, types = wanted->entry->types;
    for (size_t i = 0; i < count; i++)
        entries += parts[i].stacks.count;
    struct ch_vector *vector = new_vector(arena, entries, count, types);
    for (const struct part *part = parts; part != parts + count; part++) {
        for (size_t type = 0; type < types; type++)
            if (type >= part->values.count || part->values.at[type].count != part->stacks.count)
                return NULL;
        for (size_t i = 0; i < part->stacks.count; i++) {
            for (size_t type = 0; type < types; type++)
                vector->values[type][vector->count] = (int64_t)ch_at(part->values.at[type], i);
            keep_entry(vector, ch_at(part->stacks, i));
        }
        end_group(vector, pdb_labels_copy(arena, &part->labels));
    }
    vector->id = identify(vector, wanted->entry->id);
    return vector->id == wanted->id ? vector : NULL;
}

static enum pdb_status select_parts(struct ch_call *call, const struct ch_wanted_vector *wanted,
                                    size_t count, struct ch_rows *out, struct pdb_error *err)
{
    struct pdb_buf keys = {.arena = call->arena};
    for (size_t i = 0; i < count; i++) {
        ch_put_key(&keys, wanted[i].entry->key);
        ch_put(&keys, wanted[i].id);
    }
    const char *sql = CH_SQL(call,
                             "SELECT vector, part, labels, stacks, "
                             "arrayMap((unit, run) -> amounts[run] * unit, units, runs) "
                             "FROM vectors FINAL WHERE (" CH_KEY_NAMES ", vector) IN %s",
                             ch_table(call, CH_KEY_COLUMNS ", vector UInt64", &keys));
    return ch_select_bulky(
        call, "UInt64, UInt64, Map(String, String), Array(UInt64), Array(Array(Int64))", sql, out,
        err);
}

enum pdb_status ch_read_vectors(struct ch_call *call, struct ch_wanted_vector *wanted, size_t count,
                                struct pdb_error *err)
{
    if (!count)
        return PDB_OK;
    struct ch_call reading = ch_call_in(pdb_arena_child(call->arena), call);
    PDB_VEC(struct part) parts = {0};
    struct pdb_map firsts = {0};
    struct ch_rows rows;
    PDB_TRY(select_parts(&reading, wanted, count, &rows, err));
    while (ch_next(&rows))
        PDB_PUSH(reading.arena, parts, read_part(reading.arena, &rows.in));
    PDB_TRY(ch_end(call, &rows, err));
    pdb_sort(parts.at, parts.count, sizeof *parts.at, compare_parts, NULL);
    for (size_t i = parts.count; i-- > 0;)
        *pdb_map_slot(reading.arena, &firsts, parts.at[i].vector) = (uint32_t)i;
    for (size_t i = 0; i < count; i++) {
        if (i > 0 && wanted[i].id == wanted[i - 1].id) {
            wanted[i].vector = wanted[i - 1].vector;
            continue;
        }
        size_t first = pdb_map_get(&firsts, wanted[i].id), end = first;
        while (end < parts.count && parts.at[end].vector == wanted[i].id)
            end++;
        wanted[i].vector =
            join_parts(call->arena, &wanted[i], end > first ? parts.at + first : NULL, end - first);
    }
    pdb_arena_free(reading.arena);
    return PDB_OK;
}
