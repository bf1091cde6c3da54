#include <stdlib.h>

#include "db/base/divisor.h"
#include "db/base/hash.h"
#include "db/base/order.h"
#include "db/store/parts/vector.h"

/* The samples, sorted and merged. */
struct entries {
    size_t count;
    uint64_t *keys;     /* label set, then node */
    uint64_t *variants; /* NULL if it has no lines */
    int64_t **values;   /* [type][entry], in its unit */
    int64_t *units;     /* [type]: 0 if all its values are */
};

static int64_t divide_out(int64_t *values, size_t count)
{
    int64_t divisor = 0;
    for (size_t i = 0; i < count && divisor != 1; i++)
        divisor = (int64_t)pdb_common_divisor((uint64_t)divisor, (uint64_t)llabs(values[i]));
    for (size_t i = 0; divisor > 1 && i < count; i++)
        values[i] /= divisor;
    return divisor;
}

static uint32_t set_of(uint64_t key)
{
    return (uint32_t)(key >> 32);
}

static uint32_t variant_of(const struct pdb_samples *samples, struct pdb_keyed item)
{
    return samples->variants ? samples->variants[item.index] : 0;
}

/* By label set, node and variant. Each sort keeps the order that the one before has left. */
static struct pdb_keyed *sort_samples(struct pdb_arena *arena, const struct pdb_samples *samples)
{
    struct pdb_keyed *items = PDB_RAW_ARRAY(arena, struct pdb_keyed, samples->count);
    uint64_t any = 0;
    for (size_t i = 0; i < samples->count; i++) {
        items[i].index = i;
        any |= items[i].key = variant_of(samples, items[i]);
    }
    if (any)
        items = pdb_order(arena, items, samples->count);
    for (struct pdb_keyed *item = items; item < items + samples->count; item++)
        item->key = (uint64_t)samples->label_sets[item->index] << 32 | samples->nodes[item->index];
    return pdb_order(arena, items, samples->count);
}

static struct entries merge_samples(struct pdb_arena *arena, const struct pdb_samples *samples)
{
    const struct pdb_keyed *sorted = sort_samples(arena, samples);
    struct entries entries = {
        .keys = PDB_RAW_ARRAY(arena, uint64_t, samples->count),
        .variants = samples->variants ? PDB_RAW_ARRAY(arena, uint64_t, samples->count) : NULL,
        .values = PDB_RAW_ARRAY(arena, int64_t *, samples->type_count),
    };
    for (size_t type = 0; type < samples->type_count; type++)
        entries.values[type] = PDB_RAW_ARRAY(arena, int64_t, samples->count);
    for (size_t first = 0, end = 0; first < samples->count; first = end) {
        bool any = false;
        uint32_t variant = variant_of(samples, sorted[first]);
        while (end < samples->count && sorted[end].key == sorted[first].key &&
               variant_of(samples, sorted[end]) == variant)
            end++;
        for (size_t type = 0; type < samples->type_count; type++) {
            int64_t sum = 0;
            for (size_t i = first; i < end; i++)
                sum += samples->values[type][sorted[i].index];
            entries.values[type][entries.count] = sum;
            any |= sum != 0;
        }
        entries.keys[entries.count] = sorted[first].key;
        if (entries.variants)
            entries.variants[entries.count] = variant;
        entries.count += any;
    }
    entries.units = PDB_RAW_ARRAY(arena, int64_t, samples->type_count);
    for (size_t type = 0; type < samples->type_count; type++)
        entries.units[type] = divide_out(entries.values[type], entries.count);
    return entries;
}

struct group {
    const struct pdb_labels *labels;
    size_t first, end;
};

struct groups {
    struct group *at;
    size_t count, capacity;
};

