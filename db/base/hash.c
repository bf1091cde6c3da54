#include "db/base/hash.h"

#include <xxhash.h>

#include "db/base/stop.h"

uint64_t pdb_hash(struct pdb_str bytes, uint64_t seed)
{
    return XXH3_64bits_withSeed(bytes.ptr, bytes.len, seed);
}

struct pdb_hash128 pdb_hash128(struct pdb_str bytes, uint64_t seed)
{
    XXH128_hash_t hash = XXH3_128bits_withSeed(bytes.ptr, bytes.len, seed);
    return (struct pdb_hash128){hash.low64, hash.high64};
}

/* The key is in halves so that a slot takes 12 bytes. An id of PDB_NONE marks it empty. */
struct pdb_map_slot {
    uint32_t low, high, id;
};

static struct pdb_map_slot *probe(const struct pdb_map *map, uint64_t key)
{
    for (size_t at = pdb_mix(key);; at++) {
        struct pdb_map_slot *slot = &map->slots[at & (map->capacity - 1)];
        if (slot->id == PDB_NONE || ((uint64_t)slot->high << 32 | slot->low) == key)
            return slot;
    }
}

void pdb_map_reserve(struct pdb_arena *arena, struct pdb_map *map, size_t count)
{
    struct pdb_map grown = {.count = map->count, .capacity = 16};
    while (grown.capacity / 8 * 5 < count)
        grown.capacity *= 2;
    if (grown.capacity <= map->capacity)
        return;
    grown.slots = PDB_RAW_ARRAY(arena, struct pdb_map_slot, grown.capacity);
    memset(grown.slots, 0xff, grown.capacity * sizeof *grown.slots);
    for (size_t i = 0; i < map->capacity; i++) {
        struct pdb_map_slot slot = map->slots[i];
        if (slot.id != PDB_NONE)
            *probe(&grown, (uint64_t)slot.high << 32 | slot.low) = slot;
    }
    pdb_resize(arena, map->slots, map->capacity, 0, sizeof *map->slots);
    *map = grown;
}

uint32_t *pdb_map_slot(struct pdb_arena *arena, struct pdb_map *map, uint64_t key)
{
    pdb_tick(32);
    if (map->count >= map->capacity / 8 * 5)
        pdb_map_reserve(arena, map, map->count + 1);
    struct pdb_map_slot *slot = probe(map, key);
    if (slot->id == PDB_NONE) {
        slot->low = (uint32_t)key;
        slot->high = (uint32_t)(key >> 32);
        map->count++;
    }
    return &slot->id;
}

bool pdb_map_add(struct pdb_arena *arena, struct pdb_map *map, uint64_t key)
{
    uint32_t *slot = pdb_map_slot(arena, map, key);
    bool fresh = *slot == PDB_NONE;
    *slot = 0;
    return fresh;
}

uint32_t pdb_map_get(const struct pdb_map *map, uint64_t key)
{
    return map->capacity ? probe(map, key)->id : PDB_NONE;
}

/* Strings whose hashes collide take the following hash values. */
uint32_t pdb_intern(struct pdb_arena *arena, struct pdb_intern *table, struct pdb_str key)
{
    pdb_tick(key.len);
    for (uint64_t hash = pdb_hash(key, 0);; hash++) {
        uint32_t *id = pdb_map_slot(arena, &table->by_hash, hash);
        if (*id == PDB_NONE) {
            PDB_PUSH(arena, table->keys, pdb_str_copy(arena, key));
            return *id = (uint32_t)table->keys.count - 1;
        }
        if (pdb_str_equal(table->keys.at[*id], key))
            return *id;
    }
}

uint32_t pdb_intern_find(const struct pdb_intern *table, struct pdb_str key)
{
    for (uint64_t hash = pdb_hash(key, 0);; hash++) {
        uint32_t id = pdb_map_get(&table->by_hash, hash);
        if (id == PDB_NONE || pdb_str_equal(table->keys.at[id], key))
            return id;
    }
}
