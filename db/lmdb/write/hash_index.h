/* db/lmdb/write/hash_index.h: numbers hashes in order of arrival, in 16 bytes each. */
#ifndef PDB_LMDB_WRITE_HASH_INDEX_H
#define PDB_LMDB_WRITE_HASH_INDEX_H

#include "db/base/hash.h"

/* 96 bits of a hash stand for its stack or symbol. With ten million in a tree, the chance that any
 * two collide is under 1e-15. */
struct pdb_hash_slot {
    uint64_t low;
    uint32_t high;
    uint32_t id; /* plus 1, so that 0 is empty */
};

/* It needs room before its first lookup. */
struct pdb_hash_index {
    struct pdb_hash_slot *slots;
    size_t count, capacity;
};

static inline struct pdb_hash_slot *pdb_index_probe(const struct pdb_hash_index *index,
                                                    uint64_t low, uint32_t high)
{
    for (size_t at = low;; at++) {
        struct pdb_hash_slot *slot = &index->slots[at & (index->capacity - 1)];
        if (!slot->id || (slot->low == low && slot->high == high))
            return slot;
    }
}

static inline void pdb_index_prefetch(const struct pdb_hash_index *index, struct pdb_hash128 hash)
{
    __builtin_prefetch(&index->slots[hash.low & (index->capacity - 1)]);
}

/* The id, or PDB_NONE. */
static inline uint32_t pdb_index_find(const struct pdb_hash_index *index, struct pdb_hash128 hash)
{
    return pdb_index_probe(index, hash.low, (uint32_t)hash.high)->id - 1;
}

static inline void pdb_index_reserve(struct pdb_arena *arena, struct pdb_hash_index *index,
                                     size_t count)
{
    if (count < index->capacity / 4 * 3)
        return;
    struct pdb_hash_index grown = {.count = index->count, .capacity = 64};
    while (count >= grown.capacity / 4 * 3)
        grown.capacity *= 2;
    grown.slots = PDB_ARRAY(arena, struct pdb_hash_slot, grown.capacity);
    for (size_t i = 0; i < index->capacity; i++)
        if (index->slots[i].id)
            *pdb_index_probe(&grown, index->slots[i].low, index->slots[i].high) = index->slots[i];
    pdb_resize(arena, index->slots, index->capacity, 0, sizeof *index->slots);
    *index = grown;
}

/* Gives the hash the next id. */
static inline uint32_t pdb_index_add(struct pdb_arena *arena, struct pdb_hash_index *index,
                                     struct pdb_hash128 hash)
{
    pdb_index_reserve(arena, index, index->count + 1);
    *pdb_index_probe(index, hash.low, (uint32_t)hash.high) =
        (struct pdb_hash_slot){hash.low, (uint32_t)hash.high, (uint32_t)++index->count};
    return (uint32_t)index->count - 1;
}

#endif