static struct groups find_groups(struct pdb_arena *arena, const struct pdb_samples *samples,
                                 const struct entries *entries)
{
    struct groups groups = {0};
    for (size_t first = 0, end = 0; first < entries->count; first = end) {
        uint32_t set = set_of(entries->keys[first]);
        while (end < entries->count && set_of(entries->keys[end]) == set)
            end++;
        PDB_PUSH(arena, groups, (struct group){&samples->sets[set], first, end});
    }
    return groups;
}

static struct pdb_strs label_names(struct pdb_arena *arena, const struct pdb_samples *samples,
                                   const struct groups *groups)
{
    struct pdb_intern names = {0};
    for (size_t i = 0; i < samples->left_out.count; i++)
        pdb_intern(arena, &names, samples->left_out.at[i]);
    for (size_t group = 0; group < groups->count; group++)
        for (size_t i = 0; i < groups->at[group].labels->count; i++)
            pdb_intern(arena, &names, groups->at[group].labels->at[i].name);
    pdb_strs_sort_bytes(&names.keys);
    return names.keys;
}

/* Span and trace ids are, and they can be most of a head. Digits and letters come at random, so no
 * branch here or below depends on which. */
static bool are_hex(const struct pdb_strs *values)
{
    bool all = true;
    for (size_t i = 0; i < values->count && all; i++)
        for (size_t at = 0; at < values->at[i].len; at++)
            all &= ((uint8_t)(values->at[i].ptr[at] - '0') < 10) |
                   ((uint8_t)(values->at[i].ptr[at] - 'a') < 6);
    return all;
}

static int hex_value(char digit)
{
    return (digit & 15) + 9 * (digit >> 6);
}

static void put_hex(struct pdb_buf *buf, struct pdb_str digits)
{
    pdb_put_varint(buf, digits.len);
    char *bytes = pdb_buf_reserve(buf, (digits.len + 1) / 2);
    for (size_t at = 0; at < digits.len; at += 2)
        bytes[at / 2] = (char)(hex_value(digits.ptr[at]) << 4 |
                               (at + 1 < digits.len ? hex_value(digits.ptr[at + 1]) : 0));
    buf->len += (digits.len + 1) / 2;
}

/* Writes a label's name and values, and gives each group's index into those. */
static uint32_t *put_label(struct pdb_buf *buf, struct pdb_str name, const struct groups *groups)
{
    struct pdb_intern values = {0};
    uint32_t *indexes = PDB_RAW_ARRAY(buf->arena, uint32_t, groups->count);
    for (size_t group = 0; group < groups->count; group++) {
        struct pdb_str value = pdb_labels_get(groups->at[group].labels, name);
        indexes[group] = value.len ? pdb_intern(buf->arena, &values, value) + 1 : 0;
    }
    pdb_put_str(buf, name);
    bool hex = are_hex(&values.keys);
    pdb_put_varint(buf, values.keys.count << 1 | hex);
    for (size_t i = 0; i < values.keys.count; i++)
        (hex ? put_hex : pdb_put_str)(buf, values.keys.at[i]);
    return indexes;
}

static struct pdb_str encode_head(struct pdb_arena *arena, const struct pdb_samples *samples,
                                  const struct entries *entries)
{
    struct pdb_buf buf = {.arena = arena};
    struct groups groups = find_groups(arena, samples, entries);
    struct pdb_strs names = label_names(arena, samples, &groups);
    uint32_t **indexes = PDB_RAW_ARRAY(arena, uint32_t *, names.count);
    pdb_put_varint(&buf, samples->type_count);
    for (size_t type = 0; type < samples->type_count; type++)
        pdb_put_varint(&buf, (uint64_t)entries->units[type]);
    pdb_put_varint(&buf, names.count);
    for (size_t label = 0; label < names.count; label++)
        indexes[label] = put_label(&buf, names.at[label], &groups);
    pdb_put_varint(&buf, groups.count);
    for (size_t i = 0; i < groups.count; i++) {
        struct group group = groups.at[i];
        for (size_t label = 0; label < names.count; label++)
            pdb_put_varint(&buf, indexes[label][i]);
        pdb_put_varint(&buf, group.end - group.first);
        for (size_t type = 0; type < samples->type_count; type++) {
            int64_t total = 0;
            for (size_t entry = group.first; entry < group.end; entry++)
                total += entries->values[type][entry];
            pdb_put_signed(&buf, total);
        }
    }
    return pdb_buf_view(&buf);
}

