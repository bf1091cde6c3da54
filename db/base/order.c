#include "db/base/order.h"

#include <string.h>

#include "db/base/stop.h"

enum { BITS = 10, BUCKETS = 1 << BITS, FEW = 48 };

static void insertion_sort(struct pdb_keyed *items, size_t count)
{
    for (size_t i = 1; i < count; i++) {
        struct pdb_keyed item = items[i];
        size_t at = i;
        for (; at > 0 && items[at - 1].key > item.key; at--)
            items[at] = items[at - 1];
        items[at] = item;
    }
}

static void spread(const struct pdb_keyed *items, size_t count, int shift, struct pdb_keyed *out)
{
    size_t starts[BUCKETS + 1] = {0};
    pdb_tick(8 * count);
    for (size_t i = 0; i < count; i++)
        starts[(items[i].key >> shift) % BUCKETS + 1]++;
    for (size_t bucket = 1; bucket < BUCKETS; bucket++)
        starts[bucket] += starts[bucket - 1];
    for (size_t i = 0; i < count; i++)
        out[starts[(items[i].key >> shift) % BUCKETS]++] = items[i];
}

/* A radix sort that skips the digits which all keys share. */
struct pdb_keyed *pdb_order(struct pdb_arena *arena, struct pdb_keyed *items, size_t count)
{
    uint64_t varying = 0;
    bool sorted = true;
    for (size_t i = 1; i < count; i++) {
        varying |= items[i].key ^ items[0].key;
        sorted &= items[i - 1].key <= items[i].key;
    }
    if (sorted || count <= FEW) {
        insertion_sort(items, count);
        return items;
    }
    struct pdb_keyed *spare = PDB_RAW_ARRAY(arena, struct pdb_keyed, count);
    while (varying) {
        int shift = __builtin_ctzll(varying);
        struct pdb_keyed *from = items;
        spread(from, count, shift, spare);
        items = spare;
        spare = from;
        varying &= ~((uint64_t)(BUCKETS - 1) << shift);
    }
    return items;
}

uint32_t *pdb_order_ids(uint32_t *ids, uint32_t *spare, size_t count, size_t bound)
{
    enum { MOST_BITS = 11 };
    /* As few passes as the count makes worth their tables, all of one width. */
    unsigned bits = 64 - (unsigned)__builtin_clzll(bound | 1);
    unsigned most = PDB_MIN(64 - (unsigned)__builtin_clzll(count | 8), MOST_BITS);
    unsigned passes = (bits + most - 1) / most, width = (bits + passes - 1) / passes;
    uint32_t starts[(1 << MOST_BITS) + 1], mask = (1U << width) - 1;
    for (unsigned shift = 0; shift < bits; shift += width) {
        uint32_t *from = ids;
        memset(starts, 0, (mask + 2) * sizeof *starts);
        for (size_t i = 0; i < count; i++)
            starts[(from[i] >> shift & mask) + 1]++;
        for (size_t bucket = 1; bucket <= mask; bucket++)
            starts[bucket] += starts[bucket - 1];
        for (size_t i = 0; i < count; i++)
            spare[starts[from[i] >> shift & mask]++] = from[i];
        ids = spare;
        spare = from;
    }
    return ids;
}

void pdb_sort_by(struct pdb_arena *arena, void *items, size_t count, size_t size,
                 uint64_t (*key_of)(const void *item))
{
    struct pdb_arena *scratch = pdb_arena_child(arena);
    struct pdb_keyed *order = PDB_RAW_ARRAY(scratch, struct pdb_keyed, count);
    char *bytes = items;
    size_t settled = 0;
    for (size_t i = 0; i < count; i++)
        order[i] = (struct pdb_keyed){key_of(bytes + i * size), i};
    order = pdb_order(scratch, order, count);
    while (settled < count && order[settled].index == settled)
        settled++;
    const char *old = settled < count ? pdb_copy(scratch, items, count, size) : NULL;
    for (size_t i = settled; i < count; i++)
        memcpy(bytes + i * size, old + order[i].index * size, size);
    pdb_arena_free(scratch);
}
