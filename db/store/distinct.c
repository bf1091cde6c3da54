#include "db/store/distinct.h"

#include "db/base/stop.h"

/* By the top bits, so that growing moves through both tables in order. */
static size_t home_of(const struct pdb_distinct *distinct, uint64_t hash)
{
    return hash >> (64 - distinct->bits);
}

static void insert(struct pdb_distinct *distinct, uint64_t hash)
{
    if (!hash)
        return;
    size_t at = home_of(distinct, hash), mask = ((size_t)1 << distinct->bits) - 1;
    while (distinct->slots[at] && distinct->slots[at] != hash)
        at = (at + 1) & mask;
    distinct->count += !distinct->slots[at];
    distinct->slots[at] = hash;
}

static void grow(struct pdb_arena *arena, struct pdb_distinct *distinct)
{
    uint64_t *old = distinct->slots;
    size_t size = old ? (size_t)1 << distinct->bits : 0;
    distinct->bits = old ? distinct->bits + 1 : 6;
    distinct->slots = PDB_ARRAY(arena, uint64_t, (size_t)1 << distinct->bits);
    distinct->count = 0;
    for (size_t at = 0; at < size; at++)
        insert(distinct, old[at]);
    pdb_resize(arena, old, size, 0, sizeof *old);
}

void pdb_distinct_add(struct pdb_arena *arena, struct pdb_distinct *distinct, uint64_t hash)
{
    uint64_t *waiting = &distinct->waiting[distinct->added++ % PDB_DISTINCT_WAITING];
    pdb_tick(16);
    if (distinct->count + PDB_DISTINCT_WAITING >= ((size_t)1 << distinct->bits) / 8 * 5)
        grow(arena, distinct);
    insert(distinct, *waiting);
    *waiting = hash | 1;
    __builtin_prefetch(&distinct->slots[home_of(distinct, hash)]);
}

size_t pdb_distinct_count(struct pdb_distinct *distinct)
{
    for (size_t i = 0; i < PDB_DISTINCT_WAITING; i++)
        insert(distinct, distinct->waiting[i]);
    return distinct->count;
}