static struct pdb_str pack(struct pdb_arena *arena, const uint64_t *numbers, size_t count)
{
    struct pdb_buf buf = {.arena = arena};
    pdb_put_packed(&buf, numbers, count);
    return pdb_buf_view(&buf);
}

/* Writes which of `runs` has a type's values, adding a run if none serves. */
static void put_type(struct pdb_buf *buf, int64_t *values, size_t count, int64_t unit,
                     struct pdb_intern *runs)
{
    uint64_t *numbers = (uint64_t *)values, run = 0;
    bool zigzag = false;
    for (size_t i = 0; i < count; i++)
        zigzag |= values[i] < 0;
    for (size_t i = 0; zigzag && i < count; i++)
        numbers[i] = pdb_zigzag(values[i]);
    if (unit)
        run = pdb_intern(buf->arena, runs, pack(buf->arena, numbers, count));
    pdb_put_varint(buf, run << 1 | zigzag);
}

/* Uses up `entries`. */
static struct pdb_str encode_body(struct pdb_arena *arena, size_t types, struct entries *entries)
{
    struct pdb_buf buf = {.arena = arena};
    struct pdb_intern runs = {0};
    uint64_t *keys = entries->keys;
    for (size_t type = 0; type < types; type++)
        put_type(&buf, entries->values[type], entries->count, entries->units[type], &runs);
    for (size_t i = entries->count; i-- > 0;)
        keys[i] = i > 0 && set_of(keys[i]) == set_of(keys[i - 1]) ? keys[i] - keys[i - 1]
                                                                  : (uint32_t)keys[i];
    pdb_put_str(&buf, pack(arena, keys, entries->count));
    for (size_t run = 0; run < runs.keys.count; run++)
        pdb_put_str(&buf, runs.keys.at[run]);
    uint64_t any = 0;
    for (size_t i = 0; entries->variants && i < entries->count; i++)
        any |= entries->variants[i];
    if (entries->variants)
        pdb_put_str(&buf, any ? pack(arena, entries->variants, entries->count) : PDB_STR(""));
    return pdb_buf_view(&buf);
}

void pdb_vector_encode(struct pdb_arena *arena, const struct pdb_samples *samples,
                       struct pdb_str *head, struct pdb_str *body)
{
    struct pdb_arena *scratch = pdb_arena_child(arena);
    struct entries entries = merge_samples(scratch, samples);
    *head = pdb_str_copy(arena, encode_head(scratch, samples, &entries));
    *body = pdb_str_copy(arena, encode_body(scratch, samples->type_count, &entries));
    pdb_arena_free(scratch);
}

struct pdb_str pdb_vector_with_nodes(struct pdb_arena *arena, const struct pdb_head *head,
                                     struct pdb_str body, const uint32_t *nodes)
{
    size_t count = head->starts[head->group_count];
    uint64_t *steps = PDB_RAW_ARRAY(arena, uint64_t, count);
    for (size_t group = 0; group < head->group_count; group++)
        for (size_t first = head->starts[group], i = first; i < head->starts[group + 1]; i++)
            steps[i] = nodes[i] - (i > first ? nodes[i - 1] : 0);
    struct pdb_buf buf = {.arena = arena};
    struct pdb_reader in = pdb_reader_of(body);
    for (size_t type = 0; type < head->type_count; type++)
        pdb_put_varint(&buf, pdb_read_varint(&in));
    pdb_read_str(&in);
    pdb_put_str(&buf, pack(arena, steps, count));
    pdb_buf_str(&buf, pdb_read_bytes(&in, pdb_reader_left(&in)));
    return pdb_buf_view(&buf);
}
