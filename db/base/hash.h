/* db/base/hash.h: hashes, and the two tables built on them. Zeroed tables are empty; always grow
 * one with the same arena. Hashes are stored in the database, so they must never change. */
#ifndef PDB_BASE_HASH_H
#define PDB_BASE_HASH_H

#include "db/base/str.h"

struct pdb_hash128 {
    uint64_t low, high;
};

/* XXH3. Pass one hash as the seed of the next to hash several strings. */
uint64_t pdb_hash(struct pdb_str bytes, uint64_t seed);
struct pdb_hash128 pdb_hash128(struct pdb_str bytes, uint64_t seed);

/* A bijection that spreads every bit of `x` (splitmix64's finish). */
static inline uint64_t pdb_mix(uint64_t x)
{
    x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9U;
    x = (x ^ x >> 27) * 0x94d049bb133111ebU;
    return x ^ x >> 31;
}

/* From 64-bit keys to ids. */
struct pdb_map {
    struct pdb_map_slot *slots;
    size_t count, capacity;
};

/* Where the id of `key` is kept, until the next call. For a new key that is PDB_NONE, and the
 * caller must store an id there. */
uint32_t *pdb_map_slot(struct pdb_arena *arena, struct pdb_map *map, uint64_t key);
/* The id, or PDB_NONE. */
uint32_t pdb_map_get(const struct pdb_map *map, uint64_t key);
void pdb_map_reserve(struct pdb_arena *arena, struct pdb_map *map, size_t count);

/* For a map that is only a set of keys: adds one, and tells whether it is new. */
bool pdb_map_add(struct pdb_arena *arena, struct pdb_map *map, uint64_t key);

/* Numbers distinct strings from 0, in order of arrival. */
struct pdb_intern {
    struct pdb_strs keys; /* by id; copies, each followed by a NUL */
    struct pdb_map by_hash;
};

uint32_t pdb_intern(struct pdb_arena *arena, struct pdb_intern *table, struct pdb_str key);
/* The id, or PDB_NONE. */
uint32_t pdb_intern_find(const struct pdb_intern *table, struct pdb_str key);

#endif
