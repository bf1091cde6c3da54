#include "db/base/vec.h"

#include <stdlib.h>

void *pdb_vec_grow(struct pdb_arena *arena, void *items, size_t *room, size_t needed, size_t size)
{
    size_t wanted = PDB_MAX(needed, *room ? *room * 2 : 4);
    items = pdb_resize(arena, items, *room, wanted, size);
    *room = wanted;
    return items;
}

void pdb_sort(void *items, size_t count, size_t size,
              int (*compare)(const void *, const void *, void *), void *context)
{
    if (count > 1)
        qsort_r(items, count, size, compare, context);
}
