#include "db/sparse/adder.h"

#include "db/base/divisor.h"
#include "db/base/order.h"

/* With fewer entries than this for each cell, listing the touched cells beats looking at all. */
enum { CELLS_PER_ENTRY = 2 };

/* Vectors lie far apart, and each is too short for the processor to learn to fetch ahead. Unless
 * this is inlined, GCC takes it to do nothing and drops the call. */
__attribute__((always_inline)) static inline void prefetch(const struct pdb_sparse *vector)
{
    enum { LINE = 64, LINES = 8 };
    __builtin_prefetch(vector->steps.widths);
    __builtin_prefetch(vector->values.widths);
    for (size_t line = 0; line < LINES; line++)
        __builtin_prefetch(vector->steps.data + line * LINE);
    __builtin_prefetch(vector->values.data);
    __builtin_prefetch(vector->values.data + LINE);
}

/* Cells are narrow where sums allow, so that twice as many stay in the cache. The functions that
 * take `narrow` are compiled once for each width. */
#define BY_WIDTH __attribute__((always_inline)) static inline

BY_WIDTH uint64_t get(const void *cells, size_t index, bool narrow)
{
    return narrow ? ((const uint32_t *)cells)[index] : ((const uint64_t *)cells)[index];
}

BY_WIDTH void set(void *cells, size_t index, uint64_t value, bool narrow)
{
    if (narrow)
        ((uint32_t *)cells)[index] = (uint32_t)value;
    else
        ((uint64_t *)cells)[index] = value;
}

/* With `touched`, appends each index whose cell was empty. No branch depends on the cells. */
BY_WIDTH bool add(const struct pdb_sparse *vector, void *cells, size_t bound, uint32_t **touched,
                  bool narrow)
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
            uint64_t before = get(cells, index, narrow);
            set(cells, index, before + values[i], narrow);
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
BY_WIDTH size_t drain(struct pdb_adder *adder, const uint32_t *listed, size_t count, bool narrow)
{
    PDB_RESERVE(adder->arena, adder->indexes, count + 1);
    PDB_RESERVE(adder->arena, adder->values, count + 1);
    uint64_t *indexes = adder->indexes.at, *values = (uint64_t *)adder->values.at;
    void *cells = adder->cells.at;
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        size_t index = listed ? listed[i] : i;
        uint64_t value = get(cells, index, narrow);
        indexes[kept] = index;
        values[kept] = value;
        kept += value != 0;
        set(cells, index, 0, narrow);
    }
    return kept;
}

static void make_room(struct pdb_adder *adder, size_t bytes, size_t listed)
{
    if (adder->cells.capacity < bytes) {
        pdb_resize(adder->arena, adder->cells.at, adder->cells.capacity, 0, 1);
        adder->cells.at = pdb_alloc(adder->arena, bytes, 1);
        adder->cells.capacity = bytes;
    }
    PDB_RESERVE(adder->arena, adder->touched, listed + 1);
    PDB_RESERVE(adder->arena, adder->spare, listed + 1);
}

/* Leaves `*kept` entries in the adder, in multiples of `unit`. */
BY_WIDTH bool add_all(struct pdb_adder *adder, struct pdb_addends addends, uint64_t unit,
                      size_t *kept, bool narrow)
{
    size_t entries = 0, bound = addends.bound;
    for (size_t i = 0; i < addends.count; i++)
        entries += addends.at[i].count;
    bool listing = entries < bound / CELLS_PER_ENTRY;
    make_room(adder, bound * (narrow ? 4 : 8), listing ? entries : 0);
    uint32_t *touched = adder->touched.at, *end = touched;
    for (size_t i = 0; i < addends.count; i++) {
        struct pdb_sparse vector = addends.at[i];
        uint64_t multiplier = (uint64_t)vector.multiplier;
        vector.multiplier = multiplier == unit ? 1 : (int64_t)(multiplier / unit);
        if (i + 1 < addends.count)
            prefetch(&addends.at[i + 1]);
        if (listing ? !add(&vector, adder->cells.at, bound, &end, narrow)
                    : !add(&vector, adder->cells.at, bound, NULL, narrow))
            return false;
    }
    size_t listed = (size_t)(end - touched);
    *kept = listing ? drain(adder, pdb_order_ids(touched, adder->spare.at, listed, bound), listed,
                            narrow)
                    : drain(adder, NULL, bound, narrow);
    return true;
}

bool pdb_add_up(struct pdb_arena *arena, struct pdb_adder *adder, struct pdb_addends addends,
                struct pdb_sparse *out)
{
    if (addends.count == 1) {
        *out = pdb_sparse_copy(arena, addends.at);
        return pdb_sparse_is_below(out, addends.bound);
    }
    uint64_t unit = (uint64_t)addends.at[0].multiplier; /* of the sum, which packs smaller for it */
    bool signs = false;
    size_t kept = 0;
    for (size_t i = 0; i < addends.count; i++) {
        unit = pdb_common_divisor((uint64_t)addends.at[i].multiplier, unit);
        signs |= addends.at[i].zigzag;
    }
    if (signs || addends.most / unit > UINT32_MAX ? !add_all(adder, addends, unit, &kept, false)
                                                  : !add_all(adder, addends, unit, &kept, true))
        return false;
    *out = pdb_sparse_pack(arena, adder->indexes.at, adder->values.at, kept, (int64_t)unit);
    return true;
}
