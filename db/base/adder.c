#include "db/base/adder.h"

#include "db/base/order.h"

/* With fewer entries than this for each cell, listing the touched cells beats looking at all. */
enum { CELLS_PER_ENTRY = 2 };

static uint64_t common_divisor(uint64_t a, uint64_t b)
{
    while (b && a != b) {
        uint64_t rest = a % b;
        a = b;
        b = rest;
    }
    return a;
}

/* Vectors lie far apart, and each is too short for the processor to learn to fetch ahead. */
static void prefetch(const struct pdb_sparse *vector)
{
    enum { LINE = 64, LINES = 8 };
    __builtin_prefetch(vector->steps.widths);
    __builtin_prefetch(vector->values.widths);
    for (size_t line = 0; line < LINES; line++)
        __builtin_prefetch(vector->steps.data + line * LINE);
    __builtin_prefetch(vector->values.data);
    __builtin_prefetch(vector->values.data + LINE);
}

/* With `touched`, appends each index whose cell was empty. No branch depends on the cells. */
__attribute__((always_inline)) static inline bool
add(const struct pdb_sparse *vector, uint64_t *restrict cells, size_t bound, uint32_t **touched)
{
    struct pdb_chunks chunks;
    uint32_t *next = touched ? *touched : NULL;
    uint64_t index = 0;
    size_t count;
    for (pdb_chunks_start(&chunks, vector); (count = pdb_next_chunk(&chunks));) {
        const uint64_t *steps = chunks.steps, *values = (const uint64_t *)chunks.values;
        for (size_t i = 0; i < count; i++) {
            if ((index += steps[i]) >= bound)
                return false;
            uint64_t before = cells[index];
            cells[index] = before + values[i];
            if (touched) {
                *next = (uint32_t)index;
                next += before == 0;
            }
        }
    }
    if (touched)
        *touched = next;
    return true;
}

/* Empties the cells of `listed`, or the first `count` of all, into the adder's entries. */
static size_t drain(struct pdb_adder *adder, const uint32_t *listed, size_t count)
{
    PDB_RESERVE(adder->arena, adder->indexes, count + 1);
    PDB_RESERVE(adder->arena, adder->values, count + 1);
    uint64_t *indexes = adder->indexes.at;
    int64_t *values = adder->values.at, *cells = adder->cells.at;
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        size_t index = listed ? listed[i] : i;
        int64_t value = cells[index];
        indexes[kept] = index;
        values[kept] = value;
        kept += value != 0;
        cells[index] = 0;
    }
    return kept;
}

static void make_room(struct pdb_adder *adder, size_t bound, size_t listed)
{
    if (adder->cells.room < bound) {
        pdb_resize(adder->arena, adder->cells.at, adder->cells.room, 0, sizeof *adder->cells.at);
        adder->cells.at = PDB_ARRAY(adder->arena, int64_t, bound);
        adder->cells.room = bound;
    }
    PDB_RESERVE(adder->arena, adder->touched, listed + 1);
    PDB_RESERVE(adder->arena, adder->spare, listed + 1);
}

bool pdb_add_up(struct pdb_arena *arena, struct pdb_adder *adder, const struct pdb_sparse *vectors,
                size_t count, size_t bound, struct pdb_sparse *out)
{
    if (count == 1) {
        *out = pdb_sparse_copy(arena, vectors);
        return pdb_sparse_is_below(out, bound);
    }
    uint64_t unit = 0; /* of the sum, which packs smaller for it */
    size_t entries = 0;
    for (size_t i = 0; i < count; i++) {
        unit = common_divisor((uint64_t)vectors[i].multiplier, unit);
        entries += vectors[i].count;
    }
    bool listing = entries < bound / CELLS_PER_ENTRY;
    make_room(adder, bound, listing ? entries : 0);
    uint32_t *end = adder->touched.at;
    for (size_t i = 0; i < count; i++) {
        struct pdb_sparse vector = vectors[i];
        uint64_t *cells = (uint64_t *)adder->cells.at, multiplier = (uint64_t)vector.multiplier;
        vector.multiplier = multiplier == unit ? 1 : (int64_t)(multiplier / unit);
        if (i + 1 < count)
            prefetch(&vectors[i + 1]);
        if (listing ? !add(&vector, cells, bound, &end) : !add(&vector, cells, bound, NULL))
            return false;
    }
    size_t listed = (size_t)(end - adder->touched.at);
    size_t kept =
        listing
            ? drain(adder, pdb_order_ids(adder->touched.at, adder->spare.at, listed, bound), listed)
            : drain(adder, NULL, bound);
    *out = pdb_sparse_pack(arena, adder->indexes.at, adder->values.at, kept, (int64_t)unit);
    return true;
}
